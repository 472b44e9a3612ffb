//! Sentences, and the marks in them.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

const OPENERS: [char; 6] = ['“', '‘', '「', '『', '《', '（'];
const ABBREVIATIONS: &[&str] =
    &["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "No", "Fig", "vs", "Inc", "Co", "Jr", "Gen", "al"];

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
    let Some(before) = before.strip_suffix('.') else {
        return !after.contains(char::is_alphanumeric);
    };
    let word = before.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
    let is_initial = word.len() == 1 && word.starts_with(char::is_uppercase);
    is_initial || ABBREVIATIONS.contains(&word) || !before.contains(char::is_alphabetic)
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
    text.match_indices(['[', '【']).filter_map(mark_at).collect()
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

/// The text without its marks, and each number with the place where its mark stood.
pub fn strip_marks(text: &str) -> (String, Vec<(usize, usize)>) {
    let (mut plain, mut numbers, mut copied) = (String::new(), Vec::new(), 0);
    for (range, named) in marks(text) {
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
        let numbers: Vec<_> = marks("a[1] b[2, 3] c【4】 [x] [] [5")
            .into_iter()
            .map(|(_, numbers)| numbers)
            .collect();
        assert_eq!(numbers, [vec![1], vec![2, 3], vec![4]]);
        assert_eq!(disarm_marks("ducks[12] 鸭【3】[note]"), "ducks(12) 鸭(3)[note]");
    }
}
