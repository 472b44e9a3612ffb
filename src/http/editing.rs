//! Routes for curated answers and corrections.

use axum::Json;
use axum::http::StatusCode;
use lorebase_catalog::Correction;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use crate::service::{
    ChunkEdit, CorrectionPage, Curated, CuratedList, NewCurated, Paging, Session,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_curated, list_curated))
        .routes(routes!(put_curated, delete_curated))
        .routes(routes!(correct_chunk))
        .routes(routes!(list_corrections))
        .routes(routes!(undo_correction))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct ItemPath {
    /// The base's name.
    base: String,
    /// As its list gives it.
    id: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct ChunkPath {
    /// The base's name.
    base: String,
    /// The document's id, percent-encoded.
    id: String,
    /// The chunk's id.
    chunk: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CorrectionQuery {
    /// Only those of the document with this id.
    document: Option<String>,
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
    cursor: Option<String>,
}

/// Write an answer that wins over the documents for its question.
#[utoipa::path(post, path = "/api/v1/bases/{base}/curated", params(BasePath), request_body = NewCurated,
    responses((status = 201, description = "Created", body = Curated)))]
async fn create_curated(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(new): JsonBody<NewCurated>,
) -> Reply<(StatusCode, Json<Curated>)> {
    Ok((StatusCode::CREATED, Json(session.curate(&path.base, None, new).await?)))
}

/// List the curated answers, and whether they need review.
#[utoipa::path(get, path = "/api/v1/bases/{base}/curated", params(BasePath), responses((status = 200, description = "All", body = CuratedList)))]
async fn list_curated(session: Session, Path(path): Path<BasePath>) -> Reply<Json<CuratedList>> {
    Ok(Json(session.curated_answers(&path.base).await?))
}

/// Save a curated answer anew, which also marks it as reviewed.
#[utoipa::path(put, path = "/api/v1/bases/{base}/curated/{id}", params(ItemPath), request_body = NewCurated,
    responses((status = 200, description = "Saved", body = Curated)))]
async fn put_curated(
    session: Session,
    Path(path): Path<ItemPath>,
    JsonBody(new): JsonBody<NewCurated>,
) -> Reply<Json<Curated>> {
    Ok(Json(session.curate(&path.base, Some(&path.id), new).await?))
}

/// Delete a curated answer.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/curated/{id}", params(ItemPath), responses((status = 204, description = "Deleted")))]
async fn delete_curated(session: Session, Path(path): Path<ItemPath>) -> Reply<StatusCode> {
    session.delete_curated(&path.base, &path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Correct or hide a chunk. The document is cut again, and its chunks get new ids.
#[utoipa::path(patch, path = "/api/v1/bases/{base}/documents/{id}/chunks/{chunk}", params(ChunkPath), request_body = ChunkEdit,
    responses((status = 200, description = "The correction", body = Correction)))]
async fn correct_chunk(
    session: Session,
    Path(path): Path<ChunkPath>,
    JsonBody(edit): JsonBody<ChunkEdit>,
) -> Reply<Json<Correction>> {
    Ok(Json(session.correct(&path.base, &path.id, &path.chunk, edit).await?))
}

/// List the corrections, oldest first.
#[utoipa::path(get, path = "/api/v1/bases/{base}/corrections", params(BasePath, CorrectionQuery),
    responses((status = 200, description = "A page", body = CorrectionPage)))]
async fn list_corrections(
    session: Session,
    Path(path): Path<BasePath>,
    Query(query): Query<CorrectionQuery>,
) -> Reply<Json<CorrectionPage>> {
    let CorrectionQuery { document, limit, cursor } = query;
    Ok(Json(session.corrections(&path.base, document.as_deref(), Paging { limit, cursor }).await?))
}

/// Undo a correction.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/corrections/{id}", params(ItemPath), responses((status = 204, description = "Undone")))]
async fn undo_correction(session: Session, Path(path): Path<ItemPath>) -> Reply<StatusCode> {
    session.undo_correction(&path.base, &path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
