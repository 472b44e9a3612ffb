//! Inspecting, rebuilding and purging an index while searches and writes go on.
//!
//! The caller runs one of these at a time, and does not drop it halfway.

use std::sync::Arc;
use std::time::Duration;

use lorebase_common::error::Result;
use tokio::sync::MutexGuard;
use tokio::task::spawn_blocking;

use super::{Follower, Open};
use crate::{Contents, Index, remove_folder};

impl<I: Index> Follower<I> {
    pub(crate) async fn exists(&self) -> Result<bool> {
        Ok(tokio::fs::try_exists(&self.folder).await?)
    }

    /// Catches up and lists the chunks. Damage is an internal error, and is left as it is.
    pub(crate) async fn inspect(&self) -> Result<Contents> {
        let mut open = self.writing.lock().await;
        let current = match &mut *open {
            Some(current) => current,
            closed => {
                let last_change = self.catalog.last_change(self.base_id).await?;
                match self.load(last_change).await {
                    Ok(loaded) => closed.insert(loaded),
                    Err(error) => return self.require_room().await.and(Err(error)),
                }
            }
        };
        // First, since a write could copy damage into a file with a good checksum.
        let index = current.index.clone();
        spawn_blocking(move || index.verify()).await??;
        let index = self.follow(&mut open).await?;
        let position = open.as_ref().map_or(0, |open| open.position);
        drop(open);
        Ok(Contents { position, entries: spawn_blocking(move || index.entries()).await?? })
    }

    pub(crate) async fn rebuild(self: &Arc<Self>) -> Result<()> {
        self.require_room().await?;
        let mut open = self.lock_at_rest().await;
        self.release(&mut open).await;
        remove_folder(&self.folder).await?;
        drop(open);
        self.catch_up().await
    }

    pub(crate) async fn purge(&self) -> Result<()> {
        if !self.exists().await? {
            return Ok(());
        }
        let mut open = self.writing.lock().await;
        let index = self.follow(&mut open).await?;
        let started = index.clone();
        let finish = spawn_blocking(move || started.start_purge()).await??;
        drop(open);
        if spawn_blocking(move || finish(&index)).await?? {
            self.release(&mut *self.lock_at_rest().await).await;
        }
        Ok(())
    }

    /// Takes the writer's place once no background work uses the files.
    async fn lock_at_rest(&self) -> MutexGuard<'_, Option<Open<I>>> {
        loop {
            let open = self.writing.lock().await;
            if open.as_ref().is_none_or(|open| !open.index.is_busy()) {
                return open;
            }
            drop(open);
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}
