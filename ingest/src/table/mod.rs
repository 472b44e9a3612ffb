//! Turns the cells of a sheet, or of a table in a document, into a title, a header and rows.

mod beside;
mod comments;
mod groups;
mod header;
mod layout;

use std::collections::BTreeSet;

use lorebase_document::{Block, Content, Failure, Place, script};

use crate::budget::Budget;
use crate::marked;
use comments::Comments;
use layout::Layout;

/// What a cell takes in memory besides its text.
const CELL_BYTES: u64 = size_of::<String>() as u64;

/// The cells that hold something, so that one far from the others costs nothing. Positions count
/// from 0.
#[derive(Default)]
pub(crate) struct Grid {
    cells: Vec<(u32, u32, String)>,
    merges: Vec<Merge>,
    header_rows: Vec<u32>,
    bold_rows: Vec<u32>,
    comments: Comments,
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
    /// Whether the file says that it names columns.
    is_header: bool,
    is_bold: bool,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }

    /// Its text, if it has only one.
    fn lone(&self) -> Option<&str> {
        let mut filled = self.filled();
        filled.next().filter(|_| filled.next().is_none()).map(String::as_str)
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

    /// Notes that the file calls a row a header.
    pub fn mark_header(&mut self, row: u32) {
        self.header_rows.push(row);
    }

    /// Notes that a row's first text is bold, as the name of a group tends to be.
    pub fn mark_bold(&mut self, row: u32) {
        self.bold_rows.push(row);
    }

    pub fn comment(
        &mut self,
        cell: (u32, u32),
        author: &str,
        text: &str,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        // Excel starts the text with its author's name.
        let own = text.trim_start().strip_prefix(author.trim());
        let own = own.and_then(|rest| rest.strip_prefix([':', '：'])).unwrap_or(text);
        if !own.trim().is_empty() {
            let comment = marked::comment(author, &script::one_line(own));
            budget.spend_bytes(comment.len() as u64)?;
            self.comments.add(cell, comment);
        }
        Ok(())
    }

    /// The blocks of a table inside a document.
    pub fn into_table(self, budget: &mut Budget) -> Result<Vec<Content>, Failure> {
        let as_text = |(_, content)| match content {
            Content::Heading { text, .. } => Content::Paragraph { text },
            other => other,
        };
        Ok(self.contents(budget)?.into_iter().map(as_text).collect())
    }

    /// The blocks of a sheet, in which a table's title is a heading of level 2.
    pub fn into_sheet(
        self,
        name: Option<&str>,
        budget: &mut Budget,
    ) -> Result<Vec<Block>, Failure> {
        let block = |(row, content): (Option<u32>, Content)| Block {
            content,
            place: Place {
                sheet: name.map(str::to_owned),
                row: row.map(|row| row.saturating_add(1)),
                ..Place::default()
            },
        };
        Ok(self.contents(budget)?.into_iter().map(block).collect())
    }

    /// Each block with the number of its row.
    fn contents(mut self, budget: &mut Budget) -> Result<Vec<(Option<u32>, Content)>, Failure> {
        let comments = std::mem::take(&mut self.comments);
        let (rows, columns) = self.rows(budget)?;
        Layout::of(rows, &columns, comments, budget)
    }

    /// With the column that each of their indexes stands for.
    fn rows(mut self, budget: &mut Budget) -> Result<(Vec<Row>, Vec<u32>), Failure> {
        self.header_rows.sort_unstable();
        self.bold_rows.sort_unstable();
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
            let number = line[0].0;
            let [is_header, is_bold] = [&self.header_rows, &self.bold_rows]
                .map(|rows| rows.binary_search(&number).is_ok());
            rows.push(Row { number, cells, wide: Vec::new(), is_header, is_bold });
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
        Ok((rows, columns))
    }
}

/// `A` for 0, and after `Z` come `AA` and `AB`, as columns and the items of a web page are named.
pub(crate) fn letters(index: u32) -> String {
    let digits = std::iter::successors(Some(index), |rest| (rest / 26).checked_sub(1));
    let letters: Vec<_> = digits.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    letters.iter().rev().collect()
}
