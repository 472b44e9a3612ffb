//! Which write transactions may run side by side.
//!
//! SQLite runs one at a time. In PostgreSQL each takes advisory locks for all that it reads or changes, so that a
//! query means the same in both.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use lorebase_common::error::Result;
use sqlx::{Any, AnyConnection, AssertSqlSafe, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::connect::WRITER_PATIENCE;
use super::{BaseId, Catalog};

/// It spells "lorebase".
const CATALOG_LOCK: i64 = 7_813_589_658_278_916_965;
const BRIEF_WAIT: Duration = Duration::from_millis(500);
const LOCK_NOT_AVAILABLE: &str = "55P03";

type Turn = Option<OwnedMutexGuard<()>>;

pub(crate) struct Tx {
    inner: Transaction<'static, Any>,
    _turn: Turn,
}

/// A base's writers wait here, where they hold none of the connections that other bases need.
pub(super) struct Turns([Arc<Mutex<()>>; 256]);

impl Default for Turns {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Arc::default()))
    }
}

impl Catalog {
    /// Runs alone, on all replicas.
    pub(crate) async fn begin(&self) -> Result<Tx> {
        Ok(self.begin_under(format!("SELECT pg_advisory_xact_lock({CATALOG_LOCK})"), None).await?)
    }

    /// Runs alone in its base.
    pub(crate) async fn begin_in(&self, base_id: BaseId) -> Result<Tx> {
        let turn = self.turn_in(base_id, WRITER_PATIENCE).await?;
        Ok(self.begin_under(locks_of(base_id), turn).await?)
    }

    /// For a caller who has other bases to serve. `None` if a long transaction has this one.
    pub(crate) async fn begin_in_unless_busy(&self, base_id: BaseId) -> Result<Option<Tx>> {
        let Ok(turn) = self.turn_in(base_id, BRIEF_WAIT).await else { return Ok(None) };
        let (millis, locks) = (BRIEF_WAIT.as_millis(), locks_of(base_id));
        let locks =
            format!("SET LOCAL lock_timeout = {millis}; {locks}; SET LOCAL lock_timeout = 0");
        match self.begin_under(locks, turn).await {
            Err(sqlx::Error::Database(cause))
                if cause.code().as_deref() == Some(LOCK_NOT_AVAILABLE) =>
            {
                Ok(None)
            }
            tx => Ok(Some(tx?)),
        }
    }

    /// For rows that are the writer's own, or that it locks itself.
    pub(crate) async fn begin_apart(&self) -> Result<Tx> {
        Ok(self
            .begin_under(format!("SELECT pg_advisory_xact_lock_shared({CATALOG_LOCK})"), None)
            .await?)
    }

    /// A transaction whose queries all see one moment, and which keeps nobody from writing.
    pub(crate) async fn snapshot(&self) -> Result<Tx> {
        let begin = if self.is_shared { "BEGIN ISOLATION LEVEL REPEATABLE READ" } else { "BEGIN" };
        Ok(Tx { inner: self.readers.begin_with(begin).await?, _turn: None })
    }

    async fn turn_in(&self, BaseId(id): BaseId, patience: Duration) -> sqlx::Result<Turn> {
        if !self.is_shared {
            return Ok(None);
        }
        let line = self.turns.0[id as usize % self.turns.0.len()].clone();
        let turn = tokio::time::timeout(patience, line.lock_owned()).await;
        turn.map(Some).map_err(|_| sqlx::Error::PoolTimedOut)
    }

    async fn begin_under(&self, locks: String, turn: Turn) -> sqlx::Result<Tx> {
        let mut inner = self.writer.begin().await?;
        if self.is_shared {
            sqlx::raw_sql(AssertSqlSafe(locks)).execute(&mut *inner).await?;
        }
        Ok(Tx { inner, _turn: turn })
    }
}

/// A restored copy shares its vectors with the original, hence the locks on their salts.
fn locks_of(BaseId(id): BaseId) -> String {
    format!(
        "SELECT pg_advisory_xact_lock_shared({CATALOG_LOCK}); SELECT pg_advisory_xact_lock({id});
        SELECT pg_advisory_xact_lock(hashtextextended(vector_salt, 0))
        FROM (SELECT DISTINCT vector_salt FROM generations WHERE base_id = {id} ORDER BY 1) salts"
    )
}

impl Tx {
    pub(crate) async fn commit(self) -> sqlx::Result<()> {
        self.inner.commit().await
    }
}

impl Deref for Tx {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        &self.inner
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        &mut self.inner
    }
}
