//! Excel workbooks, read as a stream of cells.

mod comments;
mod strings;
mod styles;
mod worksheet;

use std::collections::HashMap;

use lorebase_document::{Extracted, Failure, FailureCode};

use super::cells::{Style, Text};
use super::xml::{self, Step};
use super::{Workbook, damaged};
use crate::budget::Budget;
use crate::faults;
use crate::office::package::{Package, Relation};
use crate::table::Grid;

/// What of a sheet could not be read, and why.
type Fault = (&'static str, Failure);

/// What all sheets refer to.
struct Shared {
    strings: Vec<Text>,
    styles: Vec<Style>,
    /// The names of those who comment, by id.
    people: HashMap<String, String>,
}

pub(crate) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Extracted, Failure> {
    let mut package = Package::open(bytes)?;
    let main = linked(&package.relations(""), "officeDocument", "xl/workbook.xml");
    let links = package.relations(&main);
    let (sheets, from_1904) = list_sheets(&mut package, &main, &links)?;
    let strings = linked(&links, "sharedStrings", "xl/sharedStrings.xml");
    let shared = Shared {
        strings: strings::read(&mut package, &strings, budget)?,
        styles: styles::read(&mut package, &linked(&links, "styles", "xl/styles.xml"), from_1904)?,
        people: comments::people(&mut package, &linked(&links, "person", "")),
    };
    let mut workbook = Workbook::default();
    let mut first_failure = None;
    for (name, part) in sheets {
        let (what, failure) = match read_sheet(&mut package, &part, &shared, budget) {
            Ok((grid, fault)) => {
                workbook.add(&name, grid, budget)?;
                let Some(fault) = fault else { continue };
                fault
            }
            Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
            Err(failure) => ("the sheet", failure),
        };
        workbook.extracted.warnings.push(faults::skipped(&format!("{what} `{name}`"), &failure));
        first_failure.get_or_insert(failure);
    }
    match first_failure {
        Some(failure) if workbook.sheets == 0 => Err(failure),
        _ => Ok(workbook.finish()),
    }
}

/// The part of a kind, or else where Excel would put it.
fn linked(links: &HashMap<String, Relation>, kind: &str, usual: &str) -> String {
    links.values().find(|link| link.kind == kind).map_or(usual, |link| &link.part).to_owned()
}

/// The name and the part of each worksheet, and whether dates count from 1904.
fn list_sheets(
    package: &mut Package,
    main: &str,
    links: &HashMap<String, Relation>,
) -> Result<(Vec<(String, String)>, bool), Failure> {
    let (mut sheets, mut from_1904) = (Vec::new(), false);
    // A part is paid for once, and so it is read once.
    let mut unread: HashMap<_, _> = links.values().map(|link| (&link.part, &link.kind)).collect();
    xml::walk(package.stream(main).ok_or_else(damaged)?, &["extLst"], |step| {
        match step {
            Step::Open("workbookPr", tag) => from_1904 = tag.flag("date1904") == Some(true),
            Step::Open("sheet", tag) => {
                let part = &links.get(&tag.text("id")).ok_or_else(damaged)?.part;
                if unread.remove(part).is_some_and(|kind| kind == "worksheet") {
                    sheets.push((tag.text("name"), part.clone()));
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok((sheets, from_1904))
}

fn read_sheet(
    package: &mut Package,
    part: &str,
    shared: &Shared,
    budget: &mut Budget,
) -> Result<(Grid, Option<Fault>), Failure> {
    let source = package.stream(part).ok_or_else(damaged)?;
    let (mut grid, lacks_results) = worksheet::read(source, shared, budget)?;
    let fault = match comments::read(package, part, &shared.people, &mut grid, budget) {
        Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
        _ if lacks_results => {
            let message = "the file holds formulas without their results; open it in a spreadsheet program and save it";
            Some(("a formula of the sheet", Failure::new(FailureCode::Unreadable, message)))
        }
        other => other.err().map(|failure| ("a comment of the sheet", failure)),
    };
    Ok((grid, fault))
}

/// The row and the column of `B3`.
fn position(name: &str) -> Option<(u32, u32)> {
    let (letters, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let column = letters.chars().filter(|c| *c != '$').try_fold(0_u32, |column, letter| {
        column.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?)
    })?;
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}
