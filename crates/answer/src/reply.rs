//! An answer as the API shows it.

use std::sync::Arc;

use lorebase_models::{Message, Usage};
use lorebase_search::Report;
use serde::Serialize;
use utoipa::ToSchema;

use crate::boxes::Citation;
use crate::compose::prompt::Dropped;
use crate::decide::Decision;
use crate::source::Source;
use crate::tool_call::ToolCall;

#[derive(Serialize, ToSchema)]
pub struct Answer {
    /// Plain text with marks such as `[1]`.
    pub answer: String,
    /// True if nothing that answers the question was found.
    pub refused: bool,
    pub(crate) mode: Mode,
    pub citations: Vec<Citation>,
    /// The sentences that no source supports. With `strict`, or in extractive mode, they are not in the answer.
    pub unsupported: Vec<String>,
    pub sources: Vec<Source>,
    /// In a refusal, the passages that came nearest. They are no answer.
    pub nearest: Vec<Source>,
    /// Every call of a tool, in order.
    pub tool_calls: Vec<ToolCall>,
    /// The question as it was searched for.
    searched: String,
    /// Every query that was searched, in order.
    pub(crate) queries: Vec<String>,
    /// The chat model that answered.
    pub(crate) model: Option<String>,
    /// Whether the answer ran into `max_tokens`.
    pub truncated: bool,
    pub(crate) dropped: Dropped,
    pub usage: Usage,
    conversation_id: Option<String>,
    /// With `debug`: the messages that the chat model was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prompt: Option<Vec<Message>>,
    /// With `debug`: why the question was answered or refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) decision: Option<Decision>,
    #[serde(flatten)]
    #[schema(value_type = Report)]
    pub report: Arc<Report>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = AnswerMode)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    Generated,
    Extractive,
    /// A reply to a greeting, to thanks, or to a question about the base itself.
    Conversational,
}

impl Answer {
    pub(crate) fn new(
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
            nearest: Vec::new(),
            searched,
            queries: Vec::new(),
            decision: None,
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
