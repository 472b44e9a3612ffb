//! Keeps a base in line with its sources.
//!
//! A run keeps nothing that matters in memory: after a kill it compares the source with the catalog again.

mod plan;
mod preview;
mod queue;
mod removals;
mod report;
mod run;
mod schedule;

use std::sync::Arc;

use lorebase_catalog::{Base, Operation, OperationKind};
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use preview::{Preview, preview};
pub use report::SyncReport;
pub use schedule::next_run;

use super::Worker;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SyncRequest {
    /// Goes on even if that removes more than half of a source.
    pub force: bool,
    /// Takes in again the files whose documents a caller has deleted.
    pub restore_deleted: bool,
}

/// A sync job's `request`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Order {
    #[serde(flatten)]
    request: SyncRequest,
    scheduled: bool,
    reindex: Option<Value>,
}

impl Worker {
    /// One run of the sync. It is dropped when cancelled or taken over, and runs again after a kill.
    pub(super) async fn sync(self: &Arc<Self>, operation: &Operation, base: Base) -> Result<()> {
        let order = Order::deserialize(&operation.request).map_err(Error::internal)?;
        let mut report = SyncReport::resume(operation);
        let outcome = self.sync_and_tidy(operation, &base, &order, &mut report).await;
        self.catalog.save_result(operation, &report).await?;
        outcome
    }

    async fn sync_and_tidy(
        self: &Arc<Self>,
        operation: &Operation,
        base: &Base,
        order: &Order,
        report: &mut SyncReport,
    ) -> Result<()> {
        let mut first_fault = None;
        for source in self.catalog.sources(base.id).await? {
            match run::follow(self, operation, &source, &base.grants, order.request, report).await {
                Err(error) if is_fault_of_source(&error) => {
                    let detail = format!("source `{}`: {error}", source.name);
                    first_fault.get_or_insert(error.code.because(detail));
                    report.note_source(&source.name, error);
                }
                // It was deleted during the run.
                Err(error) if error.code == Code::SourceNotFound => {}
                outcome => outcome?,
            }
        }
        // A re-index may have switched generations meanwhile.
        let base = self.catalog.base_by_id(base.id).await?;
        let check = self.indexes.check(&base, true).await?;
        report.check = serde_json::to_value(check).map_err(Error::internal)?;
        match self.clean_up(&base).await {
            // A backup is reading, or there is no room. The next run makes up for it.
            Err(error) if matches!(error.code, Code::InUse | Code::StorageFull) => {
                report.clean_up_error = Some(error.into());
            }
            outcome => outcome?,
        }
        if let Some(reindex) = &order.reindex {
            match self.catalog.start_operation(base.id, OperationKind::Reindex, reindex).await {
                Err(error) if error.code == Code::JobUnderWay => {}
                started => report.reindex_job = Some(started?.id),
            }
            self.notify_queue_changed();
        }
        first_fault.map_or(Ok(()), Err)
    }
}

/// Any other error is the service's own, and ends the whole run.
fn is_fault_of_source(error: &Error) -> bool {
    matches!(
        error.code,
        Code::SourceUnavailable
            | Code::SourceDenied
            | Code::SourceNotAllowed
            | Code::NeedsForce
            | Code::TooLarge
            | Code::LimitExceeded
            | Code::InvalidRequest
            | Code::InvalidId
    )
}
