//! The secrets with which a source signs in.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Error, Result};
use reqwest::header::HeaderValue;
use serde::Deserialize;
use utoipa::ToSchema;

const MAX_BYTES: usize = 16_000;

/// Strings by name; each type of source has its own names. They are stored encrypted and never returned.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(try_from = "serde_json::Value")]
#[schema(value_type = std::collections::HashMap<String, String>)]
pub struct Credentials(BTreeMap<String, Secret>);

/// By hand, since serde's own complaints would quote the secret.
impl TryFrom<serde_json::Value> for Credentials {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let all = BTreeMap::<String, Secret>::deserialize(value);
        let mut all = all.map_err(|_| "give an object whose values are strings")?;
        all.retain(|_, secret| !secret.expose().is_empty());
        let bytes: usize = all.iter().map(|(name, text)| name.len() + text.expose().len()).sum();
        if bytes > MAX_BYTES {
            return Err(format!("credentials may take at most {MAX_BYTES} bytes"));
        }
        Ok(Self(all))
    }
}

impl Credentials {
    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// The form in which they are encrypted. `None` if there are none.
    pub fn pack(&self) -> Option<Secret> {
        let object = self.iter().map(|(name, text)| (name.to_owned(), text.into())).collect();
        (!self.0.is_empty()).then(|| serde_json::Value::Object(object).to_string().into())
    }

    pub fn unpack(packed: Option<Secret>) -> Result<Self> {
        let Some(packed) = packed else { return Ok(Self::default()) };
        serde_json::from_str(packed.expose()).map_err(Error::internal)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, secret)| (name.as_str(), secret.expose()))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(Secret::expose)
    }

    /// For a name that [`Self::expect`] has made sure of.
    pub(crate) fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// Refuses them unless their names are just those of one of the sets.
    pub(crate) fn expect(&self, sets: &[&[&str]]) -> Result<()> {
        let fits = |set: &&[&str]| {
            set.len() == self.0.len() && set.iter().all(|name| self.0.contains_key(*name))
        };
        if sets.iter().any(fits) {
            return Ok(());
        }
        let wording = |set: &&[&str]| match set {
            [] => "nothing".into(),
            names => format!("`{}`", names.join("` and `")),
        };
        let wanted: Vec<_> = sets.iter().map(wording).collect();
        Err(Code::InvalidRequest
            .because(format!("`credentials` must hold {} for this source", wanted.join(", or "))))
    }

    /// An `Authorization` header of two of them, if both are there.
    pub(crate) fn basic(&self, user: &str, password: &str) -> Option<String> {
        let pair = format!("{}:{}", self.get(user)?, self.get(password)?);
        Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
    }

    pub(crate) fn bearer(&self, token: &str) -> Option<String> {
        self.get(token).map(|token| format!("Bearer {token}"))
    }
}

/// A header that no redirect takes to another server.
pub(crate) fn secret_header(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text).map_err(|_| {
        Code::InvalidRequest.because("a credential holds a line break or a control character")
    })?;
    value.set_sensitive(true);
    Ok(value)
}

pub(crate) fn denied(what_happened: impl std::fmt::Display) -> Error {
    Code::SourceDenied.because(format!(
        "{what_happened}; the credentials are missing, wrong or expired, so give the source new ones"
    ))
}
