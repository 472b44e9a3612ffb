//! The ZIP container of an Office, OpenDocument or EPUB file.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use lorebase_document::{Failure, decode};
use zip::ZipArchive;

use crate::budget::Budget;
use crate::faults;

pub(crate) struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

/// A link from one part to another.
pub(crate) struct Relation {
    /// The last word of its type, such as `notesSlide`.
    pub kind: String,
    pub part: String,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Failure> {
        ZipArchive::new(Cursor::new(bytes)).map(Self).map_err(|_| faults::damaged("file"))
    }

    pub fn has(&self, part: &str) -> bool {
        self.0.index_for_name(part).is_some()
    }

    /// Pays for every part before a parser sees one. A part may be larger than it says, so each is
    /// inflated.
    pub fn spend(&mut self, budget: &mut Budget) -> Result<(), Failure> {
        for index in 0..self.0.len() {
            let Ok(part) = self.0.by_index(index) else { continue };
            let declared = part.size();
            budget.spend_bytes(declared)?;
            let most = declared.saturating_add(budget.bytes_left()).saturating_add(1);
            let mut part = part.take(most);
            // A damaged part is the parser's to report, if it needs that part.
            io::copy(&mut part, &mut io::sink()).ok();
            budget.spend_bytes((most - part.limit()).saturating_sub(declared))?;
        }
        Ok(())
    }

    pub fn stream(&mut self, part: &str) -> Option<impl BufRead> {
        self.0.by_name(part).ok().map(BufReader::new)
    }

    pub fn text(&mut self, part: &str) -> Option<String> {
        let mut bytes = Vec::new();
        self.stream(part)?.read_to_end(&mut bytes).ok()?;
        Some(decode(&bytes, Some(encoding_rs::UTF_8)))
    }

    /// The links from `part`, by id. They lead only to parts of this package. The package itself is
    /// the part `""`.
    pub fn relations(&mut self, part: &str) -> HashMap<String, Relation> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let text = self.text(&format!("{folder}_rels/{name}.rels")).unwrap_or_default();
        let Ok(xml) = roxmltree::Document::parse(&text) else { return HashMap::new() };
        let relation = |node: roxmltree::Node| {
            let kind = node.attribute("Type")?.rsplit('/').next()?.to_owned();
            Some((
                node.attribute("Id")?.to_owned(),
                Relation { kind, part: resolve(folder, node.attribute("Target")?) },
            ))
        };
        xml.descendants().filter_map(relation).collect()
    }
}

pub(crate) fn resolve(folder: &str, target: &str) -> String {
    let folder = if target.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(target.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
