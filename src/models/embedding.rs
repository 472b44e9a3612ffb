//! The contract of an embedding model, and the checks that every one of them passes through.

use async_trait::async_trait;

use crate::config::EmbeddingSpec;
use crate::cpu::Urgency;
use crate::error::{Code, Result};

#[async_trait]
pub trait Embedder: Send + Sync {
    /// Text that differs between any two models whose vectors must not meet.
    fn identity(&self) -> &str;
    /// The most tokens of text that it reads.
    fn max_tokens(&self) -> usize;
    fn count_tokens(&self, text: &str) -> usize;
    /// One vector a text, in order.
    async fn embed(&self, texts: Vec<String>, urgency: Urgency) -> Result<Vec<Vec<f32>>>;
}

/// An embedder with its prefixes. Its vectors are finite, of one dimension and of unit length.
pub struct EmbeddingModel {
    embedder: Box<dyn Embedder>,
    spec: EmbeddingSpec,
    fingerprint: String,
}

impl EmbeddingModel {
    pub(super) fn new(embedder: Box<dyn Embedder>, spec: EmbeddingSpec) -> Self {
        // Bases store this hash, so what goes into it is a stored format.
        let parts = [embedder.identity(), &spec.passage_prefix].join("\0");
        Self {
            fingerprint: blake3::hash(parts.as_bytes()).to_hex()[..32].to_owned(),
            embedder,
            spec,
        }
    }

    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// The most tokens that a passage can have without being cut.
    pub fn max_passage_tokens(&self) -> usize {
        self.embedder.max_tokens().saturating_sub(self.count_tokens(&self.spec.passage_prefix))
    }

    pub fn count_tokens(&self, text: &str) -> usize {
        self.embedder.count_tokens(text)
    }

    pub async fn embed_query(&self, query: &str) -> Result<Vec<f32>> {
        let mut vectors = self.embed(&self.spec.query_prefix, &[query], Urgency::Question).await?;
        Ok(vectors.remove(0))
    }

    pub async fn embed_passages(&self, passages: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.embed(&self.spec.passage_prefix, passages, Urgency::Background).await
    }

    async fn embed(&self, prefix: &str, texts: &[&str], urgency: Urgency) -> Result<Vec<Vec<f32>>> {
        let refuse = |fault: String| {
            Err(Code::ModelUnavailable
                .because(format!("the embedding model {} gave {fault}", self.spec.model)))
        };
        let mut vectors = self
            .embedder
            .embed(texts.iter().map(|text| format!("{prefix}{text}")).collect(), urgency)
            .await?;
        if vectors.len() != texts.len() {
            return refuse(format!("{} vectors for {} texts", vectors.len(), texts.len()));
        }
        let dimension = self.spec.dimension.or(vectors.first().map(Vec::len)).unwrap_or_default();
        for vector in &mut vectors {
            if vector.len() != dimension {
                return refuse(format!(
                    "a vector of dimension {} in place of {dimension}",
                    vector.len()
                ));
            }
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
            if !length.is_normal() {
                return refuse("a vector that is zero or holds a NaN or an infinity".into());
            }
            vector.iter_mut().for_each(|value| *value /= length);
        }
        Ok(vectors)
    }
}

/// A hash of the files' contents, read without holding them in memory.
pub(super) fn hash_files(files: &[std::path::PathBuf]) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for file in files {
        hasher.update_reader(fs_err::File::open(file)?)?;
    }
    Ok(hasher.finalize().to_string())
}
