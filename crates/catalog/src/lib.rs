//! The catalog: the only truth, and all of the SQL.
//!
//! Queries go through `sqlx`'s `Any` driver and use only integers, text and blobs. Every write is
//! a transaction, so dropping its future midway leaves nothing behind.

mod answering;
mod asked;
mod audit;
mod backup;
mod bases;
mod blocks;
mod changes;
mod chat_models;
mod chunks;
mod claims;
mod columns;
mod connect;
mod consistency;
mod conversations;
mod corrections;
mod counts;
mod curated;
mod dating;
mod deaths;
mod documents;
mod edits;
mod embedding_model;
mod failures;
mod figures;
mod files;
pub mod filter;
mod findings;
mod folder;
mod generations;
mod housekeeping;
mod ids;
mod job;
mod jobs;
mod keyring;
mod keys;
mod labels;
mod leases;
mod listing;
mod loose_files;
mod members;
mod metadata;
mod metrics;
mod missing;
mod operations;
mod people;
mod readers;
mod readings;
mod rebuilds;
mod rechunking;
mod relatives;
mod removal;
mod renditions;
mod schedules;
mod scrub;
mod sources;
mod sql;
mod transactions;
mod upgrade;
mod upkeep;
mod uploads;
mod vectors;

use std::sync::Arc;

use lorebase_common::error::{Error, Result};
use sqlx::AnyPool;

pub use answering::*;
pub use asked::*;
pub use audit::*;
pub use backup::*;
pub use bases::{Base, BaseSettings, Grants, Vocabulary};
pub use blocks::Draft;
pub use changes::*;
pub use chat_models::StoredChatModel;
pub use chunks::{Passage, StoredChunk};
pub use consistency::*;
pub use conversations::*;
pub use corrections::*;
pub use counts::{Counts, Holdings};
pub use curated::{CuratedAnswer, Curation};
pub use dating::{Dating, DatingEdit, Traits, present};
pub use documents::*;
pub use edits::Edit;
pub use failures::{DocumentError, Retry};
pub use figures::NewFigures;
pub use files::{Stage, StagedFile};
pub use filter::Filter;
pub use folder::DataFolder;
pub use generations::{Chunking, Generation, GenerationState, Plan};
pub use ids::*;
pub use job::{Claim, Job, Lane, Progress, Queue, Status, Step, StoredReading, Ticket};
pub use keys::*;
pub use labels::LabelledQuestion;
pub use listing::{Position, Selection};
pub use loose_files::*;
pub use metadata::{DOCUMENT_ID_KEY, DocumentMetadata, Metadata};
pub use operations::*;
pub use people::*;
pub use rebuilds::Rebuild;
pub use relatives::Relative;
pub use renditions::{NewChunk, Part, Rendition, Unembedded};
pub use schedules::*;
pub use sources::*;
pub use sql::{DAY_MS, name_of, now, rfc3339};
pub use upkeep::free_bytes;
pub use uploads::{Upload, check_id};
pub use vectors::{Key, ModelIdentity, are_alike};

use transactions::Tx;

#[derive(Clone)]
pub struct Catalog {
    /// For SQLite one connection, since it has one writer at a time: waiting here is fair, and its busy loop is not.
    writer: AnyPool,
    turns: Arc<transactions::Turns>,
    readers: AnyPool,
    /// Whether it is PostgreSQL, which other replicas may be using.
    pub is_shared: bool,
    worker: Arc<leases::Worker>,
    room: Arc<upkeep::Room>,
    keyring: Arc<keyring::Keyring>,
    /// SQLite's file. It stays open, since closing it would drop SQLite's own locks on it.
    pages: Option<Arc<fs_err::File>>,
    /// The memory for files that wait to be published, in bytes.
    held: Arc<tokio::sync::Semaphore>,
}

impl Catalog {
    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT id FROM bases LIMIT 1").fetch_optional(&self.readers).await?;
        Ok(())
    }

    /// A damaged page that was met, and a full disk.
    pub fn problems(&self) -> Vec<String> {
        let faults = Error::damage_met().into_iter().chain(self.check_room().err());
        faults.map(|error| error.detail).collect()
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}
