//! Calls to model servers, with a timeout and with retries.

use std::time::{Duration, Instant, SystemTime};

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use lorebase_common::config::{Cloud, Secret};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::{Code, Error, Result};
use lorebase_common::outbound::Clients;
use parking_lot::Mutex;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::complaint::Complaint;

const TIMED_OUT: &str = "did not answer in time";
const GLANCE: Duration = Duration::from_secs(2);
pub const OTHER_SHAPE: &str = "sent a reply of another shape; check its address";
/// A shorter part of an address's query is a name or a version.
const SHORTEST_KEY: usize = 12;
const MAX_REPLY_BYTES: usize = 64 << 20;
/// After a server has stayed down, documents that need it fail at once for this long, and hold up no others.
const GIVE_UP_FOR: Duration = Duration::from_secs(30);

/// A call that failed. The `body` of the reply may repeat a key or a document, so it is never shown.
pub struct Failure {
    pub error: Error,
    pub body: String,
}

/// One route of a model server.
pub struct Endpoint {
    /// What the server is to the user, such as "the chat model".
    name: String,
    url: String,
    key: Option<Secret>,
    timeout: Duration,
    /// When a background call last used up its retries, and why.
    gave_up: Mutex<Option<(Instant, Error)>>,
}

#[derive(Default)]
struct Fault {
    cause: String,
    body: String,
    is_transient: bool,
    retry_after: Option<Duration>,
}

impl Endpoint {
    /// `route` is appended to the path of `base`, unless that already ends in it.
    pub fn new(name: &str, base: &str, route: &str, key: Option<Secret>, timeout_s: u64) -> Self {
        let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let path = path.trim_end_matches('/').trim_end_matches(route);
        Self {
            name: name.into(),
            url: format!("{path}{route}{query}"),
            key,
            timeout: Duration::from_secs(timeout_s),
            gave_up: Mutex::default(),
        }
    }

    pub async fn post_json<T: DeserializeOwned>(
        &self,
        body: &Value,
        urgency: Urgency,
    ) -> Result<T> {
        self.post(|request| request.json(body), urgency).await
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        with_body: impl Fn(RequestBuilder) -> RequestBuilder,
        urgency: Urgency,
    ) -> Result<T> {
        let reply = self.fetch(with_body, urgency).await.map_err(|failure| failure.error)?;
        self.parse(&reply)
    }

    pub async fn get<T: DeserializeOwned>(&self) -> Result<T> {
        let attempt = || async {
            read(self.send(self.request(Method::GET)?.timeout(self.timeout)).await?).await
        };
        let reply = self.with_retries(attempt, Urgency::Question).await;
        self.parse(&reply.map_err(|failure| failure.error)?)
    }

    pub fn parse<T: DeserializeOwned>(&self, reply: &[u8]) -> Result<T> {
        serde_json::from_slice(reply).map_err(|_| self.error(OTHER_SHAPE))
    }

    /// The whole reply.
    pub async fn fetch(
        &self,
        with_body: impl Fn(RequestBuilder) -> RequestBuilder,
        urgency: Urgency,
    ) -> Result<Vec<u8>, Failure> {
        let attempt = || async {
            read(self.send(with_body(self.request(Method::POST)?.timeout(self.timeout))).await?)
                .await
        };
        self.with_retries(attempt, urgency).await
    }

    /// The same server's `route`, in place of the `tail` of this one's path.
    pub fn beside(&self, tail: &str, route: &str) -> Self {
        let (path, query) = self.url.split_at(self.url.find('?').unwrap_or(self.url.len()));
        let base = format!("{}{query}", path.strip_suffix(tail).unwrap_or(path));
        Self::new(&self.name, &base, route, self.key.clone(), self.timeout.as_secs())
    }

    /// One quick `GET`. `None` if the server is down or busy, and null if it has no JSON there.
    pub async fn glance(&self) -> Option<Value> {
        let response = self.request(Method::GET).ok()?.timeout(GLANCE).send().await.ok()?;
        if response.status() == StatusCode::SERVICE_UNAVAILABLE {
            return None;
        }
        Some(serde_json::from_slice(&read(response).await.ok()?).unwrap_or_default())
    }

    /// The start of a streamed reply, to be read by [`Self::next_bytes`].
    pub async fn open(&self, body: &Value, urgency: Urgency) -> Result<Response, Failure> {
        self.with_retries(
            || async { self.send(self.request(Method::POST)?.json(body)).await },
            urgency,
        )
        .await
    }

    pub async fn next_bytes(&self, response: &mut Response) -> Result<Option<Bytes>> {
        let bytes = tokio::time::timeout(self.timeout, response.chunk())
            .await
            .map_err(|_| self.error(TIMED_OUT))?;
        bytes.map_err(|_| self.error("broke off its reply"))
    }

    pub fn error(&self, cause: &str) -> Error {
        Code::ModelUnavailable.because(format!("{} {cause}", self.name))
    }

