//! OpenAI's chat protocol, with each preset's differences.

use lorebase_common::config::{Preset, Thinking};
use serde_json::{Value, json};

use super::{Chat, Message, Piece, Role, Sampling, Usage};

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
    // OpenAI's reasoning models refuse the older name, and Ark refuses both together.
    set(
        if preset == Preset::Openai { "max_completion_tokens" } else { "max_tokens" },
        json!(sampling.max_tokens),
    );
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
        Preset::Compatible | Preset::Openai | Preset::Ollama => {}
    }
    match (&sampling.schema, preset) {
        (None, _) | (_, Preset::Textgen) => {}
        (_, Preset::Deepseek | Preset::Dashscope | Preset::Zhipu) => {
            set("response_format", json!({ "type": "json_object" }))
        }
        (Some(schema), _) => {
            let format = json!({ "name": "reply", "schema": schema, "strict": true });
            set("response_format", json!({ "type": "json_schema", "json_schema": format }));
        }
    }
    body
}

fn message(Message { role, content, images, calls, reasoning }: &Message, preset: Preset) -> Value {
    if let (Role::Tool, [call, ..]) = (role, &calls[..]) {
        return json!({ "role": role, "content": content, "tool_call_id": call.id });
    }
    if !calls.is_empty() {
        let made = calls.iter().map(|call| {
            let function = json!({ "name": call.name, "arguments": call.object().to_string() });
            json!({ "id": call.id, "type": "function", "function": function })
        });
        let mut message =
            json!({ "role": role, "content": content, "tool_calls": made.collect::<Value>() });
        if !reasoning.is_empty() {
            message["reasoning_content"] = json!(reasoning);
        }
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
    let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    Some(Piece {
        text: message["content"].as_str().unwrap_or_default().into(),
        has_reasoning: is_text(&message["reasoning_content"]) || is_text(&message["reasoning"]),
        thoughts: message["reasoning_content"].as_str().unwrap_or_default().into(),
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
        for (preset, cap, format, thinking) in [
            (Preset::Compatible, "max_tokens", json!("json_schema"), None),
            (Preset::Openai, "max_completion_tokens", json!("json_schema"), None),
            (
                Preset::Deepseek,
                "max_tokens",
                json!("json_object"),
                Some(("thinking", json!({ "type": "disabled" }))),
            ),
            (
                Preset::Dashscope,
                "max_tokens",
                json!("json_object"),
                Some(("enable_thinking", json!(false))),
            ),
            (
                Preset::Ark,
                "max_tokens",
                json!("json_schema"),
                Some(("thinking", json!({ "type": "disabled" }))),
            ),
            (Preset::Vllm, "max_tokens", json!("json_schema"), Some(("chat_template_kwargs", off))),
            (Preset::Textgen, "max_tokens", Value::Null, Some(("enable_thinking", json!(false)))),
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
            let mut expected = json!({ "messages": [{ "role": "user", "content": "q" }], "stream": false, "model": "m", cap: 9 });
            expected
                .as_object_mut()
                .unwrap()
                .extend(thinking.map(|(field, value)| (field.to_owned(), value)));
            assert_eq!(body, expected, "{preset:?}");
        }
    }
}
