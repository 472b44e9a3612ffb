//! Labelled questions, by which a base's ranking is measured.

use std::collections::BTreeMap;

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::sql::{Commit, from_json, text, to_json};
use super::{Base, BaseId, Catalog, Filter, Tx};

const SCAN_PAGE: i64 = 1_000;

/// A question and the documents that answer it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LabelledQuestion {
    pub id: String,
    pub question: String,
    /// Document ids and their grades; a higher grade is a better answer.
    pub relevant: BTreeMap<String, u16>,
}

impl Catalog {
    /// A question whose id is stored replaces that one.
    pub async fn save_questions(
        &self,
        base_id: BaseId,
        questions: &[LabelledQuestion],
    ) -> Result<()> {
        let mut tx = self.begin_in(base_id).await?;
        for question in questions {
            save(&mut tx, base_id, question).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Changes only these grades of the question with this wording, or starts one. A grade of 0 takes a
    /// document off, and the question goes with its last.
    pub async fn mark_documents(
        &self,
        base_id: BaseId,
        mut marked: LabelledQuestion,
    ) -> Result<LabelledQuestion> {
        let mut tx = self.begin_in(base_id).await?;
        let select = sqlx::query_as(
            "SELECT name, relevant FROM labelled_questions WHERE base_id = $1 AND question = $2 ORDER BY id LIMIT 1",
        );
        let stored: Option<(String, String)> =
            select.bind(base_id).bind(text(&marked.question)).fetch_optional(&mut *tx).await?;
        if let Some((id, relevant)) = &stored {
            let marks = std::mem::replace(&mut marked.relevant, from_json(relevant)?);
            marked.relevant.extend(marks);
            marked.id.clone_from(id);
        }
        marked.relevant.retain(|_, grade| *grade > 0);
        if !marked.relevant.is_empty() {
            save(&mut tx, base_id, &marked).await?;
        } else if stored.is_some() {
            let delete = "DELETE FROM labelled_questions WHERE base_id = $1 AND name = $2";
            sqlx::query(delete).bind(base_id).bind(&marked.id).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        Ok(marked)
    }

    /// Questions with their row ids, in the order in which they were first stored.
    pub async fn questions(
        &self,
        base_id: BaseId,
        after: i64,
        limit: i64,
    ) -> Result<Vec<(i64, LabelledQuestion)>> {
        let select = sqlx::query_as(
            "SELECT id, name, question, relevant FROM labelled_questions WHERE base_id = $1 AND id > $2
            ORDER BY id LIMIT $3",
        );
        let rows: Vec<(i64, String, String, String)> =
            select.bind(base_id).bind(after).bind(limit).fetch_all(&self.readers).await?;
        rows.into_iter()
            .map(|(row, id, question, relevant)| {
                Ok((row, LabelledQuestion { id, question, relevant: from_json(&relevant)? }))
            })
            .collect()
    }

    /// As [`Self::questions`], but only those whose relevant documents all lie within `scope`:
    /// a question names its documents, and often quotes them.
    pub async fn questions_within(
        &self,
        base: &Base,
        scope: Option<&Filter>,
        mut after: i64,
        limit: i64,
    ) -> Result<Vec<(i64, LabelledQuestion)>> {
        if scope.is_none_or(|scope| scope.in_base(base).is_none()) {
            return self.questions(base.id, after, limit).await;
        }
        let mut found = Vec::new();
        loop {
            let page = self.questions(base.id, after, SCAN_PAGE).await?;
            let Some((last, _)) = page.last() else { return Ok(found) };
            after = *last;
            for (row_id, question) in page {
                if self.is_answered_within(base, &question, scope).await? {
                    found.push((row_id, question));
                }
                if found.len() as i64 == limit {
                    return Ok(found);
                }
            }
        }
    }

    async fn is_answered_within(
        &self,
        base: &Base,
        question: &LabelledQuestion,
        scope: Option<&Filter>,
    ) -> Result<bool> {
        for id in question.relevant.keys() {
            match self.document_within(base, id, scope).await {
                Err(error) if error.code == Code::DocumentNotFound => return Ok(false),
                document => drop(document?),
            }
        }
        Ok(true)
    }

    /// Deletes the question called `name`, or all of them.
    pub async fn delete_questions(&self, base_id: BaseId, name: Option<String>) -> Result<()> {
        let delete = sqlx::query(
            "DELETE FROM labelled_questions WHERE base_id = $1 AND name = COALESCE($2, name)",
        );
        delete.bind(base_id).bind(name.as_deref().map(text)).commit_in(self, base_id).await?;
        Ok(())
    }
}

async fn save(tx: &mut Tx, base_id: BaseId, question: &LabelledQuestion) -> Result<()> {
    sqlx::query(
        "INSERT INTO labelled_questions (base_id, name, question, relevant)
        SELECT id, $2, $3, $4 FROM bases WHERE id = $1
        ON CONFLICT (base_id, name) DO UPDATE SET question = excluded.question, relevant = excluded.relevant",
    )
    .bind(base_id)
    .bind(text(&question.id))
    .bind(text(&question.question))
    .bind(to_json(&question.relevant)?)
    .execute(&mut **tx)
    .await?;
    Ok(())
}
