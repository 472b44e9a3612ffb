//! Rate limits, bounded queues and timeouts.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::{Caller, guarded_server};
use crate::support::{GatedEmbedder, Reply, Server, eventually};

fn retry_after(reply: &Reply) -> u64 {
    reply.headers["retry-after"].to_str().unwrap().parse().unwrap()
}

/// Sends `sent` bytes of a longer body, and keeps the request open.
async fn unfinished_post(server: &Server, route: &str, sent: usize) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    let request = format!(
        "POST /api/v1/bases/default/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
        sent + 1,
        " ".repeat(sent)
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

/// Holds a request open until `probe` is refused, and checks that all is well once it has gone.
async fn crowd_out(
    server: &Server,
    route: &str,
    sent: usize,
    probe: impl AsyncFn() -> Reply,
) -> String {
    let (mut held, mut refusal) = (Vec::new(), None);
    eventually("a request is refused", async || {
        // A probe may itself have crowded out the request before.
        held.push(unfinished_post(server, route, sent).await);
        refusal = Some(probe().await).filter(|reply| reply.status == 429);
        refusal.is_some()
    })
    .await;
    server.get("/readyz").await.expect(200);
    drop(held);
    eventually("there is room again", async || probe().await.status != 429).await;
    let refusal = refusal.unwrap();
    assert!(retry_after(&refusal) >= 1);
    refusal.expect_problem(429, "overloaded")
}

#[tokio::test]
async fn a_key_over_its_rate_is_told_how_long_to_wait_and_slows_no_other() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    let rights = |rate: u32| json!({ "level": "read", "requests_per_minute": rate });
    let (slow, twin) = (admin.grant(rights(1)).await, admin.grant(rights(1)).await);
    slow.get("/api/v1/me").await.expect(200);
    let refusal = slow.get("default").await;
    assert!((30..=60).contains(&retry_after(&refusal)));
    refusal.expect_problem(429, "rate_limited");
    twin.get("default").await.expect(200);

    let quick = admin.grant(rights(30)).await;
    let mut reply = quick.get("/api/v1/me").await;
    for _ in 0..1_000 {
        reply = quick.get("/api/v1/me").await;
        if reply.status != 200 {
            break;
        }
    }
    assert!(retry_after(&reply) <= 2);
    tokio::time::sleep(Duration::from_secs(retry_after(&reply))).await;
    quick.get("/api/v1/me").await.expect(200);
}

#[tokio::test]
async fn what_the_page_reads_has_an_allowance_of_its_own_but_downloads_and_questions_do_not() {
    let server = guarded_server().await;
    let rights = json!({ "level": "read", "requests_per_minute": 1 });
    let slow = Caller::admin(&server).grant(rights).await;
    let from_the_page = async |method: Method, path: &str| {
        Reply::to(slow.request(method, path).header("x-lorebase-page", "1")).await
    };
    for _ in 0..20 {
        from_the_page(Method::GET, "default/documents").await.expect(200);
    }
    slow.get("default").await.expect(200);
    for (method, path) in [
        (Method::GET, "default/export"),
        (Method::GET, "default/documents/a/file"),
        (Method::POST, "default/search"),
    ] {
        from_the_page(method, path).await.expect_problem(429, "rate_limited");
    }
    from_the_page(Method::GET, "default/documents").await.expect(200);
}

#[tokio::test]
async fn requests_past_their_limit_are_refused() {
    let server = Server::with("limits.concurrent_requests = 2", &[]).await;
    let detail = crowd_out(&server, "search", 0, async || server.get("/api/v1/bases").await).await;
    assert!(detail.contains("limits.concurrent_requests"), "{detail}");
}

#[tokio::test]
async fn uploads_past_their_limit_are_refused() {
    let server = Server::with("limits.concurrent_uploads = 2", &[]).await;
    let base = server.base("default");
    let probe = async || base.post("documents", json!({ "documents": [] })).await;
    let detail = crowd_out(&server, "documents", 0, probe).await;
    assert!(detail.contains("limits.concurrent_uploads"), "{detail}");
}

#[tokio::test]
async fn large_bodies_share_a_bounded_memory() {
    let server = Server::with("limits = { file_mb = 1, request_mb = 2 }", &[]).await;
    let probe = async || {
        server.base("default").post("search", json!({ "query": "small" })).await.expect(200);
        Reply::to(server.request(Method::POST, "/api/v1/bases").body(" ".repeat(1_100_000))).await
    };
    let detail = crowd_out(&server, "search", 1_100_000, probe).await;
    assert!(detail.contains("limits.request_mb"), "{detail}");
}

#[tokio::test]
async fn a_search_that_hangs_is_ended_and_frees_its_place() {
    let embedder = GatedEmbedder::start().await;
    let limits = "limits = { search_seconds = 1, concurrent_questions = 1 }";
    let server = Server::with(&format!("{limits}\n{}", embedder.profile()), &[]).await;
    let base = server.create(json!({ "name": "gated", "profile": "gated" })).await;
    base.add_texts(&[("note", "Lunch is at noon.")]).await;
    for _ in 0..2 {
        embedder.hold("hang");
        let detail =
            base.post("search", json!({ "query": "hang" })).await.expect_problem(429, "overloaded");
        assert!(detail.contains("limits.search_seconds"), "{detail}");
    }
}
