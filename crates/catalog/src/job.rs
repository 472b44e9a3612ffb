//! The work of making one version answer, and its right to write.

use serde::{Deserialize, Serialize};
use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, FromRow};
use utoipa::ToSchema;

use super::columns::{Flag, named_columns};
use super::{BaseId, DocumentId, Generation, JobId, OperationId, RenditionId, VersionId};

macro_rules! select_jobs {
    ($rest:literal) => {
        concat!(
            "SELECT j.id, j.attempt, j.version_id, v.document_id, v.number, v.file_name, v.size, v.extracted, v.reading,
                v.title, v.own_title, d.name, d.base_id, g.id AS generation_id, g.uuid, g.profile, g.chunk_tokens,
                g.chunk_overlap, g.fingerprint, g.dimension, g.probes, g.vector_salt, g.passage_salt,
                (SELECT r.chunks FROM renditions r WHERE r.document_id = d.id AND r.generation_id = g.id
                    AND r.state = 'live' AND r.lacks_vectors = 0 LIMIT 1) AS replaced_chunks
            FROM ingest_jobs j JOIN versions v ON v.id = j.version_id JOIN documents d ON d.id = v.document_id
            JOIN generations g ON g.base_id = d.base_id AND g.state = 'live' ",
            $rest
        )
    };
}
pub(super) use select_jobs;

/// Short texts have a queue of their own, so that they never wait behind a slow file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    Light,
    Heavy,
}

named_columns!(Lane);

/// A job waits once for each step, so that reading never waits for embedding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Queue {
    pub step: Step,
    pub lane: Lane,
}

/// What a worker asks of the queue.
#[derive(Clone, Copy)]
pub struct Claim {
    pub queue: Queue,
    pub base_id: BaseId,
    pub most: usize,
    /// If not, only jobs whose password this process has.
    pub takes_any: bool,
    /// Whether to take a job that was in hand when the service died more than once.
    pub takes_suspects: bool,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub ticket: Ticket,
    pub generation: Generation,
    pub document_id: DocumentId,
    pub document_name: String,
    pub version_id: VersionId,
    pub version: i64,
    pub file_name: Option<String>,
    pub size: u64,
    /// The caller's title.
    pub title: Option<String>,
    /// `None` unless its blocks are stored.
    pub reading: Option<StoredReading>,
    /// How many chunks, with their vectors, answer until this job is done. `None` for a new document.
    pub replaced_chunks: Option<i64>,
}

/// A job's right to write. Whatever outdates the job ends it.
#[derive(Debug, Clone, Copy)]
pub enum Ticket {
    Queued {
        id: JobId,
        attempt: i64,
    },
    /// A re-index renders in its generation what `source` holds in the live one.
    Reindex {
        operation: OperationId,
        attempt: i64,
        source: RenditionId,
        edition: i64,
        chunks: u64,
        reads_again: bool,
    },
}

impl Ticket {
    pub(super) fn edition(self) -> i64 {
        match self {
            Self::Queued { id: JobId(edition), .. } | Self::Reindex { edition, .. } => edition,
        }
    }

    pub(super) fn check(self) -> Query<'static, Any, AnyArguments> {
        match self {
            Self::Queued { id, attempt } => sqlx::query(
                "SELECT id FROM ingest_jobs WHERE id = $1 AND attempt = $2 AND worker IS NOT NULL",
            )
            .bind(id)
            .bind(attempt),
            Self::Reindex { operation, attempt, source, .. } => sqlx::query(
                "SELECT o.id FROM operations o, renditions r
                WHERE o.id = $1 AND o.attempt = $2 AND o.status = 'running' AND r.id = $3",
            )
            .bind(operation)
            .bind(attempt)
            .bind(source),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    Processing,
    Ready,
    Failed,
}

named_columns!(Status);

/// Pages read, or chunks embedded.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub step: Step,
    pub done: u32,
    pub total: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Reading,
    Embedding,
}

named_columns!(Step);

/// One parsing of a version, whose blocks lie in numbered parts.
#[derive(Debug, Clone)]
pub struct StoredReading {
    pub(super) number: i64,
    /// The file's own.
    pub title: Option<String>,
}

/// The columns of a job's version.
#[derive(FromRow)]
pub(super) struct VersionRow {
    document_id: DocumentId,
    name: String,
    version_id: VersionId,
    number: i64,
    file_name: Option<String>,
    size: i64,
    title: Option<String>,
    extracted: Flag,
    reading: i64,
    own_title: Option<String>,
}

impl VersionRow {
    pub(super) fn into_job(self, ticket: Ticket, generation: Generation) -> Job {
        let reading = StoredReading { number: self.reading, title: self.own_title };
        Job {
            ticket,
            generation,
            document_id: self.document_id,
            document_name: self.name,
            version_id: self.version_id,
            version: self.number,
            file_name: self.file_name,
            size: self.size as u64,
            title: self.title,
            reading: bool::from(self.extracted).then_some(reading),
            replaced_chunks: None,
        }
    }
}

/// A row of `select_jobs`.
#[derive(FromRow)]
pub(super) struct QueuedRow {
    pub id: JobId,
    attempt: i64,
    replaced_chunks: Option<i64>,
    #[sqlx(flatten)]
    version: VersionRow,
    #[sqlx(flatten)]
    pub generation: Generation,
}

impl QueuedRow {
    /// The job as it is after `claims` further claims.
    pub(super) fn into_job(self, claims: i64) -> Job {
        let ticket = Ticket::Queued { id: self.id, attempt: self.attempt + claims };
        let replaced_chunks = self.replaced_chunks;
        Job { replaced_chunks, ..self.version.into_job(ticket, self.generation) }
    }
}
