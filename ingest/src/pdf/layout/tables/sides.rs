//! Parts tables that stand side by side, whose rows have nothing to do with each other.

use super::extent::has_cells;
use super::{Row, Rules, Table, strips};
use crate::pdf::geometry::Rect;
use crate::pdf::layout::Run;
use crate::pdf::layout::lines::Line;
use crate::pdf::layout::script::{is_caption, is_figure, is_year};

/// More are the columns of one table.
const MOST_COLUMNS: usize = 32;

/// After how many names a header starts again.
fn period(names: &[&str]) -> Option<usize> {
    (2..=names.len() / 2).find(|period| {
        names.len().is_multiple_of(*period)
            && names[0].contains(char::is_alphabetic)
            && names[0] != names[1]
            && names.iter().zip(&names[*period..]).all(|(one, other)| one == other)
    })
}

/// Takes the lines of a table from `start` on, and the text before it. Gives the lines on either side, and how many
/// of them come before `start`.
pub(super) fn of_lines(
    lines: &[Line],
    start: usize,
    rules: &Rules,
) -> Option<(usize, [Vec<Line>; 2])> {
    let rows: Vec<&Line> = lines[start..].iter().filter(|line| has_cells(line)).collect();
    let columns = strips::stretches(rows.iter().skip(1).flat_map(|line| &line.pieces));
    let before = start.checked_sub(1).map(|index| &lines[index]);
    if !(4..=MOST_COLUMNS).contains(&columns.len()) {
        return None;
    }
    let x = (2..=columns.len() - 2).find_map(|index| {
        let gutter = Gutter { left: columns[index - 1].1, right: columns[index].0, rows: &rows };
        let is_widest = columns
            .windows(2)
            .filter(|pair| 1.5 * (pair[1].0 - pair[0].1) > gutter.right - gutter.left)
            .count()
            == 1;
        let is_between_tables = gutter.restarts_header(columns[0].1)
            || before.into_iter().chain([rows[0]]).any(|line| gutter.parts_captions(line))
            || gutter.has_labels_after(columns[index].1)
                && (gutter.parts_drawing()
                    || gutter.parts_rules(rules)
                    || is_widest && gutter.parts_unequal_lengths());
        is_between_tables.then_some(gutter.middle())
    })?;
    let is_on_one_side = |piece: &Run| piece.rect.right < x || piece.rect.left > x;
    let above = usize::from(
        before.is_some_and(|line| line.pieces.len() > 1 && line.pieces.iter().all(is_on_one_side)),
    );
    let side = |on_left: bool| {
        let runs = |line: &Line| {
            line.pieces
                .iter()
                .filter(|piece| (piece.rect.centre().0 < x) == on_left)
                .cloned()
                .collect::<Vec<_>>()
        };
        lines[start - above..]
            .iter()
            .map(runs)
            .filter(|runs| !runs.is_empty())
            .map(Line::new)
            .collect()
    };
    Some((above, [side(true), side(false)]))
}

/// The gap between two columns.
struct Gutter<'a> {
    left: f32,
    right: f32,
    rows: &'a [&'a Line],
}

impl<'a> Gutter<'a> {
    fn middle(&self) -> f32 {
        self.left.midpoint(self.right)
    }

    fn split(&self, line: &'a Line) -> (&'a [Run], &'a [Run]) {
        line.pieces
            .split_at(line.pieces.partition_point(|piece| piece.rect.centre().0 < self.middle()))
    }

    /// Whether the names before it, from the one over the labels on, come again after it.
    fn restarts_header(&self, labels_end: f32) -> bool {
        self.rows.iter().take(2).any(|line| {
            let names: Vec<&str> = line.pieces.iter().map(|piece| piece.text.as_str()).collect();
            line.rect.left < labels_end && period(&names) == Some(self.split(line).0.len())
        })
    }

    fn parts_captions(&self, line: &'a Line) -> bool {
        let (left, right) = self.split(line);
        [left, right].iter().all(|side| side.first().is_some_and(|piece| is_caption(&piece.text)))
            && self.rows.iter().skip(1).all(|row| {
                self.split(row).1.first().is_none_or(|piece| piece.rect.right > right[0].rect.left)
            })
            && left[left.len() - 1].rect.left < self.left
            && self.right > right[0].rect.left - 6.0 * line.size
    }

