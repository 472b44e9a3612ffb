//! The names by which rights are given. They are folded, so that no spelling of one is another.

use std::collections::BTreeSet;

use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use utoipa::ToSchema;

const MAX_NAME_CHARS: usize = 200;
const MAX_READERS: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Principal {
    User(String),
    Group(String),
    /// By its id or its name.
    Key(String),
}

/// Who may see a document, beside its base's administrators: `user:NAME`, `group:NAME` and `key:ID`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Vec<String>")]
#[schema(value_type = Vec<String>)]
pub struct Readers(BTreeSet<String>);

/// For comparing what people type. File names from macOS come with their accents apart.
pub fn folded(text: &str) -> String {
    text.trim().nfkc().flat_map(char::to_lowercase).nfkc().collect()
}

pub fn user_name(name: &str) -> Result<String> {
    let name = folded(name);
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.@+'".contains(letter));
    if is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= MAX_NAME_CHARS
    {
        return Ok(name);
    }
    Err(Code::InvalidRequest.because(format!(
        "a user's name has 1 to {MAX_NAME_CHARS} letters, digits and `-_.@+'`, and starts with a letter or digit"
    )))
}

/// Providers name groups as they like, with spaces and slashes.
pub fn group_name(name: &str) -> Result<String> {
    let name = folded(name).trim().to_owned();
    if (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control) {
        return Ok(name);
    }
    Err(Code::InvalidRequest.because(format!(
        "the name of a group or key has 1 to {MAX_NAME_CHARS} characters, and no control character"
    )))
}

impl Principal {
    pub fn parse(text: &str) -> Result<Self> {
        match folded(text).split_once(':') {
            Some(("user", name)) => user_name(name).map(Self::User),
            Some(("group", name)) => group_name(name).map(Self::Group),
            Some(("key", name)) => group_name(name).map(Self::Key),
            _ => Err(Code::InvalidRequest.because(format!(
                "`{text}` names nobody; write `user:NAME`, `group:NAME` or, for a reader, `key:ID`"
            ))),
        }
    }
}

impl std::fmt::Display for Principal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::User(name) => write!(formatter, "user:{name}"),
            Self::Group(name) => write!(formatter, "group:{name}"),
            Self::Key(name) => write!(formatter, "key:{name}"),
        }
    }
}

impl Readers {
    pub fn iter(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }

    pub fn has_any_of(&self, principals: &[String]) -> bool {
        principals.iter().any(|principal| self.0.contains(principal))
    }

    /// Those that both name.
    pub fn shared_with(self, other: Self) -> Self {
        Self(&self.0 & &other.0)
    }
}

impl TryFrom<Vec<String>> for Readers {
    type Error = Error;

    fn try_from(names: Vec<String>) -> Result<Self> {
        if names.len() > MAX_READERS {
            return Err(Code::LimitExceeded
                .because(format!("`readers` may name at most {MAX_READERS}; name groups")));
        }
        let read = |name: &String| Ok(Principal::parse(name)?.to_string());
        names.iter().map(read).collect::<Result<_>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_reader_that_is_stored_reads_back_the_same(text in "(user|GROUP|key)[:：]\\PC{0,6}") {
            if let Ok(principal) = Principal::parse(&text) {
                prop_assert_eq!(Principal::parse(&principal.to_string()).ok(), Some(principal));
            }
        }
    }
}
