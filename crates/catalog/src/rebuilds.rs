//! Building a generation beside the live one, and switching between them.
//!
//! A generation has caught up when it holds, for each live rendition, one of the same edition.

use lorebase_common::error::{Code, Error, Result};
use sqlx::FromRow;

use super::columns::Flag;
use super::job::VersionRow;
use super::{
    Catalog, DocumentId, Generation, GenerationId, GenerationState, Job, ModelIdentity, Operation,
    Plan, RenditionId, Ticket, Tx, changes, generations, jobs, operations, readings,
};

/// `$1` is the live generation, `$2` the other one, and `$3` their base.
macro_rules! lacking {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM documents d CROSS JOIN renditions r JOIN versions v ON v.id = r.version_id
            LEFT JOIN other_readings e ON e.generation_id = $2 AND e.version_id = v.id AND e.is_whole = 1
            WHERE d.base_id = $3 AND r.document_id = d.id AND r.generation_id = $1 AND r.state = 'live' AND NOT EXISTS (
                SELECT 1 FROM renditions t
                WHERE t.document_id = d.id AND t.generation_id = $2 AND t.state = 'live' AND t.edition = r.edition
                    AND t.lacks_vectors = 0) ",
            $rest
        )
    };
}

/// An operation that brings `target` in line with `live`.
pub struct Rebuild {
    pub operation: Operation,
    pub live: Generation,
    pub target: Generation,
    pub reads_again: bool,
}

#[derive(FromRow)]
struct LackingRow {
    id: RenditionId,
    edition: i64,
    #[sqlx(try_from = "i64")]
    chunks: u64,
    #[sqlx(try_from = "Flag")]
    has_own_reading: bool,
    #[sqlx(flatten)]
    version: VersionRow,
}

