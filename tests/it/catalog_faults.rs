//! A catalog that is lost or damaged.

use std::os::unix::fs::FileExt;

use serde_json::json;

use crate::support::stored::catalog;
use crate::support::{Double, Postgres, Server, profile, run, text, word_counter};

const DATABASE: &str = "LOREBASE_DATABASE_URL";

/// A service that has been stopped, with a backup `good` of its base `notes`.
async fn stopped_after_use(embedder: &Double, database: &str) -> Server {
    let mut server = Server::with(&profile(embedder), &[(DATABASE, database)]).await;
    let base = server.create(json!({ "name": "notes", "profile": "own" })).await;
    base.add_texts(&[("menu", "Soup on Mondays.")]).await;
    run(server.command(), &["backup", "good"]).await.unwrap();
    Server::signal(server.process.id(), "TERM");
    server.process.wait().unwrap();
    server
}

async fn is_refused_until_restored(server: &mut Server) {
    let (good, indexes) = (server.folder.path().join("good"), server.data().join("indexes"));
    let backup = std::fs::read(&good).unwrap();
    let said = server.refused_start().await;
    assert!(said.contains("lorebase restore") && said.contains("start afresh"), "{said}");
    let said = run(server.command(), &["backup", "good", "--replace"]).await.unwrap_err();
    assert!(said.contains("lorebase restore"), "{said}");
    assert_eq!((std::fs::read(&good).unwrap(), indexes.read_dir().unwrap().count()), (backup, 1));

    run(server.command(), &["restore", "good", "--base", "none"]).await.unwrap_err();
    assert!(
        server.refused_start().await.contains("lorebase restore"),
        "a failed restore mends nothing"
    );
    run(server.command(), &["restore", "good"]).await.unwrap();
    server.restart().await;
    assert_eq!(server.base("notes").found(json!({ "query": "soup" })).await, ["menu"]);
}

#[tokio::test]
async fn a_deleted_or_empty_catalog_is_no_new_installation() {
    let embedder = word_counter().await;
    for is_deleted in [true, false] {
        let mut server = stopped_after_use(&embedder, "").await;
        let file = server.data().join("catalog.sqlite");
        if is_deleted { std::fs::remove_file(file) } else { std::fs::write(file, "") }.unwrap();
        is_refused_until_restored(&mut server).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn nor_is_an_empty_database() {
    let embedder = word_counter().await;
    let mut server = stopped_after_use(&embedder, &Postgres::database().await).await;
    server.environment.push((DATABASE.into(), Postgres::database().await));
    let from_elsewhere =
        run(server.command(), &["backup", "good", "--replace", "--data", "scratch"]).await;
    assert!(from_elsewhere.unwrap_err().contains("lorebase restore"));
    is_refused_until_restored(&mut server).await;
}

#[tokio::test]
async fn a_first_start_that_failed_leaves_a_folder_that_is_still_new() {
    let (folder, taken) =
        (tempfile::tempdir().unwrap(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let mut command = crate::support::lorebase();
    command.current_dir(folder.path());
    run(command, &["serve", "--listen", &taken.local_addr().unwrap().to_string()])
        .await
        .unwrap_err();
    assert!(folder.path().join("lorebase-data").exists());
    Server::in_folder(folder, "", &[]).await.get("/api/v1/bases/default").await.expect(200);
}

#[tokio::test]
async fn a_damaged_catalog_ends_the_start_and_names_the_remedy() {
    let embedder = word_counter().await;
    let server = stopped_after_use(&embedder, "").await;
    let file = server.data().join("catalog.sqlite");
    let sound = std::fs::read(&file).unwrap();
    let overwritten = |from: usize| [&sound[..from], &vec![0xAB; sound.len() - from]].concat();
    for bytes in
        [overwritten(0), overwritten(100), overwritten(8_192), sound[..sound.len() / 2].to_vec()]
    {
        std::fs::write(&file, bytes).unwrap();
        let said = server.refused_start().await;
        assert!(said.contains("damaged; restore"), "{said}");
    }
}

#[tokio::test]
async fn a_damaged_page_that_is_met_later_shows_in_readyz() {
    let embedder = word_counter().await;
    let mut server = stopped_after_use(&embedder, "").await;
    let mut connection = catalog(&server).await;
    let select = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'file_parts'";
    let start: i64 = sqlx::query_scalar(select).fetch_one(&mut connection).await.unwrap();
    sqlx::Connection::close(connection).await.unwrap();
    let file =
        std::fs::File::options().write(true).open(server.data().join("catalog.sqlite")).unwrap();
    file.write_all_at(&[0xAB; 100], start as u64).unwrap();
    server.restart().await;
    assert_eq!(server.get("/readyz").await.expect(200)["status"], "ready");

    let upload = json!({ "documents": [{ "text": "Salad on Fridays." }] });
    server.base("notes").post("documents", upload).await.expect_problem(503, "catalog_damaged");
    let readiness = server.get("/readyz").await.expect(200);
    assert!(text(&readiness["problems"][0]).contains("damaged; restore"), "{readiness}");
}
