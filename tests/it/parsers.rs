//! Parser processes, archives and passwords, as the service runs them.

use std::os::unix::fs::PermissionsExt;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Base, Server, each, eventually, files, lorebase, text};

/// A double of Tesseract that hangs, after it has written down its parser's process id.
struct HangingOcr(TempDir);

impl HangingOcr {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let script = "#!/bin/sh\ncase \"$*\" in *--list-langs*) printf 'List of available languages (1):\\neng\\n'; exit;; esac\n\
            echo $PPID > \"$(dirname \"$0\")/parser\"\nexec sleep 1000\n";
        std::fs::write(folder.path().join("tesseract"), script).unwrap();
        std::fs::set_permissions(folder.path().join("tesseract"), PermissionsExt::from_mode(0o755))
            .unwrap();
        Self(folder)
    }

    async fn serve(&self, settings: &str) -> Server {
        let path = format!("{}:{}", self.0.path().display(), std::env::var("PATH").unwrap());
        let server = Server::with(settings, &[("PATH", &path)]).await;
        server.english().await;
        server
    }

    /// Uploads a picture, and returns the id of the parser that hangs on it.
    async fn hang(&self, base: &Base<'_>, name: &str) -> u32 {
        let (record, mut parser) = (self.0.path().join("parser"), None);
        let _ = std::fs::remove_file(&record);
        base.post_form("documents", Base::form(name, files::png())).await.expect(202);
        eventually("the parser hangs", async || {
            parser = std::fs::read_to_string(&record).ok().and_then(|id| id.trim().parse().ok());
            parser.is_some()
        })
        .await;
        parser.unwrap()
    }
}

async fn wait_until_ended(process: u32) {
    eventually("the parser ends", async || {
        let state = std::process::Command::new("ps")
            .args(["-o", "stat=", "-p", &process.to_string()])
            .output()
            .unwrap();
        matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
    })
    .await;
}

#[tokio::test]
async fn a_hanging_parser_times_out() {
    let ocr = HangingOcr::new();
    let server = ocr.serve("limits.parse_seconds = 2").await;
    let error = server.base("english").upload("scan.png", files::png()).await["error"].take();
    assert!(
        error["code"] == "too_large" && text(&error["message"]).contains("limits.parse_seconds"),
        "{error}"
    );
}

