//! Keeps what only the file shows of a table's groups, so that the chunker can carry it along.

use std::collections::HashSet;

use lorebase_document::Failure;
use lorebase_document::script::{is_group_name, names_total};

use super::header::{Top, is_quantity};
use super::{CELL_BYTES, Row};
use crate::budget::Budget;

/// Where later groups have a name above them, the line above the header is the first group's name
/// and no title. It goes below the header, and the header's repeats go.
pub(super) fn lower_first_name(rows: &mut Vec<Row>, top: &mut Top) {
    let Some(name) = top.lines_above.checked_sub(1).filter(|at| rows[*at].lone().is_some()) else {
        return;
    };
    let (first, body) = (top.lines_above, top.lines_above + top.header_rows);
    let starts_over = |at: &usize| {
        rows[at - 1].lone().is_some_and(is_group_name)
            && rows[*at].lone().is_none()
            && (top.header_rows == 0 || rows[*at].cell(0) == rows[first].cell(0))
    };
    let Some(again) = (body + 1..rows.len()).find(starts_over) else { return };
    top.lines_above = name;
    if rows[again].cells != rows[first].cells {
        top.header_rows = 0;
        return;
    }
    let header: Vec<_> = rows[first..body].iter().map(|row| row.cells.clone()).collect();
    rows[name..body].rotate_left(1);
    let mut below = rows.split_off(body);
    below.retain(|row| !header.contains(&row.cells));
    rows.extend(below);
}

/// Writes a name that is merged across the table, or bold over plain rows, in each of its cells.
pub(super) fn spread_names(
    body: &mut [Row],
    names: usize,
    budget: &mut Budget,
) -> Result<(), Failure> {
    let width = body.iter().map(|row| row.cells.len()).fold(names, usize::max);
    // Whether the nearest full row below is bold.
    let mut below_is_bold = None;
    for row in body.iter_mut().rev() {
        let Some(text) = row.lone() else {
            below_is_bold = Some(row.is_bold);
            continue;
        };
        let is_across = row.wide.iter().any(|(left, right)| (right - left + 1) * 2 > width);
        let leads = row.is_bold && row.cells.len() <= 2;
        if below_is_bold.is_some_and(|is_bold| is_across || leads && !is_bold)
            && is_group_name(text)
        {
            budget.spend_bytes((text.len() as u64 + CELL_BYTES) * width as u64)?;
            row.cells = vec![text.to_owned(); width];
        }
    }
    Ok(())
}

/// Repeats a group's name down its column where only its first row has it, as a merged cell is
/// saved in CSV. Columns that have such names nest from the left.
pub(super) fn fill_down(body: &mut [Row], budget: &mut Budget) -> Result<(), Failure> {
    const MOST_LEVELS: usize = 3;
    for column in 0..MOST_LEVELS {
        if !holds_names(body, column) {
            break;
        }
        let mut name = String::new();
        for row in body.iter_mut() {
            if !row.cell(column).is_empty() {
                name.clone_from(&row.cells[column]);
            } else if row.cells.len() > column && !row.filled().any(|cell| names_total(cell)) {
                budget.spend_bytes(name.len() as u64)?;
                row.cells[column].clone_from(&name);
            }
        }
    }
    Ok(())
}

/// A column that merely lacks most of its values does not start each group, or repeats itself.
fn holds_names(body: &[Row], column: usize) -> bool {
    let is_named = |row: &&Row| !row.cell(column).is_empty();
    let is_total = |row: &&Row| row.filled().take(column + 1).any(|cell| names_total(cell));
    let named: Vec<_> = body.iter().filter(is_named).filter(|row| !is_total(row)).collect();
    let outer = |row: &'_ Row| row.cells[..column.min(row.cells.len())].to_vec();
    let mut seen = HashSet::new();
    named.len() > 1
        && named.len() * 2 <= body.len()
        && named.iter().all(|row| {
            row.cells.len() > column + 2
                && !is_quantity(row.cell(column))
                && seen.insert(&row.cells[..=column])
        })
        && body
            .chunk_by(|one, next| outer(one) == outer(next))
            .all(|group| is_named(&&group[0]) || is_total(&&group[0]))
}
