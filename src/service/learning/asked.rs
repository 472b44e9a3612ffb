//! Writing and reading the log of questions.

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::Stream;
use lorebase_answer::Trace;
use lorebase_catalog::{
    Action, Asked, AskedFilter, Base, Catalog, DAY_MS, LabelledQuestion, NewAsked, Outcome, Vote,
    name_of, now,
};
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::service::spreadsheet::{self, ROWS_IN_A_PAGE};
use crate::service::{Level, Marks, Paging, Session};

const MAX_COMMENT_CHARS: usize = 2_000;
/// An answer waits no longer for the catalog's writer. Its entry is then written after it.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Serialize, ToSchema)]
pub struct AskedPage {
    asked: Vec<Asked>,
    next_cursor: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    /// Null takes it back.
    vote: Option<Vote>,
    #[schema(max_length = 2000)]
    comment: Option<String>,
}

/// A question that is to be logged once it has its outcome.
pub struct Logging {
    catalog: Catalog,
    asked: NewAsked,
    started: Instant,
}

impl Logging {
    pub fn id(&self) -> String {
        self.asked.id.clone()
    }

    /// Never fails the answer.
    pub async fn finish(self, Trace { outcome, searched, answer, documents }: Trace) {
        let ms = self.started.elapsed().as_millis() as i64;
        let asked = NewAsked { outcome, searched, answer, documents, ms, ..self.asked };
        let write = tokio::spawn(async move {
            if let Err(error) = self.catalog.log_question(&asked).await {
                tracing::warn!(%error, "a question is missing from the log");
            }
        });
        let _ = tokio::time::timeout(PATIENCE, write).await;
    }
}

impl Session {
    /// `None` where the log is off.
    pub(in crate::service) fn begin_logging(&self, base: &Base, question: &str) -> Option<Logging> {
        let asked = NewAsked {
            id: uuid::Uuid::new_v4().to_string(),
            base_id: base.id,
            owner: self.owner().into(),
            actor: self.actor(),
            way: self.2.way,
            question: question.into(),
            searched: None,
            outcome: Outcome::Searched,
            answer: None,
            ms: 0,
            documents: Vec::new(),
        };
        (self.question_log_days(base) > 0).then(|| Logging {
            catalog: self.0.catalog.clone(),
            asked,
            started: Instant::now(),
        })
    }

    pub(in crate::service) fn question_log_days(&self, base: &Base) -> u32 {
        base.question_log_days(self.0.settings.question_log_days)
    }

    pub async fn asked(
        &self,
        base: &str,
        filter: AskedFilter,
        paging: Paging,
    ) -> Result<AskedPage> {
        let (base, (before, limit)) =
            (self.open(base, Level::Admin).await?, paging.window_backwards()?);
        let mut asked =
            self.0.catalog.asked(base.id, self.kept(&base, filter), before, limit).await?;
        let next_cursor = paging.cut(&mut asked, |asked| asked.row_id);
        Ok(AskedPage { asked, next_cursor })
    }

    pub async fn export_asked(
        &self,
        base: &str,
        filter: AskedFilter,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        let base = self.open(base, Level::Admin).await?;
        self.deed(Action::Export).in_base(&base).on("asked").note().await;
        let (catalog, filter, base_id) =
            (self.0.catalog.clone(), self.kept(&base, filter), base.id);
        let header =
            ["at", "by", "way", "question", "outcome", "answer", "cited", "ms", "vote", "comment"];
        Ok(spreadsheet::pages(header, move |before| {
            let catalog = catalog.clone();
            async move {
                Ok(catalog
                    .asked(base_id, filter, before, ROWS_IN_A_PAGE)
                    .await?
                    .into_iter()
                    .map(row)
                    .collect())
            }
        }))
    }

    pub async fn give_feedback(
        &self,
        base: &str,
        id: &str,
        Feedback { vote, comment }: Feedback,
    ) -> Result<()> {
        let base = self.open(base, Level::Read).await?;
        self.check_visitor()?;
        let comment = comment.as_deref().map(str::trim).filter(|comment| !comment.is_empty());
        if comment.is_some_and(|comment| comment.chars().count() > MAX_COMMENT_CHARS) {
            return Err(Code::LimitExceeded
                .because(format!("a `comment` may have at most {MAX_COMMENT_CHARS} characters")));
        }
        self.0.catalog.give_feedback(base.id, (self.owner(), id), vote, comment).await
    }

    pub async fn delete_asked(&self, base: &str, id: &str) -> Result<()> {
        let base = self.open(base, Level::Admin).await?;
        self.deed(Action::DeleteAsked)
            .in_base(&base)
            .on(id)
            .by(self.0.catalog.delete_asked(base.id, id))
            .await
    }

    /// Makes it a labelled question, with the documents that its answer cites.
    pub async fn label_asked(&self, base: &str, id: &str) -> Result<LabelledQuestion> {
        let asked = self.0.catalog.asked_once(self.open(base, Level::Admin).await?.id, id).await?;
        let relevant: std::collections::BTreeMap<_, _> =
            cited(&asked).map(|id| (id.to_owned(), 1)).collect();
        if relevant.is_empty() {
            return Err(Code::InvalidRequest.because(
                "its answer cites no document of this base, so there is nothing to label",
            ));
        }
        self.mark_documents(base, Marks { question: asked.standalone().into(), relevant }).await
    }

    /// What has run out is gone from then on, though clean-up may take a minute.
    pub(super) fn kept(&self, base: &Base, filter: AskedFilter) -> AskedFilter {
        let oldest = now() - i64::from(self.question_log_days(base)) * DAY_MS;
        AskedFilter { since: filter.since.max(oldest), ..filter }
    }
}

fn cited(asked: &Asked) -> impl Iterator<Item = &str> {
    asked.sources.iter().filter(|source| source.cited).map(|source| source.document_id.as_str())
}

fn row(asked: Asked) -> (i64, [String; 10]) {
    let cited = cited(&asked).collect::<Vec<_>>().join("\n");
    let Asked { row_id, at, by, way, question, outcome, answer, ms, vote, comment, .. } = asked;
    let [by, answer, vote, comment] =
        [by, answer, vote.map(name_of), comment].map(Option::unwrap_or_default);
    (
        row_id,
        [
            at,
            by,
            name_of(way),
            question,
            name_of(outcome),
            answer,
            cited,
            ms.to_string(),
            vote,
            comment,
        ],
    )
}
