//! Brings a backup's bases in: hidden, in short transactions, and then shown by one commit.

use std::collections::BTreeMap;

use lorebase_common::config::ChatSpec;
use lorebase_common::error::{Code, Error, Result};
use sqlx::AssertSqlSafe;

use super::discard::Turn;
use super::far_sources::{self, FarSource};
use super::ids::Ids;
use super::insert::insert;
use super::reader::damaged;
use super::rows::Row;
use super::tables::{Part, TABLES};
use super::{BATCH_ROWS, Manifest};
use crate::chat_models::{self, SealedChatModel};
use crate::keyring::Keyring;
use crate::sql::{self, to_json};
use crate::{
    AnswerSettings, BaseId, Catalog, DocumentId, Generation, GenerationState, StoredChatModel, Tx,
    Vocabulary, bases, changes, removal, upgrade,
};

/// What to take from a backup.
pub struct RestorePlan {
    pub bases: Vec<Destination>,
    /// Whether a base may take the place of one with its name.
    pub replace: bool,
    /// Whether to take the chat models, users, keys and audit log too.
    pub whole: bool,
    pub keys: RestoredKeys,
}

pub struct Destination {
    /// Its name in the backup.
    pub source: String,
    pub name: String,
}

/// A revoked key leaves no trace, so only a new installation is sure to have revoked none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RestoredKeys {
    IntoANewInstallation,
    Always,
}

/// Bases and keys are given by their names.
#[derive(Default)]
pub struct RestoreOutcome {
    pub replaced: Vec<String>,
    pub chat_models: Vec<StoredChatModel>,
    pub keys: Vec<String>,
    /// The backup's keys that this installation lacks and did not get.
    pub keys_left_out: Vec<String>,
    pub users: Vec<String>,
    pub users_left_out: Vec<String>,
}

/// A restore under way. End it with `tidy`.
pub struct Restore {
    catalog: Catalog,
    turn: Turn,
    plan: RestorePlan,
    origin: Option<String>,
    ids: Ids,
    /// By their names in the backup.
    arrivals: BTreeMap<String, Arrival>,
    for_the_last_commit: Vec<Row>,
    far_sources: Vec<FarSource>,
    displaced: Vec<BaseId>,
}

struct Arrival {
    name: String,
    hidden_name: String,
    /// 0 until its row has come.
    id: BaseId,
}

impl Catalog {
    /// Waits for a restore before it, and refuses names that are taken before anything is written.
    pub async fn begin_restore(&self, manifest: &Manifest, plan: RestorePlan) -> Result<Restore> {
        let turn = Turn::take().await;
        self.discard_hidden_bases(&turn).await?;
        let (mut tx, mut arrivals) = (self.snapshot().await?, BTreeMap::new());
        for Destination { source, name } in &plan.bases {
            occupant(&mut tx, name, plan.replace).await?;
            let arrival = Arrival {
                name: name.clone(),
                hidden_name: self.hidden_name(),
                id: BaseId::default(),
            };
            arrivals.insert(source.clone(), arrival);
        }
        tx.commit().await?;
        Ok(Restore {
            catalog: self.clone(),
            turn,
            plan,
            origin: manifest.installation.clone(),
            ids: Ids::default(),
            arrivals,
            for_the_last_commit: Vec::new(),
            far_sources: Vec::new(),
            displaced: Vec::new(),
        })
    }
}

impl Restore {
    pub async fn write(&mut self, mut rows: Vec<Row>) -> Result<()> {
        rows.retain(|row| match &row.section.base {
            Some(base) => self.arrivals.contains_key(base),
            None => self.plan.whole,
        });
        self.for_the_last_commit.extend(rows.extract_if(.., |row| row.section.base.is_none()));
        if rows.is_empty() {
            return Ok(());
        }
        self.catalog.check_room()?;
        let mut tx = self.catalog.begin().await?;
        for row in rows {
            let arrival = row.section.base.as_ref().and_then(|base| self.arrivals.get_mut(base));
            let (arrival, is_the_base) =
                (arrival.ok_or_else(damaged)?, row.section.table.name == "bases");
            self.far_sources.extend(FarSource::of(&row, &self.ids)?);
            let id = insert(&mut tx, row, &mut self.ids, &arrival.hidden_name).await?;
            if let Some(id) = id.filter(|_| is_the_base) {
                arrival.id = BaseId(id);
            }
        }
        Ok(tx.commit().await?)
    }

