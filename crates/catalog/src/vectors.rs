//! Stored vectors, their keys, and the model that they come from.

use sqlx::FromRow;

/// One model stays above this across servers, batches and precisions, and two models fall far below.
const LEAST_COSINE: f32 = 0.97;

/// A 128-bit hash that names a vector or a passage.
pub type Key = Vec<u8>;

pub(super) fn key(parts: &[&[u8]]) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize().as_bytes()[..16].to_vec()
}

pub(super) fn encode_vector(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub(super) fn decode_vector(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value)).collect()
}

/// What tells embedding models apart.
#[derive(Debug, Clone)]
pub struct ModelIdentity {
    pub fingerprint: String,
    pub dimension: usize,
    /// A remote model's vectors for the first few fixed texts, since any model may be behind its name.
    pub probes: Vec<Vec<f32>>,
}

/// For vectors of unit length.
pub fn are_alike(one: &[f32], other: &[f32]) -> bool {
    let cosine: f32 = one.iter().zip(other).map(|(one, other)| one * other).sum();
    one.len() == other.len() && cosine >= LEAST_COSINE
}

impl ModelIdentity {
    pub(super) fn stored_probes(&self) -> Option<Vec<u8>> {
        (!self.probes.is_empty()).then(|| encode_vector(&self.probes.concat()))
    }

    /// Compares as many probes as both have.
    pub fn matches(&self, other: &Self) -> bool {
        (&self.fingerprint, self.dimension) == (&other.fingerprint, other.dimension)
            && self.probes.iter().zip(&other.probes).all(|(one, other)| are_alike(one, other))
    }
}

/// The columns of a generation that name its model.
#[derive(FromRow)]
pub(super) struct StoredModel {
    fingerprint: Option<String>,
    dimension: Option<i64>,
    probes: Option<Vec<u8>>,
}

impl From<StoredModel> for Option<ModelIdentity> {
    fn from(stored: StoredModel) -> Self {
        let (fingerprint, dimension) = (stored.fingerprint?, stored.dimension? as usize);
        let values = decode_vector(&stored.probes.unwrap_or_default());
        let probes = values.chunks(dimension.max(1)).map(<[f32]>::to_vec).collect();
        Some(ModelIdentity { fingerprint, dimension, probes })
    }
}
