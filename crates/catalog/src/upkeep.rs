//! The catalog's disk: keeping room on it, and giving back what deletes have freed.

use std::path::{Path, PathBuf};

use lorebase_common::error::{Code, Result};
use sqlx::AssertSqlSafe;

use super::Catalog;

const PAGES_FREED_AT_ONCE: i64 = 2_000;

pub(super) struct Room {
    pub file: PathBuf,
    pub reserve_mb: u64,
    /// Held while pages are moved or wiped.
    pub reshaping: tokio::sync::Mutex<()>,
}

impl Room {
    fn free_mb(&self) -> Result<u64> {
        match free_bytes(&self.file) {
            // The open connections would go on writing to a file that is gone with them.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(Code::CatalogDamaged
                .because("catalog.sqlite has been deleted; stop Lorebase, and run `lorebase restore FILE`")),
            free => Ok(free? / 1_000_000),
        }
    }
}

pub fn free_bytes(path: &Path) -> std::io::Result<u64> {
    fs4::available_space(path)
}

impl Catalog {
    /// Refuses to grow into the reserve, which deletes need to make room.
    pub fn check_room(&self) -> Result<()> {
        let wanted_mb = self.room.reserve_mb;
        if self.is_shared || self.room.free_mb()? >= wanted_mb {
            return Ok(());
        }
        Err(Code::StorageFull.because(format!(
            "the disk that holds the data folder has less than {wanted_mb} MB free; \
             delete documents or free some space, and try again"
        )))
    }

    /// Gives some of the space that deletes freed back to the disk. Returns whether there is more.
    pub async fn shrink(&self) -> Result<bool> {
        if self.is_shared {
            return Ok(false);
        }
        let _alone = self.room.reshaping.lock().await;
        let free_pages: i64 =
            sqlx::query_scalar("PRAGMA freelist_count").fetch_one(&self.readers).await?;
        if free_pages > 0 {
            let vacuum = AssertSqlSafe(format!("PRAGMA incremental_vacuum({PAGES_FREED_AT_ONCE})"));
            sqlx::query(vacuum).execute(&self.writer).await?;
            // The file itself shrinks only at a checkpoint.
            sqlx::query("PRAGMA wal_checkpoint(PASSIVE)").execute(&self.writer).await?;
        }
        Ok(free_pages > PAGES_FREED_AT_ONCE)
    }
}
