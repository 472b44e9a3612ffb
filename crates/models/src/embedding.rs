//! The contract of an embedding model, and the checks that every one of them passes through.

use async_trait::async_trait;
use lorebase_catalog::ModelIdentity;
use lorebase_common::config::EmbeddingSpec;
use lorebase_common::cpu::Urgency;
use lorebase_common::error::{Code, Result};

/// A remote model is known by its vectors for these. Bases store them, so the texts are a stored format.
const PROBES: [&str; 3] = [
    "Quiet owls hum at 7:30. 月光照着湖面。",
    "Amber lichen spreads over basalt.",
    "远处的山峰覆盖着积雪。",
];

#[async_trait]
pub trait Embedder: Send + Sync {
    /// Text that differs between any two models whose vectors must not meet.
    fn identity(&self) -> &str;
    /// The most tokens of text that it reads.
    fn max_tokens(&self) -> usize;
    fn count_tokens(&self, text: &str) -> usize;
    /// One vector a text, in order.
    async fn embed(&self, texts: Vec<String>, urgency: Urgency) -> Result<Vec<Vec<f32>>>;
    /// As `embed` in the background, but a text that is too long may be cut.
    async fn embed_cut(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        self.embed(texts, Urgency::Background).await
    }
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
        let text = format!("{}{query}", self.spec.query_prefix);
        Ok(self.embed(vec![text], Urgency::Question).await?.remove(0))
    }

    /// For texts that were not chunked, of which the model reads as much as it can.
    pub async fn embed_passages(&self, passages: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.checked(self.embedder.embed_cut(self.prefixed(passages)).await?, passages.len())
    }

    /// Also tells which model answered. One probe is enough to notice a swap, and keeps a question quick.
    pub async fn identify_with_query(&self, query: &str) -> Result<(Vec<f32>, ModelIdentity)> {
        let text = format!("{}{query}", self.spec.query_prefix);
        let (mut vectors, identity) =
            self.identify(vec![text], &PROBES[..1], Urgency::Question).await?;
        Ok((vectors.remove(0), identity))
    }

    /// Also tells which model answered. There may be no passage.
    pub async fn identify_with_passages(
        &self,
        passages: &[&str],
    ) -> Result<(Vec<Vec<f32>>, ModelIdentity)> {
        self.identify(self.prefixed(passages), &PROBES, Urgency::Background).await
    }

    /// The probes go with the texts, since a server's model can change between any two calls.
    async fn identify(
        &self,
        mut texts: Vec<String>,
        probes: &[&str],
        urgency: Urgency,
    ) -> Result<(Vec<Vec<f32>>, ModelIdentity)> {
        let (wanted, is_remote) = (texts.len(), self.spec.url.is_some());
        if is_remote || texts.is_empty() {
            texts.extend(probes.iter().map(|probe| probe.to_string()));
        }
        let mut vectors = self.embed(texts, urgency).await?;
        let (dimension, mut probes) = (vectors[0].len(), vectors.split_off(wanted));
        probes.retain(|_| is_remote);
        Ok((vectors, ModelIdentity { fingerprint: self.fingerprint.clone(), dimension, probes }))
    }

    fn prefixed(&self, passages: &[&str]) -> Vec<String> {
        passages.iter().map(|text| format!("{}{text}", self.spec.passage_prefix)).collect()
    }

    async fn embed(&self, texts: Vec<String>, urgency: Urgency) -> Result<Vec<Vec<f32>>> {
        let wanted = texts.len();
        self.checked(self.embedder.embed(texts, urgency).await?, wanted)
    }

    fn checked(&self, mut vectors: Vec<Vec<f32>>, wanted: usize) -> Result<Vec<Vec<f32>>> {
        let refuse = |fault: String| {
            Err(Code::ModelUnavailable
                .because(format!("the embedding model {} gave {fault}", self.spec.model)))
        };
        if vectors.len() != wanted {
            return refuse(format!("{} vectors for {wanted} texts", vectors.len()));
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
