//! Compares a listing with the catalog's records as it comes. Of an unchanged item it keeps only a hash of the id.

use std::collections::HashSet;

use lorebase_catalog::{BaseSource, Catalog, Details, FileUpdate, Operation, SyncedFile};
use lorebase_common::error::Result;
use lorebase_connectors::{Entry, Gap, Item, Stored};
use tokio::sync::mpsc::Receiver;

/// How many entries are looked up at once.
const PAGE: usize = 256;

/// One source's records, as one run sees them.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub catalog: &'a Catalog,
    pub operation: &'a Operation,
    pub source: &'a BaseSource,
}

/// An item that must be fetched.
pub struct Wanted {
    pub item: Item,
    pub record: Option<SyncedFile>,
}

#[derive(Default)]
pub struct Plan {
    pub new: Vec<Wanted>,
    /// Those with a document that may be out of date.
    pub known: Vec<Wanted>,
    pub unchanged: u64,
    /// Those that an earlier attempt of this job stored.
    pub resumed: Vec<(String, SyncedFile)>,
    /// The ids of those that have been given other readers, and nothing else.
    pub regranted: Vec<String>,
    /// The ids of those whose documents a caller has deleted or replaced.
    pub released: Vec<String>,
    pub closed: u64,
    pub gaps: Vec<Gap>,
    /// Why the listing may lack items.
    pub doubt: Option<String>,
    listed: HashSet<u128>,
}

impl Plan {
    /// Other readers are stored at once, so that no later fault or guard leaves a document open.
    pub async fn compare(records: Records<'_>, mut entries: Receiver<Entry>) -> Result<Self> {
        let (mut plan, mut items) = (Self::default(), Vec::new());
        while let Some(entry) = entries.recv().await {
            match entry {
                Entry::Item(item) if plan.listed.insert(key(&item.id)) => items.push(*item),
                Entry::Item(_) => {}
                Entry::Gap(gap) => plan.gaps.push(gap),
                Entry::Doubt(reason) => plan.doubt = Some(reason),
            }
            if items.len() == PAGE {
                plan.sort(records, std::mem::take(&mut items)).await?;
            }
        }
        plan.sort(records, items).await?;
        Ok(plan)
    }

    /// For a source that says that nothing has changed. `None` if a document must be fetched all the same.
    pub async fn of_no_change(records: Records<'_>) -> Result<Option<Self>> {
        let (mut plan, mut has_retry) = (Self::default(), false);
        let sort = |id, record: SyncedFile| match record.document {
            None => plan.released.push(id),
            Some(_) if stored(&record).is_none() => has_retry = true,
            Some(_) => plan.note_unchanged(id, record),
        };
        records.each(sort).await?;
        Ok((!has_retry).then_some(plan))
    }

    pub fn has(&self, id: &str) -> bool {
        self.listed.contains(&key(id))
    }

    pub fn listed(&self) -> usize {
        self.listed.len()
    }

    async fn sort(&mut self, records: Records<'_>, items: Vec<Item>) -> Result<()> {
        let Records { catalog, operation, source } = records;
        let ids: Vec<_> = items.iter().map(|item| item.id.clone()).collect();
        // Other ids start with their source's name, so only pages can have been another's.
        let prefix = format!("{}/", source.name);
        if ids.iter().any(|id| !id.starts_with(&prefix)) {
            catalog.adopt_kept_files(operation, source, &ids).await?;
        }
        let mut found = catalog.synced_files(operation, source, &ids).await?;
        let mut updates = Vec::new();
        for item in items {
            let details = item.details();
            let is_closed = details.readers.as_ref().is_some_and(|all| all.iter().next().is_none());
            self.closed += u64::from(is_closed);
            match found.remove(&item.id) {
                None => self.new.push(Wanted { item, record: None }),
                Some(SyncedFile { document: None, .. }) => self.released.push(item.id),
                Some(record) => updates.extend(self.sort_known(source, item, details, record)),
            }
        }
        if !updates.is_empty() {
            catalog.update_synced_files(operation, source, updates).await?;
        }
        Ok(())
    }

    /// Returns what can be stored without fetching it.
    fn sort_known(
        &mut self,
        source: &BaseSource,
        item: Item,
        details: Details,
        record: SyncedFile,
    ) -> Option<FileUpdate> {
        let (id, stamp) = (item.id.clone(), record.stamp.clone());
        let is_regranted = details.readers != record.details.readers;
        if stored(&record).is_none() || item.stamp.as_ref() != Some(&stamp) {
            // New readers wait for the new text, which may have been cleared for them.
            let both = details.readers_under(record.details.readers.as_ref());
            let is_regranted = both != record.details.readers;
            let details = Details { readers: both, ..record.details.clone() };
            self.known.push(Wanted { item, record: Some(record) });
            return is_regranted.then_some(FileUpdate { id, stamp, details, content: None });
        }
        let is_recorded = is_recorded(source, &record, &stamp, &details);
        match is_regranted && !record.is_from_this_job {
            true => self.regranted.push(item.id),
            false => self.note_unchanged(item.id, record),
        }
        (!is_recorded).then_some(FileUpdate { id, stamp, details, content: None })
    }

    fn note_unchanged(&mut self, id: String, record: SyncedFile) {
        match record.is_from_this_job {
            true => self.resumed.push((id, record)),
            false => self.unchanged += 1,
        }
    }
}

impl Records<'_> {
    /// In the order of their ids.
    pub async fn each(self, mut visit: impl FnMut(String, SyncedFile)) -> Result<()> {
        let mut after = String::new();
        loop {
            let page = self.catalog.synced_files_after(self.operation, self.source, &after).await?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after.clone_from(last);
            page.into_iter().for_each(|(id, record)| visit(id, record));
        }
    }
}

/// `None` if the item must be read whatever its stamp.
pub fn stored(record: &SyncedFile) -> Option<Stored<'_>> {
    let document = record.document.as_ref()?;
    let is_retried = document.deserves_retry && !record.is_from_this_job;
    (!is_retried).then_some(Stored { stamp: &record.stamp, document })
}

pub fn is_recorded(
    source: &BaseSource,
    record: &SyncedFile,
    stamp: &str,
    details: &Details,
) -> bool {
    record.stamp == stamp
        && record.details == *details
        && record.metadata_edition == source.metadata_edition
}

fn key(id: &str) -> u128 {
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(id.as_bytes()).finalize_xof().fill(&mut bytes);
    u128::from_le_bytes(bytes)
}
