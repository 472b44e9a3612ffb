//! Pictures of pages, for OCR, vision models and people.

use image::{DynamicImage, RgbaImage};
use lorebase_document::{Options, PageFault};
use pdf_oxide::rendering::{RenderOptions, render_page};

use super::content::Interpreter;
use super::drawing::Drawing;
use super::file::File;
use super::geometry::{Rect, levelling};
use super::surviving;

/// Enough for A3 at 300 dots an inch. A larger page is drawn more coarsely.
const MOST_PIXELS: u64 = 18_000_000;

/// A scan is drawn at its own resolution where that will do, since more pixels only slow OCR down.
pub(super) fn dpi_for_ocr(drawing: &Drawing) -> u32 {
    if drawing.pictured_share() < 0.5 || !drawing.dpi.is_normal() {
        return 300;
    }
    // Some scanners make up the page's size, so the bounds are the pixels along A4 at 170 and 300 dots an inch.
    let inches = drawing.bounds.width().max(drawing.bounds.height()) / 72.0;
    drawing.dpi.max((2000.0 / inches).min(200.0)).min((3500.0 / inches).max(300.0)).round().max(1.0)
        as u32
}

/// Draws the page with the given index as a viewer shows it.
pub(super) fn picture_of(file: &File, index: usize, dpi: u32) -> Option<DynamicImage> {
    let mut options = RenderOptions::with_dpi(dpi).as_raw();
    options.max_output_pixels = MOST_PIXELS;
    let drawn = surviving(|| render_page(&file.document, index, &options).ok())??;
    Some(
        DynamicImage::from(RgbaImage::from_raw(drawn.width, drawn.height, drawn.data)?)
            .into_rgb8()
            .into(),
    )
}

/// Draws page `number` of a file about `width` pixels across.
pub(crate) fn page(
    bytes: &[u8],
    options: &Options,
    number: u32,
    width: u32,
) -> Result<DynamicImage, PageFault> {
    let file = surviving(|| File::open(bytes, options)).transpose()?.flatten();
    let file = file.ok_or(PageFault::Damaged)?;
    let pages = surviving(|| file.pages(options.limits.pages as usize)).unwrap_or_default();
    let (before, page) = match pages.split_at_checked((number as usize).wrapping_sub(1)) {
        Some((before, [Some(page), ..])) => (before, page),
        Some((_, [None, ..])) => return Err(PageFault::Damaged),
        _ => return Err(PageFault::NoSuchPage { pages: pages.len() as u32 }),
    };
    if let Some(drawing) = surviving(|| Interpreter::new(&file).draw(page)).transpose()? {
        crate::picture::check_pixels(drawing.most_pixels, &options.limits)?;
    }
    let shown = page.bounds().map(|bounds| bounds.transformed(&levelling(-page.rotation)));
    let inches = shown.map_or(8.5, |shown| shown.width() / 72.0);
    // `pdf_oxide` does not count lost pages.
    let index = before.iter().flatten().count();
    picture_of(&file, index, ((width as f32 / inches) as u32).max(1)).ok_or(PageFault::Damaged)
}

/// Cuts a part, which is given in fractions, out of a picture.
pub(crate) fn cut_out(picture: &DynamicImage, part: Rect) -> Option<DynamicImage> {
    let across = |share: f32| (share * picture.width() as f32).round() as u32;
    let down = |share: f32| (share * picture.height() as f32).round() as u32;
    let cut = picture.crop_imm(
        across(part.left),
        down(part.top),
        across(part.width()),
        down(part.height()),
    );
    (cut.width() > 0 && cut.height() > 0).then_some(cut)
}
