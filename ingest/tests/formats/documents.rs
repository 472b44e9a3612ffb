//! Word files and the like.

mod any_input;
mod doc;
mod numbering;
mod odt;
mod rtf;
mod structure;
mod values;

use crate::make;
use crate::support::{lines, read, warnings};

fn run(text: &str) -> String {
    run_in("", text)
}

fn run_in(font: &str, text: &str) -> String {
    format!(r#"<w:r><w:rPr>{font}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>"#)
}

fn paragraph_of(properties: &str, runs: &[String]) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{}</w:p>", runs.concat())
}

#[track_caller]
fn docx_lines(body: &[String], others: &[make::WordPart]) -> Vec<String> {
    lines(&read("a.docx", make::docx_with(&body.concat(), others)))
}

fn paragraph(text: &str) -> String {
    format!("<w:p>{}</w:p>", run(text))
}

fn table(rows: &[[String; 2]]) -> String {
    let rows: String = rows
        .iter()
        .map(|[a, b]| format!("<w:tr><w:tc>{a}</w:tc><w:tc>{b}</w:tc></w:tr>"))
        .collect();
    format!("<w:tbl>{rows}</w:tbl>")
}

#[test]
fn word_tables_nested_tables_and_link_text_are_read_once() {
    let inner = table(&[["Size", "Bore"].map(paragraph), ["small", "12 mm"].map(paragraph)]);
    let link = format!(
        r#"<w:p>{}<w:hyperlink w:anchor="a">{}</w:hyperlink></w:p>"#,
        run("See "),
        run("the manual")
    );
    let body = table(&[["Part", "Kinds"].map(paragraph), [paragraph("水泵"), inner]]) + &link;
    assert_eq!(
        lines(&read("a.docx", make::docx(&body, ""))),
        ["[[Part|Kinds]]", "[水泵|Size, Bore; small, 12 mm]", "See the manual"]
    );
}

#[test]
fn tracked_insertions_are_kept_and_deletions_are_not() {
    let body = format!(
        "<w:p>{}<w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins>{}</w:ins></w:p>",
        run("Pay "),
        run("two")
    );
    assert_eq!(lines(&read("a.docx", make::docx(&body, ""))), ["Pay two"]);
}

