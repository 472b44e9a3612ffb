//! What a sync knows of each file or page. A record changes in the same commit as its document.

use std::collections::{HashMap, HashSet};

use lorebase_common::error::{Code, Result};
use sqlx::FromRow;

use super::{BaseSource, Cursor, Details, SourceSpec};
use crate::columns::Json;
use crate::sql::{LIST_LIMIT, query_with_list, row_as, to_json};
use crate::{
    BaseId, Catalog, DocumentError, DocumentId, Edit, Metadata, Operation, Readers, Retry,
    StagedFile, Tx, Upload, deaths, edits, jobs, missing, operations, readers, uploads,
};

/// The rows of a source `$1`, as [`SyncedRow`] reads them.
macro_rules! select_files {
    ($rest:literal) => {
        concat!(
            "SELECT f.name, f.stamp, f.details, f.metadata_edition, f.job, f.document_id, d.version, d.error_code, v.size, v.hash
            FROM synced_files f LEFT JOIN documents d ON d.id = f.document_id
            LEFT JOIN versions v ON v.document_id = d.id AND v.number = d.version WHERE f.source_id = $1 ",
            $rest
        )
    };
}

#[derive(Clone)]
pub struct SyncedFile {
    pub stamp: String,
    pub details: Details,
    pub metadata_edition: i64,
    /// Whether the sync that asks stored it, in an attempt that was cut off.
    pub is_from_this_job: bool,
    /// `None` once a caller has deleted or replaced it.
    pub document: Option<SyncedDocument>,
}

#[derive(Clone)]
pub struct SyncedDocument {
    pub row_id: DocumentId,
    pub version: i64,
    pub size: u64,
    pub hash: Vec<u8>,
    /// Whether it failed through no fault of its own.
    pub deserves_retry: bool,
}

pub struct FileUpdate {
    pub id: String,
    pub stamp: String,
    pub details: Details,
    /// `None` if the bytes are those that are stored.
    pub content: Option<FileContent>,
}

pub struct FileContent {
    pub file_name: String,
    pub file: StagedFile,
}

impl SyncedDocument {
    pub fn has_bytes_of(&self, file: &StagedFile) -> bool {
        self.hash == file.hash()
    }
}

impl Catalog {
    /// The records of those of the ids that have one.
    pub async fn synced_files(
        &self,
        operation: &Operation,
        source: &BaseSource,
        ids: &[String],
    ) -> Result<HashMap<String, SyncedFile>> {
        let mut files = HashMap::new();
        for ids in ids.chunks(LIST_LIMIT) {
            let select =
                query_with_list(select_files!("AND f.name IN ({list})"), &[source.row_id.0], ids);
            let rows = select.try_map(row_as::<SyncedRow>).fetch_all(&self.readers).await?;
            files.extend(rows.into_iter().map(|row| row.into_file(operation)));
        }
        Ok(files)
    }

