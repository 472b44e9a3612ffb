//! What Excel's three formats share: a cell's style, text in several fonts, and a sheet being filled.

use std::rc::Rc;

use lorebase_document::Failure;

use super::display::Display;
use crate::budget::Budget;
use crate::marked::{Look, Runs};
use crate::table::Grid;

#[derive(Clone, Copy, Default)]
pub(super) struct Font {
    pub look: Look,
    pub is_bold: bool,
}

#[derive(Clone, Default)]
pub(super) struct Style {
    pub display: Rc<Display>,
    pub font: Font,
}

/// A text, of which parts may have a font of their own.
#[derive(Default)]
pub(super) struct Text {
    pub plain: String,
    /// Where each part starts, with its look. `None` stands for the cell's.
    parts: Vec<(usize, Option<Look>)>,
}

impl Text {
    /// Gives what is added from now on another look.
    pub fn start_part(&mut self, look: Option<Look>) {
        if self.parts.last().map_or(look.is_some(), |last| last.1 != look) {
            self.parts.push((self.plain.len(), look));
        }
    }

    pub fn shown(&self, of_cell: Look) -> String {
        let (mut runs, mut start, mut look) = (Runs::default(), 0, of_cell);
        for &(end, next) in self.parts.iter().chain(&[(self.plain.len(), None)]) {
            runs.push(&self.plain[start..end], look);
            (start, look) = (end, next.unwrap_or(of_cell));
        }
        runs.take()
    }
}

impl From<String> for Text {
    fn from(plain: String) -> Self {
        Self { plain, parts: Vec::new() }
    }
}

pub(super) enum Value<'a> {
    Number(f64),
    /// A number that is still in digits.
    Written(&'a str),
    Flag(bool),
    Plain(&'a str),
    Text(&'a Text),
}

#[derive(Default)]
pub(super) struct Sheet {
    pub grid: Grid,
    /// The row that got a cell last.
    row: Option<u32>,
}

impl Sheet {
    pub fn set(
        &mut self,
        (row, column): (u32, u32),
        value: Value,
        Style { display, font }: &Style,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        let shown = match value {
            Value::Text(text) if !text.parts.is_empty() => {
                // Its struck parts take time too, in each cell that shares it.
                budget.spend_bytes((text.plain.len() + text.parts.len()) as u64)?;
                &text.shown(font.look)
            }
            _ if font.look.is_struck => "",
            Value::Number(number) => &display.show(number),
            Value::Written(digits) => &display.show_written(digits),
            Value::Flag(true) => "TRUE",
            Value::Flag(false) => "FALSE",
            Value::Plain(text) => text,
            Value::Text(text) => &text.plain,
        };
        if !shown.trim().is_empty() && self.row.replace(row) != Some(row) && font.is_bold {
            self.grid.mark_bold(row);
        }
        self.grid.set(row, column, shown, budget)
    }

    /// From one corner to the other.
    pub fn merge(&mut self, first: (u32, u32), last: (u32, u32)) {
        let length = |first: u32, last: u32| last.saturating_sub(first).saturating_add(1);
        self.grid.merge(first, length(first.0, last.0), length(first.1, last.1));
    }
}
