//! Dify's external knowledge API.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Server, each, list};

#[tokio::test]
async fn the_empty_request_by_which_dify_tries_an_endpoint_succeeds_only_with_the_key() {
    let mut server = Server::with_key("", "right-key").await;
    let setting = json!({ "top_k": 1, "score_threshold": 0.0 });
    let request = json!({ "knowledge_id": "", "query": "", "retrieval_setting": setting });
    let reply = server.send(Method::POST, "/dify/retrieval", request.clone()).await;
    assert_eq!(reply.expect(200), json!({ "records": [] }));
    server.send_key("wrong-key");
    server.send(Method::POST, "/dify/retrieval", request).await.expect(401);
}

#[tokio::test]
async fn every_operator_picks_the_documents_that_meet_it() {
    let server = Server::start().await;
    let documents = json!([
        { "id": "a", "text": "Otters swim.", "metadata": { "team": "sales-eu", "year": 2024, "day": "2024-05-01", "tags": ["red", "new"] } },
        { "id": "b", "text": "Otters dive.", "metadata": { "team": "eu-legal", "year": 2026, "day": "2026-05-01T08:00:00+08:00" } },
        { "id": "c", "text": "Otters sleep.", "metadata": { "team": "" } },
    ]);
    server.english().await.add(documents).await;
    let retrieve = async |setting: Value, conditions: Value| {
        let request = json!({
            "knowledge_id": "english", "query": "otters",
            "retrieval_setting": setting, "metadata_condition": conditions,
        });
        server.send(Method::POST, "/dify/retrieval", request).await
    };
    let found = async |conditions| {
        let reply = retrieve(json!({ "top_k": 5, "score_threshold": 0.0 }), conditions).await;
        let mut titles: Vec<_> =
            each(&reply.expect(200)["records"], "title").concat().chars().collect();
        titles.sort();
        String::from_iter(titles)
    };
    let condition = |name, operator, value| json!({ "name": name, "comparison_operator": operator, "value": value });
    for (name, operator, value, expected) in [
        ("team", "contains", json!("eu"), "ab"),
        ("team", "contains", json!("nobody"), ""),
        ("tags", "contains", json!("red"), "a"),
        ("team", "not contains", json!("legal"), "ac"),
        ("team", "start with", json!("eu"), "b"),
        ("team", "end with", json!("eu"), "a"),
        ("team", "is", json!("sales-eu"), "a"),
        ("team", "is not", json!("sales-eu"), "bc"),
        ("team", "in", json!("sales-eu, eu-legal"), "ab"),
        ("year", "not in", json!(["2024"]), "bc"),
        ("team", "empty", json!(null), "c"),
        ("tags", "empty", json!(null), "bc"),
        ("team", "not empty", json!(null), "ab"),
        ("year", "=", json!("2024"), "a"),
        ("year", "≠", json!(2024), "bc"),
        ("year", ">", json!(2024), "b"),
        ("year", "<", json!(2026), "a"),
        ("year", "≥", json!("2024"), "ab"),
        ("year", "≤", json!(2024), "a"),
        ("day", "before", json!("2025-01-01 12:00"), "a"),
        ("day", "after", json!(1_750_000_000), "b"),
    ] {
        let conditions = json!({ "conditions": [condition(name, operator, value)] });
        assert_eq!(found(conditions).await, expected, "{name} {operator}");
    }
    let two = [condition("year", "=", json!(2024)), condition("team", "empty", json!(null))];
    assert_eq!(found(json!({ "logical_operator": "or", "conditions": two })).await, "ac");
    assert_eq!(found(json!({ "logical_operator": "and", "conditions": two })).await, "");
    assert_eq!(found(json!({ "conditions": [] })).await, "abc");
    for wrong in [condition("year", "near", json!(1)), condition("year", ">", json!("soon"))] {
        retrieve(json!(null), json!({ "conditions": [wrong] })).await.expect(400);
    }

    let best = retrieve(json!({ "top_k": 2 }), json!(null)).await.expect(200);
    let [first, second] = list(&best["records"]) else { panic!("{best}") };
    let between = (first["score"].as_f64().unwrap() + second["score"].as_f64().unwrap()) / 2.0;
    let above = retrieve(json!({ "score_threshold": between }), json!(null)).await.expect(200);
    assert_eq!(above["records"], json!([first]));
}
