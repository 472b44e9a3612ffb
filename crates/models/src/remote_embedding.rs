//! Embeddings from an OpenAI-compatible server or from Ollama.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use lorebase_common::config::{EmbeddingProvider, EmbeddingSpec};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::Result;
use lorebase_encoder::Tokenizer;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;

use super::builtin::unusable;
use super::embedding::Embedder;
use super::remote::Endpoint;

const CALLS_AT_ONCE: usize = 4;
/// Room for a server's special tokens.
const RESERVED_TOKENS: usize = 4;

pub struct RemoteEmbedder {
    spec: EmbeddingSpec,
    endpoint: Endpoint,
    tokenizer: Option<Arc<Tokenizer>>,
    background_calls: Semaphore,
}

#[derive(Deserialize)]
struct OpenAiReply {
    data: Vec<OpenAiVector>,
}

#[derive(Deserialize)]
struct OpenAiVector {
    index: Option<usize>,
    embedding: Vec<f32>,
}

#[derive(Deserialize)]
struct OllamaReply {
    embeddings: Vec<Vec<f32>>,
}

impl RemoteEmbedder {
    pub fn new(spec: &EmbeddingSpec, tokenizer_folder: Option<&Path>) -> Result<Self> {
        let route =
            if spec.provider == EmbeddingProvider::Ollama { "/api/embed" } else { "/embeddings" };
        let url = spec.url.as_deref().unwrap_or_default();
        Ok(Self {
            endpoint: Endpoint::new(
                "the embedding server",
                url,
                route,
                spec.api_key.clone(),
                spec.timeout_s,
            ),
            tokenizer: tokenizer_folder.map(Tokenizer::load).transpose().map_err(unusable)?,
            background_calls: Semaphore::new(CALLS_AT_ONCE),
            spec: spec.clone(),
        })
    }

    async fn embed_all(
        &self,
        texts: &[String],
        urgency: Urgency,
        may_cut: bool,
    ) -> Result<Vec<Vec<f32>>> {
        let batches =
            texts.chunks(self.spec.batch).map(|texts| self.embed_batch(texts, urgency, may_cut));
        Ok(try_join_all(batches).await?.into_iter().flatten().collect())
    }

    async fn embed_batch(
        &self,
        texts: &[String],
        urgency: Urgency,
        may_cut: bool,
    ) -> Result<Vec<Vec<f32>>> {
        let is_background = urgency == Urgency::Background;
        let _turn = if is_background { self.background_calls.acquire().await.ok() } else { None };
        let mut body = json!({ "model": self.spec.model, "input": texts });
        let vectors: Vec<_> = if self.spec.provider == EmbeddingProvider::Ollama {
            body["truncate"] = json!(may_cut);
            self.endpoint.post_json::<OllamaReply>(&body, urgency).await?.embeddings
        } else {
            let mut data = self.endpoint.post_json::<OpenAiReply>(&body, urgency).await?.data;
            data.sort_by_key(|vector| vector.index);
            data.into_iter().map(|vector| vector.embedding).collect()
        };
        if vectors.len() != texts.len() {
            return Err(self.endpoint.error(&format!(
                "gave {} vectors for {} texts",
                vectors.len(),
                texts.len()
            )));
        }
        Ok(vectors)
    }
}

#[async_trait]
impl Embedder for RemoteEmbedder {
    fn identity(&self) -> &str {
        &self.spec.model
    }

    fn max_tokens(&self) -> usize {
        self.spec.max_tokens - RESERVED_TOKENS
    }

    // Three bytes a token is one token a Chinese character, and errs high for English.
    fn count_tokens(&self, text: &str) -> usize {
        self.tokenizer.as_ref().map_or(text.len().div_ceil(3), |tokenizer| tokenizer.count(text))
    }

    async fn embed(&self, texts: Vec<String>, urgency: Urgency) -> Result<Vec<Vec<f32>>> {
        // Ollama cuts long input silently unless told not to, and no chunk may be cut unseen.
        self.embed_all(&texts, urgency, urgency == Urgency::Question).await
    }

    async fn embed_cut(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        self.embed_all(&texts, Urgency::Background, true).await
    }
}
