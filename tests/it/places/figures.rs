//! Figures, from their upload to their end.

use super::*;
use crate::support::stored::{catalog, rows};
use crate::support::{download, eventually};

const CAPTION: &str = "Figure 1: The inlet valve of the pump";

/// With a figure of this shade on each page but the last.
fn manual(shade: u8, figures: usize) -> Vec<u8> {
    let page = |index: usize| {
        let caption = CAPTION.replace('1', &(index + 1).to_string());
        let lead = format!("The inlet valve is closed with the red lever {}.", "abc".repeat(index));
        let figure = format!("q {} 0 0 150 72 450 cm /Im Do Q\n", 200 + 20 * index);
        [lines_at(630, &[&lead]), figure, lines_at(432, &[&caption])].concat()
    };
    let last = lines_at(600, &["Invoices are paid within thirty days."]);
    files::drawn_pdf(&(0..figures).map(page).chain([last]).collect::<Vec<_>>(), "", Some(shade))
}

/// The route of the one figure that the passage on the valve names.
async fn figure_path(base: &Base<'_>) -> String {
    let hit = base.search(json!({ "query": "inlet valve" })).await[0].take();
    let [figure] = list(&hit["figures"]) else { panic!("{hit}") };
    assert_eq!((text(&figure["caption"]), &figure["page"]), (CAPTION, &json!(1)));
    format!("{}/figures/{}", base.document_path("manual.pdf"), text(&figure["id"]))
}

async fn assert_shows(base: &Base<'_>, wanted: u8) {
    let shown = shade(&image_at(base.server, &figure_path(base).await).await);
    assert!(shown.abs_diff(wanted) < 4, "{shown} is not {wanted}");
}

#[tokio::test]
async fn a_source_names_the_figures_of_its_passage_and_no_others() {
    let server = Server::start().await;
    let base = server.english().await;
    base.upload("manual.pdf", manual(60, 1)).await;
    assert_shows(&base, 60).await;
    let valve = base.ask("How is the inlet valve closed?").await;
    assert_eq!(valve["sources"][0]["figures"][0]["caption"], CAPTION);
    let invoices = base.ask("When are invoices paid?").await["sources"][0].take();
    assert_eq!((&invoices["page"], &invoices["figures"]), (&json!(2), &Value::Null));
    let unknown = format!("{}/figures/1", base.document_path("manual.pdf"));
    server.get(&unknown).await.expect_problem(404, "figure_not_found");
}

#[tokio::test]
async fn figures_go_with_a_replacement_and_with_a_delete() {
    let server = Server::start().await;
    let base = server.english().await;
    base.upload("manual.pdf", manual(60, 1)).await;
    let first = figure_path(&base).await;
    base.upload("manual.pdf", manual(120, 1)).await;
    assert_shows(&base, 120).await;
    server.get(&first).await.expect_problem(404, "figure_not_found");
    assert_eq!(rows(&server, "figures").await, 1);

    let second = figure_path(&base).await;
    let picture = download(&server, &second).await;
    base.delete("manual.pdf").await;
    server.get(&second).await.expect_problem(404, "document_not_found");
    assert_eq!(rows(&server, "figures").await, 0);
    base.run("sync", json!({})).await;
    for name in ["catalog.sqlite", "catalog.sqlite-wal"] {
        let stored = std::fs::read(server.data().join(name)).unwrap_or_default();
        assert!(!stored.windows(64).any(|window| window == &picture[..64]), "{name}");
    }
}

#[tokio::test]
async fn figures_follow_their_reading_through_a_reindex_a_rollback_and_a_backup() {
    let server = Server::start().await;
    let base = server.english().await;
    base.upload("manual.pdf", manual(60, 1)).await;
    // As if a later release saw another picture beside the same text.
    let update = sqlx::query("UPDATE file_parts SET bytes = $1").bind(manual(120, 1));
    update.execute(&mut catalog(&server).await).await.unwrap();
    base.run("reindex", json!({ "extract": true })).await;
    assert_shows(&base, 120).await;
    base.run("rollback", json!({})).await;
    assert_shows(&base, 60).await;
    base.run("rollback", json!({})).await;

    let backup = download(&server, "/api/v1/backup?base=english").await;
    Reply::to(server.request(Method::POST, "/api/v1/restore?as=copy").body(backup))
        .await
        .expect(200);
    let copy = server.base("copy");
    copy.run("reindex", json!({ "chunk_tokens": 100 })).await;
    assert_shows(&copy, 120).await;
    let answer = copy.ask("How is the inlet valve closed?").await;
    assert_eq!(answer["citations"][0]["boxes"][0]["page"], 1);

    base.run("reindex", json!({ "chunk_tokens": 64 })).await;
    eventually("the old figure is gone", async || rows(&server, "figures").await == 2).await;
    assert_shows(&base, 120).await;
}

#[tokio::test]
async fn figures_past_a_limit_are_left_out_with_a_warning() {
    for (limit, kept, warned) in [
        ("figures = 2", 2, Some("1 of the file's 3 figures")),
        ("figures_mb = 0", 0, Some("3 of the file's 3 figures")),
        ("figures = 0", 0, None),
    ] {
        let server = Server::with(&format!("limits.{limit}"), &[]).await;
        let document = server.english().await.upload("manual.pdf", manual(60, 3)).await;
        assert_eq!(document["status"], "ready");
        let warning = document["warnings"][0]["message"].as_str();
        assert_eq!(warning.and_then(|message| message.split(" were").next()), warned, "{limit}");
        assert_eq!(rows(&server, "figures").await, kept, "{limit}");
    }
}

#[tokio::test]
async fn a_keys_filter_hides_pages_and_figures_also_from_a_cache() {
    let server = Server::with_key("", "the-administrators-key").await;
    let base = server.english().await;
    base.put_file("manual.pdf", manual(60, 1), &[("metadata", r#"{"team":"a"}"#)]).await;
    let filter = json!({ "key": "team", "type": "eq", "value": "a" });
    let rights = json!({ "name": "a", "level": "read", "filter": filter });
    let key = server.send(Method::POST, "/api/v1/keys", rights).await.expect(201)["key"].take();
    let get = |path: &str| server.request(Method::GET, path).bearer_auth(text(&key));
    let page = format!("{}/pages/1", base.document_path("manual.pdf"));
    let mut cached = Vec::new();
    for path in [page, figure_path(&base).await] {
        let tag = Reply::to(get(&path)).await.headers["etag"].clone();
        Reply::to(get(&path).header("if-none-match", &tag)).await.expect(304);
        cached.push((path, tag));
    }
    base.edit("manual.pdf", json!({ "metadata": { "team": "b" } })).await;
    for (path, tag) in cached {
        for request in [get(&path), get(&path).header("if-none-match", tag)] {
            Reply::to(request).await.expect_problem(404, "document_not_found");
        }
    }
}
