//! Who the caller is. The catalog is read every time, so that a change of rights holds at once on every replica.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use lorebase_catalog::{ApiKey, BaseId, Clearance, DAY_MS, Filter, Level, Principal, User, now};
use lorebase_common::error::{Code, Error, Result};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

use super::{Arrival, Service, Session};

/// How the secrets that Lorebase makes start.
pub(super) const KEY_PREFIX: &str = "lbk_";
pub(super) const PUBLISHABLE_PREFIX: &str = "lbp_";
pub(super) const TOKEN_PREFIX: &str = "lbs_";
/// Only a sign-in tells what the provider now says of a user.
const PROVIDER_TRUSTED_DAYS: i64 = 30;
const VISITOR_CHARS: std::ops::RangeInclusive<usize> = 22..=128;
/// Enough for a few pages that follow their uploads at once.
const LEAST_LOOKS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(1_200).unwrap();

/// Which of a key's two rates a request counts against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Allowance {
    Requests,
    /// What the page reads to draw itself. Anybody can pass for the page, so it is bounded too.
    Looks,
}

/// With neither a user nor a key, it is the holder of the key in the settings.
pub(super) struct Identity {
    pub user: Option<User>,
    pub key: Option<ApiKey>,
    /// Of the user's session.
    pub token_hash: Option<[u8; 32]>,
    pub owner: String,
    pub clearance: Clearance,
}

#[derive(Default)]
pub(super) struct Access {
    /// The keys' rates on this replica, by their ids.
    rates: Mutex<HashMap<(String, Allowance), DefaultDirectRateLimiter>>,
    has_had_users: AtomicBool,
}

type Reach = (Option<Level>, BTreeMap<String, (BaseId, Level)>);

impl Access {
    pub(super) fn count_request(&self, key: &ApiKey, allowance: Allowance) -> Result<()> {
        let Some(rate) = key.rights.requests_per_minute else { return Ok(()) };
        let rate = match allowance {
            Allowance::Requests => rate,
            Allowance::Looks => rate.max(LEAST_LOOKS_PER_MINUTE),
        };
        let mut rates = self.rates.lock();
        let limiter = rates
            .entry((key.id.clone(), allowance))
            .or_insert_with(|| RateLimiter::direct(Quota::per_minute(rate)));
        limiter.check().map_err(|refusal| {
            Code::RateLimited
                .because(format!("this key may make {rate} requests a minute; slow down"))
                .retry_after(refusal.wait_time_from(limiter.clock().now()))
        })
    }

    pub(super) fn forget(&self, key_id: &str) {
        self.rates.lock().retain(|(id, _), _| id != key_id);
    }
}

impl Service {
    /// Whether callers must say who they are. Until then, any program on the machine is the administrator.
    pub async fn is_guarded(&self) -> Result<bool> {
        Ok(self.settings.api_key.is_some()
            || self.settings.oidc.is_some()
            || self.has_had_users().await?)
    }

    pub(super) async fn has_had_users(&self) -> Result<bool> {
        let known = &self.access.has_had_users;
        if !known.load(Ordering::Relaxed) && self.catalog.has_had_users().await? {
            known.store(true, Ordering::Relaxed);
        }
        Ok(known.load(Ordering::Relaxed))
    }

    /// For a key or a session's token. It counts as one request against a key's `allowance`.
    ///
    /// An unguarded service also lets in the dummy key that many clients insist on. A key that Lorebase made
    /// keeps its limits even then.
    pub async fn session(
        self: &Arc<Self>,
        secret: Option<&str>,
        allowance: Allowance,
    ) -> Result<Session> {
        // Hashes are compared, so that the time taken tells nothing of the key's length.
        let is_own = |given: &str| {
            let wanted = self.settings.api_key.as_ref();
            wanted.is_some_and(|wanted| hash_of(wanted.expose()).ct_eq(&hash_of(given)).into())
        };
        let identity = match secret {
            Some(given) if is_own(given) => return Ok(self.administrator()),
            Some(given) if given.starts_with(KEY_PREFIX) => {
                let key = self.key(given).await?;
                self.access.count_request(&key, allowance)?;
                self.holder_of(key).await?
            }
            Some(given) if given.starts_with(PUBLISHABLE_PREFIX) => {
                self.key(given).await?;
                return Err(Code::Forbidden.because("a publishable key can only ask"));
            }
            _ if !self.is_guarded().await? => return Ok(self.administrator()),
            Some(given) if given.starts_with(TOKEN_PREFIX) => self.signed_in(given).await?,
            Some(_) => return Err(unknown_key()),
            None => {
                return Err(Code::Unauthorized
                    .because("sign in, or send a key in the header `Authorization: Bearer KEY`"));
            }
        };
        Ok(Session(self.clone(), Arc::new(identity), Arrival::default()))
    }

    /// For a publishable key, on the few routes that take one. With no `visitor`, nothing can belong to the caller.
    /// Only its questions count against its rate, since every view of a page calls.
    pub async fn visit(
        self: &Arc<Self>,
        secret: &str,
        origin: Option<&str>,
        visitor: Option<&str>,
    ) -> Result<Session> {
        let key = self.key(secret).await?;
        if !key.rights.origins.iter().flatten().any(|listed| Some(listed.as_str()) == origin) {
            return Err(
                Code::ForbiddenOrigin.because("this key is not published to this page's origin")
            );
        }
        if visitor.is_some_and(|visitor| !VISITOR_CHARS.contains(&visitor.len())) {
            return Err(no_visitor());
        }
        let owner = visitor.map(|visitor| {
            format!("{}/{}", key.id, &blake3::hash(visitor.as_bytes()).to_hex()[..32])
        });
        let holder = self.holder_of(key).await?;
        let identity = Identity { owner: owner.unwrap_or(holder.owner), ..holder };
        Ok(Session(self.clone(), Arc::new(identity), Arrival::default()))
    }

