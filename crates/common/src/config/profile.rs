//! A profile: an embedding model, a reranker, and the constants that depend on them.

use serde::Deserialize;

use super::Secret;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub embedding: EmbeddingSpec,
    pub reranker: Option<RerankSpec>,
    /// The hub name or folder of a model that tells whether one English text follows from another.
    pub inference_model: String,
    /// The size of a new base's chunks.
    pub chunk_tokens: usize,
    /// The most that keywords count in fusion. The stronger the embedder, the lower it can be.
    pub keyword_weight: f32,
    /// How many of the reranker's logits the whole range of fused scores is worth.
    pub fusion_logits: f32,
    /// How many passages may be reranked when the recalls agree. It also sets how much of them a search reads.
    pub rerank_depth: usize,
    /// The logit at which a passage starts to bear on a question. The higher it is, the more is refused.
    pub refuse_below: f32,
    /// The logit at which a quote starts to speak for a sentence. The higher it is, the less is verified.
    pub support_from: f32,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            embedding: EmbeddingSpec::default(),
            reranker: None,
            inference_model: String::new(),
            chunk_tokens: 256,
            keyword_weight: 0.5,
            fusion_logits: 8.0,
            rerank_depth: 10,
            refuse_below: -1.0,
            support_from: 0.0,
        }
    }
}

impl Profile {
    /// It is a cross-encoder, and runs as a built-in reranker does.
    pub fn inference(&self) -> Option<RerankSpec> {
        let model = self.inference_model.clone();
        (!model.is_empty()).then(|| RerankSpec { model, ..RerankSpec::default() })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EmbeddingSpec {
    pub provider: EmbeddingProvider,
    /// A name on the model hub, a folder, or the name that a server knows.
    pub model: String,
    pub pooling: Option<Pooling>,
    pub query_prefix: String,
    pub passage_prefix: String,
    pub dimension: Option<usize>,
    pub onnx_file: String,
    pub url: Option<String>,
    pub api_key: Option<Secret>,
    /// The hub name or folder of a remote model's tokenizer. Without it, tokens are estimated.
    pub tokenizer: Option<String>,
    pub max_tokens: usize,
    pub batch: usize,
    pub timeout_s: u64,
}

impl Default for EmbeddingSpec {
    fn default() -> Self {
        Self {
            provider: EmbeddingProvider::Builtin,
            model: String::new(),
            pooling: None,
            query_prefix: String::new(),
            passage_prefix: String::new(),
            dimension: None,
            onnx_file: "onnx/model.onnx".into(),
            url: None,
            api_key: None,
            tokenizer: None,
            max_tokens: 512,
            batch: 10,
            timeout_s: 60,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EmbeddingProvider {
    Builtin,
    Onnx,
    Openai,
    Ollama,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    Mean,
    Cls,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RerankSpec {
    pub provider: RerankProvider,
    pub model: String,
    pub onnx_file: String,
    pub url: Option<String>,
    pub api_key: Option<Secret>,
    /// Whether a Cohere-style server returns logits rather than scores in 0–1.
    pub logits: bool,
    /// Whether it returns cosines, as Jina's version 3 is known to.
    pub cosines: Option<bool>,
    pub batch: usize,
    pub timeout_s: u64,
}

impl Default for RerankSpec {
    fn default() -> Self {
        Self {
            provider: RerankProvider::Builtin,
            model: String::new(),
            onnx_file: "onnx/model.onnx".into(),
            url: None,
            api_key: None,
            logits: false,
            cosines: None,
            batch: 32,
            timeout_s: 20,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RerankProvider {
    Builtin,
    Onnx,
    Cohere,
    Tei,
}
