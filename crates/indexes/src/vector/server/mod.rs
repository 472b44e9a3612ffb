//! The vector indexes on a Qdrant server: one collection for each generation, shared by all replicas.

mod collection;
mod connection;
mod layout;
mod marker;
mod points;
mod writer;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use lorebase_catalog::{BaseId, Catalog, GenerationId, GenerationState};
use lorebase_common::config::{QdrantSettings, Settings};
use lorebase_common::error::Result;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use collection::Collection;

use connection::Connection;

const SURVEY_INTERVAL: Duration = Duration::from_secs(2);
/// How often a collection's writer looks for the changes that other replicas are waiting on.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);
const WRITES_AT_ONCE: usize = 4;

/// What all collections use.
struct Link {
    qdrant: Connection,
    catalog: Catalog,
    settings: QdrantSettings,
    writes: Semaphore,
    closing: CancellationToken,
}

pub struct Server {
    link: Arc<Link>,
    /// By the generation's UUID.
    collections: Mutex<HashMap<String, Arc<Collection>>>,
}

impl Server {
    /// `None` if the settings name no server. It need not be up.
    pub fn start(
        catalog: &Catalog,
        settings: &Settings,
        closing: &CancellationToken,
    ) -> Result<Option<Arc<Self>>> {
        let Some(url) = &settings.qdrant_url else { return Ok(None) };
        let link = Arc::new(Link {
            qdrant: Connection::new(url, settings.qdrant_api_key.as_ref())?,
            catalog: catalog.clone(),
            settings: settings.qdrant.clone(),
            writes: Semaphore::new(WRITES_AT_ONCE),
            closing: closing.clone(),
        });
        let server = Arc::new(Self { link, collections: Mutex::default() });
        let this = server.clone();
        tokio::spawn(closing.clone().run_until_cancelled_owned(async move {
            tokio::join!(
                this.link.qdrant.probe_forever(),
                this.survey_forever(),
                this.watch_forever()
            )
        }));
        Ok(Some(server))
    }

    pub fn collection(
        &self,
        base_id: BaseId,
        generation_id: GenerationId,
        uuid: &str,
    ) -> Arc<Collection> {
        let new = || Collection::new(self.link.clone(), base_id, generation_id, uuid);
        self.collections.lock().entry(uuid.to_owned()).or_insert_with(new).clone()
    }

    pub fn problems(&self) -> BTreeSet<String> {
        match self.link.qdrant.outage() {
            Some(outage) => [outage.detail].into(),
            None => self.all().iter().filter_map(|one| Some(one.failure()?.1.detail)).collect(),
        }
    }

    async fn survey_forever(&self) {
        loop {
            if let Err(error) = self.survey().await {
                tracing::debug!(%error, "the collections could not be surveyed");
            }
            tokio::time::sleep(SURVEY_INTERVAL).await;
        }
    }

    /// Finds a writer for each collection that is behind or gone, and drops those that are no longer used.
    async fn survey(&self) -> Result<()> {
        let Link { qdrant, catalog, .. } = &*self.link;
        // Both are listed before the catalog is asked, so that a new generation is never taken for an orphan.
        let mut orphans: HashSet<String> = self.collections.lock().keys().cloned().collect();
        let listed = qdrant.call(qdrant.client.list_collections()).await?.collections;
        let Some(owner) = catalog.collection_owner().await? else { return Ok(()) };
        let prefix = collection::name(&owner, "");
        let mut unused: HashSet<&str> =
            listed.iter().filter_map(|listed| listed.name.strip_prefix(&prefix)).collect();
        for head in catalog.heads().await? {
            orphans.remove(&head.uuid);
            let exists = unused.remove(head.uuid.as_str());
            let collection = self.collection(head.base_id, head.generation_id, &head.uuid);
            // Any other generation gets a collection only when a re-index or a rollback asks for it.
            let is_wanted = head.state == GenerationState::Live
                || exists
                || collection.outcome.lock().is_some();
            let is_due = !exists || collection.is_due(head.last_change);
            if head.dimension.is_some() && is_wanted && is_due {
                collection.start_writing();
            }
        }
        self.collections.lock().retain(|uuid, _| !orphans.contains(uuid));
        for uuid in unused.into_iter().filter(|uuid| uuid::Uuid::parse_str(uuid).is_ok()) {
            qdrant.find(qdrant.client.delete_collection(collection::name(&owner, uuid))).await?;
        }
        Ok(())
    }

    async fn watch_forever(&self) {
        if !self.link.catalog.is_shared {
            return;
        }
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if !self.collections.lock().values().any(|collection| collection.is_written_here()) {
                continue;
            }
            for head in self.link.catalog.heads().await.unwrap_or_default() {
                let collection = self.collections.lock().get(&head.uuid).cloned();
                if let Some(collection) = collection
                    && collection.is_written_here()
                    && collection.is_due(head.last_change)
                {
                    collection.start_writing();
                }
            }
        }
    }

    fn all(&self) -> Vec<Arc<Collection>> {
        self.collections.lock().values().cloned().collect()
    }
}
