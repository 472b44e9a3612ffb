//! SCAFFOLD

use std::sync::Arc;

use super::Indexer;
use crate::catalog::{Base, Operation};
use crate::error::Result;

impl Indexer {
    /// One run of the sync. It is dropped when cancelled or taken over, and runs again after a kill.
    pub(super) async fn sync(self: &Arc<Self>, _operation: &Operation, _base: Base) -> Result<()> {
        Ok(())
    }

    /// Starts the runs that are due. Runs on every replica that takes jobs.
    pub(super) async fn follow_schedules(self: Arc<Self>) {}
}
