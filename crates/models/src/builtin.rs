//! Models that run on the built-in encoder, one text a thread.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use lorebase_common::config::{EmbeddingSpec, Pooling};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Error, Result};
use lorebase_encoder as encoder;

use super::embedding::{Embedder, hash_files};
use super::rerank::Reranker;

pub const FILES: &[&str] = &["config.json", "tokenizer.json", "model.safetensors"];
pub const OPTIONAL_FILES: &[&str] = &[
    "1_Pooling/config.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
];

pub struct BuiltinEmbedder {
    model: Arc<encoder::Embedder>,
    identity: String,
}

impl BuiltinEmbedder {
    pub fn load(folder: &Path, spec: &EmbeddingSpec) -> Result<Self> {
        let pooling = spec.pooling.map(|pooling| match pooling {
            Pooling::Mean => encoder::Pooling::Mean,
            Pooling::Cls => encoder::Pooling::Cls,
        });
        let model =
            encoder::Embedder::load(folder, encoder::Precision::Int8, pooling).map_err(unusable)?;
        let weights =
            hash_files(&[folder.join("model.safetensors"), folder.join("tokenizer.json")])?;
        let pooling = match model.pooling() {
            encoder::Pooling::Mean => "mean",
            encoder::Pooling::Cls => "cls",
        };
        Ok(Self { model: Arc::new(model), identity: format!("{weights} {pooling}") })
    }
}

#[async_trait]
impl Embedder for BuiltinEmbedder {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn max_tokens(&self) -> usize {
        self.model.max_tokens()
    }

    fn count_tokens(&self, text: &str) -> usize {
        self.model.tokenizer().count(text)
    }

    async fn embed(&self, texts: Vec<String>, urgency: Urgency) -> Result<Vec<Vec<f32>>> {
        let model = self.model.clone();
        on_every_core(texts, urgency, move |text| model.embed(text)).await
    }
}

pub struct BuiltinReranker(Arc<encoder::CrossEncoder>);

impl BuiltinReranker {
    pub fn load(folder: &Path) -> Result<Self> {
        Ok(Self(Arc::new(
            encoder::CrossEncoder::load(folder, encoder::Precision::Int8).map_err(unusable)?,
        )))
    }
}

#[async_trait]
impl Reranker for BuiltinReranker {
    async fn score(&self, query: &str, passages: Vec<String>) -> Result<Vec<f32>> {
        let (model, query) = (self.0.clone(), Arc::<str>::from(query));
        on_every_core(passages, Urgency::Question, move |passage| model.score(&query, passage))
            .await
    }

    fn cost(&self, text: &str) -> usize {
        self.0.count_tokens(text)
    }
}

/// Queues only a few texts at a time, so that callers take turns.
async fn on_every_core<T: Send + 'static>(
    texts: Vec<String>,
    urgency: Urgency,
    infer: impl Fn(&str) -> Result<T, encoder::Error> + Clone + Send + 'static,
) -> Result<Vec<T>> {
    let tasks = stream::iter(texts).map(move |text| {
        let infer = infer.clone();
        async move { cpu::run(urgency, move || infer(&text)).await?.map_err(unusable) }
    });
    tasks.buffered(2 * cpu::cores()).try_collect().await
}

pub(super) fn unusable(error: impl std::fmt::Display) -> Error {
    Code::ModelUnavailable.because(format!("a model cannot be used: {error}"))
}
