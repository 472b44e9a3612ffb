//! Putting many files in a vector store with one call.

use axum::Json;
use axum::response::IntoResponse;
use lorebase_catalog::{Counts, Document, FileBatch, Metadata, Status};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::list::{List, Sorting, Window};
use super::store_files::{Attachment, ItemPath, POLL_AFTER, Selection, StoreFile};
use super::stores::FileCounts;
use crate::http::Routes;
use crate::http::bases::BasePath;
use crate::http::extract::{JsonBody, Path, Query};
use crate::http::problem::Reply;
use crate::service::{FileToAttach, Session};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_file_batch))
        .routes(routes!(get_file_batch))
        .routes(routes!(list_batch_files))
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::NewFileBatch)]
struct NewBatch {
    file_ids: Option<Vec<String>>,
    /// For each of `file_ids`.
    attributes: Option<Metadata>,
    files: Option<Vec<Attachment>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::FileBatch)]
struct Batch {
    id: String,
    object: &'static str,
    created_at: i64,
    vector_store_id: String,
    status: &'static str,
    file_counts: FileCounts,
}

impl Batch {
    fn new(base: &str, (batch, documents): (FileBatch, Vec<Document>)) -> Json<Self> {
        let count = |status| documents.iter().filter(|each| each.status == status).count() as i64;
        let file_counts = FileCounts::from(Counts {
            queued: count(Status::Queued),
            processing: count(Status::Processing),
            ready: count(Status::Ready),
            failed: count(Status::Failed),
        });
        Json(Self {
            id: batch.id,
            object: "vector_store.files_batch",
            created_at: batch.created_at / 1_000,
            vector_store_id: base.into(),
            status: file_counts.status(),
            file_counts,
        })
    }
}

/// Put uploaded files in a store: all of them, or none.
#[utoipa::path(post, path = "/v1/vector_stores/{base}/file_batches", params(BasePath), request_body = NewBatch,
    responses((status = 200, description = "Stored durably, and queued", body = Batch)))]
async fn create_file_batch(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(NewBatch { file_ids, attributes, files }): JsonBody<NewBatch>,
) -> Reply<Json<Batch>> {
    // Checked before it is copied for each file.
    attributes.as_ref().map(Metadata::check).transpose()?;
    let alike = file_ids.into_iter().flatten();
    let alike = alike.map(|file_id| Attachment { file_id, attributes: attributes.clone() });
    let files = alike.chain(files.into_iter().flatten()).map(FileToAttach::from);
    let files: Vec<_> = files.take(FileToAttach::MOST_AT_ONCE + 1).collect();
    Ok(Batch::new(&path.base, session.attach_batch(&path.base, &files).await?))
}

/// Read how far a batch has come.
#[utoipa::path(get, path = "/v1/vector_stores/{base}/file_batches/{id}", params(ItemPath),
    responses((status = 200, description = "The batch", body = Batch)))]
async fn get_file_batch(session: Session, Path(path): Path<ItemPath>) -> Reply<impl IntoResponse> {
    Ok((POLL_AFTER, Batch::new(&path.base, session.batch(&path.base, &path.id).await?)))
}

/// List a batch's documents.
#[utoipa::path(get, path = "/v1/vector_stores/{base}/file_batches/{id}/files",
    params(ItemPath, Window, Sorting, Selection),
    responses((status = 200, description = "A page", body = List<StoreFile>)))]
async fn list_batch_files(
    session: Session,
    Path(path): Path<ItemPath>,
    Query(window): Query<Window>,
    Query(sorting): Query<Sorting>,
    Query(selection): Query<Selection>,
) -> Reply<Json<List<StoreFile>>> {
    let (_, documents) = session.batch(&path.base, &path.id).await?;
    let files = documents.into_iter().map(|document| StoreFile::new(&path.base, document));
    let files = files.filter(|file| selection.admits(file));
    Ok(window.page(sorting.apply(files.collect()), |file| &file.id))
}
