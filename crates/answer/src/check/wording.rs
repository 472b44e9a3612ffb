//! A text's words and clauses, for telling how much of a claim it holds.

use std::collections::HashSet;
use std::ops::Range;

use lorebase_document::patterns;
use lorebase_indexes::analyser::{self, is_han};

/// As stems. A claim adds nothing by these.
const FILLERS: &[&str] = &[
    "after", "all", "also", "ani", "befor", "both", "dure", "each", "he", "her", "him", "his",
    "howev", "just", "may", "me", "more", "most", "must", "need", "no", "not", "onli", "other",
    "our", "shall", "she", "so", "some", "t", "than", "them", "those", "us", "veri", "while",
    "whom", "whose", "your",
];

patterns! {
    BETWEEN_CLAUSES = r"[,;、|()。]| (?:and|but|while|whereas|which|who) ";
}

/// Units are stems, numbers and single Chinese characters.
#[derive(Default)]
pub struct Wording {
    units: HashSet<String>,
    pairs: HashSet<String>,
}

/// The words that carry the meaning of `text`.
pub fn words(text: &str) -> Vec<String> {
    let units = units(text);
    let is_telling = |word: &String| {
        word.starts_with(is_han) || units.contains(word) && !FILLERS.contains(&word.as_str())
    };
    analyser::content_words(text).into_iter().filter(is_telling).collect()
}

pub fn units(text: &str) -> Vec<String> {
    let stem =
        |unit: &str| if unit.starts_with(is_han) { unit.into() } else { analyser::stem(unit) };
    analyser::literal(text).split_whitespace().map(stem).collect()
}

/// Each unit with the next.
pub fn pairs(units: &[String]) -> impl Iterator<Item = String> {
    units.windows(2).map(|pair| pair.join(" "))
}

/// The clauses of a folded sentence. None ends inside one of the ranges that are `whole`.
pub fn clauses(text: &str, whole: &[Range<usize>]) -> Vec<Range<usize>> {
    let is_outside = |at: usize| !whole.iter().any(|range| range.contains(&at));
    let (mut clauses, mut start) = (Vec::new(), 0);
    for stop in BETWEEN_CLAUSES.find_iter(text).filter(|stop| is_outside(stop.start())) {
        clauses.push(std::mem::replace(&mut start, stop.end())..stop.start());
    }
    clauses.push(start..text.len());
    clauses.retain(|clause| text[clause.clone()].contains(char::is_alphanumeric));
    clauses
}

impl Wording {
    pub fn new(text: &str) -> Self {
        let units = units(text);
        Self { pairs: pairs(&units).collect(), units: units.into_iter().collect() }
    }

    /// 1 if it has the word. Near words of Chinese share characters, so each of those counts for a part.
    pub fn part_of(&self, word: &str) -> f32 {
        if !word.starts_with(is_han) || word.chars().nth(1).is_none() {
            return f32::from(self.units.contains(word));
        }
        let letters: Vec<_> = word.chars().map(String::from).collect();
        if pairs(&letters).all(|pair| self.has_pair(&pair)) {
            return 1.0;
        }
        0.5 * letters.iter().filter(|letter| self.units.contains(*letter)).count() as f32
            / letters.len() as f32
    }

    /// How many of the words it has.
    pub fn count(&self, words: &[String]) -> f32 {
        words.iter().map(|word| self.part_of(word)).sum()
    }

    pub fn has_pair(&self, pair: &str) -> bool {
        self.pairs.contains(pair)
    }
}
