//! The thread that builds graphs and drops deleted points. It cannot be cancelled, but a kill costs only its time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Instant;

use qdrant_edge::{EdgeOptimizersConfig, EdgeShard};

use super::VectorIndex;
use super::shard::POINTS_IN_A_SEGMENT;
use crate::error::{Error, Result};
use crate::index::{Index, room};
use crate::process;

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

fn optimise(shard: &EdgeShard, deleted_share: Option<f64>) -> Result<bool> {
    let started = Instant::now();
    let before = shard.config().optimizers.clone();
    if before.deleted_threshold != deleted_share {
        shard.set_optimizers_config(EdgeOptimizersConfig {
            deleted_threshold: deleted_share,
            vacuum_min_vector_number: deleted_share.map(|_| 1),
            ..before
        })?;
    }
    let has_changed = shard.optimize()?;
    if has_changed {
        let (info, seconds) = (shard.info(), started.elapsed().as_secs());
        tracing::info!(
            points = info.points_count,
            in_graph = info.indexed_vectors_count,
            seconds,
            "optimised vectors"
        );
    }
    Ok(has_changed)
}
