//! Finds the columns of a table that has no grid, and cuts its lines along them.

use super::extent::has_cells;
use crate::pdf::geometry::{Rect, quantile};
use crate::pdf::layout::Run;
use crate::pdf::layout::lines::Line;

/// Its left and right side.
pub(super) type Column = (f32, f32);

const MOST_COLUMNS: usize = 200;

/// One printed line of a table, with what it holds of each column.
pub(super) struct Strip {
    pub cells: Vec<Option<Run>>,
    pub rect: Rect,
    pub size: f32,
}

impl Strip {
    /// Takes at least one piece, each with its column.
    pub fn new(pieces: Vec<(usize, Run)>, width: usize) -> Self {
        let size = pieces.iter().map(|(_, piece)| piece.size).fold(0.0, f32::max);
        let rect = pieces.iter().fold(pieces[0].1.rect, |all, (_, piece)| all.union(piece.rect));
        let mut cells: Vec<Option<Run>> = vec![None; width];
        for (column, piece) in pieces {
            match &mut cells[column] {
                Some(cell) => {
                    cell.text = format!("{} {}", cell.text, piece.text);
                    cell.rect = cell.rect.union(piece.rect);
                }
                empty => *empty = Some(piece),
            }
        }
        Self { cells, rect, size }
    }

    pub fn of(line: &Line, columns: &[Column]) -> Self {
        let column_of = |piece: &Run| match overlapped(piece.rect, columns).len() {
            // It names a group of rows.
            2.. if line.pieces.len() == 1 => 0,
            _ => nearest(piece.rect, columns),
        };
        let pieces = line.pieces.iter().map(|piece| (column_of(piece), piece.clone()));
        Self { rect: line.rect, ..Self::new(pieces.collect(), columns.len()) }
    }

    pub fn pieces(&self) -> impl Iterator<Item = (usize, &Run)> + Clone {
        self.cells.iter().enumerate().filter_map(|(column, cell)| Some((column, cell.as_ref()?)))
    }
}

pub(super) fn overlapped(rect: Rect, columns: &[Column]) -> std::ops::Range<usize> {
    columns.partition_point(|(_, right)| *right < rect.left)
        ..columns.partition_point(|(left, _)| *left <= rect.right)
}

pub(super) fn nearest(rect: Rect, columns: &[Column]) -> usize {
    let overlap =
        |index: &usize| columns[*index].1.min(rect.right) - columns[*index].0.max(rect.left);
    (0..columns.len()).max_by(|a, b| overlap(a).total_cmp(&overlap(b))).unwrap_or(0)
}

/// The stretches that the pieces fill between them, from left to right.
pub(super) fn stretches<'a>(pieces: impl Iterator<Item = &'a Run>) -> Vec<Column> {
    let mut columns: Vec<Column> =
        pieces.map(|piece| (piece.rect.left, piece.rect.right)).collect();
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    columns.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
        overlaps
    });
    columns
}

/// Gives `None` where the gaps do not line up.
pub(super) fn columns(header: &[Line], body: &[Line]) -> Option<Vec<Column>> {
    let full = body.iter().filter(|line| has_cells(line));
    // Rows with fewer cells than usual may have ones that span columns, and would hide the gaps.
    let usual = quantile(full.clone().map(|line| line.pieces.len() as f32), 0.5)? as usize;
    let (complete, others): (Vec<&Line>, Vec<&Line>) =
        full.partition(|line| line.pieces.len() >= usual);
    let mut columns = stretches(complete.iter().flat_map(|line| &line.pieces));
    let most = header.iter().map(|line| line.pieces.len()).fold(usual, usize::max);
    if columns.len() < 2
        || columns.len() * 3 < usual * 2
        || columns.len() > (most * 2).min(MOST_COLUMNS)
    {
        return None;
    }
    for piece in others.iter().flat_map(|line| &line.pieces) {
        widen(&mut columns, piece.rect, true);
    }
    // The lines of a wrapped cell may stand by themselves. In the first column, so does the name of a group.
    for line in body.iter().filter(|line| line.pieces.len() == 1) {
        let is_named = |header: &Line| {
            header.pieces.iter().any(|name| {
                (name.rect.left - line.rect.left).abs() < 1.0
                    || (name.rect.centre().0 - line.rect.centre().0).abs() < 1.0
            })
        };
        let may_add = header.last().is_some_and(is_named);
        if line.rect.left > columns[0].1 || may_add && line.rect.right < columns[0].0 {
            widen(&mut columns, line.rect, may_add);
        }
    }
    // A column may hold nothing but its name.
    if let Some(names) = header.last().filter(|names| names.pieces.len() > columns.len()) {
        for (index, name) in names.pieces.iter().enumerate() {
            let is_taken = |column| {
                names.pieces.iter().enumerate().any(|(other, piece)| {
                    other != index && overlapped(piece.rect, &columns).contains(&column)
                })
            };
            if overlapped(name.rect, &columns).is_empty() && is_taken(nearest(name.rect, &columns))
            {
                widen(&mut columns, name.rect, true);
            }
        }
    }
    (columns.len() <= 2 * most).then_some(columns)
}

/// Makes room for a piece in the one column that it touches, or in a new one.
pub(super) fn widen(columns: &mut Vec<Column>, rect: Rect, may_add: bool) {
    let touched = overlapped(rect, columns);
    if touched.len() == 1 {
        let (left, right) = &mut columns[touched.start];
        (*left, *right) = (left.min(rect.left), right.max(rect.right));
    } else if touched.is_empty() && may_add && columns.len() < MOST_COLUMNS {
        columns.insert(touched.start, (rect.left, rect.right));
    }
}
