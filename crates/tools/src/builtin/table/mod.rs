//! `query_table`: a structured request over all rows of one table.

mod cells;
mod evaluate;
mod tables;

use lorebase_common::cpu::{self, Urgency};
use lorebase_search::Searcher;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::knowledge::Opened;
use super::object;
use crate::{Fault, Output, Passage, Reach};

/// A table is read whole, so these two bound the memory.
const MAX_STORED_BYTES: i64 = 50_000_000;
static READERS: Semaphore = Semaphore::const_new(2);
const MAX_TERMS: usize = 20;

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
    let opened = Opened::find(&request.document, searcher, reach).await?;
    let version = opened.document.version_id;
    let turn = READERS.acquire().await;
    if searcher.catalog.size_of_blocks(version).await? > MAX_STORED_BYTES {
        return Err("the document is too large to query; it has to be split".into());
    }
    let blocks = searcher.catalog.blocks(version).await?;
    opened.confirm(searcher).await?;
    let page_bytes = reach.page_bytes;
    let work = move || {
        let _turn = turn;
        let table = tables::pick(tables::all(blocks), &request)?;
        let (text, span) = evaluate::evaluate(&table, &request, page_bytes)?;
        Ok::<_, Fault>((text, span, Vec::from_iter(table.title)))
    };
    let (text, span, heading) = cpu::run(Urgency::Question, work).await??;
    let chunk_id = format!("table-{}-{}", version.0, &blake3::hash(text.as_bytes()).to_hex()[..16]);
    let passage = opened.passage(chunk_id, text, heading, span.into());
    Ok(Output { passages: vec![Passage { is_computed: true, ..passage }], ..Output::default() })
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
