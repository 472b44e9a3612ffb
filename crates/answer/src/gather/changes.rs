//! Works out how two editions differ, clause by clause and row by row.

use std::collections::HashSet;

use lorebase_catalog::{Passage, StoredChunk};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::patterns;
use lorebase_indexes::analyser;
use lorebase_search::plain_text;

use super::currency::{edition_name, is_called_for};
use super::{Candidate, Finding, Form, Gatherer, MOST_CHUNKS_READ};
use crate::remark::{Remark, Voice};
use crate::source::{Quote, Source};
use crate::understand::Intent;
use crate::units::{Kind, units};

const MOST_CHANGES: usize = 40;
/// Only this many changed statements of each edition are paired, since every pair is compared.
const MOST_PAIRED: usize = 400;
/// Two statements are one that was changed if they share this much of their pairs of words.
const LEAST_LIKENESS: f32 = 0.3;

patterns! {
    /// A clause that has only moved has another number.
    NUMBERING = r"(?i)^\s*(?:第[0-9一二三四五六七八九十百零.]+[条章节]|(?:article|section|clause)\s*[0-9.]+|[0-9]+(?:\.[0-9]+)+\s|[0-9]+[.、)]\s?)\s*";
}

/// A sentence, an item or a row.
struct Statement {
    chunk: usize,
    quote: Quote,
    /// Equal for statements that say the same under the same heading.
    key: (String, String),
    pairs: HashSet<String>,
}

/// Places among the statements of the earlier edition and of the later.
type Change = (Option<usize>, Option<usize>);

impl Gatherer<'_> {
    /// `None` unless the best document has another edition that the question means.
    pub(super) async fn changes(&self, candidates: &[Candidate]) -> Result<Option<Finding>> {
        let (best, sought) = (&candidates[0], &self.understood.sought);
        let shelf = &self.shelves[best.shelf];
        let lineage = self.lineage(shelf, &best.passage).await?;
        let all: Vec<&Passage> =
            lineage.earlier.iter().chain([&best.passage]).chain(&lineage.later).collect();
        let called: Vec<_> = (0..all.len()).filter(|at| is_called_for(all[*at], sought)).collect();
        let asks_of_editions =
            self.understood.intent == Intent::Changes || self.understood.wants_earlier_edition;
        let (old, new) = match called[..] {
            [first, .., last] => (first, last),
            _ if all.len() < 2 || !asks_of_editions => return Ok(None),
            [0] => (0, all.len() - 1),
            [only] => (only - 1, only),
            [] => (lineage.earlier.len().max(1) - 1, lineage.earlier.len().max(1)),
        };
        let editions = [all[old], all[new]];
        let chunks = [self.read(editions[0]).await?, self.read(editions[1]).await?];
        let section = best
            .source
            .section()
            .filter(|_| !best.passage.chunk.heading.is_empty())
            .map(|heading| bare(heading));
        let only = if self.is_about_document(best).await { None } else { section };
        let successor =
            |at: usize| (at + 1 < all.len()).then(|| all[all.len() - 1].document_id.clone());
        let templates =
            [old, new].map(|at| Source::of_passage(&shelf.base.name, all[at], successor(at)));
        let (names, voice) = (editions.map(edition_name), self.voice);
        let is_partial = chunks.iter().any(|chunks| chunks.len() as i64 == MOST_CHUNKS_READ);
        let compare = move || {
            let statements = chunks.each_ref().map(|chunks| statements(chunks));
            let mut changes = differences(&statements);
            let is_asked = |side: usize, at: Option<usize>| {
                at.is_some_and(|at| Some(&statements[side][at].key.0) == only.as_ref())
            };
            changes.retain(|(old, new)| only.is_none() || is_asked(0, *old) || is_asked(1, *new));
            let is_cut = changes.len() > MOST_CHANGES;
            changes.truncate(MOST_CHANGES);
            let source = |side: usize| {
                digest(
                    &templates[side],
                    &chunks[side],
                    &statements[side],
                    &changes,
                    (side, &names[side], voice),
                )
            };
            ([source(0), source(1)], is_cut, only.is_none())
        };
        let (sources, is_cut, is_of_all) = cpu::run(Urgency::Question, compare).await?;
        let (sources, mentioned) = (
            sources.into_iter().flatten().collect::<Vec<_>>(),
            editions.map(|edition| edition.document_row).into(),
        );
        if sources.is_empty() {
            let mut finding = self.passages(candidates).await?;
            finding.remarks.push(Remark::NoChanges);
            return Ok(Some(Finding { mentioned, ..finding }));
        }
        let remarks = Vec::from_iter((is_cut || is_partial).then_some(Remark::Cut));
        let is_certain = is_of_all && called.len() > 1 && best.logit > 0.0;
        Ok(Some(Finding {
            sources,
            remarks,
            mentioned,
            is_certain,
            form: Form::Whole,
            ..Finding::default()
        }))
    }
}

fn bare(text: &str) -> String {
    plain_text(&[], &NUMBERING.replace(text, ""))
}

