//! Keeps account of what could not be read, and puts it into words.

use lorebase_document::{Failure, FailureCode, Warning};

use crate::ocr::{self, Recogniser};

/// Pages by what went wrong with them.
#[derive(Default)]
pub(super) struct Unread {
    /// Whether pages may be gone without a trace.
    pub incomplete: bool,
    pub damaged: Vec<u32>,
    pub needing_ocr: Vec<u32>,
    pub unrecognised: Vec<u32>,
    /// Pictures in which OCR found nothing: blank sheets, photographs, or scans too poor to read.
    pub wordless: Vec<u32>,
    pub patchy: Vec<u32>,
    pub garbled_tables: Vec<u32>,
    /// Whether any page gave more than a stamp in a scan's margin or scraps among garbled text.
    pub has_body: bool,
}

impl Unread {
    /// The warnings for a file that was read in part, or the failure of one that was not.
    pub fn conclude(
        self,
        pages: usize,
        no_text: bool,
        recogniser: &Recogniser,
    ) -> Result<Vec<Warning>, Failure> {
        const FETCH_AGAIN: &str = "download or export it again";
        let needs_ocr = || {
            let pages = name(&self.needing_ocr);
            format!(
                "the text of {pages} is a picture or cannot be decoded; {}",
                recogniser.remedy()
            )
        };
        if no_text || !self.has_body {
            let (code, message) = if !self.needing_ocr.is_empty() {
                (FailureCode::NeedsOcr, needs_ocr())
            } else if pages == 0 || self.incomplete || !self.damaged.is_empty() {
                (FailureCode::Unreadable, format!("the PDF is damaged or cut short; {FETCH_AGAIN}"))
            } else if !self.unrecognised.is_empty() {
                (FailureCode::Unreadable, ocr::failed_on(&name(&self.unrecognised)))
            } else if !self.wordless.is_empty() {
                (FailureCode::Empty, ocr::found_nothing_on(&name(&self.wordless)))
            } else {
                (
                    FailureCode::Empty,
                    "the PDF has no text on any page; check that it is the right file".into(),
                )
            };
            return Err(Failure::new(code, message));
        }

        let mut warnings = Vec::new();
        let mut warn = |code: &str, pages: &[u32], message: String| {
            warnings.push(Warning { code: code.into(), message, pages: pages.into() });
        };
        if !self.needing_ocr.is_empty() {
            warn("needs_ocr", &self.needing_ocr, needs_ocr());
        }
        if !self.unrecognised.is_empty() {
            warn("unreadable", &self.unrecognised, ocr::failed_on(&name(&self.unrecognised)));
        }
        if !self.wordless.is_empty() {
            warn("empty", &self.wordless, ocr::found_nothing_on(&name(&self.wordless)));
        }
        if !self.damaged.is_empty() {
            let message = format!(
                "the PDF is damaged, and text may be lost on {}; {FETCH_AGAIN}",
                name(&self.damaged)
            );
            warn("unreadable", &self.damaged, message);
        }
        if self.incomplete {
            let cause = "the PDF is damaged or cut short, so pages may be missing or misnumbered";
            warn("unreadable", &[], format!("{cause}; {FETCH_AGAIN}"));
        }
        if !self.patchy.is_empty() {
            let message = format!(
                "some text on {} is in a font that cannot be decoded and was left out; \
                 if it matters, export the PDF again or upload pictures of those pages",
                name(&self.patchy)
            );
            warn("garbled_text", &self.patchy, message);
        }
        if !self.garbled_tables.is_empty() {
            warnings.push(ocr::garbled_table(&name(&self.garbled_tables), self.garbled_tables));
        }
        Ok(warnings)
    }
}

/// Such as "pages 2, 5-9".
fn name(pages: &[u32]) -> String {
    const MOST_RANGES: usize = 20;
    let range = |range: &[u32]| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    };
    let ranges: Vec<String> = pages.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    let more = if ranges.len() > MOST_RANGES { " and others" } else { "" };
    let noun = if pages.len() == 1 { "page" } else { "pages" };
    format!("{noun} {}{more}", ranges[..ranges.len().min(MOST_RANGES)].join(", "))
}
