//! What holds for both vector engines.

use reqwest::Method;
use serde_json::{Value, json};

use super::Fixture;
use crate::support::{each, list};

macro_rules! on_both_engines {
    ($($test:ident),*) => {
        mod embedded {
            $(#[tokio::test]
            async fn $test() {
                super::$test(super::Fixture::start("").await).await;
            })*
        }

        mod qdrant_server {
            $(#[tokio::test]
            #[ignore = "needs a Qdrant server at TEST_QDRANT_URL"]
            async fn $test() {
                super::$test(super::Fixture::start(&crate::indexes::on_qdrant_server()).await).await;
            })*
        }
    };
}

on_both_engines!(
    adds_replacements_and_deletes_show_at_once_and_outlast_a_kill,
    filters_follow_edits,
    a_long_log_and_a_long_document_are_taken_in_whole,
    a_check_raises_no_alarm_while_documents_come_and_go,
    a_reindex_and_its_rollback_have_sound_indexes
);

async fn adds_replacements_and_deletes_show_at_once_and_outlast_a_kill(mut fixture: Fixture) {
    fixture.assert_sound(0).await;
    fixture.add_animals().await;
    let hits = fixture.notes().search(json!({ "query": "trout rises", "mode": "vector" })).await;
    assert_eq!((list(&hits).len(), &hits[0]["document_id"]), (3, &json!("fish")));

    fixture.notes().add_texts(&[("fish", "salmon leaps")]).await;
    fixture.notes().delete("cat").await;
    for _ in 0..2 {
        let hits = fixture.notes().search(json!({ "query": "salmon", "mode": "vector" })).await;
        assert_eq!(each(&hits, "text"), ["salmon leaps", "kestrel hovers"]);
        fixture.assert_sound(2).await;
        fixture.server.restart().await;
    }
}

async fn filters_follow_edits(fixture: Fixture) {
    fixture.add_animals().await;
    let passing = async |filter: Value| {
        let request = json!({ "query": "animal", "mode": "vector", "filter": filter });
        let mut found = fixture.notes().found(request).await;
        found.sort();
        found
    };
    let shelf = |kind: &str, value: Value| json!({ "key": "shelf", "type": kind, "value": value });
    assert_eq!(passing(shelf("gt", json!(1))).await, ["cat", "fish"]);
    assert_eq!(passing(shelf("lte", json!(2))).await, ["bird", "fish"]);
    assert_eq!(passing(shelf("ne", json!(2))).await, ["bird", "cat"]);
    assert_eq!(passing(shelf("in", json!([]))).await, [""; 0]);
    assert_eq!(passing(shelf("nin", json!([]))).await, ["bird", "cat", "fish"]);
    let either =
        json!({ "type": "or", "filters": [shelf("eq", json!(1)), shelf("gte", json!(3))] });
    let deepest = (2..16).fold(either, |inner, _| json!({ "type": "and", "filters": [inner] }));
    assert_eq!(passing(deepest).await, ["bird", "cat"]);

    // More numbers than get an index of their own.
    let metadata: Value = (0..18).map(|key| (format!("key{key}"), json!(key))).collect();
    let path = fixture.notes().document_path("bird");
    fixture.server.send(Method::PATCH, &path, json!({ "metadata": metadata })).await.expect(200);
    // A search does not wait for as long as the new payload indexes may take.
    fixture.assert_sound(3).await;
    assert_eq!(passing(shelf("eq", json!(1))).await, [""; 0]);
    for key in 0..18 {
        let filter = json!({ "key": format!("key{key}"), "type": "gte", "value": key });
        assert_eq!(passing(filter).await, ["bird"]);
    }
}

async fn a_long_log_and_a_long_document_are_taken_in_whole(fixture: Fixture) {
    let long: String = (0..600).map(|part| format!("# Part {part}\n\nword{part}\n\n")).collect();
    let notes = (0..300).map(|id| json!({ "id": id.to_string(), "text": format!("note{id}") }));
    fixture.notes().add(notes.chain([json!({ "id": "long", "text": long })]).collect()).await;
    fixture.assert_sound(900).await;
    fixture.notes().delete("long").await;
    fixture.assert_sound(300).await;
}

async fn a_check_raises_no_alarm_while_documents_come_and_go(fixture: Fixture) {
    fixture.add_animals().await;
    let churn = async |id: &str| {
        for round in 0..6 {
            fixture.notes().add_texts(&[(id, &format!("{id} round{round}"))]).await;
            if round % 2 == 1 {
                fixture.notes().delete(id).await;
            }
        }
    };
    let checks = async {
        loop {
            let checked = fixture.check(false).await;
            assert_eq!(checked["ok"], true, "{checked}");
        }
    };
    tokio::select! {
        _ = futures::future::join_all(["one", "two", "three"].map(&churn)) => {}
        () = checks => {}
    }
    fixture.assert_sound(3).await;
}

async fn a_reindex_and_its_rollback_have_sound_indexes(fixture: Fixture) {
    fixture.add_animals().await;
    fixture.notes().run("reindex", json!({ "chunk_tokens": 64 })).await;
    fixture.assert_sound(3).await;
    fixture.notes().delete("cat").await;
    fixture.notes().add_texts(&[("dog", "puppy barks")]).await;
    fixture.notes().run("rollback", json!({})).await;
    assert_eq!(fixture.nearest("puppy barks").await[0], "dog");
    fixture.assert_sound(3).await;
}
