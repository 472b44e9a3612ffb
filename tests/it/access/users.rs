//! Users, their sessions and their keys.

use reqwest::Method;
use serde_json::{Value, json};

use super::{ADMIN_KEY, Caller, PASSWORD, guarded_server};
use crate::support::stored::is_in_clear;
use crate::support::{Postgres, Reply, Server, each, lorebase, text};

async fn sign_in(server: &Server, name: &str, password: &str) -> Reply {
    server
        .send(Method::POST, "/api/v1/sessions", json!({ "name": name, "password": password }))
        .await
}

/// Each change is made through `admin`, and must hold at once on `server`.
async fn rights_end_with_the_next_request(admin: Caller<'_>, server: &Server) {
    admin.create_base("pay").await;
    admin.admit("pay", "group:HR", "read").await;
    admin.add_user("Clerk", &["hr"]).await;
    let clerk = Caller::signed_in(server, "CLERK").await;
    let key =
        clerk.post("/api/v1/me/keys", json!({ "name": "mine", "level": "read" })).await.expect(201);
    let key = Caller { server, key: text(&key["key"]).into() };
    let statuses =
        async |user: &Caller<'_>| (user.get("pay").await.status, key.get("pay").await.status);
    let edit = async |edit: Value| admin.patch("/api/v1/users/clerk", edit).await.expect(200);
    assert_eq!(statuses(&clerk).await, (200, 200));

    edit(json!({ "groups": [] })).await;
    assert_eq!(statuses(&clerk).await, (403, 403));
    admin.admit("pay", "user:clerk", "read").await;
    assert_eq!(statuses(&clerk).await, (200, 200));
    edit(json!({ "disabled": true })).await;
    assert_eq!(statuses(&clerk).await, (401, 401));
    sign_in(server, "clerk", PASSWORD).await.expect_problem(401, "unauthorized");
    edit(json!({ "disabled": false })).await;
    assert_eq!(statuses(&clerk).await, (401, 200));

    let (one, other) =
        (Caller::signed_in(server, "clerk").await, Caller::signed_in(server, "clerk").await);
    Caller { server: admin.server, key: one.key.clone() }
        .delete("/api/v1/sessions/current")
        .await
        .expect(204);
    assert_eq!((one.get("pay").await.status, other.get("pay").await.status), (401, 200));
    edit(json!({ "password": PASSWORD })).await;
    assert_eq!(other.get("pay").await.status, 401);

    let last = Caller::signed_in(server, "clerk").await;
    admin.delete("/api/v1/users/clerk").await.expect(204);
    assert_eq!(statuses(&last).await, (401, 401));
    let namesake = json!({ "name": "clerk", "password": PASSWORD });
    admin.post("/api/v1/users", namesake).await.expect_problem(409, "user_exists");
}

#[tokio::test]
async fn a_change_of_rights_holds_from_the_next_request() {
    let server = guarded_server().await;
    rights_end_with_the_next_request(Caller::admin(&server), &server).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_change_of_rights_holds_on_every_replica() {
    let database = Postgres::database().await;
    let environment = [("LOREBASE_API_KEY", ADMIN_KEY), ("LOREBASE_DATABASE_URL", &database)];
    let (one, other) = (Server::with("", &environment).await, Server::with("", &environment).await);
    rights_end_with_the_next_request(Caller::admin(&one), &other).await;
}

#[tokio::test]
async fn passwords_are_hashed_throttled_and_changed_only_with_the_old_one() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    admin.add_user("clerk", &[]).await;
    let clerk = Caller::signed_in(&server, "clerk").await;
    assert!(!is_in_clear(&server, PASSWORD).await && !is_in_clear(&server, &clerk.key).await);
    let change = async |old: &str, new: &str| {
        clerk.put("/api/v1/me/password", json!({ "old_password": old, "password": new })).await
    };
    change("not the old one", "一个新的很长的密码").await.expect_problem(403, "forbidden");
    change(PASSWORD, "short").await.expect_problem(400, "invalid_request");
    change(PASSWORD, "一个新的很长的密码").await.expect(204);
    clerk.get("/api/v1/me").await.expect(401);
    sign_in(&server, "clerk", "一个新的很长的密码").await.expect(201);

    // A name that is nobody's gets the same replies, also when all tries come at once.
    for name in ["clerk", "nobody"] {
        let replies =
            futures::future::join_all((0..20).map(|_| sign_in(&server, name, "a wrong guess")))
                .await;
        let refused = replies
            .iter()
            .filter(|reply| reply.status == 429 && reply.headers.contains_key("retry-after"));
        let judged = replies.iter().filter(|reply| reply.status == 401).count();
        assert!(
            judged >= 5 && judged + refused.count() == 20 && judged < 20,
            "{judged} were judged"
        );
    }
    admin.patch("/api/v1/users/clerk", json!({ "password": PASSWORD })).await.expect(200);
    sign_in(&server, "clerk", PASSWORD).await.expect(201);
}

