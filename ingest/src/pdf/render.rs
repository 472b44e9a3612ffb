//! Pictures of pages, for OCR and vision models.

use image::{DynamicImage, RgbaImage};
use pdf_oxide::rendering::{RenderOptions, render_page};

use super::drawing::Drawing;
use super::file::{File, PageObject};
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

/// Cuts a part of a page out of its picture.
pub(super) fn cut_out(
    picture: &DynamicImage,
    page: &PageObject,
    part: Rect,
) -> Option<DynamicImage> {
    let turn = levelling(-page.rotation);
    let (whole, part) = (page.bounds()?.transformed(&turn), part.transformed(&turn));
    let pixels = |points: f32| (points * picture.width() as f32 / whole.width()) as u32;
    let (x, y) = (pixels(part.left - whole.left), pixels(part.top - whole.top));
    let cut = picture.crop_imm(x, y, pixels(part.width()), pixels(part.height()));
    (cut.width() > 0 && cut.height() > 0).then_some(cut)
}
