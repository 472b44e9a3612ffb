//! SCAFFOLD: who the caller is, and what its key allows. The signatures are fixed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use utoipa::ToSchema;

use super::Service;
use crate::catalog::Base;
use crate::config::Settings;
use crate::error::{Code, Result};
use crate::index::Filter;

/// Each level includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Read,
    Write,
    Admin,
}

/// A caller whose key has been checked.
#[derive(Clone)]
pub struct Session(pub(super) Arc<Service>);

pub(super) struct Access;

impl Access {
    pub(super) fn new(_settings: &Settings) -> Self {
        Self
    }
}

impl Service {
    /// With no key in the settings, anyone is let in.
    pub async fn session(self: &Arc<Self>, key: Option<&str>) -> Result<Session> {
        // Hashes are compared, so that the time taken tells nothing of the key's length.
        let hash = |key: &str| *blake3::hash(key.as_bytes()).as_bytes();
        match (&self.settings.api_key, key) {
            (None, _) => Ok(self.administrator()),
            (Some(wanted), Some(given)) if hash(wanted.expose()).ct_eq(&hash(given)).into() => {
                Ok(self.administrator())
            }
            _ => Err(Code::Unauthorized
                .because("send the service's key in the header `Authorization: Bearer KEY`")),
        }
    }

    pub(super) fn administrator(self: &Arc<Self>) -> Session {
        Session(self.clone())
    }
}

impl Session {
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The base, if the key has this level on it. A key with a filter is never an administrator.
    pub(super) async fn open(&self, base: &str, _level: Level) -> Result<Base> {
        self.0.catalog.base(base).await
    }

    /// Whether the key may read the base.
    pub(super) fn reaches(&self, _base: &str) -> bool {
        true
    }

    /// Refuses a key below this level, whatever its bases.
    pub(super) fn require(&self, _level: Level) -> Result<()> {
        Ok(())
    }

    /// Refuses all but an administrator of every base.
    pub(super) fn administer(&self) -> Result<()> {
        Ok(())
    }

    /// The filter that every document the caller sees must pass.
    pub(super) fn scope(&self) -> Option<&Filter> {
        None
    }

    /// The key's id, which marks what belongs to it. It is empty for the key in the settings.
    pub(super) fn owner(&self) -> &str {
        ""
    }
}
