//! The databases' errors as the catalogue's.

use crate::error::{Code, Error};

/// SQLite's `SQLITE_FULL`, its failure to grow the shared memory file, and PostgreSQL's `disk_full`.
const FULL: [&str; 3] = ["13", "4874", "53100"];
/// PostgreSQL's classes for a lost connection, too many of them, a shutdown, and an ended idle transaction.
const GONE: [&str; 4] = ["08", "533", "57P", "25P03"];

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|cause| cause.code()).unwrap_or_default();
        let is_gone =
            matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolClosed)
                || code.len() == 5 && GONE.iter().any(|class| code.starts_with(class));
        match error {
            _ if FULL.contains(&code.as_ref()) => Self::storage_full(),
            _ if is_gone => Code::CatalogUnavailable
                .because("the database cannot be reached; try again shortly"),
            sqlx::Error::PoolTimedOut => Code::CatalogUnavailable
                .because("the database is busy or cannot be reached; try again shortly"),
            _ => Self::internal(format_args!("the catalog failed: {error}")),
        }
    }
}
