//! Turns the cells of a sheet, or of a table in a document, into a title, a header and rows.

mod header;

use std::collections::BTreeSet;

use lorebase_document::{Block, Content, Failure, Place, script};

use crate::budget::Budget;

const LONGEST_TITLE_CHARS: usize = 120;
/// What a cell takes in memory besides its text.
const CELL_BYTES: u64 = size_of::<String>() as u64;

/// The cells that hold something, so that one far from the others costs nothing. Positions count
/// from 0.
#[derive(Default)]
pub(crate) struct Grid {
    cells: Vec<(u32, u32, String)>,
    merges: Vec<Merge>,
}

struct Merge {
    first: (u32, u32),
    last: (u32, u32),
}

struct Row {
    number: u32,
    /// One for each column that holds anything in any row, up to this row's last.
    cells: Vec<String>,
    /// The first and last index of each cell that is merged across columns.
    wide: Vec<(usize, usize)>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }
}

impl Grid {
    /// A small file can repeat one text in any number of cells, so each is paid for.
    pub fn set(
        &mut self,
        row: u32,
        column: u32,
        text: &str,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        let text = script::one_line(text);
        if !text.is_empty() {
            budget.spend_bytes(text.len() as u64)?;
            self.cells.push((row, column, text));
        }
        Ok(())
    }

    /// Notes a cell that covers more than one row or column.
    pub fn merge(&mut self, (row, column): (u32, u32), rows: u32, columns: u32) {
        if rows > 1 || columns > 1 {
            let last =
                (row.saturating_add(rows.max(1) - 1), column.saturating_add(columns.max(1) - 1));
            self.merges.push(Merge { first: (row, column), last });
        }
    }

    /// The blocks of a table inside a document.
    pub fn into_table(self, budget: &mut Budget) -> Result<Vec<Content>, Failure> {
        let as_text = |(_, content)| match content {
            Content::Heading { text, .. } => Content::Paragraph { text },
            other => other,
        };
        Ok(contents(self.rows(budget)?).into_iter().map(as_text).collect())
    }

    /// The blocks of a sheet, in which a table's title is a heading of level 2.
    pub fn into_sheet(
        self,
        name: Option<&str>,
        budget: &mut Budget,
    ) -> Result<Vec<Block>, Failure> {
        let block = |(row, content): (u32, Content)| Block {
            content,
            place: Place {
                sheet: name.map(str::to_owned),
                row: Some(row.saturating_add(1)),
                ..Place::default()
            },
        };
        Ok(contents(self.rows(budget)?).into_iter().map(block).collect())
    }

    fn rows(mut self, budget: &mut Budget) -> Result<Vec<Row>, Failure> {
        self.cells.sort_by_key(|(row, column, _)| (*row, *column));
        let columns = Vec::from_iter(
            self.cells.iter().map(|(_, column, _)| *column).collect::<BTreeSet<_>>(),
        );
        let index = |column: u32| columns.partition_point(|other| *other < column);
        let lines = || self.cells.chunk_by(|a, b| a.0 == b.0);
        let slots: u64 =
            lines().filter_map(|line| line.last()).map(|last| index(last.1) as u64 + 1).sum();
        budget.spend_bytes(slots * CELL_BYTES)?;

        let mut rows = Vec::new();
        for line in self.cells.chunk_by_mut(|a, b| a.0 == b.0) {
            let mut cells = vec![String::new(); index(line[line.len() - 1].1) + 1];
            for (_, column, text) in line.iter_mut() {
                cells[index(*column)] = std::mem::take(text);
            }
            rows.push(Row { number: line[0].0, cells, wide: Vec::new() });
        }
        for Merge { first, last } in self.merges {
            let (Ok(top), Ok(left)) = (
                rows.binary_search_by_key(&first.0, |row| row.number),
                columns.binary_search(&first.1),
            ) else {
                continue;
            };
            let text = rows[top].cell(left).to_owned();
            let right = columns.partition_point(|column| *column <= last.1) - 1;
            // A cell that is merged downwards belongs to each of its rows.
            for row in
                rows[top..].iter_mut().take_while(|row| row.number <= last.0 && !text.is_empty())
            {
                budget.spend_bytes(
                    text.len() as u64 + CELL_BYTES * (right + 1 - left.min(row.cells.len())) as u64,
                )?;
                row.cells.resize(row.cells.len().max(left + 1), String::new());
                if row.cells[left].is_empty() {
                    row.cells[left].clone_from(&text);
                }
                row.wide.extend((right > left).then_some((left, right)));
            }
        }
        Ok(rows)
    }
}

/// Each block with the number of its row.
fn contents(mut rows: Vec<Row>) -> Vec<(u32, Content)> {
    let mut contents = Vec::new();
    let mut rest = &mut rows[..];
    while !rest.is_empty() {
        let top = header::find(rest);
        let end = header::next_table(rest, top.lines_above + top.header_rows);
        let (table, after) = rest.split_at_mut(end);
        let (above, table) = table.split_at_mut(top.lines_above);
        let (header, body) = table.split_at_mut(top.header_rows);
        for (index, row) in above.iter().enumerate() {
            let text = row.filled().map(String::as_str).collect::<Vec<_>>().join(" ");
            let is_title = index == 0 && text.chars().count() <= LONGEST_TITLE_CHARS;
            contents.push((
                row.number,
                if is_title {
                    Content::Heading { level: 2, text }
                } else {
                    Content::Paragraph { text }
                },
            ));
        }
        contents.extend(
            header
                .first()
                .map(|row| (row.number, Content::TableHeader { cells: header::names(header) })),
        );
        contents.extend(
            body.iter_mut().map(|row| {
                (row.number, Content::TableRow { cells: std::mem::take(&mut row.cells) })
            }),
        );
        rest = after;
    }
    contents
}
