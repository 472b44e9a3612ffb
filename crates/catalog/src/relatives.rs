//! The documents that may be editions of a given one.

use lorebase_common::error::Result;
use lorebase_document::Sketch;

use super::{Base, Catalog, ChunkId, DocumentId, Passage};

/// Of a larger family, such as daily notes, only the latest are read.
const MOST_OF_A_FAMILY: i64 = 48;

/// A document that answers, by its first passage.
#[derive(Debug, Clone)]
pub struct Relative {
    pub first: Passage,
    pub family: Option<String>,
    pub sketch: Sketch,
}

impl Catalog {
    /// The document itself, those of its family, and those that `supersedes` ties to it.
    pub async fn relatives(&self, base: &Base, document_id: DocumentId) -> Result<Vec<Relative>> {
        let select = sqlx::query_as(
            "SELECT c.id, r.family, r.sketch FROM (
                SELECT id FROM documents WHERE id = $2
                UNION SELECT o.id FROM documents d JOIN documents o ON o.base_id = d.base_id AND o.supersedes = d.name WHERE d.id = $2
                UNION SELECT o.id FROM documents d JOIN documents o ON o.base_id = d.base_id AND o.name = d.supersedes WHERE d.id = $2
                UNION SELECT document_id FROM (
                    SELECT document_id FROM renditions WHERE generation_id = $1 AND family =
                        (SELECT family FROM renditions WHERE document_id = $2 AND generation_id = $1 AND state = 'live')
                    ORDER BY dated DESC LIMIT $3) latest
            ) kin CROSS JOIN renditions r CROSS JOIN chunks c
            WHERE r.document_id = kin.id AND r.generation_id = $1 AND r.state = 'live' AND c.rendition_id = r.id AND c.number = 0",
        );
        let select = select.bind(base.generation.id).bind(document_id).bind(MOST_OF_A_FAMILY);
        let rows: Vec<(ChunkId, Option<String>, Option<Vec<u8>>)> =
            select.fetch_all(&self.readers).await?;
        let ids: Vec<_> = rows.iter().map(|row| row.0).collect();
        let passages = self.passages(base.generation.id, &ids).await?.into_iter();
        let relative = |first: Passage| {
            let (_, family, sketch) = rows.iter().find(|row| row.0 == first.chunk.id)?;
            Some(Relative {
                family: family.clone(),
                sketch: Sketch::from_bytes(sketch.as_deref().unwrap_or_default()),
                first,
            })
        };
        Ok(passages.filter(|passage| passage.is_live).filter_map(relative).collect())
    }
}
