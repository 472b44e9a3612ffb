//! Routes for stored documents.

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{
    CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use lorebase_catalog::Document;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::bases::BasePath;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use super::{Routes, upload};
use crate::service::{ChunkPage, DocumentEdit, DocumentPage, FolderList, Listing, Paging, Session};

const ESCAPED_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(upload::upload_documents, list_documents))
        .routes(routes!(get_document, edit_document, delete_document))
        .routes(routes!(list_folders))
        .routes(routes!(list_chunks))
        .routes(routes!(get_file))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct DocumentPath {
    /// The base's name.
    pub base: String,
    /// The document's id, percent-encoded.
    pub id: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Under {
    /// A folder, such as `hr/`. By default the top.
    #[serde(default)]
    under: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WhichFile {
    /// A hit's or citation's `version`, or the document's own for the newest upload.
    pub version: Option<i64>,
}

/// List documents, by default in the order of their first upload.
#[utoipa::path(get, path = "/api/v1/bases/{base}/documents", params(BasePath, Listing),
    responses((status = 200, description = "A page", body = DocumentPage)))]
async fn list_documents(
    session: Session,
    Path(path): Path<BasePath>,
    Query(listing): Query<Listing>,
) -> Reply<Json<DocumentPage>> {
    Ok(Json(session.documents(&path.base, listing).await?))
}

/// List the folders that the slashes in documents' ids make.
#[utoipa::path(get, path = "/api/v1/bases/{base}/folders", params(BasePath, Under),
    responses((status = 200, description = "Those directly inside", body = FolderList)))]
async fn list_folders(
    session: Session,
    Path(path): Path<BasePath>,
    Query(Under { under }): Query<Under>,
) -> Reply<Json<FolderList>> {
    Ok(Json(session.folders(&path.base, &under).await?))
}

/// Read a document's status and description.
#[utoipa::path(get, path = "/api/v1/bases/{base}/documents/{id}", params(DocumentPath),
    responses((status = 200, description = "The document", body = Document)))]
async fn get_document(session: Session, Path(path): Path<DocumentPath>) -> Reply<Json<Document>> {
    Ok(Json(session.document(&path.base, &path.id).await?))
}

/// Change a document's title, metadata, readers or dates.
#[utoipa::path(patch, path = "/api/v1/bases/{base}/documents/{id}", params(DocumentPath), request_body = DocumentEdit,
    responses((status = 200, description = "The document", body = Document)))]
async fn edit_document(
    session: Session,
    Path(path): Path<DocumentPath>,
    JsonBody(edit): JsonBody<DocumentEdit>,
) -> Reply<Json<Document>> {
    Ok(Json(session.edit_document(&path.base, &path.id, edit).await?))
}

/// Delete a document, in any state. Once this returns, no route returns its text.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/documents/{id}", params(DocumentPath),
    responses((status = 204, description = "Deleted")))]
async fn delete_document(session: Session, Path(path): Path<DocumentPath>) -> Reply<StatusCode> {
    session.delete_document(&path.base, &path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the chunks that answer, in reading order.
#[utoipa::path(get, path = "/api/v1/bases/{base}/documents/{id}/chunks", params(DocumentPath, Paging),
    responses((status = 200, description = "A page", body = ChunkPage)))]
async fn list_chunks(
    session: Session,
    Path(path): Path<DocumentPath>,
    Query(paging): Query<Paging>,
) -> Reply<Json<ChunkPage>> {
    Ok(Json(session.chunks(&path.base, &path.id, paging).await?))
}

/// Download an upload, byte for byte: by default the one that answers, or the newest if none does.
#[utoipa::path(get, path = "/api/v1/bases/{base}/documents/{id}/file", params(DocumentPath, WhichFile),
    responses((status = 200, description = "The bytes", content_type = "application/octet-stream")))]
async fn get_file(
    session: Session,
    Path(path): Path<DocumentPath>,
    Query(which): Query<WhichFile>,
) -> Reply<Response> {
    let (file, parts) = session.file(&path.base, &path.id, which.version).await?;
    let name = utf8_percent_encode(file.name.as_ref().unwrap_or(&path.id), ESCAPED_IN_A_NAME);
    // Always a download, so that uploaded HTML never runs on this origin.
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"; filename*=UTF-8''{name}")),
        (CONTENT_LENGTH, file.size.to_string()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
    ];
    Ok((headers, Body::from_stream(parts)).into_response())
}
