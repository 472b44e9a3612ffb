//! A document's flat metadata.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::sql::{from_json, to_json};
use crate::error::{Code, Result};

/// In a filter, this key stands for the document's id.
pub const DOCUMENT_ID_KEY: &str = "document_id";
const MAX_BYTES: usize = 16_000;

/// Strings, numbers, booleans and lists of strings, under any key but `document_id`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
#[schema(value_type = std::collections::HashMap<String, Value>)]
pub struct Metadata(pub Map<String, Value>);

/// A version's metadata, with what callers said of it kept apart from what the file says of itself.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct DocumentMetadata {
    /// The file's own, under what was given.
    #[serde(rename = "metadata")]
    pub all: Metadata,
    /// What callers and sources gave. A replacement keeps it, and a key's filter reads only this.
    #[serde(rename = "given_metadata")]
    pub given: Metadata,
}

impl Metadata {
    pub fn check(&self) -> Result<()> {
        let refuse = |detail: String| Err(Code::InvalidMetadata.because(detail));
        if to_json(self)?.len() > MAX_BYTES {
            return refuse(format!("metadata may take at most {MAX_BYTES} bytes as JSON"));
        }
        for (key, value) in &self.0 {
            if key == DOCUMENT_ID_KEY {
                return refuse(format!(
                    "the metadata key `{DOCUMENT_ID_KEY}` is reserved; use another"
                ));
            }
            let is_flat = match value {
                Value::String(_) | Value::Number(_) | Value::Bool(_) => true,
                Value::Array(items) => items.iter().all(Value::is_string),
                Value::Null | Value::Object(_) => false,
            };
            if !is_flat {
                return refuse(format!(
                    "metadata `{key}` must be a string, number, boolean or list of strings"
                ));
            }
        }
        Ok(())
    }
}

impl DocumentMetadata {
    pub(super) fn read(own: &str, given: &str) -> Result<Self> {
        let (mut all, given): (Metadata, Metadata) = (from_json(own)?, from_json(given)?);
        all.0.extend(given.0.clone());
        Ok(Self { all, given })
    }
}
