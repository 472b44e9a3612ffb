//! The life of a key.

use serde_json::json;

use super::{Caller, guarded_server, team};
use crate::support::{each, text};

#[tokio::test]
async fn a_secret_is_shown_once_stored_nowhere_and_dead_once_revoked() {
    let mut server = guarded_server().await;
    let new =
        json!({ "name": "帮助台", "level": "write", "bases": ["default"], "filter": team("a") });
    let mut created = Caller::admin(&server).post("/api/v1/keys", new).await.expect(201);
    let key = text(&created.as_object_mut().unwrap().remove("key").unwrap()).to_owned();
    server.restart().await;
    let (admin, holder) = (Caller::admin(&server), Caller { server: &server, key: key.clone() });
    assert_eq!(admin.get("/api/v1/keys").await.expect(200)["keys"], json!([created]));
    assert_eq!(
        holder.get("/api/v1/me").await.expect(200),
        json!({ "id": created["id"], "name": "帮助台", "level": "write", "bases": ["default"],
            "filter": team("a"), "requests_per_minute": null, "origins": null, "user": null, "needs_key": true })
    );
    for file in walkdir::WalkDir::new(server.folder.path()).into_iter().flatten() {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(&key[4..]), "{file:?}");
    }

    let path = format!("/api/v1/keys/{}", text(&created["id"]));
    admin.delete(&path).await.expect(204);
    holder.get("/api/v1/me").await.expect_problem(401, "unauthorized");
    admin.delete(&path).await.expect_problem(404, "key_not_found");
}

#[tokio::test]
async fn keys_are_listed_in_pages_each_with_all_of_its_bases() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    admin.create_base("other").await;
    admin.grant(json!({ "level": "read", "bases": ["other", "default", "other"] })).await;
    admin.grant(json!({ "level": "admin" })).await;
    let first = admin.get("/api/v1/keys?limit=1").await.expect(200);
    assert_eq!(first["keys"][0]["bases"], json!(["default", "other"]));
    let path = format!("/api/v1/keys?limit=1&cursor={}", text(&first["next_cursor"]));
    let second = admin.get(&path).await.expect(200);
    assert_eq!(each(&second["keys"], "level"), ["admin"]);
    assert!(second["keys"][0]["bases"].is_null() && second["next_cursor"].is_null());
}

#[tokio::test]
async fn a_key_does_not_reach_a_later_base_of_the_same_name() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    admin.create_base("plans").await;
    let limited = admin.grant(json!({ "level": "admin", "bases": ["plans"] })).await;
    let unlimited = admin.grant(json!({ "level": "read" })).await;
    limited.delete("plans").await.expect(204);
    admin.create_base("plans").await;
    let refusal = limited.get("plans").await.expect_problem(403, "forbidden");
    assert_eq!(limited.get("never-made").await.expect_problem(403, "forbidden"), refusal);
    assert_eq!(limited.get("/api/v1/bases").await.expect(200)["bases"], json!([]));
    unlimited.get("plans").await.expect(200);
}

#[tokio::test]
async fn a_key_that_could_not_work_as_asked_is_refused() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    for (field, value, status, code) in [
        ("name", json!(" "), 400, "invalid_request"),
        ("level", json!("admin"), 400, "invalid_request"),
        ("bases", json!([]), 400, "invalid_request"),
        ("bases", json!(["default", "missing"]), 404, "base_not_found"),
        ("base", json!("default"), 400, "unknown_field"),
        ("filter", json!({ "team": "a" }), 400, "invalid_filter"),
        ("filter", team(&"a".repeat(70_000)), 400, "limit_exceeded"),
        ("requests_per_minute", json!(0), 400, "invalid_request"),
    ] {
        let mut new = json!({ "name": "desk", "level": "read", "filter": team("a") });
        new[field] = value;
        admin.post("/api/v1/keys", new).await.expect_problem(status, code);
    }
    assert_eq!(admin.get("/api/v1/keys").await.expect(200)["keys"], json!([]));
}

#[tokio::test]
async fn with_no_key_set_none_is_made_and_old_ones_keep_their_limits() {
    let mut server = guarded_server().await;
    let key = Caller::admin(&server).grant(json!({ "level": "read" })).await.key;
    server.environment.retain(|(name, _)| name != "LOREBASE_API_KEY");
    server.restart().await;
    let with = |key: &str| Caller { server: &server, key: key.into() };
    with(&key).delete("default").await.expect_problem(403, "forbidden");
    with(&format!("{key}0")).get("default").await.expect_problem(401, "unauthorized");
    let me = with("sk-dummy").get("/api/v1/me").await.expect(200);
    assert_eq!((&me["level"], &me["needs_key"]), (&json!("admin"), &json!(false)));
    let refused = with("").post("/api/v1/keys", json!({ "name": "desk", "level": "read" })).await;
    assert!(refused.expect_problem(403, "forbidden").contains("LOREBASE_API_KEY"));
}

#[tokio::test]
async fn a_conversation_belongs_to_its_key() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    let one = admin.grant(json!({ "level": "read" })).await;
    let other = admin.grant(json!({ "level": "write" })).await;
    let ask = |question: &str| json!({ "question": question, "conversation_id": "mine" });
    one.post("default/ask", ask("Is my contract ending?")).await.expect(200);
    for stranger in [&other, &admin] {
        assert_eq!(
            stranger.get("default/conversations").await.expect(200)["conversations"],
            json!([])
        );
        stranger
            .get("default/conversations/mine")
            .await
            .expect_problem(404, "conversation_not_found");
        stranger
            .delete("default/conversations/mine")
            .await
            .expect_problem(404, "conversation_not_found");
    }
    other.post("default/ask", ask("Where do I park?")).await.expect(200);
    for (caller, question) in [(&one, "Is my contract ending?"), (&other, "Where do I park?")] {
        let transcript = caller.get("default/conversations/mine").await.expect(200);
        assert_eq!(each(&transcript["turns"], "question"), [question]);
    }
    one.delete("default/conversations/mine").await.expect(204);
    other.get("default/conversations/mine").await.expect(200);
}
