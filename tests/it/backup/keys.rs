//! Which keys a restore brings back.

use super::*;

const ADMINISTRATOR: &str = "the-administrator's-key";

async fn locked(embedder: &Double) -> Server {
    Server::with(&profile(embedder), &[("LOREBASE_API_KEY", ADMINISTRATOR)]).await
}

async fn call(server: &Server, key: &str, method: Method, path: &str, body: Value) -> Reply {
    Reply::to(server.request(method, &format!("/api/v1/{path}")).bearer_auth(key).json(&body)).await
}

async fn administer(server: &Server, path: &str, body: Value) -> Value {
    let reply = call(server, ADMINISTRATOR, Method::POST, path, body).await;
    assert!(reply.status < 300, "{}", reply.body);
    reply.body
}

async fn status(server: &Server, key: &Value, path: &str) -> u16 {
    call(server, text(&key["key"]), Method::GET, path, Value::Null).await.status
}

#[tokio::test]
async fn keys_come_to_a_new_installation_and_revoked_ones_only_when_asked_for() {
    let embedder = word_counter().await;
    let from = locked(&embedder).await;
    administer(&from, "bases", json!({ "name": "notes", "profile": "own" })).await;
    let reader =
        administer(&from, "keys", json!({ "name": "reader", "level": "read", "bases": ["notes"] }))
            .await;
    let leaked = administer(&from, "keys", json!({ "name": "leaked", "level": "write" })).await;
    let (file, one_base) = (back_up(&from, &[]).await, back_up(&from, &["--base", "notes"]).await);
    assert!(!tables(&std::fs::read(one_base).unwrap()).contains_key("api_keys"));

    let new = locked(&embedder).await;
    let said = restore(&new, &file, &[]).await.unwrap();
    assert!(said.contains("added keys: reader, leaked") && said.contains("revoke again"), "{said}");
    assert_eq!(
        (status(&new, &reader, "bases/notes").await, status(&new, &reader, "bases/default").await),
        (200, 403)
    );

    let used = locked(&embedder).await;
    administer(&used, "bases", json!({ "name": "private" })).await;
    assert!(restore(&used, &file, &[]).await.unwrap().contains("left out"));
    assert_eq!(status(&used, &leaked, "bases/private").await, 401);

    call(
        &from,
        ADMINISTRATOR,
        Method::DELETE,
        &format!("keys/{}", text(&leaked["id"])),
        Value::Null,
    )
    .await
    .expect(204);
    let said = restore(&from, &file, &["--replace"]).await.unwrap();
    assert!(said.contains("may have revoked them: leaked;"), "{said}");
    assert_eq!(
        (status(&from, &reader, "bases/notes").await, status(&from, &leaked, "bases/notes").await),
        (200, 401)
    );
    let said = restore(&from, &file, &["--replace", "--keys"]).await.unwrap();
    assert!(said.contains("added keys: leaked\n"), "{said}");
    assert_eq!(
        (status(&from, &reader, "bases/notes").await, status(&from, &leaked, "bases/notes").await),
        (200, 200)
    );
}

#[tokio::test]
async fn an_export_keeps_to_the_filter_of_its_key_and_a_backup_to_the_administrator() {
    let embedder = word_counter().await;
    let server = locked(&embedder).await;
    administer(&server, "bases", json!({ "name": "notes", "profile": "own" })).await;
    let documents = ["ops", "legal"].map(
        |team| json!({ "id": team, "text": format!("For {team}."), "metadata": { "team": team } }),
    );
    administer(&server, "bases/notes/documents?wait=true", json!({ "documents": documents })).await;
    // This upload fails, so the one for `legal` goes on answering.
    let form =
        reqwest::multipart::Form::new().text("id", "legal").text("metadata", r#"{"team": "ops"}"#);
    let form = form.part(
        "file",
        reqwest::multipart::Part::bytes(vec![0, 159, 146, 150, 0]).file_name("ops.bin"),
    );
    let upload = server.request(Method::POST, "/api/v1/bases/notes/documents?wait=true");
    Reply::to(upload.bearer_auth(ADMINISTRATOR).multipart(form)).await.expect(200);

    let filter = json!({ "key": "team", "type": "eq", "value": "ops" });
    let ops =
        administer(&server, "keys", json!({ "name": "ops", "level": "read", "filter": filter }))
            .await;
    for what in ["documents", "chunks"] {
        let export =
            server.request(Method::GET, &format!("/api/v1/bases/notes/export?what={what}"));
        let lines =
            export.bearer_auth(text(&ops["key"])).send().await.unwrap().text().await.unwrap();
        assert!(lines.contains("For ops.") && !lines.contains("For legal."), "{lines}");
    }
    let owner = administer(
        &server,
        "keys",
        json!({ "name": "owner", "level": "admin", "bases": ["notes"] }),
    )
    .await;
    assert_eq!(status(&server, &owner, "backup?base=notes").await, 403);
}
