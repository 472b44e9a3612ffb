//! A search request, checked and prepared.

use std::sync::Arc;

use lorebase_catalog::{Filter, Vocabulary};
use lorebase_common::config::Limits;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_indexes::{KeywordQuery, analyser};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

const DEFAULT_TOP_K: usize = 10;
const MAX_PHRASES: usize = 16;
/// A query with no more text than this to compare is prepared on the spot.
const QUICK_BYTES: usize = 1_000;
const QUOTES: [(char, char); 4] = [('"', '"'), ('“', '”'), ('「', '」'), ('『', '』')];

#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchRequest {
    /// Plain text. Passages that hold its identifiers and quoted phrases come first.
    pub query: String,
    /// The most hits to return; 10 by default.
    #[schema(minimum = 1)]
    pub top_k: Option<usize>,
    /// The most hits from one document.
    #[schema(minimum = 1)]
    pub per_document: Option<usize>,
    pub mode: Option<Mode>,
    /// True by default.
    pub rerank: Option<bool>,
    /// `{key, type, value}`, or `{type: "and" | "or", filters}`.
    #[schema(value_type = Option<Object>)]
    pub filter: Option<Value>,
    /// Leaves out hits whose `score` is lower.
    #[schema(minimum = 0, maximum = 1)]
    pub min_score: Option<f32>,
    /// Adds each stage's score to each hit.
    pub explain: Option<bool>,
    /// A document's id; the reply says at which stage it was lost.
    pub expect: Option<String>,
    /// The filter of the caller's key.
    #[serde(skip)]
    pub scope: Option<Filter>,
    /// A further filter, which an answer sets.
    #[serde(skip)]
    pub within: Option<Filter>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Hybrid,
    Keyword,
    Vector,
}

pub struct Query {
    /// Its text is the query, followed by the base's synonyms for words in it.
    pub(super) keywords: KeywordQuery,
    pub(super) top_k: usize,
    pub(super) per_document: usize,
    pub(super) mode: Mode,
    pub(super) rerank: bool,
    /// The request's filter and the key's.
    pub(super) filter: Option<Filter>,
    /// The key's alone.
    pub(super) scope: Option<Filter>,
    pub(super) min_score: f32,
    pub(super) explain: bool,
    pub(super) expect: Option<String>,
}

impl Query {
    pub async fn new(
        request: SearchRequest,
        vocabulary: &Vocabulary,
        limits: &Limits,
    ) -> Result<Arc<Self>> {
        check(&request, limits)?;
        Self::unchecked(request, vocabulary, limits).await
    }

    /// For a request that the service makes itself, to which a caller's limits do not apply.
    pub async fn unchecked(
        request: SearchRequest,
        vocabulary: &Vocabulary,
        limits: &Limits,
    ) -> Result<Arc<Self>> {
        let filter =
            request.filter.map(|filter| Filter::parse(&filter, limits.filter_depth)).transpose()?;
        let filter = Filter::all_of([request.scope.clone(), filter, request.within]);
        let has_vocabulary = !vocabulary.synonyms.is_empty() || !vocabulary.dictionary.is_empty();
        let keywords = if has_vocabulary || request.query.len() > QUICK_BYTES {
            let vocabulary = vocabulary.clone();
            cpu::run(Urgency::Question, move || keywords(&request.query, &vocabulary)).await?
        } else {
            keywords(&request.query, vocabulary)
        };
        Ok(Arc::new(Self {
            keywords,
            top_k: request.top_k.unwrap_or(DEFAULT_TOP_K.min(limits.top_k)),
            per_document: request.per_document.unwrap_or(usize::MAX),
            mode: request.mode.unwrap_or_default(),
            rerank: request.rerank.unwrap_or(true),
            filter,
            scope: request.scope,
            min_score: request.min_score.unwrap_or(0.0),
            explain: request.explain.unwrap_or(false),
            expect: request.expect,
        }))
    }

    pub fn text(&self) -> &str {
        &self.keywords.text
    }
}

pub fn check_text(query: &str, limits: &Limits) -> Result<()> {
    if query.trim().is_empty() {
        return Err(Code::EmptyQuery.because("the query is empty; say what to look for"));
    }
    if query.chars().nth(limits.query_chars).is_some() {
        let detail = format!(
            "a query may have at most {} characters (`limits.query_chars`)",
            limits.query_chars
        );
        return Err(Code::LimitExceeded.because(detail));
    }
    Ok(())
}

pub fn check_top_k(top_k: Option<usize>, limits: &Limits) -> Result<()> {
    match top_k {
        Some(0) => Err(Code::InvalidRequest.because("`top_k` must be at least 1")),
        Some(top_k) if top_k > limits.top_k => Err(Code::LimitExceeded
            .because(format!("`top_k` may be at most {} (`limits.top_k`)", limits.top_k))),
        _ => Ok(()),
    }
}

fn check(request: &SearchRequest, limits: &Limits) -> Result<()> {
    check_text(&request.query, limits)?;
    check_top_k(request.top_k, limits)?;
    if request.per_document == Some(0) {
        return Err(Code::InvalidRequest.because("`per_document` must be at least 1"));
    }
    if request.min_score.is_some_and(|score| !(0.0..=1.0).contains(&score)) {
        return Err(Code::InvalidRequest.because("`min_score` must be between 0 and 1"));
    }
    Ok(())
}

/// The query, followed by the base's synonyms for words in it.
pub fn with_synonyms(query: &str, vocabulary: &Vocabulary) -> String {
    let literal = analyser::literal(query);
    let is_in_query = |phrase: &String| literal.contains(&analyser::literal(phrase));
    let groups = vocabulary.synonyms.iter().filter(|group| group.iter().any(is_in_query));
    let synonyms = groups.flatten().filter(|phrase| !is_in_query(phrase)).take(MAX_PHRASES);
    std::iter::once(query.trim()).chain(synonyms.map(String::as_str)).collect::<Vec<_>>().join(" ")
}

fn keywords(query: &str, vocabulary: &Vocabulary) -> KeywordQuery {
    let (text, literal) = (with_synonyms(query, vocabulary), analyser::literal(query));
    let is_in_query = |phrase: &String| literal.contains(&analyser::literal(phrase));
    let exact = quoted(query).chain(analyser::identifiers(query));
    let exact: Vec<_> =
        exact.filter(|phrase| phrase.contains(char::is_alphanumeric)).take(MAX_PHRASES).collect();
    let units = |text: &str| analyser::literal(text).split_whitespace().count();
    let are_incidental =
        quoted(query).next().is_none() && 4 * units(&exact.join(" ")) < units(query);
    KeywordQuery {
        text,
        preferred: vocabulary
            .dictionary
            .iter()
            .filter(|word| is_in_query(word))
            .take(MAX_PHRASES)
            .cloned()
            .collect(),
        exact,
        are_incidental,
    }
}

fn quoted(query: &str) -> impl Iterator<Item = String> {
    QUOTES.into_iter().flat_map(move |(open, close)| {
        let mut rest = query;
        std::iter::from_fn(move || {
            let (phrase, after) = rest.split_once(open)?.1.split_once(close)?;
            rest = after;
            Some(phrase.to_owned())
        })
    })
}
