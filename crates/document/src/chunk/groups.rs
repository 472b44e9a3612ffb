//! Finds the rows that name a group of the rows below them, such as `Heavy trucks` in a price list.

use std::collections::HashSet;
use std::sync::Arc;

use crate::naming::SEPARATOR;
use crate::script::{is_group_name, names_total};
use crate::{Block, Content, Place, patterns};

const MOST_LEVELS: usize = 3;
const COLONS: [char; 2] = [':', '：'];

patterns! {
    /// What numbers a section in a column of its own: `二`, `(B)`, `IV.`.
    SECTION_NUMBER = r"^[(（]?([一二三四五六七八九十]{1,3}|[A-Z]|[IVX]{1,4})[)）、.]?$";
    DIGITS = r"[0-9]+";
    CONTINUED = r"(?i)^.{0,100}(\(cont(inued|'d|\.)?\)|continued|[(（]续[)）]|续表.{0,12})$";
}

/// What a row is to the groups of its table.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Grouping {
    /// It is in no group.
    #[default]
    Outside,
    /// It only names a group.
    Name,
    /// It is in this group. Nested groups are joined as `Trucks > Brakes`.
    Inside(Arc<str>),
}

/// What each of a whole table's rows is to its groups.
pub fn groupings(header: &[String], rows: &[&[String]]) -> Vec<Grouping> {
    Groups { header: header.to_vec(), ..Groups::default() }.settle(rows, false)
}

/// What is known of the table that has been read last.
#[derive(Default)]
pub(super) struct Groups {
    header: Vec<String>,
    last_row: Place,
    /// `None` until its first rows have been read.
    opening: Option<Opening>,
    path: Vec<String>,
}

/// The names with which a table starts show how its groups are marked.
#[derive(Clone, Copy)]
struct Opening {
    levels: usize,
    /// The column in which a lone text is a name.
    column: Option<usize>,
}

/// The only text of a row.
struct Lone {
    text: String,
    column: usize,
    /// Whether it stands in every cell, as a merged one does.
    is_spread: bool,
}

impl Lone {
    /// Whether it differs by itself from a row that lacks its values.
    fn is_marked(&self) -> bool {
        self.is_spread || self.text.ends_with(COLONS)
    }
}

impl Groups {
    /// One for each row among the blocks. `goes_on` if a row follows them.
    pub fn read(&mut self, blocks: &[Block], goes_on: bool) -> Vec<Grouping> {
        let (mut groupings, mut rows) = (Vec::new(), Vec::new());
        for Block { content, place } in blocks {
            let is_on_later_page = place.page > self.last_row.page;
            let is_same_table = match content {
                Content::TableRow { .. } => place.sheet == self.last_row.sheet,
                Content::TableHeader { cells } => is_on_later_page && *cells == self.header,
                other => is_on_later_page && CONTINUED.is_match(&other.texts()[0]),
            };
            if !is_same_table {
                groupings.extend(self.settle(&std::mem::take(&mut rows), false));
                *self = Self::default();
                self.last_row.sheet.clone_from(&place.sheet);
            }
            match content {
                Content::TableHeader { cells } => self.header.clone_from(cells),
                Content::TableRow { cells } => {
                    self.last_row.page = place.page;
                    rows.push(&cells[..]);
                }
                _ => {}
            }
        }
        groupings.extend(self.settle(&rows, goes_on));
        groupings
    }

    fn settle(&mut self, rows: &[&[String]], goes_on: bool) -> Vec<Grouping> {
        let width = rows.iter().map(|row| row.len()).fold(self.header.len(), usize::max);
        if rows.is_empty() || width < 2 {
            return vec![Grouping::Outside; rows.len()];
        }
        let lones = unlike_the_rest(rows, width);
        let opening = *self.opening.get_or_insert_with(|| Opening::of(&lones, goes_on));
        let names = opening.names(lones, rows);
        let mut groupings = Vec::new();
        for run in names.chunk_by(|one, next| one.is_some() == next.is_some()) {
            if run[0].is_some() {
                self.path.truncate(opening.levels.saturating_sub(run.len()));
                self.path.extend(run.iter().flatten().cloned());
                groupings.resize(groupings.len() + run.len(), Grouping::Name);
                continue;
            }
            let mut grouping = self.current();
            for row in &rows[groupings.len()..][..run.len()] {
                groupings.push(grouping.clone());
                if self.path.pop_if(|name| sums_up(first_cell(row), name)).is_some() {
                    grouping = self.current();
                }
            }
        }
        groupings
    }

    fn current(&self) -> Grouping {
        match self.path.is_empty() {
            true => Grouping::Outside,
            false => Grouping::Inside(self.path.join(SEPARATOR).into()),
        }
    }
}

/// Whether a row is the total of a group, and so its last: `Total current assets`, `流动资产合计`.
fn sums_up(label: &str, group: &str) -> bool {
    let group = group.trim_end_matches(COLONS);
    label.len() > group.len()
        && label
            .to_lowercase()
            .split_once(&group.to_lowercase())
            .is_some_and(|(before, after)| names_total(&[before, after].concat()))
}

