//! Stored conversations. Deleting a document takes its passages, and the answers that cite it, out of them.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::sql::{Commit, from_json, now, rfc3339, to_json};
use super::{Catalog, bases};
use crate::error::{Code, Result};

const TITLE_CHARS: usize = 80;

#[derive(Debug, Serialize, ToSchema)]
pub struct Conversation {
    #[serde(skip)]
    pub row_id: i64,
    id: String,
    /// The start of its first question.
    title: String,
    #[schema(format = DateTime)]
    created_at: String,
    #[schema(format = DateTime)]
    updated_at: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Turn {
    #[serde(skip)]
    pub row_id: i64,
    pub question: String,
    /// Null once a document that it drew on is deleted.
    pub answer: Option<String>,
    pub refused: bool,
    /// As in the answer.
    pub citations: Vec<Value>,
    pub sources: Vec<Value>,
    #[schema(format = DateTime)]
    created_at: String,
}

pub struct NewTurn<'a> {
    pub question: &'a str,
    pub answer: &'a str,
    pub refused: bool,
    pub sources: Vec<TurnSource>,
}

pub struct TurnSource {
    /// The row of its document.
    pub document_row: i64,
    pub source: Value,
    pub citations: Vec<Value>,
    /// Whether the answer may repeat its text.
    pub is_used: bool,
}

type ConversationRow = (i64, String, String, i64, i64);

impl Catalog {
    /// Starts the conversation if this is its first turn.
    pub async fn add_turn(
        &self,
        base_id: i64,
        conversation: &str,
        turn: NewTurn<'_>,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let conversation_id: Option<i64> = sqlx::query_scalar(
            "INSERT INTO conversations (base_id, name, title, created_at, updated_at) SELECT id, $2, $3, $4, $4 FROM bases WHERE id = $1
            ON CONFLICT (base_id, owner, name) DO UPDATE SET updated_at = excluded.updated_at RETURNING id",
        )
        .bind(base_id)
        .bind(conversation)
        .bind(turn.question.chars().take(TITLE_CHARS).collect::<String>())
        .bind(now())
        .fetch_optional(&mut *tx)
        .await?;
        let turn_id: i64 = sqlx::query_scalar(
            "INSERT INTO turns (conversation_id, question, answer, refused, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING id",
        )
        .bind(conversation_id.ok_or_else(bases::deleted_meanwhile)?)
        .bind(turn.question)
        .bind(turn.answer)
        .bind(i64::from(turn.refused))
        .bind(now())
        .fetch_one(&mut *tx)
        .await?;
        for (number, source) in (1_i64..).zip(turn.sources) {
            let inserted = sqlx::query(
                "INSERT INTO turn_sources (turn_id, number, document_id, source, citations, is_used)
                SELECT $1, $2, id, $4, $5, $6 FROM documents WHERE id = $3",
            )
            .bind(turn_id)
            .bind(number)
            .bind(source.document_row)
            .bind(to_json(&source.source)?)
            .bind(to_json(&source.citations)?)
            .bind(i64::from(source.is_used))
            .execute(&mut *tx)
            .await?;
            // The document was deleted while the answer was being written.
            if inserted.rows_affected() == 0 && source.is_used {
                sqlx::query("UPDATE turns SET answer = NULL WHERE id = $1")
                    .bind(turn_id)
                    .execute(&mut *tx)
                    .await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Newest first, from below the row `before`.
    pub async fn conversations(
        &self,
        base_id: i64,
        before: i64,
        limit: i64,
    ) -> Result<Vec<Conversation>> {
        let select = sqlx::query_as(
            "SELECT id, name, title, created_at, updated_at FROM conversations WHERE base_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
        );
        let rows: Vec<ConversationRow> =
            select.bind(base_id).bind(before).bind(limit).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(read_conversation).collect())
    }

    pub async fn conversation(&self, base_id: i64, name: &str) -> Result<Conversation> {
        let select = sqlx::query_as(
            "SELECT id, name, title, created_at, updated_at FROM conversations WHERE base_id = $1 AND name = $2",
        );
        let row = select.bind(base_id).bind(name).fetch_optional(&self.readers).await?;
        row.map(read_conversation).ok_or_else(|| {
            Code::ConversationNotFound.because(format!("this base has no conversation `{name}`"))
        })
    }

    pub async fn delete_conversation(&self, conversation: &Conversation) -> Result<()> {
        sqlx::query("DELETE FROM conversations WHERE id = $1")
            .bind(conversation.row_id)
            .commit(self)
            .await?;
        Ok(())
    }

    /// Oldest first, with their sources.
    pub async fn turns(
        &self,
        conversation: &Conversation,
        after: i64,
        limit: i64,
    ) -> Result<Vec<Turn>> {
        let select = sqlx::query_as(
            "SELECT id, question, answer, refused, created_at FROM turns WHERE conversation_id = $1 AND id > $2 ORDER BY id LIMIT $3",
        );
        let rows: Vec<(i64, String, Option<String>, i64, i64)> = select
            .bind(conversation.row_id)
            .bind(after)
            .bind(limit)
            .fetch_all(&self.readers)
            .await?;
        let mut turns = Vec::with_capacity(rows.len());
        for (row_id, question, answer, refused, created_at) in rows {
            let (citations, sources, created_at) = (Vec::new(), Vec::new(), rfc3339(created_at));
            let mut turn = Turn {
                row_id,
                question,
                answer,
                refused: refused != 0,
                citations,
                sources,
                created_at,
            };
            let select = sqlx::query_as(
                "SELECT source, citations FROM turn_sources WHERE turn_id = $1 ORDER BY number",
            );
            let sources: Vec<(String, String)> =
                select.bind(row_id).fetch_all(&self.readers).await?;
            for (source, citations) in sources {
                turn.sources.push(from_json(&source)?);
                turn.citations.extend(
                    from_json::<Vec<Value>>(&citations)?
                        .into_iter()
                        .filter(|_| turn.answer.is_some()),
                );
            }
            turns.push(turn);
        }
        Ok(turns)
    }

    /// The questions and answers of a conversation's latest turns, oldest first. None if it has not begun.
    pub async fn latest_turns(
        &self,
        base_id: i64,
        name: &str,
        limit: i64,
    ) -> Result<Vec<(String, Option<String>)>> {
        let select = sqlx::query_as(
            "SELECT t.question, t.answer FROM conversations c JOIN turns t ON t.conversation_id = c.id
            WHERE c.base_id = $1 AND c.name = $2 ORDER BY t.id DESC LIMIT $3",
        );
        let mut turns =
            select.bind(base_id).bind(name).bind(limit).fetch_all(&self.readers).await?;
        turns.reverse();
        Ok(turns)
    }
}

fn read_conversation((row_id, id, title, created_at, updated_at): ConversationRow) -> Conversation {
    Conversation {
        row_id,
        id,
        title,
        created_at: rfc3339(created_at),
        updated_at: rfc3339(updated_at),
    }
}
