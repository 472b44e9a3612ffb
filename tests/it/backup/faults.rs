//! Damaged files, and kills midway.

use futures::{StreamExt, stream};
use tokio::io::{AsyncReadExt, copy};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

use super::*;
use crate::support::{Running, eventually};

/// Far more than the sockets between two processes hold, and than one batch of a restore.
const LARGE_BYTES: usize = 14_000_000;

/// A base `notes` with a menu, and a large file that does not compress.
async fn with_a_large_base(embedder: &Double) -> Server {
    let server = serve(embedder).await;
    let mut noise = vec![0; LARGE_BYTES];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    let base = create(&server, "notes").await;
    base.add_texts(&[("menu", "Soup on Mondays.")]).await;
    base.upload("noise.bin", noise).await;
    server
}

/// Runs `lorebase backup` through a relay that holds the download up midway, until the sender is dropped.
async fn begin_backup(server: &Server, name: &str) -> (Running, oneshot::Sender<()>) {
    let (relay, (go_on, may_go_on)) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), oneshot::channel());
    let mut service = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    std::fs::write(server.data().join("lock"), format!("http://{}", relay.local_addr().unwrap()))
        .unwrap();
    tokio::spawn(async move {
        let mut command = relay.accept().await.unwrap().0;
        let ((mut asked, mut to_command), (mut sent, mut to_service)) =
            (command.split(), service.split());
        let reply = async {
            copy(&mut (&mut sent).take(100_000), &mut to_command).await?;
            let _ = may_go_on.await;
            copy(&mut sent, &mut to_command).await
        };
        tokio::select! { _ = copy(&mut asked, &mut to_service) => {}, _ = reply => {} }
    });
    let mut command = server.command();
    let mut command = Running(
        command
            .args(["backup", name, "--replace"])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    let partial = server.folder.path().join(format!("{name}.partial"));
    eventually("the backup has begun", async || {
        assert!(command.0.try_wait().unwrap().is_none());
        partial.metadata().is_ok_and(|file| file.len() > 0)
    })
    .await;
    std::fs::write(server.data().join("lock"), &server.url).unwrap();
    (command, go_on)
}

#[tokio::test]
async fn a_kill_during_a_backup_leaves_no_file_that_looks_whole() {
    let embedder = word_counter().await;
    let mut server = with_a_large_base(&embedder).await;
    let [file, partial] =
        ["nightly", "nightly.partial"].map(|name| server.folder.path().join(name));

    let (command, _held) = begin_backup(&server, "nightly").await;
    server.base("notes").add_texts(&[("hours", "Open at nine.")]).await;
    let said = run(server.command(), &["backup", "nightly"]).await.unwrap_err();
    assert!(said.contains("another backup is writing"), "{said}");
    drop(command);
    assert!(!file.exists());
    assert!(
        restore(&server, &partial, &["--verify"]).await.unwrap_err().contains("ends too early")
    );
    run(server.command(), &["backup", "nightly", "--base", "default"]).await.unwrap();
    let earlier = std::fs::read(&file).unwrap();
    assert!(!partial.exists());

    let (mut command, held) = begin_backup(&server, "nightly").await;
    server.restart().await;
    drop(held);
    eventually("the command ends", async || command.0.try_wait().unwrap().is_some()).await;
    assert!(!command.0.wait().unwrap().success() && !partial.exists());
    assert_eq!(std::fs::read(&file).unwrap(), earlier);
    assert_eq!(server.base("notes").found(json!({ "query": "open" })).await, ["hours", "menu"]);
}

/// Sends most of a backup, and returns once some of its large file is in the catalog.
async fn begin_restore(server: &Server, backup: &[u8]) -> tokio::task::JoinHandle<()> {
    let (parts, most) = (rows(server, "file_parts").await, backup[..backup.len() / 2].to_vec());
    let body = stream::iter([std::io::Result::Ok(most)]).chain(stream::pending());
    let request = server
        .request(Method::POST, "/api/v1/restore?replace=true")
        .body(reqwest::Body::wrap_stream(body));
    let sending = tokio::spawn(async { drop(request.send().await) });
    eventually("the restore has begun", async || {
        assert!(!sending.is_finished());
        rows(server, "file_parts").await > parts
    })
    .await;
    sending
}

