//! A chat model's settings, and the kind of server that its address implies.

mod clouds;

use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub use clouds::Cloud;

use super::Secret;

/// The name of the model that `chat_url`, `chat_model` and `chat_api_key` describe.
pub const DEFAULT_CHAT: &str = "default";
const LOCAL_CONTEXT: usize = 4_096;
const CLOUD_CONTEXT: usize = 32_768;
/// Fields of a request that `extra_body` may not touch, since the reply is read by them.
const OWN_FIELDS: [&str; 3] = ["messages", "stream", "tools"];
/// The least room for a prompt beside the output.
pub const LEAST_PROMPT_TOKENS: usize = 384;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ChatSpec {
    /// A cloud preset has its own. Its query is never returned, and stays like `api_key`; a bare `?` removes it.
    pub url: Option<String>,
    pub model: Option<String>,
    /// Never returned. Left out or null, it stays as it is unless the host changes; an empty one removes it.
    #[serde(skip_serializing)]
    #[schema(value_type = Option<String>, write_only)]
    pub api_key: Option<Secret>,
    /// By default it follows from the address.
    pub preset: Option<Preset>,
    /// The model that takes over when this one is down.
    pub fallback: Option<String>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    /// The most tokens in an answer.
    pub max_tokens: Option<usize>,
    /// Prompt and answer together.
    pub context_tokens: Option<usize>,
    pub thinking: Thinking,
    /// Whether the model has tool calls of its own. If not, it is asked for them in JSON; by default, once its server says so.
    pub native_tools: Option<bool>,
    /// How long Ollama keeps the model loaded, such as `30m`.
    pub keep_alive: Option<String>,
    /// For a whole reply, or for the next piece of a streamed one.
    pub timeout_s: Option<u64>,
    /// Fields that are merged into each request. Null takes one out.
    #[serde(skip_serializing_if = "Map::is_empty")]
    #[schema(value_type = Object)]
    pub extra_body: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// Any server that speaks OpenAI's protocol; it is sent nothing beyond that.
    Compatible,
    Openai,
    Deepseek,
    Dashscope,
    Ark,
    Zhipu,
    Vllm,
    Sglang,
    LlamaCpp,
    Textgen,
    Ollama,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Thinking {
    #[default]
    Off,
    On,
    /// The model thinks whatever it is told, so a stream is held back until its reasoning ends.
    Always,
}

impl Preset {
    pub fn is_cloud(self) -> bool {
        Cloud::of(self).is_some()
    }
}

impl ChatSpec {
    /// Checks the settings, and returns the kind of server and the address that routes are appended to.
    pub fn resolve(&self) -> Result<(Preset, String), String> {
        let (preset, address) = self.server()?;
        check_sampling(self.temperature, self.top_p, self.max_tokens)?;
        let context_tokens = self.context_tokens();
        if context_tokens < self.max_tokens_in(context_tokens).saturating_add(LEAST_PROMPT_TOKENS) {
            return Err(format!(
                "`context_tokens` must exceed `max_tokens` by at least {LEAST_PROMPT_TOKENS}"
            ));
        }
        if let Some(field) = OWN_FIELDS.iter().find(|field| self.extra_body.contains_key(**field)) {
            return Err(format!("`extra_body` may not set `{field}`"));
        }
        if self.model.is_none() && (self.is_cloud() || preset == Preset::Ollama) {
            return Err(
                "this server needs the model's name: set `model` (LOREBASE_CHAT_MODEL)".into()
            );
        }
        Ok((preset, address))
    }

    /// Takes the query off the address, since some services take their key there.
    pub fn take_query(&mut self) -> Option<Secret> {
        let url = self.url.as_mut()?;
        let query = url.split_off(url.find('?')?);
        Some(query[1..].to_owned().into())
    }

    pub fn add_query(&mut self, query: Option<Secret>) {
        if let (Some(url), Some(query)) = (&mut self.url, query) {
            url.extend(["?", query.expose()]);
        }
    }

    /// With the key and query of `other` where it has none of its own, if the host is the same. Empty ones go.
    pub fn with_secrets_of(mut self, other: Option<&Self>) -> Self {
        let mut other = other.filter(|other| other.has_host_of(&self)).cloned().unwrap_or_default();
        let is_set = |secret: &Secret| !secret.expose().is_empty();
        let query = self.take_query().or(other.take_query());
        self.add_query(query.filter(is_set));
        self.api_key = self.api_key.or(other.api_key).filter(is_set);
        self
    }

    /// Whether both are reached by the same scheme, host and port, so that a key of one is meant for the other.
    pub fn has_host_of(&self, other: &Self) -> bool {
        let origin = |spec: &Self| Some(Url::parse(&spec.server().ok()?.1).ok()?.origin());
        origin(self).is_some_and(|own| Some(own) == origin(other))
    }

    pub fn is_cloud(&self) -> bool {
        let url = self.url.as_deref().and_then(|url| Url::parse(url).ok());
        self.preset.is_some_and(Preset::is_cloud) || url.as_ref().and_then(Cloud::at).is_some()
    }

    pub fn context_tokens(&self) -> usize {
        self.context_tokens.unwrap_or(if self.is_cloud() { CLOUD_CONTEXT } else { LOCAL_CONTEXT })
    }

    /// Reasoning counts as output, so a model that thinks gets more.
    pub fn max_tokens_in(&self, context_tokens: usize) -> usize {
        let share = if self.thinking == Thinking::Off { 8 } else { 2 };
        self.max_tokens.unwrap_or((context_tokens / share).min(8_192))
    }

    fn server(&self) -> Result<(Preset, String), String> {
        let own = self.preset.and_then(Cloud::of).map(|cloud| format!("https://{}", cloud.host));
        let url = (self.url.as_deref().or(own.as_deref()))
            .and_then(|text| Url::parse(text).ok())
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("`url` must be an address that starts with http:// or https://")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("`url` is shown to callers, so put the key in `api_key`".into());
        }
        let (is_bare, cloud) = (url.path() == "/", Cloud::at(&url));
        let preset = match (self.preset.or(cloud.map(|cloud| cloud.preset)), url.port()) {
            (Some(preset), _) => preset,
            _ if !is_bare => Preset::Compatible,
            (_, Some(11434)) => Preset::Ollama,
            (_, Some(8000)) => Preset::Vllm,
            (_, Some(30000)) => Preset::Sglang,
            (_, Some(5000 | 7860)) => Preset::Textgen,
            _ => {
                return Err("the address does not tell the protocol; end it in `/v1` for an OpenAI-compatible server, \
                    or set `preset` (LOREBASE_CHAT_PRESET)"
                    .into());
            }
        };
        if let Some(cloud) = cloud.filter(|_| is_bare) {
            url.set_path(cloud.path);
        } else if is_bare
            && matches!(preset, Preset::Vllm | Preset::Sglang | Preset::LlamaCpp | Preset::Textgen)
        {
            url.set_path("/v1");
        }
        // 7860 is text-generation-webui's page; its API is beside it.
        if is_bare && preset == Preset::Textgen && url.port() == Some(7860) {
            let _ = url.set_port(Some(5000));
        }
        Ok((preset, url.as_str().trim_end_matches('/').into()))
    }
}

