//! Turns bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// A byte order mark counts first, then the encoding that the file `declared`, then the likeliest one.
pub(crate) fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> String {
    let encoding = declared.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        // Not the last bytes, so that a file cut in the middle of a character keeps its encoding.
        detector.feed(bytes, false);
        detector.guess(None, Utf8Detection::Allow)
    });
    encoding.decode(bytes).0.into_owned()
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
