//! The parts of a passage that can answer by themselves: a sentence, a list's item, a table's row, a FAQ's entry.

use std::ops::Range;

use lorebase_document::script::{chinese_number, leading_question, names_questions};
use lorebase_document::{BETWEEN_CELLS, group_in_line, patterns};

use crate::sentences;

/// A longer item, or answer of a FAQ, is taken sentence by sentence.
const LONGEST_ITEM_BYTES: usize = 400;
const LONGEST_ENTRY_BYTES: usize = 1_500;

patterns! {
    NUMBERED = r"(?i)^\s*(?:[(（]?([0-9]{1,3}|[一二三四五六七八九十]{1,3})(?:[)）、]|[.．](?:[^0-9]|$))|(?:step|步骤)\s*([0-9一二三四五六七八九十]{1,3})|第([0-9一二三四五六七八九十]{1,3})步)";
    ANSWER_LABEL = r"^\s*(?:(?:Answer|A|答案|答)\s*[0-9]*\s*[:：]\s*)?";
    /// A cell that is only a figure names no column, unless it is a year.
    FIGURE = r"^[^\p{L}]*[0-9][^\p{L}]*$";
    YEAR = r"^(?:19|20)[0-9]{2}$";
}

#[derive(Debug, Clone)]
pub struct Unit {
    /// What is quoted of it.
    pub range: Range<usize>,
    /// What a reader takes in: a row with its columns' names, an answer with its question.
    pub reading: String,
    pub kind: Kind,
    /// The group of rows that it stands in, such as `Heavy trucks`.
    pub group: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Sentence,
    /// With its number, if it has one.
    Item(Option<usize>),
    /// With the names of its columns, if its table has any.
    Row(Vec<String>),
    Entry,
    /// A question with no answer.
    Fragment,
}

/// In the order of the text. A line that ends with a colon takes in what it announces.
pub fn units(text: &str) -> Vec<Unit> {
    let lines = lines(text);
    let (mut units, mut at) = (Vec::new(), 0);
    while let Some(line) = lines.get(at) {
        let own = &text[line.clone()];
        let rest = &lines[at..];
        if own.contains(BETWEEN_CELLS) || group_in_line(own).is_some() {
            let count = 1 + rest
                .windows(2)
                .take_while(|pair| {
                    adjoin(text, &pair[0], &pair[1]) && text[pair[1].clone()].contains('|')
                })
                .count();
            push_rows(text, &rest[..count], &mut units);
            at += count;
        } else if let Some(length) = leading_question(own) {
            let is_answer =
                |line: &&Range<usize>| leading_question(&text[(*line).clone()]).is_none();
            let count = 1 + rest[1..].iter().take_while(is_answer).count();
            push_entry(text, line.start..line.start + length, rest[count - 1].end, &mut units);
            at += count;
        } else {
            let is_listed = number_of(own).is_some()
                || at > 0 && adjoin(text, &lines[at - 1], line)
                || rest.get(1).is_some_and(|next| adjoin(text, line, next));
            match is_listed && own.len() <= LONGEST_ITEM_BYTES {
                true => units.push(Unit::of(text, line.clone(), Kind::Item(number_of(own)))),
                false => push_sentences(text, line.clone(), &mut units),
            }
            if let Some(last) =
                units.last_mut().filter(|_| own.ends_with([':', '：']) && rest.len() > 1)
            {
                let more = rest[1..].windows(2).take_while(|pair| {
                    adjoin(text, &pair[0], &pair[1])
                        && pair[1].end - line.end <= LONGEST_ENTRY_BYTES
                });
                *last =
                    Unit::of(text, last.range.start..rest[1 + more.count()].end, Kind::Sentence);
            }
            at += 1;
        }
    }
    units
}

/// The number of a step or an item that starts the line.
pub fn number_of(line: &str) -> Option<usize> {
    let number = NUMBERED.captures(line)?.iter().skip(1).flatten().next()?.as_str();
    number.parse().ok().or_else(|| chinese_number(number))
}

/// The lines that hold anything, with those that were only wrapped joined again.
pub fn lines(text: &str) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::<Range<usize>>::new(), 0);
    for line in text.split_inclusive('\n') {
        let range = start + line.len() - line.trim_start().len()..start + line.trim_end().len();
        start += line.len();
        let goes_on = |last: &Range<usize>| {
            let before = &text[last.clone()];
            adjoin(text, last, &range)
                && line.starts_with(char::is_lowercase)
                && !before.contains('|')
                && !before.ends_with([':', '?', '.'])
        };
        match lines.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if goes_on(last) => last.end = range.end,
            _ => lines.push(range),
        }
    }
    lines
}

