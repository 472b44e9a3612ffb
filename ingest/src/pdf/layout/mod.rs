//! Works out from the positions of text what a reader sees: columns, tables, paragraphs and headings.
//!
//! Distances are measured in ems, multiples of the type size, so they hold for any unit and size of page.

mod boxes;
mod columns;
mod drafts;
mod headings;
mod lines;
mod margins;
mod notes;
mod paragraphs;
mod recognised;
mod repairs;
mod runs;
pub(crate) mod script;
mod strikes;
mod tables;
mod ticks;
mod watermarks;

use std::collections::BTreeMap;

use lorebase_document::Block;
use script::Compounds;

use super::drawing::{Drawing, Glyph, Style};
use super::geometry::{Rect, apply, levelling};
pub(crate) use boxes::View;
use drafts::{Draft, Drafts};
use lines::Line;
use notes::{Kind, Note};
pub(super) use notes::{nearest, rect_of};
use tables::{Rules, Table};

/// Text on one line with no wide gap in it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Run {
    pub text: String,
    pub rect: Rect,
    pub size: f32,
    pub style: Style,
    pub is_pale: bool,
    /// Its place in the order of drawing, or for recognised text the number of its line.
    pub order: usize,
}

impl Run {
    /// Whether it shares a side or its centre with another.
    fn lines_up_with(&self, other: &Self) -> bool {
        let (left, right) = (other.rect.left - self.rect.left, other.rect.right - self.rect.right);
        [left, right, left.midpoint(right)].iter().any(|offset| offset.abs() < 0.4 * self.size)
    }
}

/// A part of a page that has a place of its own in the reading order.
#[derive(Debug)]
enum Part {
    Line(Line),
    Table(Table),
    /// What a vision model wrote.
    Blocks(Vec<Block>),
}

/// The text of a page that runs in one direction, turned level.
#[derive(Default)]
struct Layer {
    angle: i16,
    bounds: Rect,
    runs: Vec<Run>,
    rules: Rules,
    /// Ruled tables and figures, each with the place that it fills.
    insets: Vec<(Rect, Vec<Part>)>,
}

impl Layer {
    fn typeset(angle: i16, mut glyphs: Vec<Glyph>, drawing: &Drawing) -> Self {
        let turn = levelling(angle);
        glyphs.iter_mut().for_each(|glyph| glyph.origin = apply(&turn, glyph.origin));
        let rules = drawing.rules.iter().filter(|_| angle % 90 == 0);
        let mut rules: Vec<Rect> = rules.map(|rule| rule.transformed(&turn)).collect();
        strikes::mark(&mut glyphs, &mut rules);
        let rules = Rules::new(rules.into_iter());
        let runs = ticks::join_to_labels(runs::from_glyphs(glyphs, &rules), &rules);
        let bounds = drawing.bounds.transformed(&turn);
        let mut layer = Self { angle, bounds, runs, rules, insets: Vec::new() };
        watermarks::remove_tiles(&mut layer, drawing.bounds);
        layer
    }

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
    /// Whether OCR lost or mixed up a part of a table.
    pub has_garbled_table: bool,
    has_pictures: bool,
    /// Blocks without a position.
    appendix: Vec<Block>,
    /// Each with its place in fractions of the page.
    comments: Vec<(Rect, String)>,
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
        let mut layers: Vec<Layer> = directions
            .into_iter()
            .map(|(angle, glyphs)| Layer::typeset(angle, glyphs, drawing))
            .collect();
        for index in 0..layers.len() {
            if let [layer, lesser @ ..] = &mut layers[index..] {
                tables::take_tables(layer, lesser);
            }
        }
        layers.retain(|layer| !layer.is_empty());
        let view = View::new(drawing.bounds, drawing.rotation);
        let comments = drawing
            .comments
            .iter()
            .map(|(place, text)| (view.fractions(*place), text.clone()))
            .collect();
        Self {
            view,
            layers,
            comments,
            has_pictures: !drawing.pictures.is_empty(),
            ..Self::default()
        }
    }

    /// Drops the stray signs that are left of text in a font that cannot be decoded.
    pub(super) fn drop_scraps(&mut self) {
        for layer in &mut self.layers {
            layer.runs.retain(|run| run.text.contains(char::is_alphanumeric));
            let has_words = |part: &Part| matches!(part, Part::Table(table) if table.has_words());
            layer.insets.retain(|(_, parts)| parts.iter().any(has_words));
        }
        self.layers.retain(|layer| !layer.is_empty());
    }

    /// A page that a vision model or a layout server wrote out.
    pub fn transcribed(blocks: Vec<Block>) -> Self {
        Self { appendix: blocks, ..Self::default() }
    }

    /// Takes the text that OCR read in place of its own.
    pub(super) fn replace_text(&mut self, recognised: Self) {
        *self = Self { comments: std::mem::take(&mut self.comments), ..recognised };
    }

    /// Its runs of text, each with its place.
    pub(super) fn texts(&self) -> impl Iterator<Item = (Rect, &str)> {
        self.layers.iter().filter(|_| !self.recognised).flat_map(|layer| {
            let turn = levelling(-layer.angle);
            layer.runs.iter().map(move |run| (run.rect.transformed(&turn), run.text.as_str()))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty() && self.appendix.is_empty()
    }

    /// Adds the description of a figure, to be read where the figure stands.
    pub(super) fn add_figure(&mut self, place: Rect, description: Vec<Block>) {
        match self.layers.first_mut().filter(|_| !self.recognised) {
            Some(layer) => layer.insets.push((
                place.transformed(&levelling(layer.angle)),
                vec![Part::Blocks(description)],
            )),
            None => self.add_description(description),
        }
    }

    /// Adds a description, to be read after the page's text.
    pub fn add_description(&mut self, description: Vec<Block>) {
        self.appendix.extend(description);
    }

    fn comments(&self) -> impl Iterator<Item = Note> {
        self.comments.iter().map(|(place, text)| Note {
            kind: Kind::Comment,
            text: text.clone(),
            page: self.number,
            place: View::of_fractions(self.view.page).text_box(*place, std::slice::from_ref(text)),
        })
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
                columns.push((view, layer.in_recognised_order()));
            } else {
                let ordered = columns::in_reading_order(layer.runs, layer.insets, &layer.rules);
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

/// Turns the pages of one document into blocks. `outline` holds its bookmarks with their depths.
pub(crate) fn blocks(mut pages: Vec<Page>, outline: &[(String, u8)]) -> Vec<Block> {
    pages.iter_mut().for_each(|page| page.view.page = page.number.unwrap_or(1));
    let typeset = BodyType::of(pages.iter().filter(|page| !page.recognised).flat_map(Page::runs));
    let bodies: Vec<_> =
        pages.iter().map(|p| if p.recognised { BodyType::of(p.runs()) } else { typeset }).collect();
    let mut notes = margins::take_running_text(&mut pages, &bodies);
    notes.extend(pages.iter().flat_map(Page::comments));
    let compounds =
        Compounds::among(pages.iter().flat_map(Page::runs).map(|run| run.text.as_str()));

    let mut drafts = Drafts::default();
    for (page, body) in pages.into_iter().zip(bodies) {
        drafts.add_page(page, body, &compounds);
    }
    notes::insert(headings::classify(drafts.all, outline), notes)
}
