//! Changing and deleting documents. What happens to an archive happens to its members.

use lorebase_common::error::{Code, Result};

use super::metadata::{Described, select_described};
use super::sql::{now, text, to_json};
use super::{
    BaseId, Catalog, Curation, DatingEdit, DocumentId, Filter, Metadata, Readers, Tx, changes,
    jobs, missing, readers,
};

/// `None` leaves a value as it is.
#[derive(Default)]
pub struct Edit {
    pub title: Option<Option<String>>,
    pub metadata: Option<Metadata>,
    /// `Some(None)` opens it to all of the base's members.
    pub readers: Option<Option<Readers>>,
    pub is_enabled: Option<bool>,
    pub dating: DatingEdit,
    /// Only with an upload.
    pub curation: Option<Curation>,
}

/// How a document stands to what a caller may see.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Within,
    Outside,
    /// An archive that is within, with a member that is not.
    Split,
}

impl Catalog {
    pub async fn edit_document(
        &self,
        base_id: BaseId,
        name: &str,
        edit: &Edit,
        scope: Option<&Filter>,
    ) -> Result<()> {
        let mut tx = self.begin_in(base_id).await?;
        let id = find_within(&mut tx, base_id, name, scope).await?;
        if let Some(Some(superseded)) = &edit.dating.supersedes {
            find_within(&mut tx, base_id, superseded, scope).await?;
        }
        apply(&mut tx, base_id, id, edit).await?;
        check_still_within(&mut tx, id, name, scope).await?;
        Ok(tx.commit().await?)
    }

    /// An archive's bytes hold its members', so they are only for a caller who sees all of those.
    pub async fn check_whole(
        &self,
        base_id: BaseId,
        name: &str,
        scope: Option<&Filter>,
    ) -> Result<()> {
        find_within(&mut self.snapshot().await?, base_id, name, scope).await.map(drop)
    }

