//! Routes for re-indexing, and for jobs.

use axum::Json;
use axum::http::StatusCode;
use lorebase_catalog::{Operation, OperationKind};
use lorebase_worker::ReindexRequest;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use crate::service::{JobPage, Paging, ProfileList, Session};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_profiles))
        .routes(routes!(reindex))
        .routes(routes!(roll_back))
        .routes(routes!(list_jobs))
        .routes(routes!(get_job))
        .routes(routes!(cancel_job))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct JobPath {
    /// The job's id.
    id: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Listing {
    #[param(inline)]
    kind: Option<OperationKind>,
    /// False leaves out the syncs that changed nothing.
    quiet: Option<bool>,
    /// 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

/// List the profiles that a base can use.
#[utoipa::path(get, path = "/api/v1/profiles", responses((status = 200, description = "All profiles", body = ProfileList)))]
async fn list_profiles(session: Session) -> Json<ProfileList> {
    Json(session.profiles())
}

/// Build a new generation while the base goes on serving, and switch to it.
#[utoipa::path(post, path = "/api/v1/bases/{base}/reindex", params(BasePath), request_body = ReindexRequest,
    responses((status = 202, description = "Queued", body = Operation)))]
async fn reindex(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<ReindexRequest>,
) -> Reply<(StatusCode, Json<Operation>)> {
    Ok((StatusCode::ACCEPTED, Json(session.reindex(&path.base, request).await?)))
}

/// Bring the previous generation up to date, and switch back to it.
#[utoipa::path(post, path = "/api/v1/bases/{base}/rollback", params(BasePath),
    responses((status = 202, description = "Queued", body = Operation)))]
async fn roll_back(
    session: Session,
    Path(path): Path<BasePath>,
) -> Reply<(StatusCode, Json<Operation>)> {
    Ok((StatusCode::ACCEPTED, Json(session.roll_back(&path.base).await?)))
}

/// List a base's syncs and re-indexes, newest first.
#[utoipa::path(get, path = "/api/v1/bases/{base}/jobs", params(BasePath, Listing),
    responses((status = 200, description = "A page", body = JobPage)))]
async fn list_jobs(
    session: Session,
    Path(path): Path<BasePath>,
    Query(Listing { kind, quiet, limit, cursor }): Query<Listing>,
) -> Reply<Json<JobPage>> {
    Ok(Json(session.jobs(&path.base, kind, quiet.unwrap_or(true), Paging { limit, cursor }).await?))
}

/// Read a job's status and progress.
#[utoipa::path(get, path = "/api/v1/jobs/{id}", params(JobPath), responses((status = 200, description = "The job", body = Operation)))]
async fn get_job(session: Session, Path(path): Path<JobPath>) -> Reply<Json<Operation>> {
    Ok(Json(session.job(&path.id).await?))
}

/// Stop a job. A re-index's unfinished generation is discarded.
#[utoipa::path(post, path = "/api/v1/jobs/{id}/cancel", params(JobPath), responses((status = 200, description = "The job", body = Operation)))]
async fn cancel_job(session: Session, Path(path): Path<JobPath>) -> Reply<Json<Operation>> {
    Ok(Json(session.cancel_job(&path.id).await?))
}
