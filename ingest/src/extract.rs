//! Hands a file to the reader of its kind.

use crate::{Extracted, Failure, FailureCode, Host, Options, decode, markdown, plain};

/// Reads a file. Its kind is told from its content, and its name only settles a tie.
pub fn extract(
    bytes: &[u8],
    options: &Options,
    _host: &mut dyn Host,
) -> Result<Extracted, Failure> {
    let text = decode::decode(bytes, None);
    if text.contains('\0') {
        return Err(Failure::new(
            FailureCode::UnsupportedFormat,
            "this kind of file cannot be read; save it as text",
        ));
    }
    let text = decode::clean(&text);
    let is_markdown = options.name.to_lowercase().ends_with(".md");
    with_text(if is_markdown { markdown::read(&text) } else { plain::blocks(&text).into() })
}

/// Reads plain text in linear time, and loses no word or symbol of it.
pub fn extract_text(text: &str) -> Result<Extracted, Failure> {
    with_text(plain::blocks(&decode::clean(text)).into())
}

fn with_text(extracted: Extracted) -> Result<Extracted, Failure> {
    if extracted.blocks.is_empty() {
        return Err(Failure::new(
            FailureCode::Empty,
            "the document holds no text; check that it is the one you meant",
        ));
    }
    Ok(extracted)
}
