//! Reads what a plain question asks of a table. Every word of it must be accounted for, or there is no plan.

use lorebase_document::{Date, dates};
use lorebase_indexes::analyser::{self, Kind};

use super::cells::{Cell, Notation, folded};
use super::tables::Table;
use super::wording::{self, IDLE_WORDS, PRICE, QUANTITY, ROW_NAMES, SYNONYMS};
use super::{Condition, Function};

/// How many rows tell what kind of column it is.
const ROWS_SAMPLED: usize = 200;

pub struct Plan {
    pub goal: Goal,
    pub tests: Vec<Test>,
    pub group: Option<usize>,
    /// The columns that the question names.
    pub named: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Count,
    /// How many values the column has.
    Kinds(usize),
    Measure(Function, usize),
    /// The rows with the lowest or the highest value.
    Extreme(Function, usize),
    List,
}

pub enum Test {
    Compare(Condition),
    /// The cell has this word, in the form that [`stems`] gives.
    Has(usize, String),
    Within(usize, Date),
}

#[derive(Clone, Copy, PartialEq)]
enum ColumnKind {
    Number,
    Date,
    Text,
}

struct Columns<'a> {
    table: &'a Table,
    kinds: Vec<ColumnKind>,
    /// For each, the phrases that mean it and no other, the longest first.
    phrases: Vec<Vec<String>>,
}

/// English words as stems and runs of Chinese as they are, each between spaces.
pub fn stems(text: &str) -> String {
    let mut line = String::from(" ");
    for unit in analyser::literal(text).split_whitespace() {
        if unit.starts_with(analyser::is_han) && line.trim_end().ends_with(analyser::is_han) {
            line.pop();
        }
        line.extend([&analyser::stem(unit), " "]);
    }
    line
}

/// What to look for in [`stems`] so as to find a whole English word, or Chinese anywhere.
fn phrase(text: &str) -> String {
    let stems = stems(text);
    if text.contains(analyser::is_han) { stems.trim().into() } else { stems }
}

/// Whether it asks for a count, a total, an extreme or a list.
pub fn spans_rows(question: &str) -> bool {
    let question = folded(question);
    let goals = [
        &wording::COUNT,
        &wording::SUM,
        &wording::AVERAGE,
        &wording::HIGHEST,
        &wording::LOWEST,
        &wording::LIST,
    ];
    goals.iter().any(|words| words.is_match(&question))
        || wording::COMPARISON
            .captures_iter(&question)
            .any(|found| found.name("before").or(found.name("after")).is_some())
}

/// What a table may call the columns that the question names, in either language.
pub fn column_words(question: &str) -> String {
    let line = stems(question);
    let groups = SYNONYMS.iter().chain(ROW_NAMES).filter(|group| has_any(&line, group));
    groups.flat_map(|group| group.iter().copied()).collect::<Vec<_>>().join(" ")
}

/// `label` holds the names of the table's document.
pub fn read(question: &str, table: &Table, label: &str) -> Option<Plan> {
    let columns = Columns::of(table);
    let question = wording::TABLE_NAME.replace_all(&folded(question), " ").into_owned();
    let (mut tests, rest) = columns.comparisons(&question)?;
    if wording::NEGATION.is_match(&rest) {
        return None;
    }
    let mut named: Vec<_> = columns.named_in(&rest).into_iter().map(|(_, column)| column).collect();
    let compared: Vec<_> = tests
        .iter()
        .filter_map(|test| {
            if let Test::Compare(condition) = test { table.column(&condition.column) } else { None }
        })
        .collect();
    tests.extend(columns.values(&rest, label)?);
    let is_number = |column: &&usize| columns.kinds[**column] == ColumnKind::Number;
    let measured =
        named.iter().filter(is_number).find(|column| !compared.contains(column)).copied();
    let is_tested = |column: usize| {
        tests.iter().any(|test| matches!(test, Test::Has(tested, _) if *tested == column))
    };
    let kinds =
        named.iter().copied().find(|column| columns.repeats(*column) && !is_tested(*column));
    let says = |words: &regex::Regex| words.is_match(&rest);
    let group = kinds.filter(|_| says(&wording::EACH));
    let is_extreme = says(&wording::HIGHEST) || says(&wording::LOWEST);
    let goal = match (measured, measured.or(compared.first().copied())) {
        // The highest of totals, or of each group, takes two steps.
        _ if is_extreme && (says(&wording::SUM) || says(&wording::AVERAGE) || kinds.is_some()) => {
            return None;
        }
        (_, column) if is_extreme => Goal::Extreme(
            if says(&wording::LOWEST) { Function::Min } else { Function::Max },
            column?,
        ),
        (_, column) if says(&wording::AVERAGE) => Goal::Measure(Function::Avg, column?),
        (Some(column), _) if says(&wording::SUM) => Goal::Measure(Function::Sum, column),
        (Some(column), _) if says(&wording::COUNT) || says(&wording::HOW_MUCH) => {
            (columns.meaning(QUANTITY) == Some(column))
                .then_some(Goal::Measure(Function::Sum, column))?
        }
        _ if says(&wording::COUNT) => {
            let names_rows = |at: &usize| *at == 0 && table.has_groups;
            kinds.filter(|at| group.is_none() && !names_rows(at)).map_or(Goal::Count, Goal::Kinds)
        }
        _ if says(&wording::SUM) => Goal::Measure(Function::Sum, *compared.first()?),
        _ if says(&wording::LIST)
            || !compared.is_empty()
            || says(&wording::WHICH) && !tests.is_empty() =>
        {
            Goal::List
        }
        _ => return None,
    };
    named.extend(compared);
    Some(Plan { goal, tests, group, named })
}

