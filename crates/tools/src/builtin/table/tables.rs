//! The tables among a document's blocks, and the one that a request means.

use lorebase_document::script::is_cjk;
use lorebase_document::{Block, Content, Grouping, Place, groupings, join_header};

use super::Request;
use super::cells::{folded, is_total};
use crate::Fault;

const TABLES_LISTED: usize = 20;

pub struct Table {
    /// What tells it from the document's other tables.
    pub name: String,
    /// The heading above it.
    pub title: Option<String>,
    sheet: Option<String>,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// Whether rows stand under the names of groups, so that two of the same name are still two things.
    pub has_groups: bool,
}

pub struct Row {
    pub cells: Vec<String>,
    pub place: Place,
}

impl Table {
    pub fn rows_without_totals(&self) -> Vec<&Row> {
        let sums_up = |row: &Row| {
            row.cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| is_total(cell))
        };
        self.rows.iter().filter(|row| !sums_up(row)).collect()
    }

    /// The rows that name groups give way to a column, so that they are not counted and can be asked for.
    fn file_under(&mut self, groups: Vec<Grouping>) {
        if !groups.contains(&Grouping::Name) {
            return;
        }
        self.has_groups = true;
        let width = self.columns.len();
        let is_chinese = self.columns.iter().any(|column| column.contains(is_cjk));
        self.columns.push(if is_chinese { "分组" } else { "Row group" }.into());
        let mut groups = groups.into_iter();
        self.rows.retain_mut(|row| match groups.next() {
            Some(Grouping::Inside(group)) => {
                row.cells.resize(width, String::new());
                row.cells.push(group.to_string());
                true
            }
            other => other != Some(Grouping::Name),
        });
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column == name);
        exact.or_else(|| self.columns.iter().position(|column| folded(column) == folded(name)))
    }
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

fn goes_under(names: &[String], place: &Place, next: &Block) -> bool {
    matches!(&next.content, Content::TableHeader { cells } if cells.len() == names.len())
        && (next.place.page, &next.place.sheet) == (place.page, &place.sheet)
}

pub fn all(blocks: Vec<Block>) -> Vec<Table> {
    let (mut tables, mut title, mut is_open) = (Vec::<Table>::new(), None, false);
    let mut blocks = blocks.into_iter().peekable();
    while let Some(Block { content, place }) = blocks.next() {
        let (columns, cells) = match content {
            Content::TableHeader { cells: mut names } => {
                // A PDF's header comes row by row.
                while let Some(lower) = blocks.next_if(|next| goes_under(&names, &place, next)) {
                    join_header(&mut names, lower.content.texts());
                }
                (Some(names), None)
            }
            Content::TableRow { cells } => (None, Some(cells)),
            other => {
                if let Content::Heading { text, .. } = other {
                    title = Some(text);
                }
                is_open = false;
                continue;
            }
        };
        // A header that is repeated, as on every page, starts no new table.
        let goes_on = tables.last().is_some_and(|table| {
            is_open && columns.as_ref().is_none_or(|columns| *columns == table.columns)
        });
        if !goes_on {
            let name = title.clone().or(place.sheet.clone()).unwrap_or("table".into());
            let (title, sheet) = (title.clone(), place.sheet.clone());
            tables.push(Table {
                name,
                title,
                sheet,
                has_groups: false,
                columns: columns.unwrap_or_default(),
                rows: Vec::new(),
            });
            is_open = true;
        }
        if let Some((table, cells)) = tables.last_mut().zip(cells) {
            table.rows.push(Row { cells, place });
        }
    }
    tables.retain(|table| !table.rows.is_empty());
    let mut uses = std::collections::HashMap::new();
    for table in &mut tables {
        let count = uses.entry(table.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            table.name = format!("{} {count}", table.name);
        }
        let rows: Vec<_> = table.rows.iter().map(|row| &row.cells[..]).collect();
        let groups = groupings(&table.columns, &rows);
        let width =
            table.rows.iter().map(|row| row.cells.len()).fold(table.columns.len(), usize::max);
        table.columns.resize(width, String::new());
        for (number, column) in (1..).zip(&mut table.columns).filter(|(_, name)| name.is_empty()) {
            *column = format!("Column {number}");
        }
        table.file_under(groups);
    }
    tables
}

/// Unless just one table fits, the fault lists what there is.
pub fn pick(mut tables: Vec<Table>, request: &Request) -> Result<Table, Fault> {
    let wanted = request.sheet.as_deref().map(folded).filter(|name| !name.is_empty());
    let has_name = tables.iter().any(|table| Some(folded(&table.name)) == wanted);
    // A CSV file has no sheets, whatever the model calls it.
    let is_nameless = matches!(&tables[..], [only] if only.sheet.is_none());
    let fits = |table: &Table| {
        let name = if has_name { Some(&*table.name) } else { table.sheet.as_deref() };
        (wanted.is_none() || is_nameless || name.map(folded) == wanted)
            && request.columns().all(|name| table.column(name).is_some())
    };
    let fitting: Vec<_> = (0..tables.len()).filter(|at| fits(&tables[*at])).collect();
    let fault = match fitting[..] {
        [only] => return Ok(tables.swap_remove(only)),
        _ if tables.is_empty() => {
            return Err("this document has no table; use read_document".into());
        }
        [] => "no sheet has this name and these columns",
        _ => "several sheets fit, so give `sheet`",
    };
    let listed = tables.iter().take(TABLES_LISTED).map(|table| {
        format!("sheet `{}` has the columns `{}`", table.name, table.columns.join("`, `"))
    });
    Err(Fault(format!("{fault}: {}", listed.collect::<Vec<_>>().join("; "))))
}
