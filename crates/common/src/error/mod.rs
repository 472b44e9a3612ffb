//! The one catalogue of errors: a stable code, an HTTP status and a sentence that says what to do.

mod database;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::config::Secret;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    pub detail: String,
    /// How long until the same request can succeed, where that is known.
    pub retry_after: Option<Duration>,
    /// A model server's own words. They may repeat a document, so they are for an administrator and never for a log.
    pub server_said: Option<Secret>,
}

/// The stable name of an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    MalformedJson,
    UnknownField,
    InvalidRequest,
    InvalidId,
    InvalidFilter,
    InvalidMetadata,
    EmptyQuery,
    LimitExceeded,
    UnknownProfile,
    SourceNotAllowed,
    WrongState,
    Unauthorized,
    ProviderRefused,
    InvalidToken,
    AccountDisabled,
    Forbidden,
    ForbiddenOrigin,
    BaseNotFound,
    DocumentNotFound,
    PageNotFound,
    FigureNotFound,
    ConversationNotFound,
    ChatModelNotFound,
    KeyNotFound,
    UserNotFound,
    MemberNotFound,
    QuestionNotFound,
    ChunkNotFound,
    CorrectionNotFound,
    SourceNotFound,
    JobNotFound,
    RouteNotFound,
    MethodNotAllowed,
    RequestTimeout,
    BaseExists,
    DocumentExists,
    UserExists,
    InUse,
    JobUnderWay,
    NeedsForce,
    TooLarge,
    UnsupportedMediaType,
    WrongReplica,
    UnreadableDocument,
    NoPages,
    InvalidBackup,
    SourceUnavailable,
    SourceDenied,
    Overloaded,
    RateLimited,
    Internal,
    ModelUnavailable,
    ProviderUnavailable,
    ModelChanged,
    CatalogUnavailable,
    CatalogDamaged,
    IndexUnavailable,
    StorageFull,
}

impl Code {
    pub fn status(self) -> u16 {
        match self {
            Self::MalformedJson
            | Self::UnknownField
            | Self::InvalidRequest
            | Self::InvalidId
            | Self::InvalidFilter
            | Self::InvalidMetadata
            | Self::EmptyQuery
            | Self::LimitExceeded
            | Self::UnknownProfile
            | Self::SourceNotAllowed
            | Self::WrongState => 400,
            Self::Unauthorized | Self::ProviderRefused | Self::InvalidToken => 401,
            Self::Forbidden | Self::ForbiddenOrigin | Self::AccountDisabled => 403,
            Self::BaseNotFound
            | Self::DocumentNotFound
            | Self::PageNotFound
            | Self::FigureNotFound
            | Self::ConversationNotFound
            | Self::ChatModelNotFound
            | Self::KeyNotFound
            | Self::UserNotFound
            | Self::MemberNotFound
            | Self::QuestionNotFound
            | Self::ChunkNotFound
            | Self::CorrectionNotFound
            | Self::SourceNotFound
            | Self::JobNotFound
            | Self::RouteNotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::RequestTimeout => 408,
            Self::BaseExists
            | Self::DocumentExists
            | Self::UserExists
            | Self::InUse
            | Self::JobUnderWay
            | Self::NeedsForce => 409,
            Self::TooLarge => 413,
            Self::UnsupportedMediaType => 415,
            Self::WrongReplica => 421,
            Self::UnreadableDocument
            | Self::NoPages
            | Self::InvalidBackup
            | Self::SourceUnavailable
            | Self::SourceDenied => 422,
            Self::Overloaded | Self::RateLimited => 429,
            Self::Internal => 500,
            Self::ModelUnavailable
            | Self::ProviderUnavailable
            | Self::ModelChanged
            | Self::CatalogUnavailable
            | Self::CatalogDamaged
            | Self::IndexUnavailable => 503,
            Self::StorageFull => 507,
        }
    }

    pub fn because(self, detail: impl Into<String>) -> Error {
        Error { code: self, detail: detail.into(), retry_after: None, server_said: None }
    }
}

impl Error {
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Code::Internal.because(format!("{cause:#}"))
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    /// With what a model server said.
    pub fn for_administrator(&self) -> String {
        match &self.server_said {
            Some(words) => format!("{}. It said: {}", self.detail, words.expose()),
            None => self.detail.clone(),
        }
    }

    pub fn storage_full() -> Self {
        Code::StorageFull
            .because("the disk that holds the data folder is full; free some space and try again")
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::StorageFull => Self::storage_full(),
            _ => Self::internal(error),
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    // The panic's own message may quote a document, so it is left out.
    fn from(_: tokio::task::JoinError) -> Self {
        Self::internal("a task stopped unexpectedly; the log names the place")
    }
}
