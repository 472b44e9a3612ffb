//! Tells the lines that start a table's rows from those that carry wrapped cells on.

use std::ops::Range;

use lorebase_document::script::is_cjk;

use super::strips::{Column, Strip};
use super::{Row, Rules};
use crate::pdf::geometry::quantile;
use crate::pdf::layout::Run;
use crate::pdf::layout::script::{Compounds, first_word_width, is_figure, reads_on};

/// In ems from baseline to baseline. Lines that are closer belong to cells of different heights, centred in one row.
pub(super) const CLOSEST_ROWS: f32 = 0.9;
const WIDEST_LEADING: f32 = 2.1;
/// By how many ems the lines of a cell are closer than rows are, where cells are padded.
const PADDING: f32 = 0.15;
const MOST_LINES_IN_A_ROW: usize = 60;

pub(super) fn rows(strips: &[Strip], columns: &[Column], rules: &Rules) -> Vec<Row> {
    let body = Body::new(strips, columns, rules);
    let mut rows: Vec<Range<usize>> = Vec::new();
    for group in &body.groups {
        match rows.last_mut() {
            Some(row) if body.is_one_row(row.clone(), group.clone()) => row.end = group.end,
            _ => rows.push(group.clone()),
        }
    }
    // Once a table has opened with the name of a group, the chunker knows the others too.
    let opens_with_name =
        rows.first().is_some_and(|first| name_in(&strips[first.clone()], columns).is_some());
    let row = |lines: Range<usize>| {
        let mut row = joined(&strips[lines.clone()]);
        match name_in(&strips[lines], columns) {
            Some(column) if opens_with_name => row.cells.swap(0, column),
            Some(_) => row.name_a_group(),
            None => {}
        }
        row
    };
    rows.into_iter().map(row).collect()
}

/// Where a row plainly names a group of rows, by being bold or centred and alone, the column that holds its text.
fn name_in(row: &[Strip], columns: &[Column]) -> Option<usize> {
    let [strip] = row else { return None };
    let [(column, name)] = strip.pieces().collect::<Vec<_>>()[..] else { return None };
    let middle = columns[0].0.midpoint(columns[columns.len() - 1].1);
    let is_centred = name.rect.left > columns[0].1
        && (column == 0
            || columns.len() > 2 && (name.rect.centre().0 - middle).abs() < 1.5 * name.size);
    ((name.style.bold || is_centred) && (column == 0 || name.text.contains(char::is_alphabetic)))
        .then_some(column)
}

fn joined(strips: &[Strip]) -> Row {
    let mut row = Row { cells: vec![String::new(); strips[0].cells.len()], rect: strips[0].rect };
    for strip in strips {
        row.rect = row.rect.union(strip.rect);
        for (column, piece) in strip.pieces() {
            Compounds::default().append_line(&mut row.cells[column], &piece.text);
        }
    }
    row
}

struct Body<'a> {
    strips: &'a [Strip],
    columns: &'a [Column],
    /// Whether there is a rule above each line.
    is_ruled_off: Vec<bool>,
    /// Lines that surely belong to one row.
    groups: Vec<Range<usize>>,
    is_drawn_by_cell: bool,
    /// Whether there is a rule after every row.
    is_ruled: bool,
    /// The distance from one row's last line to the next row's first, and the least between any lines.
    row_step: f32,
    least_step: f32,
}

impl<'a> Body<'a> {
    fn new(strips: &'a [Strip], columns: &'a [Column], rules: &Rules) -> Self {
        let width = (columns[0].0, columns[columns.len() - 1].1);
        let is_ruled_off = |index: usize| {
            index > 0 && rules.divide(strips[index - 1].rect, strips[index].rect, width)
        };
        let mut body = Self {
            strips,
            columns,
            is_ruled_off: (0..strips.len()).map(is_ruled_off).collect(),
            groups: Vec::new(),
            is_drawn_by_cell: false,
            is_ruled: false,
            row_step: 0.0,
            least_step: 0.0,
        };
        body.group();
        body.measure();
        body
    }

