//! Tries every route of the OpenAPI description with callers who must not get through.
//!
//! The lists below say what a limited key may call. A new route is on none of them, so it must
//! refuse such a key until someone adds it on purpose.

use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder};
use serde_json::{Map, Value, json};

use super::{Caller, guarded_server, team};
use crate::support::{Server, list, text};

const PUBLIC: &[&str] = &["GET /healthz", "GET /readyz", "GET /sign-in"];
/// They heed no key, and have tests of their own.
const SIGNING_IN: &[&str] =
    &["POST /sessions", "GET /sessions/oidc", "GET /sessions/oidc/callback"];
const FOR_A_WIDGET: &[&str] = &["GET /widget", "POST {base}/ask", "PUT {base}/asked/{id}/feedback"];
/// Routes without a description that are public too, beside the description itself.
const PAGES: &[&str] = &["/", "/docs/"];
/// They name no base, and show only what the key reaches.
const FOR_ANY_KEY: &[&str] = &[
    "GET /me",
    "GET /bases",
    "GET /profiles",
    "GET /chat-models",
    "GET /v1/models",
    "GET /v1/vector_stores",
    "GET /v1/files",
];
/// What a read key may do to its base, beside GET.
const READING: &[&str] = &[
    "POST {base}/search",
    "POST {base}/ask",
    "PUT {base}/asked/{id}/feedback",
    "POST {base}/verify",
    "POST {base}/evaluate",
    "DELETE {base}/conversations/{id}",
    "POST /v1/chat/completions",
    "POST /v1/embeddings",
    "POST /v1/rerank",
    "POST /v1/vector_stores/{base}/search",
    "POST /dify/retrieval",
    "POST /tools/search",
];
const WRITING: &[&str] = &[
    "POST {base}/documents",
    "PATCH {base}/documents/{id}",
    "DELETE {base}/documents/{id}",
    "POST {base}/documents/{id}/retry",
    "PATCH {base}/documents/{id}/chunks/{chunk}",
    "DELETE {base}/corrections/{id}",
    "POST {base}/curated",
    "PUT {base}/curated/{id}",
    "DELETE {base}/curated/{id}",
    "POST {base}/retry",
    "POST {base}/delete",
    "POST {base}/questions",
    "PATCH {base}/questions",
    "DELETE {base}/questions",
    "DELETE {base}/questions/{id}",
    "POST /v1/vector_stores/{base}/files",
    "POST /v1/vector_stores/{base}/files/{id}",
    "DELETE /v1/vector_stores/{base}/files/{id}",
    "POST /v1/vector_stores/{base}/file_batches",
];
/// These files belong to a key and to no base. The tests of OpenAI's routes keep keys from each other's.
const OWN_FILES: &[&str] = &[
    "POST /v1/files",
    "GET /v1/files/{id}",
    "GET /v1/files/{id}/content",
    "DELETE /v1/files/{id}",
];
/// Fields by which a body names a base.
const BASE_FIELDS: &[&str] = &["base", "model", "knowledge_id"];
/// In the ids, titles and texts that the keys under test must never see.
const SECRET: &str = "marzipan";

struct Route {
    method: Method,
    path: String,
    operation: Value,
}

/// What fills a route's parameters.
struct Target<'a> {
    base: &'a str,
    id: &'a str,
    job: &'a str,
}

struct Description(Value);

impl Route {
    fn name(&self) -> String {
        let path = self.path.replace("/api/v1/bases/{base}", "{base}").replace("/api/v1", "");
        format!("{} {path}", self.method)
    }

    fn is_in(&self, names: &[&str]) -> bool {
        names.contains(&self.name().as_str())
    }

    fn is_of_a_job(&self) -> bool {
        self.path.starts_with("/api/v1/jobs/")
    }

    fn is_of_a_base(&self) -> bool {
        self.path.contains("{base}") || self.is_of_a_job() || self.is_in(READING)
    }
}

impl Description {
    async fn of(server: &Server) -> Self {
        Self(server.get("/openapi.json").await.expect(200))
    }

