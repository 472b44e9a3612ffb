//! OpenDocument spreadsheets, which store each cell's text as it is displayed.

mod styles;

use std::collections::BTreeMap;

use lorebase_document::{Extracted, Failure};

use super::cells::Font;
use super::xml::{self, Step, Tag};
use super::{Workbook, damaged};
use crate::budget::Budget;
use crate::faults;
use crate::marked::Runs;
use crate::office::package::Package;
use crate::table::Grid;
use styles::Styles;

const SKIPPED: [&str; 5] = ["tracked-changes", "frame", "custom-shape", "dde-links", "ruby-text"];

pub(crate) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Extracted, Failure> {
    let mut package = Package::open(bytes)?;
    if package
        .text("META-INF/manifest.xml")
        .is_some_and(|manifest| manifest.contains("encryption-data"))
    {
        return Err(faults::encrypted_office_file());
    }
    let mut reader = Reader::default();
    if let Some(source) = package.stream("styles.xml") {
        xml::walk(source, &["master-styles"], |step| reader.step(step, budget))?;
    }
    let source = package.stream("content.xml").ok_or_else(damaged)?;
    xml::walk(source, &SKIPPED, |step| reader.step(step, budget))?;
    Ok(reader.workbook.finish())
}

#[derive(Default)]
struct Reader {
    workbook: Workbook,
    styles: Styles,
    sheet: String,
    grid: Grid,
    /// The font of the columns from each on, for cells that name no style.
    column_fonts: BTreeMap<u32, Font>,
    row_font: Option<Font>,
    row: u32,
    row_repeats: u32,
    column: u32,
    column_repeats: u32,
    /// The first column, repeats and text of each filled cell in the row.
    cells: Vec<(u32, u32, String)>,
    /// The font of the cell, and of each span that is open in it.
    fonts: Vec<Font>,
    text: Runs,
    /// Stands in for the text in files that a script wrote.
    value: Option<String>,
    in_comment: bool,
    author: String,
}

impl Reader {
    fn step(&mut self, step: Step, budget: &mut Budget) -> Result<(), Failure> {
        match step {
            Step::Open(name, tag) => self.open(name, tag),
            Step::Text(text) => self.write(text),
            Step::Close(name) => return self.close(name, budget),
        }
        Ok(())
    }

    fn write(&mut self, text: &str) {
        self.text.push(text, self.font().look);
    }

    fn font(&self) -> Font {
        self.fonts.last().copied().unwrap_or_default()
    }

    fn open(&mut self, name: &str, tag: Tag) {
        let count = |name| tag.number(name).unwrap_or(1);
        let font = |name| Some(self.styles.font(&tag.get(name)?, Font::default()));
        match name {
            "table" => {
                (self.sheet, self.row, self.column) = (tag.text("name"), 0, 0);
                self.column_fonts.clear();
            }
            "table-column" => {
                let font = font("default-cell-style-name").unwrap_or_default();
                self.column_fonts.insert(self.column, font);
                self.column = self.column.saturating_add(count("number-columns-repeated"));
            }
            "table-row" => {
                (self.column, self.row_repeats) = (0, count("number-rows-repeated"));
                self.row_font = font("default-cell-style-name");
            }
            "table-cell" | "covered-table-cell" => {
                let of_column = || Some(*self.column_fonts.range(..=self.column).next_back()?.1);
                let font = font("style-name").or(self.row_font).or_else(of_column);
                self.fonts.splice(.., font);
                self.text.take();
                let values = ["value", "date-value", "boolean-value", "string-value"];
                self.value = values.into_iter().find_map(|name| tag.get(name)).map(Into::into);
                self.column_repeats = count("number-columns-repeated");
                let (rows, columns) =
                    (count("number-rows-spanned"), count("number-columns-spanned"));
                self.grid.merge((self.row, self.column), rows, columns);
            }
            "annotation" => {
                self.in_comment = true;
                self.fonts.push(Font::default());
            }
            "span" => self.fonts.push(self.styles.font(&tag.text("style-name"), self.font())),
            "p" | "line-break" => self.text.push("\n", Default::default()),
            "s" | "tab" => self.write(" "),
            _ => self.styles.open(name, tag),
        }
    }

    fn close(&mut self, name: &str, budget: &mut Budget) -> Result<(), Failure> {
        match name {
            "span" => drop(self.fonts.pop()),
            "creator" => self.author = self.text.take(),
            "date" | "date-string" | "creator-initials" if self.in_comment => {
                drop(self.text.take())
            }
            // It comes before the cell's own text.
            "annotation" => {
                self.in_comment = false;
                self.fonts.pop();
                let (author, text) = (std::mem::take(&mut self.author), self.text.take());
                self.grid.comment((self.row, self.column), &author, &text, budget)?;
            }
            "table-cell" => self.close_cell(),
            "covered-table-cell" => self.column = self.column.saturating_add(self.column_repeats),
            "table-row" => self.close_row(budget)?,
            "table" => self.workbook.add(&self.sheet, std::mem::take(&mut self.grid), budget)?,
            _ => self.styles.close(name),
        }
        Ok(())
    }

    fn close_cell(&mut self) {
        let (mut text, font) = (self.text.take(), self.font());
        if text.trim().is_empty() && !text.contains('\n') && !font.look.is_struck {
            text = self.value.take().unwrap_or_default();
        }
        if !text.trim().is_empty() {
            if self.cells.is_empty() && font.is_bold {
                self.grid.mark_bold(self.row);
            }
            self.cells.push((self.column, self.column_repeats, text));
        }
        self.column = self.column.saturating_add(self.column_repeats);
    }

    fn close_row(&mut self, budget: &mut Budget) -> Result<(), Failure> {
        let rows = self.row..self.row.saturating_add(self.row_repeats);
        for (first, repeats, text) in std::mem::take(&mut self.cells) {
            let copies =
                (u64::from(repeats.max(1)) * u64::from(self.row_repeats)).saturating_sub(1);
            budget.spend_bytes(copies.saturating_mul(size_of::<String>() as u64))?;
            for row in rows.clone() {
                (first..first.saturating_add(repeats))
                    .try_for_each(|column| self.grid.set(row, column, &text, budget))?;
            }
        }
        self.row = rows.end;
        Ok(())
    }
}
