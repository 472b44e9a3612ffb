//! Draws the objects of an OFD page.

use std::collections::HashMap;

use lorebase_document::Failure;
use pdf_oxide::content::Matrix;
use roxmltree::{Document, Node};

use super::parts::{self, child, named, numbers};
use super::{ResourceList, shapes, text};
use crate::budget::Budget;
use crate::pdf::drawing::{Drawing, Glyph};
use crate::pdf::geometry::Rect;

/// The format measures in millimetres, and the layout in points.
const POINTS: f32 = 72.0 / 25.4;
const A4: [f32; 2] = [210.0, 297.0];
const DEEPEST_GROUP: usize = 32;

/// What pages refer to by id.
#[derive(Default)]
pub(super) struct Resources<'a> {
    /// Fonts, and groups of objects.
    nodes: HashMap<&'a str, Node<'a, 'a>>,
    picture_paths: HashMap<&'a str, String>,
}

impl<'a> Resources<'a> {
    pub fn among(lists: &'a [ResourceList<'a>]) -> Self {
        let mut resources = Self::default();
        for (part, xml) in lists {
            let base = xml.root_element().attribute("BaseLoc").unwrap_or_default();
            let folder = parts::path(part.folder(), base);
            for node in xml.root_element().children().flat_map(|kind| kind.children()) {
                let Some(id) = node.attribute("ID") else { continue };
                resources.nodes.insert(id, node);
                if let Some(file) = child(node, "MediaFile").and_then(|file| file.text()) {
                    resources.picture_paths.insert(id, parts::path(&folder, file));
                }
            }
        }
        resources
    }
}

/// The width and height that a page or a document gives.
pub(super) fn size(node: Node) -> Option<[f32; 2]> {
    let [_, _, width, height] = numbers(named(node, "PhysicalBox").next()?.text())?;
    (width > 0.0 && height > 0.0).then_some([width, height])
}

pub(super) struct Sheet<'a> {
    resources: &'a Resources<'a>,
    pub drawing: Drawing,
    pub shapes: usize,
    /// Its area and its path.
    pub largest_picture: Option<(f32, &'a str)>,
}

impl<'a> Sheet<'a> {
    pub fn new(resources: &'a Resources<'a>, size: Option<[f32; 2]>) -> Self {
        let mut sheet =
            Self { resources, drawing: Drawing::default(), shapes: 0, largest_picture: None };
        sheet.resize(size.unwrap_or(A4));
        sheet
    }

    fn resize(&mut self, [width, height]: [f32; 2]) {
        self.drawing.bounds = Rect::between((0.0, 0.0), (width * POINTS, height * POINTS));
    }

    pub fn draw_page(&mut self, page: &Document, budget: &mut Budget) -> Result<(), Failure> {
        if let Some(size) = size(page.root()) {
            self.resize(size);
        }
        self.draw_group(page.root_element(), &Matrix::scaling(POINTS, POINTS), 0, budget)
    }

    fn draw_group(
        &mut self,
        group: Node,
        to_page: &Matrix,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        let is_shown = |it: &Node| {
            it.attribute("Visible") != Some("false") && it.attribute("Alpha") != Some("0")
        };
        for object in group.children().filter(|it| depth < DEEPEST_GROUP && is_shown(it)) {
            let resource =
                |attribute| self.resources.nodes.get(object.attribute(attribute)?).copied();
            let placed = || placement(object).multiply(to_page);
            match object.tag_name().name() {
                "Content" | "Layer" | "PageBlock" => {
                    self.draw_group(object, to_page, depth + 1, budget)?
                }
                "CompositeObject" => {
                    let Some(unit) = resource("ResourceID") else { continue };
                    budget.spend_bytes(unit.range().len() as u64)?;
                    self.draw_group(unit, &placed(), depth + 1, budget)?;
                }
                "TextObject" => {
                    let characters: usize = text::codes(object).map(|(_, text)| text.len()).sum();
                    budget.spend_bytes((characters * size_of::<Glyph>() / 3) as u64)?;
                    text::write(object, resource("Font"), &placed(), &mut self.drawing);
                }
                "PathObject" => {
                    self.shapes += 1;
                    self.drawing.rules.extend(shapes::rules(object, &placed()));
                }
                "ImageObject" => self.draw_picture(object, to_page),
                _ => {}
            }
        }
        Ok(())
    }

    fn draw_picture(&mut self, object: Node, to_page: &Matrix) {
        let Some([x, y, width, height]) = numbers(object.attribute("Boundary")) else { return };
        let rect = Rect::between((x, y), (x + width, y + height)).transformed(to_page);
        self.drawing.pictures.push(rect);
        let path =
            object.attribute("ResourceID").and_then(|id| self.resources.picture_paths.get(id));
        if let Some(path) =
            path.filter(|_| self.largest_picture.is_none_or(|it| it.0 < rect.area()))
        {
            self.largest_picture = Some((rect.area(), path));
        }
    }
}

/// Takes an object's own coordinates to those of its group.
fn placement(object: Node) -> Matrix {
    let [x, y] = numbers(object.attribute("Boundary")).unwrap_or_default();
    let [a, b, c, d, e, f] = numbers(object.attribute("CTM")).unwrap_or([1., 0., 0., 1., 0., 0.]);
    Matrix { a, b, c, d, e: e + x, f: f + y }
}
