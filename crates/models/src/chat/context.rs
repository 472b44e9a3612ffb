//! Asks an OpenAI-compatible server how many tokens its model's context has.

use serde_json::Value;

use crate::remote::Endpoint;

/// As vLLM and SGLang, OpenRouter and Together, Groq, and llama.cpp name it in their lists of models.
const FIELDS: [&str; 4] = ["/max_model_len", "/context_length", "/context_window", "/meta/n_ctx"];
/// A smaller figure is a mistake, or leaves no room for an answer.
const LEAST_TOKENS: u64 = 1_024;

/// The outer `None` means that the server could not be reached, and the inner that it gives no figure.
pub async fn of(
    models: &Endpoint,
    properties: &Endpoint,
    model: Option<&str>,
) -> Option<Option<usize>> {
    let listed = models.glance().await?;
    let entry = match listed["data"].as_array().map_or(&[][..], Vec::as_slice) {
        [only] if only["owned_by"] == "llamacpp" => Some(only),
        entries => entries.iter().find(|entry| entry["id"].as_str() == model),
    };
    let Some(entry) = entry else { return Some(None) };
    let mut tokens = FIELDS.iter().find_map(|field| entry.pointer(field).and_then(Value::as_u64));
    if tokens.is_none() && entry["owned_by"] == "llamacpp" {
        tokens = properties.glance().await?["default_generation_settings"]["n_ctx"].as_u64();
    }
    Some(tokens.filter(|tokens| *tokens >= LEAST_TOKENS).and_then(|tokens| tokens.try_into().ok()))
}
