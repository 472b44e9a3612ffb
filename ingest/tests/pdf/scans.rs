//! Which pages get OCR, and what a vision model is shown.

use lorebase_document::{Failure, FailureCode, ImageTask, Limits, Ocr, Options};
use lorebase_ingest::extract;

use crate::make::{PLAIN, Pdf, grey, set, text};
use crate::support::{Recorder, attempt, blocks, pages, read, warnings, with};

/// Small pages, which are quick to draw.
fn small() -> Pdf {
    let mut pdf = Pdf::new();
    pdf.size = (100.0, 120.0);
    pdf
}

fn text_between_scans() -> Vec<u8> {
    let mut pdf = small();
    let scan = pdf.scan(&grey(20, 24, 200));
    for page in [&scan, &text(10.0, 60.0, "Typed."), &scan, ""] {
        pdf.page(page);
    }
    pdf.bytes()
}

#[test]
fn a_scan_without_ocr_fails_with_the_pages_and_the_remedy_despite_a_stamp() {
    let mut pdf = Pdf::new();
    let stamped =
        pdf.scan(&grey(20, 24, 200)) + &set(PLAIN, 8.0, 400.0, 20.0, "Scanned with a telephone");
    (0..3).for_each(|_| _ = pdf.page(&stamped));
    let failure = attempt(&pdf.bytes(), &with(Ocr::Off)).unwrap_err();
    assert_eq!(failure.code, FailureCode::NeedsOcr);
    assert!(
        failure.message.contains("pages 1-3") && failure.message.contains("LOREBASE_OCR"),
        "{failure}"
    );
}

#[test]
fn scans_among_text_are_named_in_a_warning() {
    let extracted = read(&text_between_scans());
    assert_eq!(blocks(&extracted), ["Typed."]);
    assert_eq!(warnings(&extracted), [("needs_ocr", &[1, 3][..])]);
}

#[test]
fn text_turned_into_outlines_needs_ocr() {
    let outlines = "100 400 m 101 405 104 405 105 400 c f ".repeat(400);
    assert_eq!(
        attempt(&Pdf::of(&[outlines]), &with(Ocr::Off)).unwrap_err().code,
        FailureCode::NeedsOcr
    );
}

#[test]
fn a_hidden_text_layer_spares_ocr() {
    let mut pdf = Pdf::new();
    let drawn = pdf.scan(&grey(20, 24, 200)) + "3 Tr " + &text(72.0, 500.0, "渡轮 每天 出发");
    pdf.page(&drawn);
    let mut host = Recorder::default();
    let extracted = extract(&pdf.bytes(), &with(Ocr::Vision), &mut host).unwrap();
    assert_eq!(blocks(&extracted), ["渡轮每天出发"]);
    assert!(host.shown.is_empty() && extracted.warnings.is_empty());
}

#[test]
fn a_vision_model_sees_only_the_scans_and_its_markdown_becomes_blocks() {
    let mut host = Recorder::replying("```markdown\n# Tides\n\nHigh at noon.\n```");
    let extracted = extract(&text_between_scans(), &with(Ocr::Vision), &mut host).unwrap();
    assert_eq!(
        blocks(&extracted),
        ["# Tides", "High at noon.", "Typed.", "# Tides", "High at noon."]
    );
    assert_eq!(pages(&extracted), [1, 1, 2, 3, 3]);
    assert_eq!(
        host.shown.iter().map(|(task, _)| *task).collect::<Vec<_>>(),
        [ImageTask::Transcribe; 2]
    );
    assert!(extracted.warnings.is_empty());
}

#[test]
fn scans_on_which_ocr_finds_nothing_are_named() {
    assert_eq!(
        warnings(&attempt(&text_between_scans(), &with(Ocr::Vision)).unwrap()),
        [("empty", &[1, 3][..])]
    );
}

#[test]
fn a_model_that_cannot_be_reached_fails_the_file() {
    let failure = Failure::new(FailureCode::ModelUnavailable, "no answer");
    let mut host = Recorder { failure: Some(failure.clone()), ..Recorder::default() };
    assert_eq!(extract(&text_between_scans(), &with(Ocr::Vision), &mut host), Err(failure));
}

#[test]
fn a_scan_with_too_many_pixels_is_not_drawn() {
    let mut pdf = small();
    let scan = pdf.scan(&grey(1100, 1000, 200));
    pdf.page(&scan);
    let options =
        Options { limits: Limits { megapixels: 1, ..Limits::default() }, ..with(Ocr::Vision) };
    assert_eq!(attempt(&pdf.bytes(), &options).unwrap_err().code, FailureCode::TooLarge);
}

#[test]
fn a_figure_is_described_once_where_it_stands() {
    for rotate in [0, 90] {
        let mut pdf = Pdf::new();
        pdf.size = (140.0, 220.0);
        let figure = pdf.picture(&grey(8, 8, 90), [10.0, 90.0, 100.0, 80.0]);
        let icon = pdf.picture(&grey(8, 8, 0), [120.0, 10.0, 10.0, 10.0]);
        let rotate = format!("/Rotate {rotate}");
        pdf.page_with(
            &(text(10.0, 50.0, "Below.") + &figure + &icon + &text(10.0, 178.0, "Above.")),
            &rotate,
        );
        pdf.page_with(&(figure + &text(10.0, 50.0, "Again.")), &rotate);
        let mut host = Recorder::replying("# Chart\n\nFares rise.");
        let extracted =
            extract(&pdf.bytes(), &Options { describe_figures: true, ..with(Ocr::Off) }, &mut host)
                .unwrap();
        assert_eq!(blocks(&extracted), ["Above.", "Chart", "Fares rise.", "Below.", "Again."]);
        let [(ImageTask::Describe, shown)] = &host.shown[..] else {
            panic!("{} pictures were shown", host.shown.len())
        };
        let shown = shown.to_luma8();
        assert!(
            shown.pixels().filter(|pixel| pixel.0[0].abs_diff(90) < 5).count() * 10
                > shown.len() * 9
        );
    }
}
