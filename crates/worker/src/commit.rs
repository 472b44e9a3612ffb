//! Takes a base's prepared renditions to its indexes and makes them live, many in one round.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use lorebase_catalog::{BaseId, Rendition};
use lorebase_common::error::{Code, Result};
use lorebase_common::metrics;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, watch};

use super::Worker;

/// How long a round waits for jobs that are nearly done: each round costs several syncs to disk.
const GATHER_TIME: Duration = Duration::from_millis(400);
/// Each holds at most one slice of chunks.
const WAITING_RENDITIONS: usize = 64;

/// Of one base's jobs from one queue, so that a long round holds up no other.
pub(super) struct Rounds {
    preparing: watch::Sender<usize>,
    waiting: Mutex<Vec<Rendition>>,
    room: Semaphore,
    turn: tokio::sync::Mutex<()>,
}

/// Held by a job until its rendition waits for a round.
pub(super) struct Place {
    rounds: Arc<Rounds>,
    freed: Arc<Notify>,
}

impl Default for Rounds {
    fn default() -> Self {
        let (preparing, waiting, turn) = Default::default();
        Self { preparing, waiting, room: Semaphore::new(WAITING_RENDITIONS), turn }
    }
}

impl Rounds {
    pub fn preparing(&self) -> usize {
        *self.preparing.borrow()
    }

    pub fn take_place(self: &Arc<Self>, freed: &Arc<Notify>) -> Place {
        self.preparing.send_modify(|count| *count += 1);
        Place { rounds: self.clone(), freed: freed.clone() }
    }

    /// Empty if an earlier round has taken them all.
    async fn gather(&self) -> Vec<Rendition> {
        let mut preparing = self.preparing.subscribe();
        let is_complete = |preparing: &usize| {
            *preparing == 0 || matches!(self.waiting.lock().len(), 0 | WAITING_RENDITIONS)
        };
        drop(tokio::time::timeout(GATHER_TIME, preparing.wait_for(is_complete)).await);
        let round = std::mem::take(&mut *self.waiting.lock());
        self.room.add_permits(round.len());
        round
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.rounds.preparing.send_modify(|count| *count -= 1);
        self.freed.notify_one();
    }
}

impl Worker {
    /// Whichever job has the turn commits for all that wait.
    pub(super) async fn commit_in_a_round(&self, rendition: Rendition, place: Place) {
        let (rounds, base_id) = (place.rounds.clone(), rendition.job.generation.base_id);
        let Ok(room) = rounds.room.acquire().await else { return };
        room.forget();
        rounds.waiting.lock().push(rendition);
        drop(place);
        let _turn = rounds.turn.lock().await;
        let mut round = rounds.gather().await;
        if round.is_empty() {
            return;
        }
        if let Err(error) = self.commit(base_id, &mut round).await {
            tracing::error!(%error, documents = round.len(), "cannot store documents");
            let error = error.into();
            join_all(round.iter().map(|rendition| self.fail(&rendition.job, &error))).await;
        }
        self.notify_queue_changed();
    }

    async fn commit(&self, base_id: BaseId, round: &mut [Rendition]) -> Result<()> {
        let started = Instant::now();
        self.catalog.stage_renditions(base_id, round).await?;
        let staged = round
            .iter()
            .filter(|rendition| rendition.change() > 0)
            .map(|rendition| &rendition.job.generation);
        for generation in staged
            .map(|generation| (generation.id, generation))
            .collect::<HashMap<_, _>>()
            .into_values()
        {
            // An index that failed catches up before its next search, or that search says so in `degraded`.
            match self.indexes.of(generation).catch_up().await {
                Err(error) if error.code != Code::BaseNotFound => {
                    tracing::error!(%error, base = base_id.0, "an index is behind the catalog");
                }
                _ => {}
            }
        }
        self.catalog.publish_renditions(base_id, round).await?;
        metrics::observe("index", started.elapsed());
        Ok(())
    }
}
