//! One source's part of a run: list, compare, take in, wait, and only then remove.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use lorebase_catalog::{
    BaseSource, Cursor, DocumentId, FileContent, FileUpdate, Grants, Operation, OperationProgress,
    Stage, SyncedFile,
};
use lorebase_common::error::{Code, Error, Result};
use lorebase_connectors::{
    Connector, Context, Credentials, Download, Fetched, Gap, GapKind, Item, Listed, Listing, Place,
};

use super::plan::{self, Plan, Records, Wanted};
use super::queue::BATCH;
use super::removals::Removals;
use super::report::{Outcome, Reason, SyncReport};
use super::{SyncRequest, is_fault_of_source};
use crate::Worker;

const READS_AT_ONCE: usize = 4;
const REPORT_INTERVAL: Duration = Duration::from_secs(1);

struct Run<'a> {
    worker: &'a Worker,
    records: Records<'a>,
    connector: &'a dyn Connector,
    report: &'a mut SyncReport,
    /// The documents that have been stored and not yet waited for, by id.
    pending: BTreeMap<String, (DocumentId, Outcome)>,
    /// Whether it has left nothing for the next run to do.
    is_in_line: bool,
    delivered: usize,
    first_fault: Option<Error>,
    /// A fault that every further fetch would meet.
    halt: Option<Error>,
    last_report: Instant,
}

/// The items that were wanted, and brought no document.
#[derive(Default)]
struct Misses<'p> {
    gone: Vec<&'p Wanted>,
    failed: Vec<&'p Item>,
}

pub async fn follow(
    worker: &Worker,
    operation: &Operation,
    source: &BaseSource,
    grants: &Grants,
    request: SyncRequest,
    report: &mut SyncReport,
) -> Result<()> {
    let context = Context {
        settings: worker.settings.clone(),
        name: source.name.clone(),
        credentials: Credentials::unpack(worker.catalog.credentials_of(source).await?)?,
        grants: source.needs_grant.then(|| grants.clone()),
    };
    let connector = Place::of(source)?.open(context).await?;
    let mut run = Run {
        worker,
        records: Records { catalog: &worker.catalog, operation, source },
        connector: &*connector,
        report,
        pending: BTreeMap::new(),
        is_in_line: true,
        delivered: 0,
        first_fault: None,
        halt: None,
        last_report: Instant::now(),
    };
    run.follow(request).await
}

