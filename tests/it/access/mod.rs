//! Keys, limits on load, metrics and housekeeping.

mod filters;
mod grants;
mod housekeeping;
mod keys;
mod load;
mod metrics;
mod walk;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{Reply, Server, each, list, text};

const ADMIN_KEY: &str = "the-administrators-key";

async fn guarded_server() -> Server {
    Server::with("", &[("LOREBASE_API_KEY", ADMIN_KEY)]).await
}

/// A filter that passes the documents of one team.
fn team(name: &str) -> Value {
    json!({ "key": "team", "type": "eq", "value": name })
}

/// Calls with one key. A path that does not start with `/` is a route under `/api/v1/bases/`.
struct Caller<'a> {
    server: &'a Server,
    key: String,
}

impl<'a> Caller<'a> {
    fn admin(server: &'a Server) -> Self {
        Self { server, key: ADMIN_KEY.into() }
    }

    /// The holder of a new key.
    async fn grant(&self, mut rights: Value) -> Self {
        rights["name"] = json!("a test");
        let created = self.post("/api/v1/keys", rights).await.expect(201);
        Self { server: self.server, key: text(&created["key"]).into() }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let prefix = if path.starts_with('/') { "" } else { "/api/v1/bases/" };
        self.server.request(method, &format!("{prefix}{path}")).bearer_auth(&self.key)
    }

    async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    async fn create_base(&self, name: &str) {
        self.post("/api/v1/bases", json!({ "name": name, "profile": "english" })).await.expect(201);
    }

    async fn try_add(&self, base: &str, documents: Value) -> Reply {
        self.post(&format!("{base}/documents?wait=true"), json!({ "documents": documents })).await
    }

    async fn add(&self, base: &str, documents: Value) {
        let added = self.try_add(base, documents).await.expect(200);
        assert!(list(&added["documents"]).iter().all(|one| one["status"] == "ready"), "{added}");
    }

    /// The ids on a page of documents.
    async fn listed(&self, path: &str) -> Vec<String> {
        let page = self.get(path).await.expect(200);
        each(&page["documents"], "id").into_iter().map(String::from).collect()
    }
}
