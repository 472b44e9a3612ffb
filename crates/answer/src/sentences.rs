//! Sentences, and the marks in them.

use std::ops::Range;

use lorebase_document::patterns;
use unicode_segmentation::UnicodeSegmentation;

const OPENERS: [char; 6] = ['“', '‘', '「', '『', '《', '（'];
const ABBREVIATIONS: &[&str] =
    &["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "No", "Fig", "vs", "Inc", "Co", "Jr", "Gen", "al"];

patterns! {
    INLINE_CODE = r"``[^\n]+?``|`[^`\n]+`";
    /// What an index follows: a name that no prose has, a call, another index, or an assignment.
    INDEXED = r"(?:[A-Za-z][A-Za-z0-9]*[._][A-Za-z_][A-Za-z0-9_]*|[a-z][A-Z][a-z]+|\$[A-Za-z_]+|(?-u:\b)(?:[a-z]|arg[sv]|arr)|[A-Za-z_]\(\)|= ?)$";
    AFTER_INDEX = r"^(?: ?=|\.[a-z_]+\(|\)|\[[^0-9])";
}

/// The byte ranges of the sentences of `text`, without the space around them.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut sentences: Vec<Range<usize>> = Vec::new();
    for (start, piece) in text.split_sentence_bound_indices() {
        // Unicode's rules leave the quote that opens a sentence with the one before it.
        let end = start + piece.trim_end_matches(OPENERS).trim_end().len();
        let start =
            text[..start].trim_end_matches(OPENERS).len() + piece.len() - piece.trim_start().len();
        let range = text.ceil_char_boundary(start)..end;
        match sentences.last_mut() {
            _ if range.is_empty() => {}
            Some(last)
                if runs_on(
                    &text[last.clone()],
                    &text[last.end..range.start],
                    &text[range.clone()],
                ) =>
            {
                last.end = range.end
            }
            _ => sentences.push(range),
        }
    }
    sentences
}

/// Unicode's rules also end a sentence at an initial, an abbreviation, a list's number and a wrapped line.
fn runs_on(before: &str, gap: &str, after: &str) -> bool {
    if gap.contains('\n') {
        return gap.matches('\n').count() == 1
            && after.starts_with(char::is_lowercase)
            && !before.contains('|');
    }
    let is_wordless = !after.contains(char::is_alphanumeric);
    let Some(before) = before.strip_suffix('.').filter(|_| !(is_wordless && gap.is_empty())) else {
        return is_wordless;
    };
    let word = before.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
    let is_initial = word.len() == 1 && word.starts_with(char::is_uppercase);
    is_initial || ABBREVIATIONS.contains(&word) || !before.contains(char::is_alphabetic)
}

/// Each fenced block, from its first fence to its last. One that is not closed runs to the end.
pub fn code_blocks(text: &str) -> Vec<Range<usize>> {
    let (mut blocks, mut open, mut at) = (Vec::new(), None::<(usize, &str)>, 0);
    for line in text.split_inclusive('\n') {
        let (own, indent) = (line.trim(), line.len() - line.trim_start().len());
        let fence = &own[..own.len() - own.trim_start_matches(['`', '~']).len()];
        match open {
            None if fence.len() >= 3 && !own[fence.len()..].contains('`') => {
                open = Some((at + indent, fence))
            }
            Some((start, opening)) if fence.starts_with(opening) => {
                blocks.push(start..at + indent + fence.len());
                open = None;
            }
            _ => {}
        }
        at += line.len();
    }
    blocks.extend(open.map(|(start, _)| start..text.trim_end().len()));
    blocks
}

/// Whether the brackets are code, as in `sys.argv[1]`. In `ducks[1]` they are a mark.
fn is_index(text: &str, brackets: &Range<usize>) -> bool {
    const LONGEST_NAME: usize = 60;
    let before = &text
        [text.floor_char_boundary(brackets.start.saturating_sub(LONGEST_NAME))..brackets.start];
    let is_attached =
        before.ends_with(|last: char| last.is_ascii_alphanumeric() || "_]".contains(last));
    let is_used =
        text[brackets.start..].starts_with("[0]") || AFTER_INDEX.is_match(&text[brackets.end..]);
    text[brackets.start..].starts_with('[') && (INDEXED.is_match(before) || is_attached && is_used)
}

