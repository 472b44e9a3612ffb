//! Turns bytes into text.

use std::borrow::Cow;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use regex::Regex;

/// A byte order mark counts first, then the encoding that the file `declared`, then the likeliest
/// one.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> String {
    declared.unwrap_or_else(|| likeliest(bytes, None)).decode(bytes).0.into_owned()
}

/// A `region` is a top-level domain whose encodings are favoured.
pub(crate) fn likeliest(bytes: &[u8], region: Option<&[u8]>) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Not the last bytes, so that a file cut in the middle of a character keeps its encoding.
    detector.feed(bytes, false);
    detector.guess(region, Utf8Detection::Allow)
}

/// Makes every line end in `\n`, and takes out control characters, which a reader does not see.
pub(crate) fn clean(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\r' if chars.peek() == Some(&'\n') => {}
            '\r' | '\n' | '\u{B}' | '\u{C}' | '\u{85}' | '\u{2028}' | '\u{2029}' => {
                clean.push('\n')
            }
            '\t' => clean.push(c),
            '\u{FEFF}' | '\u{1A}' => {}
            _ if c.is_control() => clean.push(' '),
            _ => clean.push(c),
        }
    }
    clean
}

/// Takes out the colour codes of a terminal, as in a saved log.
pub(crate) fn without_colours(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1B\[[0-9;]*[mK]").expect("valid"));
    COLOUR.replace_all(text, "")
}
