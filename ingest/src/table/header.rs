//! Finds the rows that name a table's columns.

use super::Row;

/// How far down a header is looked for.
const SEARCHED_ROWS: usize = 30;
const MOST_HEADER_ROWS: usize = 4;
const LEAST_RECORDS: usize = 3;
const LONGEST_NAME_CHARS: usize = 200;
const LONGEST_UNIT_CHARS: usize = 6;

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
    let has_header =
        table.first().is_some_and(|row| row.is_header || table.len() > 1 && reads_like_names(row));
    if !has_header {
        return Top { lines_above, header_rows: 0 };
    }
    let goes_on = |at: &usize| {
        let rows = &table[*at..];
        let is_marked = rows[0].is_header && rows[1].is_header && rows[1].lone().is_none();
        is_marked || subdivides(rows) || fills_in(rows)
    };
    let lower_rows = 0..table.len().saturating_sub(2).min(MOST_HEADER_ROWS - 1);
    Top { lines_above, header_rows: 1 + lower_rows.take_while(goes_on).count() }
}

fn stands_above(rows: &[Row]) -> bool {
    let [row, next, ..] = rows else { return false };
    let filled = row.filled().count();
    if row.is_header && filled > 1 {
        return false;
    }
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
        return !(row.cell(0).is_empty() && (subdivides(rows) || width == 2 && is_data(next)));
    }
    let is_labelled_value = row.filled().any(|cell| cell.contains([':', '：']));
    if subdivides(rows) && !is_labelled_value {
        return false;
    }
    let is_apart = next.number - row.number > 1;
    filled < width
        && (is_labelled_value
            || is_apart && reads_like_names(next)
            || filled * 2 <= width && !is_data(next))
}

/// Whether the second row names the columns under a cell of the first that covers several.
fn subdivides(rows: &[Row]) -> bool {
    let [upper, lower, ..] = rows else { return false };
    let spans = spans(rows);
    let names_under = |&(left, right): &(usize, usize)| {
        (left..=right).filter(|index| !lower.cell(*index).is_empty()).count()
    };
    let has_own_start = !upper.cell(0).is_empty()
        && !["", upper.cell(0)].contains(&lower.cell(0))
        && spans.iter().all(|span| span.0 > 0);
    let repeats = repeats_under(&spans, lower);
    lower.number - upper.number == 1
        && spans.iter().any(|span| names_under(span) > 1)
        && match has_own_start {
            true => {
                (repeats || heads_numbers(rows))
                    && reads_like_names(lower)
                    && first_record(rows).is_some_and(is_data)
            }
            false => reads_like_names(lower) || repeats && lower.cell(0).is_empty(),
        }
}

/// Whether the second row is fuller than the first, and has the only word in a column of several numbers.
fn heads_numbers(rows: &[Row]) -> bool {
    let [upper, lower, below @ ..] = rows else { return false };
    let records: Vec<_> =
        below.iter().take(SEARCHED_ROWS).filter(|row| row.lone().is_none()).collect();
    let heads = |index: usize| {
        is_a_word(lower.cell(index)) && records.iter().all(|row| is_quantity(row.cell(index)))
    };
    upper.filled().count() < lower.filled().count()
        && records.len() >= LEAST_RECORDS
        && (0..lower.cells.len()).any(heads)
}

/// The first and last index of each cell of the first row that covers several columns. Where
/// nothing is merged, as in CSV, a name covers the blanks or the copies of itself that follow it.
fn spans(rows: &[Row]) -> Vec<(usize, usize)> {
    let [upper, lower, ..] = rows else { return Vec::new() };
    if !upper.wide.is_empty() || upper.lone().is_some() {
        return upper.wide.clone();
    }
    let width = rows.iter().take(MOST_HEADER_ROWS).map(|row| row.cells.len()).max().unwrap_or(0);
    let mut spans: Vec<(usize, usize)> = Vec::new();
    for index in 0..width {
        match spans.last_mut() {
            Some(span) if ["", upper.cell(span.0)].contains(&upper.cell(index)) => span.1 = index,
            _ => spans.push((index, index)),
        }
    }
    let is_divided = |&(left, right): &(usize, usize)| {
        !upper.cell(left).is_empty()
            && !lower.cell(left).is_empty()
            && (left + 1..=right).any(|index| !["", lower.cell(left)].contains(&lower.cell(index)))
    };
    // Names may also just be wrapped over two rows.
    let is_wrapped = spans.iter().any(|&(left, right)| {
        let [above, below] = [upper, lower].map(|row| row.cell(left));
        left > 0 && left == right && !above.is_empty() && !["", above].contains(&below)
    });
    spans.retain(is_divided);
    if repeats_under(&spans, lower) {
        // The last name covers no more columns than its like.
        if let [.., (left, right), last] = &mut spans[..] {
            last.1 = last.1.min(last.0 + *right - *left);
        }
        return spans;
    }
    let starts_records =
        |row: &Row| row.lone().is_none() && lower.cell(0).is_empty() && !row.cell(0).is_empty();
    let is_likely = !is_wrapped
        && spans.iter().all(|span| span.0 > 0)
        && (first_record(rows).is_some_and(is_data)
            || rows.iter().skip(2).take(MOST_HEADER_ROWS).any(starts_records));
    if is_likely { spans } else { Vec::new() }
}

