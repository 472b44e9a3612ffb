//! Searching the keyword index. Queries are built from terms, never parsed from a user's text.

use std::collections::BTreeSet;
use std::ops::Bound;

use lorebase_catalog::ChunkId;
use lorebase_common::error::Result;
use tantivy::collector::TopDocs;
use tantivy::query::{
    AllQuery, BooleanQuery, ConstScoreQuery, InvertedIndexRangeQuery, Occur, PhraseQuery, Query,
    TermQuery, TermSetQuery,
};
use tantivy::schema::IndexRecordOption;
use tantivy::{Searcher, Term};

use super::{CHUNK_FIELD, KeywordIndex, ordered_term};
use crate::analyser::{self, Kind};
use crate::bm25;
use crate::errors::keyword_failed;
use crate::{Predicate, Recalled};

/// A longer query keeps its rarest terms.
const MAX_TERMS: usize = 256;
const EXACT_DEPTH: usize = 20;
const FEW_CHUNKS: usize = 3;

#[derive(Debug, Default)]
pub struct KeywordQuery {
    pub text: String,
    /// Phrases that add to the score of a chunk that holds them.
    pub preferred: Vec<String>,
    /// Chunks that hold all of these phrases are recalled whatever their score.
    pub exact: Vec<String>,
    /// Whether the query only mentions them in passing. Then they count only if few chunks hold them.
    pub are_incidental: bool,
}

#[derive(Debug, Clone, Default)]
pub struct KeywordRecall {
    /// Best first.
    pub hits: Vec<Recalled>,
    /// The best chunks that hold the exact phrases, on the same scale.
    pub exact: Vec<Recalled>,
    /// The best score over the sum of the terms' IDF: near 1 if a chunk holds the whole query, near 0
    /// if the query is in another language.
    pub coverage: f32,
}

impl KeywordQuery {
    /// The distinct terms that are searched for.
    pub fn terms(&self) -> BTreeSet<String> {
        let mut terms = analyser::terms(&self.text);
        terms.extend(analyser::date_terms(&self.text, false));
        let has_content = terms.iter().any(|term| term.kind != Kind::StopWord);
        terms
            .into_iter()
            .filter(|term| term.kind != Kind::StopWord || !has_content)
            .map(|term| term.text)
            .collect()
    }
}

impl KeywordIndex {
    pub fn search(
        &self,
        query: &KeywordQuery,
        filter: Option<&Predicate>,
        depth: usize,
    ) -> Result<KeywordRecall> {
        let searcher = self.reader.searcher();
        let chunks: f32 =
            searcher.segment_readers().iter().map(|segment| segment.max_doc() as f32).sum();
        let mut terms = Vec::new();
        for text in query.terms() {
            let term = Term::from_field_text(self.text, &text);
            terms.push((searcher.doc_freq(&term).map_err(keyword_failed)? as f32, term));
        }
        let total_idf: f32 =
            terms.iter().map(|(frequency, _)| bm25::rarity(*frequency, chunks)).sum();
        terms.retain(|(frequency, _)| *frequency > 0.0);
        terms.sort_by(|one, other| one.0.total_cmp(&other.0));
        terms.truncate(MAX_TERMS);
        if terms.is_empty() {
            return Ok(KeywordRecall::default());
        }

        let term_queries = terms.into_iter().map(|(_, term)| scored_term(term));
        let scored =
            BooleanQuery::union(term_queries.chain(self.phrases(&query.preferred)).collect());
        let mut required = Vec::from_iter(filter.map(|filter| self.filter_query(filter)));
        let hits = top(&searcher, &scored, &required, depth)?;
        let mut exact = Vec::new();
        if !query.exact.is_empty() {
            required.extend(self.phrases(&query.exact));
            exact = top(&searcher, &scored, &required, EXACT_DEPTH)?;
        }
        if query.are_incidental && exact.len() > FEW_CHUNKS {
            exact.clear();
        }
        Ok(KeywordRecall {
            coverage: hits.first().map_or(0.0, |best| best.score / total_idf),
            hits,
            exact,
        })
    }

