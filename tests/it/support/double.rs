//! Doubles of model servers, for their protocols and their faults.

use std::sync::{Arc, LazyLock};

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use lorebase_encoder::{Embedder, Precision};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{ENGLISH_EMBEDDER, list, model_folder, text};

/// The texts by which a remote embedder is known. Bases store their vectors, so they must never change.
const PROBES: [&str; 3] = [
    "Quiet owls hum at 7:30. 月光照着湖面。",
    "Amber lichen spreads over basalt.",
    "远处的山峰覆盖着积雪。",
];

/// A call that a double received.
#[derive(Debug, Clone)]
pub struct Call {
    /// From 0.
    pub number: usize,
    pub path: String,
    pub query: String,
    pub headers: axum::http::HeaderMap,
    /// Null unless it was JSON.
    pub body: Value,
    pub raw: String,
}

pub struct Double {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Double {
    /// Serves until the test ends. `reply` may block.
    pub async fn start(reply: impl Fn(&Call) -> Response + Clone + Send + Sync + 'static) -> Self {
        Self::listing(json!({ "data": [] }), reply).await
    }

    /// With this as its list of models.
    pub async fn listing(
        models: Value,
        reply: impl Fn(&Call) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        let reply = move |call: Call| {
            let reply = reply.clone();
            async move { tokio::task::spawn_blocking(move || reply(&call)).await.unwrap() }
        };
        Self::serve(models, reply).await
    }

    /// For a reply that may still be waiting when the test ends.
    pub async fn awaiting<F: Future<Output = Response> + Send>(
        reply: impl Fn(Call) -> F + Clone + Send + Sync + 'static,
    ) -> Self {
        Self::serve(json!({ "data": [] }), reply).await
    }

    async fn serve<F: Future<Output = Response> + Send>(
        models: Value,
        reply: impl Fn(Call) -> F + Clone + Send + Sync + 'static,
    ) -> Self {
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let recorded = calls.clone();
        let router = Router::new().fallback(move |request: Request| async move {
            let (parts, body) = request.into_parts();
            let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let call = {
                let mut calls = recorded.lock();
                let call = Call {
                    number: calls.len(),
                    path: parts.uri.path().into(),
                    query: parts.uri.query().unwrap_or_default().into(),
                    headers: parts.headers,
                    body: serde_json::from_slice(&bytes).unwrap_or_default(),
                    raw: String::from_utf8_lossy(&bytes).into(),
                };
                calls.push(call.clone());
                call
            };
            reply(call).await
        });
        // A chat server is asked for the size of its context, which is no call of a model.
        let router = router.route("/{version}/models", get(async move || Json(models)));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, calls }
    }

    /// A chat server that always says `content`, and sends nothing but `choices`.
    pub async fn chat(content: &'static str) -> Self {
        Self::start(move |_| completion(content)).await
    }

    /// A chat server that says what the returned text holds, and is silent while that is locked.
    pub async fn told() -> (Self, Arc<tokio::sync::Mutex<String>>) {
        let words = Arc::<tokio::sync::Mutex<String>>::default();
        let read = words.clone();
        (Self::start(move |_| completion(&read.blocking_lock())).await, words)
    }

    /// The texts that it was asked to embed, but for the probes.
    pub fn embedded(&self) -> Vec<String> {
        let calls = self.calls();
        let inputs = calls.iter().flat_map(|call| list(&call.body["input"])).map(text);
        inputs.filter(|input| !PROBES.contains(input)).map(String::from).collect()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().clone()
    }
}

/// A double of an embedding server that counts words. The fixtures of format 1 hold its vectors.
/// Under `/swapped` it is another model of the same dimension.
pub async fn word_counter() -> Double {
    Double::start(|call| {
        let embed = |input: &Value| {
            let mut counts = [0.01_f32; 17];
            for word in text(input).to_lowercase().split(|letter: char| !letter.is_alphanumeric()) {
                counts[word.bytes().fold(0, |slot, byte| (slot * 3 + usize::from(byte)) % 17)] +=
                    1.0;
            }
            let mut counts = counts.to_vec();
            counts.rotate_left(usize::from(call.path.starts_with("/swapped")));
            json!({ "embedding": counts })
        };
        Json(json!({ "data": list(&call.body["input"]).iter().map(embed).collect::<Vec<_>>() }))
            .into_response()
    })
    .await
}

/// Settings with a profile `own`.
pub fn profile(embedder: &Double) -> String {
    format!(
        "[profiles.own]\nembedding = {{ provider = 'openai', url = '{}/v1', model = 'm', timeout_s = 600 }}\n",
        embedder.url
    )
}

/// The real English model's vectors, in OpenAI's shape (last first, as servers may) or in Ollama's.
pub fn embedding_double(call: &Call) -> Value {
    static MODEL: LazyLock<Embedder> = LazyLock::new(|| {
        Embedder::load(&model_folder(ENGLISH_EMBEDDER), Precision::Int8, None).unwrap()
    });
    let vectors: Vec<_> =
        list(&call.body["input"]).iter().map(|input| MODEL.embed(text(input)).unwrap()).collect();
    match call.path.as_str() {
        "/api/embed" => json!({ "embeddings": vectors }),
        "/v1/embeddings" => {
            let data = vectors
                .iter()
                .enumerate()
                .rev()
                .map(|(index, vector)| json!({ "index": index, "embedding": vector }));
            json!({ "data": data.collect::<Vec<_>>() })
        }
        other => panic!("no embedding server has the route {other}"),
    }
}

/// An OpenAI-compatible reply with nothing but `choices`.
pub fn completion(content: &str) -> Response {
    Json(json!({ "choices": [{ "message": { "content": content } }] })).into_response()
}
