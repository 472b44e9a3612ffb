//! Finds the tables that have no grid, by the gaps that line up from row to row.

use super::lines::Line;
use super::script::{Compounds, after_bullet, after_label, is_figure};
use super::{Part, Row, Rows, Run};
use crate::pdf::geometry::quantile;

const FEWEST_ROWS: usize = 3;

/// Takes the lines of one column from top to bottom.
pub(super) fn find_tables(lines: Vec<Line>) -> Vec<Part> {
    let mut lines = std::collections::VecDeque::from(lines);
    let mut parts = Vec::new();
    while !lines.is_empty() {
        let rest = lines.make_contiguous();
        let mut length = extent(rest);
        // A title or a spanning header has far fewer cells than the rows under it.
        if rest[..length]
            .iter()
            .take(12)
            .filter(|line| line.pieces.len() > 2 * rest[0].pieces.len())
            .count()
            >= 2
        {
            length = 0;
        }
        let table = rows(&rest[..length]);
        let taken = lines.drain(..length.max(1));
        match table {
            Some(rows) => parts.push(Part::Table(rows)),
            None => parts.extend(taken.map(Part::Line)),
        }
    }
    parts
}

/// Whether a line has a gap other than the one after a bullet or a section's number.
fn has_cells(line: &Line) -> bool {
    match &line.pieces[..] {
        [] | [_] => false,
        [first, _] => after_bullet(&first.text) != Some("") && after_label(&first.text) != Some(""),
        pieces => {
            pieces.iter().any(|piece| piece.text.chars().count() > 1 || is_figure(&piece.text))
        }
    }
}

/// How many of the lines, from the first on, could be a table.
fn extent(lines: &[Line]) -> usize {
    let Some(mut last_row) = lines.first().filter(|line| has_cells(line)) else { return 0 };
    let mut length = 1;
    for (index, pair) in (1..).zip(lines.windows(2)) {
        let line = &pair[1];
        let gap = (line.rect.top - pair[0].rect.bottom) / line.size;
        if !(-1.0..2.5).contains(&gap) || index - length > 3 {
            break;
        }
        if has_cells(line) {
            (last_row, length) = (line, index + 1);
            continue;
        }
        // A line by itself is the rest of a cell or a subheading, unless it reaches over several cells.
        let mut under =
            last_row.pieces.iter().filter(|piece| piece.rect.intersection(line.rect).width() > 0.0);
        if under.nth(1).is_some() {
            break;
        }
        if index == length && gap < 0.5 && line.rect.left > last_row.pieces[0].rect.right {
            length += 1;
        }
    }
    length
}

fn rows(lines: &[Line]) -> Option<Rows> {
    let full: Vec<&Line> = lines.iter().filter(|line| has_cells(line)).collect();
    let is_code = lines.iter().all(|line| line.style.monospaced)
        && !full.iter().any(|line| line.pieces[1..].iter().any(|piece| is_figure(&piece.text)));
    if full.len() < FEWEST_ROWS || is_code || !cells_line_up(&full) {
        return None;
    }
    // Rows with fewer cells than usual have ones that span columns, and would hide the gaps.
    let usual = quantile(full.iter().map(|line| line.pieces.len() as f32), 0.5)? as usize;
    let pieces =
        full.iter().filter(|line| line.pieces.len() >= usual).flat_map(|line| &line.pieces);
    let mut columns: Vec<(f32, f32)> =
        pieces.map(|piece| (piece.rect.left, piece.rect.right)).collect();
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    columns.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
        overlaps
    });
    if columns.len() < 2 || columns.len() * 3 < usual * 2 || columns.len() > usual * 2 {
        return None;
    }

    let mut rows: Rows = Vec::new();
    let mut bottom = f32::NEG_INFINITY;
    for line in lines {
        let mut cells = vec![String::new(); columns.len()];
        for piece in &line.pieces {
            let overlap = |(left, right): &(f32, f32)| {
                right.min(piece.rect.right) - left.max(piece.rect.left)
            };
            let nearest =
                columns.iter().enumerate().max_by(|a, b| overlap(a.1).total_cmp(&overlap(b.1)))?.0;
            let cell = &mut cells[nearest];
            cell.extend((!cell.is_empty()).then_some(' '));
            cell.push_str(&piece.text);
        }
        add_line(
            &mut rows,
            Row { cells, rect: line.rect },
            line.rect.top - bottom < 0.5 * line.size && line.pieces.len() < usual,
        );
        bottom = line.rect.bottom;
    }
    Some(rows)
}

/// Whether most cells share a side or a centre with one in a row nearby, as the parts of a formula do not.
fn cells_line_up(rows: &[&Line]) -> bool {
    let (mut all, mut aligned) = (0, 0);
    for (index, row) in rows.iter().enumerate() {
        let nearby =
            rows[index.saturating_sub(2)..index].iter().chain(rows[index + 1..].iter().take(2));
        for Run { rect, size, .. } in &row.pieces {
            let shares_a_line = |other: &Run| {
                let (left, right) = (other.rect.left - rect.left, other.rect.right - rect.right);
                [left, right, left.midpoint(right)].iter().any(|offset| offset.abs() < 0.4 * size)
            };
            all += 1;
            aligned +=
                usize::from(nearby.clone().any(|other| other.pieces.iter().any(shares_a_line)));
        }
    }
    aligned * 3 >= all * 2
}

/// Adds a line of a table as a row, or to the row before if it only finishes cells that wrapped.
pub(super) fn add_line(rows: &mut Rows, line: Row, may_be_wrapped: bool) {
    let cells = &line.cells;
    let goes_on = cells[0].is_empty() || cells[0].starts_with(char::is_lowercase);
    match rows.last_mut() {
        Some(row) if may_be_wrapped && goes_on && !cells.iter().any(|cell| is_figure(cell)) => {
            row.rect = row.rect.union(line.rect);
            let wrapped = row.cells.iter_mut().zip(cells).filter(|(_, more)| !more.is_empty());
            wrapped.for_each(|(cell, more)| Compounds::default().append_line(cell, more));
        }
        _ => rows.push(line),
    }
}
