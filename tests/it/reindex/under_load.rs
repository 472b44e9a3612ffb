//! A change of model under constant searches, uploads and deletes.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use serde_json::json;

use super::profile_of;
use crate::support::{Server, each};

const TOPICS: [&str; 6] = ["bread", "trains", "kittens", "taxes", "rain", "violins"];

fn note(topic: &str, edition: usize) -> String {
    format!("Edition {edition} of the note on {topic}.")
}

#[tokio::test]
async fn no_search_fails_comes_back_empty_or_shows_removed_text() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add(TOPICS.iter().map(|topic| json!({ "id": topic, "text": note(topic, 0) })).collect())
        .await;
    base.add(
        (0..100)
            .map(|number| json!({ "text": format!("Shelf {number} holds spare parts.") }))
            .collect(),
    )
    .await;
    // A text is put here once its removal has been acknowledged.
    let (removed, is_over, searches) =
        (RefCell::new(HashSet::new()), Cell::new(false), Cell::new(0));

    let write = async {
        for edition in 1.. {
            for topic in TOPICS {
                let passing = format!("A passing remark number {edition} on {topic}.");
                base.add_texts(&[(topic, &note(topic, edition)), ("passing", &passing)]).await;
                base.delete("passing").await;
                removed.borrow_mut().extend([note(topic, edition - 1), passing]);
                if is_over.get() {
                    return;
                }
            }
        }
    };
    let read = async |mode: &str| {
        for topic in TOPICS.iter().cycle().take_while(|_| !is_over.get()) {
            let gone = removed.borrow().clone();
            let hits = base
                .search(
                    json!({ "query": format!("note on {topic}"), "mode": mode, "rerank": false }),
                )
                .await;
            assert!(
                each(&hits, "document_id").contains(topic),
                "{mode} search lost {topic}: {hits}"
            );
            assert!(each(&hits, "text").iter().all(|text| !gone.contains(*text)), "{hits}");
            searches.set(searches.get() + 1);
            // Ingestion yields to questions, and needs a moment without any on a busy machine.
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    let switch = async {
        base.run("reindex", json!({ "profile": "multilingual" })).await;
        assert_eq!(profile_of(&base).await, "multilingual");
        base.run("rollback", json!({})).await;
        base.run("rollback", json!({})).await;
        is_over.set(true);
    };
    tokio::join!(write, read("keyword"), read("vector"), read("hybrid"), switch);
    assert!(searches.get() > 10 && removed.borrow().len() > 2);
    assert_eq!(base.found(json!({ "query": "小提琴", "rerank": false })).await[0], "violins");
}
