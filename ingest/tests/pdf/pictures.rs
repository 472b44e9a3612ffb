//! Picture files.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageEncoder, ImageFormat, RgbaImage};
use lorebase_document::{FailureCode, ImageTask, Limits, Ocr, Options};
use lorebase_ingest::extract;
use tiff::encoder::{TiffEncoder, colortype};

use crate::make::{encoded, grey};
use crate::support::{Recorder, attempt, blocks, pages, warnings, with};

/// The picture that a vision model is shown for a file.
fn shown(bytes: &[u8]) -> DynamicImage {
    let mut host = Recorder::replying("No mooring.");
    let extracted = extract(bytes, &with(Ocr::Vision), &mut host).unwrap();
    assert_eq!(blocks(&extracted), ["No mooring."]);
    assert_eq!(extracted.blocks[0].place.page, None);
    host.shown.remove(0).1
}

fn tiff(widths: &[u32]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    for &width in widths {
        encoder.write_image::<colortype::Gray8>(width, 10, &grey(width, 10, 200)).unwrap();
    }
    bytes.into_inner()
}

#[test]
fn every_format_is_read_by_ocr_and_needs_it() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Tiff, WebP};
    for format in [Png, Jpeg, Tiff, Bmp, Gif, WebP] {
        let bytes = encoded(DynamicImage::from(grey(30, 20, 200)).into_rgb8(), format);
        assert_eq!(shown(&bytes).width(), 30, "{format:?}");
        assert_eq!(
            attempt(&bytes, &with(Ocr::Off)).unwrap_err().code,
            FailureCode::NeedsOcr,
            "{format:?}"
        );
    }
}

#[test]
fn each_page_of_a_tiff_is_read() {
    let mut host = Recorder::replying("No mooring.");
    let extracted = extract(&tiff(&[10, 20, 30]), &with(Ocr::Vision), &mut host).unwrap();
    assert_eq!(pages(&extracted), [1, 2, 3]);
    assert_eq!(
        host.shown.iter().map(|(_, picture)| picture.width()).collect::<Vec<_>>(),
        [10, 20, 30]
    );
    assert_eq!(host.progress, [(1, 3), (2, 3), (3, 3)]);
}

#[test]
fn a_tiff_that_is_cut_short_says_so() {
    let bytes = tiff(&[10, 20, 300]);
    let extracted = extract(
        &bytes[..bytes.len() - 1_000],
        &with(Ocr::Vision),
        &mut Recorder::replying("Text."),
    )
    .unwrap();
    assert_eq!(pages(&extracted), [1, 2]);
    assert_eq!(warnings(&extracted), [("unreadable", &[3][..])]);
}

#[test]
fn a_photograph_is_turned_as_the_camera_noted() {
    let turn_right = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(turn_right.into()).unwrap();
    grey(30, 20, 200).write_with_encoder(encoder).unwrap();
    assert_eq!(shown(&bytes).height(), 30);
}

#[test]
fn what_is_transparent_is_white() {
    assert_eq!(shown(&encoded(RgbaImage::new(4, 4), ImageFormat::Png)).to_luma8(), grey(4, 4, 255));
}

#[test]
fn limits_are_checked_before_any_ocr() {
    let options = Options {
        limits: Limits { megapixels: 1, pages: 2, ..Limits::default() },
        ..with(Ocr::Vision)
    };
    for bytes in
        [encoded(grey(1100, 1000, 0), ImageFormat::Bmp), tiff(&[10, 100_001]), tiff(&[10, 10, 10])]
    {
        let mut host = Recorder::default();
        assert_eq!(extract(&bytes, &options, &mut host).unwrap_err().code, FailureCode::TooLarge);
        assert!(host.shown.is_empty());
    }
}

#[test]
fn a_broken_picture_is_unreadable_and_a_wordless_one_is_empty() {
    let bytes = encoded(grey(300, 200, 200), ImageFormat::Png);
    assert_eq!(
        attempt(&bytes[..bytes.len() / 2], &with(Ocr::Vision)).unwrap_err().code,
        FailureCode::Unreadable
    );
    assert_eq!(attempt(&bytes, &with(Ocr::Vision)).unwrap_err().code, FailureCode::Empty);
}

#[test]
fn a_picture_is_described_when_figures_are() {
    let mut host = Recorder::replying("A grey sea.");
    let options = Options { describe_figures: true, ..with(Ocr::Off) };
    let extracted =
        extract(&encoded(grey(30, 20, 200), ImageFormat::Png), &options, &mut host).unwrap();
    assert_eq!(
        (blocks(&extracted), host.shown[0].0),
        (vec!["A grey sea.".into()], ImageTask::Describe)
    );
    assert_eq!(warnings(&extracted), [("needs_ocr", &[][..])]);
}
