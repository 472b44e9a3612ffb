//! Chunks a document as its blocks arrive, in memory that does not grow with its length.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::context::{Heading, Outline};
use super::groups::{Groups, is_lone};
use super::meter::Meter;
use super::{Chunk, ChunkOptions, Cutter, heading, join_header, share_a_page};
use crate::{Block, Content};

/// The [weight](Block::weight) of the blocks that are chunked together.
const WINDOW: usize = 128_000;
const LONGEST_TEXT: usize = WINDOW / 2;
const LONGEST_JOINED_HEADER: usize = 8_000;

/// Cuts blocks into chunks. How the blocks are shared out among calls changes nothing.
pub struct Chunker {
    title: Option<String>,
    options: ChunkOptions,
    waiting: VecDeque<Block>,
    has_ended: bool,
    open_headings: Vec<Heading<String>>,
    /// The header of a table that goes on in the next window.
    table_header: Option<Block>,
    groups: Groups,
    weight_pushed: usize,
    weight_cut: usize,
}

impl Chunker {
    /// For one document.
    pub fn new(title: Option<String>, options: ChunkOptions) -> Self {
        Self {
            title,
            options,
            waiting: VecDeque::new(),
            has_ended: false,
            open_headings: Vec::new(),
            table_header: None,
            groups: Groups::default(),
            weight_pushed: 0,
            weight_cut: 0,
        }
    }

    /// For a title that is known only from the first blocks.
    pub fn set_title(&mut self, title: String) {
        self.title = Some(title);
    }

    /// Takes the next blocks.
    pub fn push(&mut self, blocks: impl IntoIterator<Item = Block>) {
        let parts = blocks.into_iter().flat_map(split_long_text);
        for mut block in parts.filter(|block| !block.content.is_blank()) {
            if let Some(last) = self.waiting.pop_back_if(|last| join(last, &mut block)) {
                self.weight_pushed -= last.weight();
            }
            self.weight_pushed += block.weight();
            self.waiting.push_back(block);
        }
    }

    /// Notes that no block follows.
    pub fn end(&mut self) {
        self.has_ended = true;
    }

    /// Whether all that was pushed has become chunks.
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// How much of what was pushed has become chunks, from 0 to 1.
    pub fn share_cut(&self) -> f64 {
        self.weight_cut as f64 / self.weight_pushed.max(1) as f64
    }

    /// The chunks of the next window. `None` if that needs more blocks or, after [`Self::end`], if none is left.
    pub fn next_chunks(&mut self, count_tokens: &dyn Fn(&str) -> usize) -> Option<Vec<Chunk>> {
        let length = self.window_length()?;
        let window: Vec<Block> = self.waiting.drain(..length).collect();
        self.weight_cut += window.iter().map(Block::weight).sum::<usize>();
        let blocks: Vec<&Block> = self.table_header.iter().chain(&window).collect();
        let (after, meter) =
            (self.waiting.front(), Meter::new(count_tokens, self.options.max_tokens));
        let outline = Outline::new(self.title.as_deref(), &self.open_headings, meter);
        let goes_on = after.is_some_and(|next| matches!(next.content, Content::TableRow { .. }));
        let groupings = self.groups.read(&window, goes_on);
        let Cutter { outline, chunks, .. } =
            Cutter::cut(outline, self.options.overlap_tokens, &blocks, groupings, after);
        (self.open_headings, self.table_header) =
            (outline.into_open(), after.and_then(|row| header_over(row, &blocks)));
        Some(chunks)
    }

    /// A window ends where a chunk would end anyway. With no such place, a hash picks one, so that an edit
    /// does not move the end of every later window.
    fn window_length(&self) -> Option<usize> {
        let (blocks, mut weight) = (&self.waiting, 0);
        let fitting = blocks.iter().take_while(|block| {
            weight += block.weight();
            weight <= WINDOW
        });
        let most = fitting.count().max(1);
        // The last block may yet be joined with the next.
        if blocks.is_empty() || most + 1 >= blocks.len() && !self.has_ended {
            return None;
        }
        if most >= blocks.len() {
            return Some(blocks.len());
        }
        let is_body = |at: usize| heading(&blocks[at]).is_none();
        let starts_a_run = |at: &usize| {
            !share_a_page(&blocks[at - 1], &blocks[*at])
                || *at < most
                    && share_a_page(&blocks[*at], &blocks[at + 1])
                    && is_body(at - 1)
                    && !is_body(*at)
                    && is_body(at + 1)
        };
        let hash = |at: &usize| FxBuildHasher.hash_one(blocks[*at].content.texts());
        // Only the row below it shows whether a row names a group.
        let may_end = |at: &usize| match &blocks[at - 1].content {
            Content::TableRow { cells } => !is_lone(cells, cells.len()),
            _ => true,
        };
        let later_half = most / 2 + 1..=most;
        (1..=most)
            .rfind(|at| starts_a_run(at) && may_end(at))
            .or_else(|| later_half.max_by_key(|at| (may_end(at), hash(at))))
    }
}

/// Gives `next` the figures of a heading or a header that stands over it, since those are no part
/// of a chunk's text. Returns whether it has taken in all of `last`, as the lower row of a header.
fn join(last: &Block, next: &mut Block) -> bool {
    if !share_a_page(last, next) {
        return false;
    }
    let is_enclosed = heading(last)
        .is_some_and(|(level, _)| heading(next).is_none_or(|(deeper, _)| deeper > level));
    let is_under_header = matches!(last.content, Content::TableHeader { .. })
        && matches!(next.content, Content::TableRow { .. });
    let is_joined = match (&last.content, &mut next.content) {
        (Content::TableHeader { cells: upper }, Content::TableHeader { cells })
            if upper.len() == cells.len() && last.weight() <= LONGEST_JOINED_HEADER =>
        {
            let lower = std::mem::replace(cells, upper.clone());
            join_header(cells, &lower);
            true
        }
        _ => false,
    };
    if is_enclosed || is_under_header || is_joined {
        next.place.figures.splice(..0, last.place.figures.iter().copied());
    }
    is_joined
}

/// The header of the table that `row` goes on with, in the row's place.
fn header_over(row: &Block, before: &[&Block]) -> Option<Block> {
    let is_row = |block: &Block| {
        matches!(block.content, Content::TableRow { .. }) && block.place.sheet == row.place.sheet
    };
    let header = before.iter().rfind(|block| !is_row(block)).filter(|_| is_row(row))?;
    (matches!(header.content, Content::TableHeader { .. }) && header.place.sheet == row.place.sheet)
        .then(|| Block { content: header.content.clone(), place: row.place.clone() })
}

fn split_long_text(block: Block) -> Vec<Block> {
    let (mut rest, of_kind): (&str, fn(String) -> Content) = match &block.content {
        _ if block.weight() <= LONGEST_TEXT => return vec![block],
        Content::TableHeader { .. } | Content::TableRow { .. } => return vec![block],
        Content::Code { text } => (text, |text| Content::Code { text }),
        Content::Heading { text, .. }
        | Content::Paragraph { text }
        | Content::ListItem { text } => (text, |text| Content::Paragraph { text }),
    };
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let start = &rest[..rest.floor_char_boundary(LONGEST_TEXT)];
        let ends = ["\n", "。", ". ", " "].into_iter().filter(|_| start.len() < rest.len());
        let mut ends = ends.filter_map(|end| Some(start.rfind(end)? + end.len()));
        let part;
        (part, rest) =
            rest.split_at(ends.find(|end| *end > start.len() / 2).unwrap_or(start.len()));
        parts.push(Block { content: of_kind(part.to_owned()), place: block.place.clone() });
    }
    parts
}
