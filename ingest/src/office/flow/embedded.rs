//! Files inside a document: inserted text, and objects such as sheets.

use std::io::{Cursor, Write};

use lorebase_document::{Block, Content, Extracted, Failure, FailureCode, Host, Options, Place};
use office_oxide::cfb::CfbReader;

use crate::budget::Budget;
use crate::extract;
use crate::kind::{self, Kind};

/// The streams of an object that its reader needs. Each of the first three marks a kind of file.
const STREAMS: [&str; 8] = [
    "Workbook",
    "WordDocument",
    "PowerPoint Document",
    "0Table",
    "1Table",
    "Data",
    "Current User",
    "Book",
];

#[derive(Clone)]
pub(in crate::office) struct File {
    pub name: String,
    /// Empty for an object that only its own program can read.
    pub bytes: Vec<u8>,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::office) enum Mode {
    /// Becomes part of the text, with its headings.
    Merged,
    /// Stands in the text like a picture.
    Object,
}

impl File {
    /// Takes a file, or the compound file in which Office wraps one.
    pub fn object(bytes: Vec<u8>) -> Self {
        match CfbReader::new(Cursor::new(&bytes[..])) {
            Ok(mut wrapper) => object_in(&mut wrapper, ""),
            Err(_) => Self { name: String::new(), bytes, mode: Mode::Object },
        }
    }

    pub(super) fn read(
        &self,
        options: &Options,
        host: &mut dyn Host,
        budget: &mut Budget,
    ) -> Result<Extracted, Failure> {
        let is_readable = match kind::detect(&self.bytes, &self.name) {
            Ok(Kind::Archive { .. } | Kind::Picture | Kind::Recording(_)) => false,
            Ok(Kind::Text) | Err(_) => self.mode == Mode::Merged,
            Ok(_) => true,
        };
        if !is_readable {
            let message =
                "it is of a kind that only its own program shows; export the document as PDF";
            return Err(Failure::new(FailureCode::UnsupportedFormat, message));
        }
        budget.spend_members(1)?;
        budget.spend_bytes(self.bytes.len() as u64)?;
        let options = Options { name: self.name.clone(), ..options.clone() };
        let mut file =
            budget.nested(|budget| extract::read(&self.bytes, &options, host, budget))?;
        file.blocks = file.blocks.into_iter().filter_map(|block| self.adopt(block)).collect();
        file.warnings.iter_mut().for_each(|warning| warning.pages.clear());
        Ok(file)
    }

    /// Its own pages and sheets are no places in the document, and an object's headings no sections.
    fn adopt(&self, block: Block) -> Option<Block> {
        let content = match block.content {
            Content::Heading { text, .. } if self.mode == Mode::Object => {
                let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
                (!["Sheet", "工作表"].contains(&stem)).then_some(Content::Paragraph { text })?
            }
            content => content,
        };
        Some(Block { content, place: Place { figures: block.place.figures, ..Place::default() } })
    }
}

/// The object in a folder of a compound file. `folder` is empty, or ends in `/`.
pub(in crate::office) fn object_in(file: &mut CfbReader<Cursor<&[u8]>>, folder: &str) -> File {
    let mut stream = |name: &str| file.open_stream_by_path(&format!("{folder}{name}")).ok();
    let whole = ["Package", "package_stream", "CONTENTS"].into_iter().find_map(&mut stream);
    let bytes = whole.or_else(|| {
        let streams = STREAMS.map(|name| Some((name, stream(name)?)));
        streams[..3]
            .iter()
            .any(Option::is_some)
            .then(|| compound_file(streams.into_iter().flatten()))?
    });
    File { name: String::new(), bytes: bytes.unwrap_or_default(), mode: Mode::Object }
}

fn compound_file<'a>(streams: impl Iterator<Item = (&'a str, Vec<u8>)>) -> Option<Vec<u8>> {
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).ok()?;
    for (name, bytes) in streams {
        file.create_stream(name).ok()?.write_all(&bytes).ok()?;
    }
    file.flush().ok()?;
    Some(file.into_inner().into_inner())
}
