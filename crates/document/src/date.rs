//! Dates as people write them in Chinese and English, down to a bare year or month.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::script::chinese_number;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// A number before one of these is an amount, however much it looks like a year.
const UNITS: &str = "元万亿块件个人名米克吨次条台份%";

/// Each group's name starts with the part of the date that it holds. An `x` is a day or a month.
static SPELLINGS: LazyLock<Regex> = LazyLock::new(|| {
    let year = "(?:19|20)[0-9]{2}";
    let small = "[0-9]{1,2}";
    let chinese = "[0-9]{1,2}|[一二三四五六七八九十]{1,3}";
    let month = "(?i-u:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?\
        |sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let ordinal = "(?:st|nd|rd|th)?";
    let spellings = [
        format!(
            "(?:(?<y0>{year}|[一二][〇零九][〇零一二三四五六七八九]{{2}}) ?年 ?)?(?<m0>{chinese}) ?月(?: ?(?<d0>{chinese}) ?[日号])?"
        ),
        format!("(?<y1>{year})[-/._](?<m1>{small})[-/._](?<d1>{small})"),
        format!("(?<y2>{year})(?<m2>0[1-9]|1[0-2])(?<d2>[0-3][0-9])"),
        format!("(?<y3>{year})[-/_](?<m3>0[1-9]|1[0-2])(?-u:\\b|_)"),
        format!("(?<d4>{small})\\.(?<m4>{small})\\.(?<y4>{year})"),
        format!("(?<x0>{small})/(?<x1>{small})/(?<y5>{year})"),
        format!(
            "(?<d6>{small}){ordinal}(?: of |[ -])(?<m6>{month})(?-u:\\b)(?:\\.?,?[ -](?<y6>{year}))?"
        ),
        format!(
            "(?-u:\\b)(?<m7>{month})(?-u:\\b)(?:\\.? (?<d7>{small}){ordinal}(?-u:\\b))?(?:,? (?<y7>{year}))?"
        ),
        format!("(?<y8>{year})"),
    ];
    Regex::new(&spellings.join("|")).expect("the pattern is fixed")
});

/// A date, of which any part may be unknown. It is written as `2026-03-05`, `2026-03`, `2026` or `--03-05`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[allow(missing_docs)]
pub struct Date {
    pub year: Option<u32>,
    pub month: Option<u32>,
    pub day: Option<u32>,
}

impl Date {
    /// By the machine's time zone.
    pub fn today() -> Self {
        let now = chrono::Local::now();
        Self { year: Some(now.year_ce().1), month: Some(now.month()), day: Some(now.day()) }
    }

    /// A text that is one date with its year, in any spelling. A time may follow.
    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        let (range, date) = dates(text).next()?;
        let rest = &text[range.end..];
        let is_whole =
            matches!(rest, "" | "年") || rest.starts_with(['T', ' ']) && rest.contains(':');
        (range.start == 0 && is_whole && date.year.is_some()).then_some(date)
    }

    /// Whether it has every part that `asked` has, and the same.
    pub fn lies_in(self, asked: Self) -> bool {
        self.parts()
            .into_iter()
            .zip(asked.parts())
            .all(|(own, asked)| asked.is_none() || own == asked)
    }

    /// Whether a part that both have differs.
    pub fn differs_from(self, other: Self) -> bool {
        self.parts()
            .into_iter()
            .zip(other.parts())
            .any(|(own, other)| own.zip(other).is_some_and(|(a, b)| a != b))
    }

    /// Its last day. The order of dates already puts a year or a month before its first day.
    pub fn end(self) -> Self {
        Self { month: self.month.or(Some(12)), day: self.day.or(Some(31)), ..self }
    }

    /// The first of the dates, made as exact as the later ones that agree with it can make it.
    pub fn most_exact(dates: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        dates
            .into_iter()
            .flatten()
            .reduce(|known, next| if next.lies_in(known) { next } else { known })
    }

    /// Itself, and each way of naming it with fewer parts that keeps the month.
    pub fn mentions(self) -> impl Iterator<Item = Self> {
        let years = [self.year, None].into_iter().take(1 + usize::from(self.year.is_some()));
        let forms = years.flat_map(move |year| {
            let days = [self.day, None].into_iter().take(1 + usize::from(self.day.is_some()));
            days.map(move |day| Self { year, day, ..self })
        });
        forms.filter(|date| date.month.is_some())
    }

    fn parts(self) -> [Option<u32>; 3] {
        [self.year, self.month, self.day]
    }
}

