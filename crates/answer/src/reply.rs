//! An answer as the API shows it.

use std::sync::Arc;

use lorebase_catalog::{DocumentId, Outcome};
use lorebase_models::{Message, Usage};
use lorebase_search::Report;
use serde::Serialize;
use utoipa::ToSchema;

use crate::check::citations::Citation;
use crate::check::support::Weighing;
use crate::compose::prompt::Dropped;
use crate::curated::Nearness;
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
    /// The sentences that no source supports. With `strict`, they are not in the answer.
    pub unsupported: Vec<String>,
    /// The sentences of a model's reply that gave way to a quotation, since no source supports any of them.
    pub(crate) discarded: Vec<String>,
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
    /// Whether the provider's content filter ended it.
    pub filtered: bool,
    pub(crate) dropped: Dropped,
    pub usage: Usage,
    conversation_id: Option<String>,
    /// Its entry in the log of questions, for feedback. Null where the log is off.
    pub(crate) asked_id: Option<String>,
    /// `None` if nothing was searched.
    #[serde(skip)]
    pub trace: Option<Trace>,
    /// With `debug`: how near the nearest curated answer's phrasing is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) nearness: Option<Nearness>,
    /// With `debug`: the messages that the chat model was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prompt: Option<Vec<Message>>,
    /// With `debug`: why the question was answered or refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) decision: Option<Decision>,
    /// With `debug`: why each sentence of a model counts as supported or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) weighings: Option<Vec<Weighing>>,
    #[serde(flatten)]
    #[schema(value_type = Report)]
    pub report: Arc<Report>,
}

/// What the log of questions keeps of an answer.
pub struct Trace {
    pub outcome: Outcome,
    /// A follow-up, made to stand alone.
    pub searched: Option<String>,
    pub answer: Option<String>,
    /// Each document whose text it may repeat, and whether it is cited.
    pub documents: Vec<(DocumentId, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = AnswerMode)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    Generated,
    Extractive,
    /// An editor wrote it.
    Curated,
    /// A reply to a greeting, to thanks, or to a question about the base itself.
    Conversational,
}

impl Answer {
    /// A reply for which nothing was searched.
    pub fn unsought(text: String) -> Self {
        let empty = Self::new(String::new(), None, Arc::new(Report::start()));
        Self { answer: text, refused: false, mode: Mode::Conversational, ..empty }
    }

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
            filtered: false,
            discarded: Vec::new(),
            weighings: None,
            dropped: Dropped::default(),
            usage: Usage::default(),
            conversation_id,
            asked_id: None,
            trace: None,
            nearness: None,
            prompt: None,
            report,
        }
    }
}
