//! Errors as `application/problem+json` (RFC 9457).

use std::time::Duration;

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use lorebase_common::error::{Code, Error};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

const MEDIA_TYPE: &str = "application/problem+json";
/// A detail may repeat a caller's own text, which can be long.
const MAX_DETAIL_BYTES: usize = 2_000;
/// The advice to clients where the error does not know better: a queue moves soon, and a model or database takes longer.
const WAIT_WHEN_BUSY: Duration = Duration::from_secs(1);
const WAIT_WHEN_UNAVAILABLE: Duration = Duration::from_secs(5);

/// What a handler returns.
pub type Reply<T> = Result<T, Problem>;

#[derive(Clone, Serialize, ToSchema)]
pub struct Problem {
    r#type: &'static str,
    title: &'static str,
    pub status: u16,
    pub code: Code,
    /// What went wrong, and what to do.
    pub detail: String,
    #[serde(skip)]
    retry_after: Option<Duration>,
}

impl From<Error> for Problem {
    fn from(Error { code, mut detail, retry_after, .. }: Error) -> Self {
        let status =
            StatusCode::from_u16(code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if status.is_server_error() {
            tracing::error!(error = detail, "a request failed");
        }
        detail.truncate(detail.floor_char_boundary(MAX_DETAIL_BYTES));
        let title = status.canonical_reason().unwrap_or_default();
        Self { r#type: "about:blank", title, status: status.as_u16(), code, detail, retry_after }
    }
}

/// The response also carries the problem itself, for the protocols that give it another shape.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let wait = self.retry_after.or(match self.status {
            429 => Some(WAIT_WHEN_BUSY),
            503 => Some(WAIT_WHEN_UNAVAILABLE),
            _ => None,
        });
        let (code, status) = (self.code, StatusCode::from_u16(self.status).unwrap_or_default());
        let headers = [(CONTENT_TYPE, MEDIA_TYPE)];
        let mut response = (status, headers, Extension(self.clone()), Json(self)).into_response();
        let advice = match code {
            Code::Unauthorized => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            // Rounded up, so that a client who obeys is not refused again.
            _ => wait.map(|wait| (RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).max(1).into())),
        };
        response.headers_mut().extend(advice);
        response
    }
}

/// Adds the error reply to every operation that does not describe its own.
pub fn document(description: &mut OpenApi) {
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let response =
        ResponseBuilder::new().description("An error").content(MEDIA_TYPE, content).build();
    for path in description.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete]
                .into_iter()
                .flatten()
        {
            let replies = &mut operation.responses.responses;
            replies.entry("default".into()).or_insert_with(|| response.clone().into());
        }
    }
}
