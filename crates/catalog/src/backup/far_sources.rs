//! The passages in a restored conversation that come from another base than its own.

use lorebase_common::error::Result;
use serde::Deserialize;

use super::ids::Ids;
use super::reader::damaged;
use super::rows::Row;
use crate::{Tx, sql};

/// A row of `turn_sources` that was written without its document.
pub struct FarSource {
    turn_id: i64,
    number: i64,
    /// Its document's id in the backup.
    document: i64,
    named: Option<Named>,
}

#[derive(Deserialize)]
struct Named {
    base: String,
    document_id: String,
}

impl FarSource {
    /// `None` for any other row, and if the document has been written.
    pub fn of(row: &Row, ids: &Ids) -> Result<Option<Self>> {
        if row.section.table.name != "turn_sources" {
            return Ok(None);
        }
        let int = |column| row.int(column).ok_or_else(damaged);
        let document = int("document_id")?;
        if ids.get("documents", document).is_some() {
            return Ok(None);
        }
        let turn_id = ids.get("turns", int("turn_id")?).ok_or_else(damaged)?;
        let named = row.text("source").and_then(|source| serde_json::from_str(&source).ok());
        Ok(Some(Self { turn_id, number: int("number")?, document, named }))
    }
}

/// Ties each to its document: a restored one, or else the one of that base and id here. With neither, the
/// document counts as deleted, since nothing could later delete its text.
pub async fn tie(tx: &mut Tx, sources: Vec<FarSource>, ids: &mut Ids) -> Result<()> {
    for FarSource { document, named, .. } in &sources {
        let Some(named) = named.as_ref().filter(|_| ids.get("documents", *document).is_none())
        else {
            continue;
        };
        let select = sqlx::query_scalar(
            "SELECT d.id FROM bases b JOIN documents d ON d.base_id = b.id WHERE b.name = $1 AND d.name = $2",
        );
        let select = select.bind(sql::text(&named.base)).bind(sql::text(&named.document_id));
        if let Some(here) = select.fetch_optional(&mut **tx).await? {
            ids.insert("documents", *document, here);
        }
    }
    for FarSource { turn_id, number, document, .. } in sources {
        let write = match ids.get("documents", document) {
            Some(id) => sqlx::query(
                "UPDATE turn_sources SET document_id = $1 WHERE turn_id = $2 AND number = $3",
            )
            .bind(id),
            None => sqlx::query("DELETE FROM turn_sources WHERE turn_id = $1 AND number = $2"),
        };
        write.bind(turn_id).bind(number).execute(&mut **tx).await?;
    }
    Ok(())
}
