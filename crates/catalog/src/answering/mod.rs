//! The settings by which a base answers.

mod live;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use live::LiveDocument;

/// How a base answers, unless a request says otherwise.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AnswerSettings {
    pub chat_model: Option<String>,
    pub strict: bool,
    pub tools: bool,
    /// Names of tools, and patterns that end in `*`. `None` stands for the built-in tools.
    pub allowed_tools: Option<Vec<String>>,
    pub prompt: Templates,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question_log_days: Option<u32>,
}

/// Parts of the prompt, with `{{base}}`, `{{date}}`, `{{language}}` and `{{question}}`. Null keeps the built-in part.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Templates {
    pub role: Option<String>,
    pub workflow: Option<String>,
    /// How to use tools; only with tools on.
    pub tools: Option<String>,
    /// What leads into the list of skills.
    pub skills: Option<String>,
    pub examples: Option<String>,
    pub guardrails: Option<String>,
    /// What follows the passages.
    pub question: Option<String>,
}
