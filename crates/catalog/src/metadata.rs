//! A document's flat metadata.

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::FromRow;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::columns::{Flag, Json};
use super::sql::to_json;
use super::{BaseId, DocumentId, Readers};

/// In a filter, this key stands for the document's id.
pub const DOCUMENT_ID_KEY: &str = "document_id";
const MAX_BYTES: usize = 16_000;

/// The columns that [`DocumentMetadata`] reads of the document `d`, beside those of a version.
macro_rules! access_columns {
    () => {
        "d.readers, (SELECT a.base_id FROM curated_answers a WHERE a.document_id = d.id) AS is_curated"
    };
}
pub(super) use access_columns;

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
    /// Who may see the document, beside the base's administrators. Null for all of its members.
    pub readers: Option<Readers>,
    /// Whether it is a curated answer.
    pub curated: bool,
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
    /// For another version of the same document.
    pub(super) fn with(&self, mut own: Metadata, given: Metadata) -> Self {
        own.0.extend(given.0.clone());
        Self { all: own, given, readers: self.readers.clone(), curated: self.curated }
    }
}

#[derive(FromRow)]
struct MetadataRow {
    own_metadata: Json<Metadata>,
    metadata: Json<Metadata>,
    readers: Json<Option<Readers>>,
    is_curated: Flag,
}

impl FromRow<'_, AnyRow> for DocumentMetadata {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let row = MetadataRow::from_row(row)?;
        let document =
            Self { readers: row.readers.0, curated: row.is_curated.into(), ..Self::default() };
        Ok(document.with(row.own_metadata.0, row.metadata.0))
    }
}

/// Of every stored version `v` of the documents `d`.
macro_rules! select_described {
    ($rest:literal) => {
        concat!(
            "SELECT d.id, d.base_id, d.name, v.own_metadata, v.metadata, ",
            $crate::metadata::access_columns!(),
            " FROM documents d JOIN versions v ON v.document_id = d.id ",
            $rest
        )
    };
}
pub(super) use select_described;

/// What a filter reads of a version.
#[derive(FromRow)]
pub(super) struct Described {
    pub id: DocumentId,
    pub base_id: BaseId,
    pub name: String,
    #[sqlx(flatten)]
    pub metadata: DocumentMetadata,
}
