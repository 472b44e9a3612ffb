//! Work that the service keeps dying on, and the memory that a document takes.

use serde_json::{Value, json};

use crate::support::stored::rows;
use crate::support::{GatedEmbedder, Server, list, text};

async fn die_during(word: &str, embedder: &GatedEmbedder, server: &mut Server) {
    embedder.until_held(word).await;
    server.kill();
    embedder.release();
    embedder.hold(word);
    server.restart().await;
}

#[tokio::test]
async fn a_document_in_hand_during_repeated_deaths_fails_and_the_one_beside_it_does_not() {
    let embedder = GatedEmbedder::start().await;
    let mut server = Server::with(&embedder.profile(), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "gated" })).await;
    base.add_texts(&[("deadly", "The first edition.")]).await;
    ["hemlock", "parsley"].iter().for_each(|word| embedder.hold(word));
    let both = json!([{ "id": "deadly", "text": "It is hemlock." }, { "id": "beside", "text": "It is parsley." }]);
    base.post("documents", json!({ "documents": both })).await.expect(202);
    for death in 1..=4 {
        if death <= 2 {
            embedder.until_held("parsley").await;
        }
        if death == 1 {
            embedder.hold("parsley");
        }
        die_during("hemlock", &embedder, &mut server).await;
    }

    let base = server.base("kb");
    base.settle().await;
    let deadly = base.document("deadly").await;
    assert!(
        deadly["error"]["code"] == "crashed"
            && text(&deadly["error"]["message"]).contains("memory"),
        "{deadly}"
    );
    assert_eq!(base.document("beside").await["status"], "ready");
    assert_eq!(base.chunks("deadly").await[0]["text"], "The first edition.");
    server.restart().await;
    assert_eq!(rows(&server, "ingest_jobs").await, 0, "a start does not try it again");
}

#[tokio::test]
async fn a_reindex_in_hand_during_repeated_deaths_fails() {
    let embedder = GatedEmbedder::start().await;
    let mut server = Server::with(&embedder.profile(), &[]).await;
    let base = server.english().await;
    base.add_texts(&[("deadly", "It is hemlock.")]).await;
    embedder.hold("hemlock");
    let job = base.post("reindex", json!({ "profile": "gated" })).await.expect(202);
    for _ in 0..6 {
        die_during("hemlock", &embedder, &mut server).await;
    }
    assert_eq!(server.ended(&job).await["error"]["code"], "crashed");
}

#[tokio::test]
async fn a_long_text_is_stored_in_parts_and_a_parser_needs_little_more_memory_than_its_file() {
    let embedder = crate::support::word_counter().await;
    let limit = [("LOREBASE_LIMITS__PARSE_MEMORY_MB", "48")];
    let server = Server::with(&crate::support::profile(&embedder), &limit).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    let paragraphs = format!("{}zebra", "ab\n\n".repeat(300_000));
    for name in ["tiny.txt", "tiny.md"] {
        let document = base.upload(name, paragraphs.clone()).await;
        assert_eq!(document["status"], "ready", "{document}");
    }
    let hits = base.search(json!({ "query": "zebra", "mode": "keyword" })).await;
    assert_eq!(list(&hits).len() + list(&hits[0]["also_in"]).len(), 2, "{hits}");
    let export = crate::support::download(&server, &format!("{}/export", base.path)).await;
    let first: Value =
        serde_json::from_slice(export.split(|byte| *byte == b'\n').next().unwrap()).unwrap();
    assert!(first["text"] == paragraphs.replace("\n\n", "\n"));
    assert_eq!(rows(&server, "block_parts WHERE LENGTH(blocks) > 500000").await, 0);
}