#[tokio::test]
async fn a_cookie_is_hidden_from_scripts_and_useless_to_other_sites() {
    let server = Server::with(
        "public_url = 'https://intranet.example/kb'\ncors_origins = ['*']",
        &[("LOREBASE_API_KEY", ADMIN_KEY)],
    )
    .await;
    let admin = Caller::admin(&server);
    admin.add_user("clerk", &[]).await;
    let body = json!({ "name": "clerk", "password": PASSWORD, "cookie": true });
    let request = || server.request(Method::POST, "/kb/api/v1/sessions").json(&body);
    Reply::to(request()).await.expect_problem(403, "forbidden_origin");
    let signed_in = Reply::to(request().header("x-lorebase-page", "1")).await;
    let set = signed_in.headers["set-cookie"].to_str().unwrap().to_owned();
    assert!(
        ["Path=/kb/;", "HttpOnly", "SameSite=Strict", "Secure"]
            .iter()
            .all(|part| set.contains(part)),
        "{set}"
    );
    assert_eq!(signed_in.expect(201)["token"], Value::Null);

    let with_cookie = |method, path| {
        server
            .request(method, path)
            .header("cookie", format!("other=1; {}", set.split(';').next().unwrap()))
    };
    let me =
        Reply::to(with_cookie(Method::GET, "/api/v1/me").header("origin", "https://other.example"))
            .await;
    assert!(!me.headers.contains_key("access-control-allow-credentials"));
    assert_eq!(me.headers["cache-control"], "private, no-store");
    assert_eq!(me.expect(200)["user"]["name"], "clerk");
    let sign_out = || with_cookie(Method::DELETE, "/api/v1/sessions/current");
    Reply::to(sign_out()).await.expect_problem(403, "forbidden_origin");
    Reply::to(sign_out().header("x-lorebase-page", "1")).await.expect(204);
    Reply::to(with_cookie(Method::GET, "/api/v1/me")).await.expect(401);

    for (path, lands_on) in [("/kb", "/kb/"), ("/kb/docs", "/kb/docs/")] {
        let page = server.request(Method::GET, path).send().await.unwrap();
        assert_eq!((page.status().as_u16(), page.url().path()), (200, lands_on));
    }
}

#[tokio::test]
async fn a_personal_key_never_exceeds_its_user_and_shares_the_users_conversations() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    for (base, level) in [("own", "write"), ("read", "read")] {
        admin.create_base(base).await;
        admin.admit(base, "group:staff", level).await;
    }
    admin.add_user("clerk", &["staff"]).await;
    admin.add_user("driver", &["staff"]).await;
    let (clerk, driver) =
        (Caller::signed_in(&server, "clerk").await, Caller::signed_in(&server, "driver").await);
    for mut rights in [
        json!({ "level": "admin" }),
        json!({ "level": "write", "bases": ["read"] }),
        json!({ "level": "read", "bases": ["default"] }),
    ] {
        rights["name"] = json!("too much");
        clerk.post("/api/v1/me/keys", rights).await.expect_problem(403, "forbidden");
    }
    let made = clerk
        .post("/api/v1/me/keys", json!({ "name": "mine", "level": "write" }))
        .await
        .expect(201);
    let key = Caller { server: &server, key: text(&made["key"]).into() };
    let bases = key.get("/api/v1/bases").await.expect(200);
    assert_eq!(
        (each(&bases["bases"], "name"), each(&bases["bases"], "level")),
        (vec!["own", "read"], vec!["write", "read"])
    );
    let note = json!([{ "id": "note", "text": "The canteen opens at noon." }]);
    key.add("own", note.clone()).await;
    key.try_add("read", note).await.expect_problem(403, "forbidden");
    key.post("/api/v1/me/keys", json!({ "name": "another", "level": "read" })).await.expect(403);

    key.post(
        "own/ask",
        json!({ "question": "When does the canteen open?", "conversation_id": "lunch" }),
    )
    .await
    .expect(200);
    clerk.get("own/conversations/lunch").await.expect(200);
    for other in [&driver, &admin] {
        other.get("own/conversations/lunch").await.expect(404);
    }
    let path = format!("/api/v1/me/keys/{}", text(&made["id"]));
    driver.delete(&path).await.expect_problem(404, "key_not_found");
    assert_eq!(driver.get("/api/v1/me/keys").await.expect(200)["keys"], json!([]));
    assert_eq!(admin.get("/api/v1/keys").await.expect(200)["keys"][0]["user"], "clerk");
    clerk.delete(&path).await.expect(204);
    key.get("own").await.expect(401);
}

