//! Runs the calls that a chat model asks for, round by round, and remembers what came of them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use lorebase_catalog::DocumentId;
use lorebase_common::error::{Code, Result};
use lorebase_models::{Call, Message};
use lorebase_search::Stage;
use lorebase_tools::{Choice, Fault, Output, Passage, Reach, Tools};

use super::TableUse;
use crate::source::{Origin, Source};
use crate::stream::Stream;
use crate::tool_call::ToolCall;
use crate::{Answering, model_text};

pub const MOST_CALLS_IN_A_ROUND: usize = 8;

pub struct Round {
    /// The model's message, with the calls as they were run.
    pub asked: Message,
    pub calls: Vec<ToolCall>,
}

/// It outlasts a change of model, so no call is ever made twice.
pub struct ToolLoop {
    tools: Arc<Tools>,
    pub choice: Choice,
    pub reach: Reach,
    pub rounds: Vec<Round>,
    /// The passages in the results.
    pub found: Vec<Source>,
    /// Whether the model now has to answer.
    pub is_over: bool,
    started: Instant,
}

impl ToolLoop {
    /// `None` if there is no tool to offer. A question that takes all rows of a table gets `query_table` unasked.
    pub async fn begin(answering: &Answering) -> Result<Option<Self>> {
        let Answering {
            searcher, tools, asker, question, chats, searched, report, finding, ..
        } = answering;
        let needs_table =
            finding.table != TableUse::None && !question.forbids_tools && !chats.is_empty();
        if !question.tools && !needs_table {
            return Ok(None);
        }
        let Some(chat) = chats.first() else {
            let error = Code::ModelUnavailable.because("tools need a chat model; set `chat_url`");
            report.degrade(Stage::Tools, &error);
            return Ok(None);
        };
        let choice = match question.tools {
            true => tools.choose(&asker.base, searched, tools.usual_options(), report).await?,
            false => tools.for_tables(&asker.base),
        };
        let (settings, room) = (
            &searcher.settings,
            chat.context_tokens().saturating_sub(chat.max_tokens(&question.sampling)),
        );
        let reach = Reach {
            bases: asker.bases().cloned().collect(),
            filter: asker.filter(question),
            // A byte of Chinese is nearly a token, and a page has to leave room for the rest.
            page_bytes: room.min(settings.tools.result_bytes) / 2,
            documents: Default::default(),
        };
        let has_tools = choice.offered().next().is_some();
        let (rounds, found, started) = (Vec::new(), Vec::new(), Instant::now());
        Ok(has_tools.then_some(Self {
            tools: tools.clone(),
            choice,
            reach,
            rounds,
            found,
            is_over: false,
            started,
        }))
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.rounds.iter().flat_map(|round| &round.calls)
    }

    /// The rows of the documents whose text the calls may hold, also through their arguments.
    pub fn documents_read(&self, sources: &[Source]) -> BTreeSet<DocumentId> {
        let in_prompt =
            sources.iter().filter_map(|source| Some(source.origin.as_ref()?.document_row));
        in_prompt
            .chain(self.reach.documents.lock().clone())
            .filter(|_| !self.rounds.is_empty())
            .collect()
    }

