//! Turns Chinese and English text into terms.
//!
//! Text is folded, then cut into *units*: single Han characters, and runs of letters or of digits.
//! Phrases match on units as written. Scores count stemmed units, Chinese words and pairs, and whole
//! identifiers such as `PPR-9087`.
//!
//! Keyword indexes hold these terms, so a change here needs a new `keyword::FOLDER`.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use jieba_rs::Jieba;
use lorebase_document::dates;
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

/// As stems. Keyword search keeps them, but they say nothing of a question's subject.
const QUESTION_WORDS: &[&str] = &[
    "about",
    "can",
    "could",
    "i",
    "mani",
    "much",
    "my",
    "often",
    "should",
    "we",
    "would",
    "you",
    "是",
    "有",
    "要",
    "能",
    "会",
    "请问",
    "可以",
    "多久",
    "怎么办",
    "需要",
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

    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unit,
    /// An English unit that a query can do without.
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
    // Made plain, `10⁵` would be 105 and `1½` would start with 11.
    let is_set_off = |letter: char| "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉¼½¾".contains(letter);
    let before = std::iter::once(' ').chain(text.chars());
    let apart = before.zip(text.chars()).flat_map(|(before, letter)| {
        (before.is_ascii_digit() && is_set_off(letter)).then_some('^').into_iter().chain([letter])
    });
    apart.nfkc().filter(is_visible).flat_map(char::to_lowercase).map(simplify).collect()
}

pub fn simplify(letter: char) -> char {
    if is_han(letter) { *SIMPLIFIED.get(&letter).unwrap_or(&letter) } else { letter }
}

/// Whether a unit negates what follows it. `t` is what is left of `n't`.
pub fn is_negation(unit: &str) -> bool {
    ["not", "no", "never", "cannot", "t", "不", "没", "未", "无", "非", "勿", "禁"].contains(&unit)
}

pub fn terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for run in runs(&fold(text)) {
        match run {
            Run::Han(run) => push_han(run, &mut terms),
            Run::Word(word) => push_word(word, &mut terms),
        }
    }
    terms
}

/// A term for each date with a month, whatever its spelling. A passage is also found by its `less_exact` mentions.
pub fn date_terms(text: &str, less_exact: bool) -> impl Iterator<Item = Term> {
    let mentions =
        dates(text).flat_map(move |(_, date)| date.mentions().take(if less_exact { 4 } else { 1 }));
    mentions.map(|date| Term { text: format!("{DATE_MARK}{date}"), kind: Kind::Compound })
}

/// The terms of `text` that are not Chinese. It needs no dictionary.
pub fn latin_terms(text: &str) -> Vec<String> {
    terms(&text.replace(is_han, " ")).into_iter().map(|term| term.text).collect()
}

/// The words that carry the meaning of `text`: English stems, and Chinese nouns, verbs and adjectives.
pub fn content_words(text: &str) -> BTreeSet<String> {
    let latin =
        terms(&text.replace(is_han, " ")).into_iter().filter(|term| term.kind != Kind::StopWord);
    let mut words: BTreeSet<_> = latin
        .map(|term| term.text)
        .filter(|word| !QUESTION_WORDS.contains(&word.as_str()))
        .collect();
    if text.contains(is_han) {
        let folded = fold(text);
        let is_content = |(word, tag): &(&str, &str)| {
            word.starts_with(is_han)
                && !tag.starts_with(['r', 'u', 'p', 'c', 'y', 'd', 'q', 'm', 'f'])
        };
        let chinese = tagged(&folded).into_iter().filter(is_content).map(|(word, _)| word);
        words.extend(chinese.filter(|word| !QUESTION_WORDS.contains(word)).map(String::from));
    }
    words
}

/// Chinese words with jieba's parts of speech.
pub fn tagged(text: &str) -> Vec<(&str, &str)> {
    JIEBA.tag(text, true).into_iter().map(|tag| (tag.word, tag.tag)).collect()
}

/// Whether a part of speech is the name of a person, a place or an organisation.
pub fn is_name_tag(tag: &str) -> bool {
    ["nr", "ns", "nt", "nz"].iter().any(|name| tag.starts_with(name))
}

/// Whether Chinese characters outnumber other words.
pub fn is_chinese(text: &str) -> bool {
    let is_word = |word: &&str| !word.is_empty();
    let words = text
        .split(|letter: char| !letter.is_alphabetic() || is_han(letter))
        .filter(is_word)
        .count();
    let is_kana_or_hangul =
        |letter| matches!(letter, '\u{3041}'..='\u{30fa}' | '\u{ac00}'..='\u{d7a3}');
    text.matches(is_han).count() > words
        && 10 * text.matches(is_kana_or_hangul).count() < text.matches(is_han).count()
}

pub fn has_english_stop_word(text: &str) -> bool {
    literal(text).split(' ').any(|unit| unit.len() > 2 && STOP_WORDS.contains(&unit))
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

fn push_word(word: &str, terms: &mut Vec<Term>) {
    let units = units(word);
    let mut whole = String::new();
    for unit in &units {
        let kind = if STOP_WORDS.binary_search(unit).is_ok() { Kind::StopWord } else { Kind::Unit };
        terms.push(Term { text: stem(unit), kind });
        // `PPR-9087` and `PPR9087` are one term, but `1-23` and `12-3` are two.
        if whole.ends_with(char::is_numeric) && unit.starts_with(char::is_numeric) {
            whole.push('-');
        }
        whole.push_str(unit);
    }
    if units.len() > 1 {
        terms.push(Term { text: stem(&whole), kind: Kind::Compound });
    }
}

fn push_han(run: &str, terms: &mut Vec<Term>) {
    let letters: Vec<char> = run.chars().collect();
    terms.extend(letters.iter().map(|letter| Term { text: letter.to_string(), kind: Kind::Unit }));
    let words =
        JIEBA.cut_for_search(run, true).into_iter().filter(|word| word.end - word.start > 1);
    // The mark keeps a word apart from the same two characters where they only stand side by side.
    let compounds = letters
        .windows(2)
        .map(String::from_iter)
        .chain(words.map(|word| format!("{}{WORD_MARK}", word.word)));
    terms.extend(compounds.map(|text| Term { text, kind: Kind::Compound }));
}

/// Starts the term of a date.
const DATE_MARK: char = '@';
/// Ends the term of a Chinese word.
pub const WORD_MARK: char = '·';

pub fn stem(unit: &str) -> String {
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
            ["退", "款", "政", "策", "退款", "款政", "政策", "退款·", "政策·"]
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
    fn a_raised_digit_does_not_join_the_number_before_it() {
        assert_eq!(texts("10⁵ m²"), ["10", "5", "m", "2", "m2"]);
    }

    #[test]
    fn identifiers_give_their_parts_and_their_whole() {
        assert_eq!(texts("PPR-9087."), ["ppr", "9087", "ppr9087"]);
        assert_eq!(texts("PPR9087"), texts("PPR-9087"));
        assert_eq!(texts("v1.2.3"), ["v", "1.2.3", "v1.2.3"]);
        assert_ne!(texts("1-23")[2], texts("12-3")[2]);
        assert_eq!(
            identifiers("型号PPR-9087的 max_size, well-known 3.5 in 2024"),
            ["ppr-9087", "max_size"]
        );
    }

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn phrases_and_scores_count_the_same_units(text in "[a-cé1-3Ａ._ 中國人-]{0,24}|\\PC{0,24}") {
            let units = terms(&text).iter().filter(|term| term.kind != Kind::Compound).count();
            prop_assert_eq!(units, literal(&text).split_whitespace().count());
        }
    }
}
