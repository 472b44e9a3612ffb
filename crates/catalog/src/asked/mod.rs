//! The log of questions. Deleting a document takes the answers that may repeat it.

mod insights;

use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::{IntoParams, ToSchema};

pub use insights::{CitedDocument, Day, NeverCited, TitledDocument};

use super::columns::{Flag, Time, named_columns};
use super::sql::{Commit, DAY_MS, LIST_LIMIT, now, query_with_list, row_as, text};
use super::{BaseId, Catalog, DocumentId};

macro_rules! select_asked {
    ($rest:literal) => {
        concat!(
            "SELECT id, name, created_at, actor, way, question, searched, outcome, answer, ms, vote, comment
            FROM asked WHERE base_id = $1 ",
            $rest
        )
    };
}

macro_rules! insert_source {
    () => {
        "INSERT INTO asked_sources (asked_id, number, document_id, is_cited)
        SELECT $1, $2, id, $4 FROM documents WHERE id = $3 AND base_id = $5"
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    Curated,
    Refused,
    SmallTalk,
    /// Another program took the passages, and wrote the answer itself.
    Searched,
}

/// How a question came in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = WayIn)]
pub enum Way {
    #[default]
    Api,
    Page,
    Openai,
    Mcp,
    Dify,
    Widget,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Vote {
    Up,
    Down,
}

named_columns!(Outcome, Way, Vote);

pub struct NewAsked {
    pub id: String,
    pub base_id: BaseId,
    pub owner: String,
    pub actor: String,
    pub way: Way,
    pub question: String,
    pub searched: Option<String>,
    pub outcome: Outcome,
    pub answer: Option<String>,
    pub ms: i64,
    /// Each document whose text the answer may repeat, and whether it is cited.
    pub documents: Vec<(DocumentId, bool)>,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct Asked {
    #[serde(skip)]
    #[sqlx(rename = "id")]
    pub row_id: i64,
    #[sqlx(rename = "name")]
    pub id: String,
    #[schema(format = DateTime)]
    #[sqlx(rename = "created_at", try_from = "Time")]
    pub at: String,
    /// `user:NAME`, `key:NAME` or `administrator`; null once that user is deleted.
    #[sqlx(rename = "actor")]
    pub by: Option<String>,
    pub way: Way,
    pub question: String,
    /// For a follow-up: the question with what it takes from its conversation.
    pub searched: Option<String>,
    pub outcome: Outcome,
    /// Null if it drew on a document that is deleted, or that is not of this base.
    pub answer: Option<String>,
    /// How long it took.
    pub ms: i64,
    #[sqlx(skip)]
    pub sources: Vec<AskedSource>,
    pub vote: Option<Vote>,
    pub comment: Option<String>,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct AskedSource {
    #[serde(skip)]
    asked_id: i64,
    pub document_id: String,
    title: String,
    #[sqlx(try_from = "Flag")]
    pub cited: bool,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AskedFilter {
    #[param(inline)]
    pub outcome: Option<Outcome>,
    #[param(inline)]
    pub vote: Option<Vote>,
    /// The earliest time, in milliseconds.
    #[serde(skip)]
    pub since: i64,
}

impl Asked {
    pub fn standalone(&self) -> &str {
        self.searched.as_ref().unwrap_or(&self.question)
    }
}

impl Catalog {
    pub async fn log_question(&self, asked: &NewAsked) -> Result<()> {
        let mut tx = self.begin_apart().await?;
        let row_id: Option<i64> = sqlx::query_scalar(
            "INSERT INTO asked (base_id, name, owner, actor, way, question, searched, outcome, answer, ms, created_at)
            SELECT id, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11 FROM bases WHERE id = $1 RETURNING id",
        )
        .bind(asked.base_id)
        .bind(&asked.id)
        .bind(&asked.owner)
        .bind(text(&asked.actor))
        .bind(asked.way)
        .bind(text(&asked.question))
        .bind(asked.searched.as_deref().map(text))
        .bind(asked.outcome)
        .bind(asked.answer.as_deref().map(text))
        .bind(asked.ms)
        .bind(now())
        .fetch_optional(&mut *tx)
        .await?;
        let Some(row_id) = row_id else { return Ok(()) };
        // A document that is locked is being deleted.
        let insert = match self.is_shared {
            true => concat!(insert_source!(), " FOR KEY SHARE SKIP LOCKED"),
            false => insert_source!(),
        };
        for (number, (document, is_cited)) in (1_i64..).zip(&asked.documents) {
            let insert = sqlx::query(insert).bind(row_id).bind(number).bind(*document);
            let insert = insert.bind(i64::from(*is_cited)).bind(asked.base_id);
            if insert.execute(&mut *tx).await?.rows_affected() == 0 {
                let forget = "UPDATE asked SET answer = NULL, searched = NULL WHERE id = $1";
                sqlx::query(forget).bind(row_id).execute(&mut *tx).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Newest first, from below the row `before`.
    pub async fn asked(
        &self,
        base_id: BaseId,
        filter: AskedFilter,
        before: i64,
        limit: i64,
    ) -> Result<Vec<Asked>> {
        let select = sqlx::query_as(select_asked!(
            "AND id < $2 AND created_at + 0 >= $4 AND outcome = COALESCE($5, outcome)
                AND vote IS NOT DISTINCT FROM COALESCE($6, vote) ORDER BY id DESC LIMIT $3"
        ));
        let select = select.bind(base_id).bind(before).bind(limit).bind(filter.since);
        let rows = select.bind(filter.outcome).bind(filter.vote).fetch_all(&self.readers).await?;
        self.with_sources(rows).await
    }

    pub async fn asked_once(&self, base_id: BaseId, id: &str) -> Result<Asked> {
        let select = sqlx::query_as(select_asked!("AND name = $2")).bind(base_id).bind(text(id));
        let rows = select.fetch_all(&self.readers).await?;
        self.with_sources(rows).await?.pop().ok_or_else(not_logged)
    }

    async fn with_sources(&self, mut rows: Vec<Asked>) -> Result<Vec<Asked>> {
        let sql = "SELECT s.asked_id, s.is_cited AS cited, d.name AS document_id, COALESCE(v.title, v.own_title, v.file_name, d.name) AS title
            FROM asked_sources s JOIN documents d ON d.id = s.document_id
            JOIN versions v ON v.document_id = d.id AND v.number = d.version
            WHERE s.asked_id IN ({list}) ORDER BY s.asked_id, s.number";
        for some in rows.chunks_mut(LIST_LIMIT) {
            let ids: Vec<_> = some.iter().map(|asked| asked.row_id).collect();
            let select = query_with_list(sql, &[], &ids).try_map(row_as::<AskedSource>);
            for source in select.fetch_all(&self.readers).await? {
                if let Some(asked) = some.iter_mut().find(|asked| asked.row_id == source.asked_id) {
                    asked.sources.push(source);
                }
            }
        }
        Ok(rows)
    }

    /// Only whoever asked may judge the answer.
    pub async fn give_feedback(
        &self,
        base_id: BaseId,
        (owner, id): (&str, &str),
        vote: Option<Vote>,
        comment: Option<&str>,
    ) -> Result<()> {
        let update = sqlx::query(
            "UPDATE asked SET vote = $4, comment = $5 WHERE base_id = $1 AND name = $2 AND owner = $3",
        );
        let update = update.bind(base_id).bind(text(id)).bind(owner).bind(vote);
        match update.bind(comment.map(text)).commit_in(self, base_id).await?.rows_affected() {
            0 => Err(not_logged()),
            _ => Ok(()),
        }
    }

    pub async fn delete_asked(&self, base_id: BaseId, id: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM asked WHERE base_id = $1 AND name = $2");
        match delete.bind(base_id).bind(text(id)).commit_in(self, base_id).await?.rows_affected() {
            0 => Err(not_logged()),
            _ => Ok(()),
        }
    }

    /// Removes what is older than this. At 0 days that is all.
    pub async fn expire_asked(&self, base_id: BaseId, days: u32) -> Result<()> {
        let newest = now() - i64::from(days) * DAY_MS;
        let select = "SELECT id FROM asked WHERE base_id = $1 AND created_at <= $2 LIMIT 1";
        let delete = "DELETE FROM asked WHERE id IN (SELECT id FROM asked WHERE base_id = $1 AND created_at <= $2 LIMIT 500)";
        let query = |sql| sqlx::query(sql).bind(base_id).bind(newest);
        while query(select).fetch_optional(&self.readers).await?.is_some() {
            query(delete).commit_in(self, base_id).await?;
        }
        Ok(())
    }
}

fn not_logged() -> Error {
    Code::QuestionNotFound
        .because("the log has no such question of yours; it may have expired, or the log be off")
}
