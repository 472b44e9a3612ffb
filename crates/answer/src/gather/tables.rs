//! Counts, totals and lists that take all rows of a table.

use lorebase_common::error::Result;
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
    pub(super) async fn work_out(
        &self,
        candidates: &[Candidate],
    ) -> Result<(TableUse, Option<Finding>)> {
        let (question, sought) = (&self.understood.question, &self.understood.sought);
        if !matches!(self.understood.intent, Intent::Fact | Intent::List | Intent::Compare) {
            return Ok((TableUse::None, None));
        }
        let spans_rows = lorebase_tools::spans_rows(question);
        let is_sheet = |one: &Candidate| one.passage.chunk.span.row.is_some();
        let mut tables = tables_among(candidates, &[]);
        tables.retain(|table| spans_rows || is_sheet(table));
        let mut finding = self.first_worked_out(&tables).await;
        let columns = if finding.is_none() && spans_rows {
            lorebase_tools::column_words(question)
        } else {
            String::new()
        };
        if !columns.is_empty() {
            // A sheet's rows share few words with a question on all of them, and in another language none.
            let at = candidates[0].shelf;
            let recalled =
                self.recall(&self.shelves[at], sought, &columns, None, PASSAGES_TRIED).await?;
            let mut more = self.candidates(at, sought, recalled).await?;
            more.retain(is_sheet);
            finding = self.first_worked_out(&tables_among(&more, &tables)).await;
        }
        let leads = tables
            .first()
            .is_some_and(|table| table.source.meets(&candidates[0].source) && is_sheet(table));
        let table = match finding {
            Some(_) => TableUse::WorkedOut,
            None if spans_rows && leads => TableUse::Needed,
            None => TableUse::None,
        };
        Ok((table, finding))
    }

    async fn first_worked_out(&self, tables: &[&Candidate]) -> Option<Finding> {
        for table in tables {
            let bases = vec![self.shelves[table.shelf].base.clone()];
            let reach = Reach {
                bases,
                filter: self.filter(),
                page_bytes: 0,
                documents: Default::default(),
            };
            let working = lorebase_tools::work_out(
                &self.understood.question,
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
                return Some(Finding {
                    sources: vec![source],
                    form: Form::Whole,
                    is_certain: true,
                    ..Finding::default()
                });
            }
        }
        None
    }
}

/// A passage with rows from each of the first documents that have any, but for those that were `tried`.
fn tables_among<'a>(candidates: &'a [Candidate], tried: &[&Candidate]) -> Vec<&'a Candidate> {
    let has_rows = |one: &&Candidate| {
        one.source.hit.text.lines().filter(|line| line.contains(BETWEEN_CELLS)).count() > 2
    };
    let mut tables: Vec<&Candidate> = Vec::new();
    for candidate in candidates.iter().take(PASSAGES_TRIED).filter(has_rows) {
        let is_other = |other: &&Candidate| !other.source.is_of_document(&candidate.source);
        if tables.len() < DOCUMENTS_TRIED
            && tables.iter().all(is_other)
            && tried.iter().all(is_other)
        {
            tables.push(candidate);
        }
    }
    tables
}
