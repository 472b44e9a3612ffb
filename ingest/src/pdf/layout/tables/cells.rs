//! Sorts text into the cells of a grid, and reads them row by row.

use super::ruled::Grid;
use super::rules::{Rules, SLACK};
use super::strips::Strip;
use super::{LONGEST_REPEAT, Row, Table, wrapping};
use crate::pdf::geometry::Rect;
use crate::pdf::layout::Run;
use crate::pdf::layout::lines::{self, Line};
use crate::pdf::layout::script::{Compounds, are_values, is_amount, is_figure};

const MOST_HEADER_ROWS: usize = 4;

/// The squares of a grid, row by row.
pub(super) struct Cells<'a> {
    grid: &'a Grid,
    width: usize,
    /// The first square of the merged cell that each is a part of.
    owners: Vec<usize>,
    /// Those of a merged cell are all in its first square.
    pub lines: Vec<Vec<Line>>,
    texts: Vec<String>,
}

impl<'a> Cells<'a> {
    /// Gives `None` where the grid is a diagram or a page's frame.
    pub fn of<'r>(grid: &'a Grid, runs: impl Iterator<Item = &'r Run>) -> Option<Self> {
        let width = grid.column_edges.len() - 1;
        let mut owners = grid.owners();
        let index =
            |edges: &[f32], at: f32| edges[1..edges.len() - 1].partition_point(|edge| *edge <= at);
        let mut squares: Vec<Vec<Run>> = vec![Vec::new(); owners.len()];
        for run in runs {
            // Text that overflows belongs to the cell that it starts in.
            let x = (run.rect.left + run.size / 2.0).min(run.rect.centre().0);
            let (row, column) =
                (index(&grid.row_edges, run.rect.centre().1), index(&grid.column_edges, x));
            squares[row * width + column].push(run.clone());
        }
        part_unruled_columns(&mut owners, &squares, &grid.column_edges);
        part_unruled_rows(&mut owners, &squares, width);
        let mut contents: Vec<Vec<Run>> = vec![Vec::new(); owners.len()];
        for (owner, runs) in owners.iter().zip(squares) {
            contents[*owner].extend(runs);
        }
        let filled = contents.iter().filter(|runs| !runs.is_empty()).count();
        let distinct = owners.iter().enumerate().filter(|(square, owner)| square == *owner).count();
        let lines: Vec<Vec<Line>> = contents.into_iter().map(lines::gather).collect();
        let is_page_of_text = |lines: &Vec<Line>| lines.len() > 20 && !is_column_of_figures(lines);
        if filled < 2 || filled * 8 < distinct || filled <= 4 && lines.iter().any(is_page_of_text) {
            return None;
        }
        let texts = lines.iter().map(|lines| cell_text(lines)).collect();
        Some(Self { grid, width, owners, lines, texts })
    }

    /// How many columns hold text.
    pub fn used_columns(&self) -> usize {
        let is_used = |column: &usize| {
            self.lines.iter().skip(*column).step_by(self.width).any(|cell| !cell.is_empty())
        };
        (0..self.width).filter(is_used).count()
    }

    pub fn table(&self) -> Table {
        let is_filled =
            |row: &usize| self.of_row(&self.lines, *row).iter().any(|cell| !cell.is_empty());
        let filled: Vec<usize> = (0..self.owners.len() / self.width).filter(is_filled).collect();
        let (title, filled) = match filled[..] {
            [first, second, _, ..] if self.is_one_cell(first) && !self.is_one_cell(second) => {
                (Some(self.row(first, false)), &filled[1..])
            }
            _ => (None, &filled[..]),
        };
        let lower_rows = filled.windows(3).take(MOST_HEADER_ROWS - 1);
        let header_rows = 1 + lower_rows
            .take_while(|rows| self.header_goes_on(rows[0], rows[1], rows[2]))
            .count();
        let mut rows = Vec::new();
        for (index, &row) in filled.iter().enumerate() {
            let is_header = header_rows > 1 && index < header_rows;
            let own = self.of_row(&self.lines, row);
            if !is_header && own.iter().any(|lines| is_column_of_figures(lines)) {
                rows.extend(self.line_by_line(own));
            } else {
                let mut read = self.row(row, is_header);
                if index >= header_rows && self.is_one_cell(row) {
                    read.name_a_group();
                }
                rows.push(read);
            }
        }
        Table { title, rows, header_rows }
    }

    fn of_row<'s, T>(&self, squares: &'s [T], row: usize) -> &'s [T] {
        &squares[row * self.width..][..self.width]
    }

    fn is_one_cell(&self, row: usize) -> bool {
        self.of_row(&self.owners, row).iter().all(|owner| *owner == row * self.width)
    }

    /// Whether the row `lower` names the columns under a wide cell of `upper`, or gives their units.
    fn header_goes_on(&self, upper: usize, lower: usize, below: usize) -> bool {
        let has_values = |row| are_values(self.of_row(&self.texts, row).iter().map(String::as_str));
        let (owners, names) = (self.of_row(&self.owners, upper), self.of_row(&self.texts, lower));
        let mut named = owners
            .iter()
            .zip(names)
            .filter(|(_, name)| !name.is_empty())
            .map(|(owner, _)| *owner)
            .collect::<Vec<_>>();
        named.retain(|owner| !self.texts[*owner].is_empty());
        let is_record = |column: usize| {
            let is_narrow = owners.iter().filter(|owner| **owner == owners[column]).count() == 1;
            is_narrow && !names[column].is_empty() && !self.texts[owners[column]].is_empty()
        };
        let has_record = (0..self.width).any(is_record);
        let is_shared =
            |pair: &[usize]| pair[0] == pair[1] && (pair[0] != owners[0] || !has_record);
        let subdivides = named.windows(2).any(is_shared) && !is_record(0);
        let gives_units = names[0].is_empty()
            && has_values(below)
            && names.iter().filter(|name| !name.is_empty()).count() > 1;
        (subdivides || gives_units) && !has_values(upper) && !has_values(lower)
    }

    /// A short cell that spans rows is repeated in each, so that every row can be read alone. In a header,
    /// so is one that spans columns.
    fn row(&self, row: usize, is_header: bool) -> Row {
        let text = |square: usize| match self.owners[square] {
            owner
                if owner == square
                    || (is_header || owner % self.width == square % self.width)
                        && self.texts[owner].len() <= LONGEST_REPEAT =>
            {
                self.texts[owner].clone()
            }
            _ => String::new(),
        };
        let (top, bottom) = (self.grid.row_edges[row], self.grid.row_edges[row + 1]);
        Row {
            cells: (row * self.width..).take(self.width).map(text).collect(),
            rect: Rect { top, bottom, ..self.grid.bounds },
        }
    }

    fn line_by_line(&self, cells: &[Vec<Line>]) -> Vec<Row> {
        let placed = cells.iter().enumerate().flat_map(|(column, lines)| {
            lines.iter().map(move |line| {
                (column, Run { text: line.text(), rect: line.rect, ..line.pieces[0].clone() })
            })
        });
        let levels = lines::rows(placed.collect(), |(_, run)| run.rect);
        let strips: Vec<Strip> =
            levels.into_iter().map(|level| Strip::new(level, self.width)).collect();
        let columns: Vec<(f32, f32)> =
            self.grid.column_edges.windows(2).map(|edges| (edges[0], edges[1])).collect();
        wrapping::rows(&strips, &columns, &Rules::default())
    }
}

