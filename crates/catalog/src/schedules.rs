//! When each base is synced.

use lorebase_common::error::Result;
use serde::Serialize;
use serde_json::Value;
use sqlx::FromRow;

use super::columns::Json;
use super::sql::{Commit, now, to_json};
use super::{BaseId, Catalog, OperationKind, missing, operations};

#[derive(FromRow)]
pub struct Schedule {
    pub base_id: BaseId,
    pub cron: String,
    pub time_zone: String,
    /// The request of the re-index that follows each run.
    #[sqlx(try_from = "Json<Option<Value>>")]
    pub reindex: Option<Value>,
    pub next_run: i64,
}

impl Catalog {
    pub async fn schedule(&self, base_id: BaseId) -> Result<Option<Schedule>> {
        let select = sqlx::query_as("SELECT * FROM schedules WHERE base_id = $1").bind(base_id);
        Ok(select.fetch_optional(&self.readers).await?)
    }

    /// The same times, sent again, keep a run that is due.
    pub async fn put_schedule(&self, schedule: &Schedule) -> Result<()> {
        let stored = sqlx::query(
            "INSERT INTO schedules (base_id, cron, time_zone, reindex, next_run)
            SELECT id, $2, $3, $4, $5 FROM bases WHERE id = $1
            ON CONFLICT (base_id) DO UPDATE SET cron = excluded.cron, time_zone = excluded.time_zone,
                reindex = excluded.reindex,
                next_run = CASE WHEN schedules.cron = excluded.cron AND schedules.time_zone = excluded.time_zone
                    THEN schedules.next_run ELSE excluded.next_run END",
        )
        .bind(schedule.base_id)
        .bind(&schedule.cron)
        .bind(&schedule.time_zone)
        .bind(schedule.reindex.as_ref().map(to_json).transpose()?)
        .bind(schedule.next_run)
        .commit_in(self, schedule.base_id)
        .await?;
        if stored.rows_affected() == 0 { Err(missing::base()) } else { Ok(()) }
    }

    pub async fn delete_schedule(&self, base_id: BaseId) -> Result<()> {
        let delete = sqlx::query("DELETE FROM schedules WHERE base_id = $1").bind(base_id);
        delete.commit_in(self, base_id).await.map(drop)
    }

    /// A base whose sync is under way, or that is being restored, stays due until that has ended.
    pub async fn due_schedules(&self) -> Result<Vec<Schedule>> {
        let select = sqlx::query_as(
            "SELECT * FROM schedules WHERE next_run <= $1
            AND base_id IN (SELECT base_id FROM generations WHERE state = 'live') AND base_id NOT IN
                (SELECT base_id FROM operations WHERE kind = 'sync' AND status IN ('queued', 'running'))
            ORDER BY next_run",
        );
        Ok(select.bind(now()).fetch_all(&self.readers).await?)
    }

    /// Queues the run and moves the schedule on, or does neither if someone else came first.
    pub async fn fire_schedule(
        &self,
        due: &Schedule,
        next_run: i64,
        request: &impl Serialize,
    ) -> Result<()> {
        let mut tx = self.begin_in(due.base_id).await?;
        let update =
            sqlx::query("UPDATE schedules SET next_run = $3 WHERE base_id = $1 AND next_run = $2");
        let moved = update.bind(due.base_id).bind(due.next_run).bind(next_run);
        if moved.execute(&mut *tx).await?.rows_affected() > 0
            && operations::enqueue(&mut tx, due.base_id, OperationKind::Sync, request)
                .await?
                .is_some()
        {
            tx.commit().await?;
        }
        Ok(())
    }
}
