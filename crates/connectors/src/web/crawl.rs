//! A web site, found by following its links. The listing reads each page for its links, and stamps it by its bytes.
//!
//! The cursor names the addresses that led to others. While one of those fails, what lies behind it is unknown, not gone.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Error, Result};
use reqwest::StatusCode;
use reqwest::header::{ETAG, HeaderMap, LAST_MODIFIED};
use serde::{Deserialize, Serialize};
use texting_robots::Robot;
use url::Url;
use utoipa::ToSchema;

use super::outline::Outline;
use super::pages::{Pages, check_is_whole, header, is_html, read_text};
use super::{page_item, sign_in};
use crate::context::check_entries;
use crate::net::{self, Fetcher, Refusal, address};
use crate::{Connector, Context, Download, Fetched, GapKind, Item, Listed, Listing, Stored};

const AGENT: &str = "lorebase";
const VISITS_AT_ONCE: usize = 4;
/// What RFC 9309 asks a crawler to read at least.
const ROBOTS_BYTES: usize = 512_000;
const LONGEST_DELAY: Duration = Duration::from_secs(60);
const MAX_ADDRESS_BYTES: usize = 1_024;
/// Links to these are a site's furniture and downloads, not its documents.
const PASSED_ENDINGS: &[&str] = &[
    "css", "js", "png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "woff", "woff2", "mp3", "mp4",
    "exe", "msi", "dmg", "iso", "apk", "rss", "atom",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SiteSource {
    /// The first page.
    pub start: String,
    /// Only addresses that begin so are followed. The default is the folder of `start`.
    prefix: Option<String>,
    /// How many links away from `start` a page may be.
    #[serde(default = "default_depth")]
    depth: u16,
    /// How many addresses are visited, the nearest first.
    #[serde(default = "default_max_pages")]
    max_pages: usize,
}

fn default_depth() -> u16 {
    5
}

fn default_max_pages() -> usize {
    1_000
}

pub struct Site {
    pages: Pages,
    start: Url,
    prefix: Url,
    spec: SiteSource,
}

/// The addresses that led to others, by short hashes.
struct Hubs {
    before: BTreeSet<String>,
    now: BTreeSet<String>,
    has_lost_one: bool,
}

/// What an address led to.
#[derive(Default)]
struct Visit {
    item: Option<Item>,
    links: Vec<Url>,
}

impl Site {
    pub fn open(context: &Context, spec: SiteSource) -> Result<Self> {
        let parse = |url: &str| address::parse(&context.settings.sources, url);
        let start = parse(&spec.start)?;
        let prefix = match &spec.prefix {
            Some(prefix) => parse(prefix)?,
            None => start.join("./").map_err(Error::internal)?,
        };
        if !start.as_str().starts_with(prefix.as_str()) || spec.max_pages == 0 {
            return Err(Code::InvalidRequest
                .because("`start` must begin with `prefix`, and `max_pages` be at least 1"));
        }
        check_entries(&context.settings, spec.max_pages)?;
        Ok(Self { pages: Pages::open(context, &start)?, start, prefix, spec })
    }

    /// A site that cannot say what it allows is not crawled.
    async fn robots(&self) -> Result<Robot> {
        let url = self.start.join("/robots.txt").map_err(Error::internal)?;
        let mut rules = match self.pages.get(&url, HeaderMap::new(), &|_| true).await {
            Ok(response) => net::reply(response).await?,
            Err(refusal) if refusal.is_final() || refusal.error.code == Code::SourceDenied => {
                Vec::new()
            }
            Err(Refusal { error, .. }) => {
                return Err(Error { detail: format!("{url}: {error}"), ..error });
            }
        };
        rules.truncate(ROBOTS_BYTES);
        let robot = cpu::run(Urgency::Background, move || Robot::new(AGENT, &rules)).await?;
        let robot = robot.map_err(|_| net::malformed("robots.txt has a rule that is too long"))?;
        if let Some(delay) = robot.delay.and_then(|delay| Duration::try_from_secs_f32(delay).ok()) {
            self.pages.slow_down(delay.min(LONGEST_DELAY)).await;
        }
        Ok(robot)
    }

    fn covers(&self, robot: &Robot, url: &Url) -> bool {
        url.as_str().starts_with(self.prefix.as_str())
            && !sign_in::signs_out(url)
            && robot.allowed(url.as_str())
    }

    async fn visit(&self, robot: &Robot, url: &Url) -> Result<Visit, Refusal> {
        let may_follow = |target: &Url| self.covers(robot, target);
        let response = self.pages.get(url, HeaderMap::new(), &may_follow).await?;
        if let Some(mut target) = Fetcher::target_of(&response)? {
            let status = response.status();
            let is_for_good =
                matches!(status, StatusCode::MOVED_PERMANENTLY | StatusCode::PERMANENT_REDIRECT);
            if is_for_good && *url != self.start {
                return Ok(Visit::default());
            }
            target.set_query(None);
            return Err(Code::SourceUnavailable
                .because(format!(
                    "it redirects to {target}, which `prefix` or robots.txt rules out; \
                     start there, or give `credentials` if that is a sign-in page"
                ))
                .into());
        }
        check_is_whole(&response)?;
        let mut here = response.url().clone();
        here.set_fragment(None);
        let mut item = page_item(&here);
        if !is_html(&response) {
            let validators = [ETAG, LAST_MODIFIED].map(|name| header(&response, name));
            item.stamp = (validators != ["", ""]).then(|| validators.join("\n"));
            return Ok(Visit { item: Some(item), links: Vec::new() });
        }
        let (bytes, outline) = read_text(url, response, net::check_reply_size).await?;
        let read = move || {
            (item.stamp, item.size) =
                (Some(blake3::hash(&bytes).to_string()), Some(bytes.len() as u64));
            Visit {
                links: links(&here, &outline),
                item: (!outline.forbids_indexing).then_some(item),
            }
        };
        Ok(cpu::run(Urgency::Background, read).await?)
    }

    /// Returns the links of the page at `url`.
    async fn note(
        &self,
        url: &Url,
        visit: Result<Visit, Refusal>,
        hubs: &mut Hubs,
        listing: &Listing,
    ) -> Result<Vec<Url>> {
        let key = blake3::hash(url.as_str().as_bytes()).to_hex()[..16].to_owned();
        match visit {
            Ok(Visit { item, links }) => {
                let has_moved = item.as_ref().is_some_and(|item| item.id != url.as_str());
                hubs.now.extend((has_moved || !links.is_empty()).then_some(key));
                if let Some(item) = item {
                    listing.add(item).await?;
                }
                return Ok(links);
            }
            Err(refusal) if *url == self.start || refusal.error.retry_after.is_some() => {
                return Err(refusal.error);
            }
            Err(refusal) if refusal.is_missing() => {}
            // The site's own link to its sign-in page.
            Err(Refusal { error, .. })
                if error.code == Code::SourceDenied && sign_in::is_named_sign_in(url) => {}
            Err(refusal) => {
                if hubs.before.contains(&key) {
                    hubs.has_lost_one = true;
                    listing.doubt(format!("{url} could not be read for its links")).await?;
                }
                listing.gap(url.to_string(), GapKind::Failed, refusal.error).await?;
            }
        }
        Ok(Vec::new())
    }
}

#[async_trait]
impl Connector for Site {
    async fn list(&self, cursor: Option<&str>, listing: &Listing) -> Result<Listed> {
        let robot = self.robots().await?;
        if !robot.allowed(self.start.as_str()) {
            return Err(Code::SourceUnavailable.because(format!(
                "the site's robots.txt forbids `start`; allow the agent `{AGENT}` there"
            )));
        }
        let (mut level, mut seen) = (vec![self.start.clone()], HashSet::from([self.start.clone()]));
        let before = cursor.unwrap_or_default().split(' ').map(String::from).collect();
        let mut hubs = Hubs { before, now: BTreeSet::new(), has_lost_one: false };
        let mut first_beyond = None;
        for depth in 0..=self.spec.depth {
            let (urls, robot) = (std::mem::take(&mut level), &robot);
            let visit = |url: Url| async move { (self.visit(robot, &url).await, url) };
            // In order, so that the limit cuts an unchanged site at the same place.
            let mut visits = stream::iter(urls).map(visit).buffered(VISITS_AT_ONCE);
            while let Some((visit, url)) = visits.next().await {
                for link in self.note(&url, visit, &mut hubs, listing).await? {
                    tokio::task::consume_budget().await;
                    if depth == self.spec.depth
                        || seen.contains(&link)
                        || !self.covers(robot, &link)
                    {
                        continue;
                    }
                    if seen.len() == self.spec.max_pages {
                        first_beyond.get_or_insert(link);
                        break;
                    }
                    seen.insert(link.clone());
                    level.push(link);
                }
            }
        }
        if let Some(url) = first_beyond {
            let error = Code::LimitExceeded
                .because("the crawl stopped before this page; raise `max_pages` to take in more");
            listing.gap(url.into(), GapKind::Skipped, error).await?;
        }
        if hubs.has_lost_one {
            hubs.now.append(&mut hubs.before);
        }
        Ok(Listed::Whole(Some(Vec::from_iter(hubs.now).join(" "))))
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

fn links(page: &Url, outline: &Outline) -> Vec<Url> {
    let base = outline.base.as_ref().and_then(|base| page.join(base).ok());
    let base = base.as_ref().unwrap_or(page);
    let follow = |link: &String| {
        let mut url = base.join(link).ok()?;
        url.set_fragment(None);
        let ending = url.path().rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
        let is_passed = ending.is_some_and(|ending| PASSED_ENDINGS.contains(&ending.as_str()));
        (!is_passed && url.as_str().len() <= MAX_ADDRESS_BYTES).then_some(url)
    };
    outline.links.iter().filter_map(follow).collect()
}