    /// Once all rows are written, fills the change logs. Returns the generations, by their bases' names in the backup.
    pub async fn offer_to_indexes(&self) -> Result<BTreeMap<String, Generation>> {
        let mut generations = BTreeMap::new();
        for (source, Arrival { id, .. }) in &self.arrivals {
            let generation = self.catalog.generation(*id, GenerationState::Building).await?;
            generations.insert(source.clone(), generation.ok_or_else(damaged)?);
            let mut after = Some(DocumentId::default());
            while let Some(document) = after {
                after = self.log_documents(*id, document).await?;
            }
        }
        Ok(generations)
    }

    /// Returns the last document that it logged.
    async fn log_documents(
        &self,
        base_id: BaseId,
        after: DocumentId,
    ) -> Result<Option<DocumentId>> {
        let mut tx = self.catalog.begin_in(base_id).await?;
        let select = sqlx::query_scalar(
            "SELECT id FROM documents WHERE base_id = $1 AND id > $2 ORDER BY id LIMIT $3",
        );
        let documents: Vec<DocumentId> =
            select.bind(base_id).bind(after).bind(BATCH_ROWS as i64).fetch_all(&mut *tx).await?;
        let mut last_change = 0;
        for document in &documents {
            last_change = changes::log(&mut tx, base_id, *document).await?;
        }
        changes::promise(&mut tx, base_id, last_change).await?;
        tx.commit().await?;
        Ok(documents.last().copied())
    }

    /// The last commit: all of the restore, or none of it.
    pub async fn publish(&mut self) -> Result<RestoreOutcome> {
        let (mut tx, mut outcome) = (self.catalog.begin().await?, RestoreOutcome::default());
        let takes_keys =
            self.plan.keys == RestoredKeys::Always || is_new(&mut tx, &self.origin).await?;
        for Arrival { name, hidden_name, id } in self.arrivals.values() {
            if let Some((old_id, is_blank)) = occupant(&mut tx, name, self.plan.replace).await? {
                // The keys that reached the old base reach the new one.
                let grants =
                    sqlx::query("UPDATE api_key_bases SET base_id = $2 WHERE base_id = $1");
                grants.bind(old_id).bind(*id).execute(&mut *tx).await?;
                if !is_blank {
                    // So do its members, and none who has been taken out since.
                    sqlx::query("DELETE FROM base_members WHERE base_id = $1")
                        .bind(*id)
                        .execute(&mut *tx)
                        .await?;
                    let members =
                        sqlx::query("UPDATE base_members SET base_id = $2 WHERE base_id = $1");
                    members.bind(old_id).bind(*id).execute(&mut *tx).await?;
                }
                removal::hide(&mut tx, old_id).await?;
                self.displaced.push(old_id);
                outcome.replaced.extend((!is_blank).then(|| name.clone()));
            }
            let rename = sqlx::query("UPDATE bases SET name = $3 WHERE id = $1 AND name = $2");
            if rename
                .bind(*id)
                .bind(hidden_name)
                .bind(name)
                .execute(&mut *tx)
                .await?
                .rows_affected()
                == 0
            {
                return Err(Error::internal(
                    "this replica fell silent and lost its restore; run it again",
                ));
            }
            let show = sqlx::query("UPDATE generations SET state = 'live' WHERE base_id = $1");
            show.bind(*id).execute(&mut *tx).await?;
        }
        far_sources::tie(&mut tx, std::mem::take(&mut self.far_sources), &mut self.ids).await?;
        upgrade::upgrade_bases(&mut tx).await?;
        bases::name_installation(&mut tx).await?;
        for row in std::mem::take(&mut self.for_the_last_commit) {
            let (table, name) = (row.section.table.name, row.text("name").unwrap_or_default());
            if table == "chat_models" {
                outcome
                    .chat_models
                    .extend(add_chat_model(&mut tx, &row, &self.catalog.keyring).await?);
            } else if table == "users" {
                add_user(&mut tx, row, &mut self.ids, takes_keys, &mut outcome).await?;
            } else if table == "api_keys" && !takes_keys {
                let known =
                    sqlx::query("SELECT id FROM api_keys WHERE uuid = $1").bind(row.text("uuid"));
                if known.fetch_optional(&mut *tx).await?.is_none() {
                    outcome.keys_left_out.push(name);
                }
            } else if insert(&mut tx, row, &mut self.ids, "").await?.is_some()
                && table == "api_keys"
            {
                outcome.keys.push(name);
            }
        }
        tx.commit().await?;
        Ok(outcome)
    }

