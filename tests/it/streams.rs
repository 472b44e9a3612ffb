//! Streamed answers, from doubles of chat servers.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Double, Server, eventually};

const QUESTION: &str = "How long do refunds take?";
const END: &str = "data: {\"choices\": [{\"delta\": {}, \"finish_reason\": \"stop\"}]}\n\n\
    data: {\"choices\": [], \"usage\": {\"prompt_tokens\": 70, \"completion_tokens\": 7}}\n\ndata: [DONE]\n\n";

fn event(delta: Value) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "delta": delta }] }))
}

/// `content` three characters at a time, then `end`.
fn streamed(content: &str, end: &str) -> Response {
    let letters: Vec<_> = content.chars().collect();
    let events =
        letters.chunks(3).map(|piece| event(json!({ "content": String::from_iter(piece) })));
    let events: Vec<_> = events.chain([end.to_owned()]).map(Ok::<_, Infallible>).collect();
    Body::from_stream(stream::iter(events).then(async |event| {
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        event
    }))
    .into_response()
}

async fn ask(reply: fn() -> Response, settings: &str, strict: bool) -> (String, Value) {
    let chat = Double::start(move |_| reply()).await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), settings).await;
    server.base("english").ask_streamed(json!({ "question": QUESTION, "strict": strict })).await
}

#[tokio::test]
async fn reasoning_reaches_neither_the_stream_nor_the_answer() {
    let in_tags = || streamed("<think>hush</think>Refunds take 14 days [1].", END);
    let lone_tag = || streamed("hush hush</think>\nRefunds take 14 days [1].", END);
    let in_a_field = || {
        [
            event(json!({ "reasoning": "hush" })),
            event(json!({ "content": "Refunds take 14 days [1]." })),
            END.into(),
        ]
        .concat()
        .into_response()
    };
    for (reply, settings) in [
        (in_tags as fn() -> Response, ""),
        (lone_tag, "thinking = 'always'"),
        (in_a_field, "thinking = 'always'"),
    ] {
        let (text, answer) = ask(reply, settings, false).await;
        assert_eq!((&*text, &answer["answer"]), ("Refunds take 14 days [1].", &json!(text)));
        assert_eq!(answer["usage"]["total_tokens"], 77);
    }
}

#[tokio::test]
async fn strict_streams_only_checked_sentences() {
    let reply = || {
        streamed(
            "Refunds take 14 days. [1] The Paris office pays 99 euros [1]. Shipping is free above 50 euros.",
            END,
        )
    };
    let (text, answer) = ask(reply, "", true).await;
    assert_eq!(text, "Refunds take 14 days. [1] Shipping is free above 50 euros. [1]");
    assert_eq!(
        (&answer["answer"], &answer["unsupported"]),
        (&json!(text), &json!(["The Paris office pays 99 euros."]))
    );
}

#[tokio::test]
async fn a_stream_that_fails_midway_ends_in_the_extractive_answer() {
    let error_event =
        || streamed("Refunds ta", "data: {\"error\": {\"message\": \"overheated\"}}\n\n");
    for reply in [error_event as fn() -> Response, || streamed("Refunds ta", "")] {
        let (_, answer) = ask(reply, "", false).await;
        assert_eq!(
            (&answer["answer"], &answer["degraded"]),
            (&json!("Refunds are paid within 14 days. [1]"), &json!(["chat"]))
        );
    }
}

#[tokio::test]
async fn the_models_own_refusal_is_flagged_and_worded() {
    let (text, answer) = ask(|| streamed("NO_ANSWER", END), "", false).await;
    assert_eq!(
        (&answer["refused"], &answer["citations"], &answer["answer"]),
        (&json!(true), &json!([]), &json!(text))
    );
    assert!(!text.contains("NO_ANSWER"));
}

#[tokio::test]
async fn switching_the_model_breaks_no_stream_and_leaving_stops_the_model() {
    // The double's endless reply holds one of these until its connection closes.
    let writing = Arc::new(());
    let watched = Arc::downgrade(&writing);
    let chat = Double::start(move |_| {
        let endless = stream::unfold(watched.upgrade(), async |writing| {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            Some((Ok::<_, Infallible>(event(json!({ "content": "On and " }))), writing))
        });
        Body::from_stream(endless).into_response()
    })
    .await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let ask = server
        .request(Method::POST, "/api/v1/bases/english/ask")
        .json(&json!({ "question": QUESTION, "stream": true }));
    let mut response = ask.send().await.unwrap();
    eventually("the model writes", async || Arc::strong_count(&writing) == 2).await;
    server
        .send(
            Method::PUT,
            "/api/v1/chat-models/default",
            json!({ "url": format!("{}/other", chat.url) }),
        )
        .await
        .expect(200);
    for _ in 0..30 {
        assert!(
            !String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap())
                .contains("event: answer")
        );
    }
    drop(response);
    eventually("the model is stopped", async || Arc::strong_count(&writing) == 1).await;
}
