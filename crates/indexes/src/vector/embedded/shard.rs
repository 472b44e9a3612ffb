//! The engine's shard on disk: its settings, its payload indexes and its write-ahead log.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::num::NonZero;
use std::path::Path;

use lorebase_common::cpu;
use lorebase_common::error::{Error, Result};
use qdrant_edge::{
    CreateIndex, DEFAULT_VECTOR_NAME, Distance, EdgeConfig, EdgeOptimizersConfig, EdgeShard,
    EdgeVectorParams, FieldIndexOperations, HnswIndexConfig, PayloadFieldSchema, UpdateOperation,
    WalOptions,
};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::errors::vector_failed;
use crate::vector::payload::{DOCUMENT, MAX_INDEXED_SCALES, TAGS};

/// Below this many points, a scan is as quick as a graph.
pub const GRAPH_FROM_POINTS: usize = 10_000;
pub const POINTS_IN_A_SEGMENT: usize = 1_000_000;

/// Replaces whatever an unfinished attempt left in `folder`.
pub fn create(folder: &Path, dimension: usize) -> Result<EdgeShard> {
    remove(folder)?;
    fs_err::create_dir_all(folder)?;
    let kilobytes = |points: usize| points * dimension * size_of::<f32>() / 1024;
    // Vectors are of unit length, so their dot product is their cosine.
    let vectors = EdgeVectorParams {
        on_disk: Some(true),
        ..EdgeVectorParams::builder(dimension, Distance::Dot).build()
    };
    let config = EdgeConfig {
        vectors: [(DEFAULT_VECTOR_NAME.to_owned(), vectors)].into(),
        hnsw_config: HnswIndexConfig {
            full_scan_threshold: kilobytes(2 * GRAPH_FROM_POINTS).max(10),
            max_indexing_threads: cpu::cores().min(16),
            ..HnswIndexConfig::default()
        },
        quantization_config: Some(from_json(
            json!({ "scalar": { "type": "int8", "always_ram": false } }),
        )?),
        optimizers: EdgeOptimizersConfig {
            indexing_threshold: Some(kilobytes(GRAPH_FROM_POINTS).max(1)),
            max_segment_size: Some(kilobytes(POINTS_IN_A_SEGMENT)),
            ..EdgeOptimizersConfig::default()
        },
        wal_options: Some(WalOptions {
            segment_capacity: 4 << 20,
            segment_queue_len: 0,
            retain_closed: NonZero::<usize>::MIN,
        }),
        ..EdgeConfig::default()
    };
    let shard = EdgeShard::new(folder, config).map_err(vector_failed)?;
    // `enable_hnsw: false` spares the graph extra links for each value, which only tags need.
    create_index(
        &shard,
        DOCUMENT,
        json!({ "type": "integer", "lookup": true, "range": false, "enable_hnsw": false }),
    )?;
    create_index(&shard, TAGS, json!({ "type": "keyword" }))?;
    Ok(shard)
}

pub fn load(folder: &Path) -> Result<EdgeShard> {
    remove(&folder.join("temp_segments"))?;
    trim_log(folder)?;
    let has_segments = fs_err::read_dir(folder.join("segments"))?.next().is_some();
    if !has_segments {
        return Err(Error::internal("the vector index has lost its segments"));
    }
    EdgeShard::load(folder, None).map_err(vector_failed)
}

/// Whether the files that describe the shard can still be read. No write may be under way.
pub fn verify(shard: &EdgeShard) -> Result<()> {
    let mut segments = 0;
    for entry in WalkDir::new(shard.path()) {
        let path = entry.map_err(Error::internal)?.into_path();
        segments += usize::from(path.ends_with("segment.json"));
        if path.extension().is_some_and(|extension| extension == "json")
            && serde_json::from_slice::<Value>(&fs_err::read(&path)?).is_err()
        {
            return Err(Error::internal(format_args!("{} is damaged", path.display())));
        }
    }
    if segments < shard.info().segments_count {
        return Err(Error::internal("the vector index has lost a segment"));
    }
    Ok(())
}

pub fn indexed_scales(shard: &EdgeShard) -> Vec<String> {
    let fields = shard.info().payload_schema.into_keys().map(|field| field.to_string());
    fields.filter(|field| ![DOCUMENT, TAGS].contains(&field.as_str())).collect()
}

pub fn index_scales(
    shard: &EdgeShard,
    scales: BTreeSet<String>,
    indexed: &mut Vec<String>,
) -> Result<()> {
    for scale in scales {
        if indexed.len() < MAX_INDEXED_SCALES && !indexed.contains(&scale) {
            create_index(shard, &scale, json!({ "type": "float", "enable_hnsw": false }))?;
            indexed.push(scale);
        }
    }
    Ok(())
}

fn create_index(shard: &EdgeShard, field: &str, schema: Value) -> Result<()> {
    let field_schema = Some(from_json::<PayloadFieldSchema>(schema)?);
    let index = FieldIndexOperations::CreateIndex(CreateIndex {
        field_name: from_json(json!(field))?,
        field_schema,
    });
    shard.update(UpdateOperation::FieldIndexOperation(index)).map_err(vector_failed)
}

/// The engine never replays or trims its log, but numbers writes by it, and skips a write with an
/// old number. The newest closed part carries that count in its name, so all before it can go.
pub fn trim_log(folder: &Path) -> Result<()> {
    let mut closed = Vec::new();
    for entry in fs_err::read_dir(folder.join("wal"))? {
        let entry = entry?;
        let first_number = entry
            .file_name()
            .to_str()
            .and_then(|name| name.strip_prefix("closed-")?.parse::<u64>().ok());
        closed.extend(first_number.map(|number| (number, entry.path())));
    }
    closed.sort();
    closed.pop();
    Ok(closed.into_iter().try_for_each(|(_, part)| fs_err::remove_file(part))?)
}

fn remove(folder: &Path) -> Result<()> {
    match fs_err::remove_dir_all(folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

fn from_json<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(Error::internal)
}
