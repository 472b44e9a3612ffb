//! The files at the tip of a branch. The cursor is its commit, and a file's stamp is its blob.

mod program;
mod remote;

use async_trait::async_trait;
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt};
use tokio::sync::OnceCell;
use utoipa::ToSchema;

use crate::context::fetch_limit;
use crate::net::{below, malformed, too_slow};
use crate::tree::{FileChoice, Tree};
use crate::{Connector, Context, Download, Fetched, GapKind, Item, Listed, Listing, Stored};
use program::Workshop;
use remote::Remote;

/// A clone may take as long as this many pages.
const CLONE_PAGES: u32 = 15;
const MAX_LINE_BYTES: u64 = 16_000;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct GitSource {
    /// `https://`, `http://`, or `file://` under one of `sources.roots`.
    pub url: String,
    /// The default is the repository's own.
    branch: Option<String>,
    #[serde(flatten)]
    pub files: FileChoice,
}

pub struct Git {
    remote: Remote,
    branch: Option<String>,
    tree: Tree,
    workshop: OnceCell<Workshop>,
}

impl Git {
    pub fn open(context: &Context, spec: GitSource) -> Result<Self> {
        let is_special = |letter: char| letter.is_control() || " ~^:?*[\\".contains(letter);
        if spec.branch.as_ref().is_some_and(|name| name.is_empty() || name.contains(is_special)) {
            return Err(Code::InvalidRequest.because("`branch` must be the name of a branch"));
        }
        let (remote, tree) = (Remote::new(context, &spec.url)?, Tree::new(context, &spec.files)?);
        Ok(Self { remote, branch: spec.branch, tree, workshop: OnceCell::new() })
    }

    async fn workshop(&self) -> Result<&Workshop> {
        self.workshop.get_or_try_init(|| Workshop::new(&self.remote)).await
    }

    async fn tip(&self, reference: &str) -> Result<String> {
        let mut arguments = vec!["ls-remote"];
        arguments.extend(self.remote.arguments());
        arguments.push(reference);
        let limit = fetch_limit(&self.remote.settings);
        let lines = self.workshop().await?.output(&arguments, limit).await?;
        let mut tips = lines.lines().filter_map(|line| line.split_once('\t'));
        let tip = tips.find(|(_, name)| *name == reference).map(|(commit, _)| commit.to_owned());
        tip.ok_or_else(|| {
            Code::SourceUnavailable
                .because(format!("the repository has no `{reference}`; check `branch`"))
        })
    }

    /// Fetches that one commit, with no history and no work tree, and returns it.
    async fn clone_tip(&self, reference: &str) -> Result<String> {
        let (workshop, limit) = (self.workshop().await?, fetch_limit(&self.remote.settings));
        let mut arguments = vec!["fetch", "--quiet", "--depth=1", "--no-tags"];
        arguments.extend(self.remote.arguments());
        arguments.push(reference);
        tokio::select! {
            fetched = workshop.output(&arguments, limit * CLONE_PAGES) => fetched?,
            error = workshop.outgrow(self.remote.settings.limits.unpacked_mb) => return Err(error),
        };
        Ok(workshop.output(&["rev-parse", "FETCH_HEAD"], limit).await?.trim().into())
    }

    /// A line of `ls-tree`: mode, type, blob and size, then a tab and the path.
    async fn add(&self, line: &[u8], listing: &Listing) -> Result<()> {
        let text = String::from_utf8_lossy(line);
        let (head, path) = text.split_once('\t').ok_or_else(|| malformed("a tree is damaged"))?;
        // Links and submodules have other modes.
        let ["100644" | "100755", _, blob, size] = head.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Ok(());
        };
        if !self.tree.wants_file(path) {
            return Ok(());
        }
        if str::from_utf8(line).is_err() {
            let error = Code::InvalidId.because("its path is not in UTF-8; rename it");
            return listing.gap(self.tree.id(path), GapKind::Failed, error).await;
        }
        // Where GitHub, GitLab and Gitee show a file.
        let branch = self.branch.as_deref().unwrap_or("HEAD");
        let parts = ["blob"].into_iter().chain(branch.split('/')).chain(path.split('/'));
        let link = self.remote.site().map(|site| below(&site, parts).into());
        let item = self.tree.item(path, link);
        listing.add(Item { stamp: Some(blob.into()), size: size.parse().ok(), ..item }).await
    }
}

#[async_trait]
impl Connector for Git {
    async fn list(&self, cursor: Option<&str>, listing: &Listing) -> Result<Listed> {
        let reference =
            self.branch.as_ref().map_or("HEAD".into(), |name| format!("refs/heads/{name}"));
        if cursor == Some(&self.tip(&reference).await?) {
            return Ok(Listed::Unchanged);
        }
        let commit = self.clone_tip(&reference).await?;
        let mut git = self.workshop().await?.start(&["ls-tree", "-r", "-l", "-z", &commit])?;
        let mut line = Vec::new();
        while (&mut git.out).take(MAX_LINE_BYTES).read_until(0, &mut line).await? > 0 {
            listing.count(1)?;
            let whole = line.strip_suffix(&[0]).ok_or_else(|| malformed("a path is too long"))?;
            self.add(whole, listing).await?;
            line.clear();
        }
        git.finish().await?;
        Ok(Listed::Whole(Some(commit)))
    }

    async fn fetch(
        &self,
        item: &Item,
        _: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        let blob = item.stamp.as_deref().ok_or_else(|| Error::internal("a file has no blob"))?;
        let mut git = self.workshop().await?.start(&["cat-file", "blob", blob])?;
        loop {
            let piece =
                tokio::time::timeout(fetch_limit(&self.remote.settings), git.out.fill_buf());
            let piece = piece.await.map_err(|_| too_slow())??;
            if piece.is_empty() {
                break;
            }
            if download.size() == 0 && piece.starts_with(LFS_POINTER) {
                return Err(Code::SourceUnavailable.because(
                    "it is kept in Git LFS, which is not read; exclude it, or follow a checkout as a folder",
                ));
            }
            let length = piece.len();
            download.write(piece).await?;
            git.out.consume(length);
        }
        git.finish().await?;
        Ok(Fetched::named(&item.handle))
    }
}
