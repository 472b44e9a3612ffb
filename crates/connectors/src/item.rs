//! One file, page or mail of a source.

use std::collections::BTreeSet;
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use lorebase_catalog::{Details, Metadata, SyncedDocument};
use lorebase_common::error::Error;

const MAX_LINK_BYTES: usize = 4_000;
const MAX_TITLE_CHARS: usize = 300;

#[derive(Debug, Default)]
pub struct Item {
    /// Its document's id: the source's name and a path, or a web address.
    pub id: String,
    /// What its connector needs to fetch it.
    pub handle: String,
    /// Changes whenever the bytes do. `None` if only fetching it can tell, and then it may turn out to be gone.
    pub stamp: Option<String>,
    pub size: Option<u64>,
    /// When it was last written to, if a writer may still be at work.
    pub touched: Option<SystemTime>,
    /// `None` leaves it to the file.
    pub title: Option<String>,
    pub date: Option<DateTime<Utc>>,
    /// Where people see the original.
    pub link: Option<String>,
    pub metadata: Metadata,
    pub rights: Rights,
}

/// Who may read an item, as far as its source says.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Rights {
    #[default]
    Open,
    /// Principals such as `user:li` and `group:hr`, in lower case.
    Only(BTreeSet<String>),
}

/// What is stored of an item.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub stamp: &'a str,
    pub document: &'a SyncedDocument,
}

pub enum Fetched {
    /// The download is whole. The name's ending tells kinds of text apart.
    File {
        file_name: String,
        /// For an item that was listed without one.
        stamp: Option<String>,
    },
    /// The stored bytes are current.
    Same,
    BeingWritten,
    /// The server says that there is no such item.
    Gone(Error),
}

impl Item {
    /// What its document takes from it beside the bytes.
    pub fn details(&self) -> Details {
        let mut metadata = self.metadata.clone();
        let link = self.link.clone().filter(|link| link.len() <= MAX_LINK_BYTES);
        let date = self.date.map(|date| date.to_rfc3339_opts(SecondsFormat::Secs, true));
        // Not `date`, which would pass a file's last change off as the date of its edition.
        for (key, value) in [("source_url", link), ("source_modified", date)] {
            metadata.0.extend(value.map(|value| (key.into(), value.into())));
        }
        let readers = match &self.rights {
            Rights::Open => None,
            // Too many to store leave it closed.
            Rights::Only(all) => Some(Vec::from_iter(all.clone()).try_into().unwrap_or_default()),
        };
        let title = self.title.as_ref().map(|title| title.chars().take(MAX_TITLE_CHARS).collect());
        Details { title, metadata, readers }
    }
}

impl Rights {
    pub const CLOSED: Self = Self::Only(BTreeSet::new());
}

impl Fetched {
    /// A file that is named by the end of `path`.
    pub(crate) fn named(path: &str) -> Self {
        let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
        Self::File { file_name: name.into(), stamp: None }
    }
}

pub(crate) fn date_of(rfc3339: &str) -> Option<DateTime<Utc>> {
    DateTime::parse_from_rfc3339(rfc3339).ok().map(|date| date.to_utc())
}

/// A name as one part of an id, for services whose names may hold anything.
pub(crate) fn path_part(name: &str) -> String {
    name.replace(|letter: char| letter == '/' || letter.is_control(), "_")
}
