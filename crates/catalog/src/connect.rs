//! Opening the catalog in SQLite or PostgreSQL.

use std::sync::Arc;
use std::time::Duration;

use fs_err::os::unix::fs::OpenOptionsExt;
use lorebase_common::config::{Errand, Settings};
use lorebase_common::error::{Code, Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, Connection, Executor};
use tokio::sync::Semaphore;

use super::keyring::Keyring;
use super::leases::Worker;
use super::upkeep::Room;
use super::{Catalog, DataFolder, files};

// The page size and `auto_vacuum` only take effect before the switch to WAL. `FULL` makes a commit
// survive a power cut, so that neither an acknowledgement nor an index gets ahead of the catalog.
pub(super) const SQLITE_WRITER: &str =
    "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16000;
    PRAGMA secure_delete = ON;";
const SQLITE_READER: &str = "PRAGMA query_only = ON;";
/// How long a request waits for PostgreSQL before it gets 503.
const POSTGRES_PATIENCE: Duration = Duration::from_secs(5);
pub(super) const WRITER_PATIENCE: Duration = Duration::from_secs(30);
const POSTGRES_WRITERS: u32 = 8;
const QUEUE_PATIENCE: Duration = Duration::from_secs(300);

impl Catalog {
    /// Refuses a catalog that is lost or damaged, and brings one of an earlier format up to date.
    pub async fn open(settings: &Settings, folder: &DataFolder) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let must_exist = match settings.errand {
            Errand::Any => DataFolder::has_been_used(folder.path()),
            Errand::BackUp => true,
            Errand::Restore => false,
        };
        let is_shared = settings.database_url.is_some();
        let mut pages = None;
        let ((writer, readers), migrator) = match &settings.database_url {
            Some(url) => (
                postgres(url.expose(), settings.lease_seconds).await?,
                sqlx::migrate!("../../migrations/postgres"),
            ),
            None => {
                pages = Some(Arc::new(sqlite_file(folder, must_exist)?));
                (sqlite(folder).await?, sqlx::migrate!("../../migrations/sqlite"))
            }
        };
        if must_exist && is_empty(&writer, is_shared).await? {
            return Err(lost(folder, is_shared));
        }
        folder.raise_format()?;
        // In PostgreSQL the migrator takes a lock of its own, so replicas that start together migrate once.
        migrate(migrator, &writer).await?;
        let catalog = Self {
            writer,
            turns: Arc::default(),
            readers,
            pages,
            held: Arc::new(Semaphore::new(files::HELD_BYTES_IN_ALL)),
            is_shared,
            worker: Arc::new(Worker::new(folder.replica.clone(), settings.lease_seconds)),
            room: Arc::new(Room {
                file: folder.catalog_file(),
                reserve_mb: settings.min_free_mb,
                reshaping: Default::default(),
            }),
            keyring: Arc::new(Keyring::new(settings.secret_key.as_ref(), folder)?),
        };
        // A command's data folder may be a scratch one, whose key would take the database's secrets with it.
        let has_lasting_key = !is_shared || !settings.is_brief || settings.secret_key.is_some();
        catalog.upgrade(has_lasting_key).await?;
        catalog.enlist().await?;
        Ok(catalog)
    }
}

fn sqlite_file(folder: &DataFolder, must_exist: bool) -> Result<fs_err::File> {
    let file = folder.catalog_file();
    // SQLite would take this for a new database, and delete the write-ahead log beside it.
    if must_exist && std::fs::metadata(&file).map_or(true, |file| file.len() == 0) {
        return Err(lost(folder, false));
    }
    // Its other files get the same mode.
    Ok(fs_err::OpenOptions::new().read(true).write(true).create(true).mode(0o600).open(&file)?)
}

async fn sqlite(folder: &DataFolder) -> Result<(AnyPool, AnyPool)> {
    let file = folder.catalog_file();
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let url = format!("sqlite:{path}?mode=rw");
    // A pool hides why a connection could not be set up, and tries again until its patience ends.
    let mut first = AnyConnection::connect(&url).await?;
    first.execute(SQLITE_WRITER).await?;
    let writer = pool(1, SQLITE_WRITER.into()).idle_timeout(None).max_lifetime(None);
    let pools = (writer.connect(&url).await?, pool(4, SQLITE_READER.into()).connect(&url).await?);
    first.close().await?;
    Ok(pools)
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
    let writer = pool(POSTGRES_WRITERS, setup.into())
        .test_before_acquire(true)
        .acquire_timeout(WRITER_PATIENCE);
    Ok((writer.connect(url).await?, readers))
}

/// Whether no service has ever finished starting on this database.
async fn is_empty(writer: &AnyPool, is_shared: bool) -> Result<bool> {
    let table = match is_shared {
        true => "SELECT 1 WHERE to_regclass('installation') IS NOT NULL",
        false => "SELECT 1 FROM sqlite_schema WHERE name = 'installation'",
    };
    for sql in [table, "SELECT id FROM installation"] {
        if sqlx::query(sql).fetch_optional(writer).await?.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn lost(folder: &DataFolder, is_shared: bool) -> Error {
    let folder = folder.path().display();
    let (fault, slip) = match is_shared {
        true => {
            ("the database at `database_url` holds none".into(), "that `database_url` is right")
        }
        false => (
            format!("{folder}/catalog.sqlite is missing or empty"),
            "whether it needs `database_url`",
        ),
    };
    Code::CatalogDamaged.because(format!(
        "there should be a catalog, but {fault}; nothing was changed. Check {slip}. If the catalog is lost, \
         bring a backup back with `lorebase restore FILE`, or move {folder} away to start afresh"
    ))
}

async fn migrate(migrator: Migrator, writer: &AnyPool) -> Result<()> {
    migrator.run(writer).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => Error::internal(
            "the catalog comes from a newer release; upgrade Lorebase (nothing was changed)",
        ),
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => cause.into(),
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
            Box::pin(async move { connection.execute(setup).await.map(drop) })
        })
}
