//! The keyword index's writer. Each has threads of its own, so only a few outlast their commits.

use std::time::{Duration, Instant};

use lorebase_common::error::Result;
use parking_lot::{MappedMutexGuard, MutexGuard};
use tantivy::directory::error::LockError;
use tantivy::indexer::IndexWriterOptions;
use tantivy::{IndexWriter, TantivyError};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::KeywordIndex;
use crate::errors::keyword_failed;

const MEMORY_BYTES: usize = 32_000_000;
const LARGE_FROM_CHUNKS: u64 = 20_000;
const KEPT_FOR: Duration = Duration::from_secs(20);
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

static KEPT: Semaphore = Semaphore::const_new(8);

pub struct Writer {
    inner: IndexWriter,
    place: Option<SemaphorePermit<'static>>,
    last_used: Instant,
}

impl KeywordIndex {
    pub(super) fn writer(&self) -> Result<MappedMutexGuard<'_, IndexWriter>> {
        let mut slot = self.writer.lock();
        let (inner, place) = match slot.take() {
            Some(Writer { inner, place, .. }) => (inner, place),
            None => (self.new_writer()?, KEPT.try_acquire().ok()),
        };
        let writer = Writer { inner, place, last_used: Instant::now() };
        Ok(MutexGuard::map(slot, |slot| &mut slot.insert(writer).inner))
    }

    /// A child process that is being started holds the last writer's lock on the folder until it has loaded its program.
    fn new_writer(&self) -> Result<IndexWriter> {
        let started = Instant::now();
        loop {
            let options = IndexWriterOptions::builder()
                .memory_budget_per_thread(MEMORY_BYTES)
                .num_worker_threads(1)
                .num_merge_threads(2);
            match self.index.writer_with_options(options.build()) {
                Err(TantivyError::LockFailure(LockError::LockBusy, _))
                    if started.elapsed() < LOCK_PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(5))
                }
                writer => return writer.map_err(keyword_failed),
            }
        }
    }

    /// Ends the writer if it has no place, or has been idle. That waits for its merges, so a large index keeps its own.
    pub(super) fn retire_writer(&self) -> Result<()> {
        let is_due =
            |writer: &Writer| writer.place.is_none() || writer.last_used.elapsed() > KEPT_FOR;
        let is_due = self.writer.lock().as_ref().is_some_and(is_due);
        if is_due && self.reader.searcher().num_docs() < LARGE_FROM_CHUNKS {
            self.finish_merges()
        } else {
            Ok(())
        }
    }

    /// The lock is held throughout, since the next writer can only start once this one has gone.
    pub(super) fn finish_merges(&self) -> Result<()> {
        let mut slot = self.writer.lock();
        slot.take()
            .map_or(Ok(()), |writer| writer.inner.wait_merging_threads())
            .map_err(keyword_failed)
    }
}
