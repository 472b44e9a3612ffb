//! Reading documents.

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::columns::{Flag, Json, Time};
use super::failures::StoredError;
use super::sql::{LIST_LIMIT, query_with_list, row_as, text};
use super::{
    Base, Catalog, Dating, DocumentError, DocumentId, DocumentMetadata, Filter, Metadata, Progress,
    RenditionId, Status, VersionId, missing,
};

/// `$1` is the generation.
macro_rules! select_documents {
    ($rest:literal) => {
        concat!(
            "SELECT ", $crate::dating::dating_columns!(), ", ", $crate::dating::has_relatives_column!(), ",
                d.id, d.name, d.is_enabled, d.version, d.status, d.error_code, d.error_message, d.created_at, d.updated_at,
                v.id AS version_id, v.file_name, v.size, v.metadata, v.own_metadata, v.warnings, j.progress,
                COALESCE(v.title, v.own_title, v.file_name, d.name) AS title, a.name AS archive,
                COALESCE(r.chunks, 0) AS chunks, r.lacks_vectors, r.id AS rendition_id, o.id AS older_id, o.number AS older_version,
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
pub(super) use select_documents;

/// A document. All but `chunks` and `answering_version` describes its newest upload.
#[derive(Debug, Serialize, ToSchema)]
pub struct Document {
    #[serde(skip)]
    pub row_id: DocumentId,
    #[serde(skip)]
    pub version_id: VersionId,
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
    /// True while it already answers, but is found by keywords alone, since its vectors are still to come.
    pub keywords_only: bool,
    #[serde(flatten)]
    pub metadata: DocumentMetadata,
    /// False if it is switched off: it is kept, but neither found nor read for an answer.
    pub enabled: bool,
    #[serde(flatten)]
    pub dating: Dating,
    /// Whether [`Catalog::relatives`] may find any.
    #[serde(skip)]
    pub has_relatives: bool,
    /// The id of the edition that has taken its place.
    pub superseded_by: Option<String>,
    /// The ids of its other editions, oldest first.
    pub editions: Vec<String>,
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
    pub version_id: VersionId,
    /// `None` for text posted as JSON.
    pub name: Option<String>,
    pub size: u64,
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
    pub fn is_within(&self, scope: Option<&Filter>) -> bool {
        let older = self.older.as_ref().map(|(_, metadata)| metadata);
        let mut versions = std::iter::once(&self.metadata).chain(older);
        scope.is_none_or(|scope| versions.all(|metadata| scope.matches(&self.id, metadata)))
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

impl Catalog {
    pub async fn document(&self, base: &Base, name: &str) -> Result<Document> {
        let row = sqlx::query_as(select_documents!("WHERE d.base_id = $2 AND d.name = $3"))
            .bind(base.generation.id)
            .bind(base.id)
            .bind(text(name))
            .fetch_optional(&self.readers)
            .await?;
        row.ok_or_else(|| missing::document(name))
    }

    /// A document outside `scope` is missing like any other.
    pub async fn document_within(
        &self,
        base: &Base,
        name: &str,
        scope: Option<&Filter>,
    ) -> Result<Document> {
        let document = self.document(base, name).await?;
        if document.is_within(scope) { Ok(document) } else { Err(missing::document(name)) }
    }

    /// Those of the documents that still exist, in the order asked for.
    pub async fn documents_by_row(&self, base: &Base, ids: &[DocumentId]) -> Result<Vec<Document>> {
        let mut documents = Vec::with_capacity(ids.len());
        for ids in ids.chunks(LIST_LIMIT) {
            let select = query_with_list(
                select_documents!("WHERE d.id IN ({list})"),
                &[base.generation.id.0],
                ids,
            );
            let mut found = select.try_map(row_as::<Document>).fetch_all(&self.readers).await?;
            found.sort_by_cached_key(|document| ids.iter().position(|id| *id == document.row_id));
            documents.append(&mut found);
        }
        Ok(documents)
    }

    /// Whether each of the documents, and each of their members, is ready, failed or gone.
    pub async fn are_finished(&self, ids: &[DocumentId]) -> Result<bool> {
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

#[derive(FromRow)]
struct DocumentRow {
    id: DocumentId,
    name: String,
    version: i64,
    version_id: VersionId,
    rendition_id: Option<RenditionId>,
    title: String,
    status: Status,
    #[sqlx(flatten)]
    error: StoredError,
    warnings: Json<Vec<Warning>>,
    progress: Json<Option<Progress>>,
    chunks: i64,
    lacks_vectors: Flag,
    #[sqlx(flatten)]
    metadata: DocumentMetadata,
    is_enabled: Flag,
    has_relatives: Flag,
    #[sqlx(flatten)]
    dating: Dating,
    #[sqlx(flatten)]
    older: OlderRow,
    file_name: Option<String>,
    size: i64,
    archive: Option<String>,
    created_at: Time,
    updated_at: Time,
}

/// All null unless a version before the newest answers.
#[derive(FromRow)]
struct OlderRow {
    older_id: Option<VersionId>,
    older_version: Option<i64>,
    older_file_name: Option<String>,
    older_size: Option<i64>,
    older_own_metadata: Json<Option<Metadata>>,
    older_metadata: Json<Option<Metadata>>,
}

impl OlderRow {
    fn into_version(self, newest: &DocumentMetadata) -> Option<(StoredFile, DocumentMetadata)> {
        let (version_id, size) = (self.older_id?, self.older_size? as u64);
        let metadata = newest.with(self.older_own_metadata.0?, self.older_metadata.0?);
        Some((StoredFile { version_id, name: self.older_file_name, size }, metadata))
    }
}

impl FromRow<'_, AnyRow> for Document {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let row = DocumentRow::from_row(row)?;
        Ok(Self {
            row_id: row.id,
            version_id: row.version_id,
            id: row.name,
            version: row.version,
            answering_version: row
                .rendition_id
                .map(|_| row.older.older_version.unwrap_or(row.version)),
            title: row.title,
            status: row.status,
            error: row.error.into(),
            warnings: row.warnings.0,
            progress: row.progress.0,
            chunks: row.chunks,
            keywords_only: row.lacks_vectors.into(),
            older: row.older.into_version(&row.metadata),
            metadata: row.metadata,
            enabled: row.is_enabled.into(),
            dating: row.dating,
            has_relatives: row.has_relatives.into(),
            superseded_by: None,
            editions: Vec::new(),
            file_name: row.file_name,
            size: row.size as u64,
            archive: row.archive,
            created_at: row.created_at.into(),
            updated_at: row.updated_at.into(),
        })
    }
}
