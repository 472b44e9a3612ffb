//! Publishing uploads as new documents and new versions.

use sqlx::Row;
use sqlx::any::AnyRow;

use super::edits::Standing;
use super::sql::{now, text, to_json};
use super::{Catalog, Edit, Sieve, StagedFile, Tx, bases, changes, edits, jobs, sources};
use crate::config::Secret;
use crate::error::{Code, Result};

const MAX_ID_BYTES: usize = 1024;

pub struct Upload {
    pub id: String,
    /// Whether other bytes under this id may be replaced.
    pub replace: bool,
    /// `None` for text posted as JSON.
    pub file_name: Option<String>,
    /// The title and metadata that were sent. What was not, a replacement keeps.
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
        base_id: i64,
        uploads: Vec<Upload>,
        scope: Option<&impl Sieve>,
        keep_password: impl Fn(i64, Secret),
    ) -> Result<Vec<i64>> {
        let mut tx = self.begin().await?;
        let base = sqlx::query("SELECT id FROM bases WHERE id = $1")
            .bind(base_id)
            .fetch_optional(&mut *tx)
            .await?;
        base.ok_or_else(bases::deleted_meanwhile)?;
        let mut documents = Vec::with_capacity(uploads.len());
        for upload in uploads {
            let name = upload.id.clone();
            if scope.is_some()
                && let Some(id) = edits::find(&mut tx, base_id, &name).await?
                && edits::standing(&mut tx, id, scope).await? != Standing::Within
            {
                return Err(Code::Forbidden
                    .because(format!("this key may not write to the id `{name}`; give another")));
            }
            let id = publish_one(&mut tx, base_id, None, upload, &keep_password).await?;
            edits::check_still_within(&mut tx, id, &name, scope).await?;
            documents.push(id);
        }
        tx.commit().await?;
        Ok(documents)
    }
}

pub(super) async fn publish_one(
    tx: &mut Tx,
    base_id: i64,
    archive_id: Option<i64>,
    mut upload: Upload,
    keep_password: &impl Fn(i64, Secret),
) -> Result<i64> {
    upload.file_name = upload.file_name.as_deref().map(text);
    let existing = sqlx::query(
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
            let id = row.try_get("id")?;
            check_replacement(&row, archive_id, &upload)?;
            if !is_another_try(&row, &upload)? {
                detach(tx, id, archive_id).await?;
            }
            if needs_no_reading(&row, &upload)? {
                edits::apply(tx, base_id, id, &upload.given).await?;
                return Ok(id);
            }
            (title, metadata) = (row.try_get("title")?, row.try_get("metadata")?);
            let number = row.try_get::<i64, _>("version")? + 1;
            supersede(tx, base_id, id, number).await?;
            (id, number)
        }
    };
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
    jobs::enqueue(tx, version_id).await?;
    if let Some(password) = upload.password {
        jobs::reserve(tx, version_id).await?;
        keep_password(version_id, password);
    }
    Ok(document_id)
}

fn check_replacement(existing: &AnyRow, archive_id: Option<i64>, upload: &Upload) -> Result<()> {
    let is_foreign = archive_id.is_some() && archive_id != existing.try_get("archive_id")?;
    let differs = existing.try_get::<Vec<u8>, _>("hash")? != upload.file.hash();
    if is_foreign || (differs && !upload.replace) {
        return Err(Code::DocumentExists.because(format!(
            "a different file is stored as `{}`; add `?replace=true` to replace it, or send an `id` part before the file",
            upload.id
        )));
    }
    Ok(())
}

/// Whether the stored bytes are only sent to be read again, as with their password. They then stay what they
/// were: a part of their archive or source, which takes them along when it goes.
fn is_another_try(existing: &AnyRow, upload: &Upload) -> Result<bool> {
    let went_wrong = existing.try_get::<&str, _>("status")? == "failed"
        || existing.try_get::<&str, _>("warnings")? != "[]";
    Ok(existing.try_get::<Vec<u8>, _>("hash")? == upload.file.hash()
        && (went_wrong || upload.password.is_some()))
}

/// Takes a document out of its source, and out of its archive unless that is what sends it.
async fn detach(tx: &mut Tx, document_id: i64, archive_id: Option<i64>) -> Result<()> {
    let update = "UPDATE documents SET archive_id = $2 WHERE id = $1 AND archive_id IS NOT NULL";
    sqlx::query(update).bind(document_id).bind(archive_id).execute(&mut **tx).await?;
    sources::release(tx, document_id).await
}

/// The same bytes are read again only if that can go better: after a failure or a warning, with a password,
/// or for an archive (which has no chunks), whose members may have failed or been deleted.
fn needs_no_reading(existing: &AnyRow, upload: &Upload) -> Result<bool> {
    let status: &str = existing.try_get("status")?;
    Ok(existing.try_get::<Vec<u8>, _>("hash")? == upload.file.hash()
        && existing.try_get::<Option<String>, _>("file_name")? == upload.file_name
        && existing.try_get::<&str, _>("warnings")? == "[]"
        && existing.try_get::<Option<i64>, _>("chunks")? != Some(0)
        && status != "failed"
        && upload.password.is_none())
}

async fn insert_document(
    tx: &mut Tx,
    base_id: i64,
    archive_id: Option<i64>,
    name: &str,
) -> Result<i64> {
    Ok(sqlx::query_scalar(
        "INSERT INTO documents (base_id, name, archive_id, version, status, created_at, updated_at)
        VALUES ($1, $2, $3, 1, 'queued', $4, $4) RETURNING id",
    )
    .bind(base_id)
    .bind(name)
    .bind(archive_id)
    .bind(now())
    .fetch_one(&mut **tx)
    .await?)
}

/// Makes room for version `number`: only the version that answers stays, and no job does.
async fn supersede(tx: &mut Tx, base_id: i64, document_id: i64, number: i64) -> Result<()> {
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
