//! From a job to its chunks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use lorebase_catalog::{DocumentError, Job, NewChunk, Part, Progress, Rendition, Step};
use lorebase_common::cpu::{self, Precedence};
use lorebase_common::error::{Code, Result};
use lorebase_common::metrics;
use lorebase_document::ChunkOptions;
use lorebase_models::EmbeddingModel;

use super::Worker;
use super::cutting::{Cut, Cutting};
use super::read::Text;

/// How many chunks are embedded and stored at a time.
pub(super) const SLICE: usize = 128;
const LEAST_CHUNK_TOKENS: usize = 32;

impl Worker {
    /// A job's first step, which passes all embedding.
    pub(super) async fn read_ahead(&self, job: Job) -> Result<Rendition, DocumentError> {
        let part = if job.replaced_chunks.is_some() { Part::Reading } else { Part::Text };
        cpu::in_line(Precedence::First, self.prepare(job, part)).await.0
    }

    pub(super) async fn prepare(&self, job: Job, part: Part) -> Result<Rendition, DocumentError> {
        self.prepare_counting(job, part, &AtomicU64::default()).await
    }

    /// Stores all slices but the last, which is committed together with those of other jobs. Adds each slice's chunks to `done`.
    pub(super) async fn prepare_counting(
        &self,
        job: Job,
        part: Part,
        done: &AtomicU64,
    ) -> Result<Rendition, DocumentError> {
        let started = Instant::now();
        let text = self.read(&job).await?;
        if part != Part::Whole {
            metrics::observe("parse", started.elapsed());
        }
        let parts = match &text {
            Text::Stored(reading) => self.catalog.count_parts(job.version_id, reading).await?,
            Text::Posted(_) => 1,
        };
        if parts == 0 {
            return Ok(Rendition::new(job, Part::Whole, ""));
        }
        if part == Part::Reading {
            return Ok(Rendition::new(job, part, ""));
        }
        let model = self.embedder_of(&job).await?;
        let corrector = self.catalog.corrector(job.document_id).await?;
        let mut cutting =
            Cutting::new(&job, text, parts, corrector, options(&job, &model)?, model.clone());
        let (mut rendition, mut cuts) =
            (Rendition::new(job, part, model.fingerprint()), Vec::new());
        loop {
            while cuts.len() <= SLICE
                && let Some(more) = cutting.next(&self.catalog, &rendition.job).await?
            {
                cuts.extend(more);
            }
            rendition.traits.clone_from(&cutting.traits);
            let mut texts = Vec::new();
            for Cut { chunk, embedded_text, plain_text } in cuts.drain(..SLICE.min(cuts.len())) {
                let (vector_key, passage_key) =
                    (rendition.vector_key(&embedded_text), rendition.passage_key(&plain_text));
                texts.push((vector_key.clone(), embedded_text));
                rendition.pending.push(NewChunk { chunk, passage_key, vector_key });
            }
            let count = texts.len() as u64;
            let has_new_vectors =
                part == Part::Whole && self.embed(&model, &mut rendition, texts).await?;
            done.fetch_add(count, Ordering::Relaxed);
            if cuts.is_empty() {
                return Ok(rendition);
            }
            self.catalog.write_slice(&mut rendition, has_new_vectors).await?;
            if part == Part::Whole {
                let (done, total) = (rendition.written() as u32, cutting.estimate() as u32);
                let progress = Progress { step: Step::Embedding, done, total };
                self.catalog.report_progress(&rendition.job, progress).await?;
            }
        }
    }

    pub(super) async fn embedder_of(&self, job: &Job) -> Result<Arc<EmbeddingModel>> {
        self.models.embedder(&self.settings.profile(&job.generation.profile)?.embedding).await
    }
}

fn options(job: &Job, model: &EmbeddingModel) -> Result<ChunkOptions> {
    let max_tokens = job.generation.chunking.tokens.min(model.max_passage_tokens());
    if max_tokens < LEAST_CHUNK_TOKENS {
        return Err(Code::ModelUnavailable
            .because("the embedding model has no room for text after its prefix"));
    }
    Ok(ChunkOptions {
        max_tokens,
        overlap_tokens: job.generation.chunking.overlap.min(max_tokens / 2),
    })
}
