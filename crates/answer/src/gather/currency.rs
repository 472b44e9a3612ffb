//! Keeps an answer current: the edition in force, and the latest of dated notes.

use std::collections::BTreeSet;

use lorebase_catalog::{DocumentId, Passage};
use lorebase_common::error::Result;
use lorebase_document::{Date, patterns};
use lorebase_indexes::analyser;
use lorebase_search::{Hit, in_context};

use super::choose::Scored;
use super::shelf::Shelf;
use super::{Candidate, Finding, Form, Gatherer};
use crate::marks::{Held, Kind, Mark, marks};
use crate::remark::Remark;
use crate::understand::Sought;

const LATER_NOTES_SEARCHED: usize = 12;
const LATER_PASSAGES: usize = 3;
/// A later note leads if it fits the question within this many logits of the best, and has about as many of its words.
const MARGIN_LOGITS: f32 = 3.5;
const MARGIN_FOR_LATEST_LOGITS: f32 = 6.0;
const MARGIN_SHARE: f32 = 0.15;

patterns! {
    /// With these a note takes back what an earlier one said of a name.
    REVISES = r"(?i)\b(?:drops?|dropped|moves?|moved|switch\w*|replac\w+|instead|no longer|now|cancel\w*|postpon\w+|chang\w+|revers\w+)\b|改[为由用到成]|不再|更换|换成|取消|推迟|调整|变更|终止|放弃";
}

/// How an answer names an edition.
pub fn edition_name(passage: &Passage) -> String {
    match (&passage.dating.edition, passage.dating.date) {
        (Some(edition), Some(date)) if date.month.is_some() => format!("{edition} ({date})"),
        (Some(edition), _) => edition.clone(),
        (None, Some(date)) => date.to_string(),
        (None, None) => passage.document_id.clone(),
    }
}

/// Whether the question calls this edition by its year, its date or its number.
pub fn is_called_for(edition: &Passage, sought: &Sought) -> bool {
    let has_date = |asked: Date| {
        [edition.names().date(), edition.dating.date]
            .into_iter()
            .flatten()
            .any(|date| date.lies_in(asked))
    };
    let has_name = |name: &String| {
        name.contains(char::is_numeric)
            && analyser::literal(sought.whole()).contains(&analyser::literal(name))
    };
    sought.all_marks().filter_map(Mark::date).any(|asked| asked.year.is_some() && has_date(asked))
        || edition.dating.edition.as_ref().is_some_and(has_name)
}

