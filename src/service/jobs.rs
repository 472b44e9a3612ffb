//! Re-indexing a base, and watching and cancelling its jobs.

use lorebase_catalog::{Action, Operation, OperationId, OperationKind};
use lorebase_common::error::{Code, Result};
use lorebase_worker::ReindexRequest;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Level, Paging, Session};

#[derive(Serialize, ToSchema)]
pub struct JobPage {
    jobs: Vec<Operation>,
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ProfileList {
    profiles: Vec<ProfileView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Profile)]
struct ProfileView {
    name: String,
    /// Whether a new base gets it.
    is_default: bool,
    embedding_model: String,
    rerank_model: Option<String>,
}

impl Session {
    pub fn profiles(&self) -> ProfileList {
        let profiles = self.0.settings.profiles.iter().map(|(name, profile)| ProfileView {
            name: name.clone(),
            is_default: *name == self.0.settings.default_profile,
            embedding_model: profile.embedding.model.clone(),
            rerank_model: profile.reranker.as_ref().map(|reranker| reranker.model.clone()),
        });
        ProfileList { profiles: profiles.collect() }
    }

    pub async fn reindex(&self, base: &str, request: ReindexRequest) -> Result<Operation> {
        let base = self.open(base, Level::Admin).await?;
        request.plan(&base.generation, &self.0.settings)?;
        let start = self.0.catalog.start_operation(base.id, OperationKind::Reindex, &request);
        let job =
            self.deed(Action::Reindex).in_base(&base).with("request", &request).by(start).await?;
        self.0.worker.notify_queue_changed();
        Ok(job)
    }

    pub async fn roll_back(&self, base: &str) -> Result<Operation> {
        let base = self.open(base, Level::Admin).await?;
        self.0.worker.previous_generation(&base).await?;
        let job = self
            .deed(Action::RollBack)
            .in_base(&base)
            .by(self.0.catalog.start_rollback(base.id))
            .await?;
        self.0.worker.notify_queue_changed();
        Ok(job)
    }

    pub async fn jobs(
        &self,
        base: &str,
        kind: Option<OperationKind>,
        with_quiet: bool,
        paging: Paging,
    ) -> Result<JobPage> {
        let (base, (before, limit)) =
            (self.open(base, Level::Read).await?, paging.window_backwards()?);
        // A job counts and names documents whatever their metadata and readers.
        self.require_all_of(&base, "see jobs")?;
        // The whole history is short.
        let most = if with_quiet { limit } else { i64::MAX };
        let mut jobs = self.0.catalog.operations(base.id, kind, OperationId(before), most).await?;
        jobs.retain(|job| with_quiet || !is_quiet(job));
        let next_cursor = paging.cut(&mut jobs, |job| job.row_id.0);
        Ok(JobPage { jobs, next_cursor })
    }

    pub async fn job(&self, id: &str) -> Result<Operation> {
        let job = self.0.catalog.operation(id).await?;
        let base =
            self.open(&job.base, Level::Read).await.map_err(|error| match error.code.status() {
                403 | 404 => Code::JobNotFound.because(format!("there is no job `{id}`")),
                _ => error,
            })?;
        self.require_all_of(&base, "see jobs")?;
        Ok(job)
    }

    pub async fn cancel_job(&self, id: &str) -> Result<Operation> {
        let job = self.job(id).await?;
        self.open(&job.base, Level::Admin).await?;
        self.0.catalog.cancel_operation(&job).await?;
        self.0.worker.notify_queue_changed();
        self.job(id).await
    }
}

/// Whether it is a sync that found nothing to do, and nothing wrong.
fn is_quiet(job: &Operation) -> bool {
    let job = serde_json::json!(job);
    job["status"] == "succeeded"
        && ["added", "changed", "removed", "failed"].iter().all(|count| job["result"][count] == 0)
}
