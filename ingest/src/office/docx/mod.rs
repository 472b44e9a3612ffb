//! Word's documents since 2007.

mod body;
mod lists;
mod runs;
mod styles;

use std::collections::{BTreeMap, HashMap};

use lorebase_document::Failure;
use roxmltree::Node;

use self::lists::Lists;
use self::styles::Styles;
use super::flow::{Flow, Item, Story};
use super::package::{Package, Relations, related};
use super::xml::{self, child, descendants, elements, is_on, name};
use crate::faults;

/// The parts that the body refers to. A document does without one that is missing.
const SIDE_PARTS: [&str; 6] =
    ["styles", "numbering", "settings", "footnotes", "endnotes", "comments"];

struct Reader<'a, 'p> {
    package: Package<'p>,
    /// Empty outside the body, since only the text of notes and headers is read.
    relations: Relations,
    styles: Styles<'a>,
    lists: Lists<'a>,
    /// The notes and comments that have not been read, by their element's name and their id.
    asides: HashMap<(&'a str, String), Node<'a, 'a>>,
    note_numbers: HashMap<(&'static str, String), usize>,
    is_in_aside: bool,
}

pub(super) fn read(bytes: &[u8]) -> Result<Flow, Failure> {
    let mut package = Package::open(bytes)?;
    let main = package.main_part("word/document.xml");
    let text = package.text(&main).ok_or_else(|| faults::damaged("document"))?;
    let document = xml::parse(&text)?;
    let relations = package.relations(&main);
    let paths = SIDE_PARTS.map(|kind| {
        related(&relations, kind).map_or_else(|| format!("word/{kind}.xml"), str::to_owned)
    });
    let texts = paths.each_ref().map(|path| package.text(path).unwrap_or_default());
    let parts = texts.each_ref().map(|text| (!text.is_empty()).then(|| xml::parse(text)));
    let warning = |(part, path): (&Option<Result<_, _>>, &String)| {
        Some(faults::skipped(path, part.as_ref()?.as_ref().err()?))
    };
    let warnings = parts.iter().zip(&paths).filter_map(warning).collect();
    let roots = parts.each_ref().map(|part| Some(part.as_ref()?.as_ref().ok()?.root_element()));
    let [styles, numbering, settings, asides @ ..] = roots;

    let asides = asides.into_iter().flatten().flat_map(elements);
    let asides = asides
        .filter_map(|aside| Some(((name(aside), aside.attribute("id")?.to_owned()), aside)))
        .collect();
    let mut reader = Reader {
        package,
        relations,
        styles: styles.map(Styles::new).unwrap_or_default(),
        lists: numbering.map(Lists::new).unwrap_or_default(),
        asides,
        note_numbers: HashMap::new(),
        is_in_aside: false,
    };
    let body = child(document.root_element(), "body").ok_or_else(|| faults::damaged("document"))?;
    let has_even_pages =
        settings.and_then(|found| child(found, "evenAndOddHeaders")).is_some_and(is_on);
    Ok(Flow {
        body: reader.story(body, Story::default()),
        margins: reader.margins(body, has_even_pages),
        warnings,
    })
}

impl Reader<'_, '_> {
    /// A file keeps the headers for first and even pages after they have been switched off.
    fn margins(&mut self, body: Node, has_even_pages: bool) -> Vec<Item> {
        let mut parts = Vec::new();
        // A section has the headers of the one before, unless it names its own.
        let mut current = BTreeMap::new();
        let is_former =
            |section: &Node| section.parent().is_some_and(|parent| name(parent) == "sectPrChange");
        for section in descendants(body, "sectPr").filter(|section| !is_former(section)) {
            for reference in elements(section) {
                let pages = reference.attribute("type").unwrap_or("default");
                let part = xml::link(reference, "id").and_then(|id| self.relations.get(id));
                if let ("headerReference" | "footerReference", "default" | "first" | "even") =
                    (name(reference), pages)
                {
                    current.insert(
                        (name(reference) == "footerReference", pages),
                        part.map(|found| found.part.clone()),
                    );
                }
            }
            let has_first_page = child(section, "titlePg").is_some_and(is_on);
            let is_shown = |pages| match pages {
                "first" => has_first_page,
                "even" => has_even_pages,
                _ => true,
            };
            parts.extend(
                current
                    .iter_mut()
                    .filter(|((_, pages), _)| is_shown(*pages))
                    .filter_map(|(_, part)| part.take()),
            );
        }
        self.relations.clear();
        let read = |part: &String| {
            let text = self.package.take_text(part)?;
            Some(self.story(xml::parse(&text).ok()?.root_element(), Story::margin()))
        };
        parts.iter().filter_map(read).flatten().collect()
    }

    /// Reads a note or comment the first time that it is cited. `kind` is its element's name.
    fn aside(&mut self, kind: &'static str, id: &str) -> Option<(String, Vec<Item>)> {
        if self.is_in_aside {
            return None;
        }
        let aside = self.asides.remove(&(kind, id.to_owned()))?;
        let relations = std::mem::take(&mut self.relations);
        self.is_in_aside = true;
        let items = self.story(aside, Story::default());
        self.is_in_aside = false;
        self.relations = relations;
        Some((aside.attribute("author").unwrap_or_default().to_owned(), items))
    }
}
