//! Works out from the positions of text what a reader sees: columns, tables, paragraphs and headings.
//!
//! Distances are measured in ems, multiples of the type size, so they hold for any unit and size of page.

mod aligned;
mod boxes;
mod columns;
mod headings;
mod lines;
mod margins;
mod paragraphs;
mod repairs;
mod ruled;
mod runs;
pub(crate) mod script;

use std::collections::BTreeMap;

use lorebase_document::{Block, Content, Place};
use script::Compounds;

use super::drawing::{Drawing, Glyph, Style};
use super::geometry::{Rect, levelling};
pub(crate) use boxes::View;
use lines::Line;
use paragraphs::{Paragraph, Paragraphs};
use ruled::Rules;

/// Text on one line with no wide gap in it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Run {
    pub text: String,
    pub rect: Rect,
    pub size: f32,
    pub style: Style,
    /// Its place in the order of drawing, or for recognised text the number of its line.
    pub order: usize,
}

#[derive(Debug)]
struct Row {
    cells: Vec<String>,
    rect: Rect,
}

type Rows = Vec<Row>;

/// A part of a page that has a place of its own in the reading order.
#[derive(Debug)]
enum Part {
    Line(Line),
    Table(Rows),
    /// What a vision model wrote.
    Blocks(Vec<Block>),
}

/// The text of a page that runs in one direction, turned level.
#[derive(Default)]
struct Layer {
    angle: i16,
    bounds: Rect,
    runs: Vec<Run>,
    /// Ruled tables and figures, each with the place that it fills.
    insets: Vec<(Rect, Part)>,
}

impl Layer {
    fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.insets.is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Page {
    pub number: Option<u32>,
    view: View,
    /// The one with the most text comes first.
    layers: Vec<Layer>,
    /// OCR has put the lines in order already, and measures type in a unit of its own.
    recognised: bool,
    has_pictures: bool,
    /// Blocks without a position.
    appendix: Vec<Block>,
}

impl Page {
    pub(crate) fn typeset(drawing: &Drawing) -> Self {
        let mut directions: BTreeMap<i16, Vec<Glyph>> = BTreeMap::new();
        for same in drawing.glyphs.chunk_by(|a, b| a.angle == b.angle) {
            directions.entry(same[0].angle).or_default().extend(same);
        }
        let mut directions: Vec<_> = directions.into_iter().collect();
        directions
            .sort_by_key(|(angle, glyphs)| (angle % 90 != 0, std::cmp::Reverse(glyphs.len())));
        let (mut layers, mut rules) = (Vec::new(), Vec::new());
        for (angle, glyphs) in directions {
            let turn = levelling(angle);
            let level = Rules::new(
                drawing
                    .rules
                    .iter()
                    .filter(|_| angle % 90 == 0)
                    .map(|rule| rule.transformed(&turn)),
            );
            let runs = runs::from_glyphs(glyphs, &turn, &level);
            layers.push(Layer {
                angle,
                bounds: drawing.bounds.transformed(&turn),
                runs,
                insets: Vec::new(),
            });
            rules.push(level);
        }
        for (index, rules) in rules.iter().enumerate() {
            if let [layer, lesser @ ..] = &mut layers[index..] {
                rules.take_tables(layer, lesser);
            }
        }
        layers.retain(|layer| !layer.is_empty());
        let view = View::new(drawing.bounds, drawing.rotation);
        Self { view, layers, has_pictures: !drawing.pictures.is_empty(), ..Self::default() }
    }

    /// Drops the stray signs that are left of text in a font that cannot be decoded.
    pub(super) fn drop_scraps(&mut self) {
        for layer in &mut self.layers {
            layer.runs.retain(|run| run.text.contains(char::is_alphanumeric));
            let has_words = |rows: &Rows| {
                rows.iter()
                    .flat_map(|row| &row.cells)
                    .any(|cell| cell.contains(char::is_alphanumeric))
            };
            layer.insets.retain(|(_, inset)| matches!(inset, Part::Table(rows) if has_words(rows)));
        }
        self.layers.retain(|layer| !layer.is_empty());
    }

    /// A page that OCR read after turning it clockwise by `turn`, from its lines in reading order.
    pub fn recognised(bounds: Rect, turn: i16, lines: Vec<Vec<Run>>) -> Self {
        let numbered = |(order, line): (usize, Vec<Run>)| {
            line.into_iter().map(move |run| Run { order, ..run })
        };
        let runs: Vec<Run> = lines.into_iter().enumerate().flat_map(numbered).collect();
        let layers =
            if runs.is_empty() { vec![] } else { vec![Layer { bounds, runs, ..Layer::default() }] };
        Self { view: View::new(bounds, -turn), layers, recognised: true, ..Self::default() }
    }

