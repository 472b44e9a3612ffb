//! PowerPoint's decks since 2007.

use std::collections::HashMap;

use lorebase_document::Failure;
use roxmltree::Node;

use super::order::Transform;
use super::{Rect, Shape, Slide, as_list, damaged};
use crate::office::drawing;
use crate::office::flow::Item;
use crate::office::package::{Package, Relations, related};
use crate::office::xml::{self, child, children, descendant, descendants, elements, name};

/// Placeholders that repeat on every slide.
const FURNITURE: &[&str] = &["sldNum", "dt", "ftr", "hdr", "sldImg"];

const MOST_PLACEHOLDERS: usize = 200;

/// Where a layout or master puts its placeholders, by their index and by their role.
type Positions = HashMap<String, Rect>;

pub(super) struct Deck<'p> {
    package: Package<'p>,
    layouts: HashMap<String, Positions>,
    authors: HashMap<String, String>,
}

/// What the shapes of one slide are read with.
struct Context<'a> {
    relations: &'a Relations,
    layout: &'a Positions,
}

impl<'p> Deck<'p> {
    pub fn open(bytes: &'p [u8]) -> Result<Self, Failure> {
        Ok(Self {
            package: Package::open(bytes)?,
            layouts: HashMap::new(),
            authors: HashMap::new(),
        })
    }

    /// In the order in which they are shown.
    pub fn slide_parts(&mut self) -> Option<Vec<String>> {
        let main = self.package.main_part("ppt/presentation.xml");
        let (text, relations) = (self.package.text(&main)?, self.package.relations(&main));
        for kind in ["commentAuthors", "authors"] {
            let authors = self.side_part(&relations, kind, |_, root| authors(root));
            self.authors.extend(authors.unwrap_or_default());
        }
        let xml = xml::parse(&text).ok()?;
        let slides =
            children(xml.root_element(), "sldIdLst").flat_map(|list| children(list, "sldId"));
        let part = |slide| Some(relations.get(xml::link(slide, "id")?)?.part.clone());
        Some(slides.map(|slide| part(slide).unwrap_or_default()).collect())
    }

    pub fn slide(&mut self, part: &str) -> Result<Slide, Failure> {
        let relations = self.package.relations(part);
        let mut slide = self.page(part, &relations)?;
        if let Some(part) = related(&relations, "notesSlide")
            && let Ok(notes) = self.page(part, &Relations::new())
        {
            slide.notes.extend(notes.into_notes());
        }
        slide
            .notes
            .extend(self.side_part(&relations, "comments", Self::comments).unwrap_or_default());
        Ok(slide)
    }

    /// A slide, or its notes.
    fn page(&mut self, part: &str, relations: &Relations) -> Result<Slide, Failure> {
        let text = self.package.take_text(part).ok_or_else(damaged)?;
        let xml = xml::parse(&text)?;
        let layout = related(relations, "slideLayout").map(|layout| self.positions(layout, true));
        let context = Context { relations, layout: &layout.unwrap_or_default() };
        let mut slide =
            Slide { has_picture: related(relations, "image").is_some(), ..Slide::default() };
        self.shapes(xml.root_element(), Transform::NONE, &context, &mut slide);
        Ok(slide)
    }

    fn side_part<T>(
        &mut self,
        relations: &Relations,
        kind: &str,
        read: impl FnOnce(&Self, Node) -> T,
    ) -> Option<T> {
        let text = self.package.take_text(related(relations, kind)?)?;
        Some(read(self, xml::parse(&text).ok()?.root_element()))
    }

    fn comments(&self, root: Node) -> Vec<Item> {
        let comment = |node: Node| {
            let author = self.authors.get(node.attribute("authorId")?).cloned().unwrap_or_default();
            let plain = || Some(vec![Item::plain(child(node, "text")?.text()?)]);
            Some(Item::Comment(
                author,
                child(node, "txBody").map(drawing::paragraphs).or_else(plain)?,
            ))
        };
        root.descendants()
            .filter(|node| matches!(name(*node), "cm" | "reply"))
            .filter_map(comment)
            .collect()
    }

