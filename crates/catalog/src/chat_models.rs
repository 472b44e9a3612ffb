//! Chat models that an administrator added while serving. Their keys and queries are stored sealed.

use lorebase_common::config::{ChatSpec, Secret};
use lorebase_common::error::Result;

use super::keyring::Keyring;
use super::sql::{Commit, from_json, to_json};
use super::{Catalog, Tx};

pub struct StoredChatModel {
    pub name: String,
    /// A key or query that was removed on purpose is empty.
    pub spec: ChatSpec,
    /// Whether `spec` lacks a secret, because the key that sealed it is not here.
    is_locked: bool,
}

/// A row of `chat_models`.
pub(super) struct SealedChatModel {
    pub name: String,
    /// Without its key and its query.
    spec: ChatSpec,
    key: Option<Vec<u8>>,
    query: Option<Vec<u8>>,
}

/// Name, spec, a key in clear as format 1 has it, and the sealed key and query.
pub(super) type ChatModelRow = (String, String, Option<String>, Option<Vec<u8>>, Option<Vec<u8>>);

const SELECT: &str = "SELECT name, spec, api_key, sealed_key, sealed_query FROM chat_models";

impl StoredChatModel {
    pub fn problem(&self) -> Option<String> {
        self.is_locked.then(|| {
            format!(
                "the API key or the address's query of the chat model `{}` was encrypted under another key; enter it \
                 again, or set `secret_key` to that key, which by default is in that data folder's secret.key",
                self.name
            )
        })
    }
}

impl Catalog {
    pub async fn chat_models(&self) -> Result<Vec<StoredChatModel>> {
        let rows = sqlx::query_as(SELECT).fetch_all(&self.readers).await?;
        let read = |row| Ok(SealedChatModel::read(row, &self.keyring)?.open(&self.keyring));
        rows.into_iter().map(read).collect()
    }

    /// A key or query that `spec` leaves out stays as it is stored, unless the host changes.
    pub async fn save_chat_model(&self, name: &str, spec: ChatSpec) -> Result<()> {
        let mut new = SealedChatModel::seal(name.into(), spec, &self.keyring)?;
        let mut tx = self.begin().await?;
        if let Some(row) = rows(&mut tx).await?.into_iter().find(|row| row.0 == name) {
            let before = SealedChatModel::read(row, &self.keyring)?;
            if before.spec.has_host_of(&new.spec) {
                (new.key, new.query) = (new.key.or(before.key), new.query.or(before.query));
            }
        }
        new.write(&mut tx).await?;
        Ok(tx.commit().await?)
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

pub(super) async fn rows(tx: &mut Tx) -> Result<Vec<ChatModelRow>> {
    Ok(sqlx::query_as(SELECT).fetch_all(&mut **tx).await?)
}

/// Seals what is in clear or under the earlier key. Returns whether there was any.
pub(super) async fn seal_all(tx: &mut Tx, keyring: &Keyring) -> Result<bool> {
    let mut has_sealed = false;
    for row in rows(tx).await? {
        let before = (row.3.clone(), row.4.clone());
        let model = SealedChatModel::read(row, keyring)?;
        if (&model.key, &model.query) != (&before.0, &before.1) {
            model.write(tx).await?;
            has_sealed = true;
        }
    }
    Ok(has_sealed)
}

impl SealedChatModel {
    /// Whatever can be opened comes out sealed under the current key.
    pub fn read(row: ChatModelRow, keyring: &Keyring) -> Result<Self> {
        let (name, spec, clear_key, key, query) = row;
        let spec = ChatSpec { api_key: clear_key.map(Secret::from), ..from_json(&spec)? };
        let mut model = Self::seal(name, spec, keyring)?;
        let renewed = |sealed: Vec<u8>| match keyring.open_if_outdated(&model.name, &sealed) {
            Some(secret) => keyring.seal(&model.name, &secret),
            None => Ok(sealed),
        };
        model.key = model.key.or(key.map(renewed).transpose()?);
        model.query = model.query.or(query.map(renewed).transpose()?);
        Ok(model)
    }

    fn seal(name: String, mut spec: ChatSpec, keyring: &Keyring) -> Result<Self> {
        let [key, query] = [spec.api_key.take(), spec.take_query()]
            .map(|secret| secret.map(|secret| keyring.seal(&name, &secret)).transpose());
        Ok(Self { name, spec, key: key?, query: query? })
    }

    pub fn open(self, keyring: &Keyring) -> StoredChatModel {
        let Self { name, mut spec, key, query } = self;
        let [key, query] = [key, query].map(|sealed| Some(keyring.open(&name, &sealed?)));
        let is_locked = [&key, &query].contains(&&Some(None));
        spec.api_key = key.flatten();
        spec.add_query(query.flatten());
        StoredChatModel { name, spec, is_locked }
    }

    pub async fn write(&self, tx: &mut Tx) -> Result<()> {
        sqlx::query(
            "INSERT INTO chat_models (name, spec, sealed_key, sealed_query) VALUES ($1, $2, $3, $4)
            ON CONFLICT (name) DO UPDATE SET spec = excluded.spec, api_key = NULL, sealed_key = excluded.sealed_key,
                sealed_query = excluded.sealed_query",
        )
        .bind(&self.name)
        .bind(to_json(&self.spec)?)
        .bind(self.key.clone())
        .bind(self.query.clone())
        .execute(&mut **tx)
        .await?;
        Ok(())
    }
}
