//! Literal checks of what a model hardly notices: amounts, dates, codes, names and negations.

use lorebase_indexes::analyser::{self, is_han, is_negation};
use serde::Serialize;
use utoipa::ToSchema;

use super::claim::Claim;
use super::evidence::Passages;
use super::placing::is_misplaced;
use super::quantities::{Kind, Quantity, quantities};
use super::wording::{self, Wording};
use crate::marks::{self, Held};

/// Words that say the opposite of each other.
const OPPOSITES: [[&[&str]; 2]; 3] = [
    [
        &["rose", "increased", "grew", "增长", "增加", "上升", "上涨", "提高"],
        &["fell", "decreased", "declined", "dropped", "下降", "减少", "降低", "下跌"],
    ],
    [
        &["at least", "minimum", "至少", "最少", "以上"],
        &["at most", "maximum", "最多", "至多", "以下"],
    ],
    [
        &["allowed", "permitted", "可以", "允许"],
        &["forbidden", "prohibited", "禁止", "严禁", "不得"],
    ],
];

/// These stand between a negation and what it denies.
const MODALS: [&str; 7] = ["be", "得", "能", "可", "准", "应", "止"];
/// After a negation these deny nothing, as in "not only" and `非常`.
const NO_DENIALS: [&str; 10] = ["only", "线", "仅", "但", "常", "论", "同", "少", "过", "来"];

/// What rules out that the sources support a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Conflict {
    /// The sources do not have one of its amounts, in any unit.
    Amount,
    /// They give that amount for something else.
    MisplacedAmount,
    DateOrCode,
    /// It has another name or thing in the place of the source's.
    Name,
    /// It denies what the source says, or the reverse.
    Negation,
}

/// `beside` holds what tools returned, whose figures a sentence may use too.
pub fn conflict(
    claim: &Claim,
    picked: &[usize],
    passages: &Passages,
    beside: &str,
) -> Option<Conflict> {
    let best = &passages.pieces[*picked.first()?];
    let (is_translated, around) = (best.is_chinese != claim.is_chinese, passages.around(picked));
    let returned = quantities(&analyser::fold(beside));
    for clause in &claim.clauses {
        for claimed in clause.quantities.iter().filter(|claimed| !is_among(claimed, &returned, &[]))
        {
            let is_stated = around
                .clone()
                .any(|passage| is_among(claimed, &passage.quantities, &passage.scales));
            let is_quoted =
                |at: &usize| passages.pieces[*at].states(claimed, &passages.passage_of(*at).scales);
            match claimed.kind {
                Kind::Amount | Kind::Year if !is_stated => return Some(Conflict::Amount),
                Kind::Amount if is_translated && !picked.iter().any(is_quoted) => {
                    return Some(Conflict::MisplacedAmount);
                }
                Kind::Amount | Kind::Period if is_misplaced(claimed, clause, claim, passages) => {
                    return Some(Conflict::MisplacedAmount);
                }
                _ => {}
            }
        }
    }
    let text: String = around.flat_map(|passage| [&passage.text, "\n"]).chain([beside]).collect();
    if lacks_date_or_code(claim, &text) {
        return Some(Conflict::DateOrCode);
    }
    let quoted: Vec<_> = picked.iter().map(|at| passages.pieces[*at].folded.as_str()).collect();
    match () {
        _ if is_translated => None,
        _ if swaps_a_name(claim, &best.unit.reading, &text) => Some(Conflict::Name),
        _ if negates(&claim.text, &quoted.join("\n")) => Some(Conflict::Negation),
        _ => opposes(&claim.text, &best.folded).then_some(Conflict::Negation),
    }
}

/// Whether a piece of a tool's result leaves the claim standing. Its figures and names may be anywhere in `evidence`.
pub fn agree(claim: &Claim, piece: &str, evidence: &str) -> bool {
    let stated = quantities(&analyser::fold(evidence));
    claim
        .quantities()
        .all(|claimed| claimed.kind == Kind::Period || is_among(claimed, &stated, &[]))
        && !lacks_date_or_code(claim, evidence)
        && (claim.is_chinese != analyser::is_chinese(piece)
            || names_missing(claim, evidence) == 0 && !negates(&claim.text, piece))
}

/// Whether the claim gives a number that a tool `returned`, perhaps rounded, and no number from nowhere.
pub fn reports(claim: &Claim, returned: &str, beside: &str) -> bool {
    let [mut exact, known] = [returned, beside].map(|text| quantities(&analyser::fold(text)));
    exact.retain(|figure| matches!(figure.kind, Kind::Amount | Kind::Year));
    let is_returned = |said: &&Quantity| {
        // A little over half, so that binary fractions do not decide a tie.
        let margin = 0.500_001 * said.step.min(1.0);
        let is_rounded = |figure: &Quantity| {
            figure.number.fract() != 0.0 && (figure.number - said.number).abs() < margin
        };
        exact.iter().any(|figure| figure.number == said.number || is_rounded(figure))
            || is_among(said, &exact, &[])
    };
    let claimed = claim.quantities().filter(|said| said.kind != Kind::Period);
    let (theirs, others): (Vec<_>, Vec<_>) = claimed.partition(is_returned);
    !theirs.is_empty()
        && others.iter().all(|said| known.iter().any(|figure| figure.number == said.number))
}

