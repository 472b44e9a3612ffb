//! Text that is struck out, raised, lowered or not to be seen.

use crate::make::{CHINESE, MONO, PLAIN, Pdf, grey, lines, set, text};
use crate::support::{blocks, one_page, read};

const SEEN: &str = "The ferry sails at seven.";

fn seen() -> String {
    text(72.0, 600.0, SEEN)
}

fn secret() -> String {
    text(72.0, 500.0, "It never sails.")
}

#[test]
fn text_that_cannot_be_seen_is_left_out() {
    let secret = secret();
    for hidden in [
        format!("3 Tr {secret}"),
        format!("1 g {secret}"),
        format!("0 0 0 0 k {secret}"),
        format!("/DeviceRGB cs 1 0.99 1 sc {secret}"),
        format!("/Clear gs {secret}"),
        format!("0 0 0.5 rg 60 490 200 30 re f {secret}"),
        format!("{secret} 60 490 200 30 re f"),
        format!("{secret} 1 g 60 490 200 30 re 0 0 9 9 re f"),
        format!("0 0 50 50 re W n {secret}"),
        format!("80 503 0 0 re W n {secret}"),
        format!("/OC /Notes BDC {secret} EMC"),
        set(PLAIN, 0.5, 72.0, 500.0, "It never sails."),
    ] {
        let mut pdf = Pdf::new();
        let layer = pdf.object("<< /Type /OCG /Name (Notes) >>");
        pdf.catalog =
            format!("/OCProperties << /OCGs [{layer} 0 R] /D << /OFF [{layer} 0 R] >> >>");
        pdf.resources =
            format!("/ExtGState << /Clear << /ca 0 >> >> /Properties << /Notes {layer} 0 R >>");
        pdf.page(&format!("q {hidden} Q {}", seen()));
        assert_eq!(blocks(&read(&pdf.bytes())), [SEEN], "{hidden}");
    }
}

#[test]
fn text_that_stands_out_or_shows_through_stays() {
    let seen = seen();
    let mut pdf = Pdf::new();
    let photograph = pdf.picture(&grey(4, 4, 30), [60.0, 590.0, 200.0, 30.0]);
    pdf.resources = "/ExtGState << /Half << /ca 0.5 >> /Marker << /BM /Multiply >> >> \
                     /ColorSpace << /Spot [/Separation /Navy /DeviceGray null] >>"
        .into();
    let pages = [
        format!("60 590 200 30 re f 1 g {seen}"),
        format!("{photograph} 1 g {seen}"),
        format!("30 w 60 603 m 260 603 l S 1 g {seen}"),
        format!("60 590 m 60 640 260 640 260 590 c f 1 g {seen}"),
        format!("1 g 2 Tr {seen}"),
        format!("/Spot cs 1 scn {seen}"),
        format!("{seen} /Half gs 60 590 200 30 re f"),
        format!("{seen} /Marker gs 1 1 0 rg 60 590 200 30 re f"),
        format!("{seen} 50 580 220 50 re 60 590 200 30 re f*"),
        format!("{seen} 60 590 200 30 re S"),
    ];
    pages.iter().for_each(|page| _ = pdf.page(page));
    assert_eq!(blocks(&read(&pdf.bytes())), vec![SEEN; pages.len()]);
}

#[test]
fn invisible_text_is_a_scans_but_not_a_backgrounds() {
    let mut pdf = Pdf::new();
    let picture = pdf.scan(&grey(4, 4, 200));
    pdf.page(&format!("{picture} 3 Tr {}", seen()));
    pdf.page(&format!("{} {picture}", seen()));
    pdf.page(&format!("{picture} {} 3 Tr {}", seen(), secret()));
    pdf.page(&format!("{picture} q 3 Tr {} {} Q 60 490 200 30 re f", seen(), secret()));
    assert_eq!(blocks(&read(&pdf.bytes())), [SEEN; 4]);
}

