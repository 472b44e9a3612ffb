//! Turns blocks into chunks that fit an embedding model.
//!
//! Blocks under one heading and on one page form a run. A run is cut into pieces that are never
//! split further (`piece`, `table`), each counted once, and the pieces are packed into chunks
//! (`pack`). A long document goes through this a window at a time (`window`).

mod boundary;
mod context;
mod groups;
mod meter;
mod pack;
mod piece;
mod table;
mod window;

use serde::{Deserialize, Serialize};

use crate::{Block, Content, FigureName, Place};
use context::Outline;
pub use groups::{Grouping, groupings};
use piece::{Run, Shape};
use table::Table;
pub use table::{BETWEEN_CELLS, group_in_line, join_header};
pub use window::Chunker;

/// A longer heading is a paragraph in a heading's style, and too long to repeat on every chunk.
const LONGEST_HEADING_BYTES: usize = 1_000;

/// The size of chunks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChunkOptions {
    /// The most tokens in a chunk's [embedded text](Chunk::embedded_text). At least 32.
    pub max_tokens: usize,
    /// The most tokens of whole sentences that a chunk repeats from the one before.
    pub overlap_tokens: usize,
}

/// A passage that is embedded, indexed and cited as one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    /// The passage.
    pub text: String,
    /// The headings that enclose it, outermost first.
    pub heading: Vec<String>,
    /// The title and headings as they are embedded, shortened if need be.
    pub context: String,
    /// Where it stands.
    pub span: Span,
}

impl Chunk {
    /// The context, then the text.
    pub fn embedded_text(&self) -> String {
        embedded_text(&self.context, &self.text)
    }
}

/// What is embedded for a chunk with this context and text.
pub fn embedded_text(context: &str, text: &str) -> String {
    if context.is_empty() { text.to_owned() } else { format!("{context}\n{text}") }
}

/// A chunk's place in its file. Pages and rows count from 1, and ends are inclusive.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Span {
    /// The page or slide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The same page, or the next where the last sentence runs over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_end: Option<u32>,
    /// The name of a spreadsheet's sheet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The first row, not counting the repeated header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    /// The last row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_end: Option<u32>,
    /// Seconds into a recording at which the passage starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_s: Option<f64>,
    /// Seconds into a recording at which the passage ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_end_s: Option<f64>,
    /// The figures that belong to its blocks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<FigureName>,
}

impl Span {
    fn extend(&mut self, place: &Place) {
        self.page = self.page.or(place.page);
        self.page_end = self.page_end.max(place.page);
        self.sheet = self.sheet.take().or_else(|| place.sheet.clone());
        self.row = self.row.into_iter().chain(place.row).min();
        self.row_end = self.row_end.max(place.row);
        self.time_s = self.time_s.or(place.time_s);
        self.time_end_s = place.time_end_s.or(self.time_end_s);
        // A sentence that is borrowed from the next page brings no figures.
        for &number in place.figures.iter().filter(|_| place.page == self.page) {
            if self.figures.iter().all(|figure| figure.number != number) {
                self.figures.push(number.into());
            }
        }
    }
}

/// Cuts `blocks` into chunks, in reading order, whose embedded text counts at most `max_tokens`.
pub fn chunk(
    blocks: &[Block],
    title: Option<&str>,
    options: &ChunkOptions,
    count_tokens: &(dyn Fn(&str) -> usize + Sync),
) -> Vec<Chunk> {
    let mut chunker = Chunker::new(title.map(str::to_owned), *options);
    chunker.push(blocks.iter().cloned());
    chunker.end();
    std::iter::from_fn(|| chunker.next_chunks(count_tokens)).flatten().collect()
}

/// The chunks of one window.
struct Cutter<'a> {
    outline: Outline<'a>,
    overlap: usize,
    run: Option<Run<'a>>,
    table: Option<Table<'a>>,
    /// One for each row that is still to come.
    groupings: std::vec::IntoIter<Grouping>,
    chunks: Vec<Chunk>,
}

