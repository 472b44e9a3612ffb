//! Building a generation beside the live one, and switching between them.
//!
//! A generation has caught up when it holds, for each live rendition, one of the same edition.

use sqlx::Row;

use super::bases::read_generation;
use super::sql::{Commit, now};
use super::{Catalog, Chunking, Generation, Job, Operation, Ticket, Tx, changes, jobs, operations};
use crate::error::{Code, Error, Result};

const RETIRED_AT_ONCE: i64 = 64;

/// `$1` is the live generation, `$2` the other one, and `$3` their base.
macro_rules! lacking {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM documents d CROSS JOIN renditions r JOIN versions v ON v.id = r.version_id
            WHERE d.base_id = $3 AND r.document_id = d.id AND r.generation_id = $1 AND r.state = 'live' AND NOT EXISTS (
                SELECT 1 FROM renditions t
                WHERE t.document_id = d.id AND t.generation_id = $2 AND t.state = 'live' AND t.edition = r.edition) ",
            $rest
        )
    };
}

/// What a generation is made with.
#[derive(Debug, Clone)]
pub struct Plan {
    pub profile: String,
    pub chunking: Chunking,
    /// Whether files are parsed anew, in place of their stored blocks.
    pub reads_again: bool,
}

/// An operation that brings `target` in line with `live`.
pub struct Rebuild {
    pub operation: Operation,
    pub live: Generation,
    pub target: Generation,
    pub reads_again: bool,
}

impl Catalog {
    /// The base's `live`, `building` or `previous` generation.
    pub async fn generation(&self, base_id: i64, state: &str) -> Result<Option<Generation>> {
        let select = sqlx::query(
            "SELECT g.*, id AS generation_id FROM generations g WHERE base_id = $1 AND state = $2",
        );
        let row = select.bind(base_id).bind(state).fetch_optional(&self.readers).await?;
        row.map(|row| read_generation(&row, base_id)).transpose()
    }

    /// Goes on with the generation that an earlier attempt left, if it is of this plan and model.
    pub async fn begin_generation(
        &self,
        operation: &Operation,
        live: &Generation,
        plan: &Plan,
        fingerprint: &str,
        starts_afresh: bool,
    ) -> Result<Generation> {
        let mut tx = self.begin_for(operation).await?;
        let fitting = sqlx::query(
            "SELECT id FROM generations WHERE base_id = $1 AND state = 'building' AND profile = $2 AND chunk_tokens = $3
                AND chunk_overlap = $4 AND reads_again >= $5 AND COALESCE(fingerprint, $6) = $6",
        )
        .bind(live.base_id)
        .bind(&plan.profile)
        .bind(plan.chunking.tokens as i64)
        .bind(plan.chunking.overlap as i64)
        .bind(i64::from(plan.reads_again))
        .bind(fingerprint);
        if starts_afresh || fitting.fetch_optional(&mut *tx).await?.is_none() {
            retire(&mut tx, live.base_id, "building").await?;
            insert(&mut tx, live.base_id, "building", plan, &live.vector_salt).await?;
        }
        tx.commit().await?;
        self.generation(live.base_id, "building").await?.ok_or_else(stopped)
    }

    /// How many documents and chunks the target lacks.
    pub async fn count_lacking(
        &self,
        Rebuild { live, target, .. }: &Rebuild,
    ) -> Result<(u64, u64)> {
        let select =
            sqlx::query_as(lacking!("COUNT(*), CAST(COALESCE(SUM(r.chunks), 0) AS BIGINT)", ""));
        let (documents, chunks): (i64, i64) = select
            .bind(live.id)
            .bind(target.id)
            .bind(live.base_id)
            .fetch_one(&self.readers)
            .await?;
        Ok((documents as u64, chunks as u64))
    }

    /// Jobs for the documents that the target lacks, from after the row `after`.
    pub async fn lacking(&self, rebuild: &Rebuild, after: i64, limit: i64) -> Result<Vec<Job>> {
        let Rebuild { operation, live, target, reads_again } = rebuild;
        let select = sqlx::query(lacking!(
            "r.id, r.edition, r.chunks, r.version_id, r.document_id, d.name, v.number, v.file_name, v.size, v.extracted,
                v.title, v.own_title",
            "AND d.id > $4 ORDER BY d.id LIMIT $5"
        ));
        let select =
            select.bind(live.id).bind(target.id).bind(live.base_id).bind(after).bind(limit);
        let mut lacking = Vec::new();
        for row in select.fetch_all(&self.readers).await? {
            let ticket = Ticket::Reindex {
                operation: operation.row_id,
                attempt: operation.attempt,
                source: row.try_get("id")?,
                edition: row.try_get("edition")?,
                chunks: row.try_get::<i64, _>("chunks")? as u64,
                reads_again: *reads_again,
            };
            lacking.push(jobs::read_job(&row, ticket, target.clone())?);
        }
        Ok(lacking)
    }

    /// Gives the target new, empty indexes, which read all of it at once. Its chunks then need no entries
    /// in the change log, each of which would make the live indexes take their document in again too.
    pub async fn renew_indexes(&self, rebuild: &mut Rebuild) -> Result<()> {
        let mut tx = self.begin_for(&rebuild.operation).await?;
        let update =
            sqlx::query("UPDATE generations SET uuid = $2 WHERE id = $1").bind(rebuild.target.id);
        update.bind(uuid::Uuid::new_v4().to_string()).execute(&mut *tx).await?;
        tx.commit().await?;
        self.refresh(rebuild).await
    }

