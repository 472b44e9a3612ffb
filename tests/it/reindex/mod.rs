//! Changing a base's model or chunking while it serves.

mod interrupted;
mod progress;
mod readings;
mod swapped;
mod under_load;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Base, ENGLISH_EMBEDDER, GatedEmbedder, Server, each, files, list, text};

const FACTS: [(&str, &str); 4] = [
    ("bread", "Sourdough is baked at high heat."),
    ("train", "The express leaves the station at noon."),
    ("cat", "A kitten sleeps on the sofa."),
    ("tax", "Income tax is due in April."),
];

async fn profile_of(base: &Base<'_>) -> Value {
    base.server.get(&base.path).await.expect(200)["profile"].take()
}

async fn nearest(base: &Base<'_>, query: &str) -> String {
    base.found(json!({ "query": query, "mode": "vector", "rerank": false })).await.remove(0)
}

#[tokio::test]
async fn a_rollback_catches_up_with_what_came_and_went_since_the_switch() {
    let embedder = GatedEmbedder::start().await;
    let server = Server::with(&embedder.profile(), &[]).await;
    let base = server.create(json!({ "name": "facts", "profile": "gated" })).await;
    base.add_texts(&FACTS).await;
    base.post("rollback", json!({})).await.expect_problem(400, "invalid_request");
    base.post("reindex", json!({ "profile": "none" })).await.expect_problem(400, "unknown_profile");

    let job = base.run("reindex", json!({ "profile": "english" })).await;
    assert_eq!((&job["kind"], &job["progress"]["done"]), (&json!("reindex"), &json!(4)));
    assert_eq!(profile_of(&base).await, "english");
    base.delete("cat").await;
    base.add_texts(&[
        ("rain", "Heavy showers are forecast."),
        ("tax", "Customs duty is paid at the border."),
    ])
    .await;
    server
        .send(Method::PATCH, &base.document_path("bread"), json!({ "title": "Bakery" }))
        .await
        .expect(200);
    base.settle().await;

    base.run("rollback", json!({})).await;
    assert_eq!(profile_of(&base).await, "gated");
    assert_eq!(embedder.calls_with("express"), 1, "what did not change is not embedded again");
    assert_eq!(embedder.calls_with("Bakery"), 1);
    for mode in ["keyword", "vector"] {
        let hits = base
            .search(json!({ "query": "showers duty express bakery kitten income", "mode": mode }))
            .await;
        let mut texts = each(&hits, "text");
        texts.sort();
        assert_eq!(
            texts,
            [
                "Customs duty is paid at the border.",
                "Heavy showers are forecast.",
                FACTS[0].1,
                FACTS[1].1
            ]
        );
        assert!(list(&hits).iter().all(|hit| hit["also_in"] == json!([])), "{hits}");
    }
    let history = server.get(&format!("{}/jobs?kind=reindex", base.path)).await.expect(200);
    assert_eq!(each(&history["jobs"], "status"), ["succeeded"; 2]);
}

#[tokio::test]
async fn a_generation_that_scores_worse_needs_force() {
    // The prefix drowns every query, so this profile finds the same passage for all of them.
    let bad = format!(
        "[profiles.bad]\nembedding.model = '{ENGLISH_EMBEDDER}'\nembedding.query_prefix = '{}'\nkeyword_weight = 0.0",
        "income tax ".repeat(150)
    );
    let server = Server::with(&bad, &[]).await;
    let base = server.english().await;
    base.add_texts(&FACTS).await;
    let questions = [("young feline", "cat"), ("railway timetable", "train")]
        .map(|(question, id)| json!({ "question": question, "relevant": [id] }).to_string());
    let stored = server
        .request(Method::POST, &format!("{}/questions", base.path))
        .body(questions.join("\n"));
    assert!(stored.send().await.unwrap().status().is_success());

    let job =
        server.ended(&base.post("reindex", json!({ "profile": "bad" })).await.expect(202)).await;
    assert_eq!(job["error"]["code"], "needs_force", "{job}");
    assert!(job["result"]["ndcg_after"].as_f64() < job["result"]["ndcg_before"].as_f64());
    assert_eq!(profile_of(&base).await, "english");
    base.run("reindex", json!({ "profile": "bad", "force": true })).await;
    assert_eq!(profile_of(&base).await, "bad");
    base.run("reindex", json!({ "profile": "english" })).await;
    assert_eq!(nearest(&base, "young feline").await, "cat");
}

