//! Follow-ups, stored conversations, and questions that reach beyond one base.

use base64::Engine;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::support::{
    Base, Call, Double, Reply, Server, completion, each, eventually, files, text,
};

const KETTLES: [(&str, &str); 2] = [
    ("aurora", "The Aurora kettle weighs 900 grams. The price of the Aurora is 45 euros."),
    ("borealis", "The Borealis kettle weighs 1,200 grams. The price of the Borealis is 80 euros."),
];

#[tokio::test]
async fn with_no_chat_model_a_follow_up_finds_the_earlier_subject() {
    let server = Server::start().await;
    let base = server.base("default");
    base.add_texts(&KETTLES).await;
    base.add_texts(&[
        ("极光", "极光水壶重900克。极光水壶的价格是299元。"),
        ("星河", "星河水壶重1200克。星河水壶的价格是599元。"),
    ])
    .await;
    for (earlier, question, subject, fact) in [
        ("How much does the Borealis kettle weigh?", "And the price?", "Borealis", "80 euros"),
        ("星河水壶有多重？", "它多少钱", "星河", "599"),
    ] {
        let history = json!([{ "role": "user", "content": earlier }, { "role": "assistant", "content": "1200" }]);
        let answer =
            base.post("ask", json!({ "question": question, "history": history })).await.expect(200);
        assert!(
            text(&answer["searched"]).contains(subject)
                && text(&answer["citations"][0]["quote"]).contains(fact),
            "{answer}"
        );
    }
}

#[tokio::test]
async fn a_chat_model_rewrites_a_follow_up_and_is_asked_again_once_for_bad_json() {
    let is_rewrite = |call: &Call| call.body["response_format"]["type"] == "json_schema";
    let chat = Double::start(move |call| match (is_rewrite(call), call.number) {
        (true, 0) => completion("Sure!"),
        (true, _) => completion(
            "<think>{hush}</think>{\"question\": \"What is the price of the Aurora kettle?\"}",
        ),
        (false, _) => completion("The price of the Aurora is 45 euros [1]."),
    })
    .await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    base.add_texts(&KETTLES).await;
    let history = json!([
        { "role": "user", "content": "How heavy is the Aurora kettle?" },
        { "role": "assistant", "content": "<think>hush</think>900 grams [2]." },
    ]);
    let answer = base
        .post("ask", json!({ "question": "And the price?", "history": history }))
        .await
        .expect(200);
    assert_eq!(
        (&answer["searched"], &answer["citations"][0]["document_id"]),
        (&json!("What is the price of the Aurora kettle?"), &json!("aurora"))
    );
    let calls = chat.calls();
    assert_eq!((calls.len(), &calls[2].body["messages"][2]["content"]), (3, &json!("900 grams.")));
    assert!(calls.iter().all(|call| !call.body.to_string().contains("hush")));
}

#[tokio::test]
async fn a_stored_conversation_survives_a_restart_but_not_the_deletion_of_what_it_cites() {
    let mut server = Server::start().await;
    server.english().await.add_texts(&KETTLES).await;
    let turn =
        |question: &str| json!({ "question": question, "conversation_id": "shop/1", "top_k": 1 });
    server
        .base("english")
        .post("ask", turn("How much does the Aurora kettle weigh?"))
        .await
        .expect(200);
    server.restart().await;
    let base = server.base("english");
    assert!(
        text(&base.post("ask", turn("And the price?")).await.expect(200)["answer"])
            .contains("45 euros")
    );
    base.post("ask", turn("What is the price of the Borealis kettle?")).await.expect(200);
    let (all, path) =
        (format!("{}/conversations", base.path), format!("{}/conversations/shop%2F1", base.path));
    assert_eq!(each(&server.get(&all).await.expect(200)["conversations"], "id"), ["shop/1"]);
    assert_eq!(
        server.get(&path).await.expect(200)["turns"][1]["citations"][0]["document_id"],
        "aurora"
    );

    base.delete("aurora").await;
    let turns = server.get(&path).await.expect(200)["turns"].take();
    assert!(
        turns[0]["answer"].is_null() && text(&turns[2]["answer"]).contains("80 euros"),
        "{turns}"
    );
    assert!(!turns.to_string().contains("45 euros") && !turns.to_string().contains("900 grams"));
    Reply::to(server.request(Method::DELETE, &path)).await.expect(204);
    server.get(&path).await.expect_problem(404, "conversation_not_found");
}