impl Run<'_> {
    async fn follow(&mut self, request: SyncRequest) -> Result<()> {
        let Records { catalog, operation, source } = self.records;
        let mut cursor = source.cursor.clone();
        if request.restore_deleted {
            catalog.forget_deletions(operation, source).await?;
            cursor = cursor.map(|cursor| Cursor { is_in_line: false, ..cursor });
        }
        let (plan, next) = loop {
            match self.list(cursor.as_ref()).await? {
                (plan, Listed::Whole(next)) => break (plan, next),
                (_, Listed::Unchanged) => {
                    let used =
                        cursor.take().ok_or_else(|| Error::internal("nothing was listed"))?;
                    if used.is_in_line
                        && let Some(mut plan) = Plan::of_no_change(self.records).await?
                    {
                        self.note_what_needs_no_reading(&mut plan).await?;
                        return self.wait_for_pending().await;
                    }
                }
            }
        };
        let cursor = |is_in_line| next.clone().map(|text| Cursor { text, is_in_line });
        catalog.save_cursor(operation, source, cursor(false)).await?;
        self.carry_out(plan, request.force).await?;
        catalog.save_cursor(operation, source, cursor(self.is_in_line)).await
    }

    async fn list(&self, cursor: Option<&Cursor>) -> Result<(Plan, Listed)> {
        let (listing, entries) = Listing::new(self.worker.settings.clone());
        let cursor = cursor.map(|cursor| cursor.text.as_str());
        let list = async move { self.connector.list(cursor, &listing).await };
        let (plan, listed) = tokio::join!(Plan::compare(self.records, entries), list);
        Ok((plan?, listed?))
    }

    async fn carry_out(&mut self, mut plan: Plan, force: bool) -> Result<()> {
        for Gap { id, kind, error } in &plan.gaps {
            let outcome =
                if *kind == GapKind::Skipped { Outcome::Skipped } else { Outcome::Failed };
            self.report.note(id, outcome, Some(error.clone().into()));
            self.is_in_line = false;
        }
        let mut removals = Removals::find(self.records, &plan).await?;
        let doubt = plan.doubt.take().filter(|_| !force && !removals.gone.is_empty()).map(|reason| {
            Code::SourceUnavailable.because(format!(
                "{reason}, so nothing was removed, though {} seem to be gone; sync again, or with `force` if they are",
                removals.gone.len()
            ))
        });
        if !force {
            match removals.check(self.records, &plan, self.connector).await {
                Err(error) if error.code == Code::NeedsForce => return Err(doubt.unwrap_or(error)),
                outcome => outcome?,
            }
        }
        self.note_what_needs_no_reading(&mut plan).await?;
        self.let_writers_finish(&plan).await;

        // Only a request shows that these are gone, and the check must come before new items dilute it.
        let (stamped, unstamped): (Vec<_>, Vec<_>) =
            plan.known.iter().partition(|known| known.item.stamp.is_some());
        let gone = self.take_in(&unstamped).await?.gone;
        let record_of = |known: &&Wanted| Some((known.item.id.clone(), known.record.clone()?));
        removals.gone.extend(gone.iter().filter_map(record_of));
        if !force && !gone.is_empty() && (self.delivered > 0 || !plan.new.is_empty()) {
            removals.check(self.records, &plan, self.connector).await?;
        }
        // A moved file finds its vectors for as long as its old name is neither overwritten nor removed.
        removals.spare(&self.take_in(&Vec::from_iter(&plan.new)).await?.failed);
        self.take_in(&stamped).await?;

        let mut wanted = plan.new.iter().chain(&plan.known);
        let has_shown_life = self.delivered > 0 || wanted.any(|one| one.item.stamp.is_some());
        if let Some(fault) =
            self.first_fault.take().filter(|_| !has_shown_life && plan.unchanged == 0)
        {
            let detail = format!("no page could be fetched, so nothing was removed: {fault}");
            return Err(fault.code.because(detail));
        }
        match doubt {
            Some(doubt) => Err(doubt),
            None => self.remove(removals).await,
        }
    }

    async fn note_what_needs_no_reading(&mut self, plan: &mut Plan) -> Result<()> {
        self.report.unchanged += plan.unchanged;
        self.report.closed += plan.closed;
        for (id, record) in &plan.resumed {
            self.note_unchanged(id, Some(record));
        }
        for id in &plan.regranted {
            self.report.note(id, Outcome::Changed, None);
        }
        let new = plan.new.iter().map(|new| &new.item.id);
        let ids: Vec<_> = new.chain(&plan.released).cloned().collect();
        let in_use = self.worker.catalog.ids_in_use(self.records.operation.base_id, &ids).await?;
        for (number, id) in ids.iter().enumerate() {
            let is_new = number < plan.new.len();
            if in_use.contains(id) {
                self.skip(id, "document_exists", "an upload or another source has this id");
                self.is_in_line &= !is_new;
            } else if !is_new {
                self.skip(
                    id,
                    "deleted",
                    "its document was deleted; `restore_deleted` brings it back",
                );
            }
        }
        plan.new.retain(|new| !in_use.contains(&new.item.id));
        Ok(())
    }

    /// A file is read only if it is still as it was listed, so after this it has been left alone long enough.
    async fn let_writers_finish(&self, plan: &Plan) {
        let files = plan.new.iter().chain(&plan.known);
        let Some(touched) = files.filter_map(|file| file.item.touched).max() else { return };
        let settle = Duration::from_secs(self.worker.settings.sources.settle_seconds.into());
        tokio::time::sleep(settle.saturating_sub(touched.elapsed().unwrap_or_default())).await;
    }

    /// Returns once their documents are ready or have failed.
    async fn take_in<'p>(&mut self, all: &[&'p Wanted]) -> Result<Misses<'p>> {
        let (mut misses, mut done, started) = (Misses::default(), 0, Instant::now());
        for batch in all.chunks(self.worker.sync_batch()) {
            // All reads end before the commit begins, since a paused one may hold the catalog's writer.
            let reads: Vec<_> = batch.iter().map(|wanted| self.read(wanted)).collect();
            let readings: Vec<_> = stream::iter(reads).buffered(READS_AT_ONCE).collect().await;
            let (mut updates, mut stages) = (Vec::new(), Vec::<Stage>::new());
            for (wanted, (fetched, download)) in batch.iter().zip(readings) {
                let (file, stage) = download.finish();
                stages.push(stage);
                let update = match fetched {
                    Ok(Fetched::File { file_name, stamp }) => {
                        self.update_of(wanted, stamp, Some(FileContent { file_name, file }))
                    }
                    Ok(Fetched::Same) => self.update_of(wanted, None, None),
                    miss => self.note_miss(wanted, miss, &mut misses).map(|()| None)?,
                };
                updates.extend(update.map(|update| (*wanted, update)));
            }
            self.store(updates).await?;
            if self.halt.is_some() {
                break;
            }
            done += batch.len();
            if self.last_report.elapsed() >= REPORT_INTERVAL {
                self.save(&progress("reading", done, all.len(), started)).await?;
            }
        }
        self.wait_for_pending().await?;
        self.halt.take().map_or(Ok(misses), Err)
    }

    async fn read(&self, Wanted { item, record }: &Wanted) -> (Result<Fetched>, Download) {
        let mut download = Download::new(self.worker.settings.clone(), self.worker.catalog.stage());
        let stored = record.as_ref().and_then(plan::stored);
        let fetched = match download.check_size(item.size.unwrap_or_default()) {
            Ok(()) => self.connector.fetch(item, stored, &mut download).await,
            Err(error) => Err(error),
        };
        // Stored under the item's stamp, it would never be fetched again.
        let is_lost = download.size() == 0 && item.size.is_some_and(|size| size > 0);
        match fetched {
            Ok(Fetched::File { .. }) if is_lost => {
                let error =
                    Code::SourceUnavailable.because("it arrived empty; the next run tries again");
                (Err(error), download)
            }
            fetched => (fetched, download),
        }
    }

    /// `None` if it brought nothing new.
    fn update_of(
        &mut self,
        Wanted { item, record }: &Wanted,
        stamp: Option<String>,
        content: Option<FileContent>,
    ) -> Option<FileUpdate> {
        self.delivered += 1;
        let stored = record.as_ref().and_then(plan::stored);
        let stamp = item.stamp.clone().or(stamp).or(stored.map(|stored| stored.stamp.into()));
        let (stamp, details) = (stamp.unwrap_or_default(), item.details());
        let content = content
            .filter(|new| !stored.is_some_and(|stored| stored.document.has_bytes_of(&new.file)));
        let is_recorded = |record| plan::is_recorded(self.records.source, record, &stamp, &details);
        if content.is_none() && record.as_ref().is_some_and(is_recorded) {
            self.note_unchanged(&item.id, record.as_ref());
            return None;
        }
        Some(FileUpdate { id: item.id.clone(), stamp, details, content })
    }

    fn note_miss<'p>(
        &mut self,
        wanted: &'p Wanted,
        miss: Result<Fetched>,
        misses: &mut Misses<'p>,
    ) -> Result<()> {
        let item = &wanted.item;
        self.is_in_line = false;
        // A list of pages may mix open ones with others that want a sign-in.
        let halts = |error: &Error| {
            error.retry_after.is_some() || error.code == Code::SourceDenied && item.stamp.is_some()
        };
        match miss {
            Ok(Fetched::Gone(error)) if wanted.record.is_some() => {
                self.first_fault.get_or_insert(error);
                misses.gone.push(wanted);
            }
            Err(error) if !is_fault_of_source(&error) => return Err(error),
            Err(error) if halts(&error) => self.halt = Some(error),
            Ok(Fetched::Gone(error)) | Err(error) => {
                self.report.note(&item.id, Outcome::Failed, Some(error.clone().into()));
                self.first_fault.get_or_insert(error);
                misses.failed.push(item);
            }
            Ok(_) => {
                self.skip(
                    &item.id,
                    "being_written",
                    "it is still changing; a later run takes it in",
                );
            }
        }
        Ok(())
    }

    async fn store(&mut self, updates: Vec<(&Wanted, FileUpdate)>) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        let Records { catalog, operation, source } = self.records;
        let (files, updates): (Vec<_>, Vec<_>) = updates
            .into_iter()
            .map(|(wanted, file)| ((wanted, file.content.is_some()), file))
            .unzip();
        let room = match files.iter().any(|(_, has_new_bytes)| *has_new_bytes) {
            true => Some(self.worker.room_in_queue(operation.base_id).await?),
            false => None,
        };
        let documents = catalog.update_synced_files(operation, source, updates).await?;
        drop(room);
        self.worker.notify_queue_changed();
        for ((Wanted { item, record }, has_new_bytes), document) in files.into_iter().zip(documents)
        {
            match document {
                None => {
                    self.skip(
                        &item.id,
                        "document_exists",
                        "a caller has just taken or deleted this id",
                    );
                    self.is_in_line = false;
                }
                Some(_) if !has_new_bytes => self.note_unchanged(&item.id, record.as_ref()),
                Some(row_id) => self.note_stored(&item.id, row_id, record.is_none()),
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

    async fn remove(&mut self, removals: Removals) -> Result<()> {
        let (Records { catalog, operation, source }, started) = (self.records, Instant::now());
        let gone: Vec<_> = removals.gone.into_iter().map(|(id, _)| id).collect();
        for (number, ids) in gone.chunks(BATCH).enumerate() {
            for id in catalog.remove_synced_files(operation, source, ids).await? {
                self.report.note(&id, Outcome::Removed, None);
            }
            self.save(&progress("removing", number * BATCH + ids.len(), gone.len(), started))
                .await?;
            self.worker.notify_queue_changed();
        }
        Ok(())
    }

    /// What an earlier attempt of this job stored is this job's work, and may still be in the queue.
    fn note_unchanged(&mut self, id: &str, record: Option<&SyncedFile>) {
        let record = record.filter(|record| record.is_from_this_job);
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
        self.worker.catalog.report_operation(self.records.operation, progress).await?;
        self.worker.catalog.save_result(self.records.operation, &*self.report).await
    }
}

fn progress(step: &str, done: usize, total: usize, started: Instant) -> OperationProgress {
    let (done, total) = (done as u64, total as u64);
    let seconds_left = (started.elapsed().as_secs() * (total - done)).checked_div(done);
    OperationProgress { step: step.into(), done, total, seconds_left }
}
