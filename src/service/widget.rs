//! What the visitors of a page with a publishable key may do.

use lorebase_answer::AskRequest;
use lorebase_common::error::{Code, Result};
use serde::Serialize;
use utoipa::ToSchema;

use super::credentials::{Allowance, no_visitor};
use super::{Level, Session};

#[derive(Serialize, ToSchema)]
pub struct Widget {
    /// The base that it asks.
    base: String,
    /// How long questions are kept; 0 if they are not.
    question_log_days: u32,
}

impl Session {
    pub async fn widget(&self) -> Result<Widget> {
        let name = self.clearance().bases.keys().next().filter(|_| self.is_a_visitor());
        let name = name.ok_or_else(|| {
            Code::Forbidden.because("this needs a publishable key whose base exists")
        })?;
        let base = self.open(name, Level::Read).await?;
        Ok(Widget { question_log_days: self.question_log_days(&base), base: base.name })
    }

    /// Anyone can read the key in the page, so it gives no say over models, tools, prompts or files.
    pub(super) fn as_a_visitor_may(&self, request: AskRequest) -> Result<AskRequest> {
        if !self.is_a_visitor() {
            return Ok(request);
        }
        self.check_visitor()?;
        if !request.is_plain() {
            return Err(Code::Forbidden.because(
                "with a publishable key, send only `question`, `conversation_id` and `stream`",
            ));
        }
        self.key().map(|key| self.0.access.count_request(key, Allowance::Requests)).transpose()?;
        Ok(AskRequest { tools: Some(false), ..request })
    }

    /// Refuses a visitor who cannot be told from the others.
    pub(super) fn check_visitor(&self) -> Result<()> {
        let is_nameless =
            self.is_a_visitor() && self.key().is_some_and(|key| key.id == self.owner());
        if is_nameless { Err(no_visitor()) } else { Ok(()) }
    }

    fn is_a_visitor(&self) -> bool {
        self.key().is_some_and(|key| key.rights.origins.is_some())
    }
}
