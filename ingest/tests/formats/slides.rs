//! PowerPoint decks.

mod position;
mod ppt;

use lorebase_document::{FailureCode, Limits};

use crate::make::{part, pptx, relations};
use crate::support::{chunks, failure_under, lines, read};

fn shape(role: &str, text: &str) -> String {
    format!(
        r#"<p:sp><p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>
        <p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"#
    )
}

#[test]
fn slides_are_pages_with_their_notes() {
    let first = shape("body", "Drain it") + &shape("title", "Pumps") + &shape("sldNum", "1");
    let second = format!("<p:grpSp>{}</p:grpSp>", shape("body", "排水"));
    let notes = [
        ("slides/_rels/slide1.xml.rels", relations(&[("notesSlide", "../notes/n.xml")])),
        ("notes/n.xml", part("p:notes", &shape("body", "Speak slowly"))),
    ];
    let deck = read("a.pptx", pptx(&[&first, "", &second], &notes));
    let found: Vec<_> = chunks(&deck.blocks, 64)
        .iter()
        .map(|chunk| (chunk.span.page, chunk.embedded_text()))
        .collect();
    assert_eq!(
        found,
        [
            (Some(1), "Pumps\nDrain it".to_owned()),
            (Some(3), "Slide 3\n排水\nSpeak slowly".to_owned())
        ]
    );
}

#[test]
fn tables_and_charts_are_rows() {
    let cell =
        |text| format!("<a:tc><a:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></a:txBody></a:tc>");
    let row = |cells: [&'static str; 2]| format!("<a:tr>{}</a:tr>", cells.map(cell).concat());
    let slide = format!(
        r#"<a:tbl>{}{}</a:tbl><c:chart r:id="r0"/>"#,
        row(["Part", "Price"]),
        row(["seal", "4"])
    );
    let points =
        |list, value| format!(r#"<c:{list}><c:pt idx="0"><c:v>{value}</c:v></c:pt></c:{list}>"#);
    let series = [points("tx", "Sales"), points("cat", "May"), points("val", "12")].concat();
    let chart = [
        ("slides/_rels/slide1.xml.rels", relations(&[("chart", "/ppt/c.xml")])),
        (
            "c.xml",
            part(
                "c:chartSpace",
                &format!("<c:chart><c:plotArea><c:ser>{series}</c:ser></c:plotArea></c:chart>"),
            ),
        ),
    ];
    assert_eq!(
        lines(&read("a.pptx", pptx(&[&slide], &chart))),
        ["[[Part|Price]]", "[seal|4]", "[[|Sales]]", "[May|12]"]
    );
}

#[test]
fn slides_that_are_damaged_or_only_pictures_are_named() {
    let picture = [("slides/_rels/slide1.xml.rels", relations(&[("image", "../media/a.png")]))];
    let deck = pptx(&[&shape("body", "Drain it"), "<p:sp>", "<p:pic/>"], &picture);
    let warned: Vec<_> = read("a.pptx", &deck)
        .warnings
        .into_iter()
        .map(|warning| (warning.code, warning.pages))
        .collect();
    assert_eq!(warned, [("unreadable".to_owned(), vec![2]), ("needs_ocr".to_owned(), vec![3])]);
    assert_eq!(
        failure_under(Limits { pages: 2, ..Limits::default() }, &deck),
        FailureCode::TooLarge
    );
}
