//! Chat models, behind OpenAI's protocol or Ollama's.

mod calls;
mod context;
mod lines;
mod ollama;
mod openai;
mod reasoning;
mod registry;

use std::sync::OnceLock;

use lorebase_common::config::{ChatSpec, Preset, Thinking};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::{Code, Error, Result};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

pub use calls::Call;
pub use reasoning::without_reasoning;
pub use registry::Chats;

use super::remote::{Endpoint, Failure};
use calls::Calls;
use lines::Lines;
use reasoning::Reasoning;

const COMPLETIONS: &str = "/chat/completions";
/// What servers say when a prompt does not fit.
const OVERFLOW_SIGNS: &[&str] = &[
    "context_length_exceeded",
    "maximum context length",
    "context length",
    "context size",
    "context window",
    "range of input length",
    "exceeds max length",
];
/// What Ollama, vLLM and llama.cpp say when a model cannot be given tools.
const NO_TOOLS_SIGNS: &[&str] =
    &["does not support tools", "--enable-auto-tool-choice", "requires --jinja"];
/// A server that ignores the output cap is cut off here.
const MAX_REPLY_BYTES: usize = 1 << 20;

pub struct Chat {
    pub name: String,
    pub spec: ChatSpec,
    pub preset: Preset,
    endpoint: Endpoint,
    /// The size of the context as the server gives it, once it has been asked.
    own_context: OnceLock<Option<usize>>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Message {
    pub role: Role,
    pub content: String,
    /// As `data:` addresses.
    #[serde(skip)]
    pub images: Vec<String>,
    /// The calls that the assistant made, or the one call that a tool's message answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// What the assistant thought before its calls. Some servers insist on getting it back.
    #[serde(skip)]
    pub reasoning: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

/// How to sample one reply. What is unset follows the model's settings.
#[derive(Debug, Clone, Default)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub max_tokens: Option<usize>,
    /// A JSON Schema that the reply is held to, where the server can do that.
    pub schema: Option<Value>,
    /// The tools that the model may call, each as `{name, description, parameters}`.
    pub tools: Vec<Value>,
}

/// Tokens as the chat model counted them, or zeros.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub total_tokens: u64,
}

pub enum ChatError {
    /// The prompt did not fit the server's context.
    Overflow(Error),
    /// The model has no tool calls of its own.
    NoTools(Error),
    Other(Error),
}

/// What one event of a stream, or a whole reply, holds.
#[derive(Default)]
struct Piece {
    text: String,
    /// Whether the server keeps reasoning in a field of its own.
    has_reasoning: bool,
    /// The reasoning that has to be sent back with tool calls.
    thoughts: String,
    /// Whole tool calls, or parts of them.
    calls: Vec<Value>,
    finish: Option<String>,
    usage: Option<Usage>,
}

/// A reply under way. Dropping it closes the connection, which stops the model.
pub struct Reply<'a> {
    chat: &'a Chat,
    /// `None` once it has all been read.
    stream: Option<reqwest::Response>,
    lines: Lines,
    reasoning: Reasoning,
    thoughts: String,
    calls: Calls,
    finish: Option<String>,
    pub usage: Usage,
}

impl Message {
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        let (images, calls, reasoning) = Default::default();
        Self { role, content: content.into(), images, calls, reasoning }
    }
}

impl Usage {
    fn new(prompt_tokens: &Value, completion_tokens: &Value) -> Self {
        let [prompt_tokens, completion_tokens] =
            [prompt_tokens, completion_tokens].map(|count| count.as_u64().unwrap_or(0));
        Self {
            prompt_tokens,
            completion_tokens,
            total_tokens: prompt_tokens.saturating_add(completion_tokens),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.prompt_tokens = self.prompt_tokens.saturating_add(other.prompt_tokens);
        self.completion_tokens = self.completion_tokens.saturating_add(other.completion_tokens);
        self.total_tokens = self.total_tokens.saturating_add(other.total_tokens);
    }
}

impl From<ChatError> for Error {
    fn from(failure: ChatError) -> Self {
        let (ChatError::Overflow(error) | ChatError::NoTools(error) | ChatError::Other(error)) =
            failure;
        error
    }
}

impl Chat {
    pub fn new(name: &str, spec: ChatSpec, default_timeout_s: u64) -> Result<Self> {
        let (preset, address) =
            spec.resolve().map_err(|fault| Code::InvalidRequest.because(fault))?;
        let route = if preset == Preset::Ollama { "/api/chat" } else { COMPLETIONS };
        let (label, timeout_s) =
            (format!("the model `{name}`"), spec.timeout_s.unwrap_or(default_timeout_s));
        let endpoint = Endpoint::new(&label, &address, route, spec.api_key.clone(), timeout_s);
        Ok(Self { name: name.into(), spec, preset, endpoint, own_context: OnceLock::new() })
    }

    /// Where no setting gives the size of the context, asks the server. Ollama's own protocol is told the size instead.
    pub async fn learn_context(&self) {
        let is_known = self.spec.context_tokens.is_some()
            || self.preset.is_cloud()
            || self.preset == Preset::Ollama;
        if is_known || self.own_context.get().is_some() {
            return;
        }
        let models = self.endpoint.beside(COMPLETIONS, "/models");
        let properties = models.beside("/v1/models", "/props");
        if let Some(tokens) = context::of(&models, &properties, self.spec.model.as_deref()).await {
            self.own_context.get_or_init(|| tokens);
        }
    }

