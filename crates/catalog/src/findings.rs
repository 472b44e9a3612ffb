//! What a file says of itself, as it is stored.

use lorebase_common::error::Result;
use lorebase_document::{Extracted, Warning};

use super::Metadata;
use super::sql::{text, to_json};

#[derive(PartialEq)]
pub(super) struct Findings {
    pub title: Option<String>,
    pub metadata: String,
    pub warnings: String,
}

impl Findings {
    pub(super) fn of(Extracted { title, metadata, mut warnings, .. }: Extracted) -> Result<Self> {
        let mut metadata = Metadata(metadata);
        if let Err(error) = metadata.check() {
            metadata = Metadata::default();
            let message = format!("the file's own metadata was left out: {error}");
            warnings.push(warning("metadata_skipped", message));
        }
        let title = title.as_deref().map(text);
        Ok(Self { title, metadata: to_json(&metadata)?, warnings: to_json(&warnings)? })
    }
}

pub(super) fn warning(code: &str, message: String) -> Warning {
    Warning { code: code.to_owned(), message, pages: Vec::new() }
}
