//! Blends the reranker's logits with the fused scores, since a small reranker alone often undoes a good order.

use super::recall::Recalls;
use super::{Query, Ranked};
use crate::config::Profile;
use crate::error::Result;
use crate::models::RerankModel;

/// How many passages to rerank: twice as many unless the recalls agree on most of their best.
pub fn depth(profile: &Profile, recalls: &Recalls) -> usize {
    let depth = profile.rerank_depth;
    let is_near = |chunk_id| recalls.vector.iter().take(depth).any(|hit| hit.chunk_id == chunk_id);
    let agreed =
        recalls.keyword.hits.iter().take(depth).filter(|hit| is_near(hit.chunk_id)).count();
    if 2 * agreed > depth { depth } else { 2 * depth }
}

/// Scores the first `depth` passages. The others follow them, in their fused order.
pub async fn rerank(
    reranker: &RerankModel,
    profile: &Profile,
    query: &Query,
    ranked: &mut [Ranked],
    depth: usize,
) -> Result<()> {
    let (head, tail) = ranked.split_at_mut(depth.min(ranked.len()));
    let texts = head.iter().map(|ranked| ranked.in_context(&ranked.passage.chunk.text)).collect();
    let logits = reranker.score(query.text(), texts).await?;
    for (ranked, logit) in head.iter_mut().zip(logits) {
        ranked.logit = Some(logit);
        ranked.score = sigmoid(logit + profile.fusion_logits * (ranked.candidate.fused - 1.0));
    }
    let lowest = head.iter().map(|ranked| ranked.score).fold(1.0, f32::min);
    for ranked in tail {
        ranked.score = lowest * ranked.candidate.fused;
    }
    Ok(())
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}
