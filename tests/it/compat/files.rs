//! What becomes of the bytes of a file sent to `/v1/files`.

use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};

use crate::support::{Base, Reply, Server, eventually, text};

const ADMIN: &str = "right";

async fn start(settings: &str) -> Server {
    Server::with(settings, &[("LOREBASE_API_KEY", ADMIN)]).await
}

async fn call(server: &Server, key: &str, method: Method, path: &str, body: Value) -> Reply {
    Reply::to(server.request(method, path).bearer_auth(key).json(&body)).await
}

async fn upload(server: &Server, key: &str, bytes: Vec<u8>) -> Reply {
    let request = server.request(Method::POST, "/v1/files").bearer_auth(key);
    Reply::to(request.multipart(Base::form("data.bin", bytes))).await
}

async fn sql(server: &Server, query: &'static str) -> Option<i64> {
    let url = format!("sqlite://{}", server.data().join("catalog.sqlite").display());
    let mut catalog = SqliteConnection::connect(&url).await.unwrap();
    sqlx::query_scalar(query).fetch_all(&mut catalog).await.unwrap().pop()
}

async fn stored_bytes(server: &Server) -> i64 {
    let query = "SELECT COALESCE(SUM(LENGTH(bytes)), 0)
        FROM (SELECT bytes FROM loose_file_parts UNION ALL SELECT bytes FROM file_parts)";
    sql(server, query).await.unwrap()
}

/// No format, so that no model is needed; and no two of its parts alike.
fn noise(size: usize) -> Vec<u8> {
    (0..size).map(|place| (place % 251) as u8).collect()
}

#[tokio::test]
async fn no_bytes_outlast_the_file_or_its_last_document() {
    let (server, size) = (start("").await, 2_500_000);
    let call = async |method, path: &str, body| call(&server, ADMIN, method, path, body).await;
    call(Method::POST, "/v1/vector_stores", json!({ "name": "second" })).await.expect(200);
    for deletes_the_file in [true, false] {
        let id = text(&upload(&server, ADMIN, noise(size)).await.expect(200)["id"]).to_owned();
        let file = format!("/v1/files/{id}");
        for (copies, store) in [(1, "default"), (2, "second")] {
            let path = format!("/v1/vector_stores/{store}/files");
            call(Method::POST, &path, json!({ "file_id": id })).await.expect(200);
            assert_eq!(stored_bytes(&server).await, copies * size as i64);
        }
        let document = format!("/api/v1/bases/default/documents/{id}");
        call(Method::DELETE, &document, json!({})).await.expect(204);
        let content = server.request(Method::GET, &format!("{file}/content")).bearer_auth(ADMIN);
        assert!(content.send().await.unwrap().bytes().await.unwrap() == noise(size));
        let last = if deletes_the_file {
            file.clone()
        } else {
            format!("/v1/vector_stores/second/files/{id}")
        };
        call(Method::DELETE, &last, json!({})).await.expect(200);
        assert_eq!(stored_bytes(&server).await, 0);
        call(Method::GET, &file, json!({})).await.expect(404);
    }
}

#[tokio::test]
async fn unattached_files_are_private_bounded_and_expire() {
    let mut server = start("[limits]\nfile_mb = 2\nrequest_mb = 3").await;
    let rights = json!({ "name": "writer", "level": "write" });
    let key = call(&server, ADMIN, Method::POST, "/api/v1/keys", rights).await.expect(201);
    let key = text(&key["key"]);
    upload(&server, key, noise(2_000_001)).await.expect(413);
    eventually("the refused file is gone", async || stored_bytes(&server).await == 0).await;
    let file = upload(&server, key, noise(1_800_000)).await.expect(200);
    assert_eq!(
        upload(&server, key, noise(1_800_000)).await.expect(400)["error"]["code"],
        "limit_exceeded"
    );
    eventually("the refused file is gone", async || stored_bytes(&server).await == 1_800_000).await;

    let (path, attach) =
        (format!("/v1/files/{}", text(&file["id"])), json!({ "file_id": file["id"] }));
    call(&server, key, Method::GET, &path, json!({})).await.expect(200);
    for (method, path) in [
        (Method::GET, format!("{path}/content")),
        (Method::DELETE, path.clone()),
        (Method::POST, "/v1/vector_stores/default/files".into()),
    ] {
        call(&server, ADMIN, method, &path, attach.clone()).await.expect(404);
    }
    assert_eq!(
        call(&server, ADMIN, Method::GET, "/v1/files", json!({})).await.expect(200)["data"],
        json!([])
    );

    let kept = upload(&server, key, noise(1_000)).await.expect(200);
    let attach = json!({ "file_id": kept["id"] });
    call(&server, key, Method::POST, "/v1/vector_stores/default/files", attach).await.expect(200);
    sql(&server, "UPDATE loose_files SET created_at = created_at - 86400001").await;
    call(&server, key, Method::GET, &path, json!({})).await.expect(404);
    server.restart().await;
    eventually("the file expires", async || stored_bytes(&server).await == 1_000).await;
    call(&server, key, Method::GET, &format!("/v1/files/{}", text(&kept["id"])), json!({}))
        .await
        .expect(200);
}
