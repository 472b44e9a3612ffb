//! Work that nobody asks for: maintaining indexes, giving back space, and keeping step with other replicas.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebase_catalog::{Base, BaseId, GenerationState};
use lorebase_common::config::Role;
use lorebase_common::error::Result;
use tokio::time::sleep;

use super::Worker;
use super::reindex::is_being_indexed;

const INTERVAL: Duration = Duration::from_secs(2);
const LEFTOVER_INTERVAL: Duration = Duration::from_secs(60);
/// How long one round may spend on removing what is retired or deleted.
const RETIRING_TIME: Duration = Duration::from_millis(500);

impl Worker {
    /// Leaves nothing of the base's deleted documents in the data folder.
    pub(super) async fn clean_up(&self, base: &Base) -> Result<()> {
        self.catalog.remove_all(None).await?;
        self.indexes.remove_orphans().await?;
        self.purge_indexes(base.id).await?;
        self.catalog.scrub(self.settings.vacuum).await
    }

    async fn purge_indexes(&self, base_id: BaseId) -> Result<()> {
        for state in [GenerationState::Live, GenerationState::Previous, GenerationState::Building] {
            if let Some(generation) = self.catalog.generation(base_id, state).await? {
                self.indexes.purge(&generation).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn keep_indexes_up(self: Arc<Self>) {
        loop {
            sleep(INTERVAL).await;
            self.indexes.maintain().await;
            warn("remove the indexes of deleted generations", self.indexes.remove_orphans().await);
        }
    }

    pub(super) async fn keep_up(self: Arc<Self>) {
        loop {
            sleep(INTERVAL).await;
            let round = async {
                let started = Instant::now();
                while started.elapsed() < RETIRING_TIME && self.catalog.remove_some(None).await? {}
                self.catalog.shrink().await.map(drop)
            };
            warn("give back the catalog's free space", round.await);
            warn("queue documents for another chunking", self.queue_for_chunking(None).await);
        }
    }

    /// Of one base, or of any whose request was cut off.
    pub async fn queue_for_chunking(&self, base_id: Option<BaseId>) -> Result<()> {
        while self.catalog.queue_some_for_chunking(base_id).await? {
            self.notify_queue_changed();
        }
        Ok(())
    }

    pub(super) async fn remove_leftovers(self: Arc<Self>) {
        loop {
            warn("remove unfinished restores", self.catalog.remove_abandoned_restores().await);
            warn("remove expired files", self.catalog.expire_loose_files().await);
            warn("remove expired conversations", self.catalog.expire_conversations().await);
            warn("remove what the logs no longer keep", self.expire_logs().await);
            sleep(LEFTOVER_INTERVAL).await;
        }
    }

    async fn expire_logs(&self) -> Result<()> {
        for base in self.catalog.bases().await? {
            let days = base.question_log_days(self.settings.question_log_days);
            self.catalog.expire_asked(base.id, days).await?;
        }
        self.catalog.expire_password_tries().await?;
        self.catalog.expire_audit_entries(self.settings.audit_log_days).await
    }

    pub(super) async fn keep_leases(self: Arc<Self>) {
        let interval = Duration::from_secs(self.settings.lease_seconds.into()) / 5;
        // Apart from the heartbeat, which must not wait for the writer.
        let mut dismissal: Option<tokio::task::JoinHandle<()>> = None;
        loop {
            sleep(interval).await;
            match self.catalog.heartbeat().await {
                Ok(true) if dismissal.as_ref().is_none_or(|task| task.is_finished()) => {
                    let catalog = self.catalog.clone();
                    dismissal = Some(tokio::spawn(async move {
                        warn(
                            "take over from a silent replica",
                            catalog.dismiss_silent_workers().await,
                        );
                    }));
                }
                outcome => warn("renew this replica's leases", outcome.map(drop)),
            }
        }
    }

    /// Does to this replica's own indexes what a re-index or a clean-up elsewhere does to that replica's.
    pub(super) async fn follow_other_replicas(self: Arc<Self>) {
        let mut purged_after = HashMap::new();
        loop {
            sleep(INTERVAL).await;
            let round = async {
                for reindex in self.catalog.running_reindexes().await? {
                    if let Some(state) = is_being_indexed(&reindex)
                        && self.settings.role != Role::Ingest
                        && let Some(generation) =
                            self.catalog.generation(reindex.base_id, state).await?
                    {
                        self.indexes.of(&generation).catch_up().await?;
                    }
                }
                for (base_id, ended) in self.catalog.last_ended_syncs().await? {
                    if purged_after.get(&base_id) != Some(&ended) {
                        self.purge_indexes(base_id).await?;
                        purged_after.insert(base_id, ended);
                    }
                }
                Ok(())
            };
            warn("follow the other replicas", round.await);
        }
    }
}

fn warn(what: &str, outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "cannot {what}");
    }
}
