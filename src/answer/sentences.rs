//! Sentences, the marks in them, and how well they fit a text.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use crate::cpu::{self, Urgency};
use crate::index::analyser::{self, Kind};
use crate::models::RerankModel;
use crate::search::{Report, Stage};

const ABBREVIATIONS: &[&str] =
    &["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "No", "Fig", "vs", "Inc", "Co", "Jr", "Gen", "al"];

/// The byte ranges of the sentences of `text`, without the space around them.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut sentences: Vec<Range<usize>> = Vec::new();
    for (start, piece) in text.split_sentence_bound_indices() {
        let range = start + piece.len() - piece.trim_start().len()..start + piece.trim_end().len();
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
pub fn marks(text: &str) -> Vec<(Range<usize>, Vec<usize>)> {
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
pub fn without_marks(text: &str) -> String {
    let mut plain = text.to_owned();
    for (range, _) in marks(text).into_iter().rev() {
        plain.replace_range(
            range.clone(),
            &text[range].replace(['[', '【'], "(").replace([']', '】'], ")"),
        );
    }
    plain
}

/// Scores texts against a query on the reranker's scale: by the reranker, or else by shared terms.
pub struct Judge<'a> {
    pub reranker: Option<Arc<RerankModel>>,
    pub report: &'a Report,
}

impl Judge<'_> {
    pub async fn logits(&self, query: &str, texts: Vec<String>) -> Vec<f32> {
        if let Some(reranker) = &self.reranker {
            match reranker.score(query, texts.clone()).await {
                Ok(logits) => return logits,
                Err(error) => self.report.degrade(Stage::Rerank, &error),
            }
        }
        shares(query, texts).await.into_iter().map(|share| 16.0 * (share - 0.5)).collect()
    }
}

/// For each text, the share of the query's terms that it holds.
pub async fn shares(query: &str, texts: Vec<String>) -> Vec<f32> {
    let (query, count) = (query.to_owned(), texts.len());
    let compare = move || {
        let terms = |text: &str| -> HashSet<String> {
            analyser::terms(text)
                .into_iter()
                .filter(|term| term.kind != Kind::StopWord)
                .map(|term| term.text)
                .collect()
        };
        let wanted = terms(&query);
        texts
            .iter()
            .map(|text| {
                terms(text).intersection(&wanted).count() as f32 / wanted.len().max(1) as f32
            })
            .collect()
    };
    cpu::run(Urgency::Question, compare).await.unwrap_or_else(|_| vec![0.0; count])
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
        assert_eq!(without_marks("ducks[12] 鸭【3】[note]"), "ducks(12) 鸭(3)[note]");
    }
}
