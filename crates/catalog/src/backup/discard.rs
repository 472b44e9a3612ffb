//! The names that hide bases while they are restored, and the removal of those that never came out.

use lorebase_common::error::Result;
use tokio::sync::{Mutex, MutexGuard};

use crate::Catalog;
use crate::sql::Commit;

const DOCUMENTS_IN_A_COMMIT: i64 = 32;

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
        let hidden: Vec<(i64, String)> =
            select.bind(&self.worker.id).fetch_all(&self.readers).await?;
        for (id, name) in hidden {
            // Under another name, a replica that was only paused can no longer bring it out.
            let claim = sqlx::query("UPDATE bases SET name = $3 WHERE id = $1 AND name = $2");
            if claim
                .bind(id)
                .bind(name)
                .bind(self.hidden_name())
                .commit(self)
                .await?
                .rows_affected()
                == 0
            {
                continue;
            }
            let delete_some = || {
                sqlx::query(
                    "DELETE FROM documents WHERE id IN (SELECT id FROM documents WHERE base_id = $1 ORDER BY id DESC LIMIT $2)",
                )
                .bind(id)
                .bind(DOCUMENTS_IN_A_COMMIT)
            };
            while delete_some().commit(self).await?.rows_affected() > 0 {}
            sqlx::query("DELETE FROM bases WHERE id = $1").bind(id).commit(self).await?;
        }
        Ok(())
    }
}
