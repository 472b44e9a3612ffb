//! Pairs pictures with their captions, and hands them to the host.

use std::collections::{HashMap, HashSet};

use lorebase_document::{Block, Content, Failure, Figure, Host, Limits, patterns, script};

use crate::picture;

const LONGEST_CAPTION_BYTES: usize = 600;

pub(super) struct Picture {
    pub bytes: Vec<u8>,
    pub anchor: Anchor,
}

pub(super) enum Anchor {
    /// Before the block with this index.
    Before(usize),
    /// In the table's row with this index, with the caption that the table gives it.
    InRow(usize, Option<String>),
}

/// `Figure 2: The pump`, but not `Figure 2 shows the pump`.
fn reads_like_caption(text: &str) -> bool {
    patterns! {
        CAPTION = concat!(
            r"^((?i:figure|fig\.?|illustration|photo|picture|exhibit|diagram)|附?[图圖図]|照片)\s*",
            r"[A-Z]?[-.]?[0-9IVX一二三四五六七八九十]+([-.–][0-9]+)*",
            r"($|[:：]|\.\s|\s*[^\s0-9a-z.,，所是为中给显展-])",
        );
    }
    text.len() <= LONGEST_CAPTION_BYTES && CAPTION.is_match(text)
}

/// `captions` has the indexes of the blocks that their style or position marks as one.
pub(super) fn keep(
    pictures: Vec<Picture>,
    blocks: &mut [Block],
    captions: &HashSet<usize>,
    host: &mut dyn Host,
    limits: &Limits,
) -> Result<(), Failure> {
    let is_caption = |index: &usize| match blocks.get(*index).map(|block| &block.content) {
        Some(Content::Paragraph { text } | Content::ListItem { text }) => {
            reads_like_caption(text)
                || captions.contains(index) && !text.starts_with("Table") && !text.starts_with('表')
        }
        _ => false,
    };
    let beside = |picture: &Picture| match picture.anchor {
        Anchor::Before(at) => (at.checked_sub(1).filter(is_caption), Some(at).filter(is_caption)),
        Anchor::InRow(..) => (None, None),
    };
    let sides: Vec<_> = pictures.iter().map(beside).collect();
    // A picture between two captions has its own on the side where the others have theirs.
    let are_above = sides.iter().filter_map(|side| side.0).count()
        > sides.iter().filter_map(|side| side.1).count();
    for (picture, (above, below)) in pictures.into_iter().zip(sides) {
        let caption = if are_above { above.or(below) } else { below.or(above) };
        let (index, caption) = match (picture.anchor, caption) {
            (Anchor::InRow(index, caption), _) => (index, caption),
            (_, Some(index)) => (index, Some(blocks[index].content.texts().concat())),
            (Anchor::Before(at), None) => (nearest_text(blocks, at), None),
        };
        let Some(block) = blocks.get_mut(index) else { continue };
        let figure = Figure { caption, page: block.place.page };
        block.place.figures.extend(picture::keep_encoded_figure(
            host,
            &picture.bytes,
            &figure,
            limits,
        )?);
    }
    Ok(())
}

/// The text before a picture introduces it. Under a heading, the text after it has to do.
fn nearest_text(blocks: &[Block], at: usize) -> usize {
    let is_text = |index: usize| {
        blocks.get(index).is_some_and(|block| !matches!(block.content, Content::Heading { .. }))
    };
    let before = at.saturating_sub(1);
    if !is_text(before) && is_text(at) { at } else { before }
}

/// A table's texts by row and column, in order.
#[derive(Default)]
pub(super) struct CellTexts(pub Vec<((u32, u32), String)>);

impl CellTexts {
    /// Finds for each picture in the table that starts at block `first` the row that speaks of it.
    pub fn anchor(
        &self,
        pictures: Vec<((u32, u32), Vec<u8>)>,
        blocks: &[Block],
        first: usize,
    ) -> Vec<Picture> {
        if pictures.is_empty() {
            return Vec::new();
        }
        let mut holders = HashMap::new();
        for (index, block) in blocks.iter().enumerate().skip(first).rev() {
            holders.extend(block.content.texts().iter().map(|text| (text.as_str(), index)));
        }
        let holder = |text: &String| holders.get(&*script::one_line(text)).copied();
        let anchor = |(row, column): (u32, u32)| {
            let near = [row, row + 1].into_iter().filter_map(|row| {
                self.in_row(row, column).next().filter(|cell| cell.0.1 == column)
            });
            let caption = near.map(|cell| &cell.1).find(|text| reads_like_caption(text));
            let in_row =
                self.in_row(row, 0).map(|cell| &cell.1).take(8).max_by_key(|text| text.len());
            match (caption, caption.or(in_row).and_then(holder)) {
                (None, None) => Anchor::Before(blocks.len()),
                (_, index) => Anchor::InRow(index.unwrap_or(first), caption.cloned()),
            }
        };
        pictures.into_iter().map(|(at, bytes)| Picture { bytes, anchor: anchor(at) }).collect()
    }

    /// The cells of a row from a column on.
    fn in_row(&self, row: u32, column: u32) -> impl Iterator<Item = &((u32, u32), String)> {
        let start = self.0.partition_point(|cell| cell.0 < (row, column));
        self.0[start..].iter().take_while(move |cell| cell.0.0 == row)
    }
}
