//! The queue of ingestion jobs.

use lorebase_common::error::{Code, Error, Result};

use super::sql::{Commit, LIST_LIMIT, now, query_with_list, text, to_json};
use super::{
    BaseId, Catalog, DocumentError, DocumentId, Job, JobId, Lane, Progress, Queue, Retry, Status,
    Ticket, Tx, VersionId, changes,
};

/// An upload passes one of twice its size that came less than this many milliseconds before it.
const HEAD_START_MS: i64 = 10 * 60_000;
/// What work that nobody is waiting for counts as, in bytes.
pub(super) const BULK: u64 = 1 << 32;
/// And what one document that is queued again counts as.
pub(super) const SINGLE: u64 = 1 << 16;
/// With up to this many chunks, a document is embedded in the light lane.
const LIGHT_CHUNKS: i64 = 32;
const LIGHT_BYTES: u64 = 100_000;

impl Catalog {
    /// Puts a job back in the queue, after a fault that passes.
    pub async fn postpone_job(&self, job: &Job) -> Result<()> {
        let Ticket::Queued { id, attempt } = job.ticket else { return Ok(()) };
        let mut tx = self.begin_in(job.generation.base_id).await?;
        let select =
            sqlx::query_scalar("SELECT id FROM ingest_jobs WHERE id = $1 AND attempt = $2");
        let ids = select.bind(id).bind(attempt).fetch_all(&mut *tx).await?;
        release(&mut tx, ids).await?;
        Ok(tx.commit().await?)
    }

    /// Puts back all of this worker's jobs in a queue: a claim can commit although its reply is lost.
    pub async fn release_queue(&self, Queue { step, lane }: Queue) -> Result<()> {
        let mut tx = self.begin().await?;
        let select = sqlx::query_scalar(
            "SELECT id FROM ingest_jobs WHERE worker = $1 AND step = $2 AND lane = $3",
        );
        let select = select.bind(&self.worker.id).bind(step).bind(lane);
        let ids = select.fetch_all(&mut *tx).await?;
        release(&mut tx, ids).await?;
        Ok(tx.commit().await?)
    }

    /// Queues again what failed for a reason that a restart can mend.
    pub async fn retry_mendable_jobs(&self) -> Result<()> {
        let mut tx = self.begin().await?;
        retry_failed(&mut tx, None, false).await?;
        Ok(tx.commit().await?)
    }

    pub async fn count_jobs(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT COUNT(*) FROM ingest_jobs").fetch_one(&self.readers).await?)
    }

    pub async fn count_jobs_of(&self, base_id: BaseId) -> Result<i64> {
        let select = sqlx::query_scalar("SELECT COUNT(*) FROM ingest_jobs WHERE base_id = $1");
        Ok(select.bind(base_id).fetch_one(&self.readers).await?)
    }

    /// Whether nothing has outdated the job.
    pub async fn is_wanted(&self, job: &Job) -> Result<bool> {
        Ok(job.ticket.check().fetch_optional(&self.readers).await?.is_some())
    }

    pub async fn report_progress(&self, job: &Job, progress: Progress) -> Result<()> {
        let Ticket::Queued { id, attempt } = job.ticket else { return Ok(()) };
        let update =
            sqlx::query("UPDATE ingest_jobs SET progress = $3 WHERE id = $1 AND attempt = $2");
        update
            .bind(id)
            .bind(attempt)
            .bind(to_json(&progress)?)
            .commit_in(self, job.generation.base_id)
            .await
            .map(drop)
    }

    /// Returns false if the job had been outdated.
    pub async fn fail_job(&self, job: &Job, error: &DocumentError) -> Result<bool> {
        let mut tx = self.begin_in(job.generation.base_id).await?;
        let has_failed = fail(&mut tx, job, error).await?;
        tx.commit().await?;
        Ok(has_failed)
    }
}

/// The version that answered before goes on answering. One that fails for lack of vectors stops.
pub(super) async fn fail(tx: &mut Tx, job: &Job, error: &DocumentError) -> Result<bool> {
    if !finish(tx, job, Some(error)).await? {
        return Ok(false);
    }
    let delete = sqlx::query(
        "DELETE FROM renditions WHERE document_id = $1 AND (generation_id = $2 AND state <> 'live' OR version_id IN
            (SELECT version_id FROM renditions WHERE version_id = $3 AND generation_id + 0 = $2 AND state = 'live' AND lacks_vectors > 0))",
    );
    let delete = delete.bind(job.document_id).bind(job.generation.id).bind(job.version_id);
    if delete.execute(&mut **tx).await?.rows_affected() > 0 {
        changes::log(tx, job.generation.base_id, job.document_id).await?;
    }
    let forget_silent = sqlx::query(
        "DELETE FROM versions WHERE document_id = $1 AND number < (SELECT version FROM documents WHERE id = $1)
        AND id NOT IN (SELECT version_id FROM renditions WHERE document_id = $1 AND state = 'live')",
    );
    forget_silent.bind(job.document_id).execute(&mut **tx).await?;
    let select = sqlx::query_scalar::<_, i64>("SELECT version FROM documents WHERE id = $1");
    if select.bind(job.document_id).fetch_one(&mut **tx).await? == job.version {
        queue_if_stale(tx, job.document_id).await?;
    } else if error.retry() > Retry::AtNextStart {
        // Cutting it again at each start would only fail in the same way.
        let give_up = sqlx::query("UPDATE renditions SET is_stale = 0 WHERE version_id = $1");
        give_up.bind(job.version_id).execute(&mut **tx).await?;
    }
    Ok(true)
}

