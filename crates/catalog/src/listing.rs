//! Lists and counts of a base's documents, cut down to their readers in the database.

use lorebase_common::error::Result;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, Arguments, AssertSqlSafe, Encode, FromRow, Type};

use super::documents::select_documents;
use super::sql::text;
use super::{Base, Catalog, Document, DocumentId, Filter, Status, folded};

/// How many documents are read at a time, where the database cannot tell which are wanted.
pub(super) const SCAN_PAGE: i64 = 500;
const TITLES_IN_A_PAGE: i64 = 5_000;

/// Which documents to list.
#[derive(Default, Clone)]
pub struct Selection<'a> {
    pub scope: Option<&'a Filter>,
    pub status: Option<Status>,
    /// How their ids start.
    pub folder: Option<&'a str>,
    /// A part of the title, the id or the file's name, in any case.
    pub named: Option<&'a str>,
    pub from: Position,
}

/// An order, and the place in it after which to go on.
#[derive(Clone)]
pub enum Position {
    /// By first upload.
    After(DocumentId),
    Before(DocumentId),
    AfterName(String),
}

impl Default for Position {
    fn default() -> Self {
        Self::After(DocumentId::default())
    }
}

impl Position {
    fn at(&self, row_id: DocumentId, name: &str) -> Self {
        match self {
            Self::After(_) => Self::After(row_id),
            Self::Before(_) => Self::Before(row_id),
            Self::AfterName(_) => Self::AfterName(name.into()),
        }
    }
}

/// A query over `documents d` that is being put together.
pub(super) struct Select {
    sql: String,
    values: AnyArguments,
}

impl Select {
    /// `start` ends before its `WHERE`. Its `$1` is the live generation.
    pub fn new(start: &str, base: &Base, selection: &Selection) -> Result<Self> {
        let mut select = Self { sql: start.into(), values: AnyArguments::default() };
        let (generation, base_id) = (select.bind(base.generation.id)?, select.bind(base.id)?);
        select.sql += &format!(" WHERE d.base_id = {base_id} AND {generation} > 0");
        if let Some(status) = selection.status {
            let status = select.bind(status)?;
            select.sql += &format!(" AND d.status = {status}");
        }
        if let Some(folder) = selection.folder {
            let folder = select.bind(text(folder))?;
            select.sql += &format!(" AND substr(d.name, 1, length({folder})) = {folder}");
        }
        if let Some(principals) = selection.scope.and_then(Filter::principals) {
            let marks: Result<Vec<_>> =
                principals.iter().map(|one| select.bind(one.clone())).collect();
            // The `||` keeps SQLite from looking up each principal, where a document has few readers.
            select.sql += &format!(
                " AND (d.readers IS NULL OR EXISTS (SELECT 1 FROM document_readers p WHERE p.document_id = d.id AND p.reader || '' IN ({})))",
                marks?.join(", ")
            );
        }
        Ok(select)
    }

    pub fn then(mut self, rest: &str) -> Self {
        self.sql += rest;
        self
    }

    pub async fn rows<T>(self, catalog: &Catalog) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, AnyRow> + Send + Unpin,
    {
        let select = sqlx::query_as_with(AssertSqlSafe(self.sql), self.values);
        Ok(select.fetch_all(&catalog.readers).await?)
    }

    fn page(mut self, from: &Position, limit: i64) -> Result<Self> {
        let page = match from {
            Position::After(id) => format!("d.id > {} ORDER BY d.id", self.bind(*id)?),
            Position::Before(id) => format!("d.id < {} ORDER BY d.id DESC", self.bind(*id)?),
            Position::AfterName(name) => {
                format!("d.name > {} ORDER BY d.name", self.bind(text(name))?)
            }
        };
        let limit = self.bind(limit)?;
        Ok(self.then(&format!(" AND {page} LIMIT {limit}")))
    }

    fn bind(&mut self, value: impl Encode<'static, Any> + Type<Any>) -> Result<String> {
        self.values.add(value).map_err(sqlx::Error::Encode)?;
        Ok(format!("${}", self.values.len()))
    }
}

