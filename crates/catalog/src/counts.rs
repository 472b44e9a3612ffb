//! How much a base holds.

use lorebase_common::error::Result;
use serde::Serialize;
use utoipa::ToSchema;

use super::documents::SCAN_PAGE;
use super::{Base, Catalog, DocumentId, Filter, Status};

#[derive(Debug, Default)]
pub struct Holdings {
    /// Those that answer.
    pub chunks: i64,
    pub documents: Counts,
    /// The documents that answer without vectors.
    pub keywords_only: i64,
}

/// How many documents have each status.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Counts {
    pub queued: i64,
    pub processing: i64,
    pub ready: i64,
    pub failed: i64,
}

impl Counts {
    fn of(&mut self, status: Status) -> &mut i64 {
        match status {
            Status::Queued => &mut self.queued,
            Status::Processing => &mut self.processing,
            Status::Ready => &mut self.ready,
            Status::Failed => &mut self.failed,
        }
    }
}

impl Catalog {
    pub async fn holdings(&self, base: &Base) -> Result<Holdings> {
        let mut documents = Counts::default();
        let rows: Vec<(Status, i64)> = sqlx::query_as(
            "SELECT status, COUNT(*) FROM documents WHERE base_id = $1 GROUP BY status",
        )
        .bind(base.id)
        .fetch_all(&self.readers)
        .await?;
        for (status, count) in rows {
            *documents.of(status) = count;
        }
        let select = sqlx::query_scalar(
            "SELECT COUNT(*) FROM renditions WHERE generation_id = $1 AND lacks_vectors = 1 AND state = 'live'",
        );
        let keywords_only = select.bind(base.generation.id).fetch_one(&self.readers).await?;
        let chunks = self.count_chunks(&base.generation).await? as i64;
        Ok(Holdings { chunks, documents, keywords_only })
    }

    /// Of only the documents within `scope`. It reads the whole base.
    pub async fn holdings_within(&self, base: &Base, scope: &Filter) -> Result<Holdings> {
        let (mut after, mut holdings) = (DocumentId::default(), Holdings::default());
        loop {
            let page = self.documents(base, None, after, SCAN_PAGE).await?;
            let Some(last) = page.last() else { return Ok(holdings) };
            after = last.row_id;
            for document in page.iter().filter(|document| document.is_within(Some(scope))) {
                holdings.chunks += document.chunks;
                holdings.keywords_only += i64::from(document.keywords_only);
                *holdings.documents.of(document.status) += 1;
            }
        }
    }
}
