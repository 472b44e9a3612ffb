//! Users. Their groups are a list in their own row, so a group needs no making.

use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

use crate::columns::{Flag, Json, Time, named_columns};
use crate::sql::{now, text, to_json};
use crate::{Catalog, Tx, UserId};

/// `u` is the user.
macro_rules! select_users {
    ($rest:literal) => {
        concat!(
            "SELECT u.id, u.uuid, u.name, u.is_admin, u.group_names, u.password_hash, u.created_at, u.signed_in_at,
                CAST(CASE WHEN u.state = 'active' THEN 0 ELSE 1 END AS BIGINT) AS is_disabled,
                CAST(CASE WHEN u.issuer IS NULL THEN 0 ELSE 1 END AS BIGINT) AS has_issuer
            FROM users u ",
            $rest
        )
    };
}
pub(super) use select_users;

#[derive(Clone, Serialize, ToSchema, FromRow)]
pub struct User {
    #[serde(skip)]
    #[sqlx(rename = "id")]
    pub row_id: UserId,
    /// Marks what belongs to the user.
    #[serde(skip)]
    pub uuid: String,
    #[serde(skip)]
    pub password_hash: Option<String>,
    #[serde(skip)]
    pub signed_in_at: Option<i64>,
    pub name: String,
    #[sqlx(rename = "group_names", try_from = "Json<Vec<String>>")]
    pub groups: Vec<String>,
    /// Whether the user administers the whole service.
    #[sqlx(rename = "is_admin", try_from = "Flag")]
    pub admin: bool,
    #[sqlx(rename = "is_disabled", try_from = "Flag")]
    pub disabled: bool,
    /// Whether the user signs in at the OpenID provider, and so has no password.
    #[sqlx(rename = "has_issuer", try_from = "Flag")]
    pub single_sign_on: bool,
    #[schema(format = DateTime)]
    #[sqlx(try_from = "Time")]
    created_at: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UserState {
    Active,
    Disabled,
}

named_columns!(UserState);

/// Who somebody is to an OpenID provider.
pub struct Account {
    pub issuer: String,
    pub subject: String,
}

pub struct NewUser {
    pub name: String,
    pub groups: Vec<String>,
    pub is_admin: bool,
    pub password_hash: Option<String>,
    pub account: Option<Account>,
}

/// `None` leaves a value as it is.
#[derive(Default)]
pub struct UserEdit {
    pub groups: Option<Vec<String>>,
    pub is_admin: Option<bool>,
    pub state: Option<UserState>,
    pub password_hash: Option<String>,
}

impl User {
    /// The names under which the user is a member or a reader.
    pub fn principals(&self) -> Vec<String> {
        let groups = self.groups.iter().map(|group| format!("group:{group}"));
        [format!("user:{}", self.name)].into_iter().chain(groups).collect()
    }
}

impl Catalog {
    /// Deleted ones count, so that a service never falls open again.
    pub async fn has_had_users(&self) -> Result<bool> {
        let select = sqlx::query("SELECT id FROM users LIMIT 1");
        Ok(select.fetch_optional(&self.readers).await?.is_some())
    }

    pub async fn create_user(&self, new: &NewUser) -> Result<User> {
        let mut tx = self.begin_apart().await?;
        let user = insert(&mut tx, new).await?.ok_or_else(|| {
            Code::UserExists.because(format!(
                "the name `{}` is taken, or was a deleted user's, whom documents may still name; choose another",
                new.name
            ))
        })?;
        tx.commit().await?;
        Ok(user)
    }

    pub async fn user(&self, name: &str) -> Result<User> {
        let select = sqlx::query_as(select_users!("WHERE u.name = $1 AND u.state <> 'deleted'"));
        select.bind(text(name)).fetch_optional(&self.readers).await?.ok_or_else(|| no_user(name))
    }

    pub async fn user_by_row(&self, id: UserId) -> Result<Option<User>> {
        let select = sqlx::query_as(select_users!("WHERE u.id = $1")).bind(id);
        Ok(select.fetch_optional(&self.readers).await?)
    }

