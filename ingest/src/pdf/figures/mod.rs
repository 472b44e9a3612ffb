//! Keeps the figures of a PDF, each with its caption and the block that it belongs to.
//!
//! Pages are only noted as they are read, since it takes all of them to tell a logo, and their blocks to find a caption.

mod describe;
mod embedded;
mod places;

use std::collections::HashMap;

use image::DynamicImage;
use lorebase_document::{Block, Content, Failure, Figure, Host, Limits};

use super::drawing::Drawing;
use super::file::File;
use super::geometry::Rect;
use super::layout::script::is_figure_caption;
use super::layout::{self, Page, View};
use super::{render, surviving};
use crate::picture::{check_pixels, keep_figure};
use places::{Candidate, Likeness};

const MOST_FIGURES_ON_A_PAGE: usize = 8;
const MOST_FIGURES: usize = 2_000;
/// Drawing a page takes far longer than decoding a picture.
const MOST_DRAWN_PAGES: usize = 100;
const MOST_CLIPS: usize = 500;
const MOST_PAINTS: usize = 5_000;
const DRAWING_DPI: u32 = 100;
/// As shares of the page's height.
const MARGIN: f32 = 0.12;
const FARTHEST_CAPTION: f32 = 0.07;

#[derive(Default)]
pub(super) struct Figures {
    pages: Vec<Sheet>,
}

/// A page that may have figures.
struct Sheet {
    number: u32,
    /// As `pdf_oxide` counts pages.
    index: usize,
    view: View,
    rotation: i16,
    most_pixels: u64,
    /// Whether it would take too long to draw.
    is_intricate: bool,
    candidates: Vec<Candidate>,
}

impl Figures {
    pub fn note(&mut self, number: u32, index: usize, drawing: &Drawing, page: &Page) {
        let candidates = places::find(drawing, page);
        if !candidates.is_empty() {
            let Drawing { bounds, rotation, most_pixels, .. } = *drawing;
            let view = View::new(bounds, rotation);
            let is_intricate = drawing.clips > MOST_CLIPS || drawing.paints.len() > MOST_PAINTS;
            self.pages.push(Sheet {
                number,
                index,
                view,
                rotation,
                most_pixels,
                is_intricate,
                candidates,
            });
        }
    }

    /// Hands the figures to the host, and names them in their blocks. One that cannot be had is passed over.
    pub fn keep(
        &self,
        file: &File,
        blocks: &mut [Block],
        limits: &Limits,
        host: &mut dyn Host,
    ) -> Result<(), Failure> {
        let mut repeats = HashMap::new();
        for candidate in self.pages.iter().flat_map(|sheet| &sheet.candidates) {
            *repeats.entry(candidate.likeness()).or_default() += 1;
        }
        let mut keeper = Keeper { file, host, repeats, drawn: None, drawn_pages: 0, taken: 0 };
        let mut sheets =
            self.pages.iter().filter(|sheet| check_pixels(sheet.most_pixels, limits).is_ok());
        sheets.try_for_each(|sheet| keeper.keep_page(sheet, blocks))
    }
}

struct Keeper<'a> {
    file: &'a File,
    host: &'a mut dyn Host,
    /// How often each figure stands at the same place.
    repeats: HashMap<Likeness, usize>,
    /// The page that was drawn last, by its number.
    drawn: Option<(u32, Option<DynamicImage>)>,
    drawn_pages: usize,
    taken: usize,
}

impl Keeper<'_> {
    /// Takes the blocks of the whole file, which has at least one.
    fn keep_page(&mut self, sheet: &Sheet, blocks: &mut [Block]) -> Result<(), Failure> {
        let page = Some(sheet.number);
        let start = blocks.partition_point(|block| block.place.page < page);
        let end =
            start + blocks[start..].iter().take_while(|block| block.place.page <= page).count();
        for candidate in &sheet.candidates {
            let (place, on_page) = (sheet.view.fractions(candidate.rect), &blocks[start..end]);
            let caption = caption_of(place, on_page);
            let is_logo = self.repeats[&candidate.likeness()] > 1
                || place.bottom < MARGIN
                || place.top > 1.0 - MARGIN;
            if caption.is_none() && (is_logo || candidate.needs_caption)
                || self.taken >= MOST_FIGURES
            {
                continue;
            }
            self.taken += 1;
            let Some(picture) = self.picture(sheet, candidate) else { continue };
            let figure = Figure {
                caption: caption.map(|index| on_page[index].content.texts().concat()),
                page,
            };
            let owner = caption.or_else(|| layout::nearest(on_page, place));
            let owner = owner.map_or(start.saturating_sub(1), |index| start + index);
            blocks[owner].place.figures.extend(keep_figure(self.host, &picture, &figure)?);
        }
        Ok(())
    }

    fn picture(&mut self, sheet: &Sheet, candidate: &Candidate) -> Option<DynamicImage> {
        let decode = |image| {
            surviving(|| embedded::shown(self.file, image, candidate.rect, sheet.rotation))?
        };
        if let Some(picture) = candidate.image.and_then(decode) {
            return Some(picture);
        }
        let is_drawn = self.drawn.as_ref().is_some_and(|(number, _)| *number == sheet.number);
        if !is_drawn {
            if sheet.is_intricate || self.drawn_pages >= MOST_DRAWN_PAGES {
                return None;
            }
            self.drawn_pages += 1;
            self.drawn =
                Some((sheet.number, render::picture_of(self.file, sheet.index, DRAWING_DPI)));
        }
        render::cut_out(self.drawn.as_ref()?.1.as_ref()?, sheet.view.fractions(candidate.rect))
    }
}

/// The index of the caption that stands nearest under a place, or else over it.
fn caption_of(place: Rect, blocks: &[Block]) -> Option<usize> {
    let distance = |block: &Block| {
        let (Content::Paragraph { text } | Content::Heading { text, .. }) = &block.content else {
            return None;
        };
        let lines = block.place.boxes.iter().map(layout::rect_of).reduce(Rect::union)?;
        let (across, down) = lines.gaps_to(place);
        let is_above = lines.centre().1 < place.centre().1;
        (across < 0.15 && down < FARTHEST_CAPTION && is_figure_caption(text))
            .then_some(across + down + if is_above { 0.02 } else { 0.0 })
    };
    let captions =
        blocks.iter().enumerate().filter_map(|(index, block)| Some((index, distance(block)?)));
    captions.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
