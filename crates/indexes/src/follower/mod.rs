//! Keeps one index in the data folder in step with the catalog's change log.

mod open;
mod upkeep;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use lorebase_catalog::{BaseId, Catalog, GenerationId};
use lorebase_common::error::{Code, Result};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

pub(super) use open::OpenIndexes;

use super::{Index, remove_folder, room};

const CLOSE_WHEN_IDLE_FOR: Duration = Duration::from_secs(15 * 60);

pub struct Follower<I> {
    catalog: Catalog,
    base_id: BaseId,
    generation_id: GenerationId,
    folder: PathBuf,
    itself: Weak<Self>,
    all_open: Arc<OpenIndexes<I>>,
    /// Held by the one writer.
    writing: tokio::sync::Mutex<Option<Open<I>>>,
    /// Set only at the log's end: entries move as documents change, so a position midway promises nothing.
    searchable: Mutex<Option<(Arc<I>, i64)>>,
    /// A check or a purge is no use, so an index that they open is closed again soon.
    last_used: Mutex<Option<Instant>>,
    /// Keeps a lasting fault from filling the log.
    has_warned: AtomicBool,
}

struct Open<I> {
    index: Arc<I>,
    position: i64,
    /// Its position when it last was at the log's end.
    settled: i64,
    /// After a write that failed, only what is durable can be trusted.
    is_spoilt: bool,
}

impl<I: Index> Follower<I> {
    pub(super) fn new(
        catalog: Catalog,
        base_id: BaseId,
        generation_id: GenerationId,
        folder: PathBuf,
        all_open: &Arc<OpenIndexes<I>>,
    ) -> Arc<Self> {
        Arc::new_cyclic(|itself| Self {
            itself: itself.clone(),
            all_open: all_open.clone(),
            catalog,
            base_id,
            generation_id,
            folder,
            writing: tokio::sync::Mutex::default(),
            searchable: Mutex::default(),
            last_used: Mutex::default(),
            has_warned: AtomicBool::new(false),
        })
    }

    /// The index, once it has applied the log up to `change`.
    pub async fn at(self: &Arc<Self>, change: i64) -> Result<Arc<I>> {
        *self.last_used.lock() = Some(Instant::now());
        let searchable = self.searchable.lock().clone();
        match searchable {
            Some((index, position)) if position >= change => return Ok(index),
            behind => drop(behind),
        }
        // A task of its own, so that a caller who leaves cannot stop a write halfway.
        let follower = self.clone();
        tokio::spawn(async move { follower.follow(&mut *follower.writing.lock().await).await })
            .await?
    }

    pub(super) async fn catch_up(self: &Arc<Self>) -> Result<()> {
        self.at(i64::MAX).await.map(drop)
    }

    pub(super) async fn maintain(&self) {
        let Ok(mut open) = self.writing.try_lock() else { return };
        let is_idle = self.last_used.lock().is_none_or(|at| at.elapsed() > CLOSE_WHEN_IDLE_FOR);
        if open.is_none() || is_idle && self.close_if_unused(&mut open).await {
            return;
        }
        let maintained = async {
            let index = self.follow(&mut open).await?;
            spawn_blocking(move || index.maintain()).await?
        };
        let maintained = maintained.await;
        let has_warned = self.has_warned.swap(maintained.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (maintained, has_warned) {
            tracing::warn!(%error, base = self.base_id.0, "an index could not be maintained");
        }
    }

    pub(super) async fn close(&self) {
        self.release(&mut *self.writing.lock().await).await;
    }

    /// Returns whether it is closed.
    async fn close_if_unused(&self, open: &mut Option<Open<I>>) -> bool {
        let Some(Open { index, .. }) = &*open else { return true };
        // Beside this follower's two references, there is one for each search, check or purge.
        let is_shared =
            Arc::strong_count(index) > 1 + usize::from(self.searchable.lock().is_some());
        // On a full disk it could not be opened again.
        if !is_shared && !index.is_busy() && self.require_room().await.is_ok() {
            self.release(open).await;
        }
        open.is_none()
    }

    async fn follow(&self, open: &mut Option<Open<I>>) -> Result<Arc<I>> {
        let current = match open {
            Some(current) => current,
            None => open.insert(self.load_or_start_again().await?),
        };
        let Err(error) = self.apply_log(current).await else {
            current.settled = current.position;
            let searchable = (current.index.clone(), current.position);
            return Ok(self.searchable.lock().insert(searchable).0.clone());
        };
        if !current.is_spoilt {
            return Err(error);
        }
        // The engines do not say when the cause was a full disk.
        let error = self.require_room().await.err().unwrap_or(error);
        if !current.index.is_busy() {
            self.release(open).await;
        }
        Err(error)
    }

    async fn load_or_start_again(&self) -> Result<Open<I>> {
        let last_change = self.catalog.last_change(self.base_id).await?;
        match self.load(last_change).await {
            Err(error) if error.code == Code::Internal => {
                self.require_room().await?;
                tracing::warn!(%error, base = self.base_id.0, "an index is damaged, and is being rebuilt");
                remove_folder(&self.folder).await?;
                self.load(last_change).await
            }
            loaded => loaded,
        }
    }

    async fn load(&self, last_change: i64) -> Result<Open<I>> {
        self.all_open.make_room_for(&self.itself).await;
        let folder = self.folder.clone();
        spawn_blocking(move || match I::open(&folder)? {
            (_, position) if position > last_change => {
                Err(Code::Internal.because("the index is newer than the catalog"))
            }
            (index, position) => {
                Ok(Open { index: Arc::new(index), position, settled: 0, is_spoilt: false })
            }
        })
        .await?
    }

    async fn apply_log(&self, open: &mut Open<I>) -> Result<()> {
        loop {
            let changes = self.catalog.changes_after(self.base_id, open.position).await?;
            if changes.document_ids.is_empty() {
                return Ok(());
            }
            let (mut documents, last) = (Vec::new(), changes.last);
            for (document, text_number) in
                changes.document_ids.into_iter().zip(changes.text_numbers)
            {
                if I::WANTS_VECTORS || text_number > open.settled {
                    documents.push(document);
                }
            }
            let pages =
                self.catalog.indexable(self.generation_id, &documents, I::WANTS_VECTORS).await?;
            let mut pages = std::pin::pin!(pages);
            let replaced = documents.clone();
            self.write(open, move |index| index.begin(&replaced)).await?;
            while let Some(chunks) = pages.try_next().await? {
                self.write(open, move |index| index.add(chunks)).await?;
            }
            self.write(open, move |index| index.commit(&documents, last)).await?;
            open.position = last;
            if changes.are_all {
                return Ok(());
            }
        }
    }

    /// Without room the index stays open, and answers for what it has applied.
    async fn write(
        &self,
        open: &mut Open<I>,
        write: impl FnOnce(&I) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.require_room().await?;
        let index = open.index.clone();
        open.is_spoilt = true;
        spawn_blocking(move || write(&index)).await??;
        open.is_spoilt = false;
        Ok(())
    }

    async fn require_room(&self) -> Result<()> {
        let folder = self.folder.clone();
        spawn_blocking(move || room::require(&folder, I::ROOM)).await?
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
            tracing::warn!(%error, base = self.base_id.0, "an index was closed unsaved, and will replay the log");
        }
    }
}
