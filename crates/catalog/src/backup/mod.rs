//! Copying the catalog to one file and back, and reading documents out. docs/backup.md describes the file.

mod contents;
mod discard;
mod dump;
mod far_sources;
mod ids;
mod insert;
mod reader;
mod restore;
mod rows;
mod tables;
mod writer;

use serde::{Deserialize, Serialize};

pub use contents::DocumentChunks;
pub use reader::BackupReader;
pub use restore::{Destination, Restore, RestoreOutcome, RestorePlan, RestoredKeys};
pub use rows::Row as BackupRow;

/// Raised by every change that an earlier release could not read, a new table or column included.
const FORMAT: u32 = 2;
/// Rows are compressed, and later written to the catalog, this many or this much at a time.
const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

/// A backup's first line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    /// The format.
    lorebase_backup: u32,
    pub release: String,
    pub created_at: String,
    /// The UUID of the catalog that it was taken from.
    installation: Option<String>,
    /// Whether it holds everything, rather than one base.
    pub whole: bool,
    pub bases: Vec<BackedUpBase>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BackedUpBase {
    pub name: String,
    pub profile: String,
    pub documents: u64,
    pub chunks: u64,
}

/// The lines between the rows.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Mark {
    /// Says what the rows after it are.
    Table { table: String, base: Option<String>, columns: Vec<String> },
    /// The last line, with the hash of all before it.
    End { blake3: String },
}
