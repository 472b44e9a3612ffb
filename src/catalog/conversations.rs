//! Stored conversations. Deleting a document takes its passages out of them, with the answers and tool calls that may repeat it.

use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::sql::{Commit, from_json, now, rfc3339, text, to_json};
use super::{Catalog, bases};
use crate::error::{Code, Result};

const TITLE_CHARS: usize = 80;
/// The fields of a tool call that can hold a document's text.
const CALL_CONTENT: [&str; 2] = ["arguments", "result"];

/// The conversations of one key in one base.
#[derive(Clone)]
pub struct Correspondent {
    pub base_id: i64,
    pub owner: String,
}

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
    pub unsupported: Vec<String>,
    pub sources: Vec<Value>,
    /// `arguments` and `result` are null once a document that the model read in this turn is deleted.
    pub tool_calls: Vec<Value>,
    #[schema(format = DateTime)]
    created_at: String,
}

pub struct NewTurn<'a> {
    pub question: &'a str,
    pub answer: &'a str,
    pub unsupported: &'a [String],
    pub refused: bool,
    pub sources: Vec<TurnSource>,
    pub tool_calls: Vec<Value>,
}

pub struct TurnSource {
    /// The row of its document.
    pub document_row: i64,
    /// `None` for a document that the model read, but that is not among the answer's sources.
    pub source: Option<Value>,
    pub citations: Vec<Value>,
    /// Whether the answer may repeat its text.
    pub is_used: bool,
}

type ConversationRow = (i64, String, String, i64, i64);

