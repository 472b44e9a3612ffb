//! Ollama's native chat protocol.

use lorebase_common::config::Thinking;
use serde_json::{Value, json};

use super::reply::{Piece, thoughts_in};
use super::{Chat, Message, Role, Sampling, Usage};

const KEEP_ALIVE: &str = "30m";

pub fn request(chat: &Chat, messages: &[Message], sampling: &Sampling, is_streamed: bool) -> Value {
    // Ollama takes a bare number as seconds, but only if it is no string.
    let keep_alive = chat.spec.keep_alive.as_deref().unwrap_or(KEEP_ALIVE);
    let mut body = json!({
        "model": chat.spec.model,
        "messages": messages.iter().map(message).collect::<Vec<_>>(),
        "stream": is_streamed,
        "keep_alive": keep_alive.parse::<i64>().map_or(json!(keep_alive), Value::from),
        // An error, in place of silently cutting a prompt that does not fit.
        "truncate": false,
        "shift": false,
        // Always the same `num_ctx`, since a change reloads the model.
        "options": { "num_ctx": chat.context_tokens(), "num_predict": sampling.max_tokens },
    });
    for (option, value) in [("temperature", sampling.temperature), ("top_p", sampling.top_p)] {
        if let Some(value) = value {
            body["options"][option] = json!(value);
        }
    }
    if chat.spec.thinking != Thinking::Always {
        body["think"] = json!(chat.spec.thinking == Thinking::On);
    }
    if let Some(schema) = &sampling.schema {
        body["format"] = schema.clone();
    }
    body
}

fn message(Message { role, content, images, calls, reasoning }: &Message) -> Value {
    let mut message = json!({ "role": role, "content": content });
    if !images.is_empty() {
        message["images"] = images.iter().filter_map(|url| Some(url.split_once(',')?.1)).collect();
    }
    match (role, &calls[..]) {
        (_, []) => {}
        (Role::Tool, [call, ..]) => {
            (message["tool_name"], message["tool_call_id"]) = (json!(call.name), json!(call.id));
        }
        _ => {
            let made = calls.iter().map(|call| {
                let function = json!({ "name": call.name, "arguments": call.object() });
                json!({ "id": call.id, "function": function })
            });
            message["tool_calls"] = made.collect();
            message["thinking"] = reasoning.get("thinking").cloned().unwrap_or(json!(""));
        }
    }
    message
}

pub fn piece(event: &Value) -> Option<Piece> {
    let is_done = event["done"] == true;
    (is_done || event["message"].is_object()).then(|| Piece {
        text: event["message"]["content"].as_str().unwrap_or_default().into(),
        thoughts: thoughts_in(&event["message"], &["thinking"]),
        calls: event["message"]["tool_calls"].as_array().cloned().unwrap_or_default(),
        finish: is_done.then(|| event["done_reason"].as_str().unwrap_or("stop").into()),
        usage: is_done.then(|| Usage::new(&event["prompt_eval_count"], &event["eval_count"])),
    })
}
