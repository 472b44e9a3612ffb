//! A double of an embedding server that holds calls back, so that a test can act in the middle of a job.

use std::sync::Arc;

use axum::Json;
use axum::response::IntoResponse;
use parking_lot::{Condvar, Mutex};
use tokio::sync::Semaphore;

use super::{Double, embedding_double, eventually};

pub struct GatedEmbedder {
    pub double: Double,
    gate: Arc<Gate>,
}

#[derive(Default)]
struct Gate {
    /// Each holds back the next call that has the word, which then moves to `held`.
    armed: Mutex<Vec<String>>,
    held: Mutex<Vec<String>>,
    opened: Condvar,
}

impl GatedEmbedder {
    pub async fn start() -> Self {
        let gate = Arc::<Gate>::default();
        let shared = gate.clone();
        let double = Double::start(move |call| {
            let input = call.body["input"].to_string();
            let word = shared.armed.lock().extract_if(.., |word| input.contains(&*word)).next();
            if let Some(word) = word {
                let mut held = shared.held.lock();
                held.push(word.clone());
                shared.opened.wait_while(&mut held, |held| held.contains(&word));
            }
            Json(embedding_double(call)).into_response()
        });
        Self { double: double.await, gate }
    }

    /// Settings for a profile `gated`.
    pub fn profile(&self) -> String {
        format!(
            "[profiles.gated]\nembedding = {{ provider = 'openai', url = '{}/v1', model = 'm' }}\n",
            self.double.url
        )
    }

    pub fn hold(&self, word: &str) {
        self.gate.armed.lock().push(word.into());
    }

    pub async fn until_held(&self, word: &str) {
        eventually("a call is held", async || {
            self.gate.held.lock().iter().any(|held| held == word)
        })
        .await;
    }

    pub fn release(&self) {
        self.gate.held.lock().clear();
        self.gate.opened.notify_all();
    }

    /// How many calls had this word.
    pub fn calls_with(&self, word: &str) -> usize {
        self.double
            .calls()
            .iter()
            .filter(|call| call.body["input"].to_string().contains(word))
            .count()
    }
}

/// A double of an embedding server that answers a call with `word` only for a permit.
pub async fn rationed_embedder(word: &'static str) -> (Double, Arc<Semaphore>) {
    let permits = Arc::new(Semaphore::new(0));
    let shared = permits.clone();
    let double = Double::awaiting(move |call| {
        let permits = shared.clone();
        async move {
            if call.body["input"].to_string().contains(word) {
                permits.acquire().await.unwrap().forget();
            }
            tokio::task::spawn_blocking(move || Json(embedding_double(&call)).into_response())
                .await
                .unwrap()
        }
    });
    (double.await, permits)
}

impl Drop for GatedEmbedder {
    fn drop(&mut self) {
        self.gate.armed.lock().clear();
        self.release();
    }
}
