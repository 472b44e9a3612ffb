//! What the indexes should hold: which generations have any, and which documents are in them.

use lorebase_common::error::Result;
use sqlx::FromRow;

use super::sql::LIST_LIMIT;
use super::{BaseId, Catalog, DocumentId, GenerationId, GenerationState, changes, missing};

macro_rules! select_heads {
    ($rest:literal) => {
        concat!(
            "SELECT g.id, g.base_id, g.uuid, g.state, g.dimension, b.last_change
            FROM generations g JOIN bases b ON b.id = g.base_id WHERE g.state <> 'retired' ",
            $rest
        )
    };
}

/// A generation that has indexes, and the end of the log that they follow.
#[derive(FromRow)]
pub struct Head {
    #[sqlx(rename = "id")]
    pub generation_id: GenerationId,
    pub base_id: BaseId,
    pub uuid: String,
    pub state: GenerationState,
    /// Known once it has a vector.
    pub dimension: Option<i64>,
    pub last_change: i64,
}

impl Catalog {
    pub async fn heads(&self) -> Result<Vec<Head>> {
        Ok(sqlx::query_as(select_heads!("")).fetch_all(&self.readers).await?)
    }

    pub async fn head(&self, uuid: &str) -> Result<Head> {
        let select = sqlx::query_as(select_heads!("AND g.uuid = $1")).bind(uuid);
        select.fetch_optional(&self.readers).await?.ok_or_else(missing::base)
    }

    /// What tells this catalog's collections from others'. It gets one with its first base.
    pub async fn collection_owner(&self) -> Result<Option<String>> {
        let select = sqlx::query_scalar("SELECT uuid FROM installation");
        Ok(select.fetch_optional(&self.readers).await?)
    }

    /// The next page of a base's documents, in order.
    pub async fn document_ids_after(
        &self,
        base_id: BaseId,
        after: DocumentId,
    ) -> Result<Vec<DocumentId>> {
        let select = sqlx::query_scalar(
            "SELECT id FROM documents WHERE base_id = $1 AND id > $2 ORDER BY id LIMIT $3",
        );
        Ok(select
            .bind(base_id)
            .bind(after)
            .bind(LIST_LIMIT as i64)
            .fetch_all(&self.readers)
            .await?)
    }

    /// Makes the indexes apply these documents once more.
    pub async fn log_again(&self, base_id: BaseId, document_ids: &[DocumentId]) -> Result<()> {
        for page in document_ids.chunks(LIST_LIMIT) {
            let mut tx = self.begin_in(base_id).await?;
            for id in page {
                changes::log(&mut tx, base_id, *id).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}
