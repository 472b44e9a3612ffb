//! Writes as plain text what a page shows by position or by a mark, the same way for every format.

use lorebase_document::script::is_cjk;

/// The characters that Unicode has in a raised form, and those forms.
const RAISED: [&str; 2] =
    ["0123456789+-−–‑=()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"];
const LOWERED: [&str; 2] =
    ["0123456789+-−–‑=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"];
const ORDINAL_ENDINGS: [&str; 6] = ["st", "nd", "rd", "th", "er", "ème"];
const LONGEST_MARK_BYTES: usize = 12;

/// `10⁵`, or `10^(1.5)` where Unicode lacks a form.
pub(crate) fn raised(text: &str) -> String {
    match text.trim() {
        ending if ORDINAL_ENDINGS.contains(&ending.to_lowercase().as_str()) => text.to_owned(),
        "TM" => text.replace("TM", "™"),
        _ => shifted(text, RAISED, '^'),
    }
}

/// `H₂O`, or `V_(DD)` where Unicode lacks a form.
pub(crate) fn lowered(text: &str) -> String {
    shifted(text, LOWERED, '_')
}

fn shifted(text: &str, [plain, forms]: [&str; 2], sign: char) -> String {
    let own = text.trim();
    let form = |c| plain.chars().zip(forms.chars()).find(|pair| pair.0 == c || pair.1 == c);
    let written = match own.chars().map(|c| Some(form(c)?.1)).collect::<Option<String>>() {
        Some(written) => written,
        // Neither `®` nor `[12]` can be taken for a part of what stands before it.
        None if !own.contains(char::is_alphanumeric) => return text.to_owned(),
        None if own.starts_with(['[', '［', '〔', '【']) => return text.to_owned(),
        None => format!("{sign}({own})"),
    };
    text.replacen(own, &written, 1)
}

/// Whether a text that is shifted from its start is too long to be a mark.
pub(crate) fn is_small_print(text: &str) -> bool {
    text.trim().len() > LONGEST_MARK_BYTES
}

/// What stands before the label of a check box or a radio button.
pub(crate) fn tick(is_set: bool) -> char {
    if is_set { '☒' } else { '☐' }
}

/// A reviewer's comment, which must not pass for the document's own words. `author` may be empty.
pub(crate) fn comment(author: &str, text: &str) -> String {
    let (author, text) = (author.trim(), text.trim());
    match (text.contains(is_cjk), author) {
        (true, "") => format!("批注：{text}"),
        (true, _) => format!("批注（{author}）：{text}"),
        (false, "") => format!("Comment: {text}"),
        (false, _) => format!("Comment ({author}): {text}"),
    }
}

/// What a run's font does to the meaning of its text.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Look {
    pub is_struck: bool,
    pub shift: Shift,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Shift {
    #[default]
    Level,
    Raised,
    Lowered,
}

/// Joins runs of text without those that are struck out. Programs cut runs anywhere, so neighbours
/// with the same shift are written as one.
#[derive(Default)]
pub(crate) struct Runs {
    text: String,
    shift: Shift,
    /// Where the text with that shift starts.
    shift_start: usize,
    follows_struck: bool,
}

impl Runs {
    pub fn push(&mut self, mut text: &str, look: Look) {
        if look.is_struck || text.is_empty() {
            self.follows_struck |= look.is_struck;
            return;
        }
        if std::mem::take(&mut self.follows_struck) && self.text.ends_with(' ') {
            text = text.trim_start_matches(' ');
        }
        self.shift_to(look.shift);
        self.text.push_str(text);
    }

    /// What has been pushed, with its last shift not yet written out.
    pub fn so_far(&self) -> &str {
        &self.text
    }

    pub fn take(&mut self) -> String {
        if self.shift_start > 0 || !is_small_print(&self.text) {
            self.shift_to(Shift::Level);
        }
        std::mem::take(self).text
    }

    fn shift_to(&mut self, shift: Shift) {
        let write = match std::mem::replace(&mut self.shift, shift) {
            before if before == shift => return,
            Shift::Level => None,
            Shift::Raised => Some(raised as fn(&str) -> String),
            Shift::Lowered => Some(lowered as fn(&str) -> String),
        };
        if let Some(write) = write {
            let run = self.text.split_off(self.shift_start);
            self.text.push_str(&write(&run));
        }
        self.shift_start = self.text.len();
    }
}