    /// Runs the message's calls side by side.
    pub async fn run(&mut self, mut asked: Message, answering: &Answering, stream: &mut Stream) {
        let settings = &answering.searcher.settings.tools;
        asked.calls = self.distinct(asked.calls);
        let is_repeat = |call: &Call| {
            self.calls()
                .any(|earlier| earlier.name == call.name && earlier.arguments == call.arguments)
        };
        let repeats: Vec<_> = asked.calls.iter().map(is_repeat).collect();
        let (mut calls, mut found) = (Vec::new(), self.found.clone());
        let mut running = FuturesOrdered::new();
        for (place, call) in asked.calls.iter().enumerate() {
            running.push_back(self.timed(call, place, repeats[place]));
        }
        while let Some((Call { id, name, arguments, .. }, outcome, ms)) = running.next().await {
            let is_error = outcome.is_err();
            let Output { text, passages } = outcome.unwrap_or_else(|Fault(fault)| fault.into());
            let own_text = model_text::clipped(&text, settings.result_bytes);
            let mut result = own_text.clone();
            for passage in passages {
                let source = numbered(passage, answering.sources(), &mut found);
                result += if result.is_empty() || result.ends_with('\n') { "" } else { "\n\n" };
                result += &model_text::passage(&source, Some(&self.reach));
            }
            let result = model_text::clipped(result.trim_end(), settings.result_bytes);
            let is_repeat = repeats[calls.len()];
            let call = ToolCall { id, name, arguments, result, is_error, ms, own_text, is_repeat };
            stream.tool(&call).await;
            calls.push(call);
        }
        drop(running);
        self.found = found;
        self.rounds.push(Round { asked, calls });
        let limit = match () {
            _ if repeats.contains(&true) => "the model repeated a call",
            _ if self.rounds.len() >= settings.rounds => "its rounds were used up (`tools.rounds`)",
            _ if self.started.elapsed() >= Duration::from_secs(settings.total_s) => {
                "its time was used up (`tools.total_s`)"
            }
            _ => return,
        };
        self.is_over = true;
        let error = Code::LimitExceeded.because(format!("the tool loop was ended, as {limit}"));
        answering.report.degrade(Stage::Tools, &error);
    }

    /// Each call once, under an id that no other has.
    fn distinct(&self, made: Vec<Call>) -> Vec<Call> {
        let mut ids: BTreeSet<_> = self.calls().map(|call| call.id.clone()).collect();
        let mut calls: Vec<Call> = Vec::new();
        for mut call in made {
            if calls
                .iter()
                .all(|other| other.name != call.name || other.arguments != call.arguments)
            {
                // Mistral's templates want nine letters or digits.
                let mut fresh = (ids.len() + 1..).map(|number| format!("call{number:05}"));
                while call.id.is_empty() || !ids.insert(call.id.clone()) {
                    call.id = fresh.next().unwrap_or_default();
                }
                calls.push(call);
            }
        }
        calls
    }

    async fn timed(
        &self,
        call: &Call,
        place: usize,
        is_repeat: bool,
    ) -> (Call, Result<Output, Fault>, f64) {
        let started = Instant::now();
        let outcome = match self.choice.allowed(&call.name) {
            _ if is_repeat => Err("this call was made before; use that result".into()),
            _ if place >= MOST_CALLS_IN_A_ROUND => {
                Err(Fault(format!("only {MOST_CALLS_IN_A_ROUND} calls are run at a time")))
            }
            Some(tool) => self.tools.call(tool, &call.arguments, &self.reach).await,
            None => {
                let names: Vec<_> = self.choice.offered().map(|tool| &*tool.name).collect();
                Err(Fault(format!(
                    "there is no tool `{}`; use one of: {}",
                    call.name,
                    names.join(", ")
                )))
            }
        };
        (call.clone(), outcome, started.elapsed().as_micros() as f64 / 1e3)
    }
}

/// A passage keeps the number that it has, or else gets the next one.
fn numbered(passage: Passage, first: &[Source], found: &mut Vec<Source>) -> Source {
    let Passage { base, document_row, hit, is_computed } = passage;
    let is_same = |source: &&Source| source.hit.chunk_id == hit.chunk_id;
    if let Some(known) = found.iter().find(is_same) {
        return known.clone();
    }
    let source = first.iter().find(is_same).cloned().unwrap_or_else(|| {
        let last = first.iter().chain(found.iter()).map(|source| source.n).max();
        let headings = hit.heading.iter().filter(|heading| **heading != hit.title);
        let context =
            [&hit.title].into_iter().chain(headings).flat_map(|line| [line, "\n"]).collect();
        let origin = Origin { document_row, numbers: 0..0, neighbours: Arc::default() };
        let source = Source::new(Some(base), hit.clone(), context, Some(origin));
        Source { n: last.unwrap_or(0) + 1, is_computed, ..source }
    });
    found.push(source.clone());
    source
}
