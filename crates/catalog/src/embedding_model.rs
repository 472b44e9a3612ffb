//! Which embedding model a generation's vectors come from.

use lorebase_common::error::{Code, Error, Result};

use super::sql::{Commit, from_json};
use super::vectors::{StoredModel, decode_vector};
use super::{Catalog, Generation, Key, ModelIdentity};

const CHUNKS_SAMPLED: i64 = 64;

/// Title, heading, text, and the vector with its key.
type SampledRow = (Option<String>, String, String, Key, Vec<u8>);

impl Generation {
    /// Keeps the vectors of two models out of one index.
    pub fn check_model(&self, seen: &ModelIdentity) -> Result<()> {
        match &self.model {
            Some(known)
                if known.fingerprint == seen.fingerprint && known.dimension != seen.dimension =>
            {
                Err(Code::ModelChanged.because(format!(
                    "the embedding model of profile `{}` gave a vector of dimension {}, \
                     and this base holds dimension {}; check the model that the server runs",
                    self.profile, seen.dimension, known.dimension
                )))
            }
            Some(known) if !known.matches(seen) => Err(self.has_another_model()),
            _ => Ok(()),
        }
    }

    pub fn has_another_model(&self) -> Error {
        Code::ModelChanged.because(format!(
            "the embedding model of profile `{}` is not the one that this base was built with; \
             put that model back, or re-index the base",
            self.profile
        ))
    }
}

impl Catalog {
    /// For a generation that had no model when it was read: gives it this one, unless another came first.
    pub async fn adopt_model(&self, generation: &Generation, seen: &ModelIdentity) -> Result<()> {
        let mut tx = self.begin_in(generation.base_id).await?;
        sqlx::query(
            "UPDATE generations SET fingerprint = $2, dimension = $3, probes = $4 WHERE id = $1 AND fingerprint IS NULL",
        )
        .bind(generation.id)
        .bind(&seen.fingerprint)
        .bind(seen.dimension as i64)
        .bind(seen.stored_probes())
        .execute(&mut *tx)
        .await?;
        let select = "SELECT fingerprint, dimension, probes FROM generations WHERE id = $1";
        let stored: Option<StoredModel> =
            sqlx::query_as(select).bind(generation.id).fetch_optional(&mut *tx).await?;
        tx.commit().await?;
        let mut generation = generation.clone();
        generation.model = stored.and_then(Into::into);
        generation.check_model(seen)
    }

    /// For a generation of format 1, which has none.
    pub async fn add_probes(&self, generation: &Generation, seen: &ModelIdentity) -> Result<()> {
        let update = "UPDATE generations SET probes = $2 WHERE id = $1 AND probes IS NULL";
        sqlx::query(update)
            .bind(generation.id)
            .bind(seen.stored_probes())
            .commit_in(self, generation.base_id)
            .await?;
        Ok(())
    }

    /// Some of the generation's oldest vectors, each with the very text that it was made of.
    pub async fn sample_vectors(&self, generation: &Generation) -> Result<Vec<(String, Vec<f32>)>> {
        let Some(ModelIdentity { fingerprint, .. }) = &generation.model else {
            return Ok(Vec::new());
        };
        let select = sqlx::query_as(
            "SELECT COALESCE(v.title, v.own_title), c.heading, c.text, c.vector_key, e.vector
            FROM (SELECT id, version_id FROM renditions WHERE generation_id = $1 AND chunks > 0 ORDER BY id LIMIT $2) r
            JOIN versions v ON v.id = r.version_id JOIN chunks c ON c.rendition_id = r.id AND c.number < 4
            JOIN vectors e ON e.key = c.vector_key ORDER BY c.id",
        );
        let rows: Vec<SampledRow> =
            select.bind(generation.id).bind(CHUNKS_SAMPLED).fetch_all(&self.readers).await?;
        let mut samples = Vec::new();
        for (title, heading, text, key, vector) in rows {
            // The context is not stored, but the key shows whether a guess at it is right.
            let mut context: Vec<String> =
                title.into_iter().chain(from_json::<Vec<_>>(&heading)?).collect();
            context.dedup();
            let guesses = [format!("{}\n{text}", context.join(" > ")), text];
            let is_embedded = |guess: &String| generation.vector_key(fingerprint, guess) == key;
            samples.extend(
                guesses.into_iter().find(is_embedded).map(|text| (text, decode_vector(&vector))),
            );
        }
        Ok(samples)
    }
}
