//! Takes out of a text what a reader does not see.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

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
