//! Dify's external knowledge API.

mod conditions;

use axum::Json;
use lorebase_catalog::Metadata;
use lorebase_search::{Hit, SearchRequest};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::http::Routes;
use crate::http::extract::JsonBody;
use crate::http::problem::Reply;
use crate::service::Session;
use conditions::Conditions;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(retrieve_for_dify))
}

#[derive(Deserialize, ToSchema)]
#[schema(as = dify::Retrieval)]
struct Retrieval {
    /// The base's name.
    knowledge_id: String,
    query: String,
    retrieval_setting: Option<Setting>,
    metadata_condition: Option<Conditions>,
}

#[derive(Default, Deserialize, ToSchema)]
#[schema(as = dify::Setting)]
struct Setting {
    #[schema(minimum = 1)]
    top_k: Option<usize>,
    #[schema(minimum = 0, maximum = 1)]
    score_threshold: Option<f32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = dify::Records)]
struct Records {
    records: Vec<Record>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = dify::Record)]
struct Record {
    content: String,
    score: f32,
    title: String,
    /// The document's own, with `document_id`, `chunk_id` and any `page`.
    metadata: Metadata,
}

impl From<Hit> for Record {
    fn from(
        Hit { document_id, chunk_id, title, text, place, mut metadata, score, .. }: Hit,
    ) -> Self {
        metadata.0.insert("document_id".into(), json!(document_id));
        metadata.0.insert("chunk_id".into(), json!(chunk_id));
        metadata.0.extend(place.page.map(|page| ("page".into(), json!(page))));
        Self { content: text, score, title, metadata }
    }
}

/// Search a base for Dify.
#[utoipa::path(post, path = "/dify/retrieval", request_body = Retrieval,
    responses((status = 200, description = "Hits, best first", body = Records)))]
async fn retrieve_for_dify(
    session: Session,
    JsonBody(retrieval): JsonBody<Retrieval>,
) -> Reply<Json<Records>> {
    let Retrieval { knowledge_id: base, query, retrieval_setting, metadata_condition } = retrieval;
    // This is how Dify tries an endpoint before it saves it.
    if base.is_empty() && query.is_empty() {
        return Ok(Json(Records { records: Vec::new() }));
    }
    let Setting { top_k, score_threshold: min_score } = retrieval_setting.unwrap_or_default();
    let filter = metadata_condition.unwrap_or_default().filter(&session, &base).await?;
    let request = SearchRequest { query, top_k, min_score, filter, ..SearchRequest::default() };
    let hits = session.search(&base, request).await?.results;
    Ok(Json(Records { records: hits.into_iter().map(Record::from).collect() }))
}
