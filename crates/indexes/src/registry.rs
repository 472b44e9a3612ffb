//! The indexes of every generation, from their first use to their removal.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::OptionFuture;
use lorebase_catalog::{BaseId, Catalog, Generation, GenerationId, GenerationState, Head};
use lorebase_common::config::{Role, Settings};
use lorebase_common::error::{Code, Result};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::follower::OpenIndexes;
use super::vector::server::Server;
use super::vector::{Vectors, embedded};
use super::{Follower, KeywordIndex, keyword, remove_folder};

/// Holds the end of the log as it was before the last purge.
const PURGED_FILE: &str = "purged";
/// How often a replica looks for the others' changes. A search does not wait for that.
const KEEP_UP_INTERVAL: Duration = Duration::from_secs(1);

/// The two indexes of a generation. Each follows the log alone, so that one can fail alone.
#[derive(Clone)]
pub struct Followers {
    pub keyword: Arc<Follower<KeywordIndex>>,
    pub vector: Vectors,
    /// A replica that only ingests builds no index in its own folder, unless something searches it.
    pub(super) is_searched: bool,
    /// Held by a check or a purge.
    pub(super) upkeep: Arc<tokio::sync::Mutex<()>>,
}

impl Followers {
    /// Applies the whole log to both. Dropping the future does not stop that.
    pub async fn catch_up(&self) -> Result<()> {
        let on_server = async {
            match &self.vector {
                Vectors::Server(collection) => collection.catch_up().await.map(drop),
                Vectors::Embedded(_) => Ok(()),
            }
        };
        let (own, on_server) = tokio::join!(self.catch_up_own(), on_server);
        own.and(on_server)
    }

    async fn catch_up_own(&self) -> Result<()> {
        match &self.vector {
            _ if !self.is_searched => Ok(()),
            Vectors::Server(_) => self.keyword.catch_up().await,
            Vectors::Embedded(vector) => {
                let (keyword, vector) = tokio::join!(self.keyword.catch_up(), vector.catch_up());
                keyword.and(vector)
            }
        }
    }

    fn embedded(&self) -> Option<&Follower<embedded::VectorIndex>> {
        match &self.vector {
            Vectors::Embedded(follower) => Some(follower),
            Vectors::Server(_) => None,
        }
    }

    async fn close(&self) {
        let vector = OptionFuture::from(self.embedded().map(Follower::close));
        tokio::join!(self.keyword.close(), vector);
    }
}

pub struct Indexes {
    registry: Arc<Registry>,
    /// Ends the background tasks.
    closing: CancellationToken,
}

struct Registry {
    catalog: Catalog,
    folder: PathBuf,
    server: Option<Arc<Server>>,
    is_searched: bool,
    is_caught_up: AtomicBool,
    /// By the generation's UUID.
    followers: Mutex<HashMap<String, Followers>>,
    open_keywords: Arc<OpenIndexes<KeywordIndex>>,
    open_vectors: Arc<OpenIndexes<embedded::VectorIndex>>,
}

impl Indexes {
    /// Starts background tasks, but waits for nothing.
    pub fn new(catalog: Catalog, folder: PathBuf, settings: &Settings) -> Result<Self> {
        let closing = CancellationToken::new();
        let server = Server::start(&catalog, settings, &closing)?;
        let is_searched = settings.role != Role::Ingest;
        let follows_others = catalog.is_shared && is_searched;
        let registry = Arc::new(Registry {
            catalog,
            folder,
            server,
            is_searched,
            is_caught_up: AtomicBool::new(!follows_others),
            followers: Mutex::default(),
            open_keywords: OpenIndexes::new(settings.limits.open_bases),
            open_vectors: OpenIndexes::new(settings.limits.open_bases),
        });
        if follows_others {
            tokio::spawn(closing.clone().run_until_cancelled_owned(registry.clone().keep_up()));
        }
        Ok(Self { registry, closing })
    }

    /// Opens nothing yet.
    pub fn of(&self, generation: &Generation) -> Followers {
        self.registry.of(generation.base_id, generation.id, &generation.uuid)
    }

    /// False until a replica's own indexes have caught up with the shared catalog after its start.
    pub fn is_caught_up(&self) -> bool {
        self.registry.is_caught_up.load(Ordering::Relaxed)
    }

    /// What keeps the Qdrant server from being used.
    pub fn problems(&self) -> Vec<String> {
        self.registry.server.iter().flat_map(|server| server.problems()).collect()
    }

    /// Lets open indexes catch up and flush, and closes idle ones.
    pub async fn maintain(&self) {
        for followers in self.all() {
            let vector = OptionFuture::from(followers.embedded().map(Follower::maintain));
            tokio::join!(followers.keyword.maintain(), vector);
        }
    }

