//! A conversation's turns. Deleting a document takes its passages out of them, with the answers, queries and tool
//! calls that may repeat it. To a caller who may no longer see a document, they read as if it had been deleted.

use std::collections::{BTreeMap, HashSet};

use lorebase_common::error::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::metadata::{Described, select_described};
use crate::sql::{from_json, now, rfc3339, text, to_json};
use crate::{Catalog, Clearance, ConversationId, DocumentId, Level, Tx, Vote};

const TITLE_CHARS: usize = 80;
/// The fields of a tool call that can hold a document's text.
const CALL_CONTENT: [&str; 2] = ["arguments", "result"];

macro_rules! insert_source {
    () => {
        "INSERT INTO turn_sources (turn_id, number, document_id, source, citations, is_used, is_nearest)
        SELECT $1, $2, id, $4, $5, $6, $7 FROM documents WHERE id = $3"
    };
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Turn {
    #[serde(skip)]
    pub row_id: i64,
    pub question: String,
    /// Null once a document that it drew on is deleted, or hidden from the caller.
    pub answer: Option<String>,
    pub refused: bool,
    /// As in the answer.
    pub citations: Vec<Value>,
    pub unsupported: Vec<String>,
    pub sources: Vec<Value>,
    pub nearest: Vec<Value>,
    /// Empty once a document that this turn's search met is deleted, or hidden from the caller.
    pub queries: Vec<String>,
    /// `arguments` and `result` are null once a document that the model read in this turn is deleted.
    pub tool_calls: Vec<Value>,
    #[serde(flatten)]
    pub making: Making,
    /// What the caller said of the answer.
    vote: Option<Vote>,
    #[schema(format = DateTime)]
    created_at: String,
}

/// How an answer came about, as in the answer itself. It holds no document's text.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Making {
    /// Null for a turn that was stored without it.
    pub mode: Option<String>,
    pub model: Option<String>,
    /// Its entry in the log of questions.
    pub asked_id: Option<String>,
    pub truncated: bool,
    pub filtered: bool,
    pub degraded: Vec<String>,
    pub degraded_reasons: BTreeMap<String, String>,
}

#[derive(sqlx::FromRow)]
struct TurnRow {
    id: i64,
    question: String,
    answer: Option<String>,
    unsupported: String,
    queries: String,
    making: String,
    refused: i64,
    created_at: i64,
}

#[derive(sqlx::FromRow)]
struct SourceRow {
    document_id: DocumentId,
    source: Option<String>,
    citations: String,
    is_used: i64,
    is_nearest: i64,
}

/// A turn as the next one is told of it.
pub struct EarlierTurn {
    pub question: String,
    pub answer: Option<String>,
    /// The rows of the documents whose text the answer may repeat.
    pub documents: Vec<DocumentId>,
}

pub struct NewTurn<'a> {
    pub question: &'a str,
    pub answer: &'a str,
    pub unsupported: &'a [String],
    pub queries: &'a [String],
    pub refused: bool,
    pub making: Making,
    pub sources: Vec<TurnSource>,
    pub tool_calls: Vec<Value>,
}

pub struct TurnSource {
    /// The row of its document.
    pub document_row: DocumentId,
    /// `None` for a document that the turn drew on, but that is not among the answer's sources.
    pub source: Option<Value>,
    pub citations: Vec<Value>,
    /// Whether the answer may repeat its text.
    pub is_used: bool,
    /// Whether it is one of a refusal's nearest passages.
    pub is_nearest: bool,
}

