//! From chunks to their vectors.

use std::collections::HashSet;
use std::time::Instant;

use lorebase_catalog::{
    DocumentError, Job, Key, ModelIdentity, Part, Progress, Rendition, Step, Unembedded,
};
use lorebase_common::error::Result;
use lorebase_common::metrics;
use lorebase_models::EmbeddingModel;
use lorebase_search::check_model;

use super::Worker;
use super::prepare::SLICE;

impl Worker {
    /// A job's second step: the vectors of the chunks that answer already, or else a whole rendition.
    pub(super) async fn complete(&self, job: Job) -> Result<Rendition, DocumentError> {
        let model = self.embedder_of(&job).await?;
        if let Some(mut rendition) =
            self.catalog.awaiting_vectors(&job, model.fingerprint()).await?
            && self.add_vectors(&model, &mut rendition).await?
        {
            return Ok(rendition);
        }
        self.prepare(job, Part::Whole).await
    }

    /// Stores all slices but the last. Returns false if the chunks were cut for another model.
    async fn add_vectors(&self, model: &EmbeddingModel, rendition: &mut Rendition) -> Result<bool> {
        let (mut done, total) = (0, rendition.written());
        loop {
            let chunks = self.catalog.unembedded(rendition, done, SLICE as i64).await?;
            if chunks.iter().any(|one| rendition.vector_key(&one.embedded_text) != one.vector_key) {
                return Ok(false);
            }
            done = chunks.get(SLICE - 1).map_or(total, |last| last.number + 1);
            let text = |chunk: Unembedded| (chunk.vector_key, chunk.embedded_text);
            let texts = chunks.into_iter().map(text).collect();
            let has_new_vectors = self.embed(model, rendition, texts).await?;
            if done == total {
                return Ok(true);
            }
            self.catalog.write_slice(rendition, has_new_vectors).await?;
            let progress =
                Progress { step: Step::Embedding, done: done as u32, total: total as u32 };
            self.catalog.report_progress(&rendition.job, progress).await?;
        }
    }

    /// Makes their vectors the pending ones. Embeds only the texts that have none stored, and returns whether there
    /// were any. A stored vector is written again, since its last chunk may go meanwhile.
    pub(super) async fn embed(
        &self,
        model: &EmbeddingModel,
        rendition: &mut Rendition,
        texts: Vec<(Key, String)>,
    ) -> Result<bool> {
        let keys: Vec<Key> = texts.iter().map(|(key, _)| key.clone()).collect();
        let Rendition { vectors, job: Job { generation, .. }, .. } = rendition;
        *vectors = self.catalog.stored_vectors(&keys).await?;
        let mut asked = HashSet::new();
        let missing =
            texts.iter().filter(|(key, _)| !vectors.contains_key(key) && asked.insert(key));
        let (new_keys, texts): (Vec<Key>, Vec<&str>) =
            missing.map(|(key, text)| (key.clone(), text.as_str())).unzip();
        // A generation learns its model from a call, even if a restored copy has stored every vector.
        if !texts.is_empty() || generation.model.is_none() {
            let started = Instant::now();
            let (embedded, seen) = model.identify_with_passages(&texts).await?;
            metrics::observe("embed_passages", started.elapsed());
            match generation.model {
                None => self.catalog.adopt_model(generation, &seen).await?,
                Some(_) => check_model(&self.catalog, generation, model, &seen).await?,
            }
            vectors.extend(new_keys.into_iter().zip(embedded));
        } else if let Some(vector) = vectors.values().next() {
            let (fingerprint, dimension) = (model.fingerprint().into(), vector.len());
            generation.check_model(&ModelIdentity {
                fingerprint,
                dimension,
                probes: Vec::new(),
            })?;
        }
        Ok(!texts.is_empty())
    }
}
