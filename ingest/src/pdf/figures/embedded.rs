//! Decodes a picture of a PDF, and makes it look as it does on the page.

use image::imageops::FilterType;
use image::{DynamicImage, RgbaImage};
use pdf_oxide::extractors::images::extract_image_from_xobject_at;
use pdf_oxide::object::{Object, ObjectRef};

use crate::pdf::drawing::Image;
use crate::pdf::file::{File, entry, number};
use crate::pdf::geometry::{Rect, levelling};
use crate::pdf::layout::View;
use crate::pdf::render;

/// Larger pictures would take too much of the parser's memory for the sake of a figure.
const MOST_PIXELS: f32 = 40e6;
/// Formats that can be decoded in part are asked for no more than this.
const ENOUGH: (u32, u32) = (1600, 1600);

/// Gives the `part` of it that shows, or `None` where it takes drawing the page to tell how it looks.
pub(super) fn shown(file: &File, image: Image, part: Rect, rotation: i16) -> Option<DynamicImage> {
    let object = file.resolve(&Object::Reference(image.id));
    if entry(&object, "Mask").is_some_and(|mask| mask.as_array().is_none()) {
        return None;
    }
    let mut picture = decoded(file, image.id)?;
    if let Some(mask) = entry(&object, "SMask").and_then(Object::as_reference) {
        picture = masked(picture, decoded(file, mask)?).into();
    }

    let turn = levelling(-rotation);
    let placed = image.to_page.multiply(&turn);
    let is_level = |along: f32, across: f32| across.abs() < 0.01 * along.abs();
    // The first row of pixels is at the top of the unit square, where `y` is 1.
    let (flips_across, flips_down) = if is_level(placed.a, placed.b) && is_level(placed.d, placed.c)
    {
        (placed.a < 0.0, placed.d > 0.0)
    } else if is_level(placed.b, placed.a) && is_level(placed.c, placed.d) {
        picture = picture.rotate90();
        (placed.c < 0.0, placed.b < 0.0)
    } else {
        return None;
    };
    if flips_across {
        picture = picture.fliph();
    }
    if flips_down {
        picture = picture.flipv();
    }

    let (whole, part) =
        (Rect::between((0.0, 0.0), (1.0, 1.0)).transformed(&placed), part.transformed(&turn));
    render::cut_out(&picture, View::new(whole, 0).fractions(part))
}

fn decoded(file: &File, id: ObjectRef) -> Option<DynamicImage> {
    let object = file.resolve(&Object::Reference(id));
    let side = |key| number(&file.get(&object, key)).unwrap_or(0.0);
    if side("Width") * side("Height") > MOST_PIXELS {
        return None;
    }
    let image =
        extract_image_from_xobject_at(Some(&file.document), &object, Some(id), None, Some(ENOUGH));
    image.ok()?.to_dynamic_image().ok()
}

fn masked(picture: DynamicImage, mut mask: DynamicImage) -> RgbaImage {
    let mut picture = picture.into_rgba8();
    if (mask.width(), mask.height()) != picture.dimensions() {
        mask = mask.resize_exact(picture.width(), picture.height(), FilterType::Nearest);
    }
    picture
        .pixels_mut()
        .zip(mask.into_luma8().iter())
        .for_each(|(pixel, alpha)| pixel.0[3] = *alpha);
    picture
}
