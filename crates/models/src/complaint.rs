//! What a model server says is wrong with a call.

use lorebase_common::config::Secret;
use serde_json::Value;

const LONGEST_MESSAGE_CHARS: usize = 500;
const LONGEST_CODE: usize = 48;

pub struct Complaint {
    /// A name such as `invalid_request_error`, which anybody may read.
    pub code: Option<String>,
    pub message: Option<Secret>,
}

impl Complaint {
    /// A server may repeat the `keys` that it refuses.
    pub fn read<'a>(body: &str, keys: impl IntoIterator<Item = &'a str>) -> Self {
        let keys = keys.into_iter().filter(|key| !key.is_empty());
        let body = keys.fold(body.to_owned(), |body, key| body.replace(key, "[key]"));
        let reply: Value = serde_json::from_str(&body).unwrap_or_default();
        // Gemini sends a list, and SGLang no `error` around the rest.
        let reply = reply.get(0).unwrap_or(&reply);
        let error = reply.get("error").unwrap_or(reply);
        let is_name = |code: &&str| {
            (1..=LONGEST_CODE).contains(&code.len())
                && code
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter))
        };
        let code = ["code", "status", "type"]
            .iter()
            .find_map(|field| error[field].as_str().filter(is_name));
        let message =
            [&error["message"], error].into_iter().find_map(Value::as_str).unwrap_or(&body);
        let message: String = message.trim().chars().take(LONGEST_MESSAGE_CHARS).collect();
        Self {
            code: code.map(String::from),
            message: (!message.is_empty()).then(|| message.replace(char::is_control, " ").into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_servers_shape_gives_its_code_and_message_without_the_key() {
        for (body, code, message) in [
            (
                r#"{"error": {"message": "No sk-1", "type": "auth", "code": null}}"#,
                Some("auth"),
                "No [key]",
            ),
            (
                r#"[{"error": {"code": 400, "message": "No", "status": "INVALID"}}]"#,
                Some("INVALID"),
                "No",
            ),
            (r#"{"code": "Throttling.User", "message": "No"}"#, Some("Throttling.User"), "No"),
            (r#"{"error": {"code": "a user's words", "message": "No"}}"#, None, "No"),
            (r#"{"error": "No"}"#, None, "No"),
            ("Bad\ngateway", None, "Bad gateway"),
        ] {
            let complaint = Complaint::read(body, ["sk-1"]);
            assert_eq!(complaint.code.as_deref(), code);
            assert_eq!(complaint.message.unwrap().expose(), message);
        }
    }
}
