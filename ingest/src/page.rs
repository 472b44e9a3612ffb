//! Draws a page for a person to look at.

use lorebase_document::{Options, PageFault};

use crate::kind::{self, Kind};
use crate::{pdf, picture};

/// Page `number` of a PDF or a picture file, as a PNG or JPEG of at most `width` pixels across.
pub fn draw_page(
    bytes: &[u8],
    options: &Options,
    number: u32,
    width: u32,
) -> Result<Vec<u8>, PageFault> {
    let mut page = match kind::detect(bytes, &options.name) {
        Ok(Kind::Pdf) => pdf::render::page(bytes, options, number, width)?,
        Ok(Kind::Picture) => picture::page(bytes, number, &options.limits)?,
        _ => return Err(PageFault::NoPages),
    };
    if page.width() > width {
        page = page.thumbnail(width, u32::MAX);
    }
    picture::encode(&page).ok_or(PageFault::Damaged)
}
