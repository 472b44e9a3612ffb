//! What folders and the web have in common: a list of items, and a way to read one.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use lorebase_catalog::{FileContent, Grants, SourceSpec, Stage, StagedFile, SyncedDocument};
use lorebase_common::config::{List, Settings};
use lorebase_common::error::{Code, Error, Result};

use super::folder::Folder;
use super::report::{Outcome, Reason};
use super::web::Web;

pub enum Origin {
    Folder(Arc<Folder>),
    Web(Web),
}

/// A file or a page.
pub struct Item {
    /// Its document's id.
    pub id: String,
    /// `None` for a page, which tells nothing until it is fetched.
    pub state: Option<FileState>,
}

pub struct FileState {
    /// Changes whenever the bytes do.
    pub stamp: String,
    pub size: u64,
    pub touched: SystemTime,
}

#[derive(Default)]
pub struct Listing {
    pub items: Vec<Item>,
    pub gaps: Vec<Gap>,
}

/// What could not be looked into. Documents at or under its id stay as they are.
pub type Gap = (String, Outcome, Reason);

/// What is stored of an item.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub stamp: &'a str,
    pub document: &'a SyncedDocument,
}

pub enum Reading {
    /// Without content if the bytes are the stored ones.
    Read {
        stamp: String,
        content: Option<FileContent>,
    },
    BeingWritten,
    /// The server says that there is no such page.
    Gone(Error),
}

/// Refuses a source that could never be synced, and connects to nothing.
pub async fn check_source(
    settings: &Arc<Settings>,
    name: &str,
    spec: &SourceSpec,
    grants: Option<&Grants>,
) -> Result<()> {
    spec.metadata().check()?;
    Origin::open(settings, name, spec, grants).await.map(drop)
}

impl Origin {
    /// With `grants`, it reaches only the folders and private hosts that are among them.
    pub async fn open(
        settings: &Arc<Settings>,
        name: &str,
        spec: &SourceSpec,
        grants: Option<&Grants>,
    ) -> Result<Self> {
        let (settings, name, spec, grants) =
            (settings.clone(), name.to_owned(), spec.clone(), grants.cloned());
        tokio::task::spawn_blocking(move || {
            let settings =
                grants.map(|grants| confined(&settings, &grants).into()).unwrap_or(settings);
            match spec {
                SourceSpec::Folder { path, include, exclude, .. } => Ok(Self::Folder(
                    Folder::open(settings, name, &path, &include, &exclude)?.into(),
                )),
                SourceSpec::Web { urls, sitemap, .. } => {
                    Web::open(settings, &urls, sitemap.as_deref()).map(Self::Web)
                }
            }
        })
        .await?
    }

    pub async fn list(&self) -> Result<Listing> {
        match self {
            Self::Folder(folder) => folder.list().await,
            Self::Web(web) => web.list().await,
        }
    }

    pub async fn read(
        &self,
        item: &Item,
        stored: Option<Stored<'_>>,
        stage: &mut Stage,
    ) -> Result<Reading> {
        match self {
            Self::Folder(folder) => folder.read(item, stored, stage).await,
            Self::Web(web) => web.read(item, stored, stage).await,
        }
    }
}

impl Reading {
    pub fn of(stamp: String, file_name: String, file: StagedFile, stored: Option<Stored>) -> Self {
        let is_same = stored.is_some_and(|stored| stored.document.has_bytes_of(&file));
        Self::Read { stamp, content: (!is_same).then_some(FileContent { file_name, file }) }
    }
}

/// The settings, with only those roots and hosts that both they and the grants allow. Blocks.
fn confined(settings: &Settings, grants: &Grants) -> Settings {
    let real = |path: &String| Path::new(path).canonicalize().ok();
    let under = |paths: &[String], folders: &[String]| -> Vec<String> {
        let folders: Vec<_> = folders.iter().filter_map(real).collect();
        let is_under = |path: &&String| {
            real(path).is_some_and(|path| folders.iter().any(|folder| path.starts_with(folder)))
        };
        paths.iter().filter(is_under).cloned().collect()
    };
    let (mut confined, roots) = (settings.clone(), &settings.sources.roots.0);
    confined.sources.roots =
        List([under(&grants.folders, roots), under(roots, &grants.folders)].concat());
    let is_granted =
        |host: &String| grants.hosts.iter().any(|granted| granted.eq_ignore_ascii_case(host));
    confined.sources.allowed_hosts.0.retain(is_granted);
    confined
}

pub fn check_size(settings: &Settings, bytes: u64) -> Result<()> {
    if bytes <= settings.limits.file_bytes() {
        return Ok(());
    }
    Err(Code::TooLarge.because(format!(
        "it is over {} MB; leave it out of the source, or raise `limits.file_mb`",
        settings.limits.file_mb
    )))
}

pub fn check_entries(settings: &Settings, entries: usize) -> Result<()> {
    let most = settings.sources.max_entries;
    if entries <= most {
        return Ok(());
    }
    Err(Code::LimitExceeded.because(format!(
        "it has more than {most} entries; split it, or raise `sources.max_entries`"
    )))
}