    pub async fn is_published_to(&self, origin: &str) -> bool {
        self.catalog.is_published_to(origin).await.unwrap_or(false)
    }

    pub(super) fn administrator(self: &Arc<Self>) -> Session {
        let clearance = Clearance::new(Some(Level::Admin), BTreeMap::new(), None, Vec::new());
        let identity =
            Identity { user: None, key: None, token_hash: None, owner: String::new(), clearance };
        Session(self.clone(), Arc::new(identity), Arrival::default())
    }

    async fn key(&self, secret: &str) -> Result<ApiKey> {
        self.catalog.key_by_hash(&hash_of(secret)).await?.ok_or_else(unknown_key)
    }

    async fn signed_in(&self, token: &str) -> Result<Identity> {
        let hash = hash_of(token);
        let user = self.catalog.signed_in(&hash).await?;
        let user = user
            .ok_or_else(|| Code::Unauthorized.because("this session has ended; sign in again"))?;
        let (everywhere, bases) = self.reach_of(&user).await?;
        let clearance = Clearance::new(everywhere, bases, None, user.principals());
        Ok(Identity {
            owner: user.uuid.clone(),
            user: Some(user),
            key: None,
            token_hash: Some(hash),
            clearance,
        })
    }

    async fn holder_of(&self, key: ApiKey) -> Result<Identity> {
        let (mut user, mut reach) = (None, reach_of_key(&key));
        let names = [&key.id, &key.name].map(|name| Principal::parse(&format!("key:{name}")));
        let mut principals = names.iter().flatten().map(Principal::to_string).collect();
        if let Some(id) = key.user_id {
            let own = self.catalog.user_by_row(id).await?.filter(|user| !user.disabled);
            let own = user.insert(own.ok_or_else(unknown_key)?);
            if own.single_sign_on && own.signed_in_at < Some(now() - PROVIDER_TRUSTED_DAYS * DAY_MS)
            {
                return Err(Code::Unauthorized.because(format!(
                    "this key's user has not signed in for {PROVIDER_TRUSTED_DAYS} days; sign in on the page, and it works again"
                )));
            }
            (reach, principals) = (lesser(reach, self.reach_of(own).await?), own.principals());
        }
        // Its depth was checked when the key was made, and a lower limit since must not lock it out.
        let filter = key.rights.filter.as_ref().map(|json| Filter::parse(json, usize::MAX));
        let filter = filter.transpose()?.map(Filter::on_given_metadata);
        Ok(Identity {
            owner: user.as_ref().map_or(&key.id, |user| &user.uuid).clone(),
            user,
            key: Some(key),
            token_hash: None,
            clearance: Clearance::new(reach.0, reach.1, filter, principals),
        })
    }

    async fn reach_of(&self, user: &User) -> Result<Reach> {
        match user.admin {
            true => Ok((Some(Level::Admin), BTreeMap::new())),
            false => Ok((None, self.catalog.memberships(&user.principals()).await?)),
        }
    }
}

fn reach_of_key(key: &ApiKey) -> Reach {
    let (level, bases) = (key.rights.level, key.rights.bases.as_ref());
    let each = bases.into_iter().flatten().map(|(name, id)| (name.clone(), (*id, level)));
    (bases.is_none().then_some(level), each.collect())
}

/// What both allow.
fn lesser(one: Reach, other: Reach) -> Reach {
    let level =
        |reach: &Reach, name: &String| reach.0.or(reach.1.get(name).map(|(_, level)| *level));
    let bases = one.1.iter().chain(&other.1).filter_map(|(name, (id, _))| {
        Some((name.clone(), (*id, level(&one, name)?.min(level(&other, name)?))))
    });
    (one.0.zip(other.0).map(|(one, other)| one.min(other)), bases.collect())
}

/// Whether Lorebase made the secret, so that only the catalog can say what it allows.
pub fn is_stored_key(key: &str) -> bool {
    [KEY_PREFIX, TOKEN_PREFIX].iter().any(|prefix| key.starts_with(prefix)) || is_publishable(key)
}

pub fn is_publishable(key: &str) -> bool {
    key.starts_with(PUBLISHABLE_PREFIX)
}

pub(super) fn new_secret(prefix: &str) -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(format!("{prefix}{}", blake3::Hash::from_bytes(bytes)))
}

/// A stored format. A secret is too random to guess, so a fast hash without salt is enough.
pub(super) fn hash_of(secret: &str) -> [u8; 32] {
    *blake3::hash(secret.as_bytes()).as_bytes()
}

pub(super) fn no_visitor() -> Error {
    let (least, most) = VISITOR_CHARS.into_inner();
    Code::InvalidRequest.because(format!(
        "with a publishable key, send a random secret of {least} to {most} characters in the header `X-Lorebase-Visitor`"
    ))
}

fn unknown_key() -> Error {
    Code::Unauthorized.because("this key is wrong or has been revoked; ask for another")
}
