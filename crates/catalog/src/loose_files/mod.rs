//! Files that were sent without naming a base.
//!
//! Their bytes stay here only until they are first attached. From then on the documents with the
//! file's name hold the only copies, and the file is gone with the last of them.

mod stores;

use futures::{Stream, stream};
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;

pub use stores::{FileBatch, StoreLabel};

use super::columns::named_columns;
use super::sql::{Commit, now, text};
use super::{BaseId, Catalog, LooseFileId};

/// Loose files are written one at a time, as if they were of one base.
const NO_BASE: BaseId = BaseId(0);

/// How long a file waits to be attached, and a batch is remembered.
const LIFETIME_MS: i64 = 24 * 3_600_000;
const MAX_WAITING_FILES: i64 = 10_000;

/// Whether the row `f` has outlived its time or its documents. `$1` is the start of the oldest lifetime.
macro_rules! is_gone {
    () => {
        "(f.state <> 'attached' AND f.created_at < $1 OR f.state = 'attached' AND NOT EXISTS (
            SELECT 1 FROM documents d WHERE d.name = f.name AND d.base_id IN (SELECT id FROM bases)))"
    };
}

/// `$2` is the owner.
macro_rules! select_files {
    ($rest:literal) => {
        concat!(
            "SELECT f.id, f.name, f.state, f.file_name, f.purpose, f.size, f.created_at FROM loose_files f
            WHERE f.owner = $2 AND f.state <> 'receiving' AND NOT ",
            is_gone!(),
            $rest
        )
    };
}

#[derive(FromRow)]
pub struct LooseFile {
    #[sqlx(rename = "id")]
    pub row_id: LooseFileId,
    #[sqlx(rename = "name")]
    pub id: String,
    pub file_name: String,
    pub purpose: String,
    #[sqlx(try_from = "i64")]
    pub size: u64,
    pub created_at: i64,
    state: State,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Receiving,
    Loose,
    Attached,
}

named_columns!(State);

impl LooseFile {
    pub fn is_attached(&self) -> bool {
        self.state == State::Attached
    }

    pub fn expires_at(&self) -> Option<i64> {
        (!self.is_attached()).then_some(self.created_at + LIFETIME_MS)
    }
}

