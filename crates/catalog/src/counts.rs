//! How much a base holds.

use lorebase_common::error::Result;
use serde::Serialize;
use utoipa::ToSchema;

use super::listing::{SCAN_PAGE, Select};
use super::{Base, Catalog, Filter, Position, Selection, Status};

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

    /// Of only the documents within `scope`. A filter on metadata makes it read the whole base.
    pub async fn holdings_within(&self, base: &Base, scope: Option<&Filter>) -> Result<Holdings> {
        let Some(scope) = scope.and_then(|scope| scope.in_base(base)) else {
            return self.holdings(base).await;
        };
        let mut selection = Selection { scope: Some(&scope), ..Selection::default() };
        let mut holdings = Holdings::default();
        if scope.without_readers().is_none() {
            let start = "SELECT d.status, COUNT(*), CAST(COALESCE(SUM(r.chunks), 0) AS BIGINT), CAST(COALESCE(SUM(r.lacks_vectors), 0) AS BIGINT)
                FROM documents d LEFT JOIN renditions r ON r.document_id = d.id AND r.generation_id = $1 AND r.state = 'live'";
            let select = Select::new(start, base, &selection)?.then(" GROUP BY d.status");
            select.rows(self).await?.into_iter().for_each(|row| holdings.add(row));
            return Ok(holdings);
        }
        loop {
            let page = self.documents(base, selection.clone(), SCAN_PAGE).await?;
            let Some(last) = page.last() else { return Ok(holdings) };
            selection.from = Position::After(last.row_id);
            for document in page {
                holdings.add((document.status, 1, document.chunks, document.keywords_only.into()));
            }
        }
    }
}

impl Holdings {
    fn add(&mut self, (status, documents, chunks, keywords_only): (Status, i64, i64, i64)) {
        *self.documents.of(status) += documents;
        self.chunks += chunks;
        self.keywords_only += keywords_only;
    }
}
