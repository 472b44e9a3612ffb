//! Adding, finding and removing documents.

use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use super::{lorebase_in, run};
use crate::support::{Double, Server, each, files};

const FILTER: &str = "How often should the filter be replaced?";

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

#[tokio::test]
async fn a_folder_is_added_asked_and_removed_with_no_service() {
    let folder = TempDir::new().unwrap();
    let here = folder.path();
    let call = async |arguments: &[&str]| {
        run(lorebase_in(here), &[arguments, &["--base", "manuals"]].concat(), "").await
    };
    assert!(call(&["list"]).await.expect(1).errors.contains("lorebase add"));
    assert!(!here.join("lorebase-data").exists());

    write(here, "docs/pump.pdf", files::sample("pump-manual.pdf"));
    write(here, "docs/旧 \"notes\"/otters.txt", "Sea otters hold hands while sleeping.");
    write(
        here,
        "docs/pack.zip",
        files::zip(&[("moles.txt", b"Moles dig tunnels."), ("blank.txt", b"")]),
    );
    write(here, "docs/.git/config", "hidden");
    write(here, "docs/lorebase.toml", "api_key = 'secret'");
    write(here, "outside.txt", "Not in the folder.");
    std::os::unix::fs::symlink(here.join("outside.txt"), here.join("docs/link.txt")).unwrap();
    let added = call(&["add", "docs/", "--profile", "english", "--json"]).await;
    assert!(
        added.errors.contains("docs/pack.zip/blank.txt: ") && added.errors.contains("link.txt")
    );
    assert!(!added.errors.contains("INFO"), "{added:?}");
    let added = added.json(3);
    let zipped = ["docs/pack.zip", "docs/pack.zip/blank.txt", "docs/pack.zip/moles.txt"];
    assert_eq!(
        each(&added["documents"], "id"),
        [&zipped[..], &["docs/pump.pdf", "docs/旧 \"notes\"/otters.txt"]].concat()
    );
    assert_eq!(each(&added["documents"], "status"), ["ready", "failed", "ready", "ready", "ready"]);

    // Commands that start together take turns.
    let (answer, failed) =
        tokio::join!(call(&["ask", FILTER]), call(&["list", "--status", "failed"]));
    let (answer, failed) = (answer.expect(0).out, failed.expect(0).out);
    assert!(answer.contains("every six months") && answer.ends_with("p. 2\n"), "{answer}");
    assert!(failed.contains("blank.txt") && !failed.contains("pump"), "{failed}");

    let removed = call(&["remove", "docs/pack.zip/", "unknown", "..", "--json"]).await.json(5);
    assert_eq!(removed["missing"], json!(["unknown", ".."]));
    assert_eq!(removed["removed"].as_array().unwrap().len(), 2);
    call(&["search", "moles", "--mode", "keyword"]).await.expect(5);
    let status = run(lorebase_in(here), &["status", "--json"], "").await.json(0);
    assert_eq!(
        (&status["url"], &status["bases"][1]["documents"]["ready"]),
        (&json!(null), &json!(3))
    );
}

