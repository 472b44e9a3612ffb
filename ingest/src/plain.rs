//! Plain text, in which every word and symbol is meant as it stands.

use crate::script::{is_cjk, line_joiner};
use crate::{Block, Content};

const LONGEST_HEADING_CHARS: usize = 120;
/// The widths, in columns, at which people and programs wrap lines.
const WRAP_WIDTHS: std::ops::RangeInclusive<usize> = 40..=132;

/// Paragraphs, and `#` headings and fenced code where they plainly are such. Lines end in `\n`.
pub(crate) fn blocks(text: &str) -> Vec<Block> {
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let last_fence = lines.iter().rposition(|line| *line == "```").unwrap_or(0);
    let mut blocks = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(line) = lines.get(at) {
        let mut next = at + 1;
        let content = if at < last_fence && opens_fence(line) {
            next += lines[next..].iter().take_while(|line| **line != "```").count() + 1;
            Some(Content::Code { text: lines[at..next].join("\n") })
        } else if start == at {
            heading(line, lines.get(next).copied().unwrap_or_default())
        } else {
            None
        };
        if content.is_some() || line.is_empty() {
            blocks.extend(paragraph(&lines[start..at]).into_iter().chain(content).map(Block::from));
            start = next;
        }
        at = next;
    }
    blocks.extend(paragraph(&lines[start..]).map(Block::from));
    blocks
}

fn opens_fence(line: &str) -> bool {
    line.strip_prefix("```").is_some_and(|language| !language.contains(['`', ' ']))
}

/// Several lines that start alike are a comment.
fn heading(line: &str, next: &str) -> Option<Content> {
    let (marks, text) = line.split_once(' ')?;
    let is_heading = (1..=6).contains(&marks.len())
        && marks.bytes().all(|mark| mark == b'#')
        && next.split(' ').next() != Some(marks)
        && text.chars().count() <= LONGEST_HEADING_CHARS;
    is_heading.then(|| Content::Heading { level: marks.len() as u8, text: text.trim().to_owned() })
}

/// Joins lines that were wrapped in the middle of a sentence, and keeps the other line breaks.
fn paragraph(lines: &[&str]) -> Option<Content> {
    let widest = lines.iter().map(|line| columns(line)).max()?;
    let mut text = lines[0].trim_start().to_owned();
    for pair in lines.windows(2) {
        let (before, after) = (pair[0], pair[1].trim_start());
        let is_wrapped = WRAP_WIDTHS.contains(&widest)
            && before.ends_with(|c: char| c.is_alphabetic() || matches!(c, ',' | '，' | '、'))
            && if after.starts_with(is_cjk) {
                before.ends_with(is_cjk) && after == pair[1] && columns(before) + 4 >= widest
            } else {
                after.starts_with(char::is_lowercase) && columns(before) * 3 >= widest * 2
            };
        text.extend(if is_wrapped { [line_joiner(before, after), after] } else { ["\n", pair[1]] });
    }
    Some(Content::Paragraph { text })
}

fn columns(line: &str) -> usize {
    line.chars().map(|c| if is_cjk(c) { 2 } else { 1 }).sum()
}
