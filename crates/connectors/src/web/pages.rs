//! Fetching web pages, for both types of source that have them.

use std::sync::Arc;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use lorebase_common::config::Settings;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Error, Result};
use mime::Mime;
use percent_encoding::percent_decode_str;
use reqwest::header::{
    CONTENT_ENCODING, CONTENT_TYPE, ETAG, HeaderMap, HeaderName, IF_MODIFIED_SINCE, IF_NONE_MATCH,
    LAST_MODIFIED,
};
use reqwest::{Method, Request, Response, StatusCode};
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use super::outline::Outline;
use super::sign_in;
use crate::credentials::secret_header;
use crate::net::{Dialect, Fetcher, Refusal, undelivered, whole};
use crate::{Context, Download, Fetched, Item, Stored};

const MAX_VALIDATOR_BYTES: usize = 256;
/// These would change where a request goes or how it is framed.
const OWN_HEADERS: [&str; 4] = ["host", "content-length", "transfer-encoding", "connection"];

pub struct Pages {
    pub settings: Arc<Settings>,
    fetcher: Fetcher,
    /// The one server that gets the `secret_headers`.
    home: url::Origin,
    secret_headers: HeaderMap,
    pace: Mutex<Option<Pace>>,
}

struct Pace {
    delay: Duration,
    next: Instant,
}

impl Pages {
    /// The credentials are headers. Blocks.
    pub fn open(context: &Context, home: &Url) -> Result<Self> {
        let mut secret_headers = HeaderMap::new();
        for (name, text) in context.credentials.iter() {
            let name = HeaderName::try_from(name).ok();
            let name =
                name.filter(|name| !OWN_HEADERS.contains(&name.as_str())).ok_or_else(|| {
                    Code::InvalidRequest
                        .because("the names in `credentials` must be headers such as `Cookie`")
                })?;
            secret_headers.insert(name, secret_header(text)?);
        }
        Ok(Self {
            settings: context.settings.clone(),
            fetcher: Fetcher::new(&context.settings, Dialect::default())?,
            home: home.origin(),
            secret_headers,
            pace: Mutex::default(),
        })
    }

    /// From now on, requests start this far apart.
    pub async fn slow_down(&self, delay: Duration) {
        *self.pace.lock().await = Some(Pace { delay, next: Instant::now() + delay });
    }

    /// Fails at a redirect to a sign-in page, and returns any other that `may_follow` declines.
    pub async fn get(
        &self,
        url: &Url,
        mut headers: HeaderMap,
        may_follow: &(dyn Fn(&Url) -> bool + Sync),
    ) -> Result<Response, Refusal> {
        if let Some(Pace { delay, next }) = &mut *self.pace.lock().await {
            tokio::time::sleep_until(*next).await;
            *next = Instant::now() + *delay;
        }
        if url.origin() == self.home {
            headers.extend(self.secret_headers.clone());
        }
        let mut request = Request::new(Method::GET, url.clone());
        *request.headers_mut() = headers;
        let is_sign_in = |target: &Url| sign_in::leads_to_sign_in(url, target);
        let may_follow = |target: &Url| !is_sign_in(target) && may_follow(target);
        let response = self.fetcher.send_within(request, &may_follow).await?;
        if Fetcher::target_of(&response)?.is_some_and(|target| is_sign_in(&target)) {
            return Err(sign_in::demanded().into());
        }
        Ok(response)
    }

    pub async fn fetch(
        &self,
        item: &Item,
        stored: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        let url = Url::parse(&item.id).map_err(Error::internal)?;
        // An item with a stamp is known to have changed.
        let stored = stored.filter(|_| item.stamp.is_none());
        let conditions = stored.map(|stored| conditions(stored.stamp)).unwrap_or_default();
        let response = match self.get(&url, conditions, &|_| true).await {
            Err(refusal) if refusal.is_missing() => return Ok(Fetched::Gone(refusal.error)),
            response => response?,
        };
        if response.status() == StatusCode::NOT_MODIFIED && stored.is_some() {
            return Ok(Fetched::Same);
        }
        check_is_whole(&response)?;
        let stamp = format!("{}\n{}", header(&response, ETAG), header(&response, LAST_MODIFIED));
        let file_name = file_name(&url, header(&response, CONTENT_TYPE));
        if is_html(&response) || legacy_charset(header(&response, CONTENT_TYPE)).is_some() {
            let check_size = |size| download.check_size(size as u64);
            let (bytes, _) = read_text(&url, response, check_size).await?;
            download.write(&bytes).await?;
        } else {
            download.receive(response).await?;
        }
        Ok(Fetched::File { file_name, stamp: Some(stamp) })
    }
}

