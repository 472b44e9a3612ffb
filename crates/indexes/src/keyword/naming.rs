//! Finds the documents that a question calls by name.

use std::collections::{BTreeMap, BTreeSet};

use lorebase_catalog::ChunkId;
use lorebase_common::error::Result;
use lorebase_document::{Date, Names};
use tantivy::query::BooleanQuery;
use tantivy::{Searcher, Term};

use super::KeywordIndex;
use super::query::{scored_term, top};
use crate::analyser::{self, Kind};
use crate::errors::keyword_failed;
use crate::{Predicate, bm25};

const MOST_TERMS: usize = 256;
/// A name in a file's name is often written as one word.
const MOST_WORDS_JOINED: usize = 3;
const MOST_COMPLETIONS: usize = 3;
/// A Chinese word of three characters gives two pairs.
const PAIR_WEIGHT: f32 = 0.7;

#[derive(Default)]
pub struct NameRecall {
    /// The first chunk of each document.
    pub chunk_ids: Vec<ChunkId>,
    /// Near 1 for a term that names one document, and near 0 for one that all have.
    pub weights: BTreeMap<String, f32>,
}

/// What a document can be called by.
pub fn name_terms(names: Names, date: Option<Date>) -> BTreeSet<String> {
    terms(&format!("{}\n{}", names.all(), date.map(String::from).unwrap_or_default()), true)
}

/// Single Chinese characters and small numbers name nothing.
fn terms(text: &str, less_exact_dates: bool) -> BTreeSet<String> {
    let all = analyser::terms(text).into_iter().chain(analyser::date_terms(text, less_exact_dates));
    let names = all.filter(|term| {
        let is_small_number =
            term.text.len() < 3 && term.text.bytes().all(|byte| byte.is_ascii_digit());
        term.kind != Kind::StopWord
            && term.text.chars().nth(1).is_some()
            && !is_small_number
            && !term.text.ends_with(analyser::WORD_MARK)
    });
    names.map(|term| term.text).collect()
}

impl KeywordIndex {
    /// Best first.
    pub fn named(
        &self,
        question: &str,
        filter: Option<&Predicate>,
        depth: usize,
    ) -> Result<NameRecall> {
        let searcher = self.reader.searcher();
        let mut wanted = terms(question, false);
        let words: Vec<_> = question
            .split(|letter: char| !letter.is_ascii_alphabetic())
            .filter(|word| !word.is_empty())
            .take(MOST_TERMS)
            .collect();
        let joined = (2..=MOST_WORDS_JOINED).flat_map(|count| words.windows(count));
        wanted.extend(joined.map(|words| analyser::stem(&words.concat().to_lowercase())));
        for short in words
            .iter()
            .filter(|word| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_uppercase()))
        {
            wanted.extend(self.completions(&searcher, &short.to_lowercase())?);
        }
        let mut documents = 0.0;
        for segment in searcher.segment_readers() {
            let lengths = segment.get_fieldnorms_reader(self.names).map_err(keyword_failed)?;
            documents += (0..segment.max_doc())
                .filter(|chunk| lengths.fieldnorm_id(*chunk) > 0)
                .count() as f32;
        }
        let mut weights = BTreeMap::new();
        for text in wanted {
            let holders = searcher
                .doc_freq(&Term::from_field_text(self.names, &text))
                .map_err(keyword_failed)? as f32;
            if holders > 0.0 && weights.len() < MOST_TERMS {
                let weight = bm25::rarity(holders, documents) / bm25::rarity(1.0, documents);
                let scale = if text.starts_with(analyser::is_han) { PAIR_WEIGHT } else { 1.0 };
                weights.insert(text, scale * weight);
            }
        }
        let scored =
            weights.keys().map(|text| scored_term(Term::from_field_text(self.names, text)));
        let required = Vec::from_iter(filter.map(|filter| self.filter_query(filter)));
        let hits = top(&searcher, &BooleanQuery::union(scored.collect()), &required, depth)?;
        Ok(NameRecall { chunk_ids: hits.iter().map(|hit| hit.chunk_id).collect(), weights })
    }

    /// The names that an abbreviation starts, unless it is a name itself or starts many.
    fn completions(&self, searcher: &Searcher, start: &str) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        self.each_term(searcher, self.names, start, |term| {
            found.insert(term.to_owned());
            found.len() <= MOST_COMPLETIONS
        })?;
        Ok(if found.len() > MOST_COMPLETIONS || found.contains(start) {
            BTreeSet::new()
        } else {
            found
        })
    }
}
