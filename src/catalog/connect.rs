//! Opening the catalog in SQLite or PostgreSQL.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AnyPool, AssertSqlSafe};

use super::leases::Worker;
use super::upkeep::Room;
use super::{Catalog, DataFolder};
use crate::config::Settings;
use crate::error::{Code, Error, Result};

// The page size and `auto_vacuum` only take effect before the switch to WAL. `FULL` makes a commit
// survive a power cut, so that neither an acknowledgement nor an index gets ahead of the catalog.
const SQLITE_WRITER: &str =
    "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16000;
    PRAGMA secure_delete = ON;";
const SQLITE_READER: &str = "PRAGMA query_only = ON;";
/// The number spells "lorebase".
pub(super) const BEGIN_ALONE: &str = "BEGIN; SELECT pg_advisory_xact_lock(7813589658278916965)";
/// How long a request waits for PostgreSQL before it gets 503.
const POSTGRES_PATIENCE: Duration = Duration::from_secs(5);
const QUEUE_PATIENCE: Duration = Duration::from_secs(300);

impl Catalog {
    pub async fn open(settings: &Settings, folder: &DataFolder) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (writer, readers) = match &settings.database_url {
            Some(url) => postgres(url.expose(), settings.lease_seconds).await?,
            None => sqlite(folder).await?,
        };
        let worker = Arc::new(Worker::new(folder.replica()?, settings.lease_seconds));
        let room = Arc::new(Room { file: folder.catalog_file(), reserve_mb: settings.min_free_mb });
        let catalog =
            Self { writer, readers, is_shared: settings.database_url.is_some(), worker, room };
        catalog.enlist().await?;
        Ok(catalog)
    }
}

async fn sqlite(folder: &DataFolder) -> Result<(AnyPool, AnyPool)> {
    let file = folder.catalog_file();
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let url = format!("sqlite:{path}?mode=rwc");
    let writer = pool(1, SQLITE_WRITER.into()).connect(&url).await?;
    migrate(sqlx::migrate!("migrations/sqlite"), &writer).await?;
    Ok((writer, pool(4, SQLITE_READER.into()).connect(&url).await?))
}

async fn postgres(url: &str, lease_seconds: u32) -> Result<(AnyPool, AnyPool)> {
    // A paused replica must not keep the others from writing for longer than it keeps its jobs.
    let setup = format!(
        "SET idle_in_transaction_session_timeout = '{lease_seconds}s'; SET client_min_messages = warning;"
    );
    let readers = pool(16, "SET default_transaction_read_only = on; SET jit = off;".into());
    let readers = readers.acquire_timeout(POSTGRES_PATIENCE).test_before_acquire(true);
    let readers = readers.connect(url).await.map_err(|error| {
        Code::CatalogUnavailable.because(format!("cannot connect to `database_url`: {error}"))
    })?;
    let writer =
        pool(1, setup.into()).test_before_acquire(true).acquire_timeout(6 * POSTGRES_PATIENCE);
    let writer = writer.connect(url).await?;
    // The migrator takes a lock of its own, so replicas that start together migrate once.
    migrate(sqlx::migrate!("migrations/postgres"), &writer).await?;
    Ok((writer, readers))
}

async fn migrate(migrator: Migrator, writer: &AnyPool) -> Result<()> {
    migrator.run(writer).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => Error::internal(
            "the catalog comes from a newer release; upgrade Lorebase (nothing was changed)",
        ),
        error => Error::internal(format_args!("cannot migrate the catalog: {error}")),
    })
}

fn pool(connections: u32, setup: Arc<str>) -> AnyPoolOptions {
    AnyPoolOptions::new()
        .max_connections(connections)
        .test_before_acquire(false)
        .acquire_timeout(QUEUE_PATIENCE)
        .after_connect(move |connection, _| {
            let setup = AssertSqlSafe(setup.clone());
            Box::pin(async move { sqlx::Executor::execute(connection, setup).await.map(drop) })
        })
}
