//! The XML parts of a package. Names are matched without their namespace, which differs between the
//! strict and the usual form of a format.

use std::str::FromStr;

use lorebase_document::{Failure, FailureCode};
use roxmltree::{Document, Error, Node, ParsingOptions};

use crate::faults;

const MOST_BYTES: usize = 128 << 20;
const MOST_NODES: u32 = 4_000_000;
/// Lets the readers recurse.
const DEEPEST: usize = 256;

pub(super) fn parse(text: &str) -> Result<Document<'_>, Failure> {
    if text.len() > MOST_BYTES {
        return Err(too_complex());
    }
    let allow_dtd = !text.contains("<!ENTITY");
    let options = ParsingOptions { allow_dtd, nodes_limit: MOST_NODES, ..Default::default() };
    let xml =
        Document::parse_with_options(text.trim_start(), options).map_err(|error| match error {
            Error::NodesLimitReached => too_complex(),
            _ => faults::damaged("document"),
        })?;
    let mut open = Vec::new();
    for node in xml.descendants() {
        while open.pop_if(|last| Some(*last) != node.parent()).is_some() {}
        open.push(node);
        if open.len() > DEEPEST {
            return Err(too_complex());
        }
    }
    Ok(xml)
}

pub(super) fn too_complex() -> Failure {
    let message = "the document is too large or too deeply nested to parse; split it";
    Failure::new(FailureCode::TooLarge, message)
}

pub(super) fn name<'x>(node: Node<'_, 'x>) -> &'x str {
    node.tag_name().name()
}

pub(super) fn elements<'a, 'x>(node: Node<'a, 'x>) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(Node::is_element)
}

pub(super) fn child<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> Option<Node<'a, 'x>> {
    children(node, name).next()
}

pub(super) fn children<'a, 'x>(
    node: Node<'a, 'x>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

pub(super) fn descendant<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> Option<Node<'a, 'x>> {
    descendants(node, name).next()
}

pub(super) fn descendants<'a, 'x>(
    node: Node<'a, 'x>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |descendant| descendant.has_tag_name(name))
}

pub(super) fn number<T: FromStr>(node: Node, attribute: &str) -> Option<T> {
    node.attribute(attribute)?.trim().parse().ok()
}

/// The `val` of a child, which is how Word writes a property.
pub(super) fn value<'a>(node: Node<'a, '_>, name: &'static str) -> Option<&'a str> {
    child(node, name)?.attribute("val")
}

/// Whether a property that is present is switched on.
pub(super) fn is_on(property: Node) -> bool {
    !matches!(property.attribute("val"), Some("0" | "false" | "off"))
}

/// The id of a relation, which may stand beside a plain attribute of the same name.
pub(super) fn link<'a>(node: Node<'a, '_>, attribute: &str) -> Option<&'a str> {
    let mut attributes = node.attributes();
    Some(attributes.find(|found| found.name() == attribute && found.namespace().is_some())?.value())
}

pub(super) fn text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|text| text.text()).collect()
}
