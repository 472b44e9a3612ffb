//! The wiki spaces and drive folders of Feishu and Lark.
//!
//! Only a document's blocks tell of its attachments, so the cursor remembers them for as long as it is not edited.

mod client;
mod export;
mod rights;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use chrono::DateTime;
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::context::{check_name, fetch_limit};
use crate::item::path_part;
use crate::net::{Refusal, malformed, too_slow};
use crate::people::People;
use crate::{Connector, Context, Download, Fetched, GapKind, Item, Listed, Listing, Stored};
use client::Client;
use rights::Sharing;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FeishuSource {
    /// For Lark, `https://open.larksuite.com`.
    #[serde(default = "feishu")]
    pub url: String,
    /// The ids of wiki spaces.
    #[serde(default)]
    spaces: Vec<String>,
    /// The tokens of folders in the drive.
    #[serde(default)]
    folders: Vec<String>,
    #[serde(default = "crate::place::yes")]
    attachments: bool,
    /// From a user's open id or mail address there, or the id of a chat, department or group, to `user:NAME` or `group:NAME` here.
    #[serde(default)]
    people: BTreeMap<String, String>,
}

fn feishu() -> String {
    "https://open.feishu.cn".into()
}

pub struct Feishu {
    source_name: String,
    settings: Arc<Settings>,
    client: Client,
    people: People,
    spec: FeishuSource,
}

/// A node of a wiki, or an entry of a folder.
#[derive(Deserialize)]
struct Node {
    #[serde(alias = "obj_token")]
    token: String,
    #[serde(rename = "type", alias = "obj_type")]
    kind: String,
    #[serde(default, alias = "name")]
    title: String,
    /// Seconds since 1970, as text.
    #[serde(default, alias = "obj_edit_time")]
    modified_time: Value,
    #[serde(alias = "owner_id")]
    owner: Option<String>,
    url: Option<String>,
    node_token: Option<String>,
    node_type: Option<String>,
    #[serde(default)]
    has_child: bool,
}

#[derive(Deserialize)]
struct Block {
    file: Option<Attachment>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Attachment {
    #[serde(default)]
    token: String,
    #[serde(default)]
    name: String,
}

/// By a document's token and its time.
type Attachments = BTreeMap<String, Vec<Attachment>>;

/// One listing.
struct Walk<'a> {
    feishu: &'a Feishu,
    listing: &'a Listing,
    sharing: Sharing<'a>,
    before: Attachments,
    now: Attachments,
}

impl Feishu {
    pub fn open(context: &Context, spec: FeishuSource) -> Result<Self> {
        if spec.spaces.is_empty() && spec.folders.is_empty() {
            return Err(Code::InvalidRequest.because("give `spaces`, `folders`, or both"));
        }
        spec.spaces.iter().try_for_each(|id| check_name("spaces", id, "_-"))?;
        spec.folders.iter().try_for_each(|token| check_name("folders", token, "_-"))?;
        Ok(Self {
            source_name: context.name.clone(),
            settings: context.settings.clone(),
            client: Client::new(context, &spec.url)?,
            people: People::new(&spec.people)?,
            spec,
        })
    }

    /// The service's own host sends a browser on to the company's.
    fn wiki_link(&self, node_token: &str) -> Option<String> {
        let host = self.client.api.base.host_str()?;
        Some(format!("https://{}/wiki/{node_token}", host.strip_prefix("open.")?))
    }
}

