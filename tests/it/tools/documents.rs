//! The tools that read the knowledge base, and what is kept of their results.

use reqwest::Method;
use serde_json::{Value, json};

use super::script::{Script, assert_fails, outcomes};
use crate::support::{Reply, each, list, text};

const BOILER: &str = "The boiler must be descaled every 90 days.";

#[tokio::test]
async fn a_passage_that_a_tool_found_is_cited_and_leaves_with_its_document_or_base() {
    let script = Script::start().await;
    let server = script.server("").await;
    let (base, other) = (
        server.base("english"),
        server.create(json!({ "name": "other", "profile": "english" })).await,
    );
    let search = ("search_knowledge", json!({ "query": "descaling the boiler" }));
    let read = ("read_document", json!({ "document": "other:manual" }));
    let (document, path) =
        (other.document_path("manual"), format!("{}/conversations/c", base.path));
    for (turn, (call, deleted)) in
        [(search, &document), (read, &other.path)].into_iter().enumerate()
    {
        other.add_texts(&[("manual", BOILER)]).await;
        let sum = ("calc_math", json!({ "expression": "90 * 2" }));
        script.plan(&[&[call], &[sum]], &format!("{BOILER} [2] Refunds take 14 days [1]."));
        let request = json!({ "question": "How long do refunds take?", "tools": true, "bases": ["other"], "top_k": 1, "conversation_id": "c" });
        let answer = base.post("ask", request).await.expect(200);
        assert_eq!(each(&answer["sources"], "document_id"), ["policy", "manual"]);
        let citation = &answer["citations"][0];
        assert_eq!(
            [&citation["n"], &citation["quote"], &citation["verified"]],
            [&json!(2), &json!(BOILER), &json!(true)]
        );
        assert!(
            text(&answer["tool_calls"][0]["result"])
                .starts_with("[2] manual (document: other:manual)\n")
        );
        assert_eq!(
            server.get(&path).await.expect(200)["turns"][turn]["tool_calls"],
            answer["tool_calls"]
        );

        Reply::to(server.request(Method::DELETE, deleted)).await.expect(204);
        let stored = server.get(&path).await.expect(200)["turns"][turn].take();
        let stored_text = stored.to_string();
        assert!(
            stored["answer"].is_null()
                && !stored_text.contains("descal")
                && !stored_text.contains("90 *"),
            "{stored}"
        );
        assert_eq!(stored["tool_calls"][1]["name"], "calc_math");
    }
}

#[tokio::test]
async fn a_long_document_is_read_in_pages_and_a_filter_binds_every_tool() {
    let script = Script::start().await;
    let server = script.server("").await;
    let base = server.base("english");
    let lines: Vec<_> =
        (1..=80).map(|shelf| format!("Shelf {shelf} holds spare gaskets for the pump.")).collect();
    base.add_texts(&[("shelves", &lines.join("\n\n"))]).await;
    let (mut part, mut pages) = (Some(1), Vec::new());
    while let Some(from) = part {
        let page = script
            .outcomes(&base, &[("read_document", json!({ "document": "shelves", "part": from }))])
            .await
            .remove(0)
            .unwrap();
        part = page
            .strip_prefix("The document goes on at part ")
            .and_then(|rest| rest.split('.').next()?.parse().ok());
        pages.push(page);
    }
    assert!(pages.len() > 1 && lines.iter().all(|line| pages.concat().matches(line).count() == 1));

    let hidden = json!({ "document": "shelves" });
    script.plan(
        &[&[
            ("read_document", hidden.clone()),
            ("query_table", hidden),
            ("search_knowledge", json!({ "query": "gaskets" })),
        ]],
        "NO_ANSWER",
    );
    let filter = json!({ "key": "document_id", "type": "eq", "value": "policy" });
    let answer = base
        .post("ask", json!({ "question": "What is kept?", "tools": true, "filter": filter }))
        .await
        .expect(200);
    outcomes(&answer)[..2].iter().for_each(|result| assert_fails(result, "no document `shelves`"));
    assert!(!answer.to_string().contains("Shelf"), "{answer}");
}

#[tokio::test]
async fn a_total_covers_every_row_and_is_cited_by_its_rows() {
    let script = Script::start().await;
    let server = script.server("").await;
    let base = server.base("english");
    // Thirty sales a month, of 1,000.10 to 1,029.10 euros, in rows 2 to 121.
    let row = |n: usize| {
        format!(
            "2024/{}/{},{},\"€1,{:03}.10\"\n",
            n / 30 + 1,
            n % 28 + 1,
            ["North", "South"][n % 2],
            n % 30
        )
    };
    let sheet = format!(
        "Date,Region,Amount\n{}2024/5/1,East,pending\nTotal,,121752\n",
        (0..120).map(row).collect::<String>()
    );
    base.upload("sales.csv", sheet).await;
    let query = |mut request: Value| {
        request["document"] = json!("sales.csv");
        ("query_table", request)
    };
    let sum = json!([{ "op": "sum", "column": "amount" }]);
    let march = query(
        json!({ "where": [{ "column": "Date", "op": "eq", "value": "2024-03" }], "aggregate": sum }),
    );
    let said = "The total for March is €30,438.00. The total for April is €99,999.";
    let answer = script.ask(&base, "What is the total for March?", &[&[march]], said).await;
    let [citation] = list(&answer["citations"]) else { panic!("{answer}") };
    assert_eq!(
        [&citation["quote"], &citation["row"], &citation["row_end"], &citation["verified"]],
        [&json!("Total Amount: 30438"), &json!(62), &json!(91), &json!(true)]
    );
    assert_eq!(answer["unsupported"], json!(["The total for April is €99,999."]));

    let late = json!([{ "column": "Date", "op": "gte", "value": "2024-04-01" }, { "column": "Amount", "op": "gt", "value": 1027.1 }]);
    let calls = [
        query(json!({ "aggregate": sum })),
        query(
            json!({ "group_by": ["region"], "aggregate": [{ "op": "avg", "column": "Amount" }, { "op": "count" }], "sort_by": "Amount", "descending": true }),
        ),
        query(json!({ "where": late, "sort_by": "Amount", "descending": true })),
        query(
            json!({ "where": [{ "column": "Date", "op": "eq", "value": "March" }], "aggregate": sum }),
        ),
        query(json!({ "group_by": ["City"] })),
        query(json!({ "filter": [], "aggregate": sum })),
    ];
    let results = script.outcomes(&base, &calls).await;
    for (result, ending) in results.iter().zip([
        "own total rows were left out. Left out as no number: 1 of the cells of Amount, such as \"pending\".\n\nTotal Amount: 121752",
        "Region: South | Average Amount: 1015.1 | Count: 60\n\nRegion: North | Average Amount: 1014.1 | Count: 60\n\nRegion: East | Average Amount: none | Count: 1",
        "left out.\n\nDate: 2024/4/8 | Region: South | Amount: €1,029.10\n\nDate: 2024/4/7 | Region: North | Amount: €1,028.10",
        "A row looks like this: Date: 2024/1/1 | Region: North | Amount: €1,000.10",
    ]) {
        assert!(result.as_ref().is_ok_and(|result| result.ends_with(ending)), "{result:?}");
    }
    assert_fails(&results[4], "`Date`, `Region`, `Amount`");
    assert_fails(&results[5], "unknown field `filter`");
}
