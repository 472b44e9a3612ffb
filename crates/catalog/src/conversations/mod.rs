//! Stored conversations. One has no title, and is not shown, until its first turn is stored.

mod turns;

use lorebase_common::error::{Code, Error, Result};
use serde::Serialize;
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;

pub use turns::{EarlierTurn, Making, NewTurn, Turn, TurnSource};

use super::columns::Time;
use super::sql::{Commit, DAY_MS, now, text};
use super::{BaseId, Catalog, ConversationId, missing};

macro_rules! select_conversations {
    () => {
        "SELECT id, name, title, created_at, updated_at, (SELECT COALESCE(MAX(t.id), 0) FROM turns t WHERE t.conversation_id = c.id) AS last_turn
        FROM conversations c WHERE base_id = $1 AND owner = $2 AND title <> ''"
    };
}

/// The conversations of one user, key or visitor in one base.
#[derive(Clone)]
pub struct Correspondent {
    pub base_id: BaseId,
    pub owner: String,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct Conversation {
    #[serde(skip)]
    #[sqlx(rename = "id")]
    pub row_id: ConversationId,
    #[serde(skip)]
    pub last_turn: i64,
    #[sqlx(rename = "name")]
    id: String,
    /// The start of its first question.
    title: String,
    #[schema(format = DateTime)]
    #[sqlx(try_from = "Time")]
    created_at: String,
    #[schema(format = DateTime)]
    #[sqlx(try_from = "Time")]
    updated_at: String,
}

impl Catalog {
    /// The row that a turn is to be stored in. It is there before the answer, so that it can be deleted meanwhile.
    pub async fn open_conversation(
        &self,
        with: &Correspondent,
        name: &str,
    ) -> Result<ConversationId> {
        match self.conversation(with, name).await {
            Err(error) if error.code == Code::ConversationNotFound => {}
            found => return Ok(found?.row_id),
        }
        let mut tx = self.begin_in(with.base_id).await?;
        let row_id: Option<ConversationId> = sqlx::query_scalar(
            "INSERT INTO conversations (base_id, owner, name, title, created_at, updated_at)
            SELECT id, $2, $3, '', $4, $4 FROM bases WHERE id = $1
            ON CONFLICT (base_id, owner, name) DO UPDATE SET updated_at = excluded.updated_at RETURNING id",
        )
        .bind(with.base_id)
        .bind(&with.owner)
        .bind(text(name))
        .bind(now())
        .fetch_optional(&mut *tx)
        .await?;
        tx.commit().await?;
        row_id.ok_or_else(missing::base)
    }

    /// By their last turns, newest first, from below the turn `before`.
    pub async fn conversations(
        &self,
        with: &Correspondent,
        before: i64,
        limit: i64,
    ) -> Result<Vec<Conversation>> {
        let select = sqlx::query_as(concat!(
            "SELECT * FROM (",
            select_conversations!(),
            ") own WHERE last_turn < $3 ORDER BY last_turn DESC LIMIT $4"
        ));
        Ok(select
            .bind(with.base_id)
            .bind(&with.owner)
            .bind(before)
            .bind(limit)
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn conversation(&self, with: &Correspondent, name: &str) -> Result<Conversation> {
        let select = sqlx::query_as(concat!(select_conversations!(), " AND name = $3"));
        let row = select
            .bind(with.base_id)
            .bind(&with.owner)
            .bind(text(name))
            .fetch_optional(&self.readers)
            .await?;
        row.ok_or_else(|| not_found(name))
    }

    /// A turn that is under way is then not stored.
    pub async fn delete_conversation(&self, with: &Correspondent, name: &str) -> Result<()> {
        let delete = "DELETE FROM conversations WHERE base_id = $1 AND owner = $2 AND name = $3";
        let delete = sqlx::query(delete).bind(with.base_id).bind(&with.owner).bind(text(name));
        if delete.commit_in(self, with.base_id).await?.rows_affected() == 0 {
            Err(not_found(name))
        } else {
            Ok(())
        }
    }

    /// Removes those whose first question was never answered, and those of a widget's visitors, who cannot delete them.
    pub async fn expire_conversations(&self) -> Result<()> {
        let oldest = now() - DAY_MS;
        for which in ["title = ''", "owner LIKE '%/%'"] {
            let select =
                format!("SELECT id FROM conversations WHERE {which} AND updated_at < $1 LIMIT 200");
            let delete = format!("DELETE FROM conversations WHERE id IN ({select})");
            let query = |sql: &String| sqlx::query(AssertSqlSafe(sql.clone())).bind(oldest);
            while query(&select).fetch_optional(&self.readers).await?.is_some() {
                query(&delete).commit(self).await?;
            }
        }
        Ok(())
    }
}

fn not_found(name: &str) -> Error {
    Code::ConversationNotFound.because(format!("this base has no conversation `{name}`"))
}
