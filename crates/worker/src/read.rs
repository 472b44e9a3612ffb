//! From a job to its blocks: stored ones where there are any, else by a parser.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use lorebase_catalog::{
    DocumentError, Draft, Edit, Job, Progress, Retry, Stage, Step, StoredReading, Ticket, Upload,
};
use lorebase_common::config::Secret;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_document::{Block, Extracted, Figure, Warning};
use lorebase_ingest::TextBlocks;

use super::Worker;

const SHORT_TEXT_BYTES: usize = 1_000_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Records a parser's progress, stores its blocks and figures, and stages the members that it finds.
struct Reading<'a> {
    worker: &'a Worker,
    job: &'a Job,
    password: Option<Secret>,
    stage: Stage,
    draft: Draft,
    members: Vec<Upload>,
    skipped: Vec<Warning>,
    last_report: Instant,
}

/// Where a document's blocks come from.
pub(super) enum Text {
    Posted(TextBlocks),
    Stored(StoredReading),
}

impl Worker {
    pub(super) async fn read(&self, job: &Job) -> Result<Text, DocumentError> {
        let Some(stored) = job.reading.clone() else { return self.read_first(job).await };
        if let Ticket::Reindex { reads_again: true, chunks: 1.., .. } = job.ticket {
            let again = async {
                let (extracted, reading) = self.parse(job, self.file_of(job).await?).await?;
                self.catalog
                    .save_further_reading(job, reading.draft, extracted)
                    .await
                    .map_err(DocumentError::from)
            };
            match again.await {
                Err(error) if error.retry() == Retry::Soon => return Err(error),
                // An encrypted file, say, whose password is forgotten.
                Err(error) => tracing::warn!(
                    document = job.document_id.0,
                    code = error.code,
                    "a file keeps its stored text"
                ),
                Ok(new) => return Ok(Text::Stored(new.unwrap_or(stored))),
            }
        }
        Ok(Text::Stored(stored))
    }

    async fn read_first(&self, job: &Job) -> Result<Text, DocumentError> {
        let bytes = self.file_of(job).await?;
        if job.file_name.is_none() && bytes.len() <= SHORT_TEXT_BYTES {
            // This needs no process of its own, and splitting it again is cheaper than storing it twice.
            let split = move || lorebase_ingest::extract_text(&String::from_utf8_lossy(&bytes));
            return Ok(Text::Posted(cpu::run(Urgency::Background, split).await??));
        }
        let (mut extracted, Reading { draft, members, mut skipped, stage: _stage, .. }) =
            self.parse(job, bytes).await?;
        if let Some(skipped) = skipped.first().filter(|_| members.is_empty()) {
            return Err(Code::TooLarge
                .because(format!("no member of the archive could be taken in; {}", skipped.message))
                .into());
        }
        extracted.warnings.append(&mut skipped);
        let keep_password = |version_id, password| self.keep_password(version_id, password);
        let stored =
            self.catalog.save_first_reading(job, draft, extracted, members, keep_password).await?;
        self.passwords.lock().remove(&job.version_id);
        self.notify_queue_changed();
        Ok(Text::Stored(stored))
    }

    async fn file_of(&self, job: &Job) -> Result<Vec<u8>> {
        self.catalog.file(job.version_id, job.size).await
    }

    async fn parse<'a>(
        &'a self,
        job: &'a Job,
        bytes: Vec<u8>,
    ) -> Result<(Extracted, Reading<'a>), DocumentError> {
        let password = self.passwords.lock().get(&job.version_id).cloned();
        let input = match job.file_name.clone() {
            Some(name) => {
                lorebase_sandbox::Input::File(self.settings.reading(name, password.clone()))
            }
            None => lorebase_sandbox::Input::PostedText,
        };
        let mut reading = Reading {
            worker: self,
            job,
            password,
            stage: self.catalog.stage(),
            draft: Draft::default(),
            members: Vec::new(),
            skipped: Vec::new(),
            last_report: Instant::now(),
        };
        let limits = &self.settings.limits;
        let mut extracted =
            lorebase_sandbox::parse(bytes, input, limits, &self.models, &mut reading).await?;
        extracted.warnings.extend(reading.draft.figures.warning());
        Ok((extracted, reading))
    }
}

#[async_trait]
impl lorebase_sandbox::Listener for Reading<'_> {
    async fn progress(&mut self, done: u32, total: u32) -> Result<()> {
        if self.last_report.elapsed() < PROGRESS_INTERVAL {
            return Ok(());
        }
        self.last_report = Instant::now();
        self.worker
            .catalog
            .report_progress(self.job, Progress { step: Step::Reading, done, total })
            .await
    }

    async fn blocks(&mut self, blocks: Vec<Block>) -> Result<()> {
        self.worker.catalog.save_blocks(self.job, &mut self.draft, &blocks).await
    }

    async fn figure(&mut self, figure: Figure, picture: Vec<u8>) -> Result<Option<u32>> {
        let number = self.draft.figures.add(figure, picture, &self.worker.settings.limits);
        if self.draft.figures.are_due() {
            self.blocks(Vec::new()).await?;
        }
        Ok(number)
    }

    async fn member(&mut self, path: String, bytes: Vec<u8>) -> Result<()> {
        // Members are documents of their own by now, and some may have been deleted.
        if self.job.reading.is_some() {
            return Ok(());
        }
        let id = format!("{}/{path}", self.job.document_name);
        let limits = &self.worker.settings.limits;
        let fault = match lorebase_catalog::check_id(&id) {
            Err(_) => Some("its path is too long for an id".to_owned()),
            Ok(()) if bytes.len() as u64 > limits.file_bytes() => {
                Some(format!("it is over {} MB (`limits.file_mb`)", limits.file_mb))
            }
            Ok(()) => None,
        };
        if let Some(fault) = fault {
            let message = format!("the member `{path}` was left out: {fault}");
            self.skipped.push(Warning {
                code: "member_skipped".into(),
                message,
                pages: Vec::new(),
            });
            return Ok(());
        }
        self.members.push(Upload {
            id,
            replace: true,
            file_name: path.rsplit('/').next().map(str::to_owned),
            given: Edit::default(),
            password: self.password.clone(),
            file: self.stage.whole(&bytes).await?,
        });
        Ok(())
    }
}
