//! Correcting and hiding chunks.

use std::time::Duration;

use lorebase_catalog::{
    Action, ChunkId, Correction, Document, DocumentId, NewCorrection, Passage, draft_patches,
};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use crate::service::{Level, Paging, Session};

const MAX_TEXT_CHARS: usize = 20_000;
/// A document's text is held whole while a chunk is looked for in it.
const MAX_DOCUMENT_BYTES: i64 = 64_000_000;
const PATIENCE: Duration = Duration::from_secs(60);

static DRAFTING: Semaphore = Semaphore::const_new(1);

/// One of the two.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChunkEdit {
    /// All of the chunk, as it should read.
    #[schema(min_length = 1, max_length = 20000)]
    text: Option<String>,
    /// True leaves it out of every search and answer.
    hidden: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct CorrectionPage {
    corrections: Vec<Correction>,
    next_cursor: Option<String>,
}

impl Session {
    /// Returns once the document has been cut again, or after a minute.
    pub async fn correct(
        &self,
        base: &str,
        id: &str,
        chunk: &str,
        edit: ChunkEdit,
    ) -> Result<Correction> {
        let (base, catalog) = (self.open(base, Level::Write).await?, &self.0.catalog);
        let document = catalog.document_within(&base, id, self.scope(&base)).await?;
        let new_text = edit.into_text()?;
        if document.metadata.curated {
            return Err(
                Code::InvalidRequest.because("this is a curated answer; change it under …/curated")
            );
        }
        let ids = Vec::from_iter(chunk.parse().ok().map(ChunkId));
        let passage = catalog.passages(base.generation.id, &ids).await?.pop();
        let passage = passage
            .filter(|passage| passage.document_row == document.row_id)
            .ok_or_else(no_chunk)?;
        let new = self.draft(&document, passage, new_text).await?;
        let deed =
            self.deed(Action::Correct).in_base(&base).on(id).with("hidden", new.new_text.is_none());
        let made = deed.by(catalog.add_correction(base.id, id, &new, self.scope(&base))).await?;
        self.wait_until_cut(document.row_id).await;
        catalog
            .corrections(base.id, Some(id), None, (made - 1, 1))
            .await?
            .pop()
            .ok_or_else(no_chunk)
    }

    pub async fn corrections(
        &self,
        base: &str,
        document: Option<&str>,
        paging: Paging,
    ) -> Result<CorrectionPage> {
        let base = self.open(base, Level::Write).await?;
        let mut corrections = self
            .0
            .catalog
            .corrections(base.id, document, self.scope(&base), paging.window()?)
            .await?;
        let next_cursor = paging.cut(&mut corrections, |correction| correction.id);
        if self.scope(&base).is_some() && base.has_readers {
            corrections.iter_mut().for_each(Correction::without_earlier_text);
        }
        Ok(CorrectionPage { corrections, next_cursor })
    }

    pub async fn undo_correction(&self, base: &str, id: &str) -> Result<()> {
        let base = self.open(base, Level::Write).await?;
        let delete = self.0.catalog.delete_correction(
            base.id,
            id.parse().unwrap_or_default(),
            self.scope(&base),
        );
        let document = self.deed(Action::UndoCorrection).in_base(&base).on(id).by(delete).await?;
        self.wait_until_cut(document).await;
        Ok(())
    }

    async fn draft(
        &self,
        document: &Document,
        passage: Passage,
        new_text: Option<String>,
    ) -> Result<NewCorrection> {
        let (catalog, file) = (&self.0.catalog, document.file(Some(passage.version))?);
        let turn = DRAFTING.acquire().await;
        if catalog.size_of_blocks(file.version_id).await? > MAX_DOCUMENT_BYTES {
            return Err(Code::TooLarge
                .because("this document is too long to correct here; upload a corrected file"));
        }
        let (mut blocks, mut corrector) =
            (catalog.blocks(file.version_id).await?, catalog.corrector(document.row_id).await?);
        // Short posted text is split each time, and has no stored blocks.
        let posted = match blocks.is_empty() {
            true => Some(catalog.file(file.version_id, file.size).await?),
            false => None,
        };
        let draft = move || {
            let _turn = turn;
            if let Some(bytes) = posted {
                blocks.extend(
                    lorebase_ingest::extract_text(&String::from_utf8_lossy(&bytes))
                        .map_err(Error::internal)?,
                );
            }
            let chunk = passage.chunk;
            let patches = draft_patches(
                &corrector.correct(blocks),
                &chunk.text,
                &chunk.span,
                new_text.as_deref(),
            )?;
            Ok(NewCorrection { version: passage.version, old_text: chunk.text, new_text, patches })
        };
        cpu::run(Urgency::Question, draft).await?
    }

    async fn wait_until_cut(&self, document: DocumentId) {
        self.0.worker.notify_queue_changed();
        let _ = tokio::time::timeout(PATIENCE, self.0.worker.wait_for(&[document])).await;
    }
}

impl ChunkEdit {
    /// `None` to hide it.
    fn into_text(self) -> Result<Option<String>> {
        match (self.text, self.hidden.unwrap_or(false)) {
            (None, true) => Ok(None),
            (Some(text), false) if !text.trim().is_empty() && text.chars().count() <= MAX_TEXT_CHARS => Ok(Some(text)),
            _ => Err(Code::InvalidRequest.because(format!(
                "send either `text`, of 1 to {MAX_TEXT_CHARS} characters, or `hidden: true`; to undo one, delete the correction"
            ))),
        }
    }
}

fn no_chunk() -> Error {
    Code::ChunkNotFound.because(
        "the document has no such chunk; ids change whenever it is cut again, so list them anew",
    )
}
