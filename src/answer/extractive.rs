//! Answers made of the best sentences of the best passages, for when there is no chat model.

use super::Cited;
use super::citations::Citation;
use super::sentences::{self, Judge};
use crate::search::Ranked;

const PASSAGES: usize = 3;
/// The reranker reads only this many sentences: those that share most with the question.
const CANDIDATES: usize = 24;
const MOST_SENTENCES: usize = 3;
/// A further sentence is added if it scores this close to the best one, and the answer stays this short.
const MARGIN_LOGITS: f32 = 3.0;
const ANSWER_BYTES: usize = 450;

struct Sentence<'a> {
    source: usize,
    start: usize,
    text: &'a str,
    score: f32,
}

pub async fn answer(question: &str, ranked: &[Ranked], judge: &Judge<'_>) -> Option<Cited> {
    let mut candidates = Vec::new();
    for (source, ranked) in ranked.iter().enumerate().take(PASSAGES) {
        let text = &ranked.passage.chunk.text;
        let sentences = sentences::split(text).into_iter();
        candidates.extend(sentences.map(|range| Sentence {
            source,
            start: range.start,
            text: &text[range],
            score: 0.0,
        }));
    }
    let in_context = |candidates: &[Sentence]| {
        candidates.iter().map(|one| ranked[one.source].in_context(one.text)).collect()
    };
    let sort_by = |candidates: &mut Vec<Sentence>, scores: Vec<f32>| {
        for (candidate, score) in candidates.iter_mut().zip(scores) {
            candidate.score = score;
        }
        candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
    };
    if candidates.len() > CANDIDATES {
        let shares = sentences::shares(question, in_context(&candidates)).await;
        sort_by(&mut candidates, shares);
        candidates.truncate(CANDIDATES);
    }
    let logits = judge.logits(question, in_context(&candidates)).await;
    // A sentence counts for more in a passage that ranks higher.
    let blended = logits
        .iter()
        .zip(&candidates)
        .map(|(logit, one)| logit + ranked[one.source].score.max(1e-4).ln())
        .collect();
    sort_by(&mut candidates, blended);

    let (best, mut bytes) = (candidates.first()?.score, 0);
    let mut chosen: Vec<Sentence> = Vec::new();
    for candidate in candidates
        .into_iter()
        .take(MOST_SENTENCES)
        .filter(|candidate| candidate.score >= best - MARGIN_LOGITS)
    {
        let fits = chosen.is_empty() || bytes + candidate.text.len() <= ANSWER_BYTES;
        if fits && chosen.iter().all(|other| other.text != candidate.text) {
            bytes += candidate.text.len();
            chosen.push(candidate);
        }
    }
    let best_source = chosen.first()?.source;
    chosen
        .sort_by_key(|sentence| (sentence.source != best_source, sentence.source, sentence.start));
    let marked = chosen
        .iter()
        .map(|one| format!("{} [{}]", sentences::without_marks(one.text), one.source + 1));
    Some(Cited {
        text: marked.collect::<Vec<_>>().join(" "),
        citations: chosen
            .iter()
            .map(|one| Citation::new(one.source, &ranked[one.source], one.text, true))
            .collect(),
    })
}
