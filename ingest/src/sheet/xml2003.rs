//! The XML workbooks of Excel 2003, which business systems often export as `.xls`.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use lorebase_document::{Extracted, Failure, patterns};
use ssfmt::DateSystem;
use ssfmt::date_serial::date_to_serial;

use super::cells::{Sheet, Style, Text, Value};
use super::display::Display;
use super::xml::{self, Step, Tag};
use super::{Workbook, damaged};
use crate::budget::Budget;
use crate::marked::{Look, Shift};

const SKIPPED: [&str; 5] =
    ["PhoneticText", "ConditionalFormatting", "WorksheetOptions", "DataValidation", "PivotTable"];

patterns! {
    START = r"\A(?:\s|<\?[^>]*>|<!--(?:[^-]|-[^-])*-->)*(<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet)";
    MOMENT = r"\A([0-9]{4})-([0-9]{2})-([0-9]{2})(?:T([0-9]{2}):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?))?";
}

pub(crate) fn is_workbook(text: &str) -> bool {
    START.is_match(text)
}

pub(crate) fn read(text: &str, budget: &mut Budget) -> Result<Extracted, Failure> {
    // The declaration may name an encoding that the text no longer has.
    let root = START.captures(text).and_then(|found| found.get(1)).ok_or_else(damaged)?;
    let mut reader = Reader::default();
    xml::walk(&text.as_bytes()[root.start()..], &SKIPPED, |step| {
        match step {
            Step::Open(name, tag) => reader.open(name, tag),
            Step::Text(text) if reader.kind.is_some() => reader.text.plain.push_str(text),
            Step::Text(_) => {}
            Step::Close(name) => reader.close(name, budget)?,
        }
        Ok(())
    })?;
    Ok(reader.workbook.finish())
}

#[derive(Default)]
struct Reader {
    workbook: Workbook,
    styles: HashMap<String, Style>,
    /// The style that is being defined, or that of the open cell.
    style: Style,
    /// The id of that style, or the name of the open sheet.
    name: String,
    sheet: Sheet,
    /// The style of the columns from each on.
    column_styles: BTreeMap<u32, Option<Style>>,
    row_style: Option<Style>,
    /// The row and column of the open cell, and where the next would be.
    at: (u32, u32),
    next: (u32, u32),
    /// The type of the open `<Data>`.
    kind: Option<String>,
    text: Text,
    look: Look,
    /// The author of the open comment.
    author: Option<String>,
}

impl Reader {
    fn open(&mut self, name: &str, tag: Tag) {
        let index = || tag.number::<u32>("Index").and_then(|index| index.checked_sub(1));
        let more = |name| tag.number::<u32>(name).unwrap_or(0).saturating_add(1);
        let style = |name| self.styles.get(&*tag.get(name)?).cloned();
        match name {
            "Style" => {
                (self.style, self.name) = (style("Parent").unwrap_or_default(), tag.text("ID"))
            }
            "NumberFormat" => {
                let format = tag.text("Format");
                self.style.display = Rc::new(Display::new(format_code(&format), false));
            }
            "Font" if self.kind.is_none() => {
                self.style.font.is_bold = tag.flag("Bold") == Some(true);
                self.style.font.look.is_struck = tag.flag("StrikeThrough") == Some(true);
            }
            "Worksheet" => {
                (self.name, self.next) = (tag.text("Name"), (0, 0));
                self.column_styles.clear();
            }
            "Column" => {
                let first = index().unwrap_or(self.next.1);
                self.next.1 = first.saturating_add(more("Span"));
                self.column_styles.extend([(first, style("StyleID")), (self.next.1, None)]);
            }
            "Row" => {
                self.at.0 = index().unwrap_or(self.next.0);
                self.next = (self.at.0.saturating_add(more("Span")), 0);
                self.row_style = style("StyleID");
            }
            "Cell" => {
                self.at.1 = index().unwrap_or(self.next.1);
                self.next.1 = self.at.1.saturating_add(more("MergeAcross"));
                self.sheet.grid.merge(self.at, more("MergeDown"), more("MergeAcross"));
                let of_column = || self.column_styles.range(..=self.at.1).next_back()?.1.clone();
                let own = style("StyleID").or_else(|| self.row_style.clone()).or_else(of_column);
                self.style = own.unwrap_or_default();
            }
            "Comment" => self.author = Some(tag.text("Author")),
            "Data" => (self.kind, self.look) = (Some(tag.text("Type")), Look::default()),
            markup => self.change_look(markup, true),
        }
    }

