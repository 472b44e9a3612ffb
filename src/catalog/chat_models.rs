//! Chat models that an administrator added while serving.

use super::Catalog;
use super::sql::{Commit, from_json, to_json};
use crate::config::{ChatSpec, Secret};
use crate::error::Result;

impl Catalog {
    pub async fn chat_models(&self) -> Result<Vec<(String, ChatSpec)>> {
        let select = sqlx::query_as("SELECT name, spec, api_key FROM chat_models");
        let rows: Vec<(String, String, Option<String>)> = select.fetch_all(&self.readers).await?;
        rows.into_iter()
            .map(|(name, spec, key)| {
                Ok((name, ChatSpec { api_key: key.map(Secret::from), ..from_json(&spec)? }))
            })
            .collect()
    }

    pub async fn save_chat_model(&self, name: &str, spec: &ChatSpec) -> Result<()> {
        sqlx::query(
            "INSERT INTO chat_models (name, spec, api_key) VALUES ($1, $2, $3)
            ON CONFLICT (name) DO UPDATE SET spec = excluded.spec, api_key = excluded.api_key",
        )
        .bind(name)
        .bind(to_json(spec)?)
        .bind(spec.api_key.as_ref().map(|key| key.expose().to_owned()))
        .commit(self)
        .await?;
        Ok(())
    }

    /// Returns whether there was one.
    pub async fn delete_chat_model(&self, name: &str) -> Result<bool> {
        Ok(sqlx::query("DELETE FROM chat_models WHERE name = $1")
            .bind(name)
            .commit(self)
            .await?
            .rows_affected()
            > 0)
    }
}
