//! A hit as the API shows it.

use std::collections::BTreeSet;

use lorebase_catalog::{Dating, DocumentId, Metadata, Passage};
use lorebase_document::{Date, FigureName, Span};
use lorebase_indexes::analyser;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fusion::Standing;
use super::select::searched_text;
use super::{Query, Ranked};

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Hit {
    pub document_id: String,
    #[serde(skip)]
    pub document_row: DocumentId,
    /// The upload that it comes from, as `/file?version=` takes it. Null in a question's own `document`.
    pub version: Option<i64>,
    pub chunk_id: String,
    pub title: String,
    pub text: String,
    /// The enclosing headings, outermost first.
    pub heading: Vec<String>,
    #[serde(flatten)]
    pub place: Place,
    pub metadata: Metadata,
    /// Whether it is of an answer that an editor wrote.
    pub curated: bool,
    #[serde(flatten)]
    pub currency: Currency,
    /// In 0–1; it orders the hits.
    pub score: f32,
    /// Up to 100 other documents that hold the same passage.
    pub also_in: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explain: Option<Explanation>,
}

/// How current a passage's document is.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Currency {
    /// The document's own date, as `2026-03-05`, `2026-03` or `2026`.
    #[schema(value_type = Option<String>)]
    pub date: Option<Date>,
    pub edition: Option<String>,
    /// False if it is superseded today, has run out, or does not hold yet.
    pub in_force: bool,
    /// The id of the edition that has taken its place.
    pub superseded_by: Option<String>,
}

/// Where a passage stands in its file.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Place {
    /// The first page or slide, from 1.
    pub page: Option<u32>,
    pub page_end: Option<u32>,
    /// Only for a spreadsheet; null for CSV, which has no sheets.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub sheet: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_end: Option<u32>,
    /// Seconds into a recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_end_s: Option<f64>,
    /// The figures that belong to the passage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<Figure>,
}

/// A picture among a document's text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Figure {
    /// As `/figures/ID` takes it.
    id: String,
    caption: Option<String>,
    /// Its page or slide.
    page: Option<u32>,
}

/// A passage's scores in each stage; null where the stage did not see it.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Explanation {
    /// BM25.
    keyword: Option<Standing>,
    /// Cosine.
    vector: Option<Standing>,
    fused: Standing,
    /// The reranker's logit.
    rerank: Option<f32>,
    /// Whether it holds the query's identifiers and quoted phrases.
    exact: bool,
    /// The query's terms that it holds, folded and stemmed.
    matched_terms: BTreeSet<String>,
}

impl Hit {
    pub fn new(ranked: &Ranked, query: &Query) -> Self {
        Self {
            score: ranked.score,
            also_in: ranked.also_in.clone(),
            explain: query.explain.then(|| Explanation::new(ranked, query)),
            ..Self::of(ranked.passage.clone(), ranked.superseded_by.clone())
        }
    }

    /// For a passage that no search scored.
    pub fn of(passage: Passage, superseded_by: Option<String>) -> Self {
        Self {
            title: passage
                .title
                .or(passage.file_name)
                .unwrap_or_else(|| passage.document_id.clone()),
            document_id: passage.document_id,
            document_row: passage.document_row,
            version: Some(passage.version),
            chunk_id: passage.chunk.id.0.to_string(),
            text: passage.chunk.text,
            heading: passage.chunk.heading,
            place: passage.chunk.span.into(),
            curated: passage.metadata.curated,
            metadata: passage.metadata.all,
            currency: Currency::new(&passage.dating, superseded_by),
            score: 1.0,
            also_in: Vec::new(),
            explain: None,
        }
    }
}

impl Currency {
    pub fn new(dating: &Dating, superseded_by: Option<String>) -> Self {
        let is_valid =
            dating.valid_from.or(dating.valid_until).is_none() || dating.is_valid_on(Date::today());
        Self {
            date: dating.date,
            edition: dating.edition.clone(),
            in_force: is_valid && superseded_by.is_none(),
            superseded_by,
        }
    }
}

impl Explanation {
    pub(super) fn new(ranked: &Ranked, query: &Query) -> Self {
        let Ranked { passage, candidate, fused_rank, logit, .. } = ranked;
        let wanted = query.keywords.terms();
        let held = analyser::terms(&searched_text(passage))
            .into_iter()
            .filter(|term| wanted.contains(&term.text));
        Self {
            keyword: candidate.keyword,
            vector: candidate.vector,
            fused: Standing { rank: Some(*fused_rank), score: candidate.fused },
            rerank: *logit,
            exact: candidate.exact,
            matched_terms: held
                .map(|term| term.text.trim_end_matches(analyser::WORD_MARK).to_owned())
                .collect(),
        }
    }
}

impl From<Span> for Place {
    fn from(span: Span) -> Self {
        let Span { page, page_end, sheet, row, row_end, time_s, time_end_s, figures } = span;
        let figure = |FigureName { id, figure, .. }| Figure {
            id,
            caption: figure.caption,
            page: figure.page,
        };
        let figures = figures.into_iter().map(figure).collect();
        let sheet = (sheet.is_some() || row.is_some()).then_some(sheet);
        Self { page, page_end, sheet, row, row_end, time_s, time_end_s, figures }
    }
}
