//! Keeps work that kills the service, as by using up its memory, from doing so at every start.
//!
//! A death counts against all that was in hand, and getting further wipes the count. From its second, a document
//! is a suspect and runs alone in its queue, so that those which were only beside it come through.

use std::ops::RangeInclusive;

use lorebase_common::error::Result;

use super::job::{QueuedRow, select_jobs};
use super::sql::now;
use super::{Claim, DocumentError, Lane, OperationId, Queue, Step, Ticket, Tx, jobs};

pub(super) const UNSUSPECTED: RangeInclusive<i64> = 0..=1;
pub(super) const SUSPECT: RangeInclusive<i64> = 2..=i64::MAX;
const LAST_OF_A_DOCUMENT: i64 = 4;
/// More, since a sync or re-index may have been beside a document through all of its deaths.
const LAST_OF_AN_OPERATION: i64 = 6;
const CODE: &str = "crashed";

/// Whom a queue serves next.
#[derive(Clone, Copy)]
pub(super) enum Turn {
    Nobody,
    /// A suspect, if one waits. Until it may start, the queue drains.
    Suspects {
        may_start: bool,
    },
    Others,
}

pub(super) async fn turn(tx: &mut Tx, worker: &str, claim: Claim) -> Result<Turn> {
    // The number is written out, so that the index of suspects is used.
    let select = sqlx::query_as("SELECT step, lane, worker FROM ingest_jobs WHERE deaths > 1");
    let suspects: Vec<(Step, Lane, Option<String>)> = select.fetch_all(&mut **tx).await?;
    let Queue { step, lane } = claim.queue;
    let in_hand = || suspects.iter().filter(|(.., holder)| holder.as_deref() == Some(worker));
    if in_hand().any(|own| (own.0, own.1) == (step, lane)) {
        return Ok(Turn::Nobody);
    }
    if suspects.is_empty() || !claim.takes_suspects {
        return Ok(Turn::Others);
    }
    let running = sqlx::query(
        "SELECT id FROM ingest_jobs WHERE worker = $1 AND step = $2 AND lane = $3 LIMIT 1",
    );
    let is_idle =
        running.bind(worker).bind(step).bind(lane).fetch_optional(&mut **tx).await?.is_none();
    Ok(Turn::Suspects { may_start: is_idle && in_hand().next().is_none() })
}

pub(super) async fn note_progress(tx: &mut Tx, ticket: Ticket) -> Result<()> {
    match ticket {
        Ticket::Reindex { operation, .. } => note_progress_of_operation(tx, operation).await,
        Ticket::Queued { id, .. } => {
            let update = "UPDATE ingest_jobs SET deaths = 0 WHERE id = $1 AND deaths > 0";
            sqlx::query(update).bind(id).execute(&mut **tx).await?;
            Ok(())
        }
    }
}

pub(super) async fn note_progress_of_operation(tx: &mut Tx, row_id: OperationId) -> Result<()> {
    let update = "UPDATE operations SET deaths = 0 WHERE id = $1 AND deaths > 0";
    sqlx::query(update).bind(row_id).execute(&mut **tx).await?;
    Ok(())
}

/// Counts a death against what the workers that are gone had in hand, and fails what has had its last.
pub(super) async fn count(tx: &mut Tx) -> Result<()> {
    for sql in [
        "UPDATE ingest_jobs SET deaths = deaths + 1 WHERE worker IS NOT NULL AND worker NOT IN (SELECT id FROM workers)",
        "UPDATE operations SET deaths = deaths + 1 WHERE status = 'running' AND worker NOT IN (SELECT id FROM workers)",
    ] {
        sqlx::query(sql).execute(&mut **tx).await?;
    }
    let select =
        sqlx::query_as::<_, QueuedRow>(select_jobs!("WHERE j.deaths > 1 AND j.deaths >= $1"));
    for row in select.bind(LAST_OF_A_DOCUMENT).fetch_all(&mut **tx).await? {
        let (job, message) = (row.into_job(0), remedy(LAST_OF_A_DOCUMENT, "document"));
        let (base, document) = (job.generation.base_id.0, job.document_id.0);
        tracing::warn!(base, document, code = CODE, "a document failed");
        jobs::fail(tx, &job, &DocumentError { code: CODE.into(), message }).await?;
    }
    sqlx::query(
        "UPDATE operations SET status = 'failed', error_code = $2, error_message = $3, finished_at = $4
        WHERE status = 'running' AND deaths >= $1",
    )
    .bind(LAST_OF_AN_OPERATION)
    .bind(CODE)
    .bind(remedy(LAST_OF_AN_OPERATION, "job"))
    .bind(now())
    .execute(&mut **tx)
    .await?;
    Ok(())
}

fn remedy(deaths: i64, what: &str) -> String {
    format!(
        "the service died {deaths} times in a row while it worked on this {what}, perhaps for lack of memory; \
         give it more, or split large files, and then try again"
    )
}