impl Walk<'_> {
    /// Goes through a wiki space, or with no `space` through the folder `top`.
    async fn tree(&mut self, space: Option<&str>, top: &str) -> Result<()> {
        let client = &self.feishu.client;
        let (mut waiting, mut seen) = (vec![top.to_owned()], HashSet::new());
        while let Some(parent) = waiting.pop() {
            let url = match space {
                Some(space) => {
                    let query = [("page_size", "50"), ("parent_node_token", &parent)];
                    let query = &query[..if parent.is_empty() { 1 } else { 2 }];
                    client.url("wiki/v2/spaces/{}/nodes", &[space], query)
                }
                None => client.url(
                    "drive/v1/files",
                    &[],
                    &[("page_size", "200"), ("folder_token", &parent)],
                ),
            };
            let nodes: Vec<Node> = client.all(url, self.listing).await?;
            // A wiki leaves out what the app may not see, with no error.
            if let Some(space) = space.filter(|_| nodes.is_empty() && parent == top) {
                self.listing.doubt(format!("the space `{space}` shows nothing to the app")).await?;
            }
            for node in nodes {
                let child = match space {
                    Some(_) => node.node_token.clone().filter(|_| node.has_child),
                    None => Some(node.token.clone()).filter(|_| node.kind == "folder"),
                };
                waiting.extend(child.filter(|child| seen.insert(child.clone())));
                // What a shortcut leads to has its own place and rights.
                let is_shortcut =
                    node.kind == "shortcut" || node.node_type.as_deref() == Some("shortcut");
                if node.kind != "folder" && !is_shortcut {
                    self.add(node).await?;
                }
            }
        }
        Ok(())
    }

    async fn add(&mut self, node: Node) -> Result<()> {
        let id = format!("{}/{}", self.feishu.source_name, path_part(&node.token));
        let file_name = match export::ending_for(&node.kind) {
            Some(ending) => format!("{}.{ending}", path_part(&node.title)),
            None if node.kind == "file" => path_part(&node.title),
            None => {
                let error = Code::UnsupportedMediaType
                    .because(format!("Feishu exports no `{}` such as `{}`", node.kind, node.title));
                return self.listing.gap(id, GapKind::Skipped, error).await;
            }
        };
        let time = &node.modified_time;
        let seconds = time.as_i64().or_else(|| time.as_str()?.parse().ok());
        let seconds = seconds.ok_or_else(|| malformed("a document has no time"))?;
        let wiki_link = || self.feishu.wiki_link(node.node_token.as_deref()?);
        let link = node.url.clone().filter(|url| !url.is_empty()).or_else(wiki_link);
        let rights = self.sharing.rights_of(&node, self.listing).await?;
        let item = |id: String, handle: String, stamp: String| Item {
            id,
            handle,
            stamp: Some(stamp),
            date: DateTime::from_timestamp(seconds, 0),
            link: link.clone(),
            rights: rights.clone(),
            ..Item::default()
        };
        let handle = format!("{}/{}/{file_name}", node.kind, path_part(&node.token));
        let title =
            Some(node.title.clone()).filter(|title| node.kind != "file" && !title.is_empty());
        let edition = format!("{} {seconds}", node.token);
        self.listing.add(Item { title, ..item(id.clone(), handle, edition.clone()) }).await?;
        if node.kind != "docx" || !self.feishu.spec.attachments {
            return Ok(());
        }
        let files = match self.attachments(&node.token, edition).await {
            Err(refusal) if refusal.is_final() => {
                self.listing
                    .gap(format!("{id}/attachments"), GapKind::Failed, refusal.error)
                    .await?;
                self.earlier_attachments(&node.token)
            }
            files => files?,
        };
        for Attachment { token, name } in files {
            let path = format!("{}/{}", path_part(&token), path_part(&name));
            self.listing.add(item(format!("{id}/{path}"), format!("media/{path}"), token)).await?;
        }
        Ok(())
    }

    async fn attachments(
        &mut self,
        token: &str,
        edition: String,
    ) -> Result<Vec<Attachment>, Refusal> {
        let files = match self.before.remove(&edition) {
            Some(files) => files,
            None => {
                let client = &self.feishu.client;
                let url =
                    client.url("docx/v1/documents/{}/blocks", &[token], &[("page_size", "500")]);
                let blocks: Vec<Block> = client.all(url, &self.listing.apart()).await?;
                let files = blocks.into_iter().filter_map(|block| block.file);
                files.filter(|file| !file.token.is_empty()).collect()
            }
        };
        self.now.insert(edition, files.clone());
        Ok(files)
    }

    /// They stay listed, so that their rights follow their document's.
    fn earlier_attachments(&mut self, token: &str) -> Vec<Attachment> {
        let start = format!("{token} ");
        let next = self.before.range(start.clone()..).next();
        let Some((edition, files)) = next.filter(|(edition, _)| edition.starts_with(&start)) else {
            return Vec::new();
        };
        self.now.insert(edition.clone(), files.clone());
        files.clone()
    }
}

#[async_trait]
impl Connector for Feishu {
    /// Always whole, since sharing changes without a trace in any date.
    async fn list(&self, cursor: Option<&str>, listing: &Listing) -> Result<Listed> {
        let before =
            cursor.and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_default();
        let sharing = Sharing::new(&self.client, &self.people);
        let mut walk = Walk { feishu: self, listing, sharing, before, now: Attachments::new() };
        for space in &self.spec.spaces {
            walk.tree(Some(space), "").await?;
        }
        for folder in &self.spec.folders {
            walk.tree(None, folder).await?;
        }
        Ok(Listed::Whole(Some(serde_json::to_string(&walk.now).map_err(Error::internal)?)))
    }

    async fn fetch(
        &self,
        item: &Item,
        _: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        let [kind, token, file_name] = item.handle.splitn(3, '/').collect::<Vec<_>>()[..] else {
            return Err(Error::internal("a document has no handle"));
        };
        let url = match kind {
            "file" => self.client.url("drive/v1/files/{}/download", &[token], &[]),
            "media" => self.client.url("drive/v1/medias/{}/download", &[token], &[]),
            _ => {
                let export = export::run(&self.client, kind, token);
                tokio::time::timeout(fetch_limit(&self.settings), export)
                    .await
                    .map_err(|_| too_slow())??
            }
        };
        self.client.api.download(url, file_name, download).await
    }
}
