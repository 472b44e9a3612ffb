//! Changes that are made at the same time.

use futures::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::support::{Server, list};

#[tokio::test]
async fn patches_of_different_fields_of_a_base_are_all_kept() {
    let server = Server::start().await;
    let base = server.base("default");
    for round in 0..20 {
        let word = format!("word{round}");
        let edits = [
            json!({ "synonyms": [[word, "other"]] }),
            json!({ "dictionary": [word] }),
            json!({ "strict": round % 2 == 0 }),
            json!({ "allowed_tools": [word] }),
            json!({ "allowed_hosts": [word] }),
            json!({ "chunk_tokens": 100 + round }),
            json!({ "chunk_overlap": round }),
        ];
        join_all(edits.iter().map(|edit| base.patch(edit.clone()))).await;
        let stored = server.get(&base.path).await.expect(200);
        for (field, value) in edits.iter().flat_map(|edit| edit.as_object().unwrap()) {
            assert_eq!(&stored[field], value, "{field}");
        }
    }
}

#[tokio::test]
async fn marks_on_one_question_are_all_kept_and_it_goes_with_the_last() {
    let server = Server::start().await;
    let (base, question) = (server.base("default"), "Where is the vault?");
    let path = format!("{}/questions", base.path);
    base.post(
        "questions",
        json!({ "id": "own", "question": question, "relevant": { "first": 2 } }),
    )
    .await
    .expect(200);
    let mark = async |id: String, grade: u16| {
        let marks = json!({ "question": question, "relevant": { id: grade } });
        server.send(Method::PATCH, &path, marks).await.expect(200)
    };
    join_all((0..10).map(|n| mark(n.to_string(), 1))).await;
    let stored = server.get(&path).await.expect(200);
    let [only] = list(&stored["questions"]) else { panic!("{stored}") };
    assert_eq!((&only["id"], only["relevant"].as_object().unwrap().len()), (&json!("own"), 11));

    join_all((0..10).map(|n| mark(n.to_string(), 0))).await;
    assert_eq!(
        server.get(&path).await.expect(200)["questions"][0]["relevant"],
        json!({ "first": 2 })
    );
    mark("first".into(), 0).await;
    assert_eq!(server.get(&path).await.expect(200)["questions"], json!([]));
}
