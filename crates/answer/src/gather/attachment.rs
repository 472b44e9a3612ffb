//! A document that comes with a question, is read for that turn, and is never stored.

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lorebase_catalog::{ChunkId, Dating, Metadata, StoredChunk};
use lorebase_common::config::{Profile, Secret};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_document::{Block, Chunk, ChunkOptions, Names, Span};
use lorebase_search::{Currency, Hit, Searcher};
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use super::choose::quote_best;
use super::{Candidate, Finding, Gatherer};
use crate::judge::{self, Judge};
use crate::source::Source;
use crate::understand::Intent;

/// The reranker reads this many chunks: those that share most words with the question.
const CANDIDATES: usize = 20;
const MAX_CHUNKS: usize = 5_000;
/// Its blocks are held in memory. No text of `MAX_CHUNKS` chunks weighs this much, unless its blocks are tiny.
const MAX_WEIGHT: usize = 12_000_000;

static PARSERS: Semaphore = Semaphore::const_new(2);

/// A file that is read for this question only.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Attachment {
    /// The file's name, which citations give as `document_id`.
    name: String,
    /// The file's bytes.
    base64: String,
    #[schema(value_type = Option<String>)]
    password: Option<Secret>,
}

#[derive(Default)]
struct Collected {
    blocks: Vec<Block>,
    weight: usize,
}

#[async_trait]
impl lorebase_sandbox::Listener for Collected {
    async fn progress(&mut self, _: u32, _: u32) -> Result<()> {
        Ok(())
    }

    async fn blocks(&mut self, mut blocks: Vec<Block>) -> Result<()> {
        self.weight += blocks.iter().map(Block::weight).sum::<usize>();
        self.blocks.append(&mut blocks);
        if self.weight > MAX_WEIGHT {
            return Err(Code::TooLarge.because("it is too long; upload it to a base"));
        }
        Ok(())
    }

    async fn member(&mut self, _: String, _: Vec<u8>) -> Result<()> {
        Err(Code::InvalidRequest.because("it is an archive; upload it to a base"))
    }
}

/// An attachment that has been read.
pub struct Attached {
    /// Its first chunk, as a source that the others can be made from.
    first: Source,
    chunks: Vec<StoredChunk>,
}

impl Attachment {
    /// `None` if it has no text.
    pub async fn read(self, searcher: &Searcher, profile: &Profile) -> Result<Option<Attached>> {
        let name = self.name.clone();
        let (title, chunks) = read(self, searcher, profile).await?;
        let stored = |(number, chunk): (i64, Chunk)| StoredChunk {
            id: ChunkId(number),
            number,
            text: chunk.text,
            heading: chunk.heading,
            span: chunk.span,
        };
        let chunks: Vec<_> = (0..).zip(chunks).map(stored).collect();
        let names = Names { id: &name, file_name: Some(&name), title: title.as_deref() };
        let dating = Dating { date: names.date(), edition: names.edition(), ..Dating::default() };
        let hit = Hit {
            document_id: name.clone(),
            version: None,
            chunk_id: String::new(),
            title: title.clone().unwrap_or_else(|| name.clone()),
            text: String::new(),
            heading: Vec::new(),
            place: Span::default().into(),
            metadata: Metadata::default(),
            document_row: Default::default(),
            curated: false,
            currency: Currency::new(&dating, None),
            score: 1.0,
            also_in: Vec::new(),
            explain: None,
        };
        let first = Source::new(None, hit, format!("{}\n", names.label(None)), None);
        Ok((!chunks.is_empty()).then_some(Attached { first, chunks }))
    }
}

