//! Writes a backup's rows under new ids.

use lorebase_common::error::{Error, Result};
use sqlx::error::ErrorKind;
use sqlx::{AssertSqlSafe, Row as _};

use super::ids::Ids;
use super::reader::damaged;
use super::rows::{Cell, Row};
use super::tables::{Filling, Kind, Part};
use crate::{Tx, sql};

/// Returns the row's new id, which is 0 if its table needs none. `None` means that it gave way to a row
/// of the installation, or belongs to one that did.
pub async fn insert(
    tx: &mut Tx,
    row: Row,
    ids: &mut Ids,
    hidden_name: &str,
) -> Result<Option<i64>> {
    if let Some(vector) = row.blob("vector") {
        let insert = sqlx::query(
            "INSERT INTO vectors (key, vector) VALUES ($1, $2) ON CONFLICT (key) DO NOTHING",
        );
        insert
            .bind(row.blob("vector_key"))
            .bind(vector)
            .execute(&mut **tx)
            .await
            .map_err(refused)?;
    }

    let table = row.section.table;
    let may_give_way = table.part == Part::Installation;
    let (mut names, mut cells, mut old_id) = (Vec::new(), Vec::new(), None);
    for (&(name, kind), cell) in row.section.columns.iter().zip(row.cells) {
        cells.push(match (kind, cell) {
            (Kind::Id, Cell::Int(id)) => {
                old_id = id;
                continue;
            }
            (Kind::Vector, _) => continue,
            (Kind::FarDocument, Cell::Int(Some(old))) => Cell::Int(ids.get("documents", old)),
            (Kind::Link(table), Cell::Int(Some(old))) => match ids.get(table, old) {
                None if may_give_way => return Ok(None),
                new => Cell::Int(Some(new.ok_or_else(damaged)?)),
            },
            (_, cell) => cell,
        });
        names.push(name);
    }
    let mut values: Vec<String> = (1..=cells.len()).map(|number| format!("${number}")).collect();
    for &(name, filling) in table.filled {
        let mut bind = |text: String| {
            cells.push(Cell::Text(Some(text)));
            format!("${}", cells.len())
        };
        values.push(match filling {
            Filling::Sql(value) => value.into(),
            Filling::Uuid => bind(uuid::Uuid::new_v4().to_string()),
            Filling::HiddenName => bind(hidden_name.into()),
        });
        names.push(name);
    }
    if names.is_empty() {
        return Err(damaged());
    }

    let statement = format!(
        "INSERT INTO {} ({}) VALUES ({}) {} RETURNING {}",
        table.name,
        names.join(", "),
        values.join(", "),
        if may_give_way { "ON CONFLICT DO NOTHING" } else { "" },
        if old_id.is_some() { "id" } else { "CAST(0 AS BIGINT)" },
    );
    let insert =
        cells.into_iter().fold(sqlx::query(AssertSqlSafe(statement)), |insert, cell| match cell {
            Cell::Int(number) => insert.bind(number),
            Cell::Text(text) => insert.bind(text.as_deref().map(sql::text)),
            Cell::Blob(bytes) => insert.bind(bytes),
        });
    let Some(inserted) = insert.fetch_all(&mut **tx).await.map_err(refused)?.pop() else {
        return Ok(None);
    };
    let new_id = inserted.try_get(0)?;
    if let Some(old_id) = old_id {
        ids.insert(table.name, old_id, new_id);
    }
    Ok(Some(new_id))
}

/// A row that breaks a rule of the schema was never in a catalog.
fn refused(error: sqlx::Error) -> Error {
    match error.as_database_error().map(|cause| cause.kind()) {
        None | Some(ErrorKind::Other) => error.into(),
        Some(_) => damaged(),
    }
}