    fn step(&self, index: usize) -> f32 {
        let (upper, lower) = (&self.strips[index - 1], &self.strips[index]);
        (lower.rect.bottom - upper.rect.bottom) / upper.size.max(lower.size)
    }

    /// Whether lines could be one row, in which no column has two figures.
    fn may_be_a_row(&self, lines: Range<usize>) -> bool {
        let figures = |column: usize| {
            self.strips[lines.clone()]
                .iter()
                .filter_map(|strip| strip.cells[column].as_ref())
                .filter(|cell| is_figure(&cell.text))
                .count()
        };
        lines.len() <= MOST_LINES_IN_A_ROW
            && (lines.start + 1..lines.end)
                .all(|index| !self.is_ruled_off[index] && self.step(index) < WIDEST_LEADING)
            && (0..self.columns.len()).all(|column| figures(column) < 2)
    }

    /// Most programs draw a cell to its end before the next, so the lines of a row are drawn in among each other.
    fn group(&mut self) {
        let orders = |strip: &'a Strip| strip.pieces().map(|(_, piece)| piece.order);
        let mut earliest_below = vec![usize::MAX; self.strips.len() + 1];
        for (index, strip) in self.strips.iter().enumerate().rev() {
            earliest_below[index] = orders(strip).fold(earliest_below[index + 1], usize::min);
        }
        let (mut start, mut latest) = (0, 0);
        for (end, strip) in (1..).zip(self.strips) {
            latest = orders(strip).fold(latest, usize::max);
            if latest > earliest_below[end] {
                continue;
            }
            // Others draw whole columns.
            if end - start > 1 && end - start < self.strips.len() && self.may_be_a_row(start..end) {
                self.is_drawn_by_cell = true;
                self.add_group(start..end);
            } else {
                (start..end).for_each(|index| self.add_group(index..index + 1));
            }
            start = end;
        }
    }

    fn add_group(&mut self, lines: Range<usize>) {
        let is_centred = |last: &Range<usize>| {
            self.step(lines.start) < CLOSEST_ROWS && self.may_be_a_row(last.start..lines.end)
        };
        let start = self
            .groups
            .last()
            .filter(|last| is_centred(last))
            .map_or(lines.start, |last| last.start);
        self.groups.pop_if(|last| last.start == start);
        self.groups.push(start..lines.end);
    }

    fn measure(&mut self) {
        let starts = self.groups.iter().skip(1).map(|group| group.start);
        let between_figures =
            starts.clone().filter(|start| !self.may_be_a_row(start - 1..start + 1));
        let wide = quantile(starts.map(|start| self.step(start)), 0.8).unwrap_or(0.0);
        self.row_step = quantile(between_figures.map(|start| self.step(start)), 0.5)
            .map_or(wide, |step| step.min(wide));
        let steps = (1..self.strips.len()).map(|index| self.step(index));
        self.least_step = steps.filter(|step| *step >= CLOSEST_ROWS).fold(self.row_step, f32::min);

        let rules = (0..self.strips.len()).filter(|index| self.is_ruled_off[*index]);
        let edges: Vec<usize> = [0].into_iter().chain(rules).chain([self.strips.len()]).collect();
        self.is_ruled =
            edges.len() > 3 && edges.windows(2).all(|band| self.may_be_a_row(band[0]..band[1]));
    }

