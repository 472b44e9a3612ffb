//! The figures that are kept, and the blocks that they belong to.

use image::{GrayImage, Luma};
use lorebase_document::{Extracted, Ocr};
use lorebase_ingest::extract;

use crate::make::{Pdf, grey, text};
use crate::support::{Recorder, blocks, with};

const PLACE: [f32; 4] = [100.0, 400.0, 200.0, 100.0];

/// Black in its top left quarter.
fn cornered() -> GrayImage {
    GrayImage::from_fn(200, 100, |x, y| Luma([if x < 100 && y < 50 { 0 } else { 200 }]))
}

fn kept(pdf: Pdf) -> (Extracted, Recorder) {
    let mut host = Recorder::default();
    (extract(&pdf.bytes(), &with(Ocr::Off), &mut host).unwrap(), host)
}

/// The blocks that name a figure.
fn owners(extracted: &Extracted) -> Vec<String> {
    let named = blocks(extracted).into_iter().zip(&extracted.blocks);
    named.filter(|(_, block)| !block.place.figures.is_empty()).map(|(text, _)| text).collect()
}

#[test]
fn a_picture_belongs_to_its_caption_or_else_to_the_nearest_text() {
    for (under, is_caption) in
        [("Figure 2: The ramp", true), ("图3 跳板", true), ("Figure 2 shows it.", false)]
    {
        let mut pdf = Pdf::new();
        let picture = pdf.picture(&cornered(), PLACE);
        pdf.page(&(text(100.0, 600.0, "Far above.") + &picture + &text(100.0, 385.0, under)));
        let (extracted, host) = kept(pdf);
        let [(figure, picture)] = &host.figures[..] else {
            panic!("{} figures", host.figures.len())
        };
        assert_eq!(
            (figure.caption.as_deref(), figure.page),
            (is_caption.then_some(under), Some(1))
        );
        assert_eq!(picture.to_luma8(), cornered());
        assert_eq!(owners(&extracted).len(), 1);
        assert!(owners(&extracted)[0].starts_with(under.chars().next().unwrap()));
    }
}

#[test]
fn a_picture_is_kept_as_it_is_turned_cropped_and_covered() {
    let shown = |before: &str, after: &str, entries: &str| {
        let mut pdf = Pdf::new();
        let picture = pdf.picture(&cornered(), PLACE);
        pdf.page_with(
            &format!("q {before} {picture} Q {} {after}", text(100.0, 385.0, "Ramp.")),
            entries,
        );
        kept(pdf).1.figures.remove(0).1.into_luma8()
    };
    assert_eq!(shown("", "", "/Rotate 90"), image::imageops::rotate90(&cornered()));
    assert_eq!(shown("", "", "/Rotate 270"), image::imageops::rotate270(&cornered()));
    assert_eq!(shown("200 400 100 100 re W n", "", ""), grey(100, 100, 200));
    assert!(shown("", "1 g 95 445 110 60 re f", "").iter().all(|shade| *shade > 150));
}

#[test]
fn a_drawing_is_kept_only_with_a_caption() {
    let chart =
        "100 400 m 100 500 l S 100 400 m 300 400 l S 110 400 30 60 re f 150 400 30 90 re f ";
    for (under, count) in [("Figure 1. Fares by year", 1), ("Fares rise.", 0)] {
        let mut pdf = Pdf::new();
        pdf.page(&(text(100.0, 380.0, under) + chart));
        let (extracted, host) = kept(pdf);
        assert_eq!(owners(&extracted), vec![under; count]);
        for (_, picture) in host.figures {
            assert!(picture.width().abs_diff(2 * picture.height()) < 20);
            assert!(picture.to_luma8().contains(&0));
        }
    }
}

#[test]
fn logos_icons_and_scans_are_no_figures() {
    let mut pdf = Pdf::new();
    for _ in 0..2 {
        let logo = pdf.picture(&cornered(), [400.0, 620.0, 160.0, 80.0]);
        let icon = pdf.picture(&cornered(), [72.0, 300.0, 20.0, 10.0]);
        pdf.page(&(logo + &icon + &text(72.0, 500.0, "Typed.")));
    }
    let scan = pdf.scan(&cornered());
    pdf.page(&(scan + "3 Tr " + &text(72.0, 500.0, "Scanned.")));
    assert_eq!(kept(pdf).1.figures.len(), 0);
}
