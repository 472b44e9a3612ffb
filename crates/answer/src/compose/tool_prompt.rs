//! What tools add to a prompt, within its budget: their declarations, the skills, and the results so far.

use lorebase_models::{Call, Chat, Message, Role};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::gather::tool_loop::{MOST_CALLS_IN_A_ROUND, ToolLoop};
use crate::model_text::{self, MESSAGE_TOKENS};
use crate::tool_call::ToolCall;

const JSON_INSTRUCTIONS: &str = "Do not answer yet. Reply in JSON with the calls to make now: \
    {\"calls\": [{\"name\": \"…\", \"arguments\": {…}}]}, or {\"calls\": []} if no more are needed. The tools:";
/// A result is never cut shorter, so that it still shows what it was.
const SHORTEST_RESULT_BYTES: usize = 100;

/// What the model is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// Either, by the server's own tool calls.
    CallOrAnswer,
    /// The next calls as JSON. The answer is asked for apart, so that it is plain text and can be streamed.
    CallInJson,
    Answer,
}

#[derive(Default)]
pub struct ToolPrompt {
    /// For the server, under [`Task::CallOrAnswer`].
    pub declarations: Vec<Value>,
    /// For the instructions, under [`Task::CallInJson`], with the schema of the reply.
    pub listing: String,
    pub schema: Option<Value>,
    /// A line for each.
    pub skills: String,
    /// The results: as messages after the question under [`Task::CallOrAnswer`], and else as text before it.
    pub messages: Vec<Message>,
    pub results: String,
    /// What all of this takes.
    pub tokens: usize,
    pub dropped_tools: usize,
    pub cut_results: bool,
}

impl ToolPrompt {
    /// Tools and skills may take half of the room, and results three quarters of what they leave.
    pub fn new(tools: &ToolLoop, task: Task, chat: &Chat, room: usize) -> Self {
        let mut prompt = Self::default();
        if task != Task::Answer {
            prompt.offer(tools, task, chat, room / 2);
        }
        let room = room.saturating_sub(prompt.tokens) * 3 / 4;
        let longest = tools.calls().map(|call| call.result.len()).max().unwrap_or(0);
        let mut bytes = longest;
        loop {
            let tokens = prompt.show_results(tools, task, chat, bytes);
            if tokens <= room || bytes <= SHORTEST_RESULT_BYTES {
                return Self {
                    tokens: prompt.tokens + tokens,
                    cut_results: bytes < longest,
                    ..prompt
                };
            }
            bytes = bytes * 4 / 5;
        }
    }

    fn offer(&mut self, tools: &ToolLoop, task: Task, chat: &Chat, room: usize) {
        let mut tokens =
            if task == Task::CallInJson { chat.estimate_tokens(JSON_INSTRUCTIONS) } else { 0 };
        let mut fits = |text: &str| {
            let with_it = tokens + chat.estimate_tokens(text) + MESSAGE_TOKENS;
            (with_it <= room).then(|| tokens = with_it).is_some()
        };
        let declarations = tools.choice.offered().map(|tool| tool.declaration());
        let (fitting, dropped): (Vec<_>, Vec<_>) =
            declarations.partition(|tool| fits(&tool.to_string()));
        let skills =
            tools.choice.skills().map(|skill| format!("\n- {}: {}", skill.name, skill.description));
        let (skills, dropped_skills): (Vec<_>, Vec<_>) = skills.partition(|line| fits(line));
        (self.skills, self.tokens) = (skills.concat(), tokens);
        self.dropped_tools = dropped.len() + dropped_skills.len();
        match task {
            Task::CallInJson => {
                let lines: String = fitting.iter().map(|tool| format!("\n{tool}")).collect();
                (self.listing, self.schema) =
                    (format!("\n{JSON_INSTRUCTIONS}{lines}"), Some(schema(&fitting)));
            }
            _ => self.declarations = fitting,
        }
    }

    /// Returns what they take, with each cut to `bytes`.
    fn show_results(&mut self, tools: &ToolLoop, task: Task, chat: &Chat, bytes: usize) -> usize {
        if task != Task::CallOrAnswer {
            let line = |call: &ToolCall| {
                let made = model_text::as_data(&model_text::clipped(
                    &format!("{} {}", call.name, call.arguments),
                    bytes.max(400),
                ));
                format!("Call: {made}\nResult: {}\n\n", shown(call, bytes))
            };
            // A small model would copy the refusal of a repeat into its answer.
            let lines: String = tools.calls().filter(|call| !call.is_repeat).map(line).collect();
            self.results =
                if lines.is_empty() { lines } else { format!("<results>\n{lines}</results>\n\n") };
            return chat.estimate_tokens(&self.results);
        }
        self.messages.clear();
        for round in &tools.rounds {
            self.messages.push(round.asked.clone());
            self.messages.extend(round.asked.calls.iter().zip(&round.calls).map(|(made, call)| {
                Message {
                    calls: vec![Call { arguments: json!({}), ..made.clone() }],
                    ..Message::new(Role::Tool, shown(call, bytes))
                }
            }));
        }
        let cost = |message: &Message| {
            chat.estimate_tokens(&message.content)
                + chat.estimate_tokens(&json!(message.calls).to_string())
                + MESSAGE_TOKENS
        };
        self.messages.iter().map(cost).sum()
    }
}

/// A result is data as much as a passage is. The passages in it have been disarmed already.
fn shown(call: &ToolCall, bytes: usize) -> String {
    let passages = call.result.get(call.own_text.len()..).unwrap_or_default();
    let text = model_text::clipped(
        &(model_text::as_data(&call.own_text) + passages),
        bytes.max(SHORTEST_RESULT_BYTES),
    );
    match (call.is_error, text.trim().is_empty()) {
        (true, _) => format!("Error: {text}"),
        (_, true) => "(empty)".into(),
        _ => text,
    }
}

fn schema(declarations: &[Value]) -> Value {
    let call = |tool: &Value| {
        // A reference would point to the wrong root here.
        let has_references = tool["parameters"].to_string().contains("\"$ref\"");
        let arguments =
            if has_references { json!({ "type": "object" }) } else { tool["parameters"].clone() };
        let properties = json!({ "name": { "enum": [tool["name"]] }, "arguments": arguments });
        json!({ "type": "object", "properties": properties, "required": ["name", "arguments"], "additionalProperties": false })
    };
    let items = json!({ "anyOf": declarations.iter().map(call).collect::<Value>() });
    let calls = json!({ "type": "array", "items": items, "maxItems": MOST_CALLS_IN_A_ROUND });
    json!({ "type": "object", "properties": { "calls": calls }, "required": ["calls"], "additionalProperties": false })
}

/// The calls in a reply to [`Task::CallInJson`]. `None` if it has another shape.
pub fn calls_in_json(reply: &str) -> Option<Vec<Call>> {
    #[derive(Deserialize)]
    struct Written {
        calls: Vec<WrittenCall>,
    }
    #[derive(Deserialize)]
    struct WrittenCall {
        name: String,
        arguments: Option<Value>,
    }
    let Written { calls } = model_text::json_in(reply)?;
    let call = |WrittenCall { name, arguments }| Call {
        id: String::new(),
        name,
        arguments: arguments.unwrap_or(json!({})),
        extra_content: None,
    };
    Some(calls.into_iter().take(4 * MOST_CALLS_IN_A_ROUND).map(call).collect())
}
