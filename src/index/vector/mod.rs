//! The vector index, on Qdrant's engine in this process.

mod payload;
mod shard;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use qdrant_edge::{
    EdgeShard, NamedQuery, PointId, PointInsertOperations, PointOperations,
    QuantizationSearchParams, QueryEnum, SearchParams, SearchRequest, UpdateOperation,
};

use super::{Index, Predicate, Recalled};
use crate::catalog::Indexable;
use crate::error::{Error, Result};
use crate::process;

/// Names the engine's format and the payload: under a new name, every vector index is rebuilt.
pub const FOLDER: &str = "vector-1";
const POSITION_FILE: &str = "position";
const SHARD_FOLDER: &str = "shard";
/// How many candidates a search of the graph keeps, at the least.
const SEARCH_WIDTH: usize = 128;
/// While writes keep coming, a graph is built only for this many new points, so that each is built once.
const BULK_POINTS: usize = 200_000;
const QUIET_TIME: Duration = Duration::from_secs(3);

pub struct VectorIndex {
    folder: PathBuf,
    /// Made by the first vector, which gives the dimension.
    shard: OnceLock<Arc<EdgeShard>>,
    writing: Mutex<Writing>,
}

struct Writing {
    /// Marks the points of the replacement under way, so that the others of its documents can be deleted.
    stamp: i64,
    committed: i64,
    durable: i64,
    last_commit: Instant,
    /// Whether points have come or gone since the optimiser last started.
    has_changed: bool,
    optimiser: Option<JoinHandle<()>>,
    indexed_scales: Vec<String>,
}

impl Index for VectorIndex {
    const WANTS_VECTORS: bool = true;

    fn open(folder: &Path) -> Result<(Self, i64)> {
        let (shard, position) = match fs_err::read_to_string(folder.join(POSITION_FILE)) {
            Ok(text) => (
                Some(shard::load(&folder.join(SHARD_FOLDER))?),
                text.parse().map_err(Error::internal)?,
            ),
            Err(error) if error.kind() == ErrorKind::NotFound => (None, 0),
            Err(error) => return Err(error.into()),
        };
        let writing = Writing {
            stamp: 0,
            committed: position,
            durable: position,
            last_commit: Instant::now(),
            has_changed: true,
            optimiser: None,
            indexed_scales: shard.as_ref().map(shard::indexed_scales).unwrap_or_default(),
        };
        let shard = shard.map(|shard| OnceLock::from(Arc::new(shard))).unwrap_or_default();
        Ok((Self { folder: folder.into(), shard, writing: Mutex::new(writing) }, position))
    }

    fn begin(&self, _: &[i64]) -> Result<()> {
        self.writing.lock().stamp = (uuid::Uuid::new_v4().as_u64_pair().1 >> 12) as i64;
        Ok(())
    }

    fn add(&self, chunks: Vec<Indexable>) -> Result<()> {
        let Some(first) = chunks.first() else { return Ok(()) };
        let mut writing = self.writing.lock();
        let shard = match self.shard.get() {
            Some(shard) => shard,
            None => {
                let created = shard::create(&self.folder.join(SHARD_FOLDER), first.vector.len())?;
                self.shard.get_or_init(|| Arc::new(created))
            }
        };
        let (points, scales) = payload::points(chunks, writing.stamp);
        shard::index_scales(shard, scales, &mut writing.indexed_scales)?;
        let upsert = PointOperations::UpsertPoints(PointInsertOperations::PointsList(points));
        Ok(shard.update(UpdateOperation::PointOperation(upsert))?)
    }

    fn commit(&self, document_ids: &[i64], position: i64) -> Result<()> {
        let mut writing = self.writing.lock();
        if let Some(shard) = self.shard.get() {
            let stale =
                PointOperations::DeletePointsByFilter(payload::stale(document_ids, writing.stamp)?);
            shard.update(UpdateOperation::PointOperation(stale))?;
        }
        (writing.committed, writing.last_commit, writing.has_changed) =
            (position, Instant::now(), true);
        Ok(())
    }

    fn maintain(&self) -> Result<()> {
        self.flush()?;
        let Some(shard) = self.shard.get().filter(|_| !self.is_busy()).cloned() else {
            return Ok(());
        };
        let mut writing = self.writing.lock();
        let is_due = || {
            let info = shard.info();
            writing.last_commit.elapsed() > QUIET_TIME
                || info.points_count > info.indexed_vectors_count + BULK_POINTS
        };
        if writing.has_changed && is_due() {
            writing.has_changed = false;
            writing.optimiser = Some(std::thread::spawn(move || optimise(&shard)));
        }
        Ok(())
    }

    /// Waits for the next call while the optimiser runs, since the engine's flush panics on its locks.
    fn flush(&self) -> Result<()> {
        let Some(shard) = self.shard.get().filter(|_| !self.is_busy()) else { return Ok(()) };
        let mut writing = self.writing.lock();
        if writing.committed > writing.durable {
            shard.flush();
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            write!(file, "{}", writing.committed)?;
            file.as_file().sync_all()?;
            file.persist(self.folder.join(POSITION_FILE)).map_err(|error| error.error)?;
            writing.durable = writing.committed;
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.writing.lock().optimiser.as_ref().is_some_and(|optimiser| !optimiser.is_finished())
    }
}

impl VectorIndex {
    /// The nearest chunks that pass the filter, best first.
    pub fn search(
        &self,
        vector: Vec<f32>,
        filter: Option<&Predicate>,
        depth: usize,
    ) -> Result<Vec<Recalled>> {
        let Some(shard) = self.shard.get() else { return Ok(Vec::new()) };
        let quantization =
            QuantizationSearchParams { ignore: false, rescore: Some(true), oversampling: None };
        let hnsw_ef = Some(depth.max(SEARCH_WIDTH));
        let points = shard.search(SearchRequest {
            query: QueryEnum::Nearest(NamedQuery { query: vector.into(), using: None }),
            filter: filter.map(payload::filter).transpose()?,
            params: Some(SearchParams {
                hnsw_ef,
                quantization: Some(quantization),
                ..SearchParams::default()
            }),
            limit: depth,
            offset: 0,
            with_payload: None,
            with_vector: None,
            score_threshold: None,
        })?;
        let hits = points.into_iter().filter_map(|point| match point.id {
            PointId::NumId(id) => Some(Recalled { chunk_id: id as i64, score: point.score }),
            PointId::Uuid(_) => None,
        });
        Ok(hits.collect())
    }
}

/// Builds graphs and drops deleted points. It cannot be cancelled, but a kill costs only its time.
fn optimise(shard: &EdgeShard) {
    process::lower_thread_priority();
    let started = Instant::now();
    match shard.optimize() {
        Ok(false) => {}
        Ok(true) => {
            let (info, seconds) = (shard.info(), started.elapsed().as_secs());
            tracing::info!(
                points = info.points_count,
                in_graph = info.indexed_vectors_count,
                seconds,
                "optimised vectors"
            );
        }
        Err(error) => tracing::warn!(%error, "the vector index could not be optimised"),
    }
}
