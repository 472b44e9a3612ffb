//! Reading chunks.

use std::ops::Range;

use lorebase_common::error::Result;
use lorebase_document::{Names, Span};
use sqlx::FromRow;

use super::columns::{Flag, Json};
use super::dating::{dating_columns, has_relatives_column};
use super::metadata::{Described, access_columns};
use super::sql::{LIST_LIMIT, query_with_list, row_as};
use super::{
    Catalog, ChunkId, Dating, DocumentId, DocumentMetadata, GenerationId, Key, RenditionId,
};

#[derive(Debug, Clone, FromRow)]
pub struct StoredChunk {
    pub id: ChunkId,
    /// Its place in reading order.
    pub number: i64,
    pub text: String,
    #[sqlx(try_from = "Json<Vec<String>>")]
    pub heading: Vec<String>,
    #[sqlx(try_from = "Json<Span>")]
    pub span: Span,
}

/// A chunk with what a hit needs to know of its document.
#[derive(Debug, Clone, FromRow)]
pub struct Passage {
    #[sqlx(flatten)]
    pub chunk: StoredChunk,
    #[sqlx(rename = "name")]
    pub document_id: String,
    #[sqlx(rename = "document_id")]
    pub document_row: DocumentId,
    /// The number of the upload that it comes from.
    pub version: i64,
    /// A real title: the caller's or the file's own.
    pub title: Option<String>,
    pub file_name: Option<String>,
    #[sqlx(flatten)]
    pub metadata: DocumentMetadata,
    #[sqlx(flatten)]
    pub dating: Dating,
    pub rendition_id: RenditionId,
    pub passage_key: Key,
    /// Whether [`Catalog::relatives`] may find any.
    #[sqlx(try_from = "Flag")]
    pub has_relatives: bool,
    /// False while it waits to replace its document's chunks, and while its document is switched off.
    #[sqlx(try_from = "Flag")]
    pub is_live: bool,
    /// Whether only keywords can find it yet.
    #[sqlx(try_from = "Flag")]
    pub lacks_vectors: bool,
    /// Whether another rendition holds the same text.
    #[sqlx(rename = "copy", try_from = "Flag")]
    pub has_copies: bool,
}

impl Passage {
    pub fn names(&self) -> Names<'_> {
        Names {
            id: &self.document_id,
            file_name: self.file_name.as_deref(),
            title: self.title.as_deref(),
        }
    }
}

impl Catalog {
    /// The chunks of a document that answer, in reading order, from number `first`.
    pub async fn chunks(
        &self,
        generation_id: GenerationId,
        document_id: DocumentId,
        first: i64,
        limit: i64,
    ) -> Result<Vec<StoredChunk>> {
        let select = sqlx::query_as(
            "SELECT id, number, text, heading, span FROM chunks WHERE number >= $3 AND rendition_id =
                (SELECT id FROM renditions WHERE document_id = $2 AND generation_id = $1 AND state = 'live')
            ORDER BY number LIMIT $4",
        );
        Ok(select
            .bind(generation_id)
            .bind(document_id)
            .bind(first)
            .bind(limit)
            .fetch_all(&self.readers)
            .await?)
    }

    /// The chunks with these numbers, in order. They are all of one version, or none if that has gone.
    pub async fn chunks_of(
        &self,
        rendition_id: RenditionId,
        numbers: Range<i64>,
    ) -> Result<Vec<StoredChunk>> {
        let select = sqlx::query_as(
            "SELECT id, number, text, heading, span FROM chunks WHERE rendition_id = $1 AND number >= $2 AND number < $3 ORDER BY number",
        );
        Ok(select
            .bind(rendition_id)
            .bind(numbers.start)
            .bind(numbers.end)
            .fetch_all(&self.readers)
            .await?)
    }

    /// Those of the chunks that still exist, in any order.
    pub async fn passages(
        &self,
        generation_id: GenerationId,
        chunk_ids: &[ChunkId],
    ) -> Result<Vec<Passage>> {
        // `CROSS JOIN` keeps SQLite from starting at the generation's renditions, which may be millions.
        let sql = concat!("SELECT ", dating_columns!(), ", ", has_relatives_column!(), ",
                c.id, c.number, c.text, c.heading, c.span, c.passage_key, c.rendition_id, r.lacks_vectors, r.document_id, d.name, v.file_name,
                CAST(CASE WHEN r.state = 'live' AND d.is_enabled = 1 THEN 1 ELSE 0 END AS BIGINT) AS is_live,
                v.number AS version, v.metadata, COALESCE(e.own_metadata, v.own_metadata) AS own_metadata,
                COALESCE(v.title, CASE WHEN e.reading IS NULL THEN v.own_title ELSE e.own_title END) AS title,
                (SELECT o.id FROM chunks o WHERE o.passage_key = c.passage_key AND o.rendition_id <> r.id LIMIT 1) AS copy
            FROM chunks c CROSS JOIN renditions r JOIN versions v ON v.id = r.version_id
            JOIN documents d ON d.id = r.document_id
            LEFT JOIN other_readings e ON e.generation_id = r.generation_id AND e.version_id = v.id AND e.is_whole = 1
            WHERE c.id IN ({list}) AND r.id = c.rendition_id AND r.generation_id = $1");
        let mut passages = Vec::with_capacity(chunk_ids.len());
        for ids in chunk_ids.chunks(LIST_LIMIT) {
            let select = query_with_list(sql, &[generation_id.0], ids).try_map(row_as);
            passages.append(&mut select.fetch_all(&self.readers).await?);
        }
        Ok(passages)
    }

    /// The id and metadata of documents that answer with this passage, oldest first.
    pub async fn holders(
        &self,
        generation_id: GenerationId,
        passage_key: &Key,
        limit: i64,
    ) -> Result<Vec<(String, DocumentMetadata)>> {
        // The sum keeps SQLite from starting at the generation's renditions.
        let rows: Vec<Described> = sqlx::query_as(concat!(
            "SELECT d.id, d.base_id, d.name, v.own_metadata, v.metadata, ", access_columns!(), "
            FROM renditions r JOIN versions v ON v.id = r.version_id JOIN documents d ON d.id = r.document_id
            WHERE r.id IN (SELECT rendition_id FROM chunks WHERE passage_key = $1) AND r.state = 'live'
                AND r.generation_id + 0 = $3 AND d.is_enabled = 1
            ORDER BY r.id LIMIT $2",
        ))
        .bind(passage_key).bind(limit).bind(generation_id)
        .fetch_all(&self.readers)
        .await?;
        Ok(rows.into_iter().map(|row| (row.name, row.metadata)).collect())
    }
}
