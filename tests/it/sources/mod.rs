//! Sources of every type, the schedule and their commands.

mod command;
mod confluence;
mod contract;
mod credentials;
mod drives;
mod feishu;
mod folders;
mod git;
mod mail;
mod ownership;
mod schedule;
mod shelf;
mod sites;
mod storage;
mod web;
mod wire;

use std::path::PathBuf;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Base, GatedEmbedder, Reply, Server, each, list, text};

/// A service whose base `kb` follows the folder `docs`, beneath its only root.
struct Followed {
    server: Server,
    embedder: GatedEmbedder,
    root: TempDir,
}

impl Followed {
    async fn start() -> Self {
        Self::with(&[]).await
    }

    async fn with(environment: &[(&str, &str)]) -> Self {
        let (root, embedder) = (TempDir::new().unwrap(), GatedEmbedder::start().await);
        let sources = format!("[sources]\nroots = [{:?}]\nsettle_seconds = 0\n", root.path());
        let server = Server::with(&(sources + &embedder.profile()), environment).await;
        server.create(json!({ "name": "kb", "profile": "gated" })).await;
        let followed = Self { server, embedder, root };
        std::fs::create_dir(followed.path("")).unwrap();
        followed.follow(json!({})).await;
        followed
    }

    /// Also follows `spec` as `far`, on these hosts.
    async fn reaching(hosts: &[&str], spec: Value) -> Self {
        let followed = Self::with(&[(ALLOWED, &hosts.join(","))]).await;
        put(&followed.base(), "sources/far", spec).await.expect(200);
        followed
    }

    fn base(&self) -> Base<'_> {
        self.server.base("kb")
    }

    async fn follow(&self, mut spec: Value) -> Value {
        (spec["type"], spec["path"]) = (json!("folder"), json!(self.path("")));
        put(&self.base(), "sources/docs", spec).await.expect(200)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("docs").join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// Each file tells of its own name.
    fn write_notes(&self, names: &[&str]) {
        names.iter().for_each(|name| self.write(name, format!("This is the note called {name}.")));
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name)).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }
}

async fn put(base: &Base<'_>, route: &str, body: Value) -> Reply {
    base.server.send(Method::PUT, &format!("{}/{route}", base.path), body).await
}

async fn get(base: &Base<'_>, route: &str) -> Value {
    base.server.get(&format!("{}/{route}", base.path)).await.expect(200)
}

async fn delete(base: &Base<'_>, route: &str) -> Reply {
    Reply::to(base.server.request(Method::DELETE, &format!("{}/{route}", base.path))).await
}

/// What a sync that succeeds did.
async fn sync(base: &Base<'_>) -> Vec<String> {
    outcomes(&base.run("sync", json!({})).await)
}

/// The error's message.
async fn failing_sync(base: &Base<'_>, request: Value, code: &str) -> String {
    let job = base.server.ended(&base.post("sync", request).await.expect(202)).await;
    assert_eq!((&job["status"], &job["error"]["code"]), (&json!("failed"), &json!(code)), "{job}");
    assert_eq!(job["result"]["removed"], 0);
    text(&job["error"]["message"]).into()
}

/// `OUTCOME ID` or `OUTCOME ID CODE`, sorted. Checks the counts against the list.
fn outcomes(job: &Value) -> Vec<String> {
    let entries = list(&job["result"]["documents"]);
    for outcome in ["added", "changed", "removed", "skipped", "failed"] {
        let listed = entries.iter().filter(|entry| entry["outcome"] == outcome).count();
        assert_eq!(job["result"][outcome], listed, "{job}");
    }
    let line = |entry: &Value| {
        let words = [&entry["outcome"], &entry["id"], &entry["reason"]["code"]];
        words.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    };
    let mut lines: Vec<_> = entries.iter().map(line).collect();
    lines.sort();
    lines
}

async fn ids(base: &Base<'_>) -> Vec<String> {
    let page = get(base, "documents?limit=1000").await;
    let mut ids: Vec<_> = each(&page["documents"], "id").into_iter().map(String::from).collect();
    ids.sort();
    ids
}

async fn holding(base: &Base<'_>, word: &str) -> Vec<String> {
    base.found(json!({ "query": word, "mode": "keyword", "rerank": false })).await
}

/// The document's `readers`, with `null` for all members.
async fn readers(base: &Base<'_>, id: &str) -> Value {
    base.document(id).await["readers"].take()
}

const ALLOWED: &str = "LOREBASE_SOURCES__ALLOWED_HOSTS";
/// The password, key or token of every server here.
const SECRET: &str = "sesame-9f3c71";
const NOTHING: [&str; 0] = [];
