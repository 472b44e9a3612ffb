//! The signs that two questions are one. Models alone cannot tell: to them sick leave is much like annual leave.

use std::collections::{BTreeMap, BTreeSet};

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::patterns;
use lorebase_indexes::analyser;

use crate::judge::Judge;
use crate::marks::{Held, Kind, Mark, marks};

/// A logit beyond this says no more.
const MOST_LOGIT: f32 = 8.0;

patterns! {
    WHO = r"(?i)\bwho(?:m|se)?\b|谁|哪个部门|哪位";
    WHERE = r"(?i)\bwhere\b|哪里|哪儿|在哪";
    WHY = r"(?i)\bwhy\b|为什么|为何";
    AMOUNT = r"(?i)\b(?:when|how (?:many|much|long|often|frequently|fast|far)|(?:what|which) (?:day|date|time))\b|什么时候|何时|多少|多久|多长|几|哪天";
    HOW = r"(?i)\bhow\b|怎么|怎样|如何";
    WHETHER = r"(?i)^(?:can|may|is|are|do|does|must|should)\b|吗|能否|能不能|是否|可不可以";
    /// Words that turn a question round, and that a search passes over.
    TURNS = r"(?i)\b(?:not|cannot|without|under|below|less|before|cancel)\b|n't|不能|不可以|以下|低于|取消";
}

/// `None` if it cannot be the same question. `rival` is what the documents would answer.
pub async fn of(
    question: &str,
    (phrasing, answer): (&str, &str),
    rival: Option<&str>,
    judge: &Judge,
) -> Result<Option<BTreeMap<&'static str, f32>>> {
    let entry = format!("{phrasing}\n{answer}");
    let texts = [question, phrasing, &entry, rival.unwrap_or_default()].map(String::from);
    let Some((mut signs, keeps_to_subject)) =
        cpu::run(Urgency::Question, move || of_words(texts)).await?
    else {
        return Ok(None);
    };
    let logits = async |query: &str, texts: [&str; 3]| {
        let logits = judge.logits(query, texts.map(String::from).into()).await;
        std::array::from_fn::<_, 3, _>(|at| logits[at].clamp(-MOST_LOGIT, MOST_LOGIT))
    };
    let [answered, alone, rivalled] =
        logits(question, [&entry, answer, rival.unwrap_or(answer)]).await;
    let [echoed, own, overruled] =
        logits(phrasing, [question, answer, rival.unwrap_or(answer)]).await;
    // The documents would answer with the very sentence that the editor has overruled.
    let is_overruled = rival.is_some() && rivalled > 0.0 && overruled >= rivalled;
    // It says the same in other words, so it speaks for the answer, unless the question asks for more of it.
    let stands_in = is_overruled && keeps_to_subject;
    signs.extend([
        ("answered", if stands_in { answered.max(rivalled) } else { answered }),
        ("echoed", echoed),
        (
            "answer_fits_as_well",
            if stands_in { rivalled - overruled } else { alone - own }.min(0.0),
        ),
        // The document speaks to this question, and not to the phrasing.
        ("rival_is_apart", (rivalled - overruled).max(0.0)),
        ("rival_is_overruled", f32::from(is_overruled)),
    ]);
    Ok(Some(signs))
}

/// Whether each has a code, date or number that the other has otherwise.
pub fn are_rivals(one: &str, other: &str) -> bool {
    let unmet = |text: &str, other: &str| {
        let held = Held::new(other);
        marks(text).into_iter().filter(|mark| !held.has(mark)).collect::<Vec<_>>()
    };
    let (own, others) = (unmet(one, other), unmet(other, one));
    let differs = |one: &Mark, other: &Mark| {
        one.is_rival_of(other) || one.kind == Kind::Number && other.kind == Kind::Number
    };
    own.iter().any(|mark| others.iter().any(|other| differs(mark, other)))
}

/// With whether the question has two of the entry's words or more, and at most one of its own.
fn of_words(
    [question, phrasing, entry, rival]: [String; 4],
) -> Option<(BTreeMap<&'static str, f32>, bool)> {
    if are_rivals(&question, &phrasing) {
        return None;
    }
    let is_translated = analyser::is_chinese(&question) != analyser::is_chinese(&phrasing);
    let compares = f32::from(!is_translated);
    let [asked, entry, rival] = [&question, &entry, &rival].map(|text| Held::new(text));
    let [words, phrased] = [&question, &phrasing].map(|text| analyser::content_words(text));
    let lack = |words: &BTreeSet<String>, text: &Held| {
        compares * words.iter().map(|word| 1.0 - text.part_of(word)).sum::<f32>()
            / words.len().max(1) as f32
    };
    let (strange, missing) = (lack(&words, &entry), lack(&phrased, &asked));
    let has_own =
        |words: &BTreeSet<String>, other: &Held| words.iter().any(|word| !other.has_word(word));
    // One word in place of another is how neighbouring questions differ; a rewording changes more.
    let is_swapped =
        has_own(&words, &entry) && has_own(&phrased, &asked) && is_a_swap(&question, &phrasing);
    if is_swapped && words.iter().any(|word| !entry.has_word(word) && rival.has_word(word)) {
        return None;
    }
    let has_strange_mark = marks(&question).iter().any(|mark| !entry.has(mark));
    let kinds = kind_of(&question).zip(kind_of(&phrasing));
    let added = words.iter().filter(|word| !entry.has_word(word)).count();
    let signs = BTreeMap::from([
        ("bias", 1.0),
        ("translated", f32::from(is_translated)),
        ("words_missing", missing),
        ("no_word_strange", compares * f32::from(strange == 0.0)),
        ("word_swapped", f32::from(is_swapped)),
        ("strange_mark", compares * f32::from(has_strange_mark)),
        ("other_kind", f32::from(kinds.is_some_and(|(one, other)| one != other))),
        ("turned", f32::from(TURNS.is_match(&question) != TURNS.is_match(&phrasing))),
    ]);
    Some((signs, !is_translated && added <= 1 && words.len() - added >= 2))
}

/// What sort of answer it asks for, where its words tell.
fn kind_of(question: &str) -> Option<usize> {
    [&*WHO, &*WHERE, &*WHY, &*AMOUNT, &*HOW, &*WHETHER]
        .iter()
        .position(|kind| kind.is_match(question))
}

/// Whether the two are mostly the same, but for one stretch in which each has words of its own.
fn is_a_swap(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(analyser::literal);
    let [one, other] = [&one, &other].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let start = one.iter().zip(&other).take_while(|(one, other)| one == other).count();
    let backwards = one[start..].iter().rev().zip(other[start..].iter().rev());
    let same = start + backwards.take_while(|(one, other)| one == other).count();
    same < one.len().min(other.len()) && 2 * same >= one.len().max(other.len())
}
