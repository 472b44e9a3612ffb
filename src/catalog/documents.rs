//! Reading documents.

use lorebase_ingest::Failure;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::sql::{LIST_LIMIT, from_json, from_name, name_of, query_with_list, rfc3339, text};
use super::{Base, Catalog, Counts, DocumentMetadata, Progress};
use crate::error::{Code, Error, Result};

/// How many documents are read at a time, where the database cannot tell which are wanted.
const SCAN_PAGE: i64 = 500;

/// `$1` is the generation.
macro_rules! select_documents {
    ($rest:literal) => {
        concat!(
            "SELECT d.id, d.name, d.version, d.status, d.error_code, d.error_message, d.created_at, d.updated_at,
                v.id AS version_id, v.file_name, v.size, v.metadata, v.own_metadata, v.warnings, j.progress,
                COALESCE(v.title, v.own_title, v.file_name, d.name) AS title, a.name AS archive,
                COALESCE(r.chunks, 0) AS chunks, r.id AS rendition_id, o.id AS older_id, o.number AS older_version,
                o.file_name AS older_file_name, o.size AS older_size, o.own_metadata AS older_own_metadata,
                o.metadata AS older_metadata
            FROM documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version
            LEFT JOIN renditions r ON r.document_id = d.id AND r.generation_id = $1 AND r.state = 'live'
            LEFT JOIN versions o ON o.id = r.version_id AND o.id <> v.id
            LEFT JOIN ingest_jobs j ON j.version_id = v.id
            LEFT JOIN documents a ON a.id = d.archive_id ",
            $rest
        )
    };
}

/// A filter on documents, as the catalog sees it.
pub trait Sieve: Sync {
    fn passes(&self, document_id: &str, metadata: &DocumentMetadata) -> bool;
}

/// A document. All but `chunks` and `answering_version` describes its newest upload.
#[derive(Debug, Serialize, ToSchema)]
pub struct Document {
    #[serde(skip)]
    pub row_id: i64,
    #[serde(skip)]
    pub version_id: i64,
    pub id: String,
    pub version: i64,
    /// The upload that answers: an earlier one during a replacement, and after one that failed.
    pub answering_version: Option<i64>,
    pub title: String,
    pub status: Status,
    pub error: Option<DocumentError>,
    pub warnings: Vec<Warning>,
    /// How far a long job has come.
    pub progress: Option<Progress>,
    /// How many of its chunks answer now.
    pub chunks: i64,
    #[serde(flatten)]
    pub metadata: DocumentMetadata,
    /// The version that answers, while this is not the newest.
    #[serde(skip)]
    older: Option<(StoredFile, DocumentMetadata)>,
    /// Null for text posted as JSON.
    pub file_name: Option<String>,
    /// In bytes.
    pub size: u64,
    /// The id of the archive that it came from.
    pub archive: Option<String>,
    #[schema(format = DateTime)]
    pub created_at: String,
    #[schema(format = DateTime)]
    pub updated_at: String,
}

/// The bytes of one upload.
#[derive(Debug, Clone)]
pub struct StoredFile {
    pub version_id: i64,
    /// `None` for text posted as JSON.
    pub name: Option<String>,
    pub size: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    Processing,
    Ready,
    Failed,
}

/// Why the newest upload failed.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct DocumentError {
    pub code: String,
    pub message: String,
}

/// A part of the file that could not be read.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    code: String,
    message: String,
    pages: Vec<u32>,
}

impl Document {
    /// Both versions must pass, since a document shows the file of one and the chunks of the other.
    pub fn is_within(&self, scope: Option<&impl Sieve>) -> bool {
        let older = self.older.as_ref().map(|(_, metadata)| metadata);
        let mut versions = std::iter::once(&self.metadata).chain(older);
        scope.is_none_or(|scope| versions.all(|metadata| scope.passes(&self.id, metadata)))
    }

    /// By default the upload that answers, or the newest if none does.
    pub fn file(&self, version: Option<i64>) -> Result<StoredFile> {
        match (version.or(self.answering_version).unwrap_or(self.version), &self.older) {
            (number, _) if number == self.version => {
                let (version_id, name) = (self.version_id, self.file_name.clone());
                Ok(StoredFile { version_id, name, size: self.size })
            }
            (number, Some((file, _))) if Some(number) == self.answering_version => Ok(file.clone()),
            (number, _) => Err(Code::DocumentNotFound.because(format!(
                "version {number} of `{}` is not kept; only the one that answers and the newest are",
                self.id
            ))),
        }
    }
}

impl From<Failure> for DocumentError {
    fn from(failure: Failure) -> Self {
        Self { code: name_of(failure.code), message: failure.message }
    }
}

impl From<Error> for DocumentError {
    fn from(error: Error) -> Self {
        Self { code: name_of(error.code), message: error.detail }
    }
}

impl Catalog {
    pub async fn document(&self, base: &Base, name: &str) -> Result<Document> {
        let row = sqlx::query(select_documents!("WHERE d.base_id = $2 AND d.name = $3"))
            .bind(base.generation.id)
            .bind(base.id)
            .bind(text(name))
            .fetch_optional(&self.readers)
            .await?;
        read_document(&row.ok_or_else(|| not_found(name))?)
    }

    /// A document outside `scope` is missing like any other.
    pub async fn document_within(
        &self,
        base: &Base,
        name: &str,
        scope: Option<&impl Sieve>,
    ) -> Result<Document> {
        let document = self.document(base, name).await?;
        if document.is_within(scope) { Ok(document) } else { Err(not_found(name)) }
    }

