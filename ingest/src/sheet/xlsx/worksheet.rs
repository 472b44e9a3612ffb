//! The cells of one sheet.

use std::io::BufRead;

use lorebase_document::Failure;

use super::strings::{GUIDE, TextReader, unescape};
use super::{Shared, position};
use crate::budget::Budget;
use crate::sheet::cells::{Sheet, Style, Value};
use crate::sheet::damaged;
use crate::sheet::xml::{self, Step, Tag};
use crate::table::Grid;

/// The cells, and whether a formula lacks its result, as in a file that a script wrote.
pub(super) fn read(
    source: impl BufRead,
    shared: &Shared,
    budget: &mut Budget,
) -> Result<(Grid, bool), Failure> {
    let mut reader = Reader::default();
    xml::walk(source, &[GUIDE, "extLst"], |step| {
        match step {
            Step::Open("row", tag) => {
                let number = tag.number::<u32>("r").and_then(|number| number.checked_sub(1));
                reader.at = (number.unwrap_or(reader.at.0), 0);
            }
            Step::Close("row") => reader.at.0 = reader.at.0.saturating_add(1),
            Step::Open("c", tag) => reader.open_cell(tag),
            Step::Close("c") => reader.close_cell(shared, budget)?,
            Step::Open("f", _) => reader.has_formula = true,
            Step::Open("v", _) => reader.in_value = true,
            Step::Close("v") => reader.in_value = false,
            Step::Text(text) if reader.in_value => reader.value.push_str(text),
            Step::Open("mergeCell", tag) => {
                let range = tag.text("ref");
                let mut corners = range.split(':').filter_map(position);
                if let Some((first, last)) = corners.next().zip(corners.next()) {
                    reader.sheet.merge(first, last);
                }
            }
            other => reader.inline.step(&other),
        }
        Ok(())
    })?;
    Ok((reader.sheet.grid, reader.lacks_results))
}

#[derive(Default)]
struct Reader {
    sheet: Sheet,
    lacks_results: bool,
    plain: Style,
    /// The row and column of the open cell, or else of the next.
    at: (u32, u32),
    kind: String,
    style: usize,
    has_formula: bool,
    in_value: bool,
    value: String,
    inline: TextReader,
}

impl Reader {
    fn open_cell(&mut self, tag: Tag) {
        self.at = tag.get("r").and_then(|name| position(&name)).unwrap_or(self.at);
        self.kind.replace_range(.., &tag.get("t").unwrap_or_default());
        (self.style, self.has_formula) = (tag.number("s").unwrap_or(0), false);
        self.value.clear();
    }

    fn close_cell(&mut self, shared: &Shared, budget: &mut Budget) -> Result<(), Failure> {
        unescape(&mut self.value, 0);
        let (at, written, inline) = (self.at, self.value.trim(), self.inline.take());
        self.at.1 = at.1.saturating_add(1);
        let value = match &*self.kind {
            _ if !inline.plain.is_empty() => Value::Text(&inline),
            "str" | "e" | "inlineStr" => Value::Plain(written),
            _ if written.is_empty() => {
                self.lacks_results |= self.has_formula;
                return Ok(());
            }
            "s" => {
                let text = written.parse().ok().and_then(|index: usize| shared.strings.get(index));
                Value::Text(text.ok_or_else(damaged)?)
            }
            "b" => Value::Flag(!matches!(written, "0" | "false")),
            "d" => Value::Plain(written),
            _ => Value::Written(written),
        };
        self.sheet.set(at, value, shared.styles.get(self.style).unwrap_or(&self.plain), budget)
    }
}
