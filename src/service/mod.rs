//! Everything that a caller can do. Every front end goes through a [`Session`], which needs a valid key.

mod answers;
mod bases;
mod chat_models;
mod documents;
mod paging;
mod questions;
mod uploads;

use std::sync::Arc;

use serde::Serialize;
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

pub use answers::{ConversationPage, Streamed, Transcript};
pub use bases::{BaseEdit, BaseList, BaseView, NewBase};
pub use chat_models::{ChatModel, ChatModelList};
pub use documents::{ChunkPage, DocumentEdit, DocumentPage};
pub use paging::Paging;
pub use questions::{NewQuestion, QuestionPage, Relevant};
pub use uploads::{Description, Uploaded, Uploading};

use crate::catalog::{Catalog, DataFolder};
use crate::config::Settings;
use crate::error::{Code, Result};
use crate::index::Indexes;
use crate::indexing::Indexer;
use crate::models::Models;
use crate::search::Searcher;

const UPLOADS_AT_ONCE: usize = 16;

pub struct Service {
    pub settings: Arc<Settings>,
    catalog: Catalog,
    indexer: Arc<Indexer>,
    searcher: Arc<Searcher>,
    /// Bounds the queue for the CPU.
    questions: Arc<Semaphore>,
    /// Bounds the memory of the bodies that are being received.
    uploads: Arc<Semaphore>,
    /// Keeps an older list of chat models from overwriting a newer one.
    loading_chats: tokio::sync::Mutex<()>,
    stopping: CancellationToken,
    workers: tokio::sync::Mutex<JoinSet<()>>,
}

/// A caller whose key has been checked.
#[derive(Clone)]
pub struct Session(Arc<Service>);

#[derive(Serialize, ToSchema)]
pub struct Readiness {
    /// `ready`, or `degraded` if there are problems.
    status: &'static str,
    /// Why each model that was needed could not be had.
    problems: Vec<String>,
}

impl Service {
    /// Opens the catalog and starts the worker. Loads no model and opens no index.
    pub async fn start(settings: Settings, folder: &DataFolder) -> Result<Arc<Self>> {
        let settings = Arc::new(settings);
        let catalog = Catalog::open(&folder.catalog_file()).await?;
        let indexes = Arc::new(Indexes::new(catalog.clone(), folder.indexes()));
        let models = Models::new(&settings);
        let indexer =
            Indexer::new(settings.clone(), catalog.clone(), indexes.clone(), models.clone());
        let service = Arc::new(Self {
            workers: indexer.start().await?.into(),
            searcher: Arc::new(Searcher {
                settings: settings.clone(),
                catalog: catalog.clone(),
                indexes,
                models,
            }),
            loading_chats: Default::default(),
            questions: Arc::new(Semaphore::new(settings.limits.concurrent_questions.into())),
            uploads: Arc::new(Semaphore::new(UPLOADS_AT_ONCE)),
            stopping: CancellationToken::new(),
            settings,
            catalog,
            indexer,
        });
        let session = Session(service.clone());
        session.create_default_base().await?;
        session.load_chat_models().await?;
        Ok(service)
    }

    /// With no key in the settings, anyone is let in.
    pub fn session(self: &Arc<Self>, key: Option<&str>) -> Result<Session> {
        // Hashes are compared, so that the time taken tells nothing of the key's length.
        let hash = |key: &str| *blake3::hash(key.as_bytes()).as_bytes();
        match (&self.settings.api_key, key) {
            (None, _) => Ok(Session(self.clone())),
            (Some(wanted), Some(given)) if hash(wanted.expose()).ct_eq(&hash(given)).into() => {
                Ok(Session(self.clone()))
            }
            _ => Err(Code::Unauthorized
                .because("send the service's key in the header `Authorization: Bearer KEY`")),
        }
    }

    pub async fn readiness(&self) -> Result<Readiness> {
        self.catalog.ping().await?;
        let problems = self.searcher.models.problems();
        Ok(Readiness { status: if problems.is_empty() { "ready" } else { "degraded" }, problems })
    }

    /// Ends the waits of uploads soon, so that their requests can finish.
    pub fn begin_to_stop(&self) {
        self.stopping.cancel();
    }

    /// Unfinished jobs stay in the queue for the next start.
    pub async fn stop(&self) {
        self.workers.lock().await.shutdown().await;
        self.searcher.indexes.close().await;
        self.catalog.close().await;
    }

    #[cfg(test)]
    pub fn searcher(&self) -> &Searcher {
        &self.searcher
    }
}

impl Session {
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }
}