#[tokio::test]
async fn the_first_user_closes_a_service_that_has_no_key() {
    let server = Server::start().await;
    let create = |admin| {
        server.send(
            Method::POST,
            "/api/v1/users",
            json!({ "name": "owner", "password": PASSWORD, "admin": admin }),
        )
    };
    assert!(create(false).await.expect_problem(400, "invalid_request").contains("admin: true"));
    server.get("/api/v1/bases").await.expect(200);
    create(true).await.expect(201);
    server.get("/api/v1/bases").await.expect(401);
    let owner = Caller::signed_in(&server, "owner").await;
    Reply::to(owner.request(Method::GET, "default").header("x-forwarded-for", "192.0.2.1"))
        .await
        .expect(200);
    for edit in [json!({ "admin": false }), json!({ "disabled": true })] {
        owner.patch("/api/v1/users/owner", edit).await.expect_problem(409, "in_use");
    }
    owner.delete("/api/v1/users/owner").await.expect_problem(409, "in_use");
}

#[tokio::test]
async fn the_command_line_makes_the_first_administrator_and_lets_one_back_in() {
    let folder = tempfile::tempdir().unwrap();
    let (typed, data) = (folder.path().join("typed"), folder.path().join("lorebase-data"));
    for (command, password) in [("add", "one to forget"), ("password", PASSWORD)] {
        std::fs::write(&typed, format!("{password}\r\n")).unwrap();
        let mut user = lorebase();
        user.args(["user", command, "owner", "--data"])
            .arg(&data)
            .stdin(std::fs::File::open(&typed).unwrap());
        let output = tokio::process::Command::from(user).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let server = Server::in_folder(folder, "", &[("LOREBASE_DATABASE_URL", "")]).await;
    server.get("/api/v1/users").await.expect(401);
    Caller::signed_in(&server, "owner").await.get("/api/v1/users").await.expect(200);
}

#[tokio::test]
async fn bad_requests_about_people_name_their_fault() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    for (name, password, groups, fault) in [
        ("two words", PASSWORD, json!([]), "a user's name"),
        ("clerk", "short", json!([]), "8 to"),
        ("clerk", PASSWORD, json!(["group:hr"]), "without `group:`"),
        ("clerk", PASSWORD, json!([" "]), "name of a group"),
        ("clerk", PASSWORD, json!("hr"), "groups"),
    ] {
        let new = json!({ "name": name, "password": password, "groups": groups });
        let said = admin.post("/api/v1/users", new).await.expect_problem(400, "invalid_request");
        assert!(said.contains(fault), "{said}");
    }
    for (member, status, code) in [
        ("hr", 400, "invalid_request"),
        ("key:any", 400, "invalid_request"),
        ("user:nobody", 404, "user_not_found"),
    ] {
        admin
            .put(&format!("default/members/{member}"), json!({ "level": "read" }))
            .await
            .expect_problem(status, code);
    }
    admin.delete("default/members/group:hr").await.expect_problem(404, "member_not_found");
    let said = admin
        .try_add("default", json!([{ "text": "Any.", "readers": ["hr"] }]))
        .await
        .expect_problem(400, "invalid_request");
    assert!(said.contains("group:NAME"), "{said}");
    assert!(
        server
            .get("/api/v1/sessions/oidc")
            .await
            .expect_problem(404, "route_not_found")
            .contains("oidc.issuer")
    );
}
