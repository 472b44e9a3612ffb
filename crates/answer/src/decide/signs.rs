//! The signs that speak for or against an answer.

use std::collections::{BTreeMap, BTreeSet};

use lorebase_indexes::analyser;

use crate::gather::{Candidate, Finding, Form};
use crate::marks::{Kind, Mark};
use crate::understand::Understood;
use crate::units;

/// The passages that may share a question's parts among them.
const BEST: usize = 5;
const TERSE_WORDS: usize = 2;
const LONG_WORDS: usize = 12;
const AGREED_RANK: usize = 3;

/// Logits count from `refuse_below`. A sign that holds or does not is 1 or 0.
pub fn of(
    understood: &Understood,
    finding: &Finding,
    refuse_below: f32,
) -> BTreeMap<&'static str, f32> {
    let (sought, all) = (&understood.sought, &finding.candidates);
    let best = &all[..BEST.min(all.len())];
    let first = all.iter().find(|one| one.source.meets(&finding.sources[0])).unwrap_or(&all[0]);
    let logit = best.iter().map(|one| one.logit).fold(f32::MIN, f32::max);
    let mut logits: Vec<_> = all.iter().map(|one| one.logit).collect();
    logits.sort_by(f32::total_cmp);
    let words = sought.words.len();
    let compares_words = f32::from(!first.is_translated);
    // The words of a date stand in a passage that spells it otherwise.
    let met: BTreeSet<_> = sought
        .marks
        .iter()
        .filter(|mark| first.held.has(mark))
        .flat_map(|mark| analyser::content_words(&mark.text))
        .collect();
    let missing_from = |passages: &[Candidate]| {
        let held =
            |word: &String| passages.iter().map(|one| one.held.part_of(word)).fold(0.0, f32::max);
        compares_words * sought.words.difference(&met).map(|word| 1.0 - held(word)).sum::<f32>()
            / words.max(1) as f32
    };
    let lacks = |is_kind: fn(&Mark) -> bool, passages: &[Candidate]| {
        f32::from(
            sought
                .marks
                .iter()
                .filter(|mark| is_kind(mark))
                .any(|mark| !is_held(mark, passages, understood)),
        )
    };
    let own = std::slice::from_ref(first);
    let chosen = finding.chosen.as_ref();
    let is_structured = chosen
        .is_some_and(|chosen| matches!(chosen.unit.kind, units::Kind::Row(_) | units::Kind::Entry));
    let unit_logit = chosen.map_or(logit, |chosen| chosen.logit) - refuse_below;
    let is_chinese_prose = sought.is_chinese && !first.is_translated && !is_structured;
    let has_one_side = f32::from(understood.sides.is_empty());
    let mut cosines: Vec<_> = all.iter().map(|one| one.cosine).filter(|c| *c > 0.0).collect();
    cosines.sort_by(f32::total_cmp);
    BTreeMap::from([
        ("bias", 1.0),
        ("logit", logit - refuse_below),
        ("unit_logit", unit_logit),
        ("margin", logit - logits[logits.len() / 2]),
        ("lead", logit - logits[logits.len().saturating_sub(4)]),
        (
            "cosine_lead",
            if first.cosine > 0.0 {
                10.0 * (first.cosine - cosines[cosines.len() / 2])
            } else {
                0.0
            },
        ),
        (
            "recalls_agree",
            f32::from(
                best.iter().any(|one| one.agreed_rank.is_some_and(|rank| rank <= AGREED_RANK)),
            ),
        ),
        ("words_missing", missing_from(own)),
        ("words_missing_from_all", missing_from(all)),
        ("lacks_mark", lacks(Mark::selects, best)),
        ("first_lacks_mark", has_one_side * lacks(Mark::selects, own)),
        ("lacks_number", lacks(|mark| mark.kind == Kind::Number, best)),
        (
            "lacks_name",
            compares_words * lacks(|mark| mark.kind == Kind::Name && mark.text.is_ascii(), best),
        ),
        (
            "lacks_chinese_name",
            compares_words * lacks(|mark| mark.kind == Kind::Name && !mark.text.is_ascii(), best),
        ),
        ("names_document", first.name_weight.min(2.0)),
        (
            "name_has_mark",
            f32::from(sought.all_marks().any(|mark| mark.selects() && first.names.has(mark))),
        ),
        ("terse", f32::from(words <= TERSE_WORDS)),
        ("length", words.min(LONG_WORDS) as f32 / LONG_WORDS as f32),
        ("translated", f32::from(first.is_translated)),
        ("translated_logit", f32::from(first.is_translated) * unit_logit),
        ("chinese_prose", f32::from(is_chinese_prose)),
        ("chinese_prose_logit", f32::from(is_chinese_prose) * unit_logit),
        ("structured", f32::from(is_structured)),
        ("whole", f32::from(finding.form != Form::Passages || !understood.sides.is_empty())),
        ("follow_up", f32::from(sought.depends())),
    ])
}

/// A year is also met by the edition that was in force then, unless the question asks for an edition of that year.
pub fn is_held(mark: &Mark, passages: &[Candidate], understood: &Understood) -> bool {
    let asks_for_edition = || {
        let after = &understood.sought.text[mark.range.end..];
        ["版", "年版", " edition", " version"].iter().any(|word| after.starts_with(word))
    };
    passages.iter().any(|one| {
        let dating = &one.passage.dating;
        let has_period = dating.edition.is_some() || dating.valid_from.is_some();
        let holds_then = mark
            .date()
            .zip(dating.start())
            .is_some_and(|(asked, start)| asked.year.is_some() && start <= asked.end());
        one.held.has(mark) || has_period && holds_then && !asks_for_edition()
    })
}
