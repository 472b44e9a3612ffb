//! A base's documents or chunks as JSON Lines.

use bytes::Bytes;
use futures::Stream;
use lorebase_catalog::{
    Action, Base, Document, DocumentChunks, Metadata, Position, Selection, StoredChunk,
};
use lorebase_common::error::{Code, Error, Result};
use lorebase_document::{Block, Content};
use lorebase_search::Place;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use utoipa::ToSchema;

use super::{Sink, admit, download};
use crate::service::{Level, Session};

/// Each holds one document's text in memory.
static EXPORTS: Semaphore = Semaphore::const_new(4);
const DOCUMENTS_IN_A_PAGE: i64 = 100;
/// Each chunk's line repeats its document's metadata.
const CHUNKS_IN_A_PIECE: usize = 256;

#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Exported {
    #[default]
    Documents,
    Chunks,
}

#[derive(Serialize)]
struct DocumentLine {
    #[serde(flatten)]
    document: Document,
    text: Option<String>,
}

#[derive(Serialize)]
struct ChunkLine {
    document_id: String,
    version: i64,
    chunk_id: String,
    title: String,
    text: String,
    heading: Vec<String>,
    #[serde(flatten)]
    place: Place,
    metadata: Metadata,
}

impl Session {
    /// It holds no snapshot, so that a slow reader costs others nothing: each document is read when its turn comes.
    pub async fn export(
        &self,
        base: &str,
        what: Exported,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        let (base, session) = (self.open(base, Level::Read).await?, self.clone());
        let permit = admit(&EXPORTS, "exports")?;
        self.deed(Action::Export).in_base(&base).on("documents").note().await;
        Ok(download(permit, move |sink| session.send_lines(base, what, sink)))
    }

    async fn send_lines(self, base: Base, what: Exported, sink: Sink) -> Result<()> {
        let mut all = Selection { scope: self.scope(&base), ..Selection::default() };
        loop {
            let mut documents =
                self.0.catalog.documents(&base, all.clone(), DOCUMENTS_IN_A_PAGE).await?;
            let Some(last) = documents.last() else { break };
            all.from = Position::After(last.row_id);
            self.name_editions(&base, &mut documents).await?;
            for document in documents {
                match what {
                    Exported::Documents => self.send_document(document, &sink).await?,
                    Exported::Chunks => self.send_chunks(&base, document, &sink).await?,
                }
            }
        }
        // The export of a base that was deleted midway must not pass for whole.
        self.0.catalog.last_change(base.id).await.map(drop)
    }

    async fn send_document(&self, document: Document, sink: &Sink) -> Result<()> {
        let catalog = &self.0.catalog;
        let (posted, parts) = match document.file_name {
            Some(_) => (None, catalog.text_if_read(document.version_id, plain_text).await?),
            None => match catalog.file(document.version_id, document.size).await {
                Err(gone) if gone.code == Code::DocumentNotFound => (None, None),
                bytes => (Some(bytes?), None),
            },
        };
        let line = move || {
            let posted = posted.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            json_lines(&[DocumentLine {
                document,
                text: posted.or(parts.map(|parts| parts.join("\n"))),
            }])
        };
        sink.clone().send(spawn_blocking(line).await??).await
    }

    async fn send_chunks(&self, base: &Base, document: Document, sink: &Sink) -> Result<()> {
        let found = self.0.catalog.document_chunks(document.row_id).await?;
        // An older upload may be the one that answers, with other metadata.
        let found =
            found.filter(|found| self.clearance().sees(base.id, &document.id, &found.metadata));
        let Some(DocumentChunks { version, title, metadata, chunks, .. }) = found else {
            return Ok(());
        };
        let mut chunks = chunks.into_iter();
        while chunks.len() > 0 {
            let line = |chunk: StoredChunk| ChunkLine {
                document_id: document.id.clone(),
                version,
                chunk_id: chunk.id.0.to_string(),
                title: title.clone(),
                text: chunk.text,
                heading: chunk.heading,
                place: chunk.span.into(),
                metadata: metadata.all.clone(),
            };
            let lines: Vec<_> = chunks.by_ref().take(CHUNKS_IN_A_PIECE).map(line).collect();
            sink.clone().send(spawn_blocking(move || json_lines(&lines)).await??).await?;
        }
        Ok(())
    }
}

fn json_lines(lines: &[impl Serialize]) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for line in lines {
        serde_json::to_writer(&mut text, line).map_err(Error::internal)?;
        text.push(b'\n');
    }
    Ok(text)
}

/// A line for each block, with tabs between a row's cells.
fn plain_text(blocks: Vec<Block>) -> String {
    let line = |block: Block| match block.content {
        Content::Heading { text, .. }
        | Content::Paragraph { text }
        | Content::ListItem { text }
        | Content::Code { text } => text,
        Content::TableHeader { cells } | Content::TableRow { cells } => cells.join("\t"),
    };
    blocks.into_iter().map(line).collect::<Vec<_>>().join("\n")
}
