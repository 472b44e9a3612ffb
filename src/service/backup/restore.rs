//! Restoring a backup as it arrives.

use std::cmp::Reverse;
use std::io::Read;
use std::pin::Pin;

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use lorebase_catalog::{
    Action, BackedUpBase, BackupReader, BackupRow, Destination, Manifest, Restore, RestoreOutcome,
    RestorePlan, RestoredKeys,
};
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::spawn_blocking;
use tokio_util::io::StreamReader;
use utoipa::{IntoParams, ToSchema};

use super::admit;
use crate::service::Session;
use crate::service::bases::check_name;

/// One runs, and one may wait for it.
static RESTORES: Semaphore = Semaphore::const_new(2);
/// Open indexes cost memory and files, so the other, smaller bases build theirs at their first search.
const BASES_INDEXED_AHEAD: usize = 16;

#[derive(Debug, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RestoreRequest {
    /// Restore only this base of the backup.
    pub base: Option<String>,
    /// The name to give it.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// Delete bases of the same names, in the commit that shows the restored ones.
    #[serde(default)]
    pub replace: bool,
    /// Add the backup's users and keys also to an installation that is in use, even keys that were revoked since.
    #[serde(default)]
    pub keys: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Restored {
    pub bases: Vec<RestoredBase>,
    /// The names of the keys that were added.
    pub keys: Vec<String>,
    /// The names of the users that were added.
    pub users: Vec<String>,
    /// The names of the chat models that were added.
    pub chat_models: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RestoredBase {
    pub name: String,
    pub documents: u64,
    pub chunks: u64,
    /// Whether a base of this name was deleted for it.
    pub replaced: bool,
}

/// Lets a blocking thread read a request's body.
struct Incoming(Pin<Box<dyn AsyncRead + Send>>);

impl Read for Incoming {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        Handle::current().block_on(self.0.read(buffer))
    }
}

impl Session {
    /// Nothing of the backup is seen, and nothing is replaced, unless all of it is sound.
    pub async fn restore(
        &self,
        request: RestoreRequest,
        backup: impl Stream<Item = Result<Bytes>> + Send + 'static,
    ) -> Result<Restored> {
        self.administer()?;
        let (permit, session) = (admit(&RESTORES, "restores")?, self.clone());
        let backup = Incoming(Box::pin(StreamReader::new(backup.map_err(std::io::Error::other))));
        // A task of its own, so that it clears up after a caller who leaves.
        tokio::spawn(async move {
            let _permit = permit;
            session.restore_from(request, backup).await
        })
        .await?
    }

    async fn restore_from(&self, request: RestoreRequest, backup: Incoming) -> Result<Restored> {
        let reader = spawn_blocking(move || BackupReader::open(backup)).await??;
        let (bases, plan) = self.plan(&reader.manifest, &request)?;
        let mut restore = self.0.catalog.begin_restore(&reader.manifest, plan).await?;
        let outcome = self.bring_in(&mut restore, reader, &bases).await;
        let tidied = restore.tidy().await.and(self.0.searcher.indexes.remove_orphans().await);
        if let Err(error) = tidied {
            tracing::warn!(%error, "what a restore left behind stays until the next clean-up");
        }
        let RestoreOutcome { replaced, chat_models, keys, keys_left_out, users, users_left_out } =
            outcome?;
        self.0.worker.notify_queue_changed();
        self.load_chat_models().await?;
        let describe = |BackedUpBase { name, documents, chunks, .. }| {
            let name = request.name.clone().unwrap_or(name);
            RestoredBase { replaced: replaced.contains(&name), name, documents, chunks }
        };
        let bases: Vec<_> = bases.into_iter().map(describe).collect();
        let mut warnings = self.warnings(&bases, &keys, &keys_left_out).await?;
        warnings.extend(chat_models.iter().filter_map(|model| model.problem()));
        let chat_models = chat_models.into_iter().map(|model| model.name).collect();
        if !users_left_out.is_empty() {
            warnings.push(format!(
                "these users were left out, as this installation is in use or has others of their names: {}; \
                 `--replace --keys` adds those whose names are free",
                users_left_out.join(", ")
            ));
        }
        let deed = self
            .deed(Action::Restore)
            .with("bases", bases.iter().map(|base| &base.name).collect::<Vec<_>>());
        deed.with("keys", &keys).with("users", &users).note().await;
        Ok(Restored { bases, keys, users, chat_models, warnings })
    }

