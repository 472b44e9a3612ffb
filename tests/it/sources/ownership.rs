//! Uploads, edits and deletions beside a sync.

use super::*;

#[tokio::test]
async fn an_upload_is_never_overwritten_or_removed() {
    let followed = Followed::start().await;
    let base = followed.base();
    base.add_texts(&[("docs/first.md", "Uploaded before.")]).await;
    followed.write_notes(&["first.md", "replaced.md", "same.md", "other.md"]);
    assert_eq!(sync(&base).await[3..], ["skipped docs/first.md document_exists"]);
    base.add_texts(&[("docs/replaced.md", "Uploaded afterwards.")]).await;
    let bytes = std::fs::read(followed.path("same.md")).unwrap();
    let file = reqwest::multipart::Part::bytes(bytes).file_name("same.md");
    let form = reqwest::multipart::Form::new().text("id", "docs/same.md").part("file", file);
    base.post_form("documents?wait=true", form).await.expect(200);

    let uploads = ["first.md", "replaced.md", "same.md"];
    uploads.iter().for_each(|name| followed.write(name, "The file has turned to turbines."));
    assert_eq!(
        sync(&base).await,
        uploads.map(|name| format!("skipped docs/{name} document_exists"))
    );
    assert_eq!(holding(&base, "turbines").await, NOTHING);
    uploads.iter().for_each(|name| followed.remove(name));
    assert_eq!(sync(&base).await, NOTHING);
    delete(&base, "sources/docs").await.expect(204);
    assert_eq!(ids(&base).await, uploads.map(|name| format!("docs/{name}")));
}

#[tokio::test]
async fn a_deleted_document_comes_back_only_when_asked() {
    let followed = Followed::start().await;
    let base = followed.base();
    followed.write_notes(&["a.md", "b.md"]);
    sync(&base).await;
    base.delete("docs/a.md").await;
    followed.write("a.md", "An edit does not bring it back.");
    let forced = base.run("sync", json!({ "force": true })).await;
    assert_eq!(outcomes(&forced), ["skipped docs/a.md deleted"]);
    let restored = base.run("sync", json!({ "restore_deleted": true })).await;
    assert_eq!(outcomes(&restored), ["added docs/a.md"]);

    assert_eq!(get(&base, "sources").await["sources"][0]["documents"], 2);
    delete(&base, "sources/docs?keep_documents=true").await.expect(204);
    delete(&base, "sources/docs").await.expect_problem(404, "source_not_found");
    assert_eq!(sync(&base).await, NOTHING);
    assert_eq!(ids(&base).await, ["docs/a.md", "docs/b.md"]);
}

#[tokio::test]
async fn edits_last_until_the_source_gives_other_metadata() {
    let followed = Followed::start().await;
    let base = followed.base();
    followed.follow(json!({ "metadata": { "team": "all" } })).await;
    followed.write_notes(&["a.md", "b.md"]);
    sync(&base).await;
    let edit = json!({ "title": "Pay", "metadata": { "team": "hr" } });
    followed.server.send(Method::PATCH, &base.document_path("docs/a.md"), edit).await.expect(200);
    base.settle().await;
    followed.write("a.md", "Another note.");
    followed.follow(json!({ "metadata": { "team": "all" }, "include": ["*.md"] })).await;
    assert_eq!(sync(&base).await, ["changed docs/a.md"]);
    assert_eq!(base.document("docs/a.md").await["title"], "Pay");
    let of_team = async |team: &str| {
        let filter = json!({ "key": "team", "type": "eq", "value": team });
        base.found(json!({ "query": "note", "mode": "keyword", "filter": filter })).await
    };
    assert_eq!([of_team("hr").await, of_team("all").await], [["docs/a.md"], ["docs/b.md"]]);

    let calls = followed.embedder.double.calls().len();
    followed.follow(json!({ "metadata": { "team": "ops" } })).await;
    assert_eq!(sync(&base).await, NOTHING);
    assert_eq!((of_team("ops").await.len(), followed.embedder.double.calls().len()), (2, calls));
}