#[tokio::test]
async fn a_hanging_parser_blocks_nothing_and_ends_with_its_document_or_its_service() {
    let ocr = HangingOcr::new();
    let mut server = ocr.serve("limits.parse_seconds = 1000").await;
    let base = server.base("english");
    let parser = ocr.hang(&base, "deleted.png").await;
    assert_eq!(base.upload("notes.txt", "Otters hold hands.").await["status"], "ready");
    assert_eq!(base.document("deleted.png").await["status"], "processing");
    base.delete("deleted.png").await;
    wait_until_ended(parser).await;

    Server::signal(ocr.hang(&base, "crashed.png").await, "ABRT");
    base.settle().await;
    assert_eq!(base.document("crashed.png").await["error"]["code"], "unreadable");

    let parser = ocr.hang(&base, "orphaned.png").await;
    server.kill();
    wait_until_ended(parser).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_parser_is_held_to_its_memory() {
    let server = Server::with("limits.parse_memory_mb = 30", &[]).await;
    let base = server.english().await;
    let error = base.upload("big.txt", "word ".repeat(8_000_000)).await["error"].take();
    assert!(
        error["code"] == "too_large" && text(&error["message"]).contains("limits.parse_memory_mb"),
        "{error}"
    );
    assert_eq!(base.upload("small.txt", "word").await["status"], "ready");
}

#[tokio::test]
async fn members_follow_their_archive() {
    let server = Server::start().await;
    let base = server.english().await;
    let ids = async || {
        let page = server.get(&format!("{}/documents", base.path)).await.expect(200);
        each(&page["documents"], "id").join(" ")
    };
    base.add_texts(&[("a.zip/taken.txt", "Not a member.")]).await;
    let first = files::zip(&[
        ("资料/说明.txt", b"Otters hold hands."),
        ("old.txt", b"Moles dig."),
        ("taken.txt", b"Intruder."),
    ]);
    assert_eq!(base.upload("a.zip", first).await["warnings"][0]["code"], "member_skipped");
    assert_eq!(ids().await, "a.zip/taken.txt a.zip a.zip/资料/说明.txt a.zip/old.txt");
    server
        .send(Method::PATCH, &base.document_path("a.zip"), json!({ "metadata": { "team": "ops" } }))
        .await
        .expect(200);
    let filter = json!({ "key": "team", "type": "eq", "value": "ops" });
    assert_eq!(
        base.found(json!({ "query": "otters", "filter": filter })).await,
        ["a.zip/资料/说明.txt", "a.zip/old.txt"]
    );

    let second =
        files::zip(&[("资料/说明.txt", b"Otters eat urchins."), ("new.txt", b"Swifts fly.")]);
    base.upload("a.zip", second.clone()).await;
    assert_eq!(ids().await, "a.zip/taken.txt a.zip a.zip/资料/说明.txt a.zip/new.txt");
    assert_eq!(
        each(&base.search(json!({ "query": "otters moles", "mode": "keyword" })).await, "text"),
        ["Otters eat urchins."]
    );
    base.delete("a.zip/new.txt").await;
    base.upload("a.zip", second).await;
    assert_eq!(base.document("a.zip/new.txt").await["status"], "ready");
    base.delete("a.zip").await;
    assert_eq!(ids().await, "a.zip/taken.txt");

    base.upload("b", files::zip(&[("inner.txt", b"Herons wade.")])).await;
    base.upload("b", "Plain text now.").await;
    assert_eq!(ids().await, "a.zip/taken.txt b");
}

#[tokio::test]
async fn a_password_opens_a_file_once_and_is_never_stored() {
    const LOCKED: &[u8] = include_bytes!("../files/locked.pdf");
    let ocr = HangingOcr::new();
    let mut server = ocr.serve("limits.parse_seconds = 1000").await;
    let base = server.base("english");
    let with_password = |name: &'static str| {
        Form::new()
            .text("password", "sesame-4711")
            .part("file", Part::bytes(LOCKED).file_name(name))
    };
    assert_eq!(base.upload("read.pdf", LOCKED).await["error"]["code"], "needs_password");
    assert_eq!(
        base.post_form("documents?wait=true", with_password("read.pdf")).await.expect(200)["documents"]
            [0]["status"],
        "ready"
    );
    // Pictures fill the queue, so that the second file is still unread at the kill.
    for n in 0..8 {
        base.post_form("documents", Base::form(&format!("{n}.png"), files::png()))
            .await
            .expect(202);
    }
    base.post_form("documents", with_password("unread.pdf")).await.expect(202);
    server.environment.push(("LOREBASE_OCR".into(), "off".into()));
    server.restart().await;

    let base = server.base("english");
    base.patch(json!({ "chunk_tokens": 64 })).await;
    base.settle().await;
    assert_eq!(base.document("unread.pdf").await["error"]["code"], "needs_password");
    assert_eq!(base.document("read.pdf").await["status"], "ready");
    assert_eq!(base.found(json!({ "query": "safe", "mode": "keyword" })).await, ["read.pdf"]);
    for file in std::fs::read_dir(server.data())
        .unwrap()
        .filter_map(|entry| std::fs::read(entry.unwrap().path()).ok())
    {
        assert!(!String::from_utf8_lossy(&file).contains("sesame-4711"));
    }
}

#[tokio::test]
async fn a_spreadsheets_hits_and_citations_name_their_rows() {
    let server = Server::start().await;
    let base = server.english().await;
    let rows: String = (2..=200).map(|row| format!("Gasket GK-{row};{}\n", row * 3)).collect();
    base.upload("stock.csv", format!("Item;Price\n{rows}")).await;
    let citation = base.ask("What is the price of gasket GK-137?").await["citations"][0].take();
    assert!(
        text(&citation["quote"]).contains("411") && citation.get("sheet").is_some(),
        "{citation}"
    );
    assert!(
        (citation["row"].as_u64()..=citation["row_end"].as_u64()).contains(&Some(137)),
        "{citation}"
    );
}

#[test]
fn extract_shows_a_file_with_no_service() {
    let folder = TempDir::new().unwrap();
    let extract = |name: &str, bytes: &[u8], flags: &[&str]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        let output = lorebase()
            .args(["extract", name])
            .args(flags)
            .current_dir(folder.path())
            .output()
            .unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let pdf = files::pdf(&["Otters hold hands.".into(), "Moles dig.".into()]);
    assert_eq!(
        extract("a.pdf", &pdf, &[]),
        (true, "--- page 1\nOtters hold hands.\n--- page 2\nMoles dig.\n".into())
    );
    let (_, line) = extract("a.pdf", &pdf, &["--chunks", "--json", "--profile", "english"]);
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["chunks"][1]["span"]["page"], 2);
    let (succeeded, message) = extract("empty.txt", b"", &[]);
    assert!(!succeeded && message.starts_with("error: empty:"), "{message}");
}
