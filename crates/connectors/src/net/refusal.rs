//! What a server means by an error status.

use std::time::{Duration, SystemTime};

use lorebase_common::error::{Code, Error};
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use serde_json::Value;

use crate::credentials::denied;

const READ_BYTES: usize = 16_000;
const QUOTED_BYTES: usize = 300;
/// The second is Feishu's.
const PAUSE_HEADERS: [&str; 2] = ["retry-after", "x-ogw-ratelimit-reset"];

/// The error codes by which a service says what others say with 401 and 429.
#[derive(Default)]
pub struct Dialect {
    pub denied: &'static [&'static str],
    pub throttled: &'static [&'static str],
}

/// A request that came to nothing.
#[derive(Debug, Clone)]
pub struct Refusal {
    /// `None` unless the server refused this one request, and would serve others.
    pub status: Option<StatusCode>,
    pub error: Error,
}

pub enum Verdict {
    Refused(Refusal),
    /// With the pause that the server asks for.
    Later(Option<Duration>),
}

impl Refusal {
    pub fn is_missing(&self) -> bool {
        matches!(self.status, Some(StatusCode::NOT_FOUND | StatusCode::GONE))
    }

    /// Whether asking again would bring the same answer, as with something hidden or missing.
    pub fn is_final(&self) -> bool {
        self.status.is_some_and(|status| status.is_client_error())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { status: None, error }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        refusal.error
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(formatter)
    }
}

impl std::error::Error for Refusal {}

pub async fn judge(mut response: Response, dialect: &Dialect) -> Verdict {
    let (status, pause) = (response.status(), pause_in(response.headers()));
    let mut body = Vec::new();
    while let (true, Ok(Some(piece))) = (body.len() < READ_BYTES, response.chunk().await) {
        body.extend_from_slice(&piece);
    }
    let (code, message) = explanation(&String::from_utf8_lossy(&body));
    if status == StatusCode::TOO_MANY_REQUESTS
        || dialect.throttled.contains(&code.as_str())
        || status == StatusCode::SERVICE_UNAVAILABLE && pause.is_some()
    {
        return Verdict::Later(pause);
    }
    let mut said = format!("{code} {message}").trim().replace(char::is_control, " ");
    said.truncate(said.floor_char_boundary(QUOTED_BYTES));
    let answer = match said.is_empty() {
        true => format!("the server answers {status}"),
        false => format!("the server answers {status} ({said})"),
    };
    if status == StatusCode::UNAUTHORIZED || dialect.denied.contains(&code.as_str()) {
        return Verdict::Refused(denied(answer).into());
    }
    let advice = match status {
        StatusCode::FORBIDDEN => "; check that the source's account may read it",
        _ if status.is_server_error() => "; the next run tries again",
        _ => "",
    };
    let error = Code::SourceUnavailable.because(answer + advice);
    Verdict::Refused(Refusal { status: Some(status), error })
}

pub fn throttled(pause: Duration) -> Error {
    let detail = format!(
        "the server limits how often it is asked, and wants a pause of {} s; sync again after that, and the run goes on",
        pause.as_secs()
    );
    Code::SourceUnavailable.because(detail).retry_after(pause)
}

fn pause_in(headers: &HeaderMap) -> Option<Duration> {
    let text = PAUSE_HEADERS.iter().find_map(|name| headers.get(*name))?.to_str().ok()?.trim();
    match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let until = httpdate::parse_http_date(text).ok()?;
            Some(until.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}

/// The code and the message of an error, in the shapes that the services use. Either may be empty.
fn explanation(body: &str) -> (String, String) {
    let Ok(json) = serde_json::from_str::<Value>(body) else {
        // Only the code, since the rest may repeat a key.
        let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
        return (code.map_or("", |(code, _)| code).into(), String::new());
    };
    let first = |pointers: &[&str]| {
        let text = |pointer: &&str| match json.pointer(pointer)? {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        pointers.iter().find_map(text).unwrap_or_default()
    };
    (
        first(&["/error/errors/0/reason", "/error/code", "/code", "/error"]),
        first(&["/error/message", "/msg", "/message"]),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_seconds_or_a_date_and_nonsense_is_none() {
        let pause = |text: &str| {
            pause_in(&HeaderMap::from_iter([(reqwest::header::RETRY_AFTER, text.parse().unwrap())]))
        };
        assert_eq!(pause("120"), Some(Duration::from_secs(120)));
        assert_eq!(pause("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert!(pause("Fri, 31 Dec 9999 23:59:59 GMT").unwrap() > Duration::from_secs(1 << 30));
        assert_eq!(["-1", "NaN", "1e99", "soon"].map(pause), [None; 4]);
    }
}
