//! Several replicas on one PostgreSQL.

mod relay;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::support::{GatedEmbedder, Postgres, Server, each, eventually, list};
use relay::Relay;

async fn replica(database: &str, settings: &str) -> Server {
    let server = Server::with(
        &format!("lease_seconds = 3\n{settings}"),
        &[("LOREBASE_DATABASE_URL", database)],
    )
    .await;
    eventually("the replica is ready", async || server.get("/readyz").await.status == 200).await;
    server
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn replicas_start_together_and_each_sees_what_another_acknowledged() {
    let database = Postgres::database().await;
    let (one, two, three) = tokio::join!(
        replica(&database, ""),
        replica(&database, "role = 'serve'"),
        replica(&database, "role = 'ingest'")
    );
    assert_eq!(list(&two.get("/api/v1/bases").await.expect(200)["bases"]).len(), 1);
    one.english().await;
    let (writers, readers) = ([&one, &two, &three], [&one, &two]);
    for (round, writer) in writers.iter().cycle().take(6).enumerate() {
        let text = format!("The code word is kestrel{round}.");
        writer.base("english").add_texts(&[("word", &text), ("brief", "A heron passes.")]).await;
        writer.base("english").delete("brief").await;
        for reader in readers {
            for mode in ["keyword", "vector"] {
                let hits = reader
                    .base("english")
                    .search(json!({ "query": "code word heron", "mode": mode, "rerank": false }))
                    .await;
                assert_eq!(each(&hits, "text"), [&text]);
            }
        }
    }
    assert!(
        (400..500).contains(
            &three.base("english").post("search", json!({ "query": "word" })).await.status
        )
    );

    two.base("english").run("reindex", json!({ "chunk_tokens": 64 })).await;
    let newcomer = replica(&database, "").await;
    for reader in [&one, &two, &newcomer] {
        assert_eq!(
            reader.base("english").found(json!({ "query": "kestrel5", "rerank": false })).await,
            ["word"]
        );
    }
    let model = json!({ "url": "http://127.0.0.1:1/v1", "model": "m" });
    assert!(one.send(Method::PUT, "/api/v1/chat-models/extra", model).await.status < 300);
    eventually("the other replica knows the model", async || {
        two.get("/api/v1/chat-models").await.expect(200)["chat_models"][0]["name"] == "extra"
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_paused_workers_job_is_taken_over_and_its_late_commit_refused() {
    let (database, embedder) = (Postgres::database().await, GatedEmbedder::start().await);
    let paused = replica(&database, &embedder.profile()).await;
    let base = paused.create(json!({ "name": "notes", "profile": "gated" })).await;
    embedder.hold("kestrel");
    base.post("documents", json!({ "documents": [{ "id": "bird", "text": "A kestrel hovers." }] }))
        .await
        .expect(202);
    embedder.until_held("kestrel").await;
    Server::signal(paused.process.id(), "STOP");

    let other = replica(&database, &embedder.profile()).await;
    other.base("notes").settle().await;
    let chunks = other.base("notes").chunks("bird").await;
    assert_eq!(each(&chunks, "text"), ["A kestrel hovers."]);
    drop(other);
    embedder.release();
    Server::signal(paused.process.id(), "CONT");

    // It works again, and by then has had its turn to commit the first job.
    base.add_texts(&[("fish", "A trout rises.")]).await;
    assert_eq!(base.chunks("bird").await, chunks);
    assert_eq!(base.found(json!({ "query": "kestrel", "mode": "keyword" })).await, ["bird"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_dead_workers_reindex_is_taken_over() {
    let (database, embedder) = (Postgres::database().await, GatedEmbedder::start().await);
    let mut dying = replica(&database, &embedder.profile()).await;
    dying.english().await.add_texts(&[("bird", "A kestrel hovers.")]).await;
    embedder.hold("kestrel");
    let job =
        dying.base("english").post("reindex", json!({ "profile": "gated" })).await.expect(202);
    embedder.until_held("kestrel").await;
    dying.kill();
    let other = replica(&database, &embedder.profile()).await;
    assert_eq!(other.ended(&job).await["status"], "succeeded");
    assert_eq!(
        other.base("english").found(json!({ "query": "falcon", "mode": "vector" })).await,
        ["bird"]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_replica_that_only_serves_takes_no_job_but_one_whose_password_it_has() {
    let database = Postgres::database().await;
    let serving = replica(&database, "role = 'serve'").await;
    let base = serving.english().await;
    base.post("documents", json!({ "documents": [{ "id": "plain", "text": "A trout rises." }] }))
        .await
        .expect(202);
    let locked = Part::bytes(include_bytes!("../../files/locked.pdf")).file_name("locked.pdf");
    let form = Form::new().text("password", "sesame-4711").part("file", locked);
    assert_eq!(
        base.post_form("documents?wait=true", form).await.expect(200)["documents"][0]["status"],
        "ready"
    );
    assert_eq!(base.document("plain").await["status"], "queued");
    let _worker = replica(&database, "role = 'ingest'").await;
    base.settle().await;
    assert_eq!(base.found(json!({ "query": "trout", "mode": "keyword" })).await, ["plain"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn requests_get_503_while_the_database_is_away_and_work_goes_on_afterwards() {
    let (relay, embedder) =
        (Relay::to(&Postgres::database().await).await, GatedEmbedder::start().await);
    let server = replica(&relay.url, &embedder.profile()).await;
    let base = server.create(json!({ "name": "notes", "profile": "gated" })).await;
    embedder.hold("kestrel");
    base.post("documents", json!({ "documents": [{ "id": "bird", "text": "A kestrel hovers." }] }))
        .await
        .expect(202);
    embedder.until_held("kestrel").await;

    relay.set_open(false);
    embedder.release();
    let (search, upload, ready) = tokio::join!(
        base.post("search", json!({ "query": "kestrel" })),
        base.post("documents", json!({ "documents": [{ "text": "Refused." }] })),
        server.get("/readyz"),
    );
    for reply in [search, upload, ready] {
        reply.expect_problem(503, "catalog_unavailable");
    }
    server.get("/healthz").await.expect(200);

    relay.set_open(true);
    eventually("the service is back", async || server.get("/readyz").await.status == 200).await;
    base.settle().await;
    assert_eq!(base.found(json!({ "query": "kestrel refused" })).await, ["bird"]);
}
