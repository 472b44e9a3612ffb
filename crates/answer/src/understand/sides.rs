//! Splits a comparison into one question for each of its sides.

use std::ops::Range;

use lorebase_document::patterns;
use lorebase_indexes::analyser;

use super::intent::COMPARE;
use crate::marks::marks;

const MOST_SIDES: usize = 4;
const NAME: &str =
    r"(?:[\p{Lu}0-9][\w'’.&-]*)(?: (?:(?:of|the|de|van|von|for) )*[\p{Lu}0-9][\w'’.&-]*)*";

patterns! {
    JOINING = r"(?i)(?:\s*(?:\b(?:and|or|with|to|from|than|vs\.?|versus)\b|还是|以及|[,和与跟及、])\s*)+$";
    NAMES = format!(r"(?<one>{NAME}),? (?:and|or|with|to|vs\.?|versus) (?:the |an? )?(?<other>{NAME})");
    PHRASES = r"(?i)(?:\b(?:between|compare|of|how (?:do|does)|(?:is|are) \w+,) |^)(?:the )?(?<one>(?:[\w'-]+ ){0,3}?[\w'-]+) (?:and|or|with|vs\.?|versus|(?:differs? from)) (?:the )?(?<other>[\w'-]+(?: [\w'-]+){0,3}?)(?: (?:in|on|for|differs?|regarding)\b|\W*$)";
    CHINESE_PHRASES = r"(?:^|[，,]|对比(?:一下)?|比较(?:一下)?)(?<one>[^，,]{1,16}?)(?:和|与|跟|还是)(?<other>[^，,]{1,16}?)(?:的|哪|相比|之间|分别|有什么|有啥|有哪些|在|[，,？?]|$)";
}

/// Empty unless the question has sides. One that `compares` may have any two phrases for them, and any other only names.
pub fn of(question: &str, compares: bool) -> Vec<String> {
    let spans = if compares { rival_marks(question) } else { None };
    let spans = spans.or_else(|| pair(&NAMES, question));
    let spans = spans.or_else(|| {
        pair(if analyser::is_chinese(question) { &CHINESE_PHRASES } else { &PHRASES }, question)
            .filter(|_| compares)
    });
    let Some(spans) = spans else { return Vec::new() };
    let side = |own: &Range<usize>| {
        let (mut text, mut end) = (String::new(), 0);
        for (at, span) in spans.iter().enumerate() {
            let before = &question[end..span.start];
            let between = JOINING.replace(before.trim_end_matches("the "), " ");
            text.push_str(if at == 0 { before } else { &between });
            text.push_str(if span == own { &question[span.clone()] } else { " " });
            end = span.end;
        }
        let text = text + &question[end..];
        COMPARE.replace_all(&text, " ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    spans.iter().map(side).collect()
}

/// Two or more codes, years or months of one kind.
fn rival_marks(question: &str) -> Option<Vec<Range<usize>>> {
    let marks = marks(question);
    let first = marks.iter().find(|mark| marks.iter().any(|other| other.is_rival_of(mark)))?;
    let sides =
        marks.iter().filter(|mark| *mark == first || mark.is_rival_of(first)).take(MOST_SIDES);
    let with_suffix = |range: &Range<usize>| {
        let suffix = ["年版", "年", "版", "份"]
            .into_iter()
            .find(|suffix| question[range.end..].starts_with(suffix));
        range.start..range.end + suffix.map_or(0, str::len)
    };
    Some(sides.map(|mark| with_suffix(&mark.range)).collect())
}

fn pair(pattern: &regex::Regex, question: &str) -> Option<Vec<Range<usize>>> {
    let found = pattern.captures(question)?;
    let (mut one, other) = (found.name("one")?.range(), found.name("other")?.range());
    // The first word has its capital from the sentence.
    if let Some((first, _)) = question[one.clone()].split_once(' ').filter(|_| one.start == 0)
        && (analyser::content_words(first).is_empty() || COMPARE.is_match(first))
    {
        one.start += first.len() + 1;
    }
    let means_something =
        |span: &Range<usize>| !analyser::content_words(&question[span.clone()]).is_empty();
    (means_something(&one) && means_something(&other)).then_some(vec![one, other])
}
