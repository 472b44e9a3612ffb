//! Real OCR. Besides Tesseract and its languages, these tests need fonts to print with: on Debian,
//! `fonts-dejavu-core` and `fonts-wqy-microhei`.

use image::{GrayImage, ImageFormat, imageops};
use lorebase_document::{Extracted, Ocr, TextBox};
use pdf_oxide::PdfDocument;
use pdf_oxide::rendering::{RenderOptions, render_page};

use crate::make::{CHINESE, PLAIN, Pdf, encoded, set, text};
use crate::support::{attempt, blocks, pages, warnings, with};

const SIZE: (f32, f32) = (280.0, 70.0);
const NOTICE: [&str; 2] = ["The ferry leaves the north pier at seven", "and is back at night."];

fn printed(font: &str, [first, second]: [&str; 2]) -> GrayImage {
    picture_of(&(set(font, 10.0, 15.0, 40.0, first) + &set(font, 10.0, 15.0, 25.0, second)))
}

fn picture_of(instructions: &str) -> GrayImage {
    let mut pdf = Pdf::new();
    pdf.size = SIZE;
    pdf.page(instructions);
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
        let is_sideways = turned.height() > turned.width();
        let extracted = recognised(&encoded(turned, ImageFormat::Png));
        assert_eq!(blocks(&extracted), [NOTICE.join(" ")]);
        let TextBox { page, rect: [left, top, right, bottom], .. } =
            extracted.blocks[0].place.boxes[0];
        assert_eq!((page, bottom - top > right - left), (1, is_sideways));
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

#[test]
#[ignore = "needs Tesseract"]
fn a_table_is_read_by_rows_and_gets_a_warning_only_if_it_is_garbled() {
    let rows = [
        ["Route", "Adult", "Child"],
        ["North pier", "1250", "600"],
        ["Lighthouse", "3000", "1500"],
    ];
    let cell = |index: usize| {
        let (x, y) = (10.0 + 85.0 * (index % 3) as f32, 45.0 - 20.0 * (index / 3) as f32);
        format!("{x} {y} 85 20 re S {}", text(x + 8.0, y + 6.0, rows[index / 3][index % 3]))
    };
    let table: String = (0..9).map(cell).collect();
    let clean = recognised(&encoded(picture_of(&table), ImageFormat::Png));
    assert_eq!(
        blocks(&clean),
        ["[Route|Adult|Child]", "North pier|1250|600", "Lighthouse|3000|1500"]
    );
    assert_eq!(warnings(&clean), []);

    let overprinted =
        table + &text(104.0, 33.0, "WXMK") + &text(189.0, 9.0, "KMXW") + &text(189.0, 33.0, "MWKX");
    let garbled = recognised(&encoded(picture_of(&overprinted), ImageFormat::Png));
    assert_eq!(warnings(&garbled), [("garbled_table", &[][..])]);
}