#[tokio::test]
async fn a_turn_keeps_its_queries_and_nearest_passages_while_their_documents_stay() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add(json!([
        { "id": "part", "title": "Osprey gearbox", "text": "The Osprey gearbox is supplied by Hallworth Drives." },
        { "id": "maker", "title": "Hallworth Drives", "text": "Hallworth Drives began in Ludlow in 1921." },
    ]))
    .await;
    let ask = async |id: &str, question: &str| {
        base.post("ask", json!({ "question": question, "conversation_id": id })).await.expect(200)
    };
    let hop =
        ask("hop", "In which town was the company that supplies the Osprey gearbox founded?").await;
    let refusal = ask("refusal", "Who repairs the canteen's dishwasher?").await;
    assert!(
        hop["queries"].to_string().contains("Hallworth") && refusal["refused"] == true,
        "{hop}"
    );
    assert_eq!(base.turns("hop").await[0]["queries"], hop["queries"]);
    let turn = base.turns("refusal").await[0].take();
    assert_eq!(each(&turn["nearest"], "text"), each(&refusal["nearest"], "text"));
    assert_eq!((each(&turn["nearest"], "text").len(), &turn["sources"]), (2, &refusal["sources"]));

    base.delete("part").await;
    assert_eq!(base.turns("hop").await[0]["queries"], json!([]));
    assert_eq!(each(&base.turns("refusal").await[0]["nearest"], "document_id"), ["maker"]);
}

#[tokio::test]
async fn a_question_spans_bases_and_its_own_document_is_not_kept() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&KETTLES[..1]).await;
    server
        .create(json!({ "name": "other", "profile": "english" }))
        .await
        .add_texts(&KETTLES[1..])
        .await;
    let answer = base
        .post(
            "ask",
            json!({ "question": "What is the price of the Borealis?", "bases": ["other"] }),
        )
        .await
        .expect(200);
    assert!(
        answer["sources"][0]["base"] == "other" && text(&answer["answer"]).contains("80 euros"),
        "{answer}"
    );

    let question = "When must the boiler be descaled?";
    let pdf = files::pdf(&[
        "Keep the door shut.".into(),
        "The boiler must be descaled every 90 days.".into(),
    ]);
    let document = json!({ "name": "note.pdf", "base64": base64::engine::general_purpose::STANDARD.encode(pdf) });
    let citation = base
        .post("ask", json!({ "question": question, "document": document }))
        .await
        .expect(200)["citations"][0]
        .take();
    assert_eq!((&citation["document_id"], &citation["page"]), (&json!("note.pdf"), &json!(2)));
    assert_eq!(base.ask(question).await["refused"], true);
    let empty = json!({ "question": question, "document": { "name": "a.txt", "base64": "" } });
    base.post("ask", empty).await.expect_problem(422, "unreadable_document");
}

/// Asks in the conversation `c`, and has the chat model say `words`.
async fn say(base: &Base<'_>, told: &Mutex<String>, question: &str, words: &str) -> Value {
    *told.lock().await = words.into();
    base.post("ask", json!({ "question": question, "conversation_id": "c", "top_k": 1 }))
        .await
        .expect(200)
}

