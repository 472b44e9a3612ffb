//! A new document answers by its keywords before it has its vectors.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::stored::rows;
use crate::support::{
    Base, Double, Reply, Server, download, each, eventually, profile, rationed_embedder, run, text,
    word_counter,
};

const PLENTY: usize = 10_000;

async fn post(base: &Base<'_>, id: &str, words: &str) {
    base.post("documents", json!({ "documents": [{ "id": id, "text": words }] })).await.expect(202);
}

async fn until_searchable(base: &Base<'_>, id: &str) {
    eventually("it is searchable", async || base.document(id).await["keywords_only"] == true).await;
}

async fn texts(base: &Base<'_>, mode: &str) -> Vec<String> {
    let hits = base.search(json!({ "query": "bird", "mode": mode })).await;
    each(&hits, "text").into_iter().map(String::from).collect()
}

async fn is_sound(base: &Base<'_>) -> bool {
    base.post("check", json!({})).await.expect(200)["ok"] == true
}

#[tokio::test]
async fn a_new_document_answers_at_once_and_gets_its_vectors_also_after_a_kill() {
    let (embedder, permits) = rationed_embedder("Section").await;
    let mut server = Server::with(&profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    base.add_texts(&[("other", "Lunch is at noon.")]).await;
    let sections = (0..300).map(|n| format!("# Section {n}\n\nValve {n} is checked weekly.\n\n"));
    let words: String =
        sections.chain(["# Section Z\n\nThe kestrel nests in May.".into()]).collect();
    base.post_form("documents", Base::form("manual.md", words)).await.expect(202);
    until_searchable(&base, "manual.md").await;
    let chunks = base.chunks("manual.md").await;
    assert_eq!(base.document("manual.md").await["status"], "processing");
    assert_eq!(server.get(&base.path).await.expect(200)["keywords_only"], 1);
    assert!(text(&base.ask("When does the kestrel nest?").await["answer"]).contains("in May"));
    assert!(run(server.command(), &["list", "--base", "kb"]).await.unwrap().contains("searchable"));

    permits.add_permits(15);
    eventually("a slice is stored", async || rows(&server, "vectors").await > 100).await;
    server.restart().await;
    let base = server.base("kb");
    assert_eq!(base.found(json!({ "query": "kestrel" })).await[0], "manual.md");
    assert_eq!(base.found(json!({ "query": "kestrel", "mode": "vector" })).await, ["other"]);
    assert!(is_sound(&base).await);

    permits.add_permits(PLENTY);
    base.settle().await;
    let document = base.document("manual.md").await;
    assert!(document["status"] == "ready" && document["keywords_only"] == false, "{document}");
    assert_eq!(base.chunks("manual.md").await, chunks);
    let nearest = base.search(json!({ "query": "falcon", "mode": "vector" })).await;
    assert_eq!(nearest[0]["text"], "The kestrel nests in May.");
    assert!(is_sound(&base).await);
    let embedded = embedder.embedded();
    assert_eq!(embedded.iter().filter(|text| text.contains("Valve 7 ")).count(), 1);
}

#[tokio::test]
async fn a_replacement_answers_only_once_it_has_its_vectors() {
    let (embedder, permits) = rationed_embedder("heron").await;
    let server = Server::with(&profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    base.add_texts(&[("note", "The bird is a kestrel.")]).await;
    post(&base, "note", "The bird is a heron.").await;
    eventually("it is being embedded", async || embedder.embedded().len() == 2).await;
    for mode in ["keyword", "vector"] {
        assert_eq!(texts(&base, mode).await, ["The bird is a kestrel."]);
    }
    permits.add_permits(PLENTY);
    base.settle().await;
    for mode in ["keyword", "vector"] {
        assert_eq!(texts(&base, mode).await, ["The bird is a heron."]);
    }
}

#[tokio::test]
async fn a_document_without_vectors_survives_a_failed_replacement_a_backup_and_a_rollback() {
    let (embedder, permits) = rationed_embedder("kestrel").await;
    let server = Server::with(&profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    post(&base, "note", "The bird is a kestrel.").await;
    until_searchable(&base, "note").await;
    assert_eq!(base.try_add(json!([{ "id": "note", "text": " " }])).await[0]["status"], "failed");
    assert_eq!(texts(&base, "keyword").await, ["The bird is a kestrel."]);

    let backup = download(&server, "/api/v1/backup?base=kb").await;
    let restore = server.request(Method::POST, "/api/v1/restore?base=kb&as=copy").body(backup);
    Reply::to(restore).await.expect(200);
    base.run("reindex", json!({ "profile": "english" })).await;
    permits.add_permits(PLENTY);
    eventually("the queue is empty", async || rows(&server, "ingest_jobs").await == 0).await;
    base.run("rollback", Value::Null).await;
    for base in [base, server.base("copy")] {
        assert_eq!(texts(&base, "vector").await, ["The bird is a kestrel."], "{}", base.path);
        assert!(is_sound(&base).await);
    }
}

#[tokio::test]
async fn a_document_that_cannot_be_embedded_fails_and_stops_answering() {
    let embedder = Double::start(|_| StatusCode::BAD_REQUEST.into_response()).await;
    let server = Server::with(&profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    let document = base.try_add(json!([{ "id": "note", "text": "The bird is a kestrel." }])).await;
    assert!(document[0]["status"] == "failed" && document[0]["chunks"] == 0, "{document}");
    assert_eq!(texts(&base, "keyword").await, [""; 0]);
}

#[tokio::test]
async fn a_base_that_finds_all_its_vectors_stored_by_a_copy_is_searched_by_them() {
    let embedder = word_counter().await;
    let server = Server::with(&profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    let backup = download(&server, "/api/v1/backup?base=kb").await;
    Reply::to(server.request(Method::POST, "/api/v1/restore?base=kb&as=copy").body(backup))
        .await
        .expect(200);
    for base in [server.base("copy"), base] {
        base.add_texts(&[("note", "The bird is a kestrel.")]).await;
        assert_eq!(texts(&base, "vector").await, ["The bird is a kestrel."], "{}", base.path);
    }
}
