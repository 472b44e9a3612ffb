//! A double of a chat server that makes the calls it is told to, by either protocol, streamed or not.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{Base, Call, Double, Server, list, text};

pub type Round<'a> = &'a [(&'a str, Value)];

#[derive(Default)]
struct Plan {
    rounds: VecDeque<Vec<Value>>,
    answer: String,
}

pub struct Script {
    pub double: Double,
    plan: Arc<Mutex<Plan>>,
}

impl Script {
    /// The model called `plain` has no tool calls of its own, and its server says so as Ollama does.
    pub async fn start() -> Self {
        let plan = Arc::<Mutex<Plan>>::default();
        let followed = plan.clone();
        Self { double: Double::start(move |call| reply(call, &mut followed.lock())).await, plan }
    }

    /// With this as the default chat model, and a base `english` that holds a refund policy.
    pub async fn server(&self, more_settings: &str) -> Server {
        Server::with_chat(&format!("{}/v1", self.double.url), more_settings).await
    }

    pub fn plan(&self, rounds: &[Round], answer: &str) {
        let call =
            |(name, arguments): &(&str, Value)| json!({ "name": name, "arguments": arguments });
        let rounds = rounds.iter().map(|calls| calls.iter().map(call).collect()).collect();
        *self.plan.lock() = Plan { rounds, answer: answer.into() };
    }

    pub async fn ask(
        &self,
        base: &Base<'_>,
        question: &str,
        rounds: &[Round<'_>],
        answer: &str,
    ) -> Value {
        self.plan(rounds, answer);
        base.post("ask", json!({ "question": question, "tools": true })).await.expect(200)
    }

    /// What came of each call of one round.
    pub async fn outcomes(&self, base: &Base<'_>, calls: Round<'_>) -> Vec<Result<String, String>> {
        outcomes(&self.ask(base, "Go on.", &[calls], "NO_ANSWER").await)
    }

    pub fn last_request(&self) -> Value {
        self.double.calls().pop().unwrap().body
    }

    /// The names of the tools in the latest request.
    pub fn offered(&self) -> Vec<String> {
        list(&self.last_request()["tools"])
            .iter()
            .map(|tool| text(&tool["function"]["name"]).into())
            .collect()
    }
}

pub fn outcomes(answer: &Value) -> Vec<Result<String, String>> {
    let outcome = |call: &Value| {
        let result = text(&call["result"]).to_owned();
        if call["is_error"] == true { Err(result) } else { Ok(result) }
    };
    list(&answer["tool_calls"]).iter().map(outcome).collect()
}

#[track_caller]
pub fn assert_fails(outcome: &Result<String, String>, cause: &str) {
    assert!(outcome.as_ref().is_err_and(|fault| fault.contains(cause)), "{outcome:?}");
}

fn reply(Call { path, body, .. }: &Call, plan: &mut Plan) -> Response {
    let is_native = body["tools"].is_array();
    if is_native && body["model"] == "plain" {
        let refusal = json!({ "error": "registry.ollama.ai/library/plain does not support tools" });
        return (axum::http::StatusCode::BAD_REQUEST, Json(refusal)).into_response();
    }
    let wants_json = [&body["format"], &body["response_format"]["json_schema"]["schema"]]
        .iter()
        .any(|schema| schema["properties"]["calls"].is_object());
    let (content, calls) =
        match (is_native || wants_json).then(|| plan.rounds.pop_front()).flatten() {
            calls if wants_json => {
                (json!({ "calls": calls.unwrap_or_default() }).to_string(), Vec::new())
            }
            Some(calls) => (String::new(), calls),
            None => (plan.answer.clone(), Vec::new()),
        };
    if path == "/api/chat" {
        let calls: Value = calls.iter().map(|call| json!({ "function": call })).collect();
        let message =
            json!({ "message": { "content": content, "tool_calls": calls }, "done": true });
        return format!("{message}\n").into_response();
    }
    let written = |call: &Value| {
        call["arguments"].as_str().map_or(call["arguments"].to_string(), String::from)
    };
    let part = |index: usize, name: &Value, arguments: String| json!({ "index": index, "id": format!("id{index}"), "function": { "name": name, "arguments": arguments } });
    if body["stream"] != true {
        let calls: Value = calls
            .iter()
            .enumerate()
            .map(|(index, call)| part(index, &call["name"], written(call)))
            .collect();
        let message =
            json!({ "content": content, "reasoning_content": "hush", "tool_calls": calls });
        return Json(json!({ "choices": [{ "message": message }] })).into_response();
    }
    let mut deltas = vec![json!({ "content": content, "reasoning_content": "hush" })];
    for (index, call) in calls.iter().enumerate() {
        deltas.push(json!({ "tool_calls": [part(index, &call["name"], String::new())] }));
        deltas.extend(
            written(call)
                .chars()
                .map(|letter| json!({ "tool_calls": [part(index, &Value::Null, letter.into())] })),
        );
    }
    let events = deltas
        .iter()
        .map(|delta| format!("data: {}\n\n", json!({ "choices": [{ "delta": delta }] })));
    (events.collect::<String>() + "data: [DONE]\n\n").into_response()
}
