//! The folders and web addresses that bases follow.

mod files;

use std::collections::HashSet;

use lorebase_common::error::Result;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

pub use files::{FileContent, FileUpdate, SyncedDocument, SyncedFile};

use super::columns::{Flag, Json, json_fields};
use super::sql::{text, to_json};
use super::{BaseId, Catalog, DocumentId, Metadata, Readers, SourceId, edits, missing};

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

#[derive(Debug, Clone, Serialize, ToSchema, FromRow)]
pub struct BaseSource {
    #[serde(skip)]
    #[sqlx(rename = "id")]
    pub row_id: SourceId,
    #[serde(skip)]
    pub metadata_edition: i64,
    /// Whether it reaches only what the base has been granted.
    #[serde(skip)]
    #[sqlx(try_from = "Flag")]
    pub needs_grant: bool,
    #[serde(skip)]
    #[sqlx(try_from = "Flag")]
    is_followed: bool,
    pub name: String,
    /// How many documents belong to it, without the members of archives.
    pub documents: i64,
    #[serde(flatten)]
    #[sqlx(try_from = "Json<SourceSpec>")]
    pub spec: SourceSpec,
}

json_fields!(SourceSpec);

/// Where a source's documents come from. Each of them gets its `metadata`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum SourceSpec {
    Folder {
        /// An absolute path under one of `sources.roots`.
        path: String,
        /// Patterns such as `*.pdf` or `manuals/**`. With none, every file counts.
        #[serde(default)]
        include: Vec<String>,
        #[serde(default)]
        exclude: Vec<String>,
        #[serde(default)]
        metadata: Metadata,
        /// Who may see its documents. By default all of the base's members.
        readers: Option<Readers>,
    },
    Web {
        #[serde(default)]
        urls: Vec<String>,
        /// The address of a sitemap, or of an index of sitemaps.
        sitemap: Option<String>,
        #[serde(default)]
        metadata: Metadata,
        /// Who may see its documents. By default all of the base's members.
        readers: Option<Readers>,
    },
}

impl SourceSpec {
    pub fn metadata(&self) -> &Metadata {
        let (Self::Folder { metadata, .. } | Self::Web { metadata, .. }) = self;
        metadata
    }

    pub fn readers(&self) -> Option<&Readers> {
        let (Self::Folder { readers, .. } | Self::Web { readers, .. }) = self;
        readers.as_ref()
    }

    /// Whether it takes in nothing that `other` does not.
    pub fn lies_within(&self, other: &Self) -> bool {
        let is_part = |part: &[String], whole: &[String]| {
            let whole: HashSet<_> = whole.iter().collect();
            part.iter().all(|item| whole.contains(item))
        };
        match (self, other) {
            (
                Self::Folder { path, include, exclude, .. },
                Self::Folder { path: old_path, include: old_include, exclude: old_exclude, .. },
            ) => {
                path == old_path
                    && is_part(old_exclude, exclude)
                    && (old_include.is_empty()
                        || !include.is_empty() && is_part(include, old_include))
            }
            (
                Self::Web { urls, sitemap, .. },
                Self::Web { urls: old_urls, sitemap: old_sitemap, .. },
            ) => is_part(urls, old_urls) && (sitemap.is_none() || sitemap == old_sitemap),
            _ => false,
        }
    }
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
    ) -> Result<BaseSource> {
        let select = || {
            sqlx::query_as::<_, BaseSource>(select_sources!("AND s.name = $2"))
                .bind(base_id)
                .bind(name)
        };
        let mut tx = self.begin_in(base_id).await?;
        let mut edition = 0;
        if let Some(old) = select().fetch_optional(&mut *tx).await? {
            if !old.is_followed {
                let forget = "DELETE FROM synced_files WHERE source_id = $1 AND document_id IS NULL AND stamp <> ''";
                sqlx::query(forget).bind(old.row_id).execute(&mut *tx).await?;
            }
            let gives_readers = match old.is_followed {
                true => old.spec.readers() != spec.readers(),
                false => spec.readers().is_some(),
            };
            if gives_readers {
                let select = "SELECT document_id FROM synced_files WHERE source_id = $1 AND document_id IS NOT NULL";
                for id in sqlx::query_scalar(select).bind(old.row_id).fetch_all(&mut *tx).await? {
                    edits::set_readers(&mut tx, base_id, id, spec.readers()).await?;
                }
            }
            // Documents that are taken back keep their metadata unless there is new.
            let gives_metadata = old.is_followed || !spec.metadata().0.is_empty();
            edition = old.metadata_edition
                + i64::from(gives_metadata && old.spec.metadata() != spec.metadata());
        }
        sqlx::query(
            "INSERT INTO sources (base_id, name, spec, metadata_edition, needs_grant) SELECT id, $2, $3, $4, $5 FROM bases WHERE id = $1
            ON CONFLICT (base_id, name) DO UPDATE SET spec = excluded.spec, metadata_edition = excluded.metadata_edition,
                needs_grant = excluded.needs_grant, is_followed = 1",
        )
        .bind(base_id)
        .bind(name)
        .bind(to_json(spec)?)
        .bind(edition)
        .bind(i64::from(needs_grant))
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
                "UPDATE sources SET is_followed = 0 WHERE id = $1",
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