    pub async fn user_of(&self, account: &Account) -> Result<Option<User>> {
        let select = sqlx::query_as(select_users!("WHERE u.issuer = $1 AND u.subject = $2"));
        let select = select.bind(text(&account.issuer)).bind(text(&account.subject));
        Ok(select.fetch_optional(&self.readers).await?)
    }

    /// Oldest first.
    pub async fn users(&self, after: i64, limit: i64) -> Result<Vec<User>> {
        let select = sqlx::query_as(select_users!(
            "WHERE u.id > $1 AND u.state <> 'deleted' ORDER BY u.id LIMIT $2"
        ));
        Ok(select.bind(after).bind(limit).fetch_all(&self.readers).await?)
    }

    /// A new password and disabling end the user's sessions.
    pub async fn edit_user(&self, name: &str, edit: UserEdit) -> Result<User> {
        let ends_sessions = edit.password_hash.is_some() || edit.state == Some(UserState::Disabled);
        let mut tx = self.begin_apart().await?;
        let id: Option<UserId> = sqlx::query_scalar(
            "UPDATE users SET group_names = COALESCE($2, group_names), is_admin = COALESCE($3, is_admin),
                state = COALESCE($4, state), password_hash = COALESCE($5, password_hash)
            WHERE name = $1 AND state <> 'deleted' RETURNING id",
        )
        .bind(text(name))
        .bind(edit.groups.as_ref().map(to_json).transpose()?)
        .bind(edit.is_admin.map(i64::from))
        .bind(edit.state)
        .bind(edit.password_hash)
        .fetch_optional(&mut *tx)
        .await?;
        let id = id.ok_or_else(|| no_user(name))?;
        if ends_sessions {
            let delete = sqlx::query("DELETE FROM sessions WHERE user_id = $1");
            delete.bind(id).execute(&mut *tx).await?;
        }
        let user = by_row(&mut tx, id).await?;
        tx.commit().await?;
        Ok(user)
    }

    /// Its conversations, keys and memberships go, and its logged questions lose their asker.
    pub async fn delete_user(&self, user: &User) -> Result<()> {
        let mut tx = self.begin().await?;
        for sql in [
            "UPDATE users SET state = 'deleted', is_admin = 0, group_names = '[]', password_hash = NULL, issuer = NULL, subject = NULL WHERE id = $1",
            "DELETE FROM sessions WHERE user_id = $1",
            "DELETE FROM api_keys WHERE user_id = $1",
            "DELETE FROM base_members WHERE member = (SELECT 'user:' || name FROM users WHERE id = $1)",
            "DELETE FROM conversations WHERE owner = (SELECT uuid FROM users WHERE id = $1)",
            "DELETE FROM loose_files WHERE owner = (SELECT uuid FROM users WHERE id = $1)",
            "UPDATE asked SET actor = NULL, owner = '-' WHERE owner = (SELECT uuid FROM users WHERE id = $1)",
        ] {
            sqlx::query(sql).bind(user.row_id).execute(&mut *tx).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// `None` if its name or its account is taken.
async fn insert(tx: &mut Tx, new: &NewUser) -> Result<Option<User>> {
    let id = sqlx::query_scalar(
        "INSERT INTO users (uuid, name, state, is_admin, group_names, password_hash, issuer, subject, created_at)
        VALUES ($1, $2, 'active', $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING RETURNING id",
    )
    .bind(uuid::Uuid::new_v4().to_string())
    .bind(&new.name)
    .bind(i64::from(new.is_admin))
    .bind(to_json(&new.groups)?)
    .bind(new.password_hash.clone())
    .bind(new.account.as_ref().map(|account| text(&account.issuer)))
    .bind(new.account.as_ref().map(|account| text(&account.subject)))
    .bind(now())
    .fetch_optional(&mut **tx)
    .await?;
    let Some(id) = id else { return Ok(None) };
    by_row(tx, id).await.map(Some)
}

async fn by_row(tx: &mut Tx, id: UserId) -> Result<User> {
    Ok(sqlx::query_as(select_users!("WHERE u.id = $1")).bind(id).fetch_one(&mut **tx).await?)
}

fn no_user(name: &str) -> Error {
    Code::UserNotFound.because(format!("there is no user `{name}`; GET /api/v1/users lists them"))
}
