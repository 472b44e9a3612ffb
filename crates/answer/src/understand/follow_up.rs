//! How much a turn leans on the conversation, and what it takes from it.
//!
//! No sentence is rebuilt: the turn is searched for both alone and after the questions that lead up to it.

use lorebase_document::patterns;
use lorebase_indexes::analyser;
use lorebase_models::{Message, Role};

use super::{Context, Sought, small_talk};
use crate::marks::marks;

/// Longer questions carry their own subject.
pub const LONGEST_FOLLOW_UP: usize = 300;
const MOST_EARLIER_QUESTIONS: usize = 3;
const CHARS_TAKEN: usize = 200;
/// What the context counts for in a turn that points back, one that is a mere fragment, and any other.
const POINTING: f32 = 0.6;
const FRAGMENT: f32 = 0.5;
const STANDING: f32 = 0.25;
const REWRITTEN: f32 = 0.7;

patterns! {
    POINTS_BACK = r"(?i)\b(?:it|its|they|them|their|he|him|his|she|her|these|those|the same|such|one|ones|else|other|another|more)\b|\b(?:this|that|there)\W*$|\b(?:this|that) (?:is|was|mean|one|work)|^\W*(?:and|but|also|then|what about|how about)\b|[它他她其该]|[这那][个些种样款里份次]|^\W*(?:那|还有|另外)|呢\W*$";
}

/// `None` with no earlier question. `question` is the whole turn, and `sought` what is searched for of it.
pub fn context(
    question: &str,
    sought: &Sought,
    history: &[Message],
    rewritten: Option<&str>,
) -> Option<Context> {
    if question.chars().count() > LONGEST_FOLLOW_UP {
        return None;
    }
    let start = |message: &Message| message.content.chars().take(CHARS_TAKEN).collect::<String>();
    let asked = history
        .iter()
        .rev()
        .filter(|message| message.role == Role::User)
        .take(2 * MOST_EARLIER_QUESTIONS)
        .map(start);
    let asked = asked
        .filter(|text| small_talk::of(text, true).is_none())
        .map(|text| small_talk::tidy(&text));
    let mut earlier = Vec::new();
    for text in asked.take(MOST_EARLIER_QUESTIONS) {
        let stands = weight(&text, analyser::content_words(&text).len()) < FRAGMENT;
        earlier.insert(0, text);
        if stands {
            break;
        }
    }
    let answer = history.last().filter(|message| message.role == Role::Assistant).map(start);
    let exchange = format!("{} {}", earlier.last()?, answer.unwrap_or_default());
    let mut lead = earlier.join(" ");
    // "And the K5?" takes the place of the K3.
    for mark in marks(&lead)
        .iter()
        .rev()
        .filter(|mark| sought.marks.iter().any(|own| own.is_rival_of(mark)))
    {
        lead.replace_range(mark.range.clone(), "");
    }
    let own_weight = weight(question, sought.words.len());
    let adds_words =
        |text: &&str| !analyser::content_words(text).is_subset(&analyser::content_words(question));
    let (text, weight) = match rewritten.filter(adds_words) {
        Some(text) => (text.to_owned(), REWRITTEN),
        None => (format!("{lead} {}", sought.text).trim().into(), own_weight),
    };
    let mut taken = if weight < FRAGMENT { Vec::new() } else { marks(&text) };
    taken.retain(|mark| mark.selects() && sought.marks.iter().all(|own| own.text != mark.text));
    let words = &analyser::content_words(&text) - &sought.words;
    Some(Context { text, weight, words, marks: taken, exchange })
}

fn weight(turn: &str, content_words: usize) -> f32 {
    match () {
        _ if POINTS_BACK.is_match(turn) => POINTING,
        _ if content_words <= 2 => FRAGMENT,
        _ => STANDING,
    }
}