    /// Catches up, and leaves no text of deleted chunks in this replica's files of the generation.
    /// A Qdrant server holds no text, and frees its space itself.
    pub async fn purge(&self, generation: &Generation) -> Result<()> {
        let (followers, folder) =
            (self.of(generation), self.registry.folder.join(&generation.uuid));
        let turn = followers.upkeep.clone().lock_owned().await;
        let last_change = self.catalog().last_change(generation.base_id).await?.to_string();
        let purged = tokio::fs::read_to_string(folder.join(PURGED_FILE)).await.ok();
        if purged.as_ref() == Some(&last_change) || !tokio::fs::try_exists(&folder).await? {
            return Ok(());
        }
        tokio::spawn(async move {
            let _turn = turn;
            followers.keyword.purge().await?;
            OptionFuture::from(followers.embedded().map(Follower::purge)).await.transpose()?;
            Ok(tokio::fs::write(folder.join(PURGED_FILE), last_change).await?)
        })
        .await?
    }

    pub async fn close(&self) {
        self.closing.cancel();
        for followers in self.all() {
            followers.close().await;
        }
    }

    /// Removes this replica's indexes of generations that are retired or gone. Collections on a
    /// Qdrant server are dropped in the background.
    pub async fn remove_orphans(&self) -> Result<()> {
        let Registry { catalog, folder, followers, .. } = &*self.registry;
        tokio::fs::create_dir_all(folder).await?;
        // Listed before the catalog is asked, so that a new generation is never taken for an orphan.
        let mut uuids: Vec<String> = followers.lock().keys().cloned().collect();
        let mut entries = tokio::fs::read_dir(folder).await?;
        while let Some(entry) = entries.next_entry().await? {
            uuids.extend(entry.file_name().into_string());
        }
        let known: HashSet<_> = catalog.heads().await?.into_iter().map(|head| head.uuid).collect();
        uuids.retain(|uuid| uuid::Uuid::parse_str(uuid).is_ok() && !known.contains(uuid));
        for uuid in uuids {
            let orphan = followers.lock().remove(&uuid);
            if let Some(orphan) = orphan {
                orphan.close().await;
            }
            if let Err(error) = remove_folder(&folder.join(&uuid)).await {
                tracing::warn!(%error, "indexes that are no longer used stay on disk for now");
            }
        }
        Ok(())
    }

    /// Removes the indexes that earlier releases left.
    pub async fn remove_outdated(&self) -> Result<()> {
        for Head { uuid, .. } in self.catalog().heads().await? {
            for outdated in keyword::OUTDATED_FOLDERS {
                remove_folder(&self.registry.folder.join(&uuid).join(outdated)).await?;
            }
        }
        Ok(())
    }

    pub(super) fn catalog(&self) -> &Catalog {
        &self.registry.catalog
    }

    fn all(&self) -> Vec<Followers> {
        self.registry.followers.lock().values().cloned().collect()
    }
}

impl Drop for Indexes {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}

impl Registry {
    fn of(&self, base_id: BaseId, generation_id: GenerationId, uuid: &str) -> Followers {
        let new = || {
            let (catalog, folder) = (|| self.catalog.clone(), self.folder.join(uuid));
            let vector = match &self.server {
                Some(server) => Vectors::Server(server.collection(base_id, generation_id, uuid)),
                None => {
                    let folder = folder.join(embedded::FOLDER);
                    Vectors::Embedded(Follower::new(
                        catalog(),
                        base_id,
                        generation_id,
                        folder,
                        &self.open_vectors,
                    ))
                }
            };
            let folder = folder.join(keyword::FOLDER);
            Followers {
                keyword: Follower::new(
                    catalog(),
                    base_id,
                    generation_id,
                    folder,
                    &self.open_keywords,
                ),
                vector,
                is_searched: self.is_searched,
                upkeep: Arc::default(),
            }
        };
        self.followers.lock().entry(uuid.to_owned()).or_insert_with(new).clone()
    }

    /// Follows what other replicas write, so that no search finds its indexes far behind.
    async fn keep_up(self: Arc<Self>) {
        let (mut followed, mut has_warned) = (HashMap::new(), false);
        loop {
            let outcome = self.follow_live_generations(&mut followed).await;
            match &outcome {
                Ok(()) => self.is_caught_up.store(true, Ordering::Relaxed),
                Err(error) if !has_warned => tracing::warn!(%error, "an index cannot catch up"),
                Err(_) => {}
            }
            has_warned = outcome.is_err();
            tokio::time::sleep(KEEP_UP_INTERVAL).await;
        }
    }

    /// `followed` holds the end of the log that each generation last reached.
    async fn follow_live_generations(
        &self,
        followed: &mut HashMap<GenerationId, i64>,
    ) -> Result<()> {
        let heads = self.catalog.heads().await?;
        let (before, mut outcome) = (std::mem::take(followed), Ok(()));
        let live = heads
            .into_iter()
            .filter(|head| head.state == GenerationState::Live && head.last_change > 0);
        for Head { base_id, generation_id, uuid, last_change, .. } in live {
            if before.get(&generation_id) != Some(&last_change)
                && let Err(error) = self.of(base_id, generation_id, &uuid).catch_up_own().await
                && error.code != Code::BaseNotFound
            {
                outcome = Err(error);
                continue;
            }
            followed.insert(generation_id, last_change);
        }
        outcome
    }
}
