//! Has a chat model turn a follow-up into a question that stands alone.

use std::sync::Arc;

use lorebase_models::{Chat, Message, Role, Usage};
use lorebase_search::{Report, Stage};
use serde_json::json;

use super::follow_up::LONGEST_FOLLOW_UP;
use crate::request::Question;
use crate::side_call::SideCall;

const INSTRUCTIONS: &str = "Rewrite the last question so that it can be understood without the conversation: \
    replace words such as \"it\" with what they stand for. Keep its language and meaning, and do not answer it. \
    Reply in JSON: {\"question\": \"…\"}";
const MESSAGES_SHOWN: usize = 4;
const CHARS_SHOWN: usize = 200;

/// It is not judged here: the turn is searched for as well, and what fits both best is kept.
pub async fn standalone(
    question: &Question,
    chats: &[Arc<Chat>],
    usage: &mut Usage,
    report: &Report,
) -> Option<String> {
    if question.text.chars().count() > LONGEST_FOLLOW_UP {
        return None;
    }
    let line = |message: &Message| {
        let speaker = if message.role == Role::User { "User" } else { "Assistant" };
        format!("{speaker}: {}\n", message.content.chars().take(CHARS_SHOWN).collect::<String>())
    };
    let recent = &question.history[question.history.len().saturating_sub(MESSAGES_SHOWN)..];
    let conversation: String = recent.iter().map(line).collect();
    let mut failure = None;
    for chat in chats {
        let call = SideCall {
            instructions: INSTRUCTIONS,
            request: format!("Conversation:\n{conversation}\nLast question: {}", question.text),
            field: ("question", json!({ "type": "string" })),
            reply_tokens: 2 * chat.estimate_tokens(&question.text) + 96,
            tries: 2,
        };
        match call.make::<String>(chat, usage).await {
            Ok(rewritten) => {
                return rewritten.map(|text| {
                    text.trim().chars().take(LONGEST_FOLLOW_UP + CHARS_SHOWN).collect()
                });
            }
            Err(error) => failure = Some(error),
        }
    }
    failure.inspect(|error| report.degrade(Stage::Rewrite, error));
    None
}
