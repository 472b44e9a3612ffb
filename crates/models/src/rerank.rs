//! The contract of a reranker, and the checks that every one of them passes through.

use async_trait::async_trait;
use lorebase_common::error::{Code, Result};

#[async_trait]
pub trait Reranker: Send + Sync {
    /// One logit a passage, in order. Above 0 is more likely relevant than not.
    async fn score(&self, query: &str, passages: Vec<String>) -> Result<Vec<f32>>;
    /// What reading a text costs this machine, in tokens. 0 where that is not known, or another machine's.
    fn cost(&self, _text: &str) -> usize {
        0
    }
}

/// A reranker that gives one finite logit for each passage.
pub struct RerankModel(Box<dyn Reranker>);

impl RerankModel {
    pub(super) fn new(reranker: Box<dyn Reranker>) -> Self {
        Self(reranker)
    }

    pub fn cost(&self, text: &str) -> usize {
        self.0.cost(text)
    }

    pub async fn score(&self, query: &str, passages: Vec<String>) -> Result<Vec<f32>> {
        let expected = passages.len();
        let logits = if expected == 0 { Vec::new() } else { self.0.score(query, passages).await? };
        if logits.len() != expected || !logits.iter().all(|logit| logit.is_finite()) {
            return Err(Code::ModelUnavailable
                .because("the reranker did not give a finite score for each passage"));
        }
        Ok(logits)
    }
}
