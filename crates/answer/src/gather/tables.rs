//! Counts, totals and lists that take all rows of a table.

use lorebase_document::BETWEEN_CELLS;
use lorebase_search::Stage;
use lorebase_tools::Reach;

use super::{Candidate, Finding, Form, Gatherer};
use crate::source::{Origin, Source};
use crate::understand::Intent;

const PASSAGES_TRIED: usize = 12;
const DOCUMENTS_TRIED: usize = 2;

/// What a question needs of a table.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TableUse {
    #[default]
    None,
    /// All of its rows, which were not worked out.
    Needed,
    WorkedOut,
}

impl Gatherer<'_> {
    pub(super) async fn work_out(&self, candidates: &[Candidate]) -> (TableUse, Option<Finding>) {
        let question = &self.understood.question;
        if !matches!(self.understood.intent, Intent::Fact | Intent::List | Intent::Compare) {
            return (TableUse::None, None);
        }
        let has_rows = |one: &&Candidate| {
            one.source.hit.text.lines().filter(|line| line.contains(BETWEEN_CELLS)).count() > 2
        };
        let mut tables: Vec<&Candidate> = Vec::new();
        for candidate in candidates.iter().take(PASSAGES_TRIED).filter(has_rows) {
            if tables.len() < DOCUMENTS_TRIED
                && tables.iter().all(|other| !other.source.is_of_document(&candidate.source))
            {
                tables.push(candidate);
            }
        }
        let spans_rows = lorebase_tools::spans_rows(question);
        for table in tables.iter().filter(|one| spans_rows || one.passage.chunk.span.row.is_some())
        {
            let base = self.shelves[table.shelf].base;
            let reach = Reach {
                bases: vec![base.clone()],
                filter: self.filter(),
                page_bytes: 0,
                documents: Default::default(),
            };
            let working = lorebase_tools::work_out(
                question,
                &table.passage.document_id,
                self.searcher,
                &reach,
            );
            if let Some(mut passage) = self.report.time(Stage::Extract, working).await {
                passage.hit.currency = table.source.hit.currency.clone();
                let origin = Origin {
                    document_row: passage.document_row,
                    numbers: 0..0,
                    neighbours: Default::default(),
                };
                let mut source = Source::new(
                    Some(passage.base),
                    passage.hit,
                    table.source.context.clone(),
                    Some(origin),
                );
                (source.is_computed, source.quotes) =
                    (true, vec![(0..source.hit.text.len()).into()]);
                let finding = Finding {
                    sources: vec![source],
                    form: Form::Whole,
                    is_certain: true,
                    ..Finding::default()
                };
                return (TableUse::WorkedOut, Some(finding));
            }
        }
        let leads = tables.first().is_some_and(|table| {
            table.source.meets(&candidates[0].source) && table.passage.chunk.span.row.is_some()
        });
        (if spans_rows && leads { TableUse::Needed } else { TableUse::None }, None)
    }
}
