//! One generation's collection, as every replica reads it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use lorebase_catalog::{BaseId, ChunkId, GenerationId};
use lorebase_common::config::Quantisation;
use lorebase_common::error::{Error, Result};
use parking_lot::Mutex;
use qdrant_client::qdrant::{
    DeletePointsBuilder, QuantizationSearchParamsBuilder, QueryPointsBuilder, ScrollPointsBuilder,
    SearchParamsBuilder,
};
use tokio::sync::{Notify, OnceCell};

use super::connection::{CALL_LIMIT, unavailable};
use super::marker::{MARKER_ID, NEVER};
use super::writer::{Outcome, Writer};
use super::{Link, points};
use crate::vector::{SEARCH_WIDTH, payload};
use crate::{Contents, Entry, Predicate, Recalled};

/// How long a search waits for the collection to catch up, and then for its hits.
const SEARCH_PATIENCE: Duration = Duration::from_secs(5);
const POINTS_IN_A_PAGE: usize = 2_000;

pub struct Collection {
    pub(super) link: Arc<Link>,
    pub(super) base_id: BaseId,
    pub(super) generation_id: GenerationId,
    pub(super) uuid: String,
    name: OnceCell<String>,
    /// Held while this replica writes, or asks whether it may.
    pub(super) writer: Arc<tokio::sync::Mutex<Writer>>,
    /// How and when that last ended.
    pub(super) outcome: Mutex<Option<(Instant, Result<Outcome>)>>,
    pub(super) written: Notify,
    /// A change that a search waited for in vain. No other waits until it has been reached.
    overdue: AtomicI64,
}

pub(super) fn name(catalog_uuid: &str, generation_uuid: &str) -> String {
    format!("lorebase_{catalog_uuid}_{generation_uuid}")
}

impl Collection {
    pub(super) fn new(
        link: Arc<Link>,
        base_id: BaseId,
        generation_id: GenerationId,
        uuid: &str,
    ) -> Arc<Self> {
        Arc::new(Self {
            link,
            base_id,
            generation_id,
            uuid: uuid.to_owned(),
            name: OnceCell::new(),
            writer: Arc::default(),
            outcome: Mutex::default(),
            written: Notify::new(),
            overdue: AtomicI64::new(NEVER),
        })
    }

    pub(super) async fn name(&self) -> Result<&str> {
        let look_up = async || match self.link.catalog.collection_owner().await? {
            Some(owner) => Ok(name(&owner, &self.uuid)),
            None => Err(Error::internal("the catalog has a base, but no name of its own")),
        };
        Ok(self.name.get_or_try_init(look_up).await?)
    }

    /// Waits a short time until the log has been applied up to `change`.
    pub async fn reach(self: &Arc<Self>, change: i64) -> Result<()> {
        let deadline = Instant::now() + SEARCH_PATIENCE;
        self.wait_for(change, |_, reached| {
            if Instant::now() > deadline {
                self.overdue.fetch_max(change, Ordering::Relaxed);
            }
            reached >= self.overdue.load(Ordering::Relaxed)
        })
        .await
    }

    /// Waits until the whole log has been applied, for as long as the writer makes headway. Returns the log's end.
    pub async fn catch_up(self: &Arc<Self>) -> Result<Option<i64>> {
        let head = self.link.catalog.head(&self.uuid).await?;
        if head.dimension.is_none() {
            return Ok(None);
        }
        let mut last_moved = (Instant::now(), NEVER);
        self.wait_for(head.last_change, |position, _| {
            if position != last_moved.1 {
                last_moved = (Instant::now(), position);
            }
            last_moved.0.elapsed() < 2 * CALL_LIMIT
        })
        .await?;
        Ok(Some(head.last_change))
    }

