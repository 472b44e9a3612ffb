//! Where text may be cut. The parts that each function gives add up to its input.

use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

use crate::script::{CLOSING_MARKS, is_full_stop};

/// Shorter parts stay with what follows, which bounds their number and keeps `1.` with its
/// sentence.
const SHORTEST_PART_BYTES: usize = 12;
/// `text-splitter` looks ahead to the next sentence end for each part, so it is given this much at
/// a time.
const WINDOW_BYTES: usize = 2_048;
const ABBREVIATIONS: &[&str] = &[
    "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "No", "Fig", "Eq", "Vol", "Sec", "vs", "cf", "al", "pp",
    "approx",
];

/// A line break alone ends no sentence.
pub(super) fn sentences(text: &str) -> Vec<&str> {
    split_after(text, |before, mark, after| {
        if !mark.is_ascii() {
            return is_full_stop(mark) && !after.starts_with(is_full_stop);
        }
        if !is_full_stop(mark) {
            return false;
        }
        let after = after.trim_start_matches(CLOSING_MARKS);
        if !after.starts_with(char::is_whitespace) {
            return mark != '.' && after.starts_with(crate::script::is_cjk);
        }
        !(after.trim_start().starts_with(char::is_lowercase)
            || mark == '.' && ends_in_abbreviation(before))
    })
}

fn ends_in_abbreviation(text: &str) -> bool {
    let word = &text[text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
    word.len() == 1 || ABBREVIATIONS.contains(&word)
}

pub(super) fn lines(text: &str) -> Vec<&str> {
    split_after(text, |_, mark, _| mark == '\n')
}

pub(super) fn clauses(text: &str) -> Vec<&str> {
    split_after(text, |_, mark, after| match mark {
        ',' | ';' | ':' => after.starts_with(|next: char| next.is_whitespace() || !next.is_ascii()),
        _ => matches!(mark, '，' | '；' | '：' | '、'),
    })
}

/// Parts of at most `bytes`, or of one character, that end between words where there are any.
pub(super) fn words(mut text: &str, bytes: usize) -> Vec<&str> {
    let splitter =
        TextSplitter::new(ChunkConfig::new(bytes.max(1)).with_sizer(Bytes).with_trim(false));
    let mut parts = Vec::new();
    while !text.is_empty() {
        let mut end = text.floor_char_boundary(WINDOW_BYTES);
        if end < text.len() {
            end = text[..end].rfind(' ').map_or(end, |space| space + 1);
        }
        parts.extend(splitter.chunks(&text[..end]));
        text = &text[end..];
    }
    parts
}

struct Bytes;

impl ChunkSizer for Bytes {
    fn size(&self, chunk: &str) -> usize {
        chunk.len()
    }
}

/// Cuts after each character that `ends` accepts, given the text before and after it.
/// Closing marks and white space stay with the part before, but a line keeps its indent.
fn split_after(text: &str, ends: impl Fn(&str, char, &str) -> bool) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, mark) in text.char_indices() {
        let after = &text[at + mark.len_utf8()..];
        if at + mark.len_utf8() < start + SHORTEST_PART_BYTES || !ends(&text[..at], mark, after) {
            continue;
        }
        let gap = if mark == '\n' { &text[at..] } else { after.trim_start_matches(CLOSING_MARKS) };
        let space = &gap[..gap.len() - gap.trim_start().len()];
        let end =
            text.len() - gap.len() + space.rfind('\n').map_or(space.len(), |line_end| line_end + 1);
        parts.push(&text[start..end]);
        start = end;
    }
    if start < text.len() {
        parts.push(&text[start..]);
    }
    parts
}
