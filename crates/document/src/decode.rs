//! Turns bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// A byte order mark counts first, then valid UTF-8, then the encoding that the file `declared`, then
/// the likeliest one. What is damaged becomes U+FFFD.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> String {
    let likeliest = likeliest_encoding(bytes, None);
    declared.filter(|_| likeliest != UTF_8).unwrap_or(likeliest).decode(bytes).0.into_owned()
}

/// A `region` is a top-level domain whose encodings are favoured.
pub fn likeliest_encoding(bytes: &[u8], region: Option<&[u8]>) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Not the last bytes, so that a file cut in the middle of a character keeps its encoding.
    detector.feed(bytes, false);
    detector.guess(region, Utf8Detection::Allow)
}
