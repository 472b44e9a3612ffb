//! The pages, blog posts and attachments of Confluence spaces.
//!
//! Cloud and Data Center both have the search of the first REST API, so all content is asked for through that.

mod rights;
mod space;

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;
use lorebase_common::error::{Code, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use utoipa::ToSchema;

use crate::context::check_name;
use crate::credentials::{denied, secret_header};
use crate::item::{date_of, path_part};
use crate::net::{Api, Dialect, Refusal, SignIn, malformed};
use crate::people::People;
use crate::{Connector, Context, Download, Fetched, Item, Listed, Listing, Rights, Stored};
use rights::Restrictions;

const PAGE_DETAILS: &str =
    "version,ancestors,restrictions.read.restrictions.user,restrictions.read.restrictions.group";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConfluenceSource {
    /// Such as `https://example.atlassian.net/wiki`.
    pub url: String,
    /// The keys of the spaces.
    spaces: Vec<String>,
    /// Those of them whose own permissions are not read, since all members of the base may view them.
    #[serde(default)]
    open_spaces: Vec<String>,
    #[serde(default = "crate::place::yes")]
    attachments: bool,
    /// From a user's name, mail address or account id there, or a group's name, to `user:NAME` or `group:NAME` here.
    #[serde(default)]
    people: BTreeMap<String, String>,
}

pub struct Confluence {
    source_name: String,
    api: Api,
    is_cloud: bool,
    people: People,
    spec: ConfluenceSource,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    results: Vec<T>,
    total_size: Option<u64>,
    #[serde(rename = "_links")]
    links: Links,
}

#[derive(Default, Deserialize)]
struct Links {
    next: Option<String>,
    webui: Option<String>,
    download: Option<String>,
}

#[derive(Deserialize)]
struct Content {
    id: String,
    title: String,
    version: Version,
    /// `None` if the server left them out, which is not the same as none.
    ancestors: Option<Vec<Reference>>,
    container: Option<Reference>,
    #[serde(default)]
    restrictions: Value,
    #[serde(default)]
    extensions: Value,
    #[serde(default)]
    body: Value,
    #[serde(default, rename = "_links")]
    links: Links,
}

#[derive(Deserialize)]
struct Version {
    number: u64,
    when: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    /// A space's is a number.
    id: Value,
}

/// Goes through the pages of one list.
struct Pager {
    next: Option<Url>,
    is_later: bool,
    total: Option<u64>,
}

impl Confluence {
    pub fn open(context: &Context, spec: ConfluenceSource) -> Result<Self> {
        let given = &context.credentials;
        given.expect(&[&["email", "token"], &["token"], &["user", "password"]])?;
        if spec.spaces.is_empty() {
            return Err(Code::InvalidRequest.because("give the keys of some `spaces`"));
        }
        spec.spaces.iter().try_for_each(|key| check_name("spaces", key, "~:._@-"))?;
        let header = given.basic("email", "token").or(given.basic("user", "password"));
        let header = secret_header(&header.or(given.bearer("token")).unwrap_or_default())?;
        let mut api = Api::new(context, &spec.url, Dialect::default(), SignIn::Header(header))?;
        let is_cloud = given.get("email").is_some();
        if is_cloud && api.base.path() == "/" {
            api.base.set_path("/wiki");
        }
        let people = People::new(&spec.people)?;
        Ok(Self { source_name: context.name.clone(), api, is_cloud, people, spec })
    }

    /// A site that lets strangers read answers a dead token with the public pages alone.
    async fn check_is_signed_in(&self) -> Result<()> {
        match self.api.get::<Value>(self.api.url("rest/api/user/current", &[], &[])).await {
            Ok(user) if user["type"] == "known" => Ok(()),
            Ok(_) => Err(denied("Confluence takes the source for an anonymous visitor")),
            Err(refusal) if refusal.status.is_some_and(|status| status == 403) => {
                Err(denied(refusal))
            }
            Err(refusal) => Err(refusal.into()),
        }
    }

    fn search(&self, query: &str, expand: &str) -> Url {
        let query = [("cql", query), ("expand", expand), ("limit", "100")];
        self.api.url("rest/api/content/search", &[], &query)
    }

    async fn list_space(
        &self,
        space: &str,
        restrictions: &mut Restrictions<'_>,
        listing: &Listing,
    ) -> Result<()> {
        let of_type = |types| format!("space = \"{space}\" and type in ({types}) order by created");
        let viewers = self.viewers_of(space).await?;
        let mut pages: HashMap<String, Rights> = HashMap::new();
        let mut pager = Pager::new(self.search(&of_type("page, blogpost"), PAGE_DETAILS));
        while let Some(found) = pager.next::<Content>(&self.api, listing).await? {
            for page in found {
                check_name("id", &page.id, "-")
                    .map_err(|_| malformed("a page has a strange id"))?;
                let rights = restrictions.rights_of(&page, viewers.as_ref(), listing).await?;
                pages.insert(page.id.clone(), rights.clone());
                let item = self.item(space, &page.id, &page, rights);
                listing.add(Item { title: Some(page.title), handle: page.id, ..item }).await?;
            }
        }
        if pages.is_empty() {
            return Err(Code::SourceUnavailable.because(format!(
                "the space `{space}` shows no page; check its key, and that the source's account may read it"
            )));
        }
        let attachments = self.search(&of_type("attachment"), "version,container");
        let mut pager = Pager::new(attachments);
        while self.spec.attachments
            && let Some(found) = pager.next::<Content>(&self.api, listing).await?
        {
            for file in found {
                let container = file.container.as_ref();
                let page =
                    container.ok_or_else(|| malformed("an attachment has no page"))?.id.as_str();
                // Others belong to drafts, or to the space itself.
                let Some((page, rights)) = page.and_then(|page| pages.get_key_value(page)) else {
                    continue;
                };
                let path = format!("{page}/{}", path_part(&file.title));
                let item = self.item(space, &path, &file, rights.clone());
                let (handle, size) =
                    (self.download_address(page, &file), file.extensions["fileSize"].as_u64());
                listing.add(Item { handle, size, ..item }).await?;
            }
        }
        Ok(())
    }

    fn item(&self, space: &str, path: &str, content: &Content, rights: Rights) -> Item {
        let mut item = Item {
            id: format!("{}/{space}/{path}", self.source_name),
            stamp: Some(format!("{} {}", content.id, content.version.number)),
            date: content.version.when.as_deref().and_then(date_of),
            link: content.links.webui.as_deref().map(|path| self.address_of(path)),
            rights,
            ..Item::default()
        };
        item.metadata.0.insert("space".into(), space.into());
        item
    }

    fn download_address(&self, page: &str, file: &Content) -> String {
        match &file.links.download {
            // Cloud takes no token at the address that it gives.
            Some(path) if !self.is_cloud => self.address_of(path),
            _ => {
                let path = "rest/api/content/{}/child/attachment/{}/download";
                self.api.url(path, &[page, &file.id], &[]).into()
            }
        }
    }

    fn address_of(&self, path: &str) -> String {
        format!("{}/{}", self.api.base.as_str().trim_end_matches('/'), path.trim_start_matches('/'))
    }
}

#[async_trait]
impl Connector for Confluence {
    /// Always whole, since a restriction changes without a trace in any date or version.
    async fn list(&self, _: Option<&str>, listing: &Listing) -> Result<Listed> {
        self.check_is_signed_in().await?;
        let mut restrictions = Restrictions::new(&self.api, &self.people);
        for space in &self.spec.spaces {
            self.list_space(space, &mut restrictions, listing).await?;
        }
        // The token may have run out on the way.
        self.check_is_signed_in().await?;
        Ok(Listed::Whole(None))
    }

    async fn fetch(
        &self,
        item: &Item,
        _: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        // An attachment's handle is its address, and a page's is its id.
        if let Ok(url) = Url::parse(&item.handle) {
            return self.api.download(url, &item.id, download).await;
        }
        let search = self.search(&format!("id = {}", item.handle), "version,body.export_view");
        let found: Page<Content> = self.api.get(search).await?;
        let page = found.results.first().filter(|page| page.id == item.handle);
        let body = page.and_then(|page| page.body["export_view"]["value"].as_str());
        let (page, body) = page.zip(body).ok_or_else(|| malformed("it lacks the page's text"))?;
        // As a heading, the title also gives a page that only holds others something to be found by.
        let title = page.title.replace('&', "&amp;").replace('<', "&lt;");
        let html =
            format!("<!DOCTYPE html><meta charset=utf-8><main><h1>{title}</h1>{body}</main>");
        download.write(html.as_bytes()).await?;
        Ok(Fetched::named(&format!("{}.html", path_part(&page.title))))
    }
}

impl Pager {
    fn new(first: Url) -> Self {
        Self { next: Some(first), is_later: false, total: None }
    }

    async fn next<T: DeserializeOwned + Send + 'static>(
        &mut self,
        api: &Api,
        listing: &Listing,
    ) -> Result<Option<Vec<T>>, Refusal> {
        let Some(mut url) = self.next.take() else { return Ok(None) };
        let page = api.page(url.clone(), |page: &Page<T>| page.results.is_empty()).await?;
        listing.page(page.results.len(), self.is_later || page.links.next.is_some()).await?;
        // Data Center counts from the start, so a deletion moves an entry to a page that has been read.
        if page.total_size.zip(self.total).is_some_and(|(now, before)| now < before) {
            listing.doubt("the server's list changed while it was read").await?;
        }
        if let Some(next) = &page.links.next {
            // Its path differs between Cloud and Data Center, and only its query is new.
            let (_, query) =
                next.split_once('?').ok_or_else(|| malformed("a link has no query"))?;
            url.set_query(Some(query));
            self.next = Some(url);
        }
        (self.is_later, self.total) = (true, page.total_size);
        Ok(Some(page.results))
    }
}
