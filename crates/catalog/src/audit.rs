//! The audit log: who did what.

use lorebase_common::error::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::FromRow;
use utoipa::{IntoParams, ToSchema};

use super::Catalog;
use super::columns::{Json, Time, named_columns};
use super::sql::{DAY_MS, now, text, to_json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AuditAction)]
pub enum Action {
    SignIn,
    FailedSignIn,
    SignOut,
    ChangePassword,
    CreateUser,
    EditUser,
    DeleteUser,
    CreateKey,
    RevokeKey,
    PutMember,
    DeleteMember,
    CreateBase,
    EditBase,
    DeleteBase,
    Reindex,
    RollBack,
    PutChatModel,
    DeleteChatModel,
    PutSource,
    DeleteSource,
    PutSchedule,
    DeleteSchedule,
    Sync,
    Upload,
    EditDocument,
    DeleteDocument,
    DeleteDocuments,
    Download,
    Export,
    Backup,
    Restore,
    Curate,
    Correct,
    UndoCorrection,
    DeleteAsked,
}

named_columns!(Action);

#[derive(Debug, Clone)]
pub struct NewAuditEntry {
    pub actor: String,
    pub address: Option<String>,
    pub action: Action,
    pub base: Option<String>,
    pub target: Option<String>,
    pub detail: Value,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct AuditEntry {
    #[serde(skip)]
    #[sqlx(rename = "id")]
    pub row_id: i64,
    #[sqlx(rename = "uuid")]
    pub id: String,
    #[schema(format = DateTime)]
    #[sqlx(rename = "created_at", try_from = "Time")]
    pub at: String,
    /// `user:NAME`, `key:NAME`, `administrator` for the key in the settings or no key, `provider`, or `nobody`.
    #[sqlx(rename = "actor")]
    pub by: String,
    /// Where the connection came from, which may be a proxy.
    pub address: Option<String>,
    pub action: Action,
    pub base: Option<String>,
    /// The id or name of what it was done to.
    pub target: Option<String>,
    #[schema(value_type = Object)]
    #[sqlx(try_from = "Json<Value>")]
    pub detail: Value,
}

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditFilter {
    #[param(inline)]
    pub action: Option<Action>,
    pub base: Option<String>,
    /// As an entry's `by`.
    pub by: Option<String>,
}

impl Catalog {
    pub async fn audit(&self, entry: &NewAuditEntry) -> Result<()> {
        let mut tx = self.begin_apart().await?;
        sqlx::query(
            "INSERT INTO audit_entries (uuid, created_at, actor, address, action, base, target, detail)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        )
        .bind(uuid::Uuid::new_v4().to_string())
        .bind(now())
        .bind(text(&entry.actor))
        .bind(entry.address.clone())
        .bind(entry.action)
        .bind(entry.base.as_deref().map(text))
        .bind(entry.target.as_deref().map(text))
        .bind(to_json(&entry.detail)?)
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// Newest first, from below the row `before`. A restore adds old entries under new rows.
    pub async fn audit_entries(
        &self,
        filter: &AuditFilter,
        before: i64,
        limit: i64,
    ) -> Result<Vec<AuditEntry>> {
        Ok(sqlx::query_as(
            "SELECT id, uuid, created_at, actor, address, action, base, target, detail FROM audit_entries
            WHERE id < $1 AND action = COALESCE($3, action) AND actor = COALESCE($4, actor)
                AND base IS NOT DISTINCT FROM COALESCE($5, base)
            ORDER BY id DESC LIMIT $2",
        )
        .bind(before)
        .bind(limit)
        .bind(filter.action)
        .bind(filter.by.as_deref().map(text))
        .bind(filter.base.as_deref().map(text))
        .fetch_all(&self.readers)
        .await?)
    }

    pub async fn expire_audit_entries(&self, days: u32) -> Result<()> {
        let oldest = now() - i64::from(days) * DAY_MS;
        let select = "SELECT id FROM audit_entries WHERE created_at < $1 LIMIT 1";
        while sqlx::query(select).bind(oldest).fetch_optional(&self.readers).await?.is_some() {
            let mut tx = self.begin_apart().await?;
            let delete = "DELETE FROM audit_entries WHERE id IN (SELECT id FROM audit_entries WHERE created_at < $1 LIMIT 1000)";
            sqlx::query(delete).bind(oldest).execute(&mut *tx).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
