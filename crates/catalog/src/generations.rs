//! A generation: one embedding model and chunking of a base.

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use super::columns::named_columns;
use super::sql::now;
use super::vectors::{StoredModel, key};
use super::{BaseId, Catalog, GenerationId, Key, ModelIdentity, Tx};

#[derive(Debug, Clone, FromRow)]
pub struct Generation {
    #[sqlx(rename = "generation_id")]
    pub id: GenerationId,
    pub base_id: BaseId,
    pub uuid: String,
    pub profile: String,
    #[sqlx(flatten)]
    pub chunking: Chunking,
    /// The embedding model. A base's first generation gets it with its first vector.
    #[sqlx(flatten, try_from = "StoredModel")]
    pub model: Option<ModelIdentity>,
    vector_salt: String,
    passage_salt: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GenerationState {
    Live,
    Building,
    /// Kept for a rollback.
    Previous,
}

named_columns!(GenerationState);

#[derive(Debug, Clone, Copy, PartialEq, Eq, FromRow)]
pub struct Chunking {
    #[sqlx(rename = "chunk_tokens", try_from = "i64")]
    pub tokens: usize,
    #[sqlx(rename = "chunk_overlap", try_from = "i64")]
    pub overlap: usize,
}

/// What a generation is made with.
#[derive(Debug, Clone)]
pub struct Plan {
    pub profile: String,
    pub chunking: Chunking,
    /// Whether files are parsed anew, in place of their stored blocks.
    pub reads_again: bool,
}

impl Generation {
    pub(super) fn vector_key(&self, fingerprint: &str, embedded_text: &str) -> Key {
        key(&[self.vector_salt.as_bytes(), fingerprint.as_bytes(), embedded_text.as_bytes()])
    }

    pub(super) fn passage_key(&self, plain_text: &str) -> Key {
        key(&[self.passage_salt.as_bytes(), plain_text.as_bytes()])
    }
}

impl Chunking {
    pub fn new(tokens: usize, overlap: usize) -> Result<Self> {
        if !(32..=8192).contains(&tokens) || overlap > tokens / 2 {
            let detail = "`chunk_tokens` must be between 32 and 8192, and `chunk_overlap` at most half of it";
            return Err(Code::InvalidRequest.because(detail));
        }
        Ok(Self { tokens, overlap })
    }
}

impl Catalog {
    pub async fn generation(
        &self,
        base_id: BaseId,
        state: GenerationState,
    ) -> Result<Option<Generation>> {
        let select = sqlx::query_as(
            "SELECT g.*, id AS generation_id FROM generations g WHERE base_id = $1 AND state = $2",
        );
        Ok(select.bind(base_id).bind(state).fetch_optional(&self.readers).await?)
    }
}

/// It shares the stored vectors of `kin`, a generation with the same model.
pub(super) async fn insert(
    tx: &mut Tx,
    base_id: BaseId,
    state: GenerationState,
    plan: &Plan,
    model: Option<&ModelIdentity>,
    kin: Option<&Generation>,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO generations
            (base_id, uuid, state, profile, chunk_tokens, chunk_overlap, reads_again, vector_salt, passage_salt, created_at,
            fingerprint, dimension, probes)
        VALUES ($1, $2, $3, $4, $5, $6, $7, COALESCE($8, $2), $2, $9, $10, $11, $12)",
    )
    .bind(base_id)
    .bind(uuid::Uuid::new_v4().to_string())
    .bind(state)
    .bind(&plan.profile)
    .bind(plan.chunking.tokens as i64)
    .bind(plan.chunking.overlap as i64)
    .bind(i64::from(plan.reads_again))
    .bind(kin.map(|kin| kin.vector_salt.clone()))
    .bind(now())
    .bind(model.map(|model| model.fingerprint.clone()))
    .bind(model.map(|model| model.dimension as i64))
    .bind(model.and_then(ModelIdentity::stored_probes))
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// Its rows go later, a few at a time.
pub(super) async fn retire(tx: &mut Tx, base_id: BaseId, state: GenerationState) -> Result<()> {
    let update =
        sqlx::query("UPDATE generations SET state = 'retired' WHERE base_id = $1 AND state = $2");
    update.bind(base_id).bind(state).execute(&mut **tx).await?;
    Ok(())
}