impl Catalog {
    /// Goes on with the generation that an earlier attempt left, if it is of this plan and among `kin`, the
    /// base's generations that have this model.
    pub async fn begin_generation(
        &self,
        operation: &Operation,
        plan: &Plan,
        model: &ModelIdentity,
        kin: &[Generation],
        starts_afresh: bool,
    ) -> Result<Generation> {
        let (base_id, mut tx) = (operation.base_id, self.begin_for(operation).await?);
        let fitting: Option<GenerationId> = sqlx::query_scalar(
            "SELECT id FROM generations WHERE base_id = $1 AND state = 'building' AND profile = $2 AND chunk_tokens = $3
                AND chunk_overlap = $4 AND reads_again = $5",
        )
        .bind(base_id)
        .bind(&plan.profile)
        .bind(plan.chunking.tokens as i64)
        .bind(plan.chunking.overlap as i64)
        .bind(i64::from(plan.reads_again))
        .fetch_optional(&mut *tx)
        .await?;
        if starts_afresh || !kin.iter().any(|generation| Some(generation.id) == fitting) {
            generations::retire(&mut tx, base_id, GenerationState::Building).await?;
            generations::insert(
                &mut tx,
                base_id,
                GenerationState::Building,
                plan,
                Some(model),
                kin.first(),
            )
            .await?;
        }
        tx.commit().await?;
        self.generation(base_id, GenerationState::Building).await?.ok_or_else(stopped)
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
    pub async fn lacking(
        &self,
        rebuild: &Rebuild,
        after: DocumentId,
        limit: i64,
    ) -> Result<Vec<Job>> {
        let Rebuild { operation, live, target, reads_again } = rebuild;
        let select = sqlx::query_as(lacking!(
            "r.id, r.edition, r.chunks, r.version_id, r.document_id, d.name, v.number, v.file_name, v.size, v.extracted,
                v.title, COALESCE(e.reading, v.reading) AS reading, e.is_whole AS has_own_reading,
                CASE WHEN e.reading IS NULL THEN v.own_title ELSE e.own_title END AS own_title",
            "AND d.id > $4 ORDER BY d.id LIMIT $5"
        ));
        let select =
            select.bind(live.id).bind(target.id).bind(live.base_id).bind(after).bind(limit);
        let rows: Vec<LackingRow> = select.fetch_all(&self.readers).await?;
        let job = |LackingRow { id, edition, chunks, has_own_reading, version }| {
            let ticket = Ticket::Reindex {
                operation: operation.row_id,
                attempt: operation.attempt,
                source: id,
                edition,
                chunks,
                reads_again: *reads_again && !has_own_reading,
            };
            version.into_job(ticket, target.clone())
        };
        Ok(rows.into_iter().map(job).collect())
    }

    /// Gives the target new, empty indexes, which read all of it at once. Its chunks then need no entries
    /// in the change log, each of which would make the live indexes take their document in again too.
    pub async fn renew_indexes(&self, rebuild: &mut Rebuild) -> Result<()> {
        let mut tx = self.begin_for(&rebuild.operation).await?;
        rebuild.target.uuid = uuid::Uuid::new_v4().to_string();
        let update = sqlx::query("UPDATE generations SET uuid = $2 WHERE id = $1");
        update.bind(rebuild.target.id).bind(&rebuild.target.uuid).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    /// Whether the target has another reading, or other chunks of a text, than the live generation.
    pub async fn has_other_contents(&self, Rebuild { live, target, .. }: &Rebuild) -> Result<bool> {
        let select = sqlx::query(
            "SELECT version_id FROM other_readings WHERE generation_id = $2 AND is_whole = 1
            UNION ALL SELECT t.version_id FROM renditions t CROSS JOIN renditions r
            WHERE t.generation_id = $2 AND t.state = 'live' AND r.document_id = t.document_id AND r.generation_id = $1
                AND r.state = 'live' AND r.edition = t.edition AND (r.chunks <> t.chunks OR EXISTS (
                    SELECT 1 FROM chunks a JOIN chunks b ON b.rendition_id = r.id AND b.number = a.number
                    WHERE a.rendition_id = t.id AND (a.vector_key <> b.vector_key OR a.span <> b.span OR a.heading <> b.heading)))
            LIMIT 1",
        );
        Ok(select.bind(live.id).bind(target.id).fetch_optional(&self.readers).await?.is_some())
    }

    /// Until the operation ends, uploads are stored but wait, so that the target can catch up for good.
    pub async fn hold_queue(&self, Rebuild { operation, live, .. }: &Rebuild) -> Result<()> {
        let mut tx = self.begin_for(operation).await?;
        let update = sqlx::query("UPDATE operations SET holds_queue = 1 WHERE id = $1");
        update.bind(operation.row_id).execute(&mut *tx).await?;
        let select = sqlx::query_scalar(
            "SELECT id FROM ingest_jobs WHERE worker IS NOT NULL AND base_id = $1",
        );
        let running = select.bind(live.base_id).fetch_all(&mut *tx).await?;
        jobs::release(&mut tx, running).await?;
        Ok(tx.commit().await?)
    }

    /// Makes the target live and ends the operation, in one commit. The queue must be held, and nothing lacking.
    ///
    /// A target that only `repeats` the live generation takes its place, and leaves the one for a rollback alone.
    pub async fn switch(
        &self,
        Rebuild { operation, live, target, reads_again }: &Rebuild,
        repeats: bool,
    ) -> Result<()> {
        let keeps_previous =
            repeats && self.generation(live.base_id, GenerationState::Previous).await?.is_some();
        let mut tx = self.begin_for(operation).await?;
        generations::retire(
            &mut tx,
            live.base_id,
            if keeps_previous { GenerationState::Live } else { GenerationState::Previous },
        )
        .await?;
        for (generation, state) in
            [(live, GenerationState::Previous), (target, GenerationState::Live)]
        {
            if !(keeps_previous && state == GenerationState::Previous) {
                let update = sqlx::query("UPDATE generations SET state = $2 WHERE id = $1");
                update.bind(generation.id).bind(state).execute(&mut *tx).await?;
            }
        }
        if readings::swap(&mut tx, live, target).await? {
            // What a failed re-index kept was cut from the readings that have just been put aside.
            generations::retire(&mut tx, live.base_id, GenerationState::Building).await?;
        }
        let select = sqlx::query_scalar("SELECT last_change FROM bases WHERE id = $1");
        let last_change = select.bind(live.base_id).fetch_one(&mut *tx).await?;
        changes::promise(&mut tx, live.base_id, last_change).await?;
        let unfinished: Vec<DocumentId> = sqlx::query_scalar(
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

    async fn begin_for(&self, operation: &Operation) -> Result<Tx> {
        let mut tx = self.begin_in(operation.base_id).await?;
        operations::hold(&mut tx, operation).await?.then_some(tx).ok_or_else(stopped)
    }
}

fn stopped() -> Error {
    Code::JobNotFound.because("the job was cancelled or taken over")
}
