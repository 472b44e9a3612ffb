//! Documents as the files of a vector store.

use axum::Json;
use axum::response::IntoResponse;
use lorebase_catalog::{Document, DocumentError, Metadata, Status, no_such_file};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::list::{List, Window};
use super::{Deleted, TextPart, unix_seconds};
use crate::http::Routes;
use crate::http::bases::BasePath;
use crate::http::extract::{JsonBody, Path, Query};
use crate::http::problem::Reply;
use crate::service::{DocumentEdit, FileToAttach, Listing, Paging, Session};

/// Tells OpenAI's clients how soon to ask again.
pub const POLL_AFTER: [(&str, &str); 1] = [("openai-poll-after-ms", "250")];
const PAGE: Option<u32> = Some(1_000);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(attach_file, list_store_files))
        .routes(routes!(get_store_file, edit_store_file, detach_file))
        .routes(routes!(get_store_file_text))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ItemPath {
    /// The store's id.
    pub base: String,
    /// The id of the file or batch.
    pub id: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Selection {
    /// Only files with this status.
    filter: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::Attachment)]
pub struct Attachment {
    pub file_id: String,
    pub attributes: Option<Metadata>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::Attributes)]
struct Attributes {
    attributes: Option<Metadata>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::VectorStoreFile)]
pub struct StoreFile {
    /// The document's id.
    pub id: String,
    object: &'static str,
    created_at: i64,
    vector_store_id: String,
    /// `in_progress`, `completed` or `failed`.
    status: &'static str,
    last_error: Option<DocumentError>,
    usage_bytes: u64,
    attributes: Metadata,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::FileText)]
struct FileText {
    object: &'static str,
    data: Vec<TextPart>,
    has_more: bool,
}

impl From<Attachment> for FileToAttach {
    fn from(Attachment { file_id, attributes }: Attachment) -> Self {
        Self { file_id, metadata: attributes }
    }
}

impl Selection {
    pub fn admits(&self, file: &StoreFile) -> bool {
        self.filter.as_ref().is_none_or(|status| status == file.status)
    }
}

impl StoreFile {
    pub fn new(base: &str, document: Document) -> Self {
        let last_error = document.error.map(|DocumentError { code, message }| {
            let kind = match code.as_str() {
                "unsupported_format" => "unsupported_file",
                "needs_ocr" | "needs_password" | "unreadable" | "empty" | "too_large" => {
                    "invalid_file"
                }
                _ => "server_error",
            };
            DocumentError { code: kind.into(), message }
        });
        Self {
            id: document.id,
            object: "vector_store.file",
            created_at: unix_seconds(&document.created_at),
            vector_store_id: base.into(),
            status: match document.status {
                Status::Queued | Status::Processing => "in_progress",
                Status::Ready => "completed",
                Status::Failed => "failed",
            },
            last_error,
            usage_bytes: document.size,
            attributes: document.metadata.given,
        }
    }
}

/// Put an uploaded file in a store, as a document with the file's id.
#[utoipa::path(post, path = "/v1/vector_stores/{base}/files", params(BasePath), request_body = Attachment,
    responses((status = 200, description = "Stored durably, and queued", body = StoreFile)))]
async fn attach_file(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(attachment): JsonBody<Attachment>,
) -> Reply<Json<StoreFile>> {
    let files = [FileToAttach::from(attachment)];
    let document = session.attach_files(&path.base, &files).await?.pop();
    Ok(Json(StoreFile::new(&path.base, document.ok_or_else(|| no_such_file(&files[0].file_id))?)))
}

/// List a store's documents, oldest first.
#[utoipa::path(get, path = "/v1/vector_stores/{base}/files", params(BasePath, Window, Selection),
    responses((status = 200, description = "A page", body = List<StoreFile>)))]
async fn list_store_files(
    session: Session,
    Path(BasePath { base }): Path<BasePath>,
    Query(window): Query<Window>,
    Query(selection): Query<Selection>,
) -> Reply<Json<List<StoreFile>>> {
    let mut cursor = match &window.after {
        Some(id) => session.document_if_any(&base, id).await?.map(|last| last.row_id.0.to_string()),
        None => None,
    };
    let mut files = Vec::new();
    loop {
        let page =
            session.documents(&base, Listing { limit: PAGE, cursor, ..Listing::default() }).await?;
        let read = page.documents.into_iter().map(|document| StoreFile::new(&base, document));
        files.extend(read.filter(|file| selection.admits(file)));
        cursor = page.next_cursor;
        if cursor.is_none() || files.len() > window.limit() {
            return Ok(List::cut(files, window.limit(), |file| &file.id));
        }
    }
}

/// Read a document's status.
#[utoipa::path(get, path = "/v1/vector_stores/{base}/files/{id}", params(ItemPath),
    responses((status = 200, description = "The document", body = StoreFile)))]
async fn get_store_file(session: Session, Path(path): Path<ItemPath>) -> Reply<impl IntoResponse> {
    let document = session.document(&path.base, &path.id).await?;
    Ok((POLL_AFTER, Json(StoreFile::new(&path.base, document))))
}

/// Replace a document's metadata.
#[utoipa::path(post, path = "/v1/vector_stores/{base}/files/{id}", params(ItemPath), request_body = Attributes,
    responses((status = 200, description = "The document", body = StoreFile)))]
async fn edit_store_file(
    session: Session,
    Path(path): Path<ItemPath>,
    JsonBody(new): JsonBody<Attributes>,
) -> Reply<Json<StoreFile>> {
    let edit = DocumentEdit {
        metadata: Some(new.attributes.unwrap_or_default()),
        ..DocumentEdit::default()
    };
    Ok(Json(StoreFile::new(&path.base, session.edit_document(&path.base, &path.id, edit).await?)))
}

/// Delete a document. A file goes with the last store that holds it.
#[utoipa::path(delete, path = "/v1/vector_stores/{base}/files/{id}", params(ItemPath),
    responses((status = 200, description = "Deleted", body = Deleted)))]
async fn detach_file(session: Session, Path(path): Path<ItemPath>) -> Reply<Json<Deleted>> {
    session.delete_document(&path.base, &path.id).await?;
    Ok(Deleted::new("vector_store.file.deleted", path.id))
}

/// Read a document's text, a chunk to a part.
#[utoipa::path(get, path = "/v1/vector_stores/{base}/files/{id}/content", params(ItemPath),
    responses((status = 200, description = "All of it", body = FileText)))]
async fn get_store_file_text(
    session: Session,
    Path(path): Path<ItemPath>,
) -> Reply<Json<FileText>> {
    let (mut data, mut cursor) = (Vec::new(), None);
    loop {
        let page = session.chunks(&path.base, &path.id, Paging { limit: PAGE, cursor }).await?;
        data.extend(page.chunks.into_iter().map(|chunk| chunk.text.into()));
        cursor = page.next_cursor;
        if cursor.is_none() {
            let object = "vector_store.file_content.page";
            return Ok(Json(FileText { object, data, has_more: false }));
        }
    }
}
