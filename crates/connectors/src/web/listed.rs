//! Pages that a source or its sitemap lists. A page's id is its address as listed.

use std::collections::{BTreeSet, HashSet};

use async_trait::async_trait;
use lorebase_catalog::check_id;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Error, Result};
use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::page_item;
use super::pages::{Pages, check_is_whole};
use super::sitemap::{self, Sitemap};
use crate::context::check_entries;
use crate::net::{address, whole};
use crate::tree::is_part;
use crate::{Connector, Context, Download, Fetched, GapKind, Item, Listed, Listing, Stored};

const MAX_SITEMAPS: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WebSource {
    #[serde(default)]
    urls: Vec<String>,
    /// The address of a sitemap, or of an index of sitemaps.
    sitemap: Option<String>,
}

pub struct ListedPages {
    pages: Pages,
    urls: BTreeSet<Url>,
    sitemap: Option<Url>,
}

impl WebSource {
    pub fn first_address(&self) -> Option<&String> {
        self.sitemap.as_ref().or(self.urls.first())
    }

    pub fn lies_within(&self, other: &Self) -> bool {
        is_part(&self.urls, &other.urls)
            && (self.sitemap.is_none() || self.sitemap == other.sitemap)
    }
}

impl ListedPages {
    pub fn open(context: &Context, spec: WebSource) -> Result<Self> {
        let parse = |url: &String| address::parse(&context.settings.sources, url);
        let first = spec.first_address();
        let home =
            parse(first.ok_or_else(|| {
                Code::InvalidRequest.because("give `urls`, a `sitemap`, or both")
            })?)?;
        check_entries(&context.settings, spec.urls.len())?;
        let urls: BTreeSet<_> = spec.urls.iter().map(parse).collect::<Result<_>>()?;
        urls.iter().try_for_each(|url| check_id(url.as_str()))?;
        if context.credentials.iter().next().is_some()
            && urls.iter().any(|url| url.origin() != home.origin())
        {
            return Err(Code::InvalidRequest.because(
                "`credentials` go to one server, so give each server's addresses a source of their own",
            ));
        }
        let pages = Pages::open(context, &home)?;
        Ok(Self { pages, urls, sitemap: spec.sitemap.map(|_| home) })
    }

    async fn fetch_sitemap(&self, url: &Url) -> Result<Sitemap> {
        let response = self.pages.get(url, HeaderMap::new(), &|_| true).await?;
        check_is_whole(&response)?;
        let check =
            |size| if size > sitemap::MAX_BYTES { Err(sitemap::too_large()) } else { Ok(()) };
        let bytes = whole(response, check).await?;
        cpu::run(Urgency::Background, move || sitemap::parse(bytes)).await?
    }
}

#[async_trait]
impl Connector for ListedPages {
    /// Fails if any sitemap does, since the pages that it lists would seem to be gone.
    async fn list(&self, _: Option<&str>, listing: &Listing) -> Result<Listed> {
        let parse = |url: &str| address::parse(&self.pages.settings.sources, url);
        listing.count(self.urls.len())?;
        for url in &self.urls {
            listing.add(page_item(url)).await?;
        }
        let (mut waiting, mut seen) = (Vec::from_iter(self.sitemap.clone()), HashSet::new());
        while let Some(url) = waiting.pop() {
            let name_it = |error: Error| error.code.because(format!("the sitemap {url}: {error}"));
            match self.fetch_sitemap(&url).await.map_err(name_it)? {
                Sitemap::Index(sitemaps) => {
                    for address in sitemaps {
                        let next = parse(&address).map_err(name_it)?;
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
                    listing.count(pages.len())?;
                    for page in pages {
                        match parse(&page) {
                            Ok(url) => listing.add(page_item(&url)).await?,
                            Err(error) => listing.gap(page, GapKind::Failed, error).await?,
                        }
                    }
                }
            }
        }
        Ok(Listed::Whole(None))
    }

    async fn fetch(
        &self,
        item: &Item,
        stored: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        self.pages.fetch(item, stored, download).await
    }
}
