//! What was read from a file, kept so that chunking again needs no parser, password or OCR.

use futures::TryStreamExt;
use lorebase_ingest::{Block, Extracted, Warning};

use super::sql::{from_json, text, to_json};
use super::{Catalog, Job, Metadata, Tx, Upload, deaths, jobs, members, readings};
use crate::config::Secret;
use crate::error::Result;

/// One parsing of a version, whose blocks lie in numbered parts.
#[derive(Debug, Clone)]
pub struct StoredReading {
    pub(super) number: i64,
    /// The file's own.
    pub title: Option<String>,
}

/// What a file says of itself, as it is stored.
#[derive(PartialEq)]
pub(super) struct Findings {
    pub title: Option<String>,
    pub metadata: String,
    pub warnings: String,
}

impl Catalog {
    /// Stores one of the parts before the last, in a short commit that lets others write in between.
    pub async fn save_blocks(&self, job: &Job, part: i64, blocks: &[Block]) -> Result<()> {
        let tx = self.begin_part(job, part, blocks).await?;
        Ok(tx.commit().await?)
    }

    /// Ends a version's first reading with its `last_part` and, in the same commit, makes `members` its only members.
    pub async fn save_first_reading(
        &self,
        job: &Job,
        last_part: i64,
        mut extracted: Extracted,
        members: Vec<Upload>,
        keep_password: impl Fn(i64, Secret),
    ) -> Result<StoredReading> {
        let mut tx = self.begin_part(job, last_part, &extracted.blocks).await?;
        if !members.is_empty() {
            let skipped = members::replace(&mut tx, job, members, &keep_password).await?;
            extracted.warnings.extend(skipped);
        }
        let Findings { title, metadata, warnings } = Findings::of(extracted)?;
        sqlx::query("UPDATE versions SET extracted = 1, own_title = $2, own_metadata = $3, warnings = $4 WHERE id = $1")
            .bind(job.version_id)
            .bind(title.clone())
            .bind(metadata)
            .bind(warnings)
            .execute(&mut *tx)
            .await?;
        deaths::note_progress(&mut tx, job.ticket).await?;
        tx.commit().await?;
        Ok(StoredReading { number: 0, title })
    }

    pub async fn count_parts(&self, version_id: i64, reading: &StoredReading) -> Result<i64> {
        let select = "SELECT COUNT(*) FROM block_parts WHERE version_id = $1 AND reading = $2";
        let select = sqlx::query_scalar(select).bind(version_id).bind(reading.number);
        Ok(select.fetch_one(&self.readers).await?)
    }

    pub async fn blocks_of_part(
        &self,
        version_id: i64,
        reading: &StoredReading,
        part: i64,
    ) -> Result<Vec<Block>> {
        let select = sqlx::query_scalar::<_, String>(
            "SELECT blocks FROM block_parts WHERE version_id = $1 AND reading = $2 AND number = $3",
        );
        let select = select.bind(version_id).bind(reading.number).bind(part);
        from_json(&select.fetch_optional(&self.readers).await?.ok_or_else(jobs::outdated)?)
    }

    /// All that the live generation has read in a version.
    pub async fn blocks(&self, version_id: i64) -> Result<Vec<Block>> {
        let select = sqlx::query_scalar::<_, String>(
            "SELECT p.blocks FROM versions v JOIN block_parts p ON p.version_id = v.id AND p.reading = v.reading
            WHERE v.id = $1 ORDER BY p.number",
        );
        let (mut parts, mut blocks) = (select.bind(version_id).fetch(&self.readers), Vec::new());
        while let Some(part) = parts.try_next().await? {
            blocks.append(&mut from_json(&part)?);
        }
        Ok(blocks)
    }

    /// A transaction that has written the part. A version that has been read before gets another reading.
    pub(super) async fn begin_part(&self, job: &Job, part: i64, blocks: &[Block]) -> Result<Tx> {
        self.check_room()?;
        let (json, mut tx) = (to_json(blocks)?, self.begin().await?);
        if !jobs::hold(&mut tx, job).await? {
            return Err(jobs::outdated());
        }
        let reading = if job.reading.is_some() { job.generation.id } else { 0 };
        if part == 0 {
            // An attempt that was cut off may have left parts.
            let delete = "DELETE FROM block_parts WHERE version_id = $1 AND reading = $2";
            sqlx::query(delete).bind(job.version_id).bind(reading).execute(&mut *tx).await?;
            if job.reading.is_some() {
                readings::begin(&mut tx, job).await?;
            }
        }
        if !blocks.is_empty() {
            sqlx::query("INSERT INTO block_parts (version_id, reading, number, blocks) VALUES ($1, $2, $3, $4)")
                .bind(job.version_id)
                .bind(reading)
                .bind(part)
                .bind(json)
                .execute(&mut *tx)
                .await?;
        }
        Ok(tx)
    }
}

impl Findings {
    pub(super) fn of(Extracted { title, metadata, mut warnings, .. }: Extracted) -> Result<Self> {
        let mut metadata = Metadata(metadata);
        if let Err(error) = metadata.check() {
            metadata = Metadata::default();
            let message = format!("the file's own metadata was left out: {error}");
            warnings.push(warning("metadata_skipped", message));
        }
        let title = title.as_deref().map(text);
        Ok(Self { title, metadata: to_json(&metadata)?, warnings: to_json(&warnings)? })
    }
}

pub(super) fn warning(code: &str, message: String) -> Warning {
    Warning { code: code.to_owned(), message, pages: Vec::new() }
}
