//! A document's sections as sources, and the sentences that cover them.

use std::ops::Range;

use lorebase_catalog::StoredChunk;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;

use super::{Candidate, Finding, Form, Gatherer, MOST_CHUNKS_READ};
use crate::remark::Remark;
use crate::sentences;
use crate::source::{Quote, Source};
use crate::understand::Intent;
use crate::units::{Kind, units};

/// How long a quoted summary may be, headings included.
const SUMMARY_CHARS: usize = 1_200;
/// A longer section is several sources, so that each fits a small model's context.
const SOURCE_BYTES: usize = 2_000;
/// The question is about a whole document if its names alone score this near to its best passage.
const NAME_MARGIN_LOGITS: f32 = 3.0;
const LEAST_NAME_SHARE: f32 = 0.6;
const ROWS_OF_A_TABLE: usize = 3;

/// A sentence that a summary may take. The lower its rank, the sooner.
struct Offer {
    rank: usize,
    source: usize,
    range: Range<usize>,
    columns: Vec<String>,
    chars: usize,
}

impl Gatherer<'_> {
    /// `None` if the question is about a subject, and not about a document.
    pub(super) async fn summary(&self, candidates: &[Candidate]) -> Result<Option<Finding>> {
        let (best, sought) = (&candidates[0], &self.understood.sought);
        if !self.is_about_document(best).await {
            return Ok(None);
        }
        let lineage = self.lineage(&self.shelves[best.shelf], &best.passage).await?;
        let latest = lineage.series.iter().rfind(|note| note.dating.date <= Some(self.day()));
        let first = latest
            .filter(|_| sought.all_marks().all(|mark| mark.date().is_none()))
            .unwrap_or(&best.passage);
        let template = match first.document_row == best.passage.document_row {
            true => best.source.clone(),
            false => Source::of_passage(&self.shelves[best.shelf].base.name, first, None),
        };
        Ok(Some(self.cover(template, self.read(first).await?).await?)
            .filter(|finding| !finding.sources.is_empty()))
    }

    /// Whether what is searched for names the passage's document, and nothing in it.
    pub(super) async fn is_about_document(&self, best: &Candidate) -> bool {
        let sought = &self.understood.sought;
        let has_mark = sought.marks.iter().any(|mark| mark.selects() && best.names.has(mark));
        if sought.words.is_empty()
            || best.names.share_of(&sought.words) >= LEAST_NAME_SHARE
            || best.is_translated && has_mark && self.understood.intent == Intent::Summary
        {
            return true;
        }
        let label = best.passage.names().label(best.passage.dating.date);
        !label.is_empty()
            && self.logits(&self.shelves[best.shelf], sought, vec![label]).await[0]
                >= best.logit - NAME_MARGIN_LOGITS
    }

    pub(super) async fn cover(
        &self,
        template: Source,
        chunks: Vec<StoredChunk>,
    ) -> Result<Finding> {
        let (is_cut, has_chat) = (chunks.len() as i64 == MOST_CHUNKS_READ, !self.chats.is_empty());
        let work = move || {
            let mut sources = sections(&template, &chunks, SOURCE_BYTES);
            let is_whole = quote_cover(&mut sources);
            sources.retain(|source| has_chat || !source.quotes.is_empty());
            (sources, is_whole)
        };
        let (sources, is_whole) = cpu::run(Urgency::Question, work).await?;
        let remarks = [(!is_whole).then_some(Remark::Excerpts), is_cut.then_some(Remark::Cut)];
        Ok(Finding {
            sources,
            remarks: remarks.into_iter().flatten().collect(),
            form: Form::Summary,
            ..Finding::default()
        })
    }
}