#[tokio::test]
async fn a_file_replaces_a_different_one_only_when_told_to() {
    let server = Server::start().await;
    let (base, here) = (server.english().await, server.folder.path());
    write(here, "a/contract.txt", "The rent is 900 euros.");
    write(here, "b/contract.txt", "The salary is 4000 euros.");
    let add = async |arguments: &[&str]| {
        run(server.command(), &[&["add", "-b", "english"], arguments].concat(), "").await
    };
    assert!(add(&["a/contract.txt", "b/contract.txt"]).await.expect(1).errors.contains("both"));
    assert!(add(&["nowhere.txt"]).await.expect(1).errors.contains("nowhere.txt"));
    add(&["a/contract.txt", "--metadata", r#"{"year": 2026}"#]).await.expect(0);
    add(&["a/contract.txt"]).await.expect(0);
    assert!(add(&["b/contract.txt"]).await.expect(3).errors.contains("--replace"));
    assert_eq!(base.document("contract.txt").await["metadata"], json!({ "year": 2026 }));
    add(&["b/contract.txt", "--replace"]).await.expect(0);
    assert_eq!(each(&base.chunks("contract.txt").await, "text"), ["The salary is 4000 euros."]);

    // The folder that holds the data folder and the settings.
    let name = here.file_name().unwrap().to_str().unwrap();
    let ids = ["a/contract.txt", "b/contract.txt", "log"].map(|id| format!("{name}/{id}"));
    assert_eq!(each(&add(&[".", "--json"]).await.json(0)["documents"], "id"), ids);
}

#[tokio::test]
async fn the_exit_status_tells_what_went_wrong_with_a_service_elsewhere() {
    let mut server = Server::with("", &[("LOREBASE_API_KEY", "right")]).await;
    let (elsewhere, url) = (TempDir::new().unwrap(), server.url.clone());
    let call = async |key: &str, arguments: &[&str]| {
        let mut command = lorebase_in(elsewhere.path());
        command.env("LOREBASE_API_KEY", key).env("LOREBASE_URL", format!("{url}/"));
        run(command, arguments, "").await
    };
    assert!(call("right", &["status"]).await.expect(0).out.contains(&url));
    assert!(call("wrong", &["status"]).await.expect(6).errors.contains("LOREBASE_API_KEY"));
    call("right", &["list", "--base", "unknown"]).await.expect(5);
    call("right", &["search", "x", "--filter", "[]"]).await.expect(2);
    call("right", &["search", "x", "-k", "5000"]).await.expect(1);
    // The flag comes before the variable.
    call("right", &["status", "--data", "missing"]).await.expect(1);
    server.kill();
    call("right", &["status"]).await.expect(7);
    assert_eq!(std::fs::read_dir(elsewhere.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn chat_remembers_until_told_not_to_and_a_model_cannot_steer_the_terminal() {
    let chat = Double::chat("Refunds are paid within 14 days \u{1b}[2J [1].").await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let input = "How long do refunds take?\n\nAre refunds paid within days?\n/new\nWhen are refunds paid?\n/exit\nunasked";
    let said = run(server.command(), &["chat", "-b", "english", "--json"], input).await.expect(0);
    assert_eq!(said.out.lines().count(), 3);
    let prompts: Vec<_> =
        chat.calls().iter().map(|call| call.body["messages"].to_string()).collect();
    let remembers = |question| {
        let prompt = prompts.iter().rfind(|prompt| prompt.contains(question)).unwrap();
        prompt.contains("How long do refunds take?")
    };
    assert!(remembers("Are refunds paid within days?") && !remembers("When are refunds paid?"));

    let streamed =
        run(server.command(), &["chat", "-b", "english"], "When are refunds paid?").await;
    let streamed = streamed.expect(0).out;
    assert_eq!(streamed.matches("Refunds are paid").count(), 1, "{streamed}");
    assert!(streamed.contains("[1] policy") && !streamed.contains('\u{1b}'), "{streamed:?}");
    run(server.command(), &["ask", "-b", "english", "Who painted the Mona Lisa?"], "")
        .await
        .expect(5);
}

#[tokio::test]
async fn a_terminal_gets_colour_unless_it_is_turned_off() {
    let server = Server::start().await;
    for (no_color, has_colour) in [(None, true), (Some("1"), false)] {
        let mut terminal = std::process::Command::new("script");
        terminal.env_clear().envs(no_color.map(|value| ("NO_COLOR", value)));
        terminal.env("TERM", "xterm").env("PROGRAM", env!("CARGO_BIN_EXE_lorebase"));
        terminal.current_dir(server.folder.path());
        let shown =
            run(terminal, &["-qec", "\"$PROGRAM\" status", "/dev/null"], "").await.expect(0);
        assert!(shown.out.contains("PROFILE"));
        assert_eq!(shown.out.contains('\u{1b}'), has_colour, "{shown:?}");
    }
}

#[tokio::test]
async fn help_has_examples_and_completions_know_the_commands() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "lorebase.toml", "neither needs valid settings");
    let call = async |arguments: &[&str]| {
        run(lorebase_in(folder.path()), arguments, "").await.expect(0).out
    };
    let completions = call(&["completions", "bash"]).await;
    for command in ["add", "search", "ask", "chat", "list", "remove", "status", "doctor", "mcp"] {
        assert!(call(&[command, "--help"]).await.contains("Example"), "{command}");
        assert!(completions.contains(&format!("lorebase,{command})")), "{command}");
    }
    let mut bash = std::process::Command::new("bash");
    bash.arg("-n");
    run(bash, &[], &completions).await.expect(0);
}
