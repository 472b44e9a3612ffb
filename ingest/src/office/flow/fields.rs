//! Word's fields. Most store what they show, and the others are worked out here.

use lorebase_document::patterns;
use regex::Captures;

use super::Font;
use super::margins::PAGE_NUMBER;
use crate::marked;
use crate::office::symbols::{self, SymbolFont};

const VOLATILE: [&str; 6] = ["PAGE", "NUMPAGES", "SECTIONPAGES", "DATE", "TIME", "PRINTDATE"];
/// How deep the brackets of an `EQ` field are followed.
const DEEPEST_EQUATION: usize = 8;

#[derive(Default)]
pub(super) struct Field {
    pub instruction: String,
    /// That of its instruction, in which it is shown if it stores no result.
    pub font: Option<Font>,
    pub value: Option<String>,
    stage: Stage,
    /// Whether it changes from page to page or from day to day.
    is_volatile: bool,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Instruction,
    EmptyResult,
    Result,
}

impl Field {
    pub fn is_in_result(&self) -> bool {
        self.stage != Stage::Instruction
    }

    pub fn begin_result(&mut self) {
        if !self.is_in_result() {
            self.stage = Stage::EmptyResult;
            self.is_volatile = VOLATILE.contains(&&*self.words().0);
        }
    }

    /// Is asked for each piece of the stored result.
    pub fn keeps_result(&mut self, is_margin: bool) -> bool {
        self.stage = Stage::Result;
        self.value.is_none() && !(is_margin && self.is_volatile)
    }

    /// What it shows besides the result that was kept.
    pub fn finish(mut self, is_margin: bool) -> Option<String> {
        self.begin_result();
        if is_margin && self.is_volatile {
            return Some(PAGE_NUMBER.to_owned());
        }
        if self.value.is_some() || self.stage == Stage::Result {
            return self.value;
        }
        let (kind, rest) = self.words();
        match &*kind {
            "EQ" => Some(equation(rest)),
            "SYMBOL" => symbol(rest),
            "MACROBUTTON" | "GOTOBUTTON" => Some(rest.split_once(' ')?.1.to_owned()),
            _ => None,
        }
    }

    /// Its kind, and the rest of its instruction.
    fn words(&self) -> (String, &str) {
        let instruction = self.instruction.trim();
        let rest = instruction.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        (instruction[..instruction.len() - rest.len()].to_uppercase(), rest.trim_start())
    }
}

/// `177 \f "Symbol"`.
fn symbol(arguments: &str) -> Option<String> {
    let code = arguments.split([' ', '\\']).next()?;
    let code = match code.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok()?,
        None => code.parse().ok()?,
    };
    let font = arguments.split_once("\\f").and_then(|(_, rest)| rest.split('\\').next());
    Some(symbols::inserted(
        code,
        font.and_then(|font| SymbolFont::named(font.trim().trim_matches('"'))),
    ))
}

/// Besides fractions, `EQ` sets phonetic guides and characters in a ring or box.
fn equation(arguments: &str) -> String {
    patterns! {
        SETTINGS = r#"\\\*\s*("[^"]*"|\w+)\s*"#;
        INNERMOST = r"((?:\\[a-zA-Z]+ ?-?\d* ?)*)\(([^()]*)\)";
    }
    let is_guide = arguments.contains("hps");
    let mut text = SETTINGS.replace_all(arguments, "").into_owned();
    for _ in 0..DEEPEST_EQUATION {
        let set = |found: &Captures| set(&found[1].to_lowercase(), &found[2], is_guide);
        text = INNERMOST.replace_all(&text, set).into_owned();
    }
    text.replace('⟮', "(").replace('⟯', ")").trim().to_owned()
}

/// Brackets that are to stay are written as `⟮⟯`, which no later pass takes for a switch's.
fn set(switches: &str, inside: &str, is_guide: bool) -> String {
    let parts: Vec<_> = inside.split([',', ';']).map(str::trim).collect();
    let written = match (switches.get(..2).unwrap_or_default(), &parts[..]) {
        ("", _) => format!("({inside})"),
        ("\\s", _) if is_guide => String::new(),
        ("\\s", _) if switches.contains("\\do") => marked::lowered(inside),
        ("\\s", _) => marked::raised(inside),
        ("\\f", [above, below]) => format!("\\frac{{{above}}}{{{below}}}"),
        ("\\r", [base] | ["", base]) => format!("\\sqrt{{{base}}}"),
        ("\\r", [degree, base]) => format!("\\sqrt[{degree}]{{{base}}}"),
        ("\\o", ["□", "√" | "✓"]) => "☑".to_owned(),
        ("\\o", ["□", "×"]) => "☒".to_owned(),
        ("\\o", ["○" | "□" | "△" | "◇", enclosed]) => format!("({enclosed})"),
        _ => parts.join(" ").trim().to_owned(),
    };
    written.replace('(', "⟮").replace(')', "⟯")
}
