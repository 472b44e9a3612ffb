//! Parts tables that stand side by side.

use std::collections::HashSet;
use std::ops::Range;

use super::Row;
use super::header::{is_quantity, reads_like_names};

/// How far down a header is looked for that names the same columns twice.
const SEARCHED_ROWS: usize = 4;

/// The first index of each table among the rows. `columns` gives each index's column in the sheet.
pub(super) fn starts(rows: &[Row], columns: &[u32]) -> Vec<usize> {
    let mut starts = vec![0];
    let runs = runs(rows, columns);
    let parts = if runs.len() > 1 { parts(rows, &runs) } else { Vec::new() };
    let mut left: Option<&Part> = None;
    for (run, part) in runs.iter().zip(&parts) {
        if left.is_some_and(|left| part.stands_beside(left)) {
            starts.push(run.start);
            left = None;
        }
        left = left.or(Some(part));
    }
    if starts.len() == 1 { repeats(rows).unwrap_or(starts) } else { starts }
}

/// The rows of each table, with indexes from 0.
pub(super) fn split(rows: Vec<Row>, starts: &[usize]) -> Vec<Vec<Row>> {
    let mut tables: Vec<Vec<Row>> = starts.iter().map(|_| Vec::new()).collect();
    for mut row in rows {
        let reached = starts.partition_point(|start| *start < row.cells.len());
        row.wide.sort_unstable();
        for (table, &start) in tables.iter_mut().zip(starts).take(reached).rev() {
            let mut cells = row.cells.split_off(start);
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1));
            let wide = row.wide.split_off(row.wide.partition_point(|span| span.0 < start));
            let wide =
                wide.into_iter().map(|(left, right)| (left - start, right - start)).collect();
            table.extend((!cells.is_empty()).then_some(Row { cells, wide, ..row }));
        }
    }
    tables
}

/// The stretches of indexes between empty columns.
fn runs(rows: &[Row], columns: &[u32]) -> Vec<Range<usize>> {
    let mut is_used = vec![false; rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
    for row in rows {
        is_used.iter_mut().zip(&row.cells).for_each(|(is_used, cell)| *is_used |= !cell.is_empty());
    }
    let used: Vec<usize> = (0..is_used.len()).filter(|index| is_used[*index]).collect();
    used.chunk_by(|left, right| columns[*left] + 1 == columns[*right])
        .map(|run| run[0]..run[run.len() - 1] + 1)
        .collect()
}

/// The rows that have several cells in one run of columns, each with its number.
#[derive(Default)]
struct Part<'a>(Vec<(u32, &'a [String])>);

fn parts<'a>(rows: &'a [Row], runs: &[Range<usize>]) -> Vec<Part<'a>> {
    let mut parts: Vec<Part> = runs.iter().map(|_| Part::default()).collect();
    for row in rows {
        let reached = runs.iter().take_while(|run| run.start < row.cells.len());
        for (part, run) in parts.iter_mut().zip(reached) {
            let cells = &row.cells[run.start..run.end.min(row.cells.len())];
            if cells.iter().filter(|cell| !cell.is_empty()).count() > 1 {
                part.0.push((row.number, cells));
            }
        }
    }
    parts
}

impl Part<'_> {
    /// An empty column may only space out one table, whose rows are all named at the far left.
    fn stands_beside(&self, left: &Part) -> bool {
        let ([(top, names), .., (bottom, _)], [(left_top, left_names), .., (left_bottom, _)]) =
            (&self.0[..], &left.0[..])
        else {
            return false;
        };
        if names[0].is_empty() || names.iter().any(|name| is_quantity(name)) {
            return false;
        }
        let has_no_holes = (bottom - top) as usize + 1 == self.0.len();
        let has_own_rows = top.abs_diff(*left_top) > 1
            || bottom > left_bottom
            || bottom < left_bottom && has_no_holes;
        names[0] == left_names[0]
            || (has_own_rows || self.has_numbers() && left.has_numbers()) && self.names_its_rows()
            || bottom > left_bottom && top >= left_top
    }

    fn body(&self) -> impl Iterator<Item = &[String]> {
        self.0[1..].iter().map(|(_, cells)| *cells)
    }

    fn has_numbers(&self) -> bool {
        self.body().take(SEARCHED_ROWS).any(|cells| cells[1..].iter().any(|cell| is_quantity(cell)))
    }

    fn names_its_rows(&self) -> bool {
        let is_name = |cell: &&String| cell.contains(char::is_alphanumeric) && !is_quantity(cell);
        let names: HashSet<_> = self.body().map(|cells| &cells[0]).filter(is_name).collect();
        names.len() * 4 >= self.body().count() * 3
    }
}

/// The starts in a header that names the same columns over again, as a list folded to fit a page
/// does.
fn repeats(rows: &[Row]) -> Option<Vec<usize>> {
    let header = rows.iter().take(SEARCHED_ROWS).find(|row| row.filled().count() >= 4)?;
    let names = &header.cells;
    let period = 1 + names[1..].iter().position(|name| *name == names[0])?;
    let is_folded = period > 1
        && !names[0].is_empty()
        && names.chunks(period).all(|part| *part == names[..period])
        && reads_like_names(header)
        && rows.iter().all(|row| row.cells.len() <= names.len());
    is_folded.then(|| (0..names.len()).step_by(period).collect())
}
