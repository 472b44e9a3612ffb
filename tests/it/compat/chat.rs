//! Chat completions, from doubles of chat servers.

use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use super::{delta, stream_completion};
use crate::support::{Double, Server};

const QUESTION: &str = "How long do refunds take?";
const SOURCES: &str = "\n\n---\n- [1] policy";

fn asking(messages: Value) -> Value {
    json!({ "model": "english", "messages": messages, "user": "ignored", "seed": 1 })
}

#[tokio::test]
async fn history_reaches_the_model_without_the_list_of_sources() {
    let chat = Double::chat("Refunds are paid within 14 days [1].").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let complete = async |request| {
        let mut reply =
            server.send(Method::POST, "/v1/chat/completions", request).await.expect(200);
        reply["choices"][0]["message"].take()
    };
    let first = json!({ "role": "user", "content": QUESTION });
    let said = complete(asking(json!([first]))).await;
    assert_eq!(said["content"], format!("Refunds are paid within 14 days [1].{SOURCES}"));

    let parts = json!([{ "type": "text", "text": "Are refunds paid in days?" }]);
    let system = json!({ "role": "system", "content": "Speak like a pirate." });
    let mut request = asking(json!([system, first, said, { "role": "user", "content": parts }]));
    (request["list_sources"], request["max_completion_tokens"]) = (json!(false), json!(77));
    assert_eq!(complete(request).await["content"], "Refunds are paid within 14 days [1].");
    let sent = chat.calls().pop().unwrap().body;
    let prompt = sent["messages"].to_string();
    assert!(prompt.contains(QUESTION) && prompt.contains("Are refunds paid in days?"), "{prompt}");
    assert!(!prompt.contains("- [1] policy") && !prompt.contains("pirate"), "{prompt}");
    assert_eq!(sent["max_tokens"], 77);
}

#[tokio::test]
async fn a_stream_ends_in_the_final_answer_and_says_it_once() {
    let chat = Double::start(|call| {
        match call.number {
            0 => delta("Refunds are paid within 14 days [7].") + "data: [DONE]\n\n",
            _ => delta("It breaks off while it is saying that the"),
        }
        .into_response()
    })
    .await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let mut request = asking(json!([{ "role": "user", "content": QUESTION }]));
    request["stream_options"] = json!({ "include_usage": true });

    let (text, chunks) = stream_completion(&server, request.clone()).await;
    assert!(text.matches("Refunds").count() == 1 && text.ends_with(SOURCES), "{text}");
    let [first, .., finish, usage] = &chunks[..] else { panic!("{chunks:?}") };
    assert_eq!(first["choices"][0]["delta"]["role"], "assistant");
    assert_eq!(finish["choices"][0]["finish_reason"], "stop");
    assert!(usage["choices"] == json!([]) && usage["usage"]["total_tokens"].is_u64());

    let (text, chunks) = stream_completion(&server, request).await;
    let finish = &chunks[chunks.len() - 2];
    assert_eq!(finish["degraded"], json!(["chat"]));
    let answer = finish["answer"].as_str().unwrap();
    assert!(
        text.starts_with("It breaks") && text.ends_with(&format!("\n\n{answer}{SOURCES}")),
        "{text}"
    );
}

#[tokio::test]
async fn a_clients_usual_max_tokens_leaves_room_for_the_passages() {
    let chat = Double::chat("Refunds are paid within 14 days [1].").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let mut request = asking(json!([{ "role": "user", "content": QUESTION }]));
    request["max_tokens"] = json!(4_096);
    let reply = server.send(Method::POST, "/v1/chat/completions", request).await.expect(200);
    assert_eq!(reply["citations"][0]["verified"], true);
    assert_eq!(chat.calls()[0].body["max_tokens"], 1_024);
}

#[tokio::test]
async fn open_webuis_chores_get_their_json_and_call_no_model() {
    let chat = Double::chat("Refunds are paid within 14 days [1].").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    for expected in
        [json!({ "title": QUESTION }), json!({ "tags": ["english"] }), json!({ "follow_ups": [] })]
    {
        let field = expected.as_object().unwrap().keys().next().unwrap();
        let prompt = format!(
            "### Task:\nWrite it.\n### Output:\nJSON format: {{ \"{field}\": … }}\n<chat_history>\nUSER: {QUESTION}\nASSISTANT: 14 days.\n</chat_history>"
        );
        let request = asking(json!([{ "role": "user", "content": prompt }]));
        let reply = server.send(Method::POST, "/v1/chat/completions", request.clone()).await;
        assert_eq!(reply.expect(200)["choices"][0]["message"]["content"], expected.to_string());
        assert_eq!(stream_completion(&server, request).await.0, expected.to_string());
    }
    assert!(chat.calls().is_empty());
}
