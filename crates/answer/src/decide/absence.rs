//! What a refused question names that was not found, and what was found in its place.

use super::signs::is_held;
use crate::gather::{Candidate, Finding};
use crate::marks::{Kind, Mark, marks};
use crate::remark::Remark;
use crate::understand::Understood;

/// A refusal may repeat dates and codes from this many passages.
pub const PASSAGES_TOLD_OF: usize = 5;
const MOST_ABSENCES: usize = 2;
const MOST_RIVALS: usize = 4;

pub fn absences(understood: &Understood, finding: &Finding) -> Vec<Remark> {
    let nearest = &finding.candidates[..PASSAGES_TOLD_OF.min(finding.candidates.len())];
    let is_comparable = nearest.first().is_some_and(|best| !best.is_translated);
    let absent = understood.sought.marks.iter().filter(|mark| {
        (mark.kind != Kind::Name || is_comparable) && !is_held(mark, nearest, understood)
    });
    let absent = absent
        .take(MOST_ABSENCES)
        .map(|mark| Remark::Absent { asked: mark.text.clone(), present: rivals(mark, nearest) });
    let mut remarks: Vec<_> = absent.collect();
    remarks.extend(super::takes_all_rows(finding).then_some(Remark::NeedsAllRows));
    if remarks.is_empty() {
        remarks.extend(finding.outdated.iter().map(|(_, title)| Remark::NotInForce(title.clone())));
    }
    remarks
}

/// Those in the documents' names if there are any, and else those in the best passage.
fn rivals(asked: &Mark, nearest: &[Candidate]) -> Vec<String> {
    let shown = |mark: Mark| match (mark.date(), asked.date()) {
        (Some(date), Some(asked)) if asked.month.is_none() => {
            date.year.map(|year| year.to_string())
        }
        (Some(date), _) => date.year.and(date.month).map(|_| date.to_string()),
        _ => Some(mark.text),
    };
    let among = |found: Vec<Mark>| {
        let mut rivals: Vec<_> =
            found.into_iter().filter(|mark| mark.is_rival_of(asked)).filter_map(shown).collect();
        rivals.sort();
        rivals.dedup();
        // The nearest in order are the likeliest to have been meant.
        let place = rivals.partition_point(|rival| {
            *rival < asked.date().map_or(asked.text.clone(), String::from)
        });
        let start =
            place.saturating_sub(MOST_RIVALS / 2).min(rivals.len().saturating_sub(MOST_RIVALS));
        rivals.into_iter().skip(start).take(MOST_RIVALS).collect::<Vec<_>>()
    };
    let in_names = among(nearest.iter().flat_map(Candidate::name_marks).collect());
    match nearest.first() {
        Some(best) if in_names.is_empty() => {
            among(best.source.hit.text.lines().flat_map(marks).collect())
        }
        _ => in_names,
    }
}
