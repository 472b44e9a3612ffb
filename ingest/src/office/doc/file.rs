//! The streams of a DOC file, and the tables that its header points to.

use std::io::Cursor;

use lorebase_document::{Failure, FailureCode};
use office_oxide::cfb::CfbReader;

use crate::faults;
use crate::office::binary::{size_at, slice, u16_at};

const WORD_97: u16 = 0xA5EC;
const IS_ENCRYPTED: u16 = 0x100;
const USES_SECOND_TABLE: u16 = 0x200;

/// Each with its index among the offsets and lengths of the header.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Styles = 1,
    FootnoteMarks = 2,
    Footnotes = 3,
    CommentMarks = 4,
    Comments = 5,
    Sections = 6,
    Margins = 11,
    RunPages = 12,
    ParagraphPages = 13,
    Fonts = 15,
    Settings = 31,
    Pieces = 33,
    CommentAuthors = 36,
    ShapeMarks = 40,
    MarginShapeMarks = 41,
    EndnoteMarks = 46,
    Endnotes = 47,
    Shapes = 50,
    Boxes = 56,
    MarginBoxes = 58,
    Lists = 73,
    ListInstances = 74,
}

/// The parts of the text, which follow each other in this order.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Body = 0,
    Footnotes = 1,
    Margins = 2,
    Comments = 4,
    Endnotes = 5,
    Boxes = 6,
    MarginBoxes = 7,
    End = 8,
}

pub(super) struct Streams {
    pub main: Vec<u8>,
    tables: Vec<u8>,
    pub data: Vec<u8>,
}

/// A stretch of text or bytes, and what a table says of it.
pub(super) struct Entry<'a> {
    pub start: usize,
    pub end: usize,
    pub data: &'a [u8],
}

impl Streams {
    pub fn open(file: &mut CfbReader<Cursor<&[u8]>>) -> Result<Self, Failure> {
        let main = file.open_stream("WordDocument").map_err(|_| faults::damaged("document"))?;
        if u16_at(&main, 0) != Some(WORD_97) {
            let message = "a document of Word 95 or earlier cannot be read; save it as DOCX or PDF";
            return Err(Failure::new(FailureCode::UnsupportedFormat, message));
        }
        let flags = u16_at(&main, 0x0A).unwrap_or_default();
        if flags & IS_ENCRYPTED != 0 {
            return Err(faults::encrypted_office_file());
        }
        let name = if flags & USES_SECOND_TABLE == 0 { "0Table" } else { "1Table" };
        let [tables, data] = [name, "Data"].map(|name| file.open_stream(name).unwrap_or_default());
        Ok(Self { main, tables, data })
    }

    /// The position of a part's first character.
    pub fn start_of(&self, part: Part) -> usize {
        let lengths = (0..part as usize).filter_map(|part| size_at(&self.main, 0x4C + 4 * part));
        lengths.fold(0, usize::saturating_add)
    }

    pub fn table(&self, table: Table) -> &[u8] {
        let length = size_at(&self.main, 0x9E + 8 * table as usize).unwrap_or_default();
        self.from(table).get(..length).unwrap_or_default()
    }

    /// A table and all that follows it.
    pub fn from(&self, table: Table) -> &[u8] {
        let start = size_at(&self.main, 0x9A + 8 * table as usize);
        start.and_then(|start| self.tables.get(start..)).unwrap_or_default()
    }

    pub fn entries(&self, table: Table, data_bytes: usize) -> Vec<Entry<'_>> {
        entries(self.table(table), data_bytes)
    }
}

/// Reads rising positions that are followed by a record for each stretch between two of them.
pub(super) fn entries(table: &[u8], data_bytes: usize) -> Vec<Entry<'_>> {
    let count = table.len().saturating_sub(4) / (4 + data_bytes);
    let mut reached = 0;
    let entry = |index: usize| {
        // No two stretches overlap, so nothing is read twice.
        let start = size_at(table, 4 * index)?.max(reached);
        reached = size_at(table, 4 * index + 4)?.max(start);
        let data = slice(table, 4 * (count + 1) + index * data_bytes, data_bytes)?;
        Some(Entry { start, end: reached, data })
    };
    (0..count).map_while(entry).collect()
}
