//! Retrying, finding by title and deleting by filter.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use super::team;
use crate::support::{Double, Server, each, embedding_double, files, text};

#[tokio::test]
async fn failed_documents_are_retried_one_by_one_all_at_once_or_by_upload() {
    let is_up = Arc::new(AtomicBool::new(false));
    let switch = is_up.clone();
    let embedder = Double::start(move |call| match switch.load(Ordering::Relaxed) {
        true => Json(embedding_double(call)).into_response(),
        false => StatusCode::UNAUTHORIZED.into_response(),
    })
    .await;
    let settings = format!(
        "[profiles.remote]\nembedding = {{ provider = 'openai', url = '{}/v1', model = 'small' }}",
        embedder.url
    );
    let server = Server::with(&settings, &[]).await;
    let base = server.create(json!({ "name": "remote", "profile": "remote" })).await;
    let note = |id: &str| json!({ "id": id, "text": format!("Room {id} has a piano.") });
    let failed = base.try_add(["one", "two", "three", "four"].map(note).into()).await;
    assert_eq!(each(&failed, "status"), ["failed"; 4]);
    is_up.store(true, Ordering::Relaxed);

    assert!(base.post("documents/one/retry", json!({})).await.expect(202)["error"].is_null());
    base.add(json!([note("two")])).await;
    base.settle().await;
    assert_eq!(base.post("documents/one/retry", json!({})).await.expect(200)["status"], "ready");
    base.post("documents/five/retry", json!({})).await.expect_problem(404, "document_not_found");
    assert_eq!(base.post("retry", json!({})).await.expect(202)["retried"], 2);
    base.settle().await;
    assert_eq!(base.found(json!({ "query": "piano" })).await.len(), 4);
}

#[tokio::test]
async fn documents_are_found_by_a_part_of_their_title_in_any_case() {
    let server = Server::start().await;
    let base = server.english().await;
    let titles = [
        "Été à PARIS",
        "100% cotton",
        "差旅制度 2026",
        "Re\u{301}sume\u{301}",
        "ΟΔΟΣ Straße",
        "Paris_2",
        "a\0b",
    ];
    let documents = titles
        .iter()
        .zip(0..)
        .map(|(title, id)| json!({ "id": format!("{id}"), "title": title, "text": "Text." }));
    base.add(documents.collect()).await;
    base.upload("Paris.txt", " ").await;
    let list = async |query: &str| {
        server.get(&format!("{}/documents?{query}", base.path)).await.expect(200)
    };
    for (query, ids) in [
        ("title=paris", &["0", "5", "Paris.txt"][..]),
        ("title=paris&status=failed", &["Paris.txt"]),
        ("title=ÉTÉ", &["0"]),
        ("title=%25", &["1"]),
        ("title=_", &["5"]),
        ("title=制度", &["2"]),
        ("title=résumé", &["3"]),
        ("title=οδος STRASSE", &["4"]),
        ("title=london", &[]),
    ] {
        assert_eq!(each(&list(query).await["documents"], "id"), ids, "{query}");
    }
    let first = list("title=paris&limit=2").await;
    let second = list(&format!("title=paris&limit=2&cursor={}", text(&first["next_cursor"]))).await;
    assert_eq!(
        (each(&second["documents"], "id"), &second["next_cursor"]),
        (vec!["Paris.txt"], &Value::Null)
    );
}

#[tokio::test]
async fn deleting_by_filter_takes_every_match_and_nothing_else() {
    let server = Server::start().await;
    let base = server.english().await;
    let documents = (0..130).map(|n| {
        json!({ "id": format!("{n}"), "text": "A piano.", "metadata": { "team": if n == 70 { "b" } else { "a" } } })
    });
    base.add(documents.collect()).await;
    base.upload("all.zip", files::zip(&[("one.txt", b"A harp."), ("two.txt", b"A drum.")])).await;
    server
        .send(Method::PATCH, &base.document_path("all.zip"), json!({ "metadata": { "team": "a" } }))
        .await
        .expect(200);

    base.post("delete", json!({})).await.expect_problem(400, "invalid_request");
    for filter in [json!(null), json!({}), json!({ "type": "and", "filters": [] })] {
        base.post("delete", json!({ "filter": filter }))
            .await
            .expect_problem(400, "invalid_filter");
    }
    assert_eq!(
        base.post("delete", json!({ "filter": team("a") })).await.expect(200)["deleted"],
        132
    );
    let hits = base.search(json!({ "query": "piano harp drum", "rerank": false })).await;
    assert_eq!((each(&hits, "document_id"), &hits[0]["also_in"]), (vec!["70"], &json!([])));
    assert_eq!(base.post("delete", json!({ "filter": team("a") })).await.expect(200)["deleted"], 0);
}
