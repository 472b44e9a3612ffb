//! An answer for a reader that shows only text, and cannot take back what it has shown.

use serde_json::Value;

/// What to add to the text that was streamed, so that it ends in the final answer.
pub fn rest_of_answer(shown: &str, answer: &str) -> String {
    if let Some(rest) = answer.strip_prefix(shown) {
        return rest.into();
    }
    // Mended marks are no reason to say it all again.
    if words(shown).ends_with(&words(answer)) { String::new() } else { format!("\n\n{answer}") }
}

/// A line for each source that an answer, given as JSON, cites: `[1] Pump manual (pump.pdf), p. 2`.
pub fn cited_sources(answer: &Value) -> Vec<String> {
    let items = |field: &str| answer[field].as_array().into_iter().flatten();
    let lines = items("sources").filter_map(|source| {
        let citation = items("citations").find(|citation| citation["n"] == source["n"])?;
        Some(format!("[{}] {}", source["n"], describe_passage(source, citation)))
    });
    lines.collect()
}

/// Names a hit's document, and the place in it that `place` gives.
pub fn describe_passage(hit: &Value, place: &Value) -> String {
    let [title, id] = ["title", "document_id"].map(|field| hit[field].as_str().unwrap_or_default());
    let parts = [
        Some(if title == id { id.into() } else { format!("{title} ({id})") }),
        place["page"].as_u64().map(|page| format!("p. {page}")),
        place["sheet"].as_str().map(String::from),
        place["row"].as_u64().map(|row| format!("row {row}")),
        place["time_s"].as_f64().map(|time| format!("at {time:.0} s")),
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