    /// Text in several fonts is marked up in full, whatever the cell's own font.
    fn change_look(&mut self, markup: &str, opens: bool) {
        match markup {
            _ if self.kind.is_none() => return,
            "S" => self.look.is_struck = opens,
            "Sup" if opens => self.look.shift = Shift::Raised,
            "Sub" if opens => self.look.shift = Shift::Lowered,
            "Sup" | "Sub" => self.look.shift = Shift::Level,
            _ => {}
        }
        self.text.start_part(Some(self.look));
    }

    fn close(&mut self, name: &str, budget: &mut Budget) -> Result<(), Failure> {
        match name {
            "Style" => drop(self.styles.insert(self.name.clone(), self.style.clone())),
            "Data" => return self.close_data(budget),
            "Comment" => self.author = None,
            "Worksheet" => {
                return self.workbook.add(&self.name, std::mem::take(&mut self.sheet).grid, budget);
            }
            markup => self.change_look(markup, false),
        }
        Ok(())
    }

    fn close_data(&mut self, budget: &mut Budget) -> Result<(), Failure> {
        let (kind, text) = (self.kind.take().unwrap_or_default(), std::mem::take(&mut self.text));
        if let Some(author) = &self.author {
            return self.sheet.grid.comment(self.at, author, &text.shown(Look::default()), budget);
        }
        let written = text.plain.trim();
        let value = match &*kind {
            "Number" => Value::Written(written),
            "Boolean" => Value::Flag(written != "0"),
            "DateTime" => match serial(written).filter(|_| self.style.display.is_date()) {
                Some(serial) => Value::Number(serial),
                None => {
                    Value::Plain(written.trim_end_matches(".000").trim_end_matches("T00:00:00"))
                }
            },
            _ => Value::Text(&text),
        };
        self.sheet.set(self.at, value, &self.style, budget)
    }
}

/// The code of a format that goes by a name. Those that follow the reader's region get the order
/// that cannot be misread, and no currency.
fn format_code(format: &str) -> &str {
    match format {
        "" | "General Number" => "General",
        "General Date" => "yyyy-mm-dd h:mm",
        "Short Date" | "Long Date" => "yyyy-mm-dd",
        "Medium Date" => "dd-mmm-yy",
        "Short Time" => "h:mm",
        "Medium Time" => "h:mm AM/PM",
        "Long Time" => "h:mm:ss AM/PM",
        "Currency" | "Standard" => "#,##0.00",
        "Euro Currency" => "\"€\"#,##0.00",
        "Fixed" => "0.00",
        "Percent" => "0.00%",
        "Scientific" => "0.00E+00",
        "Yes/No" => "\"Yes\";\"Yes\";\"No\"",
        "True/False" => "\"True\";\"True\";\"False\"",
        "On/Off" => "\"On\";\"On\";\"Off\"",
        code => code,
    }
}

/// A date is written out, so the workbook's own first year does not matter. A time alone falls on
/// the last day of 1899.
fn serial(written: &str) -> Option<f64> {
    let found = MOMENT.captures(written)?;
    let [year, month, day, hours, minutes, seconds] = std::array::from_fn(|group| {
        found.get(group + 1).and_then(|part| part.as_str().parse().ok()).unwrap_or(0.0_f64)
    });
    let days = match (year as i32, month as u32, day as u32) {
        (1899, 12, 30 | 31) => 0.0,
        (year @ 1900.., month @ 1..=12, day @ 1..=31) => {
            date_to_serial(year, month, day, DateSystem::Date1900)
        }
        _ => return None,
    };
    Some(days + (hours * 3_600.0 + minutes * 60.0 + seconds) / 86_400.0)
}
