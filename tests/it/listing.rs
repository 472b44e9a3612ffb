//! Finding one's way among documents, conversations and jobs.

use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::support::{Base, Server, each, text};

async fn read(base: &Base<'_>, route: &str) -> Value {
    base.server.get(&format!("{}/{route}", base.path)).await.expect(200)
}

/// One to a page, so that every cursor is used.
async fn ids(base: &Base<'_>, query: &str) -> String {
    let (mut ids, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = read(base, &format!("documents?limit=1&{query}&cursor={cursor}")).await;
        ids.extend(each(&page["documents"], "id").into_iter().map(String::from));
        let Some(next) = page["next_cursor"].as_str() else { return ids.join(" ") };
        cursor = next.into();
    }
}

#[tokio::test]
async fn documents_are_sorted_and_found_by_folder_or_any_name() {
    let server = Server::start().await;
    let base = server.english().await;
    base.put_file("it/pump-manual.md", "# Care\n\nThe office opens at six.", &[("title", "Guide")])
        .await;
    base.add_texts(&[
        ("hr/old/rules", "The office opens at eight."),
        ("hr/faq", "Q: Where do bicycles stand?\nA: In the yard."),
        ("hrm", "Nothing."),
    ])
    .await;
    for (query, expected) in [
        ("sort=newest", "hrm hr/faq hr/old/rules it/pump-manual.md"),
        ("sort=name&folder=hr/", "hr/faq hr/old/rules"),
        ("title=PUMP-manual", "it/pump-manual.md"),
        ("title=hr&sort=newest", "hrm hr/faq hr/old/rules"),
        ("folder=%25", ""),
    ] {
        assert_eq!(ids(&base, query).await, expected, "{query}");
    }
    assert_eq!(
        read(&base, "folders").await["folders"],
        json!([{ "path": "hr/", "documents": 2 }, { "path": "it/", "documents": 1 }])
    );
    assert_eq!(each(&read(&base, "folders?under=hr/").await["folders"], "path"), ["hr/old/"]);
    for (folder, fact) in [("hr/", "eight"), ("it/", "six"), ("none/", "")] {
        let answer = base
            .post("ask", json!({ "question": "When does the office open?", "folder": folder }))
            .await
            .expect(200);
        assert!(
            text(&answer["answer"]).contains(fact) && answer["refused"] == fact.is_empty(),
            "{answer}"
        );
    }

    let suggested = read(&base, "suggestions").await["questions"].take();
    assert_eq!(suggested, json!(["Where do bicycles stand?", "Summarise Guide"]));
    for question in suggested.as_array().unwrap() {
        assert_eq!(base.ask(text(question)).await["refused"], false, "{question}");
    }
}

#[tokio::test]
async fn a_quotation_mark_in_a_files_name_is_read_as_browsers_send_it() {
    let server = Server::start().await;
    let base = server.english().await;
    let form = Form::new()
        .percent_encode_noop()
        .part("file", Part::bytes(&b"A wide screen."[..]).file_name("27%22 monitor.txt"));
    assert_eq!(
        base.post_form("documents", form).await.expect(202)["documents"][0]["id"],
        "27\" monitor.txt"
    );
}

#[tokio::test]
async fn a_continued_conversation_moves_up_and_quiet_syncs_can_be_left_out() {
    let server = Server::start().await;
    let base = server.english().await;
    for id in ["first", "second", "first"] {
        base.post("ask", json!({ "question": "Hello", "conversation_id": id })).await.expect(200);
    }
    assert_eq!(
        each(&read(&base, "conversations").await["conversations"], "id"),
        ["first", "second"]
    );
    base.run("reindex", json!({})).await;
    base.run("sync", json!({})).await;
    assert_eq!(each(&read(&base, "jobs").await["jobs"], "kind"), ["sync", "reindex"]);
    assert_eq!(each(&read(&base, "jobs?quiet=false&limit=1").await["jobs"], "kind"), ["reindex"]);
}
