//! The order of a slide's shapes, and what their text shows.

use lorebase_document::{FailureCode, Ocr, Options};
use lorebase_ingest::extract;

use crate::make::{open_document, part, pptx, pptx_with_pictures, relations};
use crate::support::{Recorder, lines, named, read};

const LINKS: &str = "slides/_rels/slide1.xml.rels";

fn frame([x, y, width, height]: [u32; 4]) -> String {
    format!(r#"<a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/>"#)
}

fn text_box((place, text): ([u32; 4], &str)) -> String {
    format!(
        "<p:sp><p:spPr><a:xfrm>{}</a:xfrm></p:spPr><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>",
        frame(place)
    )
}

fn texts(shapes: &str, others: &[(&str, String)]) -> Vec<String> {
    let deck = read("a.pptx", pptx(&[shapes], others));
    deck.blocks.iter().map(|block| block.content.texts().concat()).collect()
}

/// Checks that `boxes` are read in the order given, though they are stacked in others.
#[track_caller]
fn assert_order(boxes: &[([u32; 4], &str)]) {
    let mut shapes: Vec<_> = boxes.iter().copied().map(text_box).collect();
    for _ in boxes {
        shapes.rotate_left(1);
        assert_eq!(texts(&shapes.concat(), &[]), Vec::from_iter(boxes.iter().map(|own| own.1)));
    }
}

#[test]
fn columns_stay_under_their_labels() {
    assert_order(&[
        ([0, 0, 100, 8], "Rules for all staff"),
        ([0, 10, 45, 8], "Allowed"),
        ([2, 20, 45, 30], "Economy flights and trains"),
        ([50, 9, 45, 8], "Forbidden"),
        ([52, 20, 45, 30], "First-class flights and taxis"),
        ([0, 60, 100, 8], "Ask the travel desk"),
    ]);
}

#[test]
fn rows_stay_beside_their_labels() {
    assert_order(&[
        ([0, 10, 20, 8], "允许"),
        ([25, 10, 70, 8], "经济舱机票和高铁"),
        ([0, 30, 20, 8], "禁止"),
        ([25, 29, 70, 8], "头等舱机票和出租车"),
    ]);
    let cells = ["Part", "Price", "seal", "4", "valve", "12"];
    assert_order(&Vec::from_iter(
        (0..).zip(cells).map(|(at, text)| ([at % 2 * 50, at / 2 * 10, 50, 10], text)),
    ));
}

#[test]
fn groups_and_layouts_say_where_a_shape_stands() {
    let inner = r#"<a:chOff x="0" y="0"/><a:chExt cx="10" cy="10"/>"#;
    let group = format!(
        "<p:grpSp><p:grpSpPr><a:xfrm>{}{inner}</a:xfrm></p:grpSpPr>{}</p:grpSp>",
        frame([0, 80, 100, 10]),
        text_box(([0, 0, 10, 10], "last"))
    );
    let placeholder = r#"<p:sp><p:nvSpPr><p:nvPr><p:ph idx="1"/></p:nvPr></p:nvSpPr>"#;
    let body =
        format!("{placeholder}<p:txBody><a:p><a:r><a:t>first</a:t></a:r></a:p></p:txBody></p:sp>");
    let layout = format!(
        "{placeholder}<p:spPr><a:xfrm>{}</a:xfrm></p:spPr></p:sp>",
        frame([0, 10, 100, 10])
    );
    let others = [
        (LINKS, relations(&[("slideLayout", "../l.xml")])),
        ("l.xml", part("p:sldLayout", &layout)),
    ];
    assert_eq!(
        texts(&[group, text_box(([0, 40, 100, 10], "second")), body].concat(), &others),
        ["first", "second", "last"]
    );
}

#[test]
fn raised_struck_out_numbered_and_commented_text_is_as_shown() {
    let run = |(font, text)| format!("<a:r><a:rPr {font}</a:rPr><a:t>{text}</a:t></a:r>");
    let runs = [
        (r#"strike="sngStrike">"#, "80"),
        (">", "10"),
        (r#"baseline="30000">"#, "5"),
        (r#"><a:sym typeface="Symbol"/>"#, " \u{F0B1} m"),
        (r#"baseline="-25000">"#, "2"),
    ];
    let number = r#"<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>"#;
    let shape =
        format!("<p:sp><p:txBody><a:p>{number}{}</a:p></p:txBody></p:sp>", runs.map(run).concat());
    let comments = part("p:cmLst", r#"<p:cm authorId="0"><p:text>Why?</p:text></p:cm>"#);
    let others = [(LINKS, relations(&[("comments", "../c.xml")])), ("c.xml", comments)];
    assert_eq!(texts(&shape, &others), ["b) 10⁵ ± m₂", "Comment: Why?"]);
}

#[test]
fn the_line_under_a_picture_is_its_caption() {
    let picture = format!(
        r#"<p:pic><a:blip r:embed="r0"/><p:spPr><a:xfrm>{}</a:xfrm></p:spPr></p:pic>"#,
        frame([50, 0, 50, 50])
    );
    let shapes =
        [picture, text_box(([50, 52, 50, 8], "The pump")), text_box(([0, 0, 45, 60], "Drain it"))];
    let deck = pptx_with_pictures(
        &[&shapes.concat()],
        &[(LINKS, relations(&[("image", "../a.png")]))],
        &["a.png"],
    );
    let mut host = Recorder::default();
    let deck = extract(&deck, &named("a.pptx"), &mut host).unwrap();
    assert_eq!(lines(&deck), ["- Drain it", "- The pump"]);
    assert_eq!(deck.blocks[1].place.figures, [1]);
    assert_eq!(
        (host.figures[0].0.caption.as_deref(), host.figures[0].0.page),
        (Some("The pump"), Some(1))
    );
}

#[test]
fn an_open_document_deck_has_pages_and_is_read_by_position() {
    let frame = |role: &str, top: u8, text: &str| {
        format!(
            r#"<draw:frame presentation:class="{role}" svg:x="1cm" svg:y="{top}cm" svg:width="9cm" svg:height="1cm">
            <draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>"#
        )
    };
    let frames = [
        frame("outline", 5, "then"),
        frame("outline", 3, "first"),
        frame("title", 1, "Pumps"),
        frame("page-number", 9, "2"),
    ];
    let deck = read(
        "a.odp",
        open_document(
            "presentation",
            &format!("<draw:page/><draw:page>{}</draw:page>", frames.concat()),
        ),
    );
    assert_eq!(lines(&deck), ["# Pumps", "- first", "- then"]);
    assert!(deck.blocks.iter().all(|block| block.place.page == Some(2)));
}

#[test]
fn a_deck_of_nothing_but_pictures_is_a_scan() {
    let links = [(LINKS, relations(&[("image", "../a.png")]))];
    let deck =
        pptx_with_pictures(&[r#"<p:pic><a:blip r:embed="r0"/></p:pic>"#], &links, &["a.png"]);
    let options = Options { ocr: Ocr::Vision, ..named("a.pptx") };
    // The test's host has no vision model, so this shows that one was asked.
    let failure = extract(&deck, &options, &mut Recorder::default()).unwrap_err();
    assert_eq!(failure.code, FailureCode::ModelUnavailable);
}
