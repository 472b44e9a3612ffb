//! Hands the pictures among a document's text to the host.
//!
//! Each is decoded and encoded anew, so that what is served later holds pixels and nothing else.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat};
use lorebase_document::{Failure, Figure, Host, Limits};

use super::{decode, decoder, on_white};

/// In pixels. Anything narrower or lower is an icon, a bullet or a rule.
const SHORTEST_SIDE: u32 = 48;
const LONGEST_SIDE: u32 = 1600;

/// Gives the figure's number, or `None` for an icon or where the host keeps no figures.
pub(crate) fn keep_figure(
    host: &mut dyn Host,
    image: &DynamicImage,
    figure: &Figure,
) -> Result<Option<u32>, Failure> {
    if image.width().min(image.height()) < SHORTEST_SIDE {
        return Ok(None);
    }
    let fitting = match image.width().max(image.height()) {
        ..=LONGEST_SIDE => image.clone(),
        _ => image.thumbnail(LONGEST_SIDE, LONGEST_SIDE),
    };
    encode(&on_white(fitting)).map_or(Ok(None), |encoded| host.figure(figure, &encoded))
}

/// Takes red, green and blue, and gives a PNG or a JPEG, whichever suits them.
pub(crate) fn encode(picture: &DynamicImage) -> Option<Vec<u8>> {
    let format = if is_line_art(picture) { ImageFormat::Png } else { ImageFormat::Jpeg };
    let mut encoded = Cursor::new(Vec::new());
    picture.write_to(&mut encoded, format).ok()?;
    Some(encoded.into_inner())
}

/// Takes a picture file. One that cannot be decoded, or is past the limits, gives `None`.
pub(crate) fn keep_encoded_figure(
    host: &mut dyn Host,
    bytes: &[u8],
    figure: &Figure,
    limits: &Limits,
) -> Result<Option<u32>, Failure> {
    let Ok(format) = image::guess_format(bytes) else { return Ok(None) };
    match decoder(Cursor::new(bytes), format, limits).and_then(decode) {
        Ok(image) => keep_figure(host, &image, figure),
        Err(_) => Ok(None),
    }
}

/// Whether most pixels are like the next, as in a chart or a screenshot, which JPEG would blur.
fn is_line_art(picture: &DynamicImage) -> bool {
    let pixels = picture.as_bytes().as_chunks::<3>().0;
    let pairs = pixels.windows(2).step_by(101);
    pairs.clone().filter(|pair| pair[0] == pair[1]).count() * 3 > pairs.count() * 2
}
