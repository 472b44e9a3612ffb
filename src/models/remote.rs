//! Calls to model servers, with a timeout and with retries.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::config::Secret;
use crate::cpu::Urgency;
use crate::error::{Code, Error, Result};

const MAX_REPLY_BYTES: usize = 64 << 20;

/// One route of a model server.
pub struct Endpoint {
    /// What the server is to the user, such as "the chat model".
    name: &'static str,
    url: String,
    key: Option<Secret>,
    timeout: Duration,
}

struct Fault {
    cause: String,
    is_transient: bool,
    retry_after: Option<Duration>,
}

impl Endpoint {
    /// `route` is appended to the path of `base`, unless that already ends in it.
    pub fn new(
        name: &'static str,
        base: &str,
        route: &str,
        key: Option<Secret>,
        timeout_s: u64,
    ) -> Self {
        let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let path = path.trim_end_matches('/').trim_end_matches(route);
        Self {
            name,
            url: format!("{path}{route}{query}"),
            key,
            timeout: Duration::from_secs(timeout_s),
        }
    }

    pub async fn post_json<T: DeserializeOwned>(
        &self,
        body: &Value,
        urgency: Urgency,
    ) -> Result<T> {
        self.post(|request| request.json(body), urgency).await
    }

    /// A question cannot wait long for a server to recover; ingestion can.
    pub async fn post<T: DeserializeOwned>(
        &self,
        with_body: impl Fn(RequestBuilder) -> RequestBuilder,
        urgency: Urgency,
    ) -> Result<T> {
        let (retries, longest_wait) = match urgency {
            Urgency::Question => (2, Duration::from_secs(2)),
            Urgency::Background => (10, Duration::from_secs(60)),
        };
        let backoff = ExponentialBuilder::new()
            .with_jitter()
            .with_min_delay(Duration::from_millis(100))
            .with_max_delay(Duration::from_secs(15))
            .with_max_times(retries);
        let reply = (|| self.attempt(with_body(client_for(&self.url).post(&self.url)), urgency))
            .retry(backoff)
            .when(|fault| {
                fault.is_transient && fault.retry_after.is_none_or(|wait| wait <= longest_wait)
            })
            .adjust(|fault, delay| {
                delay.map(|delay| delay.max(fault.retry_after.unwrap_or_default()))
            })
            .await
            .map_err(|fault| self.error(&fault.cause))?;
        serde_json::from_slice(&reply)
            .map_err(|_| self.error("sent a reply of another shape; check its address"))
    }

    pub fn error(&self, cause: &str) -> Error {
        Code::ModelUnavailable.because(format!("{} {cause}", self.name))
    }

    async fn attempt(&self, request: RequestBuilder, urgency: Urgency) -> Result<Vec<u8>, Fault> {
        let broken = |error: reqwest::Error| Fault {
            is_transient: !error.is_builder()
                && (!error.is_timeout() || urgency == Urgency::Background),
            cause: format!("could not be reached ({:#})", anyhow::Error::from(error.without_url())),
            retry_after: None,
        };
        let mut response = authorised(request, self.key.as_ref())
            .timeout(self.timeout)
            .send()
            .await
            .map_err(broken)?;
        let mut body = Vec::new();
        while let Some(bytes) = response.chunk().await.map_err(broken)? {
            body.extend_from_slice(&bytes);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Fault {
                    cause: "sent too long a reply".into(),
                    is_transient: false,
                    retry_after: None,
                });
            }
        }
        let status = response.status();
        if status.is_success() {
            return Ok(body);
        }
        // The body may repeat the key or a document, so none of it goes into the error.
        let has_no_credit = String::from_utf8_lossy(&body).contains("insufficient_quota");
        let remedy = match status.as_u16() {
            401 | 403 => "check its key",
            404 => "check its address and the model's name",
            _ if has_no_credit => "its quota is used up",
            _ => "see that server's log",
        };
        Err(Fault {
            cause: format!("answered {status}; {remedy}"),
            is_transient: is_transient(status) && !has_no_credit,
            retry_after: retry_after(response.headers()),
        })
    }
}

pub fn is_transient(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429)
}

pub fn authorised(request: RequestBuilder, key: Option<&Secret>) -> RequestBuilder {
    match key {
        Some(key) => request.bearer_auth(key.expose()),
        None => request,
    }
}

/// A proxy that is set for downloading models must not catch calls to a server on this machine.
pub fn client_for(url: &str) -> &'static Client {
    static DIRECT: LazyLock<Client> = LazyLock::new(|| build(|| Client::builder().no_proxy()));
    static PROXIED: LazyLock<Client> = LazyLock::new(|| build(Client::builder));
    let is_local = |url: Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    if Url::parse(url).is_ok_and(is_local) { &DIRECT } else { &PROXIED }
}

fn build(start: fn() -> ClientBuilder) -> Client {
    let builder = || {
        start()
            .user_agent(concat!("lorebase/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
    };
    // A system with no root certificates can still speak plain HTTP.
    builder().build().or_else(|_| builder().tls_certs_only([]).build()).unwrap_or_default()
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