/// Whether no empty line stands between two lines.
pub fn adjoin(text: &str, line: &Range<usize>, next: &Range<usize>) -> bool {
    text[line.end..next.start].matches('\n').count() < 2
}

/// `Product: Valve | Stock: 141`. `None` unless there is a name for each cell.
pub fn labelled(row: &str, columns: &[String]) -> Option<String> {
    let cells = cells(row);
    let fields = columns.iter().zip(&cells).filter(|(_, cell)| !cell.is_empty());
    let fields =
        fields.map(
            |(name, cell)| if name.is_empty() { (*cell).into() } else { format!("{name}: {cell}") },
        );
    (cells.len() <= columns.len()).then(|| fields.collect::<Vec<_>>().join(BETWEEN_CELLS))
}

fn cells(row: &str) -> Vec<&str> {
    // A row whose first cell is empty starts with the bar, and one with no other cell ends with it.
    let row = row.strip_suffix(" |").unwrap_or(row);
    let empty = row.starts_with("| ").then_some("");
    empty
        .into_iter()
        .chain(row.trim_start_matches("| ").split(BETWEEN_CELLS).map(str::trim))
        .collect()
}

impl Unit {
    fn of(text: &str, range: Range<usize>, kind: Kind) -> Self {
        Self { reading: text[range.clone()].into(), range, kind, group: None }
    }
}

fn push_sentences(text: &str, within: Range<usize>, units: &mut Vec<Unit>) {
    for range in sentences::split(&text[within.clone()]) {
        let range = within.start + range.start..within.start + range.end;
        let kind = if text[range.clone()].ends_with(['?', '？']) {
            Kind::Fragment
        } else {
            Kind::Sentence
        };
        units.push(Unit::of(text, range, kind));
    }
}

fn push_entry(text: &str, question: Range<usize>, end: usize, units: &mut Vec<Unit>) {
    let start =
        question.end + ANSWER_LABEL.find(&text[question.end..end]).map_or(0, |label| label.end());
    let sentences = sentences::split(&text[start..end]);
    let fitting = sentences
        .iter()
        .take_while(|sentence| sentence.end <= LONGEST_ENTRY_BYTES)
        .last()
        .or(sentences.first());
    match fitting {
        None => units.push(Unit::of(text, question, Kind::Fragment)),
        Some(last) => {
            let range = start..start + last.end;
            units.push(Unit {
                reading: text[question.start..range.end].into(),
                range,
                kind: Kind::Entry,
                group: None,
            });
            if sentences.len() > 2 || last != &sentences[sentences.len() - 1] {
                push_sentences(text, start..end, units);
            }
        }
    }
}

fn push_rows(text: &str, lines: &[Range<usize>], units: &mut Vec<Unit>) {
    let first = cells(&text[lines[0].clone()]);
    let is_header = lines.len() > 1
        && group_in_line(&text[lines[0].clone()]).is_none()
        && first.iter().all(|cell| {
            !cell.contains(": ")
                && !cell.ends_with(['?', '？'])
                && (!FIGURE.is_match(cell) || YEAR.is_match(cell))
        });
    let columns: Vec<String> = first.into_iter().filter(|_| is_header).map(String::from).collect();
    let mut group = None;
    for line in &lines[usize::from(is_header)..] {
        let row = &text[line.clone()];
        if let Some(name) = group_in_line(row) {
            group = Some(name);
            continue;
        }
        let cells = cells(row);
        let asks = |at: &usize| {
            cells[*at].ends_with(['?', '？'])
                || columns.get(*at).is_some_and(|name| names_questions(name))
        };
        let entry = (0..cells.len().min(3))
            .find(asks)
            .and_then(|at| Some((cells[at], *cells.get(at + 1).filter(|cell| !cell.is_empty())?)));
        let (range, reading, kind) = match (entry, labelled(row, &columns)) {
            (Some((question, answer)), _) => {
                let after = row.find(question).unwrap_or(0) + question.len();
                let start = line.start + after + row[after..].find(answer).unwrap_or(0);
                (start..start + answer.len(), format!("{question} {answer}"), Kind::Entry)
            }
            (_, Some(reading)) => (line.clone(), reading, Kind::Row(columns.clone())),
            _ => (line.clone(), row.into(), Kind::Row(Vec::new())),
        };
        let reading =
            group.map_or(reading.clone(), |group| format!("{group}{BETWEEN_CELLS}{reading}"));
        units.push(Unit { range, reading, kind, group: group.map(String::from) });
    }
}
