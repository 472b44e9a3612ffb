//! Excel workbooks, read as a stream of cells.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, Xlsx, XlsxError};
use lorebase_document::{Extracted, Failure, FailureCode};

use super::Workbook;
use super::display::Display;
use crate::budget::Budget;
use crate::faults;
use crate::table::Grid;

type File<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(crate) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Extracted, Failure> {
    let mut file = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut workbook = Workbook::default();
    let mut first_failure = None;
    for sheet in file
        .sheets_metadata()
        .to_vec()
        .into_iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
    {
        let (part, failure) = match read_sheet(&mut file, &sheet.name, budget) {
            Ok((grid, lacks_results)) => {
                workbook.add(&sheet.name, grid, budget)?;
                if !lacks_results {
                    continue;
                }
                let message = "the file holds formulas without their results; open it in a spreadsheet program and save it";
                ("a formula of the sheet", Failure::new(FailureCode::Unreadable, message))
            }
            Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
            Err(failure) => ("the sheet", failure),
        };
        workbook
            .extracted
            .warnings
            .push(faults::skipped(&format!("{part} `{}`", sheet.name), &failure));
        first_failure.get_or_insert(failure);
    }
    match first_failure {
        Some(failure) if workbook.sheets == 0 => Err(failure),
        _ => Ok(workbook.finish()),
    }
}

/// The cells, and whether a formula lacks its result, as in a file that a script wrote.
fn read_sheet(file: &mut File, name: &str, budget: &mut Budget) -> Result<(Grid, bool), Failure> {
    let from_1904 = file.has_1904_epoch();
    let (mut grid, mut displays, mut blanks) = (Grid::default(), HashMap::new(), HashSet::new());
    let mut cells = file.worksheet_cells_reader(name).map_err(damaged)?;
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
        let display = displays.entry(style).or_insert_with(|| {
            let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
            Display::new(
                format.and_then(|format| format.format_id),
                format.map_or("General", |format| &format.format_code),
                from_1904,
            )
        });
        let text = match cell.get_value() {
            DataRef::Int(value) => &display.show(*value as f64),
            DataRef::Float(value) => &display.show(*value),
            DataRef::DateTime(value) => &display.show(value.as_f64()),
            DataRef::SharedString(text) => *text,
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
            DataRef::Bool(true) => "TRUE",
            DataRef::Bool(false) => "FALSE",
            DataRef::Error(error) => &error.to_string(),
            DataRef::Empty => {
                blanks.insert(cell.get_position());
                continue;
            }
        };
        let (row, column) = cell.get_position();
        grid.set(row, column, text, budget)?;
    }
    drop(cells);
    for merged in file.merge_cells_by_sheet_name(name).map_err(damaged)? {
        let length = |first: u32, last: u32| last.saturating_sub(first).saturating_add(1);
        grid.merge(
            merged.start,
            length(merged.start.0, merged.end.0),
            length(merged.start.1, merged.end.1),
        );
    }
    Ok((grid, !blanks.is_empty() && has_formula(file, name, &blanks)))
}

fn has_formula(file: &mut File, name: &str, positions: &HashSet<(u32, u32)>) -> bool {
    file.worksheet_cells_reader(name).is_ok_and(|mut cells| {
        std::iter::from_fn(|| cells.next_formula().ok().flatten())
            .any(|cell| !cell.get_value().is_empty() && positions.contains(&cell.get_position()))
    })
}

fn damaged(_: XlsxError) -> Failure {
    faults::damaged("workbook")
}
