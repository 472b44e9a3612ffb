//! The way from a connector to whoever compares its items. It holds few, so a listing of any length takes little memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lorebase_catalog::check_id;
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Error, Result};
use tokio::sync::mpsc;

use crate::Item;
use crate::context::check_entries;

const WAITING_ENTRIES: usize = 256;
const SHOWN_ID_BYTES: usize = 1_024;
/// A server that promises more for ever must not keep a run for ever.
const MAX_EMPTY_PAGES: usize = 1_000;

#[derive(Clone)]
pub struct Listing {
    settings: Arc<Settings>,
    sender: mpsc::Sender<Entry>,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    entries: AtomicUsize,
    empty_pages: AtomicUsize,
}

pub enum Entry {
    Item(Box<Item>),
    Gap(Gap),
    /// Why the listing may lack items. Nothing is removed on its word.
    Doubt(String),
}

/// What could not be looked into. Documents at or under its id stay as they are.
pub struct Gap {
    pub id: String,
    pub kind: GapKind,
    pub error: Error,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GapKind {
    /// It is left out on purpose.
    Skipped,
    Failed,
}

pub enum Listed {
    /// With the cursor for the next listing, if the connector has a use for one.
    Whole(Option<String>),
    /// Nothing was listed, since all is as it was at the cursor.
    Unchanged,
}

impl Listing {
    /// Once the receiver is dropped, every call fails.
    pub fn new(settings: Arc<Settings>) -> (Self, mpsc::Receiver<Entry>) {
        let (sender, receiver) = mpsc::channel(WAITING_ENTRIES);
        (Self { settings, sender, counts: Arc::default() }, receiver)
    }

    pub(crate) async fn add(&self, item: Item) -> Result<()> {
        match check_id(&item.id) {
            Ok(()) => self.send(Entry::Item(item.into())).await,
            Err(error) => self.gap(item.id, GapKind::Failed, error).await,
        }
    }

    pub(crate) async fn gap(&self, mut id: String, kind: GapKind, error: Error) -> Result<()> {
        id.truncate(id.floor_char_boundary(SHOWN_ID_BYTES));
        self.send(Entry::Gap(Gap { id, kind, error })).await
    }

    pub(crate) async fn doubt(&self, reason: impl Into<String>) -> Result<()> {
        self.send(Entry::Doubt(reason.into())).await
    }

    /// For each page of a server's list. An empty one among several is allowed, but is also how a fault looks.
    pub(crate) async fn page(&self, length: usize, is_one_of_several: bool) -> Result<()> {
        if length > 0 || !is_one_of_several {
            return self.count(length);
        }
        if self.counts.empty_pages.fetch_add(1, Ordering::Relaxed) >= MAX_EMPTY_PAGES {
            return Err(Code::SourceUnavailable
                .because("the server's list goes on and on with empty pages; sync again later"));
        }
        self.doubt("a page of the server's list was empty").await
    }

    /// Counts entries that were looked at, wanted or not, against `sources.max_entries`.
    pub(crate) fn count(&self, entries: usize) -> Result<()> {
        let before = self.counts.entries.fetch_add(entries, Ordering::Relaxed);
        check_entries(&self.settings, before + entries)
    }

    /// The same listing with counts of its own, for a list whose entries are no items.
    pub(crate) fn apart(&self) -> Self {
        Self { counts: Arc::default(), ..self.clone() }
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.sender.is_closed()
    }

    async fn send(&self, entry: Entry) -> Result<()> {
        self.sender.send(entry).await.map_err(|_| Error::internal("the listing was abandoned"))
    }
}
