//! Re-indexes and syncs: their queue and their history. The API calls them jobs.

use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::FromRow;
use utoipa::ToSchema;

use super::columns::{Flag, Json, Time, named_columns};
use super::failures::StoredError;
use super::sql::{Commit, name_of, now, text, to_json};
use super::{
    BaseId, Catalog, DocumentError, GenerationState, OperationId, Tx, deaths, generations,
};

/// How many of each kind a base remembers.
const HISTORY: i64 = 200;

macro_rules! select_operations {
    ($rest:literal) => {
        concat!("SELECT o.*, b.name FROM operations o JOIN bases b ON b.id = o.base_id ", $rest)
    };
}

/// A re-index or a sync.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
#[schema(as = Job)]
pub struct Operation {
    #[serde(skip)]
    #[sqlx(rename = "id")]
    pub row_id: OperationId,
    #[serde(skip)]
    pub base_id: BaseId,
    #[serde(skip)]
    pub attempt: i64,
    /// Whether a re-index goes back to the previous generation.
    #[serde(skip)]
    #[sqlx(try_from = "Flag")]
    pub is_rollback: bool,
    #[sqlx(rename = "uuid")]
    pub id: String,
    #[sqlx(rename = "name")]
    pub base: String,
    pub kind: OperationKind,
    pub status: OperationStatus,
    #[sqlx(try_from = "Json<Option<OperationProgress>>")]
    pub progress: Option<OperationProgress>,
    #[sqlx(flatten, try_from = "StoredError")]
    pub error: Option<DocumentError>,
    /// What it was asked to do.
    #[schema(value_type = Object)]
    #[sqlx(try_from = "Json<Value>")]
    pub request: Value,
    /// What it did, also if it failed.
    #[schema(value_type = Option<Object>)]
    #[sqlx(try_from = "Json<Option<Value>>")]
    pub result: Option<Value>,
    #[schema(format = DateTime)]
    #[sqlx(try_from = "Time")]
    pub created_at: String,
    #[schema(format = DateTime)]
    #[sqlx(try_from = "Time")]
    pub started_at: Option<String>,
    #[schema(format = DateTime)]
    #[sqlx(try_from = "Time")]
    pub finished_at: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = JobKind)]
pub enum OperationKind {
    Reindex,
    Sync,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = JobStatus)]
pub enum OperationStatus {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

named_columns!(OperationKind, OperationStatus);

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = JobProgress)]
pub struct OperationProgress {
    pub step: String,
    pub done: u64,
    pub total: u64,
    /// An estimate for this step.
    pub seconds_left: Option<u64>,
}

impl Operation {
    pub fn is_under_way(&self) -> bool {
        matches!(self.status, OperationStatus::Queued | OperationStatus::Running)
    }
}

impl Catalog {
    /// A base has one operation of a kind under way at a time.
    pub async fn start_operation(
        &self,
        base_id: BaseId,
        kind: OperationKind,
        request: &impl Serialize,
    ) -> Result<Operation> {
        let mut tx = self.begin_in(base_id).await?;
        let id = enqueue(&mut tx, base_id, kind, request).await?.ok_or_else(|| under_way(kind))?;
        tx.commit().await?;
        self.operation(&id).await
    }

    /// A rollback counts as a re-index.
    pub async fn start_rollback(&self, base_id: BaseId) -> Result<Operation> {
        let (mut tx, kind) = (self.begin_in(base_id).await?, OperationKind::Reindex);
        let id = enqueue(&mut tx, base_id, kind, &json!({ "rollback": true })).await?;
        let id = id.ok_or_else(|| under_way(kind))?;
        let update = sqlx::query("UPDATE operations SET is_rollback = 1 WHERE uuid = $1");
        update.bind(&id).execute(&mut *tx).await?;
        tx.commit().await?;
        self.operation(&id).await
    }

    pub async fn operation(&self, id: &str) -> Result<Operation> {
        let select = sqlx::query_as(select_operations!("WHERE o.uuid = $1")).bind(text(id));
        let row = select.fetch_optional(&self.readers).await?;
        row.ok_or_else(|| Code::JobNotFound.because(format!("there is no job `{id}`")))
    }