    /// Those of the documents that still exist, in the order asked for.
    pub async fn documents_by_row(&self, base: &Base, ids: &[i64]) -> Result<Vec<Document>> {
        let mut documents = Vec::with_capacity(ids.len());
        for ids in ids.chunks(LIST_LIMIT) {
            let select = query_with_list(
                select_documents!("WHERE d.id IN ({list})"),
                &[base.generation.id],
                ids,
            );
            let mut found = select
                .fetch_all(&self.readers)
                .await?
                .iter()
                .map(read_document)
                .collect::<Result<Vec<_>>>()?;
            found.sort_by_cached_key(|document| ids.iter().position(|id| *id == document.row_id));
            documents.append(&mut found);
        }
        Ok(documents)
    }

    /// Documents in the order of their first upload.
    pub async fn documents(
        &self,
        base: &Base,
        status: Option<Status>,
        after: i64,
        limit: i64,
    ) -> Result<Vec<Document>> {
        let sql = match status {
            None => select_documents!("WHERE d.base_id = $2 AND d.id > $3 ORDER BY d.id LIMIT $4"),
            Some(_) => select_documents!(
                "WHERE d.base_id = $2 AND d.id > $3 AND d.status = $5 ORDER BY d.id LIMIT $4"
            ),
        };
        let mut select =
            sqlx::query(sql).bind(base.generation.id).bind(base.id).bind(after).bind(limit);
        if let Some(status) = status {
            select = select.bind(name_of(status));
        }
        select.fetch_all(&self.readers).await?.iter().map(read_document).collect()
    }

    /// As [`Self::documents`], but only those that `is_wanted`. It may read the whole base to find them.
    pub async fn find_documents(
        &self,
        base: &Base,
        status: Option<Status>,
        mut after: i64,
        limit: i64,
        is_wanted: impl Fn(&Document) -> bool,
    ) -> Result<Vec<Document>> {
        let (mut found, mut page_size) = (Vec::new(), limit);
        while found.len() < limit as usize {
            let page = self.documents(base, status, after, page_size).await?;
            let next = page.get(page_size as usize - 1).map(|last| last.row_id);
            found.extend(page.into_iter().filter(&is_wanted));
            let Some(next) = next else { break };
            (after, page_size) = (next, SCAN_PAGE);
        }
        found.truncate(limit as usize);
        Ok(found)
    }

    /// As [`Self::counts`], but only of the documents within `scope`. It reads the whole base.
    pub async fn counts_within(&self, base: &Base, scope: &impl Sieve) -> Result<(i64, Counts)> {
        let (mut after, mut chunks, mut counts) = (0, 0, Counts::default());
        loop {
            let page = self.documents(base, None, after, SCAN_PAGE).await?;
            let Some(last) = page.last() else { return Ok((chunks, counts)) };
            after = last.row_id;
            for document in page.iter().filter(|document| document.is_within(Some(scope))) {
                chunks += document.chunks;
                match document.status {
                    Status::Queued => counts.queued += 1,
                    Status::Processing => counts.processing += 1,
                    Status::Ready => counts.ready += 1,
                    Status::Failed => counts.failed += 1,
                }
            }
        }
    }

    /// Whether each of the documents, and each of their members, is ready, failed or gone.
    pub async fn are_finished(&self, ids: &[i64]) -> Result<bool> {
        for ids in ids.chunks(LIST_LIMIT) {
            let sql = "SELECT id FROM documents WHERE (id IN ({list}) OR archive_id IN ({list}))
                AND status IN ('queued', 'processing') LIMIT 1";
            if query_with_list(sql, &[], ids).fetch_optional(&self.readers).await?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(super) fn not_found(name: &str) -> Error {
    Code::DocumentNotFound
        .because(format!("this base has no document `{name}`; percent-encode the id in the path"))
}

fn read_document(row: &AnyRow) -> Result<Document> {
    let error = row.try_get::<Option<String>, _>("error_code")?.zip(row.try_get("error_message")?);
    let (version, older_version): (i64, Option<i64>) =
        (row.try_get("version")?, row.try_get("older_version")?);
    let rendition: Option<i64> = row.try_get("rendition_id")?;
    Ok(Document {
        row_id: row.try_get("id")?,
        version_id: row.try_get("version_id")?,
        id: row.try_get("name")?,
        version,
        answering_version: rendition.map(|_| older_version.unwrap_or(version)),
        title: row.try_get("title")?,
        status: from_name(row.try_get("status")?)?,
        error: error.map(|(code, message)| DocumentError { code, message }),
        warnings: from_json(row.try_get("warnings")?)?,
        progress: row.try_get::<Option<&str>, _>("progress")?.map(from_json).transpose()?,
        chunks: row.try_get("chunks")?,
        metadata: DocumentMetadata::read(row.try_get("own_metadata")?, row.try_get("metadata")?)?,
        older: older_version.map(|_| read_older(row)).transpose()?,
        file_name: row.try_get("file_name")?,
        size: row.try_get::<i64, _>("size")? as u64,
        archive: row.try_get("archive")?,
        created_at: rfc3339(row.try_get("created_at")?),
        updated_at: rfc3339(row.try_get("updated_at")?),
    })
}

fn read_older(row: &AnyRow) -> Result<(StoredFile, DocumentMetadata)> {
    let file = StoredFile {
        version_id: row.try_get("older_id")?,
        name: row.try_get("older_file_name")?,
        size: row.try_get::<i64, _>("older_size")? as u64,
    };
    let (own, given) = (row.try_get("older_own_metadata")?, row.try_get("older_metadata")?);
    Ok((file, DocumentMetadata::read(own, given)?))
}
