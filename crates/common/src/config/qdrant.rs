//! How collections are laid out on a Qdrant server. A collection keeps the layout that it was made with.

use std::num::NonZeroU32;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QdrantSettings {
    /// Qdrant's default is one for each node.
    pub shards: Option<NonZeroU32>,
    /// Copies of each shard. Qdrant's default is one.
    pub replicas: Option<NonZeroU32>,
    #[serde(alias = "quantization")]
    pub quantisation: Quantisation,
}

/// The small copy of each vector that is searched first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantisation {
    #[default]
    Int8,
    Binary,
    None,
}
