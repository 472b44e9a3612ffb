//! Answers made of the best sentences of the best passages, for when there is no chat model.

use std::ops::Range;

use lorebase_indexes::analyser;

use crate::check::citations::{Citation, Cited};
use crate::judge::{self, Judge};
use crate::sentences;
use crate::source::Source;

const PASSAGES: usize = 3;
/// The reranker reads only this many sentences: those that share most words with the question.
const CANDIDATES: usize = 24;
const MOST_SENTENCES: usize = 3;
/// A further sentence is added if it scores this close to the best one, and the answer stays this short.
const MARGIN_LOGITS: f32 = 4.0;
const ANSWER_BYTES: usize = 480;
/// What holding all of the question's words is worth beside the reranker's logit.
const SHARE_LOGITS: f32 = 4.0;

struct Sentence<'a> {
    source: &'a Source,
    range: Range<usize>,
    score: f32,
}

impl Sentence<'_> {
    fn text(&self) -> &str {
        &self.source.hit.text[self.range.clone()]
    }
}

/// `None` if there is no source.
pub async fn answer(question: &str, sources: &[Source], judge: &Judge) -> Option<Cited> {
    let mut candidates = Vec::new();
    for source in sources.iter().take(PASSAGES) {
        // A sentence counts for more in a passage that ranks higher.
        let score = source.hit.score.max(1e-4).ln();
        candidates.extend(source.sentences().into_iter().map(|range| Sentence {
            source,
            range,
            score,
        }));
    }
    let texts = |candidates: &[Sentence]| {
        candidates.iter().map(|one| one.source.in_context(one.text())).collect()
    };
    let shares = judge::shares(question, texts(&candidates)).await;
    raise(&mut candidates, shares.into_iter().map(|share| SHARE_LOGITS * share));
    candidates.truncate(CANDIDATES);
    let identifiers: Vec<_> =
        analyser::identifiers(question).iter().map(|word| analyser::literal(word)).collect();
    let names_them = |one: &Sentence| {
        !identifiers.is_empty()
            && identifiers
                .iter()
                .all(|word| analyser::literal(&one.source.in_context(one.text())).contains(word))
    };
    let exact: Vec<_> =
        candidates.iter().map(|one| if names_them(one) { MARGIN_LOGITS } else { 0.0 }).collect();
    raise(&mut candidates, exact);
    let logits = judge.logits(question, texts(&candidates)).await;
    raise(&mut candidates, logits);

    let (best, best_source) = candidates.first().map(|best| (best.score, best.source.n))?;
    let (mut chosen, mut bytes) = (Vec::<Sentence>::new(), 0);
    for candidate in candidates
        .into_iter()
        .take(MOST_SENTENCES)
        .filter(|candidate| candidate.score >= best - MARGIN_LOGITS)
    {
        let fits = chosen.is_empty() || bytes + candidate.range.len() <= ANSWER_BYTES;
        if fits && chosen.iter().all(|other| other.text() != candidate.text()) {
            bytes += candidate.range.len();
            chosen.push(candidate);
        }
    }
    chosen.sort_by_key(|one| (one.source.n != best_source, one.source.n, one.range.start));
    let marked = chosen
        .iter()
        .map(|one| format!("{} [{}]", sentences::disarm_marks(one.text()), one.source.n));
    Some(Cited {
        text: marked.collect::<Vec<_>>().join(" "),
        citations: chosen
            .iter()
            .map(|one| Citation::new(one.source, one.range.clone(), true))
            .collect(),
        ..Cited::default()
    })
}

/// Adds to each score, and sorts by the result.
fn raise(candidates: &mut [Sentence], gains: impl IntoIterator<Item = f32>) {
    for (candidate, gain) in candidates.iter_mut().zip(gains) {
        candidate.score += gain;
    }
    candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
}
