//! Documents as tools read them: in the version that answers.

use crate::catalog::sql::text;
use crate::catalog::{Base, Catalog, DocumentMetadata};
use crate::error::Result;

pub struct LiveDocument {
    pub row_id: i64,
    pub version_id: i64,
    pub version: i64,
    pub id: String,
    pub title: String,
    pub metadata: DocumentMetadata,
}

impl Catalog {
    /// `None` unless a version of it is ready.
    pub async fn live_document(&self, base: &Base, name: &str) -> Result<Option<LiveDocument>> {
        let row: Option<(i64, i64, i64, String, String, String, String)> = sqlx::query_as(
            "SELECT d.id, v.id, v.number, d.name, COALESCE(v.title, v.own_title, v.file_name, d.name), v.own_metadata, v.metadata
            FROM documents d JOIN renditions r ON r.document_id = d.id AND r.generation_id = $1 AND r.state = 'live'
            JOIN versions v ON v.id = r.version_id WHERE d.base_id = $2 AND d.name = $3",
        )
        .bind(base.generation.id)
        .bind(base.id)
        .bind(text(name))
        .fetch_optional(&self.readers)
        .await?;
        let Some((row_id, version_id, version, id, title, own, given)) = row else {
            return Ok(None);
        };
        let metadata = DocumentMetadata::read(&own, &given)?;
        Ok(Some(LiveDocument { row_id, version_id, version, id, title, metadata }))
    }

    /// About how much memory a version's blocks take.
    pub async fn size_of_blocks(&self, version_id: i64) -> Result<i64> {
        let select = sqlx::query_scalar(
            "SELECT CAST(COALESCE(SUM(LENGTH(blocks)), 0) AS BIGINT) FROM block_parts
            WHERE version_id = $1 AND reading = (SELECT reading FROM versions WHERE id = $1)",
        );
        Ok(select.bind(version_id).fetch_one(&self.readers).await?)
    }
}
