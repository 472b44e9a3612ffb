//! Has the reranker score the best of the fused passages.

use std::cmp::Reverse;
use std::sync::Arc;

use lorebase_common::config::Profile;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_models::RerankModel;

use super::recall::Recalls;
use super::{Query, Ranked, blend, in_context};

/// What a search may spend for each place of `rerank_depth`. A passage costs its tokens, and a long one more.
const BUDGET_OF_A_PLACE: usize = 200;
const DOUBLE_COST_AT_TOKENS: usize = 200;
const LEAST_SCORED: usize = 4;

/// How many passages may be reranked: twice as many unless the recalls agree on most of their best.
pub fn depth(profile: &Profile, recalls: &Recalls) -> usize {
    let depth = profile.rerank_depth;
    let is_near = |chunk_id| recalls.vector.iter().take(depth).any(|hit| hit.chunk_id == chunk_id);
    let agreed =
        recalls.keyword.hits.iter().take(depth).filter(|hit| is_near(hit.chunk_id)).count();
    if 2 * agreed > depth { depth } else { 2 * depth }
}

/// Scores the likeliest of the first `depth` passages. The others follow them, in their fused order.
pub async fn rerank(
    reranker: Arc<RerankModel>,
    profile: &Profile,
    query: &Query,
    ranked: &mut [Ranked],
    depth: usize,
) -> Result<()> {
    let head = &ranked[..depth.min(ranked.len())];
    let mut order: Vec<usize> = (0..head.len()).collect();
    order.sort_by_key(|at| (!head[*at].candidate.exact, best_rank(&head[*at])));
    let text = |at: usize| (at, in_context(&head[at].passage, &head[at].passage.chunk.text));
    let mut texts: Vec<_> = order.into_iter().map(text).collect();
    // Where keywords do not help, as across languages, the order rests on one recall and all of it is in doubt.
    if 2 * head.iter().filter(|one| one.candidate.keyword.is_some()).count() >= head.len() {
        let (reranker, budget) = (reranker.clone(), profile.rerank_depth * BUDGET_OF_A_PLACE);
        texts = cpu::run(Urgency::Question, move || affordable(texts, &reranker, budget)).await?;
    }
    // The longest go first, so that the cores end together.
    texts.sort_by_key(|(_, text)| Reverse(text.len()));
    let (order, texts): (Vec<_>, Vec<_>) = texts.into_iter().unzip();
    let mut lowest = 1.0_f32;
    for (at, logit) in order.into_iter().zip(reranker.score(query.text(), texts).await?) {
        let one = &mut ranked[at];
        (one.logit, one.score) =
            (Some(logit), blend::reranked(profile, logit, one.candidate.fused));
        lowest = lowest.min(one.score);
    }
    for one in ranked.iter_mut().filter(|one| one.logit.is_none()) {
        one.score = lowest * one.candidate.fused;
    }
    Ok(())
}

/// The reranker mostly promotes a passage that one recall put near its top.
fn best_rank(ranked: &Ranked) -> usize {
    let standings = [ranked.candidate.keyword, ranked.candidate.vector].into_iter().flatten();
    standings.filter_map(|standing| standing.rank).fold(ranked.fused_rank, usize::min)
}

fn affordable(
    mut texts: Vec<(usize, String)>,
    reranker: &RerankModel,
    budget: usize,
) -> Vec<(usize, String)> {
    let mut spent = 0;
    let fits = |(_, text): &&(usize, String)| {
        let tokens = reranker.cost(text);
        spent += tokens + tokens * tokens / DOUBLE_COST_AT_TOKENS;
        spent <= budget
    };
    let count = texts.iter().take_while(fits).count();
    texts.truncate(count.max(LEAST_SCORED));
    texts
}