/// `batch_bytes` is the size of all that came with it.
pub(super) async fn enqueue(tx: &mut Tx, version_id: VersionId, batch_bytes: u64) -> Result<()> {
    sqlx::query(
        "INSERT INTO ingest_jobs (version_id, base_id, due, lane)
        SELECT v.id, d.base_id, $2, CASE WHEN v.file_name IS NULL AND v.size < 100000 THEN 'light' ELSE 'heavy' END
        FROM versions v JOIN documents d ON d.id = v.document_id WHERE v.id = $1",
    )
    .bind(version_id)
    .bind(now() + HEAD_START_MS * i64::from(batch_bytes.clamp(1, BULK).ilog2()))
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// Puts a job that has been read into a queue for embedding. Returns false if it had been outdated.
pub(super) async fn hand_on(tx: &mut Tx, job: &Job, chunks_written: i64) -> Result<bool> {
    let Ticket::Queued { id, attempt } = job.ticket else { return Ok(false) };
    let update = sqlx::query(
        "UPDATE ingest_jobs SET step = 'embedding', lane = $3, worker = NULL, progress = NULL, deaths = 0
        WHERE id = $1 AND attempt = $2 AND worker IS NOT NULL",
    );
    // A replacement has not been cut yet.
    let is_light = job.replaced_chunks.map_or(chunks_written <= LIGHT_CHUNKS, |before| {
        before <= LIGHT_CHUNKS && job.size <= LIGHT_BYTES
    });
    let lane = if is_light { Lane::Light } else { Lane::Heavy };
    Ok(update.bind(id).bind(attempt).bind(lane).execute(&mut **tx).await?.rows_affected() > 0)
}

pub(super) async fn cancel(tx: &mut Tx, document_id: DocumentId) -> Result<()> {
    let delete = "DELETE FROM ingest_jobs WHERE version_id IN (SELECT id FROM versions WHERE document_id = $1)";
    sqlx::query(delete).bind(document_id).execute(&mut **tx).await?;
    Ok(())
}

/// Queues the newest version again or, if that one failed, the one that answers.
pub(super) async fn chunk_again(
    tx: &mut Tx,
    document_id: DocumentId,
    batch_bytes: u64,
) -> Result<()> {
    let version_id: Option<VersionId> = sqlx::query_scalar(
        "SELECT MAX(v.id) FROM documents d JOIN versions v ON v.document_id = d.id
        WHERE d.id = $1 AND (d.status <> 'failed' OR v.number < d.version)",
    )
    .bind(document_id)
    .fetch_one(&mut **tx)
    .await?;
    // For the version that answers, should the one that is queued fail.
    let mark = "UPDATE renditions SET is_stale = 1 WHERE document_id = $1 AND state = 'live'";
    sqlx::query(mark).bind(document_id).execute(&mut **tx).await?;
    let Some(version_id) = version_id else { return Ok(()) };
    cancel(tx, document_id).await?;
    enqueue(tx, version_id, batch_bytes).await?;
    let update =
        sqlx::query("UPDATE documents SET status = 'queued' WHERE id = $1 AND status <> 'failed'");
    update.bind(document_id).execute(&mut **tx).await?;
    Ok(())
}

/// After a failed replacement: queues the version that answers, if it was cut for another title or chunking,
/// or was never embedded.
async fn queue_if_stale(tx: &mut Tx, document_id: DocumentId) -> Result<()> {
    let select = sqlx::query_scalar(
        "SELECT v.id FROM documents d JOIN versions v ON v.document_id = d.id AND v.number < d.version
        JOIN renditions r ON r.version_id = v.id AND r.is_stale + r.lacks_vectors > 0
        JOIN generations g ON g.id = r.generation_id AND g.state = 'live'
        WHERE d.id = $1 AND NOT EXISTS (SELECT 1 FROM ingest_jobs j WHERE j.version_id = v.id)",
    );
    match select.bind(document_id).fetch_optional(&mut **tx).await? {
        Some(version_id) => enqueue(tx, version_id, SINGLE).await,
        None => Ok(()),
    }
}

/// Keeps a job for the worker that took in its file, since only that one knows the password.
pub(super) async fn reserve(tx: &mut Tx, version_id: VersionId) -> Result<()> {
    let update = "UPDATE ingest_jobs SET reserved_for = (SELECT worker FROM files WHERE version_id = $1) WHERE version_id = $1";
    sqlx::query(update).bind(version_id).execute(&mut **tx).await?;
    Ok(())
}

/// Queues a failed document's newest upload again. Returns false if it has not failed.
pub(super) async fn retry(tx: &mut Tx, document_id: DocumentId, batch_bytes: u64) -> Result<bool> {
    let version_id: Option<VersionId> = sqlx::query_scalar(
        "SELECT v.id FROM documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version
        WHERE d.id = $1 AND d.status = 'failed'",
    )
    .bind(document_id)
    .fetch_optional(&mut **tx)
    .await?;
    let Some(version_id) = version_id else { return Ok(false) };
    cancel(tx, document_id).await?;
    enqueue(tx, version_id, batch_bytes).await?;
    let update = "UPDATE documents SET status = 'queued', error_code = NULL, error_message = NULL WHERE id = $1";
    sqlx::query(update).bind(document_id).execute(&mut **tx).await?;
    Ok(true)
}

/// Retries the documents that failed through no fault of their files or, with `all`, every failed one.
pub(super) async fn retry_failed(tx: &mut Tx, base_id: Option<BaseId>, all: bool) -> Result<()> {
    let failed: Vec<(DocumentId, String)> = sqlx::query_as(
        "SELECT d.id, COALESCE(d.error_code, '') FROM bases b JOIN documents d ON d.base_id = b.id AND d.status = 'failed'
        WHERE b.id = COALESCE($1, b.id) ORDER BY d.id",
    )
    .bind(base_id)
    .fetch_all(&mut **tx)
    .await?;
    for (document_id, code) in failed {
        if all || Retry::after(&code) <= Retry::AtNextStart {
            retry(tx, document_id, BULK).await?;
        } else {
            queue_if_stale(tx, document_id).await?;
        }
    }
    Ok(())
}

/// Frees the jobs of workers that are gone. Their late commits are refused.
pub(super) async fn free_abandoned(tx: &mut Tx) -> Result<()> {
    let select = "SELECT id FROM ingest_jobs WHERE worker IS NOT NULL AND worker NOT IN (SELECT id FROM workers)";
    let ids = sqlx::query_scalar(select).fetch_all(&mut **tx).await?;
    release(tx, ids).await?;
    let update = "UPDATE ingest_jobs SET reserved_for = NULL
        WHERE reserved_for IS NOT NULL AND reserved_for NOT IN (SELECT id FROM workers)";
    sqlx::query(update).execute(&mut **tx).await?;
    Ok(())
}

pub(super) async fn release(tx: &mut Tx, job_ids: Vec<JobId>) -> Result<()> {
    for ids in job_ids.chunks(LIST_LIMIT) {
        let update = "UPDATE ingest_jobs SET worker = NULL, progress = NULL WHERE id IN ({list})";
        query_with_list(update, &[], ids).execute(&mut **tx).await?;
        let update = "UPDATE documents SET status = 'queued' WHERE status = 'processing' AND id IN
            (SELECT v.document_id FROM ingest_jobs j JOIN versions v ON v.id = j.version_id WHERE j.id IN ({list}))";
        query_with_list(update, &[], ids).execute(&mut **tx).await?;
    }
    Ok(())
}

/// Whether the job may still write. Nothing can outdate it before the commit.
pub(super) async fn hold(tx: &mut Tx, job: &Job) -> Result<bool> {
    Ok(job.ticket.check().fetch_optional(&mut **tx).await?.is_some())
}

/// Ends a queued job and sets its document's status. Returns false if the job had been outdated.
pub(super) async fn finish(tx: &mut Tx, job: &Job, error: Option<&DocumentError>) -> Result<bool> {
    let Ticket::Queued { id, attempt } = job.ticket else { return Ok(false) };
    let delete = sqlx::query(
        "DELETE FROM ingest_jobs WHERE id = $1 AND attempt = $2 AND worker IS NOT NULL",
    );
    if delete.bind(id).bind(attempt).execute(&mut **tx).await?.rows_affected() == 0 {
        return Ok(false);
    }
    sqlx::query(
        "UPDATE documents SET status = $3, error_code = $4, error_message = $5, updated_at = $6
        WHERE id = $1 AND version = $2",
    )
    .bind(job.document_id)
    .bind(job.version)
    .bind(if error.is_some() { Status::Failed } else { Status::Ready })
    .bind(error.map(|error| error.code.clone()))
    .bind(error.map(|error| text(&error.message)))
    .bind(now())
    .execute(&mut **tx)
    .await?;
    Ok(true)
}

pub(super) fn outdated() -> Error {
    Code::DocumentNotFound.because("the document was deleted or replaced meanwhile")
}
