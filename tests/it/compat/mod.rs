//! The protocols of other programs.

mod browsers;
mod chat;
mod dify;
mod files;
mod real_clients;

use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use crate::cli::run;
use crate::support::{Double, Reply, Server, completion, each, files::sample, list};

/// An event of a chat server's stream.
fn delta(text: &str) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "delta": { "content": text } }] }))
}

/// The text that a streamed chat completion sent, and its chunks.
async fn stream_completion(server: &Server, mut request: Value) -> (String, Vec<Value>) {
    request["stream"] = json!(true);
    let response = server.request(Method::POST, "/v1/chat/completions").json(&request).send();
    let stream = response.await.unwrap().text().await.unwrap();
    let data: Vec<_> = stream.lines().filter_map(|line| line.strip_prefix("data: ")).collect();
    let [chunks @ .., "[DONE]"] = &data[..] else { panic!("{stream}") };
    let chunks: Vec<Value> =
        chunks.iter().map(|chunk| serde_json::from_str(chunk).unwrap()).collect();
    let text = chunks.iter().filter_map(|chunk| chunk["choices"][0]["delta"]["content"].as_str());
    (text.collect(), chunks)
}

fn mcp_call(tool: &str, arguments: Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params })
}

fn mcp_request(server: &Server, call: &Value) -> reqwest::RequestBuilder {
    let request = server.request(Method::POST, "/mcp");
    request.header("accept", "application/json, text/event-stream").json(call)
}

#[tokio::test]
async fn every_front_end_gives_the_same_sources() {
    let chat = Double::start(|call| {
        let said = "The filter should be replaced every six months [1].";
        if call.body["stream"] != true {
            return completion(said);
        }
        (delta(said) + "data: [DONE]\n\n").into_response()
    })
    .await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let (base, question) = (server.base("english"), "How often should the filter be replaced?");
    base.upload("pump.pdf", sample("pump-manual.pdf")).await;
    base.add_texts(&[("kettle", "Replace the kettle's filter once a year.")]).await;
    let post = async |path, body| server.send(Method::POST, path, body).await.expect(200);
    let mcp = async |tool, arguments| {
        let reply = Reply::to(mcp_request(&server, &mcp_call(tool, arguments))).await;
        reply.expect(200)["result"]["structuredContent"].take()
    };
    let command = async |name| {
        run(server.command(), &[name, question, "--base", "english", "--json"], "").await.json(0)
    };

    let native = base.ask(question).await;
    assert!(list(&native["sources"]).len() > 1 && native["citations"][0]["page"] == 2, "{native}");
    let completion =
        json!({ "model": "english", "messages": [{ "role": "user", "content": question }] });
    for (name, answer) in [
        ("stream", base.ask_streamed(json!({ "question": question })).await.1),
        ("completion", post("/v1/chat/completions", completion.clone()).await),
        ("its stream", stream_completion(&server, completion).await.1.pop().unwrap()),
        ("MCP", mcp("ask", json!({ "base": "english", "question": question })).await),
        ("command", command("ask").await),
    ] {
        for field in ["answer", "citations"] {
            assert_eq!(answer[field], native[field], "{name}");
        }
        for field in ["chunk_id", "text"] {
            assert_eq!(each(&answer["sources"], field), each(&native["sources"], field), "{name}");
        }
    }

    let hits = base.search(json!({ "query": question })).await;
    let dify =
        post("/dify/retrieval", json!({ "knowledge_id": "english", "query": question })).await;
    for (name, found) in [
        (
            "store",
            post("/v1/vector_stores/english/search", json!({ "query": question })).await["data"]
                .take(),
        ),
        ("Dify", list(&dify["records"]).iter().map(|record| record["metadata"].clone()).collect()),
        (
            "MCP",
            mcp("search", json!({ "base": "english", "query": question })).await["results"].take(),
        ),
        ("command", command("search").await["results"].take()),
    ] {
        assert_eq!(each(&found, "chunk_id"), each(&hits, "chunk_id"), "{name}");
    }
}

#[tokio::test]
async fn each_protocol_gets_errors_in_its_own_shape() {
    let server = Server::with("", &[("LOREBASE_API_KEY", "right")]).await;
    let call = async |path, key: Option<&str>, body: &'static str| {
        let request = server.request(Method::POST, path).body(body);
        let reply = Reply::to(key.into_iter().fold(request, |it, key| it.bearer_auth(key))).await;
        assert_eq!(reply.headers["content-type"], "application/json");
        reply
    };
    let unasked =
        r#"{"model": "default", "messages": [{"role": "system", "content": "Be brief."}]}"#;
    for (path, key, body, status, code) in [
        ("/v1/embeddings", None, "{}", 401, "unauthorized"),
        ("/v1/embeddings", Some("right"), "{", 400, "malformed_json"),
        ("/v1/embeddings", Some("right"), r#"{"model": "x", "input": "a"}"#, 404, "base_not_found"),
        (
            "/v1/embeddings",
            Some("right"),
            r#"{"model": "default", "input": [1]}"#,
            400,
            "invalid_request",
        ),
        (
            "/v1/embeddings",
            Some("right"),
            r#"{"model": "default", "input": []}"#,
            400,
            "invalid_request",
        ),
        ("/v1/chat/completions", Some("right"), unasked, 400, "invalid_request"),
        ("/v1/models", Some("right"), "", 405, "method_not_allowed"),
        ("/v1/responses", Some("right"), "{}", 404, "route_not_found"),
    ] {
        let error = call(path, key, body).await.expect(status)["error"].take();
        assert!(error["code"] == code && error["message"].is_string(), "{path} {body}: {error}");
    }
    let unknown = r#"{"knowledge_id": "x", "query": "a"}"#;
    for (key, status, code) in
        [(None, 401, 1001), (Some("wrong"), 401, 1002), (Some("right"), 404, 2001)]
    {
        assert_eq!(call("/dify/retrieval", key, unknown).await.expect(status)["error_code"], code);
    }
    let refused = call("/mcp", None, "{}").await;
    assert_eq!(refused.headers["www-authenticate"], "Bearer");
    assert_eq!(refused.expect(401)["error"]["data"]["code"], "unauthorized");
}
