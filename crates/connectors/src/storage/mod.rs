//! Buckets and WebDAV, through OpenDAL.

mod bucket;
mod list_page;
mod transport;
mod webdav;

use std::time::SystemTime;

use async_trait::async_trait;
use futures::TryStreamExt;
use lorebase_common::error::{Code, Error, Result};
use opendal::{Builder, Metadata, Operator};
use url::Url;

pub use bucket::{BucketSource, Provider};
use transport::Transport;
pub use webdav::WebdavSource;

use crate::net::{Refusal, below, malformed};
use crate::tree::{FileChoice, Tree};
use crate::{Connector, Context, Download, Fetched, GapKind, Item, Listed, Listing, Stored};

pub struct Storage {
    /// Its root is the server's or the bucket's own, since OpenDAL panics at a listed path outside another.
    operator: Operator,
    transport: Transport,
    tree: Tree,
    /// Where the source's folder lies in the operator. Empty, or with a final slash.
    prefix: String,
    /// The address of the operator's root.
    root: Url,
    /// Whether one listing gives all folders.
    is_flat: bool,
}

impl Storage {
    fn new(
        context: &Context,
        service: impl Builder,
        root: Url,
        prefix: &str,
        files: &FileChoice,
    ) -> Result<Self> {
        let prefix = prefix.trim_matches('/');
        if !prefix.is_empty() && (!is_reachable(prefix) || prefix.split('/').any(is_dots)) {
            return Err(Code::InvalidRequest.because(
                "the folder's path cannot hold `..` or `//`, or start or end with a space",
            ));
        }
        let operator = Operator::new(service).map_err(|error| {
            Code::InvalidRequest
                .because(format!("this storage cannot be used: {}", error.message()))
        })?;
        Ok(Self {
            is_flat: operator.info().capability().list_with_recursive,
            operator,
            transport: Transport::new(context, &root)?,
            tree: Tree::new(context, files)?,
            prefix: if prefix.is_empty() { String::new() } else { format!("{prefix}/") },
            root,
        })
    }

    /// Returns the folders in it that are still to be listed.
    async fn list_folder(&self, folder: &str, listing: &Listing) -> Result<Vec<String>, Refusal> {
        let operator = self.transport.carry(&self.operator, Some(listing));
        let whole = format!("{}{folder}", self.prefix);
        let lister = operator.lister_with(&whole).recursive(self.is_flat);
        let (mut lister, mut folders) = (lister.await.map_err(refusal)?, Vec::new());
        while let Some(entry) = lister.try_next().await.map_err(refusal)? {
            // WebDAV may give whole addresses.
            let path = match entry.path().split_once("://") {
                Some(("http" | "https", rest)) if !self.is_flat => {
                    rest.split_once('/').map_or("", |(_, path)| path)
                }
                _ => entry.path(),
            };
            if path.trim_matches('/') == whole.trim_matches('/') {
                continue;
            }
            if !path.starts_with(&whole) {
                return Err(malformed("it lists what lies outside the folder").into());
            }
            let path = &path[self.prefix.len()..];
            match path.strip_suffix('/') {
                Some(bare) if !self.is_flat && self.tree.wants_folder(bare) => {
                    folders.push(path.into());
                }
                None if self.tree.wants_file(path) => {
                    self.add(path, entry.metadata(), listing).await?
                }
                _ => {}
            }
        }
        Ok(folders)
    }

    async fn add(&self, path: &str, file: &Metadata, listing: &Listing) -> Result<()> {
        let whole = format!("{}{path}", self.prefix);
        if !is_reachable(&whole) {
            let error = Code::InvalidId
                .because("its name starts or ends with a space, or holds `//`; rename it");
            return listing.gap(self.tree.id(path), GapKind::Failed, error).await;
        }
        let date = file.last_modified().map(|time| SystemTime::from(time).into());
        let size = file.content_length();
        let stamp = match file.etag().map(|tag| tag.trim_matches('"')) {
            Some(tag) if !tag.is_empty() => format!("{size} {tag}"),
            _ => format!("{size} {}", file.last_modified().unwrap_or_default()),
        };
        let item = self.tree.item(path, Some(below(&self.root, whole.split('/')).into()));
        listing.add(Item { stamp: Some(stamp), size: Some(size), date, ..item }).await
    }
}

#[async_trait]
impl Connector for Storage {
    async fn list(&self, _: Option<&str>, listing: &Listing) -> Result<Listed> {
        let mut folders = self.list_folder("", listing).await?;
        while let Some(folder) = folders.pop() {
            match self.list_folder(&folder, listing).await {
                Err(refusal) if refusal.is_final() => {
                    let id = self.tree.id(folder.trim_end_matches('/'));
                    listing.gap(id, GapKind::Failed, refusal.error).await?;
                }
                more => folders.extend(more?),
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
        let operator = self.transport.carry(&self.operator, None);
        let path = format!("{}{}", self.prefix, item.handle);
        let reader = operator.reader(&path).await.map_err(refusal)?;
        let mut pieces = reader.into_stream(..).await.map_err(refusal)?;
        while let Some(piece) = pieces.try_next().await.map_err(refusal)? {
            download.write(&piece.to_bytes()).await?;
        }
        Ok(Fetched::named(&item.handle))
    }
}

/// OpenDAL tidies a path before it asks for it, and would so read another file.
fn is_reachable(path: &str) -> bool {
    path.trim() == path && !path.starts_with('/') && !path.contains("//")
}

fn is_dots(part: &str) -> bool {
    matches!(part, "." | "..")
}

/// The transport's own refusal, if that is what OpenDAL passes on.
fn refusal(error: opendal::Error) -> Refusal {
    let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<Refusal>());
    cause.cloned().unwrap_or_else(|| malformed(error.message()).into())
}

fn wrap(refusal: impl Into<Refusal>) -> opendal::Error {
    opendal::Error::new(opendal::ErrorKind::Unexpected, "the request failed")
        .set_source(refusal.into())
}

fn invalid(detail: &str) -> Error {
    Code::InvalidRequest.because(detail)
}
