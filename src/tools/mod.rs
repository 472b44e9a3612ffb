//! SCAFFOLD

use std::sync::Arc;

use crate::error::Result;
use crate::search::Searcher;

pub struct Tools;

impl Tools {
    /// Must not wait for any server.
    pub fn start(_searcher: Arc<Searcher>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self))
    }

    /// Shown by `/readyz`.
    pub fn problems(&self) -> Vec<String> {
        Vec::new()
    }

    pub async fn stop(&self) {}
}
