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

/// From this length on, a word may have two slips.
const LONG_WORD: usize = 9;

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
        let most_slips = if word.len() < LONG_WORD { 1 } else { 2 };
        // The base may have the word only with another ending.
        for (field, written) in [(self.literal, word), (self.text, &stem)] {
            let mut near = BTreeSet::new();
            // People seldom miss the first letter.
            self.each_term(&searcher, field, &written[..written.ceil_char_boundary(1)], |term| {
                if term.len().abs_diff(written.len()) <= most_slips
                    && term.bytes().all(|byte| byte.is_ascii_lowercase())
                {
                    let slips = strsim::osa_distance(term, written);
                    near.extend((slips <= most_slips).then(|| (slips, term.to_owned())));
                }
                true
            })?;
            let mut ranked = Vec::new();
            for (slips, term) in near {
                if is_held(field, &term)? {
                    let holders = searcher
                        .doc_freq(&Term::from_field_text(field, &term))
                        .map_err(keyword_failed)?;
                    // A letter is more often dropped or swapped than added.
                    ranked.push((
                        slips,
                        term.len() < written.len(),
                        std::cmp::Reverse(holders),
                        term,
                    ));
                }
            }
            ranked.sort();
            if !ranked.is_empty() {
                return Ok(ranked.into_iter().map(|(.., term)| term).collect());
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
