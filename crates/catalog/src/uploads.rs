//! Publishing uploads as new documents and new versions.

use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Result};
use serde::de::IgnoredAny;
use sqlx::FromRow;

use super::columns::Json;
use super::edits::Standing;
use super::sql::{now, text, to_json};
use super::{
    BaseId, Catalog, DocumentId, Edit, Filter, StagedFile, Status, Tx, VersionId, changes, curated,
    edits, jobs, missing, readers,
};

const MAX_ID_BYTES: usize = 1024;

pub struct Upload {
    pub id: String,
    /// Whether other bytes under this id may be replaced.
    pub replace: bool,
    /// `None` for text posted as JSON.
    pub file_name: Option<String>,
    /// The title, metadata and readers that were sent. What was not, a replacement keeps.
    pub given: Edit,
    /// Never stored.
    pub password: Option<Secret>,
    pub file: StagedFile,
}

pub fn check_id(id: &str) -> Result<()> {
    let fault = match id {
        "" => "is empty",
        "." | ".." => "cannot be `.` or `..`",
        _ if id.len() > MAX_ID_BYTES => "is longer than 1024 bytes",
        _ if id.contains(char::is_control) => "holds a control character",
        _ => return Ok(()),
    };
    Err(Code::InvalidId.because(format!("the id {fault}; give another")))
}

impl Catalog {
    /// Stores all of the uploads or none, and returns their documents' row ids. Each document must
    /// lie within `scope`, before and after.
    ///
    /// `keep_password` gets each password with its version before any job can see that version.
    pub async fn publish(
        &self,
        base_id: BaseId,
        uploads: Vec<Upload>,
        scope: Option<&Filter>,
        keep_password: impl Fn(VersionId, Secret),
    ) -> Result<Vec<DocumentId>> {
        let mut tx = self.begin_in(base_id).await?;
        let base = sqlx::query("SELECT id FROM generations WHERE base_id = $1 AND state = 'live'");
        base.bind(base_id).fetch_optional(&mut *tx).await?.ok_or_else(missing::base)?;
        let batch_bytes = uploads.iter().map(|upload| upload.file.size()).sum();
        let mut documents = Vec::with_capacity(uploads.len());
        for mut upload in uploads {
            let (name, curation) = (upload.id.clone(), upload.given.curation.take());
            if scope.is_some()
                && let Some(id) = edits::find(&mut tx, base_id, &name).await?
                && edits::standing(&mut tx, id, scope).await? != Standing::Within
            {
                return Err(Code::Forbidden
                    .because(format!("you may not write to the id `{name}`; give another")));
            }
            let id =
                publish_one(&mut tx, base_id, None, upload, batch_bytes, &keep_password).await?;
            edits::check_still_within(&mut tx, id, &name, scope).await?;
            if let Some(curation) = curation {
                curation.save(&mut tx, base_id, id).await?;
            }
            documents.push(id);
        }
        tx.commit().await?;
        Ok(documents)
    }
}

pub(super) async fn publish_one(
    tx: &mut Tx,
    base_id: BaseId,
    archive_id: Option<DocumentId>,
    mut upload: Upload,
    batch_bytes: u64,
    keep_password: &impl Fn(VersionId, Secret),
) -> Result<DocumentId> {
    upload.file_name = upload.file_name.as_deref().map(text);
    let existing: Option<Existing> = sqlx::query_as(
        "SELECT d.id, d.version, d.status, d.archive_id, v.hash, v.file_name, v.warnings, v.title, v.metadata,
            (SELECT MAX(r.chunks) FROM renditions r WHERE r.version_id = v.id AND r.state = 'live') AS chunks
        FROM documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version
        WHERE d.base_id = $1 AND d.name = $2",
    )
    .bind(base_id)
    .bind(&upload.id)
    .fetch_optional(&mut **tx)
    .await?;
    let (mut title, mut metadata) = (None, "{}".to_owned());
    let (document_id, number) = match existing {
        None => (insert_document(tx, base_id, archive_id, &upload.id).await?, 1),
        Some(row) => {
            let id = row.id;
            row.check_replacement(archive_id, &upload)?;
            let has_same_bytes = row.hash == upload.file.hash();
            if !row.is_another_try(&upload) {
                if archive_id.is_none() {
                    let next = upload.given.readers.clone().flatten().filter(|_| has_same_bytes);
                    readers::close_archive_of(tx, base_id, id, next).await?;
                }
                detach(tx, id, archive_id).await?;
            }
            if row.needs_no_reading(&upload) {
                edits::apply(tx, base_id, id, &upload.given).await?;
                return Ok(id);
            }
            if let Some(new) = upload.given.readers.take_if(|_| !has_same_bytes) {
                readers::set_with_replacement(tx, base_id, id, new).await?;
            }
            (title, metadata) = (row.title, row.metadata);
            let number = row.version + 1;
            supersede(tx, base_id, id, number).await?;
            curated::forget(tx, id).await?;
            (id, number)
        }
    };
    if let Some(readers) = &upload.given.readers {
        readers::set(tx, base_id, document_id, readers.as_ref()).await?;
    }
    let version_id = sqlx::query_scalar(
        "INSERT INTO versions (document_id, number, file_name, size, hash, title, metadata)
        VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id",
    )
    .bind(document_id)
    .bind(number)
    .bind(upload.file_name)
    .bind(upload.file.size() as i64)
    .bind(upload.file.hash())
    .bind(upload.given.title.unwrap_or(title).as_deref().map(text))
    .bind(upload.given.metadata.map_or(Ok(metadata), |given| to_json(&given))?)
    .fetch_one(&mut **tx)
    .await?;
    upload.file.publish(tx, version_id).await?;
    jobs::enqueue(tx, version_id, batch_bytes).await?;
    if let Some(password) = upload.password {
        jobs::reserve(tx, version_id).await?;
        keep_password(version_id, password);
    }
    Ok(document_id)
}

