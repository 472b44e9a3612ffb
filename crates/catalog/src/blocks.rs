//! What was read from a file, kept so that chunking again needs no parser, password or OCR.

use futures::TryStreamExt;
use lorebase_common::config::Secret;
use lorebase_common::error::Result;
use lorebase_document::{Block, Extracted};

use super::findings::Findings;
use super::sql::{from_json, to_json};
use super::{Catalog, Job, StoredReading, Tx, Upload, VersionId, deaths, jobs, members};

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
        keep_password: impl Fn(VersionId, Secret),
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

    pub async fn count_parts(&self, version_id: VersionId, reading: &StoredReading) -> Result<i64> {
        let select = "SELECT COUNT(*) FROM block_parts WHERE version_id = $1 AND reading = $2";
        let select = sqlx::query_scalar(select).bind(version_id).bind(reading.number);
        Ok(select.fetch_one(&self.readers).await?)
    }

    pub async fn blocks_of_part(
        &self,
        version_id: VersionId,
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
    pub async fn blocks(&self, version_id: VersionId) -> Result<Vec<Block>> {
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
        let reading = if job.reading.is_some() { job.generation.id.0 } else { 0 };
        if part == 0 {
            // An attempt that was cut off may have left parts.
            let delete = "DELETE FROM block_parts WHERE version_id = $1 AND reading = $2";
            sqlx::query(delete).bind(job.version_id).bind(reading).execute(&mut *tx).await?;
            if job.reading.is_some() {
                begin_other_reading(&mut tx, job).await?;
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

/// Comes with the first part, so that the parts go with the generation even if the reading never ends.
async fn begin_other_reading(tx: &mut Tx, job: &Job) -> Result<()> {
    sqlx::query(
        "INSERT INTO other_readings (generation_id, version_id, reading, is_whole) VALUES ($1, $2, $1, 0)
        ON CONFLICT (generation_id, version_id) DO UPDATE SET is_whole = 0",
    )
    .bind(job.generation.id)
    .bind(job.version_id)
    .execute(&mut **tx)
    .await?;
    Ok(())
}
