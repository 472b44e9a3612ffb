//! What a backup brings to another installation.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Json;
use axum::response::IntoResponse;

use super::*;
use crate::support::{Postgres, embedding_double, files};

const QUERIES: [&str; 5] = [
    "spare filter for the pump",
    "first day at work",
    "when is the invoice due",
    "会议室",
    "room 17",
];

/// A base `notes` with a row in each of a base's tables but the queue, and a chat model.
async fn furnish(server: &Server) {
    let base = create(server, "notes").await;
    base.patch(json!({ "synonyms": [["bill", "invoice"]] })).await;
    for name in ["onboarding.md", "pump-manual.pdf", "会议室.md"] {
        base.upload(name, files::sample(name)).await;
    }
    let note = "Every invoice is due within 30 days.";
    base.upload("box.zip", files::zip(&[("terms.txt", note.as_bytes())])).await;
    base.upload("unreadable.bin", [0, 159, 146, 150, 0, 1, 2]).await;
    // These tie in keywords, and the last holds a copy of the archive's passage.
    let rooms = (10..24).map(|n| json!({ "id": format!("room-{n}"), "text": format!("Room {n} has a key."), "metadata": { "n": n } }));
    base.add(rooms.chain([json!({ "id": "copy", "title": "Terms", "text": note })]).collect())
        .await;
    base.post("questions", json!({ "id": "q", "question": "invoice due", "relevant": ["copy"] }))
        .await
        .expect(200);
    base.post("ask", json!({ "question": "When is an invoice due?", "conversation_id": "talk" }))
        .await
        .expect(200);
    let spare = json!({ "url": "http://127.0.0.1:9/v1", "model": "small", "api_key": "hush" });
    server.send(Method::PUT, "/api/v1/chat-models/spare", spare).await.expect(200);
    let source = json!({ "type": "folder", "path": server.folder.path().join("shelf") });
    std::fs::create_dir(server.folder.path().join("shelf")).unwrap();
    std::fs::write(server.folder.path().join("shelf/menu.txt"), "Soup is served on Mondays.")
        .unwrap();
    server.send(Method::PUT, &format!("{}/sources/shelf", base.path), source).await.expect(200);
    base.run("sync", json!({})).await;
    let schedule = json!({ "cron": "0 3 29 2 *", "time_zone": "Asia/Shanghai" });
    server.send(Method::PUT, &format!("{}/schedule", base.path), schedule).await.expect(200);
}

pub fn with_sources(embedder: &Double) -> String {
    let scratch = std::env::temp_dir();
    let sources = format!("sources = {{ roots = [{scratch:?}], settle_seconds = 0 }}");
    format!("secret_key = '{}'\n{sources}\n{}", "shared ".repeat(6), profile(embedder))
}

/// Every hit with its score, but for its chunk's id.
async fn top_tens(base: &Base<'_>) -> Vec<Value> {
    let mut hits = Vec::new();
    for query in QUERIES {
        for mode in ["hybrid", "keyword", "vector"] {
            let found = base.search(json!({ "query": query, "mode": mode })).await;
            assert!(mode == "keyword" || list(&found).len() == 10, "{found}");
            hits.extend(list(&found).iter().cloned());
        }
    }
    hits.iter_mut().for_each(|hit| hit["chunk_id"] = Value::Null);
    hits
}

/// All that a backup of the installation holds, but for the ids of rows, and the audit of backups and restores.
pub async fn contents(server: &Server) -> BTreeMap<String, Vec<String>> {
    let without_ids = |(table, (columns, rows)): (String, (Vec<String>, Vec<Value>))| {
        let plain = |row: &Value| {
            let cells = columns.iter().zip(list(row));
            json!(
                cells
                    .filter(|(name, _)| *name != "id" && !name.ends_with("_id"))
                    .collect::<Vec<_>>()
            )
            .to_string()
        };
        let mut rows: Vec<_> = rows.iter().map(plain).collect();
        rows.retain(|row| {
            !["backup", "restore"]
                .iter()
                .any(|deed| row.contains(&format!("[\"action\",\"{deed}\"]")))
        });
        rows.sort();
        (table, rows)
    };
    tables(&download(server, "/api/v1/backup").await).into_iter().map(without_ids).collect()
}

