//! How keyword scores, cosines and the reranker's logit make one score in 0–1, for passages and tools alike.

use lorebase_common::config::Profile;

/// What keywords count even when they match next to nothing of the query.
const LEAST_KEYWORD_WEIGHT: f32 = 0.3;

/// The keywords' share of a fused score. `coverage` is `None` if they found nothing, and otherwise the
/// share of the query's weight that their best hit reaches.
pub fn keyword_weight(most: f32, coverage: Option<f32>, has_vectors: bool) -> f32 {
    match coverage {
        None => 0.0,
        Some(_) if !has_vectors => 1.0,
        Some(coverage) => most.min(LEAST_KEYWORD_WEIGHT + coverage),
    }
}

/// Maps `floor` to 0 and `best` to 1.
pub fn scaled(score: f32, floor: f32, best: f32) -> f32 {
    if best > floor { (score - floor) / (best - floor) } else { 1.0 }
}

/// The fused score still counts, since a small reranker alone often undoes a good order.
pub fn reranked(profile: &Profile, logit: f32, fused: f32) -> f32 {
    sigmoid(logit + profile.fusion_logits * (fused - 1.0))
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}
