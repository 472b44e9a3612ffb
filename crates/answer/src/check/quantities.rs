//! Reads numbers with their units, however they are spelt.

use std::ops::Range;

use chinese_number::{ChineseCountMethod, ChineseToNumber};
use lorebase_document::{dates, patterns};
use regex::Captures;
use text2num::{Language, text2digits};

use super::measures::{Measure, Unit, unit_at};

const NUMBER_WORD: &str = "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve\
    |(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion)";
const ORDINAL_WORD: &str = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|twelfth|[a-z]+(?:teenth|tieth)";
const SCALES: [(&str, f64); 12] = [
    ("thousand", 1e3),
    ("million", 1e6),
    ("billion", 1e9),
    ("trillion", 1e12),
    ("bn", 1e9),
    ("百万", 1e6),
    ("千万", 1e7),
    ("万亿", 1e12),
    ("百", 1e2),
    ("千", 1e3),
    ("万", 1e4),
    ("亿", 1e8),
];
/// After a sign of money these are no units.
const MONEY_SCALES: [(&str, f64); 3] = [("k", 1e3), ("m", 1e6), ("b", 1e9)];
/// Chinese numerals are also parts of ordinary words, and count as a number only before a unit or one of these.
const CLASSIFIERS: &str = "个次名人台件种张条项位倍层家份辆间";
const HALF_DAY_MINUTES: f64 = 720.0;
/// How far a rounded figure may lie from the exact one.
const MOST_ROUNDING: f64 = 0.1;

patterns! {
    NUMBER = format!(
        "(?<hour>[0-9]{{1,2}})[:点](?<minute>[0-5][0-9])(?-u:\\b)\
         |(?<money>[$€£¥] ?|(?-u:\\b)(?:usd|eur|gbp|rmb|cny) ?)?(?<percent>百分之)?\
         (?:(?<digits>[0-9]+(?:,[0-9]{{3}}(?-u:\\b))*(?:\\.[0-9]+)?)\
         |(?<han>[零一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*)\
         |(?-u:\\b)(?:(?<words>{NUMBER_WORD}(?:(?:[ -]| and ){NUMBER_WORD})*)|(?<ordinal>{ORDINAL_WORD}))(?-u:\\b))\
         |(?<half>半|(?-u:\\b)half an?(?-u:\\b))|(?<every>每|(?-u:\\b)(?:an?|every|each|per)(?-u:\\b))"
    );
    BEFORE_UNIT = r"^[ -]?[多余]?个?[多余]?(?<half>半|and a half )?";
    /// As in "five unused days".
    ADJECTIVE = r"^[a-z]{4,} ";
    COUNTED = r"^(?:to |or |and |[至到或])|^([a-z]{1,4}|\p{Han})";
    ROUGHLY = r"(?:about|around|approximately|roughly|nearly|almost|some|over|more than|约|约为|近|超过|逾) ?$";
    /// As a table's header says it of the figures below.
    STATED_SCALE = r"(thousand|million|billion)s|[(:] ?(?:人民币)?(百万|[千万亿])";
}

#[derive(Debug, Clone)]
pub struct Quantity {
    pub range: Range<usize>,
    /// The number, with its thousands or millions.
    pub number: f64,
    pub unit: Option<Unit>,
    pub kind: Kind,
    /// The step to which it is rounded, as its digits show.
    pub step: f64,
    /// Whether it says that it is rounded.
    is_rough: bool,
    /// The start of a word after it that is no known unit, and says what it counts.
    counted: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Amount,
    Year,
    /// "Every month" and "a year", which may be an amount or only a rate.
    Period,
    /// "One", "second" and `三`, which may be ordinary words.
    Doubtful,
}

/// In a text that has been folded. Of a date only its year counts, and of a code nothing.
pub fn quantities(text: &str) -> Vec<Quantity> {
    let mut dates = dates(text).filter(|(_, date)| date.month.is_some()).peekable();
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(number) = NUMBER.captures_at(text, at) {
        let range = number.get_match().range();
        at = range.end;
        if let Some((place, date)) = dates.next_if(|(place, _)| place.start < range.end) {
            let year = |year| Quantity {
                kind: Kind::Year,
                ..Quantity::plain(place.clone(), f64::from(year))
            };
            found.extend(date.year.map(year));
            at = place.end.max(range.start);
        } else if let Some(quantity) = read(text, &number) {
            at = quantity.range.end;
            found.push(quantity);
        }
    }
    found
}

/// What the bare figures of a table may be multiplied by.
pub fn stated_scales(text: &str) -> impl Iterator<Item = f64> {
    let scale =
        |found: Captures| Some(scale_at(found.get(1).or(found.get(2))?.as_str(), &SCALES)?.0);
    STATED_SCALE.captures_iter(text).filter_map(scale)
}

