//! ONNX models through `fastembed`, with ONNX Runtime loaded at run time.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use fastembed::{
    InitOptionsUserDefined, RerankInitOptionsUserDefined, TextEmbedding, TextRerank,
    TokenizerFiles, UserDefinedEmbeddingModel, UserDefinedRerankingModel,
};
use lorebase_common::config::{EmbeddingSpec, Pooling, RerankSpec};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_encoder::Tokenizer;
use ort::environment::Environment;
use parking_lot::Mutex;

use super::builtin::unusable;
use super::embedding::{Embedder, hash_files};
use super::rerank::Reranker;

const SPECIAL_TOKENS: usize = 2;

pub fn files(onnx_file: &str) -> [&str; 5] {
    ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", onnx_file]
}

pub struct OnnxEmbedder {
    session: Arc<Mutex<TextEmbedding>>,
    tokenizer: Arc<Tokenizer>,
    max_tokens: usize,
    identity: String,
}

impl OnnxEmbedder {
    pub fn load(folder: &Path, spec: &EmbeddingSpec, runtime: Option<&Path>) -> Result<Self> {
        let environment = load_runtime(runtime)?;
        let weights = folder.join(&spec.onnx_file);
        let (pooling, pooling_name) = match spec.pooling {
            Some(Pooling::Cls) => (fastembed::Pooling::Cls, "cls"),
            Some(Pooling::Mean) | None => (fastembed::Pooling::Mean, "mean"),
        };
        let model = UserDefinedEmbeddingModel::new(read(&weights)?, tokenizer_files(folder)?)
            .with_pooling(pooling);
        let options = InitOptionsUserDefined::new()
            .with_environment(environment)
            .with_max_length(spec.max_tokens);
        let session = TextEmbedding::try_new_from_user_defined(model, options).map_err(unusable)?;
        let max_length =
            session.tokenizer.get_truncation().map_or(spec.max_tokens, |cut| cut.max_length);
        Ok(Self {
            session: Arc::new(Mutex::new(session)),
            tokenizer: Tokenizer::load(folder).map_err(unusable)?,
            max_tokens: max_length.saturating_sub(SPECIAL_TOKENS),
            identity: format!(
                "{} {pooling_name}",
                hash_files(&[weights, folder.join("tokenizer.json")])?
            ),
        })
    }
}

#[async_trait]
impl Embedder for OnnxEmbedder {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn max_tokens(&self) -> usize {
        self.max_tokens
    }

    fn count_tokens(&self, text: &str) -> usize {
        self.tokenizer.count(text)
    }

    // One text at a time: nothing is padded, and a question waits for the session only briefly.
    async fn embed(&self, texts: Vec<String>, urgency: Urgency) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(texts.len());
        for text in texts {
            let session = self.session.clone();
            vectors.extend(
                cpu::run(urgency, move || session.lock().embed([text], None))
                    .await?
                    .map_err(unusable)?,
            );
        }
        Ok(vectors)
    }
}

pub struct OnnxReranker(Arc<Mutex<TextRerank>>);

impl OnnxReranker {
    pub fn load(folder: &Path, spec: &RerankSpec, runtime: Option<&Path>) -> Result<Self> {
        let environment = load_runtime(runtime)?;
        let model =
            UserDefinedRerankingModel::new(folder.join(&spec.onnx_file), tokenizer_files(folder)?);
        let session = TextRerank::try_new_from_user_defined(
            model,
            RerankInitOptionsUserDefined::new().with_environment(environment),
        );
        Ok(Self(Arc::new(Mutex::new(session.map_err(unusable)?))))
    }
}

#[async_trait]
impl Reranker for OnnxReranker {
    async fn score(&self, query: &str, passages: Vec<String>) -> Result<Vec<f32>> {
        let (session, query) = (self.0.clone(), query.to_owned());
        let rerank = move || session.lock().rerank(query, passages, false, Some(1));
        let mut results = cpu::run(Urgency::Question, rerank).await?.map_err(unusable)?;
        results.sort_by_key(|result| result.index);
        Ok(results.into_iter().map(|result| result.score).collect())
    }
}

/// Without `init_from` first, `ort` panics when the library is missing. A process has one environment.
fn load_runtime(library: Option<&Path>) -> Result<Environment> {
    static LOADED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut loaded = LOADED.lock();
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    let default =
        format!("{}onnxruntime{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    let builder = ort::init_from(library.unwrap_or(Path::new(&default))).map_err(|error| {
        Code::ModelUnavailable.because(format!(
            "ONNX Runtime could not be loaded ({error}); set `onnx_runtime` to its shared library"
        ))
    })?;
    Ok(loaded.insert(builder.with_telemetry(false).build().map_err(unusable)?).clone())
}

fn tokenizer_files(folder: &Path) -> Result<TokenizerFiles> {
    Ok(TokenizerFiles {
        tokenizer_file: read(&folder.join("tokenizer.json"))?,
        config_file: read(&folder.join("config.json"))?,
        special_tokens_map_file: read(&folder.join("special_tokens_map.json"))?,
        tokenizer_config_file: read(&folder.join("tokenizer_config.json"))?,
    })
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs_err::read(file).map_err(unusable)
}
