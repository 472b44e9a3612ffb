//! Who holds what. A worker keeps its jobs and leases for as long as it renews its row.

use std::time::Duration;

use lorebase_common::error::Result;

use super::{Catalog, Tx, deaths, jobs, operations};

/// The database's own clock, so that the replicas' need not agree.
const POSTGRES_NOW: &str = "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";

/// A worker that is paused in its heartbeat must not keep its own row locked.
const BEGIN_BRIEFLY: &str =
    "BEGIN READ WRITE; SET LOCAL idle_in_transaction_session_timeout = '2s'";

/// This process.
pub(super) struct Worker {
    pub id: String,
    replica: String,
    lease: Duration,
}

impl Worker {
    pub fn new(replica: String, lease_seconds: u32) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            replica,
            lease: Duration::from_secs(lease_seconds.into()),
        }
    }
}

impl Catalog {
    /// Frees what the last process on this data folder held, without waiting for its lease to run out.
    pub(super) async fn enlist(&self) -> Result<()> {
        let mut tx = self.begin().await?;
        sqlx::query("DELETE FROM workers WHERE replica = $1 OR $2 = 0")
            .bind(&self.worker.replica)
            .bind(i64::from(self.is_shared))
            .execute(&mut *tx)
            .await?;
        let expires_at = match self.is_shared {
            true => {
                sqlx::query_scalar::<_, i64>(POSTGRES_NOW).fetch_one(&mut *tx).await?
                    + self.lease_millis()
            }
            false => i64::MAX,
        };
        self.renewal(expires_at).execute(&mut *tx).await?;
        deaths::count(&mut tx).await?;
        free_abandoned(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Renews this worker's row, and frees what silent workers held. Returns whether there were any.
    pub async fn heartbeat(&self) -> Result<bool> {
        // Not through the writer, which a long transaction may be holding.
        let mut tx = self.readers.begin_with(BEGIN_BRIEFLY).await?;
        let now: i64 = sqlx::query_scalar(POSTGRES_NOW).fetch_one(&mut *tx).await?;
        self.renewal(now + self.lease_millis()).execute(&mut *tx).await?;
        let silent = sqlx::query("SELECT id FROM workers WHERE expires_at < $1 LIMIT 1");
        let are_any_silent = silent.bind(now).fetch_optional(&mut *tx).await?.is_some();
        tx.commit().await?;
        Ok(are_any_silent)
    }

    pub async fn dismiss_silent_workers(&self) -> Result<()> {
        let mut tx = self.begin().await?;
        let now: i64 = sqlx::query_scalar(POSTGRES_NOW).fetch_one(&mut *tx).await?;
        sqlx::query("DELETE FROM workers WHERE expires_at < $1")
            .bind(now)
            .execute(&mut *tx)
            .await?;
        deaths::count(&mut tx).await?;
        free_abandoned(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Hands everything over at once, on a clean stop.
    pub async fn resign(&self) -> Result<()> {
        let mut tx = self.begin().await?;
        sqlx::query("DELETE FROM workers WHERE id = $1")
            .bind(&self.worker.id)
            .execute(&mut *tx)
            .await?;
        free_abandoned(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Takes the lease if it is free, and returns whether this process has it. It lasts until the process stops or falls silent.
    pub async fn hold_lease(&self, name: &str) -> Result<bool> {
        if !self.is_shared {
            return Ok(true);
        }
        let holder = || {
            sqlx::query_scalar::<_, String>("SELECT worker FROM leases WHERE name = $1").bind(name)
        };
        if let Some(holder) = holder().fetch_optional(&self.readers).await? {
            return Ok(holder == self.worker.id);
        }
        let mut tx = self.begin().await?;
        sqlx::query("INSERT INTO leases (name, worker) SELECT $1, id FROM workers WHERE id = $2 ON CONFLICT (name) DO NOTHING")
            .bind(name)
            .bind(&self.worker.id)
            .execute(&mut *tx)
            .await?;
        let holder = holder().fetch_optional(&mut *tx).await?;
        tx.commit().await?;
        Ok(holder.as_ref() == Some(&self.worker.id))
    }

    fn renewal(
        &self,
        expires_at: i64,
    ) -> sqlx::query::Query<'static, sqlx::Any, sqlx::any::AnyArguments> {
        sqlx::query(
            "INSERT INTO workers (id, replica, expires_at) VALUES ($1, $2, $3)
            ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at",
        )
        .bind(self.worker.id.clone())
        .bind(self.worker.replica.clone())
        .bind(expires_at)
    }

    fn lease_millis(&self) -> i64 {
        self.worker.lease.as_millis() as i64
    }
}

async fn free_abandoned(tx: &mut Tx) -> Result<()> {
    jobs::free_abandoned(tx).await?;
    operations::free_abandoned(tx).await?;
    sqlx::query(
        "DELETE FROM files WHERE version_id IS NULL AND worker NOT IN (SELECT id FROM workers)",
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}