#[test]
fn headings_lists_footnotes_and_text_boxes_are_read() {
    let styled = |style: &str, text| format!("<w:p><w:pPr>{style}</w:pPr>{}</w:p>", run(text));
    let item = r#"<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>"#;
    let boxed = format!("<w:txbxContent>{}</w:txbxContent>", paragraph("Mind the frost"));
    let body = [
        styled(r#"<w:pStyle w:val="H"/>"#, "Pumps"),
        format!(r#"<w:p>{}<w:r><w:footnoteReference w:id="7"/></w:r></w:p>"#, run("Drain it.")),
        styled(item, "open"),
        styled(item, "wait"),
        format!(
            r#"<w:p><w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing><wps:txbx>{boxed}</wps:txbx></w:drawing>
            </mc:Choice><mc:Fallback><w:pict><v:textbox>{boxed}</v:textbox></w:pict></mc:Fallback></mc:AlternateContent></w:r></w:p>"#
        ),
    ];
    let file = read(
        "named wrongly.pdf",
        make::docx(
            &body.concat(),
            &format!(r#"<w:footnote w:id="7">{}</w:footnote>"#, paragraph("Yearly.")),
        ),
    );
    assert_eq!(file.title.as_deref(), Some("Pumps"));
    assert_eq!(
        lines(&file),
        ["# Pumps", "Drain it.[^1]", "[^1]: Yearly.", "- 1. open", "- 2. wait", "Mind the frost"]
    );
}

#[test]
fn open_document_text_is_read() {
    let body = r#"<text:h text:outline-level="2">保养</text:h><text:list><text:list-item><text:p>排水</text:p></text:list-item></text:list>"#;
    assert_eq!(lines(&read("a.odt", make::open_document("text", body))), ["## 保养", "- 排水"]);
}

#[test]
fn rtf_is_read_in_its_code_page_and_a_cut_is_named() {
    let rtf = r"{\rtf1\ansi\ansicpg936 \'cb\'ae\'b1\'c3\par Drain it.\par}";
    let whole = read("saved as.doc", rtf);
    assert_eq!(
        (lines(&whole), warnings(&whole)),
        (vec!["水泵".to_owned(), "Drain it.".to_owned()], vec![])
    );
    assert_eq!(warnings(&read("a.rtf", &rtf[..rtf.len() - 8])), ["unreadable"]);
}

fn book(contents: &str, first: &str, last: &str) -> Vec<u8> {
    let chapter = |text| {
        format!(r#"<html xmlns="http://www.w3.org/1999/xhtml"><body><p>{text}</p></body></html>"#)
    };
    make::zip(&[
        ("mimetype", "application/epub+zip"),
        (
            "META-INF/container.xml",
            r#"<container><rootfiles><rootfile full-path="text/c.opf"/></rootfiles></container>"#,
        ),
        ("text/c.opf", contents),
        (last, &chapter("Last.")),
        (first, &chapter("First.")),
        ("text/broken.html", "\0\0\0"),
    ])
}

#[test]
fn a_book_is_read_in_the_order_of_its_spine() {
    let contents = r#"<package><metadata><title>Pumps</title></metadata><manifest><item id="a" href="a.html"/>
        <item id="b" href="../%E4%B8%80%20b.html"/><item id="c" href="cover.svg" media-type="image/svg+xml"/></manifest>
        <spine><itemref idref="c"/><itemref idref="b"/><itemref idref="a"/></spine></package>"#;
    let book = read("a.epub", book(contents, "一 b.html", "text/a.html"));
    assert_eq!(book.title.as_deref(), Some("Pumps"));
    assert_eq!(lines(&book), ["# Pumps", "First.", "Last."]);
    assert!(book.warnings.is_empty(), "{:?}", book.warnings);
}

#[test]
fn a_missing_or_damaged_chapter_is_named() {
    let contents = r#"<package><manifest><item id="a" href="a.html"/><item id="b" href="gone.html"/>
        <item id="c" href="broken.html"/></manifest>
        <spine><itemref idref="a"/><itemref idref="b"/><itemref idref="c"/></spine></package>"#;
    let book = read("a.epub", book(contents, "text/a.html", "unused.html"));
    assert_eq!(lines(&book), ["First."]);
    let named: Vec<_> =
        book.warnings.iter().filter_map(|warning| warning.message.split(' ').next()).collect();
    assert_eq!(named, ["text/gone.html", "text/broken.html"]);
}

#[test]
fn a_chapter_is_read_as_its_styles_show_it() {
    let chapter = r#"<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><link href="s.css" rel="stylesheet"/></head>
        <body><p>10<sup>5</sup> for <span class="old">80</span>120, <math><mfrac><mi>a</mi><mn>2</mn></mfrac></math></p></body></html>"#;
    let book = make::zip(&[
        ("mimetype", "application/epub+zip"),
        ("META-INF/container.xml", r#"<container><rootfile full-path="c.opf"/></container>"#),
        ("c.opf", r#"<package><item id="a" href="a.html"/><itemref idref="a"/></package>"#),
        ("a.html", chapter),
        ("s.css", ".old { text-decoration: line-through }"),
    ]);
    assert_eq!(lines(&read("a.epub", book)), [r"10⁵ for 120, \frac{a}{2}"]);
}

/// Holds for a file that is refused too.
pub fn has_no_blank_block(file: &[u8]) -> bool {
    let blocks = crate::support::try_read("a", file).map(|file| file.blocks).unwrap_or_default();
    !blocks.iter().any(|block| block.content.is_blank())
}
