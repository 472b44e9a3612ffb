//! Turns Chinese and English text into terms.
//!
//! Text is folded, then cut into *units*: single Han characters, and runs of letters or of digits.
//! Units take consecutive positions, which is what phrases match on. Chinese words and pairs, and
//! whole identifiers such as `PPR-9087`, are further terms at the position of their first unit.
//!
//! Keyword indexes hold these terms, so a change here needs a new `keyword::FOLDER`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use jieba_rs::Jieba;
use tantivy::tokenizer::{AsciiFoldingFilter, Language, RawTokenizer, Stemmer, TextAnalyzer};
use unicode_normalization::UnicodeNormalization;

const MAX_TERM_BYTES: usize = 200;
const JOINERS: &[char] = &['-', '_', '.', '/', ':', '@', '\u{2010}', '\u{2013}'];
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "been", "but", "by", "did", "do", "does", "for",
    "from", "had", "has", "have", "how", "if", "in", "into", "is", "it", "its", "of", "on", "or",
    "s", "such", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was",
    "were", "what", "when", "where", "which", "who", "why", "will", "with",
];

static JIEBA: LazyLock<Jieba> = LazyLock::new(Jieba::new);
static SIMPLIFIED: LazyLock<HashMap<char, char>> = LazyLock::new(|| {
    let pairs = hanconv::RawDictionary::TSCharacters.iter();
    pairs
        .filter_map(|(traditional, simplified)| {
            traditional.chars().next().zip(simplified.chars().next())
        })
        .collect()
});

thread_local! {
    static STEMMER: RefCell<TextAnalyzer> = RefCell::new(
        TextAnalyzer::builder(RawTokenizer::default())
            .filter(AsciiFoldingFilter)
            .filter(Stemmer::new(Language::English))
            .build(),
    );
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub text: String,
    pub position: usize,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unit,
    /// An English unit that is indexed for phrases, and that a query can do without.
    StopWord,
    /// A Chinese word or pair, or a whole identifier.
    Compound,
}

/// A stretch of Han characters, or of letters and digits with the joiners between them.
enum Run<'a> {
    Han(&'a str),
    Word(&'a str),
}

/// Makes full-width, upper-case and traditional forms equal to the plain ones.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_visible =
        |letter: &char| !matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{feff}');
    text.nfkc().filter(is_visible).flat_map(char::to_lowercase).map(simplify).collect()
}

pub fn simplify(letter: char) -> char {
    if is_han(letter) { *SIMPLIFIED.get(&letter).unwrap_or(&letter) } else { letter }
}

/// Whether a unit negates what follows it. `t` is what is left of `n't`.
pub fn is_negation(unit: &str) -> bool {
    ["not", "no", "never", "cannot", "t", "不", "没", "未", "无", "非", "勿", "禁"].contains(&unit)
}

/// The terms of `text`, in the order of their positions.
pub fn terms(text: &str) -> Vec<Term> {
    let (mut terms, mut position) = (Vec::new(), 0);
    for run in runs(&fold(text)) {
        position += match run {
            Run::Han(run) => push_han(run, position, &mut terms),
            Run::Word(word) => push_word(word, position, &mut terms),
        };
    }
    terms.sort_by_key(|term| term.position);
    terms
}

/// The units of `text`, not stemmed, each between spaces: one such string contains another
/// exactly where the phrase occurs, whatever its case, spacing and punctuation.
pub fn literal(text: &str) -> String {
    let mut literal = String::from(" ");
    for run in runs(&fold(text)) {
        match run {
            Run::Han(run) => literal.extend(run.chars().flat_map(|letter| [letter, ' '])),
            Run::Word(word) => literal.extend(units(word).into_iter().flat_map(|unit| [unit, " "])),
        }
    }
    literal
}

/// The words of `text` that name one thing exactly: `PPR-9087`, `max_retries`, `v1.2.3`.
pub fn identifiers(text: &str) -> Vec<String> {
    let is_identifier = |word: &str| {
        let has_digits = word.contains(|letter: char| letter.is_ascii_digit());
        word.contains('_')
            || has_digits && (word.contains(char::is_alphabetic) || word.matches('.').count() > 1)
    };
    let folded = fold(text);
    let words =
        runs(&folded).filter_map(|run| if let Run::Word(word) = run { Some(word) } else { None });
    words.filter(|word| is_identifier(word)).map(str::to_owned).collect()
}

/// Han characters, and the kana and hangul that are likewise matched by character.
pub fn is_han(letter: char) -> bool {
    matches!(letter, '\u{3007}' | '\u{3041}'..='\u{30fa}' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7a3}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() && !is_han(letter)
}

fn runs(mut rest: &str) -> impl Iterator<Item = Run<'_>> {
    std::iter::from_fn(move || {
        rest = &rest[rest.find(|letter| is_han(letter) || is_word_letter(letter))?..];
        let starts_han = rest.starts_with(is_han);
        let belongs = |letter| {
            if starts_han {
                is_han(letter)
            } else {
                is_word_letter(letter) || JOINERS.contains(&letter)
            }
        };
        let (run, after) =
            rest.split_at(rest.find(|letter| !belongs(letter)).unwrap_or(rest.len()));
        rest = after;
        Some(if starts_han { Run::Han(run) } else { Run::Word(run.trim_end_matches(JOINERS)) })
    })
}

