//! Builds a prompt that fits the model's context.

use std::cell::Cell;
use std::collections::BTreeSet;

use lorebase_common::error::{Code, Result};
use lorebase_indexes::analyser;
use lorebase_models::{Chat, Message, Role, Sampling};
use serde::Serialize;
use utoipa::ToSchema;

use super::extractive;
use super::parts::Notes;
use super::templates::{self, Lists};
use super::tool_prompt::{Task, ToolPrompt};
use crate::Answering;
use crate::gather::tool_loop::ToolLoop;
use crate::gather::{Chosen, Form};
use crate::model_text::{self, MESSAGE_TOKENS, passage};
use crate::request::Asker;
use crate::source::Source;
use crate::units::Kind;

const IMAGE_TOKENS: usize = 1_000;
const WIDENING_ROUNDS: usize = 4;
/// Spare room is filled only up to a prompt of this size, since every token costs time or money.
const MOST_FILLED_TOKENS: usize = 12_000;
const LATEST_HOLDS: &str =
    "Where passages of different dates conflict, the latest holds; give its date.\n";
const CHANGES: &str = "The passages hold all that differs between two editions.\n";
const CLOSEST: &str = "Of all this, the following comes closest to the question:";
/// They may take one in so many of the tokens that there are for passages.
const CLOSEST_SHARE: usize = 5;
const LEAST_TO_SIFT_BYTES: usize = 400;

pub struct Prompt {
    pub messages: Vec<Message>,
    /// The question's, with the tools or the schema.
    pub sampling: Sampling,
    /// As the model sees them: without those that did not fit, and widened where there was room.
    /// Those in the results of tools are among them.
    pub sources: Vec<Source>,
    pub dropped: Dropped,
    /// The estimated tokens that there were for passages and history.
    pub room: usize,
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
    /// The lowest-ranked tools and skills.
    tools: usize,
    /// Whether the results of tools had to be cut short.
    cut_results: bool,
}

impl Dropped {
    /// Whether any of the first sources, which hold the answer, is missing in whole or in part.
    pub fn loses_any_of(&self, first: usize, all: usize) -> bool {
        self.cut_passage || all - self.passages < first
    }
}