impl<'a> Columns<'a> {
    fn of(table: &'a Table) -> Self {
        let kind = |at: usize| {
            let cells = || {
                table
                    .rows
                    .iter()
                    .take(ROWS_SAMPLED)
                    .map(move |row| row.cell(at))
                    .filter(|cell| !cell.is_empty())
            };
            let notation = Notation::of(cells());
            let mostly = |is_kind: fn(&Cell) -> bool| {
                2 * cells().filter(|cell| is_kind(&notation.read(cell))).count() > cells().count()
            };
            match () {
                _ if mostly(|cell| matches!(cell, Cell::Number(_))) => ColumnKind::Number,
                _ if mostly(|cell| matches!(cell, Cell::Date(_))) => ColumnKind::Date,
                _ => ColumnKind::Text,
            }
        };
        let ways = |name: &String| {
            let name = folded(name);
            let bare = name.split('(').next().unwrap_or_default();
            let groups = SYNONYMS.iter().filter(|group| has_any(&stems(bare), group));
            let words = bare.split_whitespace().filter(|word| {
                !IDLE_WORDS.contains(word) && !analyser::content_words(word).is_empty()
            });
            let all = [bare]
                .into_iter()
                .chain(words)
                .chain(groups.flat_map(|group| group.iter().copied()));
            all.map(phrase).filter(|phrase| !phrase.trim().is_empty()).collect::<Vec<_>>()
        };
        let all: Vec<_> = table.columns.iter().map(ways).collect();
        let own = |phrases: &Vec<String>| {
            let is_own = |(at, phrase): &(usize, &String)| {
                *at == 0 || all.iter().filter(|others| others.contains(phrase)).count() == 1
            };
            let mut own: Vec<_> = phrases
                .iter()
                .enumerate()
                .filter(is_own)
                .map(|(_, phrase)| phrase.clone())
                .collect();
            own.sort_by_key(|phrase| std::cmp::Reverse(phrase.len()));
            own
        };
        Self {
            table,
            kinds: (0..table.columns.len()).map(kind).collect(),
            phrases: all.iter().map(own).collect(),
        }
    }

    /// The one column of this group of [`SYNONYMS`].
    fn meaning(&self, group: usize) -> Option<usize> {
        self.phrases.iter().position(|phrases| phrases.contains(&phrase(SYNONYMS[group][0])))
    }

    /// Each column that the text names, with the place where it does, in order.
    fn named_in(&self, text: &str) -> Vec<(usize, usize)> {
        let line = stems(text);
        let place = |phrases: &Vec<String>| phrases.iter().find_map(|phrase| line.rfind(phrase));
        let mut named: Vec<_> = self
            .phrases
            .iter()
            .enumerate()
            .filter_map(|(column, phrases)| Some((place(phrases)?, column)))
            .collect();
        named.sort();
        named
    }

    /// Whether it is a column of a few kinds, by which rows can be grouped.
    fn repeats(&self, column: usize) -> bool {
        let values: std::collections::HashSet<_> =
            self.table.rows.iter().map(|row| row.cell(column)).collect();
        self.kinds[column] == ColumnKind::Text && 2 * values.len() <= self.table.rows.len()
    }

