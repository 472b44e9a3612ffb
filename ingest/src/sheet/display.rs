//! Shows a number as its cell's format does.

use std::collections::HashMap;
use std::rc::Rc;

use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// The serial number of 10000-01-01.
const END_OF_DATES: f64 = 2_958_466.0;
const END_OF_EXACT_NUMBERS: f64 = 1e15;
const EXACT_DIGITS: usize = 15;
/// Excel allows 255 characters.
const LONGEST_CODE_BYTES: usize = 1_000;

/// A workbook's number formats, by id.
#[derive(Default)]
pub(super) struct Formats {
    pub from_1904: bool,
    codes: HashMap<u32, String>,
    displays: HashMap<u32, Rc<Display>>,
}

impl Formats {
    pub fn define(&mut self, id: u32, code: String) {
        self.codes.insert(id, code);
    }

    pub fn display(&mut self, id: u32) -> Rc<Display> {
        let own = self.codes.get(&id).map(String::as_str);
        let code = regional_code(id, own).or(own).or(ssfmt::format_code_from_id(id));
        let display = || Rc::new(Display::new(code.unwrap_or("General"), self.from_1904));
        self.displays.entry(id).or_insert_with(display).clone()
    }
}

#[derive(Default)]
pub(super) struct Display {
    format: Option<NumberFormat>,
    options: FormatOptions,
    in_thousands: bool,
}

impl Display {
    pub fn new(code: &str, from_1904: bool) -> Self {
        if code.len() > LONGEST_CODE_BYTES {
            return Self::default();
        }
        let date_system = if from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let mut options = FormatOptions { date_system, ..FormatOptions::default() };
        if code.contains("上午/下午") {
            (options.locale.am_string, options.locale.pm_string) = ("上午", "下午");
        }
        if code.contains("aaa") || code.contains("-804]") {
            options.locale.day_names_full =
                ["星期日", "星期一", "星期二", "星期三", "星期四", "星期五", "星期六"];
            options.locale.day_names_short = ["日", "一", "二", "三", "四", "五", "六"];
        }
        let code = code.replace("上午/下午", "AM/PM").replace("aaaa", "dddd").replace("aaa", "ddd");
        let is_general = matches!(code.rsplit(']').next(), Some("General" | "G/通用格式" | "@"))
            && !code.contains(';');
        let format = NumberFormat::parse(&code).ok().filter(|_| !is_general);
        let in_thousands = code.split("0,").skip(1).any(|after| !after.starts_with(['0', '#']));
        Self { format, options, in_thousands }
    }

    pub fn is_date(&self) -> bool {
        self.format.as_ref().is_some_and(NumberFormat::is_date_format)
    }

    /// A code that a script wrote as a number keeps the digits that a float has no room for.
    pub fn show_written(&self, written: &str) -> String {
        let is_code =
            written.len() > EXACT_DIGITS && written.bytes().all(|byte| byte.is_ascii_digit());
        match written.parse::<f64>() {
            Ok(value) if value.is_finite() && !is_code => self.show(value),
            _ => written.to_owned(),
        }
    }

    pub fn show(&self, value: f64) -> String {
        match &self.format {
            Some(format) if format.is_date_format() && (0.0..END_OF_DATES).contains(&value) => {
                format.format(value, &self.options)
            }
            Some(format) if !format.is_date_format() && value.abs() < END_OF_EXACT_NUMBERS => {
                // `ssfmt` rounds a fraction to thousands, but cuts a whole number short.
                let value = if self.in_thousands && value != 0.0 {
                    value.abs().next_up().copysign(value)
                } else {
                    value
                };
                format.format(value, &self.options)
            }
            _ => general(value),
        }
    }
}

/// Excel keeps 15 digits, which hides the noise of binary fractions. Long codes and phone numbers
/// keep them all.
fn general(value: f64) -> String {
    format!("{value:.14e}").parse().unwrap_or(value).to_string()
}

/// The built-in formats that follow the reader's region. A short date is given in the one order
/// that cannot be misread, and the East Asian ones as Excel shows them in China.
fn regional_code(id: u32, own: Option<&str>) -> Option<&'static str> {
    Some(match id {
        14 => "yyyy-mm-dd",
        22 => "yyyy-mm-dd h:mm",
        47 => "mm:ss.0",
        _ if own.is_some() => return None,
        5 | 6 | 41 | 42 => "#,##0",
        7 | 8 | 43 | 44 => "#,##0.00",
        27 | 36 | 50 | 52 | 57 => "yyyy\"年\"m\"月\"",
        28 | 29 | 51 | 53 | 54 | 58 => "m\"月\"d\"日\"",
        30 => "m-d-yy",
        31 => "yyyy\"年\"m\"月\"d\"日\"",
        32 => "h\"时\"mm\"分\"",
        33 => "h\"时\"mm\"分\"ss\"秒\"",
        34 | 55 => "上午/下午h\"时\"mm\"分\"",
        35 | 56 => "上午/下午h\"时\"mm\"分\"ss\"秒\"",
        _ => return None,
    })
}