    /// Takes up the model that the target's first vector fixed.
    pub async fn refresh(&self, rebuild: &mut Rebuild) -> Result<()> {
        let select =
            sqlx::query("SELECT g.*, id AS generation_id FROM generations g WHERE id = $1");
        let row = select.bind(rebuild.target.id).fetch_optional(&self.readers).await?;
        rebuild.target = read_generation(&row.ok_or_else(stopped)?, rebuild.live.base_id)?;
        Ok(())
    }

    /// Until the operation ends, uploads are stored but wait, so that the target can catch up for good.
    pub async fn hold_queue(&self, Rebuild { operation, live, .. }: &Rebuild) -> Result<()> {
        let mut tx = self.begin_for(operation).await?;
        let update = sqlx::query("UPDATE operations SET holds_queue = 1 WHERE id = $1");
        update.bind(operation.row_id).execute(&mut *tx).await?;
        let select = sqlx::query_scalar(
            "SELECT j.id FROM ingest_jobs j JOIN versions v ON v.id = j.version_id JOIN documents d ON d.id = v.document_id
            WHERE j.worker IS NOT NULL AND d.base_id = $1",
        );
        let running = select.bind(live.base_id).fetch_all(&mut *tx).await?;
        jobs::release(&mut tx, running).await?;
        Ok(tx.commit().await?)
    }

    /// Makes the target live and ends the operation, in one commit. The queue must be held, and nothing lacking.
    pub async fn switch(
        &self,
        Rebuild { operation, live, target, reads_again }: &Rebuild,
    ) -> Result<()> {
        let mut tx = self.begin_for(operation).await?;
        retire(&mut tx, live.base_id, "previous").await?;
        for (generation, state) in [(live, "previous"), (target, "live")] {
            let update = sqlx::query("UPDATE generations SET state = $2 WHERE id = $1");
            update.bind(generation.id).bind(state).execute(&mut *tx).await?;
        }
        let select = sqlx::query_scalar("SELECT last_change FROM bases WHERE id = $1");
        let last_change = select.bind(live.base_id).fetch_one(&mut *tx).await?;
        changes::promise(&mut tx, live.base_id, last_change).await?;
        let unfinished: Vec<i64> = sqlx::query_scalar(
            "DELETE FROM renditions WHERE generation_id IN ($1, $2) AND state IN ('writing', 'staged') RETURNING document_id",
        )
        .bind(live.id)
        .bind(target.id)
        .fetch_all(&mut *tx)
        .await?;
        for document_id in unfinished {
            changes::log(&mut tx, live.base_id, document_id).await?;
        }
        jobs::retry_failed(&mut tx, Some(live.base_id), *reads_again).await?;
        operations::finish(&mut tx, operation, None).await?;
        Ok(tx.commit().await?)
    }

    /// Deletes a little of a retired generation. Returns whether there was any.
    pub async fn delete_some_retired(&self) -> Result<bool> {
        let select =
            sqlx::query_scalar("SELECT id FROM generations WHERE state = 'retired' LIMIT 1");
        let Some(id): Option<i64> = select.fetch_optional(&self.readers).await? else {
            return Ok(false);
        };
        let delete = sqlx::query(
            "DELETE FROM renditions WHERE id IN (SELECT id FROM renditions WHERE generation_id = $1 LIMIT $2)",
        );
        if delete.bind(id).bind(RETIRED_AT_ONCE).commit(self).await?.rows_affected() == 0 {
            sqlx::query("DELETE FROM generations WHERE id = $1").bind(id).commit(self).await?;
        }
        Ok(true)
    }

    async fn begin_for(&self, operation: &Operation) -> Result<Tx> {
        let mut tx = self.begin().await?;
        operations::hold(&mut tx, operation).await?.then_some(tx).ok_or_else(stopped)
    }
}

pub(super) async fn insert(
    tx: &mut Tx,
    base_id: i64,
    state: &str,
    plan: &Plan,
    vector_salt: &str,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO generations
            (base_id, uuid, state, profile, chunk_tokens, chunk_overlap, reads_again, vector_salt, passage_salt, created_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $2, $9)",
    )
    .bind(base_id)
    .bind(uuid::Uuid::new_v4().to_string())
    .bind(state)
    .bind(&plan.profile)
    .bind(plan.chunking.tokens as i64)
    .bind(plan.chunking.overlap as i64)
    .bind(i64::from(plan.reads_again))
    .bind(vector_salt)
    .bind(now())
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// Its rows go later, a few at a time.
pub(super) async fn retire(tx: &mut Tx, base_id: i64, state: &str) -> Result<()> {
    let update =
        sqlx::query("UPDATE generations SET state = 'retired' WHERE base_id = $1 AND state = $2");
    update.bind(base_id).bind(state).execute(&mut **tx).await?;
    Ok(())
}

fn stopped() -> Error {
    Code::JobNotFound.because("the job was cancelled or taken over")
}
