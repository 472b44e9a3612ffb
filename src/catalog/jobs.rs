//! The queue of ingestion jobs.

use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::bases::read_generation;
use super::sql::{Commit, now, query_with_list, to_json};
use super::{Catalog, DocumentError, Generation, Tx, changes};
use crate::error::Result;

/// Short texts have a queue of their own, so that they never wait behind a slow file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Light,
    Heavy,
}

/// The work of making one version answer.
#[derive(Debug, Clone)]
pub struct Job {
    pub id: i64,
    pub generation: Generation,
    pub document_id: i64,
    pub document_name: String,
    pub version_id: i64,
    pub version: i64,
    pub file_name: Option<String>,
    pub size: u64,
    /// The caller's title, or the file's own once it has been read.
    pub title: Option<String>,
    /// Whether its blocks are stored.
    pub extracted: bool,
}

/// Pages read, or chunks embedded.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub step: Step,
    pub done: u32,
    pub total: u32,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Reading,
    Embedding,
}

impl Catalog {
    /// Takes the oldest waiting jobs of a lane.
    pub async fn claim_jobs(&self, lane: Lane, most: usize) -> Result<Vec<Job>> {
        let mut tx = self.begin().await?;
        let rows = sqlx::query(
            "SELECT j.id, j.version_id, v.document_id, v.number, v.file_name, v.size, v.extracted, d.name, d.base_id,
                COALESCE(v.title, v.own_title) AS title, g.id AS generation_id, g.uuid, g.profile, g.chunk_tokens,
                g.chunk_overlap, g.fingerprint, g.dimension
            FROM ingest_jobs j JOIN versions v ON v.id = j.version_id JOIN documents d ON d.id = v.document_id
            JOIN generations g ON g.base_id = d.base_id AND g.state = 'live'
            WHERE j.running = 0 AND j.lane = $1 ORDER BY j.id LIMIT $2",
        )
        .bind(if lane == Lane::Light { "light" } else { "heavy" })
        .bind(most as i64)
        .fetch_all(&mut *tx)
        .await?;
        let jobs = rows.iter().map(read_job).collect::<Result<Vec<_>>>()?;
        if !jobs.is_empty() {
            let (ids, documents): (Vec<_>, Vec<_>) =
                jobs.iter().map(|job| (job.id, job.document_id)).unzip();
            query_with_list("UPDATE ingest_jobs SET running = 1 WHERE id IN ({list})", &[], &ids)
                .execute(&mut *tx)
                .await?;
            let sql = "UPDATE documents SET status = 'processing' WHERE id IN ({list}) AND status <> 'failed'";
            query_with_list(sql, &[], &documents).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        Ok(jobs)
    }

    /// Queues again what the last process left unfinished, or failed for a reason that a restart can mend.
    pub async fn resume_jobs(&self) -> Result<()> {
        const MENDABLE: &str = "d.status = 'failed'
            AND d.error_code IN ('model_unavailable', 'model_changed', 'unknown_profile', 'storage_full',
                'overloaded', 'internal')";
        let mut tx = self.begin().await?;
        sqlx::query("UPDATE ingest_jobs SET running = 0, progress = NULL WHERE running = 1")
            .execute(&mut *tx)
            .await?;
        let select = format!(
            "SELECT d.id, v.id FROM documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version
            WHERE {MENDABLE} ORDER BY d.id"
        );
        let failed: Vec<(i64, i64)> =
            sqlx::query_as(sqlx::AssertSqlSafe(select)).fetch_all(&mut *tx).await?;
        for (document_id, version_id) in failed {
            cancel(&mut tx, document_id).await?;
            enqueue(&mut tx, version_id).await?;
        }
        let update = format!(
            "UPDATE documents AS d SET status = 'queued', error_code = NULL, error_message = NULL
            WHERE d.status = 'processing' OR {MENDABLE}"
        );
        sqlx::query(sqlx::AssertSqlSafe(update)).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn count_jobs(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT COUNT(*) FROM ingest_jobs").fetch_one(&self.readers).await?)
    }

    /// Whether nothing has outdated the job.
    pub async fn is_wanted(&self, job: &Job) -> Result<bool> {
        let select = sqlx::query("SELECT id FROM ingest_jobs WHERE id = $1").bind(job.id);
        Ok(select.fetch_optional(&self.readers).await?.is_some())
    }

    pub async fn report_progress(&self, job: &Job, progress: Progress) -> Result<()> {
        let update = sqlx::query("UPDATE ingest_jobs SET progress = $2 WHERE id = $1");
        update.bind(job.id).bind(to_json(&progress)?).commit(self).await?;
        Ok(())
    }

    /// The version that answered before goes on answering.
    pub async fn fail_job(&self, job: &Job, error: &DocumentError) -> Result<()> {
        let mut tx = self.begin().await?;
        if finish(&mut tx, job, Some(error)).await? {
            let delete =
                sqlx::query("DELETE FROM renditions WHERE document_id = $1 AND state <> 'live'");
            if delete.bind(job.document_id).execute(&mut *tx).await?.rows_affected() > 0 {
                changes::log(&mut tx, job.generation.base_id, job.document_id).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}

pub(super) async fn enqueue(tx: &mut Tx, version_id: i64) -> Result<()> {
    sqlx::query(
        "INSERT INTO ingest_jobs (version_id, lane)
        SELECT id, CASE WHEN file_name IS NULL AND size < 100000 THEN 'light' ELSE 'heavy' END FROM versions WHERE id = $1",
    )
    .bind(version_id)
    .execute(&mut **tx)
    .await?;
    Ok(())
}

pub(super) async fn cancel(tx: &mut Tx, document_id: i64) -> Result<()> {
    let delete = "DELETE FROM ingest_jobs WHERE version_id IN (SELECT id FROM versions WHERE document_id = $1)";
    sqlx::query(delete).bind(document_id).execute(&mut **tx).await?;
    Ok(())
}

/// Queues the newest version again or, if that one failed, the one that answers.
pub(super) async fn chunk_again(tx: &mut Tx, document_id: i64) -> Result<()> {
    let version_id: Option<i64> = sqlx::query_scalar(
        "SELECT MAX(v.id) FROM documents d JOIN versions v ON v.document_id = d.id
        WHERE d.id = $1 AND (d.status <> 'failed' OR v.number < d.version)",
    )
    .bind(document_id)
    .fetch_one(&mut **tx)
    .await?;
    let Some(version_id) = version_id else { return Ok(()) };
    cancel(tx, document_id).await?;
    enqueue(tx, version_id).await?;
    let update =
        sqlx::query("UPDATE documents SET status = 'queued' WHERE id = $1 AND status <> 'failed'");
    update.bind(document_id).execute(&mut **tx).await?;
    Ok(())
}

/// Whether the job may still write. The write keeps it from being cancelled before the commit.
pub(super) async fn hold(tx: &mut Tx, job: &Job) -> Result<bool> {
    let update = sqlx::query("UPDATE ingest_jobs SET running = 1 WHERE id = $1").bind(job.id);
    Ok(update.execute(&mut **tx).await?.rows_affected() > 0)
}

/// Ends the job and sets its document's status. Returns false if the job had been outdated.
pub(super) async fn finish(tx: &mut Tx, job: &Job, error: Option<&DocumentError>) -> Result<bool> {
    let deleted = sqlx::query("DELETE FROM ingest_jobs WHERE id = $1")
        .bind(job.id)
        .execute(&mut **tx)
        .await?;
    if deleted.rows_affected() == 0 {
        return Ok(false);
    }
    sqlx::query(
        "UPDATE documents SET status = $3, error_code = $4, error_message = $5, updated_at = $6
        WHERE id = $1 AND version = $2",
    )
    .bind(job.document_id)
    .bind(job.version)
    .bind(if error.is_some() { "failed" } else { "ready" })
    .bind(error.map(|error| error.code.clone()))
    .bind(error.map(|error| error.message.clone()))
    .bind(now())
    .execute(&mut **tx)
    .await?;
    Ok(true)
}

fn read_job(row: &AnyRow) -> Result<Job> {
    Ok(Job {
        id: row.try_get("id")?,
        generation: read_generation(row, row.try_get("base_id")?)?,
        document_id: row.try_get("document_id")?,
        document_name: row.try_get("name")?,
        version_id: row.try_get("version_id")?,
        version: row.try_get("number")?,
        file_name: row.try_get("file_name")?,
        size: row.try_get::<i64, _>("size")? as u64,
        title: row.try_get("title")?,
        extracted: row.try_get::<i64, _>("extracted")? != 0,
    })
}