    pub async fn delete_document(
        &self,
        base_id: BaseId,
        name: &str,
        scope: Option<&Filter>,
    ) -> Result<()> {
        let mut tx = self.begin_in(base_id).await?;
        let id = find_within(&mut tx, base_id, name, scope).await?;
        readers::close_archive_of(&mut tx, base_id, id, None).await?;
        delete(&mut tx, base_id, id).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn find(tx: &mut Tx, base_id: BaseId, name: &str) -> Result<Option<DocumentId>> {
    let select = sqlx::query_scalar("SELECT id FROM documents WHERE base_id = $1 AND name = $2");
    Ok(select.bind(base_id).bind(text(name)).fetch_optional(&mut **tx).await?)
}

/// The document, if a key with this scope may change it.
pub(super) async fn find_within(
    tx: &mut Tx,
    base_id: BaseId,
    name: &str,
    scope: Option<&Filter>,
) -> Result<DocumentId> {
    let id = find(tx, base_id, name).await?.ok_or_else(|| missing::document(name))?;
    match standing(tx, id, scope).await? {
        Standing::Within => Ok(id),
        Standing::Outside => Err(missing::document(name)),
        Standing::Split => Err(Code::Forbidden.because(format!(
            "you may not see all of the archive `{name}`; take its members one by one"
        ))),
    }
}

/// For after a write, whose transaction the error then undoes. A writer may name readers without being one.
pub(super) async fn check_still_within(
    tx: &mut Tx,
    document_id: DocumentId,
    name: &str,
    scope: Option<&Filter>,
) -> Result<()> {
    let filter = scope.and_then(Filter::without_readers);
    if standing(tx, document_id, filter.as_ref()).await? == Standing::Within {
        return Ok(());
    }
    Err(Code::Forbidden.because(format!(
        "`{name}` would lie outside this key's filter; give it metadata that passes (GET /api/v1/me shows the filter)"
    )))
}

/// Every stored version counts, as in `Document::is_within`.
pub(super) async fn standing(
    tx: &mut Tx,
    document_id: DocumentId,
    scope: Option<&Filter>,
) -> Result<Standing> {
    let Some(scope) = scope else { return Ok(Standing::Within) };
    let mut standing = Standing::Within;
    for id in with_members(tx, document_id).await? {
        let select = sqlx::query_as(select_described!("WHERE d.id = $1"));
        let versions: Vec<Described> = select.bind(id).fetch_all(&mut **tx).await?;
        for version in versions {
            if !scope.matches(&version.name, &version.metadata) {
                if id == document_id {
                    return Ok(Standing::Outside);
                }
                standing = Standing::Split;
            }
        }
    }
    Ok(standing)
}

/// The document and, if it is an archive, its members at any depth.
pub(super) async fn with_members(tx: &mut Tx, document_id: DocumentId) -> Result<Vec<DocumentId>> {
    Ok(sqlx::query_scalar(
        "WITH RECURSIVE family (id) AS (
            SELECT id FROM documents WHERE id = $1
            UNION SELECT d.id FROM documents d JOIN family f ON d.archive_id = f.id
        ) SELECT id FROM family",
    )
    .bind(document_id)
    .fetch_all(&mut **tx)
    .await?)
}

pub(super) async fn apply(
    tx: &mut Tx,
    base_id: BaseId,
    document_id: DocumentId,
    edit: &Edit,
) -> Result<()> {
    if let Some(title) = &edit.title {
        let changed = sqlx::query(
            "UPDATE versions SET title = $2 WHERE document_id = $1 AND title IS DISTINCT FROM $2",
        )
        .bind(document_id)
        .bind(title.as_deref().map(text))
        .execute(&mut **tx)
        .await?;
        if changed.rows_affected() > 0 {
            // The title is embedded with every chunk.
            jobs::chunk_again(tx, document_id, jobs::SINGLE).await?;
            announce(tx, base_id, document_id).await?;
        }
    }
    if let Some(metadata) = &edit.metadata {
        let metadata = to_json(metadata)?;
        for id in with_members(tx, document_id).await? {
            let update = sqlx::query(
                "UPDATE versions SET metadata = $2 WHERE document_id = $1 AND metadata <> $2",
            );
            if update.bind(id).bind(&metadata).execute(&mut **tx).await?.rows_affected() > 0 {
                announce(tx, base_id, id).await?;
            }
        }
    }
    if let Some(readers) = &edit.readers {
        readers::set(tx, base_id, document_id, readers.as_ref()).await?;
    }
    if let Some(is_enabled) = edit.is_enabled {
        for id in with_members(tx, document_id).await? {
            let update = sqlx::query(
                "UPDATE documents SET is_enabled = $2 WHERE id = $1 AND is_enabled <> $2",
            );
            if update.bind(id).bind(i64::from(is_enabled)).execute(&mut **tx).await?.rows_affected()
                > 0
            {
                announce(tx, base_id, id).await?;
            }
        }
    }
    if edit.dating.apply(tx, document_id).await? {
        announce(tx, base_id, document_id).await?;
    }
    Ok(())
}

/// The next search sees the edit.
pub(super) async fn announce(tx: &mut Tx, base_id: BaseId, document_id: DocumentId) -> Result<()> {
    let update = sqlx::query("UPDATE documents SET updated_at = $2 WHERE id = $1");
    update.bind(document_id).bind(now()).execute(&mut **tx).await?;
    let change = changes::log(tx, base_id, document_id).await?;
    changes::promise(tx, base_id, change).await
}

pub(super) async fn delete(tx: &mut Tx, base_id: BaseId, document_id: DocumentId) -> Result<()> {
    for id in with_members(tx, document_id).await? {
        changes::log(tx, base_id, id).await?;
        // A later document with this id is another one.
        let untie = "UPDATE documents SET supersedes = NULL WHERE base_id = $1 AND supersedes = (SELECT name FROM documents WHERE id = $2)";
        sqlx::query(untie).bind(base_id).bind(id).execute(&mut **tx).await?;
    }
    sqlx::query("DELETE FROM documents WHERE id = $1").bind(document_id).execute(&mut **tx).await?;
    Ok(())
}
