//! What the release of format 1 stored. `tests/files/format-1/README.md` says what that is.

use std::path::{Path, PathBuf};

use reqwest::Method;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, SqliteConnection};
use tempfile::TempDir;

use crate::support::stored::{catalog, is_in_clear, open_to_others, rows};
use crate::support::{
    Base, Double, Postgres, Server, download, each, eventually, files, list, profile, run,
};
use crate::support::{text, word_counter};

const KEY: &str = "format-1";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/format-1").join(name)
}

fn unpacked_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(fixture("folder.zip")).unwrap()).unwrap();
    archive.extract(folder.path()).unwrap();
    // It holds the address of the service that made it.
    std::fs::write(folder.path().join("lorebase-data/lock"), "").unwrap();
    folder
}

async fn serve(folder: TempDir, embedder: &str, database: &str) -> Server {
    let settings =
        format!("sources = {{ roots = [{:?}], settle_seconds = 0 }}\n{embedder}", folder.path());
    let environment = [("LOREBASE_API_KEY", KEY), ("LOREBASE_DATABASE_URL", database)];
    let mut server = Server::in_folder(folder, &settings, &environment).await;
    server.send_key(KEY);
    server
}

async fn opens_whole(server: &mut Server, embedder: &Double) {
    assert_eq!(std::fs::read_to_string(server.data().join("format")).unwrap(), "2\n");
    assert_eq!(open_to_others(&server.data()), Vec::<PathBuf>::new());
    let models = server.get("/api/v1/chat-models").await.expect(200);
    assert!(
        models["chat_models"][0]["has_api_key"] == true
            && !is_in_clear(server, "-of-format-1").await
    );
    assert_eq!(rows(server, "chat_models WHERE sealed_query IS NOT NULL").await, 1);

    let (notes, manuals) = (server.base("notes"), server.base("manuals"));
    eventually("the queue is empty", async || rows(server, "ingest_jobs").await == 0).await;
    for mode in ["keyword", "vector"] {
        assert_eq!(
            notes.found(json!({ "query": "Lunch is at noon.", "mode": mode })).await[0],
            "lunch"
        );
        let hits = manuals.search(json!({ "query": "spare filter FK-4410", "mode": mode })).await;
        assert_eq!(hits[0]["page"], 2);
    }
    assert!(
        embedder.calls().len() <= 4,
        "only the queries, a few samples and a stale document are embedded"
    );
    let file = |base: &str, id: &str| format!("/api/v1/bases/{base}/documents/{id}/file");
    assert_eq!(
        download(server, &file("manuals", "pump-manual.pdf")).await,
        files::sample("pump-manual.pdf")
    );
    assert_eq!(download(server, &file("notes", "hours.txt")).await, b"The desk opens at nine.");
    for base in [&notes, &manuals] {
        assert_eq!(base.post("check", json!({})).await.expect(200)["ok"], true);
    }
    let tools = server.get(&notes.path).await.expect(200)["allowed_tools"].take();
    assert!(
        list(&tools).contains(&json!("calc_math")) && !list(&tools).contains(&json!("*")),
        "{tools}"
    );

    assert!(text(&notes.turns("far").await[0]["answer"]).contains("every six months"));
    assert!(!notes.turns("safe").await.to_string().contains("nougat"), "its document was deleted");
    assert!(text(&notes.turns("vault").await[1]["answer"]).contains("marzipan"));
    notes.delete("vault").await;
    assert!(!notes.turns("vault").await.to_string().contains("marzipan"));

    // The source's folder cannot be where it was, so it is moved behind the service's back.
    let shelf = server.folder.path().join("shelf");
    std::fs::create_dir(&shelf).unwrap();
    std::fs::write(shelf.join("menu.txt"), "Salad is served on Mondays.").unwrap();
    let update = sqlx::query("UPDATE sources SET spec = REPLACE(spec, '/srv/share/shelf', $1)");
    update.bind(shelf.to_str().unwrap()).execute(&mut catalog(server).await).await.unwrap();
    assert_eq!(notes.run("sync", json!({})).await["result"]["changed"], 1);
    gains_boxes(&manuals).await;

    let stored = server.get("/api/v1/keys").await.expect(200)["keys"][0].take();
    let key = json!({ "name": "twin", "level": "read", "filter": stored["filter"] });
    let key = server.send(Method::POST, "/api/v1/keys", key).await.expect(201);
    server.send_key(text(&key["key"]));
    for mode in ["keyword", "vector"] {
        let hits =
            server.base("notes").search(json!({ "query": "park lunch tea", "mode": mode })).await;
        assert_eq!(each(&hits, "document_id"), ["parking"]);
    }
}

async fn gains_boxes(manuals: &Base<'_>) {
    let cited = async || manuals.ask("Which spare filter is needed?").await["citations"][0].take();
    let before = cited().await;
    assert_eq!((&before["page"], &before["boxes"]), (&json!(2), &json!([])));
    let page = format!("{}/pages/2", manuals.document_path("pump-manual.pdf"));
    assert!(download(manuals.server, &page).await.starts_with(b"\x89PNG"));
    manuals.run("reindex", json!({ "chunk_tokens": 64, "extract": true })).await;
    assert_eq!(cited().await["boxes"][0]["page"], 2);
}

