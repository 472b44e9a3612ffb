//! Works out which columns each name in the header of a table without a grid stands over.

use std::ops::Range;

use super::strips::{Column, nearest, widen};
use super::{Row, Rules};
use crate::pdf::geometry::Rect;
use crate::pdf::layout::Run;
use crate::pdf::layout::lines::Line;
use crate::pdf::layout::script::{Compounds, reads_on};

/// One row for each level of names. A name stands in each of its columns, and in each row down to the next name.
pub(super) fn header_rows(lines: &[Line], columns: &[Column], rules: &Rules) -> Vec<Row> {
    // Names are centred over the names under them, which may be wider than the values.
    let mut columns = columns.to_vec();
    lines
        .last()
        .into_iter()
        .flat_map(|line| &line.pieces)
        .for_each(|name| widen(&mut columns, name.rect, false));
    let columns = &columns[..];
    let mut stacks: Vec<Vec<(Range<usize>, String)>> = vec![Vec::new(); columns.len()];
    for (index, line) in lines.iter().enumerate() {
        for (piece, span) in
            line.pieces.iter().zip(spans(line, &lines[index + 1..], columns, rules))
        {
            for stack in &mut stacks[span.clone()] {
                match stack.last_mut() {
                    Some((same, name)) if *same == span => {
                        Compounds::default().append_line(name, &piece.text)
                    }
                    _ => stack.push((span.clone(), piece.text.clone())),
                }
            }
        }
    }
    let rect = lines.iter().map(|line| line.rect).reduce(Rect::union).unwrap_or_default();
    let row = |level: usize| {
        let name = |stack: &Vec<(_, String)>| {
            stack.get(level).or(stack.last()).map_or(String::new(), |(_, name)| name.clone())
        };
        Row { cells: stacks.iter().map(name).collect(), rect }
    };
    (0..stacks.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
}

/// The columns whose middles lie between two places.
fn within(left: f32, right: f32, columns: &[Column]) -> Range<usize> {
    let before = |x: f32| columns.partition_point(|(left, right)| left.midpoint(*right) < x);
    before(left)..before(right)
}

/// The columns that each piece of a line names.
fn spans(line: &Line, lower: &[Line], columns: &[Column], rules: &Rules) -> Vec<Range<usize>> {
    let under = |piece: &Run| {
        let (covered, nearest) =
            (within(piece.rect.left, piece.rect.right, columns), nearest(piece.rect, columns));
        if covered.len() > 1 { covered } else { nearest..nearest + 1 }
    };
    let mut spans: Vec<Range<usize>> = line.pieces.iter().map(under).collect();
    if gives_unit(line, &spans[0], columns) {
        return std::iter::once(0..1).collect();
    }
    let Some(next) = lower.first() else { return spans };
    let first = usize::from(spans[0].start == 0);
    // The same words over each group are the start of a name, unless a rule shows otherwise.
    let differ = line.pieces[first..].windows(2).any(|pair| pair[0].text != pair[1].text);
    if differ
        && let Some(groups) =
            lower.iter().find_map(|names| repeated_groups(names, spans.len() - first, columns))
    {
        spans.splice(first.., groups);
        return spans;
    }
    for (index, piece) in line.pieces.iter().enumerate().skip(first) {
        let free = index.checked_sub(1).map_or(1, |before| spans[before].end)
            ..spans.get(index + 1).map_or(columns.len(), |after| after.start);
        let own = spans[index].clone();
        let holds = |span: &Range<usize>| {
            free.start <= span.start
                && span.start <= own.start
                && own.end <= span.end
                && span.end <= free.end
        };
        // A name of several lines has its rule under the last.
        let underlined =
            lower.iter().take(2).flat_map(|below| rules.between(line.rect, below.rect)).filter(
                |rule| rule.from < piece.rect.centre().0 && piece.rect.centre().0 < rule.to,
            );
        if let Some(span) =
            underlined.map(|rule| within(rule.from, rule.to, columns)).next().filter(holds)
        {
            spans[index] = span;
        } else if own.len() > 1 || !is_wrapped(piece, line, next, lower) {
            let ranges = (free.start..=own.start)
                .flat_map(|start| (own.end..=free.end).map(move |end| start..end));
            spans[index] = centred_under(piece, ranges, columns).unwrap_or(own);
        }
    }
    spans
}

/// Whether a line such as "(in thousands)" is said of all the values, and so is best read before them.
fn gives_unit(line: &Line, span: &Range<usize>, columns: &[Column]) -> bool {
    let [Run { text, rect, size, .. }] = &line.pieces[..] else { return false };
    let middle = columns[1].0.midpoint(columns[columns.len() - 1].1);
    text.starts_with('(')
        && text.ends_with(')')
        && text.contains(' ')
        && columns.len() > 2
        && (span.len() > 1 || (rect.centre().0 - middle).abs() < 3.0 * size)
}

/// Where the names in a line come again in each of `count` groups, the columns of those groups.
fn repeated_groups(line: &Line, count: usize, columns: &[Column]) -> Option<Vec<Range<usize>>> {
    let names: Vec<(usize, &str)> = line
        .pieces
        .iter()
        .map(|piece| (nearest(piece.rect, columns), piece.text.as_str()))
        .filter(|(column, _)| *column > 0)
        .collect();
    let size = names
        .len()
        .checked_div(count)
        .filter(|size| *size > 1 && count > 1 && size * count == names.len())?;
    let repeats = names.iter().zip(&names[size..]).all(|(one, other)| one.1 == other.1)
        && names[0].1 != names[1].1;
    repeats.then(|| names.chunks(size).map(|group| group[0].0..group[size - 1].0 + 1).collect())
}

/// Whether a piece lines up with one under it, or has none under it, and so names a single column.
fn is_wrapped(piece: &Run, line: &Line, next: &Line, lower: &[Line]) -> bool {
    let mut names = lower.iter().flat_map(|line| &line.pieces);
    let is_near = |name: &Run| name.rect.gaps_to(piece.rect).0 < 2.0 * piece.size;
    // A padded cell is hardly further off than a cell's next line, but is not drawn next.
    let goes_on = |name: &Run| {
        let gap = (name.rect.top - piece.rect.bottom) / piece.size;
        let is_next = name.order == piece.order + 1 || reads_on("", &piece.text, &name.text);
        piece.lines_up_with(name) && gap < if is_next { 0.8 } else { 0.45 }
    };
    names.clone().any(goes_on)
        || lower.len() == 1 && next.pieces.len() <= line.pieces.len() && !names.any(is_near)
}

/// The widest of the `ranges` of columns that a piece is centred over, or else the one that comes closest to that.
fn centred_under(
    piece: &Run,
    ranges: impl Iterator<Item = Range<usize>> + Clone,
    columns: &[Column],
) -> Option<Range<usize>> {
    let offset = |range: &Range<usize>| {
        (columns[range.start].0.midpoint(columns[range.end - 1].1) - piece.rect.centre().0).abs()
    };
    let widest =
        ranges.clone().filter(|range| offset(range) < 1.2 * piece.size).max_by_key(Range::len);
    widest.or_else(|| ranges.min_by(|a, b| offset(a).total_cmp(&offset(b))))
}
