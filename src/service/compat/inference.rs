//! Lending a base's models to the caller's own texts.

use lorebase_common::cpu::{self, Precedence, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_search::blend::sigmoid;
use lorebase_search::check_text;

use crate::service::{Level, Session};

const MAX_TEXTS: usize = 2_048;

impl Session {
    /// One vector a text, and the number of tokens that the model read.
    pub async fn embed_texts(
        &self,
        base: &str,
        texts: Vec<String>,
        are_queries: bool,
    ) -> Result<(Vec<Vec<f32>>, usize)> {
        let base = self.open(base, Level::Read).await?;
        check_count(&texts, "input")?;
        if texts.is_empty() || texts.iter().any(String::is_empty) {
            return Err(Code::InvalidRequest.because("`input` needs one or more texts, none empty"));
        }
        let _admitted = self.admit()?;
        let profile = self.0.settings.profile(&base.generation.profile)?;
        let model = self.0.searcher.models.embedder(&profile.embedding).await?;
        let mut vectors = Vec::new();
        if are_queries {
            for text in &texts {
                vectors.push(model.embed_query(text).await?);
            }
        } else {
            let passages: Vec<_> = texts.iter().map(String::as_str).collect();
            vectors = model.embed_passages(&passages).await?;
        }
        let tokens = cpu::run(Urgency::Question, move || {
            texts.iter().map(|text| model.count_tokens(text).min(model.max_passage_tokens())).sum()
        });
        Ok((vectors, tokens.await?))
    }

    /// One score in 0–1 a text.
    pub async fn rerank_texts(
        &self,
        base: &str,
        query: &str,
        texts: Vec<String>,
    ) -> Result<Vec<f32>> {
        let base = self.open(base, Level::Read).await?;
        check_text(query, &self.0.settings.limits)?;
        check_count(&texts, "documents")?;
        let _admitted = self.admit()?;
        let spec = self.0.settings.profile(&base.generation.profile)?.reranker.as_ref();
        let spec = spec.ok_or_else(|| {
            Code::InvalidRequest.because("this base's profile has no reranker; name another base")
        })?;
        let reranker = self.0.searcher.models.reranker(spec).await?;
        let logits = self.in_line(Precedence::Usual, reranker.score(query, texts)).await?;
        Ok(logits.into_iter().map(sigmoid).collect())
    }
}

fn check_count(texts: &[String], field: &str) -> Result<()> {
    if texts.len() > MAX_TEXTS {
        return Err(
            Code::LimitExceeded.because(format!("`{field}` may hold at most {MAX_TEXTS} texts"))
        );
    }
    Ok(())
}
