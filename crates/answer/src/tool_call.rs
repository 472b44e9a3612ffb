//! A call of a tool, and what came of it.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

/// A call of a tool, and what came of it.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object, unless the model erred.
    pub arguments: Value,
    /// What the model was told.
    pub result: String,
    pub is_error: bool,
    pub ms: f64,
    /// The result without its passages, which are checked as sources.
    #[serde(skip)]
    pub(crate) own_text: String,
    #[serde(skip)]
    pub(crate) is_repeat: bool,
}

impl ToolCall {
    /// Beside passages, a result holds only remarks such as where the document goes on.
    pub(crate) fn tells_of_documents(&self) -> bool {
        self.result.len() > self.own_text.len()
    }
}
