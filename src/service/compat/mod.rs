//! What the protocols of other programs need beyond the REST API.

mod files;
mod inference;
mod mcp;
mod plain_answer;
mod stores;

pub use files::*;
pub use mcp::*;
pub use plain_answer::*;
pub use stores::*;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Code, Result};

/// Whether Lorebase made the key, so that only the catalog can say what it allows.
pub fn is_stored_key(key: &str) -> bool {
    key.starts_with(super::access::KEY_PREFIX)
}

/// One of the REST API's requests, from another protocol's fields.
pub fn request_from<T: DeserializeOwned>(fields: Value) -> Result<T> {
    serde_path_to_error::deserialize(fields)
        .map_err(|error| Code::InvalidRequest.because(error.to_string()))
}
