//! What Chinese and English do differently at the ends of lines and sentences.

/// Quotes and brackets that may follow a sentence's last mark.
pub const CLOSING_MARKS: [char; 10] = ['"', '\'', ')', ']', '”', '’', '）', '」', '』', '】'];

/// Whether `c` belongs to a script that puts no space between words, its punctuation included.
pub fn is_cjk(c: char) -> bool {
    matches!(c, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF00}'..='\u{FFEF}' | '\u{20000}'..='\u{3FFFF}')
}

/// Whether `c` can end a sentence.
pub fn is_full_stop(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '。' | '！' | '？' | '｡')
}

/// Whether `text` ends with a full stop, closing marks aside.
pub fn ends_sentence(text: &str) -> bool {
    text.trim_end().trim_end_matches(CLOSING_MARKS).ends_with(is_full_stop)
}

/// What stands for the line break between two parts of one sentence.
pub fn line_joiner(before: &str, after: &str) -> &'static str {
    if before.ends_with(is_cjk) && after.starts_with(is_cjk) { "" } else { " " }
}

/// Folds white space as a browser does, with no space for a line break inside Chinese.
pub fn one_line(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for line in text.split(['\n', '\r']) {
        let words = line
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty());
        for (index, word) in words.enumerate() {
            if !folded.is_empty() {
                folded.push_str(if index == 0 { line_joiner(&folded, word) } else { " " });
            }
            folded.push_str(word);
        }
    }
    folded
}