#[tokio::test]
async fn another_model_of_the_same_dimension_is_noticed_and_a_reindex_mends_the_base() {
    let mut server = Server::start().await;
    server.english().await.add_texts(&FACTS).await;
    let unneeded = server.base("english").run("reindex", json!({ "if_changed": true })).await;
    assert_eq!(unneeded["result"]["was_needed"], false);
    let other = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
    server.environment.push(("LOREBASE_PROFILES__ENGLISH__EMBEDDING__MODEL".into(), other.into()));
    server.restart().await;

    let base = server.base("english");
    let reply =
        base.post("search", json!({ "query": "kitten", "rerank": false })).await.expect(200);
    assert_eq!(reply["degraded"], json!(["vector"]));
    let late = base.try_add(json!([{ "id": "rain", "text": "Heavy showers are forecast." }])).await;
    assert_eq!(late[0]["error"]["code"], "model_changed");
    base.run("reindex", json!({ "if_changed": true })).await;
    base.settle().await;
    assert_eq!(nearest(&base, "小猫").await, "cat");
    assert_eq!(nearest(&base, "下雨").await, "rain");

    let job = server.ended(&base.post("rollback", json!({})).await.expect(202)).await;
    assert_eq!(job["error"]["code"], "model_changed", "the old model is no longer there to ask");
}

#[tokio::test]
async fn another_chunk_size_is_cut_from_the_stored_text() {
    let server = Server::start().await;
    let base = server.english().await;
    let lines: String =
        (0..40).map(|number| format!("Valve {number} is checked on day {number}. ")).collect();
    let before = base.upload("valves.txt", lines).await["chunks"].as_u64();
    base.post("reindex", json!({ "chunk_tokens": 8 })).await.expect_problem(400, "invalid_request");
    base.run("reindex", json!({ "chunk_tokens": 32 })).await;
    assert!(base.document("valves.txt").await["chunks"].as_u64() > before.map(|chunks| 3 * chunks));
    assert!(
        text(&base.search(json!({ "query": "\"Valve 17\"" })).await[0]["text"])
            .contains("Valve 17")
    );
}

#[tokio::test]
async fn extracting_again_retries_what_failed_and_keeps_what_cannot_be_read_twice() {
    let mut server = Server::with("", &[("LOREBASE_LIMITS__PAGES", "1")]).await;
    let base = server.english().await;
    assert_eq!(
        base.upload("long.pdf", files::pdf(&["First page.".into(), "The gasket is blue.".into()]))
            .await["status"],
        "failed"
    );
    let locked = reqwest::multipart::Part::bytes(include_bytes!("../../files/locked.pdf"))
        .file_name("locked.pdf");
    let form = reqwest::multipart::Form::new().text("password", "sesame-4711").part("file", locked);
    base.post_form("documents?wait=true", form).await.expect(200);
    let locked_text = base.chunks("locked.pdf").await[0]["text"].take();
    assert!(locked_text.is_string());
    base.upload(
        "box.zip",
        files::zip(&[("a.txt", b"Apples are red."), ("b.txt", b"Plums are blue.")]),
    )
    .await;
    base.delete("box.zip/b.txt").await;
    server.environment.retain(|(name, _)| name != "LOREBASE_LIMITS__PAGES");
    server.restart().await;

    let base = server.base("english");
    base.run("reindex", json!({ "extract": true })).await;
    base.settle().await;
    assert_eq!(base.found(json!({ "query": "gasket", "mode": "keyword" })).await, ["long.pdf"]);
    assert_eq!(base.chunks("locked.pdf").await[0]["text"], locked_text);
    assert_eq!(
        base.found(json!({ "query": "apples plums", "mode": "keyword" })).await,
        ["box.zip/a.txt"]
    );
}

#[tokio::test]
#[ignore = "needs Tesseract; .ci/run provides it"]
async fn extracting_again_reads_the_pages_that_had_no_ocr() {
    let mut server = Server::with("", &[("LOREBASE_OCR", "off")]).await;
    let document = server
        .english()
        .await
        .upload("mixed.pdf", include_bytes!("../../files/half-scanned.pdf"))
        .await;
    assert_eq!(document["warnings"][0]["pages"], json!([2]), "{document}");
    server.environment.retain(|(name, _)| name != "LOREBASE_OCR");
    server.restart().await;
    let base = server.base("english");
    base.run("reindex", json!({ "extract": true })).await;
    assert_eq!(base.document("mixed.pdf").await["warnings"], json!([]));
    assert_eq!(
        base.search(json!({ "query": "compressor", "mode": "keyword" })).await[0]["page_end"],
        2
    );
}
