//! Finds the page or the clause that a question names.

use std::ops::Range;

use lorebase_catalog::StoredChunk;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::patterns;

use super::summary::sections;
use super::{Candidate, Finding, Form, Gatherer};
use crate::remark::Remark;
use crate::source::{Quote, Source};
use crate::understand::{Locator, Sought, plain_number};
use crate::units::lines;

const DOCUMENTS_TRIED: usize = 3;
/// Another document is tried only if it comes within this many logits of the best.
const MARGIN_LOGITS: f32 = 2.0;
const LONGEST_QUOTE_BYTES: usize = 6_000;
/// What is left of a question with more words than these, beside its document's name, asks about something in the place.
const MOST_NAMING_WORDS: usize = 1;

patterns! {
    OPENS_CLAUSE = r"(?i)^\s*(?:第\s*(?<n>[0-9.]+|[一二三四五六七八九十百零]+)\s*(?<unit>[条章节])|(?<name>article|section|clause|chapter|§)\s*(?<m>[0-9]+(?:\.[0-9]+)*)|(?<bare>[0-9]{1,3}(?:\.[0-9]{1,3})+|[0-9]{1,3}[.、．]|[一二三四五六七八九十]+、)(?:[^0-9%]|$))";
}

/// The number that a line or a heading opens with.
struct Opening {
    number: String,
    is_chapter: bool,
    /// Whether a word says that it is a clause, and not an item of a list.
    is_named: bool,
}

impl Gatherer<'_> {
    pub(super) async fn place(
        &self,
        locator: &Locator,
        candidates: &[Candidate],
    ) -> Result<Option<Finding>> {
        let mut candidates = candidates.to_vec();
        if self.understood.sought.text == self.understood.question {
            // With no name to go by, any document that has the clause will do.
            candidates.iter_mut().for_each(|one| one.strength = 0.0);
        }
        let mut tried: Vec<&Candidate> = Vec::new();
        for candidate in
            candidates.iter().filter(|one| one.strength >= candidates[0].strength - MARGIN_LOGITS)
        {
            if tried.len() == DOCUMENTS_TRIED
                || tried.iter().any(|other| other.source.is_of_document(&candidate.source))
            {
                continue;
            }
            tried.push(candidate);
            let (chunks, template, locator) =
                (self.read(&candidate.passage).await?, candidate.source.clone(), locator.clone());
            let sources =
                cpu::run(Urgency::Question, move || find(&locator, &template, &chunks)).await?;
            if !sources.is_empty() {
                return Ok(Some(self.quote_place(sources, candidate).await));
            }
        }
        Ok(None)
    }

    /// All of it, unless the question asks about one thing in a long place.
    async fn quote_place(&self, mut sources: Vec<Source>, candidate: &Candidate) -> Finding {
        let sought: &Sought = &self.understood.sought;
        let bytes: usize = sources.iter().map(|source| source.hit.text.len()).sum();
        let asks_within =
            sought.words.iter().filter(|word| !candidate.names.has_word(word)).count()
                > MOST_NAMING_WORDS;
        let mut remarks = Vec::new();
        if asks_within
            && bytes > LONGEST_QUOTE_BYTES / 6
            && !candidate.is_translated
            && sought.text != self.understood.question
        {
            super::choose::quote_best(sought, &mut sources, self.judge_of(candidate)).await;
        } else {
            let mut room = LONGEST_QUOTE_BYTES;
            for source in &mut sources {
                let whole = lines(&source.hit.text);
                let end = whole
                    .iter()
                    .take_while(|line| line.end <= room)
                    .last()
                    .map_or(0, |line| line.end);
                room = if end < whole.last().map_or(0, |line| line.end) { 0 } else { room - end };
                let lead =
                    source.section().map(|heading| format!("{heading}\n")).unwrap_or_default();
                source.quotes.extend((end > 0).then(|| Quote { lead, ..(0..end).into() }));
            }
            remarks.extend((bytes > LONGEST_QUOTE_BYTES).then_some(Remark::Cut));
        }
        let is_certain = sought.text == self.understood.question;
        Finding { sources, remarks, form: Form::Whole, is_certain, ..Finding::default() }
    }
}

fn find(locator: &Locator, template: &Source, chunks: &[StoredChunk]) -> Vec<Source> {
    let (number, is_chapter) = match locator {
        Locator::Page(page) => {
            let on_page: Vec<_> =
                chunks.iter().filter(|chunk| chunk.span.page == Some(*page)).cloned().collect();
            return sections(template, &on_page, usize::MAX);
        }
        Locator::Clause { number, is_chapter } => (number, *is_chapter),
    };
    let fit = |line: &str| {
        opening(line)
            .filter(|own| own.number == *number && (own.is_chapter == is_chapter || !own.is_named))
            .map(|own| own.is_named)
    };
    // A table of contents has the number too, with less under it.
    let mut found: Vec<(bool, usize, Vec<Source>)> = Vec::new();
    let heading_of = |chunk: &StoredChunk| {
        chunk.heading.iter().find_map(|heading| Some((fit(heading)?, heading.clone())))
    };
    for run in chunks.chunk_by(|one, next| heading_of(one) == heading_of(next)) {
        if let Some((is_named, _)) = heading_of(&run[0]) {
            found.push((is_named, usize::MAX, sections(template, run, usize::MAX)));
        }
    }
    for run in chunks.chunk_by(|one, next| one.heading == next.heading) {
        if run.iter().any(|chunk| chunk.text.lines().any(|line| fit(line).is_some())) {
            let section = template.with_chunks(run);
            let (text, all) = (&section.hit.text, lines(&section.hit.text));
            let starts = (0..all.len())
                .filter_map(|at| Some((fit(&text[all[at].clone()])?, extent(text, &all[at..]))));
            if let Some((is_named, range)) =
                starts.max_by_key(|(is_named, range)| (*is_named, range.len()))
            {
                found.push((is_named, range.len(), vec![section.narrowed(range)]));
            }
        }
    }
    found
        .into_iter()
        .rev()
        .max_by_key(|(is_named, bytes, _)| (*is_named, *bytes))
        .map(|(.., sources)| sources)
        .unwrap_or_default()
}

/// From the first line up to the next clause that is no part of it.
fn extent(text: &str, lines: &[Range<usize>]) -> Range<usize> {
    let own = opening(&text[lines[0].clone()]);
    let is_inside = |line: &&Range<usize>| {
        let (Some(own), Some(next)) = (&own, opening(&text[(*line).clone()])) else { return true };
        next.number.starts_with(&format!("{}.", own.number))
            || own.is_chapter && !next.is_chapter
            || own.is_named && !next.is_named
    };
    lines[0].start..lines[1..].iter().take_while(is_inside).last().unwrap_or(&lines[0]).end
}

fn opening(line: &str) -> Option<Opening> {
    let found = OPENS_CLAUSE.captures(line)?;
    let number = ["n", "m", "bare"]
        .iter()
        .find_map(|name| found.name(name))?
        .as_str()
        .trim_end_matches(['.', '、', '．']);
    let unit = found.name("unit").or(found.name("name")).map(|unit| unit.as_str().to_lowercase());
    Some(Opening {
        number: plain_number(number)?,
        is_chapter: matches!(unit.as_deref(), Some("章" | "chapter")),
        is_named: unit.is_some(),
    })
}
