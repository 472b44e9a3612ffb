//! Whether the evidence supports a claim, by a weighed sum of signs.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_indexes::analyser;
use serde::Serialize;
use utoipa::ToSchema;

use super::claim::Claim;
use super::evidence::Passages;
use super::facts::{self, Conflict};
use super::wording::{self, Wording};
use crate::judge::Judge;

/// For each [`Way`], written by `bench/support.py`.
static WEIGHTS: LazyLock<BTreeMap<String, BTreeMap<String, f32>>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("weights.json")).expect("the weights are fixed")
});
/// Across languages no words are shared, so the reranker chooses among this many pieces.
const PIECES_TRIED: usize = 32;
const MOST_TRANSLATED_PIECES: usize = 3;
const MOST_CLAUSES: usize = 4;
/// A shorter clause, in English words, says too little to be judged alone.
const LEAST_CLAUSE_SIZE: f32 = 3.0;
/// Beyond this, rerankers differ more than passages do.
const SURE_LOGIT: f32 = 8.0;

type Signs = BTreeMap<&'static str, f32>;

/// The ways in which a claim can be found supported. One of those that apply is enough.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
#[schema(as = WayOfSupport)]
#[serde(rename_all = "snake_case")]
enum Way {
    /// It follows by the inference model, which reads English.
    Inferred,
    /// It is put together from the sources' own words.
    CopiedChinese,
    CopiedEnglish,
    /// It says what one sentence says, in other words or in the other language.
    Restated,
    Translated,
}

/// Why a sentence counts as supported or not.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct Weighing {
    sentence: String,
    pub conflict: Option<Conflict>,
    /// The best of the weighed sums. From 0 on, a sentence with no conflict is supported.
    score: Option<f32>,
    ways: Vec<Way>,
    #[schema(value_type = BTreeMap<String, f32>)]
    signs: Signs,
    #[serde(skip)]
    pub is_supported: bool,
    /// The pieces that it rests on or comes nearest to, the best first.
    #[serde(skip)]
    pub picked: Vec<usize>,
}

/// `cited` are the numbers of the sources that the sentence names, and `beside` is what tools returned.
pub async fn weigh(
    claim: &Arc<Claim>,
    cited: &[usize],
    passages: &Arc<Passages>,
    beside: &str,
    judge: &Judge,
) -> Result<Weighing> {
    let picked = pick(claim, cited, passages, judge).await?;
    let mut weighing =
        Weighing { sentence: claim.text.clone(), picked: picked.clone(), ..Weighing::default() };
    let Some(best) = picked.first().map(|at| &passages.pieces[*at]) else { return Ok(weighing) };
    if analyser::literal(&claim.text) == analyser::literal(&best.unit.reading)
        && claim.quantities().all(|one| best.states(one, &[]))
    {
        return Ok(Weighing { is_supported: true, picked: picked[..1].into(), ..weighing });
    }
    let (own, read, beside, at) =
        (claim.clone(), passages.clone(), beside.to_owned(), picked.clone());
    let compare =
        move || (facts::conflict(&own, &at, &read, &beside), signs_of_words(&own, &at, &read));
    (weighing.conflict, weighing.signs) = cpu::run(Urgency::Question, compare).await?;
    weighing.signs.extend(signs_of_sense(claim, &picked, passages, judge).await);
    let is_english = |text: &str| {
        text.chars().filter(|letter| letter.is_alphabetic() && !letter.is_ascii()).count() * 20
            < text.len()
    };
    let premise = passages.reading(&picked);
    let inference = match is_english(&claim.text) && is_english(&best.folded) {
        true => judge.inference(&premise, &claim.text).await,
        false => None,
    };
    if let Some(logit) = inference {
        // The model learnt from short sentences, and is surest where the evidence says little besides.
        let weighed = logit / weighing.signs["unused_words"].exp();
        weighing.signs.extend([("inference", logit), ("close_inference", weighed)]);
    }
    weighing.ways = match (inference, claim.is_chinese) {
        (Some(_), _) => vec![Way::Inferred],
        _ if best.is_chinese != claim.is_chinese => vec![Way::Translated],
        (_, true) => vec![Way::CopiedChinese, Way::Restated],
        (_, false) => vec![Way::CopiedEnglish, Way::Restated],
    };
    weighing.score = weighing.ways.iter().map(|way| way.score(&weighing.signs)).reduce(f32::max);
    weighing.is_supported = weighing.conflict.is_none() && weighing.score >= Some(0.0);
    Ok(weighing)
}

impl Weighing {
    /// Whether the evidence speaks of the same thing, whatever it says of it.
    pub fn is_on_subject(&self) -> bool {
        self.signs.get("logit").is_some_and(|logit| *logit > 0.0)
    }
}

impl Way {
    fn score(self, signs: &Signs) -> f32 {
        let weights = &WEIGHTS[serde_json::json!(self).as_str().unwrap_or_default()];
        signs.iter().map(|(name, value)| value * weights.get(*name).unwrap_or(&0.0)).sum()
    }
}

