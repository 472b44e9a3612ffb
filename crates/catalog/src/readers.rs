//! Changing who may read a document. Whatever holds its text is closed with it, and nothing is opened by the way.

use lorebase_common::error::Result;
use sqlx::AssertSqlSafe;

use super::columns::Json;
use super::sql::to_json;
use super::{BaseId, DocumentId, Readers, Tx, edits};

/// `None` stands for all of the base's members.
type Audience = Option<Readers>;

/// Holds at once, also for the version that answers.
pub(super) async fn set(
    tx: &mut Tx,
    base_id: BaseId,
    id: DocumentId,
    new: Option<&Readers>,
) -> Result<()> {
    for (id, audience) in passed_on(tx, id, new.cloned()).await? {
        put(tx, base_id, id, audience, None).await?;
    }
    Ok(())
}

/// For readers who come with other bytes. Those who are new must not see the version that is being replaced.
pub(super) async fn set_with_replacement(
    tx: &mut Tx,
    base_id: BaseId,
    id: DocumentId,
    new: Audience,
) -> Result<()> {
    let both = shared(of(tx, id).await?, new.clone());
    set(tx, base_id, id, both.as_ref()).await?;
    put(tx, base_id, id, both, Some(new)).await
}

/// Once no earlier version is left. An archive's members may still have one of their own.
pub(super) async fn end_replacement(tx: &mut Tx, base_id: BaseId, id: DocumentId) -> Result<()> {
    let select = sqlx::query_scalar(
        "SELECT next_readers FROM documents WHERE id = $1 AND next_readers IS NOT NULL",
    );
    let Some(Json::<Audience>(new)) = select.bind(id).fetch_optional(&mut **tx).await? else {
        return Ok(());
    };
    for (id, audience) in passed_on(tx, id, new).await? {
        let count =
            sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM versions WHERE document_id = $1");
        if count.bind(id).fetch_one(&mut **tx).await? > 1 {
            let both = shared(of(tx, id).await?, audience.clone());
            put(tx, base_id, id, both, Some(audience)).await?;
        } else {
            put(tx, base_id, id, audience, None).await?;
        }
    }
    Ok(())
}

/// For a member that leaves its archive, whose bytes still hold it. `next` are the readers that it is about to get.
pub(super) async fn close_archive_of(
    tx: &mut Tx,
    base_id: BaseId,
    member: DocumentId,
    next: Audience,
) -> Result<()> {
    let select = sqlx::query_scalar(
        "SELECT archive_id FROM documents WHERE id = $1 AND archive_id IS NOT NULL",
    );
    let Some(archive) = select.bind(member).fetch_optional(&mut **tx).await? else { return Ok(()) };
    let own = shared(of(tx, member).await?, next);
    narrow(tx, base_id, archive, own).await
}

/// Those who are in both.
pub(super) fn shared(one: Audience, other: Audience) -> Audience {
    one.into_iter().chain(other).reduce(Readers::shared_with)
}

/// What follows its parent from `old` to `new`. Readers of its own are only ever narrowed.
fn following(own: Audience, old: &Audience, new: &Audience) -> Audience {
    if own == *old { new.clone() } else { shared(own, new.clone()) }
}

/// The readers that a document gets when those of its source go from `old` to `new`.
pub(super) async fn after_source(
    tx: &mut Tx,
    id: DocumentId,
    old: Audience,
    new: Audience,
) -> Result<Audience> {
    let select =
        sqlx::query_scalar("SELECT COALESCE(next_readers, readers) FROM documents WHERE id = $1");
    let Json(own) = select.bind(id).fetch_one(&mut **tx).await?;
    Ok(following(own, &old, &new))
}

pub(super) async fn of(tx: &mut Tx, id: DocumentId) -> Result<Audience> {
    let select =
        sqlx::query_scalar::<_, Json<Audience>>("SELECT readers FROM documents WHERE id = $1");
    Ok(select.bind(id).fetch_one(&mut **tx).await?.0)
}

/// For the document, and for each of its members.
async fn passed_on(
    tx: &mut Tx,
    document_id: DocumentId,
    new: Audience,
) -> Result<Vec<(DocumentId, Audience)>> {
    let (old, mut all) = (of(tx, document_id).await?, Vec::new());
    for id in edits::with_members(tx, document_id).await? {
        all.push((id, following(of(tx, id).await?, &old, &new)));
    }
    Ok(all)
}

async fn narrow(tx: &mut Tx, base_id: BaseId, id: DocumentId, to: Audience) -> Result<()> {
    let own = of(tx, id).await?;
    match shared(own.clone(), to) {
        both if both == own => Ok(()),
        both => write(tx, base_id, id, both).await,
    }
}

/// `next` holds once a replacement answers. Curated answers that rest on the document lose the readers that it loses.
async fn put(
    tx: &mut Tx,
    base_id: BaseId,
    id: DocumentId,
    now: Audience,
    next: Option<Audience>,
) -> Result<()> {
    let next = next.filter(|next| *next != now).as_ref().map(to_json).transpose()?;
    let update = sqlx::query(
        "UPDATE documents SET next_readers = $2 WHERE id = $1 AND next_readers IS DISTINCT FROM $2",
    );
    update.bind(id).bind(next).execute(&mut **tx).await?;
    if of(tx, id).await? == now {
        return Ok(());
    }
    let select = sqlx::query_scalar("SELECT answer_id FROM curated_grounds WHERE document_id = $1");
    for answer in select.bind(id).fetch_all(&mut **tx).await? {
        narrow(tx, base_id, answer, now.clone()).await?;
    }
    write(tx, base_id, id, now).await
}

async fn write(tx: &mut Tx, base_id: BaseId, id: DocumentId, audience: Audience) -> Result<()> {
    let update = sqlx::query("UPDATE documents SET readers = $2 WHERE id = $1");
    update.bind(id).bind(audience.as_ref().map(to_json).transpose()?).execute(&mut **tx).await?;
    sqlx::query("DELETE FROM document_readers WHERE document_id = $1")
        .bind(id)
        .execute(&mut **tx)
        .await?;
    let readers: Vec<_> = audience.iter().flat_map(Readers::iter).collect();
    if !readers.is_empty() {
        let rows: Vec<_> = (0..readers.len()).map(|at| format!("($1, ${})", at + 2)).collect();
        let insert = format!(
            "INSERT INTO document_readers (document_id, reader) VALUES {}",
            rows.join(", ")
        );
        let insert = sqlx::query(AssertSqlSafe(insert)).bind(id);
        readers
            .into_iter()
            .fold(insert, |insert, reader| insert.bind(reader))
            .execute(&mut **tx)
            .await?;
    }
    let mark = sqlx::query("UPDATE bases SET has_readers = 1 WHERE id = $1 AND has_readers = 0");
    mark.bind(base_id).execute(&mut **tx).await?;
    edits::announce(tx, base_id, id).await
}