/// Whether the same two names start each of several spans: `2024`, `2025`, `2024`, `2025`.
fn repeats_under(spans: &[(usize, usize)], lower: &Row) -> bool {
    let names = |span: &(usize, usize)| {
        let mut names =
            (span.0..=span.1).map(|index| lower.cell(index)).filter(|name| !name.is_empty());
        names.next().zip(names.next()).filter(|(first, second)| first != second)
    };
    spans.windows(2).any(|pair| names(&pair[0]).is_some() && names(&pair[0]) == names(&pair[1]))
}

/// The first row below the first two that is more than a group's name.
fn first_record(rows: &[Row]) -> Option<&Row> {
    rows.iter().skip(2).take(MOST_HEADER_ROWS).find(|row| row.lone().is_none())
}

/// Whether the second row names columns of numbers that the first leaves out, or gives their units.
fn fills_in(rows: &[Row]) -> bool {
    let ([upper, lower, ..], Some(record)) = (rows, first_record(rows)) else { return false };
    let filled = || (0..lower.cells.len()).filter(|index| !lower.cell(*index).is_empty());
    let is_unit = |index: usize| is_quantity(record.cell(index));
    let gives_units = lower.number - upper.number == 1
        && !record.cell(0).is_empty()
        && filled().all(is_unit)
        && lower.lone().is_none_or(|unit| unit.chars().count() <= LONGEST_UNIT_CHARS);
    lower.cell(0).is_empty()
        && reads_like_names(lower)
        && is_data(record)
        && (gives_units || filled().any(|index| upper.cell(index).is_empty()))
}

pub(super) fn reads_like_names(row: &Row) -> bool {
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

pub(super) fn is_quantity(cell: &str) -> bool {
    let digits = cell.trim_matches(|c: char| "+-−()%$€£¥￥ ".contains(c));
    let is_year = cell.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year));
    !is_year
        && digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || ".,' ".contains(c))
}

/// Whether it is more than a stand-in for a missing value.
fn is_a_word(cell: &str) -> bool {
    cell.contains(char::is_alphanumeric)
        && !["n/a", "na", "null", "none", "无"].contains(&cell.to_lowercase().as_str())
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
        let is_named = |(index, _)| is_a_word(last.cell(index));
        let mut quantities =
            first_row.cells.iter().enumerate().filter(|(_, cell)| is_quantity(cell)).peekable();
        let has_new_names = quantities.peek().is_some() && quantities.all(is_named);
        last.filled().count() > 1 && !above.iter().any(is_data) && has_new_names
    };
    (body_start + 1..rows.len()).find(starts_table).unwrap_or(rows.len())
}

/// One name for each column, from the top row down: `Sales 2024`.
pub(super) fn names(table: &[Row], header_rows: usize) -> Vec<String> {
    let mut names: Vec<Vec<&str>> = Vec::new();
    for (depth, row) in table[..header_rows].iter().enumerate() {
        let own = (0..row.cells.len()).map(|index| (index, index));
        let groups = if depth + 1 < header_rows { spans(&table[depth..]) } else { Vec::new() };
        for (index, source) in own.chain(
            groups
                .into_iter()
                .flat_map(|(left, right)| (left..=right).map(move |index| (index, left))),
        ) {
            names.resize(names.len().max(index + 1), Vec::new());
            let name = row.cell(source);
            if !name.is_empty() && !names[index].contains(&name) {
                names[index].push(name);
            }
        }
    }
    names.into_iter().map(|parts| parts.join(" ")).collect()
}
