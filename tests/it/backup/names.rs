//! What a restore may write over, and under which names.

use super::*;

async fn texts(server: &Server, base: &str) -> String {
    each(&server.base(base).search(json!({ "query": "Mondays" })).await, "text").join(" ")
}

#[tokio::test]
async fn a_base_is_never_replaced_by_surprise() {
    let embedder = word_counter().await;
    let server = serve(&embedder).await;
    create(&server, "notes").await.add_texts(&[("menu", "Soup on Mondays.")]).await;
    create(&server, "other").await.add_texts(&[("hours", "Closed on Mondays.")]).await;
    let file = back_up(&server, &[]).await;
    server.base("notes").add_texts(&[("menu", "Salad on Mondays.")]).await;
    server.send(Method::DELETE, "/api/v1/bases/other", Value::Null).await.expect(204);

    for (flags, complaint) in [
        (&[][..], "a base `notes` exists"),
        (&["--as", "copy"], "pick it with `--base` from: default, notes, other"),
        (&["--base", "missing"], "no base `missing`"),
        (&["--base", "other", "--as", "notes"], "a base `notes` exists"),
        (&["--base", "other", "--as", ".hidden"], "starts with a letter or digit"),
        (&["--base", "other", "--keys"], "leave out `--keys`"),
    ] {
        let said = restore(&server, &file, flags).await.unwrap_err();
        assert!(said.contains(complaint), "{said}");
    }
    let said = restore(&server, &file, &["--verify"]).await.unwrap();
    assert!(
        said.contains("other: 1 document, 1 chunk, profile own") && said.contains("sound"),
        "{said}"
    );
    assert_eq!(base_names(&server).await, "default notes");
    assert_eq!(texts(&server, "notes").await, "Salad on Mondays.");

    let said = restore(&server, &file, &["--replace"]).await.unwrap();
    assert!(said.contains("replaced notes") && said.contains("restored other"), "{said}");
    assert_eq!(texts(&server, "notes").await, "Soup on Mondays.");
    assert_eq!((rows(&server, "bases").await, rows(&server, "vectors").await), (3, 2));

    // `default` gives way only while it is as it came.
    server.base("default").patch(json!({ "dictionary": ["Lorebase"] })).await;
    assert!(restore(&server, &file, &["--base", "default"]).await.unwrap_err().contains("exists"));
}

#[tokio::test]
async fn a_copy_beside_its_original_is_a_base_of_its_own() {
    let embedder = word_counter().await;
    let server = serve(&embedder).await;
    create(&server, "notes").await.add_texts(&[("menu", "Soup on Mondays.")]).await;
    let file = back_up(&server, &["--base", "notes"]).await;
    restore(&server, &file, &["--as", "副本"]).await.unwrap();
    server.base("notes").add_texts(&[("secret", "Soup on Mondays.")]).await;
    let hits = server.base("副本").search(json!({ "query": "soup" })).await;
    assert_eq!((each(&hits, "document_id"), &hits[0]["also_in"]), (vec!["menu"], &json!([])));

    // The two share their vectors, which must outlast either.
    server.send(Method::DELETE, "/api/v1/bases/notes", Value::Null).await.expect(204);
    restore(&server, &back_up(&server, &["--base", "副本"]).await, &["--as", "third"])
        .await
        .unwrap();
    assert_eq!(
        server.base("third").found(json!({ "query": "soup", "mode": "vector" })).await,
        ["menu"]
    );
}

#[tokio::test]
async fn what_a_base_needs_of_the_settings_is_named() {
    let embedder = word_counter().await;
    let chat = "[chat_models.local]\nurl = 'http://127.0.0.1:9/v1'\nmodel = 'small'";
    let from = Server::with(&format!("{}{chat}", profile(&embedder)), &[]).await;
    create(&from, "notes").await.patch(json!({ "chat_model": "local" })).await;
    let file = back_up(&from, &[]).await;

    let plain = Server::start().await;
    let said = restore(&plain, &file, &[]).await.unwrap_err();
    assert!(said.contains("`notes` needs the profile `own`"), "{said}");
    assert_eq!(rows(&plain, "bases").await, 1);
    let said = restore(&serve(&embedder).await, &file, &[]).await.unwrap();
    assert!(
        said.contains("warning: the base `notes` answers with the chat model `local`"),
        "{said}"
    );
}

#[tokio::test]
async fn a_backup_writes_over_no_file_by_surprise_and_needs_a_real_data_folder() {
    let server = Server::start().await;
    let (folder, file) = (server.folder.path(), server.folder.path().join("kept"));
    std::fs::write(&file, "precious").unwrap();
    for (arguments, complaint) in [
        (&["backup", "kept"][..], "add --replace"),
        (&["backup", "kept", "--replace", "--base", "missing"], "no base `missing`"),
        (&["backup", "lorebase-data", "--replace"], "not a plain file"),
        (&["backup", "no/such/folder"], "No such file"),
        (&["backup", "new", "--data", "mistyped"], "mistyped is not a data folder"),
    ] {
        let mut command = server.command();
        command.env_remove("LOREBASE_DATABASE_URL");
        let said =
            run(if arguments.contains(&"--data") { command } else { server.command() }, arguments)
                .await
                .unwrap_err();
        assert!(said.contains(complaint), "{said}");
    }
    assert_eq!(std::fs::read(&file).unwrap(), b"precious");
    assert!(["kept.partial", "new", "mistyped"].iter().all(|name| !folder.join(name).exists()));
    run(server.command(), &["backup", "kept", "--replace"]).await.unwrap();
    restore(&server, &file, &["--verify"]).await.unwrap();
}
