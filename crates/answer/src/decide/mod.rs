//! Whether what was found is evidence enough to answer from.
//!
//! Several signs are weighed, since a reranker's logit means different things for different kinds of question.

mod absence;
mod signs;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;
use utoipa::ToSchema;

pub use absence::{PASSAGES_TOLD_OF, absences};

use crate::gather::{Candidate, Chosen, Finding, Gathered, TableUse};
use crate::marks::{self, Held, Mark};
use crate::understand::Understood;
use crate::units::Kind;

/// Written by `bench/refusal.py`.
static WEIGHTS: LazyLock<BTreeMap<String, f32>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("weights.json")).expect("the weights are fixed")
});
/// Under this score a question is plainly on another subject, and is not worth a chat model's time.
const OFF_TOPIC: f32 = -2.0;
/// With no reranker, a passage is relevant if it holds this share of the question's words, or lies this near to it.
const LEAST_SHARE: f32 = 0.5;
const LEAST_COSINE: f32 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Answerable,
    /// A chat model is left to judge; with none it is refused.
    Doubtful,
    OffTopic,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Decision {
    pub verdict: Verdict,
    /// The weighed sum of the signs. From 0 on, a question is answered.
    score: Option<f32>,
    #[schema(value_type = BTreeMap<String, f32>)]
    signs: BTreeMap<&'static str, f32>,
}

pub fn decide(
    understood: &Understood,
    Gathered { finding, judge, refuse_below, .. }: &Gathered,
) -> Decision {
    let unweighed = |verdict| Decision { verdict, score: None, signs: BTreeMap::new() };
    let sought = &understood.sought;
    if finding.sources.is_empty() {
        return unweighed(Verdict::OffTopic);
    }
    if finding.is_certain {
        return unweighed(Verdict::Answerable);
    }
    let mut decision = if judge.has_reranker() {
        let signs = signs::of(understood, finding, *refuse_below);
        let score =
            signs.iter().map(|(name, value)| value * WEIGHTS.get(*name).unwrap_or(&0.0)).sum();
        let verdict = match score {
            0.0.. => Verdict::Answerable,
            OFF_TOPIC.. => Verdict::Doubtful,
            _ => Verdict::OffTopic,
        };
        Decision { verdict, score: Some(score), signs }
    } else {
        let mut best = finding.candidates.iter().take(PASSAGES_TOLD_OF);
        let is_near = best.any(|one| {
            one.held.share_of(&sought.words) >= LEAST_SHARE || one.cosine >= LEAST_COSINE
        });
        unweighed(if is_near { Verdict::Answerable } else { Verdict::OffTopic })
    };
    if takes_all_rows(finding)
        || decision.verdict == Verdict::Answerable
            && (is_another_row(understood, finding) || is_another_document(understood, finding))
    {
        decision.verdict = Verdict::Doubtful;
    }
    decision
}

/// One row must not pass for a figure of the whole table.
pub fn takes_all_rows(finding: &Finding) -> bool {
    let is_one_of_many =
        |chosen: &Chosen| matches!(chosen.unit.kind, Kind::Row(_)) && !chosen.is_only_row;
    finding.table == TableUse::Needed && finding.chosen.as_ref().is_some_and(is_one_of_many)
}

/// The rows of a sheet look alike, so the nearest one answers only if it has all that the question names.
fn is_another_row(Understood { sought, sides, .. }: &Understood, finding: &Finding) -> bool {
    let (Some(Chosen { unit, .. }), source) = (&finding.chosen, &finding.sources[0]) else {
        return false;
    };
    let held = Held::new(&source.in_context(&unit.reading));
    let is_translated =
        finding.candidates.iter().any(|one| one.source.meets(source) && one.is_translated);
    let is_comparable = |mark: &&Mark| {
        mark.kind == marks::Kind::Code
            || mark.kind == marks::Kind::Name && !sought.is_chinese && !is_translated
    };
    matches!(unit.kind, Kind::Row(_))
        && source.hit.place.row.is_some()
        && sides.is_empty()
        && sought.marks.iter().filter(is_comparable).any(|mark| !held.has(mark))
}

/// Whether the best document is named for another year or model than the one that is asked for, which nothing has.
fn is_another_document(understood: &Understood, finding: &Finding) -> bool {
    let best = &finding.candidates[..PASSAGES_TOLD_OF.min(finding.candidates.len())];
    let own = best
        .iter()
        .find(|one| one.source.is_of_document(&finding.sources[0]))
        .map(Candidate::name_marks)
        .unwrap_or_default();
    let is_absent = |mark: &&Mark| !signs::is_held(mark, best, understood);
    understood
        .sought
        .marks
        .iter()
        .filter(is_absent)
        .any(|mark| own.iter().any(|own| own.is_rival_of(mark)))
}
