//! Writing a version's chunks, and making them the ones that answer.
//!
//! A rendition is written in slices, staged (the indexes take it in beside the live one), and then
//! made live. So a document can be found at every moment of its replacement.

use std::collections::HashMap;

use lorebase_common::error::Result;
use lorebase_document::Chunk;

use super::sql::{LIST_LIMIT, query_with_list, row_as, text, to_json};
use super::vectors::{decode_vector, encode_vector};
use super::{Catalog, Job, Key, RenditionId, Ticket, Traits, Tx, changes, deaths, jobs, members};

/// PostgreSQL indexes no long values.
const LONGEST_FAMILY_BYTES: usize = 1_024;

pub struct NewChunk {
    pub chunk: Chunk,
    pub passage_key: Key,
    pub vector_key: Key,
    pub vector: Vec<f32>,
}

/// The chunks of one job on their way into the catalog.
pub struct Rendition {
    pub job: Job,
    /// Chunks that are not written yet.
    pub pending: Vec<NewChunk>,
    /// As far as its text has been cut.
    pub traits: Traits,
    fingerprint: String,
    id: Option<RenditionId>,
    written: i64,
    change: i64,
}

impl Rendition {
    pub fn new(job: Job, fingerprint: &str) -> Self {
        Self {
            job,
            pending: Vec::new(),
            traits: Traits::default(),
            fingerprint: fingerprint.to_owned(),
            id: None,
            written: 0,
            change: 0,
        }
    }

    pub fn vector_key(&self, embedded_text: &str) -> Key {
        self.job.generation.vector_key(&self.fingerprint, embedded_text)
    }

    pub fn passage_key(&self, plain_text: &str) -> Key {
        self.job.generation.passage_key(plain_text)
    }

    /// The entry of the change log that staged it.
    pub fn change(&self) -> i64 {
        self.change
    }
}

impl Catalog {
    pub async fn stored_vectors(&self, keys: &[Key]) -> Result<HashMap<Key, Vec<f32>>> {
        let mut found = HashMap::new();
        for keys in keys.chunks(LIST_LIMIT) {
            let select =
                query_with_list("SELECT key, vector FROM vectors WHERE key IN ({list})", &[], keys);
            let rows: Vec<(Key, Vec<u8>)> = select.try_map(row_as).fetch_all(&self.readers).await?;
            found.extend(rows.into_iter().map(|(key, bytes)| (key, decode_vector(&bytes))));
        }
        Ok(found)
    }

