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
        let url = spec.url.as_deref().unwrap_or_default();
        let endpoint = Endpoint::new(
            "the rerank server",
            url,
            "/rerank",
            spec.api_key.clone(),
            spec.timeout_s,
        );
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
        let scores = results.into_iter().map(|result| result.score);
        if is_tei || self.spec.logits {
            return Ok(scores.map(|logit| logit as f32).collect());
        }
        let outside = || {
            self.endpoint
                .error("gave a score outside 0–1; set `reranker.logits = true` in the profile")
        };
        scores
            .map(|score| (0.0..=1.0).contains(&score).then(|| logit_of(score)).ok_or_else(outside))
            .collect()
    }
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
