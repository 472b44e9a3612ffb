//! An answer for a reader that shows only text, and cannot take back what it has shown.

use lorebase_answer::Citation;
use lorebase_search::Place;

/// What to add to the text that was streamed, so that it ends in the final answer.
pub fn rest_of_answer(shown: &str, answer: &str) -> String {
    if let Some(rest) = answer.strip_prefix(shown) {
        return rest.into();
    }
    // Mended marks are no reason to say it all again.
    if words(shown).ends_with(&words(answer)) { String::new() } else { format!("\n\n{answer}") }
}

/// A line for a source, if it is cited: `[1] Pump manual (pump.pdf), p. 2`.
pub fn cited_source(n: usize, title: &str, id: &str, citations: &[Citation]) -> Option<String> {
    let citation = citations.iter().find(|citation| citation.n == n)?;
    Some(format!("[{n}] {}", describe_passage(title, id, &citation.place)))
}

/// Names a document and a place in it.
pub fn describe_passage(title: &str, id: &str, place: &Place) -> String {
    let parts = [
        Some(if title == id { id.into() } else { format!("{title} ({id})") }),
        place.page.map(|page| format!("p. {page}")),
        place.sheet.clone().flatten(),
        place.row.map(|row| format!("row {row}")),
        place.time_s.map(|time| format!("at {time:.0} s")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ").replace(char::is_control, " ")
}

/// The letters and digits that are not in marks.
fn words(text: &str) -> String {
    let mut is_in_mark = false;
    let outside = text.chars().filter(|letter| {
        is_in_mark = "[【".contains(*letter) || is_in_mark && !"]】".contains(*letter);
        !is_in_mark && letter.is_alphanumeric()
    });
    outside.collect()
}
