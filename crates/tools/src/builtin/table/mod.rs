//! Requests over all rows of one table: structured ones from `query_table`, and plain questions.

mod cells;
mod evaluate;
mod figure;
mod plan;
mod tables;
mod wording;

use lorebase_common::cpu::{self, Urgency};
use lorebase_document::Span;
use lorebase_indexes::analyser;
use lorebase_search::Searcher;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

pub use plan::{column_words, spans_rows};

use super::knowledge::Opened;
use super::object;
use crate::{Fault, Output, Passage, Reach};
use tables::Table;

/// A table is read whole, so these two bound the memory.
const MAX_STORED_BYTES: i64 = 50_000_000;
static READERS: Semaphore = Semaphore::const_new(2);
const MAX_TERMS: usize = 20;
const MAX_TABLES_TRIED: usize = 100;

/// An unknown field is refused, since a misspelt condition would silently give the wrong total.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    document: String,
    sheet: Option<String>,
    #[serde(default, rename = "where")]
    conditions: Vec<Condition>,
    #[serde(default)]
    group_by: Vec<String>,
    #[serde(default)]
    aggregate: Vec<Aggregate>,
    sort_by: Option<String>,
    #[serde(default)]
    descending: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Condition {
    column: String,
    op: Comparison,
    value: Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Comparison {
    Eq,
    Ne,
    Gt,
    Gte,
    Lt,
    Lte,
    Contains,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Aggregate {
    op: Function,
    column: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Function {
    Sum,
    Avg,
    Min,
    Max,
    Count,
}

pub fn parameters() -> Value {
    let text = json!({ "type": "string" });
    let list = |items: Value| json!({ "type": "array", "items": items });
    let one_of = |names: &[&str]| json!({ "type": "string", "enum": names });
    let condition = json!({
        "column": text,
        "op": one_of(&["eq", "ne", "gt", "gte", "lt", "lte", "contains"]),
        "value": { "type": ["string", "number"] },
    });
    let aggregate = json!({ "op": one_of(&["sum", "avg", "min", "max", "count"]), "column": text });
    let properties = json!({
        "document": text,
        "sheet": text,
        "where": list(object(condition, &["column", "op", "value"])),
        "group_by": list(text.clone()),
        "aggregate": list(object(aggregate, &["op"])),
        "sort_by": text,
        "descending": { "type": "boolean" },
    });
    object(properties, &["document"])
}

pub async fn query(request: Request, searcher: &Searcher, reach: &Reach) -> Result<Output, Fault> {
    if request.conditions.len() + request.group_by.len() + request.aggregate.len() > MAX_TERMS {
        return Err(Fault(format!(
            "a request may have {MAX_TERMS} conditions, groups and aggregates"
        )));
    }
    let (opened, page_bytes) =
        (Opened::find(&request.document, searcher, reach).await?, reach.page_bytes);
    let work = move |tables| {
        let table = tables::pick(tables, &request)?;
        Ok((evaluate::evaluate(&table, &request, page_bytes)?, table.title))
    };
    Ok(Output { passages: vec![compute(&opened, searcher, work).await?], ..Output::default() })
}

/// The count, total, extreme or list that a plain question asks of one of the document's tables. `None` unless the
/// question is understood to the last word, and of one table only.
pub async fn work_out(
    question: &str,
    document: &str,
    searcher: &Searcher,
    reach: &Reach,
) -> Option<Passage> {
    let opened = Opened::find(document, searcher, reach).await.ok()?;
    let (question, label) =
        (question.to_owned(), format!("{} {}", opened.document.id, opened.document.title));
    let work = move |tables: Vec<Table>| {
        let is_chinese = question.contains(analyser::is_han);
        let mut results = tables.into_iter().take(MAX_TABLES_TRIED).filter_map(|table| {
            let plan = plan::read(&question, &table, &label)?;
            Some((figure::work_out(&table, &plan, is_chinese)?, table.title))
        });
        results.next().filter(|_| results.next().is_none()).ok_or("no one table answers it".into())
    };
    compute(&opened, searcher, work).await.ok()
}

/// `work` gives a result with its rows, and its table's title.
async fn compute(
    opened: &Opened<'_>,
    searcher: &Searcher,
    work: impl FnOnce(Vec<Table>) -> Result<((String, Span), Option<String>), Fault> + Send + 'static,
) -> Result<Passage, Fault> {
    let version = opened.document.version_id;
    let turn = READERS.acquire().await;
    if searcher.catalog.size_of_blocks(version).await? > MAX_STORED_BYTES {
        return Err("the document is too large to query; it has to be split".into());
    }
    let blocks = searcher.catalog.blocks(version).await?;
    let mut corrector = searcher.catalog.corrector(opened.document.row_id).await?;
    opened.confirm(searcher).await?;
    let work = move || {
        let _turn = turn;
        work(tables::all(corrector.correct(blocks)))
    };
    let ((text, span), title) = cpu::run(Urgency::Question, work).await??;
    let chunk_id = format!("table-{}-{}", version.0, &blake3::hash(text.as_bytes()).to_hex()[..16]);
    let passage = opened.passage(chunk_id, text, Vec::from_iter(title), span.into());
    Ok(Passage { is_computed: true, ..passage })
}

impl Request {
    /// The columns that a table must have.
    fn columns(&self) -> impl Iterator<Item = &String> {
        let aggregated = self.aggregate.iter().filter_map(Aggregate::column);
        self.conditions.iter().map(|one| &one.column).chain(&self.group_by).chain(aggregated)
    }
}

impl Aggregate {
    fn column(&self) -> Option<&String> {
        self.column.as_ref().filter(|name| !matches!(name.as_str(), "" | "*"))
    }
}
