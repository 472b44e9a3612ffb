//! Seeing why a passage ranks where it does, and measuring a base's ranking.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Base, Reply, Server, each};

async fn animals(server: &Server) -> Base<'_> {
    let base = server.english().await;
    base.add_texts(&[
        ("otters", "Sea otters hold hands while sleeping."),
        ("copy", "Sea otters hold hands while sleeping."),
        ("swifts", "Swifts are sleeping while they fly."),
        ("moles", "Moles dig tunnels."),
    ])
    .await;
    base
}

#[tokio::test]
async fn explain_gives_each_stage_and_expect_names_the_one_that_lost_a_document() {
    let server = Server::start().await;
    let base = animals(&server).await;
    base.try_add(json!([{ "id": "blank", "text": "" }])).await;
    let hits = base.search(json!({ "query": "How do the otters sleep?", "explain": true })).await;
    let explain = &hits[0]["explain"];
    assert_eq!(
        (&explain["matched_terms"], &explain["fused"]["rank"]),
        (&json!(["otter", "sleep"]), &json!(1))
    );
    assert!(
        [&explain["keyword"]["score"], &explain["vector"]["score"], &explain["rerank"]]
            .iter()
            .all(|score| score.as_f64() > Some(0.0))
    );

    let (shown, merged) = (hits[0]["document_id"].clone(), hits[0]["also_in"][0].clone());
    let filter = json!({ "key": "document_id", "type": "ne", "value": "otters" });
    for (expect, more, stage) in [
        (shown, json!({}), "returned"),
        (merged, json!({}), "merged"),
        (json!("blank"), json!({}), "never_read"),
        (json!("unknown"), json!({}), "never_read"),
        (json!("otters"), json!({ "filter": filter }), "filtered_out"),
        (json!("moles"), json!({ "mode": "keyword" }), "not_recalled"),
        (json!("swifts"), json!({ "top_k": 1 }), "outranked"),
    ] {
        let mut request = more;
        (request["query"], request["expect"]) = (json!("How do the otters sleep?"), expect);
        assert_eq!(base.post("search", request).await.expect(200)["expected"]["stage"], stage);
    }
}

#[tokio::test]
async fn eval_stores_questions_in_either_format_and_measures_each_way() {
    let server = Server::start().await;
    let base = animals(&server).await;
    base.post("evaluate", json!({})).await.expect_problem(400, "invalid_request");
    let write =
        |name: &str, text: &str| std::fs::write(server.folder.path().join(name), text).unwrap();
    write(
        "own.jsonl",
        "\u{feff}{\"question\": \"Who digs tunnels?\", \"relevant\": [\"moles\"]}\r\n\r\n",
    );
    write(
        "queries.jsonl",
        "{\"_id\": \"q1\", \"text\": \"burrowing mammal\"}\n{\"_id\": \"q2\", \"text\": \"unlabelled\"}\n{\"_id\": \"q3\", \"text\": \"otters\"}",
    );
    write("qrels.tsv", "query-id\tcorpus-id\tscore\nq1\tmoles\t1\nq2\tmoles\t0\nq3\tmoles\t2\n");
    let eval = |questions: &str| {
        let output = server
            .command()
            .args(["eval", questions, "--base", "english", "--json"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    assert_eq!(
        eval("own.jsonl")["ways"][3],
        json!({ "name": "default", "ndcg": 1.0, "recall": 1.0, "mrr": 1.0 })
    );
    let report = eval(".");
    assert_eq!(
        (&report["questions"], each(&report["ways"], "name")),
        (&json!(3), vec!["keyword", "vector", "fused", "default"])
    );
    assert_eq!([&report["ways"][0]["recall"], &report["ways"][1]["recall"]], [1.0 / 3.0, 1.0]);
    assert_eq!(report["worst"][0]["id"], "q3");
}

#[tokio::test]
async fn questions_may_start_with_a_byte_order_mark_and_are_refused_in_a_legacy_encoding() {
    let server = Server::start().await;
    let line = r#"{"question": "保修多久？", "relevant": ["pump"]}"#;
    let send = async |bytes: Vec<u8>| {
        let request = server.request(Method::POST, "/api/v1/bases/default/questions");
        Reply::to(request.header("content-type", "application/jsonl").body(bytes)).await
    };
    assert_eq!(send(format!("\u{feff}{line}").into_bytes()).await.expect(200)["stored"], 1);
    let in_gbk = encoding_rs::GBK.encode(line).0.into_owned();
    assert!(send(in_gbk).await.expect_problem(400, "malformed_json").contains("UTF-8"));
}

#[tokio::test]
async fn a_deleted_document_is_no_miss() {
    let server = Server::start().await;
    let base = animals(&server).await;
    for (question, relevant) in [
        ("Who digs tunnels?", json!(["moles", "swifts"])),
        ("Who sleeps in flight?", json!(["swifts"])),
    ] {
        base.post("questions", json!({ "question": question, "relevant": relevant }))
            .await
            .expect(200);
    }
    base.delete("swifts").await;
    let scored = base.post("evaluate", json!({})).await.expect(200);
    assert_eq!(
        (&scored["questions"], &scored["left_out"], &scored["ways"][3]["recall"]),
        (&json!(1), &json!(1), &json!(1.0))
    );
    base.delete("moles").await;
    base.run("reindex", json!({ "chunk_tokens": 64 })).await;
}
