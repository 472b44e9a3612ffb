//! Finds the tables that are drawn as a grid.

use super::cells::Cells;
use super::rules::{Rule, Rules, SLACK, crosses};
use super::{Row, find_tables, sides};
use crate::pdf::geometry::{Rect, levelling};
use crate::pdf::layout::script::is_figure;
use crate::pdf::layout::{Layer, Part, Run, lines};

const MOST_CELLS: usize = 50_000;

/// Moves the runs that stand in grids into tables. Text of the `lesser` layers is a cell's that is set sideways.
pub(in crate::pdf::layout) fn take_tables(layer: &mut Layer, lesser: &mut [Layer]) {
    let mut grids: Vec<Grid> = layer.rules.networks().into_iter().filter_map(Grid::new).collect();
    // A frame around the page must not claim the tables inside it.
    grids.sort_by(|a, b| a.bounds.area().total_cmp(&b.bounds.area()));
    for grid in grids {
        let is_inside = |rect: Rect| grid.bounds.contains(rect.centre());
        let own = layer.runs.iter().filter(|run| is_inside(run.rect));
        let Some(cells) = Cells::of(&grid, own.clone()) else { continue };
        let mut table = cells.table();
        if table.is_scattered() || lacks_columns(&cells, own.clone(), &layer.rules) {
            continue;
        }
        let mut sideways = Vec::new();
        for other in lesser.iter_mut().filter(|other| other.angle % 90 == 0) {
            let turn = levelling(layer.angle - other.angle);
            let taken = other.runs.extract_if(.., |run| is_inside(run.rect.transformed(&turn)));
            sideways.extend(taken.map(|run| Run { rect: run.rect.transformed(&turn), ..run }));
        }
        if !sideways.is_empty() {
            match Cells::of(&grid, own.chain(&sideways)) {
                Some(all) => table = all.table(),
                None => {
                    let cells = sideways.into_iter().map(|run| run.text).collect();
                    table.rows.push(Row { cells, rect: grid.bounds });
                }
            }
        }
        layer.runs.retain(|run| !is_inside(run.rect));
        let tables = sides::of_grid(table, &grid.column_edges);
        layer.insets.push((grid.bounds, tables.into_iter().map(Part::Table).collect()));
    }
}

pub(super) struct Grid {
    rules: Rules,
    pub bounds: Rect,
    pub column_edges: Vec<f32>,
    pub row_edges: Vec<f32>,
}

impl Grid {
    fn new(rules: Rules) -> Option<Self> {
        let (column_edges, row_edges) =
            (edges(&rules.down, &rules.across), edges(&rules.across, &rules.down));
        let ([left, _, .., right], [top, .., bottom]) = (&column_edges[..], &row_edges[..]) else {
            return None;
        };
        let bounds = Rect::between((*left, *top), (*right, *bottom));
        (column_edges.len() * row_edges.len() <= MOST_CELLS).then_some(Self {
            rules,
            bounds,
            column_edges,
            row_edges,
        })
    }

    /// For each square of the grid, row by row, the first square of the merged cell that it is a part of.
    pub fn owners(&self) -> Vec<usize> {
        let width = self.column_edges.len() - 1;
        let mut cells = Vec::new();
        for (row, ys) in self.row_edges.windows(2).enumerate() {
            for (column, xs) in self.column_edges.windows(2).enumerate() {
                let is_open = |rules, edge: f32, middle| {
                    !crosses(rules, edge - 0.1, edge + 2.0 * SLACK, middle)
                };
                let here = cells.len();
                cells.push(
                    if column > 0 && is_open(&self.rules.down, xs[0], ys[0].midpoint(ys[1])) {
                        cells[here - 1]
                    } else if row > 0 && is_open(&self.rules.across, ys[0], xs[0].midpoint(xs[1])) {
                        cells[here - width]
                    } else {
                        here
                    },
                );
            }
        }
        cells
    }
}

/// Whether a grid rules only some of its columns off, and is better read as a table that has no grid.
fn lacks_columns<'a>(cells: &Cells, runs: impl Iterator<Item = &'a Run>, rules: &Rules) -> bool {
    let lines = cells.lines.iter().flatten();
    let with_figures = lines.filter(|line| line.pieces.iter().any(|piece| is_figure(&piece.text)));
    let is_sign = |piece: &&Run| !piece.text.contains(char::is_alphanumeric);
    let is_several =
        |line: &&lines::Line| line.pieces.len() - line.pieces.iter().filter(is_sign).count() > 1;
    let several = with_figures.clone().filter(is_several).count();
    if several < 3 || several * 3 < with_figures.count() {
        return false;
    }
    let parts = find_tables(lines::gather(runs.cloned().collect()), rules);
    let tables = parts
        .iter()
        .filter_map(|part| if let Part::Table(table) = part { Some(table) } else { None });
    let columns: usize = tables.clone().map(|table| table.rows[0].cells.len()).sum();
    let rows: usize =
        tables.filter(|table| table.filled_share() > 0.6).map(|table| table.rows.len()).sum();
    columns > cells.used_columns() && rows > 2 * parts.len()
}

/// Where `rules` stand, and where the `crossing` ones end, since a table may have no outer border.
fn edges(rules: &[Rule], crossing: &[Rule]) -> Vec<f32> {
    let mut edges: Vec<f32> = rules.iter().map(|rule| rule.at).collect();
    edges.extend(crossing.iter().map(|rule| rule.from).reduce(f32::min));
    edges.extend(crossing.iter().map(|rule| rule.to).reduce(f32::max));
    edges.sort_by(f32::total_cmp);
    edges.dedup_by(|next, kept| *next - *kept < 2.0 * SLACK);
    edges
}