#[tokio::test]
async fn a_file_of_format_1_gains_its_figures_when_it_is_read_again() {
    let server = serve(unpacked_folder(), &profile(&word_counter().await), "").await;
    let (manuals, id) = (server.base("manuals"), "pump-manual.pdf");
    assert!(list(&manuals.chunks(id).await).iter().all(|chunk| chunk.get("figures").is_none()));
    // The fixture's file has no figure, so another takes its place.
    let page = "q 200 0 0 150 72 450 cm /Im Do Q BT /F1 11 Tf 72 432 Td (Figure 1: The pump) Tj ET";
    let file = files::drawn_pdf(&[page.into()], "", Some(60));
    let mut stored = catalog(&server).await;
    let resize = sqlx::query("UPDATE versions SET size = $1 WHERE file_name = 'pump-manual.pdf'");
    resize.bind(file.len() as i64).execute(&mut stored).await.unwrap();
    let update = sqlx::query("UPDATE file_parts SET bytes = $1 WHERE bytes = $2");
    update.bind(file).bind(files::sample(id)).execute(&mut stored).await.unwrap();
    manuals.run("reindex", json!({ "extract": true })).await;
    let figure = manuals.chunks(id).await[0]["figures"][0].take();
    assert_eq!(figure["caption"], "Figure 1: The pump");
    let path = format!("{}/figures/{}", manuals.document_path(id), text(&figure["id"]));
    assert!(image::load_from_memory(&download(&server, &path).await).is_ok());
}

#[tokio::test]
async fn a_data_folder_opens_whole_and_can_still_roll_back() {
    let (embedder, folder) = (word_counter().await, unpacked_folder());
    assert!(!open_to_others(&folder.path().join("lorebase-data")).is_empty());
    let mut server = serve(folder, &profile(&embedder), "").await;
    opens_whole(&mut server, &embedder).await;
    server.send_key(KEY);
    server.base("notes").run("rollback", json!({})).await;
    assert_eq!(server.get("/api/v1/bases/notes").await.expect(200)["chunk_tokens"], 256);
}

#[tokio::test]
async fn a_rollback_that_waited_at_the_upgrade_is_carried_out() {
    let (embedder, folder) = (word_counter().await, unpacked_folder());
    let file = folder.path().join("lorebase-data/catalog.sqlite");
    let mut old = SqliteConnection::connect(&format!("sqlite:{}", file.display())).await.unwrap();
    let queue = r#"INSERT INTO operations (uuid, base_id, kind, status, request, created_at)
        SELECT 'waiting', id, 'reindex', 'queued', '{"rollback":true}', 0 FROM bases WHERE name = 'notes'"#;
    old.execute(queue).await.unwrap();
    old.close().await.unwrap();
    let server = serve(folder, &profile(&embedder), "").await;
    assert_eq!(server.ended(&json!({ "id": "waiting" })).await["status"], "succeeded");
    assert_eq!(server.get("/api/v1/bases/notes").await.expect(200)["chunk_tokens"], 256);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_database_opens_whole() {
    let (embedder, database) = (word_counter().await, Postgres::database().await);
    let dump = std::fs::read_to_string(fixture("postgres.sql")).unwrap();
    PgConnection::connect(&database).await.unwrap().execute(AssertSqlSafe(dump)).await.unwrap();
    // A command with a scratch folder must not leave the secrets under a key that goes with it.
    let (mut command, scratch) = (crate::support::lorebase(), TempDir::new().unwrap());
    command.current_dir(scratch.path()).env("LOREBASE_DATABASE_URL", &database);
    run(command, &["backup", "all"]).await.unwrap();
    let mut server = serve(TempDir::new().unwrap(), &profile(&embedder), &database).await;
    opens_whole(&mut server, &embedder).await;
}

async fn a_backup_opens_whole_in(database: &str) {
    let embedder = word_counter().await;
    let mut server = serve(TempDir::new().unwrap(), &profile(&embedder), database).await;
    run(server.command(), &["restore", fixture("all.backup").to_str().unwrap()]).await.unwrap();
    opens_whole(&mut server, &embedder).await;
}

#[tokio::test]
async fn a_backup_opens_whole_in_sqlite() {
    a_backup_opens_whole_in("").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_backup_opens_whole_in_postgresql() {
    a_backup_opens_whole_in(&Postgres::database().await).await;
}

#[tokio::test]
async fn a_remote_model_that_was_swapped_before_the_upgrade_is_noticed() {
    let (embedder, folder) = (word_counter().await, unpacked_folder());
    let server = serve(folder, &profile(&embedder).replace("/v1", "/swapped"), "").await;
    let (notes, search) =
        (server.base("notes"), json!({ "query": "Lunch is at noon.", "mode": "vector" }));
    notes.post("search", search.clone()).await.expect_problem(503, "model_changed");
    notes.run("reindex", json!({ "if_changed": true })).await;
    assert_eq!(notes.found(search).await[0], "lunch");
}

#[tokio::test]
async fn editions_answer_as_before_until_a_reindex_and_then_only_the_one_in_force_does() {
    let server = Server::start().await;
    run(server.command(), &["restore", fixture("editions.backup").to_str().unwrap()])
        .await
        .unwrap();
    let (base, question) = (server.base("policies"), "What is the mileage rate?");
    assert!(text(&base.ask(question).await["answer"]).contains("cents a kilometre"));
    assert_eq!(base.document("Expense policy 2021.md").await["superseded_by"], json!(null));

    base.run("reindex", json!({})).await;
    assert_eq!(
        base.document("Expense policy 2021.md").await["superseded_by"],
        "Expense policy 2023.md"
    );
    let answer = base.ask(question).await;
    assert!(
        text(&answer["answer"]).contains("42 cents")
            && !text(&answer["answer"]).contains("30 cents"),
        "{answer}"
    );
}
