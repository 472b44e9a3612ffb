//! What a run did: a sync job's `result`.

use lorebase_catalog::{DocumentError, Operation};
use lorebase_common::error::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

/// How many documents of each outcome are named.
const LISTED: usize = 100;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncReport {
    pub added: u64,
    pub changed: u64,
    pub removed: u64,
    pub unchanged: u64,
    pub skipped: u64,
    pub failed: u64,
    /// How many documents have rights at their source that map to nobody here.
    pub closed: u64,
    pub documents: Vec<Entry>,
    pub failed_sources: Vec<FailedSource>,
    /// What the consistency check found.
    pub check: Value,
    pub clean_up_error: Option<Reason>,
    pub reindex_job: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub outcome: Outcome,
    pub reason: Option<Reason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Added,
    Changed,
    Removed,
    Skipped,
    Failed,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = SyncReason)]
pub struct Reason {
    pub code: String,
    pub message: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FailedSource {
    pub name: String,
    #[serde(flatten)]
    pub reason: Reason,
}

impl Reason {
    pub(super) fn new(code: &str, message: &str) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}

impl From<DocumentError> for Reason {
    fn from(DocumentError { code, message }: DocumentError) -> Self {
        Self { code, message }
    }
}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        DocumentError::from(error).into()
    }
}

impl SyncReport {
    /// Keeps an earlier attempt's removals, which left no record. The run finds all else again.
    pub(super) fn resume(operation: &Operation) -> Self {
        let earlier = operation.result.as_ref().and_then(|result| Self::deserialize(result).ok());
        let Self { removed, mut documents, .. } = earlier.unwrap_or_default();
        documents.retain(|entry| entry.outcome == Outcome::Removed);
        Self { removed, documents, ..Self::default() }
    }

    pub(super) fn note(&mut self, id: &str, outcome: Outcome, reason: Option<Reason>) {
        *self.count(outcome) += 1;
        if self.documents.iter().filter(|entry| entry.outcome == outcome).count() < LISTED {
            self.documents.push(Entry { id: id.into(), outcome, reason });
        }
    }

    /// For a document that was stored, and then could not be read.
    pub(super) fn retract(&mut self, id: &str, outcome: Outcome) {
        *self.count(outcome) -= 1;
        self.documents.retain(|entry| entry.outcome != outcome || entry.id != id);
    }

    pub(super) fn note_source(&mut self, name: &str, error: Error) {
        self.failed_sources.push(FailedSource { name: name.into(), reason: error.into() });
    }

    fn count(&mut self, outcome: Outcome) -> &mut u64 {
        match outcome {
            Outcome::Added => &mut self.added,
            Outcome::Changed => &mut self.changed,
            Outcome::Removed => &mut self.removed,
            Outcome::Skipped => &mut self.skipped,
            Outcome::Failed => &mut self.failed,
        }
    }
}
