//! A chat model's reply, whole or as it streams in.

use lorebase_common::config::{Preset, Thinking};
use serde_json::{Map, Value};

use super::calls::Calls;
use super::lines::{self, Lines};
use super::reasoning::Reasoning;
use super::{Chat, ChatError, Message, Role, Usage, ollama, openai};
use crate::remote::OTHER_SHAPE;

/// A server that ignores the output cap is cut off here.
const MAX_REPLY_BYTES: usize = 1 << 20;
/// Why a reply ends when a provider's filter stops it: OpenAI's and Gemini's word, and Zhipu's.
const FILTERED: [&str; 2] = ["content_filter", "sensitive"];

/// What one event of a stream, or a whole reply, holds.
pub(super) struct Piece {
    pub text: String,
    /// The fields in which the server keeps reasoning.
    pub thoughts: Map<String, Value>,
    /// Whole tool calls, or parts of them.
    pub calls: Vec<Value>,
    pub finish: Option<String>,
    pub usage: Option<Usage>,
}

/// A reply under way. Dropping it closes the connection, which stops the model.
pub struct Reply<'a> {
    chat: &'a Chat,
    /// `None` once it has all been read.
    stream: Option<reqwest::Response>,
    lines: Lines,
    reasoning: Reasoning,
    thoughts: Map<String, Value>,
    thought_bytes: usize,
    calls: Calls,
    finish: Option<String>,
    pub usage: Usage,
}

impl<'a> Reply<'a> {
    pub(super) fn new(chat: &'a Chat, stream: Option<reqwest::Response>) -> Self {
        let reasoning = Reasoning::new(chat.spec.thinking == Thinking::Always);
        let (lines, thoughts, thought_bytes, calls, finish, usage) = Default::default();
        Self { chat, stream, lines, reasoning, thoughts, thought_bytes, calls, finish, usage }
    }

    /// The next text of a stream that is known not to be reasoning.
    pub async fn next(&mut self) -> Result<Option<String>, ChatError> {
        while let Some(stream) = &mut self.stream {
            let bytes = self.chat.endpoint.next_bytes(stream).await?;
            let mut is_over = bytes.is_none();
            for line in self.lines.push(bytes.as_deref().unwrap_or(b"\n")) {
                match lines::payload(&line) {
                    Some(b"[DONE]") => {
                        (is_over, self.finish) = (true, self.finish.take().or(Some("stop".into())))
                    }
                    Some(json) => self.take(json)?,
                    None => {}
                }
            }
            let beside_text = self.thought_bytes + self.calls.received();
            if self.lines.pending() + self.reasoning.received() + beside_text > MAX_REPLY_BYTES {
                return Err(self.chat.failed("sent too long a reply"));
            }
            if is_over {
                self.stream = None;
                self.finish.as_ref().ok_or_else(|| self.chat.failed("broke off its reply"))?;
            }
            let text = self.reasoning.release(is_over);
            if !text.is_empty() {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    /// All of the answer so far. It can differ from what was streamed, if a lone closing tag came later.
    pub fn text(&self) -> String {
        self.reasoning.answer(self.was_cut()).trim().to_owned()
    }

    /// The whole reply as the next message of the conversation, if it calls tools.
    pub fn calling(&self) -> Option<Message> {
        let (calls, reasoning) = (self.calls.whole(), self.thoughts.clone());
        let said = Message::new(Role::Assistant, self.text());
        (!calls.is_empty()).then_some(Message { calls, reasoning, ..said })
    }

    /// Whether it ran into the output cap.
    pub fn was_cut(&self) -> bool {
        self.finish.as_deref() == Some("length")
    }

    /// Whether the provider's content filter stopped it.
    pub fn was_filtered(&self) -> bool {
        self.finish.as_deref().is_some_and(|reason| FILTERED.contains(&reason))
    }

    /// An empty answer is a failure.
    pub fn answer(&self) -> Result<String, ChatError> {
        let text = self.text();
        match text.is_empty() {
            false => Ok(text),
            true if self.was_filtered() => {
                Err(self.chat.failed("was stopped by its content filter"))
            }
            true => Err(self.chat.failed(
                "gave no answer; if it thinks first, set its `thinking` or raise its `max_tokens`",
            )),
        }
    }

    pub(super) fn take(&mut self, json: &[u8]) -> Result<(), ChatError> {
        let other_shape = || self.chat.failed(OTHER_SHAPE);
        let event: Value = self.chat.endpoint.parse(json)?;
        if !event["error"].is_null() || event["object"] == "error" {
            let said = event.to_string();
            let error = self.chat.endpoint.complaint("reported an error", &said);
            return Err(self.chat.classify(error, &said));
        }
        let piece = if self.chat.preset == Preset::Ollama {
            ollama::piece(&event)
        } else {
            openai::piece(&event)
        };
        let Piece { text, thoughts, calls, finish, usage } = piece.ok_or_else(other_shape)?;
        match finish.as_deref() {
            Some("abort" | "error" | "network_error") => {
                return Err(self.chat.failed("broke off its reply"));
            }
            Some("model_context_window_exceeded") => {
                return Err(self.chat.classify(self.chat.endpoint.error(""), "context window"));
            }
            _ => {}
        }
        self.reasoning.push(&text, !thoughts.is_empty());
        for (field, more) in thoughts {
            self.thought_bytes += more.to_string().len();
            match (self.thoughts.entry(field).or_insert(Value::Null), more) {
                (Value::String(text), Value::String(more)) => *text += &more,
                (Value::Array(parts), Value::Array(more)) => parts.extend(more),
                (kept, more) => *kept = more,
            }
        }
        calls.iter().for_each(|call| self.calls.push(call));
        self.finish = finish.or(self.finish.take());
        self.usage = usage.unwrap_or(self.usage);
        Ok(())
    }
}

/// Those of the `fields` that hold anything.
pub(super) fn thoughts_in(message: &Value, fields: &[&str]) -> Map<String, Value> {
    let holds = |value: &&Value| match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(parts) => !parts.is_empty(),
        _ => false,
    };
    let field = |name: &&str| Some((name.to_string(), message.get(name).filter(holds)?.clone()));
    fields.iter().filter_map(field).collect()
}