/// Each character is 6 points wide, so that `90` lies from 132 to 144.
fn fare() -> String {
    set(MONO, 10.0, 72.0, 500.0, "The fare: 90 120 a day.")
}

#[test]
fn what_a_line_or_a_thin_rectangle_strikes_out_is_left_out() {
    for strike in [
        "132 502.5 m 144 502.5 l S",
        "132 502.4 12 0.6 re f",
        "132 502 m 150 502 l 132 504 m 150 504 l S",
    ] {
        assert_eq!(one_page(fare() + strike), ["The fare: 120 a day."], "{strike}");
        let turned = format!("0 1 -1 0 700 0 cm {} {strike}", fare());
        assert_eq!(one_page(turned), ["The fare: 120 a day."], "{strike}");
    }
    let chinese = set(CHINESE, 10.0, 72.0, 500.0, "票价为八十一百元") + "102 503.5 20 0.5 re f";
    assert_eq!(one_page(chinese), ["票价为一百元"]);
}

#[test]
fn a_reviewer_may_strike_text_out() {
    let mut pdf = Pdf::new();
    let strike =
        "/Subtype /StrikeOut /Rect [0 490 300 520] /QuadPoints [132 509 144 509 132 497 144 497]";
    pdf.page_with(&fare(), &format!("/Annots [<< {strike} >>]"));
    assert_eq!(blocks(&read(&pdf.bytes())), ["The fare: 120 a day."]);
}

#[test]
fn underlines_long_rules_markers_and_hatching_strike_nothing_out() {
    let hatching: String =
        (0..8).map(|line| format!("70 {} 142 1 re f ", 496 + 2 * line)).collect();
    for shape in [
        "132 498.5 m 144 498.5 l S",
        "20 502.5 m 580 502.5 l S",
        "1 1 0 RG 11 w 132 503 m 144 503 l S",
        &format!("0.9 g {hatching}"),
    ] {
        assert_eq!(
            one_page(format!("q {shape} Q {}", fare())),
            ["The fare: 90 120 a day."],
            "{shape}"
        );
    }
}

#[test]
fn raised_and_lowered_text_keeps_its_place() {
    for (before, rise, shifted, after, expected) in [
        ("Up to 10", 5, "9", " cells", "Up to 10⁹ cells"),
        ("10", 4, "-12", "", "10⁻¹²"),
        ("The fare is 120", 4, "3", "", "The fare is 120³"),
        ("Pure H", -2, "2", "O", "Pure H₂O"),
        ("Supply V", -2, "DD", " is 5", "Supply V_(DD) is 5"),
        ("On the 1", 4, "st", " day", "On the 1st day"),
    ] {
        let drawn = format!(
            "BT /Plain 10 Tf 72 500 Td ({before}) Tj /Plain 7 Tf {rise} Ts ({shifted}) Tj \
             /Plain 10 Tf 0 Ts ({after}) Tj ET"
        );
        assert_eq!(one_page(drawn), [expected]);
    }
    let drawn_apart = set(MONO, 7.0, 120.0, 504.0, "9") + &set(MONO, 10.0, 72.0, 500.0, "Up to 10");
    assert_eq!(one_page(drawn_apart), ["Up to 10⁹"]);
}

#[test]
fn a_tiled_watermark_is_left_out_of_a_single_page() {
    let body =
        lines(72.0, 500.0, &["The ferry leaves the north pier at seven and", "is back at night."]);
    for turn in ["0.87 0.5 -0.5 0.87", "1 0 0 1"] {
        let tile = |index: u16| {
            let (x, y) = (index % 3 * 220 + 10, index / 3 * 150 + 40);
            format!(
                "q 0.8 g {turn} {x} {y} cm {} Q ",
                set(PLAIN, 16.0, 0.0, 0.0, "Copy 12, do not pass on")
            )
        };
        assert_eq!(
            one_page((0..15).map(tile).collect::<String>() + &body),
            ["The ferry leaves the north pier at seven and is back at night."]
        );
    }
}
