//! Finds the words of a base that a misspelt word may stand for.

use std::collections::BTreeSet;

use lorebase_common::error::Result;
use tantivy::query::BooleanQuery;
use tantivy::schema::Field;
use tantivy::{Searcher, Term};

use super::KeywordIndex;
use super::query::{scored_term, top};
use crate::errors::keyword_failed;
use crate::{Predicate, analyser};

/// A shorter word with one more letter, or another vowel, is mostly another word.
const LEAST_FOR_A_DROPPED_LETTER: usize = 5;
const LEAST_FOR_A_WRONG_VOWEL: usize = 7;

impl KeywordIndex {
    /// The words nearest to `word`, which is in lower case: the likeliest first, and none if the base has the word itself.
    /// Only chunks that pass the filter count, so that no word of a hidden document is offered.
    pub fn spellings(&self, word: &str, filter: Option<&Predicate>) -> Result<Vec<String>> {
        let (searcher, stem) = (self.reader.searcher(), analyser::stem(word));
        let required = Vec::from_iter(filter.map(|filter| self.filter_query(filter)));
        let is_held = |field: Field, text: &str| {
            let holding =
                BooleanQuery::union(vec![scored_term(Term::from_field_text(field, text))]);
            top(&searcher, &holding, &required, 1).map(|hits| !hits.is_empty())
        };
        if is_held(self.text, &stem)? {
            return Ok(Vec::new());
        }
        // The base may have the word only with another ending.
        for (field, written) in [(self.literal, word), (self.text, &stem)] {
            let mut near = BTreeSet::new();
            // People seldom miss the first letter.
            self.each_term(&searcher, field, &written[..written.ceil_char_boundary(1)], |term| {
                near.extend(
                    is_slip_for(written.as_bytes(), term.as_bytes()).then(|| term.to_owned()),
                );
                true
            })?;
            let mut ranked = Vec::new();
            for term in
                near.into_iter().filter(|term| field == self.literal || term.len() > written.len())
            {
                if is_held(field, &term)? {
                    let holders = searcher
                        .doc_freq(&Term::from_field_text(field, &term))
                        .map_err(keyword_failed)?;
                    ranked.push((std::cmp::Reverse(holders), term));
                }
            }
            ranked.sort();
            if !ranked.is_empty() {
                return Ok(ranked.into_iter().map(|(_, term)| term).collect());
            }
        }
        Ok(Vec::new())
    }

    /// Visits the terms with this start in each segment, for as long as `goes_on` says.
    pub(super) fn each_term(
        &self,
        searcher: &Searcher,
        field: Field,
        start: &str,
        mut goes_on: impl FnMut(&str) -> bool,
    ) -> Result<()> {
        for segment in searcher.segment_readers() {
            let index = segment.inverted_index(field).map_err(keyword_failed)?;
            let mut terms = index.terms().range().ge(start).into_stream()?;
            while let Some((term, _)) = terms.next()
                && let Some(term) =
                    std::str::from_utf8(term).ok().filter(|term| term.starts_with(start))
                && goes_on(term)
            {}
        }
        Ok(())
    }
}

/// Whether two letters were swapped, one was dropped or doubled, or a vowel was mistaken. Any other edit too often
/// turns one real word into another.
fn is_slip_for(written: &[u8], meant: &[u8]) -> bool {
    let at = written.iter().zip(meant).take_while(|(one, other)| one == other).count();
    let is_vowel = |letter: &u8| b"aeiou".contains(letter);
    match (&written[at..], &meant[at..]) {
        ([one, other, rest @ ..], [first, second, meant_rest @ ..])
            if one == second && other == first && rest == meant_rest =>
        {
            true
        }
        (rest, [dropped, meant_rest @ ..]) if rest == meant_rest => {
            dropped.is_ascii_lowercase() && written.len() >= LEAST_FOR_A_DROPPED_LETTER
        }
        ([doubled, rest @ ..], meant_rest) if rest == meant_rest => {
            at > 0 && written[at - 1] == *doubled
        }
        ([one, rest @ ..], [other, meant_rest @ ..]) if rest == meant_rest => {
            is_vowel(one) && is_vowel(other) && written.len() >= LEAST_FOR_A_WRONG_VOWEL
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_told_from_other_words() {
        let is_slip =
            |(written, meant): (&str, &str)| is_slip_for(written.as_bytes(), meant.as_bytes());
        assert!(
            [
                ("fitler", "filter"),
                ("waranty", "warranty"),
                ("untill", "until"),
                ("seperate", "separate")
            ]
            .into_iter()
            .all(is_slip)
        );
        assert!(
            ![
                ("wars", "warm"),
                ("bake", "brake"),
                ("interns", "intern"),
                ("picker", "picked"),
                ("same", "same")
            ]
            .into_iter()
            .any(is_slip)
        );
    }
}
