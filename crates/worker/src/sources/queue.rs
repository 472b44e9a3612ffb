//! Syncs leave half of `limits.queued_documents` to uploads, however many of them run.

use std::time::Duration;

use lorebase_catalog::BaseId;
use lorebase_common::error::Result;
use tokio::sync::{Mutex, MutexGuard};

use crate::Worker;

/// How many files share a commit. Each holds up to 1 MiB in memory.
pub const BATCH: usize = 32;
/// A sync keeps its own base's queue this short, so that one long source does not take all the room.
const BASE_SHARE: i64 = 512;
const POLL: Duration = Duration::from_millis(200);

/// Held from a count to the commit that it allows, so that two syncs do not take the same room.
static ADMISSION: Mutex<()> = Mutex::const_new(());

impl Worker {
    pub(super) fn sync_batch(&self) -> usize {
        (self.share_of_syncs() / 2).clamp(1, BATCH as i64) as usize
    }

    /// Waits until the queues have room for a batch, which is the caller's for as long as it holds the guard.
    pub(super) async fn room_in_queue(&self, base_id: BaseId) -> Result<MutexGuard<'static, ()>> {
        let wanted = self.sync_batch() as i64;
        loop {
            let admission = ADMISSION.lock().await;
            if self.catalog.count_jobs_of(base_id).await? + wanted <= BASE_SHARE
                && self.catalog.count_jobs().await? + wanted <= self.share_of_syncs()
            {
                return Ok(admission);
            }
            drop(admission);
            tokio::time::sleep(POLL).await;
        }
    }

    fn share_of_syncs(&self) -> i64 {
        (i64::from(self.settings.limits.queued_documents) / 2).max(1)
    }
}
