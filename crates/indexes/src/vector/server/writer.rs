//! Applying the log to a collection, on the one replica that holds its lease.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use lorebase_catalog::{Changes, DocumentId};
use lorebase_common::error::{Code, Error, Result};
use qdrant_client::qdrant::{DeletePointsBuilder, UpsertPointsBuilder};

use super::marker::Marker;
use super::points::{self, Stamps};
use super::{Collection, Link};

/// How often a collection with no changes is looked at, in case it lost its writer or its latest points.
const REVIEW_INTERVAL: Duration = Duration::from_secs(10);
const POINTS_IN_A_WRITE: usize = 256;

#[derive(Default)]
pub struct Writer {
    /// The last batch, until it is known that no other replica was writing meanwhile.
    unconfirmed: Option<Batch>,
}

struct Batch {
    document_ids: Vec<DocumentId>,
    /// The marker's token before and after it.
    tokens: [String; 2],
}

/// There was nothing left for this replica to do when the log ended at `last_change`.
pub struct Outcome {
    last_change: i64,
    holds_lease: bool,
}

impl Collection {
    pub(super) fn is_written_here(&self) -> bool {
        matches!(*self.outcome.lock(), Some((_, Ok(Outcome { holds_lease: true, .. }))))
    }

    pub(super) fn is_due(&self, last_change: i64) -> bool {
        !matches!(&*self.outcome.lock(), Some((at, Ok(outcome)))
            if outcome.last_change == last_change && at.elapsed() < REVIEW_INTERVAL)
    }

    pub(super) fn failure(&self) -> Option<(Instant, Error)> {
        self.outcome
            .lock()
            .as_ref()
            .and_then(|(at, outcome)| Some((*at, outcome.as_ref().err()?.clone())))
    }

    /// Applies the log in the background if this replica holds the lease, or can take it.
    pub(super) fn start_writing(self: &Arc<Self>) {
        let Ok(mut writer) = self.writer.clone().try_lock_owned() else { return };
        let this = self.clone();
        tokio::spawn(self.link.closing.clone().run_until_cancelled_owned(async move {
            let outcome = loop {
                if let Some(outcome) = this.step(&mut writer).await.transpose() {
                    break outcome;
                }
            };
            if let Err(error) = &outcome
                && error.code != Code::BaseNotFound
                && this.failure().is_none()
            {
                tracing::warn!(%error, base = this.base_id.0, "a collection is behind the catalog");
            }
            let has_news = outcome.as_ref().map_or(true, |outcome| outcome.holds_lease);
            *this.outcome.lock() = Some((Instant::now(), outcome));
            drop(writer);
            if has_news {
                this.written.notify_waiters();
            }
        }));
    }

    /// Applies one batch, or returns why there is none.
    async fn step(&self, writer: &mut Writer) -> Result<Option<Outcome>> {
        let Link { qdrant, catalog, writes, .. } = &*self.link;
        let _turn = writes.acquire().await;
        // First, so that a replica that cannot reach the server does not take the lease.
        let marker = self.marker().await?;
        let head = catalog.head(&self.uuid).await?;
        let holds_lease = catalog.hold_lease(&format!("collection {}", self.uuid)).await?;
        if let Some(Batch { document_ids, tokens }) = &writer.unconfirmed {
            // After a pause, its writes may have brought back points that another writer had deleted.
            if !holds_lease || marker.as_ref().is_none_or(|now| !tokens.contains(&now.token)) {
                catalog.log_again(self.base_id, document_ids).await?;
            }
            writer.unconfirmed = None;
        }
        let settled = Outcome { last_change: head.last_change, holds_lease };
        let Some(dimension) = head.dimension.filter(|_| holds_lease) else {
            return Ok(Some(settled));
        };
        let before = match marker {
            Some(marker) if marker.position <= head.last_change => marker,
            Some(_) => {
                tracing::warn!(
                    base = self.base_id.0,
                    "a collection is newer than the catalog, and is being rebuilt"
                );
                qdrant.call(qdrant.client.delete_collection(self.name().await?)).await?;
                return Ok(None);
            }
            None => self.create(dimension as u64).await?,
        };
        let changes = catalog.changes_after(self.base_id, before.position).await?;
        if changes.document_ids.is_empty() && before.reached >= head.last_change {
            return Ok(Some(settled));
        }
        let reached =
            if changes.are_all { changes.last.max(head.last_change) } else { before.reached };
        let after = Marker::new(changes.last.max(reached), reached);
        writer.unconfirmed = Some(Batch {
            document_ids: changes.document_ids.clone(),
            tokens: [before.token.clone(), after.token.clone()],
        });
        self.apply(changes).await?;
        self.move_marker(&before, &after).await?;
        self.written.notify_waiters();
        Ok(None)
    }

    /// The new points come before the old ones go, so that searches find one or the other throughout.
    async fn apply(&self, Changes { document_ids, numbers, last, .. }: Changes) -> Result<()> {
        if document_ids.is_empty() {
            return Ok(());
        }
        let (Link { qdrant, catalog, .. }, name) = (&*self.link, self.name().await?);
        let mut pages =
            std::pin::pin!(catalog.indexable(self.generation_id, &document_ids, true).await?);
        let stamps = Arc::new(document_ids.into_iter().zip(numbers).collect::<Stamps>());
        while let Some(chunks) = pages.try_next().await? {
            let stamps = stamps.clone();
            let (points, scales) =
                tokio::task::spawn_blocking(move || points::points(chunks, &stamps)).await?;
            self.index_scales(scales).await?;
            for points in points.chunks(POINTS_IN_A_WRITE) {
                let upsert = UpsertPointsBuilder::new(name, points)
                    .update_filter(points::not_newer(last))
                    .wait(true);
                qdrant.write(qdrant.client.upsert_points(upsert)).await?;
            }
        }
        let delete = DeletePointsBuilder::new(name).points(points::stale(&stamps)).wait(true);
        qdrant.write(qdrant.client.delete_points(delete)).await
    }
}
