//! Workbooks of Excel 95 to 2003.

use std::io::Cursor;

use lorebase_document::{Extracted, Failure};
use office_oxide::xls::{CellValue, XlsDocument, XlsError};

use super::{Workbook, display};
use crate::budget::Budget;
use crate::faults;
use crate::table::Grid;

pub(crate) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Extracted, Failure> {
    let file = XlsDocument::from_reader(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Encrypted | XlsError::EncryptionNotSupported(_) => {
            faults::encrypted_office_file()
        }
        _ => faults::damaged("workbook"),
    })?;
    let mut workbook = Workbook::default();
    for sheet in &file.sheets {
        let mut grid = Grid::default();
        for (row, values) in sheet.rows.iter().enumerate() {
            for (column, value) in values.iter().enumerate() {
                let style =
                    sheet.xf.get(row).and_then(|styles| styles.get(column)).copied().unwrap_or(0);
                let shown = match value {
                    CellValue::Number(number) => show(*number, |number| {
                        sheet.formats.display(&CellValue::Number(number), style).into_owned()
                    })
                    .into(),
                    other => other.as_text_cow(),
                };
                grid.set(row as u32, column as u32, &shown, budget)?;
            }
        }
        for &(top, bottom, left, right) in &sheet.merged_cells {
            let length = |first: u16, last: u16| u32::from(last.saturating_sub(first)) + 1;
            grid.merge((top.into(), left.into()), length(top, bottom), length(left, right));
        }
        workbook.add(&sheet.name, grid, budget)?;
    }
    if file.truncated() {
        if workbook.sheets == 0 {
            return Err(faults::damaged("workbook"));
        }
        workbook
            .extracted
            .warnings
            .push(faults::skipped("the end of the workbook", &faults::damaged("workbook")));
    }
    Ok(workbook.finish())
}

/// The parser's `format` gives every date as `2024-03-01 13:30:00`, and knows no time without a
/// day.
fn show(number: f64, format: impl Fn(f64) -> String) -> String {
    if (0.0..1.0).contains(&number) {
        let on_first_day = format(number + 1.0);
        if let Some(time) =
            ["1900-01-01 ", "1904-01-02 "].iter().find_map(|day| on_first_day.strip_prefix(day))
        {
            return time.to_owned();
        }
    }
    let shown = format(number);
    if shown == CellValue::Number(number).as_text() { display::general(number) } else { shown }
}
