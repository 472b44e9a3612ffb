//! An answer as the API shows it.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::citations::Citation;
use super::prompt::Dropped;
use super::source::Source;
use super::tool_loop::ToolCall;
use crate::models::{Message, Usage};
use crate::search::Report;

#[derive(Serialize, ToSchema)]
pub struct Answer {
    /// Plain text with marks such as `[1]`.
    pub answer: String,
    /// True if nothing that answers the question was found.
    pub refused: bool,
    pub(super) mode: Mode,
    pub(super) citations: Vec<Citation>,
    /// The sentences that no source supports. With `strict`, or in extractive mode, they are not in the answer.
    pub(super) unsupported: Vec<String>,
    pub(super) sources: Vec<Source>,
    /// Every call of a tool, in order.
    pub tool_calls: Vec<ToolCall>,
    /// The question as it was searched for.
    searched: String,
    /// The chat model that answered.
    pub(super) model: Option<String>,
    /// Whether the answer ran into `max_tokens`.
    pub truncated: bool,
    pub(super) dropped: Dropped,
    pub usage: Usage,
    conversation_id: Option<String>,
    /// With `debug`: the messages that the chat model was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) prompt: Option<Vec<Message>>,
    #[serde(flatten)]
    #[schema(value_type = Report)]
    report: Arc<Report>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = AnswerMode)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Generated,
    Extractive,
}

/// What a stream carries before its answer.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Event {
    Sources { sources: Vec<Source> },
    Text { text: String },
    Tool(ToolCall),
}

impl Answer {
    pub(super) fn new(
        searched: String,
        conversation_id: Option<String>,
        report: Arc<Report>,
    ) -> Self {
        Self {
            answer: String::new(),
            refused: true,
            mode: Mode::Extractive,
            citations: Vec::new(),
            unsupported: Vec::new(),
            sources: Vec::new(),
            tool_calls: Vec::new(),
            searched,
            model: None,
            truncated: false,
            dropped: Dropped::default(),
            usage: Usage::default(),
            conversation_id,
            prompt: None,
            report,
        }
    }
}
