//! Merges the recalls by weighted scores, so that a weak recall cannot drag down a strong one as ranks would.

use std::collections::HashMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::recall::Recalls;
use crate::index::Recalled;

/// What keywords count even when they match next to nothing of the query.
const LEAST_KEYWORD_WEIGHT: f32 = 0.3;

#[derive(Debug, Clone, Default)]
pub struct Candidate {
    pub chunk_id: i64,
    pub keyword: Option<Standing>,
    pub vector: Option<Standing>,
    /// In 0–1.
    pub fused: f32,
    /// Whether it holds the query's identifiers and quoted phrases.
    pub exact: bool,
}

/// How a chunk did in one stage.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct Standing {
    /// From 1; null for an exact match from beyond the recall's depth.
    pub rank: Option<usize>,
    pub score: f32,
}

/// Exact matches first, then by fused score.
pub fn fuse(recalls: &Recalls, most_keyword_weight: f32) -> Vec<Candidate> {
    let Recalls { keyword, vector, depth } = recalls;
    let keyword_weight = match (keyword.hits.is_empty(), vector.is_empty()) {
        (true, _) => 0.0,
        (_, true) => 1.0,
        _ => most_keyword_weight.min(LEAST_KEYWORD_WEIGHT + keyword.coverage),
    };
    let mut candidates: HashMap<i64, Candidate> =
        HashMap::with_capacity(keyword.hits.len() + vector.len());
    let standing =
        |index: usize, hit: &Recalled| Some(Standing { rank: Some(index + 1), score: hit.score });
    for (index, (hit, scaled)) in scaled(&keyword.hits, *depth).enumerate() {
        let candidate = candidates.entry(hit.chunk_id).or_default();
        (candidate.keyword, candidate.fused) = (standing(index, hit), keyword_weight * scaled);
    }
    for (index, (hit, scaled)) in scaled(vector, *depth).enumerate() {
        let candidate = candidates.entry(hit.chunk_id).or_default();
        (candidate.vector, candidate.fused) =
            (standing(index, hit), candidate.fused + (1.0 - keyword_weight) * scaled);
    }
    for hit in &keyword.exact {
        let candidate = candidates.entry(hit.chunk_id).or_default();
        candidate.keyword.get_or_insert(Standing { rank: None, score: hit.score });
        candidate.exact = true;
    }
    let finish = |(chunk_id, candidate): (i64, Candidate)| Candidate {
        chunk_id,
        fused: candidate.fused.min(1.0),
        ..candidate
    };
    let mut candidates: Vec<_> = candidates.into_iter().map(finish).collect();
    candidates.sort_by(|one, other| {
        other
            .exact
            .cmp(&one.exact)
            .then(other.fused.total_cmp(&one.fused))
            .then(one.chunk_id.cmp(&other.chunk_id))
    });
    candidates
}

/// Scales scores to 0–1. The floor is the last score of a full recall, and 0 where fewer chunks matched.
fn scaled(hits: &[Recalled], depth: usize) -> impl Iterator<Item = (&Recalled, f32)> {
    let [best, last] = [hits.first(), hits.last()].map(|hit| hit.map_or(0.0, |hit| hit.score));
    let floor = if hits.len() >= depth { last } else { last.min(0.0) };
    hits.iter().map(move |hit| {
        (hit, if best > floor { (hit.score - floor) / (best - floor) } else { 1.0 })
    })
}