    /// Every chunk that passes the filter, for comparing the index with what it should hold.
    pub fn chunk_ids(&self, filter: Option<&Predicate>) -> Result<Vec<ChunkId>> {
        let required = Vec::from_iter(filter.map(|filter| self.filter_query(filter)));
        let everything = BooleanQuery::union(vec![Box::new(AllQuery)]);
        Ok(top(&self.reader.searcher(), &everything, &required, 10_000)?
            .iter()
            .map(|hit| hit.chunk_id)
            .collect())
    }

    fn phrases(&self, phrases: &[String]) -> Vec<Box<dyn Query>> {
        let phrase = |text: &String| -> Option<Box<dyn Query>> {
            let units = analyser::literal(text);
            let mut terms: Vec<_> = units
                .split_whitespace()
                .map(|unit| Term::from_field_text(self.literal, unit))
                .collect();
            if terms.len() > 1 {
                Some(Box::new(PhraseQuery::new(terms)))
            } else {
                terms.pop().map(scored_term)
            }
        };
        phrases.iter().filter_map(phrase).collect()
    }

    pub(super) fn filter_query(&self, predicate: &Predicate) -> Box<dyn Query> {
        let facet = |text: &str| Term::from_field_text(self.facets, text);
        let each = |predicates: &[Predicate]| {
            predicates.iter().map(|inner| self.filter_query(inner)).collect()
        };
        match predicate {
            Predicate::AnyTag(tags) => {
                Box::new(TermSetQuery::new(tags.iter().map(|tag| facet(tag))))
            }
            Predicate::Within { scale, from, to } => {
                let edge = |bound: &Bound<f64>, furthest: f64| {
                    let bound =
                        if *bound == Bound::Unbounded { Bound::Included(furthest) } else { *bound };
                    bound.map(|value| facet(&ordered_term(scale, value)))
                };
                Box::new(InvertedIndexRangeQuery::new(
                    edge(from, f64::NEG_INFINITY),
                    edge(to, f64::INFINITY),
                ))
            }
            Predicate::Not(inner) => Box::new(BooleanQuery::new(vec![
                (Occur::Must, Box::new(AllQuery)),
                (Occur::MustNot, self.filter_query(inner)),
            ])),
            Predicate::All(predicates) => Box::new(BooleanQuery::intersection(each(predicates))),
            Predicate::Any(predicates) => Box::new(BooleanQuery::union(each(predicates))),
        }
    }
}

pub(super) fn scored_term(term: Term) -> Box<dyn Query> {
    Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
}

/// The best chunks by `scored` among those that match all of `required`.
pub(super) fn top(
    searcher: &Searcher,
    scored: &BooleanQuery,
    required: &[Box<dyn Query>],
    depth: usize,
) -> Result<Vec<Recalled>> {
    let collector = TopDocs::with_limit(depth).order_by_score();
    // Tantivy skips blocks that cannot reach the top only for a bare union of terms.
    let found = if required.is_empty() {
        searcher.search(scored, &collector).map_err(keyword_failed)?
    } else {
        let unscored = required
            .iter()
            .map(|query| Box::new(ConstScoreQuery::new(query.box_clone(), 0.0)) as _);
        let clauses = unscored.chain([Box::new(scored.clone()) as Box<dyn Query>]).collect();
        searcher.search(&BooleanQuery::intersection(clauses), &collector).map_err(keyword_failed)?
    };
    let segments = searcher.segment_readers().iter();
    let chunk_ids = segments
        .map(|segment| segment.fast_fields().i64(CHUNK_FIELD))
        .collect::<Result<Vec<_>, _>>()
        .map_err(keyword_failed)?;
    let hits = found.into_iter().filter_map(|(score, address)| {
        Some(Recalled {
            chunk_id: ChunkId(chunk_ids[address.segment_ord as usize].first(address.doc_id)?),
            score,
        })
    });
    Ok(hits.collect())
}
