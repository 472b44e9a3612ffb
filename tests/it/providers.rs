//! One contract for every embedder and one for every reranker, and what their faults lead to.

use std::sync::LazyLock;

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use lorebase_encoder::{CrossEncoder, Precision};
use serde_json::{Value, json};

use crate::support::{
    Base, Double, ENGLISH_EMBEDDER, ENGLISH_RERANKER, Server, embedding_double, list, model_folder,
    provided, text,
};

const FACTS: [(&str, &str); 5] = [
    ("bread", "Sourdough is baked at high heat."),
    ("train", "The express leaves the station at noon."),
    ("cat", "A kitten sleeps on the sofa."),
    ("tax", "Income tax is due in April."),
    ("rain", "Heavy showers are forecast for tomorrow."),
];
const QUESTIONS: [(&str, &str); 3] =
    [("railway timetable", "train"), ("young feline", "cat"), ("wet weather", "rain")];

async fn with_profile(profile: &str, environment: &[(&str, &str)]) -> Server {
    let server = Server::with(&format!("[profiles.own]\n{profile}"), environment).await;
    server.create(json!({ "name": "own", "profile": "own" })).await;
    server
}

async fn with_remote_embedder(double: &Double) -> Server {
    with_profile(
        &format!(
            "embedding = {{ provider = 'openai', url = '{}/v1', model = 'm', batch = 2 }}",
            double.url
        ),
        &[],
    )
    .await
}

async fn with_reranker(reranker: &str, environment: &[(&str, &str)]) -> Server {
    with_profile(
        &format!("embedding.model = '{ENGLISH_EMBEDDER}'\nreranker = {{ {reranker} }}"),
        environment,
    )
    .await
}

/// Vectors carry meaning, belong to their own text within a batch, and are of unit length.
async fn embedder_contract(base: Base<'_>) {
    let sections: String =
        FACTS.iter().map(|(name, fact)| format!("# {name}\n\n{fact}\n\n")).collect();
    base.add_texts(&[("facts", &sections)]).await;
    let nearest = async |query: &str| {
        base.search(json!({ "query": query, "mode": "vector", "rerank": false, "explain": true }))
            .await[0]
            .take()
    };
    for (question, name) in QUESTIONS {
        assert_eq!(nearest(question).await["heading"], json!([name]));
    }
    let cosine = nearest("cat\nA kitten sleeps on the sofa.").await["explain"]["vector"]["score"]
        .as_f64()
        .unwrap();
    assert!((0.85..1.001).contains(&cosine), "{cosine}");
    nearest(&"a very long question ".repeat(350)).await;
}

/// Each passage gets its own logit, above 0 only if it answers.
async fn reranker_contract(base: Base<'_>) {
    base.add_texts(&FACTS).await;
    let hits = base.search(json!({ "query": "When is income tax due?", "explain": true })).await;
    assert_eq!(list(&hits).len(), FACTS.len());
    for hit in list(&hits) {
        assert_eq!(
            hit["explain"]["rerank"].as_f64().unwrap() > 0.0,
            hit["document_id"] == "tax",
            "{hit}"
        );
    }
}

#[tokio::test]
async fn the_builtin_embedder_keeps_the_contract_with_prefixes() {
    let profile = "embedding = { model = 'intfloat/e5-small-v2', query_prefix = 'query: ', passage_prefix = 'passage: ' }";
    embedder_contract(with_profile(profile, &[]).await.base("own")).await;
}

#[tokio::test]
#[ignore = "needs ONNX Runtime"]
async fn the_onnx_embedder_keeps_the_contract() {
    let profile = "embedding = { provider = 'onnx', model = 'Xenova/all-MiniLM-L6-v2' }";
    let server =
        with_profile(profile, &[("LOREBASE_ONNX_RUNTIME", &provided("TEST_ONNX_RUNTIME"))]).await;
    embedder_contract(server.base("own")).await;
}

