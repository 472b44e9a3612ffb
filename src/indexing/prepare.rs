//! From a job to its chunks and their vectors.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use lorebase_ingest::{Chunk, ChunkOptions};

use super::Indexer;
use crate::catalog::{DocumentError, Job, Key, NewChunk, Progress, Rendition, Step};
use crate::cpu::{self, Urgency};
use crate::error::{Code, Result};
use crate::metrics;
use crate::models::EmbeddingModel;
use crate::search::plain_text;

/// How many chunks are embedded and stored at a time.
const SLICE: usize = 128;
const LEAST_CHUNK_TOKENS: usize = 32;

/// A chunk with the text that is embedded, and the text by which copies are known.
struct Cut {
    chunk: Chunk,
    embedded_text: String,
    plain_text: String,
}

impl Indexer {
    /// Stores all slices but the last, which is committed together with those of other jobs.
    pub(super) async fn prepare(&self, job: Job) -> Result<Rendition, DocumentError> {
        let started = Instant::now();
        let (blocks, own_title) = self.read(&job).await?;
        metrics::observe("parse", started.elapsed());
        if blocks.is_empty() {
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
        let (title, tokenizer) = (job.title.clone().or(own_title), model.clone());
        let cut = move || {
            let chunks = lorebase_ingest::chunk(&blocks, title.as_deref(), &options, &|text| {
                tokenizer.count_tokens(text)
            });
            let cut = |chunk: Chunk| Cut {
                embedded_text: chunk.embedded_text(),
                plain_text: plain_text(&chunk.heading, &chunk.text),
                chunk,
            };
            chunks.into_iter().map(cut).collect::<Vec<_>>()
        };
        let started = Instant::now();
        let cuts = cpu::run(Urgency::Background, cut).await?;
        metrics::observe("chunk", started.elapsed());

        let (total, mut cuts) = (cuts.len(), cuts.into_iter());
        let mut rendition = Rendition::new(job, model.fingerprint());
        loop {
            rendition.pending =
                self.embed(&model, &rendition, cuts.by_ref().take(SLICE).collect()).await?;
            if cuts.len() == 0 {
                return Ok(rendition);
            }
            self.catalog.write_slice(&mut rendition).await?;
            let progress = Progress {
                step: Step::Embedding,
                done: (total - cuts.len()) as u32,
                total: total as u32,
            };
            self.catalog.report_progress(&rendition.job, progress).await?;
        }
    }

    /// Embeds only the texts that have no stored vector.
    async fn embed(
        &self,
        model: &EmbeddingModel,
        rendition: &Rendition,
        cuts: Vec<Cut>,
    ) -> Result<Vec<NewChunk>> {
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
        let started = Instant::now();
        let embedded = model.embed_passages(&texts).await?;
        if !texts.is_empty() {
            metrics::observe("embed_passages", started.elapsed());
        }
        if let Some(vector) = embedded.first().or(vectors.values().next()) {
            self.catalog
                .adopt_model(&rendition.job.generation, model.fingerprint(), vector.len())
                .await?;
        }
        vectors.extend(new_keys.into_iter().zip(embedded));
        let new_chunk = |(cut, vector_key): (Cut, Key)| NewChunk {
            passage_key: rendition.passage_key(&cut.plain_text),
            vector: vectors[&vector_key].clone(),
            vector_key,
            chunk: cut.chunk,
        };
        Ok(cuts.into_iter().zip(keys).map(new_chunk).collect())
    }
}
