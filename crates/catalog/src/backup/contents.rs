//! One document's blocks or chunks for an export, all from one moment.

use futures::TryStreamExt;
use lorebase_common::error::Result;
use lorebase_document::Block;
use sqlx::FromRow;

use crate::metadata::access_columns;
use crate::sql::{from_json, row_as};
use crate::{Catalog, DocumentId, DocumentMetadata, RenditionId, StoredChunk, VersionId};

/// The chunks that answer, with the title and metadata of the upload that they come from.
#[derive(FromRow)]
pub struct DocumentChunks {
    rendition_id: RenditionId,
    pub version: i64,
    pub title: String,
    #[sqlx(flatten)]
    pub metadata: DocumentMetadata,
    #[sqlx(skip)]
    pub chunks: Vec<StoredChunk>,
}

impl Catalog {
    /// What `render` makes of the blocks, a part at a time. `None` if the upload has not been read, or is gone.
    pub async fn text_if_read(
        &self,
        version_id: VersionId,
        render: fn(Vec<Block>) -> String,
    ) -> Result<Option<Vec<String>>> {
        let select = sqlx::query_scalar::<_, Option<String>>(
            "SELECT p.blocks FROM versions v LEFT JOIN block_parts p ON p.version_id = v.id AND p.reading = v.reading
            WHERE v.id = $1 AND v.extracted = 1 ORDER BY p.number",
        );
        let (mut parts, mut texts) = (select.bind(version_id).fetch(&self.readers), None);
        while let Some(part) = parts.try_next().await? {
            let text = move || part.map(|part| from_json(&part).map(render)).transpose();
            let text = tokio::task::spawn_blocking(text).await??;
            texts.get_or_insert_with(Vec::new).extend(text);
        }
        Ok(texts)
    }

    /// `None` if the document does not answer, or is gone.
    pub async fn document_chunks(&self, document_id: DocumentId) -> Result<Option<DocumentChunks>> {
        let mut tx = self.snapshot().await?;
        let select = sqlx::query_as(concat!(
            "SELECT r.id AS rendition_id, v.number AS version, COALESCE(v.title, v.own_title, v.file_name, d.name) AS title,
                v.own_metadata, v.metadata, ", access_columns!(), "
            FROM documents d JOIN generations g ON g.base_id = d.base_id AND g.state = 'live'
            JOIN renditions r ON r.document_id = d.id AND r.generation_id = g.id AND r.state = 'live'
            JOIN versions v ON v.id = r.version_id WHERE d.id = $1",
        ));
        let found: Option<DocumentChunks> =
            select.bind(document_id).fetch_optional(&mut *tx).await?;
        let Some(document) = found else { return Ok(None) };
        let select = sqlx::query(
            "SELECT id, number, text, heading, span FROM chunks WHERE rendition_id = $1 ORDER BY number",
        );
        let rows = select.bind(document.rendition_id).fetch_all(&mut *tx).await?;
        tx.commit().await?;
        tokio::task::spawn_blocking(move || {
            let chunks = rows.into_iter().map(row_as).collect::<sqlx::Result<_>>()?;
            Ok(Some(DocumentChunks { chunks, ..document }))
        })
        .await?
    }
}