fn read(text: &str, found: &Captures) -> Option<Quantity> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let (range, is_letter) =
        (found.get_match().range(), |letter: char| letter.is_ascii_alphabetic());
    let before = &text[..range.start];
    if let Some((hour, minute)) = part("hour").zip(part("minute")) {
        let hours = hour.parse::<f64>().ok()? + minute.parse::<f64>().ok()? / 60.0;
        let unit = Some(Unit { measure: Measure::Clock, size: 60.0 });
        return Some(Quantity { unit, ..Quantity::plain(range, hours) });
    }
    let is_code = before.ends_with(is_letter)
        || before.strip_suffix('-').is_some_and(|word| word.ends_with(is_letter));
    if is_code && part("digits").is_some() && part("money").is_none() {
        return None;
    }
    let number = match (part("digits"), part("han"), part("words").or(part("ordinal"))) {
        (Some(digits), ..) => digits.replace(',', "").parse().ok()?,
        (_, Some(han), _) => chinese(han)?,
        (.., Some(words)) => english(words)?,
        _ if part("half").is_some() => 0.5,
        _ => 1.0,
    };
    let mut quantity = Quantity::plain(range, number);
    quantity.step = step_of(part("digits").unwrap_or(&number.to_string()));
    quantity.is_rough =
        ROUGHLY.is_match(&before[before.floor_char_boundary(before.len().saturating_sub(16))..]);
    quantity.read_scale(text, part("money").is_some());
    match part("money").or(part("percent").map(|_| "%")) {
        Some(sign) => quantity.unit = unit_at(sign).map(|(unit, _)| unit),
        None => quantity.read_unit(text, part("every").is_none()),
    }
    let (measure, after) = (quantity.unit.map(|unit| unit.measure), &text[quantity.range.end..]);
    if measure == Some(Measure::Celsius)
        && (before.ends_with(" -") || before.ends_with('−') || before.ends_with("零下"))
    {
        quantity.number = -quantity.number;
    }
    let is_year = part("digits").is_some_and(|digits| digits.len() == 4)
        || part("han").is_some_and(|han| han.chars().count() == 4);
    quantity.kind = match measure {
        _ if part("every").or(part("half")).is_some()
            && !measure.is_some_and(Measure::is_period) =>
        {
            return None;
        }
        _ if part("every").is_some() => Kind::Period,
        None | Some(Measure::Months)
            if is_year && (1_000.0..2_100.0).contains(&quantity.number) =>
        {
            quantity.unit = None;
            Kind::Year
        }
        _ if part("ordinal").is_some() => Kind::Doubtful,
        // The number of an item, and `三点` for three points.
        None if after.starts_with(')') && !before.contains('(') => Kind::Doubtful,
        Some(Measure::Clock) if part("han").is_some() && !before.ends_with(['午', '上', '晨']) => {
            Kind::Doubtful
        }
        None if part("digits").is_none() && quantity.number == 1.0 => Kind::Doubtful,
        None if part("han").is_some() && !after.starts_with(|next| CLASSIFIERS.contains(next)) => {
            Kind::Doubtful
        }
        _ => Kind::Amount,
    };
    Some(quantity)
}

fn chinese(numerals: &str) -> Option<f64> {
    numerals.to_number(ChineseCountMethod::TenThousand).or_else(|_| numerals.to_number_naive()).ok()
}

/// Of "two and three", which is no one number, the first.
fn english(words: &str) -> Option<f64> {
    let digits = |words| text2digits(words, &Language::english()).ok();
    let digits = digits(words).or_else(|| digits(words.split(' ').next()?))?;
    digits.trim_end_matches(char::is_alphabetic).parse().ok()
}

/// 100 for `1,200`, and 0.01 for `3.50`.
fn step_of(digits: &str) -> f64 {
    let digits = digits.replace(',', "");
    match digits.split_once('.') {
        Some((_, fraction)) => 0.1_f64.powi(fraction.len() as i32),
        None => 10_f64.powi((digits.len() - digits.trim_end_matches('0').len()) as i32),
    }
}

fn scale_at(text: &str, scales: &[(&str, f64)]) -> Option<(f64, usize)> {
    let is_word =
        |name: &str| !text[name.len()..].starts_with(|next: char| next.is_ascii_alphabetic());
    let (name, scale) = scales
        .iter()
        .find(|(name, _)| text.starts_with(name) && (!name.is_ascii() || is_word(name)))?;
    Some((*scale, name.len()))
}

impl Quantity {
    fn plain(range: Range<usize>, number: f64) -> Self {
        Self {
            range,
            number,
            unit: None,
            kind: Kind::Amount,
            step: 1.0,
            is_rough: false,
            counted: None,
        }
    }

    fn read_scale(&mut self, text: &str, is_money: bool) {
        let rest = text[self.range.end..].trim_start_matches([' ', '多', '余']);
        let short = || scale_at(rest, &MONEY_SCALES).filter(|_| is_money);
        if let Some((scale, length)) = scale_at(rest, &SCALES).or_else(short) {
            self.is_rough |= self.step < 1.0;
            (self.number, self.step) = (self.number * scale, self.step * scale);
            self.range.end = text.len() - rest.len() + length;
        }
    }

