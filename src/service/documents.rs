//! Reading, changing and deleting documents.

use futures::Stream;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::uploads::clean_title;
use super::{Paging, Session};
use crate::catalog::{Document, Edit, Metadata, Status};
use crate::error::Result;
use crate::search::Place;

/// What is left out stays as it is.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentEdit {
    /// An empty title brings back the file's own.
    pub title: Option<String>,
    /// Replaces all of the metadata that was given before.
    pub metadata: Option<Metadata>,
}

#[derive(Serialize, ToSchema)]
pub struct DocumentPage {
    pub documents: Vec<Document>,
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ChunkPage {
    chunks: Vec<Chunk>,
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Chunk {
    id: String,
    text: String,
    heading: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

impl Session {
    /// The number of chunks that answer, and of documents by status.
    pub(super) async fn counts(
        &self,
        base: &crate::catalog::Base,
    ) -> Result<(i64, crate::catalog::Counts)> {
        self.0.catalog.counts(base).await
    }

    pub async fn documents(
        &self,
        base: &str,
        status: Option<Status>,
        paging: Paging,
    ) -> Result<DocumentPage> {
        let (base, (after, limit)) = (self.0.catalog.base(base).await?, paging.window()?);
        let mut documents = self.0.catalog.documents(&base, status, after, limit).await?;
        let next_cursor = paging.cut(&mut documents, |document| document.row_id);
        Ok(DocumentPage { documents, next_cursor })
    }

    pub async fn document(&self, base: &str, id: &str) -> Result<Document> {
        self.0.catalog.document(&self.0.catalog.base(base).await?, id).await
    }

    pub async fn edit_document(
        &self,
        base: &str,
        id: &str,
        edit: DocumentEdit,
    ) -> Result<Document> {
        let base = self.0.catalog.base(base).await?;
        edit.metadata.as_ref().map(Metadata::check).transpose()?;
        let edit = Edit {
            title: edit.title.as_deref().map(clean_title).transpose()?,
            metadata: edit.metadata,
        };
        self.0.catalog.edit_document(base.id, id, &edit).await?;
        self.0.indexer.notify_queue_changed();
        self.0.catalog.document(&base, id).await
    }

    /// The indexes follow later; until then the catalog keeps the document out of every result.
    pub async fn delete_document(&self, base: &str, id: &str) -> Result<()> {
        self.0.catalog.delete_document(self.0.catalog.base(base).await?.id, id).await?;
        self.0.indexer.notify_queue_changed();
        Ok(())
    }

    pub async fn chunks(&self, base: &str, id: &str, paging: Paging) -> Result<ChunkPage> {
        let (base, (first, limit)) = (self.0.catalog.base(base).await?, paging.window()?);
        let document = self.0.catalog.document(&base, id).await?;
        let mut chunks =
            self.0.catalog.chunks(base.generation.id, document.row_id, first, limit).await?;
        let next_cursor = paging.cut(&mut chunks, |chunk| chunk.number + 1);
        let chunks = chunks.into_iter().map(|chunk| Chunk {
            id: chunk.id.to_string(),
            text: chunk.text,
            heading: chunk.heading,
            place: chunk.span.into(),
        });
        Ok(ChunkPage { chunks: chunks.collect(), next_cursor })
    }

    /// The newest upload's bytes.
    pub async fn file(
        &self,
        base: &str,
        id: &str,
    ) -> Result<(Document, impl Stream<Item = Result<Vec<u8>>> + use<>)> {
        let document = self.document(base, id).await?;
        let parts = self.0.catalog.file_parts(document.version_id, document.size);
        Ok((document, parts))
    }
}
