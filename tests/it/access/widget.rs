//! Publishable keys.

use std::collections::BTreeSet;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Caller, guarded_server};
use crate::support::stored::{catalog, rows};
use crate::support::{Reply, each, eventually, text};

const SITE: &str = "https://intranet.example";

#[tokio::test]
async fn a_publishable_key_only_asks_from_its_sites_and_keeps_visitors_apart() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    admin.create_base("own").await;
    let documents = json!([
        { "id": "canteen", "text": "The canteen opens at noon. The canteen closes at two." },
        { "id": "pay", "text": "The director earns 9,000 euros.", "readers": ["group:hr"] },
    ]);
    admin.add("own", documents).await;
    for rights in [
        json!({ "name": "a", "level": "write", "bases": ["own"], "origins": [SITE] }),
        json!({ "name": "a", "level": "read", "origins": [SITE] }),
        json!({ "name": "a", "level": "read", "bases": ["own"], "origins": ["https://*.example"] }),
    ] {
        admin.post("/api/v1/keys", rights).await.expect_problem(400, "invalid_request");
    }
    let widget = admin
        .grant(
            json!({ "level": "read", "bases": ["own"], "origins": ["https://Intranet.example/"] }),
        )
        .await;
    assert_eq!(admin.get("/api/v1/keys").await.expect(200)["keys"][0]["requests_per_minute"], 60);
    let visit = |request: RequestBuilder, visitor: &str| {
        Reply::to(request.header("origin", SITE).header("x-lorebase-visitor", visitor.repeat(22)))
    };
    let ask = |visitor: &str, body: Value| {
        visit(widget.request(Method::POST, "own/ask").json(&body), visitor)
    };
    let talk = |question: &str| json!({ "question": question, "conversation_id": "same" });

    let first = ask("a", talk("When does the canteen open?")).await;
    assert_eq!(first.headers["access-control-allow-origin"], SITE);
    let first = first.expect(200);
    assert!(
        text(&ask("a", talk("And when does it close?")).await.expect(200)["searched"])
            .contains("canteen")
    );
    assert!(
        !text(&ask("b", talk("And when does it close?")).await.expect(200)["searched"])
            .contains("canteen")
    );
    assert!(
        !ask("b", json!({ "question": "What does the director earn?" }))
            .await
            .expect(200)
            .to_string()
            .contains("9,000")
    );
    let vote = || {
        widget
            .request(Method::PUT, &format!("own/asked/{}/feedback", text(&first["asked_id"])))
            .json(&json!({ "vote": "up" }))
    };
    visit(vote(), "b").await.expect_problem(404, "question_not_found");
    visit(vote(), "a").await.expect(204);
    assert_eq!(each(&admin.get("own/asked").await.expect(200)["asked"], "way"), ["widget"; 4]);

    ask("a", json!({ "question": "When?", "debug": true })).await.expect_problem(403, "forbidden");
    let plain = || widget.request(Method::POST, "own/ask").json(&talk("When?"));
    Reply::to(plain().header("origin", SITE)).await.expect_problem(400, "invalid_request");
    let elsewhere = Reply::to(plain().header("origin", "https://other.example")).await;
    assert!(!elsewhere.headers.contains_key("access-control-allow-origin"));
    elsewhere.expect_problem(403, "forbidden_origin");
    Reply::to(plain()).await.expect_problem(403, "forbidden_origin");

    let slow = admin.grant(json!({ "level": "read", "bases": ["own"], "origins": [SITE], "requests_per_minute": 1 })).await;
    for visitor in ["a", "b", "c"] {
        let described =
            visit(slow.request(Method::GET, "/api/v1/widget"), visitor).await.expect(200);
        assert_eq!(described, json!({ "base": "own", "question_log_days": 90 }));
    }
    let hello = |visitor| {
        visit(slow.request(Method::POST, "own/ask").json(&json!({ "question": "Hello" })), visitor)
    };
    let statuses = futures::future::join_all(["a", "b", "c"].map(hello))
        .await
        .into_iter()
        .map(|reply| reply.status);
    assert_eq!(statuses.collect::<BTreeSet<_>>(), [200, 429].into());

    admin.post("own/ask", talk("Hello")).await.expect(200);
    sqlx::query("UPDATE conversations SET updated_at = 0")
        .execute(&mut catalog(&server).await)
        .await
        .unwrap();
    let mut server = server;
    server.restart().await;
    eventually("the visitors' conversations are gone", async || {
        rows(&server, "conversations").await == 1
    })
    .await;
}
