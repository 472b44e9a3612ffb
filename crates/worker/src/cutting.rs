//! From a document's text to its chunks, a window at a time, so that its length costs no memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebase_catalog::{Catalog, Corrector, Job, StoredReading, Traits};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_common::metrics;
use lorebase_document::{
    Block, Chunk, ChunkOptions, Chunker, Date, FigureName, Names, opening_date,
};
use lorebase_models::EmbeddingModel;
use lorebase_search::plain_text;

use super::read::Text;

const POSTED_BLOCKS_AT_ONCE: usize = 4_000;

/// A chunk with the text that is embedded, and the text by which copies are known.
pub(super) struct Cut {
    pub chunk: Chunk,
    pub embedded_text: String,
    pub plain_text: String,
}

pub(super) struct Cutting {
    /// `None` once all is cut.
    state: Option<Box<State>>,
    /// Of the text that has been cut.
    pub traits: Traits,
    /// Those of the reading, once a chunk has named one.
    figures: Option<Vec<FigureName>>,
    chunks: usize,
    time: Duration,
}

/// What goes to the CPU's threads and back.
struct State {
    text: Text,
    corrector: Corrector,
    chunker: Chunker,
    /// Until the first blocks have come, which may give its date.
    unlabelled: Option<Unlabelled>,
    traits: Traits,
    model: Arc<EmbeddingModel>,
    /// Of stored text.
    parts: i64,
    parts_read: i64,
    wants_blocks: bool,
    has_all_blocks: bool,
}

struct Unlabelled {
    id: String,
    file_name: Option<String>,
    title: Option<String>,
}

impl Cutting {
    /// Stored text has `parts` parts.
    pub fn new(
        job: &Job,
        text: Text,
        parts: i64,
        corrector: Corrector,
        options: ChunkOptions,
        model: Arc<EmbeddingModel>,
    ) -> Self {
        let own_title = match &text {
            Text::Stored(reading) => reading.title.clone(),
            Text::Posted(_) => None,
        };
        let (id, file_name) = (job.document_name.clone(), job.file_name.clone());
        let state = State {
            text,
            corrector,
            chunker: Chunker::new(None, options),
            unlabelled: Some(Unlabelled { id, file_name, title: job.title.clone().or(own_title) }),
            traits: Traits::default(),
            model,
            parts,
            parts_read: 0,
            wants_blocks: true,
            has_all_blocks: false,
        };
        Self {
            state: Some(Box::new(state)),
            traits: Traits::default(),
            figures: None,
            chunks: 0,
            time: Duration::ZERO,
        }
    }

    /// The next chunks, which may be none. `None` at the end.
    pub async fn next(&mut self, catalog: &Catalog, job: &Job) -> Result<Option<Vec<Cut>>> {
        let Some(mut state) = self.state.take() else { return Ok(None) };
        let mut stored = Vec::new();
        if let (Text::Stored(reading), true) = (&state.text, state.wants_blocks) {
            stored = catalog.blocks_of_part(job.version_id, reading, state.parts_read).await?;
            state.parts_read += 1;
        }
        let started = Instant::now();
        let (mut cuts, state) =
            cpu::run(Urgency::Background, move || (state.cut(stored), state)).await?;
        self.time += started.elapsed();
        self.chunks += cuts.len();
        if let Text::Stored(reading) = &state.text {
            self.name_figures(&mut cuts, reading, catalog, job).await?;
        }
        self.traits.clone_from(&state.traits);
        if state.has_all_blocks && state.chunker.is_empty() {
            metrics::observe("chunk", self.time);
            catalog.note_lost_corrections(job, &state.corrector).await?;
        } else {
            self.state = Some(state);
        }
        Ok(Some(cuts))
    }

    /// Adds each figure's id and caption, so that a hit has them with its chunk.
    async fn name_figures(
        &mut self,
        cuts: &mut [Cut],
        reading: &StoredReading,
        catalog: &Catalog,
        job: &Job,
    ) -> Result<()> {
        for cut in cuts.iter_mut().filter(|cut| !cut.chunk.span.figures.is_empty()) {
            let kept = match &mut self.figures {
                Some(kept) => kept,
                unread => unread.insert(catalog.figure_names(job.version_id, reading).await?),
            };
            let named = &mut cut.chunk.span.figures;
            let is_named = |one: &&FigureName| named.iter().any(|name| name.number == one.number);
            *named = kept.iter().filter(is_named).cloned().collect();
        }
        Ok(())
    }

    /// How many chunks there are in all. Until the end, it follows from how much of the text has been cut.
    pub fn estimate(&self) -> usize {
        let share =
            self.state.as_ref().map_or(1.0, |state| state.share_read() * state.chunker.share_cut());
        self.chunks.max((self.chunks as f64 / share) as usize)
    }
}

impl State {
    fn cut(&mut self, stored: Vec<Block>) -> Vec<Cut> {
        if self.wants_blocks {
            let blocks = match &mut self.text {
                Text::Posted(text) => text.take(POSTED_BLOCKS_AT_ONCE).collect(),
                Text::Stored(_) => stored,
            };
            self.has_all_blocks = match self.text {
                Text::Posted(_) => blocks.len() < POSTED_BLOCKS_AT_ONCE,
                Text::Stored(_) => self.parts_read == self.parts,
            };
            let blocks = self.corrector.correct(blocks);
            if let Some(Unlabelled { id, file_name, title }) = self.unlabelled.take() {
                let names =
                    Names { id: &id, file_name: file_name.as_deref(), title: title.as_deref() };
                let stated = opening_date(&blocks);
                // A folder's date stays out, so that a file that is moved finds its vectors.
                self.chunker.set_title(names.label(stated));
                (self.traits.date, self.traits.family) =
                    (Date::most_exact([names.date(), stated]), names.family());
            }
            self.chunker.push(blocks);
            if self.has_all_blocks {
                self.chunker.end();
            }
        }
        let chunks = self.chunker.next_chunks(&|text| self.model.count_tokens(text));
        self.wants_blocks = chunks.is_none() && !self.has_all_blocks;
        chunks.iter().flatten().for_each(|chunk| self.traits.sketch.add(&chunk.text));
        let cut = |chunk: Chunk| Cut {
            embedded_text: chunk.embedded_text(),
            plain_text: plain_text(&chunk.heading, &chunk.text),
            chunk,
        };
        chunks.into_iter().flatten().map(cut).collect()
    }

    fn share_read(&self) -> f64 {
        match &self.text {
            Text::Posted(text) => text.share_read(),
            Text::Stored(_) => self.parts_read as f64 / self.parts as f64,
        }
    }
}