impl Gatherer<'_> {
    /// The caller brought it for this question, so its best passage always has a place.
    pub(super) async fn with_attachment(
        &self,
        Attached { first, chunks }: Attached,
        candidates: &[Candidate],
        judge: &Judge,
    ) -> Result<Finding> {
        let mut finding = match self.understood.intent {
            Intent::Summary => self.cover(first, chunks).await?,
            _ => {
                let sought = &self.understood.sought;
                let mut own =
                    best_passages(sought.whole(), &first, &chunks, judge).await.into_iter();
                let best = own.next();
                let found = candidates
                    .iter()
                    .filter(|one| one.logit >= self.shelves[one.shelf].profile.refuse_below);
                let mut sources: Vec<_> = own.chain(found.map(|one| one.source.clone())).collect();
                sources.sort_by(|one, other| other.hit.score.total_cmp(&one.hit.score));
                sources.splice(..0, best);
                let mut spare = sources.split_off(self.question.top_k.min(sources.len()));
                spare.truncate(self.spare_count());
                quote_best(sought, &mut sources, judge).await;
                Finding { sources, spare, ..Finding::default() }
            }
        };
        for source in finding
            .sources
            .iter_mut()
            .chain(&mut finding.spare)
            .filter(|source| source.base.is_none())
        {
            source.hit.chunk_id.insert_str(0, "attached-");
        }
        Ok(Finding { is_certain: true, ..finding })
    }
}

/// Best first.
async fn best_passages(
    question: &str,
    first: &Source,
    chunks: &[StoredChunk],
    judge: &Judge,
) -> Vec<Source> {
    let texts = |sources: &[Source]| {
        sources.iter().map(|source| source.in_context(&source.hit.text)).collect()
    };
    let by_score = |sources: &mut Vec<Source>, scores: Vec<f32>| {
        sources.iter_mut().zip(scores).for_each(|(source, score)| source.hit.score = score);
        sources.sort_by(|one, other| other.hit.score.total_cmp(&one.hit.score));
        sources.truncate(CANDIDATES);
    };
    let mut sources: Vec<_> = chunks.chunks(1).map(|chunk| first.with_chunks(chunk)).collect();
    let shares = judge::shares(question, texts(&sources)).await;
    by_score(&mut sources, shares);
    let logits = judge.logits(question, texts(&sources)).await;
    by_score(&mut sources, logits.into_iter().map(lorebase_search::blend::sigmoid).collect());
    sources
}

async fn read(
    Attachment { name, base64, password }: Attachment,
    searcher: &Searcher,
    profile: &Profile,
) -> Result<(Option<String>, Vec<Chunk>)> {
    let Searcher { settings, models, .. } = searcher;
    let _turn = PARSERS.acquire().await;
    let bytes = cpu::run(Urgency::Question, move || {
        STANDARD.decode(base64.split_whitespace().collect::<String>())
    })
    .await?;
    let bytes =
        bytes.map_err(|_| Code::InvalidRequest.because("`document.base64` is not Base64"))?;
    let mut options = settings.reading(name, password);
    options.skips_figures = true;
    let input = lorebase_sandbox::Input::File(options);
    let mut gathered = Collected::default();
    let mut extracted =
        lorebase_sandbox::parse(bytes, input, &settings.limits, models, &mut gathered)
            .await
            .map_err(|error| {
                Code::UnreadableDocument.because(format!(
                    "the question's `document` was not read ({}): {}",
                    error.code, error.message
                ))
            })?;
    extracted.blocks.splice(..0, gathered.blocks);
    let (model, title) = (models.embedder(&profile.embedding).await?, extracted.title.clone());
    let options = ChunkOptions { max_tokens: profile.chunk_tokens, overlap_tokens: 0 };
    let cut = move || {
        lorebase_document::chunk(&extracted.blocks, extracted.title.as_deref(), &options, &|text| {
            model.count_tokens(text)
        })
    };
    let chunks = cpu::run(Urgency::Background, cut).await?;
    if chunks.len() > MAX_CHUNKS {
        return Err(Code::TooLarge.because(format!(
            "the question's `document` has over {MAX_CHUNKS} chunks; upload it to a base"
        )));
    }
    Ok((title, chunks))
}
