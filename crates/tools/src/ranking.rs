//! Ranks short descriptions for a question as a search ranks passages: vectors and keywords, then the reranker.

use std::collections::HashMap;
use std::sync::Arc;

use lorebase_catalog::ModelIdentity;
use lorebase_common::config::{Profile, RerankSpec};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_indexes::bm25;
use lorebase_search::{Mode, Report, Searcher, Stage, blend};
use serde::Serialize;
use tokio::sync::Mutex;
use utoipa::ToSchema;

use super::ChoiceOptions;

/// Descriptions come and go with their servers, so the memory of them is emptied at this size.
const MOST_REMEMBERED: usize = 20_000;
/// What is embedded stays so, even if the caller leaves before the rest is.
const BATCH: usize = 32;

type ByText = HashMap<String, Vec<f32>>;

#[derive(Default)]
pub struct Ranker {
    /// By the model's fingerprint. Questions take turns, so that no text is embedded twice.
    vectors: Mutex<HashMap<String, (ModelIdentity, ByText)>>,
    terms: Arc<parking_lot::Mutex<HashMap<String, Arc<Vec<String>>>>>,
}

/// Null where a stage did not see it.
#[derive(Clone, Copy, Default, Serialize, ToSchema)]
pub struct Scores {
    /// In 0–1; it orders the list.
    score: f32,
    /// Cosine.
    vector: Option<f32>,
    /// BM25.
    keyword: Option<f32>,
    /// The reranker's logit.
    rerank: Option<f32>,
}

pub struct Ranking<'a> {
    pub searcher: &'a Searcher,
    pub profile: &'a Profile,
    pub question: &'a str,
    pub options: ChoiceOptions,
    pub report: &'a Report,
}

impl Ranker {
    /// The place of each text with its scores, best first. A model that fails is done without.
    pub async fn rank(&self, texts: Vec<String>, by: &Ranking<'_>) -> Result<Vec<(usize, Scores)>> {
        let Ranking { profile, options, report, .. } = by;
        let mut cosines = None;
        if options.mode != Mode::Keyword && !texts.is_empty() {
            let found = report.time(Stage::Embed, self.cosines(&texts, by)).await;
            cosines = found.inspect_err(|error| report.degrade(Stage::Embed, error)).ok();
        }
        let mut matches = None;
        if options.mode != Mode::Vector {
            let (known, texts, question) =
                (self.terms.clone(), texts.clone(), by.question.to_owned());
            let work = move || bm25::scores(&question, &terms_of(texts, &mut known.lock()));
            matches = Some(report.time(Stage::Keyword, cpu::run(Urgency::Question, work)).await?);
        }
        let coverage =
            matches.as_ref().map(|(_, coverage)| *coverage).filter(|coverage| *coverage > 0.0);
        let weight = blend::keyword_weight(profile.keyword_weight, coverage, cosines.is_some());
        let matches = matches.map(|(scores, _)| scores);
        let [near, matching] = [&cosines, &matches].map(|scores| scaler(scores.as_deref()));
        let scores = (0..texts.len()).map(|at| {
            let [vector, keyword] = [&cosines, &matches].map(|scores| Some(scores.as_ref()?[at]));
            let score = weight * matching(keyword) + (1.0 - weight) * near(vector);
            (at, Scores { score, vector, keyword, rerank: None })
        });
        let mut ranked: Vec<_> = scores.collect();
        ranked.sort_by(|one, other| other.1.score.total_cmp(&one.1.score));
        if let Some(spec) =
            profile.reranker.as_ref().filter(|_| options.rerank && !texts.is_empty())
            && let Err(error) =
                report.time(Stage::Rerank, rerank(&mut ranked, &texts, spec, by)).await
        {
            report.degrade(Stage::Rerank, &error);
        }
        Ok(ranked)
    }

    async fn cosines(&self, texts: &[String], by: &Ranking<'_>) -> Result<Vec<f32>> {
        let model = by.searcher.models.embedder(&by.profile.embedding).await?;
        let (question, seen) = model.identify_with_query(by.question).await?;
        let mut remembered = self.vectors.lock().await;
        let (made_by, vectors) =
            remembered.entry(seen.fingerprint.clone()).or_insert((seen.clone(), ByText::new()));
        if !made_by.matches(&seen) || vectors.len() > MOST_REMEMBERED.max(4 * texts.len()) {
            (*made_by, *vectors) = (seen, ByText::new());
        }
        let mut new: Vec<_> = texts.iter().map(String::as_str).collect();
        new.retain(|text| !vectors.contains_key(*text));
        for batch in new.chunks(BATCH) {
            let embedded = model.embed_passages(batch).await?;
            vectors.extend(batch.iter().map(|text| text.to_string()).zip(embedded));
        }
        let cosine = |text: &String| {
            vectors[text].iter().zip(&question).map(|(one, other)| one * other).sum::<f32>()
        };
        Ok(texts.iter().map(cosine).collect())
    }
}

async fn rerank(
    ranked: &mut [(usize, Scores)],
    texts: &[String],
    spec: &RerankSpec,
    Ranking { searcher, profile, question, .. }: &Ranking<'_>,
) -> Result<()> {
    let (head, tail) = ranked.split_at_mut((2 * profile.rerank_depth).min(texts.len()));
    let read = head.iter().map(|(at, _)| texts[*at].clone()).collect();
    let logits = searcher.models.reranker(spec).await?.score(question, read).await?;
    for ((_, scores), logit) in head.iter_mut().zip(logits) {
        scores.rerank = Some(logit);
        scores.score = blend::reranked(profile, logit, scores.score);
    }
    head.sort_by(|one, other| other.1.score.total_cmp(&one.1.score));
    let lowest = head.last().map_or(1.0, |(_, scores)| scores.score);
    tail.iter_mut().for_each(|(_, scores)| scores.score *= lowest);
    Ok(())
}

/// Maps the lowest of the scores to 0 and the highest to 1.
fn scaler(scores: Option<&[f32]>) -> impl Fn(Option<f32>) -> f32 + use<> {
    let [low, high] = [f32::min, f32::max]
        .map(|pick| scores.unwrap_or_default().iter().copied().reduce(pick).unwrap_or_default());
    move |score| score.map_or(0.0, |score| blend::scaled(score, low, high))
}

fn terms_of(
    texts: Vec<String>,
    known: &mut HashMap<String, Arc<Vec<String>>>,
) -> Vec<Arc<Vec<String>>> {
    if known.len() > MOST_REMEMBERED.max(4 * texts.len()) {
        known.clear();
    }
    let terms =
        |text| known.entry(text).or_insert_with_key(|text| Arc::new(bm25::terms(text))).clone();
    texts.into_iter().map(terms).collect()
}
