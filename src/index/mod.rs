//! The keyword and vector indexes: copies of the catalog that can be rebuilt at any time.

pub mod analyser;
mod errors;
mod facets;
mod filter;
mod follower;
mod keyword;
mod keyword_query;
mod vector;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

pub use facets::Predicate;
pub use filter::Filter;
pub use follower::Follower;
pub use keyword::KeywordIndex;
pub use keyword_query::{KeywordQuery, KeywordRecall};
pub use vector::VectorIndex;

use crate::catalog::{Catalog, Generation, Indexable};
use crate::config::Settings;
use crate::error::Result;

/// SCAFFOLD
#[derive(Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct Checked {}

/// A chunk that a recall found, with its BM25 score or cosine.
#[derive(Debug, Clone, Copy)]
pub struct Recalled {
    pub chunk_id: i64,
    pub score: f32,
}

/// What a follower needs of an index. Every method may block, and only one writer calls at a time.
pub trait Index: Send + Sync + Sized + 'static {
    const WANTS_VECTORS: bool;

    /// Opens or creates the index, and returns the last entry of the log that it made durable.
    fn open(folder: &Path) -> Result<(Self, i64)>;
    /// Starts to replace all chunks of these documents. Searches find the old or the new ones throughout.
    fn begin(&self, document_ids: &[i64]) -> Result<()>;
    fn add(&self, chunks: Vec<Indexable>) -> Result<()>;
    /// Ends the replacement, which has applied the log up to `position`.
    fn commit(&self, document_ids: &[i64], position: i64) -> Result<()>;
    /// Makes what was committed durable, and starts any work that can wait.
    fn maintain(&self) -> Result<()>;
    /// Makes what was committed durable.
    fn flush(&self) -> Result<()>;
    /// Whether background work still uses its files.
    fn is_busy(&self) -> bool;
}

/// The two indexes of a generation. Each follows the log alone, so that one can fail alone.
#[derive(Clone)]
pub struct Followers {
    pub keyword: Arc<Follower<KeywordIndex>>,
    pub vector: Arc<Follower<VectorIndex>>,
}

impl Followers {
    /// Applies the whole log to both. Dropping the future does not stop that.
    pub async fn catch_up(&self) -> Result<()> {
        let (keyword, vector) = tokio::join!(self.keyword.catch_up(), self.vector.catch_up());
        keyword.and(vector)
    }
}

/// The indexes of every generation, by its UUID.
pub struct Indexes {
    catalog: Catalog,
    folder: PathBuf,
    followers: Mutex<HashMap<String, Followers>>,
}

impl Indexes {
    pub fn new(catalog: Catalog, folder: PathBuf, _settings: &Settings) -> Result<Self> {
        Ok(Self { catalog, folder, followers: Mutex::default() })
    }

    /// SCAFFOLD: compares the live generation's indexes with the catalog.
    pub async fn check(&self, _base: &crate::catalog::Base, _repair: bool) -> Result<Checked> {
        Ok(Checked {})
    }

    /// SCAFFOLD: catches up, and leaves nothing of deleted chunks in the generation's index files.
    pub async fn purge(&self, _generation: &Generation) -> Result<()> {
        Ok(())
    }

    /// SCAFFOLD: false while a new replica's keyword indexes are still catching up after the start.
    pub fn is_caught_up(&self) -> bool {
        true
    }

    /// SCAFFOLD: shown by `/readyz`, such as a Qdrant server that is down.
    pub fn problems(&self) -> Vec<String> {
        Vec::new()
    }

    /// Opens nothing yet.
    pub fn of(&self, generation: &Generation) -> Followers {
        let new = || {
            let folder = self.folder.join(&generation.uuid);
            Followers {
                keyword: Follower::new(
                    self.catalog.clone(),
                    generation,
                    folder.join(keyword::FOLDER),
                ),
                vector: Follower::new(
                    self.catalog.clone(),
                    generation,
                    folder.join(vector::FOLDER),
                ),
            }
        };
        self.followers.lock().entry(generation.uuid.clone()).or_insert_with(new).clone()
    }

    /// Lets open indexes catch up and flush, and closes idle ones.
    pub async fn maintain(&self) {
        for followers in self.all() {
            tokio::join!(followers.keyword.maintain(), followers.vector.maintain());
        }
    }

    pub async fn close(&self) {
        for followers in self.all() {
            tokio::join!(followers.keyword.close(), followers.vector.close());
        }
    }

    /// Removes the indexes of generations that the catalog no longer has.
    pub async fn remove_orphans(&self) -> Result<()> {
        tokio::fs::create_dir_all(&self.folder).await?;
        // Listed before the catalog is asked, so that a new generation is never taken for an orphan.
        let mut uuids: Vec<String> = self.followers.lock().keys().cloned().collect();
        let mut entries = tokio::fs::read_dir(&self.folder).await?;
        while let Some(entry) = entries.next_entry().await? {
            uuids.extend(entry.file_name().into_string());
        }
        let known = self.catalog.generation_uuids().await?;
        for uuid in uuids
            .into_iter()
            .filter(|uuid| uuid::Uuid::parse_str(uuid).is_ok() && !known.contains(uuid))
        {
            let followers = self.followers.lock().remove(&uuid);
            if let Some(followers) = followers {
                tokio::join!(followers.keyword.close(), followers.vector.close());
            }
            if let Err(error) = remove_folder(&self.folder.join(&uuid)).await {
                tracing::warn!(%error, "the indexes of a deleted base stay on disk until the next start");
            }
        }
        Ok(())
    }

    fn all(&self) -> Vec<Followers> {
        self.followers.lock().values().cloned().collect()
    }
}

async fn remove_folder(folder: &Path) -> std::io::Result<()> {
    match tokio::fs::remove_dir_all(folder).await {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
