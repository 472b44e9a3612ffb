//! Today's providers, as doubles that refuse what the real ones refuse.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    Call, Double, ENGLISH_EMBEDDER, Reply, Server, completion, embedding_double, list, text,
};

const QUESTION: &str = "How long do refunds take?";
const ANSWER: &str = "Refunds are paid within 14 days [1].";

type Provider = fn(&Call) -> Response;

fn refusal(message: &str) -> Response {
    let error = json!({ "message": message, "type": "invalid_request_error", "code": null });
    (StatusCode::BAD_REQUEST, Json(json!({ "error": error }))).into_response()
}

/// Calls the calculator once, with these further fields in its message and in its call, and then answers.
fn one_round(body: &Value, mut message: Value, mut call: Value) -> Response {
    if !body["tools"].is_array() || list(&body["messages"]).iter().any(|one| one["role"] == "tool")
    {
        return completion(ANSWER);
    }
    call["id"] = json!("call-1");
    call["function"] = json!({ "name": "calc_math", "arguments": r#"{"expression": "7*2"}"# });
    message["tool_calls"] = json!([call]);
    Json(json!({ "choices": [{ "message": message }] })).into_response()
}

fn replies(body: &Value) -> impl Iterator<Item = &Value> {
    list(&body["messages"]).iter().filter(|message| message["role"] == "assistant")
}

fn has_open_object(schema: &Value) -> bool {
    let parts = schema.as_object().into_iter().flat_map(|parts| parts.values());
    schema["type"] == "object" && schema["additionalProperties"] != false
        || parts.chain(schema.as_array().into_iter().flatten()).any(has_open_object)
}

fn gpt_5_6(Call { body, .. }: &Call) -> Response {
    let (reasons, format) =
        (body["reasoning_effort"] != "none", &body["response_format"]["json_schema"]);
    refusal(match () {
        _ if !body["max_tokens"].is_null() => {
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        }
        _ if reasons && body["tools"].is_array() => {
            "Function tools with reasoning_effort are not supported; set reasoning_effort to 'none'."
        }
        _ if reasons && !body["temperature"].is_null() => {
            "Unsupported value: 'temperature' does not support 0.2 with this model."
        }
        _ if format["strict"] == true && has_open_object(&format["schema"]) => {
            "'additionalProperties' must be false."
        }
        _ if format["schema"]["properties"]["calls"].is_object() => {
            return completion(r#"{"calls": []}"#);
        }
        _ => return one_round(body, json!({}), json!({})),
    })
}

fn gpt_4o(Call { body, .. }: &Call) -> Response {
    match body["reasoning_effort"] {
        Value::Null => one_round(body, json!({}), json!({})),
        _ => refusal("Unrecognized request argument supplied: reasoning_effort"),
    }
}

fn deepseek(Call { body, .. }: &Call) -> Response {
    if body["tools"].is_array()
        && replies(body).any(|reply| !reply["reasoning_content"].is_string())
    {
        return refusal(
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        );
    }
    one_round(body, json!({ "reasoning_content": "hm" }), json!({}))
}

fn gemini(Call { body, .. }: &Call) -> Response {
    let signed = json!({ "google": { "thought_signature": "c2lnbmVk" } });
    let mut calls = replies(body).filter_map(|reply| reply["tool_calls"].get(0));
    if calls.any(|call| call["extra_content"] != signed) {
        return refusal("Function call is missing a thought_signature in functionCall parts.");
    }
    one_round(body, json!({}), json!({ "extra_content": signed }))
}

/// The real one drops in silence what comes under another name.
fn vllm(Call { body, .. }: &Call) -> Response {
    if replies(body).any(|reply| reply["tool_calls"].is_array() && reply["reasoning"] != "hm") {
        return refusal("the thoughts were lost");
    }
    one_round(body, json!({ "reasoning": "hm" }), json!({}))
}

#[tokio::test]
async fn each_provider_answers_with_tools_and_is_not_refused_twice_for_one_cause() {
    let providers: [(Provider, Value); 9] = [
        (gpt_5_6, json!({ "preset": "openai" })),
        (gpt_5_6, json!({ "preset": "openai", "thinking": "on" })),
        (gpt_5_6, json!({ "preset": "openai", "native_tools": false })),
        (gpt_5_6, json!({ "preset": "compatible" })),
        (gpt_4o, json!({ "preset": "openai" })),
        (deepseek, json!({ "preset": "deepseek", "thinking": "on" })),
        (deepseek, json!({ "preset": "compatible" })),
        (gemini, json!({ "preset": "compatible" })),
        (vllm, json!({ "preset": "vllm", "thinking": "on", "context_tokens": 16_000 })),
    ];
    let server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[("policy", "Refunds are paid within 14 days.")]).await;
    let history = json!([{ "role": "user", "content": "Hello" }, { "role": "assistant", "content": "Hello." }]);
    for (provider, mut spec) in providers {
        let double = Double::start(provider).await;
        (spec["url"], spec["model"]) = (json!(format!("{}/v1", double.url)), json!("m"));
        // It is used as the only one, though it is not called `default`.
        server.send(Method::PUT, "/api/v1/chat-models/cloud", spec.clone()).await.expect(200);
        let mut seen = 0;
        for _ in 0..2 {
            seen = double.calls().len();
            let request = json!({ "question": QUESTION, "history": history, "tools": true, "temperature": 0.2 });
            let answer = base.post("ask", request).await.expect(200);
            let calls = usize::from(spec["native_tools"] != false);
            assert!(
                answer["answer"] == ANSWER && list(&answer["tool_calls"]).len() == calls,
                "{spec} {answer}"
            );
            assert!(
                answer["degraded_reasons"]["chat"].is_null()
                    && answer["degraded_reasons"]["tools"].is_null(),
                "{answer}"
            );
        }
        assert!(
            double.calls()[seen..].iter().all(|call| provider(call).status().is_success()),
            "{spec}"
        );
    }
}

#[tokio::test]
async fn only_an_administrator_reads_what_a_provider_said() {
    let chat =
        Double::start(|_| refusal("The text `Refunds are paid` with key sk-hush is unwelcome."))
            .await;
    let settings = format!("[chat_models.default]\nurl = '{}/v1'\napi_key = 'sk-hush'", chat.url);
    let mut server = Server::with_key(&settings, "the-administrators").await;
    server.english().await.add_texts(&[("policy", "Refunds are paid within 14 days.")]).await;
    let reason = async |server: &Server| {
        let request = json!({ "question": QUESTION, "conversation_id": "one" });
        let answer = server.base("english").post("ask", request).await.expect(200);
        text(&answer["degraded_reasons"]["chat"]).to_owned()
    };
    let test = Reply::to(server.request(Method::POST, "/api/v1/chat-models/default/test"))
        .await
        .expect(200);
    for told in [text(&test["detail"]), &reason(&server).await] {
        assert!(
            told.contains("invalid_request_error") && told.contains("with key [key] is unwelcome"),
            "{told}"
        );
    }
    let stored = server.base("english").turns("one").await.to_string();
    let key = json!({ "name": "reader", "level": "read" });
    let key = server.send(Method::POST, "/api/v1/keys", key).await.expect(201);
    server.send_key(text(&key["key"]));
    for told in [reason(&server).await, stored, server.log()] {
        assert!(told.contains("invalid_request_error") && !told.contains("unwelcome"), "{told}");
    }
}

#[tokio::test]
async fn a_connection_test_lets_a_model_think_and_wants_an_answer() {
    let chat = Double::start(|call| {
        completion(if call.body["max_tokens"].as_u64() > Some(300) { "OK" } else { "" })
    })
    .await;
    let server = Server::start().await;
    for (max_tokens, ok) in [(None, true), (Some(100), false)] {
        let extra_body = json!({ "seed": 7, "temperature": null });
        let spec = json!({ "url": format!("{}/v1", chat.url), "max_tokens": max_tokens, "temperature": 1, "extra_body": extra_body });
        server.send(Method::PUT, "/api/v1/chat-models/m", spec).await.expect(200);
        let test =
            Reply::to(server.request(Method::POST, "/api/v1/chat-models/m/test")).await.expect(200);
        assert!(test["ok"] == ok && text(&test["detail"]).contains("thinks") != ok, "{test}");
    }
    assert!(
        chat.calls()
            .iter()
            .all(|call| call.body["seed"] == 7 && call.body.get("temperature").is_none())
    );
    let spec = json!({ "url": format!("{}/v1", chat.url), "extra_body": { "stream": true } });
    server
        .send(Method::PUT, "/api/v1/chat-models/m", spec)
        .await
        .expect_problem(400, "invalid_request");
}

#[tokio::test]
async fn a_servers_models_are_listed_before_one_is_stored() {
    let tags = |call: &Call| match &*call.path {
        "/api/tags" => Json(json!({ "models": [{ "name": "local:1b" }] })).into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    };
    let double =
        Double::listing(json!({ "data": [{ "id": "small" }, { "id": "big" }] }), tags).await;
    let server = Server::start().await;
    for (spec, models) in [
        (json!({ "url": format!("{}/v1", double.url) }), json!(["big", "small"])),
        (json!({ "url": double.url, "preset": "ollama" }), json!(["local:1b"])),
        (json!({ "url": format!("{}/no/where", double.url) }), json!([])),
    ] {
        let reply =
            server.send(Method::POST, "/api/v1/chat-models/new/offered", spec).await.expect(200);
        assert!(
            reply["models"] == models && reply["detail"].is_string() == (models == json!([])),
            "{reply}"
        );
    }
    assert_eq!(server.get("/api/v1/chat-models").await.expect(200)["chat_models"], json!([]));
}

#[tokio::test]
async fn dashscope_reranks_at_its_own_route_and_jinas_cosines_still_refuse() {
    let double = Double::start(|Call { path, body, .. }| {
        let [high, low] = match &**path {
            "/compatible-api/v1/reranks" => [0.99, 0.001],
            "/v1/rerank" => [0.4, -0.15],
            _ => return StatusCode::NOT_FOUND.into_response(),
        };
        let score = if text(&body["query"]).contains("refunds") { high } else { low };
        let results = (0..list(&body["documents"]).len())
            .map(|index| json!({ "index": index, "relevance_score": score }));
        Json(json!({ "results": Value::from_iter(results) })).into_response()
    })
    .await;
    for (path, model) in [("/compatible-mode/v1", "qwen3-rerank"), ("/v1", "jina-reranker-v3")] {
        let reranker =
            format!("{{ provider = 'cohere', url = '{}{path}', model = '{model}' }}", double.url);
        let settings = format!(
            "[profiles.own]\nembedding.model = '{ENGLISH_EMBEDDER}'\nreranker = {reranker}"
        );
        let server = Server::with(&settings, &[]).await;
        let base = server.create(json!({ "name": "own", "profile": "own" })).await;
        base.add_texts(&[("policy", "Refunds are paid within 14 days.")]).await;
        for (question, is_refused) in
            [(QUESTION, false), ("How many days are paid for a holiday?", true)]
        {
            let answer = base.ask(question).await;
            assert!(answer["refused"] == is_refused && answer["degraded"] == json!([]), "{answer}");
        }
    }
}

#[tokio::test]
async fn a_long_text_for_ollamas_embeddings_is_cut_as_it_is_in_process() {
    let double = Double::start(|call| {
        match list(&call.body["input"]).iter().any(|input| text(input).len() > 2_000) {
            true if call.body["truncate"] == false => {
                refusal("the input length exceeds the context length")
            }
            _ => Json(embedding_double(call)).into_response(),
        }
    })
    .await;
    let settings = format!(
        "[profiles.own]\nembedding = {{ provider = 'ollama', url = '{}', model = 'm' }}",
        double.url
    );
    let server = Server::with(&settings, &[]).await;
    server.create(json!({ "name": "own", "profile": "own" })).await;
    let request = json!({ "model": "own", "input": "so on ".repeat(1_000) });
    let reply = server.send(Method::POST, "/v1/embeddings", request).await.expect(200);
    assert_eq!(list(&reply["data"][0]["embedding"]).len(), 384);
}

#[tokio::test]
async fn a_transcription_model_with_no_times_is_asked_for_plain_json() {
    let double = Double::start(|call| match call.raw.contains("verbose_json") {
        true => refusal("response_format 'verbose_json' is not compatible with this model."),
        false => Json(json!({ "text": "The meeting starts at nine." })).into_response(),
    })
    .await;
    let server = Server::with(&format!("transcription_url = '{}/v1'", double.url), &[]).await;
    let base = server.english().await;
    base.upload("call.wav", [&b"RIFF\x24\x08\0\0WAVEfmt "[..], &[0; 2_000]].concat()).await;
    assert_eq!(base.chunks("call.wav").await[0]["text"], "The meeting starts at nine.");
}
