//! Calls the service that holds the data folder, or one that runs for this command alone.

use std::sync::Arc;

use anyhow::bail;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use tokio::net::TcpListener;

use crate::catalog::DataFolder;
use crate::config::{Secret, Settings};
use crate::http;
use crate::service::Service;

pub struct Client {
    http: reqwest::Client,
    url: String,
    key: Option<Secret>,
    own: Option<(Arc<Service>, DataFolder)>,
}

impl Client {
    /// Call `close` when done, so that a service of its own saves its indexes.
    pub async fn connect(mut settings: Settings) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder().no_proxy().build()?;
        if let Some(url) = DataFolder::served_at(&settings.data) {
            return Ok(Self { http, url, key: settings.api_key, own: None });
        }
        let folder = DataFolder::open(&settings.data)?;
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        // A key of its own keeps the machine's other users off the port.
        settings.api_key = Some(uuid::Uuid::new_v4().to_string().into());
        let key = settings.api_key.clone();
        let service = Service::start(settings, &folder).await?;
        tokio::spawn(axum::serve(listener, http::router(service.clone())).into_future());
        Ok(Self { http, url, key, own: Some((service, folder)) })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        self.key.iter().fold(request, |request, key| request.bearer_auth(key.expose()))
    }

    pub async fn close(self) {
        if let Some((service, _folder)) = self.own {
            service.stop().await;
        }
    }
}

pub fn base_path(name: &str) -> String {
    format!("/api/v1/bases/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

/// Fails with the problem's detail unless the status is a success.
pub async fn send(request: RequestBuilder) -> anyhow::Result<Response> {
    let response = request.send().await?;
    let status = response.status();
    if !status.is_success() {
        let problem: Value = response.json().await.unwrap_or_default();
        bail!("{}", problem["detail"].as_str().unwrap_or(status.as_str()));
    }
    Ok(response)
}

pub async fn json(request: RequestBuilder) -> anyhow::Result<Value> {
    Ok(send(request).await?.json().await?)
}