    /// Removes the bases that were replaced, and whatever was written and not published.
    pub async fn tidy(self) -> Result<()> {
        for base_id in &self.displaced {
            self.catalog.remove_all(Some(*base_id)).await?;
        }
        self.catalog.discard_hidden_bases(&self.turn).await
    }
}

/// A user who is here stays as it is, so that no old password or group comes back.
async fn add_user(
    tx: &mut Tx,
    row: Row,
    ids: &mut Ids,
    is_wanted: bool,
    outcome: &mut RestoreOutcome,
) -> Result<()> {
    let known = sqlx::query_scalar("SELECT id FROM users WHERE uuid = $1").bind(row.text("uuid"));
    if let Some((old_id, id)) = row.int("id").zip(known.fetch_optional(&mut **tx).await?) {
        ids.insert("users", old_id, id);
        return Ok(());
    }
    let name = row.text("name").filter(|_| row.text("state").as_deref() != Some("deleted"));
    match is_wanted && insert(tx, row, ids, "").await?.is_some() {
        true => outcome.users.extend(name),
        false => outcome.users_left_out.extend(name),
    }
    Ok(())
}

/// Seals its secrets first, so that those of format 1 never reach the disk in clear. `None` if it gave way.
async fn add_chat_model(
    tx: &mut Tx,
    row: &Row,
    keyring: &Keyring,
) -> Result<Option<StoredChatModel>> {
    let (name, spec) = row.text("name").zip(row.text("spec")).ok_or_else(damaged)?;
    serde_json::from_str::<ChatSpec>(&spec).map_err(|_| damaged())?;
    if chat_models::rows(tx).await?.iter().any(|stored| stored.0 == name) {
        return Ok(None);
    }
    let columns =
        (name, spec, row.text("api_key"), row.blob("sealed_key"), row.blob("sealed_query"));
    let model = SealedChatModel::read(columns, keyring)?;
    model.write(tx).await?;
    Ok(Some(model.open(keyring)))
}

/// The base that must go to free a name, and whether it is blank. Fails if it may not go.
async fn occupant(tx: &mut Tx, name: &str, replace: bool) -> Result<Option<(BaseId, bool)>> {
    let select = sqlx::query_scalar("SELECT id FROM bases WHERE name = $1").bind(name);
    let Some(id) = select.fetch_optional(&mut **tx).await? else { return Ok(None) };
    let is_blank = is_blank(tx, id).await?;
    if !is_blank && !replace {
        return Err(Code::BaseExists.because(format!(
            "a base `{name}` exists, and nothing was restored; restore it under another name with \
             `--base {name} --as NAME`, or in that base's place with `--replace`"
        )));
    }
    Ok(Some((id, is_blank)))
}

/// Whether it is the `default` base as an installation starts with it.
async fn is_blank(tx: &mut Tx, base_id: BaseId) -> Result<bool> {
    let mut sql = String::from(
        "SELECT id FROM bases WHERE id = $1 AND name = 'default' AND last_change = 0 AND vocabulary = $2 AND answering = $3",
    );
    for table in TABLES.iter().filter(|table| table.part == Part::Base) {
        if !["bases", "generations", "asked"].contains(&table.name) {
            sql += &format!(" AND NOT EXISTS (SELECT 1 FROM {} WHERE {})", table.name, table.rows);
        }
    }
    let select = sqlx::query(AssertSqlSafe(sql))
        .bind(base_id)
        .bind(to_json(&Vocabulary::default())?)
        .bind(to_json(&AnswerSettings::default())?);
    Ok(select.fetch_optional(&mut **tx).await?.is_some())
}

/// Whether this is another installation than the backup's, with no key or user and nothing that they could reach.
async fn is_new(tx: &mut Tx, origin: &Option<String>) -> Result<bool> {
    let used = sqlx::query(
        "SELECT id FROM api_keys UNION ALL SELECT id FROM users UNION ALL SELECT id FROM installation WHERE uuid = $1",
    );
    if used.bind(origin.as_deref().map(sql::text)).fetch_optional(&mut **tx).await?.is_some() {
        return Ok(false);
    }
    let bases = sqlx::query_scalar("SELECT base_id FROM generations WHERE state = 'live' LIMIT 2");
    match bases.fetch_all(&mut **tx).await?[..] {
        [] => Ok(true),
        [only] => is_blank(tx, only).await,
        _ => Ok(false),
    }
}