#[tokio::test]
async fn remote_embedders_keep_the_contract_in_batches() {
    for (provider, path) in [("openai", "/v1"), ("ollama", "")] {
        let double = Double::start(|call| Json(embedding_double(call)).into_response()).await;
        let embedding = format!(
            "provider = '{provider}', url = '{}{path}', model = 'm', batch = 2, api_key = 'k'",
            double.url
        );
        embedder_contract(
            with_profile(&format!("embedding = {{ {embedding} }}"), &[]).await.base("own"),
        )
        .await;
        assert_eq!(
            double.calls().iter().map(|call| list(&call.body["input"]).len()).max(),
            Some(2)
        );
        assert!(double.calls().iter().all(|call| call.headers["authorization"] == "Bearer k"));
    }
}

#[tokio::test]
async fn the_builtin_reranker_keeps_the_contract() {
    reranker_contract(
        with_reranker(&format!("model = '{ENGLISH_RERANKER}'"), &[]).await.base("own"),
    )
    .await;
}

#[tokio::test]
async fn remote_rerankers_keep_the_contract_in_batches() {
    static MODEL: LazyLock<CrossEncoder> = LazyLock::new(|| {
        CrossEncoder::load(&model_folder(ENGLISH_RERANKER), Precision::Int8).unwrap()
    });
    let double = Double::start(|call| {
        let scored = |field: &str, shape: fn(usize, f32) -> Value| -> Vec<Value> {
            let logit = |passage| MODEL.score(text(&call.body["query"]), text(passage)).unwrap();
            list(&call.body[field]).iter().map(logit).enumerate().rev().map(|(index, logit)| shape(index, logit)).collect()
        };
        let cohere = |index, logit: f32| json!({ "index": index, "relevance_score": 1.0 / (1.0 + (-logit).exp()) });
        match (call.path.as_str(), &call.body["raw_scores"]) {
            ("/v2/rerank", _) => Json(json!({ "results": scored("documents", cohere) })).into_response(),
            ("/rerank", Value::Bool(true)) => Json(scored("texts", |index, logit| json!({ "index": index, "score": logit }))).into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    })
    .await;
    for (provider, path) in [("cohere", "/v2"), ("tei", "")] {
        let reranker = format!("provider = '{provider}', url = '{}{path}', batch = 2", double.url);
        reranker_contract(with_reranker(&reranker, &[]).await.base("own")).await;
    }
    assert_eq!(double.calls().len(), 6);
}

#[tokio::test]
async fn a_missing_onnx_runtime_is_an_error_that_names_the_setting() {
    let profile = format!(
        "embedding = {{ provider = 'onnx', model = '{}' }}",
        model_folder(ENGLISH_EMBEDDER).display()
    );
    let server = with_profile(&profile, &[("LOREBASE_ONNX_RUNTIME", "no-such-library.so")]).await;
    let documents = server.base("own").try_add(json!([{ "text": "Otters." }])).await;
    assert!(text(&documents[0]["error"]["message"]).contains("`onnx_runtime`"), "{documents}");
}

#[tokio::test]
async fn ingestion_completes_when_three_calls_in_ten_fail() {
    let double = Double::start(|call| match call.number % 10 {
        0 | 3 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response(),
        7 => StatusCode::BAD_GATEWAY.into_response(),
        _ => Json(embedding_double(call)).into_response(),
    })
    .await;
    let server = with_remote_embedder(&double).await;
    server
        .base("own")
        .add((0..40).map(|n| json!({ "text": format!("Note {n}.") })).collect())
        .await;
    assert!(double.calls().len() > 55);
}

#[tokio::test]
async fn only_new_text_is_embedded_with_its_name_title_and_headings() {
    let double = Double::start(|call| Json(embedding_double(call)).into_response()).await;
    let server = with_remote_embedder(&double).await;
    let base = server.base("own");
    let embedded = || double.embedded();
    let manual: String =
        FACTS.iter().map(|(name, fact)| format!("## {name}\n\n{fact}\n\n")).collect();
    base.upload("zebra.md", manual.clone()).await;
    assert!(embedded().len() == 5 && embedded().iter().all(|input| input.starts_with("zebra > ")));
    assert_eq!(base.found(json!({ "query": "zebra", "mode": "keyword" })).await.len(), 5);
    base.upload("zebra.md", manual.clone()).await;
    base.upload("zebra.markdown", manual.clone()).await;
    assert_eq!(embedded().len(), 5);
    base.upload("zebra.md", manual.replace("April", "May")).await;
    assert_eq!(embedded().len(), 6);
    base.add(json!([{ "title": "Handbook", "text": "# Leave\n\nAsk first." }])).await;
    assert!(["Handbook", "Leave", "Ask first."].iter().all(|part| embedded()[6].contains(part)));
}

#[tokio::test]
async fn a_bad_vector_is_never_stored_and_search_goes_on_without_a_failed_stage() {
    let double = Double::start(|call| {
        let vector = match text(&call.body["input"][0]) {
            input if input.contains("short") => "[0.6, 0.8]".to_owned(),
            input if input.contains("nan") => "[NaN, 1]".to_owned(),
            input if input.contains("infinite") => format!("{:?}", [1e39; 384]),
            input if input.contains("zero") => format!("{:?}", [0.0; 384]),
            input if input.contains("down") => {
                return StatusCode::SERVICE_UNAVAILABLE.into_response();
            }
            _ => return Json(embedding_double(call)).into_response(),
        };
        let data = vec![format!(r#"{{"embedding": {vector}}}"#); list(&call.body["input"]).len()];
        format!(r#"{{"data": [{}]}}"#, data.join(",")).into_response()
    })
    .await;
    let server = with_remote_embedder(&double).await;
    let base = server.base("own");
    base.add_texts(&[("good", "Otters hold hands.")]).await;
    let failed = base
        .try_add(["short", "nan", "infinite", "zero"].map(|text| json!({ "text": text })).into())
        .await;
    assert!(list(&failed).iter().all(|document| document["status"] == "failed"), "{failed}");
    assert_eq!(base.found(json!({ "query": "animals", "mode": "vector" })).await, ["good"]);
    for query in ["otters short", "otters down"] {
        let reply = base.post("search", json!({ "query": query })).await.expect(200);
        assert_eq!(
            (&reply["results"][0]["document_id"], &reply["degraded"]),
            (&json!("good"), &json!(["vector"]))
        );
    }
}

#[tokio::test]
async fn a_reranker_that_hangs_is_timed_out_and_skipped() {
    let double = Double::start(|_| {
        axum::body::Body::from_stream(futures::stream::pending::<std::io::Result<String>>())
            .into_response()
    })
    .await;
    let server =
        with_reranker(&format!("provider = 'tei', url = '{}', timeout_s = 1", double.url), &[])
            .await;
    server.base("own").add_texts(&FACTS).await;
    let reply =
        server.base("own").post("search", json!({ "query": "income tax" })).await.expect(200);
    assert_eq!(
        (&reply["results"][0]["document_id"], &reply["degraded"]),
        (&json!("tax"), &json!(["rerank"]))
    );
}

#[tokio::test]
async fn another_model_of_the_same_dimension_is_noticed() {
    let mut server = with_profile(&format!("embedding.model = '{ENGLISH_EMBEDDER}'"), &[]).await;
    server.base("own").add_texts(&FACTS).await;
    server
        .environment
        .push(("LOREBASE_PROFILES__OWN__EMBEDDING__MODEL".into(), "intfloat/e5-small-v2".into()));
    server.restart().await;
    let base = server.base("own");
    assert_eq!(
        base.try_add(json!([{ "text": "Otters." }])).await[0]["error"]["code"],
        "model_changed"
    );
    assert_eq!(
        base.post("search", json!({ "query": "tax" })).await.expect(200)["degraded"],
        json!(["vector"])
    );
}
