//! Answers as chat completions.

use axum::Json;
use axum::extract::Request;
use axum::response::sse::{self, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{StreamExt, stream};
use lorebase_answer::{Answer, AskRequest, Citation, Event, Said, Source};
use lorebase_common::error::{Code, Result};
use lorebase_models::{Role, Usage};
use lorebase_search::Stage;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::chores;
use crate::http::body::Limit;
use crate::http::compat::errors::OpenaiError;
use crate::http::problem::Reply;
use crate::http::{Routes, extract};
use crate::service::{Session, Streamed, cited_source, rest_of_answer};

const LIMIT: Limit = Limit { bytes: 30_000_000, remedy: "send smaller images, or fewer messages" };
/// Stands between an answer and the list of its sources.
const RULE: &str = "\n\n---\n";

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_chat_completion))
}

#[derive(Deserialize, ToSchema)]
#[schema(as = openai::ChatRequest)]
struct ChatRequest {
    /// The base to answer from.
    model: String,
    /// The last is the question. Only those of `user` and `assistant` count.
    messages: Vec<Message>,
    stream: Option<bool>,
    #[schema(value_type = Option<Object>)]
    stream_options: Option<Value>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_tokens: Option<usize>,
    max_completion_tokens: Option<usize>,
    /// As in a search.
    #[schema(value_type = Option<Object>)]
    filter: Option<Value>,
    /// Whether the text ends in a list of the cited sources; true by default.
    list_sources: Option<bool>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = openai::Message)]
struct Message {
    role: String,
    /// A text, or a list of `text` and `image_url` parts.
    #[serde(default)]
    content: Value,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::ChatCompletion)]
struct Completion {
    #[serde(flatten)]
    #[schema(inline)]
    head: Head,
    choices: Vec<Choice>,
    usage: Usage,
    #[serde(flatten)]
    #[schema(inline)]
    grounds: Grounds,
}

#[derive(Serialize, ToSchema)]
struct Head {
    id: String,
    object: &'static str,
    created: i64,
    model: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Choice)]
struct Choice {
    index: u8,
    message: Message,
    finish_reason: &'static str,
}

/// As in the REST API's answer. In a stream, they come with the `finish_reason`.
#[derive(Serialize, ToSchema)]
struct Grounds {
    answer: String,
    refused: bool,
    citations: Vec<Citation>,
    unsupported: Vec<String>,
    sources: Vec<Source>,
    degraded: Vec<Stage>,
}

#[derive(Serialize)]
struct Chunk<'a> {
    #[serde(flatten)]
    head: &'a Head,
    choices: Vec<ChunkChoice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
    #[serde(flatten)]
    grounds: Option<Grounds>,
}

#[derive(Serialize)]
struct ChunkChoice {
    index: u8,
    delta: Delta,
    finish_reason: Option<&'static str>,
}

#[derive(Default, Serialize)]
struct Delta {
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
}

/// Turns one answer into OpenAI's shapes.
struct Writer {
    head: Head,
    lists_sources: bool,
    includes_usage: bool,
    shown: String,
}

/// Answer the last message from a base, with citations.
#[utoipa::path(post, path = "/v1/chat/completions", request_body = ChatRequest,
    responses((status = 200, description = "An answer or a refusal",
        content((Completion = "application/json"), (String = "text/event-stream")))))]
async fn create_chat_completion(session: Session, request: Request) -> Reply<Response> {
    let request: ChatRequest = extract::read_json(request, LIMIT).await?;
    let (ask, is_streamed) = (request.question()?, request.stream == Some(true));
    let mut writer = Writer {
        head: Head {
            id: format!("chatcmpl-{}", uuid::Uuid::new_v4().simple()),
            object: if is_streamed { "chat.completion.chunk" } else { "chat.completion" },
            created: lorebase_catalog::now() / 1_000,
            model: request.model.clone(),
        },
        lists_sources: request.list_sources != Some(false),
        includes_usage: request.stream_options.unwrap_or_default()["include_usage"] == true,
        shown: String::new(),
    };
    let items = match (chores::reply_to(&ask.question, &request.model), is_streamed) {
        (None, true) => session.ask_streamed(&request.model, ask).await?.boxed(),
        (None, false) => return Ok(writer.whole(session.ask(&request.model, ask).await?)),
        (Some(reply), _) => {
            session.base(&request.model).await?;
            let answer = Answer::unsought(reply);
            if !is_streamed {
                return Ok(writer.whole(answer));
            }
            stream::iter([Streamed::Done(Box::new(Ok(answer)))]).boxed()
        }
    };
    let opening = json!(writer.text(Some(Role::Assistant), String::new()));
    let chunks = items.flat_map(move |item| stream::iter(writer.chunks(item)));
    let data = stream::iter([opening]).chain(chunks).map(|chunk| chunk.to_string());
    let events = data
        .chain(stream::iter(["[DONE]".into()]))
        .map(|data| Ok::<_, std::convert::Infallible>(sse::Event::default().data(data)));
    let events = Sse::new(events).keep_alive(KeepAlive::default());
    Ok(([("x-accel-buffering", "no")], events).into_response())
}

