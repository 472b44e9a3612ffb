//! Takes re-indexes and syncs from their queue and runs them.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use lorebase_catalog::{DocumentError, Operation, OperationKind, Retry};
use lorebase_common::error::{Code, Error, Result};
use tokio::task::JoinSet;

use super::{RETRY_INTERVAL, Worker, persist};

/// Of each kind, so that one long run does not hold up every other base.
const AT_ONCE: usize = 2;
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

impl Worker {
    pub(super) async fn operate(self: Arc<Self>, kind: OperationKind) {
        let (mut changes, mut running) = (self.queue_changed.subscribe(), JoinSet::new());
        loop {
            while running.len() < AT_ONCE {
                match self.catalog.claim_operation(kind, self.takes_suspects()).await {
                    Ok(Some(operation)) => {
                        drop(running.spawn(self.clone().run_operation(operation)))
                    }
                    Ok(None) => break,
                    Err(error) => {
                        tracing::error!(%error, "cannot take a re-index or sync from the queue");
                        persist("free this worker's jobs", || {
                            self.catalog.release_operations(kind)
                        })
                        .await;
                        tokio::time::sleep(RETRY_INTERVAL).await;
                    }
                }
            }
            tokio::select! {
                _ = changes.changed() => {}
                Some(_) = running.join_next() => {}
                () = tokio::time::sleep(self.poll_interval()) => {}
            }
        }
    }

    async fn run_operation(self: Arc<Self>, operation: Operation) {
        let work = async {
            let base = self.catalog.base_by_id(operation.base_id).await?;
            match operation.kind {
                OperationKind::Reindex => self.reindex(&operation, base).await,
                OperationKind::Sync => Ok(self.sync(&operation, base).await?),
            }
        };
        let outcome: Result<(), DocumentError> = tokio::select! {
            outcome = AssertUnwindSafe(work).catch_unwind() => outcome.unwrap_or_else(|_| {
                Err(Error::internal("the job stopped unexpectedly; the log names the place").into())
            }),
            () = self.until_stopped(&operation) => return self.notify_queue_changed(),
        };
        let (job, error) = (&operation.id, outcome.err());
        tracing::info!(job, kind = ?operation.kind, error = error.as_ref().map(|error| &error.code), "a job ended");
        // A sync on a full disk fails, so that its history says why; the next one makes up for it.
        let should_wait = |error: &DocumentError| {
            error.is(Code::CatalogUnavailable)
                || operation.kind == OperationKind::Reindex && error.retry() == Retry::Soon
        };
        if error.as_ref().is_some_and(should_wait) {
            tokio::time::sleep(RETRY_INTERVAL).await;
            persist("put a job back", || self.catalog.postpone_operation(&operation)).await;
        } else {
            persist("record a job's end", || {
                self.catalog.finish_operation(&operation, error.as_ref())
            })
            .await;
        }
        self.notify_queue_changed();
    }

    async fn until_stopped(&self, operation: &Operation) {
        while !matches!(self.catalog.is_running(operation).await, Ok(false)) {
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }
}
