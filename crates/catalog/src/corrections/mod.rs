//! An editor's changes to a document's text. They are tied to words and not to chunks, so they outlast any chunking.

mod draft;
mod patch;

use lorebase_common::error::{Code, Error, Result};
use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

pub use draft::draft_patches;
pub use patch::{Corrector, Patch};

use super::columns::{Flag, Json, Time};
use super::metadata::access_columns;
use super::sql::{now, text, to_json};
use super::{BaseId, Catalog, DocumentId, DocumentMetadata, Filter, Job, edits, jobs};

const MOST_OF_A_DOCUMENT: i64 = 500;

pub struct NewCorrection {
    /// The upload that the chunk is of.
    pub version: i64,
    pub old_text: String,
    /// `None` hides the chunk.
    pub new_text: Option<String>,
    pub patches: Vec<Patch>,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct Correction {
    pub id: i64,
    #[sqlx(rename = "name")]
    pub document_id: String,
    title: String,
    /// The chunk, as it was. Where documents name readers, only an administrator is shown the text of an earlier upload.
    #[sqlx(rename = "old_text")]
    before: String,
    /// Null if it is hidden.
    #[sqlx(rename = "new_text")]
    after: Option<String>,
    /// Whether the document's present text lacks some of the words that it changes.
    #[sqlx(rename = "is_lost", try_from = "Flag")]
    lost: bool,
    #[schema(format = DateTime)]
    #[sqlx(try_from = "Time")]
    created_at: String,
    #[serde(skip)]
    #[sqlx(try_from = "Flag")]
    is_of_an_earlier_upload: bool,
    #[serde(skip)]
    #[sqlx(flatten)]
    metadata: DocumentMetadata,
}

impl Correction {
    /// An earlier upload may have had other readers.
    pub fn without_earlier_text(&mut self) {
        if self.is_of_an_earlier_upload {
            self.before.clear();
            self.after.iter_mut().for_each(String::clear);
        }
    }
}

impl Catalog {
    /// Queues the document to be cut again.
    pub async fn add_correction(
        &self,
        base_id: BaseId,
        name: &str,
        new: &NewCorrection,
        scope: Option<&Filter>,
    ) -> Result<i64> {
        let mut tx = self.begin_in(base_id).await?;
        let document_id = edits::find_within(&mut tx, base_id, name, scope).await?;
        let count =
            sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM corrections WHERE document_id = $1");
        if count.bind(document_id).fetch_one(&mut *tx).await? >= MOST_OF_A_DOCUMENT {
            return Err(Code::LimitExceeded.because(format!(
                "a document may have at most {MOST_OF_A_DOCUMENT} corrections; upload a corrected file"
            )));
        }
        let id = sqlx::query_scalar(
            "INSERT INTO corrections (document_id, old_text, new_text, patches, created_at, version) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
        )
        .bind(document_id)
        .bind(text(&new.old_text))
        .bind(new.new_text.as_deref().map(text))
        .bind(to_json(&new.patches)?)
        .bind(now())
        .bind(new.version)
        .fetch_one(&mut *tx)
        .await?;
        jobs::chunk_again(&mut tx, document_id, jobs::SINGLE).await?;
        tx.commit().await?;
        Ok(id)
    }

    /// Returns its document, which is queued to be cut again.
    pub async fn delete_correction(
        &self,
        base_id: BaseId,
        id: i64,
        scope: Option<&Filter>,
    ) -> Result<DocumentId> {
        let mut tx = self.begin_in(base_id).await?;
        let delete = sqlx::query_scalar(
            "DELETE FROM corrections WHERE id = $2 AND document_id IN (SELECT id FROM documents WHERE base_id = $1) RETURNING document_id",
        );
        let document_id = delete.bind(base_id).bind(id).fetch_optional(&mut *tx).await?;
        let document_id = document_id.ok_or_else(no_correction)?;
        if edits::standing(&mut tx, document_id, scope).await? != edits::Standing::Within {
            return Err(no_correction());
        }
        jobs::chunk_again(&mut tx, document_id, jobs::SINGLE).await?;
        tx.commit().await?;
        Ok(document_id)
    }

    /// Oldest first: those of one document or of all, as far as they lie within `scope`.
    pub async fn corrections(
        &self,
        base_id: BaseId,
        document: Option<&str>,
        scope: Option<&Filter>,
        (mut after, limit): (i64, i64),
    ) -> Result<Vec<Correction>> {
        let mut found = Vec::new();
        while found.len() < limit as usize {
            let select = sqlx::query_as(concat!(
                "SELECT c.id, c.old_text, c.new_text, c.is_lost, c.created_at, d.version - c.version AS is_of_an_earlier_upload, d.name, v.own_metadata, v.metadata,
                    COALESCE(v.title, v.own_title, v.file_name, d.name) AS title, ", access_columns!(), "
                FROM corrections c CROSS JOIN documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version
                WHERE d.id = c.document_id AND d.base_id = $1 AND c.id > $2 AND d.name = COALESCE($4, d.name) ORDER BY c.id LIMIT $3"
            ));
            let select = select.bind(base_id).bind(after).bind(limit).bind(document.map(text));
            let page: Vec<Correction> = select.fetch_all(&self.readers).await?;
            let Some(last) = page.last() else { break };
            after = last.id;
            found.extend(page.into_iter().filter(|one| {
                scope.is_none_or(|scope| scope.matches(&one.document_id, &one.metadata))
            }));
        }
        found.truncate(limit as usize);
        Ok(found)
    }

    pub async fn corrector(&self, document_id: DocumentId) -> Result<Corrector> {
        let select = sqlx::query_as(
            "SELECT id, patches FROM corrections WHERE document_id = $1 ORDER BY id",
        );
        let rows: Vec<(i64, Json<Vec<Patch>>)> =
            select.bind(document_id).fetch_all(&self.readers).await?;
        Ok(Corrector::new(rows.into_iter().map(|(id, patches)| (id, patches.0))))
    }

    /// For a corrector that has seen all of the job's text.
    pub async fn note_lost_corrections(&self, job: &Job, corrector: &Corrector) -> Result<()> {
        if corrector.is_empty() {
            return Ok(());
        }
        let mut tx = self.begin_in(job.generation.base_id).await?;
        if !jobs::hold(&mut tx, job).await? {
            return Err(jobs::outdated());
        }
        for (id, is_lost) in corrector.losses() {
            let update =
                sqlx::query("UPDATE corrections SET is_lost = $2 WHERE id = $1 AND is_lost <> $2");
            update.bind(id).bind(i64::from(is_lost)).execute(&mut *tx).await?;
        }
        Ok(tx.commit().await?)
    }
}

fn no_correction() -> Error {
    Code::CorrectionNotFound
        .because("this base has no such correction; GET …/corrections lists them")
}
