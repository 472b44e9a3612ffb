//! Finds the tables that are drawn as a grid.

use std::collections::BTreeMap;

use super::aligned::add_line;
use super::script::{Compounds, append, is_amount, is_figure};
use super::{Layer, Part, Row, Rows, Run, lines};
use crate::pdf::geometry::{Rect, levelling};

/// Points by which rules may miss one another and still be meant to meet.
const SLACK: f32 = 2.5;
/// More rules than this in one direction are a chart or a map.
const MOST_RULES: usize = 1_000;
const MOST_CELLS: usize = 50_000;
/// In bytes.
const LONGEST_REPEAT: usize = 120;

/// A rule at `at` on one axis, reaching along the other.
#[derive(Clone, Copy)]
struct Rule {
    at: f32,
    from: f32,
    to: f32,
}

impl Rule {
    fn reaches(self, position: f32) -> bool {
        self.from - SLACK <= position && position <= self.to + SLACK
    }
}

/// Rules sorted by `at`.
#[derive(Default)]
pub(super) struct Rules {
    across: Vec<Rule>,
    down: Vec<Rule>,
}

impl Rules {
    pub fn new(rects: impl Iterator<Item = Rect>) -> Self {
        let (mut across, mut down) = (Vec::new(), Vec::new());
        for rect in rects {
            let (x, y) = rect.centre();
            if rect.width() > rect.height() {
                across.push(Rule { at: y, from: rect.left, to: rect.right });
            } else if rect.height() > rect.width() {
                down.push(Rule { at: x, from: rect.top, to: rect.bottom });
            }
        }
        let rules = Self { across: mended(across), down: mended(down) };
        if rules.across.len().max(rules.down.len()) > MOST_RULES { Self::default() } else { rules }
    }

    /// Whether a vertical rule passes between two points at the height `y`.
    pub fn part(&self, left: f32, right: f32, y: f32) -> bool {
        crosses(&self.down, left, right, y)
    }

    /// Moves the runs that stand in grids into tables. Text of the `lesser` layers is a cell's that is set sideways.
    pub fn take_tables(&self, layer: &mut Layer, lesser: &mut [Layer]) {
        let mut grids: Vec<Grid> = self.networks().into_iter().filter_map(Grid::new).collect();
        // A frame around the page must not claim the tables inside it.
        grids.sort_by(|a, b| a.bounds.area().total_cmp(&b.bounds.area()));
        for grid in grids {
            let is_inside = |rect: Rect| grid.bounds.contains(rect.centre());
            let own = layer.runs.iter().filter(|run| is_inside(run.rect));
            let Some(mut rows) = grid.rows(own.clone()) else { continue };
            let mut sideways = Vec::new();
            for other in lesser.iter_mut().filter(|other| other.angle % 90 == 0) {
                let turn = levelling(layer.angle - other.angle);
                let taken = other.runs.extract_if(.., |run| is_inside(run.rect.transformed(&turn)));
                sideways.extend(taken.map(|run| Run { rect: run.rect.transformed(&turn), ..run }));
            }
            if !sideways.is_empty() {
                rows = grid.rows(own.chain(&sideways)).unwrap_or_else(|| {
                    let cells = sideways.iter().map(|run| run.text.clone()).collect();
                    rows.push(Row { cells, rect: grid.bounds });
                    rows
                });
            }
            layer.runs.retain(|run| !is_inside(run.rect));
            layer.insets.push((grid.bounds, Part::Table(rows)));
        }
    }

    /// The groups of rules that touch.
    fn networks(&self) -> Vec<Rules> {
        let mut owners: Vec<usize> = (0..self.across.len()).collect();
        let mut anchors = Vec::new();
        for down in &self.down {
            let met =
                |(_, across): &(usize, &Rule)| across.reaches(down.at) && down.reaches(across.at);
            let met: Vec<usize> =
                self.across.iter().enumerate().filter(met).map(|(index, _)| index).collect();
            let [anchor, _, ..] = met[..] else { continue };
            anchors.push((anchor, *down));
            for index in met {
                let (old, new) = (owners[index], owners[anchor]);
                if old != new {
                    owners.iter_mut().filter(|owner| **owner == old).for_each(|owner| *owner = new);
                }
            }
        }
        let mut networks: BTreeMap<usize, Rules> = BTreeMap::new();
        for (anchor, down) in anchors {
            networks.entry(owners[anchor]).or_default().down.push(down);
        }
        for (owner, across) in owners.iter().zip(&self.across) {
            networks.entry(*owner).and_modify(|network| network.across.push(*across));
        }
        networks.into_values().collect()
    }
}

/// Joins the pieces of each rule, which are often drawn cell by cell.
fn mended(mut pieces: Vec<Rule>) -> Vec<Rule> {
    pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut rules: Vec<Rule> = Vec::new();
    for in_line in pieces.chunk_by_mut(|a, b| b.at - a.at < 1.0) {
        let (at, start) = (in_line[in_line.len() / 2].at, rules.len());
        in_line.sort_by(|a, b| a.from.total_cmp(&b.from));
        for piece in in_line {
            match rules[start..].last_mut() {
                Some(rule) if rule.reaches(piece.from) => rule.to = rule.to.max(piece.to),
                _ => rules.push(Rule { at, ..*piece }),
            }
        }
    }
    rules.retain(|rule| rule.to - rule.from > 2.0 * SLACK);
    rules
}

fn crosses(rules: &[Rule], from: f32, to: f32, position: f32) -> bool {
    let between = rules[rules.partition_point(|rule| rule.at < from)..]
        .iter()
        .take_while(|rule| rule.at <= to);
    between.into_iter().any(|rule| rule.from <= position && position <= rule.to)
}

