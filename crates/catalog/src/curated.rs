//! Curated answers. Each is a document, so it is hidden, cited, deleted and backed up like one.

use lorebase_common::error::{Code, Result};
use sqlx::FromRow;

use super::columns::{Json, Time};
use super::metadata::access_columns;
use super::sql::{now, text, to_json};
use super::{BaseId, Catalog, DocumentId, DocumentMetadata, Filter, Tx};

const MOST_IN_A_BASE: i64 = 1_000;

/// What makes an upload a curated answer.
pub struct Curation {
    pub phrasings: Vec<String>,
    pub answer: String,
    /// The documents that it rests on, each with a hash of how it stands now.
    pub grounds: Vec<(DocumentId, String)>,
}

#[derive(Debug, FromRow)]
pub struct CuratedAnswer {
    #[sqlx(rename = "id")]
    pub row_id: DocumentId,
    #[sqlx(rename = "name")]
    pub document_id: String,
    #[sqlx(try_from = "Json<Vec<String>>")]
    pub phrasings: Vec<String>,
    pub answer: String,
    #[sqlx(flatten)]
    pub metadata: DocumentMetadata,
    #[sqlx(try_from = "Time")]
    pub updated_at: String,
}

impl Catalog {
    /// Those within `scope`, oldest first.
    pub async fn curated_answers(
        &self,
        base_id: BaseId,
        scope: Option<&Filter>,
    ) -> Result<Vec<CuratedAnswer>> {
        let select = sqlx::query_as(concat!(
            "SELECT d.id, d.name, a.phrasings, a.answer, a.updated_at, v.own_metadata, v.metadata, ", access_columns!(), "
            FROM curated_answers a JOIN documents d ON d.id = a.document_id
            JOIN versions v ON v.document_id = d.id AND v.number = d.version WHERE a.base_id = $1 ORDER BY d.id"
        ));
        let mut answers: Vec<CuratedAnswer> = select.bind(base_id).fetch_all(&self.readers).await?;
        answers
            .retain(|one| scope.is_none_or(|scope| scope.matches(&one.document_id, &one.metadata)));
        Ok(answers)
    }

    /// As they were saved, but a document that has been deleted since is `None`.
    pub async fn grounds(&self, answer: DocumentId) -> Result<Vec<(Option<DocumentId>, String)>> {
        let select =
            "SELECT document_id, state FROM curated_grounds WHERE answer_id = $1 ORDER BY number";
        Ok(sqlx::query_as(select).bind(answer).fetch_all(&self.readers).await?)
    }

    /// What tells one content of a document from another: its newest bytes, and its corrections.
    pub async fn content_mark(&self, document_id: DocumentId) -> Result<(Vec<u8>, i64, i64)> {
        let select = sqlx::query_as(
            "SELECT v.hash, (SELECT COUNT(*) FROM corrections WHERE document_id = d.id),
                (SELECT COALESCE(MAX(created_at), 0) FROM corrections WHERE document_id = d.id)
            FROM documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version WHERE d.id = $1",
        );
        Ok(select.bind(document_id).fetch_optional(&self.readers).await?.unwrap_or_default())
    }
}

impl Curation {
    pub(super) async fn save(&self, tx: &mut Tx, base_id: BaseId, id: DocumentId) -> Result<()> {
        forget(tx, id).await?;
        let count =
            sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM curated_answers WHERE base_id = $1");
        if count.bind(base_id).fetch_one(&mut **tx).await? >= MOST_IN_A_BASE {
            return Err(Code::LimitExceeded.because(format!(
                "a base may have at most {MOST_IN_A_BASE} curated answers; upload more as a FAQ"
            )));
        }
        sqlx::query(
            "INSERT INTO curated_answers (document_id, base_id, phrasings, answer, updated_at) VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(id)
        .bind(base_id)
        .bind(to_json(&self.phrasings)?)
        .bind(text(&self.answer))
        .bind(now())
        .execute(&mut **tx)
        .await?;
        for (number, (ground, state)) in (1_i64..).zip(&self.grounds) {
            let insert = sqlx::query(
                "INSERT INTO curated_grounds (answer_id, number, document_id, state)
                VALUES ($1, $2, (SELECT id FROM documents WHERE id = $3), $4)",
            );
            insert.bind(id).bind(number).bind(*ground).bind(state).execute(&mut **tx).await?;
        }
        Ok(())
    }
}

/// Makes it an ordinary document.
pub(super) async fn forget(tx: &mut Tx, id: DocumentId) -> Result<()> {
    let delete = sqlx::query("DELETE FROM curated_answers WHERE document_id = $1").bind(id);
    if delete.execute(&mut **tx).await?.rows_affected() > 0 {
        let delete = sqlx::query("DELETE FROM curated_grounds WHERE answer_id = $1");
        delete.bind(id).execute(&mut **tx).await?;
    }
    Ok(())
}