impl Catalog {
    pub async fn documents(
        &self,
        base: &Base,
        selection: Selection<'_>,
        limit: i64,
    ) -> Result<Vec<Document>> {
        self.find_documents(base, selection, limit, |_| true).await
    }

    /// Only those that `is_wanted`. It may read the whole base to find them.
    pub async fn find_documents(
        &self,
        base: &Base,
        mut selection: Selection<'_>,
        limit: i64,
        is_wanted: impl Fn(&Document) -> bool,
    ) -> Result<Vec<Document>> {
        let (mut found, mut size) = (Vec::new(), limit);
        while found.len() < limit as usize {
            let (mut page, next) = match selection.named {
                Some(part) => self.page_named(base, &selection, &folded(part), size).await?,
                None => self.page(base, &selection, size).await?,
            };
            page.retain(|document| document.is_within(selection.scope) && is_wanted(document));
            found.append(&mut page);
            let Some(next) = next else { break };
            (selection.from, size) = (next, SCAN_PAGE);
        }
        found.truncate(limit as usize);
        Ok(found)
    }

    /// With where the next page starts, if there may be one.
    async fn page(
        &self,
        base: &Base,
        selection: &Selection<'_>,
        size: i64,
    ) -> Result<(Vec<Document>, Option<Position>)> {
        let select = Select::new(select_documents!(""), base, selection)?;
        let page: Vec<Document> = select.page(&selection.from, size)?.rows(self).await?;
        let next = page.get(size as usize - 1).map(|last| selection.from.at(last.row_id, &last.id));
        Ok((page, next))
    }

    /// The two databases fold case differently, so names are read and compared here.
    async fn page_named(
        &self,
        base: &Base,
        selection: &Selection<'_>,
        part: &str,
        size: i64,
    ) -> Result<(Vec<Document>, Option<Position>)> {
        let start = "SELECT d.id, d.name, COALESCE(v.title, v.own_title, '') || ' ' || COALESCE(v.file_name, '')
            FROM documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version";
        let select =
            Select::new(start, base, selection)?.page(&selection.from, TITLES_IN_A_PAGE)?;
        let rows: Vec<(DocumentId, String, String)> = select.rows(self).await?;
        let (part, from) = (part.to_uppercase(), selection.from.clone());
        let compare = move || {
            let has_part = |text: &String| match text.is_ascii() {
                true => text.to_ascii_uppercase().contains(&part),
                false => folded(text).to_uppercase().contains(&part),
            };
            let named = rows.iter().filter(|(_, name, titles)| has_part(name) || has_part(titles));
            let named: Vec<_> = named.take(size as usize).collect();
            let last =
                named.get(size as usize - 1).copied().or(rows.get(TITLES_IN_A_PAGE as usize - 1));
            (
                named.iter().map(|row| row.0).collect::<Vec<_>>(),
                last.map(|(id, name, _)| from.at(*id, name)),
            )
        };
        let (ids, next) = tokio::task::spawn_blocking(compare).await?;
        Ok((self.documents_by_row(base, &ids).await?, next))
    }

    /// Calls `visit` with the id of each document that is selected.
    pub async fn each_id(
        &self,
        base: &Base,
        mut selection: Selection<'_>,
        mut visit: impl FnMut(&str),
    ) -> Result<()> {
        let reads_metadata = selection.scope.is_some_and(|scope| scope.without_readers().is_some());
        loop {
            let rows: Vec<(DocumentId, String)> = if reads_metadata {
                let page = self.documents(base, selection.clone(), SCAN_PAGE).await?;
                page.into_iter().map(|document| (document.row_id, document.id)).collect()
            } else {
                let select = Select::new("SELECT d.id, d.name FROM documents d", base, &selection)?;
                select.page(&selection.from, TITLES_IN_A_PAGE)?.rows(self).await?
            };
            let Some((id, name)) = rows.last() else { return Ok(()) };
            selection.from = selection.from.at(*id, name);
            rows.iter().for_each(|(_, name)| visit(name));
        }
    }
}