impl Gatherer<'_> {
    /// Whether the passage's document is one to answer from: the edition that is named, or else what holds on the day.
    pub(super) async fn is_in_force(
        &self,
        shelf: &Shelf<'_>,
        passage: &Passage,
        sought: &Sought,
    ) -> Result<bool> {
        let (lineage, dating) = (self.lineage(shelf, passage).await?, &passage.dating);
        if lineage.editions().chain([passage]).any(|edition| is_called_for(edition, sought))
            && self.question.as_of.is_none()
        {
            return Ok(is_called_for(passage, sought));
        }
        let period = sought.all_marks().filter_map(Mark::date).find(|date| date.year.is_some());
        let day =
            period.filter(|_| self.question.as_of.is_none()).map_or_else(|| self.day(), Date::end);
        if self.understood.wants_earlier_edition
            && lineage.editions().next().is_some()
            && self.understood.sides.is_empty()
        {
            return Ok(lineage
                .later
                .iter()
                .filter(|later| later.dating.start().is_none_or(|start| start <= day))
                .count()
                == 1);
        }
        // A date alone does not say that a document holds only from then on.
        let waits_for_its_date = self.question.as_of.is_some() || !lineage.earlier.is_empty();
        let is_to_come = waits_for_its_date && dating.start().is_some_and(|start| start > day);
        let is_valid =
            dating.is_valid_on(day) || period.is_some_and(|period| dating.is_valid_on(period));
        Ok(is_valid && !is_to_come && lineage.successor(day).is_none())
    }

    /// Puts first the unit of the latest note that speaks of the same as the best. Returns whether dates were weighed.
    pub(super) async fn prefer_latest(
        &self,
        sought: &Sought,
        candidates: &mut Vec<Candidate>,
        scored: &mut Vec<Scored>,
    ) -> Result<bool> {
        let day_of =
            |candidate: &Candidate| candidate.passage.dating.date.filter(|date| date.day.is_some());
        let (best, at) = (scored[0].clone(), candidates[scored[0].at].shelf);
        let Some(own_day) = day_of(&candidates[best.at])
            .filter(|_| sought.all_marks().all(|mark| mark.date().is_none()))
        else {
            return Ok(false);
        };
        let shelf = &self.shelves[at];
        let lineage = self.lineage(shelf, &candidates[best.at].passage).await?;
        let later = lineage
            .series
            .iter()
            .rev()
            .filter(|note| note.dating.date > Some(own_day))
            .take(LATER_NOTES_SEARCHED);
        let later: BTreeSet<_> = later.map(|note| note.document_id.clone()).collect();
        let mut rivals = scored.clone();
        if !later.is_empty() {
            // A later note may speak of the answer without any word of the question.
            let text = format!("{} {}", sought.whole(), best.unit.reading);
            let recalled = self.recall(shelf, sought, &text, Some(&later), LATER_PASSAGES).await?;
            for found in
                self.rank(shelf, sought, self.candidates(at, sought, recalled).await?).await?
            {
                let units = self.score_units(sought, std::slice::from_ref(&found)).await?;
                let known = candidates.iter().position(|known| known.source.meets(&found.source));
                let at = known.unwrap_or(candidates.len());
                candidates.extend(known.is_none().then_some(found));
                rivals.extend(units.into_iter().map(|mut unit| {
                    unit.at = at;
                    unit
                }));
            }
        }
        let asked = Held::new(sought.whole());
        // The word in front keeps the first name from passing for the start of a sentence.
        let mut names = marks(&format!("of {}", best.unit.reading));
        names.retain(|mark| {
            mark.kind == Kind::Name
                && mark.text.contains(|letter: char| !letter.is_uppercase())
                && !asked.has(mark)
        });
        let margin =
            if self.understood.wants_latest { MARGIN_FOR_LATEST_LOGITS } else { MARGIN_LOGITS };
        let speaks_of_it = |one: &Scored| {
            let is_revision = || {
                REVISES.is_match(&one.unit.reading)
                    && names
                        .iter()
                        .any(|name| Held::new(&format!("\n{}", one.unit.reading)).has(name))
            };
            one.logit >= best.logit - margin && one.share >= best.share - MARGIN_SHARE
                || later.contains(&candidates[one.at].passage.document_id) && is_revision()
        };
        rivals.retain(|one| {
            day_of(&candidates[one.at]).is_some_and(|day| day != own_day) && speaks_of_it(one)
        });
        let has_rivals = !rivals.is_empty();
        let latest = rivals.into_iter().max_by(|one, other| {
            day_of(&candidates[one.at])
                .cmp(&day_of(&candidates[other.at]))
                .then(one.logit.total_cmp(&other.logit))
        });
        if let Some(mut latest) = latest.filter(|one| day_of(&candidates[one.at]) > Some(own_day)) {
            // It stands in for the unit that was found, and is judged as that was.
            (latest.logit, latest.share) =
                (latest.logit.max(best.logit), latest.share.max(best.share));
            latest.adds_words |= best.adds_words;
            *scored = vec![latest];
        }
        Ok(has_rivals || lineage.series.len() > 1)
    }

    /// The document that led the search and was set aside, if it fits the question well.
    pub(super) async fn outdated(&self, shelf: &Shelf<'_>) -> Option<(DocumentId, String)> {
        let passage = shelf.outdated_best.lock().take()?;
        let logits = self
            .logits(shelf, &self.understood.sought, vec![in_context(&passage, &passage.chunk.text)])
            .await;
        (logits[0] >= shelf.profile.refuse_below + MARGIN_LOGITS)
            .then(|| (passage.document_row, Hit::of(passage, None).title))
    }

    /// Says so if what is quoted is not in force, or if the edition before it says otherwise.
    pub(super) async fn remark_on_currency(
        &self,
        finding: &mut Finding,
        candidates: &[Candidate],
    ) -> Result<()> {
        let Some(source) = finding
            .sources
            .first()
            .filter(|_| self.understood.sides.is_empty() && finding.mentioned.is_empty())
        else {
            return Ok(());
        };
        let Some(best) = candidates.iter().find(|one| one.source.is_of_document(source)) else {
            return Ok(());
        };
        let (lineage, day) =
            (self.lineage(&self.shelves[best.shelf], &best.passage).await?, self.day());
        if lineage.successor(day).is_some() || !best.passage.dating.is_valid_on(day) {
            finding.remarks.push(Remark::NotInForce(source.hit.title.clone()));
        } else if let Some(earlier) =
            lineage.earlier.last().filter(|_| finding.form != Form::Summary)
        {
            let before: String = self
                .read(earlier)
                .await?
                .iter()
                .map(|chunk| analyser::literal(&chunk.text))
                .collect::<String>()
                .replace("  ", " ");
            let quoted =
                source.quotes.iter().flat_map(|quote| source.hit.text[quote.range.clone()].lines());
            if !source.is_computed
                && quoted.map(analyser::literal).any(|line| !before.contains(&line))
            {
                finding.remarks.push(Remark::EditionDiffers {
                    current: edition_name(&best.passage),
                    earlier: edition_name(earlier),
                });
                finding.mentioned.push(earlier.document_row);
            }
        }
        Ok(())
    }
}
