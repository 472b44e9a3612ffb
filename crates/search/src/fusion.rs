//! Merges the recalls by weighted scores, so that a weak recall cannot drag down a strong one as ranks would.

use std::collections::HashMap;

use lorebase_catalog::ChunkId;
use lorebase_indexes::Recalled;
use serde::Serialize;
use utoipa::ToSchema;

use super::blend;
use super::recall::Recalls;

#[derive(Debug, Clone, Default)]
pub struct Candidate {
    pub chunk_id: ChunkId,
    pub keyword: Option<Standing>,
    pub vector: Option<Standing>,
    /// In 0–1.
    pub fused: f32,
    /// What the vectors alone would make of it, on the same scale, and the keywords alone.
    pub nearness: f32,
    pub wording: f32,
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
    let coverage = (!keyword.hits.is_empty()).then_some(keyword.coverage);
    let keyword_weight = blend::keyword_weight(most_keyword_weight, coverage, !vector.is_empty());
    let mut candidates: HashMap<ChunkId, Candidate> =
        HashMap::with_capacity(keyword.hits.len() + vector.len());
    let standing =
        |index: usize, hit: &Recalled| Some(Standing { rank: Some(index + 1), score: hit.score });
    for (index, (hit, scaled)) in scaled(&keyword.hits, *depth).enumerate() {
        let candidate = candidates.entry(hit.chunk_id).or_default();
        candidate.wording = scaled;
        (candidate.keyword, candidate.fused) = (standing(index, hit), keyword_weight * scaled);
    }
    for (index, (hit, scaled)) in scaled(vector, *depth).enumerate() {
        let candidate = candidates.entry(hit.chunk_id).or_default();
        candidate.nearness = scaled;
        (candidate.vector, candidate.fused) =
            (standing(index, hit), candidate.fused + (1.0 - keyword_weight) * scaled);
    }
    for hit in &keyword.exact {
        let candidate = candidates.entry(hit.chunk_id).or_default();
        candidate.keyword.get_or_insert(Standing { rank: None, score: hit.score });
        candidate.exact = true;
    }
    let finish = |(chunk_id, candidate): (ChunkId, Candidate)| Candidate {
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
    hits.iter().map(move |hit| (hit, blend::scaled(hit.score, floor, best)))
}
