//! Turns bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// A byte order mark counts first, then UTF-8 if the text is that, then the encoding that the file
/// `declared`, then the likeliest one. What is damaged becomes U+FFFD.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> String {
    let encoding = match declared {
        Some(declared) if declared == UTF_8 => UTF_8,
        _ if is_mostly_utf8(bytes, declared) => UTF_8,
        _ => declared.unwrap_or_else(|| likeliest_encoding(bytes, None)),
    };
    encoding.decode(bytes).0.into_owned()
}

/// A stray byte does not make a text another encoding, and neither does a stale declaration.
fn is_mostly_utf8(bytes: &[u8], declared: Option<&'static Encoding>) -> bool {
    // `谢谢` in GBK is also `лл` in UTF-8.
    let is_double_byte = declared.is_some_and(|encoding| !encoding.is_single_byte());
    let counts = |c: &char| !(c.is_ascii() || is_double_byte && ('\u{100}'..'\u{800}').contains(c));
    let (mut sound_bytes, mut faults) = (0, 0);
    for stretch in bytes.utf8_chunks() {
        sound_bytes += stretch.valid().chars().filter(counts).map(char::len_utf8).sum::<usize>();
        faults += usize::from(!stretch.invalid().is_empty());
    }
    sound_bytes > 0 && sound_bytes >= 2 * faults
}

/// A `region` is a top-level domain whose encodings are favoured.
pub fn likeliest_encoding(bytes: &[u8], region: Option<&[u8]>) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Not the last bytes, so that a file cut in the middle of a character keeps its encoding.
    detector.feed(bytes, false);
    detector.guess(region, Utf8Detection::Allow)
}