/// Each `[1]`, `[1, 2]` or `【1】` in `text`, with its numbers.
fn marks(text: &str) -> Vec<(Range<usize>, Vec<usize>)> {
    let mark_at = |(start, open): (usize, &str)| {
        let inside = &text[start + open.len()..];
        let length =
            inside.find(|letter: char| !letter.is_ascii_digit() && !" ,，、".contains(letter))?;
        let close = inside[length..].chars().next().filter(|close| "]】".contains(*close))?;
        let numbers =
            inside[..length].split([',', '，', '、']).map(|number| number.trim().parse().ok());
        Some((
            start..start + open.len() + length + close.len_utf8(),
            numbers.collect::<Option<_>>()?,
        ))
    };
    let mut marks: Vec<(Range<usize>, _)> =
        text.match_indices(['[', '【']).filter_map(mark_at).collect();
    let mut index_end = None;
    marks.retain(|(range, _)| {
        let is_code = index_end == Some(range.start) || is_index(text, range);
        index_end = is_code.then_some(range.end);
        !is_code
    });
    marks
}

/// Puts a document's own `[3]` in round brackets, so that it is not taken for a citation.
pub fn disarm_marks(text: &str) -> String {
    let mut plain = text.to_owned();
    for (range, _) in marks(text).into_iter().rev() {
        plain.replace_range(
            range.clone(),
            &text[range].replace(['[', '【'], "(").replace([']', '】'], ")"),
        );
    }
    plain
}

/// The text without its marks, and each number with the place where its mark stood. Code has no marks.
pub fn strip_marks(text: &str) -> (String, Vec<(usize, usize)>) {
    let (mut plain, mut numbers, mut copied) = (String::new(), Vec::new(), 0);
    let mut code = code_blocks(text);
    code.extend(INLINE_CODE.find_iter(text).map(|span| span.range()));
    let is_prose =
        |(range, _): &(Range<usize>, _)| !code.iter().any(|code| code.contains(&range.start));
    for (range, named) in marks(text).into_iter().filter(is_prose) {
        plain.push_str(text[copied..range.start].trim_end_matches(' '));
        copied = range.end;
        numbers.extend(named.into_iter().map(|n| (plain.len(), n)));
    }
    (plain + &text[copied..], numbers)
}

/// `2. Drain it.` without the `2.`, which is no fact.
pub fn without_list_number(sentence: &str) -> &str {
    let rest = sentence.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let item = [". ", ") ", "、"].iter().find_map(|stop| rest.strip_prefix(stop));
    item.filter(|_| sentence.len() - rest.len() <= 2).unwrap_or(sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_end_where_a_reader_ends_them() {
        let text = "See Fig. 2 of the U.S. Guide. It costs 3.5 euros and is\nsent by post.\n\n1. 退款需七天。“可以吗？”可以！";
        let sentences: Vec<_> = split(text).into_iter().map(|range| &text[range]).collect();
        let expected = [
            "See Fig. 2 of the U.S. Guide.",
            "It costs 3.5 euros and is\nsent by post.",
            "1. 退款需七天。",
            "“可以吗？”",
            "可以！",
        ];
        assert_eq!(sentences, expected);
    }

    #[test]
    fn only_bracketed_numbers_are_marks() {
        let numbers: Vec<_> = marks("ant[1] bee[2, 3] c【4】 [x] [] [5")
            .into_iter()
            .map(|(_, numbers)| numbers)
            .collect();
        assert_eq!(numbers, [vec![1], vec![2, 3], vec![4]]);
        assert_eq!(disarm_marks("ducks[12] 鸭【3】[note]"), "ducks(12) 鸭(3)[note]");
    }

    #[test]
    fn code_keeps_its_brackets() {
        for code in
            ["sys.argv[1]", "grid_rows[1][2]", "print(row[2])", "sizes = [1, 2]", "names[0]"]
        {
            assert_eq!(disarm_marks(code), code);
            assert_eq!(strip_marks(&format!("Use {code} [3].")).0, format!("Use {code}."));
        }
        let fenced = "See `rows[1]`:\n```\nreturn [2]\n```";
        assert_eq!(strip_marks(&format!("{fenced} [3]")), (fenced.into(), vec![(fenced.len(), 3)]));
    }
}
