//! What a model wants otherwise than OpenAI's protocol has it.
//!
//! Models' names go stale and gateways hide them, so a quirk is learnt from the refusal that names it.

use lorebase_common::config::Preset;
use serde_json::{Map, Value, json};

const OLD_CAP: &str = "max_tokens";
const NEW_CAP: &str = "max_completion_tokens";
const EFFORT: &str = "reasoning_effort";
const REASONING: &str = "reasoning_content";
/// A complaint with one of these is of the field itself, and not of one caller's value.
const UNWANTED: [&str; 6] = ["support", "unrecognized", "unknown", "deprecated", "cannot", "only"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quirk {
    Renames(&'static str, &'static str),
    Refuses(&'static str),
    /// As GPT-5.6 does, which reasons unless it is told not to.
    CallsToolsOnlyWithoutReasoning,
    /// As DeepSeek does while it thinks and has tools.
    WantsReasoningInEveryReply,
}

impl Quirk {
    /// Those that are known beforehand.
    pub fn of(preset: Preset) -> Vec<Self> {
        match preset {
            Preset::Openai => vec![Self::Renames(OLD_CAP, NEW_CAP)],
            Preset::Deepseek => vec![Self::WantsReasoningInEveryReply],
            _ => Vec::new(),
        }
    }

    /// One that the server's complaint names, that is not `known`, and that would change the request.
    pub fn learn(complaint: &str, request: &Value, known: &[Self]) -> Option<Self> {
        let said = complaint.to_lowercase();
        let refuses =
            |field| said.contains(field) && UNWANTED.iter().any(|sign| said.contains(sign));
        let named = [
            (refuses(NEW_CAP), Self::Renames(OLD_CAP, NEW_CAP)),
            (refuses(NEW_CAP), Self::Renames(NEW_CAP, OLD_CAP)),
            (refuses(EFFORT) && said.contains("tools"), Self::CallsToolsOnlyWithoutReasoning),
            (refuses(EFFORT), Self::Refuses(EFFORT)),
            (refuses("temperature"), Self::Refuses("temperature")),
            (refuses("top_p"), Self::Refuses("top_p")),
            (said.contains(REASONING), Self::WantsReasoningInEveryReply),
        ];
        let changes = |quirk: &Self| {
            let mut changed = request.clone();
            quirk.heed(&mut changed);
            changed != *request
        };
        let named = named.into_iter().filter_map(|(is_named, quirk)| is_named.then_some(quirk));
        named.filter(|quirk| !known.contains(quirk)).find(changes)
    }

    pub fn heed(self, request: &mut Value) {
        let Some(fields) = request.as_object_mut() else { return };
        match self {
            Self::Renames(old, new) => {
                let value = fields.remove(old);
                fields.extend(value.map(|value| (new.into(), value)));
            }
            Self::Refuses(field) => drop(fields.remove(field)),
            _ if !fields.contains_key("tools") => {}
            Self::CallsToolsOnlyWithoutReasoning => {
                drop(fields.insert(EFFORT.into(), json!("none")))
            }
            Self::WantsReasoningInEveryReply => {
                let messages = request["messages"].as_array_mut().into_iter().flatten();
                for reply in
                    messages.filter(|one| one["role"] == "assistant" && one[REASONING].is_null())
                {
                    reply[REASONING] = json!("");
                }
            }
        }
    }
}

/// As in a JSON merge patch: objects are merged, and null takes a field out.
pub fn merge(fields: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (name, value) in extra {
        match (fields.get_mut(name), value) {
            (_, Value::Null) => drop(fields.remove(name)),
            (Some(Value::Object(own)), Value::Object(more)) => merge(own, more),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
}
