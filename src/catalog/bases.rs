//! Bases and their generations.

use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::sql::{Commit, from_json, now, rfc3339, text, to_json};
use super::upgrade::BASE_FORMAT;
use super::{AnswerSettings, Catalog, ModelIdentity, Plan, Tx, generations, jobs};
use crate::error::{Code, Error, Result};

macro_rules! select_bases {
    ($rest:literal) => {
        concat!(
            "SELECT b.id, b.name, b.vocabulary, b.answering, b.grants, b.promised_change, b.created_at, g.id AS generation_id, g.uuid,
                g.profile, g.chunk_tokens, g.chunk_overlap, g.fingerprint, g.dimension, g.probes, g.vector_salt, g.passage_salt,
                (SELECT COUNT(*) FROM operations o
                    WHERE o.base_id = b.id AND o.kind = 'reindex' AND status IN ('queued', 'running')) AS reindexes
            FROM bases b JOIN generations g ON g.base_id = b.id AND g.state = 'live' ",
            $rest
        )
    };
}

#[derive(Debug, Clone)]
pub struct Base {
    pub id: i64,
    pub name: String,
    pub vocabulary: Vocabulary,
    pub answering: AnswerSettings,
    pub grants: Grants,
    /// Callers have been told that everything up to this entry of the change log can be found.
    pub promised_change: i64,
    pub created_at: String,
    /// The live generation.
    pub generation: Generation,
    /// Whether a re-index may put another in its place at any moment.
    pub may_switch: bool,
}

#[derive(Debug, Clone)]
pub struct Generation {
    pub id: i64,
    pub base_id: i64,
    pub uuid: String,
    pub profile: String,
    pub chunking: Chunking,
    /// The embedding model. A base's first generation gets it with its first vector.
    pub model: Option<ModelIdentity>,
    pub(super) vector_salt: String,
    pub(super) passage_salt: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chunking {
    pub tokens: usize,
    pub overlap: usize,
}

/// A base's own words. They apply to queries, so a change needs no re-indexing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Vocabulary {
    pub synonyms: Vec<Vec<String>>,
    pub dictionary: Vec<String>,
}

/// What the service's administrator lets the base's own administrators follow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    pub folders: Vec<String>,
    pub hosts: Vec<String>,
}

/// All that a caller can change of a base.
pub struct BaseSettings {
    pub chunking: Chunking,
    pub vocabulary: Vocabulary,
    pub answering: AnswerSettings,
    pub grants: Grants,
}

