//! Every kind of bad input gets a stable code, and harms nothing.

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::support::{Base, Reply, Server, each, files, list};

#[tokio::test]
async fn bad_requests_get_their_codes() {
    let server = Server::start().await;
    let base = server.base("default");
    let comparison = json!({ "key": "k", "type": "eq", "value": 1 });
    let nested = |levels: usize| {
        (1..levels)
            .fold(comparison.clone(), |inner, _| json!({ "type": "and", "filters": [inner] }))
    };
    base.post("search", json!({ "query": "界".repeat(8_000), "top_k": 100, "filter": nested(16) }))
        .await
        .expect(200);
    let document = |field: &str, value| json!({ "documents": [{ "text": "t", field: value }] });
    for (route, body, code) in [
        ("search", json!({ "query": " \n" }), "empty_query"),
        ("ask", json!({ "question": "" }), "empty_query"),
        ("search", json!({ "query": "q", "topk": 3 }), "unknown_field"),
        ("search", json!({}), "invalid_request"),
        ("search", json!(["q"]), "invalid_request"),
        ("search", json!({ "query": "q", "mode": "fuzzy" }), "invalid_request"),
        ("search", json!({ "query": "q", "top_k": 0 }), "invalid_request"),
        ("search", json!({ "query": "q", "top_k": 101 }), "limit_exceeded"),
        ("search", json!({ "query": "界".repeat(8_001) }), "limit_exceeded"),
        ("search", json!({ "query": "q", "filter": nested(17) }), "limit_exceeded"),
        ("search", json!({ "query": "q", "filter": nested(200) }), "limit_exceeded"),
        (
            "search",
            json!({ "query": "q", "filter": { "key": "k", "type": "gt", "value": "soon" } }),
            "invalid_filter",
        ),
        (
            "search",
            json!({ "query": "q", "filter": { "key": "k", "type": "in", "value": 1 } }),
            "invalid_filter",
        ),
        ("documents", json!({ "documents": [] }), "invalid_request"),
        ("documents?wiat=true", document("id", json!("a")), "unknown_field"),
        ("documents", document("id", json!("..")), "invalid_id"),
        ("documents", document("id", json!("a\nb")), "invalid_id"),
        (
            "documents",
            json!({ "documents": [{ "id": "a", "text": "1" }, { "id": "a", "text": "2" }] }),
            "invalid_id",
        ),
        ("documents", document("metadata", json!({ "k": { "nested": 1 } })), "invalid_metadata"),
        ("documents", document("metadata", json!({ "document_id": "x" })), "invalid_metadata"),
    ] {
        base.post(route, body).await.expect_problem(400, code);
    }
    let raw = |body: &'static [u8]| {
        Reply::to(server.request(Method::POST, "/api/v1/bases/default/search").body(body))
    };
    for body in [&b"{\"query\": "[..], b"{\"query\": \"q\"} x", b"{\"query\": \"\xd6\xd0\"}"] {
        raw(body).await.expect_problem(400, "malformed_json");
    }
    let create = |base| server.send(Method::POST, "/api/v1/bases", base);
    create(json!({ "name": "default" })).await.expect_problem(409, "base_exists");
    create(json!({ "name": "../up" })).await.expect_problem(400, "invalid_request");
    assert!(
        create(json!({ "name": "b", "profile": "x" }))
            .await
            .expect_problem(400, "unknown_profile")
            .contains("english")
    );
    server.get("/api/v1/bases/none").await.expect_problem(404, "base_not_found");
    server.get(&base.document_path("none")).await.expect_problem(404, "document_not_found");
    server
        .get("/api/v1/bases/default/documents?cursor=x")
        .await
        .expect_problem(400, "invalid_request");
    server.get("/api/v2").await.expect_problem(404, "route_not_found");
    server.get("/api/v1/bases/default/search").await.expect_problem(405, "method_not_allowed");
    base.post_form("documents", Base::form("a.txt", "text").text("title", "late"))
        .await
        .expect_problem(400, "invalid_request");
    base.post_form("documents", Form::new().text("flie", "text"))
        .await
        .expect_problem(400, "unknown_field");
    assert_eq!(
        server.get("/api/v1/bases/default/documents").await.expect(200)["documents"],
        json!([])
    );
}

