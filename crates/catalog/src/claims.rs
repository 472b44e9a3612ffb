//! Hands waiting jobs to a worker.

use lorebase_common::error::Result;
use sqlx::Any;
use sqlx::any::AnyArguments;
use sqlx::query::QueryAs;

use super::deaths::Turn;
use super::job::{QueuedRow, select_jobs};
use super::sql::query_with_list;
use super::{BaseId, Catalog, Claim, Job, JobId, Queue, deaths};

/// Those that this worker may take from a queue.
macro_rules! select_waiting {
    ($rest:literal) => {
        concat!(
            select_jobs!(
                "WHERE j.worker IS NULL AND j.step = $1 AND j.lane = $2 AND $3 IN (SELECT id FROM workers)
                AND (j.reserved_for = $3 OR j.reserved_for IS NULL AND $4 = 1)
                AND j.base_id NOT IN (SELECT base_id FROM operations WHERE status = 'running' AND holds_queue = 1) "
            ),
            $rest
        )
    };
}

impl Catalog {
    /// The bases that have jobs waiting in a queue, in order. It reads one entry of the index for each.
    pub async fn waiting_bases(&self, Queue { step, lane }: Queue) -> Result<Vec<BaseId>> {
        let select = sqlx::query_scalar(
            "WITH RECURSIVE waiting (base_id) AS (
                SELECT CAST(0 AS BIGINT)
                UNION ALL SELECT (SELECT j.base_id FROM ingest_jobs j
                    WHERE j.worker IS NULL AND j.step = $1 AND j.lane = $2 AND j.base_id > w.base_id ORDER BY j.base_id LIMIT 1)
                FROM waiting w WHERE w.base_id IS NOT NULL
            ) SELECT w.base_id FROM waiting w
            WHERE EXISTS (SELECT 1 FROM generations g WHERE g.base_id = w.base_id AND g.state = 'live')
            ORDER BY w.base_id",
        );
        Ok(select.bind(step).bind(lane).fetch_all(&self.readers).await?)
    }

    /// Takes those of a base's jobs that are due first.
    pub async fn claim_jobs(&self, claim: Claim) -> Result<Vec<Job>> {
        let waiting = |most: usize, deaths: i64| {
            let sql = select_waiting!(
                "AND j.base_id = $5 AND j.deaths <= $6 ORDER BY j.due, j.id LIMIT $7"
            );
            self.waiting(sql, claim).bind(claim.base_id).bind(deaths).bind(most as i64)
        };
        // An idle worker keeps out of the writers' way, and on a full disk jobs wait.
        if waiting(1, i64::MAX).fetch_optional(&self.readers).await?.is_none()
            || self.check_room().is_err()
        {
            return Ok(Vec::new());
        }
        let Some(mut tx) = self.begin_in_unless_busy(claim.base_id).await? else {
            return Ok(Vec::new());
        };
        let turn = deaths::turn(&mut tx, &self.worker.id, claim).await?;
        let suspect = match turn {
            Turn::Suspects { .. } => {
                let sql = select_waiting!("AND j.deaths > 1 ORDER BY j.id LIMIT 1");
                self.waiting(sql, claim).fetch_optional(&mut *tx).await?
            }
            Turn::Nobody | Turn::Others => None,
        };
        let rows = match (turn, suspect) {
            (Turn::Suspects { may_start: true }, Some(suspect))
                if suspect.generation.base_id == claim.base_id =>
            {
                vec![suspect]
            }
            (Turn::Nobody, _) | (_, Some(_)) => Vec::new(),
            (_, None) => {
                waiting(claim.most, *deaths::UNSUSPECTED.end()).fetch_all(&mut *tx).await?
            }
        };
        let ids: Vec<JobId> = rows.iter().map(|row| row.id).collect();
        let jobs: Vec<Job> = rows.into_iter().map(|row| row.into_job(1)).collect();
        if !jobs.is_empty() {
            let sql = format!(
                "UPDATE ingest_jobs SET attempt = attempt + 1, worker = ${} WHERE id IN ({{list}})",
                ids.len() + 1
            );
            query_with_list(&sql, &[], &ids).bind(&self.worker.id).execute(&mut *tx).await?;
            let documents: Vec<_> = jobs.iter().map(|job| job.document_id).collect();
            let sql = "UPDATE documents SET status = 'processing' WHERE id IN ({list}) AND status = 'queued'";
            query_with_list(sql, &[], &documents).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        Ok(jobs)
    }

    fn waiting(
        &self,
        sql: &'static str,
        claim: Claim,
    ) -> QueryAs<'static, Any, QueuedRow, AnyArguments> {
        let select = sqlx::query_as(sql).bind(claim.queue.step).bind(claim.queue.lane);
        select.bind(self.worker.id.clone()).bind(i64::from(claim.takes_any))
    }
}