/// By shared words, unless the reranker finds a better piece in the other language.
async fn pick(
    claim: &Arc<Claim>,
    cited: &[usize],
    passages: &Arc<Passages>,
    judge: &Judge,
) -> Result<Vec<usize>> {
    // A bare value stands in many places by chance, so its mark is not moved.
    let is_bare =
        claim.words.iter().filter(|word| word.starts_with(char::is_alphabetic)).count() < 2;
    let only = if cited.is_empty() { vec![1] } else { cited.to_vec() };
    let is_allowed = move |n: usize| !is_bare || only.contains(&n);
    let (own, read, named, allowed) =
        (claim.clone(), passages.clone(), cited.to_vec(), is_allowed.clone());
    let covering = cpu::run(Urgency::Question, move || read.cover(&own, &named, allowed)).await?;
    let is_foreign = |at: &usize| {
        passages.pieces[*at].is_chinese != claim.is_chinese
            && is_allowed(passages.passage_of(*at).n)
    };
    let mut tried: Vec<_> = (0..passages.pieces.len()).filter(is_foreign).collect();
    if tried.is_empty() {
        return Ok(covering);
    }
    tried.sort_by_key(|at| (!covering.contains(at), !cited.contains(&passages.passage_of(*at).n)));
    tried.truncate(PIECES_TRIED);
    let native = covering.first().filter(|at| !is_foreign(at));
    let readings = tried
        .iter()
        .map(|at| passages.reading(&[*at]))
        .chain(native.map(|_| passages.reading(&covering)));
    let mut logits = judge.logits(&claim.text, readings.collect()).await;
    let native_logit = native.and_then(|_| logits.pop());
    let mut ranked: Vec<_> = logits.into_iter().zip(tried).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    if native_logit.is_some_and(|logit| logit.max(judge.support_from) >= ranked[0].0) {
        return Ok(covering);
    }
    let further = ranked[1..]
        .iter()
        .take(MOST_TRANSLATED_PIECES - 1)
        .filter(|(logit, _)| *logit > judge.support_from);
    Ok(ranked[..1].iter().chain(further).map(|(_, at)| *at).collect())
}

/// How much of the claim the best piece, all that were picked, and their documents' passages hold.
fn signs_of_words(claim: &Claim, picked: &[usize], passages: &Passages) -> Signs {
    let near = picked
        .iter()
        .take(2)
        .flat_map(|at| at.saturating_sub(1)..(at + 2).min(passages.pieces.len()));
    let [best, quoted, near] = [&picked[..1], picked, &Vec::from_iter(near)]
        .map(|pieces| Wording::new(&passages.reading(pieces)));
    let around = passages.around(picked);
    let in_passages = |words: &[String]| -> f32 {
        words
            .iter()
            .map(|word| {
                around.clone().map(|passage| passage.wording.part_of(word)).fold(0.0, f32::max)
            })
            .sum()
    };
    let share = |held: f32, all: usize| if all == 0 { 1.0 } else { held / all as f32 };
    let of_words = |held: f32| share(held, claim.words.len());
    let of_pairs = |has: &dyn Fn(&str) -> bool| {
        share(claim.pairs.iter().filter(|pair| has(pair)).count() as f32, claim.pairs.len())
    };
    let of_clause = |words: &[String]| (in_passages(words) + 0.5) / (words.len() as f32 + 0.5);
    let text: String = around.clone().flat_map(|passage| [&passage.text, "\n"]).collect();
    let said = Wording::new(&claim.text);
    let unused = wording::words(&passages.reading(picked))
        .iter()
        .filter(|word| said.part_of(word) < 1.0)
        .count();
    let stated: f32 = picked.iter().map(|at| size(&passages.pieces[*at].folded)).sum();
    Signs::from([
        ("bias", 1.0),
        ("words_in_best", of_words(best.count(&claim.words))),
        ("words_in_quotes", of_words(quoted.count(&claim.words))),
        ("words_nearby", of_words(near.count(&claim.words))),
        ("words_in_passages", of_words(in_passages(&claim.words))),
        ("pairs_in_quotes", of_pairs(&|pair| quoted.has_pair(pair))),
        (
            "pairs_in_passages",
            of_pairs(&|pair| around.clone().any(|passage| passage.wording.has_pair(pair))),
        ),
        (
            "weakest_clause",
            claim.clauses.iter().map(|clause| of_clause(&clause.words)).fold(1.0, f32::min),
        ),
        ("added_words", (claim.words.len() as f32 - in_passages(&claim.words)).max(0.0).ln_1p()),
        ("added_names", (facts::names_missing(claim, &text) as f32).ln_1p()),
        ("added_length", (size(&claim.text) / stated.max(1.0)).ln().max(0.0)),
        ("scattered", picked.len() as f32 - 1.0),
        ("unused_words", (unused as f32).ln_1p()),
    ])
}

/// The reranker's logits: for the claim, for its weakest clause, and for the best piece as a query of the claim.
async fn signs_of_sense(
    claim: &Claim,
    picked: &[usize],
    passages: &Passages,
    judge: &Judge,
) -> Signs {
    let logit = async |query: &str, text: &str| {
        let logit = judge.logits(query, vec![text.into()]).await[0] - judge.support_from;
        logit.min(SURE_LOGIT) / SURE_LOGIT
    };
    let (quoted, best) = (passages.reading(picked), &passages.pieces[picked[0]].unit.reading);
    let whole = logit(&claim.text, &quoted).await;
    let mut weakest = whole;
    let clauses = claim
        .clauses
        .iter()
        .filter(|clause| claim.clauses.len() > 1 && size(&clause.text) >= LEAST_CLAUSE_SIZE);
    for clause in clauses.rev().take(MOST_CLAUSES) {
        weakest = weakest.min(logit(&clause.text, &quoted).await);
    }
    let mutual = logit(&claim.text, best).await.min(logit(best, &claim.text).await);
    Signs::from([("logit", whole), ("clause_logit", weakest), ("mutual_logit", mutual)])
}

/// In English words, of which a Chinese character is about 0.6.
fn size(text: &str) -> f32 {
    analyser::literal(text)
        .split_whitespace()
        .map(|unit| if unit.starts_with(analyser::is_han) { 0.6 } else { 1.0 })
        .sum()
}
