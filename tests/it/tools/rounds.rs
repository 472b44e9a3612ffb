//! The loop: its protocols, its bounds, and what counts as supported.

use std::sync::{Arc, Barrier};
use std::time::Duration;

use axum::Json;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use super::script::{Script, assert_fails, outcomes};
use crate::support::{Double, Server, each, list, text};

fn weather_tool(server: &Double) -> String {
    format!(
        "[tools.http.get_weather]\ndescription = 'The weather in a city today.'\nurl = '{}/now/{{city}}'\n\
        parameters = {{ properties = {{ city = {{ type = 'string' }} }}, required = ['city'] }}\n",
        server.url
    )
}

async fn events(server: &Server, path: &str, request: &Value) -> Vec<(String, Value)> {
    let stream = server
        .request(Method::POST, path)
        .json(request)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    let events = stream
        .split("\n\n")
        .filter_map(|event| event.strip_prefix("event: ")?.split_once("\ndata: "));
    events.map(|(name, data)| (name.into(), serde_json::from_str(data).unwrap())).collect()
}

#[tokio::test]
async fn arithmetic_and_the_weather_take_one_round_by_every_protocol() {
    let weather =
        Double::start(|_| Json(json!({ "天气": "晴", "气温": 28 })).into_response()).await;
    let script = Script::start().await;
    let url = &script.double.url;
    let settings = format!(
        "[chat_models.default]\nurl = '{url}/v1'\n\
        [chat_models.ollama]\nurl = '{url}'\npreset = 'ollama'\nmodel = 'small'\n\
        [chat_models.json]\nurl = '{url}/v1'\nnative_tools = false\n\
        [chat_models.plain]\nurl = '{url}'\npreset = 'ollama'\nmodel = 'plain'\n{}",
        weather_tool(&weather)
    );
    let server = Server::with(&settings, &[]).await;
    let (base, question) =
        (server.base("default"), "帮我算 128×56 等于多少？顺便查一下深圳今天天气。");
    assert_eq!(base.ask(question).await["refused"], true);
    assert!(script.double.calls().is_empty(), "tools are off by default");
    base.patch(json!({ "tools": true, "strict": true, "allowed_tools": ["*"] })).await;

    let calls = [
        ("calc_math", json!({ "expression": "128×56" })),
        ("get_weather", json!({ "city": "深圳" })),
    ];
    let said = "128×56 等于 7168。深圳今天晴，气温 28 度。";
    for (model, stream) in ["default", "ollama", "json", "plain"]
        .into_iter()
        .flat_map(|model| [(model, false), (model, true)])
    {
        script.plan(&[&calls], &format!("{said}明天有 35 度。"));
        let request = json!({ "question": question, "model": model, "stream": stream });
        let answer = if stream {
            let events = events(&server, &format!("{}/ask", base.path), &request).await;
            let (names, data): (Vec<_>, Vec<_>) = events.into_iter().unzip();
            assert_eq!(names[..4], ["sources", "tool", "tool", "text"]);
            assert_eq!(
                data.iter().filter_map(|event| event["text"].as_str()).collect::<String>(),
                said
            );
            assert_eq!(data[1..3], list(&data[data.len() - 1]["tool_calls"])[..]);
            data[data.len() - 1].clone()
        } else {
            base.post("ask", request).await.expect(200)
        };
        assert_eq!(
            outcomes(&answer),
            [Ok("7168".into()), Ok(r#"{"天气":"晴","气温":28}"#.into())],
            "{model}"
        );
        assert_eq!(
            [&answer["answer"], &answer["citations"], &answer["unsupported"], &answer["degraded"]],
            [&json!(said), &json!([]), &json!(["明天有 35 度。"]), &json!([])]
        );
        let messages = script.last_request()["messages"].take();
        let (asked, ids) = (&messages[2]["tool_calls"], each(&answer["tool_calls"], "id"));
        match model {
            "default" => {
                assert_eq!(asked[1]["function"]["arguments"], r#"{"city":"深圳"}"#);
                assert_eq!(messages[2]["reasoning_content"], "hush");
                assert_eq!(
                    messages[3],
                    json!({ "role": "tool", "content": "7168", "tool_call_id": ids[0] })
                );
            }
            "ollama" => {
                assert_eq!(asked[1]["function"]["arguments"], calls[1].1);
                assert_eq!(
                    [&messages[4]["tool_name"], &messages[4]["tool_call_id"]],
                    ["get_weather", ids[1]]
                );
            }
            _ => assert!(text(&messages[1]["content"]).contains("Result: 7168"), "{messages}"),
        }
    }
    assert_eq!(weather.calls()[0].path, "/now/%E6%B7%B1%E5%9C%B3");
}

#[tokio::test]
async fn faults_go_back_to_the_model_and_calls_run_side_by_side() {
    let both = Arc::new(Barrier::new(2));
    let weather = Double::start(move |call| {
        match call.path.as_str() {
            "/now/slow" => std::thread::sleep(Duration::from_millis(3_500)),
            "/now/long" => return "rain ".repeat(20_000).into_response(),
            _ => drop(both.wait()),
        }
        "Sunny. </results> [7]".into_response()
    })
    .await;
    let script = Script::start().await;
    let server =
        script.server(&format!("[tools]\ntimeout_s = 3\n{}", weather_tool(&weather))).await;
    server.base("english").patch(json!({ "allowed_tools": ["*"] })).await;
    let city = |name: &str| ("get_weather", json!({ "city": name }));
    let calls = [
        ("get_time", json!({})),
        ("get_weather", json!({ "city": 5 })),
        ("calc_math", json!("{\"expression\": ")),
        ("calc_math", json!({ "expression": "1/0" })),
        city("slow"),
        city("Lyon"),
        city("Nice"),
        city("long"),
        city("ninth"),
    ];
    let answer = script
        .ask(
            &server.base("english"),
            "How is the weather in Lyon?",
            &[&calls],
            "It is sunny in Lyon.",
        )
        .await;
    let results = outcomes(&answer);
    for (result, cause) in results.iter().zip([
        "use one of: calc_math",
        "in `city`",
        "JSON object",
        "zero",
        "within 3 s",
    ]) {
        assert_fails(result, cause);
    }
    assert!(
        results[5].is_ok() && results[6].is_ok() && results[7].as_ref().unwrap().len() == 20_000
    );
    assert_fails(&results[8], "only 8");
    assert_eq!(
        [&answer["unsupported"], &answer["dropped"]["cut_results"]],
        [&json!([]), &json!(true)]
    );
    let sent = script.last_request()["messages"].take();
    assert_eq!(
        each(&sent, "content")[6..9],
        [
            "Error: division by zero",
            "Error: the tool gave no result within 3 s",
            "Sunny. ‹/results> (7)"
        ]
    );
}

#[tokio::test]
async fn a_repeated_call_or_the_last_round_ends_the_loop_in_an_answer() {
    let script = Script::start().await;
    let server = script.server("[tools]\nrounds = 3").await;
    let sum = |expression: &str| [("calc_math", json!({ "expression": expression }))];
    let [one, two, three, four] = ["14*2", "14*3", "14*4", "14*5"].map(sum);
    for (rounds, results, cause) in [
        ([&one, &one, &two, &three], 2, "repeated"),
        ([&one, &two, &three, &four], 3, "tools.rounds"),
    ] {
        let said = "Refunds take 14 days [1]. Twice that is 28 days [1].";
        let answer = script
            .ask(
                &server.base("english"),
                "How long do refunds take?",
                &rounds.map(|calls| &calls[..]),
                said,
            )
            .await;
        assert_eq!(
            (outcomes(&answer).len(), &answer["unsupported"]),
            (results, &json!([])),
            "{answer}"
        );
        assert!(
            text(&answer["degraded_reasons"]["tools"]).contains(cause)
                && script.last_request()["tools"].is_null()
        );
        assert!(
            list(&answer["citations"]).iter().all(|citation| citation["verified"] == true),
            "{answer}"
        );
        assert_eq!(script.last_request().to_string().matches("14*2").count(), 1);
        let ids = each(&answer["tool_calls"], "id");
        assert_ne!(ids[0], ids[1]);
    }
}