pub fn names_missing(claim: &Claim, evidence: &str) -> usize {
    let held = Held::new(evidence);
    claim.marks.iter().filter(|mark| mark.kind == marks::Kind::Name && !held.has(mark)).count()
}

fn is_among(claimed: &Quantity, stated: &[Quantity], scales: &[f64]) -> bool {
    stated.iter().any(|stated| claimed.restates(stated, scales))
}

fn lacks_date_or_code(claim: &Claim, evidence: &str) -> bool {
    let held = Held::new(evidence);
    let is_amount = |code: &str| code.starts_with(|first: char| first.is_ascii_digit());
    claim.marks.iter().any(|mark| match mark.kind {
        marks::Kind::Date(date) => date.month.is_some() && !held.has(mark),
        marks::Kind::Code => !is_amount(&mark.text) && !held.has(mark),
        marks::Kind::Number | marks::Kind::Name => false,
    })
}

/// Whether a name that the sources lack stands where the quote has another: `Paris office` for `Lyon office`.
/// Chinese nouns with the same last character are different things of a kind, as `绿灯` and `红灯` are.
fn swaps_a_name(claim: &Claim, quote: &str, evidence: &str) -> bool {
    let (known, said) = (Wording::new(evidence), Wording::new(&claim.text));
    let (new, old) = (nouns(&claim.text, &known), nouns(quote, &said));
    new.iter().any(|new| {
        old.iter().any(|old| {
            let is_beside =
                |own: &Option<String>, other: &Option<String>| own.is_some() && own == other;
            let are_alike = new.is_name && old.is_name || new.head == old.head;
            are_alike
                && (is_beside(&new.before, &old.before) && new.after == old.after
                    || is_beside(&new.after, &old.after) && new.before == old.before)
        })
    })
}

/// A name or a Chinese noun, with the units on either side.
struct Noun {
    is_name: bool,
    head: Option<String>,
    before: Option<String>,
    after: Option<String>,
}

/// Those of `text` that `other` lacks.
fn nouns(text: &str, other: &Wording) -> Vec<Noun> {
    let names = marks::marks(text).into_iter().filter(|mark| mark.kind == marks::Kind::Name);
    let mut found: Vec<_> = names.map(|mark| (mark.range, true)).collect();
    let mut start = 0;
    for (word, tag) in if text.contains(is_han) { analyser::tagged(text) } else { Vec::new() } {
        if tag.starts_with('n') && word.starts_with(is_han) && word.chars().nth(1).is_some() {
            found.push((start..start + word.len(), false));
        }
        start += word.len();
    }
    found.retain(|(range, _)| {
        wording::words(&text[range.clone()]).iter().any(|word| other.part_of(word) < 1.0)
    });
    let noun = |(range, is_name): (std::ops::Range<usize>, bool)| Noun {
        is_name,
        head: wording::units(&text[range.clone()]).pop(),
        before: wording::units(&text[..range.start]).pop(),
        after: wording::units(&text[range.end..]).into_iter().next(),
    };
    found.into_iter().map(noun).collect()
}

fn negates(claim: &str, quote: &str) -> bool {
    let [claim, quote] = [claim, quote].map(analyser::literal);
    denies(&claim, &quote) || denies(&quote, &claim)
}

fn opposes(claim: &str, quote: &str) -> bool {
    let [claim, quote] = [claim, quote].map(analyser::literal);
    let has = |text: &str, words: &[&str]| {
        words.iter().any(|word| text.contains(&analyser::literal(word)))
    };
    let takes = |text: &str, own, other| has(text, own) && !has(text, other);
    let is_opposite = |[one, other]: [&'static [&'static str]; 2]| {
        takes(&claim, one, other) && takes(&quote, other, one)
            || takes(&claim, other, one) && takes(&quote, one, other)
    };
    !(has_negation(&claim) && has_negation(&quote)) && OPPOSITES.into_iter().any(is_opposite)
}

/// Whether `one` has words only after a negation that `other` has with no negation at all. Both are literals.
fn denies(one: &str, other: &str) -> bool {
    let units: Vec<_> = one.split_whitespace().collect();
    let negates_shared = |at: usize| {
        let start =
            at + 1 + usize::from(units.get(at + 1).is_some_and(|next| MODALS.contains(next)));
        let negated = &units[start..units.len().min(start + 2)];
        let phrase = format!(" {} ", negated.join(" "));
        !negated.is_empty() && other.contains(&phrase) && one.matches(&phrase).count() == 1
    };
    !has_negation(other) && negations(&units).any(negates_shared)
}

fn has_negation(literal: &str) -> bool {
    negations(&Vec::from_iter(literal.split_whitespace())).next().is_some()
}

fn negations(units: &[&str]) -> impl Iterator<Item = usize> {
    let denies_nothing =
        |at: usize| units.get(at + 1).is_some_and(|next| NO_DENIALS.contains(next));
    (0..units.len()).filter(move |at| is_negation(units[*at]) && !denies_nothing(*at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_number_may_be_rounded_but_not_changed() {
        for (claim, expected) in [
            ("200 / 3 is about 66.67.", true),
            ("200 除以 3 约等于 67。", true),
            ("200 / 3 is 66.5.", false),
            ("It is 66.67, or 5 more.", false),
            ("You asked for 200 / 3.", false),
        ] {
            let returned = "66.6666666666666666666666666667 (rounded)";
            assert_eq!(reports(&Claim::new(claim), returned, "200/3"), expected, "{claim}");
        }
    }
}
