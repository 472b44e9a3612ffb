//! Keeps one index in step with the catalog's change log.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use super::{Index, remove_folder};
use crate::catalog::{Catalog, Generation};
use crate::error::Result;

const CLOSE_WHEN_IDLE_FOR: Duration = Duration::from_secs(15 * 60);

pub struct Follower<I> {
    catalog: Catalog,
    base_id: i64,
    generation_id: i64,
    folder: PathBuf,
    /// Held by the one writer.
    writing: tokio::sync::Mutex<Option<Open<I>>>,
    /// Set only at the log's end: entries move as documents change, so a position midway promises nothing.
    searchable: Mutex<Option<(Arc<I>, i64)>>,
    last_used: Mutex<Instant>,
}

struct Open<I> {
    index: Arc<I>,
    position: i64,
}

impl<I: Index> Follower<I> {
    pub(super) fn new(catalog: Catalog, generation: &Generation, folder: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            catalog,
            base_id: generation.base_id,
            generation_id: generation.id,
            folder,
            writing: tokio::sync::Mutex::default(),
            searchable: Mutex::default(),
            last_used: Mutex::new(Instant::now()),
        })
    }

    /// The index, once it has applied the log up to `change`.
    pub async fn at(self: &Arc<Self>, change: i64) -> Result<Arc<I>> {
        *self.last_used.lock() = Instant::now();
        let searchable = self.searchable.lock().clone();
        match searchable {
            Some((index, position)) if position >= change => Ok(index),
            _ => self.follow_in_task().await,
        }
    }

    pub(super) async fn catch_up(self: &Arc<Self>) -> Result<()> {
        *self.last_used.lock() = Instant::now();
        self.follow_in_task().await.map(drop)
    }

    pub(super) async fn maintain(&self) {
        let Ok(mut open) = self.writing.try_lock() else { return };
        let Some(Open { index, .. }) = &*open else { return };
        if self.last_used.lock().elapsed() > CLOSE_WHEN_IDLE_FOR && !index.is_busy() {
            return self.release(&mut open).await;
        }
        let maintained = async {
            let index = self.follow(&mut open).await?;
            spawn_blocking(move || index.maintain()).await?
        };
        if let Err(error) = maintained.await {
            tracing::warn!(%error, base = self.base_id, "an index could not be maintained");
        }
    }

    pub(super) async fn close(&self) {
        self.release(&mut *self.writing.lock().await).await;
    }

    /// A task of its own, so that a caller who leaves cannot stop a write halfway.
    async fn follow_in_task(self: &Arc<Self>) -> Result<Arc<I>> {
        let follower = self.clone();
        tokio::spawn(async move { follower.follow(&mut *follower.writing.lock().await).await })
            .await?
    }

    async fn follow(&self, open: &mut Option<Open<I>>) -> Result<Arc<I>> {
        let current = match open {
            Some(current) => current,
            None => open.insert(self.open().await?),
        };
        let applied = self.apply_log(current).await;
        let searchable = (current.index.clone(), current.position);
        match applied {
            Ok(()) => Ok(self.searchable.lock().insert(searchable).0.clone()),
            Err(error) => {
                drop(searchable);
                // The next use starts again from what is durable.
                if !current.index.is_busy() {
                    self.release(open).await;
                }
                Err(error)
            }
        }
    }

    async fn open(&self) -> Result<Open<I>> {
        let last_change = self.catalog.last_change(self.base_id).await?;
        let open = async || {
            let folder = self.folder.clone();
            let (index, position) = spawn_blocking(move || I::open(&folder)).await??;
            Result::<_>::Ok(Open { index: Arc::new(index), position })
        };
        match open().await {
            Ok(open) if open.position <= last_change => return Ok(open),
            Ok(ahead) => {
                tracing::warn!(
                    base = self.base_id,
                    "an index is newer than the catalog, and is being rebuilt"
                );
                spawn_blocking(move || drop(ahead)).await?;
            }
            Err(error) => {
                tracing::warn!(%error, base = self.base_id, "an index is damaged, and is being rebuilt")
            }
        }
        remove_folder(&self.folder).await?;
        open().await
    }

    async fn apply_log(&self, open: &mut Open<I>) -> Result<()> {
        loop {
            let changes = self.catalog.changes_after(self.base_id, open.position).await?;
            if changes.document_ids.is_empty() {
                return Ok(());
            }
            let (documents, last) = (changes.document_ids, changes.last);
            let pages =
                self.catalog.indexable(self.generation_id, &documents, I::WANTS_VECTORS).await?;
            let mut pages = std::pin::pin!(pages);
            let replaced = documents.clone();
            open.write(move |index| index.begin(&replaced)).await?;
            while let Some(chunks) = pages.try_next().await? {
                open.write(move |index| index.add(chunks)).await?;
            }
            open.write(move |index| index.commit(&documents, last)).await?;
            open.position = last;
            if changes.are_all {
                return Ok(());
            }
        }
    }

    async fn release(&self, open: &mut Option<Open<I>>) {
        *self.searchable.lock() = None;
        let Some(Open { index, .. }) = open.take() else { return };
        // Searches under way hold its files, and it cannot be opened again until they end.
        let deadline = Instant::now() + Duration::from_secs(10);
        while Arc::strong_count(&index) > 1 && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        if let Err(error) =
            spawn_blocking(move || index.flush()).await.unwrap_or_else(|panic| Err(panic.into()))
        {
            tracing::warn!(%error, base = self.base_id, "an index was closed unsaved, and will replay the log");
        }
    }
}

impl<I: Index> Open<I> {
    async fn write(&self, write: impl FnOnce(&I) -> Result<()> + Send + 'static) -> Result<()> {
        let index = self.index.clone();
        spawn_blocking(move || write(&index)).await?
    }
}
