//! Bases and their generations.

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use super::columns::{Flag, Json, Time, json_fields};
use super::sql::{now, text, to_json};
use super::upgrade::BASE_FORMAT;
use super::{
    AnswerSettings, BaseId, Catalog, Chunking, Generation, GenerationState, Plan, Tx, generations,
    missing, rechunking,
};

macro_rules! select_bases {
    ($rest:literal) => {
        concat!(
            "SELECT b.id, b.name, b.vocabulary, b.answering, b.grants, b.has_readers, b.promised_change, b.created_at, g.id AS generation_id, g.uuid,
                g.base_id, g.profile, g.chunk_tokens, g.chunk_overlap, g.fingerprint, g.dimension, g.probes, g.vector_salt, g.passage_salt,
                (SELECT COUNT(*) FROM operations o
                    WHERE o.base_id = b.id AND o.kind = 'reindex' AND status IN ('queued', 'running')) AS reindexes
            FROM bases b JOIN generations g ON g.base_id = b.id AND g.state = 'live' ",
            $rest
        )
    };
}

#[derive(Debug, Clone, FromRow)]
pub struct Base {
    pub id: BaseId,
    pub name: String,
    #[sqlx(try_from = "Json<Vocabulary>")]
    pub vocabulary: Vocabulary,
    #[sqlx(try_from = "Json<AnswerSettings>")]
    pub answering: AnswerSettings,
    #[sqlx(try_from = "Json<Grants>")]
    pub grants: Grants,
    /// Whether any of its documents has ever named its readers.
    #[sqlx(try_from = "Flag")]
    pub has_readers: bool,
    /// Callers have been told that everything up to this entry of the change log can be found.
    pub promised_change: i64,
    #[sqlx(try_from = "Time")]
    pub created_at: String,
    /// The live generation.
    #[sqlx(flatten)]
    pub generation: Generation,
    /// Whether a re-index may put another in its place at any moment.
    #[sqlx(rename = "reindexes", try_from = "Flag")]
    pub may_switch: bool,
}

impl Base {
    /// How long its questions are logged, where the settings allow `most` days. 0 is off.
    pub fn question_log_days(&self, most: u32) -> u32 {
        self.answering.question_log_days.map_or(most, |own| own.min(most))
    }
}

json_fields!(Vocabulary, AnswerSettings, Grants);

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

impl Catalog {
    pub async fn create_base(
        &self,
        name: &str,
        profile: &str,
        BaseSettings { chunking, vocabulary, answering, grants }: BaseSettings,
    ) -> Result<()> {
        let mut tx = self.begin_apart().await?;
        let id: Option<BaseId> = sqlx::query_scalar(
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
        generations::insert(&mut tx, id, GenerationState::Live, &plan, None, None).await?;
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
        let row = sqlx::query_as(select_bases!("WHERE b.name = $1"))
            .bind(text(name))
            .fetch_optional(&self.readers)
            .await?;
        row.ok_or_else(|| {
            Code::BaseNotFound
                .because(format!("there is no base `{name}`; GET /api/v1/bases lists them"))
        })
    }

    pub async fn base_by_id(&self, id: BaseId) -> Result<Base> {
        let row = sqlx::query_as(select_bases!("WHERE b.id = $1"))
            .bind(id)
            .fetch_optional(&self.readers)
            .await?;
        row.ok_or_else(missing::base)
    }

    pub async fn bases(&self) -> Result<Vec<Base>> {
        Ok(sqlx::query_as(select_bases!("ORDER BY b.name")).fetch_all(&self.readers).await?)
    }

    pub async fn count_chunks(&self, generation: &Generation) -> Result<u64> {
        let select = sqlx::query_scalar::<_, i64>(
            "SELECT CAST(COALESCE(SUM(chunks), 0) AS BIGINT) FROM renditions WHERE generation_id = $1 AND state = 'live'",
        );
        Ok(select.bind(generation.id).fetch_one(&self.readers).await? as u64)
    }

    /// `edit` gets the settings as they are while no one else can write, so that no other change is lost.
    ///
    /// Another chunking leaves every document to [`Self::queue_some_for_chunking`].
    pub async fn update_base(
        &self,
        base_id: BaseId,
        edit: impl FnOnce(BaseSettings) -> Result<BaseSettings>,
    ) -> Result<()> {
        let mut tx = self.begin_in(base_id).await?;
        let row = sqlx::query_as(select_bases!("WHERE b.id = $1")).bind(base_id);
        let base: Base = row.fetch_optional(&mut *tx).await?.ok_or_else(missing::base)?;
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
            rechunking::begin(&mut tx, base.id).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// Gives a new catalog its name. From then on it is no longer taken for an empty one.
pub(super) async fn name_installation(tx: &mut Tx) -> Result<()> {
    let insert = "INSERT INTO installation (id, uuid) VALUES (1, $1) ON CONFLICT (id) DO NOTHING";
    sqlx::query(insert).bind(uuid::Uuid::new_v4().to_string()).execute(&mut **tx).await?;
    Ok(())
}
