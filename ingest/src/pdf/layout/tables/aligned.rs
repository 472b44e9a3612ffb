//! Finds the tables that have no grid, by the gaps that line up from row to row.

use super::extent::{FEWEST_ROWS, cells_line_up, extent, has_cells};
use super::strips::{self, Strip};
use super::{Rules, Table, header, sides, spans, wrapping};
use crate::pdf::geometry::Rect;
use crate::pdf::layout::Part;
use crate::pdf::layout::lines::Line;
use crate::pdf::layout::script::is_figure;

/// Takes the lines of one column from top to bottom.
pub(in crate::pdf::layout) fn find_tables(mut lines: Vec<Line>, rules: &Rules) -> Vec<Part> {
    lines.iter_mut().for_each(attach_signs);
    let (mut found, mut free, mut at) = (Vec::new(), 0, 0);
    while at < lines.len() {
        let end = at + extent(&lines[at..]);
        if let Some((above, parts)) = read(&lines[free..end], at - free, rules) {
            found.push((at - above..end, parts));
            free = end;
        }
        at = end.max(at + 1);
    }
    let mut lines = lines.into_iter();
    let (mut parts, mut done) = (Vec::new(), 0);
    for (range, tables) in found {
        parts.extend(lines.by_ref().take(range.start - done).map(Part::Line));
        lines.nth(range.len() - 1);
        parts.extend(tables);
        done = range.end;
    }
    parts.extend(lines.map(Part::Line));
    parts
}

/// Accounts set a currency's sign, a closing bracket or `%` apart from its amount.
fn attach_signs(line: &mut Line) {
    const CURRENCIES: [char; 4] = ['$', '£', '¥', '￥'];
    for index in 1..line.pieces.len() {
        let [before, piece] = &mut line.pieces[index - 1..=index] else { continue };
        let is_value = is_figure(&piece.text) || matches!(&*piece.text, "-" | "–" | "—");
        let rest = before
            .text
            .strip_suffix(CURRENCIES)
            .filter(|rest| rest.is_empty() || rest.ends_with(' '));
        if let Some(length) = rest.map(str::len).filter(|_| is_value) {
            piece.text.insert_str(0, &before.text.split_off(length));
            before.text.truncate(length.saturating_sub(1));
            before.rect.right = (before.rect.right - before.size).max(before.rect.left);
        } else if matches!(&*piece.text, ")" | "%" | ")%" | "%)") && is_figure(&before.text) {
            before.text.push_str(&std::mem::take(&mut piece.text));
        }
    }
    line.pieces.retain(|piece| !piece.text.is_empty());
}

/// Reads the lines from `start` on as tables. Also gives how many of the lines before that belong to them.
fn read(lines: &[Line], start: usize, rules: &Rules) -> Option<(usize, Vec<Part>)> {
    let own = &lines[start..];
    let rows: Vec<&Line> = own.iter().filter(|line| has_cells(line)).collect();
    if rows.len() < FEWEST_ROWS && !is_framed(own, rules) || is_code(own) {
        return None;
    }
    if let Some((above, sides)) = sides::of_lines(lines, start, rules) {
        return Some((
            above,
            sides.into_iter().flat_map(|side| find_tables(side, rules)).collect(),
        ));
    }
    if !cells_line_up(&rows) || is_list(&rows) {
        return None;
    }
    let head = header::length(own, rules);
    let columns = strips::columns(&own[..head], &own[head..])?;
    let above = header::lines_above(&lines[..start], &own[0], &columns, rules);
    let strips: Vec<Strip> = own[head..].iter().map(|line| Strip::of(line, &columns)).collect();
    let mut rows = spans::header_rows(&lines[start - above..start + head], &columns, rules);
    let header_rows = rows.len();
    rows.extend(wrapping::rows(&strips, &columns, rules));
    let table = Table { title: None, rows, header_rows: header_rows.max(1) };
    (!table.is_scattered()).then(|| (above, vec![Part::Table(table)]))
}

/// Whether there is a rule above the first line, one under it and one at the end, as in a three-line table.
fn is_framed(lines: &[Line], rules: &Rules) -> bool {
    let [first, second, ..] = lines else { return false };
    let last = lines[lines.len() - 1].rect;
    let moved = |rect: Rect, ems: f32| Rect {
        top: rect.top + ems * first.size,
        bottom: rect.bottom + ems * first.size,
        ..rect
    };
    [(moved(first.rect, -2.0), first.rect), (first.rect, second.rect), (last, moved(last, 2.0))]
        .into_iter()
        .all(|(upper, lower)| rules.divide(upper, lower, (first.rect.left, first.rect.right)))
}

fn is_code(lines: &[Line]) -> bool {
    let has_figures = |line: &Line| line.pieces[1..].iter().any(|piece| is_figure(&piece.text));
    lines.iter().all(|line| line.style.monospaced) && !lines.iter().any(has_figures)
}

/// Whether every row is a sign and some text, which makes the signs bullets.
fn is_list(rows: &[&Line]) -> bool {
    let is_sign = |text: &str| {
        text.chars().count() == 1
            && (text == rows[0].pieces[0].text || !text.contains(char::is_alphanumeric))
    };
    rows.iter().all(|row| row.pieces.len() == 2 && is_sign(&row.pieces[0].text))
}
