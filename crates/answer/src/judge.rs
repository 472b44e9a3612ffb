//! How well texts fit a question or a claim.

use std::collections::HashMap;
use std::sync::Arc;

use lorebase_common::config::{Profile, RerankSpec};
use lorebase_common::cpu::{self, Urgency};
use lorebase_indexes::analyser;
use lorebase_models::Models;
use lorebase_search::{Report, Searcher, Stage};
use parking_lot::Mutex;

use crate::marks::Held;

/// Scores on the reranker's scale: by the reranker or, without one, by shared words. No pair is scored twice.
pub struct Judge {
    models: Arc<Models>,
    reranker: Option<RerankSpec>,
    inference: Option<RerankSpec>,
    report: Arc<Report>,
    scored: Mutex<HashMap<(String, String), f32>>,
    /// The logit at which a passage starts to speak for a sentence.
    pub support_from: f32,
}

impl Judge {
    pub fn new(searcher: &Searcher, profile: &Profile, report: Arc<Report>) -> Self {
        let (models, reranker) = (searcher.models.clone(), profile.reranker.clone());
        Self {
            models,
            reranker,
            inference: profile.inference(),
            report,
            scored: Mutex::default(),
            support_from: profile.support_from,
        }
    }

    pub fn has_reranker(&self) -> bool {
        self.reranker.is_some() && !self.report.has_failed(Stage::Rerank)
    }

    pub async fn logits(&self, query: &str, texts: Vec<String>) -> Vec<f32> {
        if let Some(spec) =
            self.reranker.as_ref().filter(|_| self.has_reranker() && !texts.is_empty())
        {
            let key = |text: &String| (query.to_owned(), text.clone());
            let new: Vec<_> = texts
                .iter()
                .filter(|text| !self.scored.lock().contains_key(&key(text)))
                .cloned()
                .collect();
            let scoring =
                async { self.models.reranker(spec).await?.score(query, new.clone()).await };
            match scoring.await {
                Ok(logits) => {
                    let mut scored = self.scored.lock();
                    scored.extend(new.iter().map(key).zip(logits));
                    return texts.iter().map(|text| scored[&key(text)]).collect();
                }
                Err(error) => self.report.degrade(Stage::Rerank, &error),
            }
        }
        shares(query, texts).await.into_iter().map(|share| 16.0 * (share - 0.5)).collect()
    }

    /// The logit that one English text follows from another, if there is a model for that.
    pub async fn inference(&self, premise: &str, claim: &str) -> Option<f32> {
        let spec = self.inference.as_ref().filter(|_| !self.report.has_failed(Stage::Cite))?;
        let scoring =
            async { self.models.reranker(spec).await?.score(premise, vec![claim.into()]).await };
        scoring.await.inspect_err(|error| self.report.degrade(Stage::Cite, error)).ok()?.pop()
    }
}

/// For each text, the share of the query's content words that it holds.
pub async fn shares(query: &str, texts: Vec<String>) -> Vec<f32> {
    let (query, count) = (query.to_owned(), texts.len());
    let compare = move || {
        let wanted = analyser::content_words(&query);
        texts.iter().map(|text| Held::new(text).share_of(&wanted)).collect()
    };
    cpu::run(Urgency::Question, compare).await.unwrap_or_else(|_| vec![0.0; count])
}