    /// A page of the records, in the order of their ids.
    pub async fn synced_files_after(
        &self,
        operation: &Operation,
        source: &BaseSource,
        after: &str,
    ) -> Result<Vec<(String, SyncedFile)>> {
        let select = sqlx::query_as(select_files!("AND f.name > $2 ORDER BY f.name LIMIT 1000"));
        let rows: Vec<SyncedRow> =
            select.bind(source.row_id).bind(after).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|row| row.into_file(operation)).collect())
    }

    /// Does nothing if the source has been described anew since the run began.
    pub async fn save_cursor(
        &self,
        operation: &Operation,
        source: &BaseSource,
        cursor: Option<Cursor>,
    ) -> Result<()> {
        if cursor.is_none() && source.cursor.is_none() {
            return Ok(());
        }
        let mut tx = self.begin_sync(operation, source).await?;
        sqlx::query("UPDATE sources SET last_listing = $3 WHERE id = $1 AND spec = $2")
            .bind(source.row_id)
            .bind(to_json(&source.spec)?)
            .bind(to_json(&cursor)?)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Those of the ids that documents have.
    pub async fn ids_in_use(&self, base_id: BaseId, ids: &[String]) -> Result<HashSet<String>> {
        let mut in_use = HashSet::new();
        for ids in ids.chunks(LIST_LIMIT) {
            let sql = "SELECT name FROM documents WHERE base_id = $1 AND name IN ({list})";
            let select = query_with_list(sql, &[base_id.0], ids).try_map(row_as);
            in_use.extend(select.fetch_all(&self.readers).await?.into_iter().map(|(name,)| name));
        }
        Ok(in_use)
    }

    /// Returns each file's document, or `None` where a caller has taken or deleted that id meanwhile.
    pub async fn update_synced_files(
        &self,
        operation: &Operation,
        source: &BaseSource,
        updates: Vec<FileUpdate>,
    ) -> Result<Vec<Option<DocumentId>>> {
        let mut tx = self.begin_sync(operation, source).await?;
        let readers = readers_now(&mut tx, source).await?;
        let mut documents = Vec::with_capacity(updates.len());
        for file in updates {
            documents.push(update(&mut tx, operation, source, readers.as_ref(), file).await?);
        }
        deaths::note_progress_of_operation(&mut tx, operation.row_id).await?;
        tx.commit().await?;
        Ok(documents)
    }

    /// Forgets the files, and returns the ids of the documents that went with them.
    pub async fn remove_synced_files(
        &self,
        operation: &Operation,
        source: &BaseSource,
        ids: &[String],
    ) -> Result<Vec<String>> {
        let mut tx = self.begin_sync(operation, source).await?;
        let sql = "DELETE FROM synced_files WHERE source_id = $1 AND name IN ({list}) RETURNING name, document_id";
        let mut removed = Vec::new();
        let delete = query_with_list(sql, &[source.row_id.0], ids).try_map(row_as);
        for (name, document) in delete.fetch_all(&mut *tx).await? {
            if let Some(document) = document {
                edits::delete(&mut tx, operation.base_id, document).await?;
                removed.push(name);
            }
        }
        tx.commit().await?;
        Ok(removed)
    }

    /// Takes over those of the ids whose documents were left behind by a source of another name.
    pub async fn adopt_kept_files(
        &self,
        operation: &Operation,
        source: &BaseSource,
        ids: &[String],
    ) -> Result<()> {
        let unfollowed =
            sqlx::query("SELECT id FROM sources WHERE base_id = $1 AND is_followed = 0");
        if unfollowed.bind(operation.base_id).fetch_optional(&self.readers).await?.is_none() {
            return Ok(());
        }
        // No edition is negative, so this makes the documents take the source's metadata.
        let edition = if source.spec.metadata.0.is_empty() { source.metadata_edition } else { -1 };
        let sql = "UPDATE synced_files SET source_id = $2, metadata_edition = $3
            WHERE source_id IN (SELECT id FROM sources WHERE base_id = $1 AND is_followed = 0)
                AND name IN ({list}) AND document_id IS NOT NULL
                AND NOT EXISTS (SELECT 1 FROM synced_files own WHERE own.source_id = $2 AND own.name = synced_files.name)
            RETURNING document_id";
        for ids in ids.chunks(LIST_LIMIT) {
            let mut tx = self.begin_sync(operation, source).await?;
            let update =
                query_with_list(sql, &[operation.base_id.0, source.row_id.0, edition], ids);
            let adopted = update.try_map(row_as::<(DocumentId,)>).fetch_all(&mut *tx).await?;
            if let Some(of_source) = readers_now(&mut tx, source).await? {
                for (id,) in adopted {
                    let own =
                        readers::shared(readers::of(&mut tx, id).await?, Some(of_source.clone()));
                    readers::set(&mut tx, operation.base_id, id, own.as_ref()).await?;
                }
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// Makes the files whose documents were deleted count as new.
    pub async fn forget_deletions(&self, operation: &Operation, source: &BaseSource) -> Result<()> {
        let mut tx = self.begin_sync(operation, source).await?;
        sqlx::query(
            "DELETE FROM synced_files WHERE source_id = $1 AND document_id IS NULL
            AND NOT EXISTS (SELECT 1 FROM documents d WHERE d.base_id = $2 AND d.name = synced_files.name)",
        )
        .bind(source.row_id)
        .bind(operation.base_id)
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// The ids and errors of those that failed, among up to 256 documents and their members.
    pub async fn failures_among(
        &self,
        documents: &[DocumentId],
    ) -> Result<Vec<(String, DocumentError)>> {
        let sql = "SELECT name, error_code, error_message FROM documents
            WHERE (id IN ({list}) OR archive_id IN ({list})) AND status = 'failed' ORDER BY id";
        let select = query_with_list(sql, &[], documents).try_map(row_as::<FailedRow>);
        Ok(select
            .fetch_all(&self.readers)
            .await?
            .into_iter()
            .map(|row| (row.name, row.error))
            .collect())
    }

    /// Refuses a run that was cancelled or taken over, and one whose source was deleted.
    async fn begin_sync(&self, operation: &Operation, source: &BaseSource) -> Result<Tx> {
        let mut tx = self.begin_in(operation.base_id).await?;
        if !operations::hold(&mut tx, operation).await? {
            return Err(Code::JobNotFound.because("this run was cancelled or taken over"));
        }
        let select = sqlx::query("SELECT id FROM sources WHERE id = $1 AND is_followed = 1")
            .bind(source.row_id);
        select.fetch_optional(&mut *tx).await?.ok_or_else(|| missing::source(&source.name))?;
        Ok(tx)
    }
}

/// They may have changed since the run began.
async fn readers_now(tx: &mut Tx, source: &BaseSource) -> Result<Option<Readers>> {
    let select = sqlx::query_scalar("SELECT spec FROM sources WHERE id = $1").bind(source.row_id);
    let Json::<SourceSpec>(spec) = select.fetch_one(&mut **tx).await?;
    Ok(spec.readers)
}

enum Holder {
    Nobody,
    Source {
        row_id: DocumentId,
        has_its_metadata: bool,
        details: Details,
    },
    /// An upload, another source, or a caller's deletion.
    Other,
}

async fn update(
    tx: &mut Tx,
    operation: &Operation,
    source: &BaseSource,
    readers: Option<&Readers>,
    FileUpdate { id, stamp, details, content }: FileUpdate,
) -> Result<Option<DocumentId>> {
    let base_id = operation.base_id;
    let (owned, keeps_metadata, before) = match holder(tx, base_id, source, &id).await? {
        Holder::Other => return Ok(None),
        Holder::Nobody => (None, false, Details::default()),
        Holder::Source { row_id, has_its_metadata, details } => {
            (Some(row_id), has_its_metadata, details)
        }
    };
    // A caller's edit of the metadata lasts until the source's own is changed.
    let metadata = match owned.filter(|_| keeps_metadata) {
        None => Some(source.spec.metadata.clone()),
        Some(_) if details.metadata == before.metadata => None,
        Some(row_id) => Some(given_metadata(tx, row_id).await?),
    };
    let sourced = details.readers_under(readers);
    let audience = match (owned, &content) {
        (None, Some(content)) => Some(readers::shared(
            sourced,
            readers_before_a_move(tx, source, readers, &content.file).await?,
        )),
        (Some(row_id), _) if details.readers != before.readers => {
            Some(readers::after_source(tx, row_id, before.readers_under(readers), sourced).await?)
        }
        _ => None,
    };
    let mut given = Edit {
        title: (details.title != before.title).then(|| details.title.clone()),
        metadata: metadata.map(|given| details.merged(given, &before, &source.spec.metadata)),
        // With other bytes they are the upload's, which keeps the earlier version from new readers.
        readers: audience.clone().filter(|_| content.is_none()),
        ..Edit::default()
    };
    let job = if content.is_some() { operation.id.as_str() } else { "" };
    // Also for the version that answers, in case new bytes fail.
    if let Some(row_id) = owned {
        edits::apply(tx, base_id, row_id, &given).await?;
    }
    let document_id = match (content, owned) {
        (None, None) => return Ok(None),
        (None, Some(row_id)) => row_id,
        (Some(FileContent { file_name, file }), _) => {
            let (id, file_name) = (id.clone(), Some(file_name));
            given.readers = audience;
            let upload = Upload { id, replace: true, file_name, given, password: None, file };
            uploads::publish_one(tx, base_id, None, upload, jobs::BULK, &|_, _| {}).await?
        }
    };
    sqlx::query(
        "INSERT INTO synced_files (source_id, name, document_id, stamp, metadata_edition, job, details)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (source_id, name) DO UPDATE
        SET document_id = excluded.document_id, stamp = excluded.stamp, metadata_edition = excluded.metadata_edition,
            details = excluded.details, job = COALESCE(NULLIF(excluded.job, ''), synced_files.job)",
    )
    .bind(source.row_id)
    .bind(id)
    .bind(document_id)
    .bind(stamp)
    .bind(source.metadata_edition)
    .bind(job)
    .bind(to_json(&details)?)
    .execute(&mut **tx)
    .await?;
    Ok(Some(document_id))
}

async fn given_metadata(tx: &mut Tx, document_id: DocumentId) -> Result<Metadata> {
    let select = sqlx::query_scalar(
        "SELECT metadata FROM versions WHERE document_id = $1 ORDER BY number DESC LIMIT 1",
    );
    let Json(metadata) = select.bind(document_id).fetch_one(&mut **tx).await?;
    Ok(metadata)
}

/// The readers that a caller gave another of the source's files with these bytes.
async fn readers_before_a_move(
    tx: &mut Tx,
    source: &BaseSource,
    of_source: Option<&Readers>,
    file: &StagedFile,
) -> Result<Option<Readers>> {
    let select = sqlx::query_as::<_, (Json<Readers>, Json<Details>)>(
        "SELECT d.readers, f.details FROM versions v CROSS JOIN documents d CROSS JOIN synced_files f
        WHERE v.hash = $2 AND d.id = v.document_id AND d.readers IS NOT NULL AND f.document_id = d.id AND f.source_id + 0 = $1 LIMIT 100",
    );
    let copies =
        select.bind(source.row_id).bind(file.hash()).fetch_all(&mut **tx).await?.into_iter();
    let given =
        copies.filter(|(own, details)| details.0.readers_under(of_source).as_ref() != Some(&own.0));
    Ok(given.map(|(own, _)| own.0).reduce(Readers::shared_with))
}

async fn holder(tx: &mut Tx, base_id: BaseId, source: &BaseSource, id: &str) -> Result<Holder> {
    let record = sqlx::query_as::<_, (Option<DocumentId>, i64, Json<Details>)>(
        "SELECT document_id, metadata_edition, details FROM synced_files WHERE source_id = $1 AND name = $2",
    );
    let Some((document, edition, Json(details))) =
        record.bind(source.row_id).bind(id).fetch_optional(&mut **tx).await?
    else {
        let select = sqlx::query("SELECT id FROM documents WHERE base_id = $1 AND name = $2");
        let document = select.bind(base_id).bind(id).fetch_optional(&mut **tx).await?;
        return Ok(if document.is_some() { Holder::Other } else { Holder::Nobody });
    };
    let Some(row_id) = document else { return Ok(Holder::Other) };
    let has_its_metadata = edition == source.metadata_edition;
    Ok(Holder::Source { row_id, has_its_metadata, details })
}

/// The columns after `job` are null once a caller has deleted or replaced the document.
#[derive(FromRow)]
struct SyncedRow {
    name: String,
    stamp: String,
    #[sqlx(try_from = "Json<Details>")]
    details: Details,
    metadata_edition: i64,
    job: String,
    document_id: Option<DocumentId>,
    version: Option<i64>,
    error_code: Option<String>,
    size: Option<i64>,
    hash: Option<Vec<u8>>,
}

impl SyncedRow {
    fn into_file(self, operation: &Operation) -> (String, SyncedFile) {
        let document = self.document_id.map(|row_id| SyncedDocument {
            row_id,
            version: self.version.unwrap_or_default(),
            size: self.size.unwrap_or_default() as u64,
            hash: self.hash.unwrap_or_default(),
            deserves_retry: self
                .error_code
                .is_some_and(|code| Retry::after(&code) <= Retry::AtNextSync),
        });
        let (stamp, details, metadata_edition) = (self.stamp, self.details, self.metadata_edition);
        let is_from_this_job = self.job == operation.id;
        (self.name, SyncedFile { stamp, details, metadata_edition, is_from_this_job, document })
    }
}

#[derive(FromRow)]
struct FailedRow {
    name: String,
    #[sqlx(flatten)]
    error: DocumentError,
}
