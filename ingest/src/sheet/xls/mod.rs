//! Workbooks of Excel 95 to 2003, after Microsoft's specification MS-XLS.

mod globals;
mod records;
mod worksheet;

use std::io::Cursor;

use lorebase_document::{Extracted, Failure};
use office_oxide::cfb::CfbReader;

use super::{Workbook, damaged};
use crate::budget::Budget;
use crate::faults;
use globals::Globals;

/// The records that start and end the workbook's own part, each sheet, and each chart in a sheet.
const BOF: u16 = 0x809;
const EOF: u16 = 0x0A;

pub(crate) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Extracted, Failure> {
    let mut file = CfbReader::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    let name = if file.has_stream("Workbook") { "Workbook" } else { "Book" };
    let stream = file.open_stream(name).map_err(|_| damaged())?;
    let globals = Globals::read(&stream)?;
    let (mut workbook, mut is_whole) = (Workbook::default(), !globals.sheets.is_empty());
    for (name, start) in &globals.sheets {
        let records = stream.get(*start..).unwrap_or_default();
        let (grid, is_sound) = worksheet::read(records, &globals, budget)?;
        workbook.add(name, grid, budget)?;
        if !is_sound {
            let part = format!("a part of the sheet `{name}`");
            workbook.extracted.warnings.push(faults::skipped(&part, &damaged()));
            is_whole = false;
        }
    }
    if workbook.sheets == 0 && !is_whole { Err(damaged()) } else { Ok(workbook.finish()) }
}
