//! The keys that administrators and users made. Only a hash of each secret is stored.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::FromRow;
use utoipa::ToSchema;

use super::columns::{Flag, Json, Time, named_columns};
use super::sql::{Commit, now, rfc3339, text, to_json};
use super::{BaseId, Catalog, User, UserId, missing};

/// One row for each base of each key that `$keys` selects.
macro_rules! select_keys {
    ($keys:literal) => {
        concat!(
            "SELECT k.id, k.uuid, k.name, k.level, k.every_base, k.filter, k.requests_per_minute, k.created_at,
                k.origins, k.user_id, u.name AS user_name,
                b.id AS base_id, b.name AS base
            FROM (SELECT * FROM api_keys ", $keys, ") k LEFT JOIN users u ON u.id = k.user_id
            LEFT JOIN api_key_bases r ON r.key_id = k.id LEFT JOIN bases b ON b.id = r.base_id ORDER BY k.id"
        )
    };
}

/// Each level includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Read,
    Write,
    Admin,
}

named_columns!(Level);

/// What a key allows.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Rights {
    pub level: Level,
    /// Null for all bases, also future ones.
    #[serde(serialize_with = "names")]
    #[schema(value_type = Option<Vec<String>>)]
    pub bases: Option<BTreeMap<String, BaseId>>,
    /// What every document that the key touches must pass.
    #[schema(value_type = Option<Object>)]
    pub filter: Option<Value>,
    #[schema(value_type = Option<u32>)]
    pub requests_per_minute: Option<NonZeroU32>,
    /// For a publishable key: the sites whose pages may ask with it.
    pub origins: Option<Vec<String>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ApiKey {
    #[serde(skip)]
    pub row_id: i64,
    pub id: String,
    pub name: String,
    #[serde(skip)]
    pub user_id: Option<UserId>,
    /// Whose personal key it is. It then allows no more than that user may do.
    pub user: Option<String>,
    #[serde(flatten)]
    pub rights: Rights,
    #[schema(format = DateTime)]
    pub created_at: String,
}

fn names<S: serde::Serializer>(
    bases: &Option<BTreeMap<String, BaseId>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    bases.as_ref().map(|bases| bases.keys().collect::<Vec<_>>()).serialize(serializer)
}

impl Catalog {
    pub async fn create_key(
        &self,
        name: &str,
        hash: &[u8],
        rights: Rights,
        user: Option<&User>,
    ) -> Result<ApiKey> {
        let (id, name, created_at) = (uuid::Uuid::new_v4().to_string(), text(name), now());
        let (user_id, user) = user.map(|user| (user.row_id, user.name.clone())).unzip();
        let mut tx = self.begin().await?;
        let row_id: i64 = sqlx::query_scalar(
            "INSERT INTO api_keys (uuid, hash, name, level, every_base, filter, requests_per_minute, created_at, origins, user_id)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id",
        )
        .bind(&id)
        .bind(hash.to_vec())
        .bind(&name)
        .bind(rights.level)
        .bind(i64::from(rights.bases.is_none()))
        .bind(rights.filter.as_ref().map(to_json).transpose()?)
        .bind(rights.requests_per_minute.map(|rate| i64::from(rate.get())))
        .bind(created_at)
        .bind(rights.origins.as_ref().map(to_json).transpose()?)
        .bind(user_id)
        .fetch_one(&mut *tx)
        .await?;
        for base_id in rights.bases.iter().flat_map(BTreeMap::values) {
            let insert = sqlx::query(
                "INSERT INTO api_key_bases (key_id, base_id) SELECT $1, id FROM bases WHERE id = $2",
            );
            if insert.bind(row_id).bind(*base_id).execute(&mut *tx).await?.rows_affected() == 0 {
                return Err(missing::base());
            }
        }
        tx.commit().await?;
        Ok(ApiKey { row_id, id, name, user_id, user, rights, created_at: rfc3339(created_at) })
    }

    pub async fn key_by_hash(&self, hash: &[u8]) -> Result<Option<ApiKey>> {
        let select = sqlx::query_as(select_keys!("WHERE hash = $1")).bind(hash.to_vec());
        Ok(gather(select.fetch_all(&self.readers).await?).pop())
    }

    /// Oldest first: all of them, or one user's.
    pub async fn keys(&self, of: Option<UserId>, after: i64, limit: i64) -> Result<Vec<ApiKey>> {
        let select = sqlx::query_as(select_keys!(
            "WHERE id > $1 AND user_id IS NOT DISTINCT FROM COALESCE($3, user_id) ORDER BY id LIMIT $2"
        ));
        Ok(gather(select.bind(after).bind(limit).bind(of).fetch_all(&self.readers).await?))
    }

    /// Whether a publishable key may be used from this site.
    pub async fn is_published_to(&self, origin: &str) -> Result<bool> {
        let select = sqlx::query_scalar("SELECT origins FROM api_keys WHERE origins IS NOT NULL");
        let lists: Vec<Json<Vec<String>>> = select.fetch_all(&self.readers).await?;
        Ok(lists.iter().flat_map(|list| &list.0).any(|listed| listed == origin))
    }

    /// Any key, or only one of this user's.
    pub async fn delete_key(&self, of: Option<UserId>, id: &str) -> Result<()> {
        let delete = "DELETE FROM api_keys WHERE uuid = $1 AND user_id IS NOT DISTINCT FROM COALESCE($2, user_id)";
        let delete = sqlx::query(delete).bind(text(id)).bind(of);
        if delete.commit(self).await?.rows_affected() == 0 {
            // The id is not repeated, since a caller may have sent the secret in its place.
            return Err(
                Code::KeyNotFound.because("no key has this id; GET /api/v1/keys lists them")
            );
        }
        Ok(())
    }
}

/// A row of `select_keys`.
#[derive(FromRow)]
struct KeyRow {
    id: i64,
    uuid: String,
    name: String,
    level: Level,
    every_base: Flag,
    filter: Json<Option<Value>>,
    requests_per_minute: Option<i64>,
    created_at: Time,
    origins: Json<Option<Vec<String>>>,
    user_id: Option<UserId>,
    user_name: Option<String>,
    base_id: Option<BaseId>,
    base: Option<String>,
}

fn gather(rows: Vec<KeyRow>) -> Vec<ApiKey> {
    let mut keys: Vec<ApiKey> = Vec::new();
    for row in rows {
        if keys.last().is_none_or(|key| key.row_id != row.id) {
            let rights = Rights {
                level: row.level,
                bases: (!bool::from(row.every_base)).then(BTreeMap::new),
                filter: row.filter.0,
                origins: row.origins.0,
                requests_per_minute: row
                    .requests_per_minute
                    .and_then(|rate| NonZeroU32::new(rate as u32)),
            };
            let (created_at, user_id, user) = (row.created_at.into(), row.user_id, row.user_name);
            keys.push(ApiKey {
                row_id: row.id,
                id: row.uuid,
                name: row.name,
                user_id,
                user,
                rights,
                created_at,
            });
        }
        if let Some(bases) = keys.last_mut().and_then(|key| key.rights.bases.as_mut()) {
            bases.extend(row.base.zip(row.base_id));
        }
    }
    keys
}
