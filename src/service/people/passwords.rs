//! Hashing and checking passwords, with Argon2id.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Error, Result};
use tokio::sync::Semaphore;
use unicode_normalization::UnicodeNormalization;

const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 8..=1_000;

/// Anyone may try to sign in, and each hash takes 19 MB and a core.
static HASHING: Semaphore = Semaphore::const_new(1);

pub async fn hash(password: Secret) -> Result<String> {
    if !PASSWORD_CHARS.contains(&password.expose().chars().count()) {
        let (least, most) = PASSWORD_CHARS.into_inner();
        return Err(
            Code::InvalidRequest.because(format!("a password has {least} to {most} characters"))
        );
    }
    let hash = |bytes: &[u8]| Argon2::default().hash_password(bytes).map(|hash| hash.to_string());
    in_turn(password, hash).await?.map_err(Error::internal)
}

/// With no hash it takes as long, so that the time does not tell which names exist.
pub async fn is_right(password: Secret, hash: Option<String>) -> Result<bool> {
    in_turn(password, move |bytes| match hash.as_deref().map(PasswordHash::new) {
        Some(Ok(hash)) => Argon2::default().verify_password(bytes, &hash).is_ok(),
        _ => Argon2::default().hash_password(bytes).is_ok_and(|_| false),
    })
    .await
}

/// Keyboards differ in how they compose accents and in the width of letters.
async fn in_turn<T: Send + 'static>(
    password: Secret,
    work: impl FnOnce(&[u8]) -> T + Send + 'static,
) -> Result<T> {
    let turn = HASHING.acquire().await;
    let work = move || {
        let _turn = turn;
        work(password.expose().nfkc().collect::<String>().as_bytes())
    };
    Ok(tokio::task::spawn_blocking(work).await?)
}
