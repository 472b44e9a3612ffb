//! Turns a table's rows into pieces that can be understood in any chunk.

use std::rc::Rc;

use super::groups::Grouping;
use super::piece::{Cut, Header, Part, Piece, Run, Shape};
use crate::Place;
use crate::script::{is_group_name, names_questions};

/// What stands between the cells of a row in a chunk.
pub const BETWEEN_CELLS: &str = " | ";

/// The name in a chunk's line `| Heavy trucks |`, which holds for the rows below it.
pub fn group_in_line(line: &str) -> Option<&str> {
    line.strip_prefix("| ")?.strip_suffix(" |").filter(|name| !name.contains(BETWEEN_CELLS))
}

/// Adds the next row of a header to its columns' names: `Revenue` over `2024` is `Revenue 2024`.
pub fn join_header(names: &mut [String], lower: &[String]) {
    for (name, part) in names.iter_mut().zip(lower.iter().map(|part| part.trim())) {
        let before = name.strip_suffix(part);
        if !part.is_empty() && !before.is_some_and(|rest| rest.is_empty() || rest.ends_with(' ')) {
            name.extend([if name.is_empty() { "" } else { " " }, part]);
        }
    }
}

pub(super) struct Table<'a> {
    header: Rc<Header>,
    columns: Vec<Column<'a>>,
    group: Option<Group>,
    /// Whether a row has been written under the whole header.
    header_shown: bool,
    has_rows: bool,
    /// Whether it is a FAQ.
    has_questions: bool,
}

struct Group {
    of: Grouping,
    /// Its name, cut to a length that can stand in every chunk.
    label: String,
    line: Rc<Header>,
}

struct Column<'a> {
    name: &'a str,
    /// The name, cut to a length that can stand before every value.
    label: &'a str,
    shown: bool,
}

