//! Documents that name their readers.

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::{ADMIN_KEY, Caller, guarded_server};
use crate::support::{Reply, Server, each, files, list, text};

const PAY: &str = "The director earns 9,000 euros a month.";

/// A base `own` whose members may write, a user in the group `hr`, and one in none.
async fn company(server: &Server) -> [Caller<'_>; 3] {
    let admin = Caller::admin(server);
    admin.create_base("own").await;
    admin.admit("own", "group:staff", "write").await;
    admin.add_user("clerk", &["staff", "hr"]).await;
    admin.add_user("driver", &["staff"]).await;
    [admin, Caller::signed_in(server, "clerk").await, Caller::signed_in(server, "driver").await]
}

async fn upload(caller: &Caller<'_>, name: &str, bytes: Vec<u8>, readers: Option<&str>) -> Reply {
    let form = readers
        .into_iter()
        .fold(Form::new(), |form, readers| form.text("readers", readers.to_owned()));
    let form = form.part("file", Part::bytes(bytes).file_name(name.to_owned()));
    Reply::to(caller.request(Method::POST, "own/documents?wait=true&replace=true").multipart(form))
        .await
}

async fn found(caller: &Caller<'_>, query: &str, mode: &str) -> Vec<String> {
    let hits = caller
        .post("own/search", json!({ "query": query, "mode": mode, "rerank": false, "top_k": 3 }))
        .await
        .expect(200);
    each(&hits["results"], "document_id").into_iter().map(String::from).collect()
}

#[tokio::test]
async fn readers_hold_inside_both_recalls_and_for_keys() {
    let server = guarded_server().await;
    let [admin, clerk, driver] = company(&server).await;
    // More than any recall takes, and each a better match than the open one.
    let hidden = (0..1_200).map(|number| json!({ "id": format!("pay/{number}"), "text": format!("Salary {number}."), "readers": ["Group:HR"] }));
    let open = json!({ "id": "open", "text": "The canteen is on the ground floor, and its cost is taken from the salary." });
    admin.add("own", hidden.chain([open]).collect()).await;
    let reader = admin.grant(json!({ "level": "read" })).await;
    for mode in ["keyword", "vector"] {
        for outsider in [&driver, &reader] {
            assert_eq!(found(outsider, "salary", mode).await, ["open"]);
        }
        assert!(found(&clerk, "salary", mode).await.iter().all(|id| id.starts_with("pay/")));
    }
    for (caller, documents, folders) in [(&driver, 1, 0), (&clerk, 1_201, 1)] {
        let base = caller.get("own").await.expect(200);
        assert_eq!(
            (&base["documents"]["ready"], &base["chunks"]),
            (&json!(documents), &json!(documents))
        );
        assert_eq!(list(&caller.get("own/folders").await.expect(200)["folders"]).len(), folders);
    }
    assert_eq!(driver.listed("own/documents?limit=1").await, ["open"]);

    let key_id = reader.get("/api/v1/me").await.expect(200)["id"].take();
    admin
        .patch("own/documents/pay%2F1", json!({ "readers": [format!("key:{}", text(&key_id))] }))
        .await
        .expect(200);
    admin
        .patch("own/documents/pay%2F2", json!({ "readers": ["key:a test", "user:driver"] }))
        .await
        .expect(200);
    admin.patch("own/documents/pay%2F3", json!({ "readers": null })).await.expect(200);
    admin.patch("own/documents/open", json!({ "readers": [] })).await.expect(200);
    assert_eq!(reader.listed("own/documents").await, ["pay/1", "pay/2", "pay/3"]);
    for mode in ["keyword", "vector"] {
        let mut ids = found(&driver, "salary", mode).await;
        ids.sort();
        assert_eq!(ids, ["pay/2", "pay/3"]);
    }
    // A personal key is no reader by its name.
    let namesake = driver
        .post("/api/v1/me/keys", json!({ "name": text(&key_id), "level": "read" }))
        .await
        .expect(201);
    assert_eq!(
        Caller { server: &server, key: text(&namesake["key"]).into() }
            .listed("own/documents")
            .await,
        ["pay/2", "pay/3"]
    );
    admin
        .grant(json!({ "level": "admin", "bases": ["own"] }))
        .await
        .get("own/documents/open")
        .await
        .expect(200);
}