    /// Writes the pending chunks of a long document, so that a restart need not embed them again.
    pub async fn write_slice(
        &self,
        rendition: &mut Rendition,
        has_new_vectors: bool,
    ) -> Result<()> {
        self.check_room()?;
        let mut tx = self.begin().await?;
        if write_pending(&mut tx, rendition).await?.is_some() && has_new_vectors {
            deaths::note_progress(&mut tx, rendition.job.ticket).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Writes the last chunks of each rendition and offers them to the indexes, in one commit.
    pub async fn stage_renditions(&self, renditions: &mut [Rendition]) -> Result<()> {
        let mut tx = self.begin().await?;
        for rendition in renditions {
            let Some(id) = write_pending(&mut tx, rendition).await? else { continue };
            let update =
                sqlx::query("UPDATE renditions SET state = 'staged', chunks = $2 WHERE id = $1");
            update.bind(id).bind(rendition.written).execute(&mut *tx).await?;
            let job = &rendition.job;
            rendition.change =
                changes::log(&mut tx, job.generation.base_id, job.document_id).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Makes staged renditions live and their documents ready, and removes what they replace.
    pub async fn publish_renditions(&self, renditions: &[Rendition]) -> Result<()> {
        let mut tx = self.begin().await?;
        for rendition @ Rendition { job, written, change, .. } in renditions {
            if !jobs::finish(&mut tx, job, None).await? {
                continue;
            }
            let base_id = job.generation.base_id;
            if make_live(&mut tx, rendition).await? {
                changes::log(&mut tx, base_id, job.document_id).await?;
            }
            if job.version > 1 {
                let delete =
                    sqlx::query("DELETE FROM versions WHERE document_id = $1 AND number < $2");
                delete.bind(job.document_id).bind(job.version).execute(&mut *tx).await?;
                // Only an archive has no chunks, so anything else ends the members of an archive before it.
                if *written > 0 {
                    members::replace(&mut tx, job, Vec::new(), &|_, _| ()).await?;
                }
            }
            changes::promise(&mut tx, base_id, *change).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Completes renditions of a generation that does not answer yet. Indexes that are open learn of them only if `logged`.
    pub async fn complete_renditions(
        &self,
        renditions: &mut [Rendition],
        logged: bool,
    ) -> Result<()> {
        self.check_room()?;
        let mut tx = self.begin().await?;
        for rendition in renditions {
            if write_pending(&mut tx, rendition).await?.is_some() {
                make_live(&mut tx, rendition).await?;
                deaths::note_progress(&mut tx, rendition.job.ticket).await?;
                if logged {
                    changes::log(
                        &mut tx,
                        rendition.job.generation.base_id,
                        rendition.job.document_id,
                    )
                    .await?;
                }
            }
        }
        Ok(tx.commit().await?)
    }
}

/// Returns whether it took the place of another rendition.
async fn make_live(tx: &mut Tx, Rendition { job, id, written, .. }: &Rendition) -> Result<bool> {
    // A re-index may have read the title before the edit that made its source stale.
    let source = if let Ticket::Reindex { source, .. } = job.ticket {
        source
    } else {
        RenditionId::default()
    };
    let update = sqlx::query(
        "UPDATE renditions SET state = 'live', chunks = $2, is_stale = COALESCE((SELECT is_stale FROM renditions WHERE id = $3), 0)
        WHERE id = $1",
    );
    update.bind(*id).bind(*written).bind(source).execute(&mut **tx).await?;
    let delete = sqlx::query(
        "DELETE FROM renditions WHERE document_id = $1 AND generation_id = $2 AND id <> $3",
    );
    let replaced =
        delete.bind(job.document_id).bind(job.generation.id).bind(*id).execute(&mut **tx).await?;
    Ok(replaced.rows_affected() > 0)
}

/// Returns the rendition's id, or `None` if its job has been outdated.
async fn write_pending(tx: &mut Tx, rendition: &mut Rendition) -> Result<Option<RenditionId>> {
    let (job, pending) = (&rendition.job, std::mem::take(&mut rendition.pending));
    if !jobs::hold(tx, job).await? {
        return Ok(None);
    }
    let Traits { date, family, sketch } = &rendition.traits;
    let id = match rendition.id {
        Some(id) => {
            let update = sqlx::query("UPDATE renditions SET sketch = $2 WHERE id = $1");
            update.bind(id).bind(sketch.to_bytes()).execute(&mut **tx).await?;
            id
        }
        None => {
            let insert = sqlx::query_scalar(
                "INSERT INTO renditions (generation_id, document_id, version_id, edition, state, dated, family, sketch)
                VALUES ($1, $2, $3, $4, 'writing', $5, $6, $7) RETURNING id",
            );
            insert
                .bind(job.generation.id)
                .bind(job.document_id)
                .bind(job.version_id)
                .bind(job.ticket.edition())
                .bind(date.map(String::from).unwrap_or_default())
                .bind(
                    family
                        .as_ref()
                        .map(|family| &family[..family.floor_char_boundary(LONGEST_FAMILY_BYTES)]),
                )
                .bind(sketch.to_bytes())
                .fetch_one(&mut **tx)
                .await?
        }
    };
    rendition.id = Some(id);
    for NewChunk { chunk, passage_key, vector_key, vector } in pending {
        // A vector that was found stored is written too: its last chunk may have gone since.
        sqlx::query(
            "INSERT INTO vectors (key, vector) VALUES ($1, $2) ON CONFLICT (key) DO NOTHING",
        )
        .bind(&vector_key)
        .bind(encode_vector(&vector))
        .execute(&mut **tx)
        .await?;
        sqlx::query(
            "INSERT INTO chunks (rendition_id, number, passage_key, vector_key, heading, span, text)
            VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(id)
        .bind(rendition.written)
        .bind(passage_key)
        .bind(vector_key)
        .bind(to_json(&chunk.heading)?)
        .bind(to_json(&chunk.span)?)
        .bind(text(&chunk.text))
        .execute(&mut **tx)
        .await?;
        rendition.written += 1;
    }
    Ok(Some(id))
}