/// Every date in `text`, with its place. `03/04/2026` has the month first, unless that cannot be.
pub fn dates(text: &str) -> impl Iterator<Item = (Range<usize>, Date)> {
    SPELLINGS.captures_iter(text).filter_map(|found| {
        let (range, date) = (found.get_match().range(), date_of(&found)?);
        stands_apart(text, &range, date).then_some((range, date))
    })
}

fn date_of(found: &Captures) -> Option<Date> {
    let groups = SPELLINGS.capture_names().zip(found.iter());
    let (mut date, mut either) = (Date { year: None, month: None, day: None }, Vec::new());
    for (name, text) in groups.filter_map(|(name, group)| Some((name?, group?.as_str()))) {
        let named = MONTHS
            .iter()
            .position(|month| text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(month)));
        let value = text
            .parse()
            .ok()
            .or(named.map(|at| at as u32 + 1))
            .or_else(|| chinese_number(text)?.try_into().ok())?;
        match &name[..1] {
            "y" => date.year = Some(value),
            "m" => date.month = Some(value),
            "d" => date.day = Some(value),
            _ => either.push(value),
        }
    }
    if let [first, second] = either[..] {
        let (month, day) = if first > 12 { (second, first) } else { (first, second) };
        (date.month, date.day) = (Some(month), Some(day));
    }
    let leap_year = 2000;
    NaiveDate::from_ymd_opt(
        date.year.map_or(leap_year, |year| year as i32),
        date.month.unwrap_or(1),
        date.day.unwrap_or(1),
    )?;
    Some(date)
}

/// Whether it is a date, and not a part of a number, a code or a sentence that only looks like one.
fn stands_apart(text: &str, range: &Range<usize>, date: Date) -> bool {
    let (before, own, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let is_digit = |letter: char| letter.is_ascii_digit();
    let ends_with = |word: &str| {
        before
            .get(before.len().saturating_sub(word.len())..)
            .is_some_and(|end| end.eq_ignore_ascii_case(word))
    };
    if own.starts_with(is_digit) && before.ends_with(is_digit)
        || own.ends_with(is_digit) && after.starts_with(is_digit)
    {
        return false;
    }
    match date {
        Date { month: None, .. } => {
            let is_fraction =
                before.strip_suffix('.').is_some_and(|whole| whole.ends_with(is_digit))
                    || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_digit));
            let is_code = before.ends_with(|letter: char| letter.is_ascii_alphabetic())
                && !ends_with("fy")
                && !ends_with("v");
            !is_fraction
                && !is_code
                && !before.ends_with(['$', '¥', '￥', '€', '£'])
                && !after.starts_with(|next| UNITS.contains(next))
        }
        // "May", "march" and "Jan" are also a verb, a walk and a name.
        Date { year: None, day: None, .. } if own.is_ascii() => {
            let is_plain = own.len() > 3 && !own.eq_ignore_ascii_case("march");
            is_plain
                || own.starts_with(char::is_uppercase)
                    && ["in ", "of ", "the ", "and ", "since ", "until "].into_iter().any(ends_with)
        }
        _ => true,
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.year {
            Some(year) => write!(formatter, "{year}")?,
            None => formatter.write_str("-")?,
        }
        self.month.into_iter().chain(self.day).try_for_each(|part| write!(formatter, "-{part:02}"))
    }
}

impl From<Date> for String {
    fn from(date: Date) -> Self {
        date.to_string()
    }
}

impl TryFrom<String> for Date {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::read(&text).ok_or("expected a date such as 2026-03-05, 2026-03 or 2026")
    }
}