impl<'a> Table<'a> {
    pub fn new(names: &'a [String], run: &Run) -> Self {
        let mut text = line(names);
        if !text.is_empty() {
            text.push('\n');
        }
        let column = |name: &'a String| Column {
            name,
            label: run.meter.clip(name.trim(), run.budget / 4),
            shown: false,
        };
        Self {
            header: Rc::new(Header { tokens: run.meter.cost(&text), text }),
            columns: names.iter().map(column).collect(),
            group: None,
            header_shown: false,
            has_rows: false,
            has_questions: names.iter().any(|name| names_questions(name)),
        }
    }

    pub fn push_row(
        &mut self,
        cells: &[String],
        grouping: Grouping,
        place: &'a Place,
        run: &mut Run<'a>,
    ) {
        if grouping == Grouping::Name {
            self.group = None;
            return;
        }
        // Rows that follow a group and are in none stand under the header anew.
        if grouping == Grouping::Outside && self.group.take().is_some() {
            (self.header, self.has_rows) = (Rc::new(Header::clone(&self.header)), false);
        }
        let starts_group = self.enter(grouping, place, run);
        let is_merged = cells.len() >= self.columns.len().max(3)
            && cells.iter().all(|cell| *cell == cells[0])
            && is_group_name(&cells[0]);
        let cells = if is_merged { &cells[..1] } else { cells };
        let mut text = line(cells);
        // Without a bar, a row that lacks its values would seem to end the table.
        if self.columns.len() > 1 && !text.contains('|') {
            text.push_str(" |");
        }
        let mut cut = if self.has_rows && !starts_group { Cut::Item } else { Cut::Block };
        let joiner = if self.has_rows { "\n" } else { "\n\n" };
        if !self.has_rows
            && run.pieces.last().is_some_and(|caption| caption.tokens < run.budget / 8)
        {
            cut = Cut::Sentence;
        }
        let is_entry = self.has_questions
            || cells.iter().take(3).any(|cell| cell.trim_end().ends_with(['?', '？']));
        if self.has_rows && is_entry {
            cut = Cut::Question;
        }
        self.has_rows = true;
        let tokens = run.meter.cost(&text);
        let group = self.group.as_ref().map(|group| group.line.clone());
        if self.header.tokens + group.as_ref().map_or(0, |line| line.tokens) + tokens <= run.budget
        {
            self.header_shown = true;
            run.push_piece(Piece {
                text: text.into(),
                joiner,
                tokens,
                cut,
                header: Some(self.header.clone()),
                group,
                place,
            });
        } else {
            self.push_wide_row(cells, place, run);
        }
    }

    /// Returns whether a group starts here.
    fn enter(&mut self, of: Grouping, place: &'a Place, run: &mut Run<'a>) -> bool {
        let Grouping::Inside(name) = &of else { return false };
        if self.group.as_ref().is_some_and(|group| group.of == of) {
            return false;
        }
        let label = run.meter.clip(name, run.budget / 4).to_owned();
        if label.len() < name.len() {
            for Part { text, tokens, cut } in run.parts(name, Shape::Item, run.budget) {
                let (text, joiner) = (text.to_owned().into(), "\n");
                run.push_piece(Piece {
                    text,
                    joiner,
                    tokens,
                    cut,
                    header: None,
                    group: None,
                    place,
                });
            }
        }
        let text = format!("| {} |\n", label.replace('|', "/"));
        let line = Rc::new(Header { tokens: run.meter.cost(&text), text });
        self.group = Some(Group { of, label, line });
        true
    }

    /// Where header and row do not fit together, each value follows its column's name. Every part
    /// of a row that is still too long repeats its group and its first cell, which tends to say whose row it is.
    fn push_wide_row(&mut self, cells: &[String], place: &'a Place, run: &mut Run<'a>) {
        let mut fields = Vec::new();
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty()) {
            let label = self.columns.get_mut(index).filter(|column| !column.label.is_empty()).map(
                |column| {
                    column.shown = column.label == column.name.trim();
                    format!("{}: ", column.label)
                },
            );
            fields.push((label.unwrap_or_default(), cell.trim()));
        }
        let group = self.group.iter().map(|group| format!("{}{BETWEEN_CELLS}", group.label));
        let mut key: String = group.collect();
        if let [(label, value), _, ..] = &fields[..] {
            let text = format!("{label}{value}{BETWEEN_CELLS}");
            if run.meter.cost(&text) <= run.budget / 4 {
                key.push_str(&text);
                fields.remove(0);
            }
        }
        let header = |text: String| Rc::new(Header { tokens: run.meter.cost(&text), text });
        let row_header = header(key.clone());
        let mut pieces = Vec::new();
        for (index, (label, value)) in fields.iter().enumerate() {
            let (cut, joiner) = if index == 0 { (Cut::Item, "\n") } else { (Cut::Sentence, " ") };
            let text =
                format!("{label}{value}{}", if index + 1 < fields.len() { " |" } else { "" });
            let tokens = run.meter.cost(&text);
            if row_header.tokens + tokens <= run.budget {
                pieces.push(Piece {
                    text: text.into(),
                    joiner,
                    tokens,
                    cut,
                    header: Some(row_header.clone()),
                    group: None,
                    place,
                });
                continue;
            }
            let cell_header = header(format!("{key}{label}"));
            let parts = run.parts(
                value,
                Shape::Prose,
                run.budget.saturating_sub(cell_header.tokens).max(1),
            );
            for (index, part) in parts.into_iter().enumerate() {
                let (cut, joiner) = if index == 0 { (cut, "\n") } else { (part.cut, "") };
                let (text, header) = (part.text.to_owned().into(), Some(cell_header.clone()));
                let tokens = part.tokens;
                pieces.push(Piece { text, joiner, tokens, cut, header, group: None, place });
            }
        }
        pieces.into_iter().for_each(|piece| run.push_piece(piece));
    }

    /// Writes out the names that no row has carried.
    pub fn finish(self, place: &'a Place, run: &mut Run<'a>) {
        for column in self.columns.iter().filter(|column| !self.header_shown && !column.shown) {
            run.push(column.name, Shape::Item, place);
        }
    }
}

/// Empty cells keep their place, except at the end.
fn line(cells: &[String]) -> String {
    let filled = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
    let cells: Vec<_> = cells[..filled].iter().map(|cell| cell.trim().replace('\n', " ")).collect();
    cells.join(BETWEEN_CELLS).trim_start().to_owned()
}
