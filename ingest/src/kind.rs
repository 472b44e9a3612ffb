//! Tells a file's kind from its content. The name only settles which kind of text it is.

use std::sync::LazyLock;

use anydoc::Format;
use lorebase_document::Failure;
use regex::bytes::Regex;

use crate::archive::Packing;
use crate::office::package::Package;
use crate::{encrypted, faults, mail, unsupported};

const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
const CODE_EXTENSIONS: &str = "bash bat c cc cfg cjs cmake conf cpp cs css cxx dart dockerfile ex exs go gradle graphql \
    groovy h hpp hs ini java jl js jsonc jsx kt kts less lua m makefile mjs php pl properties proto ps1 py r rb rs scala \
    scss sh sql svelte swift tf toml ts tsx vb vue xml yaml yml zig zsh";
const BINARY_EXTENSIONS: &str = "pdf docx pptx xlsx odt ods odp epub ofd zip 7z tar gz tgz png jpg jpeg gif webp bmp tif tiff mp3 wav";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Pdf,
    Picture,
    Document(Format),
    Slides,
    Xlsx,
    Xls,
    Ods,
    Ofd,
    /// An Office file under a password.
    Encrypted,
    Archive(Packing),
    /// With the usual extension of its container.
    Recording(&'static str),
    /// A mail, or a web page that is saved in the same form.
    Mail,
    Outlook,
    Text,
}

/// What a name says about a text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Label {
    Plain,
    Markdown,
    Html,
    Json,
    Separated,
    Code,
    /// A kind of file that is never text.
    Binary,
    Unknown,
}

impl Label {
    pub fn of(name: &str) -> Self {
        let listed = |list: &str, extension| list.split(' ').any(|listed| listed == extension);
        match extension(name).as_str() {
            "txt" | "log" => Self::Plain,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "html" | "htm" | "xhtml" => Self::Html,
            "json" | "jsonl" | "ndjson" | "ipynb" => Self::Json,
            "csv" | "tsv" | "tab" | "xls" => Self::Separated,
            other if listed(CODE_EXTENSIONS, other) => Self::Code,
            other if listed(BINARY_EXTENSIONS, other) => Self::Binary,
            _ => Self::Unknown,
        }
    }
}

pub(crate) fn extension(name: &str) -> String {
    name.rsplit(['.', '/', '\\']).next().unwrap_or_default().trim().to_lowercase()
}

pub(crate) fn detect(bytes: &[u8], name: &str) -> Result<Kind, Failure> {
    // Servers and mailers put bytes before a PDF, but a text may also speak of one.
    static PDF: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)\A(\s*%PDF-|.{0,1024}%PDF-\d.{0,1024}\d+ \d+ obj)").expect("valid")
    });
    let head = &bytes[..bytes.len().min(8_192)];
    if is_zip(bytes) {
        return zip_kind(bytes, name);
    }
    if bytes.starts_with(COMPOUND_FILE) {
        return compound_kind(bytes, name);
    }
    if let Some(packing) = Packing::of(bytes) {
        return Ok(Kind::Archive(packing));
    }
    if bytes.trim_ascii_start().starts_with(b"{\\rtf") {
        return Ok(Kind::Document(Format::Rtf));
    }
    let is_named_as_mail = matches!(&*extension(name), "eml" | "mbox" | "mbx" | "mht" | "mhtml");
    if mail::mime::starts_like_mail(head, is_named_as_mail) {
        let is_mailbox = mail::mailbox::holds_several(bytes);
        return Ok(if is_mailbox { Kind::Archive(Packing::Mailbox) } else { Kind::Mail });
    }
    if PDF.is_match(head) {
        return Ok(Kind::Pdf);
    }
    if encoding_rs::Encoding::for_bom(bytes).is_some() {
        return Ok(Kind::Text);
    }
    // Some signatures are as short as `BM`, with which a text may start too.
    match infer::get(bytes).filter(|kind| kind.matcher_type() != infer::MatcherType::Text) {
        Some(kind) if head.iter().any(is_control) => match kind.extension() {
            "png" | "jpg" | "tif" | "bmp" | "gif" | "webp" => Ok(Kind::Picture),
            container @ ("mp3" | "m4a" | "mp4" | "wav" | "flac" | "ogg" | "webm" | "aac"
            | "amr" | "aiff") => Ok(Kind::Recording(container)),
            "opus" => Ok(Kind::Recording("ogg")),
            other => Err(unsupported::by_signature(other)),
        },
        // The frames of an MP3 without tags, in any MPEG version.
        _ if matches!(bytes, [0xFF, second, ..] if second & 0xE6 == 0xE2) && is_binary(head) => {
            Ok(Kind::Recording("mp3"))
        }
        _ if is_binary(bytes) => Err(unsupported::binary(name)),
        _ => Ok(Kind::Text),
    }
}

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..])
}

fn zip_kind(bytes: &[u8], name: &str) -> Result<Kind, Failure> {
    let package = Package::open(bytes)?;
    match Format::from_bytes(bytes) {
        Some(Format::Pptx) => Ok(Kind::Slides),
        Some(Format::Ods) => Ok(Kind::Ods),
        Some(Format::Excel) if !package.has("xl/workbook.bin") => Ok(Kind::Xlsx),
        Some(format) => Ok(Kind::Document(format)),
        None if package.has("OFD.xml") => Ok(Kind::Ofd),
        None => unsupported::package(&package, name).map_or(Ok(Kind::Archive(Packing::Zip)), Err),
    }
}

fn compound_kind(bytes: &[u8], name: &str) -> Result<Kind, Failure> {
    let mut file = office_oxide::cfb::CfbReader::new(std::io::Cursor::new(bytes))
        .map_err(|_| faults::damaged("file"))?;
    if encrypted::is_encrypted(&mut file) {
        return Ok(Kind::Encrypted);
    }
    let has = |stream: &str| file.has_root_entry(stream);
    if has("WordDocument") {
        Ok(Kind::Document(Format::Doc))
    } else if has("PowerPoint Document") {
        Ok(Kind::Document(Format::Ppt))
    } else if has("Workbook") || has("Book") {
        Ok(Kind::Xls)
    } else if has("__properties_version1.0") {
        Ok(Kind::Outlook)
    } else if !bytes.len().is_multiple_of(512) || !file.warnings().is_empty() {
        Err(faults::damaged("file"))
    } else {
        Err(unsupported::compound_file(has, name))
    }
}

/// Text may be padded with zeros, and hold a few stray control characters.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    let bytes = &bytes[..bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)];
    let zeros = bytes.iter().filter(|byte| **byte == 0).count();
    zeros > 1 + bytes.len() / 4_096
        || bytes.iter().filter(|byte| is_control(byte)).count() > 1 + bytes.len() / 32
}

fn is_control(byte: &u8) -> bool {
    matches!(byte, 0..=8 | 0x0E..=0x1A | 0x1C..=0x1F)
}
