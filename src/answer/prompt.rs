//! Builds a prompt that fits the model's context.

use serde::Serialize;
use utoipa::ToSchema;

use super::request::Question;
use super::source::Source;
use super::{sentences, templates};
use crate::catalog::Base;
use crate::error::{Code, Result};
use crate::index::analyser;
use crate::models::{Chat, Message, Role};

/// What a chat template adds around a message.
const MESSAGE_TOKENS: usize = 8;
const IMAGE_TOKENS: usize = 1_000;
const WIDENING_ROUNDS: usize = 2;

pub struct Prompt {
    pub messages: Vec<Message>,
    /// As the model sees them: without those that did not fit, and widened where there was room.
    pub sources: Vec<Source>,
    pub dropped: Dropped,
}

/// What did not fit the chat model's context.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct Dropped {
    /// The oldest messages of the history.
    messages: usize,
    /// The lowest-ranked passages.
    passages: usize,
    /// Whether even the best passage had to be cut short.
    cut_passage: bool,
}

/// `budget` is in the model's estimated tokens. Old turns give way first, then the lowest-ranked passages.
pub fn build(
    base: &Base,
    question: &Question,
    searched: &str,
    sources: &[Source],
    chat: &Chat,
    budget: usize,
) -> Result<Prompt> {
    let date = chrono::Utc::now().date_naive().to_string();
    let values = [base.name.as_str(), &date, language_of(&question.text), &question.text];
    let instructions = templates::instructions(&base.answering.prompt, values);
    let mut asked = templates::question(&base.answering.prompt, values);
    if searched != question.text {
        // The history that explains a follow-up may not fit.
        asked = format!("The conversation is about this: {searched}\n{asked}");
    }
    let fixed = [&instructions, &request(&[], &asked)]
        .map(|text| chat.estimate_tokens(text) + MESSAGE_TOKENS);
    let too_long = || {
        Code::ModelUnavailable.because(format!(
            "the question does not fit the context of the model `{}`; raise its `context_tokens`",
            chat.name
        ))
    };
    let mut room = budget
        .checked_sub(fixed.iter().sum::<usize>() + IMAGE_TOKENS * question.images.len())
        .ok_or_else(too_long)?;
    let mut take = |tokens: usize| room.checked_sub(tokens).map(|left| room = left).is_some();
    let cost = |source: &Source| chat.estimate_tokens(&passage(source));

    let mut shown: Vec<_> =
        sources.iter().take_while(|source| take(cost(source))).cloned().collect();
    let mut dropped = Dropped::default();
    if shown.is_empty()
        && let Some(best) = sources.first()
    {
        let mut shorter = std::iter::successors(shortened(best), shortened);
        shown.push(shorter.find(|source| take(cost(source))).ok_or_else(too_long)?);
        dropped.cut_passage = true;
    }
    dropped.passages = sources.len() - shown.len();
    let is_whole = dropped.passages == 0 && !dropped.cut_passage;
    let fitting = question.history.iter().rev().take_while(|message| {
        is_whole && take(chat.estimate_tokens(&message.content) + MESSAGE_TOKENS)
    });
    let history = &question.history[question.history.len() - fitting.count()..];
    // Many chat templates insist that the user speaks first.
    let history = &history
        [history.iter().position(|message| message.role == Role::User).unwrap_or(history.len())..];
    dropped.messages = question.history.len() - history.len();

    for _ in 0..if is_whole && dropped.messages == 0 { WIDENING_ROUNDS } else { 0 } {
        for (index, is_after) in (0..shown.len()).flat_map(|index| [(index, true), (index, false)])
        {
            let is_new = |wider: &Source| {
                shown.iter().all(|other| other.n == wider.n || !other.meets(wider))
            };
            if let Some(wider) = shown[index].widened(is_after).filter(is_new)
                && take(cost(&wider).saturating_sub(cost(&shown[index])))
            {
                shown[index] = wider;
            }
        }
    }

    let last = Message {
        images: question.images.clone(),
        ..Message::new(Role::User, request(&shown, &asked))
    };
    let mut messages = Vec::from_iter(
        (!instructions.is_empty()).then(|| Message::new(Role::System, instructions)),
    );
    for message in history.iter().cloned().chain([last]) {
        // They also insist that the two take turns.
        match messages.pop_if(|before| before.role == message.role) {
            Some(before) => messages.push(Message {
                content: format!("{}\n\n{}", before.content, message.content),
                ..message
            }),
            None => messages.push(message),
        }
    }
    Ok(Prompt { messages, sources: shown, dropped })
}

fn request(sources: &[Source], asked: &str) -> String {
    format!("<passages>\n{}</passages>\n\n{asked}", sources.iter().map(passage).collect::<String>())
}

fn passage(Source { n, hit, .. }: &Source) -> String {
    let labels =
        [&hit.title].into_iter().chain(hit.heading.iter().filter(|heading| **heading != hit.title));
    let label: String = labels
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(" / ")
        .replace('\n', " ")
        .chars()
        .take(160)
        .collect();
    format!("[{n}] {}\n{}\n\n", as_data(&label), as_data(&hit.text))
}

/// Keeps a document from forging a source number, a tag or a chat template's special token.
fn as_data(text: &str) -> String {
    let text = sentences::disarm_marks(text);
    let opens_tag = |at: usize| {
        let after = &text[at + 1..];
        after.starts_with(|next: char| next.is_alphabetic() || "|｜".contains(next))
            || after.trim_start().starts_with('/')
    };
    text.char_indices()
        .map(|(at, letter)| if letter == '<' && opens_tag(at) { '‹' } else { letter })
        .collect()
}

/// The source without the last fifth of its text.
fn shortened(source: &Source) -> Option<Source> {
    let mut shorter = source.clone();
    let text = &mut shorter.hit.text;
    text.truncate(text.floor_char_boundary(text.len() * 4 / 5));
    (text.len() > 40).then_some(shorter)
}

fn language_of(question: &str) -> &'static str {
    let is_english = question.chars().all(|letter| letter.is_ascii() || !letter.is_alphabetic())
        && analyser::has_english_stop_word(question);
    match (analyser::is_chinese(question), is_english) {
        (true, _) => "Chinese (中文)",
        (_, true) => "English",
        _ => "the language of the question",
    }
}