#[tokio::test]
async fn deleted_text_leaves_the_later_turns_that_repeat_it_and_the_history() {
    let (chat, told) = Double::told().await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    base.add_texts(&[("vault", "The vault opens with the word marzipan.")]).await;
    say(&base, &told, "Which word opens the vault?", "The vault opens with the word marzipan [1].")
        .await;
    let refunds = "How many days does it take until refunds are paid?";
    say(
        &base,
        &told,
        refunds,
        "Refunds are paid within 14 days [1]. As I said, marzipan opens it.",
    )
    .await;
    let verified =
        say(&base, &told, refunds, "# marzipan\nRefunds are paid within 14 days [1].").await;
    assert_eq!(
        (&verified["unsupported"], &verified["citations"][0]["document_id"]),
        (&json!([]), &json!("policy"))
    );
    say(&base, &told, refunds, "Refunds take 14 days [1].").await;

    base.delete("vault").await;
    let turns = base.turns("c").await;
    assert!(!turns.to_string().contains("marzipan"), "{turns}");
    assert_eq!(turns[3]["answer"], "Refunds take 14 days [1].", "it repeats nothing");
    let calls = chat.calls().len();
    say(&base, &told, refunds, "Refunds take 14 days [1].").await;
    assert!(chat.calls()[calls..].iter().all(|call| !call.body.to_string().contains("marzipan")));
}

#[tokio::test]
async fn a_key_does_not_read_in_its_conversations_what_it_may_no_longer_see() {
    let ((chat, told), admin) = (Double::told().await, "the-administrators-key");
    let mut server = Server::with_key(&format!("chat_url = '{}/v1'", chat.url), admin).await;
    let documents =
        [("vault", "The vault opens with the word marzipan."), ("lunch", "Lunch is at noon.")]
            .map(|(id, text)| json!({ "id": id, "text": text, "metadata": { "team": "a" } }));
    server.english().await.add(json!(documents)).await;
    let filter = json!({ "key": "team", "type": "eq", "value": "a" });
    let key = json!({ "name": "a", "level": "read", "filter": filter });
    let key = server.send(Method::POST, "/api/v1/keys", key).await.expect(201);
    server.send_key(text(&key["key"]));
    let base = server.base("english");
    say(&base, &told, "Which word opens the vault?", "The vault opens with the word marzipan [1].")
        .await;
    say(&base, &told, "At what time is lunch?", "Lunch is at noon [1]. Remember marzipan.").await;
    let move_vault = async |team: &str| {
        let edit = server.request(Method::PATCH, &base.document_path("vault")).bearer_auth(admin);
        Reply::to(edit.json(&json!({ "metadata": { "team": team } }))).await.expect(200)
    };

    move_vault("b").await;
    let (turns, calls) = (base.turns("c").await, chat.calls().len());
    assert!(!turns.to_string().contains("marzipan") && turns[0]["sources"] == json!([]), "{turns}");
    assert_eq!(turns[0]["queries"], json!([]));
    say(&base, &told, "At what time is lunch?", "Lunch is at noon [1]. Enjoy the meal.").await;
    assert!(chat.calls()[calls..].iter().all(|call| !call.body.to_string().contains("marzipan")));
    assert!(text(&base.turns("c").await[2]["answer"]).contains("Enjoy"));
    move_vault("a").await;
    assert!(
        text(&base.turns("c").await[0]["answer"]).contains("marzipan"),
        "hiding deletes nothing"
    );
}

#[tokio::test]
async fn a_conversation_that_is_deleted_while_it_answers_stays_deleted() {
    let (chat, told) = Double::told().await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let (base, question) = (server.base("english"), "How long do refunds take?");
    let path = format!("{}/conversations/c", base.path);
    for earlier_turns in [0, 1] {
        for _ in 0..earlier_turns {
            say(&base, &told, question, "Refunds take 14 days [1].").await;
        }
        let (calls, silence) = (chat.calls().len(), told.lock().await);
        let delete = async {
            eventually("the chat model is asked", async || chat.calls().len() > calls).await;
            Reply::to(server.request(Method::DELETE, &path)).await.expect(204);
            drop(silence);
        };
        let ask = base.post("ask", json!({ "question": question, "conversation_id": "c" }));
        tokio::join!(ask, delete).0.expect(200);
        server.get(&path).await.expect_problem(404, "conversation_not_found");
    }
}
