//! The databases' errors as the catalogue's.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Code, Error};

/// SQLite's `SQLITE_FULL`, its failure to grow the shared memory file, and PostgreSQL's `disk_full`.
const FULL: [&str; 3] = ["13", "4874", "53100"];
/// PostgreSQL's classes for a lost connection, too many of them, a shutdown, and an ended idle transaction.
const GONE: [&str; 4] = ["08", "533", "57P", "25P03"];
/// PostgreSQL has ended one of two transactions that waited for each other.
const DEADLOCK: &str = "40P01";
/// SQLite's `SQLITE_CORRUPT` in its four forms and `SQLITE_NOTADB`, and PostgreSQL's corrupted data and index.
const DAMAGED: [&str; 7] = ["11", "267", "523", "779", "26", "XX001", "XX002"];

/// Queries of other pages go on working, so only this tells a supervisor.
static HAS_MET_DAMAGE: AtomicBool = AtomicBool::new(false);

impl Error {
    /// Also remembers it for as long as the process runs.
    pub fn catalog_damaged() -> Self {
        HAS_MET_DAMAGE.store(true, Ordering::Relaxed);
        Code::CatalogDamaged.because(
            "the catalog is damaged; restore a backup: stop Lorebase, move the data folder's catalog.sqlite* \
             files away (or use an empty PostgreSQL database), and run `lorebase restore FILE`",
        )
    }

    pub fn damage_met() -> Option<Self> {
        HAS_MET_DAMAGE.load(Ordering::Relaxed).then(Self::catalog_damaged)
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|cause| cause.code()).unwrap_or_default();
        let is_gone =
            matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolClosed)
                || code.len() == 5 && GONE.iter().any(|class| code.starts_with(class));
        match error {
            _ if FULL.contains(&code.as_ref()) => Self::storage_full(),
            _ if DAMAGED.contains(&code.as_ref()) => Self::catalog_damaged(),
            _ if is_gone => Code::CatalogUnavailable
                .because("the database cannot be reached; try again shortly"),
            _ if code == DEADLOCK => {
                Code::CatalogUnavailable.because("another change came in the way; try again")
            }
            sqlx::Error::PoolTimedOut => Code::CatalogUnavailable
                .because("the database is busy or cannot be reached; try again shortly"),
            sqlx::Error::ColumnDecode { source, .. } if source.is::<Self>() => {
                Self::catalog_damaged()
            }
            _ => Self::internal(format_args!("the catalog failed: {error}")),
        }
    }
}
