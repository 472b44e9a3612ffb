//! What the protocols of other programs need beyond the REST API.

mod files;
mod inference;
mod plain_answer;
mod stores;

pub use files::*;
pub use plain_answer::*;
pub use stores::*;

/// Whether Lorebase made the key, so that only the catalog can say what it allows.
pub fn is_stored_key(key: &str) -> bool {
    key.starts_with(super::access::KEY_PREFIX)
}
