//! Reads numbers and dates back from cells, which are stored as they were displayed.

use bigdecimal::BigDecimal;
use chrono::NaiveDate;
use lorebase_indexes::analyser;

const MAX_NUMBER_BYTES: usize = 60;
const CURRENCIES: [&str; 13] =
    ["us$", "hk$", "$", "€", "£", "¥", "元", "usd", "eur", "gbp", "cny", "rmb", "chf"];
const DATE_FORMATS: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d.%m.%Y",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%B %d, %Y",
];
const TOTALS: [&str; 8] =
    ["total", "totals", "subtotal", "grand total", "合计", "总计", "小计", "共计"];

/// Values of one kind compare as that kind.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Number(BigDecimal),
    Date(NaiveDate),
    Text(String),
}

/// How one column writes what a single cell leaves in doubt.
#[derive(Clone, Copy, Default)]
pub struct Notation {
    /// `1.200,50`
    has_decimal_comma: bool,
    /// `31/03/2024`
    has_day_first: bool,
}

pub fn folded(text: &str) -> String {
    analyser::fold(text).trim().to_owned()
}

/// Whether a row that begins with this cell sums up other rows.
pub fn is_total(cell: &str) -> bool {
    let label = folded(cell);
    let label = label.trim_end_matches(':').trim_end();
    TOTALS.contains(&label) || TOTALS.contains(&&*label.replace(' ', ""))
}

impl Notation {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (plain, other) =
            (Self::default(), Self { has_decimal_comma: true, has_day_first: true });
        let (mut commas, mut days) = (0_i64, 0_i64);
        for cell in cells.filter(|cell| cell.contains([',', '.', '/'])).map(folded) {
            commas +=
                i64::from(other.number(&cell).is_some()) - i64::from(plain.number(&cell).is_some());
            days += i64::from(other.date(&cell).is_some()) - i64::from(plain.date(&cell).is_some());
        }
        Self { has_decimal_comma: commas > 0, has_day_first: days > 0 }
    }

    pub fn read(self, cell: &str) -> Cell {
        let text = folded(cell);
        let typed =
            self.number(&text).map(Cell::Number).or_else(|| self.date(&text).map(Cell::Date));
        typed.unwrap_or(Cell::Text(text))
    }

    /// `15%` is 15, as a reader would add it up, and `(300)` is an accountant's -300.
    fn number(self, text: &str) -> Option<BigDecimal> {
        if text.len() > MAX_NUMBER_BYTES || !text.contains(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        let bare =
            CURRENCIES.iter().fold(text.replace('−', "-"), |text, sign| text.replace(sign, ""));
        let bare = bare.trim().trim_end_matches('%');
        let bracketed = bare.strip_prefix('(').and_then(|inside| inside.strip_suffix(')'));
        let (sign, bare) = match bracketed.or(bare.strip_prefix('-')) {
            Some(rest) => (-1, rest.trim()),
            None => (1, bare.trim_start_matches('+').trim()),
        };
        let units = [("万", 10_000), ("亿", 100_000_000), ("", 1)];
        let (bare, unit) =
            units.iter().find_map(|(name, unit)| Some((bare.strip_suffix(name)?, unit)))?;
        let (point, between) = if self.has_decimal_comma { (',', '.') } else { ('.', ',') };
        let (whole, fraction) = bare.split_once(point).unwrap_or((bare, ""));
        let groups: Vec<_> = whole.split([between, ' ', '\'']).collect();
        let is_grouped = groups.len() == 1
            || (1..=3).contains(&groups[0].len())
                && groups[1..].iter().all(|group| group.len() == 3);
        let digits = groups.concat() + fraction;
        let is_plain = is_grouped && digits.bytes().all(|byte| byte.is_ascii_digit());
        let value =
            BigDecimal::new(digits.parse().ok().filter(|_| is_plain)?, fraction.len() as i64);
        Some(value * BigDecimal::from(sign * unit))
    }

    /// A time after the date is ignored.
    fn date(self, text: &str) -> Option<NaiveDate> {
        let slashed =
            if self.has_day_first { ["%d/%m/%y", "%d/%m/%Y"] } else { ["%m/%d/%y", "%m/%d/%Y"] };
        let has_long_year = text.bytes().take_while(u8::is_ascii_digit).count() == 4;
        let formats = DATE_FORMATS.into_iter().chain(slashed);
        formats.filter(|format| format.starts_with("%Y") == has_long_year).find_map(|format| {
            let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
            (rest.is_empty() || rest.starts_with([' ', 't']) && rest.contains(':')).then_some(date)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(column: &[&str]) -> Vec<String> {
        let notation = Notation::of(column.iter().copied());
        let shown = |cell: &&str| match notation.read(cell) {
            Cell::Number(number) => number.normalized().to_plain_string(),
            Cell::Date(date) => date.to_string(),
            Cell::Text(_) => "text".into(),
        };
        column.iter().map(shown).collect()
    }

    #[test]
    fn cells_are_read_as_their_column_writes_them() {
        assert_eq!(
            read(&["¥1,200.50", "(300)", "-$ 5", "１５%", "3.5万元", "1,200", "3k", "1,2,3", "-"]),
            ["1200.5", "-300", "-5", "15", "35000", "1200", "text", "text", "text"]
        );
        assert_eq!(
            read(&["1.200,50 €", "12,5", "1.200", "1 200"]),
            ["1200.5", "12.5", "1200", "1200"]
        );
        let same = [
            "2024/3/5",
            "2024年3月5日",
            "2024-03-05 9:30",
            "5-Mar-24",
            "March 5, 2024",
            "3/5/2024",
            "05.03.2024",
        ];
        assert_eq!(read(&same), ["2024-03-05"; 7]);
        assert_eq!(read(&["05/03/2024", "31/03/24"]), ["2024-03-05", "2024-03-31"]);
    }
}
