//! Puts what stands beside the text, namely comments and page headers, in among its blocks.

use std::collections::HashSet;

use lorebase_document::{Block, Content, Place, TextBox};

use super::script::ends_clause;
use super::tables::is_row;
use crate::pdf::geometry::Rect;
use crate::pdf::titles::letters;

pub(super) struct Note {
    pub kind: Kind,
    pub text: String,
    pub page: Option<u32>,
    pub place: TextBox,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Header,
    Footer,
    Comment,
}

pub(super) fn insert(blocks: Vec<Block>, mut notes: Vec<Note>) -> Vec<Block> {
    if notes.is_empty() {
        return blocks;
    }
    // A header that repeats a heading adds nothing.
    let heading = |block: &Block| match &block.content {
        Content::Heading { text, .. } => Some(letters(text)),
        _ => None,
    };
    let headings: HashSet<String> = blocks.iter().filter_map(heading).collect();
    notes.retain(|note| note.kind == Kind::Comment || !headings.contains(&letters(&note.text)));
    let mut notes: Vec<(usize, Note)> =
        notes.into_iter().map(|note| (position(&note, &blocks), note)).collect();
    notes.sort_by_key(|(position, _)| *position);

    let mut notes = notes.into_iter().peekable();
    let mut all: Vec<Block> = Vec::with_capacity(blocks.len() + notes.len());
    for (index, block) in blocks.into_iter().map(Some).chain([None]).enumerate() {
        // Nothing may part a table's rows from their header.
        let is_in_table = all.last().is_some_and(is_row)
            && block.as_ref().is_some_and(|block| {
                is_row(block)
                    && (is_body(block)
                        || !all.last().is_some_and(is_body)
                        || all.last().map(|last| last.place.page) != Some(block.place.page))
            });
        while let Some((_, note)) =
            notes.next_if(|(position, _)| *position <= index && !is_in_table)
        {
            let page = match note.kind {
                Kind::Comment => note.page,
                _ => note.page.max(all.last().and_then(|last| last.place.page)),
            };
            let place = Place { page, boxes: vec![note.place], ..Place::default() };
            all.push(Block { content: Content::Paragraph { text: note.text }, place });
        }
        all.extend(block);
    }
    all
}

fn is_body(block: &Block) -> bool {
    matches!(block.content, Content::TableRow { .. })
}

/// The index of the block that a note goes before.
fn position(note: &Note, blocks: &[Block]) -> usize {
    let start = blocks.partition_point(|block| block.place.page < note.page);
    let end = blocks.partition_point(|block| block.place.page <= note.page).max(start);
    // A sentence that runs over a page break is left whole.
    let runs_over = |at: usize| matches!(&blocks[at.saturating_sub(1)..], [Block { content: Content::Paragraph { text }, .. }, _, ..] if at > 0 && !ends_clause(text));
    match note.kind {
        Kind::Header => start + usize::from(start < end && runs_over(start)),
        Kind::Footer => end - usize::from(start < end && runs_over(end)),
        Kind::Comment => nearest(&blocks[start..end], rect_of(&note.place))
            .map_or(end, |index| start + index + 1),
    }
}

pub(crate) fn rect_of(&TextBox { rect: [left, top, right, bottom], .. }: &TextBox) -> Rect {
    Rect { left, top, right, bottom }
}

/// The block that stands closest to a place on its page. Text beside the place is closer than text above or below it.
pub(crate) fn nearest(blocks: &[Block], place: Rect) -> Option<usize> {
    let distance = |line: &TextBox| {
        let ((across, down), (x, y)) = (rect_of(line).gaps_to(place), rect_of(line).centre());
        let off_centre = (x - place.centre().0).abs() / 10.0 + (y - place.centre().1).abs();
        across + 8.0 * down + off_centre / 100.0
    };
    let lines = blocks
        .iter()
        .enumerate()
        .flat_map(|(index, block)| block.place.boxes.iter().map(move |line| (index, line)));
    lines
        .map(|(index, line)| (index, distance(line)))
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(index, _)| index)
}
