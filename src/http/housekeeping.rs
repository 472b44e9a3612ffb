//! Routes that retry documents, and delete many at once.

use axum::Json;
use axum::http::StatusCode;
use lorebase_catalog::Document;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::documents::DocumentPath;
use super::extract::{JsonBody, Path};
use super::problem::Reply;
use crate::service::{Deletion, Session};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(retry_document))
        .routes(routes!(retry_failed))
        .routes(routes!(delete_matching))
}

#[derive(Serialize, ToSchema)]
struct Retried {
    retried: usize,
}

#[derive(Serialize, ToSchema)]
struct Deleted {
    /// The members of a deleted archive count too.
    deleted: usize,
}

/// Queue a failed document again, from its stored file.
#[utoipa::path(post, path = "/api/v1/bases/{base}/documents/{id}/retry", params(DocumentPath),
    responses((status = 202, description = "Queued", body = Document),
        (status = 200, description = "It had not failed, and stays as it is", body = Document)))]
async fn retry_document(
    session: Session,
    Path(path): Path<DocumentPath>,
) -> Reply<(StatusCode, Json<Document>)> {
    let (document, is_queued) = session.retry_document(&path.base, &path.id).await?;
    Ok((if is_queued { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(document)))
}

/// Queue all failed documents again.
#[utoipa::path(post, path = "/api/v1/bases/{base}/retry", params(BasePath),
    responses((status = 202, description = "How many were queued", body = Retried)))]
async fn retry_failed(
    session: Session,
    Path(path): Path<BasePath>,
) -> Reply<(StatusCode, Json<Retried>)> {
    Ok((StatusCode::ACCEPTED, Json(Retried { retried: session.retry_failed(&path.base).await? })))
}

/// Delete every document that passes a filter.
#[utoipa::path(post, path = "/api/v1/bases/{base}/delete", params(BasePath), request_body = Deletion,
    responses((status = 200, description = "How many were deleted", body = Deleted)))]
async fn delete_matching(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(deletion): JsonBody<Deletion>,
) -> Reply<Json<Deleted>> {
    Ok(Json(Deleted { deleted: session.delete_matching(&path.base, deletion).await? }))
}
