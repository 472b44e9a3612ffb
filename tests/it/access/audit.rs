//! The audit log, and what a backup carries of people and of what was learnt.

use reqwest::Method;
use serde_json::{Value, json};

use super::{ADMIN_KEY, Caller, PASSWORD, guarded_server};
use crate::support::{Postgres, Reply, Server, each, list, text};

#[tokio::test]
async fn the_audit_log_has_what_was_done_and_no_secret_or_formula() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    admin.create_base("own").await;
    admin.add_user("clerk", &[]).await;
    admin.admit("own", "user:clerk", "admin").await;
    for name in ["clerk", "typed-in-the-wrong-field"] {
        server
            .send(Method::POST, "/api/v1/sessions", json!({ "name": name, "password": "wrong" }))
            .await
            .expect(401);
    }
    let clerk = Caller::signed_in(&server, "clerk").await;
    clerk.add("own", json!([{ "id": "=1+1", "text": "The canteen opens at noon." }])).await;
    clerk.patch("own/documents/=1+1", json!({ "readers": ["group:hr"] })).await.expect(200);
    clerk.patch("own", json!({ "strict": true })).await.expect(200);
    for path in ["own/documents/=1+1/file", "own/export", "own/asked/export"] {
        assert_eq!(clerk.get(path).await.status, 200);
    }
    clerk.delete("own/documents/missing").await.expect(404);
    clerk.delete("own/documents/=1+1").await.expect(204);
    clerk.get("/api/v1/audit").await.expect(403);
    clerk.delete("/api/v1/sessions/current").await.expect(204);

    let own = admin.get("/api/v1/audit?by=user:clerk").await.expect(200)["entries"].take();
    let actions =
        "sign_out delete_document export export download edit_base edit_document upload sign_in";
    assert_eq!(each(&own, "action").join(" "), actions);
    assert_eq!(
        (&own[6]["detail"], &own[6]["base"]),
        (&json!({ "readers": ["group:hr"] }), &json!("own"))
    );
    assert_eq!(
        (&own[5]["detail"], &own[5]["address"]),
        (&json!({ "strict": true }), &json!("127.0.0.1"))
    );
    let failed =
        admin.get("/api/v1/audit?action=failed_sign_in").await.expect(200)["entries"].take();
    assert_eq!(
        list(&failed).iter().map(|entry| &entry["target"]).collect::<Vec<_>>(),
        [&Value::Null, &json!("clerk")]
    );

    let sheet = admin.download("/api/v1/audit/export").await;
    let sheet = String::from_utf8(sheet).unwrap();
    assert!(
        sheet.starts_with("\u{feff}\"at\",")
            && sheet.contains("\"'=1+1\"")
            && !sheet.contains("\"=1+1"),
        "{sheet}"
    );
    assert!(
        ["create_base", "create_user", "put_member"].iter().all(|action| sheet.contains(action))
    );
    assert!(
        ![PASSWORD, &clerk.key, "typed-in", "canteen"].iter().any(|secret| sheet.contains(secret))
    );
}

async fn a_backup_carries_it_all(from: &Server, to: &Server) {
    let admin = Caller::admin(from);
    admin.create_base("own").await;
    admin.add_user("clerk", &["hr"]).await;
    admin.add_user("driver", &[]).await;
    admin.admit("own", "group:hr", "write").await;
    admin.admit("own", "user:driver", "read").await;
    admin.add("own", json!([{ "id": "pay", "text": "The director earns 9,000 euros.", "readers": ["group:hr"] }])).await;
    let clerk = Caller::signed_in(from, "clerk").await;
    let chunk = clerk.get("own/documents/pay/chunks").await.expect(200)["chunks"][0]["id"].take();
    clerk
        .patch(
            &format!("own/documents/pay/chunks/{}", text(&chunk)),
            json!({ "text": "The director earns 8,000 euros." }),
        )
        .await
        .expect(200);
    let curated =
        json!({ "phrasings": ["When is payday?"], "answer": "On the 25th.", "rests_on": ["pay"] });
    clerk.post("own/curated", curated).await.expect(201);
    let asked = clerk
        .post(
            "own/ask",
            json!({ "question": "What does the director earn?", "conversation_id": "talk" }),
        )
        .await
        .expect(200);
    clerk
        .put(&format!("own/asked/{}/feedback", text(&asked["asked_id"])), json!({ "vote": "up" }))
        .await
        .expect(204);
    let key =
        clerk.post("/api/v1/me/keys", json!({ "name": "mine", "level": "read" })).await.expect(201);
    let backup = admin.download("/api/v1/backup").await;

    let new = Caller::admin(to);
    let restore = async |caller: &Caller<'_>, query: &str| {
        Reply::to(
            caller.request(Method::POST, &format!("/api/v1/restore{query}")).body(backup.clone()),
        )
        .await
        .expect(200)
    };
    assert_eq!(restore(&new, "").await["users"], json!(["clerk", "driver"]));
    for path in [
        "/api/v1/users",
        "own/members",
        "own/asked",
        "own/curated",
        "own/documents",
        "/api/v1/audit?action=put_member",
    ] {
        assert_eq!(new.get(path).await.expect(200), admin.get(path).await.expect(200), "{path}");
    }
    Caller { server: to, key: clerk.key.clone() }.get("own").await.expect(401);
    let key = Caller { server: to, key: text(&key["key"]).into() };
    assert_eq!(key.get("own/conversations/talk").await.expect(200)["turns"][0]["vote"], "up");
    new.run("own/reindex", json!({ "chunk_tokens": 64 })).await;
    let search = json!({ "query": "director", "mode": "keyword" });
    assert!(
        text(&key.post("own/search", search.clone()).await.expect(200)["results"][0]["text"])
            .contains("8,000")
    );
    let driver = Caller::signed_in(to, "driver").await;
    assert_eq!(driver.post("own/search", search).await.expect(200)["results"], json!([]));
    assert!(driver.listed("own/documents").await.is_empty());

    // Going back to it gives nobody a right that was taken away.
    admin.patch("/api/v1/users/clerk", json!({ "groups": [] })).await.expect(200);
    admin.delete("own/members/user:driver").await.expect(204);
    restore(&admin, "?replace=true").await;
    clerk.get("own").await.expect(403);
    Caller::signed_in(from, "driver").await.get("own").await.expect(403);
}

#[tokio::test]
async fn a_backup_carries_people_rights_and_what_was_learnt() {
    a_backup_carries_it_all(&guarded_server().await, &guarded_server().await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_backup_carries_them_from_sqlite_to_postgresql() {
    let on = async |database: &str| {
        Server::with("", &[("LOREBASE_API_KEY", ADMIN_KEY), ("LOREBASE_DATABASE_URL", database)])
            .await
    };
    a_backup_carries_it_all(&on("").await, &on(&Postgres::database().await).await).await;
}
