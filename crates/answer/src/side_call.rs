//! A short call to a chat model beside the answer, whose reply is JSON.

use lorebase_common::config::Thinking;
use lorebase_common::cpu::Urgency;
use lorebase_common::error::{Code, Result};
use lorebase_models::{Chat, Message, Role, Sampling, Usage};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::model_text;

pub struct SideCall {
    pub instructions: &'static str,
    pub request: String,
    /// The one field of the reply, and its schema.
    pub field: (&'static str, Value),
    pub reply_tokens: usize,
    /// How often it is made while the reply is no such JSON.
    pub tries: usize,
}

impl SideCall {
    /// `None` if the model's replies were of no use.
    pub async fn make<T: DeserializeOwned>(
        &self,
        chat: &Chat,
        usage: &mut Usage,
    ) -> Result<Option<T>> {
        let Self { instructions, request, field: (name, schema), reply_tokens, tries } = self;
        let room = chat.context_tokens().saturating_sub(
            chat.estimate_tokens(instructions) + chat.estimate_tokens(request) + 32,
        );
        if room < *reply_tokens {
            return Err(Code::ModelUnavailable.because(format!(
                "the context of the model `{}` has no room for rewriting",
                chat.name
            )));
        }
        let messages =
            [Message::new(Role::System, *instructions), Message::new(Role::User, request)];
        let schema = json!({ "type": "object", "properties": { *name: schema }, "required": [name], "additionalProperties": false });
        let max_tokens = match chat.spec.thinking {
            Thinking::Off => *reply_tokens,
            _ => room.min(chat.max_tokens(&Sampling::default())),
        };
        let sampling =
            Sampling { max_tokens: Some(max_tokens), schema: Some(schema), ..Sampling::default() };
        for _ in 0..*tries {
            let (reply, counted) = chat.complete(&messages, &sampling, Urgency::Question).await?;
            usage.add(counted);
            if let Some(value) = model_text::json_in::<Value>(&reply)
                .and_then(|reply| T::deserialize(&reply[name]).ok())
            {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }
}
