//! A Qdrant server of the test's own, which is killed, paused, emptied and locked with a key.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::Fixture;
use crate::support::{Running, Server, each, eventually, provided, text};

const KEY: &str = "open sesame";

struct Qdrant {
    folder: TempDir,
    /// For REST and for gRPC.
    ports: [u16; 2],
    process: Option<Running>,
}

impl Qdrant {
    fn stopped() -> Self {
        let listeners = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port());
        Self { folder: TempDir::new().unwrap(), ports, process: None }
    }

    fn settings(&self, key: &str) -> String {
        format!("qdrant_url = 'http://127.0.0.1:{}'\nqdrant_api_key = '{key}'", self.ports[1])
    }

    fn start(&mut self) {
        let mut command = Command::new(provided("TEST_QDRANT"));
        command
            .current_dir(self.folder.path())
            .env("QDRANT__TELEMETRY_DISABLED", "true")
            .env("QDRANT__SERVICE__HOST", "127.0.0.1")
            .env("QDRANT__SERVICE__HTTP_PORT", self.ports[0].to_string())
            .env("QDRANT__SERVICE__GRPC_PORT", self.ports[1].to_string())
            .env("QDRANT__SERVICE__API_KEY", KEY);
        self.process = Some(Running(command.stdout(Stdio::null()).spawn().unwrap()));
    }

    fn signal(&self, name: &str) {
        Server::signal(self.process.as_ref().unwrap().0.id(), name);
    }
}

async fn until_readiness(fixture: &Fixture, status: &str) -> Value {
    let mut readiness = Value::Null;
    eventually(&format!("the service is {status}"), async || {
        readiness = fixture.server.get("/readyz").await.expect(200);
        readiness["status"] == status
    })
    .await;
    readiness
}

async fn assert_keywords_answer(fixture: &Fixture, query: &str, wanted: &[&str]) {
    let reply = fixture.notes().post("search", json!({ "query": query })).await.expect(200);
    assert_eq!(each(&reply["results"], "document_id"), wanted);
    assert_eq!(reply["degraded"], json!(["vector"]));
    assert!(text(&reply["degraded_reasons"]["vector"]).contains("Qdrant"), "{reply}");
}

/// Without a search or a check, which would ask for it.
async fn until_it_holds(qdrant: &Qdrant, chunks: u64) {
    let url = format!("http://127.0.0.1:{}", qdrant.ports[1]);
    let client = qdrant_client::Qdrant::from_url(&url)
        .api_key(KEY)
        .skip_compatibility_check()
        .build()
        .unwrap();
    eventually("Qdrant has caught up", async || {
        let Ok(listed) = client.list_collections().await else { return false };
        let Some(collection) = listed.collections.first() else { return false };
        let count = qdrant_client::qdrant::CountPointsBuilder::new(&collection.name).exact(true);
        // One point holds the position in the log.
        client.count(count).await.is_ok_and(|reply| reply.result.unwrap().count == chunks + 1)
    })
    .await;
}

#[tokio::test]
#[ignore = "needs the Qdrant program at TEST_QDRANT"]
async fn the_service_works_without_qdrant_and_catches_up_also_when_it_comes_back_empty() {
    let mut qdrant = Qdrant::stopped();
    let fixture = Fixture::start(&qdrant.settings(KEY)).await;
    fixture.add_animals().await;
    assert_keywords_answer(&fixture, "trout", &["fish"]).await;
    let by_vector = json!({ "query": "trout", "mode": "vector" });
    fixture.notes().post("search", by_vector).await.expect_problem(503, "index_unavailable");
    assert!(text(&until_readiness(&fixture, "degraded").await["problems"][0]).contains("Qdrant"));
    assert_eq!(fixture.check(true).await["vector"]["state"], "unavailable");
    qdrant.start();
    until_it_holds(&qdrant, 3).await;

    qdrant.process = None;
    fixture.notes().delete("fish").await;
    fixture.notes().add_texts(&[("dog", "puppy barks"), ("cow", "calf grazes")]).await;
    assert_keywords_answer(&fixture, "trout puppy", &["dog"]).await;
    for is_empty in [false, true] {
        qdrant.process = None;
        let embedded = fixture.embedder.calls().len();
        if is_empty {
            qdrant.folder = TempDir::new().unwrap();
        }
        qdrant.start();
        until_it_holds(&qdrant, 4).await;
        assert_eq!(fixture.embedder.calls().len(), embedded);
        until_readiness(&fixture, "ready").await;
        fixture.assert_sound(4).await;
        assert_eq!(fixture.nearest("puppy barks").await[0], "dog");
    }
}

#[tokio::test]
#[ignore = "needs the Qdrant program at TEST_QDRANT"]
async fn a_qdrant_that_hangs_holds_up_neither_uploads_nor_searches() {
    let mut qdrant = Qdrant::stopped();
    qdrant.start();
    let fixture = Fixture::start(&qdrant.settings(KEY)).await;
    fixture.add_animals().await;
    until_it_holds(&qdrant, 3).await;
    qdrant.signal("STOP");
    fixture.notes().add_texts(&[("dog", "puppy barks")]).await;
    assert_keywords_answer(&fixture, "puppy", &["dog"]).await;
    qdrant.signal("CONT");
    until_it_holds(&qdrant, 4).await;
}

#[tokio::test]
#[ignore = "needs the Qdrant program at TEST_QDRANT"]
async fn a_wrong_key_is_named_and_never_logged() {
    let mut qdrant = Qdrant::stopped();
    qdrant.start();
    let fixture = Fixture::start(&qdrant.settings("open barley")).await;
    eventually("the key is refused", async || {
        let readiness = fixture.server.get("/readyz").await.expect(200);
        readiness["problems"].to_string().contains("`qdrant_api_key`")
    })
    .await;
    assert!(!fixture.server.log().contains("barley"));
}
