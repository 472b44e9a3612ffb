//! The pictures among a document's text. They belong to a reading, as its blocks do.

use std::collections::HashSet;

use lorebase_common::config::Limits;
use lorebase_common::error::Result;
use lorebase_document::{Figure, FigureName, Warning};

use super::findings::warning;
use super::sql::text;
use super::{Catalog, StoredReading, Tx, VersionId};

const ID_DIGITS: usize = 20;
const LONGEST_CAPTION_CHARS: usize = 500;
/// Figures wait for the next part of the blocks, up to this much.
const WAITING_BYTES: usize = 4 << 20;

pub(super) const FIGURES_SKIPPED: &str = "figures_skipped";

/// The figures of a reading that is under way.
#[derive(Default)]
pub struct NewFigures {
    /// A picture that has come before is not stored again.
    waiting: Vec<(FigureName, Option<Vec<u8>>)>,
    ids: HashSet<String>,
    kept: u32,
    kept_bytes: u64,
    skipped: u32,
}

impl NewFigures {
    /// Returns its number, or `None` if it is past the limits.
    pub fn add(&mut self, mut figure: Figure, picture: Vec<u8>, limits: &Limits) -> Option<u32> {
        let id = blake3::hash(&picture).to_hex()[..ID_DIGITS].to_owned();
        let picture = Some(picture).filter(|_| !self.ids.contains(&id));
        let bytes = self.kept_bytes + picture.as_ref().map_or(0, Vec::len) as u64;
        if self.kept >= limits.figures || bytes > limits.figures_bytes() {
            // Whoever allows none wants none.
            self.skipped += u32::from(limits.figures > 0);
            return None;
        }
        (self.kept, self.kept_bytes) = (self.kept + 1, bytes);
        self.ids.insert(id.clone());
        figure.caption = figure
            .caption
            .map(|caption| text(&caption).chars().take(LONGEST_CAPTION_CHARS).collect());
        self.waiting.push((FigureName { number: self.kept, id, figure }, picture));
        Some(self.kept)
    }

    /// Whether they should be stored now, with or without blocks.
    pub fn are_due(&self) -> bool {
        let pictures = self.waiting.iter().filter_map(|(_, picture)| picture.as_ref());
        pictures.map(Vec::len).sum::<usize>() >= WAITING_BYTES
    }

    pub fn warning(&self) -> Option<Warning> {
        let message = format!(
            "{} of the file's {} figures were not kept; raise `limits.figures` or `limits.figures_mb`",
            self.skipped,
            self.skipped + self.kept
        );
        (self.skipped > 0).then(|| warning(FIGURES_SKIPPED, message))
    }

    pub(super) async fn write(
        &mut self,
        tx: &mut Tx,
        version_id: VersionId,
        reading: i64,
    ) -> Result<()> {
        for (FigureName { number, id, figure }, picture) in std::mem::take(&mut self.waiting) {
            sqlx::query(
                "INSERT INTO figures (version_id, reading, number, name, caption, page, bytes)
                VALUES ($1, $2, $3, $4, $5, $6, $7)",
            )
            .bind(version_id)
            .bind(reading)
            .bind(i64::from(number))
            .bind(id)
            .bind(figure.caption)
            .bind(figure.page.map(i64::from))
            .bind(picture)
            .execute(&mut **tx)
            .await?;
        }
        Ok(())
    }
}

impl Catalog {
    /// In the order of their numbers.
    pub async fn figure_names(
        &self,
        version_id: VersionId,
        reading: &StoredReading,
    ) -> Result<Vec<FigureName>> {
        let select = sqlx::query_as(
            "SELECT number, name, caption, page FROM figures WHERE version_id = $1 AND reading = $2 ORDER BY number",
        );
        let rows: Vec<(i64, String, Option<String>, Option<i64>)> =
            select.bind(version_id).bind(reading.number).fetch_all(&self.readers).await?;
        let names = rows.into_iter().map(|(number, id, caption, page)| FigureName {
            number: number as u32,
            id,
            figure: Figure { caption, page: page.map(|page| page as u32) },
        });
        Ok(names.collect())
    }

    /// The picture of a figure that the live generation has read in a version.
    pub async fn figure(&self, version_id: VersionId, id: &str) -> Result<Option<Vec<u8>>> {
        let select = sqlx::query_scalar(
            "SELECT f.bytes FROM versions v JOIN figures f ON f.version_id = v.id AND f.reading = v.reading
            WHERE v.id = $1 AND f.name = $2 ORDER BY f.number LIMIT 1",
        );
        Ok(select.bind(version_id).bind(text(id)).fetch_optional(&self.readers).await?.flatten())
    }
}
