//! The places that bases follow. What their descriptions mean is up to the connectors.

mod credentials;
mod details;
mod files;

use lorebase_common::error::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::FromRow;

pub use credentials::CredentialsEdit;
pub use details::Details;
pub use files::{FileContent, FileUpdate, SyncedDocument, SyncedFile};

use super::columns::{Flag, Json, json_fields};
use super::sql::{text, to_json};
use super::{BaseId, Catalog, DocumentId, Metadata, Readers, SourceId, edits, missing, readers};

/// How many documents one transaction deletes.
const DELETE_BATCH: i64 = 128;

macro_rules! select_sources {
    ($rest:literal) => {
        concat!(
            "SELECT s.*, (SELECT COUNT(f.document_id) FROM synced_files f WHERE f.source_id = s.id) AS documents
            FROM sources s WHERE s.base_id = $1 ",
            $rest
        )
    };
}

#[derive(Debug, Clone, FromRow)]
pub struct BaseSource {
    #[sqlx(rename = "id")]
    pub row_id: SourceId,
    pub metadata_edition: i64,
    /// Whether it reaches only what the base has been granted.
    #[sqlx(try_from = "Flag")]
    pub needs_grant: bool,
    #[sqlx(try_from = "Flag")]
    is_followed: bool,
    pub name: String,
    /// How many documents belong to it, without the members of archives.
    pub documents: i64,
    #[sqlx(try_from = "Json<SourceSpec>")]
    pub spec: SourceSpec,
    #[sqlx(rename = "last_listing", try_from = "Json<Option<Cursor>>")]
    pub cursor: Option<Cursor>,
    sealed_credentials: Option<Vec<u8>>,
}

json_fields!(SourceSpec);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SourceSpec {
    /// Given to each of its documents.
    #[serde(default)]
    pub metadata: Metadata,
    pub readers: Option<Readers>,
    /// An object: its `type`, and that type's fields.
    #[serde(flatten)]
    pub place: Value,
}

/// What a connector said at the end of its last whole listing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cursor {
    pub text: String,
    /// Whether that run left nothing undone.
    pub is_in_line: bool,
}

impl Catalog {
    pub async fn sources(&self, base_id: BaseId) -> Result<Vec<BaseSource>> {
        let select = sqlx::query_as::<_, BaseSource>(select_sources!(
            "AND s.is_followed = 1 ORDER BY s.name"
        ))
        .bind(base_id);
        Ok(select.fetch_all(&self.readers).await?)
    }

    /// A source of the same name keeps its documents, and one that was deleted without them takes them back.
    /// Other readers hold from this commit on.
    pub async fn put_source(
        &self,
        base_id: BaseId,
        name: &str,
        spec: &SourceSpec,
        needs_grant: bool,
        credentials: CredentialsEdit<'_>,
    ) -> Result<BaseSource> {
        let select = || {
            sqlx::query_as::<_, BaseSource>(select_sources!("AND s.name = $2"))
                .bind(base_id)
                .bind(name)
        };
        let sealed = self.sealed(name, credentials)?;
        let mut tx = self.begin_in(base_id).await?;
        let (mut edition, mut cursor) = (0, None);
        if let Some(old) = select().fetch_optional(&mut *tx).await? {
            if !old.is_followed {
                let forget = "DELETE FROM synced_files WHERE source_id = $1 AND document_id IS NULL AND stamp <> ''";
                sqlx::query(forget).bind(old.row_id).execute(&mut *tx).await?;
            }
            let gives_readers = match old.is_followed {
                true => old.spec.readers != spec.readers,
                false => spec.readers.is_some(),
            };
            if gives_readers {
                let select = sqlx::query_as::<_, (DocumentId, Json<Details>)>(
                    "SELECT document_id, details FROM synced_files WHERE source_id = $1 AND document_id IS NOT NULL",
                );
                for (id, Json(details)) in select.bind(old.row_id).fetch_all(&mut *tx).await? {
                    let [was, is] =
                        [&old.spec, spec].map(|spec| details.readers_under(spec.readers.as_ref()));
                    let own = readers::after_source(&mut tx, id, was, is).await?;
                    readers::set(&mut tx, base_id, id, own.as_ref()).await?;
                }
            }
            cursor = old.cursor.map(|cursor| Cursor { is_in_line: false, ..cursor });
            // Documents that are taken back keep their metadata unless there is new.
            let gives_metadata = old.is_followed || !spec.metadata.0.is_empty();
            edition = old.metadata_edition
                + i64::from(gives_metadata && old.spec.metadata != spec.metadata);
        }
        sqlx::query(
            "INSERT INTO sources (base_id, name, spec, metadata_edition, needs_grant, sealed_credentials, last_listing)
            SELECT id, $2, $3, $4, $5, $6, $7 FROM bases WHERE id = $1
            ON CONFLICT (base_id, name) DO UPDATE SET spec = excluded.spec, metadata_edition = excluded.metadata_edition,
                needs_grant = excluded.needs_grant, sealed_credentials = excluded.sealed_credentials, is_followed = 1,
                last_listing = excluded.last_listing",
        )
        .bind(base_id)
        .bind(name)
        .bind(to_json(spec)?)
        .bind(edition)
        .bind(i64::from(needs_grant))
        .bind(sealed)
        .bind(to_json(&cursor)?)
        .execute(&mut *tx)
        .await?;
        let source = select().fetch_optional(&mut *tx).await?.ok_or_else(missing::base)?;
        tx.commit().await?;
        Ok(source)
    }

    /// The source goes with the last of its documents, so a call that is cut off can be repeated.
    pub async fn delete_source(
        &self,
        base_id: BaseId,
        name: &str,
        keep_documents: bool,
    ) -> Result<()> {
        let select = sqlx::query_scalar(
            "SELECT id FROM sources WHERE base_id = $1 AND name = $2 AND is_followed = 1",
        );
        let id: Option<SourceId> =
            select.bind(base_id).bind(text(name)).fetch_optional(&self.readers).await?;
        let id = id.ok_or_else(|| missing::source(name))?;
        if keep_documents {
            let mut tx = self.begin_in(base_id).await?;
            for sql in [
                "UPDATE sources SET is_followed = 0, sealed_credentials = NULL WHERE id = $1",
                // An empty stamp tells the deletions so far from later ones, which are of ordinary uploads.
                "UPDATE synced_files SET stamp = '' WHERE source_id = $1 AND document_id IS NULL",
            ] {
                sqlx::query(sql).bind(id).execute(&mut *tx).await?;
            }
            return Ok(tx.commit().await?);
        }
        loop {
            let mut tx = self.begin_in(base_id).await?;
            let documents: Vec<DocumentId> = sqlx::query_scalar(
                "DELETE FROM synced_files WHERE source_id = $1 AND name IN
                    (SELECT name FROM synced_files WHERE source_id = $1 AND document_id IS NOT NULL LIMIT $2)
                RETURNING document_id",
            )
            .bind(id)
            .bind(DELETE_BATCH)
            .fetch_all(&mut *tx)
            .await?;
            for document in &documents {
                edits::delete(&mut tx, base_id, *document).await?;
            }
            if documents.is_empty() {
                sqlx::query("DELETE FROM sources WHERE id = $1").bind(id).execute(&mut *tx).await?;
                return Ok(tx.commit().await?);
            }
            tx.commit().await?;
        }
    }
}
