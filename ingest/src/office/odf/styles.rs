//! The styles of an OpenDocument file: of text, and of lists.

use std::collections::HashMap;

use roxmltree::Node;

use crate::marked::Shift;
use crate::office::flow::{Font, Layout, Role};
use crate::office::numbering::{self, LEVELS, Level, List};
use crate::office::numerals::Numeral;
use crate::office::symbols::{self, SymbolFont};
use crate::office::xml::{self, child, elements, name};

const LONGEST_CHAIN: usize = 16;
const DEFAULT_SIZE: u16 = 24;
/// Stands for the list that numbers the headings.
pub(super) const OUTLINE: &str = "";

#[derive(Default)]
pub(super) struct Styles<'a> {
    /// By family and name.
    styles: HashMap<(&'a str, &'a str), Style<'a>>,
    lists: HashMap<&'a str, List>,
    default: Option<Style<'a>>,
}

#[derive(Clone, Copy)]
struct Style<'a> {
    node: Node<'a, 'a>,
    role: Option<Role>,
    text: Option<Node<'a, 'a>>,
    paragraph: Option<Node<'a, 'a>>,
}

impl<'a> Styles<'a> {
    /// Adds those of one part. They replace any of the same names, as each part has its own `P1`.
    pub fn add(&mut self, root: Node<'a, 'a>) {
        for node in
            elements(root).filter(|found| name(*found).ends_with("styles")).flat_map(elements)
        {
            let own = node.attribute("name").unwrap_or_default();
            let family = node.attribute("family").unwrap_or_default();
            let style = Style {
                node,
                role: Role::of_style(&own.replace("_20_", " ")),
                text: child(node, "text-properties"),
                paragraph: child(node, "paragraph-properties"),
            };
            match name(node) {
                "style" => drop(self.styles.insert((family, own), style)),
                "default-style" if family == "paragraph" => self.default = Some(style),
                "list-style" => drop(self.lists.insert(own, list(node))),
                "outline-style" => drop(self.lists.insert(OUTLINE, list(node))),
                _ => {}
            }
        }
    }

    /// An element's style and those that it is based on, the most general first.
    fn chain(&self, family: &'static str, element: Node<'a, 'a>) -> Vec<Style<'a>> {
        let style = |name: Option<&'a str>| self.styles.get(&(family, name?)).copied();
        let own = style(element.attribute("style-name"));
        let chain =
            std::iter::successors(own, |last| style(last.node.attribute("parent-style-name")));
        let mut chain = Vec::from_iter(chain.take(LONGEST_CHAIN));
        chain.reverse();
        chain
    }

    /// What the nearest of a paragraph's styles says.
    pub fn attribute(&self, paragraph: Node<'a, 'a>, attribute: &str) -> Option<&'a str> {
        self.chain("paragraph", paragraph)
            .iter()
            .rev()
            .find_map(|style| style.node.attribute(attribute))
    }

    pub fn paragraph(&self, paragraph: Node<'a, 'a>) -> (Layout, Font) {
        let (mut layout, mut font) =
            (Layout::default(), Font { size: DEFAULT_SIZE, ..Font::default() });
        for style in self.default.into_iter().chain(self.chain("paragraph", paragraph)) {
            layout.role = style.role.unwrap_or(layout.role);
            let alignment = style.paragraph.and_then(|found| found.attribute("text-align"));
            layout.is_centred = alignment.map_or(layout.is_centred, |own| own == "center");
            font = style.text.into_iter().fold(font, with);
        }
        (layout, font)
    }

    pub fn span(&self, span: Node<'a, 'a>, font: Font) -> Font {
        self.chain("text", span).into_iter().filter_map(|style| style.text).fold(font, with)
    }

    pub fn list(&self, style: &str) -> Option<&List> {
        self.lists.get(style)
    }
}

fn with(mut font: Font, properties: Node) -> Font {
    for property in properties.attributes() {
        let value = property.value();
        match property.name() {
            "font-weight" => {
                font.is_bold =
                    value == "bold" || value.parse().is_ok_and(|weight: u16| weight > 500)
            }
            "text-line-through-style" => font.is_struck = value != "none",
            "display" => font.is_hidden = value == "none",
            "font-name" | "font-family" => font.symbols = face(value),
            "font-size" if let Some(points) = measure(value, "pt") => {
                font.size = (points * 2.0) as u16
            }
            "font-size" if let Some(part) = measure(value, "%") => {
                font.size = (f32::from(font.size) * part / 100.0) as u16
            }
            "text-position" => font.shift = shift(value),
            _ => {}
        }
    }
    font
}

/// A font that is declared twice is named `Symbol1` the second time.
fn face(name: &str) -> Option<SymbolFont> {
    SymbolFont::named(name)
        .or_else(|| SymbolFont::named(name.strip_suffix(|c: char| c.is_ascii_digit())?))
}

/// `super 58%`, or how far it is raised and how large it is. What keeps its size is only moved.
fn shift(position: &str) -> Shift {
    let (rise, size) = position.split_once(' ').unwrap_or((position, ""));
    match (rise, measure(rise, "%").filter(|_| size != "100%").unwrap_or_default()) {
        ("super", _) | (_, 1.0..) => Shift::Raised,
        ("sub", _) | (_, ..=-1.0) => Shift::Lowered,
        _ => Shift::Level,
    }
}

fn measure(value: &str, unit: &str) -> Option<f32> {
    value.strip_suffix(unit)?.parse().ok()
}

fn list(style: Node) -> List {
    let mut list = List::default();
    for node in elements(style) {
        if let Some(depth @ 1..=LEVELS) = xml::number(node, "level") {
            list.define(depth - 1, level(node, depth));
        }
    }
    list
}

fn level(node: Node, depth: usize) -> Level {
    let text = |attribute| node.attribute(attribute).unwrap_or_default();
    let Some(sample) = node.attribute("num-format") else {
        let font = child(node, "text-properties").into_iter().fold(Font::default(), with);
        let pattern = symbols::shown(text("bullet-char"), font.symbols).into_owned();
        return Level { numeral: Numeral::Bullet, pattern, ..Level::default() };
    };
    let shown = xml::number(node, "display-levels").unwrap_or(1).clamp(1, depth);
    let numbers: Vec<_> = (depth + 1 - shown..=depth)
        .filter(|_| !sample.is_empty())
        .map(|depth| format!("%{depth}"))
        .collect();
    let pattern = match node.attribute("num-list-format") {
        // LibreOffice writes `%1%.%2%`.
        Some(format) => numbering::pattern(format).replace('%', ""),
        None => numbering::pattern(
            &[text("num-prefix"), &numbers.join("."), text("num-suffix")].concat(),
        ),
    };
    Level {
        numeral: Numeral::like(sample),
        start: xml::number(node, "start-value").unwrap_or(1),
        pattern,
        is_legal: text("is-legal") == "true",
        ..Level::default()
    }
}
