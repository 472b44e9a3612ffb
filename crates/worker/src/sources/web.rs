//! Listing and reading web pages. A page's id is its address as listed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use lorebase_catalog::{Stage, StagedFile, check_id};
use lorebase_common::config::Settings;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Error, Result};
use mime::Mime;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use reqwest::header::{
    CONTENT_ENCODING, CONTENT_TYPE, ETAG, HeaderMap, HeaderName, IF_MODIFIED_SINCE, IF_NONE_MATCH,
    LAST_MODIFIED,
};
use reqwest::{Response, StatusCode};
use url::Url;

use super::address::{self, Fetcher, unreachable};
use super::origin::{Item, Listing, Reading, Stored, check_entries, check_size};
use super::report::Outcome;
use super::sitemap::{self, Sitemap};

const MAX_SITEMAPS: usize = 1_000;
/// After so many requests in a row without a reply, a server is left alone for the rest of the run.
const PATIENCE: u32 = 20;
const MAX_VALIDATOR_BYTES: usize = 256;
const LISTED_ADDRESS_BYTES: usize = 1_024;

pub struct Web {
    settings: Arc<Settings>,
    fetcher: Fetcher,
    urls: BTreeSet<String>,
    sitemap: Option<Url>,
    silences: Mutex<HashMap<url::Origin, u32>>,
}

impl Web {
    /// Blocks.
    pub fn open(settings: Arc<Settings>, urls: &[String], sitemap: Option<&str>) -> Result<Self> {
        if urls.is_empty() && sitemap.is_none() {
            return Err(Code::InvalidRequest.because("give `urls`, a `sitemap`, or both"));
        }
        check_entries(&settings, urls.len())?;
        Ok(Self {
            urls: urls.iter().map(|url| page_id(&settings, url)).collect::<Result<_>>()?,
            sitemap: sitemap.map(|url| address::parse(&settings.sources, url)).transpose()?,
            fetcher: Fetcher::new(settings.clone())?,
            silences: Mutex::default(),
            settings,
        })
    }

    /// Fails if any sitemap does, since the pages that it lists would seem to be gone.
    pub async fn list(&self) -> Result<Listing> {
        let (mut ids, mut gaps) = (self.urls.clone(), Vec::new());
        let (mut waiting, mut seen) = (Vec::from_iter(self.sitemap.clone()), HashSet::new());
        while let Some(url) = waiting.pop() {
            let name_it = |error: Error| error.code.because(format!("the sitemap {url}: {error}"));
            match self.fetch_sitemap(url.clone()).await.map_err(name_it)? {
                Sitemap::Index(sitemaps) => {
                    for address in sitemaps {
                        let next =
                            address::parse(&self.settings.sources, &address).map_err(name_it)?;
                        if seen.insert(next.clone()) {
                            waiting.push(next);
                        }
                        if seen.len() > MAX_SITEMAPS {
                            return Err(Code::LimitExceeded.because(format!(
                                "it has more than {MAX_SITEMAPS} sitemaps; follow them as several sources"
                            )));
                        }
                    }
                }
                // Here an empty list is more likely a fault than the end of a section.
                Sitemap::Pages(pages) if pages.is_empty() && seen.is_empty() => {
                    return Err(name_it(Code::SourceUnavailable.because("it lists no page")));
                }
                Sitemap::Pages(pages) => {
                    for mut page in pages {
                        tokio::task::consume_budget().await;
                        match page_id(&self.settings, &page) {
                            Ok(id) => drop(ids.insert(id)),
                            Err(error) => {
                                page.truncate(page.floor_char_boundary(LISTED_ADDRESS_BYTES));
                                gaps.push((page, Outcome::Failed, error.into()));
                            }
                        }
                        check_entries(&self.settings, ids.len() + gaps.len())?;
                    }
                }
            }
        }
        Ok(Listing { items: ids.into_iter().map(|id| Item { id, state: None }).collect(), gaps })
    }

