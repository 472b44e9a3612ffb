//! What a run would remove, and the guards that stop it.

use std::collections::HashSet;

use lorebase_catalog::SyncedFile;
use lorebase_common::error::{Code, Result};
use lorebase_connectors::{Connector, Item};

use super::is_fault_of_source;
use super::plan::{Plan, Records};

pub struct Removals {
    pub gone: Vec<(String, SyncedFile)>,
    /// How many documents the source had before the run.
    documents: usize,
}

impl Removals {
    /// The records that are neither listed nor in a gap.
    pub async fn find(records: Records<'_>, plan: &Plan) -> Result<Self> {
        let gaps: HashSet<&str> = plan.gaps.iter().map(|gap| gap.id.as_str()).collect();
        let is_in_gap = |id: &str| {
            gaps.contains(id) || id.match_indices('/').any(|(end, _)| gaps.contains(&id[..end]))
        };
        let (mut gone, mut documents, mut has_records) = (Vec::new(), 0, false);
        let sort = |id: String, record: SyncedFile| {
            has_records = true;
            documents += usize::from(record.document.is_some());
            if !plan.has(&id) && !is_in_gap(&id) {
                gone.push((id, record));
            }
        };
        records.each(sort).await?;
        // `force` does not lift this: it may be meant for another source, while this one is unmounted.
        if plan.listed() == 0 && has_records {
            return Err(Code::SourceUnavailable.because(
                "it is suddenly empty, so nothing was removed; check that it is mounted and may be read, or delete the source",
            ));
        }
        Ok(Self { gone, documents })
    }

    /// Refuses to remove more than half. A file that has only moved does not count as removed.
    pub async fn check(
        &self,
        records: Records<'_>,
        plan: &Plan,
        connector: &dyn Connector,
    ) -> Result<()> {
        let with_document = self.gone.iter().filter(|(_, record)| record.document.is_some());
        let mut lost: Vec<_> = with_document.map(|(_, record)| record).collect();
        if 2 * lost.len() <= self.documents {
            return Ok(());
        }
        let arrived: HashSet<_> =
            plan.new.iter().filter_map(|new| mark_of_item(&new.item)).collect();
        lost.retain(|record| mark_of_record(record).is_none_or(|mark| !arrived.contains(&mark)));

        let mut hashes = HashSet::new();
        let changing: HashSet<&str> =
            plan.known.iter().map(|known| known.item.id.as_str()).collect();
        // An attempt that was cut off may have taken some in under their new names.
        let note = |id: String, record: SyncedFile| {
            let stays = plan.has(&id) && !changing.contains(id.as_str());
            hashes.extend(record.document.filter(|_| stays).map(|document| document.hash));
        };
        records.each(note).await?;
        let sizes: HashSet<_> =
            lost.iter().filter_map(|record| Some(record.document.as_ref()?.size)).collect();
        for new in &plan.new {
            if new.item.size.is_some_and(|size| sizes.contains(&size)) {
                match connector.hash(&new.item).await {
                    Err(error) if is_fault_of_source(&error) => {}
                    hash => hashes.extend(hash?),
                }
            }
        }
        lost.retain(|record| {
            record.document.as_ref().is_some_and(|own| !hashes.contains(&own.hash))
        });
        if 2 * lost.len() <= self.documents {
            return Ok(());
        }
        Err(Code::NeedsForce.because(format!(
            "this run would remove {} of its {} documents; if that is right, sync with `force`",
            lost.len(),
            self.documents
        )))
    }

    /// Keeps the files that have moved to where they could not be fetched.
    pub fn spare(&mut self, failed: &[&Item]) {
        let failed: HashSet<_> = failed.iter().copied().filter_map(mark_of_item).collect();
        self.gone.retain(|(_, record)| {
            mark_of_record(record).is_none_or(|mark| !failed.contains(&mark))
        });
    }
}

/// What a file keeps when it moves, where its stamp comes from its bytes.
fn mark_of_item(item: &Item) -> Option<(u64, &str)> {
    item.size.zip(item.stamp.as_deref())
}

fn mark_of_record(record: &SyncedFile) -> Option<(u64, &str)> {
    Some((record.document.as_ref()?.size, &record.stamp))
}
