//! Retrying and deleting a batch of documents. Each is checked again, since it may have changed since it was read.

use lorebase_common::error::Result;

use super::edits::Standing;
use super::metadata::select_described;
use super::{BaseId, Catalog, Document, DocumentMetadata, Filter, edits, jobs, readers};

impl Catalog {
    /// Returns whether it had failed.
    pub async fn retry_document(
        &self,
        base_id: BaseId,
        name: &str,
        scope: Option<&Filter>,
    ) -> Result<bool> {
        let mut tx = self.begin_in(base_id).await?;
        let id = edits::find_within(&mut tx, base_id, name, scope).await?;
        let is_queued = jobs::retry(&mut tx, id, jobs::SINGLE).await?;
        tx.commit().await?;
        Ok(is_queued)
    }

    /// Returns how many were queued.
    pub async fn retry_documents(
        &self,
        base_id: BaseId,
        documents: &[Document],
        scope: Option<&Filter>,
    ) -> Result<usize> {
        let (mut tx, mut retried) = (self.begin_in(base_id).await?, 0);
        for document in documents {
            if edits::standing(&mut tx, document.row_id, scope).await? == Standing::Within {
                retried += usize::from(jobs::retry(&mut tx, document.row_id, jobs::BULK).await?);
            }
        }
        tx.commit().await?;
        Ok(retried)
    }

    /// Deletes those whose newest upload passes `filter`, and returns how many went, members included.
    pub async fn delete_documents(
        &self,
        base_id: BaseId,
        documents: &[Document],
        filter: &Filter,
        scope: Option<&Filter>,
    ) -> Result<usize> {
        let (mut tx, mut deleted) = (self.begin_in(base_id).await?, 0);
        for document in documents {
            let select =
                sqlx::query_as(select_described!("WHERE d.id = $1 AND v.number = d.version"));
            let newest: Option<DocumentMetadata> =
                select.bind(document.row_id).fetch_optional(&mut *tx).await?;
            let Some(metadata) = newest else { continue };
            if filter.matches(&document.id, &metadata)
                && edits::standing(&mut tx, document.row_id, scope).await? == Standing::Within
            {
                deleted += edits::with_members(&mut tx, document.row_id).await?.len();
                readers::close_archive_of(&mut tx, base_id, document.row_id, None).await?;
                edits::delete(&mut tx, base_id, document.row_id).await?;
            }
        }
        tx.commit().await?;
        Ok(deleted)
    }
}
