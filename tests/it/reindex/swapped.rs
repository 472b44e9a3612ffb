//! A remote embedder that is another model under the same name.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Json;
use axum::response::IntoResponse;

use super::*;
use crate::support::{Double, embedding_double, profile};

#[tokio::test]
async fn a_swap_is_noticed_at_once_but_noise_is_not_and_a_reindex_embeds_anew() {
    let is_swapped = Arc::new(AtomicBool::new(false));
    let shared = is_swapped.clone();
    let embedder = Double::start(move |call| {
        let mut reply = embedding_double(call);
        for item in reply["data"].as_array_mut().unwrap() {
            let vector = item["embedding"].as_array_mut().unwrap();
            vector.rotate_left(usize::from(shared.load(Ordering::Relaxed)));
            // No two calls agree exactly, as with another batch or precision.
            let value = &mut vector[call.number % 384];
            *value = json!(value.as_f64().unwrap() + 0.05);
        }
        Json(reply).into_response()
    })
    .await;
    let server = Server::with(&profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "facts", "profile": "own" })).await;
    base.add_texts(&FACTS).await;
    assert_eq!(nearest(&base, "young feline").await, "cat");
    assert_eq!(
        base.run("reindex", json!({ "if_changed": true })).await["result"]["was_needed"],
        false
    );

    is_swapped.store(true, Ordering::Relaxed);
    let reply = base.post("search", json!({ "query": "kitten" })).await.expect(200);
    assert_eq!(
        (&reply["degraded"], each(&reply["results"], "document_id")),
        (&json!(["vector"]), vec!["cat"])
    );
    let late = base.try_add(json!([{ "id": "rain", "text": "Heavy showers are forecast." }])).await;
    assert_eq!(late[0]["error"]["code"], "model_changed");
    base.run("reindex", json!({ "force": true })).await;
    base.settle().await;
    for (query, id) in
        [("young feline", "cat"), ("railway timetable", "train"), ("wet weather", "rain")]
    {
        assert_eq!(nearest(&base, query).await, id);
    }

    let job = server.ended(&base.post("rollback", json!({})).await.expect(202)).await;
    assert_eq!(job["error"]["code"], "model_changed");
    is_swapped.store(false, Ordering::Relaxed);
    base.run("rollback", json!({})).await;
    assert_eq!(nearest(&base, "wet weather").await, "rain");
}
