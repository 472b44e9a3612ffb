//! Who is signed in, and how often a password has been tried. All replicas share both.

use std::time::Duration;

use lorebase_common::error::{Code, Result};

use super::users::select_users;
use crate::sql::{Commit, now};
use crate::{BaseId, Catalog, User};

const HOUR_MS: i64 = 3_600_000;
/// The most wrong passwords for one name, and in how many milliseconds.
const MOST_TRIES: [(usize, i64); 2] = [(5, 60_000), (30, HOUR_MS)];

impl Catalog {
    /// Returns false if the user has been disabled, or given another password, since it was read.
    pub async fn open_session(&self, user: &User, hash: &[u8], expires_at: i64) -> Result<bool> {
        let mut tx = self.begin_apart().await?;
        // The update waits for an edit that is under way, and makes a later one see this session.
        let hold = sqlx::query(
            "UPDATE users SET signed_in_at = $3 WHERE id = $1 AND state = 'active' AND password_hash IS NOT DISTINCT FROM $2",
        );
        let hold = hold.bind(user.row_id).bind(user.password_hash.clone()).bind(now());
        if hold.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        let insert = "INSERT INTO sessions (hash, user_id, expires_at) VALUES ($1, $2, $3)";
        let insert = sqlx::query(insert).bind(hash.to_vec()).bind(user.row_id).bind(expires_at);
        insert.execute(&mut *tx).await?;
        let expire = sqlx::query("DELETE FROM sessions WHERE user_id = $1 AND expires_at < $2");
        expire.bind(user.row_id).bind(now()).execute(&mut *tx).await?;
        tx.commit().await?;
        Ok(true)
    }

    pub async fn signed_in(&self, hash: &[u8]) -> Result<Option<User>> {
        let select = sqlx::query_as(select_users!(
            "JOIN sessions s ON s.user_id = u.id WHERE s.hash = $1 AND s.expires_at > $2 AND u.state = 'active'"
        ));
        Ok(select.bind(hash.to_vec()).bind(now()).fetch_optional(&self.readers).await?)
    }

    pub async fn close_session(&self, hash: &[u8]) -> Result<()> {
        let mut tx = self.begin_apart().await?;
        let delete = sqlx::query("DELETE FROM sessions WHERE hash = $1");
        delete.bind(hash.to_vec()).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    /// Counts a try before it is judged, so that tries made at once count too. Refuses one too many.
    pub async fn count_password_try(&self, name: &str) -> Result<()> {
        // No base has this id, so only other tries wait.
        let (mut tx, now) = (self.begin_in(BaseId::default()).await?, now());
        let select = sqlx::query_scalar(
            "SELECT created_at FROM password_tries WHERE name_hash = $1 ORDER BY created_at DESC LIMIT 100",
        );
        let tries: Vec<i64> = select.bind(name_hash(name)).fetch_all(&mut *tx).await?;
        let waits =
            MOST_TRIES.map(|(most, span)| tries.get(most - 1).map_or(0, |at| at + span - now));
        if let Some(wait) = waits.into_iter().max().filter(|wait| *wait > 0) {
            return Err(Code::RateLimited
                .because("too many wrong passwords were given for this name; try again later")
                .retry_after(Duration::from_millis(wait as u64)));
        }
        let insert =
            sqlx::query("INSERT INTO password_tries (name_hash, created_at) VALUES ($1, $2)");
        insert.bind(name_hash(name)).bind(now).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn forget_password_tries(&self, name: &str) -> Result<()> {
        let mut tx = self.begin_apart().await?;
        let delete = sqlx::query("DELETE FROM password_tries WHERE name_hash = $1");
        delete.bind(name_hash(name)).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn expire_password_tries(&self) -> Result<()> {
        let (oldest, old) = (
            now() - HOUR_MS,
            "SELECT created_at FROM password_tries WHERE created_at < $1 LIMIT 1",
        );
        if sqlx::query(old).bind(oldest).fetch_optional(&self.readers).await?.is_some() {
            let delete = sqlx::query("DELETE FROM password_tries WHERE created_at < $1");
            delete.bind(oldest).commit(self).await?;
        }
        Ok(())
    }
}

fn name_hash(name: &str) -> Vec<u8> {
    blake3::hash(name.as_bytes()).as_bytes()[..8].to_vec()
}
