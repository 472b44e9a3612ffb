//! OpenAI's chat protocol, with each preset's differences.

use lorebase_common::config::{Preset, Thinking};
use serde_json::{Map, Value, json};

use super::reply::{Piece, thoughts_in};
use super::{Chat, Message, Role, Sampling, Usage};

/// As DeepSeek, vLLM from 0.16 on, and OpenRouter name it.
const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_details"];

pub fn request(chat: &Chat, messages: &[Message], sampling: &Sampling, is_streamed: bool) -> Value {
    let preset = chat.preset;
    let mut body = json!({ "messages": messages.iter().map(|one| message(one, preset)).collect::<Vec<_>>(), "stream": is_streamed });
    let mut set = |field: &str, value: Value| {
        if !value.is_null() {
            body[field] = value;
        }
    };
    set("model", json!(chat.spec.model));
    set("temperature", json!(sampling.temperature));
    set("top_p", json!(sampling.top_p));
    set("max_tokens", json!(sampling.max_tokens));
    if is_streamed {
        set("stream_options", json!({ "include_usage": true }));
    }
    let thinks = chat.spec.thinking == Thinking::On;
    match preset {
        _ if chat.spec.thinking == Thinking::Always => {}
        Preset::Vllm | Preset::Sglang | Preset::LlamaCpp => {
            set("chat_template_kwargs", json!({ "enable_thinking": thinks, "thinking": thinks }));
        }
        Preset::Deepseek | Preset::Ark | Preset::Zhipu => {
            set("thinking", json!({ "type": if thinks { "enabled" } else { "disabled" } }))
        }
        Preset::Dashscope | Preset::Textgen => set("enable_thinking", json!(thinks)),
        Preset::Openai if !thinks => set("reasoning_effort", json!("none")),
        Preset::Compatible | Preset::Openai | Preset::Ollama => {}
    }
    match (&sampling.schema, preset) {
        (None, _) | (_, Preset::Textgen) => {}
        (_, Preset::Deepseek | Preset::Dashscope | Preset::Zhipu) => {
            set("response_format", json!({ "type": "json_object" }))
        }
        (Some(schema), _) => {
            let format = json!({ "name": "reply", "schema": schema, "strict": is_closed(schema) });
            set("response_format", json!({ "type": "json_schema", "json_schema": format }));
        }
    }
    body
}

/// OpenAI holds a reply strictly only to a schema whose objects require all their properties and allow no others.
fn is_closed(schema: &Value) -> bool {
    let count = |names: &Value| names.as_array().map_or(0, Vec::len);
    match schema {
        Value::Array(schemas) => schemas.iter().all(is_closed),
        Value::Object(parts) if schema["type"] == "object" => {
            schema["additionalProperties"] == false
                && count(&schema["required"])
                    == schema["properties"].as_object().map_or(0, Map::len)
                && parts.values().all(is_closed)
        }
        Value::Object(parts) => parts.values().all(is_closed),
        _ => true,
    }
}

fn message(Message { role, content, images, calls, reasoning }: &Message, preset: Preset) -> Value {
    if let (Role::Tool, [call, ..]) = (role, &calls[..]) {
        return json!({ "role": role, "content": content, "tool_call_id": call.id });
    }
    if !calls.is_empty() {
        let made = calls.iter().map(|call| {
            let function = json!({ "name": call.name, "arguments": call.object().to_string() });
            let mut made = json!({ "id": call.id, "type": "function", "function": function });
            if let Some(extra) = &call.extra_content {
                made["extra_content"] = extra.clone();
            }
            made
        });
        let mut message =
            json!({ "role": role, "content": content, "tool_calls": made.collect::<Value>() });
        reasoning.iter().for_each(|(field, thoughts)| message[field] = thoughts.clone());
        return message;
    }
    if images.is_empty() {
        return json!({ "role": role, "content": content });
    }
    let images = images.iter().map(|url| {
        let url = url
            .split_once(',')
            .filter(|_| preset == Preset::Zhipu)
            .map_or(url.as_str(), |(_, base64)| base64);
        json!({ "type": "image_url", "image_url": { "url": url } })
    });
    let parts: Vec<_> =
        [json!({ "type": "text", "text": content })].into_iter().chain(images).collect();
    json!({ "role": role, "content": parts })
}

/// Needs only `choices`, which is empty in the event that carries the usage.
pub fn piece(event: &Value) -> Option<Piece> {
    let usage = event["usage"].is_object().then(|| {
        Usage::new(&event["usage"]["prompt_tokens"], &event["usage"]["completion_tokens"])
    });
    if !event["choices"].is_array() && usage.is_none() {
        return None;
    }
    let choice = &event["choices"][0];
    let message = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
    Some(Piece {
        text: message["content"].as_str().unwrap_or_default().into(),
        thoughts: thoughts_in(message, &REASONING_FIELDS),
        calls: message["tool_calls"].as_array().cloned().unwrap_or_default(),
        finish: choice["finish_reason"]
            .as_str()
            .filter(|reason| !reason.is_empty())
            .map(String::from),
        usage,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use lorebase_common::config::ChatSpec;

    #[test]
    fn each_preset_gets_its_own_fields() {
        let off = json!({ "enable_thinking": false, "thinking": false });
        for (preset, format, thinking) in [
            (Preset::Compatible, json!("json_schema"), None),
            (Preset::Openai, json!("json_schema"), Some(("reasoning_effort", json!("none")))),
            (
                Preset::Deepseek,
                json!("json_object"),
                Some(("thinking", json!({ "type": "disabled" }))),
            ),
            (Preset::Dashscope, json!("json_object"), Some(("enable_thinking", json!(false)))),
            (Preset::Ark, json!("json_schema"), Some(("thinking", json!({ "type": "disabled" })))),
            (Preset::Vllm, json!("json_schema"), Some(("chat_template_kwargs", off))),
            (Preset::Textgen, Value::Null, Some(("enable_thinking", json!(false)))),
        ] {
            let spec = ChatSpec {
                url: Some("http://h/v1".into()),
                model: Some("m".into()),
                preset: Some(preset),
                ..ChatSpec::default()
            };
            let sampling =
                Sampling { max_tokens: Some(9), schema: Some(json!({})), ..Sampling::default() };
            let mut body = request(
                &Chat::new("c", spec, 1).unwrap(),
                &[Message::new(Role::User, "q")],
                &sampling,
                false,
            );
            assert_eq!(
                body.as_object_mut().unwrap().remove("response_format").unwrap_or_default()["type"],
                format
            );
            let mut expected = json!({ "messages": [{ "role": "user", "content": "q" }], "stream": false, "model": "m", "max_tokens": 9 });
            expected
                .as_object_mut()
                .unwrap()
                .extend(thinking.map(|(field, value)| (field.to_owned(), value)));
            assert_eq!(body, expected, "{preset:?}");
        }
    }
}
