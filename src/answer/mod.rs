//! From a question to a cited answer, or a refusal.

mod citations;
mod extractive;
mod prompt;
mod sentences;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::catalog::Base;
use crate::config::Profile;
use crate::cpu::Urgency;
use crate::error::Result;
use crate::index::analyser;
use crate::models::Usage;
use crate::search::{Found, Hit, Query, Report, SearchRequest, Searcher, Stage};
use citations::Citation;
use sentences::Judge;

const SOURCES: usize = 5;
/// With no reranker, a passage is relevant if it holds this much of the question, or lies this near to it.
const LEAST_COVERAGE: f32 = 0.4;
const LEAST_COSINE: f32 = 0.5;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AskRequest {
    question: String,
    /// As in a search.
    #[schema(value_type = Option<Object>)]
    filter: Option<Value>,
}

#[derive(Serialize, ToSchema)]
pub struct Answer {
    /// Plain text with marks such as `[1]`.
    answer: String,
    /// True if the base holds nothing that answers the question.
    refused: bool,
    mode: Mode,
    citations: Vec<Citation>,
    sources: Vec<Source>,
    usage: Usage,
    #[serde(flatten)]
    report: Report,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[schema(as = AnswerMode)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Generated,
    Extractive,
}

/// A passage that the answer could draw on.
#[derive(Serialize, ToSchema)]
struct Source {
    /// The number in its marks.
    n: usize,
    #[serde(flatten)]
    hit: Hit,
}

/// An answer's text and the citations for its marks.
struct Cited {
    text: String,
    citations: Vec<Citation>,
}

pub async fn ask(searcher: &Searcher, base: &Base, request: AskRequest) -> Result<Answer> {
    let (report, AskRequest { question, filter }) = (Report::start(), request);
    let top_k = Some(SOURCES.min(searcher.settings.limits.top_k));
    let search =
        SearchRequest { query: question.clone(), filter, top_k, ..SearchRequest::default() };
    let query = Query::new(search, &base.vocabulary, &searcher.settings.limits).await?;
    let profile = searcher.settings.profile(&base.generation.profile)?;
    let found = searcher.find(base, &query, &report).await?;
    let ranked = if is_relevant(&found, profile) { found.ranked } else { Vec::new() };
    let sources: Vec<_> =
        (1..).zip(&ranked).map(|(n, ranked)| Source { n, hit: Hit::new(ranked, &query) }).collect();

    let was_reranked = ranked.iter().any(|ranked| ranked.logit.is_some());
    let reranker = match profile.reranker.as_ref().filter(|_| was_reranked) {
        Some(spec) => searcher.models.reranker(spec).await.ok(),
        None => None,
    };
    let judge = Judge { reranker, report: &report };
    let (mut mode, mut usage, mut cited) = (Mode::Extractive, Usage::default(), None);
    if let Some(chat) = searcher.models.chat.as_ref().filter(|_| !sources.is_empty()) {
        let messages = prompt::messages(&question, &sources);
        match report.time(Stage::Chat, chat.complete(&messages, Urgency::Question)).await {
            Ok((text, _)) if text.is_empty() => report.degrade(Stage::Chat, &prompt::empty_reply()),
            Ok((text, counted)) => {
                (mode, usage) = (Mode::Generated, counted);
                if !prompt::is_refusal(&text) {
                    cited = Some(
                        report.time(Stage::Cite, citations::cite(&text, &ranked, &judge)).await,
                    );
                }
            }
            Err(error) => report.degrade(Stage::Chat, &error),
        }
    }
    if matches!(mode, Mode::Extractive) && !ranked.is_empty() {
        cited =
            report.time(Stage::Extract, extractive::answer(query.text(), &ranked, &judge)).await;
    }
    let refused = cited.is_none();
    let Cited { text, citations } =
        cited.unwrap_or_else(|| Cited { text: refusal(&question).into(), citations: Vec::new() });
    Ok(Answer { answer: text, refused, mode, citations, sources, usage, report: report.finish() })
}

/// Judges by raw scores: the best fused score is high even for a question on another subject.
fn is_relevant(found: &Found, profile: &Profile) -> bool {
    match found.ranked.iter().filter_map(|ranked| ranked.logit).reduce(f32::max) {
        Some(best) => best >= profile.refuse_below,
        None => {
            let is_near = found
                .ranked
                .iter()
                .filter_map(|ranked| ranked.candidate.vector)
                .any(|near| near.score >= LEAST_COSINE);
            is_near || found.coverage >= LEAST_COVERAGE
        }
    }
}

fn refusal(question: &str) -> &'static str {
    if question.contains(analyser::is_han) {
        "知识库中没有找到这个问题的答案。"
    } else {
        "The knowledge base holds no answer to this question."
    }
}
