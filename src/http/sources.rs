//! Routes for sources, the sync and its schedule.

use axum::Json;
use axum::http::StatusCode;
use lorebase_catalog::Operation;
use lorebase_worker::sources::{Preview, SyncRequest};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use crate::service::{NewSchedule, NewSource, ScheduleView, Session, SourceList, SourceView};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_sources))
        .routes(routes!(put_source, delete_source))
        .routes(routes!(preview_source))
        .routes(routes!(start_sync))
        .routes(routes!(get_schedule, put_schedule, delete_schedule))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct SourcePath {
    /// The base's name.
    base: String,
    /// The source's name. The ids of its documents start with it, unless they are web addresses.
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Deletion {
    /// Leaves its documents in the base. A later source of this name takes them back.
    keep_documents: Option<bool>,
}

/// List the sources that a base follows.
#[utoipa::path(get, path = "/api/v1/bases/{base}/sources", params(BasePath),
    responses((status = 200, description = "All of them", body = SourceList)))]
async fn list_sources(session: Session, Path(path): Path<BasePath>) -> Reply<Json<SourceList>> {
    Ok(Json(session.sources(&path.base).await?))
}

/// Add a source or change one. Its documents follow at the next sync.
#[utoipa::path(put, path = "/api/v1/bases/{base}/sources/{name}", params(SourcePath), request_body = NewSource,
    responses((status = 200, description = "Stored", body = SourceView)))]
async fn put_source(
    session: Session,
    Path(path): Path<SourcePath>,
    JsonBody(spec): JsonBody<NewSource>,
) -> Reply<Json<SourceView>> {
    Ok(Json(session.put_source(&path.base, &path.name, spec).await?))
}

/// Connect to a source and show what a sync would take from it. Nothing is stored.
#[utoipa::path(post, path = "/api/v1/bases/{base}/sources/{name}/preview", params(SourcePath), request_body = NewSource,
    responses((status = 200, description = "The source can be listed and read", body = Preview)))]
async fn preview_source(
    session: Session,
    Path(path): Path<SourcePath>,
    JsonBody(spec): JsonBody<NewSource>,
) -> Reply<Json<Preview>> {
    Ok(Json(session.preview_source(&path.base, &path.name, spec).await?))
}

/// Delete a source and its documents.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/sources/{name}", params(SourcePath, Deletion),
    responses((status = 204, description = "Deleted")))]
async fn delete_source(
    session: Session,
    Path(path): Path<SourcePath>,
    Query(deletion): Query<Deletion>,
) -> Reply<StatusCode> {
    let keep_documents = deletion.keep_documents.unwrap_or_default();
    session.delete_source(&path.base, &path.name, keep_documents).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Bring a base in line with its sources, then check its indexes and clean up.
#[utoipa::path(post, path = "/api/v1/bases/{base}/sync", params(BasePath), request_body = SyncRequest,
    responses((status = 202, description = "The job", body = Operation)))]
async fn start_sync(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<SyncRequest>,
) -> Reply<(StatusCode, Json<Operation>)> {
    Ok((StatusCode::ACCEPTED, Json(session.start_sync(&path.base, request).await?)))
}

/// Read a base's schedule, and when its next sync is due.
#[utoipa::path(get, path = "/api/v1/bases/{base}/schedule", params(BasePath),
    responses((status = 200, description = "The schedule", body = ScheduleView)))]
async fn get_schedule(session: Session, Path(path): Path<BasePath>) -> Reply<Json<ScheduleView>> {
    Ok(Json(session.schedule(&path.base).await?))
}

/// Sync a base on a cron schedule.
#[utoipa::path(put, path = "/api/v1/bases/{base}/schedule", params(BasePath), request_body = NewSchedule,
    responses((status = 200, description = "Stored", body = ScheduleView)))]
async fn put_schedule(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(new): JsonBody<NewSchedule>,
) -> Reply<Json<ScheduleView>> {
    Ok(Json(session.put_schedule(&path.base, new).await?))
}

/// End a base's schedule. A run under way goes on.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/schedule", params(BasePath),
    responses((status = 204, description = "The base has no schedule")))]
async fn delete_schedule(session: Session, Path(path): Path<BasePath>) -> Reply<StatusCode> {
    session.delete_schedule(&path.base).await?;
    Ok(StatusCode::NO_CONTENT)
}
