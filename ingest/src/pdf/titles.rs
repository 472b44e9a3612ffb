//! The titles that a PDF gives itself and its sections.

use std::collections::HashSet;

use pdf_oxide::object::Object;

use super::file::{File, entry};

/// Defaults that are common enough as words to stand in the text by chance.
const PLACEHOLDERS: [&str; 12] = [
    "untitled",
    "unknown",
    "title",
    "document",
    "presentation",
    "slide",
    "sheet",
    "book",
    "print",
    "无标题",
    "标题",
    "文档",
];

/// The title in the file's properties, if it stands in the opening text too.
///
/// Titles are often a file's name or left over from a template, and only the text can vouch for one.
pub(super) fn title(file: &File, opening_text: &str) -> Option<String> {
    let title = file.text(&file.get(file.document.trailer(), "Info"), "Title")?;
    let title = title.replace('\0', "").split_whitespace().collect::<Vec<_>>().join(" ");
    let wanted = letters(&title);
    let stem = wanted.trim_end_matches(char::is_numeric);
    (stem.len() > 3 && !PLACEHOLDERS.contains(&stem) && letters(opening_text).contains(&wanted))
        .then_some(title)
}

/// Text reduced to what survives typesetting, for comparing titles.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The bookmarks in order, each with its depth from 1.
pub(super) fn outline(file: &File) -> Vec<(String, u8)> {
    let root = file.get(&file.document.catalog().unwrap_or(Object::Null), "Outlines");
    let mut pending: Vec<(Object, u8)> =
        entry(&root, "First").map(|first| (first.clone(), 1)).into_iter().collect();
    let mut seen = HashSet::new();
    let mut bookmarks = Vec::new();
    while let Some((reference, depth)) = pending.pop() {
        if !reference.as_reference().is_some_and(|id| seen.insert(id)) {
            continue;
        }
        let item = file.resolve(&reference);
        bookmarks.extend(file.text(&item, "Title").map(|title| (title, depth)));
        pending.extend(entry(&item, "Next").map(|next| (next.clone(), depth)));
        pending.extend(entry(&item, "First").map(|child| (child.clone(), depth.saturating_add(1))));
    }
    bookmarks
}
