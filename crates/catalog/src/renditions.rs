//! Writing a version's chunks, and making them the ones that answer.
//!
//! A rendition is written in slices, staged (the indexes take it in beside the live one), and then
//! made live. So a document can be found at every moment of its replacement. A new document goes that way
//! twice: first with its text, and then with its vectors.

use std::collections::HashMap;

use lorebase_common::error::Result;
use lorebase_document::{Chunk, embedded_text};

use super::sql::{LIST_LIMIT, query_with_list, row_as, text, to_json};
use super::vectors::{decode_vector, encode_vector};
use super::{
    BaseId, Catalog, Job, Key, RenditionId, Ticket, Traits, Tx, changes, deaths, jobs, members,
};

/// PostgreSQL indexes no long values.
const LONGEST_FAMILY_BYTES: usize = 1_024;

pub struct NewChunk {
    pub chunk: Chunk,
    pub passage_key: Key,
    pub vector_key: Key,
}

/// A stored chunk that has no vector yet.
pub struct Unembedded {
    pub number: i64,
    pub vector_key: Key,
    pub embedded_text: String,
}

/// What a step of a job has made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Nothing but the stored reading: a replacement answers only once it has its vectors.
    Reading,
    /// Chunks, which keywords can find.
    Text,
    /// The vectors of chunks that are stored.
    Vectors,
    Whole,
}

/// The chunks of one job on their way into the catalog.
pub struct Rendition {
    pub job: Job,
    pub part: Part,
    /// Chunks and vectors that are not written yet.
    pub pending: Vec<NewChunk>,
    pub vectors: HashMap<Key, Vec<f32>>,
    /// As far as its text has been cut.
    pub traits: Traits,
    fingerprint: String,
    id: Option<RenditionId>,
    written: i64,
    change: i64,
}

