//! The ways in which a list writes its numbers.

use chinese_number::ChineseCase::{Lower, Upper};
use chinese_number::ChineseVariant::{Simple, Traditional};
use chinese_number::{ChineseCountMethod, NumberToChinese};

const STEMS: &str = "甲乙丙丁戊己庚辛壬癸";
const BRANCHES: &str = "子丑寅卯辰巳午未申酉戌亥";
const CHINESE_DIGITS: &str = "〇一二三四五六七八九";

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Numeral {
    #[default]
    Decimal,
    /// With zeros in front, up to this width.
    Padded(usize),
    /// With these ten digits.
    Digits(&'static str),
    /// With one of these signs, as far as they reach.
    Signs(&'static str),
    /// With the characters from the first to the last, as far as they reach.
    Enclosed(char, char),
    /// `a` to `z`, and then `aa`, `bb`.
    Letters(char),
    UpperRoman,
    LowerRoman,
    Ordinal,
    Words,
    OrdinalWords,
    /// `二十一`, but `一〇五` from a hundred on.
    ChineseCounting,
    /// `一百零五`.
    Chinese,
    LegalSimplified,
    LegalTraditional,
    /// `甲子`, `乙丑`.
    Sexagenary,
    Bullet,
    Nothing,
}

/// Each with its code in DOC and RTF, and its name in DOCX.
const WORD_FORMATS: &[(u8, &str, Numeral)] = &[
    (0x01, "upperRoman", Numeral::UpperRoman),
    (0x02, "lowerRoman", Numeral::LowerRoman),
    (0x03, "upperLetter", Numeral::Letters('A')),
    (0x04, "lowerLetter", Numeral::Letters('a')),
    (0x05, "ordinal", Numeral::Ordinal),
    (0x06, "cardinalText", Numeral::Words),
    (0x07, "ordinalText", Numeral::OrdinalWords),
    (0x09, "chicago", Numeral::Signs("*†‡§")),
    (0x0A, "ideographDigital", Numeral::Digits(CHINESE_DIGITS)),
    (0x0B, "japaneseCounting", Numeral::Chinese),
    (0x0E, "decimalFullWidth", Numeral::Digits("０１２３４５６７８９")),
    (0x11, "japaneseDigitalTenThousand", Numeral::Digits(CHINESE_DIGITS)),
    (0x12, "decimalEnclosedCircle", Numeral::Enclosed('①', '⑳')),
    (0x13, "decimalFullWidth2", Numeral::Digits("０１２３４５６７８９")),
    (0x14, "aiueoFullWidth", Numeral::Signs("アイウエオカキクケコサシスセソタチツテト")),
    (0x15, "irohaFullWidth", Numeral::Signs("イロハニホヘトチリヌルヲワカヨタレソツネ")),
    (0x16, "decimalZero", Numeral::Padded(2)),
    (0x17, "bullet", Numeral::Bullet),
    (0x18, "ganada", Numeral::Signs("가나다라마바사아자차카타파하")),
    (0x1A, "decimalEnclosedFullstop", Numeral::Enclosed('⒈', '⒛')),
    (0x1B, "decimalEnclosedParen", Numeral::Enclosed('⑴', '⒇')),
    (0x1C, "decimalEnclosedCircleChinese", Numeral::Enclosed('①', '⑩')),
    (0x1D, "ideographEnclosedCircle", Numeral::Enclosed('㈠', '㈩')),
    (0x1E, "ideographTraditional", Numeral::Signs(STEMS)),
    (0x1F, "ideographZodiac", Numeral::Signs(BRANCHES)),
    (0x20, "ideographZodiacTraditional", Numeral::Sexagenary),
    (0x21, "taiwaneseCounting", Numeral::ChineseCounting),
    (0x22, "ideographLegalTraditional", Numeral::LegalTraditional),
    (0x23, "taiwaneseCountingThousand", Numeral::Chinese),
    (0x24, "taiwaneseDigital", Numeral::Digits(CHINESE_DIGITS)),
    (0x25, "chineseCounting", Numeral::ChineseCounting),
    (0x26, "chineseLegalSimplified", Numeral::LegalSimplified),
    (0x27, "chineseCountingThousand", Numeral::Chinese),
    (0xFF, "none", Numeral::Nothing),
];

impl Numeral {
    pub fn coded(code: u8) -> Self {
        WORD_FORMATS.iter().find(|format| format.0 == code).map_or(Self::Decimal, |found| found.2)
    }

    pub fn named(name: &str) -> Self {
        WORD_FORMATS.iter().find(|format| format.1 == name).map_or(Self::Decimal, |found| found.2)
    }

    /// The one whose first numbers are `sample`, such as `a` or `一, 二, 三, ...`.
    pub fn like(sample: &str) -> Self {
        let numbers: Vec<_> = sample.split(',').map(str::trim).take(3).collect();
        let fits =
            |numeral: &Self| (1..).zip(&numbers).all(|(n, shown)| numeral.write(n) == *shown);
        let others = WORD_FORMATS.iter().rev().map(|format| format.2);
        let first = [Self::Nothing, Self::Chinese, Self::Enclosed('①', '⑳'), Self::Padded(3)];
        first.into_iter().chain(others).find(fits).unwrap_or_default()
    }

    pub fn write(self, number: u32) -> String {
        self.special(number).unwrap_or_else(|| number.to_string())
    }

    /// `None` where it has no form of its own for `number`.
    fn special(self, number: u32) -> Option<String> {
        let index = number.checked_sub(1).map(|index| index as usize);
        let chinese =
            |variant, case| number.to_chinese(variant, case, ChineseCountMethod::TenThousand).ok();
        // The forms for cheques leave no room for a digit to be added.
        let legal = |variant| {
            chinese(variant, Upper).map(|words| match number {
                10..20 if !words.starts_with('壹') => format!("壹{words}"),
                _ => words,
            })
        };
        match self {
            Self::Decimal => None,
            Self::Padded(width) => Some(format!("{number:0width$}")),
            Self::Digits(digits) => {
                let digit = |byte: u8| digits.chars().nth(usize::from(byte - b'0'));
                number.to_string().bytes().map(digit).collect()
            }
            Self::Signs(signs) => signs.chars().nth(index?).map(String::from),
            Self::Enclosed(first, last) => (first..=last).nth(index?).map(String::from),
            Self::Letters(first) => {
                let index = index.filter(|index| *index < 780)?;
                Some((first..).nth(index % 26)?.to_string().repeat(index / 26 + 1))
            }
            Self::UpperRoman => roman(number),
            Self::LowerRoman => roman(number).map(|roman| roman.to_lowercase()),
            Self::Ordinal => Some(format!("{number}{}", ordinal_ending(number))),
            Self::Words => words(number).map(capitalised),
            Self::OrdinalWords => words(number).map(as_ordinal).map(capitalised),
            Self::ChineseCounting if !(1..100).contains(&number) => {
                Self::Digits(CHINESE_DIGITS).special(number)
            }
            Self::ChineseCounting | Self::Chinese => chinese(Simple, Lower),
            Self::LegalSimplified => legal(Simple),
            Self::LegalTraditional => legal(Traditional),
            Self::Sexagenary => [STEMS.chars().nth(index? % 10), BRANCHES.chars().nth(index? % 12)]
                .into_iter()
                .collect(),
            Self::Bullet | Self::Nothing => Some(String::new()),
        }
    }
}

fn roman(number: u32) -> Option<String> {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut left = Some(number).filter(|number| (1..4000).contains(number))?;
    let mut written = String::new();
    for (value, signs) in values.into_iter().zip("M CM D CD C XC L XL X IX V IV I".split(' ')) {
        written += &signs.repeat((left / value) as usize);
        left %= value;
    }
    Some(written)
}

fn ordinal_ending(number: u32) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

fn words(number: u32) -> Option<String> {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve \
        thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    let word = |list: &str, index: u32| list.split(' ').nth(index as usize).map(str::to_owned);
    let (start, joint, rest) = match number {
        ..20 => return word(SMALL, number),
        20..100 => (word(TENS, number / 10 - 2)?, '-', number % 10),
        _ => (word(SMALL, number / 100)? + " hundred", ' ', number % 100),
    };
    Some(if rest == 0 { start } else { format!("{start}{joint}{}", words(rest)?) })
}

fn as_ordinal(words: String) -> String {
    let endings = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("ve", "fth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("y", "ieth"),
    ];
    let changed = |(plain, ordinal)| Some(format!("{}{ordinal}", words.strip_suffix(plain)?));
    endings.into_iter().find_map(changed).unwrap_or_else(|| format!("{words}th"))
}

fn capitalised(mut words: String) -> String {
    words[..1].make_ascii_uppercase();
    words
}