    /// Whether the column after it, which ends at `end`, holds words that could name rows.
    fn has_labels_after(&self, end: f32) -> bool {
        let cells = self
            .rows
            .iter()
            .filter_map(|row| self.split(row).1.first())
            .filter(|cell| cell.rect.left < end);
        let is_word = |cell: &&Run| cell.text.contains(char::is_alphabetic) || is_year(&cell.text);
        cells.clone().filter(is_word).count() * 5 > cells.count() * 4
    }

    /// Whether one side was drawn row by row to its end before the other was begun.
    fn parts_drawing(&self) -> bool {
        let (left, right): (Vec<&[Run]>, Vec<&[Run]>) =
            self.rows.iter().map(|row| self.split(row)).unzip();
        let orders = |side: &[&[Run]]| {
            side.iter().copied().flatten().map(|piece| piece.order).collect::<Vec<_>>()
        };
        let is_by_rows = |orders: &[usize]| {
            orders.windows(2).filter(|pair| pair[0] > pair[1]).count() * 8 < orders.len()
        };
        let (left, right) = (orders(&left), orders(&right));
        (left.iter().max() < right.iter().min() || right.iter().max() < left.iter().min())
            && is_by_rows(&left)
            && is_by_rows(&right)
    }

    /// Whether each side has a rule of its own under its header.
    fn parts_rules(&self, rules: &Rules) -> bool {
        self.rows.windows(2).take(3).any(|pair| {
            let (left, right) = self.split(pair[0]);
            let found = rules.between(pair[0].rect, pair[1].rect);
            let is_underlined = |side: &[Run]| match side {
                [first, .., last] => found.iter().any(|rule| {
                    rule.from < first.rect.centre().0 && last.rect.centre().0 < rule.to
                }),
                _ => false,
            };
            is_underlined(left) && is_underlined(right) && !is_underlined(&pair[0].pieces)
        })
    }

    /// Whether one side goes on where the other has ended, and the left one ends in a column of figures.
    fn parts_unequal_lengths(&self) -> bool {
        let is_one_sided = |row: &&&Line| matches!(self.split(row), ([], _) | (_, []));
        let last_cells = self.rows.iter().filter_map(|row| self.split(row).0.last());
        self.rows.iter().rev().take_while(is_one_sided).count() >= 2
            && last_cells.clone().filter(|cell| is_figure(&cell.text)).count() * 2
                > last_cells.count()
    }
}

/// Parts a grid where its header starts again, or at an empty column that labels follow.
pub(super) fn of_grid(table: Table, edges: &[f32]) -> Vec<Table> {
    let width = edges.len() - 1;
    let is_whole = |row: &Row| row.cells.len() == width;
    if table.header_rows > 1
        || table.rows.len() < 3
        || width > MOST_COLUMNS
        || !table.rows.iter().all(is_whole)
    {
        return vec![table];
    }
    let column = |index: usize| {
        table.rows.iter().map(move |row| row.cells[index].as_str()).filter(|cell| !cell.is_empty())
    };
    let is_spacer = |index: &usize| {
        column(*index).next().is_none()
            && column(index + 1).all(|cell| cell.contains(char::is_alphabetic))
            && column(index + 1).count() > 2
    };
    let used: Vec<usize> = (0..width).filter(|index| column(*index).next().is_some()).collect();
    let names: Vec<&str> = used.iter().map(|index| table.rows[0].cells[*index].as_str()).collect();
    let sides: Vec<&[usize]> = match (period(&names), (2..width.saturating_sub(2)).find(is_spacer))
    {
        (Some(period), _) => used.chunks(period).collect(),
        (None, Some(spacer)) => used.chunk_by(|a, b| (*a < spacer) == (*b < spacer)).collect(),
        _ => return vec![table],
    };
    if sides.iter().any(|columns| columns.len() < 2) {
        return vec![table];
    }
    let Table { mut title, rows, .. } = table;
    let side = |columns: &[usize]| {
        let part = |row: &Row| Row {
            cells: columns.iter().map(|index| row.cells[*index].clone()).collect(),
            rect: Rect {
                left: edges[columns[0]],
                right: edges[columns[columns.len() - 1] + 1],
                ..row.rect
            },
        };
        let rows =
            rows.iter().map(part).filter(|row| row.cells.iter().any(|cell| !cell.is_empty()));
        Table { title: title.take(), rows: rows.collect(), header_rows: 1 }
    };
    sides.into_iter().map(side).collect()
}
