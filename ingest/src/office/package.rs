//! The ZIP container of an Office, OpenDocument or EPUB file.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Cursor, Read};

use lorebase_document::Failure;
use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use crate::budget::Budget;
use crate::faults;

pub(crate) struct Package<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's index, by its [`key`].
    parts: HashMap<String, usize>,
    taken: HashSet<String>,
}

pub(super) type Relations = HashMap<String, Relation>;

/// A link from one part to another.
pub(crate) struct Relation {
    /// The last word of its type, such as `notesSlide`.
    pub kind: String,
    pub part: String,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Failure> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(|_| faults::damaged("file"))?;
        let part = |index| Some((key(zip.name_for_index(index)?), index));
        let parts = (0..zip.len()).filter_map(part).collect();
        Ok(Self { zip, parts, taken: HashSet::new() })
    }

    pub fn has(&self, part: &str) -> bool {
        self.parts.contains_key(&key(part))
    }

    /// Pays for every part before a parser sees one. A part may be larger than it says, so each is
    /// inflated.
    pub fn spend(&mut self, budget: &mut Budget) -> Result<(), Failure> {
        for index in 0..self.zip.len() {
            let Ok(part) = self.zip.by_index(index) else { continue };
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
        self.zip.by_index(*self.parts.get(&key(part))?).ok().map(BufReader::new)
    }

    fn bytes(&mut self, part: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(part)?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Gives a part only the first time, since a small file can refer to a large part any number of times.
    pub fn take(&mut self, part: &str) -> Option<Vec<u8>> {
        self.taken.insert(key(part)).then(|| self.bytes(part))?
    }

    pub fn take_text(&mut self, part: &str) -> Option<String> {
        self.taken.insert(key(part)).then(|| self.text(part))?
    }

    pub fn text(&mut self, part: &str) -> Option<String> {
        Some(encoding_rs::UTF_8.decode(&self.bytes(part)?).0.into_owned())
    }

    /// The part that holds the document, or else `usual`.
    pub fn main_part(&mut self, usual: &str) -> String {
        related(&self.relations(""), "officeDocument").unwrap_or(usual).to_owned()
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

/// Names of parts are the same in any case, escaped or not, and some programs write them with `\`.
fn key(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().replace('\\', "/").to_lowercase()
}

/// The part that the first link of this kind leads to.
pub(super) fn related<'a>(relations: &'a Relations, kind: &str) -> Option<&'a str> {
    relations.values().filter(|found| found.kind == kind).map(|found| &*found.part).min()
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