impl Catalog {
    /// Starts the conversation if this is its first turn.
    pub async fn add_turn(
        &self,
        with: &Correspondent,
        conversation: &str,
        turn: NewTurn<'_>,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let conversation_id: Option<i64> = sqlx::query_scalar(
            "INSERT INTO conversations (base_id, name, title, created_at, updated_at, owner) SELECT id, $2, $3, $4, $4, $5 FROM bases WHERE id = $1
            ON CONFLICT (base_id, owner, name) DO UPDATE SET updated_at = excluded.updated_at RETURNING id",
        )
        .bind(with.base_id)
        .bind(text(conversation))
        .bind(text(turn.question).chars().take(TITLE_CHARS).collect::<String>())
        .bind(now())
        .bind(&with.owner)
        .fetch_optional(&mut *tx)
        .await?;
        let turn_id: i64 = sqlx::query_scalar(
            "INSERT INTO turns (conversation_id, question, answer, refused, created_at, unsupported)
            VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
        )
        .bind(conversation_id.ok_or_else(bases::deleted_meanwhile)?)
        .bind(text(turn.question))
        .bind(text(turn.answer))
        .bind(i64::from(turn.refused))
        .bind(now())
        .bind(to_json(turn.unsupported)?)
        .fetch_one(&mut *tx)
        .await?;
        let mut has_lost_document = false;
        for (number, source) in (1_i64..).zip(turn.sources) {
            let inserted = sqlx::query(
                "INSERT INTO turn_sources (turn_id, number, document_id, source, citations, is_used)
                SELECT $1, $2, id, $4, $5, $6 FROM documents WHERE id = $3",
            )
            .bind(turn_id)
            .bind(number)
            .bind(source.document_row)
            .bind(source.source.as_ref().map(to_json).transpose()?)
            .bind(to_json(&source.citations)?)
            .bind(i64::from(source.is_used))
            .execute(&mut *tx)
            .await?;
            // The document was deleted while the answer was being written.
            has_lost_document |= inserted.rows_affected() == 0;
            if inserted.rows_affected() == 0 && source.is_used {
                sqlx::query("UPDATE turns SET answer = NULL, unsupported = '[]' WHERE id = $1")
                    .bind(turn_id)
                    .execute(&mut *tx)
                    .await?;
            }
        }
        for (number, mut call) in (1_i64..).zip(turn.tool_calls) {
            let content: Map<_, _> =
                CALL_CONTENT.iter().map(|field| (field.to_string(), call[field].take())).collect();
            sqlx::query(
                "INSERT INTO turn_calls (turn_id, number, outline, content) VALUES ($1, $2, $3, $4)",
            )
            .bind(turn_id)
            .bind(number)
            .bind(to_json(&call)?)
            .bind((!has_lost_document).then(|| to_json(&content)).transpose()?)
            .execute(&mut *tx)
            .await?;
        }
        Ok(tx.commit().await?)
    }

    /// Newest first, from below the row `before`.
    pub async fn conversations(
        &self,
        with: &Correspondent,
        before: i64,
        limit: i64,
    ) -> Result<Vec<Conversation>> {
        let select = sqlx::query_as(
            "SELECT id, name, title, created_at, updated_at FROM conversations WHERE base_id = $1 AND owner = $2 AND id < $3
            ORDER BY id DESC LIMIT $4",
        );
        let rows: Vec<ConversationRow> = select
            .bind(with.base_id)
            .bind(&with.owner)
            .bind(before)
            .bind(limit)
            .fetch_all(&self.readers)
            .await?;
        Ok(rows.into_iter().map(read_conversation).collect())
    }

    pub async fn conversation(&self, with: &Correspondent, name: &str) -> Result<Conversation> {
        let select = sqlx::query_as(
            "SELECT id, name, title, created_at, updated_at FROM conversations WHERE base_id = $1 AND owner = $2 AND name = $3",
        );
        let row = select
            .bind(with.base_id)
            .bind(&with.owner)
            .bind(text(name))
            .fetch_optional(&self.readers)
            .await?;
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
            "SELECT id, question, answer, unsupported, refused, created_at FROM turns WHERE conversation_id = $1 AND id > $2
            ORDER BY id LIMIT $3",
        );
        let rows: Vec<(i64, String, Option<String>, String, i64, i64)> = select
            .bind(conversation.row_id)
            .bind(after)
            .bind(limit)
            .fetch_all(&self.readers)
            .await?;
        let mut turns = Vec::with_capacity(rows.len());
        for (row_id, question, answer, unsupported, refused, created_at) in rows {
            let (citations, sources, created_at) = (Vec::new(), Vec::new(), rfc3339(created_at));
            let mut turn = Turn {
                row_id,
                question,
                answer,
                refused: refused != 0,
                citations,
                unsupported: from_json(&unsupported)?,
                sources,
                tool_calls: self.calls_of_turn(row_id).await?,
                created_at,
            };
            let select = sqlx::query_as(
                "SELECT source, citations FROM turn_sources WHERE turn_id = $1 AND source IS NOT NULL ORDER BY number",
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

    async fn calls_of_turn(&self, turn_id: i64) -> Result<Vec<Value>> {
        let select = sqlx::query_as(
            "SELECT outline, content FROM turn_calls WHERE turn_id = $1 ORDER BY number",
        );
        let rows: Vec<(String, Option<String>)> =
            select.bind(turn_id).fetch_all(&self.readers).await?;
        let whole = |(outline, content): (String, Option<String>)| {
            let mut call: Map<String, Value> = from_json(&outline)?;
            call.extend(from_json::<Map<_, _>>(content.as_deref().unwrap_or("{}"))?);
            Ok(Value::Object(call))
        };
        rows.into_iter().map(whole).collect()
    }

    /// The questions and answers of a conversation's latest turns, oldest first. None if it has not begun.
    pub async fn latest_turns(
        &self,
        with: &Correspondent,
        name: &str,
        limit: i64,
    ) -> Result<Vec<(String, Option<String>)>> {
        let select = sqlx::query_as(
            "SELECT t.question, t.answer FROM conversations c JOIN turns t ON t.conversation_id = c.id
            WHERE c.base_id = $1 AND c.owner = $2 AND c.name = $3 ORDER BY t.id DESC LIMIT $4",
        );
        let mut turns = select
            .bind(with.base_id)
            .bind(&with.owner)
            .bind(text(name))
            .bind(limit)
            .fetch_all(&self.readers)
            .await?;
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
