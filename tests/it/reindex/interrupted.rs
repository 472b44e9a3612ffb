//! A re-index that is cancelled or killed.

use reqwest::Method;
use serde_json::{Value, json};

use super::{nearest, profile_of};
use crate::support::{GatedEmbedder, Server, eventually, text};

async fn with_notes(embedder: &GatedEmbedder, count: usize) -> Server {
    let server = Server::with(&embedder.profile(), &[]).await;
    let notes = (0..count).map(
        |number| json!({ "id": number.to_string(), "text": format!("Note n{number}x is filed.") }),
    );
    server.english().await.add(notes.collect()).await;
    server
}

async fn progress(server: &Server, job: &Value) -> Value {
    server.get(&format!("/api/v1/jobs/{}", text(&job["id"]))).await.expect(200)["progress"].take()
}

#[tokio::test]
async fn a_killed_reindex_goes_on_where_it_was() {
    let embedder = GatedEmbedder::start().await;
    let mut server = with_notes(&embedder, 80).await;
    embedder.hold("n70x");
    let job =
        server.base("english").post("reindex", json!({ "profile": "gated" })).await.expect(202);
    embedder.until_held("n70x").await;
    let midway = progress(&server, &job).await;
    assert_eq!((&midway["done"], &midway["total"]), (&json!(64), &json!(80)));
    assert!(midway["seconds_left"].is_u64());
    server.base("english").post("reindex", json!({})).await.expect_problem(409, "job_under_way");

    server.restart().await;
    assert_eq!(server.ended(&job).await["status"], "succeeded");
    assert_eq!(embedder.calls_with("n3x"), 1);
    assert_eq!(nearest(&server.base("english"), "Note n70x is filed.").await, "70");
}

#[tokio::test]
async fn a_kill_during_the_switch_loses_nothing() {
    let embedder = GatedEmbedder::start().await;
    let mut server = with_notes(&embedder, 8).await;
    let base = server.base("english");
    let mut word = "n7x".to_owned();
    embedder.hold(&word);
    let job = base.post("reindex", json!({ "profile": "gated" })).await.expect(202);
    // Each pass is given one more change behind its back, until the last one holds the queue.
    let mut changed = 7;
    loop {
        embedder.until_held(&word).await;
        if progress(&server, &job).await["step"] == "switching" {
            break;
        }
        changed -= 1;
        word = format!("changed{changed}x");
        embedder.hold(&word);
        base.add_texts(&[(&changed.to_string(), &format!("This was {word}."))]).await;
        embedder.release();
    }
    let late = json!({ "documents": [{ "id": "late", "text": "A kitten sleeps on the sofa." }] });
    base.post("documents", late).await.expect(202);
    base.delete("0").await;
    assert_eq!(nearest(&base, &format!("This was {word}.")).await, changed.to_string());

    server.restart().await;
    assert_eq!(server.ended(&job).await["status"], "succeeded");
    let base = server.base("english");
    base.settle().await;
    assert_eq!(profile_of(&base).await, "gated");
    assert_eq!(nearest(&base, "young feline").await, "late");
    for mode in ["keyword", "vector"] {
        let mut found = base.found(json!({ "query": "note kitten changed4x changed5x changed6x", "mode": mode, "top_k": 20 })).await;
        found.sort();
        assert_eq!(found, ["1", "2", "3", "4", "5", "6", "7", "late"]);
    }
}

#[tokio::test]
async fn a_cancelled_reindex_leaves_the_base_as_it_was() {
    let embedder = GatedEmbedder::start().await;
    let server = with_notes(&embedder, 3).await;
    let base = server.base("english");
    embedder.hold("n1x");
    let job = base.post("reindex", json!({ "profile": "gated" })).await.expect(202);
    embedder.until_held("n1x").await;
    let cancel = format!("/api/v1/jobs/{}/cancel", text(&job["id"]));
    assert_eq!(
        server.send(Method::POST, &cancel, json!({})).await.expect(200)["status"],
        "cancelled"
    );
    embedder.release();

    base.run("reindex", json!({ "chunk_tokens": 64 })).await;
    assert_eq!(server.ended(&job).await["status"], "cancelled");
    assert_eq!(profile_of(&base).await, "english");
    base.run("reindex", json!({ "chunk_tokens": 128 })).await;
    let indexes = server.data().join("indexes");
    eventually("only the live and the previous generation are left", async || {
        indexes.read_dir().unwrap().count() == 2
    })
    .await;
}
