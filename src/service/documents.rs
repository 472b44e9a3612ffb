//! Reading, changing and deleting documents.

use futures::Stream;
use lorebase_catalog::{
    Action, Base, DatingEdit, Document, Edit, Metadata, Readers, StoredFile, present,
};
use lorebase_common::error::Result;
use lorebase_document::Date;
use lorebase_search::Place;
use serde::{Deserialize, Serialize};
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
    /// Who may see it beside the base's administrators, such as `["group:hr"]`. Null opens it to all members.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>)]
    pub readers: Option<Option<Readers>>,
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
    pub async fn document(&self, base: &str, id: &str) -> Result<Document> {
        let base = self.open(base, Level::Read).await?;
        let mut document = self.0.catalog.document_within(&base, id, self.scope(&base)).await?;
        self.name_editions(&base, std::slice::from_mut(&mut document)).await?;
        Ok(document)
    }

    pub(super) async fn name_editions(
        &self,
        base: &Base,
        documents: &mut [Document],
    ) -> Result<()> {
        for document in documents {
            self.0.searcher.name_editions(base, document, self.scope(base)).await?;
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
            readers,
            enabled,
            date,
            valid_from,
            valid_until,
            supersedes,
            stands_alone,
        } = edit;
        let dating = DatingEdit { date, valid_from, valid_until, supersedes, stands_alone };
        let deed = self
            .deed(Action::EditDocument)
            .in_base(&base)
            .on(id)
            .with_any("readers", readers.as_ref());
        let deed = deed
            .with_any("enabled", enabled)
            .with_any("metadata", metadata.as_ref().map(|_| "changed"));
        let edit = Edit { readers, is_enabled: enabled, dating, ..checked_edit(title, metadata)? };
        deed.by(self.0.catalog.edit_document(base.id, id, &edit, self.scope(&base))).await?;
        self.0.worker.notify_queue_changed();
        // Its writer need not be among its new readers.
        let mut document =
            self.0.catalog.document_within(&base, id, self.clearance().filter()).await?;
        self.name_editions(&base, std::slice::from_mut(&mut document)).await?;
        Ok(document)
    }

    /// The indexes follow later; until then the catalog keeps the document out of every result.
    pub async fn delete_document(&self, base: &str, id: &str) -> Result<()> {
        let base = self.open(base, Level::Write).await?;
        let delete = self.0.catalog.delete_document(base.id, id, self.scope(&base));
        self.deed(Action::DeleteDocument).in_base(&base).on(id).by(delete).await?;
        self.0.worker.notify_queue_changed();
        Ok(())
    }

    pub async fn chunks(&self, base: &str, id: &str, paging: Paging) -> Result<ChunkPage> {
        let (base, (first, limit)) = (self.open(base, Level::Read).await?, paging.window()?);
        let document = self.0.catalog.document_within(&base, id, self.scope(&base)).await?;
        let mut chunks =
            self.0.catalog.chunks(base.generation.id, document.row_id, first, limit).await?;
        if self.sees_a_part(&base) {
            // The chunks may be those of a replacement that became ready since the check.
            self.0.catalog.document_within(&base, id, self.scope(&base)).await?;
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
        let base = self.open(base, Level::Read).await?;
        let file =
            self.0.catalog.document_within(&base, id, self.scope(&base)).await?.file(version)?;
        self.0.catalog.check_whole(base.id, id, self.scope(&base)).await?;
        self.deed(Action::Download).in_base(&base).on(id).note().await;
        let parts = self.0.catalog.file_parts(file.version_id, file.size);
        Ok((file, parts))
    }
}
