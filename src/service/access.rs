//! Who the caller is, and what its key allows.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use lorebase_catalog::{ApiKey, Base, Filter};
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Error, Result};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

pub use lorebase_catalog::Level;

use super::Service;

/// Starts every secret that Lorebase makes.
pub(super) const KEY_PREFIX: &str = "lbk_";

/// A caller whose key has been checked. It is good for one request, since the key may be revoked.
#[derive(Clone)]
pub struct Session(pub(super) Arc<Service>, Option<Arc<Holder>>, Option<IpAddr>);

/// A stored key in use. The key in the settings has none, and may do everything.
struct Holder {
    key: ApiKey,
    scope: Option<Filter>,
}

/// The keys' rates on this replica.
#[derive(Default)]
pub(super) struct Access {
    /// By the key's id.
    rates: Mutex<HashMap<String, DefaultDirectRateLimiter>>,
}

impl Access {
    fn count_request(&self, key: &ApiKey) -> Result<()> {
        let Some(rate) = key.rights.requests_per_minute else { return Ok(()) };
        let mut rates = self.rates.lock();
        let limiter = rates
            .entry(key.id.clone())
            .or_insert_with(|| RateLimiter::direct(Quota::per_minute(rate)));
        limiter.check().map_err(|refusal| {
            Code::RateLimited
                .because(format!("this key may make {rate} requests a minute; slow down"))
                .retry_after(refusal.wait_time_from(limiter.clock().now()))
        })
    }

    pub(super) fn forget(&self, key_id: &str) {
        self.rates.lock().remove(key_id);
    }
}

impl Service {
    /// Counts as one request against the key's rate.
    ///
    /// With no key in the settings anyone is let in, also with the dummy key that many clients insist
    /// on. A key that Lorebase made keeps its limits even then.
    pub async fn session(self: &Arc<Self>, key: Option<&str>) -> Result<Session> {
        // Hashes are compared, so that the time taken tells nothing of the key's length.
        let is_own = |given: &str| {
            let wanted = self.settings.api_key.as_ref();
            wanted.is_some_and(|wanted| hash_of(wanted.expose()).ct_eq(&hash_of(given)).into())
        };
        match key {
            Some(given) if is_own(given) => Ok(self.administrator()),
            Some(given) if given.starts_with(KEY_PREFIX) => self.holder_of(given).await,
            _ if self.settings.api_key.is_none() => Ok(self.administrator()),
            Some(_) => Err(unknown_key()),
            None => {
                Err(Code::Unauthorized
                    .because("send a key in the header `Authorization: Bearer KEY`"))
            }
        }
    }

    pub(super) fn administrator(self: &Arc<Self>) -> Session {
        Session(self.clone(), None, None)
    }

    /// Reads the catalog every time, so that a revocation holds at once on every replica.
    async fn holder_of(self: &Arc<Self>, secret: &str) -> Result<Session> {
        let key = self.catalog.key_by_hash(&hash_of(secret)).await?.ok_or_else(unknown_key)?;
        self.access.count_request(&key)?;
        // Its depth was checked when the key was made, and a lower limit since must not lock it out.
        let scope = key.rights.filter.as_ref().map(|json| Filter::parse(json, usize::MAX));
        let holder = Holder { scope: scope.transpose()?.map(Filter::on_given_metadata), key };
        Ok(Session(self.clone(), Some(Arc::new(holder)), None))
    }
}

impl Session {
    pub fn calling_from(self, address: Option<IpAddr>) -> Self {
        Self(self.0, self.1, address)
    }

    pub(super) fn address(&self) -> Option<IpAddr> {
        self.2
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The base, if the key has this level on it. A key with a filter is never an administrator.
    ///
    /// A base out of the key's reach gets the same refusal whether or not it exists.
    pub(super) async fn open(&self, base: &str, level: Level) -> Result<Base> {
        self.require(level)?;
        let Some(reached) = self.key().and_then(|key| key.rights.bases.as_ref()) else {
            return self.0.catalog.base(base).await;
        };
        let out_of_reach = || {
            Code::Forbidden
                .because("this key does not reach that base; GET /api/v1/me lists its own")
        };
        let id = *reached.get(base).ok_or_else(out_of_reach)?;
        Some(self.0.catalog.base(base).await?).filter(|base| base.id == id).ok_or_else(out_of_reach)
    }

    /// Whether the key may read the base.
    pub(super) fn reaches(&self, base: &str) -> bool {
        let reached = self.key().and_then(|key| key.rights.bases.as_ref());
        reached.is_none_or(|bases| bases.contains_key(base))
    }

    /// Refuses a key below this level, whatever its bases.
    pub(super) fn require(&self, level: Level) -> Result<()> {
        if self.key().is_none_or(|key| key.rights.level >= level) {
            return Ok(());
        }
        let needed = if level == Level::Admin { "`admin`" } else { "`write` or `admin`" };
        Err(Code::Forbidden.because(format!("this needs a key with the level {needed}")))
    }

    /// Refuses all but an administrator of every base.
    pub(super) fn administer(&self) -> Result<()> {
        self.require(Level::Admin)?;
        self.require_every_base()
    }

    pub(super) fn is_administrator(&self) -> bool {
        self.administer().is_ok()
    }

    pub(super) fn require_every_base(&self) -> Result<()> {
        if self.key().is_some_and(|key| key.rights.bases.is_some()) {
            return Err(
                Code::Forbidden.because("this needs a key that is not limited to some bases")
            );
        }
        Ok(())
    }

    /// For `what` belongs to a base as a whole, and cannot be cut down to some documents.
    pub(super) fn require_no_filter(&self, what: &str) -> Result<()> {
        if self.scope().is_some() {
            return Err(Code::Forbidden.because(format!("use a key without a filter to {what}")));
        }
        Ok(())
    }

    /// The filter that every document the caller sees must pass.
    pub(super) fn scope(&self) -> Option<&Filter> {
        self.1.as_ref()?.scope.as_ref()
    }

    /// The key's id, which marks what belongs to it. It is empty for the key in the settings.
    pub(super) fn owner(&self) -> &str {
        self.key().map_or("", |key| &key.id)
    }

    pub(super) fn key(&self) -> Option<&ApiKey> {
        self.1.as_ref().map(|holder| &holder.key)
    }
}

/// A stored format. A secret is too random to guess, so a fast hash without salt is enough.
pub(super) fn hash_of(secret: &str) -> [u8; 32] {
    *blake3::hash(secret.as_bytes()).as_bytes()
}

fn unknown_key() -> Error {
    Code::Unauthorized.because("this key is wrong or has been revoked; ask for another")
}
