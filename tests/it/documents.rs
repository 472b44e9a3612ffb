//! Adding, replacing, changing and deleting documents, also across a kill.

use std::cell::Cell;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::support::{Base, Reply, Server, each, list, text};

#[tokio::test]
async fn a_file_comes_back_byte_for_byte_under_its_chinese_name() {
    let server = Server::start().await;
    let base = server.english().await;
    let bytes: Vec<u8> = (0..2_500_000_u32).map(|n| (n % 251) as u8).collect();
    let stored =
        base.post_form("documents", Base::form("合同 1.bin", bytes.clone())).await.expect(202);
    assert_eq!(stored["documents"][0]["id"], "合同 1.bin");
    let file = server
        .request(Method::GET, &format!("{}/file", base.document_path("合同 1.bin")))
        .send()
        .await
        .unwrap();
    assert!(
        file.headers()["content-disposition"]
            .to_str()
            .unwrap()
            .ends_with("UTF-8''%E5%90%88%E5%90%8C%201.bin")
    );
    assert_eq!(file.bytes().await.unwrap(), bytes);
}

#[tokio::test]
async fn parts_describe_only_the_file_that_follows_them() {
    let server = Server::start().await;
    let base = server.english().await;
    let file = |name: &'static str| Part::text(format!("Notes in {name}.")).file_name(name);
    let form = Form::new()
        .text("id", "notes/a.md")
        .text("title", "First")
        .text("metadata", r#"{"team": "ops"}"#);
    let form = form.part("file", file("a.md")).part("file", file("b.md"));
    let documents =
        base.post_form("documents?wait=true", form).await.expect(200)["documents"].take();
    assert_eq!(
        (each(&documents, "id"), each(&documents, "title")),
        (vec!["notes/a.md", "b.md"], vec!["First", "b.md"])
    );
    assert_eq!(
        (&documents[0]["metadata"], &documents[1]["metadata"]),
        (&json!({ "team": "ops" }), &json!({}))
    );

    server
        .send(Method::PATCH, &base.document_path("b.md"), json!({ "title": "Second" }))
        .await
        .expect(200);
    let again =
        base.post_form("documents", Form::new().part("file", file("b.md"))).await.expect(202);
    assert_eq!(again["documents"][0]["title"], "Second", "the same file again erases nothing");
}

#[tokio::test]
async fn a_file_name_replaces_only_on_request_and_a_failed_replacement_keeps_the_old_text() {
    let server = Server::start().await;
    let base = server.english().await;
    base.upload("plan.txt", "The launch is in March.").await;
    let again = base
        .post_form("documents", Base::form("plan.txt", "The launch is in March."))
        .await
        .expect(202);
    assert_eq!(
        (&again["documents"][0]["version"], &again["documents"][0]["status"]),
        (&json!(1), &json!("ready"))
    );
    base.post_form("documents", Base::form("plan.txt", "The launch is in May."))
        .await
        .expect_problem(409, "document_exists");
    assert_eq!(base.upload("plan.txt", "The launch is in May.").await["version"], 2);
    let failed = base.upload("plan.txt", "").await;
    assert_eq!(
        (&failed["version"], &failed["error"]["code"], &failed["chunks"]),
        (&json!(3), &json!("empty"), &json!(1))
    );
    assert_eq!(
        each(&base.search(json!({ "query": "launch" })).await, "text"),
        ["The launch is in May."]
    );
}

#[tokio::test]
async fn a_document_answers_at_every_moment_of_its_replacement() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[("plan", "The launch has edition 0.")]).await;
    let is_replacing = Cell::new(true);
    let replace = async {
        for edition in 1..=15 {
            base.add_texts(&[("plan", &format!("The launch has edition {edition}."))]).await;
        }
        is_replacing.set(false);
    };
    let search = async |mode| {
        while is_replacing.get() {
            assert_eq!(
                base.found(json!({ "query": "launch", "mode": mode, "rerank": false })).await,
                ["plan"]
            );
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    tokio::join!(replace, search("keyword"), search("vector"));
}

#[tokio::test]
async fn an_edit_is_seen_by_the_next_search() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add(json!([{ "id": "a", "text": "Pumps need oil.", "metadata": { "team": "ops" } }]))
        .await;
    let edit = json!({ "title": "Quarterly upkeep", "metadata": { "team": "sales" } });
    assert_eq!(
        server.send(Method::PATCH, &base.document_path("a"), edit).await.expect(200)["title"],
        "Quarterly upkeep"
    );
    for (mode, team, expected) in
        [("keyword", "sales", 1), ("vector", "sales", 1), ("hybrid", "ops", 0)]
    {
        let filter = json!({ "key": "team", "type": "eq", "value": team });
        assert_eq!(
            base.found(json!({ "query": "upkeep", "mode": mode, "filter": filter })).await.len(),
            expected
        );
    }
}

