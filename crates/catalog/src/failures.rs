//! Why work failed, and when it is tried again.

use lorebase_common::error::{Code, Error};
use lorebase_document::Failure;
use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

use super::sql::name_of;

/// Why the newest upload failed.
#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
pub struct DocumentError {
    #[sqlx(rename = "error_code")]
    pub code: String,
    #[sqlx(rename = "error_message")]
    pub message: String,
}

impl From<Failure> for DocumentError {
    fn from(failure: Failure) -> Self {
        Self { code: name_of(failure.code), message: failure.message }
    }
}

impl From<Error> for DocumentError {
    fn from(error: Error) -> Self {
        Self { code: name_of(error.code), message: error.detail }
    }
}

/// When a failure may have passed. Each occasion also retries the failures of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retry {
    /// The disk, the database or an index is at fault, so the work only waits.
    Soon,
    /// A model is down or busy.
    AtNextSync,
    /// The settings or the program are at fault. The switch of a re-index counts as a start.
    AtNextStart,
    /// The file is at fault.
    OnRequest,
}

impl Retry {
    pub fn after(code: &str) -> Self {
        match serde_json::from_value(code.into()) {
            Ok(Code::StorageFull | Code::CatalogUnavailable | Code::IndexUnavailable) => Self::Soon,
            Ok(Code::ModelUnavailable | Code::Overloaded) => Self::AtNextSync,
            Ok(
                Code::ModelChanged | Code::UnknownProfile | Code::Internal | Code::CatalogDamaged,
            ) => Self::AtNextStart,
            _ => Self::OnRequest,
        }
    }
}

impl DocumentError {
    pub fn is(&self, code: Code) -> bool {
        self.code == name_of(code)
    }

    pub fn retry(&self) -> Retry {
        Retry::after(&self.code)
    }
}

/// The columns of a row that may have failed.
#[derive(FromRow)]
pub(super) struct StoredError {
    error_code: Option<String>,
    error_message: Option<String>,
}

impl From<StoredError> for Option<DocumentError> {
    fn from(stored: StoredError) -> Self {
        Some(DocumentError { code: stored.error_code?, message: stored.error_message? })
    }
}
