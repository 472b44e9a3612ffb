//! Encrypts the secrets that the catalog stores, under a key that it does not.
//!
//! A sealed secret is a stored format: a random nonce, then AES-256-GCM of the text under its label.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use lorebase_common::config::Secret;
use lorebase_common::error::{Error, Result};

use super::DataFolder;

pub(super) struct Keyring {
    key: RandomizedNonceKey,
    /// The data folder's, once the settings have another. It only opens.
    earlier: Option<RandomizedNonceKey>,
}

impl Keyring {
    pub fn new(setting: Option<&Secret>, folder: &DataFolder) -> Result<Self> {
        let own = folder.key(setting.is_none().then(random_key).transpose()?)?;
        let mut keys = setting.map(Secret::expose).into_iter().chain(own.as_deref()).map(|text| {
            let bytes =
                blake3::derive_key("Lorebase 2026-12-29 stored secrets", text.trim().as_bytes());
            RandomizedNonceKey::new(&AES_256_GCM, &bytes).map_err(Error::internal)
        });
        let key = keys.next().ok_or_else(|| Error::internal("there is no key for secrets"))??;
        Ok(Self { key, earlier: keys.next().transpose()? })
    }

    /// The `label` says whose secret it is, and no other opens it.
    pub fn seal(&self, label: &str, secret: &Secret) -> Result<Vec<u8>> {
        let mut bytes = secret.expose().as_bytes().to_vec();
        let nonce = self.key.seal_in_place_append_tag(Aad::from(label), &mut bytes);
        Ok([&nonce.map_err(Error::internal)?.as_ref()[..], &bytes].concat())
    }

    /// `None` if it was sealed under a key that is not here.
    pub fn open(&self, label: &str, sealed: &[u8]) -> Option<Secret> {
        open(&self.key, label, sealed).or_else(|| self.open_if_outdated(label, sealed))
    }

    /// The secret, if it should be sealed again under the key in the settings.
    pub fn open_if_outdated(&self, label: &str, sealed: &[u8]) -> Option<Secret> {
        let is_current = open(&self.key, label, sealed).is_some();
        open(self.earlier.as_ref().filter(|_| !is_current)?, label, sealed)
    }
}

fn open(key: &RandomizedNonceKey, label: &str, sealed: &[u8]) -> Option<Secret> {
    let (nonce, rest) = sealed.split_first_chunk::<NONCE_LEN>()?;
    let mut bytes = rest.to_vec();
    let text = key.open_in_place(Nonce::from(nonce), Aad::from(label), &mut bytes).ok()?;
    Some(str::from_utf8(text).ok()?.to_owned().into())
}

fn random_key() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(blake3::Hash::from_bytes(bytes).to_string())
}
