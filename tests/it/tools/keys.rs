//! Tools within a key's rights.

use reqwest::Method;
use serde_json::{Value, json};

use super::script::{Script, assert_fails, outcomes};
use crate::support::{Reply, Server, text};

#[tokio::test]
async fn a_keys_filter_binds_every_tool_and_a_tenant_cannot_widen_its_list() {
    let (script, admin) = (Script::start().await, "the-administrators-key");
    let server =
        Server::with(&format!("api_key = '{admin}'\nchat_url = '{}/v1'", script.double.url), &[])
            .await;
    let call = async |key: &str, method: Method, path: &str, body: Value| {
        Reply::to(server.request(method, &format!("/api/v1/{path}")).bearer_auth(key).json(&body))
            .await
    };
    let grant = async |rights: Value| {
        text(&call(admin, Method::POST, "keys", rights).await.expect(201)["key"]).to_owned()
    };
    call(admin, Method::POST, "bases", json!({ "name": "b", "profile": "english" }))
        .await
        .expect(201);
    let documents = json!([
        { "id": "open", "text": "Wages are paid monthly.", "metadata": { "team": "all" } },
        { "id": "closed", "text": "The wage of Ada is 9,000 euros." },
    ]);
    call(admin, Method::POST, "bases/b/documents?wait=true", json!({ "documents": documents }))
        .await
        .expect(200);

    let filter = json!({ "key": "team", "type": "eq", "value": "all" });
    let reader =
        grant(json!({ "name": "reader", "level": "read", "bases": ["b"], "filter": filter })).await;
    let closed = json!({ "document": "closed" });
    script.plan(
        &[&[
            ("search_knowledge", json!({ "query": "wage" })),
            ("read_document", closed.clone()),
            ("query_table", closed),
        ]],
        "NO_ANSWER",
    );
    let question = json!({ "question": "What is the wage of Ada?", "tools": true });
    let answer = call(&reader, Method::POST, "bases/b/ask", question).await.expect(200);
    let results = outcomes(&answer);
    assert!(results[0].as_ref().is_ok_and(|found| found.contains("paid monthly")), "{answer}");
    results[1..].iter().for_each(|result| assert_fails(result, "no document `closed`"));
    assert!(!format!("{answer}{}", script.last_request()).contains("9,000"));

    let tenant = grant(json!({ "name": "tenant", "level": "admin", "bases": ["b"] })).await;
    let own = call(&tenant, Method::GET, "bases/b", Value::Null).await.expect(200)["allowed_tools"]
        .take();
    call(&tenant, Method::PATCH, "bases/b", json!({ "tools": true, "allowed_tools": own }))
        .await
        .expect(200);
    call(&tenant, Method::PATCH, "bases/b", json!({ "allowed_tools": ["*"] }))
        .await
        .expect_problem(403, "forbidden");
}