    /// Newest first, from below the row `before`.
    pub async fn operations(
        &self,
        base_id: BaseId,
        kind: Option<OperationKind>,
        before: OperationId,
        limit: i64,
    ) -> Result<Vec<Operation>> {
        let select = sqlx::query_as(select_operations!(
            "WHERE o.base_id = $1 AND o.kind = COALESCE($2, o.kind) AND o.id < $3 ORDER BY o.id DESC LIMIT $4"
        ));
        let select = select.bind(base_id).bind(kind).bind(before).bind(limit);
        Ok(select.fetch_all(&self.readers).await?)
    }

    /// For each base that has one: the last sync that has ended.
    pub async fn last_ended_syncs(&self) -> Result<Vec<(BaseId, OperationId)>> {
        let select = "SELECT base_id, MAX(id) FROM operations WHERE kind = 'sync' AND finished_at IS NOT NULL GROUP BY base_id";
        Ok(sqlx::query_as(select).fetch_all(&self.readers).await?)
    }

    pub async fn running_reindexes(&self) -> Result<Vec<Operation>> {
        let select = select_operations!("WHERE o.kind = 'reindex' AND o.status = 'running'");
        Ok(sqlx::query_as(select).fetch_all(&self.readers).await?)
    }

    /// Takes the oldest that waits. A suspect was in hand when the service died more than once.
    pub async fn claim_operation(
        &self,
        kind: OperationKind,
        takes_suspects: bool,
    ) -> Result<Option<Operation>> {
        let waiting = sqlx::query_as(
            "SELECT uuid, base_id FROM operations WHERE status = 'queued' AND kind = $1 AND deaths <= $2 ORDER BY id LIMIT 1",
        );
        let deaths = if takes_suspects { deaths::SUSPECT } else { deaths::UNSUSPECTED };
        let waiting: Option<(String, BaseId)> =
            waiting.bind(kind).bind(*deaths.end()).fetch_optional(&self.readers).await?;
        let Some((id, base_id)) = waiting else { return Ok(None) };
        let mut tx = self.begin_in(base_id).await?;
        let claimed = sqlx::query(
            "UPDATE operations SET status = 'running', worker = $2, attempt = attempt + 1, holds_queue = 0,
                started_at = COALESCE(started_at, $3)
            WHERE uuid = $1 AND status = 'queued' AND $2 IN (SELECT id FROM workers)",
        );
        if claimed
            .bind(&id)
            .bind(&self.worker.id)
            .bind(now())
            .execute(&mut *tx)
            .await?
            .rows_affected()
            == 0
        {
            return Ok(None);
        }
        let row = sqlx::query_as(select_operations!("WHERE o.uuid = $1"))
            .bind(id)
            .fetch_one(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(Some(row))
    }

    /// Whether it has been neither cancelled nor taken over.
    pub async fn is_running(&self, operation: &Operation) -> Result<bool> {
        Ok(held(operation.row_id, operation.attempt).fetch_optional(&self.readers).await?.is_some())
    }

    pub async fn report_operation(
        &self,
        operation: &Operation,
        progress: &OperationProgress,
    ) -> Result<()> {
        let update = sqlx::query(
            "UPDATE operations SET progress = $3 WHERE id = $1 AND attempt = $2 AND status = 'running'",
        );
        update
            .bind(operation.row_id)
            .bind(operation.attempt)
            .bind(to_json(progress)?)
            .commit_in(self, operation.base_id)
            .await
            .map(drop)
    }

    /// A later attempt finds it in `result`.
    pub async fn save_result(&self, operation: &Operation, result: &impl Serialize) -> Result<()> {
        let update = sqlx::query(
            "UPDATE operations SET result = $3 WHERE id = $1 AND attempt = $2 AND status = 'running'",
        );
        update
            .bind(operation.row_id)
            .bind(operation.attempt)
            .bind(to_json(result)?)
            .commit_in(self, operation.base_id)
            .await
            .map(drop)
    }

    pub async fn finish_operation(
        &self,
        operation: &Operation,
        error: Option<&DocumentError>,
    ) -> Result<()> {
        let mut tx = self.begin_in(operation.base_id).await?;
        finish(&mut tx, operation, error).await?;
        Ok(tx.commit().await?)
    }

    /// Lets any worker take it up again, after a fault that passes.
    pub async fn postpone_operation(&self, operation: &Operation) -> Result<()> {
        let update = sqlx::query(
            "UPDATE operations SET status = 'queued' WHERE id = $1 AND attempt = $2 AND status = 'running'",
        );
        update
            .bind(operation.row_id)
            .bind(operation.attempt)
            .commit_in(self, operation.base_id)
            .await
            .map(drop)
    }

    /// Puts back all of this worker's operations of a kind: a claim can commit although its reply is lost.
    pub async fn release_operations(&self, kind: OperationKind) -> Result<()> {
        let update = sqlx::query(
            "UPDATE operations SET status = 'queued' WHERE status = 'running' AND worker = $1 AND kind = $2",
        );
        update.bind(&self.worker.id).bind(kind).commit(self).await.map(drop)
    }

    /// Also discards what a failed re-index kept for its next try.
    pub async fn cancel_operation(&self, operation: &Operation) -> Result<()> {
        let mut tx = self.begin_in(operation.base_id).await?;
        let update = sqlx::query(
            "UPDATE operations SET status = 'cancelled', finished_at = $2 WHERE id = $1 AND status IN ('queued', 'running')",
        );
        update.bind(operation.row_id).bind(now()).execute(&mut *tx).await?;
        let later = sqlx::query(
            "SELECT id FROM operations WHERE base_id = $1 AND kind = 'reindex' AND id > $2 LIMIT 1",
        );
        let is_latest = later
            .bind(operation.base_id)
            .bind(operation.row_id)
            .fetch_optional(&mut *tx)
            .await?
            .is_none();
        if operation.kind == OperationKind::Reindex && is_latest {
            generations::retire(&mut tx, operation.base_id, GenerationState::Building).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// Returns the new operation's id, or `None` if one of its kind is under way.
pub(super) async fn enqueue(
    tx: &mut Tx,
    base_id: BaseId,
    kind: OperationKind,
    request: &impl Serialize,
) -> Result<Option<String>> {
    sqlx::query(
        "DELETE FROM operations WHERE base_id = $1 AND kind = $2 AND id <=
            (SELECT id FROM operations WHERE base_id = $1 AND kind = $2 ORDER BY id DESC LIMIT 1 OFFSET $3)",
    )
    .bind(base_id)
    .bind(kind)
    .bind(HISTORY)
    .execute(&mut **tx)
    .await?;
    Ok(sqlx::query_scalar(
        "INSERT INTO operations (uuid, base_id, kind, status, request, created_at)
        SELECT $2, id, $3, 'queued', $4, $5 FROM bases WHERE id = $1 ON CONFLICT DO NOTHING RETURNING uuid",
    )
    .bind(base_id)
    .bind(uuid::Uuid::new_v4().to_string())
    .bind(kind)
    .bind(to_json(request)?)
    .bind(now())
    .fetch_optional(&mut **tx)
    .await?)
}

/// Whether the operation may still write. Nothing can cancel it before the commit.
pub(super) async fn hold(tx: &mut Tx, operation: &Operation) -> Result<bool> {
    Ok(held(operation.row_id, operation.attempt).fetch_optional(&mut **tx).await?.is_some())
}

pub(super) async fn finish(
    tx: &mut Tx,
    operation: &Operation,
    error: Option<&DocumentError>,
) -> Result<()> {
    sqlx::query(
        "UPDATE operations SET status = $3, error_code = $4, error_message = $5, finished_at = $6
        WHERE id = $1 AND attempt = $2 AND status = 'running'",
    )
    .bind(operation.row_id)
    .bind(operation.attempt)
    .bind(if error.is_some() { OperationStatus::Failed } else { OperationStatus::Succeeded })
    .bind(error.map(|error| error.code.clone()))
    .bind(error.map(|error| text(&error.message)))
    .bind(now())
    .execute(&mut **tx)
    .await?;
    Ok(())
}

pub(super) async fn free_abandoned(tx: &mut Tx) -> Result<()> {
    sqlx::query("UPDATE operations SET status = 'queued' WHERE status = 'running' AND worker NOT IN (SELECT id FROM workers)")
        .execute(&mut **tx)
        .await?;
    Ok(())
}

fn held(
    row_id: OperationId,
    attempt: i64,
) -> sqlx::query::Query<'static, sqlx::Any, sqlx::any::AnyArguments> {
    sqlx::query("SELECT id FROM operations WHERE id = $1 AND attempt = $2 AND status = 'running'")
        .bind(row_id)
        .bind(attempt)
}

fn under_way(kind: OperationKind) -> Error {
    let kind = name_of(kind);
    Code::JobUnderWay
        .because(format!("a {kind} of this base is under way; wait for it, or cancel it"))
}
