//! Notes, and the threads of comments that newer versions keep beside them.

use std::collections::{BTreeSet, HashMap};
use std::io::BufRead;

use lorebase_document::Failure;

use super::position;
use super::strings::{GUIDE, TextReader};
use crate::budget::Budget;
use crate::marked::Look;
use crate::office::package::Package;
use crate::sheet::xml::{self, Step};
use crate::table::Grid;

/// Each name by its id. A comment can do without its author's, so damage here is no failure.
pub(super) fn people(package: &mut Package, part: &str) -> HashMap<String, String> {
    let mut people = HashMap::new();
    if let Some(source) = package.stream(part) {
        let note = |step: Step| {
            if let Step::Open("person", tag) = step {
                people.insert(tag.text("id"), tag.text("displayName"));
            }
            Ok(())
        };
        xml::walk(source, &[], note).ok();
    }
    people
}

pub(super) fn read(
    package: &mut Package,
    sheet: &str,
    people: &HashMap<String, String>,
    grid: &mut Grid,
    budget: &mut Budget,
) -> Result<(), Failure> {
    let links = package.relations(sheet).into_values().map(|link| (link.kind, link.part));
    for (kind, part) in BTreeSet::from_iter(links) {
        if !["comments", "threadedComment"].contains(&&*kind) {
            continue;
        }
        // Any number of sheets may name one part.
        let text = package.text(&part).unwrap_or_default();
        budget.spend_bytes(text.len() as u64)?;
        match &*kind {
            "comments" => read_notes(text.as_bytes(), grid, budget)?,
            _ => read_threads(text.as_bytes(), people, grid, budget)?,
        }
    }
    Ok(())
}

fn read_notes(source: impl BufRead, grid: &mut Grid, budget: &mut Budget) -> Result<(), Failure> {
    let (mut authors, mut words) = (Vec::<String>::new(), String::new());
    let (mut reader, mut cell, mut author) = (TextReader::default(), None, None::<usize>);
    xml::walk(source, &[GUIDE], |step| {
        reader.step(&step);
        match step {
            Step::Open("comment", tag) => {
                (cell, author) = (position(&tag.text("ref")), tag.number("authorId"));
            }
            Step::Open(..) => words.clear(),
            Step::Text(text) => words.push_str(text),
            Step::Close("author") => authors.push(words.clone()),
            Step::Close("comment") => {
                let author = author.and_then(|id| authors.get(id)).map_or("", String::as_str);
                let text = reader.take().shown(Look::default());
                // Such a note stands in for a thread in older versions.
                if let Some(cell) = cell.filter(|_| !author.starts_with("tc=")) {
                    grid.comment(cell, author, &text, budget)?;
                }
            }
            Step::Close(_) => {}
        }
        Ok(())
    })
}

fn read_threads(
    source: impl BufRead,
    people: &HashMap<String, String>,
    grid: &mut Grid,
    budget: &mut Budget,
) -> Result<(), Failure> {
    let (mut words, mut cell, mut author) = (String::new(), None, "");
    xml::walk(source, &[], |step| {
        match step {
            Step::Open("threadedComment", tag) => {
                cell = position(&tag.text("ref"));
                author = people.get(&tag.text("personId")).map_or("", String::as_str);
            }
            Step::Open(..) => words.clear(),
            Step::Text(text) => words.push_str(text),
            Step::Close("text") => {
                cell.map_or(Ok(()), |cell| grid.comment(cell, author, &words, budget))?;
            }
            Step::Close(_) => {}
        }
        Ok(())
    })
}
