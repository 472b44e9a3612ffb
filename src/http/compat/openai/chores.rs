//! Open WebUI has a chat's model write its title, tags and follow-ups. Those prompts are no questions for a base.

use serde_json::json;

const OPENING: &str = "### Task:";
const TITLE_CHARS: usize = 60;

/// The reply that the prompt asks for, if it is such a chore. No model is called, so that it costs no time.
pub fn reply_to(prompt: &str, base: &str) -> Option<String> {
    let task = prompt.trim_start().strip_prefix(OPENING)?;
    let (instructions, history) = task.split_once("<chat_history>")?;
    let asks_for = |field: &str| instructions.contains(&format!("\"{field}\""));
    if let Some(field) = ["follow_ups", "queries"].into_iter().find(|field| asks_for(field)) {
        return Some(json!({ field: [] }).to_string());
    }
    if asks_for("tags") {
        return Some(json!({ "tags": [base] }).to_string());
    }
    let question = history.lines().find_map(|line| line.trim().strip_prefix("USER:"));
    let title: String = question.unwrap_or(base).trim().chars().take(TITLE_CHARS).collect();
    Some(if asks_for("title") { json!({ "title": title }).to_string() } else { title })
}
