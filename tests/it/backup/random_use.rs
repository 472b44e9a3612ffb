//! After any use of what is stored, a backup brings all of it to another installation.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::moving::{contents, with_sources};
use super::*;
use crate::support::files;
use crate::tools::script::Script;

const BASES: [&str; 3] = ["a", "b", "c"];
const USES: usize = 20;
const KEY: &str = "the-administrators-key";

/// Which use, in which base, and a small number that varies it.
type Step = (usize, usize, usize);

async fn call(server: &Server, method: Method, path: &str, body: Value) -> Value {
    let reply = server.send(method, path, body).await;
    assert!(reply.status < 300 || reply.status == 404, "{path}: {}", reply.body);
    reply.body
}

async fn take(server: &Server, script: &Script, (which, base, n): Step) {
    let (name, other) = (BASES[base], BASES[(base + 1 + n % 2) % 3]);
    let (base, id) = (server.base(name), format!("note-{n}.md"));
    let at = |route: &str| format!("{}/{route}", base.path);
    let words =
        format!("---\nkind: note\n---\n# Valve\n\nThe valve {n} of {name} opens at {which}.");
    let shelf = server.folder.path().join(name);
    match which {
        0 => drop(base.put_file(&id, words, &[("metadata", r#"{"team": "ops"}"#)]).await),
        1 => base.add_texts(&[(&id, &words)]).await,
        2 => drop(base.put_file(&id, "%PDF-1.4 and no more", &[]).await),
        3 => {
            let page = "q 200 0 0 150 72 450 cm /Im Do Q BT /F1 11 Tf 72 432 Td (Figure 1: Oil the valve) Tj ET";
            let drawing = files::drawn_pdf(&[page.into()], "", Some(60));
            base.upload("box.zip", files::zip(&[(&id, words.as_bytes()), ("z.pdf", &drawing)])).await;
        }
        4 => drop(call(server, Method::DELETE, &base.document_path(&id), Value::Null).await),
        5 => {
            let edit = json!({ "title": format!("Title {n}"), "metadata": { "n": n } });
            call(server, Method::PATCH, &base.document_path(&id), edit).await;
        }
        6 | 7 => {
            script.plan(&[&[("search_knowledge", json!({ "query": "valve" }))]], "It opens [1]. So it goes.");
            let (question, talk) = ("When does the valve open?", format!("talk-{}", n % 2));
            let ask = json!({ "question": question, "conversation_id": talk, "bases": [other], "tools": which == 7 });
            base.post("ask", ask).await.expect(200);
        }
        8 => drop(call(server, Method::POST, &at("questions"), json!({ "question": words, "relevant": [id] })).await),
        9 => drop(base.patch(json!({ "synonyms": [["tap", id]], "allowed_folders": [shelf], "allowed_tools": ["calc_*"] })).await),
        10 => {
            std::fs::create_dir_all(&shelf).unwrap();
            std::fs::write(shelf.join(&id), words).unwrap();
            call(server, Method::PUT, &at("sources/shelf"), json!({ "type": "folder", "path": shelf })).await;
            base.run("sync", json!({})).await;
        }
        11 => drop(call(server, Method::DELETE, &at(&format!("sources/shelf?keep_documents={}", n > 0)), Value::Null).await),
        12 => drop(call(server, Method::PUT, &at("schedule"), json!({ "cron": format!("{n} 3 29 2 *") })).await),
        13 => drop(base.run("reindex", json!({ "chunk_tokens": 64 + n, "extract": n % 2 == 0, "force": true })).await),
        14 => {
            let model = json!({ "url": "https://llm.example.com/v1?token=hush", "api_key": "hush" });
            call(server, Method::PUT, &format!("/api/v1/chat-models/m{n}"), model).await;
        }
        15 => drop(call(server, Method::POST, "/api/v1/keys", json!({ "name": id, "level": "read", "bases": [name, other] })).await),
        16 => {
            let user = json!({ "name": format!("user-{n}"), "password": "a long password", "groups": [name] });
            assert!([201, 409].contains(&server.send(Method::POST, "/api/v1/users", user).await.status));
            call(server, Method::PUT, &at(&format!("members/user:user-{n}")), json!({ "level": "read" })).await;
            call(server, Method::PATCH, &base.document_path(&id), json!({ "readers": [format!("group:{name}")] })).await;
        }
        17 => drop(call(server, Method::POST, &at("curated"), json!({ "phrasings": [format!("Why {n}?")], "answer": words, "rests_on": [id] })).await),
        18 => {
            base.settle().await;
            let chunks = format!("{}/chunks", base.document_path(&id));
            let chunk = call(server, Method::GET, &chunks, Value::Null).await["chunks"][0].clone();
            if let Some((id, old)) = chunk["id"].as_str().zip(chunk["text"].as_str()) {
                call(server, Method::PATCH, &format!("{chunks}/{id}"), json!({ "text": format!("{old} Slowly.") })).await;
            }
        }
        _ => {
            let form = Base::form(&id, words).text("purpose", "assistants");
            let file = Reply::to(server.request(Method::POST, "/v1/files").multipart(form)).await.expect(200);
            let store = json!({ "name": "Store", "file_ids": [file["id"]] });
            call(server, Method::POST, "/v1/vector_stores", store).await;
        }
    }
}

#[tokio::test]
async fn a_backup_is_restored_whole_after_random_use_of_every_feature() {
    let (embedder, script) = (word_counter().await, Script::start().await);
    let own = format!("{{ provider = 'openai', url = '{}/v1', model = 'm' }}", embedder.url);
    let settings = format!(
        "chat_url = '{}/v1'\n{}[profiles.granite]\nembedding = {own}",
        script.double.url,
        with_sources(&embedder)
    );
    let steps = prop::collection::vec((0..USES, 0..BASES.len(), 0..3_usize), 70);
    let (mut runner, mut filled) = (TestRunner::deterministic(), BTreeMap::new());
    for _ in 0..3 {
        let steps = steps.new_tree(&mut runner).unwrap().current();
        let (from, to) =
            tokio::join!(Server::with_key(&settings, KEY), Server::with_key(&settings, KEY));
        for name in BASES {
            create(&from, name).await;
        }
        for step in &steps {
            take(&from, &script, *step).await;
        }
        crate::support::eventually("the queue is empty", async || {
            rows(&from, "ingest_jobs").await == 0
        })
        .await;
        let file = back_up(&from, &[]).await;
        for flags in [&["--verify"][..], &[]] {
            restore(&to, &file, flags)
                .await
                .unwrap_or_else(|said| panic!("{said} after {steps:?}"));
        }
        let before = contents(&from).await;
        assert_eq!(contents(&to).await, before, "after {steps:?}");
        for name in BASES {
            for route in ["documents", "conversations/talk-0", "conversations/talk-1", "sources"] {
                let path = format!("/api/v1/bases/{name}/{route}");
                assert_eq!(to.get(&path).await.body, from.get(&path).await.body);
            }
            restore(&to, &file, &["--base", name, "--as", &format!("{name}-alone")]).await.unwrap();
        }
        before
            .iter()
            .for_each(|(table, rows)| *filled.entry(table.clone()).or_insert(0) += rows.len());
    }
    filled.retain(|_, rows| *rows == 0);
    assert_eq!(Vec::from_iter(filled.keys()), ["ingest_jobs"], "no step fills these tables");
}
