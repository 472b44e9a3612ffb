//! Where stored credentials may go, and who may use them.

use axum::response::IntoResponse;

use super::wire::Wire;
use super::*;
use crate::support::run;
use crate::support::stored::{holds, rows};

async fn site() -> Wire {
    Wire::to_double(|_| false, |_| "Lunch is at noon.".into_response()).await
}

fn pages(site: &Wire, paths: &[&str]) -> Value {
    json!({ "type": "web", "urls": Vec::from_iter(paths.iter().map(|path| site.url(path))) })
}

fn with_cookie(mut spec: Value) -> Value {
    spec["credentials"] = json!({ "Cookie": SECRET });
    spec
}

/// Whether a preview of this description sends the stored cookie.
async fn sends_cookie(base: &Base<'_>, site: &Wire, spec: Value) -> bool {
    site.reset();
    base.post("sources/far/preview", spec).await.expect(200);
    site.reset()[0].header("cookie") == SECRET
}

#[tokio::test]
async fn credentials_stay_with_their_server_and_with_what_their_owner_described() {
    let (home, other) = (site().await, site().await);
    let hosts = [&home.host, &other.host];
    let mut server =
        Server::with_key(&format!("sources.allowed_hosts = {hosts:?}"), "admin-key").await;
    let base = server.english().await;
    base.patch(json!({ "allowed_hosts": hosts })).await;
    put(&base, "sources/far", with_cookie(pages(&home, &["a", "b"]))).await.expect(200);
    assert!(sends_cookie(&base, &home, pages(&home, &["c"])).await);
    assert!(!sends_cookie(&base, &other, pages(&other, &["a"])).await);
    let mut misshapen = pages(&home, &["a"]);
    misshapen["credentials"] = json!(SECRET);
    let refusal = put(&base, "sources/far", misshapen).await.expect_problem(400, "invalid_request");
    assert!(!refusal.contains(SECRET), "{refusal}");

    let tenant = json!({ "name": "tenant", "level": "admin", "bases": ["english"] });
    let tenant = server.send(Method::POST, "/api/v1/keys", tenant).await.expect(201);
    server.send_key(text(&tenant["key"]));
    let base = server.base("english");
    assert!(sends_cookie(&base, &home, pages(&home, &["a"])).await);
    assert!(!sends_cookie(&base, &home, pages(&home, &["c"])).await);
    let widened = put(&base, "sources/far", pages(&home, &["a", "c"])).await.expect(200);
    assert_eq!(widened["credentials_set"], json!([]));

    put(&base, "sources/far", with_cookie(pages(&home, &["a"]))).await.expect(200);
    assert!(sends_cookie(&base, &home, pages(&home, &["c"])).await);
    delete(&base, "sources/far?keep_documents=true").await.expect(204);
    assert_eq!(rows(&server, "sources WHERE sealed_credentials IS NOT NULL").await, 0);
}

#[tokio::test]
async fn credentials_follow_the_secret_key_and_a_backup_holds_them_only_encrypted() {
    let home = site().await;
    let mut from = Followed::reaching(&[&home.host], with_cookie(pages(&home, &["a"]))).await;
    let key = ("LOREBASE_SECRET_KEY", "0123456789abcdef0123456789abcdef");
    from.server.environment.push((key.0.into(), key.1.into()));
    from.server.restart().await;
    sync(&from.base()).await;
    let file = from.root.path().join("backup");
    let file = file.to_str().unwrap();
    run(from.server.command(), &["backup", "--base", "kb", file]).await.unwrap();
    assert!(!holds(&std::fs::read(file).unwrap(), SECRET));

    let settings =
        format!("sources.allowed_hosts = [{:?}]\n{}", home.host, from.embedder.profile());
    let mut to = Server::with(&settings, &[]).await;
    run(to.command(), &["restore", file]).await.unwrap();
    delete(&to.base("kb"), "sources/docs").await.expect(204);
    let message = failing_sync(&to.base("kb"), json!({}), "source_denied").await;
    assert!(message.contains("secret_key"), "{message}");
    to.environment.push((key.0.into(), key.1.into()));
    to.restart().await;
    assert!(sends_cookie(&to.base("kb"), &home, pages(&home, &["a"])).await);
}
