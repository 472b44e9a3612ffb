//! Takes jobs from the queues, from each base in turn, and runs them.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use lorebase_catalog::{BaseId, Claim, Job, Lane, Queue, Step};
use lorebase_common::config::Role;
use lorebase_common::cpu;
use lorebase_common::error::{Error, Result};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::commit::{Place, Rounds};
use super::{RETRY_INTERVAL, Worker, persist};

pub(super) const ALL: [Queue; 4] = [
    Queue { step: Step::Reading, lane: Lane::Light },
    Queue { step: Step::Reading, lane: Lane::Heavy },
    Queue { step: Step::Embedding, lane: Lane::Light },
    Queue { step: Step::Embedding, lane: Lane::Heavy },
];

/// The jobs of one queue that this process has in hand.
struct Shift {
    queue: Queue,
    bases: HashMap<BaseId, Arc<Rounds>>,
    last_served: BaseId,
    place_freed: Arc<Notify>,
    running: JoinSet<()>,
}

/// How many jobs one base may prepare at once, and all together. No base can take every place.
fn places(Queue { step, lane }: Queue) -> (usize, usize) {
    let (short, long) = ((8 * cpu::cores()).min(128), (cpu::cores() + 2).min(8));
    match (step, lane) {
        (_, Lane::Light) => (short, 2 * short),
        // Each is a parser's process.
        (Step::Reading, Lane::Heavy) => (long - 1, long),
        (Step::Embedding, Lane::Heavy) => (long, 4 * long),
    }
}

impl Shift {
    fn room_for(&self, base_id: BaseId) -> usize {
        let (of_a_base, in_all) = places(self.queue);
        let own = self.bases.get(&base_id).map_or(0, |rounds| rounds.preparing());
        // Short jobs are claimed several at a time, since each claim is a commit.
        if self.queue.lane == Lane::Light && own > of_a_base / 2 {
            return 0;
        }
        let all: usize = self.bases.values().map(|rounds| rounds.preparing()).sum();
        of_a_base.saturating_sub(own).min(in_all.saturating_sub(all))
    }
}

impl Worker {
    pub(super) async fn work(self: Arc<Self>, queue: Queue) {
        let (mut changes, (bases, last_served, place_freed, running)) =
            (self.queue_changed.subscribe(), Default::default());
        let mut shift = Shift { queue, bases, last_served, place_freed, running };
        loop {
            if let Err(error) = self.fill(&mut shift).await {
                tracing::error!(%error, "cannot take jobs from the queue");
                persist("free this worker's jobs", || self.catalog.release_queue(queue)).await;
                tokio::time::sleep(RETRY_INTERVAL).await;
                continue;
            }
            tokio::select! {
                _ = changes.changed() => {}
                () = shift.place_freed.notified() => {}
                // A caller who leaves just after a commit sends no signal.
                () = tokio::time::sleep(self.poll_interval()) => {}
            }
            while shift.running.try_join_next().is_some() {}
            shift.bases.retain(|_, rounds| Arc::strong_count(rounds) > 1);
        }
    }

    async fn fill(self: &Arc<Self>, shift: &mut Shift) -> Result<()> {
        // Nothing can have been claimed, so a failure here is no reason to give jobs back.
        let queue = shift.queue;
        let mut waiting = persist("look at the queue", || self.catalog.waiting_bases(queue)).await;
        let served = waiting.partition_point(|base_id| *base_id <= shift.last_served);
        waiting.rotate_left(served);
        for base_id in waiting {
            let most = shift.room_for(base_id);
            if most == 0 {
                continue;
            }
            let (takes_any, takes_suspects) =
                (self.settings.role != Role::Serve, self.takes_suspects());
            let claim = Claim { queue, base_id, most, takes_any, takes_suspects };
            for job in self.catalog.claim_jobs(claim).await? {
                let place = shift.bases.entry(base_id).or_default().take_place(&shift.place_freed);
                shift.running.spawn(self.clone().run(job, queue.step, place));
                shift.last_served = base_id;
            }
        }
        Ok(())
    }

    async fn run(self: Arc<Self>, job: Job, step: Step, place: Place) {
        let work = match step {
            Step::Reading => self.read_ahead(job.clone()).boxed(),
            Step::Embedding => self.complete(job.clone()).boxed(),
        };
        let outcome = tokio::select! {
            outcome = AssertUnwindSafe(work).catch_unwind() => outcome,
            () = self.until_outdated(&job) => return,
        };
        let panicked = |_| {
            Err(Error::internal("reading stopped unexpectedly; the log names the place").into())
        };
        match outcome.unwrap_or_else(panicked) {
            Ok(rendition) => self.commit_in_a_round(rendition, place).await,
            Err(error) => self.fail(&job, &error).await,
        }
    }

    /// So that a deleted or replaced file stops using the CPU.
    async fn until_outdated(&self, job: &Job) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            if matches!(self.catalog.is_wanted(job).await, Ok(false)) {
                return;
            }
        }
    }
}
