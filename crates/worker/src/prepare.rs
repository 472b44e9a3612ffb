//! From a job to its chunks and their vectors.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use lorebase_catalog::{
    DocumentError, Job, Key, ModelIdentity, NewChunk, Progress, Rendition, Step,
};
use lorebase_common::error::{Code, Result};
use lorebase_common::metrics;
use lorebase_document::ChunkOptions;
use lorebase_models::EmbeddingModel;
use lorebase_search::check_model;

use super::Worker;
use super::cutting::{Cut, Cutting};
use super::read::Text;

/// How many chunks are embedded and stored at a time.
const SLICE: usize = 128;
const LEAST_CHUNK_TOKENS: usize = 32;

impl Worker {
    /// Stores all slices but the last, which is committed together with those of other jobs.
    pub(super) async fn prepare(&self, job: Job) -> Result<Rendition, DocumentError> {
        let started = Instant::now();
        let text = self.read(&job).await?;
        metrics::observe("parse", started.elapsed());
        let parts = match &text {
            Text::Stored(reading) => self.catalog.count_parts(job.version_id, reading).await?,
            Text::Posted(_) => 1,
        };
        if parts == 0 {
            return Ok(Rendition::new(job, ""));
        }
        let profile = self.settings.profile(&job.generation.profile)?;
        let model = self.models.embedder(&profile.embedding).await?;
        let max_tokens = job.generation.chunking.tokens.min(model.max_passage_tokens());
        if max_tokens < LEAST_CHUNK_TOKENS {
            return Err(Code::ModelUnavailable
                .because("the embedding model has no room for text after its prefix")
                .into());
        }
        let options = ChunkOptions {
            max_tokens,
            overlap_tokens: job.generation.chunking.overlap.min(max_tokens / 2),
        };
        let mut cutting = Cutting::new(&job, text, parts, options, model.clone());
        let (mut rendition, mut cuts, mut done) =
            (Rendition::new(job, model.fingerprint()), Vec::new(), 0);
        loop {
            while cuts.len() <= SLICE
                && let Some(more) = cutting.next(&self.catalog).await?
            {
                cuts.extend(more);
            }
            rendition.traits.clone_from(&cutting.traits);
            let slice = cuts.drain(..SLICE.min(cuts.len())).collect();
            let has_new_vectors = self.embed(&model, &mut rendition, slice).await?;
            if cuts.is_empty() {
                return Ok(rendition);
            }
            self.catalog.write_slice(&mut rendition, has_new_vectors).await?;
            done += SLICE as u32;
            let progress =
                Progress { step: Step::Embedding, done, total: cutting.estimate() as u32 };
            self.catalog.report_progress(&rendition.job, progress).await?;
        }
    }

    /// Makes these the pending chunks. Embeds only the texts that have no stored vector, and returns whether there were any.
    async fn embed(
        &self,
        model: &EmbeddingModel,
        rendition: &mut Rendition,
        cuts: Vec<Cut>,
    ) -> Result<bool> {
        let keys: Vec<Key> =
            cuts.iter().map(|cut| rendition.vector_key(&cut.embedded_text)).collect();
        let mut vectors: HashMap<Key, Vec<f32>> = self.catalog.stored_vectors(&keys).await?;
        let mut asked = HashSet::new();
        let missing = keys
            .iter()
            .zip(&cuts)
            .filter(|(key, _)| !vectors.contains_key(*key) && asked.insert(*key));
        let (new_keys, texts): (Vec<Key>, Vec<&str>) =
            missing.map(|(key, cut)| (key.clone(), &*cut.embedded_text)).unzip();
        let (generation, has_new_vectors) = (&rendition.job.generation, !texts.is_empty());
        if has_new_vectors {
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
        let new_chunk = |(cut, vector_key): (Cut, Key)| NewChunk {
            passage_key: rendition.passage_key(&cut.plain_text),
            vector: vectors[&vector_key].clone(),
            vector_key,
            chunk: cut.chunk,
        };
        rendition.pending = cuts.into_iter().zip(keys).map(new_chunk).collect();
        Ok(has_new_vectors)
    }
}