    /// Asks the server each time, since it may have come back with less than it had.
    async fn wait_for(
        self: &Arc<Self>,
        change: i64,
        mut is_patient: impl FnMut(i64, i64) -> bool,
    ) -> Result<()> {
        let (started, mut pause) = (Instant::now(), Duration::from_millis(20));
        loop {
            let written = self.written.notified();
            let marker = self.marker().await?;
            let (position, reached) =
                marker.map_or((NEVER, NEVER), |marker| (marker.position, marker.reached));
            if reached >= change {
                return Ok(());
            }
            if let Some((_, failure)) = self.failure().filter(|(at, _)| *at > started) {
                return Err(failure);
            }
            self.start_writing();
            if !is_patient(position, reached) {
                return Err(unavailable("the vector index on Qdrant is still catching up"));
            }
            let _ = tokio::time::timeout(pause, written).await;
            pause = (pause * 5 / 4).min(Duration::from_millis(250));
        }
    }

    pub async fn search(
        &self,
        vector: Vec<f32>,
        filter: Option<&Predicate>,
        depth: usize,
    ) -> Result<Vec<Recalled>> {
        let Link { qdrant, settings, .. } = &*self.link;
        // One bit a dimension gives a rough order.
        let oversampling = if settings.quantisation == Quantisation::Binary { 4.0 } else { 1.0 };
        let quantisation =
            QuantizationSearchParamsBuilder::default().rescore(true).oversampling(oversampling);
        let params = SearchParamsBuilder::default()
            .hnsw_ef(depth.max(SEARCH_WIDTH) as u64)
            .quantization(quantisation);
        let mut query = QueryPointsBuilder::new(self.name().await?)
            .query(vector)
            .params(params)
            .limit(depth as u64)
            .timeout(SEARCH_PATIENCE.as_secs())
            .build();
        query.filter = filter.map(points::filter);
        let found = qdrant.call(qdrant.client.query(query)).await?.result;
        let hits = found.into_iter().filter_map(|point| {
            Some(Recalled {
                chunk_id: ChunkId(points::number(point.id)? as i64),
                score: point.score,
            })
        });
        Ok(hits.collect())
    }

    /// Catches up and lists the points, without their vectors.
    pub(crate) async fn inspect(self: &Arc<Self>) -> Result<Contents> {
        let (qdrant, mut entries) = (&self.link.qdrant, Vec::new());
        let Some(position) = self.catch_up().await? else {
            return Ok(Contents { position: 0, entries });
        };
        let mut offset = Some((MARKER_ID + 1).into());
        while let Some(first) = offset {
            let scroll = ScrollPointsBuilder::new(self.name().await?)
                .offset::<qdrant_client::qdrant::PointId>(first)
                .limit(POINTS_IN_A_PAGE as u32)
                .with_payload(true);
            let page = qdrant.call(qdrant.client.scroll(scroll)).await?;
            offset = page.next_page_offset;
            let read = move || {
                let held = page.result.into_iter().filter_map(|point| {
                    let fields = qdrant_client::Payload::from(point.payload).into();
                    Some(payload::held(points::number(point.id)?, &fields, &[]))
                });
                held.collect::<Vec<_>>()
            };
            entries.extend(tokio::task::spawn_blocking(read).await?);
        }
        Ok(Contents { position, entries })
    }

    /// Any replica may do this: chunk ids are never reused, and the writer does the writing.
    pub(crate) async fn mend(self: &Arc<Self>, unwanted: &[Entry], wanted: &[Entry]) -> Result<()> {
        let Link { qdrant, catalog, .. } = &*self.link;
        for page in unwanted.chunks(POINTS_IN_A_PAGE) {
            let ids: Vec<_> = page.iter().map(|entry| entry.chunk_id.0 as u64).collect();
            let delete = DeletePointsBuilder::new(self.name().await?).points(ids).wait(true);
            qdrant.write(qdrant.client.delete_points(delete)).await?;
        }
        let mut documents: Vec<_> = wanted.iter().map(|entry| entry.document_id).collect();
        documents.sort_unstable();
        documents.dedup();
        catalog.log_again(self.base_id, &documents).await?;
        self.catch_up().await.map(drop)
    }
}
