//! Reading every point back. The engine keeps no checksums, so this is how damage is found.

use lorebase_common::error::{Error, Result};
use qdrant_edge::{
    EdgeShard, PointId, Record, ScrollRequest, VectorInternal, VectorStructInternal, WithVector,
};

use super::VectorIndex;
use crate::Entry;
use crate::errors::vector_failed;
use crate::vector::payload;

const POINTS_IN_A_PAGE: usize = 1_000;
const MOST_PROBES: usize = 100;
/// A sound graph misses one now and then.
const MISSES_ALWAYS_ALLOWED: usize = 2;

impl VectorIndex {
    /// Fails if the graphs do not lead to the points.
    pub(super) fn list(&self, shard: &EdgeShard) -> Result<Vec<Entry>> {
        let pages_between_probes = shard.info().points_count / POINTS_IN_A_PAGE / MOST_PROBES + 1;
        let (mut entries, mut offset, mut probes, mut misses) = (Vec::new(), None, 0, 0);
        for page in 0.. {
            let (records, next) = shard
                .scroll(ScrollRequest {
                    offset,
                    limit: Some(POINTS_IN_A_PAGE),
                    with_vector: WithVector::Bool(true),
                    ..ScrollRequest::default()
                })
                .map_err(vector_failed)?;
            if let Some(first) = records.first().filter(|_| page % pages_between_probes == 0) {
                probes += 1;
                misses += usize::from(!self.finds(vector_of(first))?);
            }
            for record in records {
                let PointId::NumId(id) = record.id else { continue };
                let fields = record.payload.clone().unwrap_or_default();
                entries.push(payload::held(id, &fields.0, vector_of(&record)));
            }
            offset = next;
            if offset.is_none() {
                break;
            }
        }
        if misses > MISSES_ALWAYS_ALLOWED + probes / 5 {
            return Err(Error::internal("the vector index does not find its own vectors"));
        }
        Ok(entries)
    }

    fn finds(&self, vector: &[f32]) -> Result<bool> {
        let own_score: f32 = vector.iter().map(|value| value * value).sum();
        let nearest = self.search(vector.to_vec(), None, 10)?;
        Ok(nearest.first().is_some_and(|hit| hit.score >= 0.95 * own_score))
    }
}

fn vector_of(record: &Record) -> &[f32] {
    match &record.vector {
        Some(VectorStructInternal::Single(vector)) => vector,
        Some(VectorStructInternal::Named(vectors)) => match vectors.values().next() {
            Some(VectorInternal::Dense(vector)) => vector,
            _ => &[],
        },
        _ => &[],
    }
}
