//! What a caller is sent before the answer.

use serde::Serialize;
use tokio::sync::mpsc;

use crate::source::Source;
use crate::tool_call::ToolCall;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Event {
    Sources {
        sources: Vec<Source>,
    },
    Text {
        text: String,
    },
    Tool(ToolCall),
    /// How many parts of a long document have been read for its summary.
    Progress {
        done: usize,
        total: usize,
    },
}

/// Sends the sources once, and text from one attempt of each round only. The final answer replaces what was sent.
pub struct Stream {
    events: Option<mpsc::Sender<Event>>,
    has_sources: bool,
    has_text: bool,
}

impl Stream {
    pub fn new(events: Option<mpsc::Sender<Event>>) -> Self {
        Self { events, has_sources: false, has_text: false }
    }

    pub fn wants_text(&self) -> bool {
        self.events.is_some() && !self.has_text
    }

    /// Sends what is still missing: an answer that was not streamed comes in one piece.
    pub async fn finish(&mut self, sources: &[Source], text: &str) {
        self.sources(sources).await;
        if !self.has_text {
            self.text(text.into()).await;
        }
    }

    pub async fn tool(&mut self, call: &ToolCall) {
        if let Some(events) = &self.events {
            let _ = events.send(Event::Tool(call.clone())).await;
        }
    }

    pub async fn progress(&mut self, done: usize, total: usize) {
        if let Some(events) = &self.events {
            let _ = events.send(Event::Progress { done, total }).await;
        }
    }

    /// What the model said before its calls was not the answer, which is still to be streamed.
    pub async fn end_remark(&mut self) {
        if self.has_text {
            self.text("\n\n".into()).await;
            self.has_text = false;
        }
    }

    pub async fn sources(&mut self, sources: &[Source]) {
        if let Some(events) =
            self.events.as_ref().filter(|_| !std::mem::replace(&mut self.has_sources, true))
        {
            let _ = events.send(Event::Sources { sources: sources.to_vec() }).await;
        }
    }

    pub async fn text(&mut self, text: String) {
        if let Some(events) = self.events.as_ref().filter(|_| !text.is_empty()) {
            self.has_text = true;
            let _ = events.send(Event::Text { text }).await;
        }
    }
}
