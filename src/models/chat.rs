//! A chat model behind an OpenAI-compatible server.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::remote::Endpoint;
use crate::config::{Secret, Settings};
use crate::cpu::Urgency;
use crate::error::Result;

pub struct Chat {
    endpoint: Endpoint,
    model: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Message {
    pub role: Role,
    /// Text, or a list of text and image parts.
    pub content: Value,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
}

/// Tokens as the chat model counted them, or zeros.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub total_tokens: u64,
}

/// Servers differ in everything but `choices`.
#[derive(Deserialize)]
struct Completion {
    choices: Vec<Value>,
    #[serde(default)]
    usage: Value,
}

impl Chat {
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        let (url, key) = (settings.chat_url.as_deref()?, settings.chat_api_key.clone());
        Some(Self::at(
            "the chat model",
            url,
            settings.chat_model.clone(),
            key,
            settings.model_timeout_s,
        ))
    }

    pub(super) fn at(
        name: &'static str,
        url: &str,
        model: Option<String>,
        key: Option<Secret>,
        timeout_s: u64,
    ) -> Self {
        Self { endpoint: Endpoint::new(name, url, "/chat/completions", key, timeout_s), model }
    }

    /// The reply, without any reasoning.
    pub async fn complete(
        &self,
        messages: &[Message],
        urgency: Urgency,
    ) -> Result<(String, Usage)> {
        let mut body = json!({ "messages": messages, "stream": false });
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        let Completion { choices, usage } = self.endpoint.post_json(&body, urgency).await?;
        let content = choices.first().and_then(|choice| choice["message"]["content"].as_str());
        let text = without_reasoning(content.ok_or_else(|| self.endpoint.error("gave no text"))?);
        let count = |name: &str| usage[name].as_u64().unwrap_or(0);
        let (prompt_tokens, completion_tokens) =
            (count("prompt_tokens"), count("completion_tokens"));
        let total_tokens = prompt_tokens.saturating_add(completion_tokens);
        Ok((text.to_owned(), Usage { prompt_tokens, completion_tokens, total_tokens }))
    }
}

/// Some templates open the reasoning themselves, so a closing tag may stand alone.
fn without_reasoning(content: &str) -> &str {
    let after = content.rsplit_once("</think>").map_or(content, |(_, after)| after);
    after.split_once("<think>").map_or(after, |(before, _)| before).trim()
}
