//! Reranking by a Cohere-style server or by Text Embeddings Inference.

use async_trait::async_trait;
use futures::future::try_join_all;
use lorebase_common::config::{RerankProvider, RerankSpec};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::Result;
use serde::Deserialize;
use serde_json::json;

use super::remote::Endpoint;
use super::rerank::Reranker;

/// Jina's third version gives a passage on another subject less than this, and one that answers some tenths more.
const NEUTRAL_COSINE: f64 = 0.1;
const LOGITS_A_COSINE: f64 = 30.0;

pub struct RemoteReranker {
    spec: RerankSpec,
    endpoint: Endpoint,
}

#[derive(Deserialize)]
struct CohereReply {
    results: Vec<Scored>,
}

#[derive(Deserialize)]
struct Scored {
    index: usize,
    #[serde(alias = "relevance_score")]
    score: f64,
}

impl RemoteReranker {
    pub fn new(spec: RerankSpec) -> Self {
        let (url, route) = route_of(spec.url.as_deref().unwrap_or_default());
        let endpoint =
            Endpoint::new("the rerank server", &url, route, spec.api_key.clone(), spec.timeout_s);
        Self { spec, endpoint }
    }

    async fn score_batch(&self, query: &str, passages: &[String]) -> Result<Vec<f32>> {
        let is_tei = self.spec.provider == RerankProvider::Tei;
        let mut results: Vec<Scored> = if is_tei {
            let body =
                json!({ "query": query, "texts": passages, "raw_scores": true, "truncate": true });
            self.endpoint.post_json(&body, Urgency::Question).await?
        } else {
            let body = json!({ "model": self.spec.model, "query": query, "documents": passages, "top_n": passages.len() });
            self.endpoint.post_json::<CohereReply>(&body, Urgency::Question).await?.results
        };
        results.sort_by_key(|result| result.index);
        if !results.iter().map(|result| result.index).eq(0..passages.len()) {
            return Err(self.endpoint.error("did not score each passage once"));
        }
        results.into_iter().map(|result| self.logit(result.score)).collect()
    }

    fn logit(&self, score: f64) -> Result<f32> {
        let RerankSpec { provider, model, logits, cosines, .. } = &self.spec;
        if cosines.unwrap_or_else(|| model.to_lowercase().contains("jina-reranker-v3")) {
            return Ok(((score - NEUTRAL_COSINE) * LOGITS_A_COSINE) as f32);
        }
        match score {
            _ if *logits || *provider == RerankProvider::Tei => Ok(score as f32),
            0.0..=1.0 => Ok(logit_of(score)),
            _ => Err(self.endpoint.error(
                "gave a score outside 0–1; in the profile, set `reranker.cosines = true` if its scores \
                 lie between −1 and 1, and else `reranker.logits = true`",
            )),
        }
    }
}

/// DashScope reranks at `/compatible-api/v1/reranks`, beside the address of its other models.
fn route_of(url: &str) -> (String, &'static str) {
    let url = url.replace("/compatible-mode/", "/compatible-api/");
    let route = if url.contains("/compatible-api/") || url.contains("/reranks") {
        "/reranks"
    } else {
        "/rerank"
    };
    (url, route)
}

#[async_trait]
impl Reranker for RemoteReranker {
    async fn score(&self, query: &str, passages: Vec<String>) -> Result<Vec<f32>> {
        let batches =
            passages.chunks(self.spec.batch).map(|passages| self.score_batch(query, passages));
        Ok(try_join_all(batches).await?.concat())
    }
}

fn logit_of(probability: f64) -> f32 {
    let probability = probability.clamp(1e-7, 1.0 - 1e-7);
    (probability / (1.0 - probability)).ln() as f32
}