impl Rendition {
    pub fn new(job: Job, part: Part, fingerprint: &str) -> Self {
        Self {
            job,
            part,
            pending: Vec::new(),
            vectors: HashMap::new(),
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

    /// How many of its chunks are stored.
    pub fn written(&self) -> i64 {
        self.written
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

    /// The rendition that answers for the job's version, if it lacks its vectors.
    pub async fn awaiting_vectors(
        &self,
        job: &Job,
        fingerprint: &str,
    ) -> Result<Option<Rendition>> {
        let select = sqlx::query_as(
            "SELECT id, chunks FROM renditions WHERE document_id = $1 AND generation_id = $2 AND state = 'live'
                AND version_id = $3 AND lacks_vectors > 0",
        );
        let select = select.bind(job.document_id).bind(job.generation.id).bind(job.version_id);
        let found: Option<(RenditionId, i64)> = select.fetch_optional(&self.readers).await?;
        let new = || Rendition::new(job.clone(), Part::Vectors, fingerprint);
        Ok(found.map(|(id, written)| Rendition { id: Some(id), written, ..new() }))
    }

    /// In order, from number `first`.
    pub async fn unembedded(
        &self,
        rendition: &Rendition,
        first: i64,
        limit: i64,
    ) -> Result<Vec<Unembedded>> {
        let select = sqlx::query_as(
            "SELECT c.number, c.vector_key, COALESCE(c.context, ''), c.text FROM chunks c
            WHERE c.rendition_id = $1 AND c.number >= $2 AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.key = c.vector_key)
            ORDER BY c.number LIMIT $3",
        );
        let rows: Vec<(i64, Key, String, String)> =
            select.bind(rendition.id).bind(first).bind(limit).fetch_all(&self.readers).await?;
        let read = |(number, vector_key, context, text): (i64, Key, String, String)| Unembedded {
            number,
            vector_key,
            embedded_text: embedded_text(&context, &text),
        };
        Ok(rows.into_iter().map(read).collect())
    }

    /// Writes the pending chunks of a long document, so that a restart need not embed them again.
    pub async fn write_slice(
        &self,
        rendition: &mut Rendition,
        has_new_vectors: bool,
    ) -> Result<()> {
        self.check_room()?;
        let mut tx = self.begin_in(rendition.job.generation.base_id).await?;
        if write_pending(&mut tx, rendition).await?.is_some() && has_new_vectors {
            deaths::note_progress(&mut tx, rendition.job.ticket).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Writes the rest of each of a base's renditions and offers them to the indexes, in one commit.
    pub async fn stage_renditions(
        &self,
        base_id: BaseId,
        renditions: &mut [Rendition],
    ) -> Result<()> {
        let mut tx = self.begin_in(base_id).await?;
        for rendition in renditions.iter_mut().filter(|one| one.part != Part::Reading) {
            let Some(id) = write_pending(&mut tx, rendition).await? else { continue };
            let document_id = rendition.job.document_id;
            rendition.change = if rendition.part == Part::Vectors {
                let update = sqlx::query("UPDATE renditions SET lacks_vectors = 0 WHERE id = $1");
                update.bind(id).execute(&mut *tx).await?;
                changes::log_vectors(&mut tx, base_id, document_id).await?
            } else {
                let update = sqlx::query(
                    "UPDATE renditions SET state = 'staged', chunks = $2 WHERE id = $1",
                );
                update.bind(id).bind(rendition.written).execute(&mut *tx).await?;
                changes::log(&mut tx, base_id, document_id).await?
            };
        }
        Ok(tx.commit().await?)
    }

    /// Makes staged renditions live, removes what they replace, and ends their jobs or hands them on.
    pub async fn publish_renditions(
        &self,
        base_id: BaseId,
        renditions: &[Rendition],
    ) -> Result<()> {
        let (mut tx, mut promised) = (self.begin_in(base_id).await?, 0);
        for rendition @ Rendition { job, part, written, change, .. } in renditions {
            let is_wanted = match part {
                Part::Reading | Part::Text => jobs::hand_on(&mut tx, job, *written).await?,
                Part::Vectors | Part::Whole => jobs::finish(&mut tx, job, None).await?,
            };
            if is_wanted {
                promised = promised.max(*change);
                if matches!(part, Part::Text | Part::Whole) {
                    take_over(&mut tx, rendition).await?;
                }
            }
        }
        changes::promise(&mut tx, base_id, promised).await?;
        Ok(tx.commit().await?)
    }

    /// Completes renditions of a generation that does not answer yet. Indexes that are open learn of them only if `logged`.
    pub async fn complete_renditions(
        &self,
        base_id: BaseId,
        renditions: &mut [Rendition],
        logged: bool,
    ) -> Result<()> {
        self.check_room()?;
        let mut tx = self.begin_in(base_id).await?;
        for rendition in renditions {
            if write_pending(&mut tx, rendition).await?.is_some() {
                make_live(&mut tx, rendition).await?;
                deaths::note_progress(&mut tx, rendition.job.ticket).await?;
                if logged {
                    changes::log(&mut tx, base_id, rendition.job.document_id).await?;
                }
            }
        }
        Ok(tx.commit().await?)
    }
}

/// Makes it live in place of all that its document was before.
async fn take_over(
    tx: &mut Tx,
    rendition @ Rendition { job, written, .. }: &Rendition,
) -> Result<()> {
    if make_live(tx, rendition).await? {
        changes::log(tx, job.generation.base_id, job.document_id).await?;
    }
    if job.version > 1 {
        let delete = sqlx::query("DELETE FROM versions WHERE document_id = $1 AND number < $2");
        delete.bind(job.document_id).bind(job.version).execute(&mut **tx).await?;
        // Only an archive has no chunks, so anything else ends the members of an archive before it.
        if *written > 0 {
            members::replace(tx, job, Vec::new(), &|_, _| ()).await?;
        }
        super::readers::end_replacement(tx, job.generation.base_id, job.document_id).await?;
    }
    Ok(())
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
    for (key, vector) in std::mem::take(&mut rendition.vectors) {
        let insert =
            "INSERT INTO vectors (key, vector) VALUES ($1, $2) ON CONFLICT (key) DO NOTHING";
        sqlx::query(insert).bind(key).bind(encode_vector(&vector)).execute(&mut **tx).await?;
    }
    if rendition.part == Part::Vectors {
        return Ok(rendition.id);
    }
    let (Traits { date, family, sketch }, lacks_vectors) =
        (&rendition.traits, rendition.part == Part::Text);
    let id = match rendition.id {
        Some(id) => {
            let update = sqlx::query("UPDATE renditions SET sketch = $2 WHERE id = $1");
            update.bind(id).bind(sketch.to_bytes()).execute(&mut **tx).await?;
            id
        }
        None => {
            let insert = sqlx::query_scalar(
                "INSERT INTO renditions (generation_id, document_id, version_id, edition, state, dated, family, sketch, lacks_vectors)
                VALUES ($1, $2, $3, $4, 'writing', $5, $6, $7, $8) RETURNING id",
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
                .bind(i64::from(lacks_vectors))
                .fetch_one(&mut **tx)
                .await?
        }
    };
    rendition.id = Some(id);
    for NewChunk { chunk, passage_key, vector_key } in pending {
        sqlx::query(
            "INSERT INTO chunks (rendition_id, number, passage_key, vector_key, heading, span, text, context)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        )
        .bind(id)
        .bind(rendition.written)
        .bind(passage_key)
        .bind(vector_key)
        .bind(to_json(&chunk.heading)?)
        .bind(to_json(&chunk.span)?)
        .bind(text(&chunk.text))
        .bind(lacks_vectors.then(|| text(&chunk.context)))
        .execute(&mut **tx)
        .await?;
        rendition.written += 1;
    }
    Ok(Some(id))
}