/// `budget` is in the model's estimated tokens. Old turns give way first, then the lowest-ranked passages.
pub fn build(
    answering: &Answering,
    tools: Option<(&ToolLoop, Task)>,
    notes: Option<&Notes>,
    chat: &Chat,
    budget: usize,
) -> Result<Prompt> {
    let (Answering { asker: Asker { base, .. }, question, searched, finding, .. }, sources) =
        (answering, answering.sources());
    let date = chrono::Utc::now().date_naive().to_string();
    let values = [base.name.as_str(), &date, language_of(&question.text), &question.text];
    let instructions = |added: &ToolPrompt, has_skills: bool| {
        let lists = tools.map(|(_, task)| Lists {
            tools: (task != Task::Answer).then_some(&added.listing),
            skills: has_skills.then_some(&added.skills),
        });
        templates::instructions(&base.answering.prompt, values, lists)
    };
    let mut asked = templates::question(&base.answering.prompt, values);
    let days: BTreeSet<_> = sources
        .iter()
        .filter_map(|source| source.hit.currency.date)
        .filter(|date| date.day.is_some())
        .collect();
    if sources.iter().any(|source| source.quotes.iter().any(|quote| quote.order > 0)) {
        asked.insert_str(0, CHANGES);
    } else if days.len() > 1 {
        asked.insert_str(0, LATEST_HOLDS);
    }
    if answering.is_follow_up {
        // The history that explains a follow-up may not fit.
        asked = format!("The conversation is about this: {searched}\n{asked}");
    }
    let fixed = [
        &instructions(&ToolPrompt::default(), true),
        &request(notes.map_or("", |notes| &notes.text), &asked),
    ]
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
    let mut added = tools
        .map_or_else(ToolPrompt::default, |(tools, task)| ToolPrompt::new(tools, task, chat, room));
    room = room.checked_sub(added.tokens).ok_or_else(too_long)?;
    let reach = tools.map(|(tools, _)| &tools.reach);
    let (all_room, room) = (room, Cell::new(room));
    let take = |tokens: usize| room.get().checked_sub(tokens).map(|left| room.set(left)).is_some();
    let cost = |source: &Source| {
        if notes.is_some() { 0 } else { chat.estimate_tokens(&passage(source, reach)) }
    };

    let closest = closest_words(answering).filter(|words| {
        let tokens = chat.estimate_tokens(words);
        tokens <= all_room / CLOSEST_SHARE && take(tokens)
    });
    let mut shown: Vec<_> =
        sources.iter().take_while(|source| take(cost(source))).cloned().collect();
    let mut dropped = Dropped {
        tools: added.dropped_tools,
        cut_results: added.cut_results,
        ..Dropped::default()
    };
    if shown.is_empty()
        && let Some(best) = sources.first()
    {
        let mut shorter = std::iter::successors(shortened(best), shortened);
        shown.extend(shorter.find(|source| take(cost(source))));
        dropped.cut_passage = !shown.is_empty();
        if shown.is_empty() && tools.is_none() {
            return Err(too_long());
        }
    }
    dropped.passages = sources.len() - shown.len();
    let closest = closest.filter(|_| {
        sources[shown.len()..].iter().all(|lost| lost.quotes.is_empty()) && !dropped.cut_passage
    });
    let is_whole = dropped.passages == 0 && !dropped.cut_passage;
    let fitting = question.history.iter().rev().take_while(|message| {
        is_whole && take(chat.estimate_tokens(&message.content) + MESSAGE_TOKENS)
    });
    let history = &question.history[question.history.len() - fitting.count()..];
    // Many chat templates insist that the user speaks first.
    let history = &history
        [history.iter().position(|message| message.role == Role::User).unwrap_or(history.len())..];
    dropped.messages = question.history.len() - history.len();

    // With tools, spare room is kept for their results.
    let may_fill =
        is_whole && dropped.messages == 0 && tools.is_none() && finding.form != Form::Summary;
    room.set(room.get().min(MOST_FILLED_TOKENS.saturating_sub(budget - room.get())));
    for round in 0..if may_fill { WIDENING_ROUNDS } else { 0 } {
        if round == 1 {
            for spare in &finding.spare {
                if shown.iter().all(|other| !other.meets(spare)) && take(cost(spare)) {
                    shown.push(Source { n: shown.len() + 1, ..spare.clone() });
                }
            }
        }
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

    let instructions = instructions(&added, !added.skills.is_empty());
    let passages = notes.map_or_else(
        || shown.iter().map(|source| passage(source, reach)).chain(closest).collect(),
        |notes| notes.text.clone(),
    );
    let last = Message {
        images: question.images.clone(),
        ..Message::new(Role::User, request(&passages, &(added.results + &asked)))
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
    messages.append(&mut added.messages);
    for found in tools.iter().flat_map(|(tools, _)| &tools.found) {
        shown.retain(|source| source.n != found.n);
        shown.push(found.clone());
    }
    shown.sort_by_key(|source| source.n);
    let sampling =
        Sampling { tools: added.declarations, schema: added.schema, ..question.sampling.clone() };
    Ok(Prompt { messages, sampling, sources: shown, dropped, room: all_room })
}

/// What would be quoted with no model, for the end of the passages. Among many, a small model answers from the wrong one.
fn closest_words(answering: &Answering) -> Option<String> {
    let sources = answering.sources();
    let quoted = extractive::answer(sources).filter(|_| answering.finding.form != Form::Summary)?;
    // The answer of a FAQ does not say by itself what it is about.
    let words = match (&answering.finding.chosen, &quoted.citations[..]) {
        (Some(Chosen { unit, .. }), [only]) if unit.kind == Kind::Entry => {
            format!("{} [{}]", model_text::as_data(&unit.reading), only.n)
        }
        _ => quoted.text,
    };
    let all_bytes: usize = sources.iter().map(|source| source.hit.text.len()).sum();
    (all_bytes > LEAST_TO_SIFT_BYTES.max(2 * words.len()))
        .then(|| format!("{CLOSEST}\n{}\n", model_text::without_tags(&words)))
}

fn request(passages: &str, asked: &str) -> String {
    format!("<passages>\n{passages}</passages>\n\n{asked}")
}

/// The source without the last fifth of its text.
fn shortened(source: &Source) -> Option<Source> {
    let mut shorter = Source { quotes: Vec::new(), ..source.clone() };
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
