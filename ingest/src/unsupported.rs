//! Refuses by name the formats that have no reader, so that none is indexed as its markup or parts.

use std::sync::LazyLock;

use lorebase_document::{Failure, FailureCode};
use regex::Regex;

use crate::kind::{Label, extension};
use crate::office::package::Package;

const AS_PDF: &str = "export it as PDF";
const AS_OFFICE: &str = "save it as DOCX, XLSX, PPTX or PDF";
const AS_ZIP: &str = "pack its files as ZIP or 7z";
const AS_TEXT: &str = "export its content as text or CSV";
const AS_MAIL: &str = "save the mails as EML, MSG or mbox";
const AS_SUBTITLES: &str = "convert it to SRT or VTT";
const AS_ANYTHING: &str = "convert it to PDF, DOCX, XLSX, text, PNG, MP3 or ZIP";

/// Each format's extensions, of which the first stands for it in this file, its name, and the remedy.
const FORMATS: &[(&str, &str, &str)] = &[
    ("rar", "a RAR archive", AS_ZIP),
    ("xz txz", "an XZ archive", AS_ZIP),
    ("zst", "a Zstandard archive", AS_ZIP),
    ("iso", "a disc image", AS_ZIP),
    ("jar war apk aar ipa whl nupkg vsix xpi", "a program's package", "upload its documents"),
    ("pages numbers key", "an Apple Pages, Numbers or Keynote file", AS_OFFICE),
    ("wpd", "a WordPerfect document", AS_OFFICE),
    ("hwp hwpx", "a Hangul document", AS_OFFICE),
    ("uof uot uos uop", "a UOF document", AS_OFFICE),
    ("abw", "an AbiWord document", AS_OFFICE),
    ("gnumeric", "a Gnumeric workbook", AS_OFFICE),
    ("sxw sxc sxi", "an OpenOffice.org 1 file", AS_OFFICE),
    ("fodt fods fodp fodg", "a flat OpenDocument file", AS_OFFICE),
    ("wordml", "a Word XML document", AS_OFFICE),
    ("flatopc", "an Office XML file", AS_OFFICE),
    ("odg", "an OpenDocument drawing", AS_PDF),
    ("vsdx vsd vsdm vdx", "a Visio drawing", AS_PDF),
    ("xps oxps", "an XPS document", AS_PDF),
    ("pub", "a Publisher document", AS_PDF),
    ("one onepkg", "a OneNote notebook", AS_PDF),
    ("mpp", "a Microsoft Project plan", AS_PDF),
    ("chm", "a compiled help file (CHM)", AS_PDF),
    ("indd idml", "an InDesign document", AS_PDF),
    ("xmind", "an XMind map", AS_PDF),
    ("drawio", "a draw.io diagram", AS_PDF),
    ("sketch", "a Sketch design", AS_PDF),
    ("svg", "an SVG drawing", AS_PDF),
    ("ps eps", "a PostScript file", AS_PDF),
    ("dwg dxf dwf", "a CAD drawing (DWG, DXF)", AS_PDF),
    ("djvu", "a DjVu document", AS_PDF),
    ("caj kdh", "a CAJ document", AS_PDF),
    ("ceb cebx", "a CEB document", AS_PDF),
    ("mobi azw azw3", "a Kindle book", "convert it to EPUB"),
    ("fb2", "a FictionBook", "convert it to EPUB"),
    ("sqlite sqlite3", "an SQLite database", AS_TEXT),
    ("mdb accdb", "an Access database", AS_TEXT),
    ("dbf", "a dBASE table", AS_TEXT),
    ("parquet", "a Parquet table", AS_TEXT),
    ("pst ost", "an Outlook data file (PST, OST)", AS_MAIL),
    ("tnef", "an Outlook winmail.dat", AS_MAIL),
    ("p7m", "an S/MIME mail", "save it from a mail program that can open it"),
    ("ass ssa", "a SubStation subtitle file (ASS)", AS_SUBTITLES),
    ("ttml dfxp", "a TTML subtitle file", AS_SUBTITLES),
];

fn listed(extension: &str) -> Option<Failure> {
    let is_it = |(extensions, ..): &&(&str, _, _)| extensions.split(' ').any(|e| e == extension);
    FORMATS.iter().find(is_it).map(|(_, what, remedy)| refusal(what, remedy))
}

fn refusal(what: &str, remedy: &str) -> Failure {
    Failure::new(FailureCode::UnsupportedFormat, format!("{what} cannot be read; {remedy}"))
}

