//! What a caller may do.

use std::net::IpAddr;
use std::sync::Arc;

use lorebase_catalog::{ApiKey, Base, Clearance, Filter, User, Way};
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Result};

pub use lorebase_catalog::Level;

use super::Service;
use super::credentials::Identity;

/// A caller whose credentials have been checked. It is good for one request, since rights may be taken away.
#[derive(Clone)]
pub struct Session(pub(super) Arc<Service>, pub(super) Arc<Identity>, pub(super) Arrival);

/// How a request came.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    pub address: Option<IpAddr>,
    pub way: Way,
}

impl Session {
    pub fn arriving(self, arrival: Arrival) -> Self {
        Self(self.0, self.1, arrival)
    }

    pub(super) fn address(&self) -> Option<IpAddr> {
        self.2.address
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(super) fn clearance(&self) -> &Clearance {
        &self.1.clearance
    }

    /// The base, if the caller has this level on it. A key with a filter is never an administrator.
    ///
    /// A base out of reach gets the same refusal whether or not it exists.
    pub(super) async fn open(&self, base: &str, level: Level) -> Result<Base> {
        self.require(level)?;
        if self.clearance().everywhere.is_some() {
            return self.0.catalog.base(base).await;
        }
        let out_of_reach = || {
            Code::Forbidden
                .because("you have no access to that base; GET /api/v1/me lists your own")
        };
        let (id, held) = *self.clearance().bases.get(base).ok_or_else(out_of_reach)?;
        check_level(held, level)?;
        Some(self.0.catalog.base(base).await?).filter(|base| base.id == id).ok_or_else(out_of_reach)
    }

    /// Whether the caller may read the base.
    pub(super) fn reaches(&self, base: &str) -> bool {
        self.clearance().everywhere.is_some() || self.clearance().bases.contains_key(base)
    }

    /// Refuses a caller who has this level in no base.
    pub(super) fn require(&self, level: Level) -> Result<()> {
        check_level(self.clearance().highest_level(), level)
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
        if self.clearance().everywhere.is_none() {
            return Err(
                Code::Forbidden.because("this needs rights that are not limited to some bases")
            );
        }
        Ok(())
    }

    /// Whether any of the base's documents may be hidden from the caller.
    pub(super) fn sees_a_part(&self, base: &Base) -> bool {
        self.scope(base).is_some_and(|scope| scope.in_base(base).is_some())
    }

    /// For `what` belongs to a base as a whole, and cannot be cut down to some documents.
    pub(super) fn require_all_of(&self, base: &Base, what: &str) -> Result<()> {
        self.require_no_filter(what)?;
        if self.sees_a_part(base) {
            return Err(Code::Forbidden.because(format!(
                "documents of this base name their readers, so it takes the level `admin` to {what}"
            )));
        }
        Ok(())
    }

    pub(super) fn require_no_filter(&self, what: &str) -> Result<()> {
        if self.clearance().filter().is_some() {
            return Err(Code::Forbidden.because(format!("use a key without a filter to {what}")));
        }
        Ok(())
    }

    /// The filter that every document that the caller sees in the base must pass.
    pub(super) fn scope(&self, base: &Base) -> Option<&Filter> {
        self.clearance().scope_in(base.id)
    }

    /// Marks what belongs to the caller. It is empty for the key in the settings.
    pub(super) fn owner(&self) -> &str {
        &self.1.owner
    }

    /// The caller, as the logs name it.
    pub(super) fn actor(&self) -> String {
        match (self.user(), self.key()) {
            (Some(user), _) => format!("user:{}", user.name),
            (None, Some(key)) => format!("key:{}", key.name),
            (None, None) => "administrator".into(),
        }
    }

    pub(super) fn key(&self) -> Option<&ApiKey> {
        self.1.key.as_ref()
    }

    /// Also for a personal key.
    pub(super) fn user(&self) -> Option<&User> {
        self.1.user.as_ref()
    }

    /// For what a key that leaks must not be able to do.
    pub(super) fn signed_in(&self, what: &str) -> Result<&User> {
        let user = self.user().filter(|_| self.key().is_none());
        user.ok_or_else(|| {
            Code::Forbidden.because(format!("sign in as a user to {what}; a key cannot"))
        })
    }
}

fn check_level(held: Level, needed: Level) -> Result<()> {
    if held >= needed {
        return Ok(());
    }
    let needed = if needed == Level::Admin { "`admin`" } else { "`write` or `admin`" };
    Err(Code::Forbidden.because(format!("this needs the level {needed}")))
}
