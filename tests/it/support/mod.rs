//! What the tests share.

mod double;
pub mod files;
mod gate;
mod postgres;
mod server;
pub mod stored;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

pub use double::{Call, Double, completion, embedding_double, profile, word_counter};
pub use gate::{GatedEmbedder, rationed_embedder};
pub use postgres::Postgres;
use serde_json::Value;
pub use server::{Base, Reply, Server};

pub const ENGLISH_EMBEDDER: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub const ENGLISH_RERANKER: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";

/// A process that ends with its test.
pub struct Running(pub std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The program, free of the developer's own settings.
pub fn lorebase() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lorebase"));
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("LOREBASE_") || name == "RUST_LOG")
    {
        command.env_remove(name);
    }
    command.current_dir(env!("CARGO_TARGET_TMPDIR"));
    command
}

/// What the command printed: all of it if it succeeded, or its complaint.
pub async fn run(mut command: Command, arguments: &[&str]) -> Result<String, String> {
    command.args(arguments);
    let output = tokio::process::Command::from(command).output().await.unwrap();
    let [out, complaint] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out + &complaint) } else { Err(complaint) }
}

pub async fn download(server: &Server, path: &str) -> Vec<u8> {
    let response = server.request(reqwest::Method::GET, path).send().await.unwrap();
    response.error_for_status().unwrap().bytes().await.unwrap().into()
}

/// Downloads a model if need be.
pub fn model_folder(name: &str) -> PathBuf {
    let mut pull = lorebase();
    let output = pull
        .args(["models", "pull", "one"])
        .env("LOREBASE_PROFILES__ONE__EMBEDDING__MODEL", name)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// A program or file that `.ci/run` provides to the tests that are otherwise skipped.
pub fn provided(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}, as .ci/run does"))
}

/// Waits for a condition. The limit only keeps a broken test from hanging.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(600);
    while !holds().await {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

/// One text field of each item.
pub fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    list(items).iter().map(|item| text(&item[field])).collect()
}
