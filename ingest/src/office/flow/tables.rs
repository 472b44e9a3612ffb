//! Tables as documents store them: rows of cells that need not line up.

use std::collections::{BTreeSet, HashMap};

use super::Item;

const DEEPEST: usize = 8;
const MOST_HEADER_ROWS: usize = 3;
/// In twentieths of a point. Edges that are closer belong to one column.
const SLACK: i32 = 45;

pub(in crate::office) type Row = Vec<Cell>;

#[derive(Clone, Default)]
pub(in crate::office) struct Cell {
    pub items: Vec<Item>,
    /// Its edges, in any unit.
    pub left: i32,
    pub right: i32,
    /// The rows below that it covers.
    pub rows_below: u32,
    pub joins_above: bool,
    pub joins_left: bool,
    /// Whether its row repeats at the top of each page.
    pub is_header: bool,
}

impl Cell {
    pub fn at(column: i32, columns: i32, items: Vec<Item>) -> Self {
        Self {
            items,
            left: column,
            right: column.saturating_add(columns.max(1)),
            ..Self::default()
        }
    }
}

/// A cell in a grid of rows and columns.
pub(super) struct Placed {
    pub items: Vec<Item>,
    pub row: u32,
    pub column: u32,
    pub rows: u32,
    pub columns: u32,
    pub is_header: bool,
}

/// The cells in reading order, without those that are merged into another.
pub(super) fn place(rows: Vec<Row>) -> Vec<Placed> {
    let edges =
        Vec::from_iter(rows.iter().flatten().map(|cell| cell.left).collect::<BTreeSet<_>>());
    let index = |edge: i32| edges.partition_point(|other| *other < edge) as u32;
    // Writers often switch the setting on for a whole table.
    let repeated = rows.iter().filter(|row| row.iter().any(|cell| cell.is_header)).count();
    let has_header = repeated <= MOST_HEADER_ROWS.min(rows.len() / 2);
    let mut placed: Vec<Placed> = Vec::new();
    let mut lowest = HashMap::new();
    for (row, cells) in (0..).zip(rows) {
        for cell in cells {
            let (column, end) = (index(cell.left), index(cell.right));
            let above = lowest.get(&column).copied().filter(|_| cell.joins_above);
            if let Some(above) = above.map(|above: usize| &mut placed[above]) {
                above.rows = row + 1 - above.row;
            } else if let Some(left) = placed.last_mut().filter(|left| left.row == row)
                && cell.joins_left
                && cell.items.is_empty()
            {
                left.columns = end.saturating_sub(left.column).max(1);
            } else {
                lowest.insert(column, placed.len());
                let (rows, columns) =
                    (cell.rows_below.saturating_add(1), end.saturating_sub(column).max(1));
                placed.push(Placed {
                    items: cell.items,
                    row,
                    column,
                    rows,
                    columns,
                    is_header: has_header && cell.is_header,
                });
            }
        }
    }
    placed
}

/// The tables that enclose the current paragraph of a DOC or RTF file, outermost first.
#[derive(Default)]
pub(super) struct OpenTables(Vec<OpenTable>);

#[derive(Default)]
struct OpenTable {
    rows: Vec<Row>,
    cells: Vec<Vec<Item>>,
    open_cell: Vec<Item>,
    edges: BTreeSet<i32>,
}

impl OpenTables {
    pub fn open_cell(&mut self) -> Option<&mut Vec<Item>> {
        self.0.last_mut().map(|table| &mut table.open_cell)
    }

    /// An outermost table that ends goes to `items`.
    pub fn set_depth(&mut self, depth: usize, items: &mut Vec<Item>) {
        while self.0.len() > depth
            && let Some(mut table) = self.0.pop()
        {
            table.end_row(&[]);
            let outer = self.open_cell().unwrap_or(items);
            outer.push(Item::Table(table.rows));
            outer.append(&mut table.open_cell);
        }
        self.0.resize_with(depth.min(DEEPEST), OpenTable::default);
    }

    pub fn end_cell(&mut self) {
        if let Some(table) = self.0.last_mut() {
            table.cells.push(std::mem::take(&mut table.open_cell));
        }
    }

    pub fn end_row(&mut self, shapes: &[Cell]) {
        if let Some(table) = self.0.last_mut() {
            table.end_row(shapes);
        }
    }
}

impl OpenTable {
    fn end_row(&mut self, shapes: &[Cell]) {
        let mut row = Row::new();
        for (index, items) in std::mem::take(&mut self.cells).into_iter().enumerate() {
            let mut cell = Cell { items, ..shapes.get(index).cloned().unwrap_or_default() };
            // Rows that are indented a little still start in the first column.
            cell.left = row.last().map_or(i32::MIN, |before| before.right);
            cell.right = self.snap(cell.right).max(cell.left.saturating_add(1));
            row.push(cell);
        }
        self.rows.extend((!row.is_empty()).then_some(row));
    }

    fn snap(&mut self, edge: i32) -> i32 {
        let near = self.edges.range(edge.saturating_sub(SLACK)..=edge.saturating_add(SLACK)).next();
        let edge = near.copied().unwrap_or(edge);
        self.edges.insert(edge);
        edge
    }
}
