//! Turns bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// A byte order mark counts first, then the encoding that the file `declared`, then the likeliest
/// one.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> String {
    declared.unwrap_or_else(|| likeliest_encoding(bytes, None)).decode(bytes).0.into_owned()
}

/// A `region` is a top-level domain whose encodings are favoured.
pub fn likeliest_encoding(bytes: &[u8], region: Option<&[u8]>) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Not the last bytes, so that a file cut in the middle of a character keeps its encoding.
    detector.feed(bytes, false);
    detector.guess(region, Utf8Detection::Allow)
}
