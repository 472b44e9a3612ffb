//! The HTTP client of all connectors: the address rule at every redirect, secrets that stay with their server, and patience.
//!
//! Proxies are never used, since they would resolve the name themselves.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Error, Result};
use lorebase_common::outbound;
use parking_lot::Mutex;
use reqwest::header::LOCATION;
use reqwest::{Client, ClientBuilder, Request, Response, redirect};
use url::Url;

use super::address::{self, PublicOnly};
use super::refusal::{self, Verdict};
use super::{Dialect, Refusal, throttled, unreachable};
use crate::context::fetch_limit;

const MAX_REDIRECTS: usize = 10;
/// After so many requests in a row without a reply, a server is left alone for the rest of the run.
const PATIENCE: u32 = 20;
/// How often a request is sent again to a server that asks for a pause.
const RETRIES: u32 = 5;
/// A longer pause is left to the next run.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Fetcher {
    settings: Arc<Settings>,
    dialect: Dialect,
    for_allowed_hosts: Client,
    for_other_hosts: Client,
    silences: Mutex<HashMap<url::Origin, u32>>,
}

impl Fetcher {
    /// Blocks while it loads the system's certificates.
    pub fn new(settings: &Arc<Settings>, dialect: Dialect) -> Result<Self> {
        let direct = |builder: ClientBuilder| {
            let builder = builder.gzip(true).deflate(true).brotli(true);
            builder.no_proxy().redirect(redirect::Policy::none()).timeout(fetch_limit(settings))
        };
        Ok(Self {
            for_allowed_hosts: outbound::client(direct)?,
            for_other_hosts: outbound::client(|builder| direct(builder).dns_resolver(PublicOnly))?,
            settings: settings.clone(),
            dialect,
            silences: Mutex::default(),
        })
    }

    /// Follows redirects. Headers that are marked as sensitive go only to the first server.
    pub async fn send(&self, request: Request) -> Result<Response, Refusal> {
        self.send_within(request, &|_| true).await
    }

    /// Returns a redirect as it is, if `may_follow` declines its target.
    pub async fn send_within(
        &self,
        mut request: Request,
        may_follow: &(dyn Fn(&Url) -> bool + Sync),
    ) -> Result<Response, Refusal> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_patiently(&request).await?;
            let Some(target) = Self::target_of(&response)?.filter(may_follow) else {
                return Ok(response);
            };
            if target.origin() != request.url().origin() {
                // A body may be a secret too.
                if request.body().is_some() {
                    return Err(unavailable(format!(
                        "the server redirects to {}; if that is right, put it in the source",
                        target.origin().ascii_serialization()
                    )));
                }
                let open = request.headers().iter().filter(|(_, value)| !value.is_sensitive());
                *request.headers_mut() =
                    open.map(|(name, value)| (name.clone(), value.clone())).collect();
            }
            *request.url_mut() = target;
        }
        Err(unavailable(format!("the server redirects more than {MAX_REDIRECTS} times")))
    }

    /// Where a redirect leads.
    pub fn target_of(response: &Response) -> Result<Option<Url>, Refusal> {
        let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
        let location = response.headers().get(LOCATION).filter(|_| is_redirect);
        let target =
            location.map(|to| response.url().join(&String::from_utf8_lossy(to.as_bytes())));
        target.transpose().map_err(|_| unavailable("the server redirects to a malformed address"))
    }

    async fn send_patiently(&self, request: &Request) -> Result<Response, Refusal> {
        let mut retries = 0;
        loop {
            let response = self.send_once(request).await?;
            if response.status().as_u16() < 400 {
                return Ok(response);
            }
            let pause = match refusal::judge(response, &self.dialect).await {
                Verdict::Refused(refusal) => return Err(refusal),
                Verdict::Later(pause) => pause.unwrap_or(Duration::from_secs(1 << retries)),
            };
            if retries == RETRIES || pause > LONGEST_PAUSE {
                return Err(throttled(pause).into());
            }
            retries += 1;
            tokio::time::sleep(pause).await;
        }
    }

    async fn send_once(&self, request: &Request) -> Result<Response> {
        let (settings, server) = (&self.settings.sources, request.url().origin());
        address::check(settings, request.url())?;
        if self.silences.lock().get(&server).is_some_and(|count| *count >= PATIENCE) {
            return Err(Code::SourceUnavailable.because(format!(
                "the server did not deliver {PATIENCE} times in a row; the next run tries again"
            )));
        }
        let client = match address::is_allowed(settings, request.url()) {
            true => &self.for_allowed_hosts,
            false => &self.for_other_hosts,
        };
        let request = request.try_clone().ok_or_else(|| Error::internal("a body is a stream"))?;
        let response = client.execute(request).await.map_err(unreachable);
        let is_silent = response.as_ref().is_err_and(|error| error.code == Code::SourceUnavailable);
        let mut silences = self.silences.lock();
        let count = silences.entry(server).or_default();
        *count = if is_silent { *count + 1 } else { 0 };
        response
    }
}

fn unavailable(detail: impl Into<String>) -> Refusal {
    Code::SourceUnavailable.because(detail).into()
}