#[tokio::test]
async fn a_body_over_the_limit_is_refused_and_nothing_of_it_is_kept() {
    let server = Server::with("limits = { file_mb = 2, request_mb = 5 }", &[]).await;
    let base = server.base("default");
    let part = |name: &str, size| Part::bytes(vec![b'a'; size]).file_name(name.to_owned());
    let one_too_long =
        Form::new().part("file", part("small.txt", 10)).part("file", part("big.txt", 2_000_001));
    assert!(
        base.post_form("documents", one_too_long)
            .await
            .expect_problem(413, "too_large")
            .contains("limits.file_mb")
    );
    let too_many = (0..20)
        .fold(Form::new(), |form, n| form.part("file", part(&format!("{n}.txt"), 1_500_000)));
    assert!(
        base.post_form("documents", too_many)
            .await
            .expect_problem(413, "too_large")
            .contains("limits.request_mb")
    );
    let undeclared = |n: usize| {
        let pieces = futures::stream::iter([std::io::Result::Ok(vec![b'a'; 1_500_000])]);
        Part::stream(reqwest::Body::wrap_stream(pieces)).file_name(format!("{n}.txt"))
    };
    let streamed = (0..5).fold(Form::new(), |form, n| form.part("file", undeclared(n)));
    base.post_form("documents", streamed).await.expect_problem(413, "too_large");
    base.post("documents", json!({ "documents": [{ "text": "a".repeat(3_000_000) }] }))
        .await
        .expect_problem(413, "too_large");
    base.post("search", json!({ "query": "a".repeat(3_000_000) }))
        .await
        .expect_problem(413, "too_large");
    assert_eq!(
        server.get("/api/v1/bases/default/documents").await.expect(200)["documents"],
        json!([])
    );
}

#[tokio::test]
async fn a_bad_file_fails_alone() {
    let server = Server::start().await;
    let base = server.english().await;
    let pdf = files::pdf(&["The pump is serviced every spring.".into()]);
    let noise: Vec<u8> =
        (0..4_000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let files = [
        ("empty.txt", Vec::new()),
        ("cut.pdf", pdf[..60].to_vec()),
        ("noise.txt", noise),
        ("mislabelled.txt", pdf),
    ];
    let form = files.into_iter().fold(Form::new(), |form, (name, bytes)| {
        form.part("file", Part::bytes(bytes).file_name(name))
    });
    let documents =
        base.post_form("documents?wait=true", form).await.expect(200)["documents"].take();
    assert_eq!(each(&documents, "status"), ["failed", "failed", "failed", "ready"]);
    let codes: Vec<_> =
        list(&documents).iter().map(|document| document["error"]["code"].as_str()).collect();
    assert_eq!(codes, [Some("empty"), Some("unreadable"), Some("unsupported_format"), None]);
    assert_eq!(base.search(json!({ "query": "pump" })).await[0]["page"], 1);
}

#[tokio::test]
async fn query_syntax_and_odd_characters_are_plain_text() {
    let server = Server::start().await;
    let base = server.english().await;
    let key = "a.b[0] \"$'";
    base.add(json!([{ "id": "odd \"id\" ?#%", "text": "Pumps\u{0} AND valves.", "metadata": { key: "x\u{0}y" } }])).await;
    for query in [
        "pumps AND (NOT",
        "text:pumps^2 \"",
        "\"\" pumps*",
        "'; DROP TABLE chunks; -- pumps",
        "pumps\u{0}😀",
    ] {
        let filter = json!({ "key": key, "type": "eq", "value": "x\u{0}y" });
        assert_eq!(
            base.found(json!({ "query": query, "mode": "keyword", "filter": filter })).await,
            ["odd \"id\" ?#%"]
        );
    }
    base.search(json!({ "query": "?!" })).await;
    base.delete("odd \"id\" ?#%").await;
}
