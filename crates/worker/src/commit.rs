//! Takes prepared renditions to the indexes and makes them live, many in one round.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures::future::join_all;
use lorebase_catalog::Rendition;
use lorebase_common::error::{Code, Result};
use lorebase_common::metrics;
use tokio::sync::mpsc;

use super::{WAITING_RENDITIONS, Worker};

/// How long a round waits for jobs that are nearly done: each round costs several syncs to disk.
const GATHER_TIME: Duration = Duration::from_millis(400);

impl Worker {
    pub(super) async fn commit_forever(self: Arc<Self>, mut prepared: mpsc::Receiver<Rendition>) {
        let mut round = Vec::new();
        while prepared.recv_many(&mut round, WAITING_RENDITIONS).await > 0 {
            let _ = tokio::time::timeout(GATHER_TIME, self.gather(&mut prepared, &mut round)).await;
            if let Err(error) = self.commit(&mut round).await {
                tracing::error!(%error, documents = round.len(), "cannot store documents");
                let error = error.into();
                join_all(round.iter().map(|rendition| self.fail(&rendition.job, &error))).await;
            }
            round.clear();
            self.notify_queue_changed();
        }
    }

    async fn gather(&self, prepared: &mut mpsc::Receiver<Rendition>, round: &mut Vec<Rendition>) {
        while round.len() < WAITING_RENDITIONS {
            let all_prepared = self.all_prepared.notified();
            if prepared.is_empty() && self.jobs_preparing.load(Ordering::Relaxed) == 0 {
                return;
            }
            tokio::select! {
                Some(rendition) = prepared.recv() => round.push(rendition),
                () = all_prepared => {}
            }
        }
    }

    async fn commit(&self, round: &mut [Rendition]) -> Result<()> {
        let started = Instant::now();
        self.catalog.stage_renditions(round).await?;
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
                    tracing::error!(%error, base = generation.base_id.0, "an index is behind the catalog");
                }
                _ => {}
            }
        }
        self.catalog.publish_renditions(round).await?;
        metrics::observe("index", started.elapsed());
        tracing::debug!(documents = round.len(), "documents are ready");
        Ok(())
    }
}