    fn plan(
        &self,
        manifest: &Manifest,
        request: &RestoreRequest,
    ) -> Result<(Vec<BackedUpBase>, RestorePlan)> {
        let mut bases = manifest.bases.clone();
        let held =
            || manifest.bases.iter().map(|base| base.name.as_str()).collect::<Vec<_>>().join(", ");
        if let Some(name) = &request.base {
            bases.retain(|base| base.name == *name);
            if bases.is_empty() {
                return Err(Code::BaseNotFound
                    .because(format!("the backup has no base `{name}`; it holds: {}", held())));
            }
        }
        if request.name.is_some() && bases.len() != 1 {
            return Err(Code::InvalidRequest.because(format!(
                "`--as` names one base; pick it with `--base` from: {}",
                held()
            )));
        }
        let whole = manifest.whole && request.base.is_none() && request.name.is_none();
        if request.keys && !whole {
            return Err(Code::InvalidRequest
                .because("keys come only with all of a backup of everything; leave out `--keys`"));
        }
        let mut destinations = Vec::new();
        for base @ BackedUpBase { name: source, .. } in &bases {
            let name = request.name.as_ref().unwrap_or(source);
            check_name(name)?;
            check_profile(&self.0.settings, base)?;
            destinations.push(Destination { source: source.clone(), name: name.clone() });
        }
        let keys =
            if request.keys { RestoredKeys::Always } else { RestoredKeys::IntoANewInstallation };
        Ok((bases, RestorePlan { bases: destinations, replace: request.replace, whole, keys }))
    }

    async fn bring_in(
        &self,
        restore: &mut Restore,
        reader: BackupReader<Incoming>,
        bases: &[BackedUpBase],
    ) -> Result<RestoreOutcome> {
        write_rows(reader, restore, |_| {}).await?;
        let generations = restore.offer_to_indexes().await?;
        let mut largest: Vec<_> = bases.iter().filter(|base| base.chunks > 0).collect();
        largest.sort_by_key(|base| Reverse(base.chunks));
        largest.truncate(BASES_INDEXED_AHEAD);
        // Before they are shown, so that the searches of a base that is replaced never wait.
        for base in largest {
            if let Err(error) =
                self.0.searcher.indexes.of(&generations[&base.name]).catch_up().await
            {
                tracing::warn!(%error, "a restored base's indexes are left to its first search");
            }
        }
        restore.publish().await
    }

    async fn warnings(
        &self,
        bases: &[RestoredBase],
        keys: &[String],
        keys_left_out: &[String],
    ) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if !keys.is_empty() {
            warnings.push("the keys work as they did when the backup was taken; revoke again any that were revoked since".into());
        }
        if !keys_left_out.is_empty() {
            warnings.push(format!(
                "these keys were left out, as this installation is in use and may have revoked them: {}; \
                 to add them, restore with `--replace --keys`",
                keys_left_out.join(", ")
            ));
        }
        for base in self.0.catalog.bases().await? {
            if let Some(model) = &base.answering.chat_model
                && bases.iter().any(|restored| restored.name == base.name)
                && self.0.searcher.models.chats.get(model).is_err()
            {
                warnings.push(format!(
                    "the base `{}` answers with the chat model `{model}`, which is missing here; \
                     add it, or give the base another `chat_model`",
                    base.name
                ));
            }
        }
        Ok(warnings)
    }
}

pub fn check_profile(
    settings: &Settings,
    BackedUpBase { name, profile, .. }: &BackedUpBase,
) -> Result<()> {
    settings.profile(profile).map(drop).map_err(|_| {
        Code::UnknownProfile.because(format!(
            "the base `{name}` needs the profile `{profile}`, which the settings lack; \
             copy `[profiles.{profile}]` from the settings of the installation that it comes from"
        ))
    })
}

/// Reads the file to its end, on a thread of its own. `adjust` sees each row before it is written.
pub(super) async fn write_rows(
    mut reader: BackupReader<impl Read + Send + 'static>,
    restore: &mut Restore,
    adjust: fn(&mut BackupRow),
) -> Result<()> {
    let (sender, mut batches) = mpsc::channel(1);
    let reading = spawn_blocking(move || {
        while let Some(mut rows) = reader.next_rows()? {
            rows.iter_mut().for_each(adjust);
            if sender.blocking_send(rows).is_err() {
                break;
            }
        }
        Ok(())
    });
    while let Some(rows) = batches.recv().await {
        restore.write(rows).await?;
    }
    reading.await?
}
