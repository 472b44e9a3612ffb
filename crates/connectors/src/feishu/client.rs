//! Feishu's way of answering: an envelope with a code, and lists in pages.

use lorebase_common::error::{Code, Result};
use reqwest::{Method, Request, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::net::{Api, Dialect, Refusal, SignIn, address, below, json_post, malformed};
use crate::{Context, Listing};

const FEISHU: Dialect =
    Dialect { denied: &["99991661", "99991663", "99991664"], throttled: &["99991400"] };

pub struct Client {
    pub api: Api,
}

#[derive(Deserialize)]
struct Envelope {
    code: i64,
    #[serde(default)]
    data: Value,
}

/// In the wiki's words or the drive's.
#[derive(Deserialize)]
struct Page<T> {
    #[serde(alias = "files")]
    items: Option<Vec<T>>,
    has_more: bool,
    #[serde(alias = "next_page_token")]
    page_token: Option<String>,
}

impl Envelope {
    fn open(self) -> Result<Value, Refusal> {
        if self.code == 0 {
            return Ok(self.data);
        }
        let error = Code::SourceUnavailable.because(format!(
            "Feishu answers with the code {}; check the app's scopes, and that it may read this",
            self.code
        ));
        Err(Refusal { status: Some(StatusCode::BAD_REQUEST), error })
    }

    fn lists_nothing(&self) -> bool {
        self.data["items"][0].is_null() && self.data["files"][0].is_null()
    }
}

impl Client {
    /// Blocks.
    pub fn new(context: &Context, base: &str) -> Result<Self> {
        let given = &context.credentials;
        given.expect(&[&["app_id", "app_secret"]])?;
        let path = "open-apis/auth/v3/tenant_access_token/internal".split('/');
        let url = below(&address::parse(&context.settings.sources, base)?, path);
        let body =
            json!({ "app_id": given.text("app_id"), "app_secret": given.text("app_secret") });
        let sign_in = SignIn::Token(Box::new(move || Ok(json_post(&url, &body))));
        Ok(Self { api: Api::new(context, base, FEISHU, sign_in)? })
    }

    pub fn url(&self, path: &str, values: &[&str], query: &[(&str, &str)]) -> Url {
        self.api.url(&format!("open-apis/{path}"), values, query)
    }

    pub async fn get(&self, url: Url) -> Result<Value, Refusal> {
        self.call(Request::new(Method::GET, url)).await
    }

    /// The reply's `data`.
    pub async fn call(&self, request: Request) -> Result<Value, Refusal> {
        self.api.call::<Envelope>(request).await?.open()
    }

    /// Every entry of a list.
    pub async fn all<T: DeserializeOwned>(
        &self,
        url: Url,
        listing: &Listing,
    ) -> Result<Vec<T>, Refusal> {
        let (mut all, mut token) = (Vec::new(), None::<String>);
        loop {
            let mut url = url.clone();
            url.query_pairs_mut().extend_pairs(token.iter().map(|token| ("page_token", token)));
            let page =
                Page::<T>::deserialize(self.api.page(url, Envelope::lists_nothing).await?.open()?);
            let page = page.map_err(|_| malformed("it is no whole list"))?;
            let items = page.items.unwrap_or_default();
            listing.page(items.len(), token.is_some() || page.has_more).await?;
            all.extend(items);
            if !page.has_more {
                return Ok(all);
            }
            let next = page.page_token.filter(|next| !next.is_empty());
            token = Some(next.ok_or_else(|| malformed("a list breaks off"))?);
        }
    }
}
