//! A document that comes with a question, is read for that turn, and is never stored.

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lorebase_catalog::Metadata;
use lorebase_common::config::{Profile, Secret};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Result};
use lorebase_document::{Block, Chunk, ChunkOptions};
use lorebase_search::{Hit, Searcher};
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use crate::judge::{self, Judge};
use crate::source::Source;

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
struct Gathered {
    blocks: Vec<Block>,
    weight: usize,
}

#[async_trait]
impl lorebase_sandbox::Listener for Gathered {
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

/// The passages that best fit the question, best first.
pub async fn sources(
    attachment: Attachment,
    searcher: &Searcher,
    profile: &Profile,
    question: &str,
    judge: &Judge,
) -> Result<Vec<Source>> {
    let name = attachment.name.clone();
    let (title, chunks) = read(attachment, searcher, profile).await?;
    let shares = judge::shares(question, chunks.iter().map(Chunk::embedded_text).collect()).await;
    let mut candidates: Vec<_> = shares.into_iter().zip(chunks.into_iter().enumerate()).collect();
    candidates.sort_by(|one, other| other.0.total_cmp(&one.0));
    candidates.truncate(CANDIDATES);
    let logits = judge
        .logits(question, candidates.iter().map(|(_, (_, chunk))| chunk.embedded_text()).collect())
        .await;
    let source = |((_, (number, chunk)), logit): ((f32, (usize, Chunk)), f32)| {
        let hit = Hit {
            document_id: name.clone(),
            version: None,
            chunk_id: format!("attached-{number}"),
            title: title.clone().unwrap_or_else(|| name.clone()),
            text: chunk.text,
            heading: chunk.heading,
            place: chunk.span.into(),
            metadata: Metadata::default(),
            score: lorebase_search::blend::sigmoid(logit),
            also_in: Vec::new(),
            explain: None,
        };
        Source::new(None, hit, format!("{}\n", chunk.context), None)
    };
    let mut sources: Vec<_> = candidates.into_iter().zip(logits).map(source).collect();
    sources.sort_by(|one, other| other.hit.score.total_cmp(&one.hit.score));
    Ok(sources)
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
    let input = lorebase_sandbox::Input::File(settings.reading(name, password));
    let mut gathered = Gathered::default();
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
