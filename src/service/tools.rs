//! Which tools there are, and which of them a question would be offered.

use std::sync::Arc;

use lorebase_common::error::{Code, Result};
use lorebase_search::{Mode, Report};
use lorebase_tools::{Choice, ChoiceOptions, Tool};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Level, Session};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolSearch {
    query: String,
    /// The base whose models and allow list apply; `default` by default.
    base: Option<String>,
    /// By default `tools.top_k`.
    #[schema(minimum = 1)]
    top_k: Option<usize>,
    mode: Option<Mode>,
    /// True by default.
    rerank: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct ToolSearchReply {
    #[serde(flatten)]
    choice: Choice,
    #[serde(flatten)]
    report: Report,
}

#[derive(Serialize, ToSchema)]
pub struct ToolList {
    #[schema(value_type = Vec<Tool>)]
    tools: Vec<Arc<Tool>>,
}

impl Session {
    /// Also those that no base allows.
    pub async fn tools(&self) -> Result<ToolList> {
        self.administer()?;
        Ok(ToolList { tools: self.0.tools.all().await })
    }

    pub async fn search_tools(&self, request: ToolSearch) -> Result<ToolSearchReply> {
        let base = self.open(request.base.as_deref().unwrap_or("default"), Level::Read).await?;
        let _admitted = self.admit()?;
        lorebase_search::check_text(&request.query, &self.0.settings.limits)?;
        if request.top_k == Some(0) {
            return Err(Code::InvalidRequest.because("`top_k` must be at least 1"));
        }
        let (usual, report) = (self.0.tools.usual_options(), Report::start());
        let options = ChoiceOptions {
            top_k: request.top_k.unwrap_or(usual.top_k),
            mode: request.mode.unwrap_or(usual.mode),
            rerank: request.rerank.unwrap_or(usual.rerank),
            needs_scores: true,
        };
        let choice = self.0.tools.choose(&base, &request.query, options, &report).await?;
        report.finish();
        Ok(ToolSearchReply { choice, report })
    }
}
