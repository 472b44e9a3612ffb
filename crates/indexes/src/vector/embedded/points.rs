//! Chunks as the embedded engine's points, and predicates as its filters.

use std::collections::BTreeSet;
use std::ops::Bound;

use lorebase_catalog::{DocumentId, Indexable};
use lorebase_common::error::{Error, Result};
use qdrant_edge::{Filter, PointStruct, PointStructPersisted};
use serde_json::{Value, json};

use crate::Predicate;
use crate::vector::payload::{self, DOCUMENT, STAMP, TAGS};

/// The points, and the scales of the numbers and times in them.
pub fn points(chunks: Vec<Indexable>, stamp: i64) -> (Vec<PointStructPersisted>, BTreeSet<String>) {
    let mut scales = BTreeSet::new();
    let mut points = Vec::with_capacity(chunks.len());
    for Indexable { chunk_id, source, vector, .. } in chunks {
        let payload = Value::Object(payload::of(&source, stamp, &mut scales));
        points.push(PointStruct::new(chunk_id.0 as u64, vector, payload).into());
    }
    (points, scales)
}

/// The points of these documents that the replacement with this stamp did not write.
pub fn stale(document_ids: &[DocumentId], stamp: i64) -> Result<Filter> {
    parse(json!({
        "must": [{ "key": DOCUMENT, "match": { "any": document_ids } }],
        "must_not": [{ "key": STAMP, "match": { "value": stamp } }],
    }))
}

pub fn filter(predicate: &Predicate) -> Result<Filter> {
    parse(json!({ "must": [condition(predicate)] }))
}

fn condition(predicate: &Predicate) -> Value {
    let each = |predicates: &[Predicate]| predicates.iter().map(condition).collect::<Vec<_>>();
    match predicate {
        Predicate::AnyTag(tags) if tags.is_empty() => json!({ "has_id": [] }),
        Predicate::AnyTag(tags) => json!({ "key": TAGS, "match": { "any": tags } }),
        Predicate::Within { scale, from, to } => {
            let mut range = json!({});
            for (bound, inclusive, exclusive) in [(from, "gte", "gt"), (to, "lte", "lt")] {
                match bound {
                    Bound::Included(value) => range[inclusive] = json!(value),
                    Bound::Excluded(value) => range[exclusive] = json!(value),
                    Bound::Unbounded => {}
                }
            }
            json!({ "key": scale, "range": range })
        }
        Predicate::Not(inner) => json!({ "must_not": [condition(inner)] }),
        Predicate::All(predicates) => json!({ "must": each(predicates) }),
        Predicate::Any(predicates) => json!({ "should": each(predicates) }),
    }
}

fn parse(filter: Value) -> Result<Filter> {
    serde_json::from_value(filter).map_err(Error::internal)
}
