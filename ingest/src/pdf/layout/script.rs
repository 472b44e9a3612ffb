//! How pieces of Chinese and English text join, and what their first and last characters say about them.

use std::collections::HashSet;

use lorebase_document::script::{CLOSING_MARKS, is_cjk, is_full_stop};

pub(super) fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
        && !character.is_numeric()
}

/// Appends a word or a line, after a space unless either side is Chinese.
pub(crate) fn append(text: &mut String, more: &str) {
    if let Some((last, first)) = text.chars().next_back().zip(more.chars().next())
        && !is_cjk(last)
        && !is_cjk(first)
    {
        text.push(' ');
    }
    text.push_str(more);
}

/// The pairs of words that a document joins with a hyphen in the middle of a line.
#[derive(Default)]
pub(super) struct Compounds(HashSet<String>);

impl Compounds {
    pub fn among<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let pairs = texts.flat_map(|text| {
            text.match_indices('-').map(move |(at, _)| pair(&text[..at], &text[at + 1..]))
        });
        Self(pairs.collect())
    }

    /// Appends the next line, mending a word that was broken at the line's end.
    pub fn append_line(&self, text: &mut String, line: &str) {
        let mut ending = text.chars().rev();
        match (ending.next(), ending.next()) {
            (Some('-'), Some(before)) if before.is_alphanumeric() => {
                if self.is_broken_word(&text[..text.len() - 1], line) {
                    text.pop();
                }
                text.push_str(line);
            }
            (Some('/' | '–' | '—'), Some(before)) if before != ' ' => text.push_str(line),
            _ => append(text, line),
        }
    }

    fn is_broken_word(&self, before: &str, after: &str) -> bool {
        let (start, end) = (last_word(before), first_word(after));
        let same_case = start.chars().next_back().zip(end.chars().next()).is_some_and(|(a, b)| {
            a.is_lowercase() && b.is_lowercase()
                || start.len() > 1 && is_capitals(start) && is_capitals(end)
        });
        let is_prefix = ["non", "self", "well"].contains(&start.to_lowercase().as_str());
        same_case && !is_prefix && !self.0.contains(&pair(before, after))
    }
}

fn is_capitals(word: &str) -> bool {
    word.chars().all(char::is_uppercase)
}

fn pair(before: &str, after: &str) -> String {
    format!("{}-{}", last_word(before), first_word(after)).to_lowercase()
}

fn is_letter(character: char) -> bool {
    character.is_alphabetic() && !is_cjk(character)
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_letter).len()..]
}

fn first_word(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_letter).len()]
}

/// Whether a paragraph could end with this text.
pub(super) fn ends_clause(text: &str) -> bool {
    text.trim_end_matches(CLOSING_MARKS)
        .ends_with(|last| is_full_stop(last) || matches!(last, ':' | ';' | '：' | '；'))
}

/// Whether a table's cell holds an amount, a date or the like.
pub(super) fn is_figure(text: &str) -> bool {
    text.contains(char::is_numeric) && !text.contains(char::is_alphabetic)
}

/// The text after a leading bullet.
pub(super) fn after_bullet(text: &str) -> Option<&str> {
    let bullets = [
        '•', '●', '○', '◦', '▪', '■', '◆', '◇', '‣', '►', '➢', '✓', '·', '∙', '⚫', '❖', '❑', '❍',
        '⧫',
    ];
    // Beside an empty box, a full one or a tick is an answer.
    if text.starts_with(['■', '✓']) && text.contains(['□', '☐']) {
        return None;
    }
    let dashed = || {
        text.strip_prefix(['-', '–', '*']).filter(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    text.strip_prefix(bullets).or_else(dashed).map(str::trim_start)
}

/// The text after a leading label such as `3.`, `2.1`, `(a)`, `[12]`, `一、` or `第三条`.
pub(super) fn after_label(text: &str) -> Option<&str> {
    let is_numeral = |c: char| c.is_ascii_digit() || is_chinese_numeral(c);
    if let Some(rest) = text.strip_prefix('第').filter(|rest| rest.starts_with(is_numeral)) {
        return rest
            .trim_start_matches(is_numeral)
            .strip_prefix(['章', '节', '節', '条', '條', '篇'])
            .map(str::trim_start);
    }
    let inner = text.strip_prefix(['(', '（', '[']).unwrap_or(text);
    let mut rest = inner.trim_start_matches(is_numeral);
    if rest.len() == inner.len() {
        let roman = inner.trim_start_matches(['i', 'v', 'x', 'I', 'V', 'X']);
        rest = if roman.len() < inner.len() {
            roman
        } else {
            inner.strip_prefix(|c: char| c.is_ascii_alphabetic())?
        };
    }
    if inner[..inner.len() - rest.len()].chars().count() > 3 {
        return None;
    }
    let mut nested = false;
    while let Some(deeper) =
        rest.strip_prefix('.').filter(|deeper| deeper.starts_with(|c: char| c.is_ascii_digit()))
    {
        (rest, nested) = (deeper.trim_start_matches(|c: char| c.is_ascii_digit()), true);
    }
    let rest = rest.strip_prefix(['.', ')', ']', '．', '）', '、']).or(nested.then_some(rest))?;
    let is_set_off = rest.chars().next().is_none_or(|next| next == ' ' || is_cjk(next))
        || text[..text.len() - rest.len()].ends_with(is_cjk);
    is_set_off.then(|| rest.trim_start())
}

pub(super) fn is_chinese_numeral(character: char) -> bool {
    "一二三四五六七八九十百零".contains(character)
}

/// Whether a figure is a sum or a measurement, unlike the years and dates that may head a column.
pub(super) fn is_amount(text: &str) -> bool {
    let is_date =
        text.matches('.').count() > 1 || text.starts_with("20") && text.find('.') == Some(4);
    is_figure(text) && text.contains([',', '.', '$', '€', '£', '¥', '￥']) && !is_date
}

/// Whether two pieces end and start with amounts, which even a narrow gap makes two cells.
pub(super) fn meet_in_amounts(before: &str, after: &str) -> bool {
    let (last, first) =
        (before.rsplit(' ').next().unwrap_or(before), after.split(' ').next().unwrap_or(after));
    is_quantity(last)
        && is_quantity(first)
        && !last.ends_with([',', '.'])
        && (is_amount(last) || is_amount(first))
}

pub(super) fn is_year(text: &str) -> bool {
    text.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year))
}

