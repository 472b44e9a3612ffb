//! Bases that are busy, large or many.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sqlx::{Connection, Executor};

use crate::support::stored::{catalog, rows};
use crate::support::{
    Base, Postgres, Server, eventually, list, profile, rationed_embedder, word_counter,
};

fn notes(count: usize) -> Value {
    let note = |n| json!({ "id": format!("n{n}"), "text": format!("Bulk note {n}. ").repeat(20) });
    (0..count).map(note).collect()
}

async fn count(base: &Base<'_>, status: &str) -> u64 {
    base.server.get(&base.path).await.expect(200)["documents"][status].as_u64().unwrap()
}

#[tokio::test]
async fn a_bulk_load_is_read_ahead_and_passed_by_other_bases_and_by_small_uploads() {
    let (embedder, permits) = rationed_embedder("Bulk").await;
    let server = Server::with(&profile(&embedder), &[]).await;
    let bulk = server.create(json!({ "name": "bulk", "profile": "own" })).await;
    bulk.post("documents", json!({ "documents": notes(600) })).await.expect(202);
    eventually("all are searchable", async || {
        server.get(&bulk.path).await.expect(200)["keywords_only"] == 600
    })
    .await;
    server.english().await.add_texts(&[("line", "Lunch is at noon.")]).await;
    assert_eq!(count(&bulk, "ready").await, 0);

    let small = json!({ "documents": [{ "id": "line", "text": "Lunch is at noon." }] });
    bulk.post("documents", small).await.expect(202);
    let mut allowed = 0;
    eventually("the small upload is ready", async || {
        let line = bulk.document("line").await;
        if line["keywords_only"] == true && count(&bulk, "ready").await >= allowed {
            permits.add_permits(20);
            allowed += 20;
        }
        line["status"] == "ready"
    })
    .await;
    assert!(allowed < 400, "{allowed} went first");
}

#[tokio::test]
async fn another_chunking_and_a_deletion_that_a_kill_cut_off_are_finished() {
    let embedder = word_counter().await;
    let mut server = Server::with(&profile(&embedder), &[]).await;
    for name in ["cut", "gone"] {
        server.create(json!({ "name": name, "profile": "own" })).await.add(notes(300)).await;
    }
    let chunks = async |server: &Server| {
        server.get("/api/v1/bases/cut").await.expect(200)["chunks"].as_u64().unwrap()
    };
    let before = chunks(&server).await;
    server.base("cut").patch(json!({ "chunk_tokens": 32 })).await;
    server.base("cut").settle().await;
    assert!(chunks(&server).await >= before + 300);

    server.kill();
    let first_commits = "UPDATE generations SET chunk_tokens = 256;
        UPDATE bases SET rechunk_below = 1000000 WHERE name = 'cut';
        UPDATE generations SET state = 'retired' WHERE base_id IN (SELECT id FROM bases WHERE name = 'gone');
        UPDATE bases SET name = '.deleted/' || id WHERE name = 'gone';";
    catalog(&server).await.execute(first_commits).await.unwrap();
    server.restart().await;
    assert_eq!(list(&server.get("/api/v1/bases").await.expect(200)["bases"]).len(), 2);
    eventually("both are done", async || {
        chunks(&server).await == before && rows(&server, "bases").await == 2
    })
    .await;
    assert_eq!(rows(&server, "documents").await, 300);
    assert_eq!(rows(&server, "chunks").await as u64, before);
}

#[tokio::test]
async fn only_the_bases_that_were_used_last_keep_their_indexes_open() {
    let embedder = word_counter().await;
    let server = Server::with(&format!("limits.open_bases = 3\n{}", profile(&embedder)), &[]).await;
    let names = || (0..12).map(|n| format!("base{n}"));
    for name in names() {
        let base = server.create(json!({ "name": name, "profile": "own" })).await;
        base.add_texts(&[(&name, "A kestrel hovers."), ("spare", "A kestrel dives.")]).await;
        base.delete("spare").await;
    }
    let open = || {
        let maps = std::fs::read_to_string(format!("/proc/{}/maps", server.process.id())).unwrap();
        let generation = |line: &str| Some(line.split_once("/indexes/")?.1.get(..36)?.to_owned());
        maps.lines().filter_map(generation).collect::<BTreeSet<_>>().len()
    };
    eventually("each answers, and few are open", async || {
        for name in names() {
            for mode in ["keyword", "vector"] {
                let found =
                    server.base(&name).found(json!({ "query": "kestrel", "mode": mode })).await;
                assert_eq!(found, [name.as_str()]);
            }
        }
        (1..=3).contains(&open())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn on_postgres_a_base_is_written_while_a_write_to_another_is_under_way() {
    let server = Server::with("", &[("LOREBASE_DATABASE_URL", &Postgres::database().await)]).await;
    let (slow, other) = (server.base("default"), server.english().await);
    let mut connection = catalog(&server).await;
    let mut obstacle = connection.begin().await.unwrap();
    (&mut *obstacle)
        .execute("SELECT id FROM bases WHERE name = 'default' FOR UPDATE")
        .await
        .unwrap();
    let beside = async {
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually("the edit is under way", async || rows(&server, waiting).await > 0).await;
        other.add_texts(&[("line", "Lunch is at noon.")]).await;
        other.delete("line").await;
        obstacle.rollback().await.unwrap();
    };
    let (edited, ()) = tokio::join!(slow.patch(json!({ "strict": true })), beside);
    assert_eq!(edited["strict"], true);
}
