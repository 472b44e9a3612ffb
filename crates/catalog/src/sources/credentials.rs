//! A source's credentials, which are stored sealed.

use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Result};

use super::BaseSource;
use crate::Catalog;
use crate::sql::Commit;

pub enum CredentialsEdit<'a> {
    /// Those of the source as the caller read it, and not any that have been stored for another server since.
    KeepOf(&'a BaseSource),
    Set(Option<Secret>),
}

impl Catalog {
    /// Those under the data folder's key are sealed again under the one in the settings.
    pub async fn credentials_of(&self, source: &BaseSource) -> Result<Option<Secret>> {
        let Some(sealed) = &source.sealed_credentials else { return Ok(None) };
        let label = label(&source.name);
        if let Some(secret) = self.keyring.open_if_outdated(&label, sealed) {
            sqlx::query("UPDATE sources SET sealed_credentials = $3 WHERE id = $1 AND sealed_credentials = $2")
                .bind(source.row_id)
                .bind(sealed.clone())
                .bind(self.keyring.seal(&label, &secret)?)
                .commit(self)
                .await?;
        }
        self.keyring.open(&label, sealed).map(Some).ok_or_else(|| {
            Code::SourceDenied.because(
                "its credentials were encrypted under another key; enter them again, or set `secret_key` to that key, \
                 which by default is in that data folder's secret.key",
            )
        })
    }

    pub(super) fn sealed(&self, name: &str, edit: CredentialsEdit) -> Result<Option<Vec<u8>>> {
        match edit {
            CredentialsEdit::KeepOf(source) => Ok(source.sealed_credentials.clone()),
            CredentialsEdit::Set(secret) => {
                secret.map(|secret| self.keyring.seal(&label(name), &secret)).transpose()
            }
        }
    }
}

/// No chat model's name has a colon, so neither's secret opens as the other's.
fn label(name: &str) -> String {
    format!("source:{name}")
}
