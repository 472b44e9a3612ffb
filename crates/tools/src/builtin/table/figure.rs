//! Carries out a [`Plan`] over all rows, and words the result in the question's language.

use std::collections::HashSet;

use lorebase_document::{BETWEEN_CELLS, Date, Span};
use lorebase_indexes::analyser;

use super::Function;
use super::cells::{Cell, folded};
use super::evaluate::{Column, span_of};
use super::plan::{Goal, Plan, Test, stems};
use super::tables::{Row, Table};

const MOST_LINES: usize = 60;
const MOST_RUNS_OF_ROWS: usize = 12;
const NAMING_COLUMNS: usize = 2;

struct Figure<'a> {
    table: &'a Table,
    plan: &'a Plan,
    is_chinese: bool,
}

/// The result and the rows that it rests on. `None` where the question only picks out one row, or none by its words.
pub fn work_out(table: &Table, plan: &Plan, is_chinese: bool) -> Option<(String, Span)> {
    let figure = Figure { table, plan, is_chinese };
    let mut rows = table.rows_without_totals();
    let (all, mut conditions) = (rows.len(), Vec::new());
    let (compared, others): (Vec<_>, Vec<_>) =
        plan.tests.iter().partition(|test| matches!(test, Test::Compare(_)));
    for test in others {
        conditions.push(figure.apply(test, &mut rows)?);
    }
    if rows.is_empty() || rows.len() == 1 && plan.goal != Goal::Count {
        return None;
    }
    for test in compared {
        conditions.push(figure.apply(test, &mut rows)?);
    }
    let (count, conditions) = (rows.len(), conditions.join("; "));
    let mut notes = vec![match (conditions.is_empty(), is_chinese) {
        (true, false) => format!("All {all} rows were read."),
        (true, true) => format!("已读取全表，共{all}行。"),
        (false, false) => format!("{count} of {all} rows match: {conditions}."),
        (false, true) => format!("全表{all}行中，共{count}行符合：{conditions}。"),
    }];
    let mut lines =
        if rows.is_empty() { Vec::new() } else { figure.lines(&mut rows, &mut notes)? };
    if lines.len() > MOST_LINES {
        notes.push(figure.worded(
            format!("Only the first {MOST_LINES} of {} lines follow.", lines.len()),
            format!("结果有{}行，以下只列出前{MOST_LINES}行。", lines.len()),
        ));
        lines.truncate(MOST_LINES);
    }
    notes.extend(
        runs(&rows).map(|runs| figure.worded(format!("Rows: {runs}."), format!("行号：{runs}。"))),
    );
    let cited = if rows.is_empty() { table.rows.iter().collect() } else { rows };
    let parts = [lines.join("\n"), notes.join(" ")];
    Some((parts.join("\n\n").trim().to_owned(), span_of(&cited)))
}

