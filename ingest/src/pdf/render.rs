//! Pictures of pages, for OCR and vision models.

use image::{DynamicImage, RgbaImage};
use pdf_oxide::rendering::{RenderOptions, render_page};

use super::file::{File, PageObject};
use super::geometry::{Rect, levelling};
use super::surviving;

/// Enough for A3 at 300 dots an inch. A larger page is drawn more coarsely.
const MOST_PIXELS: u64 = 18_000_000;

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
