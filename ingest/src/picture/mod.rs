//! Reads PNG, JPEG, TIFF, BMP, GIF and WebP files by OCR.

mod figure;

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};
use lorebase_document::{
    Extracted, Failure, FailureCode, Host, Limits, Options, PageFault, Warning,
};

use crate::ocr::{self, Recogniser};
use crate::pdf::layout::{self, Page};
pub(crate) use figure::{encode, keep_encoded_figure, keep_figure};

pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    host: &mut dyn Host,
) -> Result<Extracted, Failure> {
    let (format, headers, cut_short) = pages_of(bytes, &options.limits)?;
    let open = |header: &[u8]| page_decoder(bytes, header, format, &options.limits);
    // The cheap checks come first, so that no OCR is spent on a file that will be refused.
    open(&headers[0])?;
    if let Some(failure) =
        headers.iter().filter_map(|h| open(h).err()).find(|f| f.code == FailureCode::TooLarge)
    {
        return Err(failure);
    }
    let recogniser = Recogniser::new(options.ocr);
    let needs_ocr =
        format!("the text in a picture can only be read by OCR; {}", recogniser.remedy());
    if !recogniser.is_available() && !options.describe_figures {
        return Err(Failure::new(FailureCode::NeedsOcr, needs_ocr));
    }

    let paged = headers.len() > 1 || cut_short;
    let (mut pages, mut lost) = (Vec::new(), Vec::new());
    let mut failure = Failure::new(FailureCode::Empty, ocr::found_nothing_on("the picture"));
    for (number, header) in (1..).zip(&headers) {
        match open(header).and_then(decode) {
            Ok(picture) => {
                let mut page = Page::default();
                if recogniser.is_available() {
                    page = recogniser.read(&picture, number, host)?.unwrap_or_else(|| {
                        failure =
                            Failure::new(FailureCode::Unreadable, ocr::failed_on("the picture"));
                        lost.push(number);
                        Page::default()
                    });
                }
                if options.describe_figures && (!paged || page.is_empty()) {
                    page.add_description(ocr::describe(&picture, host)?);
                }
                page.number = paged.then_some(number);
                pages.push(page);
            }
            Err(cause) => {
                failure = cause;
                lost.push(number);
            }
        }
        host.progress(number, headers.len() as u32);
    }
    if cut_short {
        failure = damaged();
        lost.push(headers.len() as u32 + 1);
    }

    let garbled = pages.iter().filter(|page| page.has_garbled_table);
    let garbled: Vec<Option<u32>> = garbled.map(|page| page.number).collect();
    let blocks = layout::blocks(pages, &[]);
    if blocks.is_empty() {
        return Err(failure);
    }
    let warning = |code: &str, message, pages| Warning {
        code: code.into(),
        message,
        pages: if paged { pages } else { vec![] },
    };
    let mut warnings = Vec::new();
    if !lost.is_empty() {
        warnings.push(warning("unreadable", failure.message, lost));
    }
    if !recogniser.is_available() {
        warnings.push(warning("needs_ocr", needs_ocr, (1..=headers.len() as u32).collect()));
    }
    if !garbled.is_empty() {
        warnings.push(ocr::garbled_table("the picture", garbled.into_iter().flatten().collect()));
    }
    Ok(Extracted { blocks, warnings, ..Extracted::default() })
}

/// Page `number` of a picture file as a viewer shows it.
pub(crate) fn page(bytes: &[u8], number: u32, limits: &Limits) -> Result<DynamicImage, PageFault> {
    let (format, headers, _) = pages_of(bytes, limits)?;
    let header = headers
        .get((number as usize).wrapping_sub(1))
        .ok_or(PageFault::NoSuchPage { pages: headers.len() as u32 })?;
    Ok(page_decoder(bytes, header, format, limits).and_then(decode)?)
}

/// The file's format, a header for each of its pages, and whether it is cut short.
fn pages_of(bytes: &[u8], limits: &Limits) -> Result<(ImageFormat, Vec<Vec<u8>>, bool), Failure> {
    let format = image::guess_format(bytes).map_err(|_| damaged())?;
    let (headers, cut_short) = match format {
        ImageFormat::Tiff => tiff_headers(bytes, limits)?,
        _ => (vec![Vec::new()], false),
    };
    Ok((format, headers, cut_short))
}

