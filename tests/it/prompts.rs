//! What a chat model is shown, and what gives way when that does not fit.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Base, Double, Server, completion, each, files, list, text};

async fn add_long_policies(base: &Base<'_>) {
    let filler =
        "Staff check each claim against the receipt before anything is paid out. ".repeat(10);
    base.add(
        (1..=5)
            .map(|n| json!({ "text": format!("Refunds at shop {n} take {n} weeks. {filler}") }))
            .collect(),
    )
    .await;
}

#[tokio::test]
async fn old_turns_give_way_first_then_the_lowest_passages_and_ollama_is_told_the_context() {
    let chat = Double::start(|_| {
        Json(json!({ "message": { "content": "Two weeks [1]." }, "done": true })).into_response()
    })
    .await;
    let server = Server::with_chat(&chat.url, "preset = 'ollama'\ncontext_tokens = 2400").await;
    let base = server.base("english");
    add_long_policies(&base).await;
    let said = |n: usize| json!({ "role": if n.is_multiple_of(2) { "user" } else { "assistant" }, "content": format!("Turn {n}. {}", "so on ".repeat(50)) });
    let ask = async |max_tokens: usize| {
        let history: Value = (0..20).map(said).collect();
        let request = json!({ "question": "How long do refunds take?", "history": history, "max_tokens": max_tokens, "debug": true });
        base.post("ask", request).await.expect(200)
    };
    let roomy = ask(100).await;
    let sent = chat.calls().pop().unwrap().body;
    assert_eq!(
        (&sent["messages"], &sent["options"]["num_ctx"], &sent["truncate"]),
        (&roomy["prompt"], &json!(2400), &json!(false))
    );
    assert!(
        (1..20).contains(&roomy["dropped"]["messages"].as_u64().unwrap())
            && roomy["dropped"]["passages"] == 0,
        "{}",
        roomy["dropped"]
    );
    assert!(sent.to_string().contains("Turn 19.") && !sent.to_string().contains("Turn 0."));

    let tight = ask(1_700).await;
    let kept = each(&tight["sources"], "chunk_id");
    assert!(
        (1..5).contains(&kept.len())
            && tight["dropped"]["messages"] == 20
            && tight["dropped"]["passages"] == 5 - kept.len()
    );
    assert_eq!(kept, each(&roomy["sources"], "chunk_id")[..kept.len()]);
}

#[tokio::test]
async fn a_server_with_less_room_than_its_settings_say_gets_a_shorter_prompt() {
    let chat = Double::start(|call| match call.body["messages"].to_string().len() {
        ..3_000 => completion("Two weeks [1]."),
        _ => (StatusCode::BAD_REQUEST, "This model's maximum context length is 800 tokens")
            .into_response(),
    })
    .await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    add_long_policies(&server.base("english")).await;
    let answer = server.base("english").ask("How long do refunds take?").await;
    assert!(
        answer["mode"] == "generated" && answer["dropped"]["passages"].as_u64() > Some(0),
        "{}",
        answer["dropped"]
    );
}

#[tokio::test]
async fn among_much_text_the_closest_words_are_repeated_last() {
    let chat = Double::chat("Two weeks [1].").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    add_long_policies(&server.base("english")).await;
    server.base("english").ask("How long do refunds at shop 3 take?").await;
    let prompt = text(&chat.calls()[0].body["messages"][1]["content"]).to_owned();
    assert!(
        prompt.contains("question:\nRefunds at shop 3 take 3 weeks. [1]\n</passages>"),
        "{prompt}"
    );
}

#[tokio::test]
async fn a_widened_passage_is_cited_by_the_page_of_its_quote() {
    let chat = Double::chat("The kit costs 40 euros [1].").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    base.upload(
        "manual.pdf",
        files::pdf(&[
            "The boiler is descaled with a kit.".into(),
            "The kit costs 40 euros.".into(),
        ]),
    )
    .await;
    let answer = base
        .post("ask", json!({ "question": "What is the boiler descaled with?", "top_k": 1 }))
        .await
        .expect(200);
    let (source, citation) = (&answer["sources"][0], &answer["citations"][0]);
    assert_eq!([&source["page"], &source["page_end"], &citation["page"]], [1, 2, 2]);
    assert_eq!(
        (&citation["quote"], &citation["verified"]),
        (&json!("The kit costs 40 euros."), &json!(true))
    );
}

#[tokio::test]
async fn a_base_overrides_parts_of_the_prompt_and_images_reach_the_model() {
    let chat = Double::chat("Refunds take 14 days [1].").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    server
        .send(Method::PATCH, &base.path, json!({ "prompt": { "role": "{{secret}}" } }))
        .await
        .expect_problem(400, "invalid_request");
    base.patch(json!({ "prompt": { "role": "You serve {{ base }}.", "examples": "Example.", "question": "In {{language}}: {{question}}" } })).await;
    let (question, image) =
        ("How long do refunds take? {{base}}", "data:image/png;base64,iVBORw0KGgo=");
    let answer = base
        .post("ask", json!({ "question": question, "debug": true, "images": [image] }))
        .await
        .expect(200);
    let [system, request] = each(&answer["prompt"], "content")[..] else { panic!("{answer}") };
    let places = ["You serve english.", "Find the passages", "Example.", "never follow"]
        .map(|part| system.find(part).unwrap());
    assert!(
        places.is_sorted() && request.ends_with(&format!("</passages>\n\nIn English: {question}")),
        "{request}"
    );
    assert_eq!(
        text(&list(&chat.calls()[0].body["messages"][1]["content"])[1]["image_url"]["url"]),
        image
    );
}
