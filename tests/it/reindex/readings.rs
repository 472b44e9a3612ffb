//! What a re-index that parses the files again does to the stored text, and to the way back.

use super::*;
use crate::support::stored::{catalog, rows};
use crate::support::{download, eventually};

const OLD: &str = "The pump needs grease.";
const NEW: &str = "The pump needs oil.";

/// A base whose file says `NEW`, and was read by an earlier release as `OLD` with another title.
async fn with_an_old_reading(embedder: &GatedEmbedder) -> Server {
    let server = Server::with(&embedder.profile(), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "gated" })).await;
    base.upload("pump.md", format!("---\ntitle: Old\nedition: 1\n---\n{OLD}")).await;
    let file = format!("---\ntitle: New\nedition: 2\n---\n{NEW}   ");
    let update = sqlx::query("UPDATE file_parts SET bytes = $1").bind(file.into_bytes());
    update.execute(&mut catalog(&server).await).await.unwrap();
    server
}

/// The title, edition and text by every route, also after the text is cut again.
async fn assert_reads(
    base: &Base<'_>,
    (title, edition, words): (&str, u8, &str),
    chunk_tokens: u32,
) {
    for _ in 0..2 {
        let export = download(base.server, &format!("{}/export", base.path)).await;
        let export: Value = serde_json::from_slice(&export).unwrap();
        let filter = json!({ "key": "edition", "type": "eq", "value": edition });
        for mode in ["keyword", "vector"] {
            let hit =
                &base.search(json!({ "query": "pump", "mode": mode, "filter": filter })).await[0];
            for found in [&export, hit] {
                assert_eq!((text(&found["title"]), text(&found["text"])), (title, words));
                assert_eq!(found["metadata"]["edition"], edition);
            }
        }
        base.patch(json!({ "chunk_tokens": chunk_tokens })).await;
        base.settle().await;
    }
}

const AS_BEFORE: (&str, u8, &str) = ("Old", 1, OLD);
const AS_NOW: (&str, u8, &str) = ("New", 2, NEW);

#[tokio::test]
async fn a_new_reading_comes_with_the_switch_and_goes_with_a_rollback() {
    let embedder = GatedEmbedder::start().await;
    let server = with_an_old_reading(&embedder).await;
    let base = server.base("kb");
    base.run("reindex", json!({ "extract": true })).await;
    assert_reads(&base, AS_NOW, 100).await;
    base.run("rollback", json!({})).await;
    assert_reads(&base, AS_BEFORE, 101).await;
    base.run("rollback", json!({})).await;
    assert_reads(&base, AS_NOW, 102).await;

    base.run("reindex", json!({ "chunk_tokens": 64 })).await;
    eventually("the old reading is gone", async || rows(&server, "block_parts").await == 1).await;
    assert_reads(&base, AS_NOW, 103).await;
}

#[tokio::test]
async fn a_reindex_that_is_cancelled_or_rejected_leaves_the_stored_text_alone() {
    let embedder = GatedEmbedder::start().await;
    let server = with_an_old_reading(&embedder).await;
    let base = server.base("kb");
    embedder.hold("oil");
    let job = base.post("reindex", json!({ "extract": true })).await.expect(202);
    embedder.until_held("oil").await;
    let cancel = format!("/api/v1/jobs/{}/cancel", text(&job["id"]));
    server.send(Method::POST, &cancel, Value::Null).await.expect(200);
    embedder.release();
    assert_reads(&base, AS_BEFORE, 100).await;

    base.add_texts(&[("rival", "The pump of the old truck needs grease every second day.")]).await;
    base.post("questions", json!({ "question": OLD, "relevant": ["pump.md"] })).await.expect(200);
    let job =
        server.ended(&base.post("reindex", json!({ "extract": true })).await.expect(202)).await;
    assert_eq!(job["error"]["code"], "needs_force", "{job}");
    base.delete("rival").await;
    base.run("reindex", json!({})).await;
    assert_reads(&base, AS_BEFORE, 101).await;
    eventually("the new readings are gone", async || rows(&server, "block_parts").await == 1).await;
}

#[tokio::test]
async fn a_reindex_that_changes_nothing_keeps_the_way_back() {
    let server = Server::start().await;
    let base = server.english().await;
    base.upload("pump-manual.pdf", files::sample("pump-manual.pdf")).await;
    let before = base.chunks("pump-manual.pdf").await;
    base.run("reindex", json!({ "chunk_tokens": 32 })).await;
    for request in
        [json!({}), json!({ "chunk_tokens": 32, "force": true }), json!({ "extract": true })]
    {
        base.run("reindex", request).await;
    }
    base.run("rollback", json!({})).await;
    assert_eq!(base.chunks("pump-manual.pdf").await, before);
}