pub fn check_sampling(
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_tokens: Option<usize>,
) -> Result<(), String> {
    let is_within =
        |value: Option<f64>, most: f64| value.is_none_or(|value| (0.0..=most).contains(&value));
    if is_within(temperature, 2.0) && is_within(top_p, 1.0) && max_tokens != Some(0) {
        return Ok(());
    }
    Err("`temperature` lies between 0 and 2, `top_p` between 0 and 1, and `max_tokens` above 0"
        .into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(url: Option<&str>, preset: Option<Preset>) -> Result<(Preset, String), String> {
        ChatSpec {
            url: url.map(String::from),
            preset,
            model: Some("m".into()),
            ..ChatSpec::default()
        }
        .resolve()
    }

    #[test]
    fn a_cloud_is_not_taken_for_a_small_local_model() {
        for (url, context_tokens, max_tokens) in [
            ("https://api.anthropic.com/v1/", 32_768, 4_096),
            ("https://generativelanguage.googleapis.com/v1beta/openai/", 32_768, 4_096),
            ("https://own.openai.azure.com/openai/deployments/d?api-version=1", 32_768, 4_096),
            ("https://openrouter.ai/api/v1", 32_768, 4_096),
            ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", 32_768, 4_096),
            ("https://notopenrouter.ai/v1", 4_096, 512),
        ] {
            let spec = ChatSpec { url: Some(url.into()), ..ChatSpec::default() };
            assert_eq!(spec.context_tokens(), context_tokens, "{url}");
            assert_eq!(spec.max_tokens_in(context_tokens), max_tokens, "{url}");
        }
    }

    #[test]
    fn the_protocol_follows_from_the_address_unless_it_is_set() {
        for (url, set, preset, address) in [
            (Some("http://h:11434/v1/"), None, Preset::Compatible, "http://h:11434/v1"),
            (Some("http://h:11434/"), None, Preset::Ollama, "http://h:11434"),
            (Some("http://h:8000"), None, Preset::Vllm, "http://h:8000/v1"),
            (Some("http://h:30000"), None, Preset::Sglang, "http://h:30000/v1"),
            (Some("http://h:5000"), None, Preset::Textgen, "http://h:5000/v1"),
            (Some("http://h:7860"), None, Preset::Textgen, "http://h:5000/v1"),
            (Some("https://api.deepseek.com"), None, Preset::Deepseek, "https://api.deepseek.com"),
            (Some("https://api.openai.com"), None, Preset::Openai, "https://api.openai.com/v1"),
            (Some("http://h:8000"), Some(Preset::Ollama), Preset::Ollama, "http://h:8000"),
            (Some("http://h:8080"), Some(Preset::LlamaCpp), Preset::LlamaCpp, "http://h:8080/v1"),
            (None, Some(Preset::Zhipu), Preset::Zhipu, "https://open.bigmodel.cn/api/paas/v4"),
            (
                Some("https://openrouter.ai"),
                None,
                Preset::Compatible,
                "https://openrouter.ai/api/v1",
            ),
            (
                Some("https://own.openai.azure.com"),
                None,
                Preset::Openai,
                "https://own.openai.azure.com/openai/v1",
            ),
        ] {
            assert_eq!(resolve(url, set), Ok((preset, address.to_owned())));
        }
        assert!(resolve(Some("http://h:8080"), None).unwrap_err().contains("`preset`"));
        assert!(
            resolve(Some("h:8000"), None).is_err() && resolve(None, Some(Preset::Vllm)).is_err()
        );
    }
}
