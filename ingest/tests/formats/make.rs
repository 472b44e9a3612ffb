//! Makes small files of each format.

use std::io::{Cursor, Write};

use proptest::prelude::{Strategy, any};
use proptest::sample::Index;
use zip::write::SimpleFileOptions;

const OOXML: &str = "http://schemas.openxmlformats.org";
const ODF: &str = "urn:oasis:names:tc:opendocument:xmlns";

pub fn zip(members: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), members)
}

pub fn zip_with(
    options: SimpleFileOptions,
    members: &[(impl AsRef<str>, impl AsRef<[u8]>)],
) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name.as_ref(), options).unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Overwrites each `from` with `to`, which is as long.
pub fn patch(mut bytes: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
        bytes[at..at + from.len()].copy_from_slice(to);
    }
    bytes
}

pub fn compound_file(stream: &str, bytes: &[u8]) -> Vec<u8> {
    compound_file_of(&[(stream, bytes)])
}

pub fn compound_file_of(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    for (path, bytes) in streams {
        if let Some((folder, _)) = path.rsplit_once('/') {
            file.create_storage_all(folder).unwrap();
        }
        file.create_stream(path).unwrap().write_all(bytes).unwrap();
    }
    file.flush().unwrap();
    file.into_inner().into_inner()
}

