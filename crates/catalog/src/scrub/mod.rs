//! Leaves nothing of deleted documents in SQLite's files, while other writes go on.
//!
//! `secure_delete` overwrites a deleted row, but not the copy that stays in a page's unused middle when rows move
//! between pages. SQLite's only remedy is `VACUUM`, which holds up every write. So those gaps are wiped here, a
//! stretch of the file at a time, under SQLite's write lock and with its log empty.

mod pages;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use fs_err::File;
use lorebase_common::error::{Code, Result};
use sqlx::{AnyConnection, Connection, Executor};
use tokio::task::spawn_blocking;

use super::Catalog;
use super::sql::Commit;
use pages::Pages;

const PAGES_AT_ONCE: u64 = 2_000;
const CHECKPOINT_TRIES: u32 = 50;
const CHECKPOINT_PAUSE: Duration = Duration::from_millis(200);

impl Catalog {
    /// Without `wipes`, only the write-ahead log is emptied.
    pub async fn scrub(&self, wipes: bool) -> Result<()> {
        let Some(file) = self.pages.clone() else { return Ok(()) };
        while self.shrink().await? {}
        let select = sqlx::query_scalar("SELECT deleted_versions FROM installation");
        let deleted: i64 = select.fetch_optional(&self.readers).await?.unwrap_or(0);
        let (wiped, catalog) = (if wipes { deleted } else { 0 }, self.clone());
        // A task of its own, since the write lock must outlast the writes to the file.
        tokio::spawn(async move {
            let _alone = catalog.room.reshaping.lock().await;
            // Then the log names every page that is written meanwhile.
            catalog.writer.execute("PRAGMA wal_autocheckpoint = 0").await?;
            let outcome = catalog.wipe_all(&file, if wiped > 0 { PAGES_AT_ONCE } else { 0 }).await;
            catalog.writer.execute("PRAGMA wal_autocheckpoint = 1000").await?;
            outcome
        })
        .await??;
        let update =
            "UPDATE installation SET deleted_versions = MAX(deleted_versions - $1, 0) WHERE $1 > 0";
        sqlx::query(update).bind(wiped).commit(self).await.map(drop)
    }

    async fn wipe_all(&self, file: &Arc<File>, at_once: u64) -> Result<()> {
        let mut end = at_once;
        while self.wipe_patiently(file, end - at_once..end).await? >= end && at_once > 0 {
            end += at_once;
        }
        let file = file.clone();
        Ok(spawn_blocking(move || file.sync_data()).await??)
    }

    /// Returns the number of pages in the file.
    async fn wipe_patiently(&self, file: &Arc<File>, stretch: Range<u64>) -> Result<u64> {
        for _ in 0..CHECKPOINT_TRIES {
            if let Some(count) = self.wipe(file.clone(), stretch.clone()).await? {
                return Ok(count);
            }
            tokio::time::sleep(CHECKPOINT_PAUSE).await;
        }
        Err(Code::InUse
            .because("a backup is still reading deleted text; the next clean-up will remove it"))
    }

    /// `None` if the log could not be emptied.
    async fn wipe(&self, file: Arc<File>, stretch: Range<u64>) -> Result<Option<u64>> {
        let (mut writer, log) =
            (self.writer.acquire().await?, self.room.file.with_extension("sqlite-wal"));
        // A page that was written since the last stretch may have moved there from one that is still to come.
        let read = log.clone();
        let mut wanted = spawn_blocking(move || pages::in_log(&read)).await??;
        wanted.retain(|_| !stretch.is_empty());
        wanted.extend(stretch);
        empty_log(&mut writer).await?;
        let lock = writer.begin_with("BEGIN IMMEDIATE").await?;
        let wipe = move || {
            if fs_err::metadata(&log)?.len() > 0 {
                return Ok(None);
            }
            let pages = Pages::of(&file)?;
            wanted.into_iter().try_for_each(|page| pages.wipe_gap(page))?;
            std::io::Result::Ok(Some(pages.count))
        };
        let outcome = spawn_blocking(wipe).await;
        lock.rollback().await?;
        // The writer's cache would bring the gaps back.
        writer.execute("PRAGMA shrink_memory").await?;
        Ok(outcome??)
    }
}

/// Writes wait for as long as this waits for readers, so it gives up soon.
async fn empty_log(writer: &mut AnyConnection) -> Result<()> {
    writer.execute("PRAGMA busy_timeout = 100").await?;
    let emptied = writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").await;
    writer.execute("PRAGMA busy_timeout = 5000").await?;
    Ok(emptied.map(drop)?)
}