/// One source for each run of chunks under one heading and on one page, of about `bytes` at most.
pub(super) fn sections(template: &Source, chunks: &[StoredChunk], bytes: usize) -> Vec<Source> {
    let mut taken = 0;
    let runs = chunks.chunk_by(|one, next| {
        taken += one.text.len();
        let goes_on = one.heading == next.heading
            && one.span.page == next.span.page
            && taken + next.text.len() <= bytes;
        taken = if goes_on { taken } else { 0 };
        goes_on
    });
    runs.map(|run| template.with_chunks(run)).collect()
}

/// Quotes each section's opening and each step's first words, then sentences with figures, then the rest, for as long
/// as there is room. Returns whether that was all.
fn quote_cover(sources: &mut [Source]) -> bool {
    let mut offers: Vec<_> =
        sources.iter().enumerate().flat_map(|(at, source)| offers(at, &source.hit.text)).collect();
    // Within a rank, sections take turns from all over the document.
    let count = sources.len().next_power_of_two();
    let turn =
        |source: usize| source.reverse_bits().checked_shr(usize::BITS - count.ilog2()).unwrap_or(0);
    offers.sort_by_key(|offer| (offer.rank, turn(offer.source)));
    let (mut room, mut is_whole) = (SUMMARY_CHARS, true);
    for Offer { source, range, columns, chars, .. } in offers {
        let source = &mut sources[source];
        let heading = source
            .section()
            .filter(|_| source.quotes.is_empty())
            .map_or(0, |heading| heading.chars().count() + 2);
        match room.checked_sub(chars + heading + 1) {
            Some(left) => {
                room = left;
                source.quotes.push(Quote { columns, ..range.into() });
            }
            None => is_whole = false,
        }
    }
    let mut last_heading = None;
    for source in sources.iter_mut().filter(|source| !source.quotes.is_empty()) {
        source.quotes.sort_by_key(|quote| quote.range.start);
        let text = &source.hit.text;
        source.quotes.dedup_by(|next, before| {
            let joins = next.columns.is_empty()
                && before.columns.is_empty()
                && text[before.range.end..next.range.start].trim().is_empty();
            before.range.end = if joins { next.range.end } else { before.range.end };
            joins
        });
        let heading = source.section().cloned();
        if heading != std::mem::replace(&mut last_heading, heading.clone()) {
            source.quotes[0].lead =
                heading.map(|heading| format!("{heading}\n")).unwrap_or_default();
        }
    }
    is_whole
}

fn offers(source: usize, text: &str) -> Vec<Offer> {
    let (mut offers, mut end, mut rows) = (Vec::<Offer>::new(), 0, 0);
    for unit in units(text) {
        let has_figure = |range: &Range<usize>| text[range.clone()].contains(char::is_numeric);
        let mut offer = |rank, range: Range<usize>, columns: Vec<String>, chars| {
            offers.push(Offer { rank, source, range, columns, chars })
        };
        // An entry's question stands before its range.
        let start = if unit.kind == Kind::Entry {
            text[..unit.range.start]
                .rfind(unit.reading.chars().take(8).collect::<String>().as_str())
                .unwrap_or(unit.range.start)
        } else {
            unit.range.start
        };
        if start < end {
            continue;
        }
        let is_first = std::mem::replace(&mut end, unit.range.end) == 0;
        match unit.kind {
            Kind::Row(columns) => {
                rows += 1;
                offer(
                    if rows <= ROWS_OF_A_TABLE { 1 } else { 3 },
                    unit.range,
                    columns,
                    unit.reading.chars().count(),
                );
            }
            Kind::Entry => {
                offer(1, start..unit.range.end, Vec::new(), unit.reading.chars().count())
            }
            kind => {
                for (at, part) in sentences::split(&unit.reading).into_iter().enumerate() {
                    let range = start + part.start..start + part.end;
                    let opens = at == 0 && (is_first || matches!(kind, Kind::Item(_)));
                    let chars = text[range.clone()].chars().count();
                    offer(
                        if opens {
                            0
                        } else if has_figure(&range) {
                            1
                        } else {
                            2
                        },
                        range,
                        Vec::new(),
                        chars,
                    );
                }
            }
        }
    }
    offers
}
