//! Reading request bodies under limits on size and time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, EXPECT};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use lorebase_common::error::{Code, Error, Result};
use parking_lot::Mutex;

use super::load::BodyMemory;

const STALL_LIMIT: Duration = Duration::from_secs(60);
const DRAIN_TIME: Duration = Duration::from_secs(10);

/// The most bytes of a body, and what to do about a longer one.
#[derive(Clone, Copy)]
pub struct Limit {
    pub bytes: u64,
    pub remedy: &'static str,
}

impl Limit {
    fn error(self) -> Error {
        Code::TooLarge.because(format!(
            "the request's body is over {} MB; {}",
            self.bytes / 1_000_000,
            self.remedy
        ))
    }
}

/// The body's pieces. A declared length over the limit is refused before any is read.
pub fn pieces(
    request: Request,
    limit: Limit,
) -> Result<impl Stream<Item = Result<Bytes>> + Send + use<>> {
    let declared = request
        .headers()
        .get(CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if declared.is_some_and(|length| length > limit.bytes) {
        return Err(limit.error());
    }
    Ok(stream::try_unfold(
        (request.into_body().into_data_stream(), 0),
        move |(mut body, read)| async move {
            let stalled = |_| {
                Code::RequestTimeout.because("the request's body stopped coming; send it again")
            };
            let cut_off =
                |_| Code::InvalidRequest.because("the request's body was cut off; send it again");
            match tokio::time::timeout(STALL_LIMIT, body.try_next())
                .await
                .map_err(stalled)?
                .map_err(cut_off)?
            {
                Some(piece) if read + piece.len() as u64 > limit.bytes => Err(limit.error()),
                Some(piece) => Ok(Some((piece.clone(), (body, read + piece.len() as u64)))),
                None => Ok(None),
            }
        },
    ))
}

pub async fn whole(request: Request, limit: Limit) -> Result<Vec<u8>> {
    let memory = request.extensions().get::<BodyMemory>().cloned();
    let (mut pieces, mut bytes) = (std::pin::pin!(pieces(request, limit)?), Vec::new());
    while let Some(piece) = pieces.try_next().await? {
        bytes.extend_from_slice(&piece);
        memory.as_ref().map(|memory| memory.grow_to(bytes.len())).transpose()?;
    }
    Ok(bytes)
}

/// Many clients send the whole body before they read, and would see a reset connection in place of the error.
pub async fn drain_when_refused(request: Request, next: Next) -> Response {
    let is_sending = Arc::new(AtomicBool::new(!request.headers().contains_key(EXPECT)));
    let (parts, body) = request.into_parts();
    let body = Arc::new(Mutex::new(body.into_data_stream().fuse()));
    let reader = || {
        let (body, is_sending) = (body.clone(), is_sending.clone());
        stream::poll_fn(move |context| {
            is_sending.store(true, Ordering::Relaxed);
            body.lock().poll_next_unpin(context)
        })
    };
    let response = next.run(Request::from_parts(parts, Body::from_stream(reader()))).await;
    if !response.status().is_success() && is_sending.load(Ordering::Relaxed) {
        tokio::spawn(tokio::time::timeout(DRAIN_TIME, reader().try_for_each(async |_| Ok(()))));
    }
    response
}
