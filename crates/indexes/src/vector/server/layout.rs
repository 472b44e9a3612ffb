//! Making a collection and its payload indexes.

use std::collections::BTreeSet;

use lorebase_common::config::Quantisation;
use lorebase_common::error::Result;
use qdrant_client::qdrant::{
    BinaryQuantizationBuilder, CreateCollectionBuilder, CreateFieldIndexCollectionBuilder,
    Distance, FieldType, FloatIndexParamsBuilder, IntegerIndexParamsBuilder,
    ScalarQuantizationBuilder, StrictModeConfigBuilder, VectorParamsBuilder,
};

use super::marker::Marker;
use super::{Collection, Link};
use crate::vector::payload::{DOCUMENT, MAX_INDEXED_SCALES, TAGS};

impl Collection {
    /// Goes on from wherever an earlier attempt stopped.
    pub(super) async fn create(&self, dimension: u64) -> Result<Marker> {
        let (Link { qdrant, settings, .. }, name) = (&*self.link, self.name().await?);
        if !qdrant.call(qdrant.client.collection_exists(name)).await? {
            // Vectors are of unit length, so their dot product is their cosine.
            let vectors = VectorParamsBuilder::new(dimension, Distance::Dot)
                .on_disk(settings.quantisation != Quantisation::None);
            // Strict mode refuses a filter on a field with no index.
            let create = CreateCollectionBuilder::new(name)
                .vectors_config(vectors)
                .strict_mode_config(StrictModeConfigBuilder::default().enabled(false));
            let mut create = match settings.quantisation {
                Quantisation::Int8 => create
                    .quantization_config(ScalarQuantizationBuilder::default().always_ram(true)),
                Quantisation::Binary => {
                    create.quantization_config(BinaryQuantizationBuilder::new(true))
                }
                Quantisation::None => create,
            }
            .build();
            create.shard_number = settings.shards.map(u32::from);
            create.replication_factor = settings.replicas.map(u32::from);
            qdrant.call(qdrant.client.create_collection(create)).await?;
        }
        // Only tags need extra links in the graph for each of their values.
        let document = IntegerIndexParamsBuilder::new(true, false).enable_hnsw(false);
        for index in [
            CreateFieldIndexCollectionBuilder::new(name, DOCUMENT, FieldType::Integer)
                .field_index_params(document),
            CreateFieldIndexCollectionBuilder::new(name, TAGS, FieldType::Keyword),
        ] {
            qdrant.write(qdrant.client.create_field_index(index.wait(true))).await?;
        }
        self.put_first_marker().await
    }

    pub(super) async fn index_scales(&self, scales: BTreeSet<String>) -> Result<()> {
        if scales.is_empty() {
            return Ok(());
        }
        let (qdrant, name) = (&self.link.qdrant, self.name().await?);
        let info = qdrant.call(qdrant.client.collection_info(name)).await?;
        let indexed = info.result.unwrap_or_default().payload_schema;
        let room = (MAX_INDEXED_SCALES + [DOCUMENT, TAGS].len()).saturating_sub(indexed.len());
        let new: Vec<_> = scales.iter().filter(|scale| !indexed.contains_key(*scale)).collect();
        for scale in new.into_iter().take(room) {
            let index = CreateFieldIndexCollectionBuilder::new(name, scale, FieldType::Float)
                .field_index_params(FloatIndexParamsBuilder::new().enable_hnsw(false));
            qdrant.write(qdrant.client.create_field_index(index.wait(true))).await?;
        }
        Ok(())
    }
}
