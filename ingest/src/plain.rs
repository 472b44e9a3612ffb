//! Plain text, in which every word and symbol is meant as it stands.

use lorebase_document::script::{is_cjk, line_joiner};
use lorebase_document::{Block, Content};

use crate::code;

const LONGEST_HEADING_CHARS: usize = 120;
/// The widths, in columns, at which people and programs wrap lines.
const WRAP_WIDTHS: std::ops::RangeInclusive<usize> = 40..=132;

/// The blocks of a plain text, one at a time: paragraphs, and `#` headings and fenced code where
/// they plainly are such.
pub struct TextBlocks<T = String> {
    text: T,
    /// Where the next line starts.
    at: usize,
    /// Where the last line that can close a fence starts.
    last_fence: usize,
}

impl<T: AsRef<str>> TextBlocks<T> {
    /// Lines end in `\n`.
    pub(crate) fn new(text: T) -> Self {
        let fences = lines_from(text.as_ref(), 0).filter(|(_, line)| *line == "```");
        let last_fence = fences.last().map_or(0, |(start, _)| start);
        Self { text, at: 0, last_fence }
    }

    /// How much of the text has been read, from 0 to 1.
    pub fn share_read(&self) -> f64 {
        self.at as f64 / self.text.as_ref().len().max(1) as f64
    }
}

impl<T: AsRef<str>> Iterator for TextBlocks<T> {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let (text, last_fence) = (self.text.as_ref(), self.last_fence);
        let starts_code = |start: usize, line: &str| start < last_fence && opens_fence(line);
        let mut lines = lines_from(text, self.at).peekable();
        let (start, first) = lines.find(|(_, line)| !line.is_empty())?;
        let end_of = |next: Option<(usize, &str)>| next.map_or(text.len(), |(start, _)| start);
        let (content, end) = if starts_code(start, first) {
            lines.find(|(_, line)| *line == "```");
            let end = end_of(lines.next());
            (Content::Code { text: code::trimmed(&text[start..end]) }, end)
        } else if let Some(heading) = heading(first, lines.peek().map_or("", |(_, line)| line)) {
            (heading, end_of(lines.next()))
        } else {
            let end = end_of(lines.find(|(at, line)| line.is_empty() || starts_code(*at, line)));
            (paragraph(&text[start..end]), end)
        };
        self.at = end;
        Some(content.into())
    }
}

/// Each line from the byte `from` on, with its start and without the space at its end.
pub(crate) fn lines_from(text: &str, from: usize) -> impl Iterator<Item = (usize, &str)> {
    text[from..].split_inclusive('\n').scan(from, |start, line| {
        Some((std::mem::replace(start, *start + line.len()), line.trim_end()))
    })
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
fn paragraph(written: &str) -> Content {
    let lines = || written.lines().map(str::trim_end);
    let widest = lines().map(columns).max().unwrap_or(0);
    let mut text = lines().next().unwrap_or_default().trim_start().to_owned();
    for (before, line) in lines().zip(lines().skip(1)) {
        let after = line.trim_start();
        let is_wrapped = WRAP_WIDTHS.contains(&widest)
            && before.ends_with(|c: char| c.is_alphabetic() || matches!(c, ',' | '，' | '、'))
            && if after.starts_with(is_cjk) {
                before.ends_with(is_cjk) && after == line && columns(before) + 4 >= widest
            } else {
                after.starts_with(char::is_lowercase) && columns(before) * 3 >= widest * 2
            };
        text.extend(if is_wrapped { [line_joiner(before, after), after] } else { ["\n", line] });
    }
    Content::Paragraph { text }
}

fn columns(line: &str) -> usize {
    line.chars().map(|c| if is_cjk(c) { 2 } else { 1 }).sum()
}
