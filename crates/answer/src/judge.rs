//! How well texts fit a question or a claim.

use std::collections::HashSet;
use std::sync::Arc;

use lorebase_common::config::Profile;
use lorebase_common::cpu::{self, Urgency};
use lorebase_indexes::analyser;
use lorebase_models::RerankModel;
use lorebase_search::{Report, Searcher, Stage};

/// Scores on the reranker's scale: by the reranker or, without one, by shared words.
pub struct Judge {
    reranker: Option<Arc<RerankModel>>,
    report: Arc<Report>,
    /// The logit from which a passage supports a sentence.
    pub support_from: f32,
}

impl Judge {
    pub async fn new(
        searcher: &Searcher,
        profile: &Profile,
        is_needed: bool,
        report: Arc<Report>,
    ) -> Self {
        let reranker = match profile.reranker.as_ref().filter(|_| is_needed) {
            Some(spec) => searcher
                .models
                .reranker(spec)
                .await
                .inspect_err(|error| report.degrade(Stage::Rerank, error))
                .ok(),
            None => None,
        };
        Self { reranker, report, support_from: profile.support_from }
    }

    pub async fn logits(&self, query: &str, texts: Vec<String>) -> Vec<f32> {
        if let Some(reranker) =
            self.reranker.as_ref().filter(|_| !self.report.has_failed(Stage::Rerank))
        {
            match reranker.score(query, texts.clone()).await {
                Ok(logits) => return logits,
                Err(error) => self.report.degrade(Stage::Rerank, &error),
            }
        }
        shares(query, texts).await.into_iter().map(|share| 16.0 * (share - 0.5)).collect()
    }
}

/// For each text, the share of the query's content words that it holds.
pub async fn shares(query: &str, texts: Vec<String>) -> Vec<f32> {
    let (query, count) = (query.to_owned(), texts.len());
    let compare = move || {
        let wanted = analyser::content_words(&query);
        let share = |text: &String| {
            let (folded, terms) = (analyser::fold(text), analyser::latin_terms(text));
            let terms: HashSet<_> = terms.iter().collect();
            let is_held = |word: &&String| {
                if word.starts_with(analyser::is_han) {
                    folded.contains(*word)
                } else {
                    terms.contains(*word)
                }
            };
            wanted.iter().filter(is_held).count() as f32 / wanted.len().max(1) as f32
        };
        texts.iter().map(share).collect()
    };
    cpu::run(Urgency::Question, compare).await.unwrap_or_else(|_| vec![0.0; count])
}