struct Grid {
    rules: Rules,
    bounds: Rect,
    column_edges: Vec<f32>,
    row_edges: Vec<f32>,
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
    fn cells(&self) -> Vec<usize> {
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

    /// Gives `None` where the grid is a diagram or a page's frame.
    fn rows<'a>(&self, runs: impl Iterator<Item = &'a Run>) -> Option<Rows> {
        let width = self.column_edges.len() - 1;
        let cells = self.cells();
        let index =
            |edges: &[f32], at: f32| edges[1..edges.len() - 1].partition_point(|edge| *edge <= at);
        let mut squares: Vec<Vec<Run>> = vec![Vec::new(); cells.len()];
        for run in runs {
            // Text that overflows belongs to the cell that it starts in.
            let x = (run.rect.left + run.size / 2.0).min(run.rect.centre().0);
            squares[index(&self.row_edges, run.rect.centre().1) * width
                + index(&self.column_edges, x)]
            .push(run.clone());
        }
        // Some tables rule only their header into columns. Text in several squares of a row is several cells.
        let mut cells = cells;
        for (row, squares) in squares.chunks(width).enumerate() {
            let fits = |(column, runs): (usize, &Vec<Run>)| {
                runs.iter().all(|run| run.rect.right <= self.column_edges[column + 1] + SLACK)
            };
            let filled = squares.iter().filter(|runs| !runs.is_empty()).count();
            let row = &mut cells[row * width..][..width]
                .iter_mut()
                .zip(row * width..)
                .collect::<Vec<_>>();
            if filled > 1
                && row.iter().all(|(cell, _)| **cell == *row[0].0)
                && squares.iter().enumerate().all(fits)
            {
                row.iter_mut().for_each(|(cell, own)| **cell = *own);
            }
        }
        let mut contents: Vec<Vec<Run>> = vec![Vec::new(); cells.len()];
        for (cell, runs) in cells.iter().zip(squares) {
            contents[*cell].extend(runs);
        }
        let filled = contents.iter().filter(|runs| !runs.is_empty()).count();
        let distinct = cells.iter().enumerate().filter(|(square, cell)| square == *cell).count();
        let contents: Vec<Vec<lines::Line>> = contents.into_iter().map(lines::gather).collect();
        let is_page_of_text =
            |lines: &Vec<lines::Line>| lines.len() > 20 && !is_column_of_figures(lines);
        if filled < 2
            || filled * 8 < distinct
            || filled <= 4 && contents.iter().any(is_page_of_text)
        {
            return None;
        }

        let texts: Vec<String> = contents.iter().map(|lines| cell_text(lines)).collect();
        let mut rows = Vec::new();
        for (start, own) in (0..).step_by(width).zip(contents.chunks(width)) {
            if own.iter().any(|lines| is_column_of_figures(lines)) {
                rows.extend(line_by_line(own));
            } else if own.iter().any(|lines| !lines.is_empty()) {
                // A short cell that spans rows is repeated in each, so that every row can be read alone.
                let text = |column: usize| match cells[start + column] {
                    cell if cell == start + column
                        || cell % width == column && texts[cell].len() <= LONGEST_REPEAT =>
                    {
                        texts[cell].clone()
                    }
                    _ => String::new(),
                };
                let (top, bottom) =
                    (self.row_edges[start / width], self.row_edges[start / width + 1]);
                rows.push(Row {
                    cells: (0..width).map(text).collect(),
                    rect: Rect { top, bottom, ..self.bounds },
                });
            }
        }
        Some(rows)
    }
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

fn cell_text(lines: &[lines::Line]) -> String {
    let mut text = String::new();
    for line in lines.iter().map(lines::Line::text) {
        if is_broken_figure(&text, &line) {
            text.push_str(&line);
        } else {
            Compounds::default().append_line(&mut text, &line);
        }
    }
    text
}

/// Whether an amount was too long for its cell and goes on in the next line, as in `1,234,5` and `67.00`.
fn is_broken_figure(start: &str, end: &str) -> bool {
    let whole = format!("{start}{end}");
    let (integer, fraction) = whole.split_once('.').unwrap_or((&whole, ""));
    let is_grouped =
        integer.contains(',') && integer.split(',').skip(1).all(|group| group.len() == 3);
    is_figure(start)
        && is_figure(end)
        && is_grouped
        && fraction.len() <= 4
        && !fraction.contains(['.', ','])
}

/// Figures one under another are rows that have no rule between them. Two lines may be a date and a time.
fn is_column_of_figures(lines: &[lines::Line]) -> bool {
    let all = |test: fn(&str) -> bool| {
        lines.iter().flat_map(|line| &line.pieces).all(|piece| test(&piece.text))
    };
    (lines.len() >= 3 && all(is_figure) || lines.len() == 2 && all(is_amount))
        && cell_text(lines).contains(' ')
}

fn line_by_line(cells: &[Vec<lines::Line>]) -> Rows {
    let placed = cells
        .iter()
        .enumerate()
        .flat_map(|(column, lines)| lines.iter().map(move |line| (column, line)));
    let mut rows = Rows::new();
    for level in lines::rows(placed.collect(), |(_, line)| line.rect) {
        let mut texts = vec![String::new(); cells.len()];
        let rect = level.iter().fold(level[0].1.rect, |all, (_, line)| all.union(line.rect));
        level.into_iter().for_each(|(column, line)| append(&mut texts[column], &line.text()));
        add_line(&mut rows, Row { cells: texts, rect }, true);
    }
    rows
}
