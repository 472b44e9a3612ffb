//! Checking and repairing a base's indexes.

use lorebase_common::error::Result;
use lorebase_indexes::Checked;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Level, Session};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckRequest {
    /// Rebuild what is missing, damaged or different. Nothing is embedded again.
    pub repair: bool,
}

impl Session {
    pub async fn check(&self, base: &str, request: CheckRequest) -> Result<Checked> {
        let base = self.open(base, Level::Admin).await?;
        self.0.searcher.indexes.check(&base, request.repair).await
    }
}
