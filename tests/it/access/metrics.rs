//! What Prometheus reads.

use reqwest::Method;
use serde_json::json;

use super::{Caller, guarded_server, team};
use crate::support::{Server, text};

async fn sample(scraper: &Caller<'_>, series: &str) -> f64 {
    let response = scraper.request(Method::GET, "/metrics").send().await.unwrap();
    let text = response.text().await.unwrap();
    assert!(text.ends_with("# EOF\n") && !text.contains("marzipan"), "{text}");
    let value = text.lines().find_map(|line| line.strip_prefix(&format!("lorebase_{series} ")));
    value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
}

#[tokio::test]
async fn metrics_count_requests_stages_and_queues_and_hold_no_callers_text() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    admin.create_base("docs").await;
    admin
        .try_add("docs", json!([{ "id": "marzipan", "text": "Almonds." }, { "text": " " }]))
        .await
        .expect(200);
    for _ in 0..3 {
        admin.post("docs/search", json!({ "query": "marzipan" })).await.expect(200);
    }
    admin.get("docs/documents/marzipan").await.expect(200);
    admin.get("/marzipan").await.expect(404);
    admin.request(Method::from_bytes(b"marzipan").unwrap(), "docs").send().await.unwrap();

    let scraper = admin.grant(json!({ "level": "read" })).await;
    for (series, value) in [
        (
            r#"http_requests_total{method="POST",route="/api/v1/bases/{base}/search",status="200"}"#,
            3.0,
        ),
        (r#"question_stage_seconds_count{stage="rerank"}"#, 3.0),
        (r#"ingest_stage_seconds_count{stage="chunk"}"#, 1.0),
        (r#"documents{base="docs",status="ready"}"#, 1.0),
        (r#"documents{base="docs",status="failed"}"#, 1.0),
        (r#"chunks{base="docs"}"#, 1.0),
        (r#"queue_length{queue="documents"}"#, 0.0),
        (r#"queue_limit{queue="questions"}"#, 256.0),
    ] {
        assert_eq!(sample(&scraper, series).await, value, "{series}");
    }
    let filtered = admin.grant(json!({ "level": "read", "filter": team("a") })).await;
    filtered.get("/metrics").await.expect_problem(403, "forbidden");
}

#[tokio::test]
async fn only_a_sync_that_succeeds_sets_the_time_of_the_last_one() {
    const SERIES: &str = r#"last_successful_sync_timestamp_seconds{base="default"}"#;
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("docs");
    let server = Server::with(&format!("sources.roots = [{:?}]", root.path()), &[]).await;
    let (base, scraper) = (server.base("default"), Caller::admin(&server));
    std::fs::create_dir(&folder).unwrap();
    let source = json!({ "type": "folder", "path": folder });
    server.send(Method::PUT, &format!("{}/sources/docs", base.path), source).await.expect(200);

    std::fs::remove_dir(&folder).unwrap();
    let failed = server.ended(&base.post("sync", json!({})).await.expect(202)).await;
    assert_eq!(failed["status"], "failed");
    assert_eq!(sample(&scraper, SERIES).await, 0.0);

    std::fs::create_dir(&folder).unwrap();
    let job = base.run("sync", json!({})).await;
    let finished = chrono::DateTime::parse_from_rfc3339(text(&job["finished_at"])).unwrap();
    assert_eq!(sample(&scraper, SERIES).await, finished.timestamp() as f64);
}