    pub async fn read(
        &self,
        item: &Item,
        stored: Option<Stored<'_>>,
        stage: &mut Stage,
    ) -> Result<Reading> {
        let url = Url::parse(&item.id).map_err(Error::internal)?;
        let conditions = stored.map(|stored| conditions(stored.stamp)).unwrap_or_default();
        let mut response = self.get(url.clone(), conditions).await?;
        match (response.status(), stored) {
            (StatusCode::OK, _) => {}
            (StatusCode::NOT_MODIFIED, Some(stored)) => {
                return Ok(Reading::Read { stamp: stored.stamp.into(), content: None });
            }
            (status @ (StatusCode::NOT_FOUND | StatusCode::GONE), _) => {
                return Ok(Reading::Gone(refused(status)));
            }
            (status, _) => return Err(refused(status)),
        }
        check_size(&self.settings, response.content_length().unwrap_or_default())?;
        let stamp = format!("{}\n{}", header(&response, ETAG), header(&response, LAST_MODIFIED));
        let file_name = file_name(&url, header(&response, CONTENT_TYPE));
        // The client takes the header away from what it unpacks.
        if let packing @ ("zstd" | "compress" | "dcb" | "dcz") = header(&response, CONTENT_ENCODING)
        {
            return Err(Code::SourceUnavailable.because(format!(
                "the server packs it with `{packing}` unasked; let it send gzip, deflate or br"
            )));
        }
        let file = match legacy_charset(header(&response, CONTENT_TYPE)) {
            Some(charset) => {
                let bytes = whole(response, |size| check_size(&self.settings, size as u64)).await?;
                // The mark outranks whatever the page says of its encoding.
                let recode = move || format!("\u{feff}{}", charset.decode(&bytes).0);
                stage.whole(cpu::run(Urgency::Background, recode).await?.as_bytes()).await?
            }
            None => self.staged(&mut response, stage).await?,
        };
        Ok(Reading::of(stamp, file_name, file, stored))
    }

    async fn staged(&self, response: &mut Response, stage: &mut Stage) -> Result<StagedFile> {
        let mut file = StagedFile::default();
        while let Some(piece) = response.chunk().await.map_err(unreachable)? {
            check_size(&self.settings, file.size() + piece.len() as u64)?;
            stage.append(&mut file, &piece).await?;
        }
        Ok(file)
    }

    async fn get(&self, url: Url, headers: HeaderMap) -> Result<Response> {
        let server = url.origin();
        if self.silences.lock().get(&server).is_some_and(|count| *count >= PATIENCE) {
            return Err(Code::SourceUnavailable.because(format!(
                "the server did not deliver {PATIENCE} times in a row; the next run tries again"
            )));
        }
        let response = self.fetcher.get(url, headers).await;
        let is_silent = response.as_ref().is_err_and(|error| error.code == Code::SourceUnavailable);
        let mut silences = self.silences.lock();
        let count = silences.entry(server).or_default();
        *count = if is_silent { *count + 1 } else { 0 };
        response
    }

    async fn fetch_sitemap(&self, url: Url) -> Result<Sitemap> {
        let response = self.fetcher.get(url, HeaderMap::new()).await?;
        if response.status() != StatusCode::OK {
            return Err(refused(response.status()));
        }
        let check =
            |size| if size > sitemap::MAX_BYTES { Err(sitemap::too_large()) } else { Ok(()) };
        let bytes = whole(response, check).await?;
        cpu::run(Urgency::Background, move || sitemap::parse(bytes)).await?
    }
}

async fn whole(
    mut response: Response,
    check_size: impl Fn(usize) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(unreachable)? {
        check_size(bytes.len() + piece.len())?;
        bytes.extend_from_slice(&piece);
    }
    Ok(bytes)
}

/// The encoding of a text that is not in UTF-8. Only the header may say it, so such a text is stored in UTF-8.
fn legacy_charset(content_type: &str) -> Option<&'static Encoding> {
    let media: Mime = content_type.parse().ok()?;
    let is_text = media.type_() == mime::TEXT || media.suffix() == Some(mime::XML);
    let charset =
        Encoding::for_label_no_replacement(media.get_param(mime::CHARSET)?.as_str().as_bytes())?;
    (is_text && charset != UTF_8).then_some(charset)
}

fn page_id(settings: &Settings, address: &str) -> Result<String> {
    let id = String::from(address::parse(&settings.sources, address)?);
    check_id(&id).map(|()| id)
}

fn header(response: &Response, name: HeaderName) -> &str {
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
    let media_type = content_type.split(';').next().unwrap_or_default().trim().to_lowercase();
    let ending = match media_type.as_str() {
        "text/html" | "application/xhtml+xml" => ".html",
        "text/markdown" => ".md",
        "text/csv" => ".csv",
        "application/json" => ".json",
        _ => "",
    };
    if name.to_lowercase().ends_with(ending) { name } else { name + ending }
}

fn refused(status: StatusCode) -> Error {
    Code::SourceUnavailable.because(format!("the server answers {status}"))
}
