//! Jupyter notebooks: their prose, their code, and the text and tables that it put out.

use std::collections::HashMap;

use lorebase_document::{Block, Content, Extracted, Failure};
use serde::Deserialize;
use serde_json::Value;

use crate::budget::Budget;
use crate::{block, code, controls, html, json, markdown};

#[derive(Deserialize)]
pub(crate) struct Notebook {
    #[serde(rename = "nbformat")]
    _version: u32,
    #[serde(default)]
    cells: Vec<Cell>,
    /// Where the cells were before version 4.
    #[serde(default)]
    worksheets: Vec<Worksheet>,
}

#[derive(Deserialize)]
struct Worksheet {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    #[serde(default, alias = "input")]
    source: Value,
    level: Option<u8>,
    outputs: Option<Vec<Output>>,
}

#[derive(Deserialize)]
struct Output {
    #[serde(default)]
    text: Value,
    /// The same result in several forms, by media type.
    #[serde(default)]
    data: HashMap<String, Value>,
    ename: Option<String>,
    evalue: Option<String>,
}

/// `None` for any other text.
pub(crate) fn parse(text: &str) -> Option<Notebook> {
    let may_be_one = text.trim_start().starts_with('{') && text.contains("\"nbformat\"");
    may_be_one.then(|| serde_json::from_str(text).ok())?
}

impl Notebook {
    pub fn read(self, budget: &mut Budget) -> Result<Extracted, Failure> {
        let mut blocks = Vec::new();
        for cell in self.cells.iter().chain(self.worksheets.iter().flat_map(|sheet| &sheet.cells)) {
            let source = joined(&cell.source);
            match (cell.cell_type.as_str(), cell.level) {
                ("markdown", _) => blocks.extend(markdown::blocks(&controls::clean(&source))),
                ("heading", Some(level @ 1..)) => {
                    blocks.push(Content::Heading { level, text: controls::clean(&source) }.into())
                }
                _ => blocks.push(printed(&source)),
            }
            for output in cell.outputs.iter().flatten() {
                blocks.extend(output.blocks(budget)?);
            }
        }
        blocks.retain(|block| !block.content.is_blank());
        Ok(Extracted { title: block::leading_heading(&blocks), ..blocks.into() })
    }
}

impl Output {
    fn blocks(&self, budget: &mut Budget) -> Result<Vec<Block>, Failure> {
        let form = |kind: &str| self.data.get(kind).map(joined);
        if let Some(text) = form("text/markdown") {
            return Ok(markdown::blocks(&controls::clean(&text)));
        }
        // The plain form of a picture or a page only names its class.
        if let Some(text) = form("text/html") {
            return html::blocks(&controls::clean(&text), budget);
        }
        if self.data.keys().any(|kind| kind.starts_with("image/")) {
            return Ok(Vec::new());
        }
        let error = self.ename.as_ref().zip(self.evalue.as_ref());
        let text = form("text/plain").or(error.map(|(name, message)| format!("{name}: {message}")));
        Ok(vec![printed(&text.unwrap_or_else(|| joined(&self.text)))])
    }
}

/// A text is stored whole, or as a list of its lines.
fn joined(text: &Value) -> String {
    let lines = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
    json::without_base64(&lines.iter().filter_map(Value::as_str).collect::<String>()).into_owned()
}

/// As a terminal leaves it: a progress bar writes over its line again and again.
fn printed(text: &str) -> Block {
    let last_states =
        text.lines().filter_map(|line| line.trim_end_matches('\r').rsplit('\r').next());
    let text = last_states.collect::<Vec<_>>().join("\n");
    Content::Code { text: code::trimmed(&controls::clean(&controls::without_colours(&text))) }
        .into()
}
