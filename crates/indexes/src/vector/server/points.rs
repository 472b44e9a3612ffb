//! Chunks as the server's points, and predicates as its filters.
//!
//! A point's stamp is the number of the log's entry that it was written for. A write never touches
//! a point with a later stamp, so a writer that wakes from a pause cannot undo its successor's work.

use std::collections::{BTreeSet, HashMap};
use std::ops::Bound;

use lorebase_catalog::{DocumentId, Indexable};
use qdrant_client::qdrant::point_id::PointIdOptions;
use qdrant_client::qdrant::{Condition, Filter, PointId, PointStruct, Range};

use crate::Predicate;
use crate::vector::payload::{self, DOCUMENT, STAMP, TAGS};

/// The number of each document's entry in the log.
pub type Stamps = HashMap<DocumentId, i64>;

/// The points, and the scales of the numbers and times in them.
pub fn points(chunks: Vec<Indexable>, stamps: &Stamps) -> (Vec<PointStruct>, BTreeSet<String>) {
    let mut scales = BTreeSet::new();
    let points = chunks.into_iter().map(|Indexable { chunk_id, source, vector, .. }| {
        let stamp = stamps.get(&source.document_id).copied().unwrap_or_default();
        PointStruct::new(chunk_id.0 as u64, vector, payload::of(&source, stamp, &mut scales))
    });
    (points.collect(), scales)
}

/// The points that a writer at this position may overwrite.
pub fn not_newer(position: i64) -> Filter {
    Filter::must_not([stamped_from(position + 1)])
}

/// The points that were written for earlier entries of these documents.
pub fn stale(stamps: &Stamps) -> Filter {
    Filter::should(stamps.iter().map(|(document_id, stamp)| {
        let of_document = Filter::must([Condition::matches(DOCUMENT, document_id.0)]);
        Filter { must_not: vec![stamped_from(*stamp)], ..of_document }.into()
    }))
}

pub fn filter(predicate: &Predicate) -> Filter {
    Filter::must([condition(predicate)])
}

pub fn number(id: Option<PointId>) -> Option<u64> {
    match id?.point_id_options? {
        PointIdOptions::Num(number) => Some(number),
        PointIdOptions::Uuid(_) => None,
    }
}

fn stamped_from(stamp: i64) -> Condition {
    Condition::range(STAMP, Range { gte: Some(stamp as f64), ..Range::default() })
}

fn condition(predicate: &Predicate) -> Condition {
    match predicate {
        Predicate::AnyTag(tags) if tags.is_empty() => Condition::has_id(Vec::<u64>::new()),
        Predicate::AnyTag(tags) => Condition::matches(TAGS, tags.clone()),
        Predicate::Within { scale, from, to } => {
            let edges = |bound: &Bound<f64>| match *bound {
                Bound::Included(value) => (Some(value), None),
                Bound::Excluded(value) => (None, Some(value)),
                Bound::Unbounded => (None, None),
            };
            let ((gte, gt), (lte, lt)) = (edges(from), edges(to));
            Condition::range(scale, Range { lt, gt, gte, lte })
        }
        Predicate::Not(inner) => Filter::must_not([condition(inner)]).into(),
        Predicate::All(predicates) => Filter::must(predicates.iter().map(condition)).into(),
        Predicate::Any(predicates) => Filter::should(predicates.iter().map(condition)).into(),
    }
}
