//! The files within an OFD file.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::sync::OnceLock;

use lorebase_document::{Failure, FailureCode, decode};
use roxmltree::{Document, Node};
use zip::ZipArchive;

use crate::budget::Budget;
use crate::faults;
use crate::office::package::resolve;

pub(super) struct Parts<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Programs for Windows mind neither the case of a path nor its kind of slash.
    indexes: HashMap<String, usize>,
}

pub(super) struct Part {
    path: String,
    pub bytes: Vec<u8>,
    text: OnceLock<String>,
}

impl<'a> Parts<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Failure> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged())?;
        let named = |index| {
            let name = decode(zip.by_index_raw(index).ok()?.name_raw(), Some(encoding_rs::GBK));
            Some((path("", &name), index))
        };
        let indexes = (0..).map_while(named).collect();
        Ok(Self { zip, indexes })
    }

    /// A part is paid for each time, since any number of pages may use one.
    pub fn get(
        &mut self,
        folder: &str,
        location: &str,
        budget: &mut Budget,
    ) -> Result<Part, Failure> {
        let mut paths = [path(folder, location), path("", location)].into_iter();
        let path = paths.find(|path| self.indexes.contains_key(path)).ok_or_else(damaged)?;
        let mut bytes = Vec::new();
        let file = self.zip.by_index(self.indexes[&path]).map_err(|_| damaged())?;
        let read = file.take(budget.bytes_left().saturating_add(1)).read_to_end(&mut bytes);
        budget.spend_bytes(bytes.len() as u64)?;
        read.map(|_| Part { path, bytes, text: OnceLock::new() }).map_err(|_| damaged())
    }

    /// The parts that `nodes` of `within` name, without any that is missing.
    pub fn those_named<'n>(
        &mut self,
        nodes: impl Iterator<Item = Node<'n, 'n>>,
        within: &Part,
        budget: &mut Budget,
    ) -> Result<Vec<Part>, Failure> {
        nodes
            .filter_map(|node| Some(self.get(within.folder(), node.text()?, budget)))
            .filter(|part| !part.as_ref().is_err_and(|it| it.code == FailureCode::Unreadable))
            .collect()
    }
}

impl Part {
    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn xml(&self) -> Result<Document<'_>, Failure> {
        let text = self.text.get_or_init(|| decode(&self.bytes, Some(encoding_rs::GB18030)));
        Document::parse(text.trim_start()).map_err(|_| damaged())
    }
}

pub(super) fn path(folder: &str, location: &str) -> String {
    resolve(folder, &location.trim().replace('\\', "/")).to_lowercase()
}

/// The elements of this name below `node`. Programs differ in their namespace.
pub(super) fn named<'a>(node: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |node| node.tag_name().name() == name)
}

pub(super) fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|node| node.tag_name().name() == name)
}

pub(super) fn numbers<const N: usize>(text: Option<&str>) -> Option<[f32; N]> {
    let parsed = text?.split_whitespace().take(N).map(|it| it.parse().ok());
    let numbers: Vec<f32> = parsed.collect::<Option<_>>()?;
    numbers.iter().all(|number| number.abs() < 1e7).then(|| numbers.try_into().ok())?
}

pub(super) fn number(node: Node, attribute: &str) -> Option<f32> {
    numbers(node.attribute(attribute)).map(|[number]| number)
}

fn damaged() -> Failure {
    faults::damaged("file")
}
