//! The data folder's disk: what deletes leave on it, and what happens when it is full.

use std::io::Write;
use std::path::Path;

use serde_json::json;

use crate::support::{GatedEmbedder, Server, eventually, list};

fn files_in(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file())
}

fn files_with(folder: &Path, word: &str) -> Vec<String> {
    let holds = |entry: &walkdir::DirEntry| {
        std::fs::read(entry.path())
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(word))
    };
    // The vector engine's files are large, sparse, and hold only numbers and hashes.
    let may_hold_text =
        |entry: &walkdir::DirEntry| entry.metadata().is_ok_and(|file| file.len() < 30 << 20);
    files_in(folder)
        .filter(may_hold_text)
        .filter(holds)
        .map(|entry| entry.path().display().to_string())
        .collect()
}

#[tokio::test]
async fn after_clean_up_nothing_of_a_deleted_document_is_left_and_its_space_is_free() {
    let server = Server::start().await;
    let base = server.english().await;
    let notes = (0..60).map(|number| {
        let word = if number % 2 == 0 { "zqxjkvw" } else { "ordinary" };
        json!({ "id": number.to_string(), "title": word, "text": format!("The password of safe {number} is {word}.") })
    });
    base.add(notes.collect()).await;
    base.upload("padded.txt", format!("Once more: zqxjkvw.{}", " ".repeat(3_000_000))).await;
    base.run("reindex", json!({ "chunk_tokens": 64 })).await;
    let asked = json!({ "question": "What is the password of safe 2?", "conversation_id": "c" });
    assert!(
        base.post("ask", asked).await.expect(200)["answer"].as_str().unwrap().contains("zqxjkvw")
    );
    assert!(!files_with(&server.data(), "zqxjkvw").is_empty());

    for id in (0..60).step_by(2).map(|number| number.to_string()).chain(["padded.txt".into()]) {
        base.delete(&id).await;
    }
    base.run("sync", json!({})).await;
    assert_eq!(files_with(&server.data(), "qxjkv"), [""; 0]);
    assert!(server.data().join("catalog.sqlite").metadata().unwrap().len() < 1_500_000);
    assert_eq!(
        list(&base.search(json!({ "query": "password", "top_k": 100, "rerank": false })).await)
            .len(),
        30
    );
}

#[tokio::test]
#[ignore = "needs a small disk of its own; .ci/run provides one"]
async fn a_full_disk_is_named_loses_nothing_and_mends_itself() {
    let disk = tempfile::tempdir_in(crate::support::provided("TEST_SMALL_DISK")).unwrap();
    let embedder = GatedEmbedder::start().await;
    let mut server =
        Server::on_disk(disk.path(), &format!("min_free_mb = 20\n{}", embedder.profile())).await;
    let base = server.create(json!({ "name": "notes", "profile": "gated" })).await;
    base.add_texts(&[("fish", "A trout rises."), ("spare", "A heron waits.")]).await;
    embedder.hold("kestrel");
    base.post("documents", json!({ "documents": [{ "id": "bird", "text": "A kestrel hovers." }] }))
        .await
        .expect(202);
    embedder.until_held("kestrel").await;

    let mut filler = std::fs::File::create(disk.path().join("filler")).unwrap();
    while filler.write_all(&[1; 4096]).is_ok() {}
    embedder.release();
    let refused = base.post("documents", json!({ "documents": [{ "text": "Refused." }] })).await;
    assert!(refused.expect_problem(507, "storage_full").contains("free"));
    assert_eq!(server.get("/readyz").await.expect(200)["status"], "degraded");
    eventually("the job meets the full disk", async || {
        server.log().contains("storage_full") || server.log().contains("is full")
    })
    .await;
    assert_eq!(base.found(json!({ "query": "trout" })).await[0], "fish");

    // Within the reserve, deletes work and uploads do not.
    filler.set_len(filler.metadata().unwrap().len() - 10_000_000).unwrap();
    base.delete("spare").await;
    base.post("documents", json!({ "documents": [{ "text": "Refused." }] }))
        .await
        .expect_problem(507, "storage_full");

    filler.set_len(0).unwrap();
    base.settle().await;
    base.add_texts(&[("cat", "A kitten sleeps.")]).await;
    for _ in 0..2 {
        let mut found =
            server.base("notes").found(json!({ "query": "animals", "mode": "vector" })).await;
        found.sort();
        assert_eq!(found, ["bird", "cat", "fish"]);
        server.restart().await;
    }
}
