//! The keys that an administrator made. Only a hash of each secret is stored.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::FromRow;
use utoipa::ToSchema;

use super::columns::{Flag, Json, Time, named_columns};
use super::sql::{Commit, now, rfc3339, text, to_json};
use super::{BaseId, Catalog, missing};

/// One row for each base of each key that `$keys` selects.
macro_rules! select_keys {
    ($keys:literal) => {
        concat!(
            "SELECT k.id, k.uuid, k.name, k.level, k.every_base, k.filter, k.requests_per_minute, k.created_at,
                b.id AS base_id, b.name AS base
            FROM (SELECT * FROM api_keys ", $keys, ") k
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
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ApiKey {
    #[serde(skip)]
    pub row_id: i64,
    pub id: String,
    pub name: String,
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
    pub async fn create_key(&self, name: &str, hash: &[u8], rights: Rights) -> Result<ApiKey> {
        let (id, name, created_at) = (uuid::Uuid::new_v4().to_string(), text(name), now());
        let mut tx = self.begin().await?;
        let row_id: i64 = sqlx::query_scalar(
            "INSERT INTO api_keys (uuid, hash, name, level, every_base, filter, requests_per_minute, created_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id",
        )
        .bind(&id)
        .bind(hash.to_vec())
        .bind(&name)
        .bind(rights.level)
        .bind(i64::from(rights.bases.is_none()))
        .bind(rights.filter.as_ref().map(to_json).transpose()?)
        .bind(rights.requests_per_minute.map(|rate| i64::from(rate.get())))
        .bind(created_at)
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
        Ok(ApiKey { row_id, id, name, rights, created_at: rfc3339(created_at) })
    }

    pub async fn key_by_hash(&self, hash: &[u8]) -> Result<Option<ApiKey>> {
        let select = sqlx::query_as(select_keys!("WHERE hash = $1")).bind(hash.to_vec());
        Ok(gather(select.fetch_all(&self.readers).await?).pop())
    }

    /// Oldest first.
    pub async fn keys(&self, after: i64, limit: i64) -> Result<Vec<ApiKey>> {
        let select = sqlx::query_as(select_keys!("WHERE id > $1 ORDER BY id LIMIT $2"));
        Ok(gather(select.bind(after).bind(limit).fetch_all(&self.readers).await?))
    }

    pub async fn delete_key(&self, id: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM api_keys WHERE uuid = $1").bind(text(id));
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
                requests_per_minute: row
                    .requests_per_minute
                    .and_then(|rate| NonZeroU32::new(rate as u32)),
            };
            let created_at = row.created_at.into();
            keys.push(ApiKey { row_id: row.id, id: row.uuid, name: row.name, rights, created_at });
        }
        if let Some(bases) = keys.last_mut().and_then(|key| key.rights.bases.as_mut()) {
            bases.extend(row.base.zip(row.base_id));
        }
    }
    keys
}
