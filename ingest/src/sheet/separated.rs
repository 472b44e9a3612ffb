//! CSV and its kin, with any common separator.

use std::collections::HashMap;
use std::sync::LazyLock;

use csv::StringRecord;
use lorebase_document::{Extracted, Failure, FailureCode};
use regex::Regex;

use crate::budget::Budget;
use crate::table::Grid;

/// The last wins a tie, since it is the least likely inside a value.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];
const SAMPLED_RECORDS: usize = 200;

/// Lines end in `\n`.
pub(crate) fn read(text: &str, budget: &mut Budget) -> Result<Extracted, Failure> {
    // People type a space between a separator and a quoted value, where the parser takes none.
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)(^|[,;|\t]) *("(?:[^"]|"")*")"#).expect("valid"));
    let text = &*if text.contains(" \"") { QUOTED.replace_all(text, "$1$2") } else { text.into() };
    let (separator, text) =
        declared_separator(text).unwrap_or_else(|| (likeliest_separator(text), text));
    let mut grid = Grid::default();
    let mut row = 0;
    let mut last = None;
    for record in records(text, separator) {
        // The parser passes over empty lines, which a spreadsheet numbers.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        row += text.as_bytes()[start..].iter().take_while(|byte| **byte == b'\n').count() as u32;
        for (column, cell) in (0..).zip(&record) {
            grid.set(row, column, cell, budget)?;
        }
        row += 1;
        last = Some(start);
    }
    let tail = last.and_then(|start| text.get(start..)).unwrap_or_default().trim();
    if tail.contains('\n') && tail.matches('"').count() % 2 == 1 {
        let message = format!(
            "a quotation mark in row {row} is never closed; close it, or write it twice to keep it"
        );
        return Err(Failure::new(FailureCode::Unreadable, message));
    }
    Ok(grid.into_sheet(None, budget)?.into())
}

/// Whether a text that is not named as a table plainly is one. Prose puts a space after its commas.
pub(crate) fn is_regular(text: &str) -> bool {
    let separator = likeliest_separator(text);
    let sample: Vec<_> = records(text, separator).take(SAMPLED_RECORDS).collect();
    let Some(first) = sample.first() else { return false };
    sample.len() >= 3
        && first.len() >= if separator == b'\t' { 2 } else { 3 }
        && first.iter().all(|name| !name.is_empty() && !name.starts_with(' ') && name.len() <= 60)
        && sample.iter().all(|record| record.len() == first.len())
}

/// Excel's `sep=;` line.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (line, rest) = text.split_once('\n')?;
    match line.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator] => Some((*separator, rest)),
        _ => None,
    }
}

/// The one that gives the most records the same number of cells.
fn likeliest_separator(text: &str) -> u8 {
    let regularity = |separator: &u8| {
        let mut records_by_width = HashMap::new();
        for record in
            records(text, *separator).take(SAMPLED_RECORDS).filter(|record| record.len() > 1)
        {
            *records_by_width.entry(record.len()).or_insert(0) += 1;
        }
        let split: usize = records_by_width.values().sum();
        let best =
            records_by_width.into_iter().map(|(width, records)| (records + split, width)).max();
        best.unwrap_or((0, usize::from(*separator == b',')))
    };
    SEPARATORS.into_iter().max_by_key(regularity).unwrap_or(b',')
}

/// Tab-separated files seldom quote, and there a lone quotation mark is part of its cell.
fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let quoting =
        separator != b'\t' || text.contains("\"\t") || text.contains("\"\n") || text.ends_with('"');
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).quoting(quoting).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes()).into_records().flatten()
}
