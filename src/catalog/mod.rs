//! The catalog: the only truth, and all of the SQL.
//!
//! Queries go through `sqlx`'s `Any` driver and use only integers, text and blobs. Every write is
//! a transaction, so dropping its future midway leaves nothing behind.

mod bases;
mod blocks;
mod changes;
mod chat_models;
mod chunks;
mod conversations;
mod documents;
mod edits;
mod files;
mod folder;
mod jobs;
mod labels;
mod metadata;
mod renditions;
mod sql;
mod uploads;

use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::{Any, AnyPool, Transaction};

pub use bases::{AnswerSettings, Base, Chunking, Counts, Generation, Templates, Vocabulary};
pub use changes::Indexable;
pub use chunks::{Passage, StoredChunk};
pub use conversations::{Conversation, NewTurn, Turn, TurnSource};
pub use documents::{Document, DocumentError, Status};
pub use edits::Edit;
pub use files::{Stage, StagedFile};
pub use folder::DataFolder;
pub use jobs::{Job, Lane, Progress, Step};
pub use labels::LabelledQuestion;
pub use metadata::{DOCUMENT_ID_KEY, Metadata};
pub use renditions::{Key, NewChunk, Rendition};
pub use uploads::{Upload, check_id};

use crate::error::{Error, Result};

type Tx = Transaction<'static, Any>;

// The page size and `auto_vacuum` only take effect before the switch to WAL. `FULL` makes a commit
// survive a power cut, so that neither an acknowledgement nor an index gets ahead of the catalog.
const WRITER_SETUP: &str =
    "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16000;";
const READER_SETUP: &str = "PRAGMA query_only = ON;";

#[derive(Clone)]
pub struct Catalog {
    /// One connection, since SQLite has one writer: waiting here is fair, and its busy loop is not.
    writer: AnyPool,
    readers: AnyPool,
}

impl Catalog {
    pub async fn open(file: &Path) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let url = format!("sqlite:{path}?mode=rwc");
        let writer = connect(&url, 1, WRITER_SETUP).await?;
        sqlx::migrate!("migrations/sqlite").run(&writer).await.map_err(|error| {
            Error::internal(format_args!("cannot migrate the catalog: {error}"))
        })?;
        Ok(Self { writer, readers: connect(&url, 4, READER_SETUP).await? })
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT id FROM bases LIMIT 1").fetch_optional(&self.readers).await?;
        Ok(())
    }

    /// Gives some of the space that deletes freed back to the disk.
    pub async fn shrink(&self) -> Result<()> {
        let free_pages: i64 =
            sqlx::query_scalar("PRAGMA freelist_count").fetch_one(&self.readers).await?;
        if free_pages > 0 {
            sqlx::query("PRAGMA incremental_vacuum(2000)").execute(&self.writer).await?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    async fn begin(&self) -> Result<Tx> {
        Ok(self.writer.begin().await?)
    }
}

async fn connect(url: &str, connections: u32, setup: &'static str) -> Result<AnyPool> {
    let options = AnyPoolOptions::new()
        .max_connections(connections)
        .test_before_acquire(false)
        .acquire_timeout(Duration::from_secs(300))
        .after_connect(move |connection, _| {
            Box::pin(async move { sqlx::Executor::execute(connection, setup).await.map(drop) })
        });
    Ok(options.connect(url).await?)
}