impl<'a> Cutter<'a> {
    /// None of the blocks is blank. `after` is the first of the next window.
    fn cut(
        outline: Outline<'a>,
        overlap: usize,
        blocks: &[&'a Block],
        groupings: Vec<Grouping>,
        after: Option<&'a Block>,
    ) -> Self {
        let (groupings, chunks) = (groupings.into_iter(), Vec::new());
        let mut cutter = Self { outline, overlap, run: None, table: None, groupings, chunks };
        let mut rest = blocks;
        for page in blocks.chunk_by(|one, next| share_a_page(one, next)) {
            rest = &rest[page.len()..];
            cutter.page(page, rest.first().copied().or(after));
        }
        cutter
    }

    fn page(&mut self, blocks: &[&'a Block], after: Option<&'a Block>) {
        // A cover or a divider has only headings, and no chunk would otherwise cite it.
        let only_headings = blocks.iter().all(|block| heading(block).is_some());
        for (index, block) in blocks.iter().enumerate() {
            let next = blocks.get(index + 1).copied().or(after);
            match heading(block) {
                Some((level, text)) => self.heading(level, text, &block.place, next, only_headings),
                None => self.body(block, next),
            }
        }
        if let (Some(run), Some(last), Some(next)) = (&mut self.run, blocks.last(), after) {
            run.complete_sentence(last, next);
        }
        self.flush();
    }

    fn heading(
        &mut self,
        level: u8,
        text: &'a str,
        place: &'a Place,
        next: Option<&Block>,
        as_text: bool,
    ) {
        let encloses =
            next.is_some_and(|next| heading(next).is_none_or(|(deeper, _)| deeper > level));
        if self.outline.has_open(level) {
            self.flush();
            self.outline.close(level);
        }
        if encloses {
            self.flush();
            self.outline.open(level, text);
        }
        if as_text || !encloses {
            self.outline.mark_shown(text);
            self.run(place).push(text, Shape::Item, place);
        }
    }

    fn body(&mut self, block: &'a Block, next: Option<&Block>) {
        let place = &block.place;
        let mut table = self.table.take();
        let is_row = matches!(block.content, Content::TableRow { .. });
        let grouping = is_row.then(|| self.groupings.next()).flatten().unwrap_or_default();
        let run = self.run(place);
        match &block.content {
            Content::Heading { text, .. } | Content::Paragraph { text } => {
                run.push(text, Shape::Prose, place)
            }
            Content::ListItem { text } => run.push(text, Shape::Item, place),
            Content::Code { text } => run.push(text, Shape::Code, place),
            Content::TableHeader { cells } => table = Some(Table::new(cells, run)),
            Content::TableRow { cells } => {
                let table = table.get_or_insert_with(|| Table::new(&[], run));
                table.push_row(cells, grouping, place, run);
            }
        }
        let continues = next.is_some_and(|next| {
            matches!(next.content, Content::TableRow { .. }) && next.place.sheet == place.sheet
        });
        match table {
            Some(table) if !continues => table.finish(place, run),
            table => self.table = table,
        }
    }

    fn run(&mut self, place: &'a Place) -> &mut Run<'a> {
        self.run.get_or_insert_with(|| {
            let mut run = Run::new(self.outline.context(), self.outline.meter);
            for heading in self.outline.take_unshown(&run.context) {
                run.push(heading, Shape::Item, place);
            }
            run
        })
    }

    fn flush(&mut self) {
        if let Some(run) = self.run.take() {
            pack::pack(&run, &self.outline.path(), self.overlap, &mut self.chunks);
        }
    }
}

fn heading(block: &Block) -> Option<(u8, &str)> {
    match &block.content {
        Content::Heading { level, text } if text.len() <= LONGEST_HEADING_BYTES => {
            Some((*level, text.trim()))
        }
        _ => None,
    }
}

fn share_a_page(one: &Block, other: &Block) -> bool {
    one.place.page == other.place.page && one.place.sheet == other.place.sheet
}
