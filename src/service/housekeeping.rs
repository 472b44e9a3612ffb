//! Retrying failed documents, and deleting by filter.
//!
//! Many documents are handled in short batches, so that other writes get their turn. A request that
//! is cut off leaves the rest to the next.

use lorebase_catalog::{Action, Document, Filter, Position, Selection, Status};
use lorebase_common::error::Result;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Level, Session};

const BATCH: i64 = 50;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Deletion {
    /// As in a search. It is applied to the metadata of each document's newest upload.
    #[schema(value_type = Object)]
    filter: Value,
}

impl Session {
    /// Also returns whether it was queued, which only a failed document is.
    pub async fn retry_document(&self, base: &str, id: &str) -> Result<(Document, bool)> {
        let (base, catalog) = (self.open(base, Level::Write).await?, &self.0.catalog);
        self.check_queue().await?;
        let is_queued = catalog.retry_document(base.id, id, self.scope(&base)).await?;
        self.0.worker.notify_queue_changed();
        Ok((catalog.document_within(&base, id, self.scope(&base)).await?, is_queued))
    }

    pub async fn retry_failed(&self, base: &str) -> Result<usize> {
        let (base, catalog) = (self.open(base, Level::Write).await?, &self.0.catalog);
        self.check_queue().await?;
        let mut failed = Selection {
            scope: self.scope(&base),
            status: Some(Status::Failed),
            ..Selection::default()
        };
        let mut retried = 0;
        loop {
            let batch = catalog.documents(&base, failed.clone(), BATCH).await?;
            let Some(last) = batch.last() else { return Ok(retried) };
            failed.from = Position::After(last.row_id);
            retried += catalog.retry_documents(base.id, &batch, self.scope(&base)).await?;
            self.0.worker.notify_queue_changed();
        }
    }

    pub async fn delete_matching(&self, base: &str, deletion: Deletion) -> Result<usize> {
        let (base, catalog) = (self.open(base, Level::Write).await?, &self.0.catalog);
        let filter = Filter::parse(&deletion.filter, self.0.settings.limits.filter_depth)?;
        let is_wanted = |document: &Document| filter.matches(&document.id, &document.metadata);
        let (mut all, mut deleted) =
            (Selection { scope: self.scope(&base), ..Selection::default() }, 0);
        loop {
            let batch = catalog.find_documents(&base, all.clone(), BATCH, is_wanted).await?;
            let Some(last) = batch.last() else { return Ok(deleted) };
            all.from = Position::After(last.row_id);
            let ids: Vec<_> = batch.iter().map(|document| &document.id).collect();
            let deed = self.deed(Action::DeleteDocuments).in_base(&base).with("documents", ids);
            deleted +=
                deed.by(catalog.delete_documents(base.id, &batch, &filter, all.scope)).await?;
            self.0.worker.notify_queue_changed();
        }
    }
}