fn is_quantity(text: &str) -> bool {
    let digits = text.trim_matches(|c: char| !c.is_alphabetic() && !c.is_ascii_digit());
    !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit() || matches!(c, ',' | '.' | ' '))
}

/// Whether a row holds values. Years, and numbers that count up such as months, may name columns.
pub(super) fn are_values<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let is_value = |cell: &&str| {
        is_quantity(cell) && !is_year(cell.trim_end_matches(|c: char| !c.is_ascii_digit()))
    };
    let values: Vec<&str> = cells.skip(1).filter(is_value).collect();
    let number = |text: &str| text.trim_matches(['(', ')']).parse::<u16>().ok();
    let counts_up = |pair: &[&str]| {
        number(pair[0]).zip(number(pair[1])).is_some_and(|(a, b)| b.checked_sub(a) == Some(1))
    };
    !values.is_empty() && (values.len() < 3 || !values.windows(2).all(counts_up))
}

/// In ems, with some to spare. Chinese breaks almost anywhere.
pub(super) fn first_word_width(text: &str) -> f32 {
    let letters = text.chars().take_while(|c| *c != ' ' && !is_cjk(*c)).count();
    (letters as f32 * 0.6 + 1.0).max(2.5)
}

/// Whether the words show that a cell which began with `opening` goes on from the line `upper` to `lower`.
pub(super) fn reads_on(opening: &str, upper: &str, lower: &str) -> bool {
    const JOINING_WORDS: [&str; 11] =
        ["and", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"];
    let is_cut = upper.len() > 3 && upper.ends_with([',', '-', '/', '&', '，', '、']);
    is_cut
        || upper.rsplit_once(' ').is_some_and(|(_, last)| JOINING_WORDS.contains(&last))
        || lower.starts_with(char::is_lowercase) && !opening.starts_with(char::is_lowercase)
        || lower.starts_with(['(', '（'])
            && lower.ends_with([')', '）'])
            && lower.contains(char::is_alphabetic)
}

/// Whether a text starts like `Table 3` or `图 2-1`.
pub(super) fn is_caption(text: &str) -> bool {
    let rest = ["Table", "TABLE", "Example", "表"].iter().find_map(|word| text.strip_prefix(word));
    rest.is_some_and(|rest| rest.trim_start().starts_with(char::is_numeric))
        || after_figure_number(text).is_some()
}

fn after_figure_number(text: &str) -> Option<&str> {
    const WORDS: [&str; 11] =
        ["figure", "fig.", "fig", "chart", "diagram", "photo", "图表", "附图", "插图", "图", "圖"];
    let starts =
        |word: &&str| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let number = text[WORDS.into_iter().find(starts)?.len()..].trim_start();
    let is_digit = |c: char| c.is_numeric() || is_chinese_numeral(c);
    // An appendix has a letter.
    let number = number
        .strip_prefix(|c: char| c.is_ascii_uppercase())
        .map_or(number, |rest| rest.trim_start_matches(['.', '-']));
    number
        .starts_with(is_digit)
        .then(|| number.trim_start_matches(|c| is_digit(c) || matches!(c, '.' | '-' | '–' | '－')))
}

/// Whether a text is a figure's caption, and not a sentence such as "Figure 2 shows the pump".
pub(crate) fn is_figure_caption(text: &str) -> bool {
    const VERBS: [&str; 12] =
        ["所示", "是", "为", "為", "中", "给出", "显示", "示出", "展示", "表明", "描述", "的"];
    after_figure_number(text).is_some_and(|rest| {
        let words =
            rest.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(rest).trim_start();
        !words
            .starts_with(|c: char| c.is_lowercase() || matches!(c, ',' | ')' | '，' | '）' | '。'))
            && !VERBS.iter().any(|verb| rest.starts_with(verb))
    })
}
