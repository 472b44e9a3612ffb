use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::time::Duration;

use super::*;
use crate::support::{Double, embedding_double, files};

#[tokio::test]
async fn only_what_changed_is_read_and_embedded() {
    let followed = Followed::start().await;
    let (base, embedder) = (followed.base(), &followed.embedder);
    let section =
        |word: &str| format!("# {word}\n\n{}\n\n", format!("Mind the {word}. ").repeat(40));
    followed.write("manual.md", section("valve") + &section("gasket"));
    followed.write("法务/合同 1.txt", "The tenant pays 900 euros.");
    assert_eq!(sync(&base).await, ["added docs/manual.md", "added docs/法务/合同 1.txt"]);
    assert_eq!(holding(&base, "tenant").await, ["docs/法务/合同 1.txt"]);

    let calls = embedder.double.calls().len();
    followed.write("manual.md", section("valve") + &section("gasket"));
    let job = base.run("sync", json!({})).await;
    assert_eq!((outcomes(&job).len(), &job["result"]["unchanged"]), (0, &json!(2)));
    assert_eq!(base.document("docs/manual.md").await["version"], 1);

    // Every file moves, which needs no force. Then another file takes an old name.
    followed.rename("法务", "legal");
    followed.rename("manual.md", "legal/manual.md");
    assert_eq!(
        sync(&base).await,
        [
            "added docs/legal/manual.md",
            "added docs/legal/合同 1.txt",
            "removed docs/manual.md",
            "removed docs/法务/合同 1.txt"
        ]
    );
    assert_eq!(embedder.double.calls().len(), calls);
    followed.rename("legal/manual.md", "old.md");
    followed.write("legal/manual.md", section("piston"));
    assert_eq!(sync(&base).await, ["added docs/old.md", "changed docs/legal/manual.md"]);

    // An edit that keeps the size and the date.
    let date = followed.path("old.md").metadata().unwrap().modified().unwrap();
    followed.write("old.md", section("valve") + &section("washer"));
    std::fs::File::open(followed.path("old.md")).unwrap().set_modified(date).unwrap();
    assert_eq!(sync(&base).await, ["changed docs/old.md"]);
    // Another name is embedded anew, and an edit only where it differs.
    assert_eq!(["valve", "gasket", "washer"].map(|word| embedder.calls_with(word)), [2, 2, 1]);
    assert_eq!(holding(&base, "gasket").await, NOTHING);
}

#[tokio::test]
async fn patterns_choose_files_and_a_bad_file_spoils_no_other() {
    let limits = [("LOREBASE_LIMITS__FILE_MB", "1"), ("LOREBASE_LIMITS__QUEUED_DOCUMENTS", "2")];
    let followed = Followed::with(&limits).await;
    let base = followed.base();
    followed.follow(json!({ "include": ["*.{md,docx,pdf,zip}"], "exclude": ["drafts"] })).await;
    followed.write_notes(&[
        "A.MD",
        "b.txt",
        "x/drafts/c.md",
        "~$d.docx",
        ".~lock.d.docx#",
        ".git/e.md",
    ]);
    followed.write("broken.pdf", "%PDF-1.4\nnothing more");
    followed.write("huge.md", "word ".repeat(300_000));
    followed.write("pack.zip", files::zip(&[("inner.md", b"An inner note.")]));
    std::fs::write(followed.path("").join(std::ffi::OsStr::from_bytes(b"\xba\xcf.md")), "x")
        .unwrap();
    let pipe = std::process::Command::new("mkfifo").arg(followed.path("pipe.md")).status();
    assert!(pipe.unwrap().success());
    let outcomes = sync(&base).await;
    assert_eq!(
        outcomes[..4],
        [
            "added docs/A.MD",
            "added docs/pack.zip",
            "failed docs/broken.pdf unreadable",
            "failed docs/huge.md too_large"
        ]
    );
    assert!(outcomes.len() == 5 && outcomes[4].ends_with(".md invalid_id"), "{outcomes:?}");

    followed.remove("pack.zip");
    assert_eq!(sync(&base).await[2..], ["removed docs/pack.zip"]);
    assert_eq!(ids(&base).await, ["docs/A.MD", "docs/broken.pdf"]);
    assert_eq!(base.document("docs/broken.pdf").await["version"], 1);
}