/// How many documents have each status.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Counts {
    pub queued: i64,
    pub processing: i64,
    pub ready: i64,
    pub failed: i64,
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
    pub async fn create_base(
        &self,
        name: &str,
        profile: &str,
        BaseSettings { chunking, vocabulary, answering, grants }: BaseSettings,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let id: Option<i64> = sqlx::query_scalar(
            "INSERT INTO bases (name, vocabulary, answering, grants, format, created_at) VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (name) DO NOTHING RETURNING id",
        )
        .bind(name)
        .bind(to_json(&vocabulary)?)
        .bind(to_json(&answering)?)
        .bind(to_json(&grants)?)
        .bind(BASE_FORMAT)
        .bind(now())
        .fetch_optional(&mut *tx)
        .await?;
        let id = id.ok_or_else(|| {
            Code::BaseExists.because(format!("a base `{name}` exists; choose another name"))
        })?;
        let plan = Plan { profile: profile.into(), chunking, reads_again: false };
        generations::insert(&mut tx, id, "live", &plan, None, None).await?;
        name_installation(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn has_never_had_a_base(&self) -> Result<bool> {
        Ok(sqlx::query("SELECT id FROM installation")
            .fetch_optional(&self.readers)
            .await?
            .is_none())
    }

    pub async fn base(&self, name: &str) -> Result<Base> {
        let row = sqlx::query(select_bases!("WHERE b.name = $1"))
            .bind(text(name))
            .fetch_optional(&self.readers)
            .await?;
        read_base(&row.ok_or_else(|| {
            Code::BaseNotFound
                .because(format!("there is no base `{name}`; GET /api/v1/bases lists them"))
        })?)
    }

    pub async fn base_by_id(&self, id: i64) -> Result<Base> {
        let row = sqlx::query(select_bases!("WHERE b.id = $1"))
            .bind(id)
            .fetch_optional(&self.readers)
            .await?;
        read_base(&row.ok_or_else(deleted_meanwhile)?)
    }

    pub async fn bases(&self) -> Result<Vec<Base>> {
        sqlx::query(select_bases!("ORDER BY b.name"))
            .fetch_all(&self.readers)
            .await?
            .iter()
            .map(read_base)
            .collect()
    }

    /// The number of chunks that answer, and of documents by status.
    pub async fn counts(&self, base: &Base) -> Result<(i64, Counts)> {
        let mut counts = Counts::default();
        let rows: Vec<(String, i64)> = sqlx::query_as(
            "SELECT status, COUNT(*) FROM documents WHERE base_id = $1 GROUP BY status",
        )
        .bind(base.id)
        .fetch_all(&self.readers)
        .await?;
        for (status, count) in rows {
            match status.as_str() {
                "queued" => counts.queued = count,
                "processing" => counts.processing = count,
                "ready" => counts.ready = count,
                _ => counts.failed = count,
            }
        }
        Ok((self.count_chunks(&base.generation).await? as i64, counts))
    }

    pub async fn count_chunks(&self, generation: &Generation) -> Result<u64> {
        let select = sqlx::query_scalar::<_, i64>(
            "SELECT CAST(COALESCE(SUM(chunks), 0) AS BIGINT) FROM renditions WHERE generation_id = $1 AND state = 'live'",
        );
        Ok(select.bind(generation.id).fetch_one(&self.readers).await? as u64)
    }

    /// `edit` gets the settings as they are while no one else can write, so that no other change is lost.
    ///
    /// Another chunking queues every document again; each keeps answering until its new chunks are ready.
    pub async fn update_base(
        &self,
        base_id: i64,
        edit: impl FnOnce(BaseSettings) -> Result<BaseSettings>,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let row = sqlx::query(select_bases!("WHERE b.id = $1")).bind(base_id);
        let base = read_base(&row.fetch_optional(&mut *tx).await?.ok_or_else(deleted_meanwhile)?)?;
        let BaseSettings { chunking, vocabulary, answering, grants } = edit(BaseSettings {
            chunking: base.generation.chunking,
            vocabulary: base.vocabulary,
            answering: base.answering,
            grants: base.grants,
        })?;
        sqlx::query("UPDATE bases SET vocabulary = $2, answering = $3, grants = $4 WHERE id = $1")
            .bind(base.id)
            .bind(to_json(&vocabulary)?)
            .bind(to_json(&answering)?)
            .bind(to_json(&grants)?)
            .execute(&mut *tx)
            .await?;
        if chunking != base.generation.chunking {
            if base.may_switch {
                return Err(Code::JobUnderWay.because(
                    "a re-index would undo another chunk size; wait for it, or cancel it",
                ));
            }
            sqlx::query(
                "UPDATE generations SET chunk_tokens = $2, chunk_overlap = $3 WHERE base_id = $1 AND state = 'live'").bind(base.id)
            .bind(chunking.tokens as i64)
            .bind(chunking.overlap as i64)
            .execute(&mut *tx)
            .await?;
            let documents: Vec<i64> =
                sqlx::query_scalar("SELECT id FROM documents WHERE base_id = $1 ORDER BY id")
                    .bind(base.id)
                    .fetch_all(&mut *tx)
                    .await?;
            for document in documents {
                jobs::chunk_again(&mut tx, document).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    pub async fn delete_base(&self, base: &Base) -> Result<()> {
        sqlx::query("DELETE FROM bases WHERE id = $1").bind(base.id).commit(self).await?;
        Ok(())
    }
}

/// Gives a new catalog its name. From then on it is no longer taken for an empty one.
pub(super) async fn name_installation(tx: &mut Tx) -> Result<()> {
    let insert = "INSERT INTO installation (id, uuid) VALUES (1, $1) ON CONFLICT (id) DO NOTHING";
    sqlx::query(insert).bind(uuid::Uuid::new_v4().to_string()).execute(&mut **tx).await?;
    Ok(())
}

pub(super) fn deleted_meanwhile() -> Error {
    Code::BaseNotFound.because("the base has just been deleted")
}

fn read_base(row: &AnyRow) -> Result<Base> {
    Ok(Base {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        vocabulary: from_json(row.try_get("vocabulary")?)?,
        answering: from_json(row.try_get("answering")?)?,
        grants: from_json(row.try_get("grants")?)?,
        promised_change: row.try_get("promised_change")?,
        created_at: rfc3339(row.try_get("created_at")?),
        generation: read_generation(row, row.try_get("id")?)?,
        may_switch: row.try_get::<i64, _>("reindexes")? > 0,
    })
}

pub(super) fn read_generation(row: &AnyRow, base_id: i64) -> Result<Generation> {
    let size = |column: &str| row.try_get::<i64, _>(column).map(|value| value as usize);
    let model =
        match row.try_get::<Option<String>, _>("fingerprint")?.zip(row.try_get("dimension")?) {
            Some((fingerprint, dimension)) => {
                Some(ModelIdentity::read(fingerprint, dimension, row.try_get("probes")?))
            }
            None => None,
        };
    Ok(Generation {
        id: row.try_get("generation_id")?,
        base_id,
        uuid: row.try_get("uuid")?,
        profile: row.try_get("profile")?,
        chunking: Chunking { tokens: size("chunk_tokens")?, overlap: size("chunk_overlap")? },
        model,
        vector_salt: row.try_get("vector_salt")?,
        passage_salt: row.try_get("passage_salt")?,
    })
}
