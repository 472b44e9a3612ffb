//! Clients that are slow, silent or many.

use std::net::IpAddr;
use std::process::Command;

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{Base, GatedEmbedder, Reply, Running, Server, eventually};

async fn send(url: &str, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).await.unwrap();
    stream.write_all(start.as_bytes()).await.unwrap();
    stream
}

async fn slow_upload(server: &Server, path: &str) -> TcpStream {
    let start = format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\
         Content-Type: multipart/form-data; boundary=b\r\n\r\n\
         --b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"slow.txt\"\r\n\r\nslow"
    );
    send(&server.url, &start).await
}

async fn until_uploads_are(count: usize, server: &Server) {
    eventually("the uploads are under way", async || {
        let metrics = server.request(Method::GET, "/metrics").send().await.unwrap();
        metrics
            .text()
            .await
            .unwrap()
            .contains(&format!("queue_length{{queue=\"uploads\"}} {count}\n"))
    })
    .await;
}

#[tokio::test]
async fn slow_uploads_hold_up_no_other_and_one_client_gets_only_half_of_the_places() {
    let server = Server::with("limits.concurrent_uploads = 80", &[]).await;
    let routes = ["/api/v1/bases/english/documents", "/v1/files"];
    let upload = async |from: &str, route: &str| {
        let client =
            reqwest::Client::builder().no_proxy().local_address(from.parse::<IpAddr>().unwrap());
        let request = client.build().unwrap().post(format!("{}{route}", server.url));
        Reply::to(request.multipart(Base::form("quick.txt", "Lunch is at noon."))).await.status
    };
    server.english().await;
    let mut held = Vec::new();
    for (count, statuses) in [(38, [202, 200]), (40, [429, 429])] {
        until_uploads_are(held.len(), &server).await;
        while held.len() < count {
            held.push(slow_upload(&server, routes[held.len() % 2]).await);
        }
        until_uploads_are(count, &server).await;
        assert_eq!(
            [upload("127.0.0.1", routes[0]).await, upload("127.0.0.1", routes[1]).await],
            statuses
        );
    }
    assert_eq!(
        [upload("127.0.0.2", routes[0]).await, upload("127.0.0.2", routes[1]).await],
        [202, 200]
    );
}

#[tokio::test]
async fn a_connection_that_is_silent_unfinished_or_idle_is_closed() {
    let server = Server::with("limits.idle_seconds = 1", &[]).await;
    let request = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n";
    for start in ["", &request[..30], request] {
        let (mut stream, mut said) = (send(&server.url, start).await, Vec::new());
        let closed = stream.read_to_end(&mut said);
        let outcome = tokio::time::timeout(std::time::Duration::from_secs(600), closed).await;
        assert!(outcome.is_ok(), "still open after {start:?}");
    }
}

#[tokio::test]
async fn silent_connections_cannot_use_up_the_descriptors() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    let script = "ulimit -n 200; exec \"$0\" serve --listen 127.0.0.1:0 2>log";
    command.args(["-c", script, env!("CARGO_BIN_EXE_lorebase")]).current_dir(folder.path());
    let _service = Running(command.env("LOREBASE_LIMITS__IDLE_SECONDS", "3600").spawn().unwrap());
    let url =
        || std::fs::read_to_string(folder.path().join("lorebase-data/lock")).unwrap_or_default();
    eventually("the service starts", async || !url().is_empty()).await;
    let mut silent = Vec::new();
    for _ in 0..300 {
        silent.push(send(&url(), "").await);
    }
    let client = reqwest::Client::builder().no_proxy().timeout(std::time::Duration::from_secs(600));
    let client = client.build().unwrap();
    eventually("it is ready", async || {
        Reply::to(client.get(format!("{}/readyz", url()))).await.status == 200
    })
    .await;
}

#[tokio::test]
async fn a_question_that_would_wait_too_long_is_refused_and_a_keyword_search_is_not() {
    let embedder = GatedEmbedder::start().await;
    let server =
        Server::with(&format!("limits.wait_seconds = 0\n{}", embedder.profile()), &[]).await;
    let base = server.create(json!({ "name": "gated", "profile": "gated" })).await;
    base.add_texts(&[("note", "Lunch is at noon.")]).await;
    embedder.hold("first");
    let later = async {
        embedder.until_held("first").await;
        let refusal = base.post("ask", json!({ "question": "When is lunch?" })).await;
        assert!(refusal.headers.contains_key("retry-after"));
        assert!(refusal.expect_problem(429, "overloaded").contains("limits.wait_seconds"));
        assert_eq!(base.found(json!({ "query": "lunch", "mode": "keyword" })).await, ["note"]);
        assert_eq!(base.found(json!({ "query": "lunch", "rerank": false })).await, ["note"]);
        embedder.release();
    };
    tokio::join!(base.search(json!({ "query": "first" })), later);
    assert_eq!(base.ask("When is lunch?").await["refused"], false);
}