#[tokio::test]
async fn a_file_that_is_being_written_waits() {
    let followed = Followed::with(&[("LOREBASE_SOURCES__SETTLE_SECONDS", "2")]).await;
    let base = followed.base();
    followed.write_notes(&["done.md"]);
    let mut file = std::fs::File::create(followed.path("growing.md")).unwrap();
    let write = async {
        loop {
            file.write_all(b"More is coming. ").unwrap();
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let outcomes =
        tokio::select! { outcomes = sync(&base) => outcomes, _ = write => unreachable!() };
    assert_eq!(outcomes, ["added docs/done.md", "skipped docs/growing.md being_written"]);
    assert_eq!(sync(&base).await, ["added docs/growing.md"]);
    assert_eq!(base.document("docs/growing.md").await["size"], file.metadata().unwrap().len());
}

#[tokio::test]
async fn a_missing_or_shrunken_folder_deletes_nothing() {
    let followed = Followed::start().await;
    let (base, force) = (followed.base(), json!({ "force": true }));
    followed.write_notes(&["a.md", "b.md", "c.md", "d.md"]);
    sync(&base).await;
    let (folder, away) = (followed.root.path().join("docs"), followed.root.path().join("away"));

    std::fs::rename(&folder, &away).unwrap();
    assert!(failing_sync(&base, force.clone(), "source_unavailable").await.contains("mounted"));
    std::fs::create_dir(&folder).unwrap();
    assert!(failing_sync(&base, force.clone(), "source_unavailable").await.contains("empty"));
    // Another disk's files must not dilute the loss for the next run.
    followed.write_notes(&["p.md", "q.md", "r.md", "s.md", "t.md"]);
    for _ in 0..2 {
        assert!(failing_sync(&base, json!({}), "needs_force").await.contains("4 of its 4"));
    }
    assert_eq!(ids(&base).await.len(), 4);

    // A source that fails does not hold up the others.
    put(&base, "sources/more", json!({ "type": "folder", "path": away })).await.expect(200);
    failing_sync(&base, json!({}), "needs_force").await;
    assert_eq!(ids(&base).await.len(), 8);
    delete(&base, "sources/more").await.expect(204);

    std::fs::remove_dir_all(&folder).unwrap();
    std::fs::rename(&away, &folder).unwrap();
    ["a.md", "b.md", "c.md"].iter().for_each(|name| followed.remove(name));
    failing_sync(&base, json!({}), "needs_force").await;
    assert_eq!(base.run("sync", force).await["result"]["removed"], 3);
    assert_eq!(ids(&base).await, ["docs/d.md"]);
}

#[tokio::test]
async fn nothing_outside_the_roots_is_read() {
    let (followed, outside) = (Followed::start().await, TempDir::new().unwrap());
    let (base, root) = (followed.base(), followed.root.path());
    std::fs::write(outside.path().join("secret.md"), "The password is swordfish.").unwrap();
    std::fs::create_dir(root.join("shared")).unwrap();
    std::fs::write(root.join("shared/b.md"), "A shared note.").unwrap();
    followed.write_notes(&["a.md"]);
    symlink(outside.path(), followed.path("out")).unwrap();
    symlink(outside.path().join("secret.md"), followed.path("secret.md")).unwrap();
    symlink(root.join("shared"), followed.path("shared")).unwrap();
    symlink(followed.path(""), followed.path("loop")).unwrap();
    assert_eq!(
        sync(&base).await,
        [
            "added docs/a.md",
            "added docs/shared/b.md",
            "skipped docs/out source_not_allowed",
            "skipped docs/secret.md source_not_allowed"
        ]
    );

    // What lies behind a link that leads nowhere is unknown, not gone.
    std::fs::remove_dir_all(root.join("shared")).unwrap();
    assert_eq!(sync(&base).await[0], "failed docs/shared source_unavailable");
    assert_eq!(ids(&base).await, ["docs/a.md", "docs/shared/b.md"]);

    for (path, status, code) in [
        (outside.path().to_owned(), 400, "source_not_allowed"),
        (outside.path().join("missing"), 400, "source_not_allowed"),
        (followed.path("out"), 400, "source_not_allowed"),
        (followed.path("../.."), 400, "invalid_request"),
        ("docs".into(), 400, "invalid_request"),
        (followed.path("a.md"), 422, "source_unavailable"),
        (followed.path("missing"), 422, "source_unavailable"),
    ] {
        let spec = json!({ "type": "folder", "path": path });
        put(&base, "sources/other", spec).await.expect_problem(status, code);
    }

    // The folder itself becomes a link after it was accepted.
    std::fs::remove_dir_all(followed.path("")).unwrap();
    symlink(outside.path(), root.join("docs")).unwrap();
    failing_sync(&base, json!({ "force": true }), "source_not_allowed").await;
    assert_eq!(holding(&base, "swordfish").await, NOTHING);
}

#[tokio::test]
async fn the_data_folder_is_left_out_of_a_root_that_holds_it() {
    let server = Server::with("[sources]\nroots = ['.']\nsettle_seconds = 0", &[]).await;
    let base = server.base("default");
    let spec = json!({ "type": "folder", "path": server.data() });
    put(&base, "sources/all", spec).await.expect_problem(400, "source_not_allowed");
    let spec =
        json!({ "type": "folder", "path": server.folder.path(), "exclude": ["log", "*.toml"] });
    put(&base, "sources/all", spec).await.expect(200);
    assert_eq!(sync(&base).await, ["skipped all/lorebase-data source_not_allowed"]);
}

#[tokio::test]
async fn a_sync_that_is_killed_goes_on_and_reports_all_of_its_work() {
    let mut followed = Followed::with(&[("LOREBASE_LIMITS__QUEUED_DOCUMENTS", "1")]).await;
    followed.write_notes(&["kept.md", "moved.md", "old.md"]);
    sync(&followed.base()).await;
    followed.write_notes(&["a.md", "b-slow.md", "c.md"]);
    followed.write("kept.md", "Now it is about turbines.");
    followed.write("z/.keep", "");
    followed.rename("moved.md", "z/moved.md");
    followed.remove("old.md");
    followed.embedder.hold("b-slow");
    let job = followed.base().post("sync", json!({})).await.expect(202);
    followed.embedder.until_held("b-slow").await;
    followed.base().post("sync", json!({})).await.expect_problem(409, "job_under_way");
    assert!(!ids(&followed.base()).await.contains(&"docs/c.md".into()), "the queue is not bounded");

    followed.server.restart().await;
    let (job, base) = (followed.server.ended(&job).await, followed.base());
    assert_eq!(job["status"], "succeeded", "{job}");
    assert_eq!(
        outcomes(&job),
        [
            "added docs/a.md",
            "added docs/b-slow.md",
            "added docs/c.md",
            "added docs/z/moved.md",
            "changed docs/kept.md",
            "removed docs/moved.md",
            "removed docs/old.md"
        ]
    );
    assert_eq!(
        get(&base, "documents?status=ready").await["documents"].as_array().unwrap().len(),
        5
    );
    assert_eq!(holding(&base, "turbines").await, ["docs/kept.md"]);
    assert_eq!(followed.embedder.calls_with("moved.md"), 1);
    assert_eq!(sync(&base).await, NOTHING);
}

#[tokio::test]
async fn a_file_that_met_a_broken_model_is_tried_again() {
    use axum::response::IntoResponse;
    let double = Double::start(|call| match call.number {
        0 => axum::http::StatusCode::NOT_FOUND.into_response(),
        _ => axum::Json(embedding_double(call)).into_response(),
    });
    let url = format!("{}/v1", double.await.url);
    let followed = Followed::with(&[("LOREBASE_PROFILES__GATED__EMBEDDING__URL", &url)]).await;
    followed.write_notes(&["a.md"]);
    assert_eq!(sync(&followed.base()).await, ["failed docs/a.md model_unavailable"]);
    assert_eq!(sync(&followed.base()).await, ["changed docs/a.md"]);
    assert_eq!(holding(&followed.base(), "note").await, ["docs/a.md"]);
}

#[tokio::test]
async fn a_source_that_is_deleted_during_a_run_leaves_nothing() {
    let followed = Followed::with(&[("LOREBASE_LIMITS__QUEUED_DOCUMENTS", "1")]).await;
    let base = followed.base();
    followed.write_notes(&["a-slow.md", "b.md"]);
    followed.embedder.hold("a-slow");
    let job = base.post("sync", json!({})).await.expect(202);
    followed.embedder.until_held("a-slow").await;
    delete(&base, "sources/docs").await.expect(204);
    assert_eq!(followed.server.ended(&job).await["status"], "succeeded");
    assert_eq!(ids(&base).await, NOTHING);
}

struct Share(TempDir);

impl contract::Remote for Share {
    fn spec(&self) -> Value {
        json!({ "type": "folder", "path": self.0.path(), "link_base": "https://files.example/share" })
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        contract::set_file(self.0.path(), name, text);
    }

    fn wire(&self) -> Option<&wire::Wire> {
        None
    }
}

#[tokio::test]
async fn a_folder_keeps_the_contract() {
    contract::holds_for(&Share(TempDir::new().unwrap())).await;
}

#[tokio::test]
async fn syncs_of_several_bases_leave_room_for_uploads() {
    let (embedder, permits) = crate::support::rationed_embedder("note").await;
    let root = TempDir::new().unwrap();
    (0..6).for_each(|number| contract::set_file(root.path(), &number.to_string(), Some("A note.")));
    let sources = format!("[sources]\nroots = [{:?}]\nsettle_seconds = 0\n", root.path());
    let settings = sources + &crate::support::profile(&embedder);
    let server = Server::with(&settings, &[("LOREBASE_LIMITS__QUEUED_DOCUMENTS", "4")]).await;
    let mut jobs = Vec::new();
    for name in ["one", "two", "three"] {
        let base = server.create(json!({ "name": name, "profile": "own" })).await;
        put(&base, "sources/docs", json!({ "type": "folder", "path": root.path() }))
            .await
            .expect(200);
        jobs.push(base.post("sync", json!({})).await.expect(202));
    }
    let queued = async || crate::support::stored::rows(&server, "ingest_jobs").await;
    for _ in 0..3 {
        crate::support::eventually("the syncs fill their share", async || queued().await >= 2)
            .await;
        assert_eq!(queued().await, 2);
        let upload = json!({ "documents": [{ "id": "urgent", "text": "Lunch is at noon." }] });
        server.base("one").post("documents", upload).await.expect(202);
        server.base("one").delete("urgent").await;
    }
    permits.add_permits(1_000);
    for job in jobs {
        assert_eq!(server.ended(&job).await["result"]["added"], 6);
    }
}
