//! What a point says of its chunk, in either engine. It holds none of the chunk's text.

use std::collections::BTreeSet;

use lorebase_catalog::{ChunkId, DocumentId, Indexable, Source};
use serde_json::{Map, Value, json};

use crate::Entry;
use crate::facets::Facets;

pub const DOCUMENT: &str = "document";
pub const TAGS: &str = "tags";
/// Tells the points of a document's latest replacement from the others.
pub const STAMP: &str = "stamp";
/// Ranges on further keys still work, by reading each point's payload.
pub const MAX_INDEXED_SCALES: usize = 16;

/// Adds the scales of the payload's numbers and times to `scales`.
pub fn of(source: &Source, stamp: i64, scales: &mut BTreeSet<String>) -> Map<String, Value> {
    let Facets { tags, quantities } = Facets::of(&source.document_name, &source.metadata);
    let fields =
        [(DOCUMENT, json!(source.document_id)), (STAMP, json!(stamp)), (TAGS, json!(tags))];
    let mut payload = Map::from_iter(fields.map(|(name, value)| (name.to_owned(), value)));
    for (scale, value) in quantities {
        if let Value::Array(values) = payload.entry(&scale).or_insert(json!([])) {
            values.push(json!(value));
        }
        scales.insert(scale);
    }
    payload
}

/// A point as it is. The vector is empty if it was not read.
pub fn held(chunk_id: u64, payload: &Map<String, Value>, vector: &[f32]) -> Entry {
    let tags = payload.get(TAGS).and_then(Value::as_array).into_iter().flatten();
    Entry {
        chunk_id: ChunkId(chunk_id as i64),
        document_id: payload
            .get(DOCUMENT)
            .and_then(Value::as_i64)
            .map(DocumentId)
            .unwrap_or_default(),
        digest: Some(digest(tags.filter_map(Value::as_str), vector)),
    }
}

/// A chunk's point as it should be.
pub fn wanted(Indexable { chunk_id, source, vector, .. }: &Indexable) -> Entry {
    let tags = Facets::of(&source.document_name, &source.metadata).tags;
    Entry {
        chunk_id: *chunk_id,
        document_id: source.document_id,
        digest: Some(digest(tags.iter().map(String::as_str), vector)),
    }
}

fn digest<'a>(tags: impl Iterator<Item = &'a str>, vector: &[f32]) -> [u8; 7] {
    let mut hasher = blake3::Hasher::new();
    for tag in tags {
        hasher.update(tag.as_bytes());
    }
    let mut digest = [0; 7];
    hasher.update(bytemuck::cast_slice(vector)).finalize_xof().fill(&mut digest);
    digest
}
