//! Has a chat model write the answer: with less if the prompt overflows, and by a fallback if it is down.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::citations::{Checker, Cited};
use super::prompt::{self, Prompt};
use super::source::Source;
use super::templates::REFUSAL;
use super::{Answering, Event};
use crate::cpu::Urgency;
use crate::error::Code;
use crate::models::{Chat, ChatError, Usage};
use crate::search::Stage;

/// How often the prompt is halved for a server whose context is smaller than its settings say.
const HALVINGS: u32 = 3;

pub struct Generated {
    /// `None` if the model refused, or if `strict` left nothing.
    pub cited: Option<Cited>,
    pub prompt: Prompt,
    pub model: String,
    pub usage: Usage,
    pub was_cut: bool,
}

/// Sends the sources once, and text from one attempt only. The final answer replaces what was sent.
pub struct Stream {
    events: Option<mpsc::Sender<Event>>,
    has_sources: bool,
    has_text: bool,
}

impl Stream {
    pub fn new(events: Option<mpsc::Sender<Event>>) -> Self {
        Self { events, has_sources: false, has_text: false }
    }

    /// Sends what is still missing: an answer that was not streamed comes in one piece.
    pub async fn finish(&mut self, sources: &[Source], text: &str) {
        self.sources(sources).await;
        if !self.has_text {
            self.text(text.into()).await;
        }
    }

    async fn sources(&mut self, sources: &[Source]) {
        if let Some(events) =
            self.events.as_ref().filter(|_| !std::mem::replace(&mut self.has_sources, true))
        {
            let _ = events.send(Event::Sources { sources: sources.to_vec() }).await;
        }
    }

    async fn text(&mut self, text: String) {
        if let Some(events) = self.events.as_ref().filter(|_| !text.is_empty()) {
            self.has_text = true;
            let _ = events.send(Event::Text { text }).await;
        }
    }
}

impl Answering {
    /// `None` if there is no chat model, or each one failed.
    pub(super) async fn generate(&self, stream: &mut Stream) -> Option<Generated> {
        for chat in &self.chats {
            let budget =
                chat.context_tokens().saturating_sub(chat.max_tokens(&self.question.sampling));
            for halvings in 0..=HALVINGS {
                match self.attempt(chat, budget >> halvings, stream).await {
                    Ok(generated) => return Some(generated),
                    Err(ChatError::Overflow(_)) if halvings < HALVINGS => {}
                    Err(error) => {
                        self.report.degrade(Stage::Chat, &error.into());
                        break;
                    }
                }
            }
        }
        None
    }

    async fn attempt(
        &self,
        chat: &Arc<Chat>,
        budget: usize,
        stream: &mut Stream,
    ) -> Result<Generated, ChatError> {
        let Self { base, question, searched, sources, judge, report, .. } = self;
        let prompt = prompt::build(base, question, searched, sources, chat, budget)
            .map_err(ChatError::Other)?;
        let is_streamed = stream.events.is_some() && !stream.has_text;
        stream.sources(&prompt.sources).await;
        let mut reply = report
            .time(
                Stage::Chat,
                chat.start(&prompt.messages, &question.sampling, is_streamed, Urgency::Question),
            )
            .await?;
        let mut checker = Checker::new(&prompt.sources, judge, question.strict);
        let (mut received, mut sent) = (String::new(), 0);
        while let Some(piece) = report.time(Stage::Chat, reply.next()).await? {
            received += &piece;
            if question.strict {
                let checked = report.time(Stage::Cite, checker.check(&received, false)).await.text;
                stream
                    .text(
                        checked
                            .get(std::mem::replace(&mut sent, checked.len())..)
                            .unwrap_or_default()
                            .into(),
                    )
                    .await;
            } else if sent > 0 || !may_be_refusal(&received) {
                stream.text(received[std::mem::replace(&mut sent, received.len())..].into()).await;
            }
        }
        let text = reply.text();
        if text.is_empty() {
            let detail = format!(
                "the model `{}` gave no answer; if it thinks first, raise its `max_tokens`",
                chat.name
            );
            return Err(ChatError::Other(Code::ModelUnavailable.because(detail)));
        }
        let mut cited = None;
        if !opening(&text).starts_with(REFUSAL) {
            let checked = report
                .time(Stage::Cite, checker.check(text.trim_end_matches(REFUSAL).trim_end(), true))
                .await;
            if is_streamed && question.strict && received.trim() == text {
                stream.text(checked.text.get(sent..).unwrap_or_default().into()).await;
            }
            cited =
                Some(checked).filter(|checked| !question.strict || !checked.citations.is_empty());
        }
        Ok(Generated {
            cited,
            model: chat.name.clone(),
            usage: reply.usage,
            was_cut: reply.was_cut(),
            prompt,
        })
    }
}

/// The word that stands for a refusal is not for users to see.
fn may_be_refusal(received: &str) -> bool {
    REFUSAL.starts_with(opening(received)) || opening(received).starts_with(REFUSAL)
}

fn opening(text: &str) -> &str {
    text.trim_start_matches(|letter: char| !letter.is_alphanumeric())
}