/// The bytes to store of a reply to `url`, and their outline if they are HTML. Refuses a sign-in page.
pub async fn read_text(
    url: &Url,
    response: Response,
    check_size: impl Fn(usize) -> Result<()>,
) -> Result<(Vec<u8>, Outline)> {
    let charset = legacy_charset(header(&response, CONTENT_TYPE));
    let (is_html, was_redirected) =
        (is_html(&response), sign_in::is_elsewhere(url, response.url()));
    let mut bytes = whole(response, check_size).await?;
    if is_html && bytes.is_empty() {
        return Err(undelivered("the page is empty"));
    }
    let read = move || {
        if let Some(charset) = charset {
            // The mark outranks whatever the page says of its encoding.
            bytes = format!("\u{feff}{}", charset.decode(&bytes).0).into();
        }
        let outline = is_html.then(|| Outline::of(&lorebase_document::decode(&bytes, None)));
        (bytes, outline.unwrap_or_default())
    };
    let (bytes, outline) = cpu::run(Urgency::Background, read).await?;
    match sign_in::is_sign_in_page(&outline, was_redirected) {
        true => Err(sign_in::demanded()),
        false => Ok((bytes, outline)),
    }
}

pub fn check_is_whole(response: &Response) -> Result<()> {
    if response.status() != StatusCode::OK {
        let detail = format!("the server answers {}", response.status());
        return Err(Code::SourceUnavailable.because(detail));
    }
    // The client takes the header away from what it unpacks.
    if let packing @ ("zstd" | "compress" | "dcb" | "dcz") = header(response, CONTENT_ENCODING) {
        return Err(Code::SourceUnavailable.because(format!(
            "the server packs it with `{packing}` unasked; let it send gzip, deflate or br"
        )));
    }
    Ok(())
}

pub fn is_html(response: &Response) -> bool {
    ending_for(header(response, CONTENT_TYPE)) == ".html"
}

/// The encoding of a text that is not in UTF-8. Only the header may say it, so such a text is stored in UTF-8.
fn legacy_charset(content_type: &str) -> Option<&'static Encoding> {
    let media: Mime = content_type.parse().ok()?;
    let is_text = media.type_() == mime::TEXT || media.suffix() == Some(mime::XML);
    let charset =
        Encoding::for_label_no_replacement(media.get_param(mime::CHARSET)?.as_str().as_bytes())?;
    (is_text && charset != UTF_8).then_some(charset)
}

pub fn header(response: &Response, name: HeaderName) -> &str {
    let value = response.headers().get(name).and_then(|value| value.to_str().ok());
    value.filter(|value| value.len() <= MAX_VALIDATOR_BYTES).unwrap_or_default()
}

/// Asks for the page only if it is not the one with this stamp.
fn conditions(stamp: &str) -> HeaderMap {
    let pairs = [IF_NONE_MATCH, IF_MODIFIED_SINCE].into_iter().zip(stamp.split('\n'));
    pairs
        .filter(|(_, value)| !value.is_empty())
        .filter_map(|(name, value)| Some((name, value.parse().ok()?)))
        .collect()
}

/// The readers tell kinds of text apart by the name's ending, which addresses often lack.
fn file_name(url: &Url, content_type: &str) -> String {
    let last = url.path().rsplit('/').find(|part| !part.is_empty()).or(url.host_str());
    let name = percent_decode_str(last.unwrap_or_default()).decode_utf8_lossy();
    let name = name.replace(char::is_control, " ");
    let ending = ending_for(content_type);
    if name.to_lowercase().ends_with(ending) { name } else { name + ending }
}

fn ending_for(content_type: &str) -> &'static str {
    let media_type = content_type.split(';').next().unwrap_or_default().trim().to_lowercase();
    match media_type.as_str() {
        "text/html" | "application/xhtml+xml" => ".html",
        "text/markdown" => ".md",
        "text/csv" => ".csv",
        "application/json" => ".json",
        _ => "",
    }
}
