//! The point that says how far a collection has followed the log.
//!
//! It lives in the collection, so a server that comes back empty, or from a snapshot, tells where to start.

use lorebase_common::error::{Error, Result};
use qdrant_client::Payload;
use qdrant_client::qdrant::{
    Condition, Filter, GetPointsBuilder, NamedVectors, PointId, PointStruct,
    SetPayloadPointsBuilder, UpsertPointsBuilder,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Collection;

/// No chunk has this id. The point has no vector, so no search finds it.
pub const MARKER_ID: u64 = 0;
pub const NEVER: i64 = -1;

#[derive(Serialize, Deserialize)]
pub struct Marker {
    /// Where the writer goes on.
    pub position: i64,
    /// The last position that was the log's end. Entries move as documents change, so one midway promises nothing.
    pub reached: i64,
    /// New each time, so that a writer can tell whether another came between.
    pub token: String,
}

impl Marker {
    pub fn new(position: i64, reached: i64) -> Self {
        Self { position, reached, token: uuid::Uuid::new_v4().to_string() }
    }

    fn payload(&self) -> Result<Payload> {
        Payload::try_from(json!(self)).map_err(Error::internal)
    }
}

impl Collection {
    /// `None` if the collection is not there, or not yet complete enough to have one.
    pub(super) async fn marker(&self) -> Result<Option<Marker>> {
        let qdrant = &self.link.qdrant;
        let get = GetPointsBuilder::new(self.name().await?, [PointId::from(MARKER_ID)]);
        let found = qdrant.find(qdrant.client.get_points(get.with_payload(true))).await?;
        let point = found.and_then(|found| found.result.into_iter().next());
        Ok(point.and_then(|point| serde_json::from_value(Payload::from(point.payload).into()).ok()))
    }

    pub(super) async fn put_first_marker(&self) -> Result<Marker> {
        let (qdrant, marker) = (&self.link.qdrant, Marker::new(0, NEVER));
        let point = PointStruct::new(MARKER_ID, NamedVectors::default(), marker.payload()?);
        let upsert = UpsertPointsBuilder::new(self.name().await?, [point]).wait(true);
        qdrant.write(qdrant.client.upsert_points(upsert)).await?;
        Ok(marker)
    }

    /// Does nothing unless the marker is still `before`.
    pub(super) async fn move_marker(&self, before: &Marker, after: &Marker) -> Result<()> {
        let qdrant = &self.link.qdrant;
        let unchanged = Filter::must([
            Condition::has_id([MARKER_ID]),
            Condition::matches("token", before.token.clone()),
        ]);
        let set = SetPayloadPointsBuilder::new(self.name().await?, after.payload()?);
        qdrant.write(qdrant.client.set_payload(set.points_selector(unchanged).wait(true))).await
    }
}
