//! Gathers the settings from their sources and checks them.

use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use figment::error::Kind;
use figment::providers::{Format, Serialized, Toml};
use figment::{Figment, Metadata, Provider};
use lorebase_document::Ocr;

use super::{DEFAULT_CHAT, EmbeddingProvider, Preset, Profile, RerankProvider, Settings};

const PREFIX: &str = "LOREBASE_";
const DEFAULT_FILE: &str = "lorebase.toml";

impl Settings {
    /// Reads the file and the environment. Flags are the caller's to put on top.
    pub fn load(file: Option<&Path>) -> anyhow::Result<Self> {
        let mut sources = Figment::new();
        if let Some(file) = file.or(Some(Path::new(DEFAULT_FILE)).filter(|file| file.exists())) {
            sources = sources.merge(Toml::file_exact(file));
        }
        for (name, value) in std::env::vars_os() {
            let Some(name) = name.to_str().filter(|name| name.starts_with(PREFIX)) else {
                continue;
            };
            let value = value.into_string().map_err(|_| anyhow!("{name} is not valid UTF-8"))?;
            ensure!(
                !name.replace('_', "").to_uppercase().starts_with("LOREBASEMCPSERVERS"),
                "unset {name}: MCP servers are programs to run, so only the settings file can name them"
            );
            if name != "LOREBASE_CONFIG" && !value.is_empty() {
                sources = sources.merge(Variable { name: name.to_owned(), value });
            }
        }
        Self::from_sources(sources)
    }

    /// Reads neither the environment nor a file.
    pub fn from_toml(text: &str) -> anyhow::Result<Self> {
        Self::from_sources(Figment::from(Toml::string(text)))
    }

    fn from_sources(sources: Figment) -> anyhow::Result<Self> {
        let sources = sources.join(Toml::string(include_str!("defaults.toml")));
        // Variables arrive as text, so that a key such as `007` is not taken for a number.
        let mut settings: Self = sources.extract_lossy().map_err(|error| describe(&error))?;
        settings.gather_default_chat();
        settings.check()?;
        Ok(settings)
    }

    fn gather_default_chat(&mut self) {
        let has_address = self.chat_url.is_some() || self.chat_preset.is_some_and(Preset::is_cloud);
        if has_address || self.chat_models.contains_key(DEFAULT_CHAT) {
            let spec = self.chat_models.entry(DEFAULT_CHAT.into()).or_default();
            spec.url = self.chat_url.take().or(spec.url.take());
            spec.model = self.chat_model.take().or(spec.model.take());
            spec.api_key = self.chat_api_key.take().or(spec.api_key.take());
            spec.preset = self.chat_preset.or(spec.preset);
            spec.context_tokens = self.chat_context_tokens.or(spec.context_tokens);
        }
    }

    fn check_sign_in(&self) -> anyhow::Result<()> {
        check_url("public_url", self.public_url.as_deref())?;
        let path = self.public_path();
        ensure!(
            !self.public_url.as_ref().is_some_and(|url| url.contains(['?', '#', ';']))
                && !matches!(path.split('/').nth(1), Some("api" | "v1" | "web")),
            "`public_url` is the page's address with no query, and its path cannot start with /api, /v1 or /web"
        );
        let Some(oidc) = &self.oidc else { return Ok(()) };
        ensure!(
            !oidc.issuer.is_empty() && !oidc.client_id.is_empty() && self.public_url.is_some(),
            "single sign-on needs `oidc.issuer`, `oidc.client_id` and `public_url`"
        );
        check_url("oidc.issuer", Some(&oidc.issuer))
    }