#[tokio::test]
async fn readers_outlast_replacement_and_metadata_and_pass_to_an_archives_members() {
    let server = guarded_server().await;
    let [admin, clerk, driver] = company(&server).await;
    let handed_in =
        upload(&driver, "pay.txt", PAY.into(), Some(r#"["group:hr"]"#)).await.expect(200);
    assert_eq!(handed_in["documents"][0]["readers"], json!(["group:hr"]));
    upload(&driver, "pay.txt", b"Mine now.".into(), Some("null"))
        .await
        .expect_problem(403, "forbidden");
    upload(&clerk, "pay.txt", format!("{PAY} More.").into(), None).await.expect(200);
    clerk
        .patch("own/documents/pay.txt", json!({ "metadata": { "readers": ["group:staff"] } }))
        .await
        .expect(200);
    admin.run("own/reindex", json!({ "chunk_tokens": 64 })).await;
    assert!(found(&driver, "director", "keyword").await.is_empty());

    let inner = files::zip(&[("deep.txt", PAY.as_bytes())]);
    upload(&clerk, "all.zip", files::zip(&[("one.txt", b"The first.")]), Some(r#"["group:hr"]"#))
        .await
        .expect(200);
    upload(
        &clerk,
        "all.zip",
        files::zip(&[("one.txt", b"The first."), ("inner.zip", &inner)]),
        None,
    )
    .await
    .expect(200);
    assert_eq!(
        (driver.listed("own/documents").await.len(), clerk.listed("own/documents").await.len()),
        (0, 4)
    );
    clerk.patch("own/documents/all.zip", json!({ "readers": null })).await.expect(200);
    assert_eq!(driver.listed("own/documents").await.len(), 3);
    // The archive's bytes hold the member's.
    clerk
        .patch("own/documents/all.zip%2Fone.txt", json!({ "readers": ["user:clerk"] }))
        .await
        .expect(200);
    driver.get("own/documents/all.zip/file").await.expect_problem(403, "forbidden");
    driver.patch("own/documents/all.zip", json!({ "readers": null })).await.expect(403);
    assert_eq!(clerk.get("own/documents/all.zip/file").await.status, 200);

    let file = |name: &str| Part::bytes(PAY.as_bytes()).file_name(name.to_owned());
    let two =
        Form::new().text("readers", "[]").part("file", file("a.txt")).part("file", file("b.txt"));
    let said = Reply::to(clerk.request(Method::POST, "own/documents").multipart(two))
        .await
        .expect_problem(400, "invalid_request");
    assert!(said.contains("only for the one file"), "{said}");
}

#[tokio::test]
async fn nothing_that_is_derived_tells_of_a_hidden_document() {
    let server = guarded_server().await;
    let [admin, clerk, driver] = company(&server).await;
    let rules =
        "Staff travel in second class. Receipts are handed in within a month. Taxis need a reason.";
    for (name, content, readers) in [
        ("Travel policy 2024 edition.md", format!("{rules} The hotel limit is 90 euros."), "null"),
        (
            "Travel policy 2025 edition marzipan.md",
            format!("{rules} The hotel limit is 4711 euros."),
            r#"["group:hr"]"#,
        ),
        ("wages.csv", "Name,Wage\nmarzipan,4000\nnougat,711\n".into(), r#"["group:hr"]"#),
    ] {
        upload(&admin, name, content.into(), Some(readers)).await.expect(200);
    }
    let newer = "own/documents/Travel policy 2025 edition marzipan.md";
    admin.patch(newer, json!({ "supersedes": "Travel policy 2024 edition.md" })).await.expect(200);
    let tells = |reply: &Value| {
        ["marzipan", "4711", "4,711"].iter().any(|word| reply.to_string().contains(word))
    };
    for question in [
        "What is the hotel limit?",
        "What changed in the travel policy?",
        "Summarise the travel policy",
        "What is the total wage?",
        "What documents do you have?",
        "What is the wage of marzipen?",
    ] {
        let ask = json!({ "question": question, "debug": true });
        let (seen, unseen) = (
            clerk.post("own/ask", ask.clone()).await.expect(200),
            driver.post("own/ask", ask).await.expect(200),
        );
        assert!(tells(&seen) && !tells(&unseen), "{question}: {seen} {unseen}");
    }
    for path in ["own/suggestions", "own/documents", "own/documents?title=marzipan"] {
        assert!(
            tells(&clerk.get(path).await.expect(200))
                && !tells(&driver.get(path).await.expect(200)),
            "{path}"
        );
    }
}

#[tokio::test]
async fn an_old_conversation_loses_what_its_user_may_no_longer_read() {
    let server = guarded_server().await;
    let [admin, clerk, _] = company(&server).await;
    admin.create_base("other").await;
    admin.admit("other", "user:clerk", "read").await;
    admin.add("own", json!([{ "id": "pay", "text": PAY, "readers": ["group:hr"] }])).await;
    admin.add("other", json!([{ "id": "safe", "text": "The code of the safe is 4711." }])).await;
    for question in ["What does the director earn?", "What is the code of the safe?"] {
        clerk
            .post(
                "own/ask",
                json!({ "question": question, "conversation_id": question, "bases": ["other"] }),
            )
            .await
            .expect(200);
    }
    let remembers = async |id: &str, words: &str| {
        clerk
            .get(&format!("own/conversations/{}", id.replace('?', "%3F")))
            .await
            .expect(200)
            .to_string()
            .contains(words)
    };
    let both = async || {
        (
            remembers("What does the director earn?", "9,000").await,
            remembers("What is the code of the safe?", "is 4711").await,
        )
    };
    assert_eq!(both().await, (true, true));
    admin.patch("/api/v1/users/clerk", json!({ "groups": ["staff"] })).await.expect(200);
    assert_eq!(both().await, (false, true));
    admin.delete("other/members/user:clerk").await.expect(204);
    assert_eq!(both().await, (false, false));
    // Nor does the log give one base's administrators the text of another.
    assert!(!admin.get("own/asked").await.expect(200).to_string().contains("is 4711"));
}

#[tokio::test]
async fn a_sources_readers_hold_for_its_documents_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap();
    let server = Server::with(
        &format!("sources = {{ roots = [{path:?}], settle_seconds = 0 }}"),
        &[("LOREBASE_API_KEY", ADMIN_KEY)],
    )
    .await;
    let [admin, clerk, driver] = company(&server).await;
    let follow = async |readers: Value| {
        admin
            .put("own/sources/pay", json!({ "type": "folder", "path": path, "readers": readers }))
            .await
            .expect(200)
    };
    let counts = async || {
        (clerk.listed("own/documents").await.len(), driver.listed("own/documents").await.len())
    };
    follow(json!(["group:hr"])).await;
    std::fs::write(path.join("pay.txt"), PAY).unwrap();
    let job = admin.run("own/sync", json!({})).await;
    assert_eq!(counts().await, (1, 0), "{job}");
    driver.get("own/jobs").await.expect_problem(403, "forbidden");
    follow(json!(["user:driver"])).await;
    assert_eq!(counts().await, (0, 1));
    assert!(found(&clerk, "director", "vector").await.is_empty());

    // A file's own readers outlast a source that is opened, and a move.
    admin
        .patch("own/documents/pay%2Fpay.txt", json!({ "readers": ["user:clerk"] }))
        .await
        .expect(200);
    follow(Value::Null).await;
    std::fs::rename(path.join("pay.txt"), path.join("moved.txt")).unwrap();
    admin.run("own/sync", json!({})).await;
    assert_eq!(clerk.listed("own/documents").await, ["pay/moved.txt"]);
    assert_eq!(counts().await, (1, 0));
}

#[tokio::test]
async fn a_replacement_for_more_readers_never_opens_what_it_replaces() {
    let server = guarded_server().await;
    let [_, clerk, driver] = company(&server).await;
    let hr = Some(r#"["group:hr"]"#);
    upload(&clerk, "pay.txt", PAY.into(), hr).await.expect(200);
    let chunk =
        clerk.get("own/documents/pay.txt/chunks").await.expect(200)["chunks"][0]["id"].take();
    clerk
        .patch(
            &format!("own/documents/pay.txt/chunks/{}", text(&chunk)),
            json!({ "text": "It is 9,500." }),
        )
        .await
        .expect(200);
    let failed = upload(&clerk, "pay.txt", Vec::new(), Some("null")).await.expect(200);
    assert_eq!(failed["documents"][0]["status"], "failed");
    driver.get("own/documents/pay.txt/file").await.expect(404);
    upload(&clerk, "pay.txt", b"The director earns [redacted].".into(), None).await.expect(200);
    assert_eq!(found(&driver, "director", "keyword").await, ["pay.txt"]);
    let corrections = driver.get("own/corrections").await.expect(200)["corrections"].take();
    assert!(
        corrections[0]["lost"] == true && !corrections.to_string().contains("9,"),
        "{corrections}"
    );

    upload(&clerk, "all.zip", files::zip(&[("a.txt", b"Secret."), ("b.txt", b"Secret too.")]), hr)
        .await
        .expect(200);
    upload(
        &clerk,
        "all.zip",
        files::zip(&[("a.txt", b"Cleaned."), ("b.txt", b"%PDF-1.4 cut")]),
        Some("null"),
    )
    .await
    .expect(200);
    assert_eq!(driver.listed("own/documents?folder=all").await, ["all.zip", "all.zip/a.txt"]);
}

#[tokio::test]
async fn what_holds_a_documents_text_is_closed_with_it() {
    let server = guarded_server().await;
    let [_, clerk, driver] = company(&server).await;
    let zip = || files::zip(&[("pay.txt", PAY.as_bytes()), ("copy.txt", PAY.as_bytes())]);
    upload(&clerk, "all.zip", zip(), None).await.expect(200);
    let ask = json!({ "question": "What does the director earn?", "conversation_id": "talk" });
    let source = driver.post("own/ask", ask).await.expect(200)["sources"][0].take();
    let copy = text(&source["also_in"][0]);
    let curated =
        json!({ "phrasings": ["Who earns most?"], "answer": "The director.", "rests_on": [copy] });
    clerk.post("own/curated", curated).await.expect(201);

    let path = format!("own/documents/{}", copy.replace('/', "%2F"));
    clerk.patch(&path, json!({ "readers": ["group:hr"] })).await.expect(200);
    assert!(!driver.get("own/conversations/talk").await.expect(200).to_string().contains(copy));
    assert_eq!(driver.get("own/curated").await.expect(200)["curated"], json!([]));
    upload(&clerk, "all.zip", zip(), Some("null")).await.expect(200);
    driver.get(&path).await.expect(404);
    clerk.delete(&path).await.expect(204);
    driver.get("own/documents/all.zip/file").await.expect(404);
    upload(&clerk, "all.zip", zip(), None).await.expect(200);
    assert_eq!((clerk.get(&path).await.status, driver.get(&path).await.status), (200, 404));
}
