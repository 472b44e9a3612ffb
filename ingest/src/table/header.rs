//! Finds the rows that name a table's columns.

use super::Row;

/// How far down a header is looked for.
const SEARCHED_ROWS: usize = 30;
const MOST_HEADER_ROWS: usize = 4;
const LONGEST_NAME_CHARS: usize = 200;

pub(super) struct Top {
    /// Titles and notes.
    pub lines_above: usize,
    pub header_rows: usize,
}

/// The header is the first row that is not much emptier than those below, if it reads like names.
pub(super) fn find(rows: &[Row]) -> Top {
    let searched = &rows[..rows.len().min(SEARCHED_ROWS)];
    let lines_above =
        (0..searched.len()).find(|index| !stands_above(&searched[*index..])).unwrap_or(0);
    let table = &rows[lines_above..];
    if table.len() < 2 || !reads_like_names(&table[0]) {
        return Top { lines_above, header_rows: 0 };
    }
    let lower_rows = table.windows(3).take(MOST_HEADER_ROWS - 1);
    let goes_on =
        |rows: &&[Row]| subdivides(&rows[0], &rows[1]) || fills_in(&rows[0], &rows[1], &rows[2]);
    Top { lines_above, header_rows: 1 + lower_rows.take_while(goes_on).count() }
}

fn stands_above(rows: &[Row]) -> bool {
    let [row, next, ..] = rows else { return false };
    let filled = row.filled().count();
    // The middle of the widths below, so that neither a note nor one ragged row decides.
    let mut widths: Vec<usize> = rows[1..]
        .iter()
        .map(|row| row.filled().count())
        .filter(|width| *width > 1)
        .take(9)
        .collect();
    widths.sort_unstable();
    let Some(&width) = widths.get(widths.len() / 2) else { return false };
    if filled == 1 {
        return !(row.cell(0).is_empty() && (subdivides(row, next) || width == 2 && is_data(next)));
    }
    let is_labelled_value = row.filled().any(|cell| cell.contains([':', '：']));
    if subdivides(row, next) && !is_labelled_value {
        return false;
    }
    let is_apart = next.number - row.number > 1;
    filled < width
        && (is_labelled_value
            || is_apart && reads_like_names(next)
            || filled * 2 <= width && !is_data(next))
}

/// Whether `lower` names the columns under a merged cell of `upper`.
fn subdivides(upper: &Row, lower: &Row) -> bool {
    let names_under = |&(left, right): &(usize, usize)| {
        (left..=right).filter(|index| !lower.cell(*index).is_empty()).count()
    };
    let starts_a_record = !upper.cell(0).is_empty()
        && !["", upper.cell(0)].contains(&lower.cell(0))
        && upper.wide.iter().all(|span| span.0 > 0);
    lower.number - upper.number == 1
        && upper.wide.iter().any(|span| names_under(span) > 1)
        && !starts_a_record
        && reads_like_names(lower)
}

/// Whether `lower` names the columns of numbers that `upper` leaves out, as under group names that
/// are not merged.
fn fills_in(upper: &Row, lower: &Row, below: &Row) -> bool {
    let is_left_out = |index: usize| upper.cell(index).is_empty() && !lower.cell(index).is_empty();
    lower.cell(0).is_empty()
        && reads_like_names(lower)
        && is_data(below)
        && (0..lower.cells.len()).any(is_left_out)
}

fn reads_like_names(row: &Row) -> bool {
    let is_name = |cell: &String| {
        cell.chars().count() <= LONGEST_NAME_CHARS
            && !["true", "false"].contains(&cell.to_lowercase().as_str())
    };
    let labels_its_neighbour = row.filled().count() == 2
        && row.cell(0).ends_with([':', '：'])
        && !row.cell(1).ends_with([':', '：']);
    !is_data(row) && !labels_its_neighbour && row.filled().all(is_name)
}

/// Years, and numbers that count up such as months, can name columns. Other numbers cannot.
fn is_data(row: &Row) -> bool {
    let numbers: Vec<&String> = row.filled().filter(|cell| is_quantity(cell)).collect();
    let counts_up = |pair: &[&String]| {
        pair[0].parse::<u16>().is_ok_and(|first| pair[1].parse() == Ok(u32::from(first) + 1))
    };
    !numbers.is_empty() && (numbers.len() < 3 || !numbers.windows(2).all(counts_up))
}

fn is_quantity(cell: &str) -> bool {
    let digits = cell.trim_matches(|c: char| "+-−()%$€£¥￥ ".contains(c));
    let is_year = cell.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year));
    !is_year
        && digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || ".,' ".contains(c))
}

/// Where another table starts, or the number of rows. Empty rows alone do not end a table:
/// what follows them has to have words above each of its numbers.
pub(super) fn next_table(rows: &[Row], body_start: usize) -> usize {
    let starts_table = |&start: &usize| {
        if rows[start].number - rows[start - 1].number == 1 {
            return false;
        }
        let top = find(&rows[start..]);
        let table = &rows[start..];
        let (above, header) = table[..top.lines_above + top.header_rows].split_at(top.lines_above);
        let (Some(last), Some(first_row)) = (header.last(), table.get(above.len() + header.len()))
        else {
            return false;
        };
        let is_named = |(index, _)| {
            let name = last.cell(index);
            name.contains(char::is_alphanumeric)
                && !["n/a", "na", "null", "none", "无"].contains(&name.to_lowercase().as_str())
        };
        let mut quantities =
            first_row.cells.iter().enumerate().filter(|(_, cell)| is_quantity(cell)).peekable();
        let has_new_names = quantities.peek().is_some() && quantities.all(is_named);
        last.filled().count() > 1 && !above.iter().any(is_data) && has_new_names
    };
    (body_start + 1..rows.len()).find(starts_table).unwrap_or(rows.len())
}

/// One name for each column, from the top row down: `Sales 2024`.
pub(super) fn names(header: &[Row]) -> Vec<String> {
    let mut names: Vec<Vec<&str>> = Vec::new();
    for (depth, row) in header.iter().enumerate() {
        let own = (0..row.cells.len()).map(|index| (index, index));
        let groups = row.wide.iter().filter(|_| depth + 1 < header.len());
        for (index, source) in own
            .chain(groups.flat_map(|&(left, right)| (left..=right).map(move |index| (index, left))))
        {
            names.resize(names.len().max(index + 1), Vec::new());
            let name = row.cell(source);
            if !name.is_empty() && !names[index].contains(&name) {
                names[index].push(name);
            }
        }
    }
    names.into_iter().map(|parts| parts.join(" ")).collect()
}
