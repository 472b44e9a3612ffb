//! Source code.

use crate::{Block, Content};

/// One block for each top-level item: a line that is not indented starts one after a blank line.
pub(crate) fn blocks(text: &str) -> Vec<Block> {
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    lines
        .chunk_by(|line, next| !line.is_empty() || next.starts_with([' ', '\t', '}', ')', ']']))
        .map(|item| Content::Code { text: item.join("\n").trim_matches('\n').to_owned() })
        .filter(|content| !content.is_blank())
        .map(Block::from)
        .collect()
}
