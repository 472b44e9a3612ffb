//! From candidates to distinct passages that the catalog confirms.

use std::collections::{BTreeSet, HashMap, HashSet};

use lorebase_catalog::{Base, ChunkId, Passage};
use lorebase_common::error::Result;

use super::fusion::Candidate;
use super::{Query, Searcher};

const MAX_ALSO_IN: usize = 100;
/// How many holders of a passage are read to find those that pass a filter.
const MAX_HOLDERS: i64 = 2_000;
/// Shorter text at the edges of two chunks may be equal by chance.
const LEAST_OVERLAP_BYTES: usize = 12;

/// A confirmed passage and its scores.
#[derive(Debug, Clone)]
pub struct Ranked {
    pub passage: Passage,
    pub candidate: Candidate,
    pub fused_rank: usize,
    /// The reranker's own judgement, if it saw the passage.
    pub logit: Option<f32>,
    pub score: f32,
    pub also_in: Vec<String>,
    /// The id of the edition that has taken its document's place.
    pub superseded_by: Option<String>,
}

#[derive(Default)]
pub struct Selection {
    pub ranked: Vec<Ranked>,
    /// Whether an index offered a chunk that the catalog no longer has.
    pub met_deleted: bool,
    /// The documents with more candidates than `per_document`.
    pub over_their_share: BTreeSet<String>,
    /// Those with a candidate that repeats an earlier one.
    pub with_copies: BTreeSet<String>,
    /// The chunks that were left out for either reason.
    pub passed_over: Vec<ChunkId>,
}

impl Searcher {
    /// The first `wanted` candidates that still answer, pass the filter and repeat no earlier one.
    pub(super) async fn select(
        &self,
        base: &Base,
        query: &Query,
        candidates: &[Candidate],
        wanted: usize,
    ) -> Result<Selection> {
        let mut selection = Selection::default();
        let (mut seen, mut taken) = (HashSet::new(), HashMap::<String, usize>::new());
        let (mut rest, mut page_size) = (candidates, wanted + 2);
        while selection.ranked.len() < wanted && !rest.is_empty() {
            let page;
            (page, rest) = rest.split_at(page_size.min(rest.len()));
            page_size *= 2;
            let mut passages = self.passages(base, page.iter()).await?;
            for candidate in page {
                let Some(passage) = passages.remove(&candidate.chunk_id) else {
                    selection.met_deleted = true;
                    continue;
                };
                let passes = query
                    .filter
                    .as_ref()
                    .is_none_or(|filter| filter.matches(&passage.document_id, &passage.metadata));
                if !passage.is_live || !passes {
                    continue;
                }
                let taken = taken.entry(passage.document_id.clone()).or_default();
                if *taken == query.per_document {
                    selection.passed_over.push(candidate.chunk_id);
                    selection.over_their_share.insert(passage.document_id);
                } else if !seen.insert(passage.passage_key.clone()) {
                    selection.passed_over.push(candidate.chunk_id);
                    selection.with_copies.insert(passage.document_id);
                } else {
                    *taken += 1;
                    selection.ranked.push(Ranked::new(
                        passage,
                        candidate.clone(),
                        selection.ranked.len() + 1,
                    ));
                }
                if selection.ranked.len() == wanted {
                    break;
                }
            }
        }
        Ok(selection)
    }

    pub(super) async fn passages(
        &self,
        base: &Base,
        candidates: impl Iterator<Item = &Candidate>,
    ) -> Result<HashMap<ChunkId, Passage>> {
        let ids: Vec<_> = candidates.map(|candidate| candidate.chunk_id).collect();
        let passages = self.catalog.passages(base.generation.id, &ids).await?;
        Ok(passages.into_iter().map(|passage| (passage.chunk.id, passage)).collect())
    }

    /// Fills `also_in` from the catalog, so that it names copies that no recall reached too.
    pub(super) async fn name_copies(
        &self,
        base: &Base,
        query: &Query,
        ranked: &mut [Ranked],
    ) -> Result<()> {
        let limit = if query.filter.is_some() { MAX_HOLDERS } else { MAX_ALSO_IN as i64 + 1 };
        for Ranked { passage, also_in, .. } in
            ranked.iter_mut().filter(|ranked| ranked.passage.has_copies)
        {
            let holders = self
                .catalog
                .holders(base.generation.id, &passage.passage_key, limit)
                .await?
                .into_iter();
            let others = holders.filter(|(id, metadata)| {
                *id != passage.document_id
                    && query.filter.as_ref().is_none_or(|filter| filter.matches(id, metadata))
            });
            *also_in = others.map(|(id, _)| id).take(MAX_ALSO_IN).collect();
        }
        Ok(())
    }
}

impl Ranked {
    pub(super) fn new(passage: Passage, mut candidate: Candidate, fused_rank: usize) -> Self {
        // That the vectors did not find it says nothing against it.
        if passage.lacks_vectors {
            candidate.fused = candidate.fused.max(candidate.wording);
        }
        Self {
            passage,
            score: candidate.fused,
            candidate,
            fused_rank,
            logit: None,
            also_in: Vec::new(),
            superseded_by: None,
        }
    }
}

/// `text` under the name, date, title and headings of a passage, as a model should read it.
pub fn in_context(passage: &Passage, text: &str) -> String {
    let label = Some(passage.names().label(passage.dating.date)).filter(|label| !label.is_empty());
    let headings =
        passage.chunk.heading.iter().filter(|heading| Some(*heading) != passage.title.as_ref());
    label.iter().chain(headings).map(String::as_str).chain([text]).collect::<Vec<_>>().join("\n")
}

/// All of a passage that the keyword index holds.
pub(super) fn searched_text(passage: &Passage) -> String {
    let parts = passage
        .title
        .iter()
        .chain(&passage.file_name)
        .chain(&passage.chunk.heading)
        .chain([&passage.chunk.text]);
    parts.map(String::as_str).collect::<Vec<_>>().join("\n")
}

/// Orders by score. Exact matches take the upper half of the scale.
pub(super) fn put_exact_first(ranked: &mut [Ranked]) {
    if ranked.iter().any(|ranked| ranked.candidate.exact) {
        for Ranked { candidate, score, .. } in ranked.iter_mut() {
            *score = (*score + f32::from(candidate.exact)) / 2.0;
        }
    }
    ranked.sort_by(|one, other| other.score.total_cmp(&one.score));
}

/// Cuts from each hit the text that it shares with a better hit next to it in the same document.
pub(super) fn trim_overlaps(ranked: &mut Vec<Ranked>) {
    let mut shown: HashMap<(String, i64), String> = HashMap::new();
    ranked.retain_mut(|Ranked { passage: Passage { document_id, chunk, .. }, .. }| {
        let neighbour = |offset: i64| shown.get(&(document_id.clone(), chunk.number + offset));
        let start = neighbour(-1).map_or(0, |before| overlap(before, &chunk.text));
        let end = chunk.text.len() - neighbour(1).map_or(0, |after| overlap(&chunk.text, after));
        let own = chunk.text.get(start..end).unwrap_or_default().trim().to_owned();
        shown.insert((document_id.clone(), chunk.number), std::mem::replace(&mut chunk.text, own));
        !chunk.text.is_empty()
    });
}

/// How many bytes at the end of `before` also start `after`.
pub fn overlap(before: &str, after: &str) -> usize {
    let mut tails = before.char_indices().map(|(start, _)| &before[start..]);
    tails
        .find(|tail| tail.len() >= LEAST_OVERLAP_BYTES && after.starts_with(tail))
        .map_or(0, str::len)
}
