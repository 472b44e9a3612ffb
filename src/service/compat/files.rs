//! Files that are uploaded first and put in bases later. Each belongs to the key that sent it.

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use lorebase_catalog::{Catalog, Document, LooseFile, LooseFileId, Metadata, no_such_file};
use lorebase_common::error::{Code, Result};

use crate::service::{Description, Level, Session, UploadPlace};

const PART_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 1_024;

/// A file whose bytes are stored. Dropping it unfinished removes them.
pub struct IncomingFile {
    catalog: Catalog,
    id: String,
    row_id: LooseFileId,
    is_finished: bool,
}

pub struct FileToAttach {
    pub file_id: String,
    pub metadata: Option<Metadata>,
}

impl FileToAttach {
    pub const MOST_AT_ONCE: usize = 2_000;
}

impl Drop for IncomingFile {
    fn drop(&mut self) {
        let (catalog, row_id) = (self.catalog.clone(), self.row_id);
        if let (false, Ok(runtime)) = (self.is_finished, tokio::runtime::Handle::try_current()) {
            // What this misses expires.
            runtime.spawn(async move { catalog.delete_loose_file(row_id).await });
        }
    }
}

impl Session {
    /// A file names no base, so a personal key's limits could not hold for its user's other files.
    fn sender(&self) -> &str {
        self.key().map_or(self.owner(), |key| &key.id)
    }

    pub fn admit_file(&self) -> Result<UploadPlace> {
        self.require(Level::Write)?;
        self.admit_upload()
    }

    pub async fn receive_file(
        &self,
        file_name: &str,
        bytes: impl Stream<Item = Result<Bytes>>,
    ) -> Result<IncomingFile> {
        self.require(Level::Write)?;
        if file_name.len() > MAX_NAME_BYTES {
            return Err(Code::InvalidRequest
                .because(format!("a file's name may have at most {MAX_NAME_BYTES} bytes")));
        }
        let (catalog, limits) = (&self.0.catalog, self.0.settings.limits);
        let id = format!("file-{}", uuid::Uuid::new_v4().simple());
        let row_id = catalog.begin_loose_file(self.sender(), &id, file_name).await?;
        let file = IncomingFile { catalog: catalog.clone(), id, row_id, is_finished: false };
        let (mut bytes, mut tail, mut parts, mut size) = (std::pin::pin!(bytes), Vec::new(), 0, 0);
        while let Some(piece) = bytes.try_next().await? {
            size += piece.len() as u64;
            if size > limits.file_bytes() {
                return Err(Code::TooLarge.because(format!(
                    "the file is over {} MB; split it, or raise `limits.file_mb`",
                    limits.file_mb
                )));
            }
            tail.extend_from_slice(&piece);
            while tail.len() > PART_BYTES {
                let part = tail.drain(..PART_BYTES).collect();
                catalog.add_loose_part(row_id, parts, part, limits.request_bytes()).await?;
                parts += 1;
            }
        }
        catalog.add_loose_part(row_id, parts, tail, limits.request_bytes()).await?;
        Ok(file)
    }

    pub async fn keep_file(&self, mut file: IncomingFile, purpose: &str) -> Result<LooseFile> {
        self.0.catalog.finish_loose_file(file.row_id, purpose).await?;
        file.is_finished = true;
        self.loose_file(&file.id).await
    }

    pub async fn loose_file(&self, id: &str) -> Result<LooseFile> {
        self.require(Level::Read)?;
        self.0.catalog.loose_file(self.sender(), id).await
    }

    pub async fn loose_files(&self) -> Result<Vec<LooseFile>> {
        self.require(Level::Read)?;
        self.0.catalog.loose_files(self.sender()).await
    }

    pub async fn loose_bytes(&self, file: &LooseFile) -> Result<BoxStream<'static, Result<Bytes>>> {
        if !file.is_attached() {
            return Ok(self.0.catalog.loose_parts(file).map_ok(Bytes::from).boxed());
        }
        let holders = self.holders(&file.id).await?;
        let base = holders.first().ok_or_else(|| no_such_file(&file.id))?;
        Ok(self.file(base, &file.id, None).await?.1.map_ok(Bytes::from).boxed())
    }

    /// Also deletes its documents.
    pub async fn delete_loose_file(&self, id: &str) -> Result<()> {
        self.require(Level::Write)?;
        let file = self.loose_file(id).await?;
        for base in self.holders(id).await? {
            self.delete_document(&base, id).await?;
        }
        self.0.catalog.delete_loose_file(file.row_id).await
    }

    /// Makes each file a document with the file's id: all of them, or none.
    pub async fn attach_files(&self, base: &str, files: &[FileToAttach]) -> Result<Vec<Document>> {
        self.open(base, Level::Write).await?;
        let most = FileToAttach::MOST_AT_ONCE;
        if !(1..=most).contains(&files.len()) {
            return Err(Code::InvalidRequest.because(format!("give the ids of 1 to {most} files")));
        }
        match self.copy_files(base, files).await {
            // Another call may have moved the bytes into its own base meanwhile.
            Err(error) if error.code == Code::DocumentNotFound => {
                self.copy_files(base, files).await
            }
            outcome => outcome,
        }
    }

    async fn copy_files(&self, base: &str, files: &[FileToAttach]) -> Result<Vec<Document>> {
        let (mut uploading, mut rows) = (self.begin_upload(base, true).await?, Vec::new());
        for FileToAttach { file_id, metadata } in files {
            let file = self.loose_file(file_id).await?;
            let bytes = self.loose_bytes(&file).await?;
            let description = Description {
                id: Some(file.id),
                metadata: metadata.clone(),
                ..Description::default()
            };
            uploading.add(description, Some(file.file_name), bytes).await?;
            rows.push(file.row_id);
        }
        let catalog = self.0.catalog.clone();
        // A task of its own: a caller who leaves must not leave a second copy of the bytes.
        let publish = tokio::spawn(async move {
            let uploaded = uploading.finish(None).await?;
            for row_id in rows {
                catalog.mark_attached(row_id).await?;
            }
            Ok(uploaded.documents)
        });
        publish.await?
    }

    /// The bases in which the caller sees a document with this id.
    async fn holders(&self, id: &str) -> Result<Vec<String>> {
        let mut holders = Vec::new();
        for base in self.0.catalog.bases_holding(id).await? {
            if self.reaches(&base) && self.document_if_any(&base, id).await?.is_some() {
                holders.push(base);
            }
        }
        Ok(holders)
    }

    pub async fn document_if_any(&self, base: &str, id: &str) -> Result<Option<Document>> {
        match self.document(base, id).await {
            Err(error) if error.code == Code::DocumentNotFound => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}
