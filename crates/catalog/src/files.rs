//! The bytes of uploads: staged in short transactions, then published by one commit.

use futures::{Stream, TryStreamExt, stream};
use lorebase_common::error::{Code, Result};
use tokio::sync::OwnedSemaphorePermit;

use super::sql::{self, now};
use super::{Catalog, Tx, VersionId};

const PART_BYTES: usize = 1 << 20;
/// The last part of a file waits in memory for the publishing commit, up to this much in one stage.
const HELD_BYTES: usize = 8 << 20;
pub(super) const HELD_BYTES_IN_ALL: usize = 16 * HELD_BYTES;

/// The files of one request. Dropping it removes those that were not published.
pub struct Stage {
    catalog: Catalog,
    file_ids: Vec<i64>,
    held_bytes: usize,
}

/// A file that is being received, or waits to be published.
#[derive(Default)]
pub struct StagedFile {
    id: Option<i64>,
    worker: String,
    parts: i64,
    tail: Vec<u8>,
    memory: Option<OwnedSemaphorePermit>,
    size: u64,
    hasher: Box<blake3::Hasher>,
}

impl StagedFile {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub(super) fn hash(&self) -> Vec<u8> {
        self.hasher.finalize().as_bytes().to_vec()
    }

    /// Writes what is left and gives the file to a version.
    pub(super) async fn publish(mut self, tx: &mut Tx, version_id: VersionId) -> Result<()> {
        let id = self.write_tail(tx).await?;
        let update = sqlx::query("UPDATE files SET version_id = $2 WHERE id = $1");
        update.bind(id).bind(version_id).execute(&mut **tx).await?;
        Ok(())
    }

    async fn write_tail(&mut self, tx: &mut Tx) -> Result<i64> {
        let id = match self.id {
            // What a worker staged is removed if it falls silent.
            Some(id) => {
                let select = sqlx::query_scalar("SELECT id FROM files WHERE id = $1").bind(id);
                select.fetch_optional(&mut **tx).await?.ok_or_else(|| {
                    Code::CatalogUnavailable.because("the upload was interrupted; send it again")
                })?
            }
            None => {
                let insert = sqlx::query_scalar(
                    "INSERT INTO files (worker, created_at) VALUES ($1, $2) RETURNING id",
                );
                let id = insert.bind(&self.worker).bind(now()).fetch_one(&mut **tx).await?;
                *self.id.insert(id)
            }
        };
        if !self.tail.is_empty() {
            sqlx::query("INSERT INTO file_parts (file_id, number, bytes) VALUES ($1, $2, $3)")
                .bind(id)
                .bind(self.parts)
                .bind(std::mem::take(&mut self.tail))
                .execute(&mut **tx)
                .await?;
            self.parts += 1;
        }
        Ok(id)
    }
}

impl Stage {
    pub async fn append(&mut self, file: &mut StagedFile, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(bytes.len().min(PART_BYTES - file.tail.len()));
            file.hasher.update(piece);
            file.tail.extend_from_slice(piece);
            file.size += piece.len() as u64;
            if file.tail.len() == PART_BYTES {
                self.write(file).await?;
            }
            bytes = rest;
        }
        Ok(())
    }

    pub async fn finish(&mut self, file: &mut StagedFile) -> Result<()> {
        self.admit(file)?;
        let (bytes, free) = (file.tail.len(), self.catalog.held.clone());
        let memory = free.try_acquire_many_owned(bytes as u32).ok();
        file.memory = memory.filter(|_| self.held_bytes + bytes <= HELD_BYTES);
        if file.memory.is_none() {
            return self.write(file).await;
        }
        self.held_bytes += bytes;
        Ok(())
    }

    pub async fn whole(&mut self, bytes: &[u8]) -> Result<StagedFile> {
        let mut file = StagedFile::default();
        self.append(&mut file, bytes).await?;
        self.finish(&mut file).await?;
        Ok(file)
    }

    fn admit(&self, file: &mut StagedFile) -> Result<()> {
        file.worker.clone_from(&self.catalog.worker.id);
        self.catalog.check_room()
    }

    async fn write(&mut self, file: &mut StagedFile) -> Result<()> {
        self.admit(file)?;
        let mut tx = self.catalog.begin_apart().await?;
        let id = file.write_tail(&mut tx).await?;
        if self.file_ids.last() != Some(&id) {
            self.file_ids.push(id);
        }
        Ok(tx.commit().await?)
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let (catalog, file_ids) = (self.catalog.clone(), std::mem::take(&mut self.file_ids));
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        runtime.spawn(async move {
            for id in file_ids {
                // What this misses is removed at the next start.
                let _ = catalog.discard_staged(id).await;
            }
        });
    }
}

impl Catalog {
    pub fn stage(&self) -> Stage {
        Stage { catalog: self.clone(), file_ids: Vec::new(), held_bytes: 0 }
    }

    async fn discard_staged(&self, file_id: i64) -> Result<()> {
        let delete = sqlx::query("DELETE FROM files WHERE id = $1 AND version_id IS NULL");
        sql::commit(delete.bind(file_id), self.begin_apart().await?).await.map(drop)
    }

    /// Streams a version's `size` bytes, and fails if it is deleted or replaced midway.
    pub fn file_parts(
        &self,
        version_id: VersionId,
        size: u64,
    ) -> impl Stream<Item = Result<Vec<u8>>> + Send + use<> {
        let readers = self.readers.clone();
        stream::try_unfold((0_i64, size), move |(number, left)| {
            let readers = readers.clone();
            async move {
                if left == 0 {
                    return Ok(None);
                }
                let part: Option<Vec<u8>> = sqlx::query_scalar(
                    "SELECT p.bytes FROM files f JOIN file_parts p ON p.file_id = f.id
                    WHERE f.version_id = $1 AND p.number = $2",
                )
                .bind(version_id)
                .bind(number)
                .fetch_optional(&readers)
                .await?;
                let part = part.ok_or_else(|| {
                    Code::DocumentNotFound.because("the file was deleted or replaced")
                })?;
                let left = left.saturating_sub(part.len() as u64);
                Ok(Some((part, (number + 1, left))))
            }
        })
    }

    pub async fn file(&self, version_id: VersionId, size: u64) -> Result<Vec<u8>> {
        self.file_parts(version_id, size).try_concat().await
    }
}
