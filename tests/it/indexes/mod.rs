//! The indexes: checks, repairs and purges, in this process and on a Qdrant server.

mod contract;
mod files;
mod qdrant_server;
mod qdrant_server_outages;
mod qdrant_server_replicas;

use std::path::PathBuf;

use axum::Json;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::{Base, Double, Server, list, text};

const DIMENSION: usize = 64;

/// A service with a base `notes`, whose embedding model is a double that counts words.
struct Fixture {
    server: Server,
    embedder: Double,
}

impl Fixture {
    async fn start(settings: &str) -> Self {
        let fixture = Self::without_base(settings, &[]).await;
        fixture.server.create(json!({ "name": "notes", "profile": "words" })).await;
        fixture
    }

    async fn without_base(settings: &str, environment: &[(&str, &str)]) -> Self {
        let embedder = Double::start(|call| {
            let vectors: Vec<_> =
                list(&call.body["input"]).iter().map(|input| count_words(text(input))).collect();
            Json(json!({ "embeddings": vectors })).into_response()
        })
        .await;
        let profile = format!(
            "profiles.words.embedding = {{ provider = 'ollama', url = '{}', model = 'words' }}",
            embedder.url
        );
        Self {
            server: Server::with(&format!("{profile}\n{settings}"), environment).await,
            embedder,
        }
    }

    fn notes(&self) -> Base<'_> {
        self.server.base("notes")
    }

    async fn add_animals(&self) {
        let notes = [
            ("bird", "kestrel hovers", 1),
            ("fish", "trout rises", 2),
            ("cat", "kitten sleeps", 3),
        ];
        let notes = notes.map(
            |(id, text, shelf)| json!({ "id": id, "text": text, "metadata": { "shelf": shelf } }),
        );
        self.notes().add(json!(notes)).await;
    }

    /// The documents that a search by vector finds, best first.
    async fn nearest(&self, query: &str) -> Vec<String> {
        self.notes().found(json!({ "query": query, "mode": "vector" })).await
    }

    async fn check(&self, repair: bool) -> Value {
        self.notes().post("check", json!({ "repair": repair })).await.expect(200)
    }

    async fn assert_sound(&self, chunks: usize) {
        let sound = json!({ "state": "sound", "repaired": false });
        assert_eq!(
            self.check(false).await,
            json!({ "base": "notes", "ok": true, "chunks": chunks, "keyword": sound, "vector": sound })
        );
    }

    /// The folder of the only generation that has one.
    fn generation(&self) -> PathBuf {
        let mut folders = std::fs::read_dir(self.server.data().join("indexes")).unwrap();
        folders.next().unwrap().unwrap().path()
    }
}

fn count_words(text: &str) -> Vec<f32> {
    let mut counts = vec![0.01; DIMENSION];
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        counts[usize::from(blake3::hash(word.as_bytes()).as_bytes()[0]) % DIMENSION] += 1.0;
    }
    counts
}

fn on_qdrant_server() -> String {
    format!("qdrant_url = '{}'\n", crate::support::provided("TEST_QDRANT_URL"))
}
