//! Has a chat model write the answer: after its calls of tools, with less if the prompt overflows, and by a fallback if it is down.

use std::sync::Arc;

use lorebase_common::cpu::Urgency;
use lorebase_common::error::Code;
use lorebase_models::{Chat, ChatError, Message, Role, Usage};
use lorebase_search::Stage;

use super::prompt::{self, Prompt};
use super::templates::REFUSAL;
use super::tool_prompt::{self, Task};
use crate::Answering;
use crate::check::checker::Checker;
use crate::check::citations::Cited;
use crate::check::grounds::Grounds;
use crate::gather::Form;
use crate::gather::tool_loop::ToolLoop;
use crate::remark::Remark;
use crate::stream::Stream;

/// How often the prompt is halved for a server whose context is smaller than its settings say.
const HALVINGS: u32 = 3;

pub struct Generated {
    /// `None` if the model refused, or if `strict` left nothing.
    pub cited: Option<Cited>,
    pub prompt: Prompt,
    pub model: String,
    pub was_cut: bool,
    pub was_filtered: bool,
    /// On what the model did not get to read.
    pub remarks: Vec<Remark>,
}

enum Step {
    Answer(Box<Generated>),
    /// A message without calls says that the model needs no more.
    Calls(Message),
}

impl Answering {
    /// `None` if there is no chat model, or each one failed.
    pub(crate) async fn generate(
        &self,
        stream: &mut Stream,
        mut tools: Option<&mut ToolLoop>,
        usage: &mut Usage,
    ) -> Option<Generated> {
        for chat in &self.chats {
            chat.learn_context().await;
            let budget =
                chat.context_tokens().saturating_sub(chat.max_tokens(&self.question.sampling));
            let (mut halvings, mut is_native) = (0, chat.spec.native_tools != Some(false));
            loop {
                let asked = tools.as_deref().map(|tools| match (tools.is_over, is_native) {
                    (true, _) => (tools, Task::Answer),
                    (_, true) => (tools, Task::CallOrAnswer),
                    _ => (tools, Task::CallInJson),
                });
                let step = self.attempt(chat, budget >> halvings, asked, stream, usage).await;
                match (step, tools.as_deref_mut()) {
                    (Ok(Step::Answer(generated)), _) => return Some(*generated),
                    (Ok(Step::Calls(message)), Some(tools)) if !message.calls.is_empty() => {
                        self.report.time(Stage::Tools, tools.run(message, self, stream)).await;
                        stream.end_remark().await;
                    }
                    (Ok(Step::Calls(_)), tools) => tools?.is_over = true,
                    (Err(ChatError::Overflow(_)), _) if halvings < HALVINGS => halvings += 1,
                    (Err(ChatError::NoTools(_)), Some(_))
                        if is_native && chat.spec.native_tools.is_none() =>
                    {
                        is_native = false
                    }
                    (Err(error), _) => {
                        self.report.degrade(Stage::Chat, &error.into());
                        break;
                    }
                }
            }
        }
        None
    }

    async fn prompt(
        &self,
        chat: &Chat,
        budget: usize,
        tools: Option<(&ToolLoop, Task)>,
        stream: &mut Stream,
        usage: &mut Usage,
    ) -> Result<(Prompt, Vec<Remark>), ChatError> {
        let prompt = prompt::build(self, tools, None, chat, budget)?;
        let sources = self.sources();
        let needed = match self.finding.form {
            Form::Passages => 0,
            Form::Whole => sources
                .iter()
                .rposition(|source| !source.quotes.is_empty())
                .map_or(0, |last| last + 1),
            Form::Summary => sources.len(),
        };
        if needed == 0 || !prompt.dropped.loses_any_of(needed, sources.len()) {
            return Ok((prompt, Vec::new()));
        }
        if self.finding.form == Form::Summary
            && tools.is_none_or(|(tools, _)| tools.rounds.is_empty())
            && let Some(notes) = self.notes(chat, prompt.room, stream, usage).await?
        {
            let (read, all) = notes.parts;
            let prompt = prompt::build(self, tools, Some(&notes), chat, budget)?;
            return Ok((
                prompt,
                Vec::from_iter((read < all).then_some(Remark::SectionsRead(read, all))),
            ));
        }
        Ok((prompt, vec![Remark::Cut]))
    }