    /// A page that a vision model or a layout server wrote out.
    pub fn transcribed(blocks: Vec<Block>) -> Self {
        Self { appendix: blocks, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty() && self.appendix.is_empty()
    }

    /// Adds the description of a figure, to be read where the figure stands.
    pub(super) fn add_figure(&mut self, place: Rect, description: Vec<Block>) {
        match self.layers.first_mut().filter(|_| !self.recognised) {
            Some(layer) => layer
                .insets
                .push((place.transformed(&levelling(layer.angle)), Part::Blocks(description))),
            None => self.add_description(description),
        }
    }

    /// Adds a description, to be read after the page's text.
    pub fn add_description(&mut self, description: Vec<Block>) {
        self.appendix.extend(description);
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.layers.iter().flat_map(|layer| &layer.runs)
    }

    /// The page's parts in reading order, grouped by the column that they stand in.
    fn into_columns(self, body: BodyType) -> Vec<(View, Vec<Part>)> {
        let mut columns = Vec::new();
        for (index, mut layer) in self.layers.into_iter().enumerate() {
            // A stamp or watermark across the text is no heading, however large.
            for run in layer.runs.iter_mut().filter(|_| index > 0) {
                (run.size, run.style.bold) = (run.size.min(body.size), false);
            }
            let view = self.view.levelled(layer.angle);
            if self.recognised {
                let lines = layer
                    .runs
                    .chunk_by(|a, b| a.order == b.order)
                    .map(|runs| Line::new(runs.to_vec()));
                columns.push((view, aligned::find_tables(lines.collect())));
            } else {
                let ordered = columns::in_reading_order(layer.runs, layer.insets);
                columns.extend(ordered.into_iter().map(|column| (view, column)));
            }
        }
        columns.push((self.view, vec![Part::Blocks(self.appendix)]));
        columns
    }
}

/// The type that most of a text is set in.
#[derive(Clone, Copy)]
struct BodyType {
    size: f32,
    style: Style,
}

impl BodyType {
    fn of<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Self {
        let mut lengths: BTreeMap<u32, usize> = BTreeMap::new();
        let (mut all, mut bold, mut monospaced) = (0, 0, 0);
        for run in runs {
            *lengths.entry((run.size * 10.0).round() as u32).or_default() += run.text.len();
            all += run.text.len();
            bold += if run.style.bold { run.text.len() } else { 0 };
            monospaced += if run.style.monospaced { run.text.len() } else { 0 };
        }
        let tenths = lengths
            .into_iter()
            .max_by_key(|(_, length)| *length)
            .map_or(100, |(tenths, _)| tenths.max(1));
        Self {
            size: tenths as f32 / 10.0,
            style: Style { bold: bold * 2 > all, monospaced: monospaced * 4 > all * 3 },
        }
    }
}

/// A block in the making. Whether a paragraph is a heading depends on the rest of the document.
enum Draft {
    Paragraph(Paragraph),
    Done(Block),
}

/// Turns the pages of one document into blocks. `outline` holds its bookmarks with their depths.
pub(crate) fn blocks(mut pages: Vec<Page>, outline: &[(String, u8)]) -> Vec<Block> {
    pages.iter_mut().for_each(|page| page.view.page = page.number.unwrap_or(1));
    let typeset = BodyType::of(pages.iter().filter(|page| !page.recognised).flat_map(Page::runs));
    let bodies: Vec<_> =
        pages.iter().map(|p| if p.recognised { BodyType::of(p.runs()) } else { typeset }).collect();
    margins::remove_running_text(&mut pages, &bodies);
    let compounds =
        Compounds::among(pages.iter().flat_map(Page::runs).map(|run| run.text.as_str()));

    let mut drafts: Vec<(Option<u32>, Draft)> = Vec::new();
    let mut tables = Tables::default();
    for (page, body) in pages.into_iter().zip(bodies) {
        let number = page.number;
        let columns = page.into_columns(body);
        let mut on_page = Paragraphs::new(&columns, body, &compounds);

        for (view, column) in columns {
            let (mut lines, mut interruptions) = (Vec::new(), Vec::new());
            for part in column {
                match part {
                    Part::Line(line) => lines.push(line),
                    other => interruptions.push((lines.len(), other)),
                }
            }
            let mut start = 0;
            for (end, part) in interruptions {
                on_page.add_lines(&lines, start..end, view);
                start = end;
                if let Part::Table(rows) = part {
                    let before = on_page.drafts.last().or(drafts.last().map(|(_, draft)| draft));
                    let follows_table = matches!(
                        before,
                        Some(Draft::Done(Block {
                            content: Content::TableRow { .. } | Content::TableHeader { .. },
                            ..
                        }))
                    );
                    let contents =
                        tables.blocks(rows, view, follows_table, on_page.drafts.is_empty());
                    on_page.drafts.extend(contents.into_iter().map(Draft::Done));
                } else if let Part::Blocks(blocks) = part {
                    on_page.drafts.extend(blocks.into_iter().map(Draft::Done));
                }
            }
            on_page.add_lines(&lines, start..lines.len(), view);
        }
        let last_page = drafts.last().map(|(page, _)| *page);
        let before = drafts.iter_mut().rev().take_while(|(page, _)| Some(*page) == last_page);
        on_page.complete_broken_word(before.map(|(_, draft)| draft));
        drafts.extend(on_page.drafts.into_iter().map(|draft| (number, draft)));
    }

    headings::classify(drafts, outline)
}

/// Carries a table's header over page breaks.
#[derive(Default)]
struct Tables {
    first_row: Vec<String>,
}

impl Tables {
    /// The first row is the header, unless it holds amounts or goes on from the page before.
    fn blocks(
        &mut self,
        rows: Rows,
        view: View,
        follows_table: bool,
        opens_page: bool,
    ) -> Vec<Block> {
        let Some(Row { cells: first, .. }) = rows.first() else { return Vec::new() };
        let goes_on = follows_table
            && opens_page
            && first.len() == self.first_row.len()
            && *first != self.first_row;
        // Rows without a header would be taken for more of a table just before them.
        let has_header =
            !goes_on && (follows_table || !first.iter().any(|cell| script::is_amount(cell)));
        if !goes_on {
            self.first_row.clone_from(first);
        }
        let block = |(index, Row { cells, rect })| {
            let place = Place { boxes: vec![view.text_box(rect, &cells)], ..Place::default() };
            let content = match index {
                0 if has_header => Content::TableHeader { cells },
                _ => Content::TableRow { cells },
            };
            Block { content, place }
        };
        rows.into_iter().enumerate().map(block).collect()
    }
}
