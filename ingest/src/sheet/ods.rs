//! OpenDocument spreadsheets, which store each cell's text as it is displayed.

use lorebase_document::{Extracted, Failure};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::Workbook;
use crate::budget::Budget;
use crate::faults;
use crate::office::package::Package;
use crate::table::Grid;

pub(crate) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Extracted, Failure> {
    let mut package = Package::open(bytes)?;
    if package
        .text("META-INF/manifest.xml")
        .is_some_and(|manifest| manifest.contains("encryption-data"))
    {
        return Err(faults::encrypted_office_file());
    }
    let mut xml =
        quick_xml::Reader::from_reader(package.stream("content.xml").ok_or_else(damaged)?);
    xml.config_mut().expand_empty_elements = true;
    let (mut reader, mut buffer) = (Reader::default(), Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(|_| damaged())? {
            Event::Start(tag)
                if matches!(
                    tag.local_name().as_ref(),
                    "annotation" | "tracked-changes" | "frame" | "dde-links"
                ) =>
            {
                xml.read_to_end_into(tag.name(), &mut Vec::new()).map_err(|_| damaged())?;
            }
            Event::Start(tag) => reader.start(&tag),
            Event::End(tag) if tag.local_name().as_ref() == "spreadsheet" => {
                return Ok(reader.workbook.finish());
            }
            Event::End(tag) => reader.end(tag.local_name().as_ref(), budget)?,
            Event::Text(text) => reader.text.push_str(&text),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                reader.text.push_str(&quick_xml::escape::unescape(&reference).unwrap_or_default());
            }
            Event::Eof => return Err(damaged()),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Reader {
    workbook: Workbook,
    sheet: String,
    grid: Grid,
    row: u32,
    row_repeats: u32,
    column: u32,
    column_repeats: u32,
    /// The first column, repeats and text of each filled cell in the row.
    cells: Vec<(u32, u32, String)>,
    text: String,
    /// Stands in for the text in files that a script wrote.
    value: Option<String>,
}

impl Reader {
    fn start(&mut self, tag: &BytesStart) {
        let count =
            |name| attribute(tag, &[name]).and_then(|count| count.parse().ok()).unwrap_or(1);
        match tag.local_name().as_ref() {
            "table" => (self.sheet, self.row) = (attribute(tag, &["name"]).unwrap_or_default(), 0),
            "table-row" => (self.column, self.row_repeats) = (0, count("number-rows-repeated")),
            "table-cell" | "covered-table-cell" => {
                self.text.clear();
                self.value =
                    attribute(tag, &["value", "date-value", "boolean-value", "string-value"]);
                self.column_repeats = count("number-columns-repeated");
                self.grid.merge(
                    (self.row, self.column),
                    count("number-rows-spanned"),
                    count("number-columns-spanned"),
                );
            }
            "p" | "line-break" => self.text.push('\n'),
            "s" | "tab" => self.text.push(' '),
            _ => {}
        }
    }

    fn end(&mut self, tag: &str, budget: &mut Budget) -> Result<(), Failure> {
        match tag {
            "table-cell" | "covered-table-cell" => {
                let shown = Some(self.text.trim()).filter(|text| !text.is_empty());
                let text = shown.or(self
                    .value
                    .as_deref()
                    .map(str::trim)
                    .filter(|_| !self.text.contains('\n')));
                if let Some(text) = text.filter(|text| tag == "table-cell" && !text.is_empty()) {
                    self.cells.push((self.column, self.column_repeats, text.to_owned()));
                }
                self.column = self.column.saturating_add(self.column_repeats);
            }
            "table-row" => {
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
            }
            "table" => self.workbook.add(&self.sheet, std::mem::take(&mut self.grid), budget)?,
            _ => {}
        }
        Ok(())
    }
}

fn attribute(tag: &BytesStart, names: &[&str]) -> Option<String> {
    let found = tag
        .attributes()
        .flatten()
        .find(|attribute| names.contains(&attribute.key.local_name().as_ref()))?;
    found.normalized_value(XmlVersion::Explicit1_0).ok().map(Into::into)
}

fn damaged() -> Failure {
    faults::damaged("spreadsheet")
}