impl Figure<'_> {
    fn worded(&self, english: String, chinese: String) -> String {
        if self.is_chinese { chinese } else { english }
    }

    /// Keeps the rows that pass, and returns the test in words.
    fn apply(&self, test: &Test, rows: &mut Vec<&Row>) -> Option<String> {
        let names = &self.table.columns;
        match test {
            Test::Compare(condition) => {
                condition.apply(Column::of(self.table, &condition.column).ok()?, rows).ok()
            }
            Test::Has(at, word) => {
                rows.retain(|row| stems(row.cell(*at)).contains(word));
                let cell = rows.first()?.cell(*at);
                let written = cell
                    .split(|letter: char| !letter.is_alphanumeric())
                    .find(|part| stems(part) == *word);
                let (name, word) = (&names[*at], written.unwrap_or(word.trim()));
                Some(self.worded(format!("{name} has “{word}”"), format!("{name}含“{word}”")))
            }
            Test::Within(at, period) => {
                let column = Column::at(self.table, *at);
                let date_of = |row: &Row| {
                    if let Cell::Date(day) = column.read(row) {
                        Date::read(&day.to_string())
                    } else {
                        None
                    }
                };
                rows.retain(|row| date_of(row).is_some_and(|date| date.lies_in(*period)));
                let (name, period) = (&names[*at], period.to_string());
                let period = period.trim_start_matches('-');
                Some(self.worded(format!("{name} in {period}"), format!("{name}在{period}")))
            }
        }
    }

    /// Leaves in `rows` those that the lines rest on.
    fn lines(&self, rows: &mut Vec<&Row>, notes: &mut Vec<String>) -> Option<Vec<String>> {
        let (function, column) = match self.plan.goal {
            Goal::List => return Some(self.listed(rows)),
            Goal::Kinds(at) => {
                let mut seen = HashSet::new();
                let kinds: Vec<_> = rows
                    .iter()
                    .map(|row| row.cell(at))
                    .filter(|cell| !cell.is_empty() && seen.insert(folded(cell)))
                    .collect();
                let count = self
                    .worded(format!("Count: {}", kinds.len()), format!("数量：{}", kinds.len()));
                return Some(
                    [count]
                        .into_iter()
                        .chain(
                            kinds.iter().map(|kind| format!("{}: {kind}", self.table.columns[at])),
                        )
                        .collect(),
                );
            }
            Goal::Count => (Function::Count, None),
            Goal::Measure(function, at) | Goal::Extreme(function, at) => {
                (function, Some(Column::at(self.table, at)))
            }
        };
        notes.extend(function.check(column, rows).ok()?);
        if let (Goal::Extreme(..), Some(column)) = (self.plan.goal, column) {
            let extreme = function.measure(Some(column), rows).1?;
            rows.retain(|row| column.read(row) == extreme);
            return Some(self.listed(rows));
        }
        let measured = |rows: &[&Row]| {
            let line = function.measure(column, rows).0;
            let names = [("Count", "数量"), ("Total ", "合计 "), ("Average ", "平均 ")];
            let translated = names.iter().find_map(|(english, chinese)| {
                Some(format!("{chinese}{}", line.strip_prefix(english)?))
            });
            translated.filter(|_| self.is_chinese).unwrap_or(line)
        };
        let Some(at) = self.plan.group else { return Some(vec![measured(rows)]) };
        let mut sorted = rows.clone();
        sorted.sort_by_cached_key(|row| folded(row.cell(at)));
        let groups = sorted.chunk_by(|one, other| folded(one.cell(at)) == folded(other.cell(at)));
        Some(
            groups
                .map(|group| {
                    format!(
                        "{}: {}{BETWEEN_CELLS}{}",
                        self.table.columns[at],
                        group[0].cell(at),
                        measured(group)
                    )
                })
                .collect(),
        )
    }

    /// Each row by the columns that tell it from the others, and those that were asked about.
    fn listed(&self, rows: &[&Row]) -> Vec<String> {
        let table = self.table;
        let tells_apart = |at: &usize| {
            let values: HashSet<_> = table.rows.iter().map(|row| row.cell(*at)).collect();
            2 * values.len() > table.rows.len()
                && matches!(Column::at(table, *at).read(rows[0]), Cell::Text(_))
        };
        let mut shown: Vec<_> = (0..table.columns.len()).filter(tells_apart).collect();
        let is_foreign =
            |at: &usize| rows[0].cell(*at).contains(analyser::is_han) != self.is_chinese;
        shown.sort_by_key(|at| *at > 0 && is_foreign(at));
        shown.truncate(NAMING_COLUMNS);
        shown.extend(
            [0].into_iter()
                .filter(|_| shown.is_empty())
                .chain(self.plan.named.iter().copied())
                .collect::<Vec<_>>(),
        );
        shown.sort();
        shown.dedup();
        let line = |row: &&Row| {
            let fields = shown
                .iter()
                .map(|at| format!("{}: {}", table.columns[*at], row.cell(*at).replace('\n', " ")));
            fields.collect::<Vec<_>>().join(BETWEEN_CELLS)
        };
        rows.iter().map(line).collect()
    }
}

/// `2–5, 9`, as the sheet numbers them.
fn runs(rows: &[&Row]) -> Option<String> {
    let numbers: Vec<_> = rows.iter().filter_map(|row| row.place.row).collect();
    let runs = numbers.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    });
    let mut runs: Vec<_> = runs.take(MOST_RUNS_OF_ROWS + 1).collect();
    if let Some(more) = runs.get_mut(MOST_RUNS_OF_ROWS) {
        *more = "…".into();
    }
    (!runs.is_empty()).then(|| runs.join(", "))
}
