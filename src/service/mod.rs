//! Everything that a caller can do. Every front end goes through a [`Session`], which needs valid credentials.

mod access;
mod admission;
mod answers;
mod audit;
mod backup;
mod bases;
mod chat_models;
mod check;
mod compat;
mod credentials;
mod documents;
mod housekeeping;
mod jobs;
mod keys;
mod learning;
mod listing;
mod metrics;
mod paging;
mod people;
mod pictures;
mod questions;
mod sources;
mod spreadsheet;
mod tools;
mod uploads;
mod widget;

use std::sync::Arc;
use std::time::Duration;

use lorebase_catalog::{Catalog, DataFolder};
use lorebase_common::config::{Errand, Settings};
use lorebase_common::error::{Code, Result};
use lorebase_indexes::Indexes;
use lorebase_models::Models;
use lorebase_search::Searcher;
use lorebase_tools::Tools;
use lorebase_worker::Worker;
use serde::Serialize;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

pub use access::*;
pub use answers::*;
pub use audit::AuditPage;
pub use backup::*;
pub use bases::*;
pub use chat_models::*;
pub use check::*;
pub use compat::*;
pub use credentials::{Allowance, is_publishable, is_stored_key};
pub use documents::*;
pub use housekeeping::*;
pub use jobs::*;
pub use keys::*;
pub use learning::*;
pub use listing::*;
pub use paging::*;
pub use people::*;
pub use pictures::*;
pub use questions::*;
pub use sources::*;
pub use tools::*;
pub use uploads::*;
pub use widget::*;

use admission::{Admission, UploadPlace};
use credentials::Access;

/// How soon a chat model that was added on one replica is known on the others.
const CHAT_MODELS_INTERVAL: Duration = Duration::from_secs(2);

pub struct Service {
    pub settings: Arc<Settings>,
    catalog: Catalog,
    worker: Arc<Worker>,
    searcher: Arc<Searcher>,
    tools: Arc<Tools>,
    access: Access,
    admission: Arc<Admission>,
    easels: Easels,
    /// Keeps an older list of chat models from overwriting a newer one.
    loading_chats: tokio::sync::Mutex<()>,
    stopping: CancellationToken,
    workers: tokio::sync::Mutex<JoinSet<()>>,
}

#[derive(Serialize, ToSchema)]
pub struct Readiness {
    /// `ready`, or `degraded` if there are problems.
    status: &'static str,
    /// What is wrong: a model that could not be had, a server that is down, a full disk, a damaged catalog.
    problems: Vec<String>,
}

impl Service {
    /// Opens the catalog and starts the worker. Loads no model and opens no index.
    pub async fn start(settings: Settings, folder: &DataFolder) -> Result<Arc<Self>> {
        let settings = Arc::new(settings);
        let is_mending =
            settings.errand == Errand::Restore && DataFolder::has_been_used(folder.path());
        let catalog = Catalog::open(&settings, folder).await?;
        let indexes = Arc::new(Indexes::new(catalog.clone(), folder.indexes(), &settings)?);
        let models = Models::new(&settings);
        let worker =
            Worker::new(settings.clone(), catalog.clone(), indexes.clone(), models.clone());
        let searcher = Arc::new(Searcher {
            settings: settings.clone(),
            catalog: catalog.clone(),
            indexes,
            models,
        });
        let service = Arc::new(Self {
            workers: worker.start().await?.into(),
            tools: Tools::start(searcher.clone())?,
            access: Access::default(),
            searcher,
            loading_chats: Default::default(),
            admission: Admission::new(&settings.limits),
            easels: Easels::new(),
            stopping: CancellationToken::new(),
            settings,
            catalog,
            worker,
        });
        let session = service.administrator();
        // A lost catalog stays empty, and so refused, until a restore has succeeded.
        if !is_mending {
            match session.create_default_base().await {
                // Another replica has just made it.
                Err(error) if error.code == Code::BaseExists => {}
                created => created?,
            }
        }
        folder.mark_used()?;
        session.load_chat_models().await?;
        if service.catalog.is_shared {
            service.workers.lock().await.spawn(async move {
                loop {
                    tokio::time::sleep(CHAT_MODELS_INTERVAL).await;
                    // The list stays as it is while the database is down.
                    let _ = session.load_chat_models().await;
                }
            });
        }
        Ok(service)
    }

    pub async fn readiness(&self) -> Result<Readiness> {
        self.catalog.ping().await?;
        if !self.searcher.indexes.is_caught_up() {
            return Err(
                Code::IndexUnavailable.because("this replica is still catching up with the others")
            );
        }
        let problems = [
            self.searcher.models.problems(),
            self.searcher.indexes.problems(),
            self.tools.problems(),
            self.catalog.problems(),
        ]
        .concat();
        Ok(Readiness { status: if problems.is_empty() { "ready" } else { "degraded" }, problems })
    }

    /// Ends the waits of uploads soon, so that their requests can finish.
    pub fn begin_to_stop(&self) {
        self.stopping.cancel();
    }

    /// Unfinished jobs stay in the queue for the next start.
    pub async fn stop(&self) {
        self.workers.lock().await.shutdown().await;
        self.tools.stop().await;
        self.searcher.indexes.close().await;
        if let Err(error) = self.catalog.resign().await {
            tracing::warn!(%error, "this replica's jobs stay its own until its lease ends");
        }
        self.catalog.close().await;
    }

    pub fn searcher(&self) -> &Searcher {
        &self.searcher
    }
}
