//! Answers as chat completions.

use axum::Json;
use axum::extract::Request;
use axum::response::sse::{self, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::answer::{Answer, AskRequest, Event};
use crate::error::{Code, Result};
use crate::http::body::Limit;
use crate::http::compat::errors::OpenaiError;
use crate::http::problem::Problem;
use crate::http::{Routes, extract};
use crate::models::Usage;
use crate::service::{Session, Streamed, cited_sources, request_from, rest_of_answer};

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
#[derive(Serialize, Deserialize, ToSchema)]
struct Grounds {
    answer: String,
    refused: bool,
    citations: Vec<Value>,
    unsupported: Vec<String>,
    sources: Vec<Value>,
    degraded: Vec<String>,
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
async fn create_chat_completion(session: Session, request: Request) -> Result<Response> {
    let request: ChatRequest = extract::read_json(request, LIMIT).await?;
    let (ask, is_streamed) = (request.question()?, request.stream == Some(true));
    let mut writer = Writer {
        head: Head {
            id: format!("chatcmpl-{}", uuid::Uuid::new_v4().simple()),
            object: if is_streamed { "chat.completion.chunk" } else { "chat.completion" },
            created: crate::catalog::now() / 1_000,
            model: request.model.clone(),
        },
        lists_sources: request.list_sources != Some(false),
        includes_usage: request.stream_options.unwrap_or_default()["include_usage"] == true,
        shown: String::new(),
    };
    if !is_streamed {
        let answer = session.ask(&request.model, ask).await?;
        return Ok(Json(writer.whole(&answer)?).into_response());
    }
    let items = session.ask_streamed(&request.model, ask).await?;
    let opening = writer.chunk(json!({ "role": "assistant", "content": "" }), None);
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
            (!said.is_empty()).then(|| json!({ "role": message.role, "content": said }))
        });
        let images = last.parts().filter_map(|part| part["image_url"]["url"].as_str());
        request_from(json!({
            "question": last.text(),
            "history": Value::from_iter(history),
            "images": Value::from_iter(images),
            "filter": self.filter,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "max_tokens": self.max_completion_tokens.or(self.max_tokens),
        }))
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
    fn whole(self, answer: &Answer) -> Result<Completion> {
        let (content, grounds) = self.ending(answer)?;
        let message = Message { role: "assistant".into(), content: content.into() };
        let choice = Choice { index: 0, message, finish_reason: finish_reason(answer) };
        Ok(Completion { head: self.head, choices: vec![choice], usage: answer.usage, grounds })
    }

    fn chunks(&mut self, item: Streamed) -> Vec<Value> {
        match item {
            Streamed::Event(Event::Text { text }) => {
                self.shown.push_str(&text);
                vec![self.chunk(json!({ "content": text }), None)]
            }
            Streamed::Event(_) => Vec::new(),
            Streamed::Done(outcome) => outcome
                .and_then(|answer| self.last_chunks(&answer))
                .unwrap_or_else(|error| vec![json!(OpenaiError::of(&json!(Problem::from(error))))]),
        }
    }

    fn last_chunks(&self, answer: &Answer) -> Result<Vec<Value>> {
        let (rest, grounds) = self.ending(answer)?;
        let finish = with(self.chunk(json!({}), Some(finish_reason(answer))), json!(grounds));
        let usage = with(json!(self.head), json!({ "choices": [], "usage": answer.usage }));
        let chunks = [
            (!rest.is_empty()).then(|| self.chunk(json!({ "content": rest }), None)),
            Some(finish),
            self.includes_usage.then_some(usage),
        ];
        Ok(chunks.into_iter().flatten().collect())
    }

    fn chunk(&self, delta: Value, finish_reason: Option<&str>) -> Value {
        let choice = json!({ "index": 0, "delta": delta, "finish_reason": finish_reason });
        with(json!(self.head), json!({ "choices": [choice] }))
    }

    /// The text that has not been shown. Most clients show nothing but text, so it names the sources too.
    fn ending(&self, answer: &Answer) -> Result<(String, Grounds)> {
        let (mut rest, answer) = (rest_of_answer(&self.shown, &answer.answer), json!(answer));
        let sources = cited_sources(&answer);
        if self.lists_sources && !sources.is_empty() {
            rest = format!("{rest}{RULE}- {}", sources.join("\n- "));
        }
        Ok((rest, serde_json::from_value(answer).map_err(crate::error::Error::internal)?))
    }
}

fn finish_reason(answer: &Answer) -> &'static str {
    if answer.truncated { "length" } else { "stop" }
}

fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}
