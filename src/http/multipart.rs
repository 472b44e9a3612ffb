//! Multipart bodies, read a piece at a time.

use std::error::Error as _;

use axum::body::Body;
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, Multipart, Request};
use futures::TryStreamExt;
use lorebase_common::error::{Code, Error, Result};

use super::body::{self, Limit};

pub const MEDIA_TYPE: &str = "multipart/form-data";

pub async fn open(request: Request, limit: Limit) -> Result<Multipart> {
    let (parts, body) = request.into_parts();
    let pieces = body::pieces(Request::from_parts(parts.clone(), body), limit)?;
    let request = Request::from_parts(parts, Body::from_stream(pieces));
    Multipart::from_request(request, &())
        .await
        .map_err(|error| Code::InvalidRequest.because(error.body_text()))
}

/// A part's bytes, of which there may be at most `limit`.
pub async fn read(mut part: Field<'_>, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(piece) = part.try_next().await.map_err(broken)? {
        bytes.extend_from_slice(&piece);
        if bytes.len() > limit {
            let name = part.name().unwrap_or_default();
            return Err(
                Code::TooLarge.because(format!("the part `{name}` may have at most {limit} bytes"))
            );
        }
    }
    Ok(bytes)
}

/// Keeps the body's own error, such as its being too long, where that is the cause.
pub fn broken(error: MultipartError) -> Error {
    let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
    let own = causes.find_map(|cause| cause.downcast_ref::<Error>().cloned());
    own.unwrap_or_else(|| {
        Code::InvalidRequest
            .because(format!("the multipart body is malformed: {}", error.body_text()))
    })
}
