//! Files, which wait to be put in a vector store.

use axum::Json;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use futures::TryStreamExt;
use lorebase_catalog::LooseFile;
use lorebase_common::error::Code;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Deleted;
use super::list::{List, Sorting, Window};
use crate::http::body::Limit;
use crate::http::extract::{Path, Query};
use crate::http::problem::Reply;
use crate::http::{Routes, multipart};
use crate::service::Session;

const PURPOSE_BYTES: usize = 100;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_file, list_files))
        .routes(routes!(get_file_object, delete_file))
        .routes(routes!(get_file_content))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct FilePath {
    /// The file's id.
    id: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Selection {
    purpose: Option<String>,
}

#[derive(ToSchema)]
#[schema(as = openai::NewFile)]
#[expect(dead_code, reason = "it only describes the parts for OpenAPI")]
struct NewFile {
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: String,
    purpose: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::File)]
struct File {
    id: String,
    object: &'static str,
    bytes: u64,
    created_at: i64,
    /// Null once it is in a vector store.
    expires_at: Option<i64>,
    filename: String,
    purpose: String,
    status: &'static str,
}

impl From<LooseFile> for File {
    fn from(file: LooseFile) -> Self {
        Self {
            object: "file",
            bytes: file.size,
            created_at: file.created_at / 1_000,
            expires_at: file.expires_at().map(|millis| millis / 1_000),
            status: "processed",
            id: file.id,
            filename: file.file_name,
            purpose: file.purpose,
        }
    }
}

/// Upload a file. It is deleted after a day unless it is put in a vector store.
#[utoipa::path(post, path = "/v1/files", request_body(content = NewFile, content_type = "multipart/form-data"),
    responses((status = 200, description = "Stored durably", body = File)))]
async fn create_file(session: Session, request: Request) -> Reply<Json<File>> {
    let _receiving = session.admit_file()?;
    let bytes = session.settings().limits.file_bytes().saturating_add(1_000_000);
    let limit = Limit { bytes, remedy: "split the file, or raise `limits.file_mb`" };
    let one_file = || Code::InvalidRequest.because("send one part called `file`");
    let mut parts = multipart::open(request, limit).await?;
    let (mut file, mut purpose) = (None, b"assistants".to_vec());
    while let Some(part) = parts.next_field().await.map_err(multipart::broken)? {
        match part.name() {
            Some("file") if file.is_some() => return Err(one_file().into()),
            Some("file") => {
                let name = part.file_name().unwrap_or_default().to_owned();
                file = Some(session.receive_file(&name, part.map_err(multipart::broken)).await?);
            }
            Some("purpose") => purpose = multipart::read(part, PURPOSE_BYTES).await?,
            _ => {}
        }
    }
    let file = file.ok_or_else(one_file)?;
    Ok(Json(session.keep_file(file, &String::from_utf8_lossy(&purpose)).await?.into()))
}

/// List the files that this key sent.
#[utoipa::path(get, path = "/v1/files", params(Window, Sorting, Selection),
    responses((status = 200, description = "A page", body = List<File>)))]
async fn list_files(
    session: Session,
    Query(window): Query<Window>,
    Query(sorting): Query<Sorting>,
    Query(Selection { purpose }): Query<Selection>,
) -> Reply<Json<List<File>>> {
    let files = session.loose_files().await?.into_iter().map(File::from);
    let files = files.filter(|file| purpose.as_ref().is_none_or(|wanted| *wanted == file.purpose));
    Ok(window.page(sorting.apply(files.collect()), |file| &file.id))
}

/// Read a file's description.
#[utoipa::path(get, path = "/v1/files/{id}", params(FilePath),
    responses((status = 200, description = "The file", body = File)))]
async fn get_file_object(session: Session, Path(path): Path<FilePath>) -> Reply<Json<File>> {
    Ok(Json(session.loose_file(&path.id).await?.into()))
}

/// Delete a file, also from every vector store.
#[utoipa::path(delete, path = "/v1/files/{id}", params(FilePath),
    responses((status = 200, description = "Deleted", body = Deleted)))]
async fn delete_file(session: Session, Path(path): Path<FilePath>) -> Reply<Json<Deleted>> {
    session.delete_loose_file(&path.id).await?;
    Ok(Deleted::new("file", path.id))
}

/// Download a file.
#[utoipa::path(get, path = "/v1/files/{id}/content", params(FilePath),
    responses((status = 200, description = "The bytes", content_type = "application/octet-stream")))]
async fn get_file_content(session: Session, Path(path): Path<FilePath>) -> Reply<Response> {
    let bytes = session.loose_bytes(&session.loose_file(&path.id).await?).await?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, Body::from_stream(bytes)).into_response())
}
