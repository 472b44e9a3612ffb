//! What a paragraph or a run is given by its styles and by its own properties.

use std::collections::HashMap;

use roxmltree::Node;

use crate::marked::Shift;
use crate::office::flow::{Font, Layout, Role};
use crate::office::symbols::SymbolFont;
use crate::office::xml::{self, child, children, descendant, elements, is_on, name, value};

const LONGEST_CHAIN: usize = 16;
/// More than the format has, and a bound on the work for each run.
const MOST_PROPERTIES: usize = 64;
/// Ten points, which Word takes where nothing names a size.
const DEFAULT_SIZE: u16 = 20;

#[derive(Default)]
pub(super) struct Styles<'a> {
    nodes: HashMap<&'a str, Node<'a, 'a>>,
    paragraphs: HashMap<&'a str, ParagraphStyle<'a>>,
    default: ParagraphStyle<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct ParagraphStyle<'a> {
    pub font: Font,
    pub layout: Layout,
    pub list: Option<u32>,
    pub depth: Option<usize>,
    /// The style that names the list, and to which one of the list's levels may be tied.
    pub numbered_style: Option<&'a str>,
}

impl<'a> Styles<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let with_id = |style: Node<'a, 'a>| Some((style.attribute("styleId")?, style));
        let nodes = children(root, "style").filter_map(with_id).collect();
        let mut styles = Self { nodes, ..Self::default() };
        let mut base = ParagraphStyle::default();

        apply(&mut base.font, descendant(root, "rPrDefault").and_then(|found| child(found, "rPr")));
        styles.default = base;
        for (id, style) in children(root, "style").filter_map(with_id) {
            if style.attribute("type").is_none_or(|kind| kind == "paragraph") {
                let resolved = styles.chain(id).fold(base, ParagraphStyle::with_style);
                styles.paragraphs.insert(id, resolved);
                if matches!(style.attribute("default"), Some("1" | "true" | "on")) {
                    styles.default = resolved;
                }
            }
        }
        styles
    }

    /// A style and those that it is based on, the most general first.
    fn chain(&self, id: &str) -> impl Iterator<Item = Node<'a, 'a>> {
        let parent = |style: &Node| self.nodes.get(value(*style, "basedOn")?).copied();
        let chain = std::iter::successors(self.nodes.get(id).copied(), parent);
        Vec::from_iter(chain.take(LONGEST_CHAIN)).into_iter().rev()
    }

    pub fn paragraph(&self, properties: Option<Node>) -> ParagraphStyle<'a> {
        let id = properties.and_then(|found| value(found, "pStyle"));
        let mut style = id.and_then(|id| self.paragraphs.get(id)).copied().unwrap_or(self.default);
        if let Some(properties) = properties {
            style.apply(properties);
            if child(properties, "numPr").is_some_and(|own| child(own, "ilvl").is_some()) {
                style.numbered_style = None;
            }
        }
        style
    }

    /// `base` is the paragraph's font.
    pub fn font(&self, base: Font, properties: Option<Node>) -> Font {
        let (mut font, mut own) = (base, Font::default());
        if let Some(id) = properties.and_then(|found| value(found, "rStyle")) {
            for style in self.chain(id) {
                apply(&mut font, child(style, "rPr"));
                apply(&mut own, child(style, "rPr"));
            }
            // What both the paragraph's style and the run's switch on is off again.
            font.is_bold = base.is_bold != own.is_bold;
            font.is_struck = base.is_struck != own.is_struck;
            font.is_hidden = base.is_hidden != own.is_hidden;
        }
        apply(&mut font, properties);
        font
    }
}

impl Default for ParagraphStyle<'_> {
    fn default() -> Self {
        let font = Font { size: DEFAULT_SIZE, ..Font::default() };
        Self { font, layout: Layout::default(), list: None, depth: None, numbered_style: None }
    }
}

impl<'a> ParagraphStyle<'a> {
    fn with_style(mut self, style: Node<'a, 'a>) -> Self {
        let role = value(style, "name").and_then(Role::of_style);
        if let Some(properties) = child(style, "pPr") {
            self.apply(properties);
            if child(properties, "numPr").is_some() {
                self.numbered_style = style.attribute("styleId");
            }
        }
        self.layout.role = role.unwrap_or(self.layout.role);
        apply(&mut self.font, child(style, "rPr"));
        self
    }

    fn apply(&mut self, properties: Node) {
        if let Some(alignment) = value(properties, "jc") {
            self.layout.is_centred = alignment == "center";
        }
        if let Some(level) = number(properties, "outlineLvl") {
            self.layout.role.set_outline_level(level);
        }
        if let Some(numbering) = child(properties, "numPr") {
            self.list = number(numbering, "numId").or(self.list);
            self.depth = number(numbering, "ilvl").or(self.depth);
        }
    }
}

pub(super) fn number<T: std::str::FromStr>(node: Node, property: &'static str) -> Option<T> {
    xml::number(child(node, property)?, "val")
}

pub(super) fn apply(font: &mut Font, properties: Option<Node>) {
    for property in properties.into_iter().flat_map(elements).take(MOST_PROPERTIES) {
        match name(property) {
            "b" => font.is_bold = is_on(property),
            "strike" => font.is_struck = is_on(property),
            "dstrike" => font.is_doubly_struck = is_on(property),
            "vanish" => font.is_hidden = is_on(property),
            "del" | "moveFrom" => font.is_deleted = true,
            "sz" => font.size = half_points(property).map_or(font.size, |size| size as u16),
            "position" => font.rise = half_points(property).unwrap_or_default() as i16,
            "vertAlign" => {
                font.shift = match property.attribute("val") {
                    Some("superscript") => Shift::Raised,
                    Some("subscript") => Shift::Lowered,
                    _ => Shift::Level,
                }
            }
            "rFonts" if property.has_attribute("asciiTheme") => font.symbols = None,
            "rFonts" if let Some(face) = property.attribute("ascii") => {
                font.symbols = SymbolFont::named(face)
            }
            _ => {}
        }
    }
}

/// The strict form of the format writes `10.5pt`.
fn half_points(property: Node) -> Option<f32> {
    let value = property.attribute("val")?;
    match value.strip_suffix("pt") {
        Some(points) => points.parse().ok().map(|points: f32| points * 2.0),
        None => value.parse().ok(),
    }
}