    /// Whether the `lower` lines carry on the row that the `upper` ones began.
    fn is_one_row(&self, upper: Range<usize>, lower: Range<usize>) -> bool {
        if !self.may_be_a_row(upper.start..lower.end) {
            return false;
        }
        let step = self.step(lower.start);
        let (above, below) = (self.ends(upper.clone().rev()), self.ends(lower.clone()));
        if self.is_drawn_by_cell && !self.is_ruled && !is_drawn_on(&above, &below) {
            return false;
        }
        let is_tight = self.is_ruled || step + PADDING < self.row_step;
        let is_even = self.least_step + PADDING >= self.row_step && step < 1.5;
        let seams: Vec<Seam> = (0..self.columns.len())
            .filter_map(|column| {
                let first = self.strips[upper.clone()]
                    .iter()
                    .find_map(|strip| strip.cells[column].as_ref())?;
                Some(Seam::new(first, above[column]?, below[column]?, self.columns[column]))
            })
            .collect();
        let count = |ends: &[Option<&Run>]| ends.iter().flatten().count();
        let has_figures =
            |ends: &[Option<&Run>]| ends.iter().flatten().any(|cell| is_figure(&cell.text));
        match (above[0], below[0], &seams[..]) {
            (Some(_), None, []) => is_tight && count(&above) == 1 && !has_figures(&above),
            (_, None, _) if has_figures(&below) => {
                is_tight && seams.iter().all(|seam| seam.reads_on)
            }
            (_, None, _) => {
                is_tight
                    || is_even && count(&below) < count(&above).max(2)
                    || seams.iter().any(|seam| seam.reads_on)
            }
            (None, Some(_), _) => is_tight && !has_figures(&above),
            (Some(label), Some(rest), [seam]) if count(&above) == 1 || count(&below) == 1 => {
                let is_same_type =
                    label.style.bold == rest.style.bold && !ends_in_colon(&label.text);
                let is_plain = is_tight
                    || is_even
                        && (self.hangs(label, lower.end - 1) && count(&below) == 1
                            || seam.is_brimming);
                is_same_type
                    && (seam.reads_on || seam.is_full && is_plain && !ends_in_colon(&rest.text))
            }
            _ => {
                seams.iter().all(|seam| seam.reads_on || seam.is_full)
                    && (is_tight
                        || seams[0].reads_on
                            && (count(&below) < count(&above)
                                || seams.iter().all(|seam| seam.reads_on)))
            }
        }
    }

    /// For each column, the first piece that the lines have in it.
    fn ends(&self, lines: impl Iterator<Item = usize> + Clone) -> Vec<Option<&'a Run>> {
        let first = |column: usize| {
            lines.clone().find_map(|index| self.strips[index].cells[column].as_ref())
        };
        (0..self.columns.len()).map(first).collect()
    }

    /// Whether a line stands in from the label above it and from the next, as no group's name does.
    fn hangs(&self, label: &Run, index: usize) -> bool {
        let left = self.strips[index].rect.left - 0.3 * label.size;
        label.rect.left < left
            && self.strips.get(index + 1).is_none_or(|next| next.rect.left < left)
    }
}

/// A footnote's mark may follow the colon.
fn ends_in_colon(text: &str) -> bool {
    text.trim_end_matches(|c: char| c == ' ' || c.is_numeric() && !c.is_ascii())
        .ends_with([':', '：'])
}

/// Whether drawing went on in the column that it had reached, and did not go back for a new row.
fn is_drawn_on(above: &[Option<&Run>], below: &[Option<&Run>]) -> bool {
    above.iter().rposition(Option::is_some) <= below.iter().position(Option::is_some)
}

/// Where one line of a column meets the next.
struct Seam {
    /// Whether the words show that the text goes on.
    reads_on: bool,
    /// Whether the next word would not have fitted.
    is_full: bool,
    /// Whether a long line of Chinese fills the column to its last character.
    is_brimming: bool,
}

impl Seam {
    fn new(first: &Run, upper: &Run, lower: &Run, (_, right): Column) -> Self {
        let (room, ems) =
            ((right - upper.rect.right) / upper.size, upper.rect.width() / upper.size);
        Self {
            reads_on: reads_on(&first.text, &upper.text, &lower.text),
            is_full: ems > 2.5 && room < first_word_width(&lower.text),
            is_brimming: ems >= 8.0 && room.abs() < 1.0 && upper.text.ends_with(is_cjk),
        }
    }
}
