//! Compares a listing with the catalog's records, and stops a run that would remove too much.

use std::collections::{HashMap, HashSet};

use lorebase_catalog::{BaseSource, SyncedDocument, SyncedFile};
use lorebase_common::error::{Code, Result};

use super::is_fault_of_source;
use super::origin::{Gap, Item, Origin, Stored};

pub type Records = HashMap<String, SyncedFile>;

#[derive(Default)]
pub struct Plan<'a> {
    pub new: Vec<&'a Item>,
    /// Those with a document that may be out of date.
    pub known: Vec<&'a Item>,
    pub unchanged: Vec<&'a Item>,
    /// Those whose documents a caller has deleted or replaced.
    pub released: Vec<&'a Item>,
    /// The ids of the records that are no longer listed.
    pub gone: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(source: &BaseSource, items: &'a [Item], gaps: &[Gap], records: &Records) -> Self {
        let mut plan = Self::default();
        for item in items {
            let group = match records.get(&item.id) {
                None => &mut plan.new,
                Some(SyncedFile { document: None, .. }) => &mut plan.released,
                Some(record) if is_current(source, item, record) => &mut plan.unchanged,
                Some(_) => &mut plan.known,
            };
            group.push(item);
        }
        let listed: HashSet<&str> = items.iter().map(|item| item.id.as_str()).collect();
        let gaps: HashSet<&str> = gaps.iter().map(|(id, ..)| id.as_str()).collect();
        let is_in_gap = |id: &str| {
            gaps.contains(id) || id.match_indices('/').any(|(end, _)| gaps.contains(&id[..end]))
        };
        let gone = records.keys().filter(|id| !listed.contains(id.as_str()) && !is_in_gap(id));
        plan.gone = gone.cloned().collect();
        plan.gone.sort();
        plan
    }

    /// A file that has only moved does not count as removed.
    pub async fn check_removals(&self, origin: &Origin, records: &Records) -> Result<()> {
        let document = |id: &String| records.get(id)?.document.as_ref();
        let total = records.values().filter(|record| record.document.is_some()).count();
        let mut lost: Vec<&SyncedDocument> = self.gone.iter().filter_map(document).collect();
        if let (true, Origin::Folder(folder)) = (2 * lost.len() > total, origin) {
            let sizes: HashSet<u64> = lost.iter().map(|document| document.size).collect();
            // An attempt that was cut off may have taken some in under their new names.
            let stored = self.unchanged.iter().filter_map(|item| document(&item.id));
            let mut hashes: HashSet<_> = stored.map(|document| document.hash.clone()).collect();
            for item in &self.new {
                if item.state.as_ref().is_some_and(|state| sizes.contains(&state.size)) {
                    match folder.hash(item).await {
                        Err(error) if is_fault_of_source(&error) => {}
                        hash => drop(hashes.insert(hash?)),
                    }
                }
            }
            lost.retain(|document| !hashes.contains(&document.hash));
        }
        if 2 * lost.len() <= total {
            return Ok(());
        }
        Err(Code::NeedsForce.because(format!(
            "this run would remove {} of its {total} documents; if that is right, sync with `force`",
            lost.len()
        )))
    }
}

/// `None` if the item must be read whatever its stamp.
pub fn stored(record: &SyncedFile) -> Option<Stored<'_>> {
    let document = record.document.as_ref()?;
    let is_retried = document.deserves_retry && !record.is_from_this_job;
    (!is_retried).then_some(Stored { stamp: &record.stamp, document })
}

fn is_current(source: &BaseSource, item: &Item, record: &SyncedFile) -> bool {
    record.metadata_edition == source.metadata_edition
        && stored(record).is_some()
        && item.state.as_ref().is_some_and(|state| state.stamp == record.stamp)
}
