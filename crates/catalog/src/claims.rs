//! Hands waiting jobs to a worker.

use std::ops::RangeInclusive;

use lorebase_common::error::Result;

use super::deaths::Turn;
use super::job::{QueuedRow, select_jobs};
use super::sql::query_with_list;
use super::{Catalog, Claim, Job, JobId, deaths};

impl Catalog {
    /// Takes the oldest waiting jobs of a lane.
    pub async fn claim_jobs(&self, claim: Claim) -> Result<Vec<Job>> {
        let waiting = |most: usize, deaths: RangeInclusive<i64>| {
            sqlx::query_as::<_, QueuedRow>(select_jobs!(
                "WHERE j.worker IS NULL AND j.lane = $1 AND (j.reserved_for = $3 OR j.reserved_for IS NULL AND $4 = 1)
                    AND j.deaths BETWEEN $5 AND $6 AND $3 IN (SELECT id FROM workers)
                    AND d.base_id NOT IN (SELECT base_id FROM operations WHERE status = 'running' AND holds_queue = 1)
                ORDER BY j.id LIMIT $2"
            ))
            .bind(claim.lane)
            .bind(most as i64)
            .bind(&self.worker.id)
            .bind(i64::from(claim.takes_any))
            .bind(*deaths.start())
            .bind(*deaths.end())
        };
        // An idle worker keeps out of the writers' way, and on a full disk jobs wait.
        if waiting(1, 0..=i64::MAX).fetch_optional(&self.readers).await?.is_none()
            || self.check_room().is_err()
        {
            return Ok(Vec::new());
        }
        let mut tx = self.begin().await?;
        let turn = deaths::turn(&mut tx, &self.worker.id, claim).await?;
        let suspect = match turn {
            Turn::Suspects { .. } => waiting(1, deaths::SUSPECT).fetch_optional(&mut *tx).await?,
            Turn::Nobody | Turn::Others => None,
        };
        let rows = match (turn, suspect) {
            (Turn::Suspects { may_start: true }, Some(suspect)) => vec![suspect],
            (Turn::Nobody, _) | (_, Some(_)) => Vec::new(),
            (_, None) => waiting(claim.most, deaths::UNSUSPECTED).fetch_all(&mut *tx).await?,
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
            let sql = "UPDATE documents SET status = 'processing' WHERE id IN ({list}) AND status <> 'failed'";
            query_with_list(sql, &[], &documents).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        Ok(jobs)
    }
}