async fn move_and_compare(from: &Server, to: &Server, embedder: &Double) {
    let (hits, file) = (top_tens(&from.base("notes")).await, back_up(from, &[]).await);
    let before = embedder.embedded().len();
    let said = restore(to, &file, &[]).await.unwrap();
    assert!(
        said.contains("restored notes: 22 documents") && said.contains("added chat models: spare"),
        "{said}"
    );
    assert_eq!(top_tens(&to.base("notes")).await, hits);
    // A query is embedded with its synonyms.
    for input in &embedder.embedded()[before..] {
        assert!(QUERIES.contains(&input.trim_end_matches(" bill")), "{input}");
    }
    assert_eq!(contents(to).await, contents(from).await);
    for route in ["", "/documents", "/conversations/talk", "/questions", "/sources", "/schedule"] {
        let path = format!("/api/v1/bases/notes{route}");
        assert_eq!(to.get(&path).await.expect(200), from.get(&path).await.expect(200));
    }
    let manual = download(to, "/api/v1/bases/notes/documents/pump-manual.pdf/file").await;
    assert_eq!(manual, files::sample("pump-manual.pdf"));
    assert_eq!(
        to.get("/api/v1/chat-models").await.expect(200)["chat_models"][0]["has_api_key"],
        true
    );
}

