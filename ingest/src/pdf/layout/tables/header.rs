//! Finds the lines that are the header of a table without a grid.

use super::Rules;
use super::extent::has_cells;
use super::strips::Column;
use super::wrapping::CLOSEST_ROWS;
use crate::pdf::layout::lines::Line;
use crate::pdf::layout::script::{are_values, is_caption, is_figure, reads_on};

const MOST_LINES: usize = 8;
/// The gap in ems below which two lines are level with parts of each other.
const OVERLAP: f32 = CLOSEST_ROWS - 1.0;

pub(super) fn has_values(line: &Line) -> bool {
    are_values(line.pieces.iter().map(|piece| piece.text.as_str()))
}

/// How many of a table's lines are its header. The first has several cells.
pub(super) fn length(lines: &[Line], rules: &Rules) -> usize {
    let first_values = lines.iter().take(MOST_LINES + 2).position(has_values);
    let most =
        first_values.unwrap_or(MOST_LINES).min(lines.iter().rposition(has_cells).unwrap_or(0));
    let whole = lines.iter().fold(lines[0].rect, |all, line| all.union(line.rect));
    let is_ruled = |index: &usize| {
        rules.divide(lines[index - 1].rect, lines[*index].rect, (whole.left, whole.right))
    };
    // Where rows are ruled and the header is not, the first rule comes after a row.
    let is_plain_after_bold = |index: &usize| {
        lines[0].style.bold && !lines[index - 1].style.bold && has_cells(&lines[index - 1])
    };
    let is_apart = |index: &usize| {
        *index > 1 && first_values.is_none() && lines[index - 2].gap_to(&lines[index - 1]) > 0.6
    };
    let ruled = (1..=most)
        .take_while(|index| !is_plain_after_bold(index) && !is_apart(index))
        .find(is_ruled);
    let first_cells =
        lines.iter().filter(|line| has_cells(line)).map(|line| line.pieces[0].rect.right);
    let top = Top {
        lines,
        labels_end: first_cells.fold(f32::MAX, f32::min),
        is_open: ruled.is_none(),
        is_over_values: first_values.is_some(),
    };
    let mut length = ruled.unwrap_or(1).min(most);
    for index in length..most {
        let is_level = index == length && top.is_in_one_row_with_header(index);
        match if is_level { Some(true) } else { top.goes_on_in(index) } {
            Some(true) => length = index + 1,
            Some(false) => break,
            None => {}
        }
    }
    length
}

/// The first lines of a table.
struct Top<'a> {
    lines: &'a [Line],
    /// Where the first column ends.
    labels_end: f32,
    /// Whether no rule closes the header.
    is_open: bool,
    is_over_values: bool,
}

impl Top<'_> {
    fn has_label(&self, line: &Line) -> bool {
        line.rect.left < self.labels_end
    }

    /// Whether a line overlaps those before it, or was drawn in among them.
    fn is_in_one_row_with_header(&self, index: usize) -> bool {
        let latest = |end: usize| {
            self.lines[..end].iter().flat_map(|line| &line.pieces).map(|piece| piece.order).max()
        };
        let first = |index: usize| Some(self.lines[index].pieces[0].order);
        self.lines[index - 1].gap_to(&self.lines[index]) < OVERLAP
            || self.is_open && first(index) < latest(index) && latest(index + 1) < first(index + 1)
    }

    /// Whether a line is more of the header. Only the lines after it can tell that of a label by itself.
    fn goes_on_in(&self, index: usize) -> Option<bool> {
        let (before, line, next) =
            (&self.lines[..index], &self.lines[index], &self.lines[index + 1]);
        let (above, below) = (before[index - 1].gap_to(line), line.gap_to(next));
        let is_tight = self.is_open && above + 0.1 < below.max(0.5);
        let is_with_values = has_values(next)
            && (below + 0.3 < above || next.pieces[0].order < line.pieces[0].order && !is_tight);
        if self.has_label(next)
            && has_cells(next)
            && (below < OVERLAP || is_with_values)
            && !self.has_label(line)
        {
            return Some(false);
        }
        let is_a_rest = |text: &str| reads_on("", "", text);
        let names = line.pieces.len() - usize::from(self.has_label(line));
        Some(match (self.has_label(line), names) {
            (true, 0) if !is_a_rest(&line.pieces[0].text) => return None,
            (true, 0) => is_tight,
            (false, _) => self.is_over_values && (names > 1 || self.is_open) || is_tight,
            (true, _) => {
                let first = &self.lines[0];
                let lacks_label = !before.iter().any(|upper| self.has_label(upper));
                let subdivides =
                    lacks_label && before.iter().all(|upper| upper.pieces.len() < names);
                let are_years = names > 1
                    && line.pieces[1..].iter().all(|piece| is_figure(&piece.text))
                    && !is_figure(&line.pieces[0].text);
                let wraps = line.pieces.iter().filter(|piece| is_a_rest(&piece.text)).count() * 2
                    >= line.pieces.len()
                    && first.pieces.iter().all(|piece| !piece.text.starts_with(char::is_lowercase));
                let is_set_off = above + 0.3 < below && line.style.bold && first.style.bold;
                subdivides
                    || self.is_over_values && (are_years || self.is_open && lacks_label)
                    || is_tight && (wraps || is_set_off)
            }
        })
    }
}

/// How many of the `lines` before a table's `first` are upper parts of its header.
pub(super) fn lines_above(
    lines: &[Line],
    first: &Line,
    columns: &[Column],
    rules: &Rules,
) -> usize {
    let (left, right) = (columns[0].0, columns[columns.len() - 1].1);
    let mut below = first;
    let mut count = 0;
    for line in lines.iter().rev().take(MOST_LINES) {
        let reach = 3.0 * line.size;
        let is_over_values =
            line.pieces.iter().filter(|piece| piece.rect.left < columns[0].1).all(|label| {
                label.rect.right < columns[1].0
                    && label.rect.left > left - reach
                    && (line.pieces.len() > 1 || line.gap_to(below) < OVERLAP)
            });
        let is_title = line.pieces.len() == 1
            && (line.rect.centre().0 - left.midpoint(right)).abs() < line.size
            && line.gap_to(below) > 0.5;
        let is_name = is_over_values
            && line.rect.right < right + reach
            && line.size < 1.15 * first.size
            && !is_title
            && !is_caption(&line.pieces[0].text)
            && !has_values(line)
            && !line.text().ends_with(['.', '。']);
        let is_ruled_off =
            line.pieces.len() == 1 && rules.divide(line.rect, below.rect, (left, right));
        let is_underlined =
            line.pieces.len() > 1 && !rules.between(line.rect, below.rect).is_empty();
        if !is_name || is_ruled_off || line.gap_to(below) > if is_underlined { 2.0 } else { 1.3 } {
            break;
        }
        (below, count) = (line, count + 1);
    }
    count
}