#[tokio::test]
async fn a_wrong_source_is_refused_with_its_cause() {
    let followed = Followed::start().await;
    let (base, path) = (followed.base(), followed.path(""));
    for (spec, code, cause) in [
        (json!({ "type": "ftp" }), "invalid_request", "`folder`, `web`"),
        (json!({ "type": "folder", "path": path, "excludes": [] }), "unknown_field", "excludes"),
        (json!({ "type": "folder", "path": path, "include": ["[a"] }), "invalid_request", "[a"),
        (
            json!({ "type": "folder", "path": path, "include": ["!a"] }),
            "invalid_request",
            "exclude",
        ),
        (json!({ "type": "folder", "path": "/\0" }), "source_not_allowed", "sources.roots"),
        (
            json!({ "type": "folder", "path": path, "metadata": { "a": {} } }),
            "invalid_metadata",
            "`a`",
        ),
        (json!({ "type": "web" }), "invalid_request", "sitemap"),
        (json!({ "type": "web", "urls": ["manual.html"] }), "invalid_request", "manual.html"),
    ] {
        let detail = put(&base, "sources/other", spec).await.expect_problem(400, code);
        assert!(detail.contains(cause), "{detail}");
    }
    let spec = json!({ "type": "folder", "path": path });
    put(&base, "sources/a%2Fb", spec).await.expect_problem(400, "invalid_request");
    assert_eq!(each(&get(&base, "sources").await["sources"], "name"), ["docs"]);
}

#[tokio::test]
async fn a_folder_that_is_followed_again_takes_its_documents_back() {
    let followed = Followed::start().await;
    let base = followed.base();
    followed.follow(json!({ "metadata": { "team": "hr" } })).await;
    let names = ["edited.md", "same.md", "gone.md", "deleted.md", "uploaded.md"];
    followed.write_notes(&names);
    sync(&base).await;
    base.delete("docs/deleted.md").await;
    delete(&base, "sources/docs?keep_documents=true").await.expect(204);
    assert_eq!(get(&base, "sources").await["sources"], json!([]));
    base.add_texts(&[("docs/uploaded.md", "Uploaded meanwhile.")]).await;
    followed.write("edited.md", "It has turned to turbines.");
    followed.remove("gone.md");
    assert_eq!(sync(&base).await, NOTHING);

    followed.follow(json!({})).await;
    assert_eq!(
        sync(&base).await,
        [
            "changed docs/edited.md",
            "removed docs/gone.md",
            "skipped docs/deleted.md deleted",
            "skipped docs/uploaded.md document_exists"
        ]
    );
    assert_eq!(base.document("docs/edited.md").await["metadata"]["team"], "hr");
    delete(&base, "sources/docs").await.expect(204);
    assert_eq!(ids(&base).await, ["docs/uploaded.md"]);
}

#[tokio::test]
async fn a_file_that_was_unlocked_stays_its_sources() {
    let followed = Followed::start().await;
    let (base, locked) = (followed.base(), include_bytes!("../../files/locked.pdf"));
    followed.write_notes(&["a.md"]);
    followed.write("locked.pdf", locked);
    assert_eq!(sync(&base).await[1], "failed docs/locked.pdf needs_password");
    let unlocked = base.put_file("docs/locked.pdf", locked, &[("password", "sesame-4711")]).await;
    assert!(unlocked["status"] == "ready" && sync(&base).await.is_empty());
    followed.remove("locked.pdf");
    assert_eq!(sync(&base).await, ["removed docs/locked.pdf"]);
}

#[tokio::test]
async fn kept_documents_that_were_deleted_meanwhile_are_new_files() {
    let followed = Followed::start().await;
    let base = followed.base();
    followed.write_notes(&["a.md"]);
    sync(&base).await;
    delete(&base, "sources/docs?keep_documents=true").await.expect(204);
    base.delete("docs/a.md").await;
    followed.follow(json!({})).await;
    assert_eq!(sync(&base).await, ["added docs/a.md"]);
}

#[tokio::test]
async fn new_metadata_of_a_source_reaches_the_version_that_survives_a_broken_file() {
    let followed = Followed::start().await;
    let base = followed.base();
    followed.follow(json!({ "metadata": { "team": "all" } })).await;
    followed.write_notes(&["a.md"]);
    sync(&base).await;
    followed.write("a.md", "%PDF-1.4 and no more");
    followed.follow(json!({ "metadata": { "team": "hr" } })).await;
    assert_eq!(sync(&base).await, ["failed docs/a.md unreadable"]);
    assert_eq!(base.search(json!({ "query": "note" })).await[0]["metadata"]["team"], "hr");
}
