//! From a job to its blocks: stored ones where there are any, else by a parser.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use lorebase_ingest::{Block, Warning};

use super::{Indexer, parser, will_pass};
use crate::catalog::{self, DocumentError, Job, Metadata, Progress, Stage, Step, Ticket, Upload};
use crate::config::Secret;
use crate::cpu::{self, Urgency};
use crate::error::{Code, Result};

const SHORT_TEXT_BYTES: usize = 1_000_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Records a parser's progress and stages the members that it finds.
struct Reading<'a> {
    indexer: &'a Indexer,
    job: &'a Job,
    password: Option<Secret>,
    stage: Stage,
    members: Vec<Upload>,
    skipped: Vec<Warning>,
    last_report: Instant,
}

impl Indexer {
    /// Also returns the file's own title.
    pub(super) async fn read(
        &self,
        job: &Job,
    ) -> Result<(Vec<Block>, Option<String>), DocumentError> {
        if !job.extracted {
            return self.parse(job).await;
        }
        if let Ticket::Reindex { reads_again: true, chunks: 1.., .. } = job.ticket {
            match self.parse(job).await {
                Err(error) if will_pass(&error) => return Err(error),
                // An encrypted file, say, whose password is forgotten.
                Err(error) => tracing::warn!(
                    document = job.document_id,
                    code = error.code,
                    "a file keeps its stored text"
                ),
                parsed => return parsed,
            }
        }
        Ok((self.catalog.blocks(job.version_id).await?, job.own_title.clone()))
    }

    async fn parse(&self, job: &Job) -> Result<(Vec<Block>, Option<String>), DocumentError> {
        let bytes = self.catalog.file(job.version_id, job.size).await?;
        if job.file_name.is_none() && bytes.len() <= SHORT_TEXT_BYTES {
            // This needs no process of its own, and splitting it again is cheaper than storing it twice.
            let split = move || lorebase_ingest::extract_text(&String::from_utf8_lossy(&bytes));
            return Ok((cpu::run(Urgency::Background, split).await??.blocks, None));
        }
        let password = self.passwords.lock().get(&job.version_id).cloned();
        let input = match job.file_name.clone() {
            Some(name) => parser::Input::File(self.settings.reading(name, password.clone())),
            None => parser::Input::PostedText,
        };
        let (stage, last_report) = (self.catalog.stage(), Instant::now());
        let mut reading = Reading {
            indexer: self,
            job,
            password,
            stage,
            members: Vec::new(),
            skipped: Vec::new(),
            last_report,
        };
        let mut extracted =
            parser::parse(bytes, input, &self.settings.limits, &self.models, &mut reading).await?;
        if let Some(skipped) = reading.skipped.first().filter(|_| reading.members.is_empty()) {
            return Err(Code::TooLarge
                .because(format!("no member of the archive could be taken in; {}", skipped.message))
                .into());
        }
        if job.extracted && self.catalog.is_worse_reading(job, &extracted).await? {
            return Err(Code::UnreadableDocument.because("less was read this time").into());
        }
        extracted.warnings.append(&mut reading.skipped);
        let keep_password = |version_id, password| self.keep_password(version_id, password);
        let members = std::mem::take(&mut reading.members);
        if self.catalog.save_extraction(job, &extracted, members, keep_password).await? {
            self.passwords.lock().remove(&job.version_id);
        }
        self.notify_queue_changed();
        Ok((extracted.blocks, extracted.title))
    }
}

#[async_trait]
impl parser::Listener for Reading<'_> {
    async fn progress(&mut self, done: u32, total: u32) -> Result<()> {
        if self.last_report.elapsed() < PROGRESS_INTERVAL {
            return Ok(());
        }
        self.last_report = Instant::now();
        self.indexer
            .catalog
            .report_progress(self.job, Progress { step: Step::Reading, done, total })
            .await
    }

    async fn member(&mut self, path: String, bytes: Vec<u8>) -> Result<()> {
        // Members are documents of their own by now, and some may have been deleted.
        if self.job.extracted {
            return Ok(());
        }
        let id = format!("{}/{path}", self.job.document_name);
        let limits = &self.indexer.settings.limits;
        let fault = match catalog::check_id(&id) {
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
            title: None,
            metadata: Metadata::default(),
            password: self.password.clone(),
            file: self.stage.whole(&bytes).await?,
        });
        Ok(())
    }
}
