use super::*;

/// The exit status, and all that it printed.
async fn lorebase_sync(followed: &Followed, arguments: &[&str]) -> (i32, String) {
    let mut command = tokio::process::Command::from(followed.server.command());
    let output = command.arg("sync").args(arguments).output().await.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

#[tokio::test]
async fn the_exit_status_tells_how_the_run_went_with_or_without_a_service() {
    let mut followed = Followed::start().await;
    followed.write_notes(&["a.md", "b.md", "c.md"]);
    let (status, printed) = lorebase_sync(&followed, &[]).await;
    assert!(status == 0 && printed.contains("kb: 3 added, 0 changed"), "{printed}");
    followed.remove("a.md");
    followed.remove("b.md");
    let (status, printed) = lorebase_sync(&followed, &[]).await;
    assert!(status == 4 && printed.contains("2 of its 3"), "{printed}");
    assert_eq!(lorebase_sync(&followed, &["--force"]).await.0, 2);
    assert_eq!(lorebase_sync(&followed, &["--base", "other"]).await.0, 1);

    followed.server.kill();
    followed.write("empty.md", "");
    let (status, printed) = lorebase_sync(&followed, &["--base", "kb", "--force"]).await;
    assert!(status == 3 && printed.contains("docs/empty.md: "), "{printed}");
    std::fs::remove_dir_all(followed.path("")).unwrap();
    let (status, printed) = lorebase_sync(&followed, &["--base", "kb", "--json"]).await;
    let job: Value = serde_json::from_str(printed.lines().next().unwrap()).unwrap();
    assert_eq!((status, text(&job["error"]["code"])), (1, "source_unavailable"));
    followed.server.restart().await;
    assert_eq!(ids(&followed.base()).await, ["docs/c.md", "docs/empty.md"]);
}

#[tokio::test]
async fn a_source_is_tested_previewed_added_listed_and_removed() {
    let followed = Followed::start().await;
    (0..101).for_each(|number| followed.write(&format!("many/{number}.md"), "A note."));
    followed.write_notes(&["a.md", "b.txt"]);
    let source = async |arguments: &[&str], input: &str| {
        let arguments = [&["source"], arguments, &["--base", "kb"]].concat();
        crate::cli::run(followed.server.command(), &arguments, input).await
    };
    let spec = json!({ "type": "folder", "path": followed.path(""), "include": ["/a.md"], "readers": ["group:hr"] });
    let added = source(&["add", "few", "-"], &spec.to_string()).await.expect(0);
    assert!(
        added.out.contains("few/a.md")
            && added.out.contains("group:hr")
            && !added.out.contains("b.txt")
    );
    let many: Value =
        serde_json::from_str(&source(&["preview", "docs", "--json"], "").await.expect(0).out)
            .unwrap();
    assert_eq!((list(&many["items"]).len(), &many["is_complete"]), (100, &json!(false)));

    // Only a connection shows that this one is not allowed.
    let unreachable =
        json!({ "type": "webdav", "url": followed.server.url.replace("127.0.0.1", "localhost") });
    source(&["add", "dav", "-"], &unreachable.to_string()).await.expect(1);
    assert!(!source(&["list"], "").await.expect(0).out.contains("webdav"));
    source(&["add", "dav", "-", "--no-test"], &unreachable.to_string()).await.expect(0);
    assert!(source(&["list"], "").await.expect(0).out.contains("webdav"));
    source(&["remove", "dav"], "").await.expect(0);
    assert_eq!(each(&get(&followed.base(), "sources").await["sources"], "name"), ["docs", "few"]);
}
