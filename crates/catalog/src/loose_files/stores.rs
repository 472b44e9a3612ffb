//! What OpenAI's vector stores have and bases lack: a free name, and batches of files.

use std::collections::BTreeMap;

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::sql::{Commit, from_json, text, to_json};
use crate::{BaseId, Catalog};

#[derive(Default, Serialize, Deserialize)]
pub struct StoreLabel {
    pub name: Option<String>,
    pub metadata: BTreeMap<String, String>,
}

pub struct FileBatch {
    pub id: String,
    pub file_ids: Vec<String>,
    pub created_at: i64,
}

impl Catalog {
    pub async fn label_store(&self, base_id: BaseId, label: &StoreLabel) -> Result<()> {
        let insert = sqlx::query("INSERT INTO store_labels (base_id, label) VALUES ($1, $2)");
        insert.bind(base_id).bind(to_json(label)?).commit_in(self, base_id).await.map(drop)
    }

    pub async fn store_label(&self, base_id: BaseId) -> Result<StoreLabel> {
        let select = sqlx::query_scalar("SELECT label FROM store_labels WHERE base_id = $1");
        let label: Option<String> = select.bind(base_id).fetch_optional(&self.readers).await?;
        label.map_or_else(|| Ok(StoreLabel::default()), |label| from_json(&label))
    }

    /// The size of the newest upload of each of the base's documents, together.
    pub async fn store_bytes(&self, base_id: BaseId) -> Result<i64> {
        let select = sqlx::query_scalar(
            "SELECT CAST(COALESCE(SUM(v.size), 0) AS BIGINT) FROM documents d
            JOIN versions v ON v.document_id = d.id AND v.number = d.version WHERE d.base_id = $1",
        );
        Ok(select.bind(base_id).fetch_one(&self.readers).await?)
    }

    pub async fn save_batch(&self, base_id: BaseId, batch: &FileBatch) -> Result<()> {
        sqlx::query(
            "INSERT INTO file_batches (name, base_id, file_names, created_at) VALUES ($1, $2, $3, $4)",
        )
        .bind(&batch.id)
        .bind(base_id)
        .bind(to_json(&batch.file_ids)?)
        .bind(batch.created_at)
        .commit_in(self, base_id)
        .await
        .map(drop)
    }

    pub async fn batch(&self, base_id: BaseId, id: &str) -> Result<FileBatch> {
        let select = sqlx::query_as(
            "SELECT file_names, created_at FROM file_batches WHERE base_id = $1 AND name = $2",
        );
        let row: Option<(String, i64)> =
            select.bind(base_id).bind(text(id)).fetch_optional(&self.readers).await?;
        let (file_ids, created_at) = row.ok_or_else(|| {
            Code::JobNotFound.because("this store has no such batch; a batch is kept for a day")
        })?;
        Ok(FileBatch { id: id.into(), file_ids: from_json(&file_ids)?, created_at })
    }

    pub(super) async fn expire_batches(&self, oldest: i64) -> Result<()> {
        let select = sqlx::query("SELECT name FROM file_batches WHERE created_at < $1 LIMIT 1");
        if select.bind(oldest).fetch_optional(&self.readers).await?.is_some() {
            let delete = sqlx::query("DELETE FROM file_batches WHERE created_at < $1");
            delete.bind(oldest).commit(self).await?;
        }
        Ok(())
    }
}
