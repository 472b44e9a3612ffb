//! What a chat model is given for these questions. The model is a double.

use serde_json::{Value, json};

use super::tables::parts;
use super::{FAQ, add_files, procedure};
use crate::support::{Call, Double, Server, completion, each, list, text};

fn request_of(call: &Call) -> &str {
    each(&call.body["messages"], "content").last().unwrap()
}

async fn with_chat(chat: &Double) -> Server {
    Server::with_chat(&format!("{}/v1", chat.url), "").await
}

fn long_manual() -> String {
    let section = |n: usize| {
        format!(
            "## Hall {n}\n\nHall {n} holds {} pallets. {}\n\n",
            7 * n,
            "Its doors are checked at the end of every shift. ".repeat(12)
        )
    };
    format!("# Warehouse handbook\n\n{}", (1..=30).map(section).collect::<String>())
}

#[tokio::test]
async fn the_model_judges_what_is_near_and_is_spared_what_is_not() {
    let chat = Double::chat("NO_ANSWER").await;
    let server = with_chat(&chat).await;
    let base = server.base("default");
    add_files(&base, &[("descaling.md", &procedure()), ("depot.txt", FAQ)]).await;
    assert_eq!(base.ask("Who painted the ceiling of the Sistine Chapel?").await["refused"], true);
    assert!(chat.calls().is_empty());
    let reply = base.ask("Which brand of descaler goes into the boiler?").await;
    assert!(
        reply["refused"] == true
            && reply["mode"] == "generated"
            && !list(&reply["nearest"]).is_empty(),
        "{reply}"
    );

    base.ask("What are the steps of the boiler descaling?").await;
    let calls = chat.calls();
    assert!(
        (1..=12).all(|number| request_of(calls.last().unwrap()).contains(&format!("\n{number}. ")))
    );
}

#[tokio::test]
async fn a_question_over_all_rows_gets_the_figure_and_the_table_tool() {
    let chat = Double::chat("The total stock of bolts is 1395 [1].").await;
    let server = with_chat(&chat).await;
    let base = server.base("default");
    add_files(&base, &[("parts.csv", &parts())]).await;
    let tools = |call: Call| {
        call.body["tools"].as_array().map(|tools| {
            tools.iter().map(|tool| tool["function"]["name"].clone()).collect::<Value>()
        })
    };
    let reply = base.ask("What is the total stock of all bolts?").await;
    assert!(reply["mode"] == "generated" && reply["citations"][0]["verified"] == true, "{reply}");
    for (request, offered) in [
        (
            json!({ "question": "What is the total stock of everything except bolts?" }),
            Some(json!(["query_table"])),
        ),
        (json!({ "question": "What is the total stock of all bolts?", "tools": false }), None),
        (json!({ "question": "What is the price of PT-47?" }), None),
    ] {
        base.post("ask", request).await.expect(200);
        assert_eq!(tools(chat.calls().pop().unwrap()), offered);
    }
}

#[tokio::test]
async fn a_list_that_was_worked_out_is_quoted_if_the_model_leaves_it_out() {
    let (chat, told) = Double::told().await;
    let server = Server::with(&format!("chat_url = '{}/v1'", chat.url), &[]).await;
    let base = server.base("default");
    add_files(&base, &[("parts.csv", &parts())]).await;
    for (words, mode) in [
        ("2 of 90 rows match [1].", "extractive"),
        ("PT-87 and PT-90 cost more than EUR 850 [1].", "generated"),
    ] {
        *told.lock().await = words.into();
        let reply = base.ask("Which bolts cost more than EUR 850?").await;
        assert!(reply["mode"] == mode && reply["answer"].to_string().contains("PT-87"), "{reply}");
    }
}

#[tokio::test]
async fn a_long_document_is_summarised_in_parts_with_progress() {
    let chat = Double::start(|call| {
        let first = request_of(call)
            .split("Hall ")
            .nth(1)
            .and_then(|rest| rest.split_whitespace().next()?.parse::<usize>().ok());
        let n = first.unwrap();
        completion(&format!("Hall {n} holds {} pallets [{n}].", 7 * n))
    })
    .await;
    let server = with_chat(&chat).await;
    let base = server.base("default");
    add_files(&base, &[("handbook.md", &long_manual())]).await;
    let request = json!({ "question": "Summarise the warehouse handbook" });
    let reply = base.post("ask", request).await.expect(200);
    let calls = chat.calls();
    let (last, parts) = calls.split_last().unwrap();
    assert!(
        parts.len() > 1
            && (1..=30).all(|n| parts
                .iter()
                .any(|call| request_of(call).contains(&format!("Hall {n} holds"))))
    );
    assert!(
        request_of(last).matches(" pallets [").count() == parts.len()
            && !request_of(last).contains("doors")
    );
    assert_eq!(
        (text(&reply["answer"]), &reply["citations"][0]["verified"]),
        ("Hall 1 holds 7 pallets [1].", &json!(true))
    );

    let streamed = server.request(reqwest::Method::POST, &format!("{}/ask", base.path));
    let events = streamed
        .json(&json!({ "question": "Summarise the warehouse handbook", "stream": true }))
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert_eq!(events.matches("event: progress").count(), parts.len() + 1);
}

#[tokio::test]
async fn the_servers_own_context_is_used() {
    let models = json!({ "data": [{ "id": "other", "max_model_len": 2_048 }, { "id": "small", "max_model_len": 32_768 }] });
    let chat = Double::listing(models, |_| completion("Hall 30 holds 210 pallets [30].")).await;
    let server = with_chat(&chat).await;
    let base = server.base("default");
    add_files(&base, &[("handbook.md", &long_manual())]).await;
    base.ask("Summarise the warehouse handbook").await;
    let [call] = &chat.calls()[..] else { panic!("the whole text fits one call") };
    assert!(
        request_of(call).contains("Hall 1 holds") && request_of(call).contains("Hall 30 holds")
    );
}

#[tokio::test]
async fn the_model_proposes_further_queries_within_a_bound() {
    let chat = Double::start(|call| match call.body["response_format"].is_null() {
        false => completion(r#"{"queries": ["Hallworth origins", "second", "third"]}"#),
        true => completion("NO_ANSWER"),
    })
    .await;
    let server = with_chat(&chat).await;
    let base = server.base("default");
    base.add_texts(&[("part", "The Osprey gearbox is supplied by Hallworth Drives.")]).await;
    let reply =
        base.ask("In which town was the company that supplies the Osprey gearbox founded?").await;
    let queries = list(&reply["queries"]);
    assert!(
        queries.contains(&json!("Hallworth origins")) && !queries.contains(&json!("third")),
        "{queries:?}"
    );
}