    fn routes(&self) -> Vec<Route> {
        let mut routes = Vec::new();
        for (path, operations) in self.0["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                let method = method.to_uppercase().parse().unwrap();
                routes.push(Route { method, path: path.clone(), operation: operation.clone() });
            }
        }
        assert!(routes.len() > 30, "only {} routes are described", routes.len());
        routes.retain(|route| !route.is_in(SIGNING_IN));
        routes
    }

    /// A request that is well-formed, so that only its key can be the reason for a refusal.
    fn request(&self, server: &Server, route: &Route, target: &Target) -> RequestBuilder {
        let id = if route.is_of_a_job() { target.job } else { target.id };
        let path =
            route.path.replace("{base}", target.base).replace("{id}", id).replace("{name}", "any");
        let path = path.replace("{page}", "1").replace("{figure}", "any");
        let path = path.replace("{chunk}", "1").replace("{member}", "group:any");
        let request = server.request(route.method.clone(), &path);
        let content = &route.operation["requestBody"]["content"];
        match content.get("application/json") {
            Some(json) => request.json(&self.sample(&json["schema"], "", target)),
            None if content.get("multipart/form-data").is_some() => {
                request.multipart(Form::new().text("file", "any"))
            }
            None => request,
        }
    }

    /// The least value that fits the schema of the field `name`.
    fn sample(&self, schema: &Value, name: &str, target: &Target) -> Value {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.sample(self.0.pointer(&reference[1..]).unwrap(), name, target);
        }
        if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) {
            return self.sample(
                list(choices).iter().find(|one| one["type"] != "null").unwrap(),
                name,
                target,
            );
        }
        if let Some(parts) = schema.get("allOf") {
            let parts = list(parts).iter().map(|part| self.sample(part, name, target));
            return Value::Object(
                parts.flat_map(|part| part.as_object().unwrap().clone()).collect(),
            );
        }
        match (name, schema["type"].as_str().or(schema["type"][0].as_str())) {
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            _ if BASE_FIELDS.contains(&name) => json!(target.base),
            ("filter", _) => team("a"),
            ("role", _) => json!("user"),
            (_, Some("object")) => {
                let required = schema["required"].as_array().into_iter().flatten().map(text);
                let base = schema["properties"].get("base").map(|_| "base");
                let fields = required.chain(base).map(|field| {
                    (field.into(), self.sample(&schema["properties"][field], field, target))
                });
                fields.collect::<Map<_, _>>().into()
            }
            (_, Some("array")) => json!([self.sample(&schema["items"], name, target)]),
            (_, Some("integer" | "number")) => json!(1),
            (_, Some("boolean")) => json!(false),
            _ => json!("vault"),
        }
    }

    async fn call(&self, caller: &Caller<'_>, route: &Route, target: &Target<'_>) -> (u16, String) {
        let response = self
            .request(caller.server, route, target)
            .bearer_auth(&caller.key)
            .send()
            .await
            .unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

/// Makes a base with a hidden and an open document, and returns the id of a job in it.
async fn fill(admin: &Caller<'_>, base: &str, readers: Value) -> String {
    admin.create_base(base).await;
    let hidden = format!("The vault opens with the word {SECRET}.");
    let documents = json!([
        { "id": "hidden", "title": SECRET, "text": hidden, "metadata": { "team": "b" }, "readers": readers },
        { "id": SECRET, "text": "The vault is locked.", "metadata": { "team": "b" }, "readers": readers },
        { "id": "open", "text": "The vault is locked.", "metadata": { "team": "a" } },
    ]);
    admin.add(base, documents).await;
    for (question, relevant) in [(SECRET, "hidden"), ("Which word opens the vault?", "open")] {
        admin
            .post(
                &format!("{base}/questions"),
                json!({ "question": question, "relevant": [relevant] }),
            )
            .await
            .expect(200);
    }
    let ask = json!({ "question": "Which word opens the vault?", "conversation_id": "hidden" });
    admin.post(&format!("{base}/ask"), ask).await.expect(200);
    text(&admin.post(&format!("{base}/reindex"), json!({})).await.expect(202)["id"]).into()
}

#[tokio::test]
async fn only_a_short_list_of_routes_answers_without_a_key() {
    let server = guarded_server().await;
    let description = Description::of(&server).await;
    let target = Target { base: "default", id: "any", job: "any" };
    let mut faults = Vec::new();
    for route in description.routes() {
        for key in [None, Some("wrong"), Some("lbk_wrong"), Some("lbp_wrong"), Some("lbs_wrong")] {
            let request = description.request(&server, &route, &target);
            let request = key.into_iter().fold(request, RequestBuilder::bearer_auth);
            let status = request.send().await.unwrap().status();
            if status != if route.is_in(PUBLIC) { 200 } else { 401 } {
                faults.push(format!("{} with {key:?}: {status}", route.name()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    for page in PAGES {
        server.get(page).await.expect(200);
    }
    for method in [Method::GET, Method::POST, Method::DELETE] {
        server.send(method, "/mcp", json!({})).await.expect(401);
    }
}

#[tokio::test]
async fn a_key_for_one_base_reads_no_other_and_stays_within_its_level() {
    let server = guarded_server().await;
    let (admin, description) = (Caller::admin(&server), Description::of(&server).await);
    let (own_job, other_job) =
        (fill(&admin, "own", Value::Null).await, fill(&admin, "classified", Value::Null).await);
    let own = Target { base: "own", id: "hidden", job: &own_job };
    let other = Target { base: "classified", id: "hidden", job: &other_job };
    let mut faults = Vec::new();
    for level in ["read", "write", "admin"] {
        let caller = admin.grant(json!({ "level": level, "bases": ["own"] })).await;
        for route in
            description.routes().iter().filter(|route| !route.is_in(&[PUBLIC, OWN_FILES].concat()))
        {
            let (status, body) = description.call(&caller, route, &other).await;
            let is_open =
                route.is_in(FOR_ANY_KEY) || level == "admin" && route.is_in(&["GET /groups"]);
            let is_safe = match status {
                200 => is_open && !body.contains("classified"),
                403 => !is_open,
                404 => route.is_of_a_job(),
                _ => false,
            };
            if !is_safe {
                faults.push(format!("{level} key, other base, {}: {status} {body}", route.name()));
            }

            let is_allowed = route.is_in(READING) || level == "write" && route.is_in(WRITING);
            if level != "admin" && route.is_of_a_base() && route.method != Method::GET {
                let (status, body) = description.call(&caller, route, &own).await;
                if is_allowed == (status == 403) || status >= 500 {
                    faults
                        .push(format!("{level} key, own base, {}: {status} {body}", route.name()));
                }
            }
        }
    }
    // A key for all bases is still held to its level on the routes that name none.
    let writer = admin.grant(json!({ "level": "write" })).await;
    for route in description.routes().iter().filter(|route| !route.is_of_a_base()) {
        if !route.is_in(&[PUBLIC, FOR_ANY_KEY, OWN_FILES, &["GET /metrics"]].concat()) {
            let (status, body) = description.call(&writer, route, &own).await;
            if status != 403 {
                faults.push(format!("write key for all bases, {}: {status} {body}", route.name()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[tokio::test]
async fn a_publishable_key_opens_no_other_route() {
    let server = guarded_server().await;
    let (admin, description) = (Caller::admin(&server), Description::of(&server).await);
    let origin = "https://intranet.example";
    let rights = json!({ "level": "read", "bases": ["default"], "origins": [origin], "requests_per_minute": 1000 });
    let (widget, target) =
        (admin.grant(rights).await, Target { base: "default", id: "any", job: "any" });
    for route in description.routes().iter().filter(|route| !route.is_in(PUBLIC)) {
        let request = description
            .request(&server, route, &target)
            .bearer_auth(&widget.key)
            .header("origin", origin);
        let status =
            request.header("x-lorebase-visitor", "v".repeat(22)).send().await.unwrap().status();
        assert_eq!(status != 403, route.is_in(FOR_A_WIDGET), "{}: {status}", route.name());
    }
}

#[tokio::test]
async fn no_route_shows_or_changes_what_a_keys_filter_hides() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    let job = fill(&admin, "own", Value::Null).await;
    let member = admin.grant(json!({ "level": "write", "filter": team("a") })).await;
    nothing_hidden_is_found(&admin, &member, &job).await;
}

#[tokio::test]
async fn no_route_shows_a_user_or_changes_what_names_other_readers() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    let job = fill(&admin, "own", json!(["group:hr"])).await;
    admin.wait_for(&job).await;
    admin.add_user("driver", &["staff"]).await;
    admin.admit("own", "group:staff", "write").await;
    admin.patch("own/documents/open", json!({ "supersedes": SECRET })).await.expect(200);
    let curated = json!({ "phrasings": ["vault"], "answer": SECRET, "rests_on": ["hidden"] });
    let curated = admin.post("own/curated", curated).await.expect(201);
    let open = json!({ "phrasings": ["Is it locked?"], "answer": "Yes.", "rests_on": [SECRET], "readers": null });
    admin.post("own/curated", open).await.expect(201);
    let chunk = admin.get("own/documents/hidden/chunks").await.expect(200)["chunks"][0].take();
    let corrected = json!({ "text": format!("{} Quickly.", text(&chunk["text"])) });
    admin
        .patch(&format!("own/documents/hidden/chunks/{}", text(&chunk["id"])), corrected)
        .await
        .expect(200);
    let kept =
        nothing_hidden_is_found(&admin, &Caller::signed_in(&server, "driver").await, &job).await;
    assert!(kept.iter().any(|id| *id == curated["document_id"]));
    assert_eq!(list(&admin.get("own/corrections").await.expect(200)["corrections"]).len(), 1);
}

/// Returns the documents that are left.
async fn nothing_hidden_is_found(
    admin: &Caller<'_>,
    member: &Caller<'_>,
    job: &str,
) -> Vec<String> {
    let (description, target) =
        (Description::of(admin.server).await, Target { base: "own", id: "hidden", job });
    let mut routes = description.routes();
    // What deletes comes last, so that the other routes have something to show.
    routes.sort_by_key(|route| route.name().to_lowercase().contains("delete"));
    routes.retain(|route| !route.is_in(&["DELETE /sessions/current"]));
    let (mut faults, mut shown_to_admin) = (Vec::new(), 0);
    for route in routes {
        if route.method == Method::GET || route.is_in(READING) && route.method == Method::POST {
            shown_to_admin +=
                usize::from(description.call(admin, &route, &target).await.1.contains(SECRET));
        }
        let (status, body) = description.call(member, &route, &target).await;
        // What is no text, such as a page, must seem to be of no document.
        let is_known =
            route.path.contains("/documents/{id}") && !body.contains("document_not_found");
        if body.contains(SECRET) || is_known || status >= 500 {
            faults.push(format!("{}: {status} {body}", route.name()));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(shown_to_admin >= 8, "only {shown_to_admin} routes had anything to hide");
    let left = admin.listed("own/documents").await;
    assert!(left[..2] == ["hidden", SECRET] && !left.contains(&"open".into()), "{left:?}");
    left
}
