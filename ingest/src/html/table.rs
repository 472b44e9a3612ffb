//! Tells a table of data from one that lays out a page, and finds its cells' places.

use dom_query::NodeRef;
use lorebase_document::Failure;

use super::walk::is_invisible;
use crate::budget::Budget;
use crate::table::Grid;

/// The widest `colspan` that browsers honour.
const WIDEST_CELL: u32 = 1_000;

pub(super) fn grid(
    table: NodeRef,
    budget: &mut Budget,
    text_of: impl Fn(NodeRef, &mut Budget) -> Result<String, Failure>,
) -> Result<Grid, Failure> {
    let mut grid = Grid::default();
    // For each column, the first row that no cell from above covers.
    let mut free_from: Vec<u32> = Vec::new();
    for (row, line) in (0u32..).zip(rows(table)) {
        let (mut column, mut has_text) = (0, false);
        for cell in cells(line) {
            column += free_from.iter().skip(column).take_while(|free| **free > row).count();
            let span = |name| {
                cell.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1u32).max(1)
            };
            let (height, width) = (span("rowspan"), span("colspan").min(WIDEST_CELL));
            let text = text_of(cell, budget)?;
            if !text.is_empty() && !std::mem::replace(&mut has_text, true) && is_bold(cell) {
                grid.mark_bold(row);
            }
            grid.set(row, column as u32, &text, budget)?;
            grid.merge((row, column as u32), height, width);
            let end = column + width as usize;
            free_from.resize(free_from.len().max(end), 0);
            free_from[column..end].fill(row.saturating_add(height));
            column = end;
        }
        if is_header(line) {
            grid.mark_header(row);
        }
    }
    Ok(grid)
}

/// Some pages put every row in the `thead`.
fn is_header(row: NodeRef) -> bool {
    row.parent()
        .is_some_and(|group| group.has_name("thead") && group.next_element_sibling().is_some())
}

fn is_bold(cell: NodeRef) -> bool {
    let start = cell.descendants_it().take(8).take_while(|node| !node.is_nonempty_text());
    std::iter::once(cell)
        .chain(start)
        .any(|node| ["th", "b", "strong"].iter().any(|name| node.has_name(name)))
}

/// Mail and older pages lay themselves out with tables.
pub(super) fn holds_data(table: NodeRef) -> bool {
    let is_layout =
        |node: NodeRef| ["table", "h1", "h2", "h3", "pre"].iter().any(|name| node.has_name(name));
    table.attr("role").is_none_or(|role| &*role != "presentation")
        && rows(table).filter(|row| cells(*row).count() > 1).count() > 1
        && (rows(table).flat_map(cells).any(|cell| cell.has_name("th"))
            || !table.descendants_it().any(is_layout))
}

/// The parser puts every row in a `thead`, `tbody` or `tfoot`.
fn rows(table: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    table
        .children_it(false)
        .flat_map(|group| group.children_it(false))
        .filter(|row| row.has_name("tr") && !is_invisible(row))
}

fn cells(row: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    row.children_it(false)
        .filter(|cell| (cell.has_name("td") || cell.has_name("th")) && !is_invisible(cell))
}