    fn read_unit(&mut self, text: &str, may_have_adjective: bool) {
        let rest = &text[self.range.end..];
        let Some(gap) = BEFORE_UNIT.captures(rest) else { return };
        let after_gap = &rest[gap.get_match().end()..];
        let after_adjective = || {
            let skipped = ADJECTIVE.find(after_gap).filter(|_| may_have_adjective)?.end();
            let (unit, length) =
                unit_at(&after_gap[skipped..]).filter(|(unit, _)| unit.measure.is_period())?;
            Some((unit, skipped + length))
        };
        let Some((unit, length)) = unit_at(after_gap).or_else(after_adjective) else {
            self.counted =
                COUNTED.captures(after_gap).and_then(|word| Some(word.get(1)?.as_str().into()));
            return;
        };
        let has_half = unit.measure.is_period() && after_gap[length..].starts_with('半');
        self.number += if has_half || gap.name("half").is_some() { 0.5 } else { 0.0 };
        self.is_rough |= gap[0].contains(['多', '余']) || after_gap[length..].starts_with("左右");
        self.range.end +=
            gap.get_match().end() + length + if has_half { '半'.len_utf8() } else { 0 };
        self.unit = Some(unit);
    }

    /// Whether a claim may say this of what a source gives as `stated`, whose bare figures may be in one of `scales`.
    pub fn restates(&self, stated: &Self, scales: &[f64]) -> bool {
        match (self.unit, stated.unit) {
            (Some(own), Some(other)) if own.measure != other.measure => false,
            (Some(own), Some(other)) if own.measure == Measure::Clock => {
                let gap = (self.number * own.size - stated.number * other.size).round();
                gap.rem_euclid(HALF_DAY_MINUTES) == 0.0
            }
            (Some(own), Some(other)) => self.rounds(stated.number * other.size / own.size),
            (Some(_), None) if stated.counted.is_some() => false,
            _ => [1.0].iter().chain(scales).any(|scale| self.rounds(stated.number * scale)),
        }
    }

    /// Whether the two could stand in each other's place. A bare figure could only if it `is_in_row`.
    pub fn is_like(&self, other: &Self, is_in_row: bool) -> bool {
        match (self.unit, other.unit) {
            _ if self.kind == Kind::Year || other.kind == Kind::Year => false,
            (Some(own), Some(other)) => own.measure.is_like(other.measure),
            (_, None) if other.counted.is_none() => is_in_row,
            (None, None) => self.counted == other.counted,
            _ => false,
        }
    }

    fn rounds(&self, exact: f64) -> bool {
        let gap = (self.number - exact).abs();
        gap <= exact.abs() * 1e-14
            || self.is_rough && gap < self.step.min(exact.abs() * MOST_ROUNDING) * 0.999
    }
}

#[cfg(test)]
mod tests {
    use lorebase_indexes::analyser::fold;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_an_amount_agree_and_other_amounts_do_not() {
        for (claim, source, agrees) in [
            ("twenty-five days", "25 days", true),
            ("every ninety days", "90 days", true),
            ("two weeks", "14 calendar days", true),
            ("half a year", "6个月", true),
            ("一年半", "eighteen months", true),
            ("one hundred and fifty euros", "€150.00", true),
            ("$4.2 million", "4,213,000 dollars", true),
            ("3.5亿元", "三亿五千万元", true),
            ("一万元", "１０，０００元", true),
            ("百分之八十", "80%", true),
            ("about 1,200", "1,234", true),
            ("5千米", "5 km", true),
            ("3 pm", "15:00", true),
            ("one year", "three years", false),
            ("thirty days", "25 days", false),
            ("一周", "两周", false),
            ("一万元", "500元", false),
            ("500万元", "500元", false),
            ("six years", "six months", false),
            ("50 dollars", "50 euros", false),
            ("5 minutes", "five attempts", false),
            ("1,200", "1,234", false),
            ("at 20 °C", "at -20 °C", false),
            ("4711000000002", "4711000000003", false),
        ] {
            let [claimed, stated] = [claim, source].map(|text| quantities(&fold(text)));
            let ([claimed], [stated]) = (&claimed[..], &stated[..]) else {
                panic!("{claimed:?} {stated:?}")
            };
            assert_eq!(
                (claimed.kind, claimed.restates(stated, &[])),
                (Kind::Amount, agrees),
                "{claim}"
            );
        }
    }

    #[test]
    fn codes_days_of_dates_and_ordinary_words_are_no_amounts() {
        let text =
            fold("No one fixed the PX-200 or E2 on 5 March. 请统一保管，十分重要，千万不要忘记。");
        assert!(quantities(&text).iter().all(|found| found.kind == Kind::Doubtful));
    }

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn any_text_restates_itself(text in "([0-9]{1,3}|[,.:$% -]|[一两十万半个月年天点每]|one|a|days|march ){0,12}") {
            for found in quantities(&text) {
                prop_assert!(text.get(found.range.clone()).is_some() && found.restates(&found, &[]));
            }
        }
    }
}
