//! What was read from a file, kept so that chunking again needs no parser, password or OCR.

use std::collections::BTreeSet;

use futures::TryStreamExt;
use lorebase_common::config::Secret;
use lorebase_common::error::Result;
use lorebase_document::{Block, Extracted};
use tokio::task::spawn_blocking;

use super::findings::Findings;
use super::sql::{from_json, to_json};
use super::{
    Catalog, DocumentId, Job, NewFigures, StoredReading, Tx, Upload, VersionId, deaths, jobs,
    members,
};

/// A reading that is being stored.
#[derive(Default)]
pub struct Draft {
    has_begun: bool,
    parts: i64,
    /// They are stored with the next part.
    pub figures: NewFigures,
}

impl Catalog {
    /// Stores one of the parts before the last, in a short commit that lets others write in between.
    pub async fn save_blocks(&self, job: &Job, draft: &mut Draft, blocks: &[Block]) -> Result<()> {
        let tx = self.begin_part(job, draft, blocks).await?;
        Ok(tx.commit().await?)
    }

    /// Ends a version's first reading with its last part and, in the same commit, makes `members` its only members.
    pub async fn save_first_reading(
        &self,
        job: &Job,
        mut draft: Draft,
        mut extracted: Extracted,
        members: Vec<Upload>,
        keep_password: impl Fn(VersionId, Secret),
    ) -> Result<StoredReading> {
        let mut tx = self.begin_part(job, &mut draft, &extracted.blocks).await?;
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
        from_json(&self.part(version_id, reading.number, part).await?.ok_or_else(jobs::outdated)?)
    }

    /// All that the live generation has read in a version, before any correction.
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

    /// The blocks on these pages of a document's upload, as the live generation has read it. Only the parts
    /// that have boxes there are read.
    pub async fn boxed_blocks(
        &self,
        document_id: DocumentId,
        version: i64,
        pages: BTreeSet<u32>,
    ) -> Result<Vec<Block>> {
        let select = sqlx::query_as(
            "SELECT v.id, v.reading, p.number, p.first_page, p.last_page
            FROM versions v JOIN block_parts p ON p.version_id = v.id AND p.reading = v.reading
            WHERE v.document_id = $1 AND v.number = $2 AND p.first_page IS NOT NULL ORDER BY p.number",
        );
        let parts: Vec<(VersionId, i64, i64, i64, i64)> =
            select.bind(document_id).bind(version).fetch_all(&self.readers).await?;
        let mut blocks = Vec::new();
        for (version_id, reading, part, first, last) in parts {
            if pages.iter().any(|page| (first..=last).contains(&i64::from(*page)))
                && let Some(json) = self.part(version_id, reading, part).await?
            {
                blocks.append(&mut spawn_blocking(move || from_json(&json)).await??);
                blocks.retain(|block: &Block| pages.contains(&block.place.page.unwrap_or(1)));
            }
        }
        Ok(blocks)
    }

    async fn part(&self, version_id: VersionId, reading: i64, part: i64) -> Result<Option<String>> {
        let select = sqlx::query_scalar(
            "SELECT blocks FROM block_parts WHERE version_id = $1 AND reading = $2 AND number = $3",
        );
        Ok(select.bind(version_id).bind(reading).bind(part).fetch_optional(&self.readers).await?)
    }

    /// A transaction that has written the part. A version that has been read before gets another reading.
    async fn begin_part(&self, job: &Job, draft: &mut Draft, blocks: &[Block]) -> Result<Tx> {
        self.check_room()?;
        let (json, mut tx) = (to_json(blocks)?, self.begin_in(job.generation.base_id).await?);
        if !jobs::hold(&mut tx, job).await? {
            return Err(jobs::outdated());
        }
        let reading = if job.reading.is_some() { job.generation.id.0 } else { 0 };
        if !std::mem::replace(&mut draft.has_begun, true) {
            // An attempt that was cut off may have left some.
            for delete in [
                "DELETE FROM block_parts WHERE version_id = $1 AND reading = $2",
                "DELETE FROM figures WHERE version_id = $1 AND reading = $2",
            ] {
                sqlx::query(delete).bind(job.version_id).bind(reading).execute(&mut *tx).await?;
            }
            if job.reading.is_some() {
                begin_other_reading(&mut tx, job).await?;
            }
        }
        draft.figures.write(&mut tx, job.version_id, reading).await?;
        if !blocks.is_empty() {
            let boxed = blocks.iter().filter(|block| !block.place.boxes.is_empty());
            let pages: BTreeSet<i64> =
                boxed.map(|block| block.place.page.unwrap_or(1).into()).collect();
            sqlx::query(
                "INSERT INTO block_parts (version_id, reading, number, blocks, first_page, last_page)
                VALUES ($1, $2, $3, $4, $5, $6)",
            )
            .bind(job.version_id)
            .bind(reading)
            .bind(draft.parts)
            .bind(json)
            .bind(pages.first().copied())
            .bind(pages.last().copied())
            .execute(&mut *tx)
            .await?;
            draft.parts += 1;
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
