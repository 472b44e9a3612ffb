//! OpenDocument texts and presentations.

mod content;
mod lists;
mod styles;

use std::collections::{HashMap, HashSet};

use lorebase_document::Failure;
use roxmltree::Node;

use self::lists::Lists;
use self::styles::Styles;
use super::flow::{Flow, Item, Story};
use super::package::Package;
use super::slides::{self, Rect, Shape, Slide};
use super::xml::{self, child, children, descendant, descendants, elements, name};
use crate::faults;

/// What cells that are stored once may be copied to.
const MOST_COPIED_BYTES: usize = 16 << 20;
/// The placeholders that repeat on every slide.
const FURNITURE: &[&str] = &["page-number", "date-time", "footer", "header", "page"];

struct Reader<'a, 'p> {
    package: &'a mut Package<'p>,
    styles: Styles<'a>,
    lists: Lists<'a>,
    /// The fields of forms, by id.
    controls: HashMap<&'a str, Node<'a, 'a>>,
    /// The kinds of page that paragraphs ask for.
    masters: Vec<&'a str>,
    /// The objects that have been tried as one.
    formulas: HashSet<String>,
    copied_bytes_left: usize,
    notes: usize,
    is_object: bool,
}

pub(super) fn read_text(bytes: &[u8]) -> Result<Flow, Failure> {
    open(bytes, |reader, body, shared| {
        let body = reader.story(body, Story::default());
        let margins = shared.map(|shared| reader.margins(shared)).unwrap_or_default();
        Flow { body, margins, ..Flow::default() }
    })
}

pub(super) fn read_slides(bytes: &[u8]) -> Result<Vec<Slide>, Failure> {
    open(bytes, |reader, body, _| {
        elements(body)
            .flat_map(|deck| children(deck, "page"))
            .map(|page| reader.slide(page))
            .collect()
    })
}

/// Gives `read` the body, and the root of the part that has the shared styles.
fn open<T>(
    bytes: &[u8],
    read: impl for<'a> FnOnce(&mut Reader<'a, '_>, Node<'a, 'a>, Option<Node<'a, 'a>>) -> T,
) -> Result<T, Failure> {
    let mut package = Package::open(bytes)?;
    if package.text("META-INF/manifest.xml").is_some_and(|list| list.contains(":encryption-data")) {
        return Err(faults::encrypted_office_file());
    }
    let [content, shared] =
        ["content.xml", "styles.xml"].map(|part| package.text(part).unwrap_or_default());
    let (content, shared) = (xml::parse(&content)?, xml::parse(&shared).ok());
    let (content, shared) = (content.root_element(), shared.as_ref().map(|xml| xml.root_element()));
    let body = child(content, "body").ok_or_else(|| faults::damaged("document"))?;
    Ok(read(&mut Reader::new(&mut package, content, shared), body, shared))
}

impl<'a, 'p> Reader<'a, 'p> {
    fn new(
        package: &'a mut Package<'p>,
        content: Node<'a, 'a>,
        shared: Option<Node<'a, 'a>>,
    ) -> Self {
        let mut styles = Styles::default();
        shared.into_iter().chain([content]).for_each(|root| styles.add(root));
        let controls = descendants(content, "form").flat_map(elements);
        Self {
            package,
            lists: Lists::new(&styles),
            styles,
            controls: controls
                .filter_map(|control| Some((control.attribute("id")?, control)))
                .collect(),
            masters: Vec::new(),
            formulas: HashSet::new(),
            copied_bytes_left: MOST_COPIED_BYTES,
            notes: 0,
            is_object: false,
        }
    }

    /// The headers and footers of the kinds of page that are in use.
    fn margins(&mut self, shared: Node<'a, 'a>) -> Vec<Item> {
        self.styles.add(shared);
        let first = descendant(shared, "master-page").and_then(|first| first.attribute("name"));
        let mut unread: HashMap<_, _> = descendants(shared, "master-page")
            .map(|master| (master.attribute("name"), master))
            .collect();
        let mut items = Vec::new();
        for start in first.into_iter().chain(std::mem::take(&mut self.masters)) {
            let mut next = Some(start);
            while let Some(master) = unread.remove(&next) {
                for margin in
                    elements(master).filter(|margin| margin.attribute("display") != Some("false"))
                {
                    items.extend(self.story(margin, Story::margin()));
                }
                next = master.attribute("next-style-name");
            }
        }
        items
    }

    /// A sheet or a chart, which is a folder of the package.
    fn object(&mut self, folder: &str) -> Vec<Item> {
        let part = format!("{}/content.xml", folder.trim_end_matches('/'));
        let text = self.package.take_text(&part).filter(|_| !self.is_object).unwrap_or_default();
        let Ok(xml) = xml::parse(&text) else { return Vec::new() };
        let inner = Reader::new(self.package, xml.root_element(), None);
        let mut inner =
            Reader { is_object: true, copied_bytes_left: self.copied_bytes_left, ..inner };
        let items =
            child(xml.root_element(), "body").map(|body| inner.story(body, Story::default()));
        self.copied_bytes_left = inner.copied_bytes_left;
        items.unwrap_or_default()
    }

    fn slide(&mut self, page: Node<'a, 'a>) -> Slide {
        let mut slide =
            Slide { has_picture: descendant(page, "image").is_some(), ..Slide::default() };
        self.add_shapes(page, &mut slide);
        let mut notes = Slide::default();
        children(page, "notes").for_each(|page| self.add_shapes(page, &mut notes));
        slide.notes = notes.into_notes().collect();
        slide.notes.extend(children(page, "annotation").map(|comment| self.comment(comment)));
        slide
    }

    fn add_shapes(&mut self, parent: Node<'a, 'a>, slide: &mut Slide) {
        for node in elements(parent) {
            match node.attribute("class") {
                _ if matches!(name(node), "g" | "a") => self.add_shapes(node, slide),
                Some("title") if slide.title.is_empty() => {
                    slide.title = self.shape(node, &Story::default())
                }
                Some(role) if FURNITURE.contains(&role) => {}
                _ if content::is_shape(node) => {
                    let items = slides::as_list(self.shape(node, &Story::default()));
                    slide.shapes.push(Shape { rect: rect(node), items });
                }
                _ => {}
            }
        }
    }
}

fn rect(shape: Node) -> Option<Rect> {
    let points = |attribute| {
        let units = [("cm", 72.0 / 2.54), ("mm", 72.0 / 25.4), ("in", 72.0), ("pt", 1.0)];
        let length = shape.attribute(attribute)?;
        units
            .into_iter()
            .find_map(|(unit, size)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * size))
    };
    let (left, top) = (points("x")?, points("y")?);
    Some([left, top, left + points("width")?, top + points("height")?])
}
