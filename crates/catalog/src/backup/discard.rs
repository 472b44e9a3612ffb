//! The names that hide bases while they are restored, and the removal of those that never came out.

use lorebase_common::error::Result;
use tokio::sync::{Mutex, MutexGuard};

use crate::{BaseId, Catalog, removal};

static TURN: Mutex<()> = Mutex::const_new(());

/// A process restores one backup at a time, so whoever has the turn may remove all of its hidden bases.
pub struct Turn(#[expect(dead_code, reason = "it is only held")] MutexGuard<'static, ()>);

impl Turn {
    pub async fn take() -> Self {
        Self(TURN.lock().await)
    }
}

impl Catalog {
    /// No caller's name starts with a full stop.
    pub(super) fn hidden_name(&self) -> String {
        format!(".restore/{}/{}", self.worker.id, uuid::Uuid::new_v4())
    }

    /// Removes what restores that failed or were killed had written.
    pub async fn remove_abandoned_restores(&self) -> Result<()> {
        match TURN.try_lock() {
            Ok(turn) => self.discard_hidden_bases(&Turn(turn)).await,
            Err(_) => Ok(()),
        }
    }

    pub(super) async fn discard_hidden_bases(&self, _: &Turn) -> Result<()> {
        let select = sqlx::query_as(
            "SELECT b.id, b.name FROM bases b WHERE b.name LIKE '.restore/%' AND NOT EXISTS
                (SELECT w.id FROM workers w WHERE w.id <> $1 AND b.name LIKE '.restore/' || w.id || '/%')",
        );
        let hidden: Vec<(BaseId, String)> =
            select.bind(&self.worker.id).fetch_all(&self.readers).await?;
        for (id, name) in hidden {
            // A replica that was only paused may have brought it out since, and can no longer after this.
            let mut tx = self.begin().await?;
            let select = sqlx::query("SELECT id FROM bases WHERE id = $1 AND name = $2");
            if select.bind(id).bind(name).fetch_optional(&mut *tx).await?.is_some() {
                removal::hide(&mut tx, id).await?;
            }
            tx.commit().await?;
            self.remove_all(Some(id)).await?;
        }
        Ok(())
    }
}