    /// The comparisons with numbers, and the question without them. `None` if one has no column.
    fn comparisons(&self, question: &str) -> Option<(Vec<Test>, String)> {
        let (mut tests, mut rest, mut end) = (Vec::new(), String::new(), 0);
        for found in wording::COMPARISON.captures_iter(question) {
            let Some(words) = found.name("before").or(found.name("after")) else { continue };
            let whole = found.get_match();
            let (before, after) = (&question[end..whole.start()], &question[whole.end()..]);
            let numbers = |text: &str| {
                self.named_in(text)
                    .into_iter()
                    .map(|(_, column)| column)
                    .filter(|column| self.kinds[*column] == ColumnKind::Number)
            };
            let is_price =
                wording::MONEY.is_match(whole.as_str()) || words.as_str().starts_with("cheaper");
            let price = self.meaning(PRICE).filter(|_| is_price);
            let column =
                price.or_else(|| numbers(before).next_back()).or_else(|| numbers(after).next())?;
            let (column, op) =
                (self.table.columns[column].clone(), wording::comparison(words.as_str()));
            tests.push(Test::Compare(Condition {
                column,
                op,
                value: found["number"].trim_end_matches(',').into(),
            }));
            rest.extend([before, " "]);
            end = whole.end();
        }
        Some((tests, rest + &question[end..]))
    }

    /// A test for each word that is neither a request nor a column's name. `None` if the table has no such value.
    fn values(&self, question: &str, label: &str) -> Option<Vec<Test>> {
        let about = stems(&format!("{label} {} {}", self.table.name, self.table.columns.join(" ")));
        let (mut tests, mut rest) = (Vec::new(), question.to_owned());
        let mut date_columns =
            (0..self.kinds.len()).filter(|column| self.kinds[*column] == ColumnKind::Date);
        if let (Some(column), None) = (date_columns.next(), date_columns.next())
            && let Some((range, date)) = dates(question).next()
        {
            // Only a day or a period that it lies in is understood.
            if ["before", "after", "since", "until", "前", "后", "以来"]
                .iter()
                .any(|word| question.contains(word))
            {
                return None;
            }
            tests.push(Test::Within(column, date));
            rest.replace_range(
                range.start
                    ..range.end
                        + if question[range.end..].starts_with('年') {
                            '年'.len_utf8()
                        } else {
                            0
                        },
                " ",
            );
        }
        let requests = [
            &wording::COUNT,
            &wording::HOW_MUCH,
            &wording::SUM,
            &wording::AVERAGE,
            &wording::HIGHEST,
            &wording::LOWEST,
            &wording::LIST,
            &wording::WHICH,
            &wording::EACH,
        ];
        let rest =
            requests.iter().fold(rest, |rest, words| words.replace_all(&rest, ", ").into_owned());
        let row_names = ROW_NAMES
            .iter()
            .filter(|group| has_any(&about, group))
            .flat_map(|group| group.iter().map(|name| phrase(name)));
        let known: Vec<_> = self.phrases.iter().flatten().cloned().chain(row_names).collect();
        for clause in rest.split(',') {
            let line = known.iter().fold(stems(clause), |line, phrase| line.replace(phrase, " "));
            for word in words(&line) {
                match self.holder(&word) {
                    Some(column) => tests.push(Test::Has(column, word)),
                    None if about.contains(&word) => {}
                    None => return None,
                }
            }
        }
        Some(tests)
    }

    /// The column that has the word: as a whole cell if any has, and else in the most rows.
    fn holder(&self, word: &str) -> Option<usize> {
        let is_han = word.starts_with(analyser::is_han);
        let fit = |column: usize| {
            let values: std::collections::HashSet<_> =
                self.table.rows.iter().map(|row| row.cell(column)).collect();
            let holding: Vec<_> =
                values.into_iter().map(stems).filter(|cell| cell.contains(word)).collect();
            let is_whole = holding.iter().any(|cell| cell.trim() == word.trim());
            (!holding.is_empty() && (is_whole || !is_han || word.chars().nth(1).is_some()))
                .then_some((is_whole, holding.len(), column))
        };
        (0..self.kinds.len())
            .filter(|column| self.kinds[*column] == ColumnKind::Text)
            .filter_map(fit)
            .max()
            .map(|(.., column)| column)
    }
}

fn has_any(line: &str, words: &[&str]) -> bool {
    words.iter().any(|word| line.contains(&phrase(word)))
}

/// The words of a line of [`stems`] that mean something, each as a [`phrase`].
fn words(line: &str) -> Vec<String> {
    let is_idle = |word: &str| IDLE_WORDS.iter().any(|idle| analyser::stem(idle) == word);
    let mut words = Vec::new();
    for part in line.split_whitespace() {
        if part.starts_with(analyser::is_han) {
            let tagged = analyser::tagged(part).into_iter();
            let meant = tagged.filter(|(word, tag)| {
                !tag.starts_with(['u', 'p', 'c', 'y', 'r']) && !IDLE_WORDS.contains(word)
            });
            words.extend(meant.map(|(word, _)| word.to_owned()));
        } else if !is_idle(part)
            && part != "doe"
            && analyser::terms(part).iter().any(|term| term.kind != Kind::StopWord)
        {
            words.push(format!(" {part} "));
        }
    }
    words
}
