//! The tools that are always there. Their descriptions are short, since every prompt with tools holds them.

mod calculator;
mod knowledge;
mod table;

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Error;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use table::{column_words, spans_rows, work_out};

use super::tool::{Action, Tool};
use super::{Fault, Output, Reach, Tools};

const CALC_MATH: &str = "calc_math";
const SEARCH_KNOWLEDGE: &str = "search_knowledge";
const READ_DOCUMENT: &str = "read_document";
pub const QUERY_TABLE: &str = "query_table";
const LOAD_SKILL: &str = "load_skill";
const READ_SKILL_FILE: &str = "read_skill_file";
pub const SKILL_TOOLS: [&str; 2] = [LOAD_SKILL, READ_SKILL_FILE];
pub const NAMES: [&str; 6] =
    [CALC_MATH, SEARCH_KNOWLEDGE, READ_DOCUMENT, QUERY_TABLE, LOAD_SKILL, READ_SKILL_FILE];

#[derive(Clone, Copy)]
pub enum Builtin {
    SearchKnowledge,
    ReadDocument,
    CalcMath,
    QueryTable,
    LoadSkill,
    ReadSkillFile,
}

pub fn all() -> Result<Vec<Tool>, Fault> {
    let text = json!({ "type": "string" });
    [
        (
            Builtin::CalcMath,
            CALC_MATH,
            "Exact arithmetic with + - * / ^ % ( ) sqrt abs round min max.",
            object(json!({ "expression": text }), &["expression"]),
        ),
        (
            Builtin::SearchKnowledge,
            SEARCH_KNOWLEDGE,
            "Search the knowledge base for more passages.",
            object(json!({ "query": text }), &["query"]),
        ),
        (
            Builtin::ReadDocument,
            READ_DOCUMENT,
            "Read a document of the knowledge base in order, from a part (1 is the first).",
            object(json!({ "document": text, "part": { "type": "integer" } }), &["document"]),
        ),
        (
            Builtin::QueryTable,
            QUERY_TABLE,
            "Filter, group and total all rows of a spreadsheet in the knowledge base. Write dates as 2024-03-31.",
            table::parameters(),
        ),
        (
            Builtin::LoadSkill,
            LOAD_SKILL,
            "Get the instructions of a skill.",
            object(json!({ "name": text }), &["name"]),
        ),
        (
            Builtin::ReadSkillFile,
            READ_SKILL_FILE,
            "Read a file that a skill names.",
            object(json!({ "name": text, "path": text }), &["name", "path"]),
        ),
    ]
    .into_iter()
    .map(|(builtin, name, description, parameters)| {
        Tool::new(name, description, parameters, true, Action::Builtin(builtin))
    })
    .collect()
}

impl Builtin {
    /// The arguments have passed the tool's schema.
    pub async fn run(
        self,
        arguments: Value,
        tools: &Tools,
        reach: &Reach,
    ) -> Result<Output, Fault> {
        let text = |name: &str| arguments[name].as_str().unwrap_or_default().to_owned();
        match self {
            Self::SearchKnowledge => knowledge::search(text("query"), &tools.searcher, reach).await,
            Self::ReadDocument => knowledge::read(typed(arguments)?, &tools.searcher, reach).await,
            Self::QueryTable => table::query(typed(arguments)?, &tools.searcher, reach).await,
            Self::CalcMath => {
                let expression = text("expression");
                let work = move || calculator::calculate(&expression);
                cpu::run(Urgency::Question, work).await?.map(Output::from)
            }
            Self::LoadSkill | Self::ReadSkillFile => {
                let (skill, path) = (tools.skills.named(&text("name")).await?, text("path"));
                let read = tokio::task::spawn_blocking(move || match self {
                    Self::LoadSkill => Ok(skill.instructions()),
                    _ => skill.file(&path),
                });
                read.await.map_err(Error::from)?.map(Output::from)
            }
        }
    }
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required })
}

fn typed<T: DeserializeOwned>(arguments: Value) -> Result<T, Fault> {
    serde_json::from_value(arguments).map_err(|fault| Fault(format!("bad arguments: {fault}")))
}
