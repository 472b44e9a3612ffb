//! Terse, chatty, misspelt and translated questions, follow-ups, further hops, and refusals.

use serde_json::json;

use super::{add_files, assert_refused, assert_says, follow_up};
use crate::support::{Base, Server, each, files, list, text};

const HEATERS: [(&str, &str); 2] = [
    (
        "Ember H2 heater.md",
        "# User manual\n\n## Data\n\nIt weighs 3.2 kg. The cable is 1.5 m long.\n\n## Care\n\nClean the grille every 4 weeks.\n",
    ),
    (
        "Ember H6 heater.md",
        "# User manual\n\n## Data\n\nIt weighs 8.9 kg. The cable is 2.5 m long.\n\n## Care\n\nClean the grille every 6 weeks.\n",
    ),
];

async fn with_samples(server: &Server) -> Base<'_> {
    let base = server.base("default");
    for name in ["pump-manual.pdf", "差旅制度.pdf", "onboarding.md", "会议室.md"] {
        base.upload(name, files::sample(name)).await;
    }
    base
}

#[tokio::test]
async fn plain_questions_about_the_samples_are_answered_in_both_languages() {
    let server = Server::start().await;
    let base = with_samples(&server).await;
    for (question, fact) in [
        ("How long is the warranty?", "three years"),
        ("出差需要谁批准？", "批准"),
        ("Where do I get my laptop?", "help desk"),
        ("paid leave", "25 days"),
        ("会议室可以提前多久预订？", "两周"),
        ("梅有多少个座位？", "座位: 40"),
        ("水泵每小时能抽多少水？", "3,000 litres"),
        ("每周可以在家办公几天？", "three days"),
        ("How far ahead can I book a meeting room?", "两周"),
        ("hi there! sorry, dumb q, how long is the waranty? thx", "three years"),
        ("那个啥，想问下会议室最多能提前多久订啊", "两周"),
    ] {
        assert_says(&base.ask(question).await, &[fact], &[]);
    }
    let reply = base.ask("hey, my lpatop got stolen, who do i tell?").await;
    assert_eq!(reply["searched"], "my laptop got stolen, who do i tell?");
}

#[tokio::test]
async fn small_talk_gets_a_short_reply_with_no_citation() {
    let server = Server::start().await;
    let base = with_samples(&server).await;
    base.edit("onboarding.md", json!({ "enabled": false })).await;
    for (message, part) in [
        ("Hello!", "Ask me"),
        ("好的，谢谢", "不客气"),
        ("what do you have?", "会议室使用说明"),
        ("你能回答什么问题？", "会议室使用说明"),
    ] {
        let reply = base.ask(message).await;
        assert_eq!(
            [&reply["refused"], &reply["mode"], &reply["citations"]],
            [&json!(false), &json!("conversational"), &json!([])]
        );
        assert!(
            text(&reply["answer"]).contains(part) && !text(&reply["answer"]).contains("first week"),
            "{reply}"
        );
    }
}

#[tokio::test]
async fn a_model_that_stands_only_in_a_files_name_picks_that_file() {
    let server = Server::start().await;
    let base = server.base("default");
    add_files(&base, &HEATERS).await;
    assert_says(&base.ask("How heavy is the H6?").await, &["8.9 kg"], &["3.2"]);
    assert_says(&base.ask("H2 cable length").await, &["1.5 m"], &["2.5"]);
    let reply = follow_up(
        &base,
        ["How often is the grille of the H2 cleaned?", "Every 4 weeks.", "And the H6?"],
    )
    .await;
    assert_says(&reply, &["6 weeks"], &["4 weeks"]);
    assert_says(
        &follow_up(&base, ["How heavy is the H6?", "8.9 kg.", "How long is its cable?"]).await,
        &["2.5 m"],
        &["1.5"],
    );

    let reply = base.ask("Compare the weight of the H2 and the H6").await;
    assert_says(&reply, &["H2 heater: It weighs 3.2 kg", "H6 heater: It weighs 8.9 kg"], &[]);
    assert!(list(&reply["queries"]).len() >= 3, "{}", reply["queries"]);

    let reply = base.ask("How heavy is the H9?").await;
    assert_refused(&reply, &["Nothing was found for H9; there is H2, H6."]);
    assert!(each(&reply["nearest"], "text")[0].contains("weighs"), "{reply}");
}

#[tokio::test]
async fn a_date_is_found_in_any_spelling() {
    let server = Server::start().await;
    let base = server.base("default");
    base.add_texts(&[
        ("march", "The audit took place on 5 March 2026."),
        ("may", "The audit took place on 3 May 2026."),
    ])
    .await;
    for query in ["2026年3月5日", "2026/3/5", "March 5th", "05.03.2026"] {
        assert_eq!(
            base.found(json!({ "query": query, "mode": "keyword", "rerank": false })).await[0],
            "march",
            "{query}"
        );
    }
}

#[tokio::test]
async fn a_second_search_starts_from_what_the_first_passage_names() {
    let server = Server::start().await;
    let base = server.base("default");
    let decoy = |n: usize| json!({ "text": format!("The company that supplies hinge number {n} was founded in a small town, where it still is.") });
    base.add((1..=12).map(decoy).collect()).await;
    base.add(json!([
        { "id": "part", "title": "Osprey gearbox", "text": "The Osprey gearbox is supplied by Hallworth Drives." },
        { "id": "maker", "title": "Hallworth Drives", "text": "Hallworth Drives began in Ludlow in 1921." },
    ]))
    .await;
    let reply =
        base.ask("In which town was the company that supplies the Osprey gearbox founded?").await;
    let sources = each(&reply["sources"], "document_id");
    assert!(sources.contains(&"part") && sources.contains(&"maker"), "{reply}");
    assert!(
        list(&reply["queries"]).iter().any(|query| text(query).contains("Hallworth")),
        "{}",
        reply["queries"]
    );
}

#[tokio::test]
async fn no_word_of_a_document_outside_the_filter_mends_a_question() {
    let server = Server::start().await;
    let base = server.base("default");
    base.add_texts(&[
        ("open", "The canteen opens at noon."),
        ("closed", "The merger is planned for June."),
    ])
    .await;
    let ask = async |filter| {
        base.post("ask", json!({ "question": "when is the mergre", "filter": filter }))
            .await
            .expect(200)
    };
    assert_eq!(ask(json!(null)).await["searched"], "when is the merger");
    let reply = ask(json!({ "key": "document_id", "type": "eq", "value": "open" })).await;
    assert!(!reply.to_string().contains("merger"), "{reply}");
}