impl Catalog {
    /// Stores nothing if the conversation has been deleted since it was opened.
    pub async fn add_turn(&self, conversation_id: ConversationId, turn: NewTurn<'_>) -> Result<()> {
        let mut tx = self.begin_apart().await?;
        let update = sqlx::query(
            "UPDATE conversations SET title = COALESCE(NULLIF(title, ''), $2), updated_at = $3 WHERE id = $1",
        );
        let title: String = text(turn.question).chars().take(TITLE_CHARS).collect();
        if update
            .bind(conversation_id)
            .bind(title)
            .bind(now())
            .execute(&mut *tx)
            .await?
            .rows_affected()
            == 0
        {
            return Ok(());
        }
        let turn_id: i64 = sqlx::query_scalar(
            "INSERT INTO turns (conversation_id, question, answer, refused, created_at, unsupported, making, queries)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id",
        )
        .bind(conversation_id)
        .bind(text(turn.question))
        .bind(text(turn.answer))
        .bind(i64::from(turn.refused))
        .bind(now())
        .bind(to_json(turn.unsupported)?)
        .bind(to_json(&turn.making)?)
        .bind(to_json(turn.queries)?)
        .fetch_one(&mut *tx)
        .await?;
        let mut has_lost_document = false;
        // A document may be of any base, and must not go unnoticed before the commit. One that is locked is being deleted.
        let insert_source = match self.is_shared {
            true => concat!(insert_source!(), " FOR KEY SHARE SKIP LOCKED"),
            false => insert_source!(),
        };
        for (number, source) in (1_i64..).zip(turn.sources) {
            let inserted = sqlx::query(insert_source)
                .bind(turn_id)
                .bind(number)
                .bind(source.document_row)
                .bind(source.source.as_ref().map(to_json).transpose()?)
                .bind(to_json(&source.citations)?)
                .bind(i64::from(source.is_used))
                .bind(i64::from(source.is_nearest))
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
        if has_lost_document {
            let update = sqlx::query("UPDATE turns SET queries = '[]' WHERE id = $1");
            update.bind(turn_id).execute(&mut *tx).await?;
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

    /// Oldest first, with their sources.
    pub async fn turns(
        &self,
        conversation_id: ConversationId,
        clearance: &Clearance,
        after: i64,
        limit: i64,
    ) -> Result<Vec<Turn>> {
        let mut tx = self.snapshot().await?;
        let hidden = hidden_documents(&mut tx, conversation_id, clearance).await?;
        let select = sqlx::query_as(
            "SELECT id, question, answer, unsupported, queries, making, refused, created_at FROM turns WHERE conversation_id = $1 AND id > $2
            ORDER BY id LIMIT $3",
        );
        let rows: Vec<TurnRow> =
            select.bind(conversation_id).bind(after).bind(limit).fetch_all(&mut *tx).await?;
        let mut turns = Vec::with_capacity(rows.len());
        for row in rows {
            turns.push(whole_turn(&mut tx, conversation_id, row, &hidden).await?);
        }
        tx.commit().await?;
        Ok(turns)
    }

    /// A conversation's latest turns, oldest first.
    pub async fn latest_turns(
        &self,
        conversation_id: ConversationId,
        clearance: &Clearance,
        limit: i64,
    ) -> Result<Vec<EarlierTurn>> {
        let mut tx = self.snapshot().await?;
        let hidden = hidden_documents(&mut tx, conversation_id, clearance).await?;
        let select = sqlx::query_as(
            "SELECT id, question, answer FROM turns WHERE conversation_id = $1 ORDER BY id DESC LIMIT $2",
        );
        let rows: Vec<(i64, String, Option<String>)> =
            select.bind(conversation_id).bind(limit).fetch_all(&mut *tx).await?;
        let mut turns = Vec::with_capacity(rows.len());
        for (row_id, question, answer) in rows.into_iter().rev() {
            let select = "SELECT document_id FROM turn_sources WHERE turn_id = $1 AND is_used = 1";
            let documents: Vec<DocumentId> =
                sqlx::query_scalar(select).bind(row_id).fetch_all(&mut *tx).await?;
            let answer = answer.filter(|_| !documents.iter().any(|row| hidden.contains(row)));
            turns.push(EarlierTurn { question, answer, documents });
        }
        tx.commit().await?;
        Ok(turns)
    }
}

async fn whole_turn(
    tx: &mut Tx,
    conversation_id: ConversationId,
    row: TurnRow,
    hidden: &HashSet<DocumentId>,
) -> Result<Turn> {
    let select = sqlx::query_as(
        "SELECT document_id, source, citations, is_used, is_nearest FROM turn_sources WHERE turn_id = $1 ORDER BY number",
    );
    let sources: Vec<SourceRow> = select.bind(row.id).fetch_all(&mut **tx).await?;
    let (unseen, sources): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|source| hidden.contains(&source.document_id));
    let making: Making = from_json(&row.making)?;
    let select = sqlx::query_scalar(
        "SELECT a.vote FROM conversations c JOIN asked a ON a.base_id = c.base_id WHERE c.id = $1 AND a.name = $2",
    );
    let vote = select
        .bind(conversation_id)
        .bind(making.asked_id.clone())
        .fetch_optional(&mut **tx)
        .await?;
    let mut turn = Turn {
        row_id: row.id,
        question: row.question,
        answer: row.answer.filter(|_| unseen.iter().all(|source| source.is_used == 0)),
        refused: row.refused != 0,
        citations: Vec::new(),
        unsupported: Vec::new(),
        sources: Vec::new(),
        nearest: Vec::new(),
        queries: if unseen.is_empty() { from_json(&row.queries)? } else { Vec::new() },
        tool_calls: calls(tx, row.id, unseen.is_empty()).await?,
        making,
        vote: vote.flatten(),
        created_at: rfc3339(row.created_at),
    };
    for SourceRow { source, citations, is_nearest, .. } in sources {
        if let Some(mut source) = source.as_deref().map(from_json::<Map<_, _>>).transpose()? {
            // Those documents may have been deleted or hidden since.
            source.insert("also_in".into(), Value::Array(Vec::new()));
            let list = if is_nearest == 0 { &mut turn.sources } else { &mut turn.nearest };
            list.push(source.into());
        }
        if turn.answer.is_some() {
            turn.citations.append(&mut from_json(&citations)?);
        }
    }
    if turn.answer.is_some() {
        turn.unsupported = from_json(&row.unsupported)?;
    }
    Ok(turn)
}

/// The rows of the conversation's documents that the caller may not see now, in any of their versions.
async fn hidden_documents(
    tx: &mut Tx,
    conversation_id: ConversationId,
    clearance: &Clearance,
) -> Result<HashSet<DocumentId>> {
    let mut hidden = HashSet::new();
    if clearance.everywhere == Some(Level::Admin) {
        return Ok(hidden);
    }
    let select = sqlx::query_as(select_described!(
        "WHERE d.id IN (SELECT s.document_id FROM turns t JOIN turn_sources s ON s.turn_id = t.id WHERE t.conversation_id = $1)"
    ));
    let versions: Vec<Described> = select.bind(conversation_id).fetch_all(&mut **tx).await?;
    for version in versions {
        if !clearance.sees(version.base_id, &version.name, &version.metadata) {
            hidden.insert(version.id);
        }
    }
    Ok(hidden)
}

async fn calls(tx: &mut Tx, turn_id: i64, with_content: bool) -> Result<Vec<Value>> {
    let select = sqlx::query_as(
        "SELECT outline, content FROM turn_calls WHERE turn_id = $1 ORDER BY number",
    );
    let rows: Vec<(String, Option<String>)> = select.bind(turn_id).fetch_all(&mut **tx).await?;
    let whole = |(outline, content): (String, Option<String>)| {
        let mut call: Map<String, Value> = from_json(&outline)?;
        let content = content.filter(|_| with_content);
        call.extend(from_json::<Map<_, _>>(content.as_deref().unwrap_or("{}"))?);
        Ok(Value::Object(call))
    };
    rows.into_iter().map(whole).collect()
}