impl Opening {
    /// Groups share out a table's rows, so the first stands at its top, and they are few.
    fn of(lones: &[Option<Lone>], goes_on: bool) -> Self {
        let leading: Vec<_> = lones.iter().map_while(Option::as_ref).collect();
        let column = leading.iter().rfind(|lone| !lone.is_marked()).map(|lone| lone.column);
        let is_alike = |lone: &&Lone| !lone.is_marked() && Some(lone.column) == column;
        let later = lones[leading.len()..].windows(2).filter(|pair| pair[1].is_none());
        let later = later.filter_map(|pair| pair[0].as_ref()).filter(is_alike).count();
        let others = lones.iter().filter(|lone| lone.is_none()).count();
        let column = column.filter(|_| {
            leading.len() <= MOST_LEVELS
                && if later == 0 { goes_on } else { 2 * (later + 1) <= others }
        });
        let levels = leading.iter().filter(|lone| lone.is_marked() || column.is_some()).count();
        Self { levels: levels.clamp(1, MOST_LEVELS), column }
    }

    /// The name that each row gives, if any. A name has a row below it.
    fn names(self, lones: Vec<Option<Lone>>, rows: &[&[String]]) -> Vec<Option<String>> {
        let (mut names, mut names_below) = (vec![None; rows.len()], 0);
        for (at, lone) in lones.into_iter().enumerate().rev().skip(1) {
            let is_name = |lone: &Lone| {
                lone.is_spread && names_below < MOST_LEVELS
                    || self.column == Some(lone.column) && names_below < self.levels
                    || names_below == 0 && announces(lone, rows, at + 1)
            };
            names[at] = lone.filter(is_name).map(|lone| lone.text);
            names_below = if names[at].is_some() { names_below + 1 } else { 0 };
        }
        names
    }
}

/// Whether a lone text just above row `at` is a name wherever it stands: it ends in a colon, or the
/// table's rows start over below it.
fn announces(lone: &Lone, rows: &[&[String]], at: usize) -> bool {
    let key = |at: usize| first_cell(rows[at]);
    let has_colon = |text: &str| text.ends_with(COLONS);
    let starts_over = at > 2 && !key(0).is_empty() && key(at) == key(0) && key(at - 2) != key(0);
    lone.column == 0 && (starts_over || has_colon(&lone.text) && !has_colon(key(at)))
}

/// The lone texts that could be names. `PPR-17` among `PPR-16` and `PPR-18` only lacks its values.
fn unlike_the_rest(rows: &[&[String]], width: usize) -> Vec<Option<Lone>> {
    let could_name = |lone: &Lone| is_group_name(&lone.text);
    let mut lones: Vec<_> = rows.iter().map(|row| lone(row, width).filter(could_name)).collect();
    let columns: HashSet<_> =
        lones.iter().flatten().filter(|lone| !lone.is_spread).map(|lone| lone.column).collect();
    let shape = |column: usize, text: &str| (column, DIGITS.replace_all(text, "0").into_owned());
    let full_rows = rows.iter().filter(|row| !columns.is_empty() && !is_lone(row, width));
    let cells = full_rows.flat_map(|row| row.iter().enumerate());
    let shapes: HashSet<_> = cells
        .filter(|(column, _)| columns.contains(column))
        .map(|(column, cell)| shape(column, cell.trim()))
        .collect();
    // In a glossary of two columns, a word may be its own translation.
    let has_digits = |row: &&[String]| row.last().is_some_and(|cell| DIGITS.is_match(cell));
    let spreads = width > 2
        || lones[0].as_ref().is_some_and(|first| first.is_spread)
        || rows.iter().any(has_digits);
    for lone in &mut lones {
        lone.take_if(|lone| match lone.is_spread {
            true => !spreads,
            false => shapes.contains(&shape(lone.column, &lone.text)),
        });
    }
    if !columns.is_empty() {
        drop_interruptions(&mut lones, rows);
    }
    lones
}

/// A lone text between two rows that follow one another elsewhere stands in the middle of a group.
fn drop_interruptions(lones: &mut [Option<Lone>], rows: &[&[String]]) {
    let pair = |one: usize, other: usize| (first_cell(rows[one]), first_cell(rows[other]));
    let is_pair = |at: &usize| lones[at - 1].is_none() && lones[*at].is_none();
    let pairs: HashSet<_> = (1..rows.len()).filter(is_pair).map(|at| pair(at - 1, at)).collect();
    let mut in_group = HashSet::new();
    for at in 0..rows.len() {
        let interrupts = |lone: &mut Lone| {
            !lone.is_marked()
                && (1..rows.len() - 1).contains(&at)
                && pairs.contains(&pair(at - 1, at + 1))
                && !in_group.contains(first_cell(rows[at + 1]))
        };
        lones[at].take_if(interrupts);
        match lones[at] {
            Some(_) => in_group = HashSet::new(),
            None => drop(in_group.insert(first_cell(rows[at]))),
        }
    }
}

fn first_cell(row: &[String]) -> &str {
    row.first().map_or("", |cell| cell.trim())
}

/// Whether a row has one text only, and so might name a group.
pub(super) fn is_lone(row: &[String], width: usize) -> bool {
    lone(row, width).is_some()
}

fn lone(row: &[String], width: usize) -> Option<Lone> {
    let texts = row.iter().map(|cell| cell.trim()).enumerate();
    let mut filled = texts.clone().filter(|(_, text)| !text.is_empty());
    let (column, first) = filled.next()?;
    let (text, is_spread) = match (filled.next(), filled.next()) {
        (None, _) => (first.to_owned(), false),
        _ if row.len() == width && texts.clone().all(|(_, text)| text == first) => {
            (first.to_owned(), true)
        }
        (Some((1, name)), None) if width > 3 && SECTION_NUMBER.is_match(first) => {
            (format!("{first} {name}"), false)
        }
        _ => return None,
    };
    Some(Lone { text: text.replace('\n', " "), column, is_spread })
}
