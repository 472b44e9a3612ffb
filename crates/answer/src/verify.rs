//! The check of citations by itself: which sentences of any text a base supports, and where.

use std::sync::Arc;

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_document::Date;
use lorebase_search::{Report, Searcher, Stage};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::check::checker::{Checker, MOST_SENTENCES_CHECKED, Verdict};
use crate::check::citations::Citation;
use crate::check::facts::Conflict;
use crate::check::grounds::Grounds;
use crate::check::parts::{Kind, Part, parts};
use crate::gather::Gatherer;
use crate::judge::Judge;
use crate::request::{AskRequest, Asker, Question};
use crate::source::Source;
use crate::understand::Understood;
use crate::{boxes, sentences};

const MAX_TEXT_BYTES: usize = 50_000;
const PASSAGES_TRIED: usize = 6;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyRequest {
    /// Plain text or Markdown, of up to 100 sentences.
    text: String,
    /// As in a search.
    #[schema(value_type = Option<Object>)]
    filter: Option<Value>,
    /// Hold it against what was in force on this day; by default today.
    #[schema(value_type = Option<String>)]
    as_of: Option<Date>,
}

#[derive(Serialize, ToSchema)]
pub struct Verification {
    /// Each sentence or table row that claims something, in order.
    sentences: Vec<VerifiedSentence>,
    /// Those that the citations name.
    sources: Vec<Source>,
    #[serde(flatten)]
    #[schema(value_type = Report)]
    report: Arc<Report>,
}

#[derive(Serialize, ToSchema)]
struct VerifiedSentence {
    text: String,
    supported: bool,
    /// What rules out its support, where that is plain.
    conflict: Option<Conflict>,
    /// Where it is supported; or, unverified, the place that it conflicts with.
    citations: Vec<Citation>,
}

pub async fn verify(
    searcher: &Searcher,
    asker: &Asker,
    request: VerifyRequest,
) -> Result<Verification> {
    let VerifyRequest { text, filter, as_of } = request;
    let (report, limits) = (Arc::new(Report::start()), &searcher.settings.limits);
    let claims = cpu::run(Urgency::Question, move || claims_in(&text)).await??;
    let top_k = Some(PASSAGES_TRIED.min(limits.top_k));
    let request =
        AskRequest { question: "?".into(), filter, as_of, top_k, ..AskRequest::default() };
    let question = Question::new(request, &asker.base, limits, None)?;
    let judge = Judge::new(
        searcher,
        searcher.settings.profile(&asker.base.generation.profile)?,
        report.clone(),
    );
    let (mut sentences, mut cited, grounds) =
        (Vec::new(), Vec::<Source>::new(), Grounds::default());
    for (text, reading) in claims {
        let statement = reading.clone();
        let understood =
            cpu::run(Urgency::Question, move || Understood::statement(statement)).await?;
        let mut sources =
            Gatherer::new(searcher, (asker, &question), &understood, &[], &[], &report)?
                .near()
                .await?;
        (1..).zip(&mut sources).for_each(|(n, source)| source.n = n);
        let mut checker = Checker::new(&sources, &grounds, &judge).await?;
        let verdict = report.time(Stage::Cite, checker.verdict(&reading, Vec::new())).await?;
        let supported = verdict.is_supported();
        let Verdict { mut citations, weighing, .. } = verdict;
        let conflicting =
            weighing.filter(|weighing| weighing.conflict.is_some() && weighing.is_on_subject());
        citations.extend(
            conflicting.iter().flat_map(|weighing| checker.quotes(&weighing.picked[..1], false)),
        );
        boxes::add(&searcher.catalog, &mut citations, &sources).await?;
        for citation in &mut citations {
            citation.n = number_among(&mut cited, &sources[citation.n - 1]);
        }
        let conflict = conflicting.and_then(|weighing| weighing.conflict);
        sentences.push(VerifiedSentence { text, supported, conflict, citations });
    }
    report.finish();
    if asker.is_administrator {
        report.reveal();
    }
    Ok(Verification { sentences, sources: cited, report })
}

/// Each as it is written, and as it reads.
fn claims_in(text: &str) -> Result<Vec<(String, String)>> {
    let too_long = || {
        let most = format!("{MOST_SENTENCES_CHECKED} sentences and {MAX_TEXT_BYTES} bytes");
        Err(Code::LimitExceeded
            .because(format!("`text` may have at most {most}; send it in parts")))
    };
    if text.trim().is_empty() {
        return Err(Code::EmptyQuery.because("`text` is empty"));
    }
    if text.len() > MAX_TEXT_BYTES {
        return too_long();
    }
    let (plain, _) = sentences::strip_marks(text);
    let claim = |Part { range, kind }| match kind {
        Kind::Sentence | Kind::Disclaimer => {
            Some((plain[range.clone()].to_owned(), plain[range].to_owned()))
        }
        Kind::Row(reading) => Some((plain[range].to_owned(), reading)),
        Kind::Code | Kind::Frame | Kind::BareReply => None,
    };
    let claims: Vec<_> = parts(&plain).into_iter().filter_map(claim).collect();
    if claims.len() > MOST_SENTENCES_CHECKED { too_long() } else { Ok(claims) }
}

/// Adds the source if it is new.
fn number_among(cited: &mut Vec<Source>, source: &Source) -> usize {
    let known = cited.iter().position(|known| known.hit.chunk_id == source.hit.chunk_id);
    if known.is_none() {
        cited.push(Source { n: cited.len() + 1, ..source.clone() });
    }
    known.map_or(cited.len(), |at| at + 1)
}