impl ChatRequest {
    fn question(&self) -> Result<AskRequest> {
        let is_spoken = |message: &&Message| matches!(message.role.as_str(), "user" | "assistant");
        let mut spoken = self.messages.iter().filter(is_spoken);
        let last = spoken.next_back().filter(|message| message.role == "user");
        let last = last.ok_or_else(|| {
            Code::InvalidRequest.because("end `messages` with the user's question")
        })?;
        let history = spoken.filter_map(|message| {
            let text = message.text();
            let said = match text.rsplit_once(RULE) {
                Some((said, list)) if message.role == "assistant" && list.starts_with("- [") => {
                    said
                }
                _ => &text,
            };
            let role = if message.role == "user" { Role::User } else { Role::Assistant };
            (!said.is_empty()).then(|| Said { role, content: said.into() })
        });
        let images = last.parts().filter_map(|part| part["image_url"]["url"].as_str());
        Ok(AskRequest {
            question: last.text(),
            history: Some(history.collect()),
            images: Some(images.map(String::from).collect()),
            filter: self.filter.clone(),
            temperature: self.temperature,
            top_p: self.top_p,
            max_tokens: self.max_completion_tokens.or(self.max_tokens),
            clamps_max_tokens: true,
            ..AskRequest::default()
        })
    }
}

impl Message {
    fn parts(&self) -> impl Iterator<Item = &Value> {
        self.content.as_array().into_iter().flatten()
    }

    fn text(&self) -> String {
        let parts = self.parts().filter_map(|part| part["text"].as_str());
        self.content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
    }
}

impl Writer {
    fn whole(self, answer: Answer) -> Response {
        let message = Message { role: "assistant".into(), content: self.rest(&answer).into() };
        let choice = Choice { index: 0, message, finish_reason: finish_reason(&answer) };
        let (choices, usage) = (vec![choice], answer.usage);
        Json(json!(Completion { head: self.head, choices, usage, grounds: answer.into() }))
            .into_response()
    }

    fn chunks(&mut self, item: Streamed) -> Vec<Value> {
        match item {
            Streamed::Event(Event::Text { text }) => {
                self.shown.push_str(&text);
                vec![json!(self.text(None, text))]
            }
            Streamed::Event(_) => Vec::new(),
            Streamed::Done(outcome) => match *outcome {
                Ok(answer) => self.last_chunks(answer).map(|chunk| json!(chunk)).collect(),
                Err(error) => vec![json!(OpenaiError::of(error.into()))],
            },
        }
    }

    fn last_chunks(&self, answer: Answer) -> impl Iterator<Item = Chunk<'_>> {
        let rest = self.rest(&answer);
        let usage = Chunk { usage: Some(answer.usage), ..self.chunk(Vec::new()) };
        let finish_reason = Some(finish_reason(&answer));
        let finish =
            self.chunk(vec![ChunkChoice { index: 0, delta: Delta::default(), finish_reason }]);
        let chunks = [
            (!rest.is_empty()).then(|| self.text(None, rest)),
            Some(Chunk { grounds: Some(answer.into()), ..finish }),
            self.includes_usage.then_some(usage),
        ];
        chunks.into_iter().flatten()
    }

    fn text(&self, role: Option<Role>, text: String) -> Chunk<'_> {
        let delta = Delta { role, content: Some(text) };
        self.chunk(vec![ChunkChoice { index: 0, delta, finish_reason: None }])
    }

    fn chunk(&self, choices: Vec<ChunkChoice>) -> Chunk<'_> {
        Chunk { head: &self.head, choices, usage: None, grounds: None }
    }

    /// The text that has not been shown. Most clients show nothing but text, so it names the sources too.
    fn rest(&self, answer: &Answer) -> String {
        let rest = rest_of_answer(&self.shown, &answer.answer);
        let line = |Source { n, hit, .. }: &Source| {
            cited_source(*n, &hit.title, &hit.document_id, &answer.citations)
        };
        let sources: Vec<_> = answer.sources.iter().filter_map(line).collect();
        if !self.lists_sources || sources.is_empty() {
            return rest;
        }
        format!("{rest}{RULE}- {}", sources.join("\n- "))
    }
}

impl From<Answer> for Grounds {
    fn from(
        Answer { answer, refused, citations, unsupported, sources, report, .. }: Answer,
    ) -> Self {
        Self { answer, refused, citations, unsupported, sources, degraded: report.degraded() }
    }
}

fn finish_reason(answer: &Answer) -> &'static str {
    match answer {
        Answer { filtered: true, .. } => "content_filter",
        Answer { truncated: true, .. } => "length",
        _ => "stop",
    }
}
