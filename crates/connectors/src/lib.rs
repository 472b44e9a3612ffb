//! The places where documents live. A connector lists one and fetches from it, and knows nothing of what is stored.
//!
//! What is added, changed or removed is the worker's decision, so every connector has the same guards.

mod confluence;
mod context;
mod credentials;
mod download;
mod drives;
mod feishu;
mod folder;
mod git;
mod item;
mod listing;
mod mail;
mod net;
mod patterns;
mod people;
mod place;
mod storage;
mod tree;
mod web;

use async_trait::async_trait;
use lorebase_common::error::Result;

pub use context::Context;
pub use credentials::Credentials;
pub use download::Download;
pub use item::{Fetched, Item, Rights, Stored};
pub use listing::{Entry, Gap, GapKind, Listed, Listing};
pub use place::Place;

/// Any call may be dropped midway, and changes nothing at the source.
#[async_trait]
pub trait Connector: Send + Sync {
    /// Gives `listing` every item, unless the `cursor` of an earlier listing shows that nothing has changed.
    /// The source may have been described anew since.
    ///
    /// What is not listed will be removed. So a listing that may be short must fail, or say so with a gap or a doubt.
    async fn list(&self, cursor: Option<&str>, listing: &Listing) -> Result<Listed>;

    /// Writes a listed item's bytes to `download`. It is not called for an item whose stamp is the stored one.
    async fn fetch(
        &self,
        item: &Item,
        stored: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched>;

    /// The BLAKE3 hash of an item's bytes, where that is cheap. It tells a moved file from a lost one.
    async fn hash(&self, _item: &Item) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}
