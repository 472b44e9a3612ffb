//! The catalog's disk: keeping room on it, and giving back what deletes have freed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lorebase_common::error::{Code, Result};

use super::Catalog;
use super::sql::Commit;

const CHECKPOINT_TRIES: u32 = 5;

pub(super) struct Room {
    pub file: PathBuf,
    pub reserve_mb: u64,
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
        self.check_room_for(0)
    }

    fn check_room_for(&self, bytes: u64) -> Result<()> {
        let wanted_mb = self.room.reserve_mb.saturating_add(bytes / 1_000_000);
        if self.is_shared || self.room.free_mb()? >= wanted_mb {
            return Ok(());
        }
        Err(Code::StorageFull.because(format!(
            "the disk that holds the data folder has less than {wanted_mb} MB free; \
             delete documents or free some space, and try again"
        )))
    }

    /// Gives some of the space that deletes freed back to the disk.
    pub async fn shrink(&self) -> Result<()> {
        if self.is_shared {
            return Ok(());
        }
        let free_pages: i64 =
            sqlx::query_scalar("PRAGMA freelist_count").fetch_one(&self.readers).await?;
        if free_pages > 0 {
            sqlx::query("PRAGMA incremental_vacuum(2000)").execute(&self.writer).await?;
            // The file itself shrinks only at a checkpoint.
            sqlx::query("PRAGMA wal_checkpoint(PASSIVE)").execute(&self.writer).await?;
        }
        Ok(())
    }

    /// Leaves nothing of deleted documents in SQLite's files. Writes wait meanwhile.
    ///
    /// `secure_delete` alone misses the copies of a row that stay behind when pages are rebalanced.
    pub async fn scrub(&self, rewrite: bool) -> Result<()> {
        if self.is_shared {
            return Ok(());
        }
        let select = sqlx::query_scalar("SELECT deleted_versions FROM installation");
        let deleted: i64 = select.fetch_optional(&self.readers).await?.unwrap_or(0);
        if deleted > 0 && rewrite {
            // The new file passes through the write-ahead log.
            self.check_room_for(tokio::fs::metadata(&self.room.file).await?.len())?;
            sqlx::query("VACUUM").execute(&self.writer).await?;
        }
        for _ in 0..CHECKPOINT_TRIES {
            let checkpoint = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)");
            let is_busy: i64 = checkpoint.fetch_one(&self.writer).await?;
            if is_busy == 0 {
                let update = sqlx::query(
                    "UPDATE installation SET deleted_versions = deleted_versions - $1 WHERE $1 > 0",
                );
                return update.bind(if rewrite { deleted } else { 0 }).commit(self).await.map(drop);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Err(Code::InUse
            .because("a backup is still reading deleted text; the next clean-up will remove it"))
    }
}
