//! What was read from a file, kept so that chunking again needs no parser, password or OCR.

use std::collections::HashSet;

use futures::TryStreamExt;
use lorebase_ingest::{Block, Extracted, Warning};

use super::sql::{from_json, text, to_json};
use super::{Catalog, Job, Metadata, Tx, Upload, changes, edits, jobs, uploads};
use crate::config::Secret;
use crate::error::{Code, Result};

const BLOCKS_IN_A_PART: usize = 1_000;

impl Catalog {
    /// Stores a file's blocks and, in the same commit, makes `members` its only members.
    ///
    /// Returns false if the job has been outdated.
    pub async fn save_extraction(
        &self,
        job: &Job,
        extracted: &Extracted,
        members: Vec<Upload>,
        keep_password: impl Fn(i64, Secret),
    ) -> Result<bool> {
        self.check_room()?;
        let mut tx = self.begin().await?;
        if !jobs::hold(&mut tx, job).await? {
            return Ok(false);
        }
        // An attempt that was cut off may have left parts.
        let delete = sqlx::query("DELETE FROM block_parts WHERE version_id = $1");
        delete.bind(job.version_id).execute(&mut *tx).await?;
        for (number, blocks) in extracted.blocks.chunks(BLOCKS_IN_A_PART).enumerate() {
            // Short commits let others write in between, but blocks that are in use are replaced in one.
            if number > 0 && !job.extracted {
                tx.commit().await?;
                tx = self.begin().await?;
                if !jobs::hold(&mut tx, job).await? {
                    return Ok(false);
                }
            }
            sqlx::query("INSERT INTO block_parts (version_id, number, blocks) VALUES ($1, $2, $3)")
                .bind(job.version_id)
                .bind(number as i64)
                .bind(to_json(blocks)?)
                .execute(&mut *tx)
                .await?;
        }

        let mut warnings = extracted.warnings.clone();
        let mut own_metadata = Metadata(extracted.metadata.clone());
        if let Err(error) = own_metadata.check() {
            own_metadata = Metadata::default();
            warnings.push(warning(
                "metadata_skipped",
                format!("the file's own metadata was left out: {error}"),
            ));
        }
        if !members.is_empty() {
            warnings.extend(replace_members(&mut tx, job, members, &keep_password).await?);
        }
        let (own_title, own_metadata) =
            (extracted.title.as_deref().map(text), to_json(&own_metadata)?);
        let select = sqlx::query_scalar("SELECT own_metadata FROM versions WHERE id = $1")
            .bind(job.version_id);
        let metadata_before: String = select.fetch_one(&mut *tx).await?;
        if job.extracted && (own_metadata != metadata_before || own_title != job.own_title) {
            let change = changes::log(&mut tx, job.generation.base_id, job.document_id).await?;
            changes::promise(&mut tx, job.generation.base_id, change).await?;
        }
        sqlx::query("UPDATE versions SET extracted = 1, own_title = $2, own_metadata = $3, warnings = $4 WHERE id = $1")
            .bind(job.version_id)
            .bind(own_title)
            .bind(own_metadata)
            .bind(to_json(&warnings)?)
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(true)
    }

    /// Whether a new reading warns of something that the stored one does not.
    pub async fn is_worse_reading(&self, job: &Job, extracted: &Extracted) -> Result<bool> {
        let select =
            sqlx::query_scalar("SELECT warnings FROM versions WHERE id = $1").bind(job.version_id);
        let stored: String = select.fetch_one(&self.readers).await?;
        let stored: Vec<Warning> = from_json(&stored)?;
        let is_known = |new: &Warning| {
            stored.iter().any(|old| old.code == new.code && new.pages.len() <= old.pages.len())
        };
        Ok(extracted.blocks.is_empty() || !extracted.warnings.iter().all(is_known))
    }

    pub async fn blocks(&self, version_id: i64) -> Result<Vec<Block>> {
        let select = sqlx::query_scalar::<_, String>(
            "SELECT blocks FROM block_parts WHERE version_id = $1 ORDER BY number",
        );
        let (mut parts, mut blocks) = (select.bind(version_id).fetch(&self.readers), Vec::new());
        while let Some(part) = parts.try_next().await? {
            blocks.append(&mut from_json(&part)?);
        }
        Ok(blocks)
    }
}

/// Returns a warning for each member whose id belongs to another document.
pub(super) async fn replace_members(
    tx: &mut Tx,
    job: &Job,
    members: Vec<Upload>,
    keep_password: &(impl Fn(i64, Secret) + ?Sized),
) -> Result<Vec<Warning>> {
    let base_id = job.generation.base_id;
    let select =
        sqlx::query_scalar("SELECT metadata FROM versions WHERE id = $1").bind(job.version_id);
    let metadata: String = select.fetch_one(&mut **tx).await?;
    let (mut kept, mut warnings) = (HashSet::new(), Vec::new());
    for member in members {
        let message = format!(
            "the member `{}` was left out, because another document has that id",
            member.id
        );
        let member = Upload { metadata: from_json(&metadata)?, ..member };
        match uploads::publish_one(tx, base_id, Some(job.document_id), member, &keep_password).await
        {
            Ok(id) => drop(kept.insert(id)),
            Err(error) if error.code == Code::DocumentExists => {
                warnings.push(warning("member_skipped", message))
            }
            Err(error) => return Err(error),
        }
    }
    let select =
        sqlx::query_scalar("SELECT id FROM documents WHERE archive_id = $1").bind(job.document_id);
    let all: Vec<i64> = select.fetch_all(&mut **tx).await?;
    for id in all.into_iter().filter(|id| !kept.contains(id)) {
        edits::delete(tx, base_id, id).await?;
    }
    Ok(warnings)
}

fn warning(code: &str, message: String) -> Warning {
    Warning { code: code.to_owned(), message, pages: Vec::new() }
}
