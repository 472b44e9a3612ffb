//! Reading, changing and deleting documents.

use futures::Stream;
use lorebase_catalog::{
    Base, DatingEdit, Document, DocumentId, Edit, Holdings, Metadata, Status, StoredFile, present,
};
use lorebase_common::error::Result;
use lorebase_document::Date;
use lorebase_search::Place;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use utoipa::ToSchema;

use super::uploads::checked_edit;
use super::{Level, Paging, Session};

/// What is left out stays as it is.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentEdit {
    /// An empty title brings back the file's own.
    pub title: Option<String>,
    /// Replaces all of the metadata that was given before.
    pub metadata: Option<Metadata>,
    /// False keeps the document, but leaves it out of every search and answer.
    pub enabled: Option<bool>,
    /// `2026-03-05`, `2026-03` or `2026`. Here and below, null takes back what was given.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub date: Option<Option<Date>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub valid_from: Option<Option<Date>>,
    /// The last day on which it holds.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub valid_until: Option<Option<Date>>,
    /// The id of a document that this one replaces.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub supersedes: Option<Option<String>>,
    /// True says that it is no edition of the documents that it resembles.
    pub stands_alone: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct DocumentPage {
    pub documents: Vec<Document>,
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ChunkPage {
    pub chunks: Vec<Chunk>,
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Chunk {
    id: String,
    pub text: String,
    heading: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

impl Session {
    /// As far as the key sees them.
    pub(super) async fn holdings(&self, base: &Base) -> Result<Holdings> {
        match self.scope() {
            None => self.0.catalog.holdings(base).await,
            Some(scope) => self.0.catalog.holdings_within(base, scope).await,
        }
    }

    /// `title` is a part of the title, in any case.
    pub async fn documents(
        &self,
        base: &str,
        status: Option<Status>,
        title: Option<&str>,
        paging: Paging,
    ) -> Result<DocumentPage> {
        let (base, (after, limit)) = (self.open(base, Level::Read).await?, paging.window()?);
        let title = title.map(|title| folded(title.trim()));
        let is_wanted = |document: &Document| {
            document.is_within(self.scope())
                && title.as_ref().is_none_or(|part| folded(&document.title).contains(part))
        };
        let mut documents = self
            .0
            .catalog
            .find_documents(&base, status, DocumentId(after), limit, is_wanted)
            .await?;
        let next_cursor = paging.cut(&mut documents, |document| document.row_id.0);
        self.name_editions(&base, &mut documents).await?;
        Ok(DocumentPage { documents, next_cursor })
    }

    pub async fn document(&self, base: &str, id: &str) -> Result<Document> {
        self.document_in(&self.open(base, Level::Read).await?, id).await
    }

    async fn document_in(&self, base: &Base, id: &str) -> Result<Document> {
        let mut document = self.0.catalog.document_within(base, id, self.scope()).await?;
        self.0.searcher.name_editions(base, &mut document, self.scope()).await?;
        Ok(document)
    }

    pub(super) async fn name_editions(
        &self,
        base: &Base,
        documents: &mut [Document],
    ) -> Result<()> {
        for document in documents {
            self.0.searcher.name_editions(base, document, self.scope()).await?;
        }
        Ok(())
    }

    pub async fn edit_document(
        &self,
        base: &str,
        id: &str,
        edit: DocumentEdit,
    ) -> Result<Document> {
        let base = self.open(base, Level::Write).await?;
        let DocumentEdit {
            title,
            metadata,
            enabled,
            date,
            valid_from,
            valid_until,
            supersedes,
            stands_alone,
        } = edit;
        let dating = DatingEdit { date, valid_from, valid_until, supersedes, stands_alone };
        let edit = Edit { is_enabled: enabled, dating, ..checked_edit(title, metadata)? };
        self.0.catalog.edit_document(base.id, id, &edit, self.scope()).await?;
        self.0.worker.notify_queue_changed();
        self.document_in(&base, id).await
    }

    /// The indexes follow later; until then the catalog keeps the document out of every result.
    pub async fn delete_document(&self, base: &str, id: &str) -> Result<()> {
        let base = self.open(base, Level::Write).await?;
        self.0.catalog.delete_document(base.id, id, self.scope()).await?;
        self.0.worker.notify_queue_changed();
        Ok(())
    }

    pub async fn chunks(&self, base: &str, id: &str, paging: Paging) -> Result<ChunkPage> {
        let (base, (first, limit)) = (self.open(base, Level::Read).await?, paging.window()?);
        let document = self.0.catalog.document_within(&base, id, self.scope()).await?;
        let mut chunks =
            self.0.catalog.chunks(base.generation.id, document.row_id, first, limit).await?;
        if self.scope().is_some() {
            // The chunks may be those of a replacement that became ready since the check.
            self.0.catalog.document_within(&base, id, self.scope()).await?;
        }
        let next_cursor = paging.cut(&mut chunks, |chunk| chunk.number + 1);
        let chunks = chunks.into_iter().map(|chunk| Chunk {
            id: chunk.id.0.to_string(),
            text: chunk.text,
            heading: chunk.heading,
            place: chunk.span.into(),
        });
        Ok(ChunkPage { chunks: chunks.collect(), next_cursor })
    }

    /// An upload's bytes: by default of the one that answers, or of the newest if none does.
    pub async fn file(
        &self,
        base: &str,
        id: &str,
        version: Option<i64>,
    ) -> Result<(StoredFile, impl Stream<Item = Result<Vec<u8>>> + use<>)> {
        let file = self.document(base, id).await?.file(version)?;
        let parts = self.0.catalog.file_parts(file.version_id, file.size);
        Ok((file, parts))
    }
}

/// Done here because the two databases fold case differently. File names from macOS come with their accents apart.
fn folded(title: &str) -> String {
    title.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}