fn page_decoder<'a>(
    bytes: &'a [u8],
    header: &[u8],
    format: ImageFormat,
    limits: &'a Limits,
) -> Result<impl ImageDecoder + use<'a>, Failure> {
    let file = Reheaded { header: header.to_vec(), file: Cursor::new(bytes) };
    decoder(BufReader::new(file), format, limits)
}

pub(crate) fn check_pixels(pixels: u64, limits: &Limits) -> Result<(), Failure> {
    if pixels <= u64::from(limits.megapixels) * 1_000_000 {
        return Ok(());
    }
    let most = limits.megapixels;
    let message = format!(
        "a picture has more than {most} million pixels; scale it down or raise `limits.megapixels`"
    );
    Err(Failure::new(FailureCode::TooLarge, message))
}

fn damaged() -> Failure {
    Failure::new(
        FailureCode::Unreadable,
        "the picture is damaged or cut short; download or save it again",
    )
}

fn failure_of(error: ImageError) -> Failure {
    match error {
        ImageError::Limits(_) => Failure::new(
            FailureCode::TooLarge,
            "the picture takes too much memory to unpack; scale it down",
        ),
        ImageError::Unsupported(_) => Failure::new(
            FailureCode::UnsupportedFormat,
            "the picture uses a compression or colour type that cannot be read; save it as PNG or PDF",
        ),
        _ => damaged(),
    }
}

/// Reads no more than a picture's header.
fn decoder<'a>(
    bytes: impl BufRead + Seek + 'a,
    format: ImageFormat,
    limits: &Limits,
) -> Result<impl ImageDecoder + 'a, Failure> {
    let mut reader = ImageReader::with_format(bytes, format);
    let mut memory = image::Limits::default();
    memory.max_alloc = memory.max_alloc.max(Some(u64::from(limits.megapixels) * 8_000_000));
    reader.limits(memory);
    let decoder = reader.into_decoder().map_err(failure_of)?;
    let (width, height) = decoder.dimensions();
    check_pixels(u64::from(width) * u64::from(height), limits)?;
    Ok(decoder)
}

/// The picture as a viewer shows it: turned as the camera noted, and on white where it is transparent.
fn decode(mut decoder: impl ImageDecoder) -> Result<DynamicImage, Failure> {
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(failure_of)?;
    picture.apply_orientation(orientation);
    Ok(on_white(picture))
}

/// Gives eight bits of red, green and blue.
fn on_white(picture: DynamicImage) -> DynamicImage {
    if !picture.has_alpha() {
        return picture.into_rgb8().into();
    }
    let picture = picture.into_rgba8();
    let flattened = RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0;
        Rgb([red, green, blue]
            .map(|value| 255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8))
    });
    flattened.into()
}

/// For each page of a TIFF, a file header that names it as the first; and whether the chain of pages breaks off.
///
/// `image` decodes only a TIFF's first page, but knows its colour types, which `tiff` leaves to the caller.
fn tiff_headers(bytes: &[u8], limits: &Limits) -> Result<(Vec<Vec<u8>>, bool), Failure> {
    let mut tiff = tiff::decoder::Decoder::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    let (mut headers, mut seen) = (Vec::new(), HashSet::new());
    while let Some(offset) =
        tiff.ifd_pointer().map(|pointer| pointer.0).filter(|offset| seen.insert(*offset))
    {
        headers.push(match bytes {
            [b'I', b'I', 42, 0, ..] => [&bytes[..4], &(offset as u32).to_le_bytes()].concat(),
            [b'M', b'M', 0, 42, ..] => [&bytes[..4], &(offset as u32).to_be_bytes()].concat(),
            _ => return Err(damaged()),
        });
        if headers.len() > limits.pages as usize {
            let message = format!(
                "the TIFF has more than {} pages; split it or raise `limits.pages`",
                limits.pages
            );
            return Err(Failure::new(FailureCode::TooLarge, message));
        }
        if !tiff.more_images() {
            return Ok((headers, false));
        }
        if tiff.next_image().is_err() {
            break;
        }
    }
    if headers.is_empty() { Err(damaged()) } else { Ok((headers, true)) }
}

/// A file with its first bytes replaced, which spares a copy of the whole for each page.
struct Reheaded<'a> {
    header: Vec<u8>,
    file: Cursor<&'a [u8]>,
}

impl Read for Reheaded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let header = self.header.get(self.file.position() as usize..).unwrap_or_default();
        let length = self.file.read(buffer)?;
        buffer.iter_mut().zip(header).for_each(|(byte, replacement)| *byte = *replacement);
        Ok(length)
    }
}

impl Seek for Reheaded<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
