//! The signs that speak for or against an answer.

use std::collections::{BTreeMap, BTreeSet};

use lorebase_document::patterns;
use lorebase_indexes::analyser;

use crate::gather::{Candidate, Finding, Form};
use crate::marks::{Held, Kind, Mark};
use crate::understand::Understood;
use crate::units;

/// The passages that may share a question's parts among them.
const BEST: usize = 5;
const TERSE_WORDS: usize = 2;
const LONG_WORDS: usize = 12;
/// Where the passage in this place scores well too, the base speaks much of the subject, and an answer would stand out.
const NEXT_PLACE: usize = 4;
/// Further below `refuse_below`, it no longer matters how far.
const NEXT_FLOOR: f32 = 3.0;
const ON_TOPIC_SHARE: f32 = 0.5;
const AGREED_RANK: usize = 3;

patterns! {
    PERIOD = r"(?i)^(?:(?:fy)?(?:19|20)[0-9]{2})?(?:q[1-4]|h[12])(?:(?:fy)?(?:19|20)[0-9]{2})?$";
}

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
    let missing_from = |texts: &[&Held]| {
        let held = |word: &String| texts.iter().map(|text| text.part_of(word)).fold(0.0, f32::max);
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
    let on_topic = all
        .iter()
        .filter(|one| {
            one.passage.document_row != first.passage.document_row
                && one.held.share_of(&sought.words) >= ON_TOPIC_SHARE
        })
        .count();
    let quoted = chosen.map(|chosen| Held::new(&first.source.in_context(&chosen.unit.reading)));
    let has_one_side = f32::from(understood.sides.is_empty());
    BTreeMap::from([
        ("bias", 1.0),
        ("logit", logit - refuse_below),
        ("unit_logit", unit_logit),
        (
            "recalls_agree",
            f32::from(
                best.iter().any(|one| one.agreed_rank.is_some_and(|rank| rank <= AGREED_RANK)),
            ),
        ),
        ("words_missing", missing_from(&[&first.held])),
        (
            "words_missing_from_all",
            missing_from(&all.iter().map(|one| &*one.held).collect::<Vec<_>>()),
        ),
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
        ("terse", f32::from(words <= TERSE_WORDS)),
        ("length", words.min(LONG_WORDS) as f32 / LONG_WORDS as f32),
        ("translated", f32::from(first.is_translated)),
        ("translated_logit", f32::from(first.is_translated) * unit_logit),
        ("chinese_prose", f32::from(is_chinese_prose)),
        ("chinese_prose_with_marks", f32::from(is_chinese_prose && !sought.marks.is_empty())),
        ("crowd", on_topic as f32 / all.len() as f32),
        (
            "next_logit",
            logits[logits.len().saturating_sub(NEXT_PLACE)].max(refuse_below - NEXT_FLOOR)
                - refuse_below,
        ),
        (
            "words_missing_in_follow_up",
            f32::from(sought.depends() && words <= TERSE_WORDS) * missing_from(&[&first.held]),
        ),
        ("unit_lead", chosen.map_or(0.0, |chosen| chosen.lead)),
        ("words_missing_from_unit", missing_from(&[quoted.as_ref().unwrap_or(&first.held)])),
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
    // Reports spell their quarters and halves out.
    let has_year = || {
        mark.text.len() > 2 || understood.sought.marks.iter().any(|other| other.date().is_some())
    };
    if PERIOD.is_match(&mark.text) && has_year() {
        return true;
    }
    passages.iter().any(|one| {
        let dating = &one.passage.dating;
        let has_period = dating.edition.is_some()
            || dating.valid_from.is_some()
            || one.source.hit.currency.superseded_by.is_some();
        let holds_then = mark
            .date()
            .zip(dating.start())
            .is_some_and(|(asked, start)| asked.year.is_some() && start <= asked.end());
        one.held.has(mark) || has_period && holds_then && !asks_for_edition()
    })
}
