//! Figures over all bases, for monitoring.

use lorebase_common::error::Result;

use super::Catalog;

impl Catalog {
    /// The kind, status and number of the operations that are queued or running.
    pub async fn count_operations_under_way(&self) -> Result<Vec<(String, String, i64)>> {
        let select = sqlx::query_as(
            "SELECT kind, status, COUNT(*) FROM operations WHERE status IN ('queued', 'running') GROUP BY kind, status",
        );
        Ok(select.fetch_all(&self.readers).await?)
    }

    /// For each base with a finished sync: when the last successful one ended, or 0 if the history has none.
    pub async fn last_successful_syncs(&self) -> Result<Vec<(String, i64)>> {
        let select = sqlx::query_as(
            "SELECT b.name, COALESCE(MAX(CASE WHEN o.status = 'succeeded' THEN o.finished_at END), 0)
            FROM operations o JOIN bases b ON b.id = o.base_id
            WHERE o.kind = 'sync' AND o.finished_at IS NOT NULL GROUP BY b.name",
        );
        Ok(select.fetch_all(&self.readers).await?)
    }
}