#[tokio::test]
async fn a_base_moves_while_serving_with_the_same_top_10_and_no_embedding() {
    let embedder = Double::start(|call| Json(embedding_double(call)).into_response()).await;
    let settings = with_sources(&embedder);
    let (from, to) = tokio::join!(Server::with(&settings, &[]), Server::with(&settings, &[]));
    furnish(&from).await;
    move_and_compare(&from, &to, &embedder).await;

    // Rows are linked as before, and the stored vectors are found by their keys.
    let base = to.base("notes");
    base.delete("box.zip").await;
    to.get(&base.document_path("box.zip/terms.txt")).await.expect(404);
    let before = embedder.embedded().len();
    base.add_texts(&[("room-again", "Room 17 has a key.")]).await;
    base.run("reindex", json!({ "force": true })).await;
    let embedded = embedder.embedded().split_off(before);
    assert!(embedded.iter().all(|input| input == "invoice due bill"), "{embedded:?}");
    assert_eq!(
        base.search(json!({ "query": "room 17" })).await[0]["also_in"],
        json!(["room-again"])
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_backup_moves_up_to_postgresql_and_back() {
    let (embedder, url) = (word_counter().await, Postgres::database().await);
    let settings = with_sources(&embedder);
    let embedded = async || Server::with(&settings, &[("LOREBASE_DATABASE_URL", "")]).await;
    let (first, shared) =
        (embedded().await, Server::with(&settings, &[("LOREBASE_DATABASE_URL", &url)]).await);
    furnish(&first).await;
    move_and_compare(&first, &shared, &embedder).await;
    assert!(!shared.data().join("catalog.sqlite").exists());
    move_and_compare(&shared, &embedded().await, &embedder).await;
}

#[tokio::test]
async fn the_commands_need_no_running_service_and_waiting_documents_are_queued_again() {
    let embedder = word_counter().await;
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut from = serve(&embedder).await;
    create(&from, "notes").await.add_texts(&[("menu", "Soup on Mondays.")]).await;
    let url = format!("http://{}/v1", silent.local_addr().unwrap());
    from.environment.push(("LOREBASE_PROFILES__OWN__EMBEDDING__URL".into(), url));
    from.restart().await;
    let waiting = json!([{ "id": "menu", "text": "Salad on Mondays." }, { "id": "hours", "text": "Open at nine." }]);
    from.base("notes").post("documents", json!({ "documents": waiting })).await.expect(202);
    let _call = silent.accept().await.unwrap();
    let while_processing = back_up(&from, &["--base", "notes"]).await;
    from.kill();

    for file in [while_processing, back_up(&from, &[]).await] {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let mut to = serve(&embedder).await;
        to.kill();
        restore(&to, &file, &[]).await.unwrap();
        assert_eq!(rows(&to, "documents WHERE status = 'queued'").await, 2);
        assert_eq!(rows(&to, "chunks WHERE text = 'Soup on Mondays.'").await, 1);
        to.restart().await;
        to.base("notes").settle().await;
        let hits = to.base("notes").search(json!({ "query": "Mondays" })).await;
        assert_eq!(each(&hits, "text"), ["Salad on Mondays.", "Open at nine."]);
    }
}

#[tokio::test]
async fn a_backup_under_uploads_and_deletes_is_of_one_moment() {
    let embedder = word_counter().await;
    let (from, to) = tokio::join!(serve(&embedder), serve(&embedder));
    let (base, is_done) = (create(&from, "notes").await, AtomicBool::new(false));
    // One request is one commit, so a moment has these two at the same round.
    let pair = |round: u32| {
        json!(
            ["first", "last"]
                .map(|id| json!({ "id": id, "text": format!("The {id} of round {round}.") }))
        )
    };
    base.add(pair(0)).await;
    let churn = async {
        for round in (1..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
            base.post("documents", json!({ "documents": pair(round) })).await.expect(202);
            let passing =
                json!({ "documents": [{ "id": "passing", "text": format!("Passing {round}.") }] });
            base.post("documents", passing).await.expect(202);
            base.delete("passing").await;
        }
    };
    let backups = async {
        let mut backups = Vec::new();
        while backups.len() < 6 || base.document("first").await["version"].as_i64() < Some(5) {
            backups.push(download(&from, "/api/v1/backup?base=notes").await);
        }
        is_done.store(true, Ordering::Relaxed);
        backups
    };
    let ((), backups) = tokio::join!(churn, backups);

    for backup in backups.iter().step_by(backups.len() / 6) {
        let restored = post(&to, "?replace=true", backup.clone()).await.expect(200);
        let copy = to.base("notes");
        copy.settle().await;
        let documents = json_lines(&download(&to, "/api/v1/bases/notes/export").await);
        assert_eq!(restored["bases"][0]["documents"], documents.len());
        let round = documents[0]["version"].as_u64().unwrap() as u32 - 1;
        let texts: BTreeSet<_> = documents.iter().map(|document| text(&document["text"])).collect();
        assert!(
            each(&pair(round), "text").iter().all(|text| texts.contains(text)),
            "{documents:?}"
        );
        let hits = copy.search(json!({ "query": "round", "mode": "vector" })).await;
        assert_eq!(each(&hits, "text").into_iter().collect::<BTreeSet<_>>(), texts);
    }
}

/// The file stays as the first release wrote it. A later format gets a file of its own beside it.
#[tokio::test]
async fn a_backup_of_format_1_is_still_restored() {
    let embedder = word_counter().await;
    let server = Server::with(&with_sources(&embedder), &[]).await;
    server.send(Method::DELETE, "/api/v1/bases/default", Value::Null).await.expect(204);
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/format-1.backup");
    let said = restore(&server, &file, &[]).await.unwrap();
    assert!(
        said.contains("restored notes: 23 documents") && said.contains("added keys: reader"),
        "{said}"
    );
    for (table, (_, carried)) in tables(&std::fs::read(file).unwrap()) {
        assert!(table == "ingest_jobs" || !carried.is_empty(), "{table}");
        assert_eq!(rows(&server, &table).await, carried.len() as i64, "{table}");
    }
    let base = server.base("notes");
    for mode in ["keyword", "vector"] {
        let filter = json!({ "key": "n", "type": "gt", "value": 15 });
        let found = base
            .found(json!({ "query": "Room 17 has a key.", "mode": mode, "filter": filter }))
            .await;
        assert_eq!((found.len(), found[0].as_str()), (8, "room-17"));
    }
    assert_eq!(base.search(json!({ "query": "FK-4410" })).await[0]["page"], 2);
    let talk = server.get("/api/v1/bases/notes/conversations/talk").await.expect(200);
    assert!(text(&talk["turns"][0]["answer"]).contains("30 days"), "{talk}");
}

#[tokio::test]
async fn every_table_and_column_is_carried_or_left_out_on_purpose() {
    let left_out = [
        // Of one installation and its running processes.
        "_sqlx_migrations sqlite_sequence installation workers leases operations files.worker",
        "ingest_jobs.worker ingest_jobs.attempt ingest_jobs.reserved_for ingest_jobs.progress generations.reads_again",
        "ingest_jobs.deaths ingest_jobs.due",
        // A document that lacks its vectors is cut again.
        "ingest_jobs.step renditions.lacks_vectors chunks.context",
        // Only the live generation is carried, so each version has one reading.
        "other_readings versions.reading block_parts.reading figures.reading",
        // Made anew by a restore.
        "changes bases.last_change bases.promised_change generations.uuid generations.state renditions.state",
        "renditions.edition chunks.id ingest_jobs.id ingest_jobs.base_id labelled_questions.id loose_files.id",
        "corrections.id audit_entries.id",
        // Carried in the first line, and in the rows of chunks.
        "bases.name vectors",
        // They expire within days.
        "loose_file_parts file_batches sessions password_tries",
    ];
    let left_out: BTreeSet<_> = left_out.iter().flat_map(|names| names.split(' ')).collect();
    let server = Server::with("", &[("LOREBASE_DATABASE_URL", "")]).await;
    let carried = tables(&download(&server, "/api/v1/backup").await);
    let select = sqlx::query_as(
        "SELECT t.name, c.name FROM sqlite_schema t JOIN pragma_table_info(t.name) c WHERE t.type = 'table'",
    );
    let schema: Vec<(String, String)> =
        select.fetch_all(&mut catalog(&server).await).await.unwrap();
    assert!(schema.contains(&("chunks".into(), "text".into())));
    let forgotten: Vec<_> = schema
        .iter()
        .filter(|(table, column)| {
            !carried.get(table).is_some_and(|(columns, _)| columns.contains(column))
        })
        .filter(|(table, column)| {
            !left_out.contains(table.as_str()) && !left_out.contains(&*format!("{table}.{column}"))
        })
        .collect();
    assert!(
        forgotten.is_empty(),
        "add these to crates/catalog/src/backup/tables.rs: {forgotten:?}"
    );
}