impl Catalog {
    /// Returns the row of a file that nobody sees until `finish_loose_file`.
    pub async fn begin_loose_file(
        &self,
        owner: &str,
        id: &str,
        file_name: &str,
    ) -> Result<LooseFileId> {
        let mut tx = self.begin_in(NO_BASE).await?;
        let row_id = sqlx::query_scalar(
            "INSERT INTO loose_files (name, owner, state, file_name, purpose, size, created_at)
            VALUES ($1, $2, 'receiving', $3, '', 0, $4) RETURNING id",
        )
        .bind(id)
        .bind(owner)
        .bind(text(file_name))
        .bind(now())
        .fetch_one(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(row_id)
    }

    /// Refuses the part if the owner's unattached files would take more than `room` bytes.
    pub async fn add_loose_part(
        &self,
        row_id: LooseFileId,
        number: i64,
        bytes: Vec<u8>,
        room: u64,
    ) -> Result<()> {
        self.check_room()?;
        let mut tx = self.begin_in(NO_BASE).await?;
        let grow = sqlx::query_scalar(
            "UPDATE loose_files SET size = size + $2 WHERE id = $1 RETURNING owner",
        );
        let owner: String = grow.bind(row_id).bind(bytes.len() as i64).fetch_one(&mut *tx).await?;
        let (files, size): (i64, i64) = sqlx::query_as(
            "SELECT COUNT(*), CAST(SUM(size) AS BIGINT) FROM loose_files
            WHERE owner = $1 AND state IN ('receiving', 'loose')",
        )
        .bind(owner)
        .fetch_one(&mut *tx)
        .await?;
        if files > MAX_WAITING_FILES || size as u64 > room {
            return Err(Code::LimitExceeded.because(format!(
                "at most {MAX_WAITING_FILES} files and {} MB (`limits.request_mb`) may wait to be attached; \
                 add some to a vector store, or delete them",
                room / 1_000_000
            )));
        }
        sqlx::query("INSERT INTO loose_file_parts (file_id, number, bytes) VALUES ($1, $2, $3)")
            .bind(row_id)
            .bind(number)
            .bind(bytes)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    pub async fn finish_loose_file(&self, row_id: LooseFileId, purpose: &str) -> Result<()> {
        let update =
            sqlx::query("UPDATE loose_files SET state = 'loose', purpose = $2 WHERE id = $1");
        update.bind(row_id).bind(text(purpose)).commit_in(self, NO_BASE).await.map(drop)
    }

    pub async fn loose_file(&self, owner: &str, id: &str) -> Result<LooseFile> {
        let select = sqlx::query_as(select_files!(" AND f.name = $3")).bind(now() - LIFETIME_MS);
        let row = select.bind(owner).bind(text(id)).fetch_optional(&self.readers).await?;
        row.ok_or_else(|| no_such_file(id))
    }

    /// Oldest first.
    pub async fn loose_files(&self, owner: &str) -> Result<Vec<LooseFile>> {
        let select = sqlx::query_as(select_files!(" ORDER BY f.id")).bind(now() - LIFETIME_MS);
        Ok(select.bind(owner).fetch_all(&self.readers).await?)
    }

    /// Fails if the file is attached or deleted midway.
    pub fn loose_parts(
        &self,
        file: &LooseFile,
    ) -> impl Stream<Item = Result<Vec<u8>>> + Send + use<> {
        let (readers, row_id, id) = (self.readers.clone(), file.row_id, file.id.clone());
        stream::try_unfold((0_i64, file.size), move |(number, left)| {
            let (readers, id) = (readers.clone(), id.clone());
            async move {
                if left == 0 {
                    return Ok(None);
                }
                let select = sqlx::query_scalar(
                    "SELECT bytes FROM loose_file_parts WHERE file_id = $1 AND number = $2",
                );
                let part: Option<Vec<u8>> =
                    select.bind(row_id).bind(number).fetch_optional(&readers).await?;
                let part = part.ok_or_else(|| no_such_file(&id))?;
                let left = left.saturating_sub(part.len() as u64);
                Ok(Some((part, (number + 1, left))))
            }
        })
    }

    /// Drops the bytes, which a document now holds.
    pub async fn mark_attached(&self, row_id: LooseFileId) -> Result<()> {
        let mut tx = self.begin_in(NO_BASE).await?;
        for sql in [
            "UPDATE loose_files SET state = 'attached' WHERE id = $1",
            "DELETE FROM loose_file_parts WHERE file_id = $1",
        ] {
            sqlx::query(sql).bind(row_id).execute(&mut *tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// The names of the bases that have a document with this id.
    pub async fn bases_holding(&self, id: &str) -> Result<Vec<String>> {
        let select = sqlx::query_scalar(
            "SELECT b.name FROM bases b JOIN generations g ON g.base_id = b.id AND g.state = 'live'
            WHERE EXISTS (SELECT 1 FROM documents d WHERE d.base_id = b.id AND d.name = $1)",
        );
        Ok(select.bind(text(id)).fetch_all(&self.readers).await?)
    }

    pub async fn delete_loose_file(&self, row_id: LooseFileId) -> Result<()> {
        sqlx::query("DELETE FROM loose_files WHERE id = $1")
            .bind(row_id)
            .commit_in(self, NO_BASE)
            .await?;
        Ok(())
    }

    /// Removes the files and batches whose time is up, and the names of files whose documents are gone.
    pub async fn expire_loose_files(&self) -> Result<()> {
        let oldest = now() - LIFETIME_MS;
        let select =
            sqlx::query_scalar(concat!("SELECT f.id FROM loose_files f WHERE ", is_gone!()));
        for row_id in select.bind(oldest).fetch_all(&self.readers).await? {
            self.delete_loose_file(row_id).await?;
        }
        self.expire_batches(oldest).await
    }
}

pub fn no_such_file(id: &str) -> Error {
    Code::DocumentNotFound.because(format!(
        "this key has no file `{id}`; a file lasts a day unless it is in a vector store, \
         and goes with its last one, so upload it again"
    ))
}
