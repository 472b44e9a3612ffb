//! Source code.

use lorebase_document::{Block, Content};

use crate::plain::lines_from;

/// One block for each top-level item: a line that is not indented starts one after a blank line.
pub(crate) fn blocks(text: &str) -> impl Iterator<Item = Block> {
    let pairs = lines_from(text, 0).zip(lines_from(text, 0).skip(1));
    let starts = pairs.filter_map(|((_, line), (start, next))| {
        (line.is_empty() && !next.starts_with([' ', '\t', '}', ')', ']'])).then_some(start)
    });
    starts
        .chain([text.len()])
        .scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
        .map(|item| Content::Code { text: trimmed(item) })
        .filter(|content| !content.is_blank())
        .map(Block::from)
}

/// Without the space at the ends of lines, and without empty lines around it.
pub(crate) fn trimmed(code: &str) -> String {
    let lines: String = code.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    lines.trim_matches('\n').to_owned()
}
