//! Doubles of model servers, for their protocols and their faults.

use std::sync::{Arc, LazyLock};

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use lorebase_encoder::{Embedder, Precision};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{ENGLISH_EMBEDDER, list, model_folder, text};

/// A call that a double received.
#[derive(Debug, Clone)]
pub struct Call {
    /// From 0.
    pub number: usize,
    pub path: String,
    pub headers: axum::http::HeaderMap,
    /// Null unless it was JSON.
    pub body: Value,
}

pub struct Double {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Double {
    /// Serves until the test ends. `reply` may block.
    pub async fn start(reply: impl Fn(&Call) -> Response + Clone + Send + Sync + 'static) -> Self {
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let recorded = calls.clone();
        let router = Router::new().fallback(move |request: Request| async move {
            let (parts, body) = request.into_parts();
            let body =
                serde_json::from_slice(&axum::body::to_bytes(body, usize::MAX).await.unwrap())
                    .unwrap_or_default();
            let call = {
                let mut calls = recorded.lock();
                let call = Call {
                    number: calls.len(),
                    path: parts.uri.path().into(),
                    headers: parts.headers,
                    body,
                };
                calls.push(call.clone());
                call
            };
            tokio::task::spawn_blocking(move || reply(&call)).await.unwrap()
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, calls }
    }

    /// A chat server that always says `content`, and sends nothing but `choices`.
    pub async fn chat(content: &'static str) -> Self {
        Self::start(move |_| completion(content)).await
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().clone()
    }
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
