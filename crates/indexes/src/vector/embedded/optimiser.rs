//! The thread that builds graphs and drops deleted points. It cannot be cancelled, but a kill costs only its time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Instant;

use lorebase_common::error::{Error, Result};
use lorebase_common::process;
use qdrant_edge::{EdgeOptimizersConfig, EdgeShard};

use super::VectorIndex;
use super::shard::{GRAPH_FROM_POINTS, POINTS_IN_A_SEGMENT};
use crate::errors::vector_failed;
use crate::{Index, room};

/// The engine searches its segments in turn, so fewer are quicker; but merging rewrites old points.
const SEGMENTS: usize = 6;
/// When new points are so many that rewriting the old ones adds little. One of them takes the writes.
const SEGMENTS_AFTER_BULK: usize = 3;
const BULK_SHARE: f64 = 0.25;

#[derive(Default)]
pub struct Optimiser(Option<JoinHandle<()>>);

impl Optimiser {
    pub fn is_running(&self) -> bool {
        self.0.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Starts a run after any that is under way. It rewrites the segments in which more than
    /// `deleted_share` of the points are deleted, and sends whether it changed anything.
    pub fn start(
        &mut self,
        shard: &Arc<EdgeShard>,
        deleted_share: Option<f64>,
    ) -> Result<mpsc::Receiver<Result<bool>>> {
        room::require(shard.path(), VectorIndex::ROOM + copied_bytes(shard))?;
        let (shard, earlier, (sender, outcome)) = (shard.clone(), self.0.take(), mpsc::channel());
        self.0 = Some(std::thread::spawn(move || {
            process::lower_thread_priority();
            drop(earlier.map(JoinHandle::join));
            let optimised = catch_unwind(AssertUnwindSafe(|| optimise(&shard, deleted_share)))
                .unwrap_or_else(|_| Err(Error::internal("the optimiser stopped unexpectedly")));
            if let Err(error) = &optimised {
                tracing::warn!(%error, "the vector index could not be optimised");
            }
            let _ = sender.send(optimised);
        }));
        Ok(outcome)
    }
}

/// A segment is rewritten beside itself: its vectors, their int8 copies, a graph and the payloads.
fn copied_bytes(shard: &EdgeShard) -> u64 {
    let dimension: usize = shard.config().vectors.values().map(|vectors| vectors.size).sum();
    (shard.info().points_count.min(POINTS_IN_A_SEGMENT) * (5 * dimension + 500)) as u64
}

fn wanted_segments(shard: &EdgeShard) -> usize {
    let info = shard.info();
    let new_points = info.points_count.saturating_sub(info.indexed_vectors_count);
    let is_bulk = new_points >= GRAPH_FROM_POINTS
        && new_points as f64 >= BULK_SHARE * info.points_count as f64;
    if is_bulk { SEGMENTS_AFTER_BULK } else { SEGMENTS }
}

fn optimise(shard: &EdgeShard, deleted_share: Option<f64>) -> Result<bool> {
    let started = Instant::now();
    let before = shard.config().optimizers.clone();
    let wanted = EdgeOptimizersConfig {
        deleted_threshold: deleted_share,
        vacuum_min_vector_number: deleted_share.map(|_| 1),
        default_segment_number: Some(wanted_segments(shard)),
        ..before
    };
    if wanted != before {
        shard.set_optimizers_config(wanted).map_err(vector_failed)?;
    }
    let has_changed = shard.optimize().map_err(vector_failed)?;
    if has_changed {
        let (info, seconds) = (shard.info(), started.elapsed().as_secs());
        tracing::info!(
            points = info.points_count,
            in_graph = info.indexed_vectors_count,
            segments = info.segments_count,
            seconds,
            "optimised vectors"
        );
    }
    Ok(has_changed)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::ffi::OsString;

    use qdrant_edge::{PointInsertOperations, PointOperations, PointStruct, UpdateOperation};
    use serde_json::json;

    use super::super::shard;
    use super::*;

    /// Enough for a graph of their own.
    const STEP: usize = GRAPH_FROM_POINTS + 100;

    fn grow(shard: &EdgeShard, by: usize) {
        let first = shard.info().points_count;
        let points = (first..first + by).map(|id| {
            let bytes = *blake3::hash(&id.to_le_bytes()).as_bytes();
            let vector: Vec<_> = bytes[..8].iter().map(|&byte| f32::from(byte) - 127.5).collect();
            let length = vector.iter().map(|part| part * part).sum::<f32>().sqrt();
            let vector: Vec<_> = vector.iter().map(|part| part / length).collect();
            PointStruct::new(id as u64, vector, json!({})).into()
        });
        let upsert =
            PointOperations::UpsertPoints(PointInsertOperations::PointsList(points.collect()));
        shard.update(UpdateOperation::PointOperation(upsert)).unwrap();
        assert!(optimise(shard, None).unwrap());
        let info = shard.info();
        assert_eq!((info.points_count, info.indexed_vectors_count), (first + by, first + by));
    }

    fn segments(shard: &EdgeShard) -> BTreeSet<OsString> {
        let entries = fs_err::read_dir(shard.path().join("segments")).unwrap();
        entries.map(|entry| entry.unwrap().file_name()).collect()
    }

    #[test]
    fn bulk_loads_end_in_two_graphs_which_a_small_addition_and_a_restart_leave_alone() {
        let folder = tempfile::tempdir().unwrap();
        let shard = shard::create(folder.path(), 8).unwrap();
        for by in [STEP, STEP, STEP, 2 * STEP] {
            grow(&shard, by);
        }
        let after_bulk = segments(&shard);
        assert_eq!(after_bulk.len(), 3);

        grow(&shard, STEP);
        let after_addition = segments(&shard);
        assert_eq!((after_addition.len(), (&after_addition & &after_bulk).len()), (4, 2));

        drop(shard);
        let shard = shard::load(folder.path()).unwrap();
        assert!(!optimise(&shard, None).unwrap());
        assert_eq!(segments(&shard), after_addition);
    }
}
