//! Turns a follow-up into a question that stands alone.

use std::sync::Arc;

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_indexes::analyser;
use lorebase_models::{Chat, Message, Role, Sampling, Usage};
use lorebase_search::{Report, Stage};
use serde::Deserialize;
use serde_json::json;

use super::carry_over;
use crate::request::Question;
use crate::{judge, model_text};

const INSTRUCTIONS: &str = "Rewrite the last question so that it can be understood without the conversation: \
    replace words such as \"it\" with what they stand for. Keep its language and meaning, and do not answer it. \
    Reply in JSON: {\"question\": \"…\"}";
const MESSAGES_SHOWN: usize = 4;
const CHARS_SHOWN: usize = 200;
/// Longer questions carry their own subject, and would not fit a small context twice.
const LONGEST_FOLLOW_UP: usize = 300;

#[derive(Deserialize)]
struct Rewritten {
    question: String,
}

/// By the chat model if there is one and its rewriting holds up, and else by rule.
pub async fn standalone(
    question: &Question,
    chats: &[Arc<Chat>],
    usage: &mut Usage,
    report: &Report,
) -> Result<String> {
    if question.text.chars().count() > LONGEST_FOLLOW_UP {
        return Ok(question.text.clone());
    }
    let recent = &question.history[question.history.len().saturating_sub(4 * MESSAGES_SHOWN)..];
    let asked = recent
        .iter()
        .filter(|message| message.role == Role::User)
        .map(|message| start_of(&message.content));
    let (earlier, text) = (asked.collect::<Vec<_>>(), question.text.clone());
    let by_rule =
        cpu::run(Urgency::Question, move || carry_over::standalone(&earlier, &text)).await?;
    let mut failure = None;
    for chat in chats {
        match by_model(question, by_rule != question.text, chat, usage).await {
            Ok(rewritten) => return Ok(rewritten.unwrap_or(by_rule)),
            Err(error) => failure = Some(error),
        }
    }
    failure.inspect(|error| report.degrade(Stage::Rewrite, error));
    Ok(by_rule)
}

/// `None` if the model's replies were of no use.
async fn by_model(
    question: &Question,
    lacks_subject: bool,
    chat: &Chat,
    usage: &mut Usage,
) -> Result<Option<String>> {
    let recent = &question.history[question.history.len().saturating_sub(MESSAGES_SHOWN)..];
    let line = |message: &Message| {
        format!(
            "{}: {}\n",
            if message.role == Role::User { "User" } else { "Assistant" },
            start_of(&message.content)
        )
    };
    let conversation: String = recent.iter().map(line).collect();
    let request = format!("Conversation:\n{conversation}\nLast question: {}", question.text);
    let room = chat
        .context_tokens()
        .saturating_sub(chat.estimate_tokens(INSTRUCTIONS) + chat.estimate_tokens(&request) + 32);
    let needed = 2 * chat.estimate_tokens(&question.text) + 96;
    if room < needed {
        return Err(Code::ModelUnavailable.because(format!(
            "the context of the model `{}` has no room for rewriting",
            chat.name
        )));
    }
    let messages = [Message::new(Role::System, INSTRUCTIONS), Message::new(Role::User, request)];
    let schema = json!({
        "type": "object",
        "properties": { "question": { "type": "string" } },
        "required": ["question"],
        "additionalProperties": false,
    });
    let max_tokens = if chat.spec.thinking == lorebase_common::config::Thinking::Off {
        needed
    } else {
        room.min(chat.max_tokens(&Sampling::default()))
    };
    let sampling =
        Sampling { max_tokens: Some(max_tokens), schema: Some(schema), ..Sampling::default() };
    for _ in 0..2 {
        let (reply, counted) = chat.complete(&messages, &sampling, Urgency::Question).await?;
        usage.add(counted);
        if let Some(Rewritten { question: rewritten }) = model_text::json_in(&reply) {
            return Ok(holds_up(&rewritten, &question.text, &conversation, lacks_subject)
                .await
                .then(|| rewritten.trim().to_owned()));
        }
    }
    Ok(None)
}

/// A small model may answer, repeat the earlier question, or leave the follow-up as it was.
async fn holds_up(
    rewritten: &str,
    follow_up: &str,
    conversation: &str,
    lacks_subject: bool,
) -> bool {
    if rewritten.chars().count() > LONGEST_FOLLOW_UP + CHARS_SHOWN
        || analyser::is_chinese(rewritten) != analyser::is_chinese(follow_up)
    {
        return false;
    }
    let sources =
        judge::shares(rewritten, vec![follow_up.into(), format!("{conversation}{follow_up}")])
            .await;
    let kept = judge::shares(follow_up, vec![rewritten.into(), follow_up.into()]).await;
    let keeps_the_follow_up = kept[0] >= kept[1] / 2.0;
    let adds_the_subject = sources[1] > sources[0];
    keeps_the_follow_up && sources[1] >= 0.5 && (adds_the_subject || !lacks_subject)
}

fn start_of(text: &str) -> String {
    text.chars().take(CHARS_SHOWN).collect()
}
