//! Creating, listing and revoking keys.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use lorebase_catalog::{Action, ApiKey, Filter, Rights, User};
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::credentials::{KEY_PREFIX, PUBLISHABLE_PREFIX, hash_of, new_secret};
use super::{Level, Paging, Session};

const MAX_NAME_CHARS: usize = 200;
/// A key's filter is read with each of its requests.
const MAX_FILTER_BYTES: usize = 64_000;
const MAX_ORIGINS: usize = 100;
const MAX_PERSONAL_KEYS: usize = 100;
const PUBLISHABLE_RATE: NonZeroU32 = NonZeroU32::new(60).unwrap();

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
    /// By default there is no limit, or 60 for a publishable key.
    #[schema(value_type = Option<u32>, minimum = 1)]
    requests_per_minute: Option<NonZeroU32>,
    /// Makes it a publishable key, with which pages of these sites can ask one base, and do nothing else.
    #[schema(min_items = 1)]
    origins: Option<Vec<String>>,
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
    /// The key's. Null for a session, for the key in the settings and for no key.
    id: Option<String>,
    /// The key's, or else the user's.
    name: Option<String>,
    user: Option<User>,
    /// For a user, `level` is the highest in any base.
    #[serde(flatten)]
    rights: Rights,
    /// Whether the service refuses callers who do not say who they are.
    needs_key: bool,
}

/// Whose keys a call is about.
#[derive(Clone, Copy)]
pub enum Keys {
    /// An administrator makes the service's own, and sees and revokes every one.
    All,
    Personal,
}

impl Session {
    pub async fn caller(&self) -> Result<Caller> {
        let (clearance, key, user) = (self.clearance(), self.key(), self.user());
        let bases = clearance.bases.iter().map(|(name, (id, _))| (name.clone(), *id));
        let rights = Rights {
            level: key
                .filter(|_| user.is_none())
                .map_or(clearance.highest_level(), |key| key.rights.level),
            bases: clearance.everywhere.is_none().then(|| bases.collect()),
            filter: key.and_then(|key| key.rights.filter.clone()),
            requests_per_minute: key.and_then(|key| key.rights.requests_per_minute),
            origins: None,
        };
        Ok(Caller {
            id: key.map(|key| key.id.clone()),
            name: key.map(|key| &key.name).or(user.map(|user| &user.name)).cloned(),
            user: user.cloned(),
            rights,
            needs_key: self.0.is_guarded().await?,
        })
    }

    pub async fn create_key(&self, whose: Keys, new: NewKey) -> Result<CreatedKey> {
        let user = self.holder(whose)?;
        if !self.0.is_guarded().await? {
            return Err(Code::Forbidden.because(
                "set LOREBASE_API_KEY or add a user first; until then a caller with no key may do everything, so a key would limit nobody",
            ));
        }
        new.check(self.0.settings.limits.filter_depth)?;
        if let Some(user) = user {
            self.check_personal_key(user, &new).await?;
        }
        let NewKey { name, level, bases: names, filter, requests_per_minute, origins } = new;
        let mut bases = BTreeMap::new();
        for name in names.iter().flatten() {
            let base = self.open(name, level).await?;
            bases.insert(base.name, base.id);
        }
        let key = new_secret(if origins.is_some() { PUBLISHABLE_PREFIX } else { KEY_PREFIX })?;
        let requests_per_minute =
            requests_per_minute.or(origins.as_ref().map(|_| PUBLISHABLE_RATE));
        let origins = origins
            .map(|origins| origins.iter().map(|origin| spelt_origin(origin)).collect())
            .transpose()?;
        let rights =
            Rights { level, bases: names.map(|_| bases), filter, requests_per_minute, origins };
        let deed = self
            .deed(Action::CreateKey)
            .on(name.trim())
            .with("rights", &rights)
            .with("personal", user.is_some());
        let stored =
            deed.by(self.0.catalog.create_key(name.trim(), &hash_of(&key), rights, user)).await?;
        Ok(CreatedKey { stored, key })
    }

    pub async fn keys(&self, whose: Keys, paging: Paging) -> Result<KeyPage> {
        let (user, (after, limit)) =
            (self.holder(whose)?.map(|user| user.row_id), paging.window()?);
        let mut keys = self.0.catalog.keys(user, after, limit).await?;
        let next_cursor = paging.cut(&mut keys, |key| key.row_id);
        Ok(KeyPage { keys, next_cursor })
    }

    pub async fn revoke_key(&self, whose: Keys, id: &str) -> Result<()> {
        let delete = self.0.catalog.delete_key(self.holder(whose)?.map(|user| user.row_id), id);
        // A caller may have sent the secret in the id's place.
        let deed = uuid::Uuid::try_parse(id)
            .iter()
            .fold(self.deed(Action::RevokeKey), |deed, _| deed.on(id));
        deed.by(delete).await?;
        self.0.access.forget(id);
        Ok(())
    }

    fn holder(&self, whose: Keys) -> Result<Option<&User>> {
        match whose {
            Keys::All => self.administer().map(|()| None),
            Keys::Personal => self.signed_in("manage personal keys").map(Some),
        }
    }

    async fn check_personal_key(&self, user: &User, new: &NewKey) -> Result<()> {
        self.require(new.level)?;
        if new.origins.is_some() {
            return Err(Code::InvalidRequest
                .because("a personal key cannot be published; leave out `origins`"));
        }
        if self.0.catalog.keys(Some(user.row_id), 0, MAX_PERSONAL_KEYS as i64).await?.len()
            == MAX_PERSONAL_KEYS
        {
            return Err(Code::LimitExceeded
                .because(format!("a user may have at most {MAX_PERSONAL_KEYS} keys; revoke one")));
        }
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
        if let Some(origins) = &self.origins {
            let has_one_base = self.bases.as_ref().is_some_and(|bases| bases.len() == 1);
            if self.level != Level::Read
                || !has_one_base
                || !(1..=MAX_ORIGINS).contains(&origins.len())
            {
                return refuse(&format!(
                    "a publishable key has the level `read`, one of `bases`, and 1 to {MAX_ORIGINS} `origins`"
                ));
            }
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

/// As browsers send it.
fn spelt_origin(text: &str) -> Result<String> {
    let is_a_site = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https") && url.path() == "/" && !text.contains('*')
    };
    let origin =
        url::Url::parse(text).ok().filter(is_a_site).map(|url| url.origin().ascii_serialization());
    origin.ok_or_else(|| {
        Code::InvalidRequest.because(format!(
            "`{text}` is not an origin; write it as https://intranet.example, with no path or `*`"
        ))
    })
}
