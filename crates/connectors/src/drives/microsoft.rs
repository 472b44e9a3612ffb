//! A folder of a OneDrive for work, or of a SharePoint library, through Microsoft Graph.

use async_trait::async_trait;
use lorebase_common::error::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::context::check_name;
use crate::item::{date_of, path_part};
use crate::net::{Api, Dialect, SignIn, address, below, form, malformed};
use crate::tree::{FileChoice, Tree};
use crate::{Connector, Context, Download, Fetched, Item, Listed, Listing, Stored};

const FIELDS: &str = "id,name,size,file,folder,cTag,eTag,webUrl,lastModifiedDateTime";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OneDriveSource {
    /// The id or the domain of the organisation.
    tenant: String,
    /// The id of the drive or library.
    drive: String,
    /// A path in it.
    #[serde(default)]
    folder: String,
    /// Graph's address, for a national cloud.
    #[serde(default = "graph")]
    pub url: String,
    #[serde(default = "microsoft_login")]
    pub login_url: String,
    #[serde(flatten)]
    pub files: FileChoice,
}

fn graph() -> String {
    "https://graph.microsoft.com".into()
}

fn microsoft_login() -> String {
    "https://login.microsoftonline.com".into()
}

pub struct OneDrive {
    api: Api,
    tree: Tree,
    spec: OneDriveSource,
}

#[derive(Deserialize)]
struct Page {
    value: Vec<DriveItem>,
    #[serde(rename = "@odata.nextLink")]
    next: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DriveItem {
    id: String,
    name: String,
    size: Option<u64>,
    file: Option<IgnoredAny>,
    folder: Option<IgnoredAny>,
    /// Of the bytes alone.
    c_tag: Option<String>,
    e_tag: Option<String>,
    web_url: Option<String>,
    last_modified_date_time: Option<String>,
}

impl OneDrive {
    pub fn open(context: &Context, spec: OneDriveSource) -> Result<Self> {
        let given = context.credentials.clone();
        given.expect(&[&["client_id", "client_secret"]])?;
        check_name("tenant", &spec.tenant, ".-")?;
        check_name("drive", &spec.drive, "!_-")?;
        let login = address::parse(&context.settings.sources, &spec.login_url)?;
        let login = below(&login, [&spec.tenant, "oauth2", "v2.0", "token"]);
        let scope = format!("{}/.default", spec.url.trim_end_matches('/'));
        let request = move || {
            let own = [("grant_type", "client_credentials"), ("scope", &scope)];
            Ok(form(&login, &given.iter().chain(own).collect::<Vec<_>>()))
        };
        let api =
            Api::new(context, &spec.url, Dialect::default(), SignIn::Token(Box::new(request)))?;
        Ok(Self { api, tree: Tree::new(context, &spec.files)?, spec })
    }

    async fn top(&self) -> Result<String> {
        let mut url = self.api.url("v1.0/drives/{}", &[&self.spec.drive], &[]);
        url = match self.spec.folder.trim_matches('/') {
            "" => below(&url, ["root"]),
            path => below(&url, ["root:"].into_iter().chain(path.split('/'))),
        };
        Ok(self.api.get::<DriveItem>(url).await?.id)
    }
}

#[async_trait]
impl Connector for OneDrive {
    async fn list(&self, _: Option<&str>, listing: &Listing) -> Result<Listed> {
        let children = |id: &str| {
            let path = "v1.0/drives/{}/items/{}/children";
            self.api.url(path, &[&self.spec.drive, id], &[("$select", FIELDS), ("$top", "200")])
        };
        let mut waiting = vec![(children(&self.top().await?), String::new(), false)];
        while let Some((url, folder, is_later)) = waiting.pop() {
            let Page { value, next } =
                self.api.page(url, |page: &Page| page.value.is_empty()).await?;
            listing.page(value.len(), is_later || next.is_some()).await?;
            for entry in value {
                let path = format!("{folder}{}", path_part(&entry.name));
                if entry.folder.is_some() && self.tree.wants_folder(&path) {
                    waiting.push((children(&entry.id), path + "/", false));
                } else if entry.file.is_some() && self.tree.wants_file(&path) {
                    let stamp = entry.c_tag.or(entry.e_tag);
                    let item = Item {
                        stamp: Some(stamp.ok_or_else(|| malformed("a file has no tag"))?),
                        handle: entry.id,
                        size: entry.size,
                        date: entry.last_modified_date_time.as_deref().and_then(date_of),
                        ..self.tree.item(&path, entry.web_url)
                    };
                    listing.add(item).await?;
                }
            }
            if let Some(next) = next {
                waiting.push((Url::parse(&next).map_err(malformed)?, folder, true));
            }
        }
        Ok(Listed::Whole(None))
    }

    async fn fetch(
        &self,
        item: &Item,
        _: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        let path = "v1.0/drives/{}/items/{}/content";
        let url = self.api.url(path, &[&self.spec.drive, &item.handle], &[]);
        self.api.download(url, &item.id, download).await
    }
}
