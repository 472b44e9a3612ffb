//! Bases as models: their list, their embeddings and their reranker.

use axum::Json;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lorebase_common::error::Code;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::list::List;
use super::unix_seconds;
use crate::http::Routes;
use crate::http::bases::BasePath;
use crate::http::extract::{JsonBody, Path};
use crate::http::problem::Reply;
use crate::service::{BaseView, Session};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_models))
        .routes(routes!(get_model))
        .routes(routes!(create_embeddings))
        .routes(routes!(rerank))
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Model)]
struct Model {
    id: String,
    object: &'static str,
    created: i64,
    owned_by: &'static str,
}

impl From<BaseView> for Model {
    fn from(base: BaseView) -> Self {
        let created = unix_seconds(&base.created_at);
        Self { id: base.name, object: "model", created, owned_by: "lorebase" }
    }
}

/// List the bases as models.
#[utoipa::path(get, path = "/v1/models", responses((status = 200, description = "All bases", body = List<Model>)))]
async fn list_models(session: Session) -> Reply<Json<List<Model>>> {
    let models = session.bases().await?.bases.into_iter().map(Model::from);
    Ok(List::cut(models.collect(), usize::MAX, |model| &model.id))
}

/// Read a base as a model.
#[utoipa::path(get, path = "/v1/models/{base}", params(BasePath),
    responses((status = 200, description = "The base", body = Model)))]
async fn get_model(session: Session, Path(path): Path<BasePath>) -> Reply<Json<Model>> {
    Ok(Json(session.base(&path.base).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(
    untagged,
    expecting = "give a text or a list of texts, not tokens (in LangChain, set check_embedding_ctx_length=False)"
)]
#[schema(as = openai::Texts)]
pub enum Texts {
    One(String),
    Many(Vec<String>),
}

impl From<Texts> for Vec<String> {
    fn from(texts: Texts) -> Self {
        match texts {
            Texts::One(text) => vec![text],
            Texts::Many(texts) => texts,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::EmbeddingRequest)]
struct EmbeddingRequest {
    /// The base whose embedding model to use.
    model: String,
    input: Texts,
    /// `float` by default, or `base64`.
    encoding_format: Option<String>,
    /// Must be the model's own.
    dimensions: Option<usize>,
    /// With `query`, the texts get the model's prefix for queries.
    input_type: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Embeddings)]
struct Embeddings {
    object: &'static str,
    model: String,
    data: Vec<Embedding>,
    #[schema(inline)]
    usage: Tokens,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Embedding)]
struct Embedding {
    object: &'static str,
    index: usize,
    #[schema(inline)]
    embedding: Vector,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum Vector {
    Floats(Vec<f32>),
    Base64(String),
}

#[derive(Serialize, ToSchema)]
struct Tokens {
    prompt_tokens: usize,
    total_tokens: usize,
}

/// Embed texts with a base's model.
#[utoipa::path(post, path = "/v1/embeddings", request_body = EmbeddingRequest,
    responses((status = 200, description = "Vectors of unit length", body = Embeddings)))]
async fn create_embeddings(
    session: Session,
    JsonBody(request): JsonBody<EmbeddingRequest>,
) -> Reply<Json<Embeddings>> {
    let EmbeddingRequest { model, input, encoding_format, dimensions, input_type } = request;
    let encode = match encoding_format.as_deref() {
        None | Some("float") => Vector::Floats,
        Some("base64") => |vector: Vec<f32>| {
            let bytes: Vec<_> = vector.into_iter().flat_map(f32::to_le_bytes).collect();
            Vector::Base64(STANDARD.encode(bytes))
        },
        _ => {
            return Err(Code::InvalidRequest
                .because("`encoding_format` is `float` or `base64`")
                .into());
        }
    };
    let are_queries = input_type.is_some_and(|kind| kind == "query");
    let (vectors, tokens) = session.embed_texts(&model, input.into(), are_queries).await?;
    let own = vectors.first().map_or(0, Vec::len);
    if dimensions.is_some_and(|wanted| wanted != own) {
        return Err(Code::InvalidRequest
            .because(format!("this model's vectors have {own} `dimensions`; ask for those"))
            .into());
    }
    let data = vectors.into_iter().map(encode).enumerate();
    let data = data.map(|(index, embedding)| Embedding { object: "embedding", index, embedding });
    let usage = Tokens { prompt_tokens: tokens, total_tokens: tokens };
    Ok(Json(Embeddings { object: "list", model, data: data.collect(), usage }))
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::RerankRequest)]
struct RerankRequest {
    /// The base whose reranker to use.
    model: String,
    query: String,
    documents: Vec<Passage>,
    top_n: Option<usize>,
    return_documents: Option<bool>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a text, or an object with `text`")]
#[schema(as = openai::Passage)]
enum Passage {
    Bare(String),
    Wrapped { text: String },
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Reranked)]
struct Reranked {
    model: String,
    results: Vec<Relevance>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Relevance)]
struct Relevance {
    index: usize,
    /// In 0–1.
    relevance_score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    document: Option<Passage>,
}

/// Order texts with a base's reranker, in the shape of Cohere and Jina.
#[utoipa::path(post, path = "/v1/rerank", request_body = RerankRequest,
    responses((status = 200, description = "Best first", body = Reranked)))]
async fn rerank(
    session: Session,
    JsonBody(request): JsonBody<RerankRequest>,
) -> Reply<Json<Reranked>> {
    let RerankRequest { model, query, documents, top_n, return_documents } = request;
    let texts: Vec<_> = documents
        .into_iter()
        .map(|(Passage::Bare(text) | Passage::Wrapped { text })| text)
        .collect();
    let scores = session.rerank_texts(&model, &query, texts.clone()).await?;
    let results = scores.into_iter().zip(texts).enumerate().map(|(index, (score, text))| {
        let document = (return_documents == Some(true)).then_some(Passage::Wrapped { text });
        Relevance { index, relevance_score: score, document }
    });
    let mut results: Vec<_> = results.collect();
    results.sort_by(|one, other| other.relevance_score.total_cmp(&one.relevance_score));
    results.truncate(top_n.unwrap_or(usize::MAX));
    Ok(Json(Reranked { model, results }))
}
