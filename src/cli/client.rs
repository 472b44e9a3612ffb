//! Calls the service at `url`, the one that holds the data folder, or one that runs for this command alone.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use lorebase_catalog::DataFolder;
use lorebase_common::config::{Secret, Settings};
use lorebase_common::outbound;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::RETRY_AFTER;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::serve::raise_file_limit;
use crate::http;
use crate::service::{Service, is_stored_key};

const LOCK_POLL: Duration = Duration::from_millis(100);

pub struct Client {
    http: reqwest::Client,
    url: String,
    key: Option<Secret>,
    own: Option<OwnService>,
}

struct OwnService {
    service: Arc<Service>,
    _server: AbortOnDropHandle<()>,
    _folder: DataFolder,
}

/// A reply whose status is not a success.
#[derive(Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Refusal {
    pub status: StatusCode,
    pub code: String,
    pub retry_after: Option<Duration>,
    detail: String,
}

impl Client {
    /// Call `close` when done, so that a service of its own saves its indexes.
    pub async fn connect(mut settings: Settings) -> anyhow::Result<Self> {
        settings.mcp_servers.clear();
        Self::connect_with_tools(settings).await
    }

    /// For commands that ask questions: a service of its own also starts the MCP servers of the settings.
    pub async fn connect_with_tools(settings: Settings) -> anyhow::Result<Self> {
        if let Some(url) = &settings.url {
            return Self::to(url, settings.api_key);
        }
        let (data, mut waits) = (&settings.data, 0);
        loop {
            if let Some(url) = DataFolder::served_at(data) {
                return Self::to(&url, settings.api_key);
            }
            match DataFolder::open(data) {
                Ok(folder) => return Self::start(settings, folder).await,
                // One more try, since its holder may have left just now.
                Err(error) if waits > 0 && !DataFolder::is_in_use(data) => {
                    let folder = DataFolder::open(data).map_err(|_| error)?;
                    return Self::start(settings, folder).await;
                }
                Err(_) => waits += 1,
            }
            if waits == 20 {
                eprintln!(
                    "waiting for another command to finish with {}; `lorebase serve` lets them share it",
                    data.display()
                );
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }

    fn to(url: &str, key: Option<Secret>) -> anyhow::Result<Self> {
        let is_local = match url::Url::parse(url)?.host() {
            Some(url::Host::Domain(name)) => name == "localhost",
            _ => true,
        };
        let http = outbound::client(|builder| if is_local { builder.no_proxy() } else { builder })?;
        Ok(Self { http, url: url.trim_end_matches('/').into(), key, own: None })
    }

    async fn start(mut settings: Settings, folder: DataFolder) -> anyhow::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        // A key of its own keeps the machine's other users off the port. A limited key keeps its limits.
        let given = settings.api_key.replace(uuid::Uuid::new_v4().to_string().into());
        let key = given.filter(|key| is_stored_key(key.expose())).or(settings.api_key.clone());
        let client = Self::to(&format!("http://{}", listener.local_addr()?), key)?;
        settings.is_brief = true;
        raise_file_limit();
        let service = Service::start(settings, &folder).await?;
        let server = http::serve(listener, service.clone(), CancellationToken::new());
        let _server = AbortOnDropHandle::new(tokio::spawn(server));
        Ok(Self { own: Some(OwnService { service, _server, _folder: folder }), ..client })
    }

    /// The address of the service, unless it runs for this command alone.
    pub fn running_at(&self) -> Option<&str> {
        self.own.is_none().then_some(&self.url)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        self.key.iter().fold(request, |request, key| request.bearer_auth(key.expose()))
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Value> {
        patiently(async || json(self.request(Method::GET, path)).await).await
    }

    /// Every document of the base, or those with one status.
    pub async fn documents(&self, base: &str, status: Option<&str>) -> anyhow::Result<Vec<Value>> {
        let status = status.map(|status| format!("&status={status}")).unwrap_or_default();
        let (mut documents, mut cursor) = (Vec::new(), String::new());
        loop {
            let path = format!("{}/documents?limit=1000&cursor={cursor}{status}", base_path(base));
            let mut page = self.get(&path).await?;
            documents
                .extend(page["documents"].as_array_mut().map(std::mem::take).unwrap_or_default());
            let Some(next) = page["next_cursor"].as_str() else { return Ok(documents) };
            cursor = next.into();
        }
    }

    pub async fn close(self) {
        if let Some(own) = &self.own {
            own.service.stop().await;
        }
    }
}

/// Keeps a command that only reads from leaving an empty data folder wherever it is run.
pub fn check_there_is_data(settings: &Settings) -> anyhow::Result<()> {
    ensure!(
        has_data(settings),
        "there is no data folder {}; add files with `lorebase add`, or give --data or --url",
        settings.data.display()
    );
    Ok(())
}

pub fn has_data(settings: &Settings) -> bool {
    settings.url.is_some() || settings.database_url.is_some() || settings.data.exists()
}

pub fn base_path(name: &str) -> String {
    format!("/api/v1/bases/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

pub fn document_path(base: &str, id: &str) -> String {
    format!("{}/documents/{}", base_path(base), utf8_percent_encode(id, NON_ALPHANUMERIC))
}

/// Fails with a [`Refusal`] unless the status is a success.
pub async fn send(request: RequestBuilder) -> anyhow::Result<Response> {
    let response = request.send().await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let seconds =
        response.headers().get(RETRY_AFTER).and_then(|wait| wait.to_str().ok()?.parse().ok());
    let problem: Value = response.json().await.unwrap_or_default();
    let said = problem["detail"].as_str().or(problem["error"]["message"].as_str());
    let detail = match said {
        _ if status == StatusCode::UNAUTHORIZED => {
            "the service needs a valid key; set LOREBASE_API_KEY to its own, or to a personal one"
                .into()
        }
        Some(detail) => detail.into(),
        None => format!("the reply was {status}, and not from Lorebase; check --url"),
    };
    let code = problem["code"].as_str().unwrap_or_default().into();
    Err(Refusal { status, code, detail, retry_after: seconds.map(Duration::from_secs) }.into())
}

pub async fn json(request: RequestBuilder) -> anyhow::Result<Value> {
    Ok(send(request).await?.json().await?)
}

/// Calls again for as long as the service says to come back later.
pub async fn patiently<T>(call: impl AsyncFn() -> anyhow::Result<T>) -> anyhow::Result<T> {
    loop {
        let outcome = call().await;
        match outcome.as_ref().err().and_then(|error| error.downcast_ref::<Refusal>()) {
            Some(Refusal {
                status: StatusCode::TOO_MANY_REQUESTS,
                retry_after: Some(wait),
                ..
            }) => {
                tokio::time::sleep(*wait).await;
            }
            _ => return outcome,
        }
    }
}

/// The code of the service's problem, if that is what the error is.
pub fn code_of(error: &anyhow::Error) -> Option<&str> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.code.as_str())
}
