//! Shares out rows among the tables that stand below and beside one another.

use lorebase_document::{Content, Failure};

use super::comments::Comments;
use super::{Row, beside, groups, header};
use crate::budget::Budget;

const LONGEST_TITLE_CHARS: usize = 120;

pub(super) struct Layout<'a> {
    contents: Vec<(Option<u32>, Content)>,
    comments: Comments,
    budget: &'a mut Budget,
}

impl Layout<'_> {
    /// Each block with the number of its row.
    pub fn of(
        rows: Vec<Row>,
        columns: &[u32],
        comments: Comments,
        budget: &mut Budget,
    ) -> Result<Vec<(Option<u32>, Content)>, Failure> {
        let mut layout = Layout { contents: Vec::new(), comments, budget };
        for band in stacked(rows) {
            let starts = beside::starts(&band, columns);
            if starts.len() == 1 {
                layout.table(band, columns)?;
                continue;
            }
            for (rows, &start) in beside::split(band, &starts).into_iter().zip(&starts) {
                stacked(rows)
                    .into_iter()
                    .try_for_each(|rows| layout.table(rows, &columns[start..]))?;
            }
        }
        layout.contents.extend(layout.comments.into_rest().map(|comment| (None, comment)));
        Ok(layout.contents)
    }

    fn table(&mut self, mut rows: Vec<Row>, columns: &[u32]) -> Result<(), Failure> {
        let mut top = header::find(&rows);
        groups::lower_first_name(&mut rows, &mut top);
        let body_start = top.lines_above + top.header_rows;
        let names = header::names(&rows[top.lines_above..], top.header_rows);
        let comments = self.comments.take(&rows, &names, columns);
        groups::fill_down(&mut rows[body_start..], self.budget)?;
        groups::spread_names(&mut rows[body_start..], names.len(), self.budget)?;

        for (index, row) in rows[..top.lines_above].iter().enumerate() {
            let text = row.filled().map(String::as_str).collect::<Vec<_>>().join(" ");
            let content = match index == 0 && text.chars().count() <= LONGEST_TITLE_CHARS {
                true => Content::Heading { level: 2, text },
                false => Content::Paragraph { text },
            };
            self.contents.push((Some(row.number), content));
        }
        if top.header_rows > 0 {
            let number = rows[top.lines_above].number;
            self.contents.push((Some(number), Content::TableHeader { cells: names }));
        }
        let as_content = |row: Row| (Some(row.number), Content::TableRow { cells: row.cells });
        self.contents.extend(rows.into_iter().skip(body_start).map(as_content));
        self.contents.extend(comments.into_iter().map(|comment| (None, comment)));
        Ok(())
    }
}

/// The rows of each table, from the top down.
fn stacked(mut rows: Vec<Row>) -> Vec<Vec<Row>> {
    let (mut starts, mut start) = (Vec::new(), 0);
    while start < rows.len() {
        starts.push(start);
        let top = header::find(&rows[start..]);
        start += header::next_table(&rows[start..], top.lines_above + top.header_rows);
    }
    let mut tables: Vec<_> =
        starts.iter().skip(1).rev().map(|start| rows.split_off(*start)).collect();
    tables.extend(starts.first().map(|_| rows));
    tables.reverse();
    tables
}
