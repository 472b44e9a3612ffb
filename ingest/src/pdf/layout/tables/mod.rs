//! Finds tables, and makes blocks of their rows.

mod aligned;
mod cells;
mod extent;
mod header;
mod ruled;
mod rules;
mod sides;
mod spans;
mod strips;
mod wrapping;

use lorebase_document::{Block, Content, Place};

use super::View;
use super::script::{are_values, is_amount};
use crate::pdf::geometry::Rect;
pub(super) use aligned::find_tables;
pub(super) use ruled::take_tables;
pub(super) use rules::Rules;

/// The bytes of the longest text that is repeated in all the cells that it spans.
const LONGEST_REPEAT: usize = 120;

#[derive(Debug)]
pub(super) struct Table {
    /// A row across the whole table, above its header.
    title: Option<Row>,
    rows: Vec<Row>,
    /// How many of the first rows name the columns, if the table has a header at all.
    header_rows: usize,
}

#[derive(Debug)]
struct Row {
    cells: Vec<String>,
    rect: Rect,
}

impl Row {
    fn has_values(&self) -> bool {
        are_values(self.cells.iter().map(String::as_str))
    }

    /// Puts its only text into every cell, by which the chunker knows the name of a group of rows.
    fn name_a_group(&mut self) {
        let name = self.cells.concat();
        if name.len() <= LONGEST_REPEAT && name.contains(char::is_alphanumeric) {
            self.cells.fill(name);
        }
    }

    fn into_block(self, view: View, content: impl Fn(Vec<String>) -> Content) -> Block {
        let boxes = vec![view.text_box(self.rect, &self.cells)];
        Block { content: content(self.cells), place: Place { boxes, ..Place::default() } }
    }
}

impl Table {
    pub fn has_words(&self) -> bool {
        let rows = self.title.iter().chain(&self.rows);
        rows.flat_map(|row| &row.cells).any(|cell| cell.contains(char::is_alphanumeric))
    }

    pub fn bounds(&self) -> Rect {
        self.title
            .iter()
            .chain(&self.rows)
            .map(|row| row.rect)
            .reduce(Rect::union)
            .unwrap_or_default()
    }

    fn filled_share(&self) -> f32 {
        let cells = self.rows.iter().flat_map(|row| &row.cells);
        cells.clone().filter(|cell| !cell.is_empty()).count() as f32 / cells.count() as f32
    }

    /// Whether it is no more than numbers here and there, as those on the bars of a chart are.
    fn is_scattered(&self) -> bool {
        let has_label =
            |row: &&Row| row.cells.iter().any(|cell| cell.contains(char::is_alphabetic));
        let names = self.rows[0].cells.iter().filter(|cell| !cell.is_empty()).count();
        self.filled_share() < 0.3
            && names * 2 < self.rows[0].cells.len()
            && self.rows.iter().filter(has_label).count() * 2 < self.rows.len()
    }

    pub fn opens_with_values(&self) -> bool {
        self.rows.first().is_some_and(Row::has_values)
    }

    /// Whether the first row names the columns of numbers under it.
    fn is_plainly_headed(&self) -> bool {
        let (header, body) = self.rows.split_at(self.header_rows.min(self.rows.len()));
        let is_name = |cell: &String| cell.contains(char::is_alphanumeric) && cell.len() > 3;
        header
            .last()
            .is_some_and(|names| !names.has_values() && names.cells[1..].iter().all(is_name))
            && body.len() > 1
            && body.iter().take(5).all(Row::has_values)
    }
}

pub(super) fn is_row(block: &Block) -> bool {
    matches!(block.content, Content::TableHeader { .. } | Content::TableRow { .. })
}

/// Carries a table's header over page breaks.
#[derive(Default)]
pub(super) struct Sequence {
    first_row: Vec<String>,
}

impl Sequence {
    pub fn width(&self) -> usize {
        self.first_row.len()
    }

    /// Whether a table that opens a page is more of the one that ended the page before, without its header.
    pub fn goes_on_in(&self, table: &Table) -> bool {
        let first = table.rows.first().map_or(&[][..], |row| &row.cells);
        first.len() == self.first_row.len() && first != self.first_row && !table.is_plainly_headed()
    }

    /// The first rows are the header, unless they hold values or go on from the page before.
    pub fn blocks(
        &mut self,
        table: Table,
        view: View,
        follows_table: bool,
        goes_on: bool,
    ) -> Vec<Block> {
        let Some(Row { cells: first, .. }) = table.rows.first() else { return Vec::new() };
        let is_record = first.iter().any(|cell| is_amount(cell))
            || first[0].ends_with([':', '：']) && !table.is_plainly_headed();
        let header_rows = match (goes_on, follows_table && table.title.is_none()) {
            (true, _) => 0,
            // Rows without a header would be taken for more of a table just before them.
            (_, true) => table.header_rows.max(1),
            _ if is_record => 0,
            _ => table.header_rows,
        };
        if !goes_on {
            self.first_row.clone_from(first);
        }
        let title = table.title.map(|mut title| {
            if goes_on {
                title.name_a_group();
            }
            title.into_block(view, |cells| match goes_on {
                true => Content::TableRow { cells },
                false => Content::Paragraph { text: cells.concat() },
            })
        });
        let rows = table.rows.into_iter().enumerate().map(|(index, row)| {
            row.into_block(view, |cells| match index < header_rows {
                true => Content::TableHeader { cells },
                false => Content::TableRow { cells },
            })
        });
        title.into_iter().chain(rows).collect()
    }
}