#[tokio::test]
async fn lists_come_in_pages_and_another_chunk_size_chunks_again() {
    let server = Server::start().await;
    let base = server.english().await;
    let long: String =
        (0..30).map(|n| format!("Valve number {n} is checked on Monday. ")).collect();
    base.add_texts(&[("long", &long), ("b", "Second."), ("c", "Third.")]).await;
    base.try_add(json!([{ "id": "d", "text": " " }])).await;
    let before = base.document("long").await["chunks"].as_u64().unwrap();
    base.patch(json!({ "chunk_tokens": 32 })).await;
    base.settle().await;
    let all = async |route: &str, list_name: &str, field: &str| {
        let (mut items, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page = server
                .get(&format!("{}/{route}limit=2&cursor={after}", base.path))
                .await
                .expect(200);
            items.extend(list(&page[list_name]).iter().map(|item| text(&item[field]).to_owned()));
            cursor = page["next_cursor"].as_str().map(str::to_owned);
        }
        items
    };
    assert_eq!(all("documents?", "documents", "id").await, ["long", "b", "c", "d"]);
    assert_eq!(all("documents?status=failed&", "documents", "id").await, ["d"]);
    let chunks = all("documents/long/chunks?", "chunks", "text").await;
    assert!(chunks.len() as u64 > before + 4);
    assert_eq!(chunks.join(" "), long.trim());
    let counts = server.get(&base.path).await.expect(200);
    assert_eq!(
        counts["documents"],
        json!({ "queued": 0, "processing": 0, "ready": 3, "failed": 1 })
    );
    assert_eq!(counts["chunks"], chunks.len() + 2);
}

#[tokio::test]
async fn what_was_acknowledged_survives_a_kill() {
    let mut server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[
        ("kept", "Otters hold hands."),
        ("deleted", "Herons stand still."),
        ("replaced", "Moles dig."),
    ])
    .await;
    base.delete("deleted").await;
    let queued = json!([{ "id": "replaced", "text": "Badgers dig." }, { "id": "new", "text": "Swifts sleep aloft." }]);
    base.post("documents", json!({ "documents": queued })).await.expect(202);
    server.restart().await;
    let base = server.base("english");
    base.settle().await;
    for mode in ["keyword", "vector"] {
        let hits = base
            .search(json!({ "query": "otters herons moles badgers swifts", "mode": mode }))
            .await;
        let mut texts = each(&hits, "text");
        texts.sort_unstable();
        assert_eq!(texts, ["Badgers dig.", "Otters hold hands.", "Swifts sleep aloft."]);
    }
}

#[tokio::test]
async fn a_deleted_base_leaves_nothing_to_its_namesake() {
    let mut server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[("a", "Otters hold hands.")]).await;
    for path in [base.path.as_str(), "/api/v1/bases/default"] {
        Reply::to(server.request(Method::DELETE, path)).await.expect(204);
    }
    assert_eq!(std::fs::read_dir(server.data().join("indexes")).unwrap().count(), 0);
    server.restart().await;
    assert_eq!(server.get("/api/v1/bases").await.expect(200)["bases"], json!([]));
    assert_eq!(server.english().await.search(json!({ "query": "otters" })).await, json!([]));
}
