//! Text as cells, shared strings and comments hold it.

use lorebase_document::{Failure, patterns};

use super::styles::change_font;
use crate::budget::Budget;
use crate::office::package::Package;
use crate::sheet::cells::{Font, Text};
use crate::sheet::xml::{self, Step};

/// A phonetic guide, which is no part of the text.
pub(super) const GUIDE: &str = "rPh";

patterns! {
    ESCAPE = r"_x([0-9A-Fa-f]{4})_";
}

/// Collects a text from the steps inside its element.
#[derive(Default)]
pub(super) struct TextReader {
    text: Text,
    /// A run that has a font takes nothing from the cell's.
    font: Option<Font>,
    /// Where the open `<t>` started.
    start: Option<usize>,
}

impl TextReader {
    pub fn step(&mut self, step: &Step) {
        match *step {
            Step::Open("rPr", _) => self.font = Some(Font::default()),
            Step::Open("t", _) => {
                self.text.start_part(self.font.take().map(|font| font.look));
                self.start = Some(self.text.plain.len());
            }
            Step::Open(name, tag) => {
                self.font.iter_mut().for_each(|font| change_font(font, name, tag));
            }
            Step::Text(text) if self.start.is_some() => self.text.plain.push_str(text),
            Step::Close("t") => {
                if let Some(start) = self.start.take() {
                    unescape(&mut self.text.plain, start);
                }
            }
            _ => {}
        }
    }

    pub fn take(&mut self) -> Text {
        std::mem::take(self).text
    }
}

/// Excel writes a carriage return as `_x000D_`.
pub(super) fn unescape(text: &mut String, start: usize) {
    if text[start..].contains("_x") {
        let written = text.split_off(start);
        text.push_str(&ESCAPE.replace_all(&written, |found: &regex::Captures| {
            let code = u32::from_str_radix(&found[1], 16).ok().and_then(char::from_u32);
            code.map_or_else(|| found[0].to_owned(), String::from)
        }));
    }
}

pub(super) fn read(
    package: &mut Package,
    part: &str,
    budget: &mut Budget,
) -> Result<Vec<Text>, Failure> {
    let (mut strings, mut reader) = (Vec::new(), TextReader::default());
    let Some(source) = package.stream(part) else { return Ok(strings) };
    xml::walk(source, &[GUIDE], |step| {
        reader.step(&step);
        if let Step::Close("si") = step {
            budget.spend_bytes(size_of::<Text>() as u64)?;
            strings.push(reader.take());
        }
        Ok(())
    })?;
    Ok(strings)
}
