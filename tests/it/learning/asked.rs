//! The log of questions, and its insights.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::stored::{catalog, rows};
use crate::support::{Base, Reply, Server, download, each, eventually, list, text};

async fn read(base: &Base<'_>, route: &str) -> Value {
    base.server.get(&format!("{}/{route}", base.path)).await.expect(200)
}

async fn vote(base: &Base<'_>, answer: &Value, feedback: Value) -> Reply {
    base.server
        .send(
            Method::PUT,
            &format!("{}/asked/{}/feedback", base.path, text(&answer["asked_id"])),
            feedback,
        )
        .await
}

#[tokio::test]
async fn questions_from_every_way_in_are_logged_and_forget_deleted_documents() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[
        ("canteen", "The canteen opens at noon."),
        ("yard", "Bicycles stand in the yard."),
    ])
    .await;
    let question = "When does the canteen open?";
    let answer = base.ask(question).await;
    base.ask_streamed(json!({ "question": question })).await;
    let chat = json!({ "model": "english", "messages": [{ "role": "user", "content": question }] });
    server.send(Method::POST, "/v1/chat/completions", chat).await.expect(200);
    let retrieval = json!({ "knowledge_id": "english", "query": question, "retrieval_setting": { "top_k": 1, "score_threshold": 0 } });
    server.send(Method::POST, "/dify/retrieval", retrieval).await.expect(200);
    let call = json!({ "name": "ask", "arguments": { "base": "english", "question": question } });
    let mcp = server
        .request(Method::POST, "/mcp")
        .header("accept", "application/json, text/event-stream");
    Reply::to(
        mcp.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call })),
    )
    .await
    .expect(200);
    let refusal = base.ask("=HYPERLINK(\"x\") Who painted the Mona Lisa?").await;

    let log = read(&base, "asked").await["asked"].take();
    assert_eq!(each(&log, "way").join(" "), "api mcp dify openai api api");
    assert_eq!(
        each(&log, "outcome").join(" "),
        "refused answered searched answered answered answered"
    );
    assert_eq!(
        (&log[5]["answer"], &log[5]["sources"][0]),
        (
            &answer["answer"],
            &json!({ "document_id": "canteen", "title": "canteen", "cited": true })
        )
    );
    assert_eq!(
        each(&read(&base, "asked?outcome=refused").await["asked"], "id"),
        [text(&refusal["asked_id"])]
    );
    server
        .get(&format!("{}/asked?outcome=lost", base.path))
        .await
        .expect_problem(400, "invalid_request");

    vote(&base, &answer, json!({ "vote": "sideways" }))
        .await
        .expect_problem(400, "invalid_request");
    vote(&base, &answer, json!({ "vote": "down", "comment": " @SUM(1) 不对" })).await.expect(204);
    assert_eq!(each(&read(&base, "asked?vote=down").await["asked"], "comment"), ["@SUM(1) 不对"]);
    let sheet =
        String::from_utf8(download(&server, &format!("{}/asked/export", base.path)).await).unwrap();
    assert!(
        sheet.contains("\"'=HYPERLINK(\"\"x\"\")") && sheet.contains("\"'@SUM(1) 不对\""),
        "{sheet}"
    );

    let label = |answer: &Value| format!("asked/{}/label", text(&answer["asked_id"]));
    base.post(&label(&refusal), json!({})).await.expect_problem(400, "invalid_request");
    base.post(&label(&answer), json!({})).await.expect(200);
    let labelled = read(&base, "questions").await["questions"][0].take();
    assert_eq!(
        (&labelled["question"], &labelled["relevant"]),
        (&json!(question), &json!({ "canteen": 1 }))
    );

    base.delete("canteen").await;
    let log = read(&base, "asked").await;
    assert!(list(&log["asked"]).len() == 6 && !log.to_string().contains("at noon"), "{log}");
}

#[tokio::test]
async fn the_log_runs_out_and_can_be_switched_off() {
    let mut server = Server::with("question_log_days = 30", &[]).await;
    let base = server.english().await;
    base.ask("Who is old?").await;
    sqlx::query("UPDATE asked SET created_at = created_at - 31 * CAST(86400000 AS BIGINT)")
        .execute(&mut catalog(&server).await)
        .await
        .unwrap();
    base.ask("Who is new?").await;
    assert_eq!(each(&read(&base, "asked").await["asked"], "question"), ["Who is new?"]);
    server.restart().await;
    eventually("the old question is gone", async || rows(&server, "asked").await == 1).await;

    let base = server.base("english");
    server
        .send(Method::PATCH, &base.path, json!({ "question_log_days": 31 }))
        .await
        .expect_problem(400, "limit_exceeded");
    assert_eq!(base.patch(json!({ "question_log_days": 0 })).await["question_log_days"], 0);
    assert_eq!(base.ask("Who is unseen?").await["asked_id"], Value::Null);
    assert_eq!(rows(&server, "asked").await, 0);
}

#[tokio::test]
async fn insights_group_gaps_and_count_citations() {
    let server = Server::start().await;
    let base = server.base("default");
    base.add_texts(&[
        ("canteen", "The canteen opens at noon."),
        ("yard", "Bicycles stand in the yard."),
    ])
    .await;
    let vpn = [
        "How do I reset my VPN password?",
        "how do i reset my vpn password",
        "I forgot my VPN password",
    ];
    for question in vpn.into_iter().chain(["年假有多少天？", "年假几天", "Who fixes the printer?"])
    {
        assert_eq!(base.ask(question).await["refused"], true, "{question}");
    }
    let answer = base.ask("When does the canteen open?").await;
    vote(&base, &answer, json!({ "vote": "down" })).await.expect(204);

    let insights = read(&base, "insights?days=7&time_zone=Asia/Kathmandu").await;
    let counts = |items: &Value, field: &str| {
        list(items).iter().map(|one| one[field].as_i64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(
        (counts(&insights["gaps"], "count"), &insights["gaps"][0]["question"]),
        (vec![3, 2, 1], &json!(vpn[1])),
        "{insights}"
    );
    let sums =
        ["answered", "refused"].map(|field| counts(&insights["days"], field).iter().sum::<i64>());
    assert_eq!((list(&insights["days"]).len(), sums), (7, [1, 6]));
    assert_eq!(insights["voted_down"][0]["id"], answer["asked_id"]);
    assert_eq!(
        (
            each(&insights["most_cited"], "document_id"),
            each(&insights["never_cited"], "document_id")
        ),
        (vec!["canteen"], vec!["yard"])
    );

    base.post(
        "curated",
        json!({ "phrasings": insights["gaps"][0]["wordings"], "answer": "Use the portal." }),
    )
    .await
    .expect(201);
    assert_eq!(counts(&read(&base, "insights").await["gaps"], "count"), [2, 1]);
    for query in ["days=0", "time_zone=Mars"] {
        server
            .get(&format!("{}/insights?{query}", base.path))
            .await
            .expect_problem(400, "invalid_request");
    }
}
