//! Reading chunks.

use lorebase_ingest::Span;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::sql::{LIST_LIMIT, from_json, query_with_list};
use super::{Catalog, DocumentMetadata, Key};
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct StoredChunk {
    pub id: i64,
    /// Its place in reading order.
    pub number: i64,
    pub text: String,
    pub heading: Vec<String>,
    pub span: Span,
}

/// A chunk with what a hit needs to know of its document.
#[derive(Debug, Clone)]
pub struct Passage {
    pub chunk: StoredChunk,
    pub document_id: String,
    pub document_row: i64,
    /// The number of the upload that it comes from.
    pub version: i64,
    /// A real title: the caller's or the file's own.
    pub title: Option<String>,
    pub file_name: Option<String>,
    pub metadata: DocumentMetadata,
    pub passage_key: Key,
    /// False while it waits to replace its document's chunks.
    pub is_live: bool,
    /// Whether another rendition holds the same text.
    pub has_copies: bool,
}

impl Catalog {
    /// The chunks of a document that answer, in reading order, from number `first`.
    pub async fn chunks(
        &self,
        generation_id: i64,
        document_id: i64,
        first: i64,
        limit: i64,
    ) -> Result<Vec<StoredChunk>> {
        let select = sqlx::query(
            "SELECT id, number, text, heading, span FROM chunks WHERE number >= $3 AND rendition_id =
                (SELECT id FROM renditions WHERE document_id = $2 AND generation_id = $1 AND state = 'live')
            ORDER BY number LIMIT $4",
        );
        let rows = select
            .bind(generation_id)
            .bind(document_id)
            .bind(first)
            .bind(limit)
            .fetch_all(&self.readers)
            .await?;
        rows.iter().map(read_chunk).collect()
    }

    /// The chunks within `reach` of a chunk, in the same version of its document.
    pub async fn neighbours(&self, chunk_id: i64, reach: i64) -> Result<Vec<StoredChunk>> {
        let select = sqlx::query(
            "SELECT n.id, n.number, n.text, n.heading, n.span FROM chunks c JOIN chunks n ON n.rendition_id = c.rendition_id
            WHERE c.id = $1 AND n.number BETWEEN c.number - $2 AND c.number + $2",
        );
        select
            .bind(chunk_id)
            .bind(reach)
            .fetch_all(&self.readers)
            .await?
            .iter()
            .map(read_chunk)
            .collect()
    }

    /// Those of the chunks that still exist, in any order.
    pub async fn passages(&self, generation_id: i64, chunk_ids: &[i64]) -> Result<Vec<Passage>> {
        // `CROSS JOIN` keeps SQLite from starting at the generation's renditions, which may be millions.
        let sql = "SELECT c.id, c.number, c.text, c.heading, c.span, c.passage_key, r.state, r.document_id, d.name, v.file_name,
                v.number AS version, v.metadata, COALESCE(e.own_metadata, v.own_metadata) AS own_metadata,
                COALESCE(v.title, CASE WHEN e.reading IS NULL THEN v.own_title ELSE e.own_title END) AS title,
                (SELECT o.id FROM chunks o WHERE o.passage_key = c.passage_key AND o.rendition_id <> r.id LIMIT 1) AS copy
            FROM chunks c CROSS JOIN renditions r JOIN versions v ON v.id = r.version_id
            JOIN documents d ON d.id = r.document_id
            LEFT JOIN other_readings e ON e.generation_id = r.generation_id AND e.version_id = v.id AND e.is_whole = 1
            WHERE c.id IN ({list}) AND r.id = c.rendition_id AND r.generation_id = $1";
        let mut passages = Vec::with_capacity(chunk_ids.len());
        for ids in chunk_ids.chunks(LIST_LIMIT) {
            for row in query_with_list(sql, &[generation_id], ids).fetch_all(&self.readers).await? {
                passages.push(Passage {
                    chunk: read_chunk(&row)?,
                    document_id: row.try_get("name")?,
                    document_row: row.try_get("document_id")?,
                    version: row.try_get("version")?,
                    title: row.try_get("title")?,
                    file_name: row.try_get("file_name")?,
                    metadata: DocumentMetadata::read(
                        row.try_get("own_metadata")?,
                        row.try_get("metadata")?,
                    )?,
                    passage_key: row.try_get("passage_key")?,
                    is_live: row.try_get::<&str, _>("state")? == "live",
                    has_copies: row.try_get::<Option<i64>, _>("copy")?.is_some(),
                });
            }
        }
        Ok(passages)
    }

    /// The id and metadata of documents that answer with this passage, oldest first.
    pub async fn holders(
        &self,
        generation_id: i64,
        passage_key: &Key,
        limit: i64,
    ) -> Result<Vec<(String, DocumentMetadata)>> {
        // The sum keeps SQLite from starting at the generation's renditions.
        let rows: Vec<(String, String, String)> = sqlx::query_as(
            "SELECT d.name, v.own_metadata, v.metadata
            FROM renditions r JOIN versions v ON v.id = r.version_id JOIN documents d ON d.id = r.document_id
            WHERE r.id IN (SELECT rendition_id FROM chunks WHERE passage_key = $1) AND r.state = 'live'
                AND r.generation_id + 0 = $3
            ORDER BY r.id LIMIT $2",
        )
        .bind(passage_key).bind(limit).bind(generation_id)
        .fetch_all(&self.readers)
        .await?;
        rows.into_iter()
            .map(|(name, own, given)| Ok((name, DocumentMetadata::read(&own, &given)?)))
            .collect()
    }
}

pub(super) fn read_chunk(row: &AnyRow) -> Result<StoredChunk> {
    Ok(StoredChunk {
        id: row.try_get("id")?,
        number: row.try_get("number")?,
        text: row.try_get("text")?,
        heading: from_json(row.try_get("heading")?)?,
        span: from_json(row.try_get("span")?)?,
    })
}
