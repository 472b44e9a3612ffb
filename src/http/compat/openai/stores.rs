//! Bases as vector stores.

use std::collections::BTreeMap;

use axum::Json;
use lorebase_catalog::{Counts, StoreLabel};
use lorebase_common::error::Code;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::list::{List, Sorting, Window};
use super::{Deleted, unix_seconds};
use crate::http::Routes;
use crate::http::bases::BasePath;
use crate::http::extract::{JsonBody, Path, Query};
use crate::http::problem::Reply;
use crate::service::{FileToAttach, NewBase, Session, Store};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_vector_store, list_vector_stores))
        .routes(routes!(get_vector_store, delete_vector_store))
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::NewVectorStore)]
struct NewStore {
    /// The base's name, which is the store's id, follows from it.
    name: Option<String>,
    metadata: Option<BTreeMap<String, String>>,
    file_ids: Option<Vec<String>>,
    /// `{type: "auto"}`, or `{type: "static", static: {max_chunk_size_tokens, chunk_overlap_tokens}}`.
    #[schema(value_type = Option<Object>)]
    chunking_strategy: Option<Value>,
    /// Refused: a base never expires.
    #[schema(value_type = Option<Object>)]
    expires_after: Option<Value>,
    /// As for a base.
    profile: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::VectorStore)]
struct VectorStore {
    /// The base's name.
    id: String,
    object: &'static str,
    created_at: i64,
    name: String,
    metadata: BTreeMap<String, String>,
    status: &'static str,
    usage_bytes: i64,
    file_counts: FileCounts,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::FileCounts)]
pub struct FileCounts {
    in_progress: i64,
    completed: i64,
    failed: i64,
    cancelled: i64,
    total: i64,
}

impl From<Counts> for FileCounts {
    fn from(Counts { queued, processing, ready, failed }: Counts) -> Self {
        let in_progress = queued + processing;
        let total = in_progress + ready + failed;
        Self { in_progress, completed: ready, failed, cancelled: 0, total }
    }
}

impl FileCounts {
    pub fn status(&self) -> &'static str {
        if self.in_progress > 0 { "in_progress" } else { "completed" }
    }
}

impl From<Store> for VectorStore {
    fn from(Store { base, label, bytes }: Store) -> Self {
        let file_counts = FileCounts::from(base.documents);
        Self {
            object: "vector_store",
            created_at: unix_seconds(&base.created_at),
            name: label.name.unwrap_or_else(|| base.name.clone()),
            id: base.name,
            metadata: label.metadata,
            status: file_counts.status(),
            usage_bytes: bytes,
            file_counts,
        }
    }
}

/// Create a base as a vector store.
#[utoipa::path(post, path = "/v1/vector_stores", request_body = NewStore,
    responses((status = 200, description = "Created", body = VectorStore)))]
async fn create_vector_store(
    session: Session,
    JsonBody(new): JsonBody<NewStore>,
) -> Reply<Json<VectorStore>> {
    if new.expires_after.is_some() {
        return Err(Code::InvalidRequest
            .because("a store never expires; leave out `expires_after`, and delete it when done")
            .into());
    }
    let chunking = new.chunking_strategy.unwrap_or_default();
    let tokens = |field: &str| chunking["static"][field].as_u64().map(|tokens| tokens as usize);
    let base = |name| NewBase {
        name,
        profile: new.profile.clone(),
        chunk_tokens: tokens("max_chunk_size_tokens"),
        chunk_overlap: tokens("chunk_overlap_tokens"),
        ..NewBase::default()
    };
    let label = StoreLabel { name: new.name, metadata: new.metadata.unwrap_or_default() };
    let files = new.file_ids.into_iter().flatten();
    let files: Vec<_> = files.map(|file_id| FileToAttach { file_id, metadata: None }).collect();
    Ok(Json(session.create_store(label, base, &files).await?.into()))
}

/// List the bases as vector stores.
#[utoipa::path(get, path = "/v1/vector_stores", params(Window, Sorting),
    responses((status = 200, description = "A page", body = List<VectorStore>)))]
async fn list_vector_stores(
    session: Session,
    Query(window): Query<Window>,
    Query(sorting): Query<Sorting>,
) -> Reply<Json<List<VectorStore>>> {
    let (mut bases, mut stores) = (session.bases().await?.bases, Vec::new());
    bases.sort_by(|one, other| one.created_at.cmp(&other.created_at));
    for base in bases {
        match session.store(&base.name).await {
            Err(error) if error.code == Code::BaseNotFound => {}
            store => stores.push(VectorStore::from(store?)),
        }
    }
    Ok(window.page(sorting.apply(stores), |store| &store.id))
}

/// Read a base as a vector store.
#[utoipa::path(get, path = "/v1/vector_stores/{base}", params(BasePath),
    responses((status = 200, description = "The store", body = VectorStore)))]
async fn get_vector_store(
    session: Session,
    Path(path): Path<BasePath>,
) -> Reply<Json<VectorStore>> {
    Ok(Json(session.store(&path.base).await?.into()))
}

/// Delete a base and all of its documents.
#[utoipa::path(delete, path = "/v1/vector_stores/{base}", params(BasePath),
    responses((status = 200, description = "Deleted", body = Deleted)))]
async fn delete_vector_store(session: Session, Path(path): Path<BasePath>) -> Reply<Json<Deleted>> {
    session.delete_base(&path.base).await?;
    Ok(Deleted::new("vector_store.deleted", path.base))
}
