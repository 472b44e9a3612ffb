//! Correcting and hiding chunks.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Base, Reply, Server, each, files, list, text};

async fn patch(base: &Base<'_>, id: &str, chunk: &Value, edit: Value) -> Reply {
    base.server
        .send(
            Method::PATCH,
            &format!("{}/chunks/{}", base.document_path(id), text(&chunk["id"])),
            edit,
        )
        .await
}

async fn chunk_with(base: &Base<'_>, id: &str, words: &str) -> Value {
    list(&base.chunks(id).await)
        .iter()
        .find(|chunk| text(&chunk["text"]).contains(words))
        .unwrap()
        .clone()
}

async fn correct(base: &Base<'_>, id: &str, from: &str, to: &str) -> Value {
    let chunk = chunk_with(base, id, from).await;
    patch(base, id, &chunk, json!({ "text": text(&chunk["text"]).replace(from, to) }))
        .await
        .expect(200)
}

async fn whole(base: &Base<'_>, id: &str) -> String {
    each(&base.chunks(id).await, "text").join("\n")
}

#[tokio::test]
async fn corrections_outlast_a_reindex_and_are_reported_when_an_edition_lacks_their_place() {
    let server = Server::start().await;
    let base = server.english().await;
    let manual = |interval: &str| {
        let filler: String =
            (0..30).map(|number| format!("Step {number} is done with care. ")).collect();
        format!(
            "# Filter\n\n{filler}{interval}\n\n# Fax\n\nOrders are sent by fax. The number is on the door.\n"
        )
    };
    let upload = async |interval: &str| base.put_file("manual.md", manual(interval), &[]).await;
    upload("The filter is changed every 5OO hours.").await;
    correct(&base, "manual.md", "5OO", "500").await;
    let fax = chunk_with(&base, "manual.md", "by fax").await;
    patch(&base, "manual.md", &fax, json!({})).await.expect_problem(400, "invalid_request");
    let hidden = patch(&base, "manual.md", &fax, json!({ "hidden": true })).await.expect(200);
    patch(&base, "manual.md", &fax, json!({ "hidden": true }))
        .await
        .expect_problem(404, "chunk_not_found");

    let losses = async || {
        let all =
            server.get(&format!("{}/corrections?document=manual.md", base.path)).await.expect(200);
        list(&all["corrections"]).iter().map(|one| one["lost"] == true).collect::<Vec<_>>()
    };
    for reindex in [
        json!({ "chunk_tokens": 48, "chunk_overlap": 12 }),
        json!({ "chunk_tokens": 200, "extract": true }),
    ] {
        base.run("reindex", reindex).await;
        assert!(
            text(&base.ask("How often is the filter changed?").await["answer"])
                .contains("500 hours")
        );
        let all = whole(&base, "manual.md").await;
        assert!(
            !all.contains("5OO")
                && !all.contains("by fax")
                && !all.contains("door")
                && all.contains("Step 29"),
            "{all}"
        );
    }
    upload("Wear gloves. The filter is changed every 5OO hours.").await;
    assert!(whole(&base, "manual.md").await.contains("500 hours"));
    assert_eq!(losses().await, [false, false]);
    upload("The filter is changed every 600 hours.").await;
    assert!(whole(&base, "manual.md").await.contains("600 hours"));
    assert_eq!(losses().await, [true, false]);

    let undo = async || {
        server
            .send(Method::DELETE, &format!("{}/corrections/{}", base.path, hidden["id"]), json!({}))
            .await
    };
    undo().await.expect(204);
    assert!(whole(&base, "manual.md").await.contains("by fax"));
    undo().await.expect_problem(404, "correction_not_found");
}

#[tokio::test]
async fn a_correction_reaches_totals_posted_text_and_pages() {
    let server = Server::start().await;
    let base = server.english().await;
    base.upload("fleet.csv", "Vehicle,Cost\nVan,100\nTruck,2000\nBike,30\n").await;
    correct(&base, "fleet.csv", "2000", "200").await;
    let total = base.ask("What is the total cost of all vehicles?").await;
    assert!(text(&total["answer"]).contains("330"), "{total}");

    base.upload(
        "gate.pdf",
        files::pdf(&["The yard is swept daily.".into(), "The gate shuts at nine.".into()]),
    )
    .await;
    correct(&base, "gate.pdf", "nine", "ten").await;
    let gate = base.ask("When does the gate shut?").await;
    assert!(text(&gate["answer"]).contains("ten") && gate["citations"][0]["page"] == 2, "{gate}");

    base.add_texts(&[("note", "The door code is 1234.")]).await;
    correct(&base, "note", "1234", "5678").await;
    patch(&base, "note", &chunk_with(&base, "note", "5678").await, json!({ "hidden": true }))
        .await
        .expect(200);
    let note = base.document("note").await;
    assert_eq!((&note["status"], &note["chunks"]), (&json!("ready"), &json!(0)));
}
