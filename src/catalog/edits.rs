//! Changing and deleting documents. What happens to an archive happens to its members.

use super::documents::not_found;
use super::sql::{now, to_json};
use super::{Catalog, Metadata, Tx, changes, jobs};
use crate::error::Result;

/// `None` leaves a value as it is.
pub struct Edit {
    pub title: Option<Option<String>>,
    pub metadata: Option<Metadata>,
}

impl Catalog {
    pub async fn edit_document(&self, base_id: i64, name: &str, edit: &Edit) -> Result<()> {
        let mut tx = self.begin().await?;
        let id = find(&mut tx, base_id, name).await?;
        apply(&mut tx, base_id, id, edit).await?;
        Ok(tx.commit().await?)
    }

    pub async fn delete_document(&self, base_id: i64, name: &str) -> Result<()> {
        let mut tx = self.begin().await?;
        let id = find(&mut tx, base_id, name).await?;
        delete(&mut tx, base_id, id).await?;
        Ok(tx.commit().await?)
    }
}

async fn find(tx: &mut Tx, base_id: i64, name: &str) -> Result<i64> {
    let select = sqlx::query_scalar("SELECT id FROM documents WHERE base_id = $1 AND name = $2");
    select.bind(base_id).bind(name).fetch_optional(&mut **tx).await?.ok_or_else(|| not_found(name))
}

/// The document and, if it is an archive, its members at any depth.
async fn with_members(tx: &mut Tx, document_id: i64) -> Result<Vec<i64>> {
    Ok(sqlx::query_scalar(
        "WITH RECURSIVE family (id) AS (
            SELECT id FROM documents WHERE id = $1
            UNION SELECT d.id FROM documents d JOIN family f ON d.archive_id = f.id
        ) SELECT id FROM family",
    )
    .bind(document_id)
    .fetch_all(&mut **tx)
    .await?)
}

pub(super) async fn apply(tx: &mut Tx, base_id: i64, document_id: i64, edit: &Edit) -> Result<()> {
    if let Some(title) = &edit.title {
        let changed = sqlx::query(
            "UPDATE versions SET title = $2 WHERE document_id = $1 AND title IS DISTINCT FROM $2",
        )
        .bind(document_id)
        .bind(title.clone())
        .execute(&mut **tx)
        .await?;
        if changed.rows_affected() > 0 {
            // The title is embedded with every chunk.
            jobs::chunk_again(tx, document_id).await?;
            announce(tx, base_id, document_id).await?;
        }
    }
    if let Some(metadata) = &edit.metadata {
        let metadata = to_json(metadata)?;
        for id in with_members(tx, document_id).await? {
            let update = sqlx::query(
                "UPDATE versions SET metadata = $2 WHERE document_id = $1 AND metadata <> $2",
            );
            if update.bind(id).bind(&metadata).execute(&mut **tx).await?.rows_affected() > 0 {
                announce(tx, base_id, id).await?;
            }
        }
    }
    Ok(())
}

/// The next search sees the edit.
async fn announce(tx: &mut Tx, base_id: i64, document_id: i64) -> Result<()> {
    let update = sqlx::query("UPDATE documents SET updated_at = $2 WHERE id = $1");
    update.bind(document_id).bind(now()).execute(&mut **tx).await?;
    let change = changes::log(tx, base_id, document_id).await?;
    changes::promise(tx, base_id, change).await
}

pub(super) async fn delete(tx: &mut Tx, base_id: i64, document_id: i64) -> Result<()> {
    for id in with_members(tx, document_id).await? {
        changes::log(tx, base_id, id).await?;
    }
    sqlx::query("DELETE FROM documents WHERE id = $1").bind(document_id).execute(&mut **tx).await?;
    Ok(())
}
