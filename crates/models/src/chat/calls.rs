//! Puts tool calls together. OpenAI's protocol streams them in parts, and Ollama's sends each one whole.

use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

/// Further calls in one reply are ignored.
const MAX_CALLS: usize = 32;

/// A call as the model made it.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = ModelCall)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// An object, unless the model erred.
    pub arguments: Value,
    /// Gemini signs its thoughts here, and refuses a call that comes back without them.
    #[serde(skip)]
    pub extra_content: Option<Value>,
}

#[derive(Default)]
pub struct Calls {
    drafts: Vec<Draft>,
    received: usize,
}

#[derive(Default)]
struct Draft {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Option<Value>,
}

impl Call {
    /// The arguments for the history, where servers refuse anything but an object.
    pub(super) fn object(&self) -> Value {
        if self.arguments.is_object() { self.arguments.clone() } else { json!({}) }
    }
}

impl Calls {
    pub fn push(&mut self, part: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (index, id, name) =
            (part["index"].as_u64(), text(&part["id"]), text(&part["function"]["name"]));
        let arguments = match &part["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(arguments) => arguments.clone(),
            whole => whole.to_string(),
        };
        self.received += 1 + id.len() + name.len() + arguments.len();
        // Some servers give no index, or the same one to every call.
        let is_another = |draft: &Draft| match index {
            Some(_) => !name.is_empty() && !id.is_empty() && !draft.id.is_empty() && draft.id != id,
            None => !name.is_empty(),
        };
        let open = self.drafts.iter().rposition(|draft| draft.index == index);
        let at = open.filter(|at| !is_another(&self.drafts[*at])).unwrap_or(self.drafts.len());
        if at == self.drafts.len() && at < MAX_CALLS {
            self.drafts.push(Draft { index, ..Draft::default() });
        }
        let Some(draft) = self.drafts.get_mut(at) else { return };
        for (kept, new) in [(&mut draft.id, id), (&mut draft.name, name)] {
            if kept.is_empty() {
                *kept = new;
            }
        }
        draft.arguments += &arguments;
        draft.extra_content = draft.extra_content.take().or(part.get("extra_content").cloned());
    }

    pub fn received(&self) -> usize {
        self.received
    }

    pub fn whole(&self) -> Vec<Call> {
        let call = |Draft { id, name, arguments, extra_content, .. }: &Draft| {
            let arguments = match arguments.trim() {
                "" => json!({}),
                written => serde_json::from_str(written).unwrap_or_else(|_| written.into()),
            };
            Call {
                id: id.clone(),
                name: name.clone(),
                arguments,
                extra_content: extra_content.clone(),
            }
        };
        self.drafts.iter().filter(|draft| !draft.name.is_empty()).map(call).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn calls_survive_any_cutting_and_interleaving(
            cities in prop::collection::vec("[a-z深圳\"\\\\{ ]{0,8}", 1..4),
            size in 1..9_usize,
        ) {
            let call = |(n, city)| Call { id: format!("id{n}"), name: "weather".into(), arguments: json!({ "city": city }), extra_content: None };
            let made: Vec<_> = cities.iter().enumerate().map(call).collect();
            let mut parts = Vec::new();
            for (index, call) in made.iter().enumerate() {
                parts.push((0, json!({ "index": index, "id": call.id, "function": { "name": call.name } })));
                let letters: Vec<_> = call.arguments.to_string().chars().collect();
                parts.extend((1..).zip(letters.chunks(size)).map(|(turn, piece)| {
                    (turn, json!({ "index": index, "id": "", "function": { "arguments": String::from_iter(piece) } }))
                }));
            }
            parts.sort_by_key(|(turn, _)| *turn);
            let mut calls = Calls::default();
            parts.iter().for_each(|(_, part)| calls.push(part));
            prop_assert_eq!(calls.whole(), made);
        }
    }
}
