//! Removes retired generations and deleted bases, in short transactions that any replica can go on with.

use lorebase_common::error::Result;

use super::{BaseId, Catalog, GenerationId, Tx};

/// `$1` is the generation. A transaction ends with the first of these that finds anything.
const OF_A_GENERATION: [&str; 4] = [
    "DELETE FROM chunks WHERE id IN (SELECT id FROM chunks WHERE rendition_id IN
        (SELECT id FROM renditions WHERE generation_id = $1 ORDER BY state, chunks, id LIMIT 256) LIMIT 1000)",
    "DELETE FROM renditions WHERE id IN (SELECT id FROM renditions WHERE generation_id = $1 ORDER BY state, chunks, id LIMIT 256)",
    "DELETE FROM other_readings WHERE generation_id = $1 AND version_id IN
        (SELECT version_id FROM other_readings WHERE generation_id = $1 LIMIT 64)",
    "DELETE FROM generations WHERE id = $1",
];

/// `$1` is the base, whose generations have gone. An archive's members are newer than it, and so go first.
const OF_A_BASE: [&str; 6] = [
    "DELETE FROM asked WHERE id IN (SELECT id FROM asked WHERE base_id = $1 LIMIT 500)",
    "DELETE FROM documents WHERE id IN (SELECT id FROM documents WHERE base_id = $1 ORDER BY id DESC LIMIT 64)",
    "DELETE FROM conversations WHERE id IN (SELECT id FROM conversations WHERE base_id = $1 LIMIT 64)",
    "DELETE FROM changes WHERE document_id IN (SELECT document_id FROM changes WHERE base_id = $1 LIMIT 5000)",
    "DELETE FROM synced_files WHERE (source_id, name) IN
        (SELECT f.source_id, f.name FROM sources s JOIN synced_files f ON f.source_id = s.id WHERE s.base_id = $1 LIMIT 5000)",
    "DELETE FROM bases WHERE id = $1",
];

/// Frees its name and ends its work. No caller's name starts with a full stop.
pub(super) async fn hide(tx: &mut Tx, base_id: BaseId) -> Result<()> {
    for sql in [
        "UPDATE bases SET name = '.deleted/' || id WHERE id = $1",
        "UPDATE generations SET state = 'retired' WHERE base_id = $1",
        "DELETE FROM ingest_jobs WHERE base_id = $1 AND worker IS NOT NULL",
        "DELETE FROM operations WHERE base_id = $1",
        "DELETE FROM schedules WHERE base_id = $1",
        "DELETE FROM api_key_bases WHERE base_id = $1",
        "DELETE FROM base_members WHERE base_id = $1",
    ] {
        sqlx::query(sql).bind(base_id).execute(&mut **tx).await?;
    }
    Ok(())
}

impl Catalog {
    /// From this commit on the base is gone for every caller. Its rows are left to [`Self::remove_some`].
    pub async fn delete_base(&self, base_id: BaseId) -> Result<()> {
        let mut tx = self.begin_in(base_id).await?;
        hide(&mut tx, base_id).await?;
        Ok(tx.commit().await?)
    }

    pub async fn remove_all(&self, only: Option<BaseId>) -> Result<()> {
        while self.remove_some(only).await? {}
        Ok(())
    }

    /// Removes a little of what is retired or deleted, in one base or in any. Returns whether there was anything.
    pub async fn remove_some(&self, only: Option<BaseId>) -> Result<bool> {
        let select = sqlx::query_as(
            "SELECT base_id, id FROM generations WHERE state = 'retired' AND base_id = COALESCE($1, base_id)
            UNION ALL SELECT id, NULL FROM bases WHERE name > '.deleted/' AND name < '.deleted0' AND id = COALESCE($1, id)
                AND NOT EXISTS (SELECT 1 FROM generations WHERE base_id = bases.id)
            LIMIT 1",
        );
        let found: Option<(BaseId, Option<GenerationId>)> =
            select.bind(only).fetch_optional(&self.readers).await?;
        let (base_id, row, deletes) = match found {
            None => return Ok(false),
            Some((base_id, Some(generation))) => (base_id, generation.0, &OF_A_GENERATION[..]),
            Some((base_id, None)) => (base_id, base_id.0, &OF_A_BASE[..]),
        };
        let mut tx = self.begin_in(base_id).await?;
        for delete in deletes {
            if sqlx::query(*delete).bind(row).execute(&mut *tx).await?.rows_affected() > 0 {
                break;
            }
        }
        tx.commit().await?;
        Ok(true)
    }
}