#[tokio::test]
async fn a_restore_that_is_cut_off_shows_nothing_and_leaves_nothing() {
    let embedder = word_counter().await;
    let backup = download(&with_a_large_base(&embedder).await, "/api/v1/backup").await;
    let mut server = serve(&embedder).await;
    create(&server, "notes").await.add_texts(&[("own", "Salad on Mondays.")]).await;
    let is_as_before = async |server: &Server| {
        assert_eq!(base_names(server).await, "default notes");
        assert_eq!(server.base("notes").found(json!({ "query": "Mondays" })).await, ["own"]);
        (rows(server, "bases").await, rows(server, "file_parts").await) == (2, 1)
    };

    let sending = begin_restore(&server, &backup).await;
    assert!(!is_as_before(&server).await);
    assert_eq!(tables(&download(&server, "/api/v1/backup").await)["documents"].1.len(), 1);
    sending.abort();
    eventually("the caller's leftovers are gone", async || is_as_before(&server).await).await;

    let _sending = begin_restore(&server, &backup).await;
    server.restart().await;
    eventually("the killed service's leftovers are gone", async || is_as_before(&server).await)
        .await;

    post(&server, "?replace=true", backup).await.expect(200);
    assert_eq!(server.base("notes").found(json!({ "query": "Mondays" })).await, ["menu"]);
    assert_eq!(
        download(&server, "/api/v1/bases/notes/documents/noise.bin/file").await.len(),
        LARGE_BYTES
    );
}

#[tokio::test]
async fn a_file_that_is_not_sound_is_refused_with_its_fault_and_changes_nothing() {
    let embedder = word_counter().await;
    let server = serve(&embedder).await;
    create(&server, "notes").await.add_texts(&[("menu", "Soup on Mondays.")]).await;
    let backup = download(&server, "/api/v1/backup?base=notes").await;
    let lines = String::from_utf8(unpack(&backup)).unwrap();
    let changed = |from: &str, to: &str| {
        assert!(lines.contains(from), "{from}");
        lines.replace(from, to)
    };
    let folder = tempfile::tempdir().unwrap();
    for (bytes, fault) in [
        (Vec::new(), "not a backup"),
        (b"SQLite format 3\0 and so on, for a while".to_vec(), "not a backup"),
        (pack(b"{\"id\": \"a line of an export\"}\n"), "not a backup"),
        (backup[..backup.len() / 2].to_vec(), "ends too early"),
        (backup[..backup.len() - 1].to_vec(), "ends too early"),
        (pack(&lines.as_bytes()[..lines.rfind('{').unwrap()]), "ends too early"),
        ([&backup[..], &backup].concat(), "damaged"),
        (pack(changed("Soup", "Soap").as_bytes()), "damaged"),
        (resealed(&changed(r#""table":"chunks""#, r#""table":"workers""#)), "damaged"),
        (resealed(&changed(r#""heading""#, r#""text) --""#)), "damaged"),
        (
            resealed(&changed(r#""lorebase_backup":2"#, r#""lorebase_backup":3"#)),
            "format 3, from a newer release",
        ),
    ] {
        let detail = post(&server, "?replace=true", bytes.clone())
            .await
            .expect_problem(422, "invalid_backup");
        assert!(detail.contains(fault), "{fault}: {detail}");
        std::fs::write(folder.path().join("file"), bytes).unwrap();
        let mut command = crate::support::lorebase();
        command.current_dir(folder.path());
        assert!(run(command, &["restore", "file"]).await.unwrap_err().contains(fault), "{fault}");
        assert!(!folder.path().join("lorebase-data").exists());
    }
    // Only the catalog can tell that these are wrong.
    for (from, to) in [(r#""ready""#, r#""done""#), (r#""menu",null"#, r#""menu",77"#)] {
        post(&server, "?replace=true", resealed(&changed(from, to)))
            .await
            .expect_problem(422, "invalid_backup");
    }
    // A gzip header's first ten bytes are mostly remarks.
    for place in (10..backup.len()).step_by(backup.len() / 40) {
        let mut bytes = backup.clone();
        bytes[place] ^= 0x11;
        let reply = post(&server, "?replace=true", bytes).await;
        assert!((400..500).contains(&reply.status), "byte {place}: {}", reply.body);
    }
    assert_eq!((rows(&server, "bases").await, rows(&server, "documents").await), (2, 1));
    assert_eq!(server.base("notes").found(json!({ "query": "soup" })).await, ["menu"]);
    post(&server, "?as=copy", resealed(&lines)).await.expect(200);
}
