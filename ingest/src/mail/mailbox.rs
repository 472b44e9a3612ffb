//! An mbox file, in which each mail follows a line that starts with `From `.

use std::borrow::Cow;
use std::sync::LazyLock;

use mail_parser::MessageParser;
use regex::bytes::Regex;

use super::mime::{starts_like_mail, without_preamble};

/// With the mailbox's own name, it has to fit into a document's id.
const LONGEST_SUBJECT_BYTES: usize = 120;
const LONGEST_HEAD_BYTES: usize = 16_384;

pub(crate) fn holds_several(bytes: &[u8]) -> bool {
    without_preamble(bytes).starts_with(b"From ") && mails(bytes).nth(1).is_some()
}

/// Each with its `From ` line. Not every program escapes such a line in a mail's text, so only one
/// that headers follow counts.
pub(crate) fn mails(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m-u)^From .*\n[!-9;-~]+:").expect("valid"));
    let bytes = without_preamble(bytes);
    let starts = START.find_iter(bytes).map(|found| found.start()).filter(move |start| {
        *start > 0
            && starts_like_mail(&bytes[*start..bytes.len().min(start + LONGEST_HEAD_BYTES)], true)
    });
    starts
        .chain([bytes.len()])
        .scan(0, move |start, end| Some(&bytes[std::mem::replace(start, end)..end]))
}

/// The name and content of the EML file that one of the [`mails`] would be saved as.
pub(crate) fn as_file(stored: &[u8]) -> (String, Cow<'_, [u8]>) {
    static ESCAPED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m-u)^>(>*From )").expect("valid"));
    let mail = stored.splitn(2, |byte| *byte == b'\n').nth(1).unwrap_or_default();
    let headers = MessageParser::default().parse_headers(mail);
    let subject = headers.as_ref().and_then(|headers| headers.subject()).unwrap_or_default();
    let stem = subject[..subject.floor_char_boundary(LONGEST_SUBJECT_BYTES)]
        .replace(|c: char| c.is_control() || matches!(c, '/' | '\\'), " ");
    let stem = Some(stem.trim()).filter(|stem| !stem.is_empty()).unwrap_or("mail");
    (format!("{stem}.eml"), ESCAPED.replace_all(mail, b"$1"))
}
