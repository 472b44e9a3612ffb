//! Real OCR. Besides Tesseract and its languages, these tests need fonts to print with: on Debian,
//! `fonts-dejavu-core` and `fonts-wqy-microhei`.

use image::{GrayImage, ImageFormat, imageops};
use lorebase_document::{Extracted, Ocr};
use pdf_oxide::PdfDocument;
use pdf_oxide::rendering::{RenderOptions, render_page};

use crate::make::{CHINESE, PLAIN, Pdf, encoded, set, text};
use crate::support::{attempt, blocks, pages, with};

const SIZE: (f32, f32) = (280.0, 70.0);
const NOTICE: [&str; 2] = ["The ferry leaves the north pier at seven", "and is back at night."];

fn printed(font: &str, [first, second]: [&str; 2]) -> GrayImage {
    let mut pdf = Pdf::new();
    pdf.size = SIZE;
    pdf.page(&(set(font, 10.0, 15.0, 40.0, first) + &set(font, 10.0, 15.0, 25.0, second)));
    let page = render_page(
        &PdfDocument::from_bytes(pdf.bytes()).unwrap(),
        0,
        &RenderOptions::with_dpi(250),
    )
    .unwrap();
    image::load_from_memory(&page.data).unwrap().into_luma8()
}

fn recognised(bytes: &[u8]) -> Extracted {
    attempt(bytes, &with(Ocr::Tesseract)).unwrap()
}

#[test]
#[ignore = "needs Tesseract"]
fn a_scanned_page_is_read_beside_a_typed_one() {
    let mut pdf = Pdf::new();
    pdf.size = SIZE;
    let scan = pdf.scan(&printed(PLAIN, NOTICE));
    pdf.page(&text(20.0, 35.0, "Typed."));
    pdf.page(&scan);
    let extracted = recognised(&pdf.bytes());
    assert_eq!(blocks(&extracted), ["Typed.".into(), NOTICE.join(" ")]);
    assert_eq!((pages(&extracted), extracted.warnings.len()), (vec![1, 2], 0));
}

#[test]
#[ignore = "needs Tesseract"]
fn a_turned_picture_is_set_upright() {
    let upright = printed(PLAIN, NOTICE);
    for turned in
        [imageops::rotate90(&upright), imageops::rotate180(&upright), imageops::rotate270(&upright)]
    {
        assert_eq!(blocks(&recognised(&encoded(turned, ImageFormat::Png))), [NOTICE.join(" ")]);
    }
}

#[test]
#[ignore = "needs Tesseract"]
fn chinese_keeps_its_script_and_gains_no_spaces() {
    let simplified = ["我们的员工请假需要提前三天向经理", "申请并且说明时间"];
    let traditional = ["我們的員工請假需要提前三天向經理", "申請並且說明時間"];
    for (lines, phrase) in [(simplified, "员工请假需要"), (traditional, "員工請假需要")]
    {
        let read =
            blocks(&recognised(&encoded(printed(CHINESE, lines), ImageFormat::Png))).join(" ");
        assert!(read.contains(phrase) && !read.contains(' '), "{read}");
    }
}
