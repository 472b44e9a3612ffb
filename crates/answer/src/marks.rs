//! The parts of a question that evidence must match to the letter: dates, codes, numbers and names.

use std::collections::HashSet;
use std::ops::Range;

use lorebase_document::{Date, dates, patterns};
use lorebase_indexes::analyser;

const MOST_MARKS: usize = 24;

patterns! {
    WORD = r"[0-9A-Za-z\u{c0}-\u{24f}]+(?:[-_.,][0-9A-Za-z]+)*";
    /// `5th`, `1990s`, `30kg` and `FY2022` are no codes.
    NO_CODE = r"(?i)^(?:[0-9][0-9.,]*-?(?:st|nd|rd|th|s|am|pm|kg|km|cm|mm|[a-z]{4,}.*)|fy-?[0-9]+)$";
    QUOTED_TITLE = r"《([^》]{1,40})》";
}

#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    pub kind: Kind,
    /// As it is written.
    pub text: String,
    pub range: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Date(Date),
    /// Letters with digits, such as `K5` or `GW-107`.
    Code,
    Number,
    Name,
}

/// A text, prepared for looking up marks and words in it.
#[derive(Debug, Clone, Default)]
pub struct Held {
    literal: String,
    folded: String,
    terms: HashSet<String>,
    dates: Vec<Date>,
}

/// In the order of the text.
pub fn marks(text: &str) -> Vec<Mark> {
    let mut found: Vec<Mark> = Vec::new();
    let mut add = |kind: Kind, range: Range<usize>| {
        let is_new = found
            .iter()
            .all(|known| known.range.end <= range.start || range.end <= known.range.start);
        if is_new && found.len() < 4 * MOST_MARKS {
            found.push(Mark { kind, text: text[range.clone()].into(), range });
        }
    };
    let words: Vec<_> = WORD.find_iter(text).collect();
    let has_digit = |word: &str| word.contains(|letter: char| letter.is_ascii_digit());
    let is_code = |word: &str| {
        has_digit(word) && word.contains(char::is_alphabetic) && !NO_CODE.is_match(word)
    };
    for word in words.iter().filter(|word| {
        is_code(word.as_str()) && dates(word.as_str()).all(|(_, date)| date.month.is_none())
    }) {
        add(Kind::Code, word.range());
    }
    dates(text).for_each(|(range, date)| add(Kind::Date(date), range));
    for title in QUOTED_TITLE.captures_iter(text).filter_map(|found| found.get(1)) {
        add(Kind::Name, title.range());
    }
    let is_chinese = analyser::is_chinese(text);
    for word in &words {
        let (own, before) = (word.as_str(), text[..word.start()].trim_end());
        let opens_sentence = before.is_empty() || before.ends_with(['.', '?', '!', ':', '\n']);
        let is_capitalised = own.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
        if own.len() > 1 && !own.contains(char::is_alphabetic) {
            add(Kind::Number, word.range());
        } else if (is_capitalised || is_chinese)
            && own.len() > 1
            && !has_digit(own)
            && !analyser::content_words(own).is_empty()
        {
            add(Kind::Name, word.range());
        }
    }
    if text.contains(analyser::is_han) {
        let mut start = 0;
        for (word, tag) in analyser::tagged(text) {
            if is_sure_name(word, tag)
                && word.chars().nth(1).is_some()
                && word.starts_with(analyser::is_han)
            {
                add(Kind::Name, start..start + word.len());
            }
            start += word.len();
        }
    }
    found.truncate(MOST_MARKS);
    found.sort_by_key(|mark| mark.range.start);
    found
}

/// The dictionary takes many common words of two characters for the names of people.
fn is_sure_name(word: &str, tag: &str) -> bool {
    analyser::is_name_tag(tag) && (!tag.starts_with("nr") || word.chars().count() > 2)
}

impl Mark {
    pub fn date(&self) -> Option<Date> {
        if let Kind::Date(date) = self.kind { Some(date) } else { None }
    }

    /// Whether it tells one thing from others of its kind: a date or a code.
    pub fn selects(&self) -> bool {
        matches!(self.kind, Kind::Date(_) | Kind::Code)
    }

    /// Whether the two are different things of one kind, as `K3` and `K5`, or two years.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        let shape = |mark: &Self| {
            let literal = analyser::literal(&mark.text);
            literal
                .split_whitespace()
                .map(|unit| if unit.starts_with(char::is_numeric) { "#" } else { unit })
                .collect::<String>()
        };
        match (self.kind, other.kind) {
            (Kind::Date(one), Kind::Date(other)) => one.differs_from(other),
            (Kind::Code, Kind::Code) => {
                shape(self) == shape(other)
                    && analyser::literal(&self.text) != analyser::literal(&other.text)
            }
            _ => false,
        }
    }
}

impl Held {
    pub fn new(text: &str) -> Self {
        Self {
            literal: analyser::literal(text),
            folded: analyser::fold(text),
            terms: analyser::latin_terms(text).into_iter().collect(),
            dates: dates(text).map(|(_, date)| date).collect(),
        }
    }

    /// A word is one of [`analyser::content_words`].
    pub fn has_word(&self, word: &str) -> bool {
        if word.starts_with(analyser::is_han) {
            self.folded.contains(word)
        } else {
            self.terms.contains(word)
        }
    }

    /// 1 if it has the word. Of a Chinese word, each character counts for a part, since near words share them.
    pub fn part_of(&self, word: &str) -> f32 {
        match self.has_word(word) {
            false if word.starts_with(analyser::is_han) => {
                0.5 * word.chars().filter(|letter| self.folded.contains(*letter)).count() as f32
                    / word.chars().count() as f32
            }
            has_word => f32::from(has_word),
        }
    }

    pub fn share_of<'a>(&self, words: impl IntoIterator<Item = &'a String>) -> f32 {
        let (held, all) = words
            .into_iter()
            .fold((0, 0), |(held, all), word| (held + usize::from(self.has_word(word)), all + 1));
        held as f32 / all.max(1) as f32
    }

    pub fn has(&self, mark: &Mark) -> bool {
        match mark.kind {
            Kind::Date(asked) => {
                // A text gives its year once, and then only days.
                let has = |part: Date| {
                    self.dates.iter().any(|date| date.lies_in(part) && !date.differs_from(asked))
                };
                let has_year = self.dates.iter().any(|date| date.year == asked.year);
                has(asked) || asked.month.is_some() && has_year && has(Date { year: None, ..asked })
            }
            Kind::Code => self.literal.contains(&analyser::literal(&mark.text)),
            Kind::Number => [mark.text.clone(), mark.text.replace(',', "")]
                .iter()
                .any(|form| self.literal.contains(&analyser::literal(form))),
            Kind::Name if mark.text.contains(analyser::is_han) => {
                self.literal.contains(&analyser::literal(&mark.text))
            }
            // A file's name may run several words together.
            Kind::Name => {
                analyser::content_words(&mark.text).iter().all(|word| self.has_word(word))
                    || mark.text.len() > 2
                        && self
                            .folded
                            .lines()
                            .next()
                            .is_some_and(|label| label.contains(&analyser::fold(&mark.text)))
            }
        }
    }
}
