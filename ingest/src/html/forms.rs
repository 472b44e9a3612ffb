//! Writes out what a form shows as filled in.

use std::collections::HashMap;

use dom_query::{Document, NodeRef};

use super::walk::is_invisible;
use crate::marked::tick;

const SHOWN_TYPES: [&str; 10] =
    ["", "text", "number", "date", "time", "datetime-local", "month", "email", "tel", "url"];
/// How far above a box its `<label>` is looked for.
const MOST_WRAPPERS: usize = 3;
const MOST_NODES_BEFORE_TEXT: usize = 16;
const BOXES: &str = "input[type=checkbox], input[type=radio]";

pub(super) fn write_out(page: &Document) {
    for field in page.select("select, textarea, input[value]").nodes() {
        let is_kept = field.has_name("input") && !SHOWN_TYPES.contains(&&*kind(field));
        if !is_kept && !is_invisible(field) {
            let text = match field.attr("value").filter(|_| field.has_name("input")) {
                Some(value) => value.to_string(),
                None if field.has_name("select") => chosen(field),
                None => field.text().to_string(),
            };
            field.replace_with(&page.tree.new_text(format!(" {text} ")));
        }
    }
    write_ticks(page);
    let drawn = "[role=checkbox][aria-checked]:not(input), [role=radio][aria-checked]:not(input)";
    for node in page.select(drawn).nodes() {
        put_tick(node, node.attr("aria-checked").is_some_and(|state| &*state == "true"));
    }
}

/// At the start of an element.
pub(super) fn put_tick(label: &NodeRef, is_set: bool) {
    let mark = label.tree.new_text(format!(" {} ", tick(is_set)));
    match first_text(label) {
        Some(text) => text.insert_before(&mark),
        None => label.prepend_child(&mark),
    }
}

fn first_text<'a>(label: &NodeRef<'a>) -> Option<NodeRef<'a>> {
    label.descendants_it().take(MOST_NODES_BEFORE_TEXT).find(NodeRef::is_nonempty_text)
}

fn kind(field: &NodeRef) -> String {
    field.attr("type").unwrap_or_default().to_lowercase()
}

/// A drop-down with nothing chosen shows its first option.
fn chosen(select: &NodeRef) -> String {
    let options: Vec<_> = select.descendants_it().filter(|node| node.has_name("option")).collect();
    let mut chosen: Vec<_> = options.iter().filter(|option| option.has_attr("selected")).collect();
    if !select.has_attr("multiple") {
        chosen = Vec::from_iter(chosen.pop().or(options.first()));
    }
    chosen.iter().map(|option| option.text().trim().to_owned()).collect::<Vec<_>>().join(", ")
}

fn write_ticks(page: &Document) {
    let labels = page.select("label[for]");
    let mut labels: HashMap<_, _> = labels
        .nodes()
        .iter()
        .filter_map(|label| Some((label.attr("for")?.to_string(), *label)))
        .collect();
    let mut bare = Vec::new();
    for input in page.select(BOXES).nodes().iter().filter(|input| !is_switch(input)) {
        let named = input.id_attr().and_then(|id| labels.remove(&*id));
        let around = || input.ancestors_it(Some(MOST_WRAPPERS)).find(|node| node.has_name("label"));
        match named.or_else(around).filter(|label| first_text(label).is_some()) {
            Some(label) => put_tick(&label, input.has_attr("checked")),
            None if !is_invisible(input) => bare.push(*input),
            None => {}
        }
    }
    let parent = |input: &NodeRef| input.parent().map(|parent| parent.id);
    for row in bare.chunk_by(|one, next| parent(one) == parent(next)) {
        let ends_with_box = row[row.len() - 1].next_sibling().is_none_or(|next| {
            next.is_text() && !next.is_nonempty_text() && next.next_sibling().is_none()
        });
        row.iter().for_each(|input| write_bare(input, ends_with_box));
    }
}

/// Where a line ends with a box, as `Passed: yes ☒ no ☐` does, each label stands before its box.
fn write_bare(input: &NodeRef, follows_label: bool) {
    let mark = tick(input.has_attr("checked"));
    match input.prev_sibling().filter(|before| follows_label && before.is_nonempty_text()) {
        Some(before) => {
            let text = before.text();
            let label = text.trim_end().trim_end_matches([':', '：', '?', '？']);
            let label = label.rsplit([':', '：', '?', '？']).next().unwrap_or_default();
            let (lead, label) = text.split_at(text.rfind(label).unwrap_or(0));
            before.set_text(format!("{lead} {mark} {label} "));
        }
        None => input.insert_before(&input.tree.new_text(format!(" {mark} "))),
    }
}

/// Pages open their menus and tabs with boxes that nobody sees.
fn is_switch(input: &NodeRef) -> bool {
    let names = ["class", "id", "name", "role"].map(|name| input.attr(name).unwrap_or_default());
    let mut words = names.iter().flat_map(|name| name.split([' ', '-', '_']));
    words.any(|word| ["toggle", "tab", "tabs", "tabbed", "button"].contains(&word))
}