/// The newest version of a document that is uploaded again.
#[derive(FromRow)]
struct Existing {
    id: DocumentId,
    version: i64,
    status: Status,
    archive_id: Option<DocumentId>,
    hash: Vec<u8>,
    file_name: Option<String>,
    warnings: Json<Vec<IgnoredAny>>,
    title: Option<String>,
    metadata: String,
    chunks: Option<i64>,
}

impl Existing {
    fn check_replacement(&self, archive_id: Option<DocumentId>, upload: &Upload) -> Result<()> {
        let is_foreign = archive_id.is_some() && archive_id != self.archive_id;
        if is_foreign || (self.hash != upload.file.hash() && !upload.replace) {
            return Err(Code::DocumentExists.because(format!(
                "a different file is stored as `{}`; add `?replace=true` to replace it, or send an `id` part before the file",
                upload.id
            )));
        }
        Ok(())
    }

    /// Whether the stored bytes are only sent to be read again, as with their password. They then stay what they
    /// were: a part of their archive or source, which takes them along when it goes.
    fn is_another_try(&self, upload: &Upload) -> bool {
        let went_wrong = self.status == Status::Failed || !self.warnings.0.is_empty();
        self.hash == upload.file.hash() && (went_wrong || upload.password.is_some())
    }

    /// The same bytes are read again only if that can go better: in another try, or for an archive (which has no
    /// chunks), whose members may have failed or been deleted.
    fn needs_no_reading(&self, upload: &Upload) -> bool {
        self.hash == upload.file.hash()
            && self.file_name == upload.file_name
            && self.chunks != Some(0)
            && !self.is_another_try(upload)
    }
}

/// Takes a document out of its source, and out of its archive unless that is what sends it.
async fn detach(
    tx: &mut Tx,
    document_id: DocumentId,
    archive_id: Option<DocumentId>,
) -> Result<()> {
    let update = "UPDATE documents SET archive_id = $2 WHERE id = $1 AND archive_id IS NOT NULL";
    sqlx::query(update).bind(document_id).bind(archive_id).execute(&mut **tx).await?;
    let update = "UPDATE synced_files SET document_id = NULL WHERE document_id = $1";
    sqlx::query(update).bind(document_id).execute(&mut **tx).await?;
    Ok(())
}

async fn insert_document(
    tx: &mut Tx,
    base_id: BaseId,
    archive_id: Option<DocumentId>,
    name: &str,
) -> Result<DocumentId> {
    Ok(sqlx::query_scalar(
        "INSERT INTO documents (base_id, name, archive_id, version, status, created_at, updated_at, is_enabled)
        VALUES ($1, $2, $3, 1, 'queued', $4, $4, COALESCE((SELECT is_enabled FROM documents WHERE id = $3), 1)) RETURNING id",
    )
    .bind(base_id)
    .bind(name)
    .bind(archive_id)
    .bind(now())
    .fetch_one(&mut **tx)
    .await?)
}

/// Makes room for version `number`: only the version that answers stays, and no job does.
async fn supersede(
    tx: &mut Tx,
    base_id: BaseId,
    document_id: DocumentId,
    number: i64,
) -> Result<()> {
    jobs::cancel(tx, document_id).await?;
    let removed = sqlx::query(
        "DELETE FROM versions WHERE document_id = $1
        AND id NOT IN (SELECT version_id FROM renditions WHERE document_id = $1 AND state = 'live')",
    )
    .bind(document_id)
    .execute(&mut **tx)
    .await?;
    if removed.rows_affected() > 0 {
        changes::log(tx, base_id, document_id).await?;
    }
    sqlx::query(
        "UPDATE documents SET version = $2, status = 'queued', error_code = NULL, error_message = NULL, updated_at = $3
        WHERE id = $1",
    )
    .bind(document_id)
    .bind(number)
    .bind(now())
    .execute(&mut **tx)
    .await?;
    Ok(())
}
