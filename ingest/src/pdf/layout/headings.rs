//! Tells headings from other paragraphs, by the document's outline and by their type.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use lorebase_document::{Block, Content, Place};

use super::paragraphs::Paragraph;
use super::script::{after_bullet, after_label, is_caption, is_chinese_numeral};
use super::{Draft, boxes};
use crate::pdf::titles::letters;

/// In bytes, which allows for Chinese saying more with fewer characters.
const LONGEST_HEADING: usize = 180;
const DEEPEST_LEVEL: u8 = 6;

/// How much a heading stands out: the greater encloses the lesser.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Prominence {
    size_in_twentieths: u32,
    /// Puts `2.1` under `2`, and `（一）` under `一、`, where both are of one size.
    numbering: Reverse<usize>,
    bold: bool,
}

impl Prominence {
    fn of(paragraph: &Paragraph) -> Self {
        let text = paragraph.text.as_str();
        let label = &text[..text.len() - after_label(text).unwrap_or(text).len()];
        let depth = match label.chars().next() {
            Some('第') => usize::from(!label.contains(['章', '篇'])),
            _ if label.contains(is_chinese_numeral) => {
                2 + usize::from(label.starts_with(['(', '（']))
            }
            Some('(' | '（') => 9,
            _ => 4 + label.trim_end_matches([' ', '.']).matches('.').count(),
        };
        Self {
            size_in_twentieths: (paragraph.scale * 20.0).round() as u32,
            numbering: Reverse(depth),
            bold: paragraph.bold,
        }
    }
}

/// The headings that enclose the current place, outermost first.
#[derive(Default)]
struct Nesting(Vec<OpenHeading>);

struct OpenHeading {
    prominence: Prominence,
    level: u8,
    bookmarked: bool,
}

impl Nesting {
    /// Gives a heading's level: its depth in the outline, or else the one under the last more prominent heading.
    fn open(&mut self, prominence: Prominence, depth: Option<u8>) -> u8 {
        let ends = |open: &mut OpenHeading| match depth {
            Some(depth) => open.level >= depth,
            // The outline would list an equal of its own headings.
            None if open.bookmarked => open.prominence < prominence,
            None => open.prominence <= prominence,
        };
        while self.0.pop_if(ends).is_some() {}
        let level =
            depth.unwrap_or(self.0.last().map_or(1, |open| open.level + 1)).min(DEEPEST_LEVEL);
        self.0.push(OpenHeading { prominence, level, bookmarked: depth.is_some() });
        level
    }
}

/// Takes each draft with its page.
pub(super) fn classify(drafts: Vec<(Option<u32>, Draft)>, outline: &[(String, u8)]) -> Vec<Block> {
    let bookmarks: HashMap<String, u8> =
        outline.iter().rev().map(|(title, depth)| (letters(title), *depth)).collect();
    let heading = |(index, (_, draft)): (usize, &(_, Draft))| {
        let Draft::Paragraph(paragraph) = draft else { return None };
        let text = &paragraph.text;
        if text.len() > LONGEST_HEADING || text.chars().filter(|c| c.is_alphabetic()).count() < 2 {
            return None;
        }
        let depth = depth_in_outline(paragraph, &bookmarks);
        let next = drafts.get(index + 1).map(|(_, next)| next);
        (depth.is_some() || looks_like_heading(paragraph, next))
            .then(|| (Prominence::of(paragraph), depth))
    };
    let mut headings: Vec<_> = drafts.iter().enumerate().map(heading).collect();
    if drafts.last().is_some_and(|(page, _)| *page > Some(4)) {
        let (cover, rest) =
            headings.split_at_mut(drafts.partition_point(|(page, _)| *page == drafts[0].0));
        demote_cover_lines(cover, rest);
    }

    let mut nesting = Nesting::default();
    let block = |((page, draft), heading)| {
        let (content, boxes) = match (draft, heading) {
            (Draft::Done(Block { content, place }), _) => {
                return Block { content, place: Place { page, ..place } };
            }
            (Draft::Paragraph(mut paragraph), None) => (body_text(&mut paragraph), paragraph.boxes),
            (Draft::Paragraph(Paragraph { text, boxes, .. }), Some((prominence, depth))) => {
                let level = nesting.open(prominence, depth);
                // The chapters follow the table of contents, but are no part of it.
                if ["contents", "tableofcontents", "目录", "目錄", "目次"]
                    .contains(&letters(&text).as_str())
                {
                    nesting.0.pop();
                }
                (Content::Heading { level, text }, boxes)
            }
        };
        Block { content, place: Place { page, boxes, ..Place::default() } }
    };
    drafts.into_iter().zip(headings).map(block).collect()
}

/// A heading's prominence, and its depth in the outline if it is there.
type Heading = (Prominence, Option<u8>);

/// On a first page, sizes below the title's that never come again are those of authors and dates.
fn demote_cover_lines(cover: &mut [Option<Heading>], rest: &[Option<Heading>]) {
    let size = |(prominence, _): &Heading| prominence.size_in_twentieths;
    let mut sizes: HashSet<u32> = rest.iter().flatten().map(size).collect();
    sizes.extend(cover.iter().flatten().map(size).max());
    for heading in cover {
        heading.take_if(|heading| heading.1.is_none() && !sizes.contains(&size(heading)));
    }
}

fn body_text(paragraph: &mut Paragraph) -> Content {
    let text = std::mem::take(&mut paragraph.text);
    match after_bullet(&text) {
        _ if paragraph.code => Content::Code { text },
        Some(item) if !item.is_empty() => {
            boxes::drop_first(&mut paragraph.boxes, 1);
            Content::ListItem { text: item.into() }
        }
        _ if after_label(&text).is_some() => Content::ListItem { text },
        _ => Content::Paragraph { text },
    }
}

fn depth_in_outline(paragraph: &Paragraph, bookmarks: &HashMap<String, u8>) -> Option<u8> {
    if bookmarks.is_empty()
        || paragraph.scale < 0.95 && !paragraph.bold
        || after_bullet(&paragraph.text).is_some()
    {
        return None;
    }
    // Bookmarks often leave out the section's number.
    let whole = letters(&paragraph.text);
    bookmarks
        .get(&whole)
        .or_else(|| bookmarks.get(whole.trim_start_matches(char::is_numeric)))
        .copied()
}

fn looks_like_heading(paragraph: &Paragraph, next: Option<&Draft>) -> bool {
    let text = paragraph.text.as_str();
    let is_sentence = text.ends_with(['.', ',', ';', '。', '，', '；']);
    if is_sentence || is_caption(text) || paragraph.code || after_bullet(text).is_some() {
        return false;
    }
    if paragraph.scale > 1.14 {
        // Slightly larger type that simply goes on is a list or a preface.
        let goes_on = matches!(next, Some(Draft::Paragraph(next)) if (next.scale - paragraph.scale).abs() < 0.04);
        return paragraph.lines <= 3 && (paragraph.bold || paragraph.scale > 1.3 || !goes_on);
    }
    let leads_text = match next {
        Some(Draft::Paragraph(next)) => {
            next.scale < paragraph.scale + 0.1 && (!next.bold || after_label(&next.text).is_some())
        }
        Some(Draft::Done(_)) => true,
        None => false,
    };
    paragraph.bold
        && paragraph.scale > 0.95
        && paragraph.lines <= 2
        && text.len() <= LONGEST_HEADING / 2
        && leads_text
        && !text.ends_with([':', '：'])
        && !text.starts_with(char::is_lowercase)
}
