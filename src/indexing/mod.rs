//! The worker that takes uploads from the queue to the indexes.
//!
//! It may be stopped or killed at any point: the queue is in the catalog, and a job can run twice.

mod commit;
#[cfg(test)]
mod consistency_tests;
mod operations;
pub mod parser;
mod prepare;
mod read;
mod reindex;
pub mod sources;
mod upkeep;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};
use tokio::task::JoinSet;

pub use reindex::ReindexRequest;

use crate::catalog::{Catalog, DocumentError, Job, Lane, Rendition};
use crate::config::{Secret, Settings};
use crate::cpu;
use crate::error::{Error, Result};
use crate::index::Indexes;
use crate::models::Models;

const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(2);
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// Each holds at most one slice of chunks.
const WAITING_RENDITIONS: usize = 64;

pub struct Indexer {
    settings: Arc<Settings>,
    catalog: Catalog,
    indexes: Arc<Indexes>,
    models: Arc<Models>,
    /// By version. They are never stored, so a restart forgets them.
    passwords: Mutex<HashMap<i64, Secret>>,
    /// Signals a change in the queue: a job was added, or has ended.
    queue_changed: watch::Sender<()>,
    jobs_preparing: AtomicUsize,
    all_prepared: Notify,
}

impl Indexer {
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
            jobs_preparing: AtomicUsize::new(0),
            all_prepared: Notify::new(),
        })
    }

    /// Clears up after the last process and starts to work. Shutting the set down stops the work.
    pub async fn start(self: &Arc<Self>) -> Result<JoinSet<()>> {
        self.catalog.remove_unpublished_files().await?;
        self.catalog.resume_jobs().await?;
        self.indexes.remove_orphans().await?;
        let (prepared, to_commit) = mpsc::channel(WAITING_RENDITIONS);
        let mut tasks = JoinSet::new();
        tasks.spawn(self.clone().work(Lane::Light, (8 * cpu::cores()).min(128), prepared.clone()));
        tasks.spawn(self.clone().work(Lane::Heavy, (cpu::cores() + 2).min(8), prepared));
        tasks.spawn(self.clone().commit_forever(to_commit));
        let (indexes, catalog) = (self.indexes.clone(), self.catalog.clone());
        tasks.spawn(async move {
            loop {
                tokio::time::sleep(MAINTENANCE_INTERVAL).await;
                indexes.maintain().await;
                if let Err(error) = catalog.shrink().await {
                    tracing::warn!(%error, "the catalog's free space could not be given back");
                }
            }
        });
        Ok(tasks)
    }

    pub fn keep_password(&self, version_id: i64, password: Secret) {
        self.passwords.lock().insert(version_id, password);
    }

    pub fn notify_queue_changed(&self) {
        self.queue_changed.send_replace(());
    }

    /// Returns once the documents and their members are all ready, failed or deleted.
    pub async fn wait_for(&self, document_ids: &[i64]) -> Result<()> {
        let mut changes = self.queue_changed.subscribe();
        while !self.catalog.are_finished(document_ids).await? {
            let _ = tokio::time::timeout(RETRY_INTERVAL, changes.changed()).await;
        }
        Ok(())
    }

    async fn work(self: Arc<Self>, lane: Lane, most: usize, prepared: mpsc::Sender<Rendition>) {
        let mut changes = self.queue_changed.subscribe();
        let mut running = JoinSet::new();
        loop {
            // Short jobs are claimed several at a time, since each claim is a commit.
            if running.len() < most && (lane == Lane::Heavy || running.len() <= most / 2) {
                match self.catalog.claim_jobs(lane, most - running.len()).await {
                    Ok(jobs) => {
                        self.jobs_preparing.fetch_add(jobs.len(), Ordering::Relaxed);
                        for job in jobs {
                            running.spawn(self.clone().run(job, prepared.clone()));
                        }
                    }
                    Err(error) => {
                        tracing::error!(%error, "cannot take jobs from the queue");
                        tokio::time::sleep(RETRY_INTERVAL).await;
                        continue;
                    }
                }
            }
            tokio::select! {
                _ = changes.changed() => {}
                Some(_) = running.join_next() => {}
                // A caller who leaves just after a commit sends no signal.
                () = tokio::time::sleep(RETRY_INTERVAL) => {}
            }
        }
    }

    async fn run(self: Arc<Self>, job: Job, prepared: mpsc::Sender<Rendition>) {
        let outcome = tokio::select! {
            outcome = AssertUnwindSafe(self.prepare(job.clone())).catch_unwind() => Some(outcome),
            () = self.until_outdated(&job) => None,
        };
        let panicked = |_| {
            Err(Error::internal("reading stopped unexpectedly; the log names the place").into())
        };
        match outcome.map(|outcome| outcome.unwrap_or_else(panicked)) {
            Some(Ok(rendition)) => drop(prepared.send(rendition).await),
            Some(Err(error)) => self.fail(&job, &error).await,
            None => {}
        }
        if self.jobs_preparing.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.all_prepared.notify_waiters();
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

    /// Keeps trying, since a job that is neither done nor failed would stay `processing`.
    async fn fail(&self, job: &Job, error: &DocumentError) {
        tracing::warn!(
            base = job.generation.base_id,
            document = job.document_id,
            code = error.code,
            "a document failed"
        );
        while let Err(error) = self.catalog.fail_job(job, error).await {
            tracing::error!(%error, "cannot record a document's failure");
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
        self.passwords.lock().remove(&job.version_id);
        self.notify_queue_changed();
    }
}
