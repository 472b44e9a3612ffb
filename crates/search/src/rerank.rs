//! Has the reranker score the best of the fused passages.

use lorebase_common::config::Profile;
use lorebase_common::error::Result;
use lorebase_models::RerankModel;

use super::recall::Recalls;
use super::{Query, Ranked, blend, in_context};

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
    let texts =
        head.iter().map(|ranked| in_context(&ranked.passage, &ranked.passage.chunk.text)).collect();
    let logits = reranker.score(query.text(), texts).await?;
    for (ranked, logit) in head.iter_mut().zip(logits) {
        ranked.logit = Some(logit);
        ranked.score = blend::reranked(profile, logit, ranked.candidate.fused);
    }
    let lowest = head.iter().map(|ranked| ranked.score).fold(1.0, f32::min);
    for ranked in tail {
        ranked.score = lowest * ranked.candidate.fused;
    }
    Ok(())
}
