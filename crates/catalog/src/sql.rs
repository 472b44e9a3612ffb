//! Small pieces that many queries share.

use chrono::{DateTime, SecondsFormat, Utc};
use lorebase_common::error::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::{AnyArguments, AnyQueryResult, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AssertSqlSafe, Encode, FromRow, Type};

use super::{BaseId, Catalog, Tx};

/// The most values in one `IN` list: SQLite looks numbered parameters up one by one.
pub const LIST_LIMIT: usize = 256;
pub const DAY_MS: i64 = 86_400_000;

/// A query whose `{list}` stands for `values`. They take the numbers after the `earlier` values.
pub fn query_with_list<'q, T>(
    sql: &str,
    earlier: &[i64],
    values: &[T],
) -> Query<'q, Any, AnyArguments>
where
    T: Clone + Type<Any> + for<'e> Encode<'e, Any>,
{
    let marks: Vec<_> = (1..=values.len()).map(|n| format!("${}", earlier.len() + n)).collect();
    let query = sqlx::query(AssertSqlSafe(sql.replace("{list}", &marks.join(", "))));
    let query = earlier.iter().fold(query, |query, value| query.bind(*value));
    values.iter().fold(query, |query, value| query.bind(value.clone()))
}

/// For the `try_map` of a [`query_with_list`].
pub fn row_as<T: for<'r> FromRow<'r, AnyRow>>(row: AnyRow) -> sqlx::Result<T> {
    T::from_row(&row)
}

pub fn to_json(value: &(impl Serialize + ?Sized)) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    // The parser's own message can quote the stored text.
    serde_json::from_str(text).map_err(|_| Error::catalog_damaged())
}

/// The name that a variant has in JSON.
pub fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

pub fn now() -> i64 {
    Utc::now().timestamp_millis()
}

pub fn rfc3339(millis: i64) -> String {
    DateTime::from_timestamp_millis(millis)
        .unwrap_or_default()
        .to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// A user's text as both databases can hold it: PostgreSQL has no room for a NUL. JSON escapes it, and needs none of this.
pub fn text(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// A write of one statement.
pub trait Commit {
    fn commit(self, catalog: &Catalog) -> impl Future<Output = Result<AnyQueryResult>> + Send;
    fn commit_in(
        self,
        catalog: &Catalog,
        base_id: BaseId,
    ) -> impl Future<Output = Result<AnyQueryResult>> + Send;
}

impl Commit for Query<'_, Any, AnyArguments> {
    async fn commit(self, catalog: &Catalog) -> Result<AnyQueryResult> {
        commit(self, catalog.begin().await?).await
    }

    async fn commit_in(self, catalog: &Catalog, base_id: BaseId) -> Result<AnyQueryResult> {
        commit(self, catalog.begin_in(base_id).await?).await
    }
}

pub async fn commit(write: Query<'_, Any, AnyArguments>, mut tx: Tx) -> Result<AnyQueryResult> {
    let outcome = write.execute(&mut *tx).await?;
    tx.commit().await?;
    Ok(outcome)
}