/// Cuts at joiners and between letters and digits, but keeps `1.2.3` and `0.05` whole.
fn units(word: &str) -> Vec<&str> {
    let (mut units, mut rest) = (Vec::new(), word);
    while let Some(start) = rest.find(is_word_letter) {
        rest = &rest[start..];
        let is_number = rest.starts_with(char::is_numeric);
        let ends = |&(at, letter): &(usize, char)| match letter {
            '.' => !(is_number && rest[at + 1..].starts_with(char::is_numeric)),
            _ => !is_word_letter(letter) || letter.is_numeric() != is_number,
        };
        let (unit, after) =
            rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at));
        units.push(unit);
        rest = after;
    }
    units
}

/// Returns how many positions the word takes.
fn push_word(word: &str, position: usize, terms: &mut Vec<Term>) -> usize {
    let units = units(word);
    let mut whole = String::new();
    for (offset, unit) in units.iter().enumerate() {
        let kind = if STOP_WORDS.binary_search(unit).is_ok() { Kind::StopWord } else { Kind::Unit };
        terms.push(Term { text: stem(unit), position: position + offset, kind });
        // `PPR-9087` and `PPR9087` are one term, but `1-23` and `12-3` are two.
        if whole.ends_with(char::is_numeric) && unit.starts_with(char::is_numeric) {
            whole.push('-');
        }
        whole.push_str(unit);
    }
    if units.len() > 1 {
        terms.push(Term { text: stem(&whole), position, kind: Kind::Compound });
    }
    units.len()
}

/// Returns how many positions the run takes.
fn push_han(run: &str, position: usize, terms: &mut Vec<Term>) -> usize {
    let letters: Vec<char> = run.chars().collect();
    let mut push = |text: String, offset: usize, kind| {
        terms.push(Term { text, position: position + offset, kind })
    };
    for (offset, letter) in letters.iter().enumerate() {
        push(letter.to_string(), offset, Kind::Unit);
    }
    for (offset, pair) in letters.windows(2).enumerate() {
        push(String::from_iter(pair), offset, Kind::Compound);
    }
    for word in JIEBA.cut_for_search(run, true).into_iter().filter(|word| word.end - word.start > 1)
    {
        // The mark keeps a word apart from the same two characters where they only stand side by side.
        push(format!("{}{WORD_MARK}", word.word), word.start, Kind::Compound);
    }
    letters.len()
}

/// Ends the term of a Chinese word.
pub const WORD_MARK: char = '·';

fn stem(unit: &str) -> String {
    let unit = &unit[..unit.floor_char_boundary(MAX_TERM_BYTES)];
    if unit.contains(char::is_numeric) {
        return unit.to_owned();
    }
    STEMMER.with_borrow_mut(|stemmer| {
        stemmer
            .token_stream(unit)
            .next()
            .map_or_else(|| unit.to_owned(), |token| token.text.clone())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(text: &str) -> Vec<String> {
        terms(text).into_iter().map(|term| term.text).collect()
    }

    #[test]
    fn stop_words_are_sorted_for_the_binary_search() {
        assert!(STOP_WORDS.is_sorted());
    }

    #[test]
    fn chinese_gives_characters_pairs_and_words() {
        assert_eq!(
            texts("退款政策"),
            ["退", "退款", "退款·", "款", "款政", "政", "政策", "政策·", "策"]
        );
    }

    #[test]
    fn forms_of_a_word_give_the_same_terms() {
        for (one, other) in
            [("Ｗｉ－Ｆｉ６", "wi-fi6"), ("軟體設計", "软体设计"), ("Running cafés", "runs cafe")]
        {
            assert_eq!(terms(one), terms(other));
        }
    }

    #[test]
    fn identifiers_give_their_parts_and_their_whole() {
        assert_eq!(texts("PPR-9087."), ["ppr", "ppr9087", "9087"]);
        assert_eq!(texts("PPR9087"), texts("PPR-9087"));
        assert_eq!(texts("v1.2.3"), ["v", "v1.2.3", "1.2.3"]);
        assert_ne!(texts("1-23")[1], texts("12-3")[1]);
        assert_eq!(
            identifiers("型号PPR-9087的 max_size, well-known 3.5 in 2024"),
            ["ppr-9087", "max_size"]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn units_take_consecutive_positions(text in "[a-cé1-3Ａ._ 中國人-]{0,24}|\\PC{0,24}") {
            let positions: Vec<_> = terms(&text).iter().filter(|term| term.kind != Kind::Compound).map(|term| term.position).collect();
            prop_assert_eq!(positions, Vec::from_iter(0..literal(&text).split_whitespace().count()));
        }
    }
}
