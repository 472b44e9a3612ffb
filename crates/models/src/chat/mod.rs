//! Chat models, behind OpenAI's protocol or Ollama's.

mod calls;
mod context;
mod lines;
mod ollama;
mod openai;
mod quirks;
mod reasoning;
mod registry;
mod reply;

use std::sync::OnceLock;

use lorebase_common::config::{ChatSpec, Preset, Thinking};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::{Code, Error, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

pub use calls::Call;
pub use reasoning::without_reasoning;
pub use registry::Chats;

use super::remote::{Endpoint, Failure, OTHER_SHAPE};
use quirks::Quirk;
use reply::Reply;

const COMPLETIONS: &str = "/chat/completions";
const OLLAMA_CHAT: &str = "/api/chat";
/// What servers say when a prompt does not fit.
const OVERFLOW_SIGNS: &[&str] = &[
    "context_length_exceeded",
    "maximum context length",
    "context length",
    "context size",
    "context window",
    "range of input length",
    "exceeds max length",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];
/// What Ollama, vLLM and llama.cpp say when a model cannot be given tools.
const NO_TOOLS_SIGNS: &[&str] =
    &["does not support tools", "--enable-auto-tool-choice", "requires --jinja"];

pub struct Chat {
    pub name: String,
    pub spec: ChatSpec,
    pub preset: Preset,
    is_cloud: bool,
    endpoint: Endpoint,
    quirks: Mutex<Vec<Quirk>>,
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
    /// What the assistant thought before its calls, in the server's own fields. Some insist on getting them back.
    #[serde(skip)]
    pub reasoning: Map<String, Value>,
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

impl From<Error> for ChatError {
    fn from(error: Error) -> Self {
        Self::Other(error)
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
        let route = if preset == Preset::Ollama { OLLAMA_CHAT } else { COMPLETIONS };
        let (label, timeout_s) =
            (format!("the model `{name}`"), spec.timeout_s.unwrap_or(default_timeout_s));
        let endpoint = Endpoint::new(&label, &address, route, spec.api_key.clone(), timeout_s);
        let (is_cloud, quirks) = (spec.is_cloud(), Quirk::of(preset).into());
        let own_context = OnceLock::new();
        Ok(Self { name: name.into(), spec, preset, is_cloud, endpoint, quirks, own_context })
    }

    /// Where no setting gives the size of the context, asks the server. Ollama's own protocol is told the size instead.
    pub async fn learn_context(&self) {
        let is_known =
            self.spec.context_tokens.is_some() || self.is_cloud || self.preset == Preset::Ollama;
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
        self.own_context.get().copied().flatten().unwrap_or_else(|| self.spec.context_tokens())
    }

    pub fn max_tokens(&self, sampling: &Sampling) -> usize {
        sampling.max_tokens.unwrap_or(self.spec.max_tokens_in(self.context_tokens()))
    }

    /// The most that is granted to a client which asks for a large `max_tokens` out of habit.
    pub fn generous_max_tokens(&self) -> usize {
        self.max_tokens(&Sampling::default()).max(self.context_tokens() / 4)
    }

    /// Errs high, since the model's tokenizer is unknown: a small one may spend a token on each
    /// digit and sign, and two or three on a Chinese character.
    pub fn estimate_tokens(&self, text: &str) -> usize {
        let twelfths = |letter: char| match letter {
            ' ' => 1,
            'a'..='z' => 4,
            'A'..='Z' => 8,
            _ if letter.is_ascii() || self.is_cloud => 12,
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
        let request = self.request(messages, &sampling, is_streamed || must_stream);
        let mut quirks = self.quirks.lock().clone();
        let mut reply = loop {
            let mut body = request.clone();
            quirks.iter().for_each(|quirk| quirk.heed(&mut body));
            match self.send(&body, urgency).await? {
                Ok(reply) => break reply,
                Err(Failure { error, body: said }) => match Quirk::learn(&said, &body, &quirks) {
                    Some(quirk) => quirks.push(quirk),
                    None => return Err(self.classify(error, &said)),
                },
            }
        };
        *self.quirks.lock() = quirks;
        while !is_streamed && reply.next().await?.is_some() {}
        Ok(reply)
    }

    /// The names of the models that its server offers.
    pub async fn offered(&self) -> Result<Vec<String>> {
        let (listing, list, name) = match self.preset {
            Preset::Ollama => (self.endpoint.beside(OLLAMA_CHAT, "/api/tags"), "models", "name"),
            _ => (self.endpoint.beside(COMPLETIONS, "/models"), "data", "id"),
        };
        let reply: Value = listing.get().await?;
        let entries = reply[list].as_array().ok_or_else(|| listing.error(OTHER_SHAPE))?;
        let mut names: Vec<_> =
            entries.iter().filter_map(|entry| entry[name].as_str()).map(String::from).collect();
        names.sort();
        Ok(names)
    }

    fn request(&self, messages: &[Message], sampling: &Sampling, is_streamed: bool) -> Value {
        let write = if self.preset == Preset::Ollama { ollama::request } else { openai::request };
        let mut request = write(self, messages, sampling, is_streamed);
        if !sampling.tools.is_empty() {
            let declared = |tool| json!({ "type": "function", "function": tool });
            request["tools"] = sampling.tools.iter().map(declared).collect();
        }
        if let Some(fields) = request.as_object_mut() {
            quirks::merge(fields, &self.spec.extra_body);
        }
        request
    }

    /// The inner error is the server's refusal of the call.
    async fn send(
        &self,
        body: &Value,
        urgency: Urgency,
    ) -> Result<Result<Reply<'_>, Failure>, ChatError> {
        if body["stream"] == true {
            let stream = self.endpoint.open(body, urgency).await;
            return Ok(stream.map(|stream| Reply::new(self, Some(stream))));
        }
        let mut reply = Reply::new(self, None);
        match self.endpoint.fetch(|request| request.json(body), urgency).await {
            Ok(whole) => reply.take(&whole).map(|()| Ok(reply)),
            Err(failure) => Ok(Err(failure)),
        }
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
