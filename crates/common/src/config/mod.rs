//! Settings, from flags, then `LOREBASE_*` variables, then `lorebase.toml`.

mod chat;
mod limits;
mod list;
mod load;
mod oidc;
mod profile;
mod qdrant;
mod sources;
mod tools;

use std::collections::BTreeMap;
use std::path::PathBuf;

use lorebase_document::Ocr;
use serde::Deserialize;

pub use chat::{
    ChatSpec, Cloud, DEFAULT_CHAT, LEAST_PROMPT_TOKENS, Preset, Thinking, check_sampling,
};
pub use limits::Limits;
pub use list::List;
pub use oidc::OidcSettings;
pub use profile::{EmbeddingProvider, EmbeddingSpec, Pooling, Profile, RerankProvider, RerankSpec};
pub use qdrant::*;
pub use sources::*;
pub use tools::*;

use crate::error::{Code, Result};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub data: PathBuf,
    pub listen: String,
    /// The service that commands call, in place of the one on the data folder.
    pub url: Option<String>,
    pub api_key: Option<Secret>,
    /// The address at which people open the page, with its path behind a proxy.
    pub public_url: Option<String>,
    pub oidc: Option<OidcSettings>,
    /// The longest that a base logs its questions; 0 logs none.
    pub question_log_days: u32,
    pub audit_log_days: u32,
    pub log_format: LogFormat,
    pub offline: bool,
    pub onnx_runtime: Option<PathBuf>,
    #[serde(default)]
    pub cors_origins: List,

    /// Uploads are refused below this much free disk, so that deletes still have room.
    pub min_free_mb: u64,
    /// Whether clean-up wipes stray copies from SQLite's file after deletes.
    pub vacuum: bool,
    /// Set for a service that lives only as long as one command.
    #[serde(skip)]
    pub is_brief: bool,
    #[serde(skip)]
    pub errand: Errand,
    /// Encrypts stored secrets, in place of the key in the data folder.
    pub secret_key: Option<Secret>,

    pub database_url: Option<Secret>,
    pub role: Role,
    /// How long a silent replica keeps its jobs.
    pub lease_seconds: u32,
    pub qdrant_url: Option<String>,
    pub qdrant_api_key: Option<Secret>,
    #[serde(default)]
    pub qdrant: QdrantSettings,

    #[serde(default)]
    pub sources: SourceSettings,
    #[serde(default)]
    pub tools: ToolSettings,
    #[serde(default, alias = "mcpServers")]
    pub mcp_servers: BTreeMap<String, McpServerSpec>,

    #[serde(default)]
    pub chat_models: BTreeMap<String, ChatSpec>,
    // Short names for the settings of the default chat model, which loading moves there.
    chat_url: Option<String>,
    chat_model: Option<String>,
    chat_api_key: Option<Secret>,
    chat_preset: Option<Preset>,
    chat_context_tokens: Option<usize>,

    pub ocr: Ocr,
    /// Of the Docling or MinerU server.
    pub ocr_url: Option<String>,
    pub ocr_api_key: Option<Secret>,
    /// Further fields of the form that it is sent.
    #[serde(default)]
    pub ocr_options: BTreeMap<String, List>,
    pub describe_figures: bool,
    pub vision_url: Option<String>,
    pub vision_model: Option<String>,
    pub vision_api_key: Option<Secret>,

    pub transcription_url: Option<String>,
    pub transcription_model: Option<String>,
    pub transcription_api_key: Option<Secret>,

    /// How long one call to a chat, vision or transcription model, or to the OCR server, may take.
    pub model_timeout_s: u64,

    #[serde(default)]
    pub limits: Limits,
    /// Of new bases.
    pub default_profile: String,
    pub profiles: BTreeMap<String, Profile>,
}

impl Settings {
    pub fn profile(&self, name: &str) -> Result<&Profile> {
        self.profiles.get(name).ok_or_else(|| {
            let known = self.profiles.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Code::UnknownProfile
                .because(format!("the settings have no profile `{name}`; use one of: {known}"))
        })
    }

    /// The path of `public_url` with no slash at its end, which is empty at the root.
    pub fn public_path(&self) -> String {
        let url = self.public_url.as_deref().and_then(|url| url::Url::parse(url).ok());
        url.map(|url| url.path().trim_end_matches('/').to_owned()).unwrap_or_default()
    }

    /// Without an address of its own, the vision model is on the default chat model's server.
    pub fn vision(&self) -> Option<ChatSpec> {
        let server = match &self.vision_url {
            Some(url) => ChatSpec {
                url: Some(url.clone()),
                api_key: self.vision_api_key.clone(),
                ..ChatSpec::default()
            },
            None => self.chat_models.get(DEFAULT_CHAT)?.clone(),
        };
        // Room for a dense page, beside the picture.
        let (max_tokens, context_tokens) = (Some(4_096), server.context_tokens.max(Some(8_192)));
        Some(ChatSpec {
            model: self.vision_model.clone().or(server.model),
            max_tokens,
            context_tokens,
            ..server
        })
    }

    /// How to read the file called `name`.
    pub fn reading(&self, name: String, password: Option<Secret>) -> lorebase_document::Options {
        lorebase_document::Options {
            name,
            password: password.map(|password| password.0),
            ocr: self.ocr,
            describe_figures: self.describe_figures,
            skips_figures: self.limits.figures == 0,
            limits: self.limits.for_readers(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    Text,
    Json,
}

/// What a service runs for, as far as that decides what an empty catalog means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Errand {
    /// It is new, unless the data folder has been used.
    #[default]
    Any,
    /// It is lost, whatever the data folder: its backup could take a good one's place.
    BackUp,
    /// It is about to be filled.
    Restore,
}

/// What a replica does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    All,
    /// Takes requests, and leaves every job to others.
    Serve,
    /// Takes jobs, and refuses searches and questions.
    Ingest,
}

/// A key or password. It cannot be printed or serialised by accident.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("(hidden)")
    }
}
