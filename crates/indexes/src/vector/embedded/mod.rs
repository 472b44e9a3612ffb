//! The vector index, on Qdrant's engine in this process.

mod contents;
mod optimiser;
mod points;
mod shard;

use std::io::{ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use lorebase_catalog::{ChunkId, DocumentId, Indexable};
use lorebase_common::error::{Error, Result};
use parking_lot::Mutex;
use qdrant_edge::{
    EdgeShard, NamedQuery, PointId, PointInsertOperations, PointOperations,
    QuantizationSearchParams, QueryEnum, SearchParams, SearchRequest, UpdateOperation,
};

use super::SEARCH_WIDTH;
use crate::errors::vector_failed;
use crate::{Entry, Index, Predicate, Purge, Recalled, room};
use optimiser::Optimiser;

/// Names the engine's format and the payload: under a new name, every vector index is rebuilt.
pub const FOLDER: &str = "vector-1";
const POSITION_FILE: &str = "position";
const SHARD_FOLDER: &str = "shard";
/// While writes keep coming, a graph is built only for this many new points, so that each is built once.
const BULK_POINTS: usize = 200_000;
const QUIET_TIME: Duration = Duration::from_secs(3);
/// The free bytes that loading or saving needs.
const ROOM_TO_SAVE: u64 = 2_000_000;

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
    has_position_file: bool,
    /// Whether anything was written since the last flush, committed or not.
    is_unsaved: bool,
    last_commit: Instant,
    /// Whether points have come or gone since the optimiser last started.
    has_changed: bool,
    optimiser: Optimiser,
    indexed_scales: Vec<String>,
}

impl Index for VectorIndex {
    const WANTS_VECTORS: bool = true;
    /// Its files are sparse and mapped, so a write that finds no room would kill the process.
    const ROOM: u64 = 32_000_000;

    fn open(folder: &Path) -> Result<(Self, i64)> {
        let (shard, position) = match fs_err::read_to_string(folder.join(POSITION_FILE)) {
            Ok(text) => {
                room::require(folder, ROOM_TO_SAVE)?;
                let position = text.parse().map_err(Error::internal)?;
                (Some(shard::load(&folder.join(SHARD_FOLDER))?), position)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => (None, 0),
            Err(error) => return Err(error.into()),
        };
        let writing = Writing {
            stamp: 0,
            committed: position,
            has_position_file: shard.is_some(),
            is_unsaved: false,
            last_commit: Instant::now(),
            has_changed: true,
            optimiser: Optimiser::default(),
            indexed_scales: shard.as_ref().map(shard::indexed_scales).unwrap_or_default(),
        };
        let shard = shard.map(|shard| OnceLock::from(Arc::new(shard))).unwrap_or_default();
        Ok((Self { folder: folder.into(), shard, writing: Mutex::new(writing) }, position))
    }

    fn begin(&self, _: &[DocumentId]) -> Result<()> {
        let mut writing = self.writing.lock();
        writing.stamp = (uuid::Uuid::new_v4().as_u64_pair().1 >> 12) as i64;
        writing.is_unsaved = true;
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
        let (points, scales) = points::points(chunks, writing.stamp);
        shard::index_scales(shard, scales, &mut writing.indexed_scales)?;
        let upsert = PointOperations::UpsertPoints(PointInsertOperations::PointsList(points));
        shard.update(UpdateOperation::PointOperation(upsert)).map_err(vector_failed)
    }

    fn commit(&self, document_ids: &[DocumentId], position: i64) -> Result<()> {
        let mut writing = self.writing.lock();
        if let Some(shard) = self.shard.get() {
            let stale =
                PointOperations::DeletePointsByFilter(points::stale(document_ids, writing.stamp)?);
            shard.update(UpdateOperation::PointOperation(stale)).map_err(vector_failed)?;
        }
        (writing.committed, writing.last_commit, writing.has_changed) =
            (position, Instant::now(), true);
        Ok(())
    }

    fn maintain(&self) -> Result<()> {
        self.flush()?;
        let Some(shard) = self.shard.get().filter(|_| !self.is_busy()) else {
            return Ok(());
        };
        let mut writing = self.writing.lock();
        let is_due = || {
            let info = shard.info();
            writing.last_commit.elapsed() > QUIET_TIME
                || info.points_count > info.indexed_vectors_count + BULK_POINTS
        };
        if writing.has_changed && is_due() {
            writing.optimiser.start(shard, None)?;
            writing.has_changed = false;
        }
        Ok(())
    }

    /// Waits for the next call while the optimiser runs, since the engine's flush panics on its locks.
    fn flush(&self) -> Result<()> {
        let Some(shard) = self.shard.get().filter(|_| !self.is_busy()) else { return Ok(()) };
        let mut writing = self.writing.lock();
        if writing.is_unsaved {
            room::require(&self.folder, ROOM_TO_SAVE)?;
            catch_unwind(AssertUnwindSafe(|| shard.flush()))
                .map_err(|_| Error::internal("the vector index could not be saved"))?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            write!(file, "{}", writing.committed)?;
            file.as_file().sync_all()?;
            file.persist(self.folder.join(POSITION_FILE)).map_err(|error| error.error)?;
            (writing.has_position_file, writing.is_unsaved) = (true, false);
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.writing.lock().optimiser.is_running()
    }

    fn verify(&self) -> Result<()> {
        let Some(shard) = self.shard.get().filter(|_| !self.is_busy()) else { return Ok(()) };
        if self.writing.lock().has_position_file {
            let position = fs_err::read_to_string(self.folder.join(POSITION_FILE))?;
            position.parse::<i64>().map_err(Error::internal)?;
        }
        shard::verify(shard)
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        self.shard.get().map_or(Ok(Vec::new()), |shard| self.list(shard))
    }

    fn start_purge(&self) -> Result<Purge<Self>> {
        let Some(shard) = self.shard.get() else { return Ok(Box::new(|_| Ok(false))) };
        self.flush()?;
        // A graph is built anew for the sake of its deleted points, which takes too long for a few.
        let has_graph = shard.info().points_count >= shard::GRAPH_FROM_POINTS;
        let deleted_share = if has_graph { 0.05 } else { 0.0 };
        let outcome = self.writing.lock().optimiser.start(shard, Some(deleted_share))?;
        Ok(Box::new(move |_| outcome.recv().map_err(Error::internal)?))
    }
}

/// The engine flushes when it is dropped, and panics if it cannot.
impl Drop for VectorIndex {
    fn drop(&mut self) {
        let Some(shard) = self.shard.take().and_then(Arc::into_inner) else { return };
        if self.writing.get_mut().is_unsaved && room::require(&self.folder, ROOM_TO_SAVE).is_err() {
            return std::mem::forget(shard);
        }
        if catch_unwind(AssertUnwindSafe(|| drop(shard))).is_ok() {
            // Loading tries again.
            let _ = shard::trim_log(&self.folder.join(SHARD_FOLDER));
        }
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
        let points = shard
            .search(SearchRequest {
                query: QueryEnum::Nearest(NamedQuery { query: vector.into(), using: None }),
                filter: filter.map(points::filter).transpose()?,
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
            })
            .map_err(vector_failed)?;
        let hits = points.into_iter().filter_map(|point| match point.id {
            PointId::NumId(id) => {
                Some(Recalled { chunk_id: ChunkId(id as i64), score: point.score })
            }
            PointId::Uuid(_) => None,
        });
        Ok(hits.collect())
    }
}
