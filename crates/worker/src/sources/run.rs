//! One source's part of a run: list, compare, take in, wait, and only then remove.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use lorebase_catalog::{
    BaseSource, DocumentId, FileUpdate, Grants, Operation, OperationProgress, Stage,
};
use lorebase_common::error::{Code, Error, Result};

use super::origin::{Item, Listing, Origin, Reading};
use super::plan::{self, Plan, Records};
use super::report::{Outcome, Reason, SyncReport};
use super::{SyncRequest, is_fault_of_source};
use crate::Worker;

/// How many files share a commit. Each holds up to 1 MiB in memory.
const BATCH: usize = 32;
const READS_AT_ONCE: usize = 4;
/// A sync keeps its base's queue this short, so that a folder does not fill `limits.queued_documents`.
const QUEUE_SHARE: i64 = 512;
const QUEUE_POLL: Duration = Duration::from_millis(200);
const REPORT_INTERVAL: Duration = Duration::from_secs(1);

struct Run<'a> {
    worker: &'a Worker,
    operation: &'a Operation,
    source: &'a BaseSource,
    origin: &'a Origin,
    records: &'a Records,
    report: &'a mut SyncReport,
    /// The documents that have been stored and not yet waited for, by id.
    pending: BTreeMap<String, (DocumentId, Outcome)>,
    /// The pages that had a document, and whose server now denies them.
    gone: Vec<String>,
    delivered: usize,
    first_fault: Option<Error>,
    last_report: Instant,
}

pub async fn follow(
    worker: &Worker,
    operation: &Operation,
    source: &BaseSource,
    grants: &Grants,
    request: SyncRequest,
    report: &mut SyncReport,
) -> Result<()> {
    let grants = source.needs_grant.then_some(grants);
    let origin = Origin::open(&worker.settings, &source.name, &source.spec, grants).await?;
    let listing = origin.list().await?;
    // A folder's ids start with its source's name, so only pages can have been another's.
    if let Origin::Web(_) = origin {
        let ids: Vec<_> = listing.items.iter().map(|item| item.id.clone()).collect();
        worker.catalog.adopt_kept_files(operation, source, &ids).await?;
    }
    if request.restore_deleted {
        worker.catalog.forget_deletions(operation, source).await?;
    }
    let records = worker.catalog.synced_files(operation, source).await?;
    let mut run = Run {
        worker,
        operation,
        source,
        origin: &origin,
        records: &records,
        report,
        pending: BTreeMap::new(),
        gone: Vec::new(),
        delivered: 0,
        first_fault: None,
        last_report: Instant::now(),
    };
    run.follow(listing, request.force).await
}

