//! What a replacement keeps, and what stays right when one fails.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

use crate::support::stored::rows;
use crate::support::{
    Double, Server, download, embedding_double, eventually, files, profile, run, text,
};

const BROKEN: &[u8] = b"%PDF-1.4 and no more";
const HR: (&str, &str) = ("metadata", r#"{"team": "hr"}"#);

#[tokio::test]
async fn a_replacement_keeps_what_was_given_and_drops_what_the_old_file_said() {
    let server = Server::start().await;
    let base = server.english().await;
    let edition = |n: u8| format!("---\nedition: {n}\nonly_{n}: true\n---\nPay is due on day {n}.");
    base.put_file("pay.md", edition(1), &[HR, ("title", "Pay")]).await;
    let is_kept = async |n: u8| {
        let document = base.document("pay.md").await;
        assert_eq!(
            (&document["title"], &document["given_metadata"]),
            (&json!("Pay"), &json!({ "team": "hr" }))
        );
        assert_eq!(
            document["metadata"],
            json!({ "team": "hr", "edition": n, format!("only_{n}"): true })
        );
    };
    base.put_file("pay.md", edition(2), &[]).await;
    is_kept(2).await;
    base.upload("pay.md", edition(3)).await;
    base.upload("pay.md", edition(3)).await;
    is_kept(3).await;
    assert_eq!(base.upload("pay.md", BROKEN).await["status"], "failed");
    std::fs::write(server.folder.path().join("pay.md"), edition(4)).unwrap();
    run(server.command(), &["add", "--base", "english", "--replace", "pay.md"]).await.unwrap();
    is_kept(4).await;

    let posted = base.add(json!([{ "id": "pay.md", "text": "Posted." }])).await;
    assert_eq!(
        (&posted[0]["title"], &posted[0]["metadata"]),
        (&json!("Pay"), &json!({ "team": "hr" }))
    );
    let cleared = base
        .add(json!([{ "id": "pay.md", "text": "Cleared.", "title": "", "metadata": {} }]))
        .await;
    assert_eq!((&cleared[0]["title"], &cleared[0]["metadata"]), (&json!("pay.md"), &json!({})));
}

#[tokio::test]
async fn a_member_keeps_its_own_metadata_until_its_archive_comes_with_new() {
    let server = Server::start().await;
    let base = server.english().await;
    let archive = |names: &[&str]| {
        let words = format!("One of {}.", names.len());
        files::zip(&Vec::from_iter(names.iter().map(|name| (*name, words.as_bytes()))))
    };
    let team = async |name: &str| {
        base.document(&format!("box.zip/{name}")).await["metadata"]["team"].take()
    };
    base.put_file("box.zip", archive(&["a.txt", "b.txt"]), &[("metadata", r#"{"team": "all"}"#)])
        .await;
    base.edit("box.zip/b.txt", json!({ "title": "Pay", "metadata": { "team": "hr" } })).await;
    base.upload("box.zip", archive(&["a.txt", "b.txt", "c.txt"])).await;
    assert_eq!(
        [team("a.txt").await, team("b.txt").await, team("c.txt").await],
        ["all", "hr", "all"]
    );
    base.put_file("box.zip", archive(&["b.txt"]), &[("metadata", r#"{"team": "ops"}"#)]).await;
    assert_eq!(team("b.txt").await, "ops");
    assert_eq!(base.document("box.zip/b.txt").await["title"], "Pay");
    base.put_file("box.zip", files::zip(&[("b.txt", BROKEN)]), &[HR]).await;
    assert_eq!(base.search(json!({ "query": "one" })).await[0]["metadata"]["team"], "hr");
}

#[tokio::test]
async fn a_member_that_was_unlocked_goes_with_its_archive() {
    let server = Server::start().await;
    let (base, locked) = (server.english().await, include_bytes!("../files/locked.pdf"));
    base.upload("box.zip", files::zip(&[("locked.pdf", locked), ("own.txt", b"Oil it.")])).await;
    assert_eq!(base.document("box.zip/locked.pdf").await["error"]["code"], "needs_password");
    for (password, status) in [("wrong", "failed"), ("sesame-4711", "ready")] {
        let member = base.put_file("box.zip/locked.pdf", locked, &[("password", password)]).await;
        assert_eq!((text(&member["status"]), text(&member["archive"])), (status, "box.zip"));
    }
    base.put_file("box.zip/own.txt", "Other bytes make it an upload.", &[]).await;
    base.delete("box.zip").await;
    server.get(&base.document_path("box.zip/locked.pdf")).await.expect(404);
    assert_eq!(base.document("box.zip/own.txt").await["status"], "ready");
}

#[tokio::test]
async fn a_citation_opens_the_version_that_it_quotes() {
    let server = Server::start().await;
    let (base, first) = (server.english().await, "Refunds are paid within 14 days.");
    base.upload("terms.txt", first).await;
    let form = reqwest::multipart::Form::new()
        .text("id", "terms.txt")
        .part("file", reqwest::multipart::Part::bytes(BROKEN).file_name("terms.bin"));
    let failed =
        base.post_form("documents?wait=true", form).await.expect(200)["documents"][0].take();
    assert_eq!((&failed["version"], &failed["answering_version"]), (&json!(2), &json!(1)));
    assert_eq!(base.ask("How long do refunds take?").await["citations"][0]["version"], 1);
    let file = format!("{}/file", base.document_path("terms.txt"));
    for (query, bytes) in
        [("", first.as_bytes()), ("?version=1", first.as_bytes()), ("?version=2", BROKEN)]
    {
        assert_eq!(download(&server, &format!("{file}{query}")).await, bytes);
    }
    assert!(
        server.get(&file).await.headers["content-disposition"]
            .to_str()
            .unwrap()
            .contains("terms.txt")
    );

    base.upload("terms.txt", "Refunds are paid within 30 days.").await;
    assert_eq!(base.search(json!({ "query": "refunds" })).await[0]["version"], 3);
    server.get(&format!("{file}?version=1")).await.expect_problem(404, "document_not_found");
    base.upload("never.bin", BROKEN).await;
    assert_eq!(
        download(&server, &format!("{}/file", base.document_path("never.bin"))).await,
        BROKEN
    );
}

#[tokio::test]
async fn edits_during_a_replacement_that_fails_reach_the_version_that_answers() {
    let gate = Arc::new(tokio::sync::RwLock::new(()));
    let shared = gate.clone();
    let embedder =
        Double::start(move |call| match call.body["input"].to_string().contains("doomed") {
            true => {
                drop(shared.blocking_read());
                StatusCode::BAD_REQUEST.into_response()
            }
            false => Json(embedding_double(call)).into_response(),
        })
        .await;
    let server = Server::with(&profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    let words = "It needs oil every week. ".repeat(30);
    base.add(json!([{ "id": "note", "title": "Bicycle", "text": words }])).await;

    let closed = gate.write().await;
    base.post("documents", json!({ "documents": [{ "id": "note", "text": "It is doomed." }] }))
        .await
        .expect(202);
    base.edit("note", json!({ "title": "Volcano" })).await;
    base.patch(json!({ "chunk_tokens": 64 })).await;
    drop(closed);
    eventually("the queue is empty", async || rows(&server, "ingest_jobs").await == 0).await;
    let note = base.document("note").await;
    assert!(note["status"] == "failed" && note["chunks"].as_u64() > Some(3), "{note}");

    // A sound upload of the same title and text has the vectors that it should have.
    base.add(json!([{ "id": "twin", "title": "Volcano", "text": words }])).await;
    let best = async |id: &str| {
        let filter = json!({ "key": "document_id", "type": "eq", "value": id });
        let search =
            json!({ "query": "volcano", "mode": "vector", "filter": filter, "explain": true });
        base.search(search).await[0]["explain"]["vector"]["score"].as_f64().unwrap()
    };
    assert_eq!(best("note").await, best("twin").await);
}
