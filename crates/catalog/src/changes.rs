//! The change log that the indexes follow, and the state that they read by it.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use lorebase_common::error::Result;
use lorebase_document::Names;
use sqlx::FromRow;

use super::columns::{Flag, Json};
use super::dating::dating_columns;
use super::sql::{LIST_LIMIT, query_with_list, row_as};
use super::vectors::decode_vector;
use super::{
    BaseId, Catalog, ChunkId, Dating, DocumentId, DocumentMetadata, GenerationId, RenditionId, Tx,
    missing,
};

const CHUNKS_IN_A_PAGE: i64 = 512;

/// The next entries of a base's log.
pub struct Changes {
    pub document_ids: Vec<DocumentId>,
    /// The number of each document's entry.
    pub numbers: Vec<i64>,
    /// And of its last entry that did more than add vectors.
    pub text_numbers: Vec<i64>,
    pub last: i64,
    /// Whether they reach the log's end.
    pub are_all: bool,
}

/// A chunk as an index needs it.
pub struct Indexable {
    pub chunk_id: ChunkId,
    pub source: Arc<Source>,
    /// Whether it opens its document.
    pub is_first: bool,
    pub heading: Vec<String>,
    pub text: String,
    /// Empty unless asked for.
    pub vector: Vec<f32>,
}

/// What the chunks of one rendition share.
#[derive(FromRow)]
pub struct Source {
    #[sqlx(rename = "id")]
    rendition_id: RenditionId,
    chunks: i64,
    #[sqlx(try_from = "Flag")]
    pub lacks_vectors: bool,
    pub document_id: DocumentId,
    #[sqlx(rename = "name")]
    pub document_name: String,
    title: Option<String>,
    file_name: Option<String>,
    #[sqlx(flatten)]
    pub metadata: DocumentMetadata,
    #[sqlx(flatten)]
    pub dating: Dating,
}

impl Source {
    pub fn names(&self) -> Names<'_> {
        Names {
            id: &self.document_name,
            file_name: self.file_name.as_deref(),
            title: self.title.as_deref(),
        }
    }

    /// The title and the file's name.
    pub fn titles(&self) -> impl Iterator<Item = &String> {
        self.title.iter().chain(&self.file_name)
    }
}

#[derive(FromRow)]
struct IndexableRow {
    id: ChunkId,
    rendition_id: RenditionId,
    number: i64,
    heading: Json<Vec<String>>,
    text: String,
    vector: Option<Vec<u8>>,
}

/// The chunks that one query reads: those of some renditions, from the same number on.
struct Page {
    first: i64,
    chunks: i64,
    /// By rendition.
    sources: BTreeMap<RenditionId, Arc<Source>>,
}

impl Catalog {
    pub async fn last_change(&self, base_id: BaseId) -> Result<i64> {
        let select =
            sqlx::query_scalar("SELECT last_change FROM bases WHERE id = $1").bind(base_id);
        select.fetch_optional(&self.readers).await?.ok_or_else(missing::base)
    }

    pub async fn changes_after(&self, base_id: BaseId, position: i64) -> Result<Changes> {
        let entries: Vec<(i64, DocumentId, i64)> = sqlx::query_as(
            "SELECT number, document_id, COALESCE(text_number, number) FROM changes
            WHERE base_id = $1 AND number > $2 ORDER BY number LIMIT $3",
        )
        .bind(base_id)
        .bind(position)
        .bind(LIST_LIMIT as i64)
        .fetch_all(&self.readers)
        .await?;
        Ok(Changes {
            last: entries.last().map_or(position, |entry| entry.0),
            are_all: entries.len() < LIST_LIMIT,
            numbers: entries.iter().map(|entry| entry.0).collect(),
            text_numbers: entries.iter().map(|entry| entry.2).collect(),
            document_ids: entries.into_iter().map(|entry| entry.1).collect(),
        })
    }