    async fn attempt(
        &self,
        chat: &Arc<Chat>,
        budget: usize,
        tools: Option<(&ToolLoop, Task)>,
        stream: &mut Stream,
        usage: &mut Usage,
    ) -> Result<Step, ChatError> {
        let Self { question, judge, report, .. } = self;
        let task = tools.map_or(Task::Answer, |(_, task)| task);
        let (prompt, remarks) = self.prompt(chat, budget, tools, stream, usage).await?;
        let is_streamed = stream.wants_text() && task != Task::CallInJson;
        stream.sources(&prompt.sources).await;
        let mut reply = report
            .time(
                Stage::Chat,
                chat.start(&prompt.messages, &prompt.sampling, is_streamed, Urgency::Question),
            )
            .await?;
        if task == Task::CallInJson {
            usage.add(reply.usage);
            let calls = tool_prompt::calls_in_json(&reply.text()).unwrap_or_else(|| {
                let detail =
                    format!("the model `{}` did not ask for tools in valid JSON", chat.name);
                report.degrade(Stage::Tools, &Code::ModelUnavailable.because(detail));
                Vec::new()
            });
            return Ok(Step::Calls(Message { calls, ..Message::new(Role::Assistant, "") }));
        }
        let grounds =
            Grounds::new(&question.text, tools.iter().flat_map(|(tools, _)| tools.calls()));
        let mut checker = Checker::new(&prompt.sources, &grounds, judge).await?;
        let (mut received, mut sent) = (String::new(), 0);
        while let Some(piece) = report.time(Stage::Chat, reply.next()).await? {
            received += &piece;
            if question.strict {
                let checked =
                    report.time(Stage::Cite, checker.check(&received, true, false)).await?.text;
                let start = std::mem::replace(&mut sent, checked.len());
                stream.text(checked.get(start..).unwrap_or_default().into()).await;
            } else if sent > 0 || !may_be_refusal(&received) {
                stream.text(received[std::mem::replace(&mut sent, received.len())..].into()).await;
            }
        }
        usage.add(reply.usage);
        if let Some(message) = reply.calling().filter(|_| task == Task::CallOrAnswer) {
            return Ok(Step::Calls(message));
        }
        let text = reply.answer()?;
        let mut cited = None;
        if !opening(&text).starts_with(REFUSAL) {
            let said = text.trim_end_matches(REFUSAL).trim_end();
            let checked =
                report.time(Stage::Cite, checker.check(said, question.strict, true)).await?;
            if is_streamed && question.strict && received.trim() == text {
                stream.text(checked.text.get(sent..).unwrap_or_default().into()).await;
            }
            let says_it_does_not_know = checked.disclaims || text.contains(REFUSAL);
            let has_support =
                checked.has_grounds || checked.citations.iter().any(|citation| citation.verified);
            cited = (has_support || !question.strict && !says_it_does_not_know).then_some(checked);
        }
        let (model, was_cut, was_filtered) =
            (chat.name.clone(), reply.was_cut(), reply.was_filtered());
        Ok(Step::Answer(Box::new(Generated {
            cited,
            prompt,
            model,
            was_cut,
            was_filtered,
            remarks,
        })))
    }
}

/// The word that stands for a refusal is not for users to see.
fn may_be_refusal(received: &str) -> bool {
    REFUSAL.starts_with(opening(received)) || opening(received).starts_with(REFUSAL)
}

fn opening(text: &str) -> &str {
    text.trim_start_matches(|letter: char| !letter.is_alphanumeric())
}
