//! Page headers and footers, which hold a document's number and whether it is still in force.

use std::collections::HashSet;

use lorebase_document::{patterns, script};

use super::Item;

/// Stands for a page's number, the number of pages or today's date, until it is taken out with its words.
pub(super) const PAGE_NUMBER: &str = "\u{FFFC}";

/// Each line once, without page numbers.
pub(super) fn lines(items: &[Item]) -> Vec<String> {
    patterns! {
        PAGE = concat!(
            r"(?i)[-–—(（\[]?\s*(\b(page|seite|p\.)|页码|页次|頁次|第|共)?[\s:：]*\x{FFFC}\s*[页頁]?",
            r"(\s*(of|von|/|[,，]?\s*共)\s*(\x{FFFC}|\d+\b|\d+\s*[页頁])\s*[页頁]?)?",
            r"(\s*[-–—)）\]])?",
        );
    }
    let mut found = Vec::new();
    gather(items, &mut found);
    let without_pages = |line: &String| {
        let line = script::one_line(&PAGE.replace_all(line, " "));
        line.trim_matches([' ', '|', ',', '，', '·', '/']).to_owned()
    };
    let mut seen = HashSet::new();
    let says_something = |line: &String| {
        line.contains(char::is_alphabetic) || line.len() > 5 && line.contains(char::is_numeric)
    };
    found
        .iter()
        .map(without_pages)
        .filter(says_something)
        .filter(|line| seen.insert(line.clone()))
        .collect()
}

fn gather(items: &[Item], lines: &mut Vec<String>) {
    for item in items {
        match item {
            Item::Paragraph(paragraph) => lines.push(paragraph.labelled_text()),
            Item::Frame(items) => gather(items, lines),
            Item::Table(rows) => {
                for row in rows {
                    let mut parts = Vec::new();
                    row.iter().for_each(|cell| gather(&cell.items, &mut parts));
                    lines.push(parts.join(" "));
                }
            }
            Item::Note(..) | Item::Comment(..) | Item::Picture(_) | Item::File(_) => {}
        }
    }
}