    /// With the code and the message in the `body` of the server's reply.
    pub fn complaint(&self, cause: &str, body: &str) -> Error {
        let query = self.url.split_once('?').map_or("", |(_, query)| query);
        let in_query = query.split(['&', '=']).filter(|part| part.len() >= SHORTEST_KEY);
        let keys = self.key.iter().map(Secret::expose).chain([query]).chain(in_query);
        let Complaint { code, message } = Complaint::read(body, keys);
        let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
        Error { server_said: message, ..self.error(&format!("{cause}{code}")) }
    }

    fn request(&self, method: Method) -> Result<RequestBuilder, Fault> {
        let cloud = Url::parse(&self.url).ok().as_ref().and_then(Cloud::at);
        let with_key = |header: &str| -> Result<_> {
            let key = self.key.as_ref().map_or("", Secret::expose);
            Ok(request(method.clone(), &self.url, None)?.header(header, key))
        };
        // A bearer's key opens only some of these two's routes.
        let request = match cloud {
            Some(cloud) if cloud.is_azure() => with_key("api-key"),
            Some(cloud) if cloud.is_anthropic() && method == Method::GET => with_key("x-api-key")
                .map(|request| request.header("anthropic-version", "2023-06-01")),
            _ => request(method, &self.url, self.key.as_ref()),
        };
        request.map_err(|error| Fault {
            cause: format!("could not be called ({error})"),
            ..Fault::default()
        })
    }

    /// A question cannot wait long for a server to recover; ingestion can.
    async fn with_retries<T, F>(
        &self,
        attempt: impl FnMut() -> F,
        urgency: Urgency,
    ) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let is_background = urgency == Urgency::Background;
        let gave_up = self
            .gave_up
            .lock()
            .clone()
            .filter(|(at, _)| is_background && at.elapsed() < GIVE_UP_FOR);
        if let Some((_, error)) = gave_up {
            return Err(Failure { error, body: String::new() });
        }
        let (retries, longest_wait, patience) =
            if is_background { (10, 60, 180) } else { (2, 5, 10) };
        let backoff = ExponentialBuilder::new()
            .with_jitter()
            .with_min_delay(Duration::from_millis(100))
            .with_max_delay(Duration::from_secs(15))
            .with_max_times(retries);
        let started = Instant::now();
        let is_worth_retrying = |fault: &Fault| {
            fault.is_transient
                && (is_background || fault.cause != TIMED_OUT)
                && started.elapsed().as_secs() < patience
                && fault.retry_after.is_none_or(|wait| wait.as_secs() <= longest_wait)
        };
        let outcome = attempt
            .retry(backoff)
            .when(is_worth_retrying)
            .adjust(|fault, delay| {
                delay.map(|delay| delay.max(fault.retry_after.unwrap_or_default()))
            })
            .await;
        outcome.map_err(|fault| {
            let error = self.complaint(&fault.cause, &fault.body);
            if is_background && fault.is_transient {
                *self.gave_up.lock() = Some((Instant::now(), error.clone()));
            }
            Failure { error, body: fault.body }
        })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let timed_out =
            |_| Fault { cause: TIMED_OUT.into(), is_transient: true, ..Fault::default() };
        let response =
            tokio::time::timeout(self.timeout, request.send()).await.map_err(timed_out)??;
        let (status, retry_after) = (response.status(), retry_after(response.headers()));
        if status.is_success() {
            return Ok(response);
        }
        let body =
            tokio::time::timeout(self.timeout, read(response)).await.map_err(timed_out)??;
        let body = String::from_utf8_lossy(&body).into_owned();
        // OpenAI and Zhipu answer 429 for an empty account too.
        let has_no_credit = body.contains("insufficient_quota") || body.contains("余额不足");
        let remedy = match status.as_u16() {
            401 | 403 => "; check its key",
            404 => "; check its address and the model's name",
            _ if has_no_credit => "; its quota is used up",
            _ => "",
        };
        let is_transient = is_transient(status) && !has_no_credit;
        Err(Fault { cause: format!("answered {status}{remedy}"), body, is_transient, retry_after })
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let is_transient = !error.is_builder();
        let cause = match error.is_timeout() {
            true => TIMED_OUT.into(),
            false => {
                format!("could not be reached ({:#})", anyhow::Error::from(error.without_url()))
            }
        };
        Self { cause, is_transient, ..Self::default() }
    }
}

async fn read(mut response: Response) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while let Some(bytes) = response.chunk().await? {
        body.extend_from_slice(&bytes);
        if body.len() > MAX_REPLY_BYTES {
            return Err(Fault { cause: "sent too long a reply".into(), ..Fault::default() });
        }
    }
    Ok(body)
}

pub fn is_transient(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429)
}

pub fn request(method: Method, url: &str, key: Option<&Secret>) -> Result<RequestBuilder> {
    static CLIENTS: Clients = Clients::new(Policy::default);
    let request = CLIENTS.for_url(url)?.request(method, url);
    Ok(match key {
        Some(key) => request.bearer_auth(key.expose()),
        None => request,
    })
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let seconds =
        |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    text("retry-after-ms").and_then(|millis| seconds(millis, 0.001)).or_else(|| {
        let value = text(RETRY_AFTER.as_str())?;
        seconds(value, 1.0).or_else(|| {
            httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok()
        })
    })
}
