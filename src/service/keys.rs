//! Creating, listing and revoking keys.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use lorebase_catalog::{ApiKey, Filter, Rights};
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::access::{KEY_PREFIX, hash_of};
use super::{Level, Paging, Session};

const MAX_NAME_CHARS: usize = 200;
/// A key's filter is read with each of its requests.
const MAX_FILTER_BYTES: usize = 64_000;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// Says whose it is, or what it is for.
    #[schema(min_length = 1, max_length = 200)]
    name: String,
    level: Level,
    /// The names of existing bases. By default all bases, also future ones.
    #[schema(value_type = Option<Vec<String>>, min_items = 1)]
    bases: Option<BTreeSet<String>>,
    /// Hides every document that does not pass it. Not for the level `admin`.
    #[schema(value_type = Option<Object>)]
    filter: Option<Value>,
    /// By default there is no limit.
    #[schema(value_type = Option<u32>, minimum = 1)]
    requests_per_minute: Option<NonZeroU32>,
}

#[derive(Serialize, ToSchema)]
pub struct CreatedKey {
    #[serde(flatten)]
    stored: ApiKey,
    /// The secret. It cannot be shown again.
    key: String,
}

#[derive(Serialize, ToSchema)]
pub struct KeyPage {
    keys: Vec<ApiKey>,
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Caller {
    /// Null, as is `name`, for the key in the settings and for no key.
    id: Option<String>,
    name: Option<String>,
    #[serde(flatten)]
    rights: Rights,
    /// Whether the service refuses callers without a key.
    needs_key: bool,
}

impl Session {
    pub fn caller(&self) -> Caller {
        let all =
            Rights { level: Level::Admin, bases: None, filter: None, requests_per_minute: None };
        Caller {
            id: self.key().map(|key| key.id.clone()),
            name: self.key().map(|key| key.name.clone()),
            rights: self.key().map_or(all, |key| key.rights.clone()),
            needs_key: self.0.settings.api_key.is_some(),
        }
    }

    pub async fn create_key(&self, new: NewKey) -> Result<CreatedKey> {
        self.administer()?;
        if self.0.settings.api_key.is_none() {
            return Err(Code::Forbidden.because(
                "set LOREBASE_API_KEY first; until then a caller with no key may do everything, so a key would limit nobody",
            ));
        }
        new.check(self.0.settings.limits.filter_depth)?;
        let NewKey { name, level, bases: names, filter, requests_per_minute } = new;
        let mut bases = BTreeMap::new();
        for name in names.iter().flatten() {
            let base = self.0.catalog.base(name).await?;
            bases.insert(base.name, base.id);
        }
        let rights = Rights { level, bases: names.map(|_| bases), filter, requests_per_minute };
        let key = new_secret()?;
        let stored = self.0.catalog.create_key(name.trim(), &hash_of(&key), rights).await?;
        tracing::info!(id = stored.id, by = self.owner(), "a key was created");
        Ok(CreatedKey { stored, key })
    }

    pub async fn keys(&self, paging: Paging) -> Result<KeyPage> {
        self.administer()?;
        let (after, limit) = paging.window()?;
        let mut keys = self.0.catalog.keys(after, limit).await?;
        let next_cursor = paging.cut(&mut keys, |key| key.row_id);
        Ok(KeyPage { keys, next_cursor })
    }

    pub async fn revoke_key(&self, id: &str) -> Result<()> {
        self.administer()?;
        self.0.catalog.delete_key(id).await?;
        self.0.access.forget(id);
        tracing::info!(id, by = self.owner(), "a key was revoked");
        Ok(())
    }
}

impl NewKey {
    fn check(&self, filter_depth: usize) -> Result<()> {
        let refuse = |detail: &str| Err(Code::InvalidRequest.because(detail));
        if !(1..=MAX_NAME_CHARS).contains(&self.name.trim().chars().count()) {
            return refuse(&format!("a key's `name` has 1 to {MAX_NAME_CHARS} characters"));
        }
        if self.bases.as_ref().is_some_and(BTreeSet::is_empty) {
            return refuse("name at least one base in `bases`, or leave it out for all of them");
        }
        let Some(filter) = &self.filter else { return Ok(()) };
        if self.level == Level::Admin {
            return refuse(
                "an `admin` key acts on whole bases; use `read` or `write` with a `filter`",
            );
        }
        if filter.to_string().len() > MAX_FILTER_BYTES {
            return Err(Code::LimitExceeded.because(format!(
                "a key's filter may take at most {MAX_FILTER_BYTES} bytes as JSON"
            )));
        }
        Filter::parse(filter, filter_depth).map(drop)
    }
}

fn new_secret() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(format!("{KEY_PREFIX}{}", bytes.map(|byte| format!("{byte:02x}")).concat()))
}
