//! A JSON API under one address, and the signing in to it.

use std::time::{Duration, Instant};

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Request, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::{Dialect, Fetcher, Refusal, address, below, malformed, reply};
use crate::credentials::{denied, secret_header};
use crate::{Context, Download, Fetched};

/// A token is renewed this long before it runs out.
const TOKEN_MARGIN: Duration = Duration::from_secs(300);

pub struct Api {
    pub base: Url,
    fetcher: Fetcher,
    sign_in: SignIn,
    token: Mutex<Option<(HeaderValue, Instant)>>,
}

pub enum SignIn {
    /// The value of `Authorization`.
    Header(HeaderValue),
    /// Makes the request that a bearer token is given for.
    Token(Box<dyn Fn() -> Result<Request> + Send + Sync>),
}

/// In OAuth's words or Feishu's.
#[derive(Deserialize)]
struct Grant {
    #[serde(alias = "tenant_access_token")]
    access_token: Option<String>,
    #[serde(default, alias = "expire")]
    expires_in: u32,
}

impl Api {
    /// Blocks.
    pub fn new(context: &Context, base: &str, dialect: Dialect, sign_in: SignIn) -> Result<Self> {
        let base = address::parse(&context.settings.sources, base)?;
        let fetcher = Fetcher::new(&context.settings, dialect)?;
        Ok(Self { base, fetcher, sign_in, token: Mutex::default() })
    }

    /// Each `{}` among the parts of `path` stands for the next of the `values`, which are only text.
    pub fn url(&self, path: &str, values: &[&str], query: &[(&str, &str)]) -> Url {
        let mut values = values.iter();
        let parts = path.split('/').map(|part| match part {
            "{}" => values.next().copied().unwrap_or_default(),
            part => part,
        });
        let mut url = below(&self.base, parts);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    pub async fn get<T: DeserializeOwned + Send + 'static>(&self, url: Url) -> Result<T, Refusal> {
        self.call(Request::new(Method::GET, url)).await
    }

    /// Asks again if the page `is_empty`: an emptied folder and a server's passing fault look the same.
    pub async fn page<T: DeserializeOwned + Send + 'static>(
        &self,
        url: Url,
        is_empty: fn(&T) -> bool,
    ) -> Result<T, Refusal> {
        match self.get(url.clone()).await? {
            page if is_empty(&page) => self.get(url).await,
            page => Ok(page),
        }
    }

    pub async fn call<T: DeserializeOwned + Send + 'static>(
        &self,
        request: Request,
    ) -> Result<T, Refusal> {
        Ok(parse(self.send(request).await?).await?)
    }

    /// The file is named by the end of `path`.
    pub async fn download(&self, url: Url, path: &str, download: &mut Download) -> Result<Fetched> {
        download.receive(self.send(Request::new(Method::GET, url)).await?).await?;
        Ok(Fetched::named(path))
    }

    async fn send(&self, mut request: Request) -> Result<Response, Refusal> {
        // The address may be one that the server gave, such as that of a next page.
        if request.url().origin() != self.base.origin() {
            return Err(malformed("it points to another server").into());
        }
        request.headers_mut().insert(AUTHORIZATION, self.authorization().await?);
        let asked = request.url().clone();
        let is_sign_in = |target: &Url| crate::web::leads_to_sign_in(&asked, target);
        let response = self.fetcher.send_within(request, &|target| !is_sign_in(target)).await?;
        match response.status() {
            status if status.is_success() => Ok(response),
            _ if Fetcher::target_of(&response)?.is_some() => {
                Err(denied("the server redirects to a sign-in page").into())
            }
            status => Err(malformed(format_args!("its status is {status}")).into()),
        }
    }

    async fn authorization(&self) -> Result<HeaderValue> {
        let request = match &self.sign_in {
            SignIn::Header(value) => return Ok(value.clone()),
            SignIn::Token(request) => request,
        };
        let mut token = self.token.lock().await;
        if let Some((value, _)) = token.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Ok(value.clone());
        }
        let grant: Grant = match self.fetcher.send(request()?).await {
            Err(refusal) if refusal.is_final() => return Err(denied(refusal)),
            response => parse(response?).await?,
        };
        let text = grant.access_token.ok_or_else(|| denied("the server gives no token"))?;
        let value = secret_header(&format!("Bearer {text}"))
            .map_err(|_| Code::SourceUnavailable.because("the server gives a malformed token"))?;
        let life = Duration::from_secs(grant.expires_in.into()).saturating_sub(TOKEN_MARGIN);
        *token = Some((value.clone(), Instant::now() + life));
        Ok(value)
    }
}

async fn parse<T: DeserializeOwned + Send + 'static>(response: Response) -> Result<T> {
    let bytes = reply(response).await?;
    let parsed = cpu::run(Urgency::Background, move || serde_json::from_slice(&bytes)).await?;
    // The parser's own words may quote a document or a token.
    parsed.map_err(|error| match error.is_data() {
        true => malformed("it is not what this type of source sends"),
        false => malformed("it is not whole JSON"),
    })
}

pub fn form(url: &Url, fields: &[(&str, &str)]) -> Request {
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    post(url, "application/x-www-form-urlencoded", body)
}

pub fn json_post(url: &Url, body: &Value) -> Request {
    post(url, "application/json; charset=utf-8", body.to_string())
}

fn post(url: &Url, media_type: &'static str, body: String) -> Request {
    let mut request = Request::new(Method::POST, url.clone());
    request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    *request.body_mut() = Some(body.into());
    request
}