impl Run<'_> {
    async fn follow(&mut self, Listing { items, gaps }: Listing, force: bool) -> Result<()> {
        let mut plan = Plan::new(self.source, &items, &gaps, self.records);
        for (id, outcome, reason) in gaps {
            self.report.note(&id, outcome, Some(reason));
        }
        // `force` does not lift this: it may be meant for another source, while this one is unmounted.
        if items.is_empty() && !self.records.is_empty() {
            return Err(Code::SourceUnavailable.because(
                "it is suddenly empty, so nothing was removed; check that it is mounted, or delete the source",
            ));
        }
        if !force {
            plan.check_removals(self.origin, self.records).await?;
        }
        self.note_what_needs_no_reading(&mut plan).await?;
        self.let_writers_finish(&plan).await;

        if let Origin::Web(_) = self.origin {
            // Only a request shows that a page is gone, and the check must come before new pages dilute it.
            self.take_in(&plan.known).await?;
            plan.gone.append(&mut self.gone);
            if !force && (self.delivered > 0 || !plan.new.is_empty()) {
                plan.check_removals(self.origin, self.records).await?;
            }
            self.take_in(&plan.new).await?;
            if let Some(fault) = self.first_fault.take().filter(|_| self.delivered == 0) {
                let detail = format!("no page could be fetched, so nothing was removed: {fault}");
                return Err(fault.code.because(detail));
            }
        } else {
            // A moved file finds its vectors for as long as its old name is neither overwritten nor removed.
            self.take_in(&plan.new).await?;
            self.take_in(&plan.known).await?;
        }
        self.remove(&plan.gone).await
    }

    async fn note_what_needs_no_reading(&mut self, plan: &mut Plan<'_>) -> Result<()> {
        for item in &plan.unchanged {
            self.note_unchanged(&item.id);
        }
        let ids: Vec<_> =
            plan.new.iter().chain(&plan.released).map(|item| item.id.clone()).collect();
        let in_use = self.worker.catalog.ids_in_use(self.operation.base_id, &ids).await?;
        for id in &ids {
            if in_use.contains(id) {
                self.skip(id, "document_exists", "an upload or another source has this id");
            } else if self.records.contains_key(id) {
                self.skip(
                    id,
                    "deleted",
                    "its document was deleted; `restore_deleted` brings it back",
                );
            }
        }
        plan.new.retain(|item| !in_use.contains(&item.id));
        Ok(())
    }

    /// A file is read only if it is still as it was listed, so after this it has been left alone long enough.
    async fn let_writers_finish(&self, plan: &Plan<'_>) {
        let files = plan.new.iter().chain(&plan.known).filter_map(|item| item.state.as_ref());
        let Some(touched) = files.map(|file| file.touched).max() else { return };
        let settle = Duration::from_secs(self.worker.settings.sources.settle_seconds.into());
        tokio::time::sleep(settle.saturating_sub(touched.elapsed().unwrap_or_default())).await;
    }

    /// Returns once their documents are ready or have failed.
    async fn take_in(&mut self, items: &[&Item]) -> Result<()> {
        let (mut done, started) = (0, Instant::now());
        while done < items.len() {
            let room = self.room_in_queue().await?;
            let batch = &items[done..items.len().min(done + room)];
            // All reads end before the commit begins, since a paused one may hold the catalog's writer.
            let reads: Vec<_> = batch.iter().map(|item| self.read(item)).collect();
            let readings: Vec<_> = stream::iter(reads).buffered(READS_AT_ONCE).collect().await;
            let (mut updates, mut stages) = (Vec::new(), Vec::new());
            for (item, (reading, stage)) in batch.iter().zip(readings) {
                updates.extend(self.judge(item, reading)?);
                stages.push(stage);
            }
            self.store(updates).await?;
            done += batch.len();
            if self.last_report.elapsed() >= REPORT_INTERVAL {
                self.save(&progress("reading", done, items.len(), started)).await?;
            }
        }
        self.wait_for_pending().await
    }

    async fn room_in_queue(&self) -> Result<usize> {
        let most = i64::from(self.worker.settings.limits.queued_documents).clamp(1, QUEUE_SHARE);
        let wanted = (most / 2).clamp(1, BATCH as i64);
        while self.worker.catalog.count_jobs_of(self.operation.base_id).await? + wanted > most {
            tokio::time::sleep(QUEUE_POLL).await;
        }
        Ok(wanted as usize)
    }

    /// The stage must outlive the commit.
    async fn read(&self, item: &Item) -> (Result<Reading>, Stage) {
        let mut stage = self.worker.catalog.stage();
        let stored = self.records.get(&item.id).and_then(plan::stored);
        (self.origin.read(item, stored, &mut stage).await, stage)
    }

    /// Notes a reading that leaves nothing to store.
    fn judge(&mut self, item: &Item, reading: Result<Reading>) -> Result<Option<FileUpdate>> {
        let (id, record) = (item.id.clone(), self.records.get(&item.id));
        match reading {
            Ok(Reading::Read { stamp, content }) => {
                self.delivered += 1;
                let is_recorded = record.is_some_and(|record| {
                    record.stamp == stamp && record.metadata_edition == self.source.metadata_edition
                });
                if content.is_some() || !is_recorded {
                    return Ok(Some(FileUpdate { id, stamp, content }));
                }
                self.note_unchanged(&id);
            }
            Ok(Reading::BeingWritten) => {
                self.skip(&id, "being_written", "it is still changing; a later run takes it in");
            }
            Ok(Reading::Gone(error)) if record.is_some() => {
                self.first_fault.get_or_insert(error);
                self.gone.push(id);
            }
            Err(error) if !is_fault_of_source(&error) => return Err(error),
            Ok(Reading::Gone(error)) | Err(error) => {
                self.report.note(&id, Outcome::Failed, Some(error.clone().into()));
                self.first_fault.get_or_insert(error);
            }
        }
        Ok(None)
    }

    async fn store(&mut self, updates: Vec<FileUpdate>) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        let files: Vec<_> =
            updates.iter().map(|file| (file.id.clone(), file.content.is_some())).collect();
        let catalog = &self.worker.catalog;
        let documents = catalog.update_synced_files(self.operation, self.source, updates).await?;
        self.worker.notify_queue_changed();
        for ((id, has_new_bytes), document) in files.into_iter().zip(documents) {
            match document {
                None => {
                    self.skip(&id, "document_exists", "a caller has just taken or deleted this id")
                }
                Some(_) if !has_new_bytes => self.note_unchanged(&id),
                Some(row_id) => self.note_stored(&id, row_id, !self.records.contains_key(&id)),
            }
        }
        Ok(())
    }

    async fn wait_for_pending(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let (pending, started) = (std::mem::take(&mut self.pending), Instant::now());
        let mut row_ids: Vec<DocumentId> = pending.values().map(|(row_id, _)| *row_id).collect();
        row_ids.sort_unstable();
        let total = row_ids.len();
        for (number, batch) in row_ids.chunks(BATCH).enumerate() {
            if number == 0 || self.last_report.elapsed() >= REPORT_INTERVAL {
                self.save(&progress("indexing", number * BATCH, total, started)).await?;
            }
            self.worker.wait_for(batch).await?;
            for (id, error) in self.worker.catalog.failures_among(batch).await? {
                if let Some((_, outcome)) = pending.get(&id) {
                    self.report.retract(&id, *outcome);
                }
                self.report.note(&id, Outcome::Failed, Some(error.into()));
            }
        }
        self.save(&progress("indexing", total, total, started)).await
    }

    async fn remove(&mut self, gone: &[String]) -> Result<()> {
        let (catalog, started) = (&self.worker.catalog, Instant::now());
        for (number, ids) in gone.chunks(BATCH).enumerate() {
            for id in catalog.remove_synced_files(self.operation, self.source, ids).await? {
                self.report.note(&id, Outcome::Removed, None);
            }
            self.save(&progress("removing", number * BATCH + ids.len(), gone.len(), started))
                .await?;
            self.worker.notify_queue_changed();
        }
        Ok(())
    }

    /// What an earlier attempt of this job stored is this job's work, and may still be in the queue.
    fn note_unchanged(&mut self, id: &str) {
        let record = self.records.get(id).filter(|record| record.is_from_this_job);
        match record.and_then(|record| record.document.as_ref()) {
            Some(document) => self.note_stored(id, document.row_id, document.version == 1),
            None => self.report.unchanged += 1,
        }
    }

    fn note_stored(&mut self, id: &str, row_id: DocumentId, is_new: bool) {
        let outcome = if is_new { Outcome::Added } else { Outcome::Changed };
        self.report.note(id, outcome, None);
        self.pending.insert(id.into(), (row_id, outcome));
    }

    fn skip(&mut self, id: &str, code: &str, message: &str) {
        self.report.note(id, Outcome::Skipped, Some(Reason::new(code, message)));
    }

    /// So that a run that is watched or cancelled shows what it has done.
    async fn save(&mut self, progress: &OperationProgress) -> Result<()> {
        self.last_report = Instant::now();
        self.worker.catalog.report_operation(self.operation, progress).await?;
        self.worker.catalog.save_result(self.operation, &*self.report).await
    }
}

fn progress(step: &str, done: usize, total: usize, started: Instant) -> OperationProgress {
    let (done, total) = (done as u64, total as u64);
    let seconds_left = (started.elapsed().as_secs() * (total - done)).checked_div(done);
    OperationProgress { step: step.into(), done, total, seconds_left }
}
