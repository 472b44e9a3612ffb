//! How connectors reach servers. They have no other way, so the address rule holds for all of them.

pub mod address;
mod api;
mod fetcher;
mod refusal;

use lorebase_common::error::{Code, Error, Result};
use reqwest::Response;
use url::Url;

pub use api::{Api, SignIn, form, json_post};
pub use fetcher::Fetcher;
pub use refusal::{Dialect, Refusal, throttled};

/// The most that one page of a list, or another reply that is read whole, may take.
const MAX_REPLY_BYTES: usize = 64 << 20;

/// `base` with more parts to its path, each of which is only text.
pub fn below<'a>(base: &Url, parts: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(parts);
    }
    url
}

pub async fn whole(
    mut response: Response,
    check_size: impl Fn(usize) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(unreachable)? {
        check_size(bytes.len() + piece.len())?;
        bytes.extend_from_slice(&piece);
    }
    Ok(bytes)
}

pub async fn reply(response: Response) -> Result<Vec<u8>> {
    whole(response, check_reply_size).await
}

pub fn check_reply_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_REPLY_BYTES { Ok(()) } else { Err(malformed("it is over 64 MB")) }
}

pub fn malformed(fault: impl std::fmt::Display) -> Error {
    Code::SourceUnavailable.because(format!(
        "the server's reply cannot be read ({fault}); check the address, or sync again later"
    ))
}

pub fn unreachable(error: reqwest::Error) -> Error {
    // An address may hold a token.
    let error = error.without_url();
    let causes =
        || std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    if let Some(refusal) = causes().find_map(|cause| cause.downcast_ref::<Error>()) {
        return refusal.clone();
    }
    match causes().last() {
        Some(cause) if !error.is_timeout() => undelivered(cause),
        _ => too_slow(),
    }
}

pub fn undelivered(cause: impl std::fmt::Display) -> Error {
    Code::SourceUnavailable.because(format!("the server did not deliver: {cause}"))
}

pub fn too_slow() -> Error {
    undelivered("it took too long (`sources.fetch_seconds`)")
}
