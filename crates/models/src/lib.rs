//! Embedding, rerank and chat models, loaded on first use and shared by the bases that name them.

mod builtin;
mod chat;
mod complaint;
mod embedding;
mod hub;
mod layout;
mod lazy;
mod media;
mod onnx;
mod remote;
mod remote_embedding;
mod remote_rerank;
mod rerank;

use std::path::PathBuf;
use std::sync::Arc;

use lorebase_common::config::{
    EmbeddingProvider, EmbeddingSpec, Profile, RerankProvider, RerankSpec, Settings,
};
use lorebase_common::error::Result;

pub use chat::{Call, Chat, ChatError, Chats, Message, Role, Sampling, Usage, without_reasoning};
pub use embedding::EmbeddingModel;
pub use layout::LayoutServer;
pub use media::{Transcriber, Vision};
pub use rerank::RerankModel;

use hub::Hub;
use lazy::Lazy;

pub struct Models {
    hub: Hub,
    onnx_runtime: Option<PathBuf>,
    embedders: Lazy<EmbeddingSpec, EmbeddingModel>,
    rerankers: Lazy<RerankSpec, RerankModel>,
    pub chats: Chats,
    pub vision: Option<Vision>,
    pub layout: Option<LayoutServer>,
    pub transcriber: Option<Transcriber>,
}

impl Models {
    /// Loads nothing and calls nobody.
    pub fn new(settings: &Settings) -> Arc<Self> {
        Arc::new(Self {
            hub: Hub::from_environment(settings.offline),
            onnx_runtime: settings.onnx_runtime.clone(),
            embedders: Lazy::default(),
            rerankers: Lazy::default(),
            chats: Chats::new(settings),
            vision: Vision::new(settings),
            layout: LayoutServer::new(settings),
            transcriber: Transcriber::new(settings),
        })
    }

    pub async fn embedder(self: &Arc<Self>, spec: &EmbeddingSpec) -> Result<Arc<EmbeddingModel>> {
        let load = || {
            let (models, spec) = (self.clone(), spec.clone());
            async move { models.load_embedder(spec).await }
        };
        self.embedders.get(spec, load).await
    }

    pub async fn reranker(self: &Arc<Self>, spec: &RerankSpec) -> Result<Arc<RerankModel>> {
        let load = || {
            let (models, spec) = (self.clone(), spec.clone());
            async move { models.load_reranker(spec).await }
        };
        self.rerankers.get(spec, load).await
    }

    /// Why each model that was needed could not be had.
    pub fn problems(&self) -> Vec<String> {
        [self.embedders.problems(), self.rerankers.problems(), self.chats.problems()].concat()
    }

    /// Fetches a profile's files without loading them, and returns their folders.
    pub async fn pull(&self, profile: &Profile) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::from_iter(self.embedder_folder(&profile.embedding).await?);
        for spec in profile.reranker.iter().chain(&profile.inference()) {
            folders.extend(self.reranker_folder(spec).await?);
        }
        Ok(folders)
    }

    async fn embedder_folder(&self, spec: &EmbeddingSpec) -> Result<Option<PathBuf>> {
        let folder = match (spec.provider, &spec.tokenizer) {
            (EmbeddingProvider::Builtin, _) => {
                self.hub.folder(&spec.model, builtin::FILES, builtin::OPTIONAL_FILES).await
            }
            (EmbeddingProvider::Onnx, _) => {
                self.hub.folder(&spec.model, &onnx::files(&spec.onnx_file), &[]).await
            }
            (_, Some(tokenizer)) => self.hub.folder(tokenizer, &["tokenizer.json"], &[]).await,
            (_, None) => return Ok(None),
        };
        folder.map(Some)
    }

    async fn reranker_folder(&self, spec: &RerankSpec) -> Result<Option<PathBuf>> {
        let folder = match spec.provider {
            RerankProvider::Builtin => {
                self.hub.folder(&spec.model, builtin::FILES, builtin::OPTIONAL_FILES).await
            }
            RerankProvider::Onnx => {
                self.hub.folder(&spec.model, &onnx::files(&spec.onnx_file), &[]).await
            }
            RerankProvider::Cohere | RerankProvider::Tei => return Ok(None),
        };
        folder.map(Some)
    }

    async fn load_embedder(&self, spec: EmbeddingSpec) -> Result<EmbeddingModel> {
        let folder = self.embedder_folder(&spec).await?;
        let runtime = self.onnx_runtime.clone();
        tokio::task::spawn_blocking(move || {
            let embedder: Box<dyn embedding::Embedder> = match (spec.provider, folder.as_deref()) {
                (EmbeddingProvider::Builtin, Some(folder)) => {
                    Box::new(builtin::BuiltinEmbedder::load(folder, &spec)?)
                }
                (EmbeddingProvider::Onnx, Some(folder)) => {
                    Box::new(onnx::OnnxEmbedder::load(folder, &spec, runtime.as_deref())?)
                }
                (_, tokenizer) => {
                    Box::new(remote_embedding::RemoteEmbedder::new(&spec, tokenizer)?)
                }
            };
            Ok(EmbeddingModel::new(embedder, spec))
        })
        .await?
    }

    async fn load_reranker(&self, spec: RerankSpec) -> Result<RerankModel> {
        let folder = self.reranker_folder(&spec).await?;
        let runtime = self.onnx_runtime.clone();
        tokio::task::spawn_blocking(move || {
            let reranker: Box<dyn rerank::Reranker> = match (spec.provider, folder.as_deref()) {
                (RerankProvider::Builtin, Some(folder)) => {
                    Box::new(builtin::BuiltinReranker::load(folder)?)
                }
                (RerankProvider::Onnx, Some(folder)) => {
                    Box::new(onnx::OnnxReranker::load(folder, &spec, runtime.as_deref())?)
                }
                _ => Box::new(remote_rerank::RemoteReranker::new(spec)),
            };
            Ok(RerankModel::new(reranker))
        })
        .await?
    }
}
