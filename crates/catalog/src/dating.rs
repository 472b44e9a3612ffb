//! When a document was written and when it holds: what was said of it, over what it says of itself.

use lorebase_common::error::{Code, Result};
use lorebase_document::{Date, Names, Sketch};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow};
use utoipa::ToSchema;

use super::columns::Flag;
use super::sql::text;
use super::{DocumentId, DocumentMetadata, Metadata, Tx};

/// The columns that [`Dating`] reads beside a name, a title and metadata. `d` is the document and `r` its rendition.
macro_rules! dating_columns {
    () => {
        concat!(
            "d.given_date, d.valid_from, d.valid_until, d.supersedes, d.stands_alone, r.dated, ",
            $crate::metadata::access_columns!()
        )
    };
}
pub(super) use dating_columns;

/// Whether another document may be an edition of `d`, or bear on its standing.
macro_rules! has_relatives_column {
    () => {
        "CAST(CASE WHEN d.supersedes IS NOT NULL
            OR EXISTS (SELECT 1 FROM renditions k WHERE k.family = r.family AND k.generation_id = r.generation_id AND k.document_id <> d.id)
            OR EXISTS (SELECT 1 FROM documents s WHERE s.base_id = d.base_id AND s.supersedes = d.name)
        THEN 1 ELSE 0 END AS BIGINT) AS has_relatives"
    };
}
pub(super) use has_relatives_column;

/// Dates are written as `2026-03-05`, `2026-03` or `2026`.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct Dating {
    /// As given; else from its name, its front matter or mail header, or its opening lines. Never the time of the upload.
    #[schema(value_type = Option<String>)]
    pub date: Option<Date>,
    /// What its name or title calls its edition.
    pub edition: Option<String>,
    #[schema(value_type = Option<String>)]
    pub valid_from: Option<Date>,
    #[schema(value_type = Option<String>)]
    pub valid_until: Option<Date>,
    /// The id of a document that it was said to replace.
    pub supersedes: Option<String>,
    /// Whether it was said to be no edition of the documents that it resembles.
    pub stands_alone: bool,
}

/// `None` leaves a value as it is, and `Some(None)` takes back what was given.
#[derive(Default)]
pub struct DatingEdit {
    pub date: Option<Option<Date>>,
    pub valid_from: Option<Option<Date>>,
    pub valid_until: Option<Option<Date>>,
    pub supersedes: Option<Option<String>>,
    pub stands_alone: Option<bool>,
}

/// What chunking notices of a document.
#[derive(Debug, Clone, Default)]
pub struct Traits {
    pub date: Option<Date>,
    pub family: Option<String>,
    pub sketch: Sketch,
}

#[derive(FromRow)]
struct DatingRow {
    name: String,
    file_name: Option<String>,
    title: Option<String>,
    #[sqlx(flatten)]
    metadata: DocumentMetadata,
    given_date: Option<String>,
    valid_from: Option<String>,
    valid_until: Option<String>,
    supersedes: Option<String>,
    stands_alone: Flag,
    dated: Option<String>,
}

impl FromRow<'_, AnyRow> for Dating {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let row = DatingRow::from_row(row)?;
        let names = Names {
            id: &row.name,
            file_name: row.file_name.as_deref(),
            title: row.title.as_deref(),
        };
        let stored = |column: &Option<String>| Date::read(column.as_deref()?);
        let stated = |metadata: &Metadata, key: &str| match metadata.0.get(key)? {
            Value::String(text) => Date::read(text),
            other => Date::read(&other.to_string()),
        };
        let DocumentMetadata { all, given, .. } = &row.metadata;
        let noticed = || Date::most_exact([names.date(), stated(all, "date"), stored(&row.dated)]);
        Ok(Self {
            date: stored(&row.given_date).or(stated(given, "date")).or_else(noticed),
            edition: names.edition(),
            valid_from: stored(&row.valid_from).or(stated(all, "valid_from")),
            valid_until: stored(&row.valid_until).or(stated(all, "valid_until")),
            supersedes: row.supersedes.clone(),
            stands_alone: row.stands_alone.into(),
        })
    }
}

impl Dating {
    /// Whether its own dates let it hold on that day.
    pub fn is_valid_on(&self, day: Date) -> bool {
        self.valid_from.is_none_or(|from| from <= day)
            && self.valid_until.is_none_or(|until| day <= until.end())
    }

    /// From when it takes the place of an earlier edition.
    pub fn start(&self) -> Option<Date> {
        self.valid_from.or(self.date)
    }
}

impl DatingEdit {
    /// Returns whether it had anything to set.
    pub(super) async fn apply(&self, tx: &mut Tx, document_id: DocumentId) -> Result<bool> {
        let date = |date: Option<Option<Date>>| date.map(|date| date.map(String::from));
        let texts = [
            ("given_date", date(self.date)),
            ("valid_from", date(self.valid_from)),
            ("valid_until", date(self.valid_until)),
            ("supersedes", self.supersedes.as_ref().map(|name| name.as_deref().map(text))),
        ];
        let mut has_any = false;
        for (column, value) in
            texts.into_iter().filter_map(|(column, value)| Some((column, value?)))
        {
            let update = AssertSqlSafe(format!("UPDATE documents SET {column} = $2 WHERE id = $1"));
            sqlx::query(update).bind(document_id).bind(value).execute(&mut **tx).await?;
            has_any = true;
        }
        if let Some(stands_alone) = self.stands_alone {
            let update = sqlx::query("UPDATE documents SET stands_alone = $2 WHERE id = $1");
            update.bind(document_id).bind(i64::from(stands_alone)).execute(&mut **tx).await?;
            has_any = true;
        }
        if has_any {
            check(tx, document_id).await?;
        }
        Ok(has_any)
    }
}

/// For `deserialize_with`: tells a field that is null from one that is left out.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// After a write, whose transaction the error then undoes.
async fn check(tx: &mut Tx, document_id: DocumentId) -> Result<()> {
    let select = sqlx::query_as("SELECT valid_from, valid_until FROM documents WHERE id = $1");
    let (from, until): (Option<String>, Option<String>) =
        select.bind(document_id).fetch_one(&mut **tx).await?;
    let [from, until] = [from, until].map(|date| Date::read(&date?));
    if from.zip(until).is_some_and(|(from, until)| until.end() < from) {
        return Err(Code::InvalidRequest.because("`valid_until` would lie before `valid_from`"));
    }
    let circle = sqlx::query(
        "WITH RECURSIVE chain (id) AS (
            SELECT o.id FROM documents d JOIN documents o ON o.base_id = d.base_id AND o.name = d.supersedes WHERE d.id = $1
            UNION SELECT o.id FROM chain c JOIN documents d ON d.id = c.id JOIN documents o ON o.base_id = d.base_id AND o.name = d.supersedes
        ) SELECT id FROM chain WHERE id = $1",
    );
    match circle.bind(document_id).fetch_optional(&mut **tx).await? {
        Some(_) => Err(Code::InvalidRequest
            .because("by `supersedes` the document would come to replace itself")),
        None => Ok(()),
    }
}
