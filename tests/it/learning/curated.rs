//! Curated answers.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Double, Server, text};

const LEAVE: &str = "Employees are entitled to 20 days of annual leave each year. Employees may take up to 10 days of paid sick leave each year.";

#[tokio::test]
async fn a_curated_answer_wins_its_own_question_and_no_other() {
    let server = Server::start().await;
    let base = server.base("default");
    base.add_texts(&[
        ("leave", LEAVE),
        ("住宿", "广州出差的住宿标准为每晚400元。成都出差的住宿标准为每晚350元。"),
    ])
    .await;
    for (phrasing, answer) in [
        (
            "How many days of annual leave do staff get?",
            "Staff get 25 days of annual leave. See [2] for more.",
        ),
        ("广州出差住宿标准是多少？", "广州的住宿标准已调整为每晚520元。"),
    ] {
        base.post("curated", json!({ "phrasings": [phrasing], "answer": answer }))
            .await
            .expect(201);
    }
    for (question, mode, fact) in [
        ("how many days of ANNUAL leave do staff get", "curated", "25 days"),
        ("How much annual leave do I have?", "curated", "25 days"),
        ("What is the annual leave entitlement?", "curated", "25 days"),
        ("去广州出差，住宿一晚的标准是多少", "curated", "520"),
        ("How many days of sick leave do staff get?", "extractive", "10 days"),
        ("成都出差住宿标准是多少？", "extractive", "350"),
    ] {
        let answer = base.ask(question).await;
        assert!(
            answer["mode"] == mode && text(&answer["answer"]).contains(fact),
            "{question}: {answer}"
        );
        let cited = &answer["sources"][answer["citations"][0]["n"].as_u64().unwrap() as usize - 1];
        assert_eq!(cited["curated"], mode == "curated", "{question}");
    }
}

#[tokio::test]
async fn it_is_given_word_for_word_while_it_is_switched_on() {
    let chat = Double::chat("NO_ANSWER").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    let new = json!({ "phrasings": ["When is payday?", "工资哪天发？"], "answer": "On the 25th.\n\n- Or the Friday before." });
    let made = base.post("curated", new).await.expect(201);
    let (id, document) = (text(&made["id"]), text(&made["document_id"]));
    let (streamed, answer) = base.ask_streamed(json!({ "question": "工资哪天发" })).await;
    assert_eq!(
        (streamed.as_str(), &answer["citations"][0]["document_id"]),
        ("On the 25th.\n\n- Or the Friday before. [1]", &json!(document))
    );
    assert!(chat.calls().iter().all(|call| !call.path.ends_with("completions")));

    let path = format!("{}/curated/{id}", base.path);
    server
        .send(
            Method::PUT,
            &path,
            json!({ "phrasings": ["When is payday?"], "answer": "On the 26th." }),
        )
        .await
        .expect(200);
    assert_eq!(base.ask("When is payday?").await["answer"], "On the 26th. [1]");
    base.edit(document, json!({ "valid_from": "2020-01-01" })).await;
    assert_eq!(
        base.post("ask", json!({ "question": "When is payday?", "as_of": "2019" }))
            .await
            .expect(200)["refused"],
        true
    );
    base.edit(document, json!({ "enabled": false })).await;
    assert_eq!(base.ask("When is payday?").await["refused"], true);
    server.send(Method::DELETE, &path, json!({})).await.expect(204);
    server.get(&base.document_path(document)).await.expect(404);
    for bad in [
        json!({ "phrasings": [], "answer": "Yes." }),
        json!({ "phrasings": ["?"], "answer": "Yes." }),
        json!({ "phrasings": ["Why?"], "answer": " " }),
    ] {
        base.post("curated", bad).await.expect_problem(400, "invalid_request");
    }
}

#[tokio::test]
async fn it_takes_the_readers_of_its_grounds_and_is_flagged_when_they_change() {
    let server = Server::start().await;
    let base = server.english().await;
    let leave = |text: &str| json!([{ "id": "leave", "text": text, "readers": ["group:hr"] }]);
    base.add(leave(LEAVE)).await;
    let body = json!({ "phrasings": ["How much leave is there?"], "answer": "25 days.", "rests_on": ["leave"] });
    let made = base.post("curated", body.clone()).await.expect(201);
    assert_eq!(made["readers"], json!(["group:hr"]));
    let change = async || {
        let now =
            server.get(&format!("{}/curated", base.path)).await.expect(200)["curated"][0].take();
        assert_eq!(now["needs_review"], !now["rests_on"][0]["change"].is_null());
        now["rests_on"][0]["change"].clone()
    };
    let review = async || {
        server
            .send(
                Method::PUT,
                &format!("{}/curated/{}", base.path, text(&made["id"])),
                body.clone(),
            )
            .await
            .expect(200)
    };

    base.add(leave(LEAVE)).await;
    base.run("reindex", json!({ "chunk_tokens": 64 })).await;
    assert_eq!(change().await, Value::Null);
    base.add(leave("Employees get 22 days.")).await;
    assert_eq!(change().await, "changed");
    review().await;
    assert_eq!(change().await, Value::Null);
    base.add_texts(&[("newer", "Employees get 23 days.")]).await;
    base.edit("newer", json!({ "supersedes": "leave" })).await;
    assert_eq!(change().await, "superseded");
    review().await;
    base.delete("leave").await;
    assert_eq!(change().await, "deleted");
    assert_eq!(base.ask("How much leave is there?").await["answer"], "25 days. [1]");
}
