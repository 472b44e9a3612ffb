//! Picking, switching and falling back between chat models.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::json;

use crate::support::{Double, Reply, Server, completion, text};

const QUESTION: &str = "How long do refunds take?";

#[tokio::test]
async fn a_model_added_while_serving_is_picked_by_a_request_or_a_base_and_keeps_its_key_secret() {
    let chat = Double::chat("Refunds take 14 days [1].").await;
    let mut server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let spec = json!({ "url": format!("{}/v2", chat.url), "model": "big", "api_key": "sk-hush", "temperature": 0.5, "top_p": 0.25 });
    let stored = server.send(Method::PUT, "/api/v1/chat-models/big", spec).await.expect(200);
    server.restart().await;

    let base = server.base("english");
    let answer = base
        .post(
            "ask",
            json!({ "question": QUESTION, "model": "big", "temperature": 1.5, "max_tokens": 99 }),
        )
        .await
        .expect(200);
    let call = &chat.calls()[0];
    assert_eq!((&answer["model"], &*call.path), (&json!("big"), "/v2/chat/completions"));
    assert_eq!(call.headers["authorization"], "Bearer sk-hush");
    assert_eq!(
        [&call.body["temperature"], &call.body["top_p"], &call.body["max_tokens"]],
        [1.5, 0.25, 99.0]
    );
    assert_eq!(base.ask(QUESTION).await["model"], "default");
    base.patch(json!({ "chat_model": "big" })).await;
    assert_eq!(base.ask(QUESTION).await["model"], "big");
    base.post("ask", json!({ "question": QUESTION, "model": "none" }))
        .await
        .expect_problem(404, "chat_model_not_found");
    Reply::to(server.request(Method::DELETE, "/api/v1/chat-models/big"))
        .await
        .expect_problem(409, "in_use");
    let listed = server.get("/api/v1/chat-models").await.expect(200);
    assert!(
        listed["chat_models"][0]["has_api_key"] == true
            && !format!("{stored}{listed}{}", server.log()).contains("sk-hush")
    );
}

#[tokio::test]
async fn a_busy_model_is_retried_and_one_that_is_down_gives_way_to_its_fallback() {
    let chat = Double::start(|call| match (call.number, call.path.starts_with("/spare")) {
        (0, _) => (StatusCode::TOO_MANY_REQUESTS, [("retry-after-ms", "50")]).into_response(),
        (1, _) | (_, true) => completion("Refunds take 14 days [1]."),
        _ => StatusCode::SERVICE_UNAVAILABLE.into_response(),
    })
    .await;
    let spare = format!(
        "fallback = 'spare'\n[chat_models.spare]\nurl = '{}/spare'\nfallback = 'default'",
        chat.url
    );
    let server = Server::with_chat(&format!("{}/v1", chat.url), &spare).await;
    for (model, degraded) in [("default", json!([])), ("spare", json!(["chat"]))] {
        let answer = server.base("english").ask(QUESTION).await;
        assert_eq!(
            (&answer["model"], &answer["mode"], &answer["degraded"]),
            (&json!(model), &json!("generated"), &degraded)
        );
    }
}

#[tokio::test]
async fn a_connection_test_names_the_fault_of_that_model_and_ignores_its_fallback() {
    let chat = Double::start(|call| match call.path.split('/').nth(1) {
        Some("sound") => completion("OK"),
        Some("locked") => (StatusCode::UNAUTHORIZED, "sk-hush is wrong").into_response(),
        _ => "<html>".into_response(),
    })
    .await;
    let server = Server::start().await;
    for (name, ok, words) in [
        ("sound", true, "answered"),
        ("locked", false, "check its key"),
        ("site", false, "check its address"),
    ] {
        let (path, fallback) = (format!("/api/v1/chat-models/{name}"), (!ok).then_some("sound"));
        let spec = json!({ "url": format!("{}/{name}", chat.url), "api_key": "sk-hush", "fallback": fallback });
        server.send(Method::PUT, &path, spec).await.expect(200);
        let test =
            Reply::to(server.request(Method::POST, &format!("{path}/test"))).await.expect(200);
        let detail = text(&test["detail"]);
        assert!(
            test["ok"] == ok && detail.contains(words) && !detail.contains("sk-hush"),
            "{test}"
        );
    }
    assert_eq!(chat.calls().len(), 3);
    Reply::to(server.request(Method::POST, "/api/v1/chat-models/none/test"))
        .await
        .expect_problem(404, "chat_model_not_found");
}
