//! Struck and shifted text, and comments, in each format that has them.

use lorebase_document::FailureCode;
use proptest::prelude::*;

use super::binary;
use crate::make::{compound_file, part, relations, zip};
use crate::support::{failure, lines, read, seeded, try_read, warnings};

/// What each of the workbooks below shows.
const SHOWN: [&str; 5] = [
    "[[Part|Limit]]",
    "[seal|10⁵ of H₂O]",
    "[valve|120元]",
    "[hose]",
    "Comment (Buyer): ask again [B3, valve, Limit]",
];

fn xlsx_parts() -> Vec<(&'static str, String)> {
    let run = |font: &str, text: &str| format!("<r><rPr>{font}</rPr><t>{text}</t></r>");
    let strings = format!(
        "<si><t>Part</t><rPh><t>guide</t></rPh></si><si><t>Limit_x000D_</t></si><si><r><t>10</t></r>{}{}{}{}</si><si><r><t>80</t></r>{}</si>",
        run("<vertAlign val='superscript'/>", "5"),
        run("", " of H"),
        run("<vertAlign val='subscript'/>", "2"),
        run("", "O"),
        run("<strike val='0'/>", "120元"),
    );
    let text = |text| format!("<c t='inlineStr'><is><t>{text}</t></is></c>");
    let cells = format!(
        "<sheetData><row><c t='s'><v>0</v></c><c t='s'><v>1</v></c></row><row>{}<c t='s'><v>2</v></c></row>
        <row>{}<c t='s' s='1'><v>3</v></c></row><row>{}<c s='1'><v>7</v></c></row></sheetData>",
        text("seal"),
        text("valve"),
        text("hose"),
    );
    let styles = "<fonts><font/><font><strike/></font></fonts><cellStyleXfs><xf/></cellStyleXfs>
        <cellXfs><xf/><xf fontId='1'/></cellXfs><dxfs><dxf><font><strike val='0'/></font></dxf></dxfs>";
    let notes = format!(
        "<authors><author>Buyer</author></authors><commentList><comment ref='B3' authorId='0'><text>{}{}</text></comment></commentList>",
        run("<b/>", "Buyer:"),
        run("", "\nask again"),
    );
    let links = [
        ("worksheet", "one.xml"),
        ("sharedStrings", "words.xml"),
        ("styles", "styles.xml"),
        ("person", "people.xml"),
    ];
    vec![
        ("_rels/.rels", relations(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", part("workbook", "<sheets><sheet name='Sheet1' r:id='r0'/></sheets>")),
        ("xl/_rels/workbook.xml.rels", relations(&links)),
        ("xl/one.xml", part("worksheet", &cells)),
        ("xl/words.xml", part("sst", &strings)),
        ("xl/styles.xml", part("styleSheet", styles)),
        ("xl/_rels/one.xml.rels", relations(&[("comments", "notes.xml"), ("vmlDrawing", "a.vml")])),
        ("xl/notes.xml", part("comments", &notes)),
    ]
}

fn ods_parts() -> Vec<(&'static str, String)> {
    let style = |name: &str, properties: &str| {
        format!(
            "<style:style style:name='{name}'><style:text-properties {properties}/></style:style>"
        )
    };
    let styles = [
        style("up", "style:text-position='super 58%'"),
        style("down", "style:text-position='-33% 58%'"),
        style("kept", "style:text-line-through-style='none'"),
        style("struck", "style:text-line-through-style='solid'"),
        "<style:style style:name='old' style:parent-style-name='struck'/>".into(),
    ];
    let cell = |text: &str| {
        format!(
            "<table:table-cell table:style-name='plain'><text:p>{text}</text:p></table:table-cell>"
        )
    };
    let span = |style, text| format!("<text:span text:style-name='{style}'>{text}</text:span>");
    let note = "<office:annotation><dc:creator>Buyer</dc:creator><dc:date>2024-03-01</dc:date><text:p>ask again</text:p></office:annotation>";
    let rows = [
        cell(
            "<text:ruby><text:ruby-base>Part</text:ruby-base><text:ruby-text>guide</text:ruby-text></text:ruby>",
        ) + &cell("Limit"),
        cell("seal") + &cell(&format!("10{} of H{}O", span("up", "5"), span("down", "2"))),
        cell("valve")
            + &format!(
                "<table:table-cell>{note}<text:p>80{}</text:p></table:table-cell>",
                span("kept", "120元")
            ),
        cell("hose") + "<table:table-cell office:value='7'><text:p>7</text:p></table:table-cell>",
    ];
    let content = format!(
        "<office:document-content><office:automatic-styles>{}</office:automatic-styles><table:table table:name='Sheet1'>
        <table:table-column/><table:table-column table:default-cell-style-name='old'/>{}</table:table></office:document-content>",
        styles.concat(),
        rows.map(|row| format!("<table:table-row>{row}</table:table-row>")).concat(),
    );
    vec![
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet".into()),
        ("content.xml", content),
    ]
}

fn xml2003(styles: &str, rows: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<?mso-application progid='Excel.Sheet'?>
        <Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet' xmlns:ss='urn:schemas-microsoft-com:office:spreadsheet'>
        <ExcelWorkbook><Date1904/></ExcelWorkbook><Styles>{styles}</Styles>
        <Worksheet ss:Name='Sheet1'><Table>{rows}</Table></Worksheet></Workbook>"
    )
}

fn data(kind: &str, attributes: &str, value: &str) -> String {
    format!("<Cell {attributes}><Data ss:Type='{kind}'>{value}</Data></Cell>")
}

fn xml2003_with_fonts() -> String {
    let text = |value| data("String", "", value);
    let note = "<Comment ss:Author='Buyer'><ss:Data><B>Buyer:</B><Font>&#10;ask again</Font></ss:Data></Comment>";
    let rows = [
        text("Part") + &text("Limit"),
        text("seal") + &text("<Font>10</Font><Sup>5</Sup> of H<Sub>2</Sub>O"),
        text("valve")
            + &format!(
                "<Cell><ss:Data ss:Type='String'><S>80</S><Font>120元</Font></ss:Data>{note}</Cell>"
            ),
        text("hose") + &data("Number", "ss:StyleID='old'", "7"),
    ];
    let styles = "<Style ss:ID='struck'><Font ss:StrikeThrough='1'/></Style><Style ss:ID='old' ss:Parent='struck'/>";
    xml2003(styles, &rows.map(|row| format!("<Row>{row}</Row>")).concat())
}

#[test]
fn every_format_shows_the_same() {
    let files = [
        zip(&xlsx_parts()),
        zip(&ods_parts()),
        xml2003_with_fonts().into_bytes(),
        compound_file("Workbook", &binary::with_fonts()),
    ];
    for (index, file) in files.iter().enumerate() {
        let file = read("a.xls", file);
        assert_eq!(lines(&file), SHOWN, "{index}");
        assert!(file.warnings.is_empty());
    }
}

#[test]
fn a_thread_of_comments_is_read_in_place_of_its_stand_in() {
    let mut parts = xlsx_parts();
    parts.truncate(6);
    let stand_in = "<authors><author>tc={1}</author></authors><comment ref='D9' authorId='0'><text><t>[Threaded comment]</t></text></comment>";
    parts.extend([
        (
            "xl/_rels/one.xml.rels",
            relations(&[("comments", "notes.xml"), ("threadedComment", "threads.xml")]),
        ),
        ("xl/notes.xml", part("comments", stand_in)),
        (
            "xl/threads.xml",
            part(
                "all",
                "<threadedComment ref='AA9' personId='p'><text>再问一次</text></threadedComment>",
            ),
        ),
        ("xl/people.xml", part("all", "<person id='p' displayName='采购'/>")),
    ]);
    assert_eq!(lines(&read("a.xlsx", zip(&parts)))[4..], ["批注（采购）：再问一次 [AA9]"]);
}

#[test]
fn damaged_comments_spoil_no_cell() {
    let mut parts = xlsx_parts();
    parts[7].1.truncate(40);
    let file = read("a.xlsx", zip(&parts));
    assert_eq!(
        (lines(&file), warnings(&file)),
        (SHOWN[..4].iter().map(|line| line.to_string()).collect(), vec!["unreadable"])
    );
}

#[test]
fn excel_2003_xml_keeps_its_places_merges_and_formats() {
    let format =
        |id, code| format!("<Style ss:ID='{id}'><NumberFormat ss:Format='{code}'/></Style>");
    let styles = [format("day", "Short Date"), format("share", "Percent"), format("hour", "h:mm")];
    let rows = [
        "<Column ss:Index='3' ss:StyleID='share'/><Row>".to_owned(),
        data("String", "ss:MergeDown='1'", "Order") + &data("String", "ss:MergeAcross='1'", "R&D"),
        data("String", "ss:MergeDown='1'", "Day") + "</Row><Row>",
        data("String", "ss:Index='2'", "Cost")
            + &data("String", "", "Share")
            + "</Row><Row ss:Index='7'>",
        data("Number", "", "110101202603150012") + &data("Number", "", "2847193.5600000001"),
        data("Number", "", "0.25")
            + &data("DateTime", "ss:StyleID='day'", "2026-03-15T00:00:00.000"),
        "</Row><Row>".into(),
        data("DateTime", "ss:Index='4' ss:StyleID='hour'", "1899-12-31T13:30:00.000") + "</Row>",
    ];
    let text = xml2003(&styles.concat(), &rows.concat());
    let file = read("export.xml", &text);
    assert_eq!(
        lines(&file),
        [
            "[[Order|R&D Cost|R&D Share|Day]]",
            "[110101202603150012|2847193.56|25.00%|2026-03-15]",
            "[|||13:30]"
        ]
    );
    assert_eq!(file.blocks[1].place.row, Some(7));
    assert_eq!(failure("a.xls", &text[..text.len() - 40]), FailureCode::Unreadable);
}

/// Copies a stretch of `bytes` over another, and changes one byte.
fn scramble(mut bytes: Vec<u8>, [from, to, at]: [usize; 3], byte: u8) -> Vec<u8> {
    let room = bytes.len() - 8;
    bytes.copy_within(from % room..from % room + 8, to % room);
    bytes[at % room] = byte;
    bytes
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_scrambled_workbook_gives_text_or_a_failure(format in 0..4, part in 1..8usize, places: [usize; 3], byte: u8) {
        let in_part = |parts: Vec<(&str, String)>, part: usize| {
            let mut parts: Vec<_> = parts.into_iter().map(|(name, xml)| (name, xml.into_bytes())).collect();
            parts[part].1 = scramble(parts[part].1.clone(), places, byte);
            zip(&parts)
        };
        let file = match format {
            0 => in_part(xlsx_parts(), part),
            1 => in_part(ods_parts(), 1),
            2 => scramble(xml2003_with_fonts().into_bytes(), places, byte),
            _ => compound_file("Workbook", &scramble(binary::with_fonts(), places, byte)),
        };
        if let Ok(file) = try_read("a.xls", file) {
            prop_assert!(!crate::support::chunks(&file.blocks, 32).is_empty());
        }
    }
}
