//! Filters, groups, aggregates and sorts a table's rows, and words the result as a passage.

use std::cmp::Ordering;
use std::collections::HashMap;

use bigdecimal::{BigDecimal, RoundingMode};
use lorebase_document::Span;

use super::cells::{self, Cell, Notation};
use super::tables::{Row, Table};
use super::{Aggregate, Comparison, Condition, Function, Request};
use crate::Fault;

const AVERAGE_PLACES: i64 = 6;

#[derive(Clone, Copy)]
pub struct Column<'a> {
    name: &'a str,
    at: usize,
    notation: Notation,
}

/// A line of the result, and the value that it is sorted by.
type Line = (String, Option<Cell>);

/// The result, and the first and last row that it rests on.
pub fn evaluate(
    table: &Table,
    request: &Request,
    page_bytes: usize,
) -> Result<(String, Span), Fault> {
    let mut rows = table.rows_without_totals();
    let (all, mut conditions) = (rows.len(), Vec::new());
    for condition in &request.conditions {
        conditions.push(condition.apply(Column::of(table, &condition.column)?, &mut rows)?);
    }
    let mut notes = vec![match conditions.is_empty() {
        true => format!("All {all} rows were read."),
        false => format!("{} of {all} rows match: {}.", rows.len(), conditions.join(" and ")),
    }];
    notes.extend(
        (all < table.rows.len()).then(|| "The sheet's own total rows were left out.".into()),
    );
    let mut lines = match &rows[..] {
        // A sum of 0 would pass for an answer, where the condition was probably misspelt.
        [] => table
            .rows
            .iter()
            .take(1)
            .map(|row| (format!("A row looks like this: {}", shown(table, row)), None))
            .collect(),
        _ if request.aggregate.is_empty() && request.group_by.is_empty() => {
            let sorted = request.sort_by.as_deref().filter(|name| !name.is_empty());
            let sorted = sorted.map(|name| Column::of(table, name)).transpose()?;
            rows.iter().map(|row| (shown(table, row), sorted.map(|by| by.read(row)))).collect()
        }
        _ => grouped(table, request, &rows, &mut notes)?,
    };
    lines.sort_by(|(_, one), (_, other)| {
        // Cells such as `n/a` come last either way.
        let is_text = |cell: &Option<Cell>| matches!(cell, None | Some(Cell::Text(_)));
        let order = if request.descending { other.cmp(one) } else { one.cmp(other) };
        is_text(one).cmp(&is_text(other)).then(order)
    });
    let mut bytes = 0;
    let fitting = lines.iter().take_while(|(line, _)| {
        bytes += line.len() + 1;
        bytes <= page_bytes
    });
    let fitting = fitting.count().max(1);
    if fitting < lines.len() {
        notes.push(format!("Only the first {fitting} of {} lines follow.", lines.len()));
    }
    let text =
        [notes.join(" ")].into_iter().chain(lines.into_iter().take(fitting).map(|(line, _)| line));
    let cited = if rows.is_empty() { table.rows.iter().collect() } else { rows };
    Ok((text.collect::<Vec<_>>().join("\n\n"), span_of(&cited)))
}

/// From the first of the rows to the last.
pub fn span_of(rows: &[&Row]) -> Span {
    let [first, last] =
        [rows.first(), rows.last()].map(|row| row.map(|row| row.place.clone()).unwrap_or_default());
    let (page, page_end, row, row_end) = (first.page, last.page, first.row, last.row);
    Span { sheet: first.sheet, page, page_end, row, row_end, ..Span::default() }
}

fn shown(table: &Table, row: &Row) -> String {
    let filled = table.columns.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty());
    filled.map(|(name, cell)| format!("{name}: {cell}")).collect::<Vec<_>>().join(" | ")
}

/// A line for each group, in the order of their first rows.
fn grouped(
    table: &Table,
    request: &Request,
    rows: &[&Row],
    notes: &mut Vec<String>,
) -> Result<Vec<Line>, Fault> {
    let keys = request
        .group_by
        .iter()
        .map(|name| Column::of(table, name))
        .collect::<Result<Vec<_>, _>>()?;
    let count = [Aggregate { op: Function::Count, column: None }];
    let mut measures = Vec::new();
    for aggregate in if request.aggregate.is_empty() { &count[..] } else { &request.aggregate } {
        let column = aggregate.column().map(|name| Column::of(table, name)).transpose()?;
        notes.extend(aggregate.op.check(column, rows)?);
        measures.push((aggregate.op, column));
    }
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<&Row>>::new());
    for row in rows {
        let key: Vec<_> = keys.iter().map(|key| cells::folded(row.cell(key.at))).collect();
        let at = *places.entry(key).or_insert(groups.len());
        groups.resize(groups.len().max(at + 1), Vec::new());
        groups[at].push(row);
    }
    // A name that is no group's means an aggregate: the one of that column, or else the first.
    let sorted = request.sort_by.as_deref().filter(|name| !name.is_empty()).map(|name| {
        let columns =
            keys.iter().copied().map(Some).chain(measures.iter().map(|(_, column)| *column));
        let mut places = columns.map(|column| column.map(|column| column.at));
        places.position(|at| at.is_some() && at == table.column(name)).unwrap_or(keys.len())
    });
    let line = |group: &Vec<&Row>| {
        let named = keys.iter().map(|key| {
            (format!("{}: {}", key.name, group[0].cell(key.at)), Some(key.read(group[0])))
        });
        let measured = measures.iter().map(|(function, column)| function.measure(*column, group));
        let (texts, mut values): (Vec<_>, Vec<_>) = named.chain(measured).unzip();
        (texts.join(" | "), sorted.and_then(|at| values.swap_remove(at)))
    };
    Ok(groups.iter().map(line).collect())
}

