//! The worker that takes uploads from the queue to the indexes.
//!
//! It may be stopped or killed at any point: the queue is in the catalog, and a job can run twice.

mod commit;
mod cutting;
mod embed;
mod operations;
mod prepare;
mod queues;
mod read;
mod reindex;
pub mod sources;
mod upkeep;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebase_catalog::{Catalog, DocumentError, DocumentId, Job, OperationKind, Retry, VersionId};
use lorebase_common::config::{Role, Secret, Settings};
use lorebase_common::error::Result;
use lorebase_indexes::Indexes;
use lorebase_models::Models;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub use reindex::ReindexRequest;

/// How often the queues are looked at when other replicas may change them.
const SHARED_POLL_INTERVAL: Duration = Duration::from_millis(250);
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// Work that was in hand during several deaths waits this long after a start, so that restarts in quick
/// succession for another reason are not held against it.
const WAIT_OF_SUSPECTS: Duration = Duration::from_secs(5);

pub struct Worker {
    settings: Arc<Settings>,
    catalog: Catalog,
    indexes: Arc<Indexes>,
    models: Arc<Models>,
    /// By version. They are never stored, so a restart forgets them.
    passwords: Mutex<HashMap<VersionId, Secret>>,
    /// Signals a change in the queue: a job was added, or has ended.
    queue_changed: watch::Sender<()>,
    started: Instant,
}

impl Worker {
    pub fn new(
        settings: Arc<Settings>,
        catalog: Catalog,
        indexes: Arc<Indexes>,
        models: Arc<Models>,
    ) -> Arc<Self> {
        Arc::new(Self {
            settings,
            catalog,
            indexes,
            models,
            passwords: Mutex::default(),
            queue_changed: watch::Sender::new(()),
            started: Instant::now(),
        })
    }

    /// Clears up after the last process and starts to work. Shutting the set down stops the work.
    pub async fn start(self: &Arc<Self>) -> Result<JoinSet<()>> {
        self.catalog.retry_mendable_jobs().await?;
        self.indexes.remove_orphans().await?;
        self.indexes.remove_outdated().await?;
        let mut tasks = JoinSet::new();
        for queue in queues::ALL {
            tasks.spawn(self.clone().work(queue));
        }
        tasks.spawn(self.clone().keep_up());
        tasks.spawn(self.clone().keep_indexes_up());
        tasks.spawn(self.clone().remove_leftovers());
        if self.catalog.is_shared {
            tasks.spawn(self.clone().keep_leases());
            tasks.spawn(self.clone().follow_other_replicas());
        }
        if self.settings.role != Role::Serve {
            for kind in [OperationKind::Reindex, OperationKind::Sync] {
                tasks.spawn(self.clone().operate(kind));
            }
            if !self.settings.is_brief {
                tasks.spawn(self.clone().follow_schedules());
            }
        }
        Ok(tasks)
    }

    pub fn keep_password(&self, version_id: VersionId, password: Secret) {
        self.passwords.lock().insert(version_id, password);
    }

    pub fn notify_queue_changed(&self) {
        self.queue_changed.send_replace(());
    }

    /// Returns once the documents and their members are all ready, failed or deleted.
    pub async fn wait_for(&self, document_ids: &[DocumentId]) -> Result<()> {
        let mut changes = self.queue_changed.subscribe();
        while !self.catalog.are_finished(document_ids).await? {
            let _ = tokio::time::timeout(self.poll_interval(), changes.changed()).await;
        }
        Ok(())
    }

    fn poll_interval(&self) -> Duration {
        if self.catalog.is_shared { SHARED_POLL_INTERVAL } else { RETRY_INTERVAL }
    }

    fn takes_suspects(&self) -> bool {
        self.started.elapsed() >= WAIT_OF_SUSPECTS
    }

    async fn fail(&self, job: &Job, error: &DocumentError) {
        let (base, document, code) = (job.generation.base_id.0, job.document_id.0, &error.code);
        if error.retry() == Retry::Soon {
            tracing::warn!(base, document, code, "a document goes back into the queue");
            tokio::time::sleep(RETRY_INTERVAL).await;
            persist("put a job back", || self.catalog.postpone_job(job)).await;
        } else {
            // A job that was only put back in the queue still needs its password.
            if persist("record a document's failure", || self.catalog.fail_job(job, error)).await {
                tracing::warn!(base, document, code, "a document failed");
                self.passwords.lock().remove(&job.version_id);
            }
        }
        self.notify_queue_changed();
    }
}

/// Keeps trying, since work that is neither done nor given back would stay under way for ever.
async fn persist<T, F: Future<Output = Result<T>>>(what: &str, write: impl Fn() -> F) -> T {
    loop {
        match write().await {
            Ok(outcome) => return outcome,
            Err(error) => tracing::error!(%error, "cannot {what}"),
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}
