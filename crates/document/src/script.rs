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

/// `三百二十` and `一九九八`. `None` if the text holds anything else.
pub fn chinese_number(text: &str) -> Option<usize> {
    let (mut total, mut digits) = (0_usize, 0_usize);
    for letter in text.chars().take(12) {
        let place = |among: &str| among.chars().position(|known| known == letter);
        match (place("十百千"), letter) {
            (Some(power), _) => {
                total += std::mem::take(&mut digits).max(1) * 10_usize.pow(power as u32 + 1)
            }
            (_, '两') => digits = 10 * digits + 2,
            (_, '〇') => digits *= 10,
            _ => digits = 10 * digits + place("零一二三四五六七八九")?,
        }
    }
    (!text.is_empty()).then_some(total + digits)
}

/// The length of the question that `text` starts with, as an entry of a FAQ does.
pub fn leading_question(text: &str) -> Option<usize> {
    const LONGEST_BYTES: usize = 300;
    let start = &text[..text.floor_char_boundary(LONGEST_BYTES)];
    let line = start.lines().next()?;
    let label =
        ["Question", "Q", "问题", "问"].into_iter().find_map(|label| line.strip_prefix(label));
    let after_label =
        label.map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '));
    let is_labelled = after_label.is_some_and(|rest| rest.starts_with([':', '：']));
    let words = after_label.unwrap_or(line).trim_start_matches(|c: char| !c.is_alphabetic());
    let mark = words
        .char_indices()
        .find(|&(at, c)| is_full_stop(c) && (c != '.' || words[at + 1..].starts_with(' ')));
    match mark {
        Some((at, mark @ ('?' | '？'))) => {
            let end = line.len() - words.len() + at + mark.len_utf8();
            // The `?` of an address is followed by more of it.
            (mark == '？' || !line[end..].starts_with(|c: char| c.is_ascii_graphic()))
                .then_some(end)
        }
        _ => (is_labelled && line.len() < LONGEST_BYTES - 4).then_some(line.len()),
    }
}

/// Whether a column of this name holds the questions of a FAQ.
pub fn names_questions(column: &str) -> bool {
    ["question", "questions", "q", "faq", "问题", "常见问题", "问", "提问"]
        .contains(&column.trim().to_lowercase().as_str())
}

/// Whether a cell labels a sum of other rows.
pub fn names_total(cell: &str) -> bool {
    let cell = cell.to_lowercase().replace(' ', "");
    ["total", "合计", "总计", "小计", "共计", "合計", "總計", "小計"]
        .iter()
        .any(|word| cell.trim_end_matches([':', '：', 's']).ends_with(word))
}

/// Whether a text that stands alone in a table's row could name the rows below. A note cannot.
pub fn is_group_name(text: &str) -> bool {
    const LONGEST_CHARS: usize = 100;
    const NOTES: [&str; 11] = [
        "*",
        "note:",
        "notes:",
        "source:",
        "注：",
        "注:",
        "备注：",
        "備註：",
        "说明：",
        "来源：",
        "资料来源",
    ];
    const BLANKS: [&str; 8] = ["n/a", "na", "none", "null", "tbd", "yes", "no", "无"];
    let lower = text.to_lowercase();
    let is_year = text.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year));
    let is_sentence = ends_sentence(text) && (text.contains(is_cjk) || text.split(' ').count() > 4);
    (is_year || text.contains(char::is_alphabetic))
        && text.chars().count() <= LONGEST_CHARS
        && !is_sentence
        && !names_total(text)
        && !BLANKS.contains(&lower.as_str())
        && (text.ends_with('*') || !NOTES.iter().any(|note| lower.starts_with(note)))
}
