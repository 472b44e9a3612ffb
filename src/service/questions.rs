//! Searching, and measuring search by labelled questions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use utoipa::ToSchema;

use super::{Paging, Session};

use crate::catalog::LabelledQuestion;
use crate::error::{Code, Result};
use crate::search::{Evaluation, EvaluationRequest, SearchReply, SearchRequest};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewQuestion {
    /// By default it follows from the question, so that the same question is stored once.
    pub id: Option<String>,
    pub question: String,
    pub relevant: Relevant,
}

/// The ids of the documents that answer a question, alone or with grades.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a list of document ids, or an object of ids and whole grades")]
pub enum Relevant {
    Ids(Vec<String>),
    Grades(BTreeMap<String, u16>),
}

#[derive(Serialize, ToSchema)]
pub struct QuestionPage {
    questions: Vec<LabelledQuestion>,
    next_cursor: Option<String>,
}

impl Session {
    pub async fn search(&self, base: &str, request: SearchRequest) -> Result<SearchReply> {
        let _admitted = self.admit()?;
        self.0.searcher.search(&self.0.catalog.base(base).await?, request).await
    }

    pub async fn evaluate(&self, base: &str, request: EvaluationRequest) -> Result<Evaluation> {
        let _admitted = self.admit()?;
        self.0.searcher.evaluate(&self.0.catalog.base(base).await?, request).await
    }

    /// Returns how many were stored.
    pub async fn add_questions(&self, base: &str, questions: Vec<NewQuestion>) -> Result<usize> {
        let base = self.0.catalog.base(base).await?;
        let questions = (1..)
            .zip(questions)
            .map(|(number, new)| self.labelled(number, new))
            .collect::<Result<Vec<_>>>()?;
        self.0.catalog.save_questions(base.id, &questions).await?;
        Ok(questions.len())
    }

    pub async fn questions(&self, base: &str, paging: Paging) -> Result<QuestionPage> {
        let (base, (after, limit)) = (self.0.catalog.base(base).await?, paging.window()?);
        let mut rows = self.0.catalog.questions(base.id, after, limit).await?;
        let next_cursor = paging.cut(&mut rows, |(row_id, _)| *row_id);
        Ok(QuestionPage {
            questions: rows.into_iter().map(|(_, question)| question).collect(),
            next_cursor,
        })
    }

    /// Deletes the question with this id, or all of them.
    pub async fn delete_questions(&self, base: &str, id: Option<String>) -> Result<()> {
        self.0.catalog.delete_questions(self.0.catalog.base(base).await?.id, id).await
    }

    fn labelled(
        &self,
        number: usize,
        NewQuestion { id, question, relevant }: NewQuestion,
    ) -> Result<LabelledQuestion> {
        let relevant: BTreeMap<_, _> = match relevant {
            Relevant::Ids(ids) => ids.into_iter().map(|id| (id, 1)).collect(),
            Relevant::Grades(grades) => {
                grades.into_iter().filter(|(_, grade)| *grade > 0).collect()
            }
        };
        let most = self.0.settings.limits.query_chars;
        if question.trim().is_empty() || question.chars().count() > most || relevant.is_empty() {
            let detail = format!(
                "question {number} needs 1 to {most} characters and at least one relevant document"
            );
            return Err(Code::InvalidRequest.because(detail));
        }
        let id = id.unwrap_or_else(|| blake3::hash(question.as_bytes()).to_hex()[..16].to_owned());
        Ok(LabelledQuestion { id, question, relevant })
    }

    pub(super) fn admit(&self) -> Result<OwnedSemaphorePermit> {
        let detail =
            "too many questions are under way (`limits.concurrent_questions`); try again shortly";
        self.0.questions.clone().try_acquire_owned().map_err(|_| Code::Overloaded.because(detail))
    }
}
