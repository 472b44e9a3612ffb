//! Readings that belong to a generation which is not live: those of a re-index that parses the files again,
//! and after its switch the ones that it replaced.

use futures::TryStreamExt;
use lorebase_common::error::Result;
use lorebase_document::{Extracted, Warning};

use super::figures::FIGURES_SKIPPED;
use super::findings::Findings;
use super::sql::{Commit, from_json, to_json};
use super::{Catalog, Draft, Generation, Job, StoredReading, Tx, VersionId};

/// Warnings that tell of no lost text, and so do not make a reading worse.
const ADVICE: [&str; 2] = [FIGURES_SKIPPED, "garbled_table"];

impl Catalog {
    /// Ends a further reading with its last part. It is dropped, and `None` is returned, if it is the stored one
    /// over again or warns of more than that.
    pub async fn save_further_reading(
        &self,
        job: &Job,
        mut draft: Draft,
        extracted: Extracted,
    ) -> Result<Option<StoredReading>> {
        self.save_blocks(job, &mut draft, &extracted.blocks).await?;
        let select = sqlx::query_as(
            "SELECT reading, own_title, own_metadata, warnings FROM versions WHERE id = $1",
        );
        let (reading, title, metadata, warnings) =
            select.bind(job.version_id).fetch_one(&self.readers).await?;
        let (stored, number) = (Findings { title, metadata, warnings }, job.generation.id.0);
        let is_worse = is_worse(&extracted, &from_json::<Vec<_>>(&stored.warnings)?);
        let new = Findings::of(extracted)?;
        if is_worse
            || new == stored
                && self.digest(job.version_id, reading).await?
                    == self.digest(job.version_id, number).await?
        {
            let delete = "DELETE FROM other_readings WHERE generation_id = $1 AND version_id = $2";
            sqlx::query(delete)
                .bind(number)
                .bind(job.version_id)
                .commit_in(self, job.generation.base_id)
                .await?;
            return Ok(None);
        }
        sqlx::query(
            "UPDATE other_readings SET is_whole = 1, own_title = $3, own_metadata = $4, warnings = $5
            WHERE generation_id = $1 AND version_id = $2",
        )
        .bind(number)
        .bind(job.version_id)
        .bind(new.title.clone())
        .bind(new.metadata)
        .bind(new.warnings)
        .commit_in(self, job.generation.base_id)
        .await?;
        Ok(Some(StoredReading { number, title: new.title }))
    }

    /// Equal for the same blocks and figures, however they are shared out among parts.
    async fn digest(&self, version_id: VersionId, reading: i64) -> Result<blake3::Hash> {
        let select = sqlx::query_scalar::<_, String>(
            "SELECT blocks FROM block_parts WHERE version_id = $1 AND reading = $2 ORDER BY number",
        );
        let mut parts = select.bind(version_id).bind(reading).fetch(&self.readers);
        let mut hasher = Box::new(blake3::Hasher::new());
        while let Some(list) = parts.try_next().await? {
            hasher.update(list.trim_matches(['[', ']']).as_bytes()).update(b",");
        }
        drop(parts);
        let reading = StoredReading { number: reading, title: None };
        hasher.update(to_json(&self.figure_names(version_id, &reading).await?)?.as_bytes());
        Ok(hasher.finalize())
    }
}

fn is_worse(new: &Extracted, stored: &[Warning]) -> bool {
    let is_known = |new: &Warning| {
        stored.iter().any(|old| old.code == new.code && new.pages.len() <= old.pages.len())
    };
    let mut losses = new.warnings.iter().filter(|warning| !ADVICE.contains(&&*warning.code));
    new.blocks.is_empty() || !losses.all(is_known)
}

/// Gives the versions the readings of `target`, and leaves their own to `live`. Returns whether there were any.
pub(super) async fn swap(tx: &mut Tx, live: &Generation, target: &Generation) -> Result<bool> {
    let kept = sqlx::query(
        "INSERT INTO other_readings (generation_id, version_id, reading, is_whole, own_title, own_metadata, warnings)
        SELECT $2, v.id, v.reading, 1, v.own_title, v.own_metadata, v.warnings
        FROM other_readings o JOIN versions v ON v.id = o.version_id WHERE o.generation_id = $1 AND o.is_whole = 1",
    );
    let swapped = kept.bind(target.id).bind(live.id).execute(&mut **tx).await?.rows_affected();
    for sql in [
        "UPDATE versions SET reading = o.reading, own_title = o.own_title, own_metadata = o.own_metadata, warnings = o.warnings
        FROM other_readings o WHERE o.generation_id = $1 AND o.is_whole = 1 AND o.version_id = versions.id",
        "DELETE FROM other_readings WHERE generation_id = $1",
    ] {
        sqlx::query(sql).bind(target.id).execute(&mut **tx).await?;
    }
    Ok(swapped > 0)
}
