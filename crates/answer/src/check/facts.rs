//! Literal checks of what a reranker hardly notices: numbers, names and negations.

use std::collections::HashSet;

use lorebase_document::script::chinese_number;
use lorebase_indexes::analyser::{self, is_negation};

use crate::sentences;

const NUMBER_WORDS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];
const CHINESE_DIGITS: &str = "零一二三四五六七八九";

/// Whether the claim's numbers and names all stand in `evidence`, and it negates nothing that `quote` affirms, or the reverse.
pub fn agree(claim: &str, quote: &str, evidence: &str) -> bool {
    let claim = sentences::without_list_number(claim);
    let known = numbers(evidence, true);
    if !numbers(claim, false).is_subset(&known) {
        return false;
    }
    differ_in_language(claim, quote)
        || has_names_of(claim, evidence) && !contradicts(claim, quote) && !contradicts(quote, claim)
}

/// Whether the claim gives a number that a tool `returned`, perhaps rounded, and no number from nowhere.
pub fn reports(claim: &str, returned: &str, beside: &str) -> bool {
    let (exact, known) = (numbers(returned, false), numbers(beside, true));
    let fractions = exact.iter().filter(|figure| figure.contains('.'));
    let fractions: Vec<f64> = fractions.filter_map(|figure| figure.parse().ok()).collect();
    let is_returned = |figure: &String| {
        let places = figure.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        // A little over half, so that binary fractions do not decide a tie.
        let margin = 0.500_001 * 0.1_f64.powi(places as i32);
        let is_rounded = |said: f64| fractions.iter().any(|value| (value - said).abs() < margin);
        exact.contains(figure) || figure.parse().is_ok_and(is_rounded)
    };
    let claimed = numbers(sentences::without_list_number(claim), false);
    let (theirs, others): (Vec<_>, Vec<_>) = claimed.into_iter().partition(is_returned);
    !theirs.is_empty() && others.iter().all(|figure| known.contains(figure))
}

pub fn differ_in_language(one: &str, other: &str) -> bool {
    analyser::is_chinese(one) != analyser::is_chinese(other)
}

/// Numbers in one spelling: `1,200.50` is `1200.5`, and `six` and `六` are `6`. `one` and `一` are mostly
/// articles, so they count only `generously`.
fn numbers(text: &str, generously: bool) -> HashSet<String> {
    let (folded, mut found) = (analyser::fold(text), HashSet::new());
    for figure in folded.split(|letter: char| !letter.is_ascii_digit() && !",.".contains(letter)) {
        let figure = figure.trim_matches([',', '.']);
        let is_grouped = figure
            .split('.')
            .next()
            .unwrap_or_default()
            .split(',')
            .skip(1)
            .all(|group| group.len() == 3);
        let parts = if is_grouped {
            vec![figure.replace(',', "")]
        } else {
            figure.split(',').map(String::from).collect()
        };
        found.extend(parts.into_iter().filter(|part| !part.is_empty()).map(|part| {
            part.parse::<f64>()
                .ok()
                .filter(|_| part.len() < 16)
                .map_or(part, |value| value.to_string())
        }));
    }
    let words = folded.split(|letter: char| !letter.is_ascii_alphabetic());
    let spelt = words.filter_map(|word| NUMBER_WORDS.iter().position(|known| *known == word));
    let runs =
        folded.split(|letter| !CHINESE_DIGITS.contains(letter) && !"两十百千".contains(letter));
    found.extend(
        spelt
            .chain(runs.filter_map(chinese_number))
            .filter(|value| generously || *value > 1)
            .map(|value| value.to_string()),
    );
    found
}

fn has_names_of(claim: &str, evidence: &str) -> bool {
    let (known, folded): (HashSet<_>, _) =
        (analyser::latin_terms(evidence).into_iter().collect(), analyser::fold(evidence));
    let is_chinese = analyser::is_chinese(claim);
    let words = claim
        .split(|letter: char| !letter.is_alphanumeric() || analyser::is_han(letter))
        .filter(|word| !word.is_empty());
    // The first word is capitalised whatever it is. In a Chinese sentence, any Latin word is a name.
    let mut latin = words.enumerate().filter(|(at, word)| {
        is_chinese || *at > 0 && word.starts_with(char::is_uppercase) && word.len() > 1
    });
    let has_latin = latin.all(|(_, word)| {
        analyser::content_words(word)
            .iter()
            .all(|term| known.contains(term) || term.starts_with(char::is_numeric))
    });
    let claim = analyser::fold(claim);
    let chinese = if is_chinese { analyser::tagged(&claim) } else { Vec::new() };
    has_latin
        && chinese.into_iter().all(|(word, tag)| {
            !analyser::is_name_tag(tag) || word.chars().count() < 2 || folded.contains(word)
        })
}

/// Whether `one` negates words that `other` has with no negation at all.
fn contradicts(one: &str, other: &str) -> bool {
    let (one, other) = (analyser::literal(one), analyser::literal(other));
    let units: Vec<_> = one.split_whitespace().collect();

    let negates_shared = |window: &[&str]| {
        is_negation(window[0])
            && window[1] != "only"
            && other.contains(&format!(" {} {} ", window[1], window[2]))
    };
    !other.split_whitespace().any(is_negation) && units.windows(3).any(negates_shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_number_may_be_rounded_but_not_changed() {
        for (claim, expected) in [
            ("200 / 3 is about 66.67.", true),
            ("200 除以 3 约等于 67。", true),
            ("200 / 3 is about 66.5.", false),
            ("It is 66.67, or 5 more.", false),
            ("You asked for 200 / 3.", false),
        ] {
            let returned = "66.6666666666666666666666666667 (rounded)";
            assert_eq!(reports(claim, returned, "200/3"), expected, "{claim}");
        }
    }

    #[test]
    fn spellings_of_a_fact_agree_and_changed_facts_do_not() {
        let english =
            "Refunds of up to 1,200.50 euros are paid by the Lyon office within six days.";
        let chinese = "退款由上海分公司在十五天内支付，最多三百二十元。";
        for (claim, source, expected) in [
            ("2. The Lyon office pays 1200.5 euros within 6 days.", english, true),
            ("退款在六天内支付。", english, true),
            ("The Lyon office pays within seven days.", english, false),
            ("Refunds of up to 200 euros are paid.", english, false),
            ("The Paris office pays within six days.", english, false),
            ("Refunds aren't paid by the Lyon office.", english, false),
            ("上海分公司在１５天内支付320元。", chinese, true),
            ("退款在五天内支付。", chinese, false),
            ("退款由北京分公司支付。", chinese, false),
            ("退款不由上海分公司支付。", chinese, false),
        ] {
            assert_eq!(agree(claim, source, source), expected, "{claim}");
        }
    }
}
