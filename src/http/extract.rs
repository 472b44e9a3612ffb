//! Extractors whose rejections are the catalogue's errors.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use lorebase_common::error::{Code, Error, Result};
use serde::de::DeserializeOwned;

use super::body::{self, Limit};
use super::problem::{Problem, Reply};

const JSON_LIMIT: Limit = Limit { bytes: 2_000_000, remedy: "send less" };
/// Longer JSON is parsed off the async runtime.
const QUICK_BYTES: usize = 50_000;

/// A JSON body under any content type, so that `curl -d` works as it is. An empty body is `{}`.
pub struct JsonBody<T>(pub T);
pub struct Path<T>(pub T);
pub struct Query<T>(pub T);

impl<T: DeserializeOwned + Send + 'static, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        Ok(Self(read_json(request, JSON_LIMIT).await?))
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        Ok(Self(
            path.map_err(|_| Code::InvalidId.because("percent-encode names and ids as UTF-8"))?.0,
        ))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        Ok(Self(
            axum::extract::Query::try_from_uri(&parts.uri)
                .map_err(|error| wrong_shape(error.body_text()))?
                .0,
        ))
    }
}

pub async fn read_json<T: DeserializeOwned + Send + 'static>(
    request: Request,
    limit: Limit,
) -> Result<T> {
    match body::whole(request, limit).await? {
        bytes if bytes.is_empty() => parse_json(b"{}"),
        bytes if bytes.len() < QUICK_BYTES => parse_json(&bytes),
        bytes => tokio::task::spawn_blocking(move || parse_json(&bytes)).await?,
    }
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let malformed = |error: &serde_json::Error| {
        Code::MalformedJson.because(format!("this is not JSON in UTF-8: {error}"))
    };
    // Editors on Windows start a file with this mark.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.trim_ascii_start().starts_with(b"[") {
        return Err(Code::InvalidRequest.because("send a JSON object, not a list"));
    }
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    let value = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| match error
        .inner()
    {
        inner if inner.is_data() => wrong_shape(error.to_string()),
        inner if inner.to_string().starts_with("recursion limit") => {
            Code::LimitExceeded.because("the JSON is nested too deeply; flatten it")
        }
        inner => malformed(inner),
    })?;
    deserializer.end().map_err(|error| malformed(&error))?;
    Ok(value)
}

/// The request's content type, in lower case and without parameters.
pub fn media_type(request: &Request) -> String {
    let header = request
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    header.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

fn wrong_shape(detail: String) -> Error {
    if detail.contains("unknown field `") {
        Code::UnknownField.because(detail)
    } else {
        Code::InvalidRequest.because(detail)
    }
}