/// Some tables rule only their header into columns. Text in several squares of a row is several cells.
fn part_unruled_columns(owners: &mut [usize], squares: &[Vec<Run>], edges: &[f32]) {
    let width = edges.len() - 1;
    for (row, (owners, squares)) in owners.chunks_mut(width).zip(squares.chunks(width)).enumerate()
    {
        let fits =
            |(runs, edge): (&Vec<Run>, &f32)| runs.iter().all(|run| run.rect.right <= edge + SLACK);
        if squares.iter().filter(|runs| !runs.is_empty()).count() > 1
            && owners.iter().all(|owner| *owner == owners[0])
            && squares.iter().zip(&edges[1..]).all(fits)
        {
            owners.iter_mut().zip(row * width..).for_each(|(owner, own)| *owner = own);
        }
    }
}

/// Others draw no rules between their labels. A tall cell with a line level with each row is several cells.
fn part_unruled_rows(owners: &mut [usize], squares: &[Vec<Run>], width: usize) {
    for first in 0..owners.len() {
        let down = (first..owners.len()).step_by(width);
        let tall: Vec<usize> = down.take_while(|square| owners[*square] == first).collect();
        let is_a_label = |square: &&usize| {
            let Some(own) = squares[**square].first() else { return false };
            let is_level =
                |other: &Run| (other.rect.bottom - own.rect.bottom).abs() < 0.2 * own.size;
            let mut others =
                (**square - **square % width..).take(width).filter(|other| other != *square);
            !own.text.starts_with(char::is_lowercase)
                && own.text.chars().count() > 1
                && others.any(|other| squares[other].iter().any(is_level))
        };
        let is_one_column = (first + 1) % width == 0 || owners[first + 1] != first;
        let rights =
            tall.iter().filter_map(|square| squares[*square].last()).map(|run| run.rect.right);
        let longest = rights.clone().fold(f32::MIN, f32::max);
        // Wrapped Chinese has no small letters to show it, but its lines are equally long.
        let is_wrapped = rights.filter(|right| longest - right < 1.0).count() + 1 >= tall.len();
        if tall.len() > 3
            && is_one_column
            && !is_wrapped
            && tall.iter().filter(is_a_label).count() * 5 >= tall.len() * 4
        {
            tall.into_iter().for_each(|square| owners[square] = square);
        }
    }
}

fn cell_text(lines: &[Line]) -> String {
    let mut text = String::new();
    for line in lines.iter().map(Line::text) {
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
fn is_column_of_figures(lines: &[Line]) -> bool {
    let all = |test: fn(&str) -> bool| {
        lines.iter().flat_map(|line| &line.pieces).all(|piece| test(&piece.text))
    };
    (lines.len() >= 3 && all(is_figure) || lines.len() == 2 && all(is_amount))
        && cell_text(lines).contains(' ')
}
