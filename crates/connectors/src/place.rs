//! Every type of source. Their fields are a stored format.

use std::sync::Arc;

use lorebase_catalog::BaseSource;
use lorebase_common::error::{Error, Result};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::confluence::{Confluence, ConfluenceSource};
use crate::drives::{GoogleDrive, GoogleDriveSource, OneDrive, OneDriveSource};
use crate::feishu::{Feishu, FeishuSource};
use crate::folder::{Folder, FolderSource};
use crate::git::{Git, GitSource};
use crate::mail::{Mail, MailSource};
use crate::storage::{BucketSource, Provider, Storage, WebdavSource};
use crate::tree::FileChoice;
use crate::web::{ListedPages, Site, SiteSource, WebSource};
use crate::{Connector, Context};

/// Where a source's documents come from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schema(as = SourcePlace)]
pub enum Place {
    Folder(FolderSource),
    Web(WebSource),
    Site(SiteSource),
    S3(BucketSource),
    Oss(BucketSource),
    Cos(BucketSource),
    Webdav(WebdavSource),
    Git(GitSource),
    Imap(MailSource),
    Confluence(ConfluenceSource),
    Feishu(FeishuSource),
    Onedrive(OneDriveSource),
    GoogleDrive(GoogleDriveSource),
}

impl Place {
    pub fn of(source: &BaseSource) -> Result<Self> {
        Self::deserialize(&source.spec.place).map_err(Error::internal)
    }

    /// Refuses a source that could never be synced, and connects to nothing.
    pub async fn open(&self, context: Context) -> Result<Arc<dyn Connector>> {
        let place = self.clone();
        // Opening looks at paths and loads the system's certificates.
        tokio::task::spawn_blocking(move || place.connector(&context.confined())).await?
    }

    fn connector(self, context: &Context) -> Result<Arc<dyn Connector>> {
        Ok(match self {
            Self::Folder(spec) => Arc::new(Folder::open(context, spec)?),
            Self::Web(spec) => Arc::new(ListedPages::open(context, spec)?),
            Self::Site(spec) => Arc::new(Site::open(context, spec)?),
            Self::S3(spec) => Arc::new(Storage::bucket(context, Provider::S3, spec)?),
            Self::Oss(spec) => Arc::new(Storage::bucket(context, Provider::Oss, spec)?),
            Self::Cos(spec) => Arc::new(Storage::bucket(context, Provider::Cos, spec)?),
            Self::Webdav(spec) => Arc::new(Storage::webdav(context, spec)?),
            Self::Git(spec) => Arc::new(Git::open(context, spec)?),
            Self::Imap(spec) => Arc::new(Mail::open(context, spec)?),
            Self::Confluence(spec) => Arc::new(Confluence::open(context, spec)?),
            Self::Feishu(spec) => Arc::new(Feishu::open(context, spec)?),
            Self::Onedrive(spec) => Arc::new(OneDrive::open(context, spec)?),
            Self::GoogleDrive(spec) => Arc::new(GoogleDrive::open(context, spec)?),
        })
    }

    /// Whether it would send credentials only where `other` does.
    pub fn has_servers_of(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.servers() == other.servers()
    }

    fn servers(&self) -> Vec<String> {
        let origin = |address: &String| match Url::parse(address) {
            Ok(url) => url.origin().ascii_serialization(),
            Err(_) => address.clone(),
        };
        match self {
            Self::Folder(_) => Vec::new(),
            Self::Web(spec) => spec.first_address().map(origin).into_iter().collect(),
            Self::Site(SiteSource { start: url, .. })
            | Self::Webdav(WebdavSource { url, .. })
            | Self::Git(GitSource { url, .. })
            | Self::Confluence(ConfluenceSource { url, .. })
            | Self::Feishu(FeishuSource { url, .. }) => vec![origin(url)],
            Self::S3(spec) | Self::Oss(spec) | Self::Cos(spec) => {
                spec.endpoint.iter().map(origin).collect()
            }
            Self::Imap(spec) => vec![spec.server()],
            Self::Onedrive(OneDriveSource { url, login_url, .. })
            | Self::GoogleDrive(GoogleDriveSource { url, login_url, .. }) => {
                vec![origin(url), origin(login_url)]
            }
        }
    }

    /// Whether it takes in nothing that `other` does not.
    pub fn lies_within(&self, other: &Self) -> bool {
        if let (Self::Web(own), Self::Web(other)) = (self, other) {
            return own.lies_within(other);
        }
        let (mut own, mut other) = (self.clone(), other.clone());
        if let (Some(own), Some(other)) = (own.files(), other.files())
            && own.lies_within(other)
        {
            own.clone_from(other);
        }
        own == other
    }

    fn files(&mut self) -> Option<&mut FileChoice> {
        match self {
            Self::Folder(FolderSource { files, .. })
            | Self::S3(BucketSource { files, .. })
            | Self::Oss(BucketSource { files, .. })
            | Self::Cos(BucketSource { files, .. })
            | Self::Webdav(WebdavSource { files, .. })
            | Self::Git(GitSource { files, .. })
            | Self::Onedrive(OneDriveSource { files, .. })
            | Self::GoogleDrive(GoogleDriveSource { files, .. }) => Some(files),
            Self::Web(_)
            | Self::Site(_)
            | Self::Imap(_)
            | Self::Confluence(_)
            | Self::Feishu(_) => None,
        }
    }
}

/// For `serde(default)`.
pub fn yes() -> bool {
    true
}
