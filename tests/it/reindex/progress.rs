//! How far a re-index says that it has come.

use serde_json::json;

use crate::support::{GatedEmbedder, Server, eventually, text};

#[tokio::test]
async fn progress_moves_within_one_long_document() {
    let embedder = GatedEmbedder::start().await;
    let server = Server::with(&embedder.profile(), &[]).await;
    let base =
        server.create(json!({ "name": "long", "profile": "gated", "chunk_tokens": 32 })).await;
    let steps: String =
        (0..3_000).map(|number| format!("Step {number} is done with care. ")).collect();
    base.add_texts(&[("manual", &format!("{steps}Finally rest."))]).await;
    embedder.hold("Finally");
    let job = base.post("reindex", json!({ "chunk_tokens": 48 })).await.expect(202);
    embedder.until_held("Finally").await;
    eventually("some of it is done", async || {
        let job = server.get(&format!("/api/v1/jobs/{}", text(&job["id"]))).await.expect(200);
        job["progress"]["done"].as_u64() > Some(0)
    })
    .await;
    embedder.release();
    assert_eq!(server.ended(&job).await["status"], "succeeded");
}