fn statements(chunks: &[StoredChunk]) -> Vec<Statement> {
    let (mut statements, mut seen) = (Vec::new(), HashSet::new());
    for (at, chunk) in chunks.iter().enumerate() {
        // The outermost heading is mostly the title, which names the edition.
        let heading = chunk
            .heading
            .iter()
            .skip(1)
            .next_back()
            .map(|heading| bare(heading))
            .unwrap_or_default();
        let mut end = 0;
        for unit in units(&chunk.text) {
            let key = (heading.clone(), bare(&unit.reading));
            if unit.range.start >= end && seen.insert(key.clone()) {
                end = unit.range.end;
                let own = if let Kind::Row(_) = unit.kind {
                    &chunk.text[unit.range.clone()]
                } else {
                    &unit.reading
                };
                let literal =
                    analyser::literal(&NUMBERING.replace(own, "").replace(char::is_numeric, ""));
                let words: Vec<_> = [""].into_iter().chain(literal.split_whitespace()).collect();
                statements.push(Statement {
                    chunk: at,
                    quote: Quote::from(&unit),
                    key,
                    pairs: words.windows(2).map(<[_]>::concat).collect(),
                });
            }
        }
    }
    statements
}

/// In the order of the later edition, and then what it dropped.
fn differences(editions: &[Vec<Statement>; 2]) -> Vec<Change> {
    let own = |side: usize| {
        let others: HashSet<_> = editions[1 - side].iter().map(|other| &other.key).collect();
        let headings: HashSet<_> = others.iter().map(|key| &key.0).collect();
        let texts: HashSet<_> = others.iter().map(|key| &key.1).collect();
        // Under a heading that was only reworded, the text alone decides.
        let is_kept = |key: &(String, String)| {
            others.contains(key) || !headings.contains(&key.0) && texts.contains(&key.1)
        };
        (0..editions[side].len())
            .filter(|at| !is_kept(&editions[side][*at].key))
            .collect::<Vec<_>>()
    };
    let (old, new) = (own(0), own(1));
    let mut pairs = Vec::new();
    for (one, other) in old
        .iter()
        .take(MOST_PAIRED)
        .flat_map(|one| new.iter().take(MOST_PAIRED).map(move |other| (*one, *other)))
    {
        let (before, after) = (&editions[0][one], &editions[1][other]);
        let likeness = 2.0 * before.pairs.intersection(&after.pairs).count() as f32
            / (before.pairs.len() + after.pairs.len()).max(1) as f32;
        if likeness >= LEAST_LIKENESS {
            pairs.push((likeness + 0.2 * f32::from(before.key.0 == after.key.0), one, other));
        }
    }
    pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut changes: Vec<Change> = Vec::new();
    for (_, one, other) in pairs {
        if changes.iter().all(|change| change.0 != Some(one) && change.1 != Some(other)) {
            changes.push((Some(one), Some(other)));
        }
    }
    let (paired_old, paired_new): (HashSet<_>, HashSet<_>) = changes.iter().copied().unzip();
    changes.extend(
        new.into_iter().map(Some).filter(|at| !paired_new.contains(at)).map(|at| (None, at)),
    );
    changes.extend(
        old.into_iter().map(Some).filter(|at| !paired_old.contains(at)).map(|at| (at, None)),
    );
    changes.sort_by_key(|(old, new)| (new.is_none(), *new, *old));
    changes
}

/// One edition's side of the changes as one source: each statement under its heading. `None` if it has none.
fn digest(
    template: &Source,
    chunks: &[StoredChunk],
    statements: &[Statement],
    changes: &[Change],
    (side, name, voice): (usize, &str, Voice),
) -> Option<Source> {
    let mut source = template.clone();
    (source.hit.text, source.hit.heading, source.pieces) = (String::new(), Vec::new(), Vec::new());
    source.hit.chunk_id = format!("changes-{}", source.hit.chunk_id);
    source.context = template.context.split_inclusive('\n').next().unwrap_or_default().into();
    let (mut last_heading, mut last_columns) = (None, Vec::new());
    for (order, change) in changes.iter().enumerate() {
        let (Some(own), other) = (if side == 0 { *change } else { (change.1, change.0) }) else {
            continue;
        };
        let Statement { chunk, quote, .. } = &statements[own];
        let (chunk, text) = (&chunks[*chunk], &mut source.hit.text);
        let heading = chunk.heading.iter().skip(1).next_back();
        let is_new_heading = heading != std::mem::replace(&mut last_heading, heading);
        text.extend(
            heading
                .filter(|_| is_new_heading)
                .into_iter()
                .flat_map(|heading| ["\n", heading, "\n"]),
        );
        if quote.columns != std::mem::replace(&mut last_columns, quote.columns.clone())
            && !quote.columns.is_empty()
        {
            text.extend([&quote.columns.join(lorebase_document::BETWEEN_CELLS), "\n"]);
        }
        let range = text.len()..text.len() + quote.range.len();
        source.pieces.push((range.start, chunk.span.clone().into()));
        text.extend([&chunk.text[quote.range.clone()], "\n"]);
        let verb = match (side, other) {
            (_, Some(_)) => "",
            (0, None) => voice.pick(", dropped", "，已删除"),
            _ => voice.pick(", added", "，新增"),
        };
        let opens = side == 0 || other.is_none();
        let title = heading
            .filter(|_| opens && is_new_heading)
            .map(|heading| format!("\n{heading}\n"))
            .unwrap_or_default();
        let short = name.split(" (").next().unwrap_or(name);
        source.quotes.push(Quote {
            range,
            columns: quote.columns.clone(),
            lead: format!("{title}- {short}{verb}: "),
            order: order + 1,
        });
    }
    let (first, last) = (source.pieces.first()?.1.clone(), &source.pieces.last()?.1);
    source.hit.place =
        lorebase_search::Place { page_end: last.page_end, row_end: last.row_end, ..first };
    source.origin.iter_mut().for_each(|origin| origin.numbers = 0..0);
    Some(source)
}
