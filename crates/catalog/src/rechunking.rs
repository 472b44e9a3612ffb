//! Queues a base's documents for another chunking, in short transactions that any replica can go on with.

use lorebase_common::error::Result;

use super::{BaseId, Catalog, DocumentId, Tx, jobs};

const DOCUMENTS_IN_A_COMMIT: i64 = 128;

/// Documents that come later are cut the new way at once.
pub(super) async fn begin(tx: &mut Tx, base_id: BaseId) -> Result<()> {
    let update = "UPDATE bases SET rechunk_below = (SELECT MAX(id) + 1 FROM documents WHERE base_id = $1) WHERE id = $1";
    sqlx::query(update).bind(base_id).execute(&mut **tx).await?;
    Ok(())
}

impl Catalog {
    /// Each keeps answering until its new chunks are ready. Returns whether there were any.
    pub async fn queue_some_for_chunking(&self, base_id: Option<BaseId>) -> Result<bool> {
        let select = sqlx::query_scalar(
            "SELECT b.id FROM bases b WHERE b.rechunk_below IS NOT NULL AND b.id = COALESCE($1, b.id)
                AND b.id IN (SELECT base_id FROM generations WHERE state = 'live') LIMIT 1",
        );
        let found: Option<BaseId> = select.bind(base_id).fetch_optional(&self.readers).await?;
        let Some(base_id) = found else { return Ok(false) };
        let mut tx = self.begin_in(base_id).await?;
        let select = sqlx::query_scalar(
            "SELECT id FROM documents WHERE base_id = $1 AND id < (SELECT rechunk_below FROM bases WHERE id = $1)
            ORDER BY id DESC LIMIT $2",
        );
        let documents: Vec<DocumentId> =
            select.bind(base_id).bind(DOCUMENTS_IN_A_COMMIT).fetch_all(&mut *tx).await?;
        for document in documents.iter().rev() {
            jobs::chunk_again(&mut tx, *document, jobs::BULK).await?;
        }
        let update = sqlx::query("UPDATE bases SET rechunk_below = $2 WHERE id = $1");
        update.bind(base_id).bind(documents.last().copied()).execute(&mut *tx).await?;
        tx.commit().await?;
        Ok(true)
    }
}
