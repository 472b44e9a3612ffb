//! Searching, and measuring search by labelled questions.

use std::collections::BTreeMap;
use std::time::Duration;

use lorebase_answer::Trace;
use lorebase_catalog::{Base, LabelledQuestion, Outcome, Way, check_id};
use lorebase_common::cpu::Precedence;
use lorebase_common::error::{Code, Result};
use lorebase_search::{Evaluation, EvaluationRequest, Mode, SearchReply, SearchRequest};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Level, Paging, Session};

const WAIT_AFTER_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewQuestion {
    /// By default it follows from the question, so that the same question is stored once.
    pub id: Option<String>,
    pub question: String,
    pub relevant: Relevant,
}

/// Changes to one question's labels.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Marks {
    /// It is found by its wording, or else stored.
    pub(super) question: String,
    /// Document ids and their grades; 0 takes one off. The others stay as they are.
    pub(super) relevant: BTreeMap<String, u16>,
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

impl Relevant {
    fn grades(self) -> BTreeMap<String, u16> {
        match self {
            Self::Ids(ids) => ids.into_iter().map(|id| (id, 1)).collect(),
            Self::Grades(grades) => grades.into_iter().filter(|(_, grade)| *grade > 0).collect(),
        }
    }
}

impl Session {
    pub async fn search(&self, base: &str, mut request: SearchRequest) -> Result<SearchReply> {
        let base = self.open(base, Level::Read).await?;
        let _admitted = self.admit()?;
        request.scope = self.scope(&base).cloned();
        // These programs write the answer themselves, so their searches are their users' questions.
        let is_a_question = matches!(self.2.way, Way::Mcp | Way::Dify | Way::Openai);
        let logging = self.begin_logging(&base, &request.query).filter(|_| is_a_question);
        let patience = Duration::from_secs(self.0.settings.limits.search_seconds.into());
        let precedence = match (request.rerank, request.mode) {
            (Some(false), _) => Precedence::First,
            (_, Some(Mode::Keyword)) => Precedence::Second,
            _ => Precedence::Usual,
        };
        let search = self.in_line(precedence, Box::pin(self.0.searcher.search(&base, request)));
        let reply = tokio::time::timeout(patience, search).await.map_err(|_| {
            Code::Overloaded
                .because("the search took too long (`limits.search_seconds`); try again later")
                .retry_after(WAIT_AFTER_TIMEOUT)
        })??;
        if let Some(logging) = logging {
            let mut documents: Vec<_> =
                reply.results.iter().map(|hit| (hit.document_row, false)).collect();
            documents.sort();
            documents.dedup();
            let outcome = if documents.is_empty() { Outcome::Refused } else { Outcome::Searched };
            logging.finish(Trace { outcome, searched: None, answer: None, documents }).await;
        }
        if self.is_administrator() {
            reply.report.reveal();
        }
        Ok(reply)
    }

    pub async fn evaluate(&self, base: &str, mut request: EvaluationRequest) -> Result<Evaluation> {
        let base = self.open(base, Level::Read).await?;
        let _admitted = self.admit()?;
        request.scope = self.scope(&base).cloned();
        self.0.searcher.evaluate(&base, request).await
    }

    /// Returns how many were stored.
    pub async fn add_questions(&self, base: &str, questions: Vec<NewQuestion>) -> Result<usize> {
        let base = self.open_labels(base).await?;
        if questions.is_empty() {
            return Err(Code::InvalidRequest
                .because("the request holds no question with a relevant document"));
        }
        let questions = (1..)
            .zip(questions)
            .map(|(number, new)| self.labelled(number, new.id, new.question, new.relevant.grades()))
            .collect::<Result<Vec<_>>>()?;
        self.0.catalog.save_questions(base.id, &questions).await?;
        Ok(questions.len())
    }

    /// A question that is left with no relevant document is deleted.
    pub async fn mark_documents(&self, base: &str, marks: Marks) -> Result<LabelledQuestion> {
        let base = self.open_labels(base).await?;
        let marked = self.labelled(1, None, marks.question, marks.relevant)?;
        self.0.catalog.mark_documents(base.id, marked).await
    }

    pub async fn questions(&self, base: &str, paging: Paging) -> Result<QuestionPage> {
        let (base, (after, limit)) = (self.open(base, Level::Read).await?, paging.window()?);
        let mut rows =
            self.0.catalog.questions_within(&base, self.scope(&base), after, limit).await?;
        let next_cursor = paging.cut(&mut rows, |(row_id, _)| *row_id);
        Ok(QuestionPage {
            questions: rows.into_iter().map(|(_, question)| question).collect(),
            next_cursor,
        })
    }

    /// Deletes the question with this id, or all of them.
    pub async fn delete_questions(&self, base: &str, id: Option<String>) -> Result<()> {
        self.0.catalog.delete_questions(self.open_labels(base).await?.id, id).await
    }

    /// Labelled questions decide whether a re-index is switched in, for every document of the base.
    async fn open_labels(&self, base: &str) -> Result<Base> {
        let base = self.open(base, Level::Write).await?;
        self.require_all_of(&base, "change labelled questions")?;
        Ok(base)
    }

    fn labelled(
        &self,
        number: usize,
        id: Option<String>,
        question: String,
        relevant: BTreeMap<String, u16>,
    ) -> Result<LabelledQuestion> {
        let most = self.0.settings.limits.query_chars;
        if question.trim().is_empty() || question.chars().count() > most || relevant.is_empty() {
            let detail = format!(
                "question {number} needs 1 to {most} characters and at least one relevant document"
            );
            return Err(Code::InvalidRequest.because(detail));
        }
        let id = id.unwrap_or_else(|| blake3::hash(question.as_bytes()).to_hex()[..16].to_owned());
        check_id(&id)?;
        Ok(LabelledQuestion { id, question, relevant })
    }
}
