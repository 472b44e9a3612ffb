//! What a base may follow, and how it is read.

use std::num::NonZero;

use serde::Deserialize;

use super::List;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSettings {
    /// Every followed file lies under one of these folders.
    pub roots: List,
    /// `HOST` or `HOST:PORT`, which may be on a loopback or private network.
    pub allowed_hosts: List,
    /// How long a file must have been left alone before it is read.
    pub settle_seconds: u16,
    /// How long one page or sitemap may take.
    pub fetch_seconds: NonZero<u16>,
    /// The most files and folders, or addresses, in one source.
    pub max_entries: usize,
}

impl Default for SourceSettings {
    fn default() -> Self {
        Self {
            roots: List::default(),
            allowed_hosts: List::default(),
            settle_seconds: 5,
            fetch_seconds: const { NonZero::new(120).unwrap() },
            max_entries: 500_000,
        }
    }
}