/// A grey picture that is large enough to be a figure.
pub fn png() -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::GrayImage::new(64, 64).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// Each is a kind and a target, and gets the id `r0`, `r1` and so on.
pub fn relations(links: &[(&str, impl AsRef<str>)]) -> String {
    let link = |(id, (kind, target)): (usize, &(&str, _))| {
        let target: &str = AsRef::as_ref(target);
        format!(
            r#"<Relationship Id="r{id}" Type="{OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    let links: String = links.iter().enumerate().map(link).collect();
    format!(r#"<Relationships xmlns="{OOXML}/package/2006/relationships">{links}</Relationships>"#)
}

/// A part's root element, with the prefixes that Office uses.
pub fn part(root: &str, content: &str) -> String {
    format!(
        r#"<{root} xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:w="{OOXML}/wordprocessingml/2006/main"
        xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:c="{OOXML}/drawingml/2006/chart"
        xmlns:r="{OOXML}/officeDocument/2006/relationships" xmlns:mc="{OOXML}/markup-compatibility/2006"
        xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
        xmlns:m="{OOXML}/officeDocument/2006/math" xmlns:v="urn:schemas-microsoft-com:vml">{content}</{root}>"#
    )
}

fn package(main: &str, parts: Vec<(String, impl Into<Vec<u8>>)>) -> Vec<u8> {
    let mut parts: Vec<_> = parts.into_iter().map(|(name, part)| (name, part.into())).collect();
    parts.push(("_rels/.rels".into(), relations(&[("officeDocument", main)]).into()));
    zip(&parts)
}

pub fn docx(body: &str, footnotes: &str) -> Vec<u8> {
    let styles =
        r#"<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/></w:style>"#;
    let numbering = r#"<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/>
        <w:lvlText w:val="%1."/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
    let others = [("styles", styles), ("numbering", numbering), ("footnotes", footnotes)];
    docx_with(body, &others.map(|(kind, xml)| word_part(kind, xml)))
}

/// A part of a DOCX file, as its kind, its name and its bytes.
pub type WordPart = (&'static str, String, Vec<u8>);

pub fn word_part(kind: &'static str, xml: &str) -> WordPart {
    (kind, format!("{kind}.xml"), part(&format!("w:{kind}"), xml).into())
}

/// The body refers to the other parts as `r0`, `r1` and so on.
pub fn docx_with(body: &str, others: &[WordPart]) -> Vec<u8> {
    let links: Vec<_> = others.iter().map(|(kind, name, _)| (*kind, name)).collect();
    let own = [
        ("_rels/document.xml.rels", relations(&links)),
        ("document.xml", part("w:document", &format!("<w:body>{body}</w:body>"))),
    ];
    let own = own.map(|(name, xml)| (format!("word/{name}"), xml.into_bytes()));
    let others = others.iter().map(|(_, name, bytes)| (format!("word/{name}"), bytes.clone()));
    package("word/document.xml", others.chain(own).collect())
}

/// The slides are shown in the order given, which is the reverse of their numbers as parts.
pub fn pptx(slides: &[&str], others: &[(&str, String)]) -> Vec<u8> {
    pptx_with_pictures(slides, others, &[])
}

/// `pictures` names the parts that hold a [`png`].
pub fn pptx_with_pictures(
    slides: &[&str],
    others: &[(&str, String)],
    pictures: &[&str],
) -> Vec<u8> {
    let links: Vec<_> = (1..=slides.len())
        .rev()
        .map(|number| ("slide", format!("slides/slide{number}.xml")))
        .collect();
    let list: String = (0..slides.len())
        .map(|id| format!(r#"<p:sldId id="{}" r:id="r{id}"/>"#, 256 + id))
        .collect();
    let mut parts = vec![
        (
            "ppt/presentation.xml".into(),
            part("p:presentation", &format!("<p:sldIdLst>{list}</p:sldIdLst>")),
        ),
        ("ppt/_rels/presentation.xml.rels".into(), relations(&links)),
    ];
    for ((_, name), shapes) in links.iter().zip(slides) {
        parts.push((
            format!("ppt/{name}"),
            part("p:sld", &format!("<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")),
        ));
    }
    parts.extend(others.iter().map(|(name, xml)| (format!("ppt/{name}"), xml.clone())));
    let parts = parts.into_iter().map(|(name, xml)| (name, xml.into_bytes()));
    let pictures = pictures.iter().map(|name| (format!("ppt/{name}"), png()));
    package("ppt/presentation.xml", parts.chain(pictures).collect())
}

/// Each sheet is a name and its XML. The cell styles from 1 on are the built-in formats 10, 14 and
/// 31, then `custom`.
pub fn xlsx(sheets: &[(&str, &str)], custom: &[&str]) -> Vec<u8> {
    let codes: String = (164..)
        .zip(custom)
        .map(|(id, code)| format!("<numFmt numFmtId='{id}' formatCode='{code}'/>"))
        .collect();
    let ids = [0, 10, 14, 31].into_iter().chain(164..164 + custom.len());
    let styles: String = ids.map(|id| format!("<xf numFmtId='{id}'/>")).collect();
    let links: Vec<_> =
        (0..sheets.len()).map(|id| ("worksheet", format!("worksheets/sheet{id}.xml"))).collect();
    let list: String = (0..)
        .zip(sheets)
        .map(|(id, (name, _))| format!("<sheet name='{name}' r:id='r{id}'/>"))
        .collect();
    let mut parts = vec![
        ("xl/workbook.xml".into(), part("workbook", &format!("<sheets>{list}</sheets>"))),
        ("xl/_rels/workbook.xml.rels".into(), relations(&links)),
        (
            "xl/styles.xml".into(),
            part("styleSheet", &format!("<numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs>")),
        ),
    ];
    parts.extend(
        links
            .iter()
            .zip(sheets)
            .map(|((_, name), (_, xml))| (format!("xl/{name}"), part("worksheet", xml))),
    );
    package("xl/workbook.xml", parts)
}

/// A sheet's XML from rows of cells between `|`. A cell is text, or `=value@style`, or its own XML.
pub fn sheet(rows: &[impl AsRef<str>], merges: &[&str]) -> String {
    let cell = |cell: &str| match cell
        .strip_prefix('=')
        .map(|value| value.split_once('@').unwrap_or((value, "0")))
    {
        Some((value, style)) => format!("<c s='{style}'><v>{value}</v></c>"),
        None if cell.starts_with('<') => cell.to_owned(),
        None => format!("<c t='inlineStr'><is><t>{cell}</t></is></c>"),
    };
    let rows: String = rows
        .iter()
        .map(|row| format!("<row>{}</row>", row.as_ref().split('|').map(cell).collect::<String>()))
        .collect();
    let merges: String = merges.iter().map(|range| format!("<mergeCell ref='{range}'/>")).collect();
    format!("<sheetData>{rows}</sheetData><mergeCells>{merges}</mergeCells>")
}

/// `kind` is `text`, `presentation` or `spreadsheet`.
pub fn open_document(kind: &str, body: &str) -> Vec<u8> {
    styled_open_document(kind, body, "")
}

/// `styles` is the content of the part with the shared styles.
pub fn styled_open_document(kind: &str, body: &str, styles: &str) -> Vec<u8> {
    let spaces = ["office", "text", "table", "style", "form", "presentation", "fo", "svg", "dc"];
    let spaces = spaces.map(|name| format!(r#" xmlns:{name}="{ODF}:{name}:1.0""#)).concat();
    let part = |root: &str, content: &str| {
        format!(
            r#"<office:{root}{spaces} xmlns:draw="{ODF}:drawing:1.0">{content}</office:{root}>"#
        )
    };
    let body = format!("<office:body><office:{kind}>{body}</office:{kind}></office:body>");
    zip(&[
        ("mimetype", format!("application/vnd.oasis.opendocument.{kind}")),
        ("content.xml", part("document-content", &body)),
        ("styles.xml", part("document-styles", styles)),
    ])
}

/// A BIFF8 workbook with one sheet, `Stock`. Its styles 0 to 2 are general, percent and date.
pub fn xls(header: &[&str], numbers: &[(u16, f64)]) -> Vec<u8> {
    let record = |kind: u16, data: &[u8]| {
        [&kind.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat()
    };
    let start = |kind: u8| record(0x809, &[0, 6, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let at =
        |row: u16, column: u16, style: u16| [row, column, style].map(u16::to_le_bytes).concat();
    let mut book = start(5);
    for format in [0, 10, 14] {
        book.extend(record(0xE0, &[&[0, 0, format][..], &[0; 17]].concat()));
    }
    let sheet_offset = book.len() as u32 + 17 + 4;
    book.extend(record(0x85, &[&sheet_offset.to_le_bytes()[..], b"\0\0\x05\0Stock"].concat()));
    book.extend([record(0xA, &[]), start(0x10)].concat());
    for (column, name) in (0..).zip(header) {
        book.extend(record(
            0x204,
            &[&at(0, column, 0), &[name.len() as u8, 0, 0][..], name.as_bytes()].concat(),
        ));
    }
    for (column, (style, value)) in (0..).zip(numbers) {
        book.extend(record(0x203, &[&at(2, column, *style)[..], &value.to_le_bytes()].concat()));
    }
    book.extend(record(0xA, &[]));
    compound_file("Workbook", &book)
}

pub fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// A record of a drawing or of a PPT file. With `0xF` in its `options` it holds others.
pub fn record(options: u16, kind: u16, body: &[u8]) -> Vec<u8> {
    [&options.to_le_bytes()[..], &kind.to_le_bytes(), &words(&[body.len() as u32]), body].concat()
}

/// Bytes to overwrite.
#[derive(Debug)]
pub struct Damage(Vec<(Index, u8)>);

pub fn damage() -> impl Strategy<Value = Damage> {
    proptest::collection::vec(any::<(Index, u8)>(), 0..8).prop_map(Damage)
}

impl Damage {
    pub fn to(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for (at, byte) in &self.0 {
            *at.get_mut(&mut bytes) = *byte;
        }
        bytes
    }
}