impl<'a> Column<'a> {
    pub fn of(table: &'a Table, name: &str) -> Result<Self, Fault> {
        let at = table.column(name).ok_or_else(|| {
            Fault(format!("there is no column `{name}`; use `{}`", table.columns.join("`, `")))
        })?;
        Ok(Self::at(table, at))
    }

    pub fn at(table: &'a Table, at: usize) -> Self {
        let notation = Notation::of(table.rows.iter().map(|row| row.cell(at)));
        Self { name: &table.columns[at], at, notation }
    }

    pub fn read(&self, row: &Row) -> Cell {
        self.notation.read(row.cell(self.at))
    }
}

impl Condition {
    /// Keeps the rows that meet it, and returns it in words.
    pub fn apply(&self, column: Column, rows: &mut Vec<&Row>) -> Result<String, Fault> {
        let written = self.value.as_str().map_or_else(|| self.value.to_string(), String::from);
        let (text, plain) = (cells::folded(&written), Notation::default().read(&written));
        let wanted =
            if matches!(plain, Cell::Text(_)) { column.notation.read(&written) } else { plain };
        let (sign, orders): (_, &[Ordering]) = match self.op {
            Comparison::Eq => ("is", &[]),
            Comparison::Ne => ("is not", &[]),
            Comparison::Contains => ("contains", &[]),
            Comparison::Gt => (">", &[Ordering::Greater]),
            Comparison::Gte => ("≥", &[Ordering::Greater, Ordering::Equal]),
            Comparison::Lt => ("<", &[Ordering::Less]),
            Comparison::Lte => ("≤", &[Ordering::Less, Ordering::Equal]),
        };
        if !orders.is_empty() && matches!(wanted, Cell::Text(_)) {
            return Err(Fault(format!(
                "`{written}` is neither a number nor a date such as 2024-03-31"
            )));
        }
        rows.retain(|row| {
            let cell = column.read(row);
            // A date is also found by its year or month, as `2024-03`.
            let date = if let Cell::Date(date) = &cell { date.to_string() } else { String::new() };
            match self.op {
                Comparison::Contains => {
                    date.contains(&text) || cells::folded(row.cell(column.at)).contains(&text)
                }
                Comparison::Eq | Comparison::Ne => {
                    (cell == wanted || date.starts_with(&format!("{text}-")))
                        == (self.op == Comparison::Eq)
                }
                _ => {
                    std::mem::discriminant(&cell) == std::mem::discriminant(&wanted)
                        && orders.contains(&cell.cmp(&wanted))
                }
            }
        });
        Ok(format!("{} {sign} {written}", column.name))
    }
}

impl Function {
    fn takes(self, cell: &Cell) -> bool {
        match (self, cell) {
            (Self::Count, Cell::Text(text)) => !text.is_empty(),
            (Self::Sum | Self::Avg, Cell::Date(_)) | (_, Cell::Text(_)) => false,
            _ => true,
        }
    }

    /// Returns a note if it has to pass over cells that hold something.
    pub fn check(self, column: Option<Column>, rows: &[&Row]) -> Result<Option<String>, Fault> {
        let Some(column) = column else {
            return if self == Self::Count {
                Ok(None)
            } else {
                Err("only `count` needs no `column`".into())
            };
        };
        let filled = rows.iter().filter(|row| !row.cell(column.at).is_empty());
        let others: Vec<_> = filled.filter(|row| !self.takes(&column.read(row))).collect();
        Ok(others.first().map(|row| {
            let (count, example) = (others.len(), row.cell(column.at));
            format!(
                "Left out as no number: {count} of the cells of {}, such as \"{example}\".",
                column.name
            )
        }))
    }

    pub fn measure(self, column: Option<Column>, rows: &[&Row]) -> Line {
        let count = |count: usize| Some(Cell::Number((count as u64).into()));
        let Some(column) = column else {
            return (format!("Count: {}", rows.len()), count(rows.len()));
        };
        let cells: Vec<_> =
            rows.iter().map(|row| column.read(row)).filter(|cell| self.takes(cell)).collect();
        let sum = || {
            let numbers = cells.iter().filter_map(|cell| {
                if let Cell::Number(number) = cell { Some(number) } else { None }
            });
            (!cells.is_empty()).then(|| numbers.sum::<BigDecimal>())
        };
        let mean = |sum: BigDecimal| {
            (sum / BigDecimal::from(cells.len() as u64))
                .with_scale_round(AVERAGE_PLACES, RoundingMode::HalfUp)
        };
        let (name, value) = match self {
            Self::Count => ("Count", count(cells.len())),
            Self::Sum => ("Total", sum().map(Cell::Number)),
            Self::Avg => ("Average", sum().map(mean).map(Cell::Number)),
            Self::Min => ("Lowest", cells.iter().min().cloned()),
            Self::Max => ("Highest", cells.iter().max().cloned()),
        };
        let is_percent =
            self != Self::Count && rows.iter().any(|row| row.cell(column.at).ends_with('%'));
        let written = match &value {
            Some(Cell::Number(number)) => {
                number.normalized().to_plain_string() + if is_percent { "%" } else { "" }
            }
            Some(Cell::Date(date)) => date.to_string(),
            _ => "none".into(),
        };
        (format!("{name} {}: {written}", column.name), value)
    }
}
