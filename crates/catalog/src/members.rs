//! The members of an archive, which are documents of their own.

use std::collections::HashSet;

use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Result};
use lorebase_document::Warning;

use super::findings::warning;
use super::sql::from_json;
use super::{DocumentId, Edit, Job, Tx, Upload, VersionId, edits, readers, uploads};

/// Makes these the archive's only members. Returns a warning for each whose id belongs to another document.
///
/// A member that is there keeps its metadata, unless this version of the archive came with other metadata. A new one gets
/// the archive's readers.
pub(super) async fn replace(
    tx: &mut Tx,
    job: &Job,
    members: Vec<Upload>,
    keep_password: &(impl Fn(VersionId, Secret) + ?Sized),
) -> Result<Vec<Warning>> {
    let base_id = job.generation.base_id;
    let select = sqlx::query_as(
        "SELECT v.metadata, COALESCE((SELECT MAX(o.metadata) FROM versions o
            WHERE o.document_id = v.document_id AND o.number < v.number), '{}')
        FROM versions v WHERE v.id = $1",
    );
    let (metadata, before): (String, String) =
        select.bind(job.version_id).fetch_one(&mut **tx).await?;
    let given = Edit { metadata: Some(from_json(&metadata)?), ..Edit::default() };
    let readers = readers::of(tx, job.document_id).await?;
    let (mut kept, mut warnings) = (HashSet::new(), Vec::new());
    for mut member in members {
        let message = format!(
            "the member `{}` was left out, because another document has that id",
            member.id
        );
        if edits::find(tx, base_id, &member.id).await?.is_none() {
            member.given.metadata.clone_from(&given.metadata);
            member.given.readers = readers.clone().map(Some);
        }
        match uploads::publish_one(
            tx,
            base_id,
            Some(job.document_id),
            member,
            job.size,
            &keep_password,
        )
        .await
        {
            Ok(id) => {
                // Also for the version that answers, in case the new one fails.
                if metadata != before {
                    edits::apply(tx, base_id, id, &given).await?;
                }
                kept.insert(id);
            }
            Err(error) if error.code == Code::DocumentExists => {
                warnings.push(warning("member_skipped", message))
            }
            Err(error) => return Err(error),
        }
    }
    let select =
        sqlx::query_scalar("SELECT id FROM documents WHERE archive_id = $1").bind(job.document_id);
    let all: Vec<DocumentId> = select.fetch_all(&mut **tx).await?;
    for id in all.into_iter().filter(|id| !kept.contains(id)) {
        edits::delete(tx, base_id, id).await?;
    }
    Ok(warnings)
}
