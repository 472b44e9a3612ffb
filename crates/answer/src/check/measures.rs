//! Units of measure, in English and Chinese.

use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    /// In seconds. A month has no fixed number of them.
    Time,
    Months,
    /// In minutes since noon or midnight.
    Clock,
    Percent,
    Length,
    Mass,
    Volume,
    Bytes,
    Volts,
    Watts,
    Celsius,
    Money(&'static str),
}

#[derive(Debug, Clone, Copy)]
pub struct Unit {
    pub measure: Measure,
    /// In its measure's basic unit.
    pub size: f64,
}

use Measure::*;

/// As they are after folding. A symbol of money may also stand before its number.
const UNITS: &[(Measure, f64, &str)] = &[
    (Time, 0.001, "milliseconds,millisecond,ms,毫秒"),
    (Time, 1.0, "seconds,second,secs,sec,秒钟,秒"),
    (Time, 60.0, "minutes,minute,mins,min,分钟"),
    (Time, 3_600.0, "hours,hour,hrs,hr,h,小时,钟头"),
    (Time, 86_400.0, "days,day,天,日,工作日,自然日"),
    (Time, 604_800.0, "weeks,week,周,星期"),
    (Months, 1.0, "months,month,月"),
    (Months, 12.0, "years,year,年,周年,岁,周岁"),
    (Clock, 60.0, "am,pm,a.m,p.m,o'clock,点"),
    (Percent, 1.0, "%,percent,per cent"),
    (Length, 0.001, "millimetres,millimeters,mm,毫米"),
    (Length, 0.01, "centimetres,centimeters,cm,厘米"),
    (Length, 1.0, "metres,meters,metre,meter,m,米"),
    (Length, 1_000.0, "kilometres,kilometers,kilometre,kilometer,km,公里"),
    (Length, 1_609.344, "miles,mile,mph,英里"),
    (Mass, 0.001, "milligrams,mg,毫克"),
    (Mass, 1.0, "grams,gram,g,克"),
    (Mass, 1_000.0, "kilograms,kilogram,kilos,kg,公斤"),
    (Mass, 1e6, "tonnes,tonne,tons,ton,吨"),
    (Volume, 0.001, "millilitres,milliliters,ml,毫升"),
    (Volume, 1.0, "litres,liters,litre,liter,l,升"),
    (Bytes, 1.0, "kb"),
    (Bytes, 1e3, "mb"),
    (Bytes, 1e6, "gb"),
    (Bytes, 1e9, "tb"),
    (Volts, 1.0, "volts,volt,v,伏"),
    (Watts, 1.0, "watts,watt,w,瓦"),
    (Watts, 1_000.0, "kilowatts,kw"),
    (Celsius, 1.0, "°c,摄氏度"),
    (Money("$"), 1.0, "$,dollars,dollar,usd,美元,美金"),
    (Money("€"), 1.0, "€,euros,euro,eur,欧元"),
    (Money("£"), 1.0, "£,gbp,英镑"),
    (Money("¥"), 1.0, "¥,yuan,rmb,cny,元,块钱,人民币"),
];

/// The longest first, so that `周年` is not read as `周`.
static NAMES: LazyLock<Vec<(&str, Unit)>> = LazyLock::new(|| {
    let named = |&(measure, size, names): &(Measure, f64, &'static str)| {
        names.split(',').map(move |name| (name, Unit { measure, size }))
    };
    let mut names: Vec<_> = UNITS.iter().flat_map(named).collect();
    names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    names
});

/// The unit that `text` starts with, and the length of its name.
pub fn unit_at(text: &str) -> Option<(Unit, usize)> {
    let is_letter = |letter: char| letter.is_ascii_alphabetic();
    NAMES.iter().find_map(|(name, unit)| {
        let rest = text.strip_prefix(name)?;
        (!name.ends_with(is_letter) || !rest.starts_with(is_letter)).then_some((*unit, name.len()))
    })
}

impl Measure {
    /// Whether a reader could take one for the other, as months for days.
    pub fn is_like(self, other: Self) -> bool {
        matches!((self, other), (Time | Months, Time | Months) | (Money(_), Money(_)))
            || self == other
    }

    pub fn is_period(self) -> bool {
        matches!(self, Time | Months)
    }
}
