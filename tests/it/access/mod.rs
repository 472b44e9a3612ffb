//! Users, keys, readers, limits on load, metrics and housekeeping.

mod audit;
mod filters;
mod grants;
mod housekeeping;
mod keys;
mod load;
mod metrics;
mod readers;
mod users;
mod walk;
mod widget;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{Reply, Server, each, eventually, list, text};

const ADMIN_KEY: &str = "the-administrators-key";
const PASSWORD: &str = "a long enough password";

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

    async fn signed_in(server: &'a Server, name: &str) -> Self {
        let session = server.send(
            Method::POST,
            "/api/v1/sessions",
            json!({ "name": name, "password": PASSWORD }),
        );
        Self { server, key: text(&session.await.expect(201)["token"]).into() }
    }

    async fn add_user(&self, name: &str, groups: &[&str]) {
        self.post("/api/v1/users", json!({ "name": name, "password": PASSWORD, "groups": groups }))
            .await
            .expect(201);
    }

    async fn admit(&self, base: &str, member: &str, level: &str) {
        self.put(&format!("{base}/members/{member}"), json!({ "level": level })).await.expect(200);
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

    async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    async fn download(&self, path: &str) -> Vec<u8> {
        let response = self.request(Method::GET, path).send().await.unwrap();
        response.error_for_status().unwrap().bytes().await.unwrap().into()
    }

    /// Starts a job, and waits until it has succeeded.
    async fn run(&self, path: &str, body: Value) -> Value {
        let job = self.wait_for(text(&self.post(path, body).await.expect(202)["id"])).await;
        assert_eq!(job["status"], "succeeded", "{job}");
        job
    }

    async fn wait_for(&self, id: &str) -> Value {
        let mut job = Value::Null;
        eventually("the job ends", async || {
            job = self.get(&format!("/api/v1/jobs/{id}")).await.expect(200);
            !["queued", "running"].contains(&text(&job["status"]))
        })
        .await;
        job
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