/// A file whose first bytes are those of the format with this `extension`.
pub(crate) fn by_signature(extension: &str) -> Failure {
    listed(extension).unwrap_or_else(|| refusal(&format!("a .{extension} file"), AS_ANYTHING))
}

/// A file with no known signature that is not text.
pub(crate) fn binary(name: &str) -> Failure {
    if Label::of(name) == Label::Binary {
        let message = "the file's content is not what its name says, or its start is damaged; download or save it again";
        return Failure::new(FailureCode::Unreadable, message);
    }
    let is_tnef = name.eq_ignore_ascii_case("winmail.dat");
    listed(&if is_tnef { "tnef".to_owned() } else { extension(name) }).unwrap_or_else(|| {
        let message = "the file is binary, or text in UTF-32 or in UTF-16 without a byte order mark; \
                       save it as UTF-8 text, PDF, DOCX or XLSX";
        Failure::new(FailureCode::UnsupportedFormat, message)
    })
}

/// `None` for a ZIP file that is an archive, and not the parts of one document.
pub(crate) fn package(package: &Package, name: &str) -> Option<Failure> {
    const PARTS: &[(&str, &str)] = &[
        ("Index/Document.iwa", "pages"),
        ("visio/document.xml", "vsdx"),
        ("FixedDocumentSequence.fdseq", "xps"),
        ("FixedDocSeq.fdseq", "xps"),
        ("Contents/content.hpf", "hwp"),
        ("designmap.xml", "indd"),
    ];
    let by_part = PARTS.iter().find(|(part, _)| package.has(part));
    by_part.and_then(|(_, format)| listed(format)).or_else(|| {
        // People do rename a ZIP file to `.rar`.
        let by_name = listed(&extension(name)).filter(|it| !it.message.ends_with(AS_ZIP));
        let is_document = package.has("[Content_Types].xml") || package.has("mimetype");
        by_name.or_else(|| is_document.then(|| unknown_document(name)))
    })
}

pub(crate) fn compound_file(has_stream: impl Fn(&str) -> bool, name: &str) -> Failure {
    const STREAMS: &[(&str, &str)] =
        &[("VisioDocument", "vsdx"), ("Quill", "pub"), ("\u{5}HwpSummaryInformation", "hwp")];
    let by_stream = STREAMS.iter().find(|(stream, _)| has_stream(stream));
    listed(&by_stream.map_or_else(|| extension(name), |(_, format)| (*format).to_owned()))
        .unwrap_or_else(|| unknown_document(name))
}

fn unknown_document(name: &str) -> Failure {
    let extension = extension(name);
    if name.contains('.') && Label::of(name) == Label::Unknown && extension.len() <= 8 {
        return refusal(&format!("this kind of .{extension} file"), AS_ANYTHING);
    }
    refusal("this kind of document", AS_ANYTHING)
}

/// `None` for a text that is not the markup of a document.
pub(crate) fn markup(text: &str, name: &str) -> Option<Failure> {
    static ROOT: LazyLock<Regex> = LazyLock::new(|| {
        let prolog =
            r"(?:\s|<\?[^>]*>|<!--(?:[^-]|-[^-])*-->|<!DOCTYPE[^>\[]*(?:\[[^\]]*\])?\s*>)*";
        Regex::new(&format!(r"\A{prolog}<(?:[\w.-]+:)?([\w-]+)([^>]*)>")).expect("valid")
    });
    let head = &text[..text.floor_char_boundary(16_384)];
    if head.starts_with("%!PS") {
        return listed("ps");
    } else if head.trim_start().starts_with("[Script Info]") {
        return listed("ass");
    } else if extension(name) == "dxf" {
        return listed("dxf");
    }
    let (_, [root, attributes]) = ROOT.captures(head)?.extract();
    // A page's template or a note may well start with an icon.
    let is_drawing = || Label::of(name) == Label::Unknown || extension(name) == "xml";
    listed(match root {
        "wordDocument" => "wordml",
        "package" if attributes.contains("office/2006/xmlPackage") => "flatopc",
        "document" if attributes.contains("opendocument:xmlns:office") => "fodt",
        "Workbook" if attributes.contains("gnumeric") => "gnumeric",
        "tt" if attributes.contains("w3.org/") => "ttml",
        "svg" if is_drawing() => "svg",
        "mxfile" | "mxGraphModel" => "drawio",
        "VisioDocument" => "vsdx",
        "FictionBook" => "fb2",
        "abiword" => "abw",
        "UOF" => "uof",
        _ => return None,
    })
}
