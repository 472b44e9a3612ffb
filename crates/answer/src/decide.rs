//! Whether what a search found is evidence enough to answer from.

use lorebase_common::config::Profile;
use lorebase_indexes::analyser;
use lorebase_search::Found;

use crate::judge;

/// A passage that holds this share of the question's words needs this much less from the reranker,
/// which was trained on prose and underrates tables, lists and terse questions.
const STRONG_SHARE: f32 = 0.75;
const STRONG_SHARE_LOGITS: f32 = 4.0;
/// With no reranker, a passage is relevant if it holds this share of the question's words, or lies this near to it.
const LEAST_SHARE: f32 = 0.5;
const LEAST_COSINE: f32 = 0.5;

/// Judges by raw scores: the best fused score is high even for a question on another subject.
pub async fn is_relevant(question: &str, found: &Found, profile: &Profile) -> bool {
    if found.ranked.iter().any(|ranked| ranked.logit >= Some(profile.refuse_below)) {
        return true;
    }
    let texts =
        found.ranked.iter().map(|ranked| ranked.in_context(&ranked.passage.chunk.text)).collect();
    found.ranked.iter().zip(judge::shares(question, texts).await).any(
        |(ranked, share)| match ranked.logit {
            Some(logit) => {
                share >= STRONG_SHARE && logit >= profile.refuse_below - STRONG_SHARE_LOGITS
            }
            None if found.was_reranked() => false,
            None => {
                share >= LEAST_SHARE
                    || ranked.candidate.vector.is_some_and(|near| near.score >= LEAST_COSINE)
            }
        },
    )
}

pub fn refusal(question: &str) -> &'static str {
    if analyser::is_chinese(question) {
        "知识库中没有找到这个问题的答案。"
    } else {
        "The knowledge base holds no answer to this question."
    }
}
