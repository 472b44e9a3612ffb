//! Searching a vector store.

use axum::Json;
use lorebase_catalog::Metadata;
use lorebase_search::{Place, SearchRequest};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::TextPart;
use super::models::Texts;
use crate::http::Routes;
use crate::http::bases::BasePath;
use crate::http::extract::{JsonBody, Path};
use crate::http::problem::Reply;
use crate::service::Session;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(search_vector_store))
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::Search)]
struct Search {
    /// Several are searched for as one.
    query: Texts,
    #[schema(minimum = 1)]
    max_num_results: Option<usize>,
    #[schema(value_type = Option<Object>)]
    filters: Option<Value>,
    ranking_options: Option<Ranking>,
}

#[derive(Default, Deserialize, ToSchema)]
#[schema(as = openai::Ranking)]
struct Ranking {
    /// `none` skips the reranker.
    ranker: Option<String>,
    #[schema(minimum = 0, maximum = 1)]
    score_threshold: Option<f32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::SearchResults)]
struct Results {
    object: &'static str,
    search_query: Vec<String>,
    data: Vec<Found>,
    has_more: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::SearchResult)]
struct Found {
    /// The document's id.
    file_id: String,
    filename: String,
    score: f32,
    attributes: Metadata,
    content: Vec<TextPart>,
    chunk_id: String,
    #[serde(flatten)]
    place: Place,
}

/// Find the passages that best match a query.
#[utoipa::path(post, path = "/v1/vector_stores/{base}/search", params(BasePath), request_body = Search,
    responses((status = 200, description = "Hits, best first", body = Results)))]
async fn search_vector_store(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(search): JsonBody<Search>,
) -> Reply<Json<Results>> {
    let (search_query, ranking) =
        (Vec::from(search.query), search.ranking_options.unwrap_or_default());
    let request = SearchRequest {
        query: search_query.join(" "),
        top_k: search.max_num_results,
        filter: search.filters,
        rerank: Some(ranking.ranker.as_deref() != Some("none")),
        min_score: ranking.score_threshold,
        ..SearchRequest::default()
    };
    let mut data = Vec::new();
    for hit in session.search(&path.base, request).await?.results {
        let document = session.document_if_any(&path.base, &hit.document_id).await?;
        data.push(Found {
            filename: document.and_then(|document| document.file_name).unwrap_or(hit.title),
            file_id: hit.document_id,
            score: hit.score,
            attributes: hit.metadata,
            content: vec![hit.text.into()],
            chunk_id: hit.chunk_id,
            place: hit.place,
        });
    }
    let object = "vector_store.search_results.page";
    Ok(Json(Results { object, search_query, data, has_more: false }))
}
