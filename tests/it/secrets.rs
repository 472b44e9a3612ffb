//! The keys of stored chat models, and who can read the data folder.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::stored::{holds, is_in_clear, open_to_others};
use crate::support::{Double, Postgres, Server, eventually, list, run, text};

const SETTING: (&str, &str) = ("LOREBASE_SECRET_KEY", "0123456789abcdef0123456789abcdef");

async fn put(server: &Server, name: &str, spec: Value) -> Value {
    server.send(Method::PUT, &format!("/api/v1/chat-models/{name}"), spec).await.expect(200)
}

/// The key and the query that the model's server is sent.
async fn sent(server: &Server, name: &str, chat: &Double) -> String {
    server
        .send(Method::POST, &format!("/api/v1/chat-models/{name}/test"), Value::Null)
        .await
        .expect(200);
    let call = chat.calls().pop().unwrap();
    let key = call.headers.get("authorization").map_or("", |key| key.to_str().unwrap());
    format!("{key}?{}", call.query)
}

async fn problems(server: &Server) -> Vec<Value> {
    list(&server.get("/readyz").await.expect(200)["problems"]).to_vec()
}

#[tokio::test]
async fn an_edit_keeps_the_key_and_the_query_for_the_same_host_only() {
    let (chat, elsewhere) = tokio::join!(Double::chat("OK"), Double::chat("OK"));
    let url = format!("{}/v1", chat.url);
    let server = Server::with(&format!("chat_url = '{url}?v=0'\nchat_api_key = 'set'"), &[]).await;
    for (spec, wanted) in [
        (json!({ "url": url, "model": "from the settings" }), "Bearer set?v=0"),
        (json!({ "url": format!("{url}?v=1"), "api_key": "one" }), "Bearer one?v=1"),
        (json!({ "url": format!("{}/v2", chat.url), "api_key": null }), "Bearer one?v=1"),
        (json!({ "url": url, "api_key": "two" }), "Bearer two?v=1"),
        (json!({ "url": format!("{url}?") }), "Bearer two?"),
        (json!({ "url": format!("{url}?v=2"), "api_key": "" }), "?v=2"),
        (json!({ "url": url, "api_key": "three" }), "Bearer three?v=2"),
    ] {
        let stored = put(&server, "default", spec).await;
        assert_eq!(sent(&server, "default", &chat).await, wanted);
        assert_eq!(stored["has_api_key"], wanted.starts_with("Bearer"));
        assert!(!text(&stored["settings"]["url"]).contains('?'));
    }
    put(&server, "default", json!({ "url": format!("{}/v1", elsewhere.url) })).await;
    assert_eq!(sent(&server, "default", &elsewhere).await, "?");
}

#[tokio::test]
async fn secrets_are_stored_encrypted_and_a_restore_without_their_key_names_them() {
    let chat = Double::chat("OK").await;
    let (from, mut to) = tokio::join!(Server::start(), Server::start());
    put(
        &from,
        "cloud",
        json!({ "url": format!("{}/v1?token=hush-query", chat.url), "api_key": "hush-key" }),
    )
    .await;
    put(&from, "local", json!({ "url": format!("{}/v1", chat.url) })).await;
    run(from.command(), &["backup", "all"]).await.unwrap();
    let file = from.folder.path().join("all");
    let lines =
        std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(&file).unwrap()))
            .unwrap();
    let key = std::fs::read_to_string(from.data().join("secret.key")).unwrap();
    for secret in ["hush-", key.trim()] {
        assert!(!is_in_clear(&from, secret).await && !holds(lines.as_bytes(), secret));
    }
    assert_eq!(open_to_others(&from.data()), Vec::<std::path::PathBuf>::new());

    let said = run(to.command(), &["restore", file.to_str().unwrap()]).await.unwrap();
    let warnings: Vec<_> = said.lines().filter(|line| line.starts_with("warning")).collect();
    assert!(said.contains("added chat models: cloud, local"), "{said}");
    assert!(warnings.len() == 1 && warnings[0].contains("`cloud`"), "{said}");
    assert!(text(&problems(&to).await[0]).contains("`cloud`"));
    // An edit that cannot read the secrets does not erase them.
    put(&to, "cloud", json!({ "url": format!("{}/v1", chat.url), "model": "big" })).await;
    to.environment.push((SETTING.0.into(), key));
    to.restart().await;
    assert_eq!(sent(&to, "cloud", &chat).await, "Bearer hush-key?token=hush-query");
    assert!(problems(&to).await.is_empty());
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn replicas_share_secrets_once_they_share_the_setting() {
    let (chat, database) = (Double::chat("OK").await, Postgres::database().await);
    let database = ("LOREBASE_DATABASE_URL", database.as_str());
    let mut first = Server::with("", &[database]).await;
    put(&first, "cloud", json!({ "url": format!("{}/v1", chat.url), "api_key": "hush" })).await;
    let second = Server::with("", &[database, SETTING]).await;
    eventually("the replica is ready", async || second.get("/readyz").await.status == 200).await;
    assert!(text(&problems(&second).await[0]).contains("secret_key"));

    first.environment.push((SETTING.0.into(), SETTING.1.into()));
    first.restart().await;
    assert_eq!(sent(&second, "cloud", &chat).await, "Bearer hush?");
}
