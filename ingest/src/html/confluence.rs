//! Turns the macros in Confluence's storage format, and its tasks, into plain elements.

use std::borrow::Cow;

use dom_query::{Document, NodeRef};
use lorebase_document::patterns;
use regex::Captures;

use super::forms::put_tick;

/// The parameters that a macro shows. The others only set it up.
const SHOWN_PARAMETERS: [&str; 2] = ["title", "key"];
/// Macros that stand within a line.
const INLINE_MACROS: [&str; 2] = ["status", "jira"];

patterns! {
    /// What an HTML parser would misread: character data, and elements that close themselves.
    XML_ONLY = r#"(?s)<!\[CDATA\[(.*?)\]\]>|<((?:ac|ri):[\w-]+|time)((?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'))*)\s*/>"#;
    OWN_ELEMENT = r"<ac:(?:structured-macro|macro|task-list|layout|link|image|adf-extension)[\s>]";
}

pub(super) fn is_storage(text: &str) -> bool {
    OWN_ELEMENT.is_match(text)
}

pub(super) fn as_html(storage: &str) -> Cow<'_, str> {
    XML_ONLY.replace_all(storage, |found: &Captures| match found.get(1) {
        Some(data) => quick_xml::escape::partial_escape(data.as_str()).into_owned(),
        None => format!("<{0}{1}></{0}>", &found[2], &found[3]),
    })
}

pub(super) fn expand_macros(page: &Document) {
    for node in page.root().descendants() {
        match &*node.node_name().unwrap_or_default() {
            "ac:parameter" => parameter(&node),
            "ac:plain-text-body" => node.rename("pre"),
            "ac:rich-text-body" | "ac:layout-cell" | "ac:adf-content" | "ac:caption" => {
                node.rename("div");
            }
            "ac:task-list" => node.rename("ul"),
            "ac:task" => task(&node),
            "ac:link" => link(&node),
            "time" if node.first_child().is_none() => {
                node.set_text(node.attr("datetime").unwrap_or_default());
            }
            "ac:placeholder" | "ac:adf-attribute" | "ac:adf-fallback" => node.remove_from_parent(),
            _ => {}
        }
    }
}

/// The tasks of a page that Confluence has rendered.
pub(super) fn tick_tasks(page: &Document) {
    for task in page.select(".inline-task-list > li").nodes() {
        put_tick(task, task.has_class("checked"));
    }
}

fn parameter(node: &NodeRef) {
    let is_among = |node: NodeRef, names: [&str; 2]| {
        node.attr("ac:name").is_some_and(|name| names.contains(&&*name))
    };
    if !is_among(*node, SHOWN_PARAMETERS) {
        node.remove_from_parent();
    } else if !node.parent().is_some_and(|parent| is_among(parent, INLINE_MACROS)) {
        node.rename("p");
    }
}

fn task(node: &NodeRef) {
    let (bodies, others): (Vec<_>, Vec<_>) = node
        .element_children()
        .into_iter()
        .partition(|part| ["ac:task-body", "ac:task-list"].iter().any(|name| part.has_name(name)));
    let is_done = others
        .iter()
        .any(|part| part.has_name("ac:task-status") && part.immediate_text().trim() == "complete");
    others.iter().for_each(NodeRef::remove_from_parent);
    node.rename("li");
    bodies.iter().take(1).for_each(|body| put_tick(body, is_done));
}

/// A link with no text of its own shows the name of what it leads to.
fn link(node: &NodeRef) {
    if let [target] = &node.element_children()[..]
        && let Some(name) = target.attr("ri:content-title").or_else(|| target.attr("ri:filename"))
    {
        node.set_text(name);
    }
}
