//! What a DOCX file holds besides its running text.

use lorebase_document::{FailureCode, Limits};
use lorebase_ingest::extract;

use super::{docx_lines, paragraph, paragraph_of, run, run_in, table};
use crate::make::{self, WordPart, docx_with, word_part};
use crate::support::{Recorder, failure, failure_under, lines, named, read, warnings};

const PROSE: &str = "Drain the pump before the first frost, and store its seals in a dry place.";
const INSERTED: &str = r#"<w:altChunk r:id="r0"/>"#;
const OBJECT: &str = r#"<w:p><w:r><w:object><v:OLEObject r:id="r0"/></w:object></w:r></w:p>"#;

fn file(name: &str, bytes: impl Into<Vec<u8>>) -> WordPart {
    ("package", name.to_owned(), bytes.into())
}

fn picture(index: usize) -> String {
    format!(r#"<w:p><w:r><w:drawing><a:blip r:embed="r{index}"/></w:drawing></w:r></w:p>"#)
}

#[test]
fn inserted_files_are_read_in_their_place() {
    let saved_page = "MIME-Version: 1.0\r\nSubject: Import\r\nContent-Type: multipart/related; boundary=b\r\n\r\n--b\r\n\
        Content-Type: text/html; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n<p>Fire=20door</p>\r\n--b--\r\n";
    for inserted in [
        file("a.html", "<html><body><p>Fire door</p></body></html>"),
        file("a.dat", "<p>Fire door</p>"),
        file("a.mht", saved_page),
        file("a.rtf", r"{\rtf1 Fire door}"),
        file("a.docx", make::docx(&paragraph("Fire door"), "")),
        file("a.txt", "Fire door"),
    ] {
        let body = [paragraph("Findings:"), INSERTED.to_owned(), paragraph("End.")];
        assert_eq!(docx_lines(&body, &[inserted]), ["Findings:", "Fire door", "End."]);
    }
}

#[test]
fn files_inside_files_stop_at_the_limit() {
    let innermost = make::docx(&paragraph("Deep"), "");
    let nested = (0..3).fold(innermost, |inner, _| docx_with(INSERTED, &[file("a.docx", inner)]));
    assert_eq!(lines(&read("a.docx", &nested)), ["Deep"]);
    assert_eq!(
        failure_under(Limits { nesting: 2, ..Limits::default() }, &nested),
        FailureCode::TooLarge
    );
}

#[test]
fn an_embedded_sheet_is_a_table_and_another_object_is_named() {
    let sheet = make::xlsx(&[("Sheet1", &make::sheet(&["Phase|Budget", "Roof|=4"], &[]))], &[]);
    for object in [make::compound_file("Package", &sheet), sheet] {
        let document = read("a.docx", docx_with(OBJECT, &[file("a.bin", object)]));
        assert_eq!(lines(&document), ["[[Phase|Budget]]", "[Roof|4]"]);
        assert!(document.blocks.iter().all(|block| block.place == Default::default()));
    }
    let old =
        docx_lines(&[OBJECT.to_owned()], &[file("a.xls", make::xls(&["Price"], &[(0, 4.0)]))]);
    assert_eq!(old, ["Stock", "[[Price]]", "[4]"]);
    let drawing = [file("a.bin", make::compound_file("VisioDocument", b"x"))];
    assert_eq!(
        warnings(&read("a.docx", docx_with(&(paragraph("Plan") + OBJECT), &drawing))),
        ["unsupported_format"]
    );
}

#[test]
fn headers_are_read_once_under_the_title_and_without_page_numbers() {
    let page = |kind| format!(r#"<w:fldSimple w:instr="{kind}">{}</w:fldSimple>"#, run("3"));
    let watermark = r#"<w:r><w:pict><v:textpath string="作废"/></w:pict></w:r>"#.to_owned();
    let margins = [
        paragraph_of(
            "",
            &[run("QP-7 | Page "), page("PAGE"), run(" of "), page("NUMPAGES"), watermark],
        ),
        paragraph_of("", &[run("第 "), page("PAGE"), run(" 页 共 "), page("NUMPAGES"), run(" 页")])
            + &paragraph("QP-7"),
        paragraph("Draft"),
    ];
    let parts: Vec<_> = (0..)
        .zip(margins)
        .map(|(index, xml)| ("header", format!("h{index}.xml"), make::part("w:hdr", &xml).into()))
        .collect();
    let body = |switch: &str| {
        let references = r#"<w:headerReference w:type="default" r:id="r0"/><w:footerReference w:type="default" r:id="r1"/>
            <w:headerReference w:type="first" r:id="r2"/>"#;
        let title = paragraph_of(r#"<w:outlineLvl w:val="0"/>"#, &[run("Pumps")]);
        [title, paragraph("Drain it."), format!("<w:sectPr>{references}{switch}</w:sectPr>")]
    };
    assert_eq!(docx_lines(&body(""), &parts), ["# Pumps", "QP-7", "作废", "Drain it."]);
    assert!(docx_lines(&body("<w:titlePg/>"), &parts).contains(&"Draft".to_owned()));
}

#[test]
fn a_comment_follows_what_it_is_on() {
    let comments =
        format!(r#"<w:comment w:id="0" w:author="Auditor">{}</w:comment>"#, paragraph("Too high?"));
    let mark = r#"<w:r><w:commentReference w:id="0"/></w:r>"#.to_owned();
    let body = [paragraph_of("", &[run("The fee"), mark, run(" is 40.")]), paragraph("Pay it.")];
    assert_eq!(
        docx_lines(&body, &[word_part("comments", &comments)]),
        ["The fee is 40.", "Comment (Auditor): Too high?", "Pay it."]
    );
}

#[test]
fn bold_and_large_lines_that_lead_text_are_headings() {
    let bold = |text| paragraph_of("", &[run_in("<w:b/>", text)]);
    let title = paragraph_of("", &[run_in(r#"<w:sz w:val="36"/>"#, "管理办法")]);
    let body = [
        title,
        bold("一、总则"),
        bold("（一）范围"),
        paragraph(PROSE),
        bold("二、职责"),
        paragraph(PROSE),
    ];
    assert_eq!(
        docx_lines(&body, &[]),
        ["# 管理办法", "## 一、总则", "### （一）范围", PROSE, "## 二、职责", PROSE]
    );
    for others in [
        &["Never run it dry."][..],
        &["Total: 40"],
        &["Table 2 Prices"],
        &["Pump works", "Harbour road"],
    ] {
        let body: Vec<_> = others.iter().map(|text| bold(text)).chain([paragraph(PROSE)]).collect();
        assert_eq!(docx_lines(&body, &[]), [others, &[PROSE]].concat());
    }
    assert_eq!(docx_lines(&[paragraph(PROSE), bold("The board")], &[]), [PROSE, "The board"]);
}

#[test]
fn merged_cells_belong_to_each_of_their_rows() {
    let merged =
        |merge: &str, text| format!("<w:tcPr><w:vMerge {merge}/></w:tcPr>{}", paragraph(text));
    let rows = [
        ["Kind", "Price"].map(paragraph),
        [merged(r#"w:val="restart""#, "Van"), paragraph("4")],
        [merged("", ""), paragraph("5")],
    ];
    assert_eq!(docx_lines(&[table(&rows)], &[]), ["[[Kind|Price]]", "[Van|4]", "[Van|5]"]);
}

/// Each figure's caption, and the block that names it.
fn figures(body: &[String]) -> Vec<(Option<String>, String)> {
    let (mut host, parts) =
        (Recorder::default(), ["a.png", "b.png"].map(|name| file(name, make::png())));
    let document =
        extract(&docx_with(&body.concat(), &parts), &named("a.docx"), &mut host).unwrap();
    let holder =
        |number| document.blocks.iter().position(|block| block.place.figures.contains(&number));
    (1..)
        .zip(host.figures)
        .map(|(number, (figure, _))| {
            (figure.caption, lines(&document)[holder(number).unwrap()].clone())
        })
        .collect()
}

#[test]
fn a_figure_belongs_to_its_caption_above_or_below() {
    let (first, second) = ("Figure 1: Pump", "图2 阀门");
    let captioned = [first, second].map(|text| (Some(text.to_owned()), text.to_owned()));
    assert_eq!(figures(&[picture(0), paragraph(first), picture(1), paragraph(second)]), captioned);
    assert_eq!(figures(&[paragraph(first), picture(0), paragraph(second), picture(1)]), captioned);
    assert_eq!(
        figures(&[paragraph("Open it."), picture(0), paragraph("Figure 1 shows it.")]),
        [(None, "Open it.".to_owned())]
    );
    let rows = [
        ["Part", "Photo"].map(paragraph),
        [paragraph("seal"), picture(0)],
        ["valve", "none"].map(paragraph),
    ];
    assert_eq!(figures(&[table(&rows)]), [(None, "[seal]".to_owned())]);
}

#[test]
fn a_document_of_pictures_needs_ocr_whatever_its_header_says() {
    let parts =
        [file("a.png", make::png()), file("h.xml", make::part("w:hdr", &paragraph("Scanned")))];
    let body = picture(0) + r#"<w:sectPr><w:headerReference r:id="r1"/></w:sectPr>"#;
    assert_eq!(failure("a.docx", docx_with(&body, &parts)), FailureCode::NeedsOcr);
}

#[test]
fn the_strict_form_is_read_alike() {
    let document = r#"<w:document xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"><w:body>
        <w:p><w:r><w:rPr><w:sz w:val="18pt"/></w:rPr><w:t>Pumps</w:t></w:r></w:p><w:p><w:r><w:t>Drain it.</w:t></w:r></w:p></w:body></w:document>"#;
    let links = make::relations(&[("officeDocument", "word/document.xml")]);
    let file = make::zip(&[("_rels/.rels", &*links), ("word/document.xml", document)]);
    assert_eq!(lines(&read("a.docx", file)), ["# Pumps", "Drain it."]);
}

#[test]
fn a_bold_row_names_its_group_and_a_repeated_row_is_the_header() {
    let group = [paragraph_of("", &[run_in("<w:b/>", "Vans")]), paragraph("")];
    let rows = table(&[["Part", "10"].map(paragraph), group, ["seal", "4"].map(paragraph)]);
    let rows = rows.replacen("<w:tr>", "<w:tr><w:trPr><w:tblHeader/></w:trPr>", 1);
    let outer = table(&[[paragraph("Prices"), rows.clone()]]);
    assert_eq!(docx_lines(&[rows], &[]), ["[[Part|10]]", "[Vans|Vans]", "[seal|4]"]);
    assert_eq!(docx_lines(&[outer], &[]), ["[Prices|Part, 10; Vans; seal, 4]"]);
}

#[test]
fn a_damaged_part_is_named() {
    let document =
        read("a.docx", docx_with(&paragraph(PROSE), &[word_part("numbering", "<w:num>")]));
    assert!(document.warnings[0].message.starts_with("word/numbering.xml was not read"));
}

#[test]
fn rows_that_are_all_marked_to_repeat_are_not_all_the_header() {
    let rows =
        table(&[["Part", "Price"], ["seal", "4"], ["valve", "9"]].map(|row| row.map(paragraph)));
    let rows = rows.replace("<w:tr>", "<w:tr><w:trPr><w:tblHeader/></w:trPr>");
    assert_eq!(docx_lines(&[rows], &[]), ["[[Part|Price]]", "[seal|4]", "[valve|9]"]);
}