    fn positions(&mut self, part: &str, is_layout: bool) -> Positions {
        if let Some(known) = self.layouts.get(part) {
            return known.clone();
        }
        let relations = self.package.relations(part);
        let master = related(&relations, "slideMaster").filter(|_| is_layout);
        let inherited = master.map(|master| self.positions(master, false)).unwrap_or_default();
        let mut positions = inherited.clone();
        let text = self.package.text(part).unwrap_or_default();
        for shape in xml::parse(&text)
            .iter()
            .flat_map(|xml| descendants(xml.root(), "sp"))
            .take(MOST_PLACEHOLDERS)
        {
            let Some(placeholder) = placeholder(shape) else { continue };
            let Some(rect) = own_rect(shape).or_else(|| inherited.get(role(placeholder)).copied())
            else {
                continue;
            };
            let index = placeholder.attribute("idx").filter(|_| is_layout);
            positions.extend(
                index.into_iter().chain([role(placeholder)]).map(|key| (key.to_owned(), rect)),
            );
        }
        self.layouts.insert(part.to_owned(), positions.clone());
        positions
    }

    fn shapes(&mut self, parent: Node, transform: Transform, context: &Context, slide: &mut Slide) {
        for node in elements(parent).filter(|node| !is_hidden(*node)) {
            let placeholder = placeholder(node);
            let items = match name(node) {
                "cSld" | "spTree" | "grpSp" | "Choice" => {
                    self.shapes(node, inside(node, transform).unwrap_or(transform), context, slide);
                    continue;
                }
                "AlternateContent" => {
                    elements(node)
                        .take(1)
                        .for_each(|chosen| self.shapes(chosen, transform, context, slide));
                    continue;
                }
                "sp" if slide.title.is_empty()
                    && matches!(placeholder.map(role), Some("title" | "ctrTitle")) =>
                {
                    slide.title = text_body(node).map(drawing::paragraphs).unwrap_or_default();
                    continue;
                }
                "sp" => as_list(text_body(node).map(drawing::paragraphs).unwrap_or_default()),
                "bg" | "timing" | "transition" | "extLst" => continue,
                _ => self.graphic(node, context.relations),
            };
            let inherited = || {
                let keys = placeholder?.attribute("idx").into_iter().chain(placeholder.map(role));
                keys.filter_map(|key| context.layout.get(key)).next().copied()
            };
            let rect = own_rect(node).map(|rect| transform.apply(rect)).or_else(inherited);
            slide.shapes.push(Shape { rect, items });
        }
    }

    /// A table, chart, diagram, object or picture.
    fn graphic(&mut self, frame: Node, relations: &Relations) -> Vec<Item> {
        let item = |node| match name(node) {
            "tbl" => Some(drawing::table(node)),
            _ => drawing::linked(node, relations, &mut self.package),
        };
        Vec::from_iter(frame.descendants().find_map(item))
    }
}

fn authors(root: Node) -> Vec<(String, String)> {
    let author =
        |node: Node| Some((node.attribute("id")?.to_owned(), node.attribute("name")?.to_owned()));
    elements(root).filter_map(author).collect()
}

/// The first child of any shape describes it.
fn description<'a, 'x>(shape: Node<'a, 'x>) -> Option<Node<'a, 'x>> {
    shape.first_element_child().filter(|first| name(*first).starts_with("nv"))
}

fn is_hidden(shape: Node) -> bool {
    let hidden = description(shape).and_then(|found| child(found, "cNvPr")?.attribute("hidden"));
    matches!(hidden, Some("1" | "true"))
}

fn placeholder<'a, 'x>(shape: Node<'a, 'x>) -> Option<Node<'a, 'x>> {
    descendant(description(shape)?, "ph")
}

fn role<'a>(placeholder: Node<'a, '_>) -> &'a str {
    placeholder.attribute("type").unwrap_or("body")
}

fn text_body<'a, 'x>(shape: Node<'a, 'x>) -> Option<Node<'a, 'x>> {
    child(shape, "txBody")
        .filter(|_| !placeholder(shape).is_some_and(|found| FURNITURE.contains(&role(found))))
}

fn own_rect(shape: Node) -> Option<Rect> {
    rect(child(child(shape, "spPr").unwrap_or(shape), "xfrm")?, "off", "ext")
}

fn rect(frame: Node, offset: &'static str, extent: &'static str) -> Option<Rect> {
    let (offset, extent) = (child(frame, offset)?, child(frame, extent)?);
    let (left, top): (f64, f64) = (xml::number(offset, "x")?, xml::number(offset, "y")?);
    let (width, height): (f64, f64) = (xml::number(extent, "cx")?, xml::number(extent, "cy")?);
    Some([left, top, left + width, top + height])
}

fn inside(group: Node, outer: Transform) -> Option<Transform> {
    let frame = child(child(group, "grpSpPr")?, "xfrm")?;
    outer.inside(rect(frame, "off", "ext")?, rect(frame, "chOff", "chExt")?)
}
