//! The keyword and vector indexes: copies of the catalog that can be rebuilt at any time.

pub mod analyser;
pub mod bm25;
mod check;
mod errors;
mod facets;
mod follower;
mod keyword;
mod registry;
mod room;
mod vector;

use std::path::Path;

use lorebase_catalog::{ChunkId, DocumentId, Indexable};
use lorebase_common::error::Result;

pub use check::{Checked, IndexReport, IndexState};
pub use facets::Predicate;
pub use follower::Follower;
pub use keyword::{KeywordIndex, KeywordQuery, KeywordRecall, NameRecall, name_terms};
pub use registry::{Followers, Indexes};

/// A chunk that a recall found, with its BM25 score or cosine.
#[derive(Debug, Clone, Copy)]
pub struct Recalled {
    pub chunk_id: ChunkId,
    pub score: f32,
}

/// A chunk as an index holds it, or should.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    chunk_id: ChunkId,
    document_id: DocumentId,
    /// Of what is stored with it, where that can be read back.
    digest: Option<[u8; 7]>,
}

/// What an index held at some time after it had applied the log up to `position`.
struct Contents {
    position: i64,
    entries: Vec<Entry>,
}

/// Waits for a purge to end, and returns whether the index must be closed to free the last of the space.
type Purge<I> = Box<dyn FnOnce(&I) -> Result<bool> + Send>;

/// What a follower needs of an index. Every method may block, and only one writer calls at a time.
pub trait Index: Send + Sync + Sized + 'static {
    const WANTS_VECTORS: bool;
    /// The free bytes on the disk below which it is not written to.
    const ROOM: u64;

    /// Opens or creates the index, and returns the last entry of the log that it made durable.
    fn open(folder: &Path) -> Result<(Self, i64)>;
    /// Starts to replace all chunks of these documents. Searches find the old or the new ones throughout.
    fn begin(&self, document_ids: &[DocumentId]) -> Result<()>;
    fn add(&self, chunks: Vec<Indexable>) -> Result<()>;
    /// Ends the replacement, which has applied the log up to `position`.
    fn commit(&self, document_ids: &[DocumentId], position: i64) -> Result<()>;
    /// Makes what was committed durable, and starts any work that can wait.
    fn maintain(&self) -> Result<()>;
    /// Makes what was committed durable.
    fn flush(&self) -> Result<()>;
    /// Whether background work still uses its files.
    fn is_busy(&self) -> bool;
    /// Fails if its files are damaged.
    fn verify(&self) -> Result<()>;
    /// Every chunk, in any order. Writes may go on beside it.
    fn entries(&self) -> Result<Vec<Entry>>;
    /// Starts to rid its files of deleted chunks. Writes may go on while that finishes.
    fn start_purge(&self) -> Result<Purge<Self>>;
}

async fn remove_folder(folder: &Path) -> std::io::Result<()> {
    match tokio::fs::remove_dir_all(folder).await {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
