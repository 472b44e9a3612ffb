//! Documents as tools read them: in the version that answers.

use lorebase_common::error::Result;
use sqlx::FromRow;

use crate::dating::dating_columns;
use crate::sql::text;
use crate::{Base, Catalog, Dating, DocumentId, DocumentMetadata, VersionId};

#[derive(FromRow)]
pub struct LiveDocument {
    pub row_id: DocumentId,
    pub version_id: VersionId,
    pub version: i64,
    #[sqlx(rename = "name")]
    pub id: String,
    pub title: String,
    #[sqlx(flatten)]
    pub metadata: DocumentMetadata,
    #[sqlx(flatten)]
    pub dating: Dating,
}

impl Catalog {
    /// `None` unless a version of it is ready, and it is switched on.
    pub async fn live_document(&self, base: &Base, name: &str) -> Result<Option<LiveDocument>> {
        Ok(sqlx::query_as(
            concat!("SELECT ", dating_columns!(), ", d.id AS row_id, v.id AS version_id, v.number AS version, d.name, v.file_name,
                COALESCE(v.title, v.own_title, v.file_name, d.name) AS title, v.own_metadata, v.metadata
            FROM documents d JOIN renditions r ON r.document_id = d.id AND r.generation_id = $1 AND r.state = 'live'
            JOIN versions v ON v.id = r.version_id WHERE d.base_id = $2 AND d.name = $3 AND d.is_enabled = 1"),
        )
        .bind(base.generation.id)
        .bind(base.id)
        .bind(text(name))
        .fetch_optional(&self.readers)
        .await?)
    }

    /// About how much memory a version's blocks take.
    pub async fn size_of_blocks(&self, version_id: VersionId) -> Result<i64> {
        let select = sqlx::query_scalar(
            "SELECT CAST(COALESCE(SUM(LENGTH(blocks)), 0) AS BIGINT) FROM block_parts
            WHERE version_id = $1 AND reading = (SELECT reading FROM versions WHERE id = $1)",
        );
        Ok(select.bind(version_id).fetch_one(&self.readers).await?)
    }
}