    /// The staged and live chunks of those documents that are switched on, a page at a time.
    pub async fn indexable(
        &self,
        generation_id: GenerationId,
        document_ids: &[DocumentId],
        with_vectors: bool,
    ) -> Result<impl Stream<Item = Result<Vec<Indexable>>> + Send + use<>> {
        let sql = concat!("SELECT ", dating_columns!(), ", r.id, r.chunks, r.lacks_vectors, r.document_id, d.name, v.metadata, v.file_name,
                COALESCE(e.own_metadata, v.own_metadata) AS own_metadata,
                COALESCE(v.title, CASE WHEN e.reading IS NULL THEN v.own_title ELSE e.own_title END) AS title
            FROM documents d CROSS JOIN renditions r JOIN versions v ON v.id = r.version_id
            LEFT JOIN other_readings e ON e.generation_id = r.generation_id AND e.version_id = v.id AND e.is_whole = 1
            WHERE d.id IN ({list}) AND r.document_id = d.id AND r.generation_id = $1 AND r.state <> 'writing'
                AND d.is_enabled = 1");
        let mut pages = Vec::new();
        for ids in document_ids.chunks(LIST_LIMIT) {
            let select = query_with_list(sql, &[generation_id.0], ids).try_map(row_as::<Source>);
            for source in select.fetch_all(&self.readers).await? {
                if !(with_vectors && source.lacks_vectors) {
                    paginate(&mut pages, &Arc::new(source));
                }
            }
        }
        let catalog = self.clone();
        let read = move |page| {
            let catalog = catalog.clone();
            async move { catalog.indexable_page(page, with_vectors).await }
        };
        Ok(stream::iter(pages).then(read).try_filter(|chunks| future::ready(!chunks.is_empty())))
    }

    async fn indexable_page(&self, page: Page, with_vectors: bool) -> Result<Vec<Indexable>> {
        let sql = if with_vectors {
            "SELECT c.id, c.rendition_id, c.number, '[]' AS heading, '' AS text, v.vector FROM chunks c JOIN vectors v ON v.key = c.vector_key
            WHERE c.rendition_id IN ({list}) AND c.number >= $1 AND c.number < $2"
        } else {
            "SELECT id, rendition_id, number, heading, text, CAST(NULL AS BYTEA) AS vector FROM chunks
            WHERE rendition_id IN ({list}) AND number >= $1 AND number < $2"
        };
        let renditions: Vec<_> = page.sources.keys().copied().collect();
        let select =
            query_with_list(sql, &[page.first, page.first + CHUNKS_IN_A_PAGE], &renditions);
        let read = |row: IndexableRow| Indexable {
            chunk_id: row.id,
            source: page.sources[&row.rendition_id].clone(),
            is_first: row.number == 0,
            heading: row.heading.0,
            text: row.text,
            vector: decode_vector(&row.vector.unwrap_or_default()),
        };
        Ok(select.try_map(row_as).fetch_all(&self.readers).await?.into_iter().map(read).collect())
    }
}

/// Short renditions share a page, and a long one has several.
fn paginate(pages: &mut Vec<Page>, source: &Arc<Source>) {
    for first in (0..source.chunks).step_by(CHUNKS_IN_A_PAGE as usize) {
        let chunks = (source.chunks - first).min(CHUNKS_IN_A_PAGE);
        let entry = (source.rendition_id, source.clone());
        match pages.last_mut() {
            Some(page)
                if page.first == first
                    && page.chunks + chunks <= CHUNKS_IN_A_PAGE
                    && page.sources.len() < LIST_LIMIT =>
            {
                page.chunks += chunks;
                page.sources.extend([entry]);
            }
            _ => pages.push(Page { first, chunks, sources: [entry].into() }),
        }
    }
}

/// Notes that a document changed.
pub(super) async fn log(tx: &mut Tx, base_id: BaseId, document_id: DocumentId) -> Result<i64> {
    let number = next_number(tx, base_id).await?;
    sqlx::query(
        "INSERT INTO changes (document_id, base_id, number) VALUES ($1, $2, $3)
        ON CONFLICT (document_id) DO UPDATE SET number = excluded.number, text_number = NULL",
    )
    .bind(document_id)
    .bind(base_id)
    .bind(number)
    .execute(&mut **tx)
    .await?;
    Ok(number)
}

/// Notes that a document which is in the log has got its vectors.
pub(super) async fn log_vectors(
    tx: &mut Tx,
    base_id: BaseId,
    document_id: DocumentId,
) -> Result<i64> {
    let number = next_number(tx, base_id).await?;
    let update = "UPDATE changes SET text_number = COALESCE(text_number, number), number = $2 WHERE document_id = $1";
    sqlx::query(update).bind(document_id).bind(number).execute(&mut **tx).await?;
    Ok(number)
}

/// The counter stays locked until the commit, so numbers appear in order.
async fn next_number(tx: &mut Tx, base_id: BaseId) -> Result<i64> {
    let count =
        "UPDATE bases SET last_change = last_change + 1 WHERE id = $1 RETURNING last_change";
    Ok(sqlx::query_scalar(count).bind(base_id).fetch_one(&mut **tx).await?)
}

/// From this commit on, a search waits for its indexes to have applied `change`.
pub(super) async fn promise(tx: &mut Tx, base_id: BaseId, change: i64) -> Result<()> {
    let update =
        sqlx::query("UPDATE bases SET promised_change = $2 WHERE id = $1 AND promised_change < $2");
    update.bind(base_id).bind(change).execute(&mut **tx).await?;
    Ok(())
}
