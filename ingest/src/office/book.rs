//! The chapters of an EPUB that its parser passed over.

use std::collections::{HashMap, HashSet};

use anydoc::model::{Block, Inline};
use lorebase_document::Warning;
use percent_encoding::percent_decode_str;

use super::package::{Package, resolve};
use crate::faults;

pub(super) fn unread_chapters(bytes: &[u8], blocks: &[Block]) -> Vec<Warning> {
    // The parser starts each chapter that it read with an anchor of that chapter's path.
    let mut seen: HashSet<_> = blocks.iter().filter_map(anchor).collect();
    let chapters = chapters(bytes).unwrap_or_default();
    let unread = chapters.iter().filter(|path| seen.insert(path));
    unread.map(|path| faults::skipped(path, &faults::damaged("chapter"))).collect()
}

fn anchor(block: &Block) -> Option<&str> {
    match block {
        Block::Paragraph(inlines) if let [Inline::Anchor(path)] = &inlines[..] => Some(path),
        _ => None,
    }
}

/// The paths in the spine, less its pictures.
fn chapters(bytes: &[u8]) -> Option<Vec<String>> {
    let mut package = Package::open(bytes).ok()?;
    let container = package.text("META-INF/container.xml")?;
    let container = roxmltree::Document::parse(&container).ok()?;
    let path = container.descendants().find_map(|node| node.attribute("full-path"))?;
    let contents = package.text(path)?;
    let contents = roxmltree::Document::parse(&contents).ok()?;
    let addresses: HashMap<_, _> = contents
        .descendants()
        .filter(|item| !item.attribute("media-type").is_some_and(|kind| kind.starts_with("image/")))
        .filter_map(|item| item.attribute("id").zip(item.attribute("href")))
        .collect();
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let chapter = |entry: roxmltree::Node| {
        let address = addresses.get(entry.attribute("idref")?)?.split(['#', '?']).next()?;
        Some(resolve(folder, &percent_decode_str(address).decode_utf8_lossy()))
    };
    Some(contents.descendants().filter_map(chapter).collect())
}