    fn check(&self) -> anyhow::Result<()> {
        for (name, spec) in &self.chat_models {
            let setting = if name == DEFAULT_CHAT {
                "`chat_url` (LOREBASE_CHAT_URL)".into()
            } else {
                format!("`chat_models.{name}`")
            };
            spec.resolve().map_err(|fault| anyhow!("in {setting}: {fault}"))?;
            let has_fallback = spec
                .fallback
                .as_ref()
                .is_none_or(|fallback| self.chat_models.contains_key(fallback));
            ensure!(has_fallback, "in `chat_models.{name}`: `fallback` names no chat model");
        }
        if let Some(vision) = self.vision() {
            vision.resolve().map_err(|fault| anyhow!("in `vision_url`: {fault}"))?;
        }

        let is_postgres =
            |url: &str| url.starts_with("postgres://") || url.starts_with("postgresql://");
        ensure!(
            self.database_url.as_ref().is_none_or(|url| is_postgres(url.expose())),
            "`database_url` must start with postgres://"
        );
        ensure!(
            self.role == super::Role::All || self.database_url.is_some(),
            "a `role` other than `all` needs `database_url`, so that other replicas can do the rest"
        );
        ensure!(
            (2..=3_600).contains(&self.lease_seconds),
            "`lease_seconds` must be between 2 and 3600"
        );
        self.check_sign_in()?;
        ensure!(self.audit_log_days > 0, "`audit_log_days` must be at least 1");
        check_url("qdrant_url", self.qdrant_url.as_deref())?;
        check_url("transcription_url", self.transcription_url.as_deref())?;
        check_url("ocr_url", self.ocr_url.as_deref())?;
        ensure!(
            matches!(self.ocr, Ocr::Docling | Ocr::Mineru) == self.ocr_url.is_some(),
            "`ocr_url` goes with `ocr = \"docling\"` or `\"mineru\"`; set both or neither"
        );
        let needs_vision = self.ocr == Ocr::Vision || self.describe_figures;
        ensure!(
            !needs_vision || self.vision().is_some(),
            "`ocr = \"vision\"` and `describe_figures` need `vision_url`, or a `chat_url` whose model reads images"
        );
        ensure!(
            self.api_key.as_ref().is_none_or(|key| !key.expose().is_empty()),
            "`api_key` is empty"
        );
        ensure!(
            self.secret_key.as_ref().is_none_or(|key| key.expose().trim().len() >= 32),
            "`secret_key` needs at least 32 characters; make one with `openssl rand -hex 32`"
        );
        ensure!(
            self.profiles.contains_key(&self.default_profile),
            "`default_profile` names no profile"
        );
        self.tools.check()?;
        for (name, server) in &self.mcp_servers {
            server.check().with_context(|| format!("in `mcpServers.{name}`"))?;
        }
        for (name, profile) in &self.profiles {
            check_profile(profile).with_context(|| format!("in `profiles.{name}`"))?;
        }
        Ok(())
    }
}

fn check_profile(profile: &Profile) -> anyhow::Result<()> {
    let embedding = &profile.embedding;
    ensure!(!embedding.model.is_empty(), "`embedding.model` is missing");
    let remote =
        matches!(embedding.provider, EmbeddingProvider::Openai | EmbeddingProvider::Ollama);
    ensure!(
        remote == embedding.url.is_some(),
        "`embedding.url` goes with `provider = \"openai\"` or `\"ollama\"`"
    );
    check_url("embedding.url", embedding.url.as_deref())?;
    ensure!(embedding.batch > 0, "`embedding.batch` must be at least 1");
    ensure!(embedding.max_tokens >= 64, "`embedding.max_tokens` must be at least 64");
    if let Some(reranker) = &profile.reranker {
        let remote = matches!(reranker.provider, RerankProvider::Cohere | RerankProvider::Tei);
        ensure!(
            remote == reranker.url.is_some(),
            "`reranker.url` goes with `provider = \"cohere\"` or `\"tei\"`"
        );
        ensure!(remote || !reranker.model.is_empty(), "`reranker.model` is missing");
        check_url("reranker.url", reranker.url.as_deref())?;
        ensure!(reranker.batch > 0, "`reranker.batch` must be at least 1");
    }
    ensure!(
        (0.0..=1.0).contains(&profile.keyword_weight),
        "`keyword_weight` must be between 0 and 1"
    );
    ensure!(
        (0.0..=100.0).contains(&profile.fusion_logits),
        "`fusion_logits` must be between 0 and 100"
    );
    ensure!((1..=100).contains(&profile.rerank_depth), "`rerank_depth` must be between 1 and 100");
    ensure!(
        (32..=8192).contains(&profile.chunk_tokens),
        "`chunk_tokens` must be between 32 and 8192"
    );
    Ok(())
}

fn check_url(setting: &str, url: Option<&str>) -> anyhow::Result<()> {
    match url.map(reqwest::Url::parse) {
        None => Ok(()),
        Some(Ok(url)) if matches!(url.scheme(), "http" | "https") => Ok(()),
        Some(_) => bail!("`{setting}` must be an address that starts with http:// or https://"),
    }
}

fn describe(error: &figment::Error) -> anyhow::Error {
    let source = match &error.metadata {
        Some(Metadata { source: Some(figment::Source::File(path)), .. }) => {
            path.display().to_string()
        }
        Some(metadata) => metadata.name.to_string(),
        None => "the settings".to_owned(),
    };
    // The parser quotes the faulty line after its first, and a wrong type quotes the value. Either may be a key.
    let fault = error.kind.to_string();
    match error.path.join(".").as_str() {
        "" => anyhow!("cannot read {source}: {}", fault.lines().next().unwrap_or_default()),
        setting if setting.ends_with("_key") && !matches!(error.kind, Kind::UnknownField(..)) => {
            anyhow!("bad setting `{setting}` in {source}: put the key in quotes")
        }
        setting => anyhow!("bad setting `{setting}` in {source}: {fault}"),
    }
}

/// One environment variable, so that an error can name it. `__` steps into a table.
struct Variable {
    name: String,
    value: String,
}

impl Provider for Variable {
    fn metadata(&self) -> Metadata {
        Metadata::named(self.name.clone())
    }

    fn data(&self) -> figment::Result<figment::value::Map<figment::Profile, figment::value::Dict>> {
        let key = self.name[PREFIX.len()..].to_lowercase().replace("__", ".");
        Serialized::default(&key, &self.value).data()
    }
}
