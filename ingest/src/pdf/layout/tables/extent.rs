//! Finds where a table without a grid ends.

use super::header::has_values;
use crate::pdf::layout::Run;
use crate::pdf::layout::lines::Line;
use crate::pdf::layout::script::{after_bullet, after_label, ends_clause, is_caption, is_figure};

pub(super) const FEWEST_ROWS: usize = 3;
/// The lines by themselves that may stand between two rows.
const MOST_LONE_LINES: usize = 3;

/// Whether a line has a gap other than the one after a bullet or a section's number.
pub(super) fn has_cells(line: &Line) -> bool {
    match &line.pieces[..] {
        [] | [_] => false,
        [first, _] => after_bullet(&first.text) != Some("") && after_label(&first.text) != Some(""),
        pieces => {
            pieces.iter().any(|piece| piece.text.chars().count() > 1 || is_figure(&piece.text))
        }
    }
}

/// How many of the lines, from the first on, could be a table.
pub(super) fn extent(lines: &[Line]) -> usize {
    let Some(first) = lines.first().filter(|line| has_cells(line)) else { return 0 };
    let (mut rows, mut length, mut labels_end) = (vec![first], 1, first.pieces[0].rect.right);
    for (index, pair) in (1..).zip(lines.windows(2)) {
        let (line, gap, last_row) = (&pair[1], pair[0].gap_to(&pair[1]), rows[rows.len() - 1]);
        if !(-1.0..2.5).contains(&gap) || index - length > MOST_LONE_LINES {
            break;
        }
        if has_cells(line) {
            if starts_something_else(line, &rows, index > length || gap > 1.2, gap) {
                break;
            }
            rows.push(line);
            // A title or a spanning header has far fewer cells than the rows under it.
            let is_wider = |row: &&&Line| row.pieces.len() > 2 * first.pieces.len();
            if index < 12 && rows.iter().filter(is_wider).count() >= 2 {
                return 0;
            }
            (length, labels_end) = (index + 1, labels_end.min(line.pieces[0].rect.right));
            continue;
        }
        // A line by itself is the rest of a cell or names a group of rows, unless it is text between two tables.
        let own = &line.pieces[0];
        let is_text = is_caption(&own.text) || gap > 0.8 && own.text.ends_with(['.', '。']);
        if is_text && line.rect.left < labels_end
            || reaches_over_cells(own, last_row)
                && !names_a_group(line, last_row, lines.get(index + 1))
        {
            break;
        }
        let orders = last_row.pieces.iter().map(|piece| piece.order);
        let is_drawn_with_row =
            orders.clone().min() < Some(own.order) && Some(own.order) < orders.max();
        let goes_on =
            line.rect.left > labels_end || own.text.starts_with(char::is_lowercase) || gap < -0.1;
        if index == length && (gap < 0.5 && goes_on || gap < 1.0 && is_drawn_with_row) {
            length += 1;
        }
    }
    length
}

fn reaches_over_cells(piece: &Run, row: &Line) -> bool {
    row.pieces.iter().filter(|cell| cell.rect.intersection(piece.rect).width() > 0.0).count() > 1
}

/// Justified text has gaps too, and so has the next table.
fn starts_something_else(line: &Line, rows: &[&Line], is_set_off: bool, gap: f32) -> bool {
    if rows.len() < FEWEST_ROWS {
        return false;
    }
    let recent = &rows[rows.len().saturating_sub(6)..];
    let aligned =
        line.pieces.iter().filter(|piece| lines_up(piece, recent.iter().copied())).count();
    // Values seldom line up with the names over them.
    let ends_header = has_values(line) && !recent.iter().any(|row| has_values(row));
    is_set_off && aligned * 2 < line.pieces.len() && !ends_header
        || gap > 0.8
            && !has_values(line)
            && line
                .pieces
                .iter()
                .any(|piece| recent.iter().any(|row| reaches_over_cells(piece, row)))
}

/// Whether a wide line stands between rows of one table, and not between two tables.
fn names_a_group(line: &Line, before: &Line, after: Option<&Line>) -> bool {
    after.is_some_and(|after| {
        line.rect.width() < 0.75 * after.rect.width()
            && !ends_clause(line.text().trim_end_matches([':', '：']))
            && has_values(after)
            && after.pieces.len().abs_diff(before.pieces.len()) <= 1
            && cells_line_up(&[before, after])
    })
}

/// Whether a piece shares a side or its centre with a cell of the `rows`.
fn lines_up<'a>(piece: &Run, rows: impl Iterator<Item = &'a Line>) -> bool {
    rows.flat_map(|row| &row.pieces).any(|cell| piece.lines_up_with(cell))
}

/// Whether most cells line up with one in a row nearby, as the parts of a formula do not.
pub(super) fn cells_line_up(rows: &[&Line]) -> bool {
    let (mut all, mut aligned) = (0, 0);
    for (index, row) in rows.iter().enumerate() {
        let nearby =
            rows[index.saturating_sub(2)..index].iter().chain(rows[index + 1..].iter().take(2));
        all += row.pieces.len();
        aligned +=
            row.pieces.iter().filter(|piece| lines_up(piece, nearby.clone().copied())).count();
    }
    aligned * 3 >= all * 2
}