    pub fn context_tokens(&self) -> usize {
        self.own_context.get().copied().flatten().unwrap_or(self.spec.context_tokens(self.preset))
    }

    pub fn max_tokens(&self, sampling: &Sampling) -> usize {
        sampling.max_tokens.unwrap_or(self.spec.max_tokens_in(self.context_tokens()))
    }

    /// Errs high, since the model's tokenizer is unknown: a small one may spend a token on each
    /// digit and sign, and two or three on a Chinese character.
    pub fn estimate_tokens(&self, text: &str) -> usize {
        let twelfths = |letter: char| match letter {
            ' ' => 1,
            'a'..='z' => 4,
            'A'..='Z' => 8,
            _ if letter.is_ascii() || self.preset.is_cloud() => 12,
            _ => 10 * letter.len_utf8(),
        };
        text.chars().map(twelfths).sum::<usize>().div_ceil(12)
    }

    /// The whole reply, without any reasoning.
    pub async fn complete(
        &self,
        messages: &[Message],
        sampling: &Sampling,
        urgency: Urgency,
    ) -> Result<(String, Usage), ChatError> {
        let reply = self.start(messages, sampling, false, urgency).await?;
        Ok((reply.text(), reply.usage))
    }

    /// Unless `is_streamed`, the reply is whole when this returns.
    pub async fn start(
        &self,
        messages: &[Message],
        sampling: &Sampling,
        is_streamed: bool,
        urgency: Urgency,
    ) -> Result<Reply<'_>, ChatError> {
        let sampling = Sampling {
            temperature: sampling.temperature.or(self.spec.temperature),
            top_p: sampling.top_p.or(self.spec.top_p),
            max_tokens: Some(self.max_tokens(sampling)),
            ..sampling.clone()
        };
        // Some of DashScope's models think only in a stream.
        let must_stream = self.preset == Preset::Dashscope && self.spec.thinking != Thinking::Off;
        let body = if self.preset == Preset::Ollama { ollama::request } else { openai::request };
        let mut body = body(self, messages, &sampling, is_streamed || must_stream);
        if !sampling.tools.is_empty() {
            let declared = |tool| json!({ "type": "function", "function": tool });
            body["tools"] = sampling.tools.iter().map(declared).collect();
        }
        let reasoning = Reasoning::new(self.spec.thinking == Thinking::Always);
        let mut reply = Reply {
            chat: self,
            stream: None,
            lines: Lines::default(),
            reasoning,
            thoughts: String::new(),
            calls: Calls::default(),
            finish: None,
            usage: Usage::default(),
        };
        let failed = |failure: Failure| self.classify(failure.error, &failure.body);
        if is_streamed || must_stream {
            reply.stream = Some(self.endpoint.open(&body, urgency).await.map_err(failed)?);
            while !is_streamed && reply.next().await?.is_some() {}
        } else {
            reply.take(
                &self
                    .endpoint
                    .fetch(|request| request.json(&body), urgency)
                    .await
                    .map_err(failed)?,
            )?;
        }
        Ok(reply)
    }

    fn classify(&self, error: Error, server_said: &str) -> ChatError {
        let said = server_said.to_lowercase();
        if OVERFLOW_SIGNS.iter().any(|sign| said.contains(sign)) {
            return ChatError::Overflow(
                self.endpoint.error("has no room for the prompt; lower its `context_tokens`"),
            );
        }
        if NO_TOOLS_SIGNS.iter().any(|sign| said.contains(sign)) {
            return ChatError::NoTools(
                self.endpoint.error("has no tool calls of its own; unset its `native_tools`"),
            );
        }
        ChatError::Other(error)
    }

    fn failed(&self, cause: &str) -> ChatError {
        ChatError::Other(self.endpoint.error(cause))
    }
}

impl Reply<'_> {
    /// The next text of a stream that is known not to be reasoning.
    pub async fn next(&mut self) -> Result<Option<String>, ChatError> {
        while let Some(stream) = &mut self.stream {
            let bytes = self.chat.endpoint.next_bytes(stream).await.map_err(ChatError::Other)?;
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
            let beside_text = self.thoughts.len() + self.calls.received();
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

    fn take(&mut self, json: &[u8]) -> Result<(), ChatError> {
        let other_shape = || self.chat.failed("sent a reply of another shape; check its address");
        let event: Value = serde_json::from_slice(json).map_err(|_| other_shape())?;
        if !event["error"].is_null() || event["object"] == "error" {
            return Err(self.chat.classify(
                self.chat.endpoint.error("reported an error; see that server's log"),
                &event.to_string(),
            ));
        }
        let piece = if self.chat.preset == Preset::Ollama {
            ollama::piece(&event)
        } else {
            openai::piece(&event)
        };
        let Piece { text, has_reasoning, thoughts, calls, finish, usage } =
            piece.ok_or_else(other_shape)?;
        match finish.as_deref() {
            Some("abort" | "error" | "network_error") => {
                return Err(self.chat.failed("broke off its reply"));
            }
            Some("model_context_window_exceeded") => {
                return Err(self.chat.classify(self.chat.endpoint.error(""), "context window"));
            }
            _ => {}
        }
        self.reasoning.push(&text, has_reasoning);
        self.thoughts += &thoughts;
        calls.iter().for_each(|call| self.calls.push(call));
        self.finish = finish.or(self.finish.take());
        self.usage = usage.unwrap_or(self.usage);
        Ok(())
    }
}
