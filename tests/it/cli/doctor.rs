//! `lorebase doctor` on sound and on broken set-ups.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::Value;
use tempfile::TempDir;

use super::{lorebase_in, run};
use crate::support::{Double, ENGLISH_EMBEDDER, list, model_folder, text};

async fn doctor(settings: &str, environment: &[(&str, &str)], status: i32) -> Value {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("lorebase.toml"), settings).unwrap();
    let mut command = lorebase_in(folder.path());
    command.envs(environment.iter().copied());
    let checks = run(command, &["doctor", "--json"], "").await.json(status)["checks"].take();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1, "it left files behind");
    checks
}

#[track_caller]
fn assert_says(checks: &Value, name: &str, status: &str, words: &str) {
    let check = list(checks).iter().find(|check| check["name"] == name).unwrap();
    assert!(check["status"] == status && text(&check["detail"]).contains(words), "{check}");
}

#[tokio::test]
async fn working_models_and_a_chat_server_pass() {
    let chat = Double::chat("OK").await;
    let settings = format!(
        "chat_url = '{}/v1'\n[profiles.granite]\nembedding.model = '{}'\nreranker.model = '{}'",
        chat.url,
        model_folder(ENGLISH_EMBEDDER).display(),
        model_folder(crate::support::ENGLISH_RERANKER).display()
    );
    let checks = doctor(&settings, &[], 0).await;
    assert_says(&checks, "models", "ok", "work");
    assert_says(&checks, "chat", "ok", "answered");
    assert_eq!(chat.calls().len(), 1);
}

#[tokio::test]
async fn each_fault_comes_with_its_remedy() {
    let empty = TempDir::new().unwrap();
    let empty = empty.path().to_str().unwrap();
    let bare = [("HF_HUB_CACHE", empty), ("PATH", empty)];
    let checks = doctor("", &bare, 0).await;
    assert_says(&checks, "models", "warning", "lorebase models pull granite");
    assert_says(&checks, "chat", "warning", "LOREBASE_CHAT_URL");
    assert_says(&checks, "ocr", "warning", "install Tesseract");

    let chat = Double::start(|_| StatusCode::UNAUTHORIZED.into_response()).await;
    let settings = format!(
        "offline = true\nocr = 'tesseract'\ndata = 'lorebase.toml/data'\nchat_url = '{}/v1'",
        chat.url
    );
    let checks = doctor(&settings, &bare, 1).await;
    assert_says(&checks, "models", "failed", "`offline` is set");
    assert_says(&checks, "chat", "failed", "_API_KEY");
    assert_says(&checks, "ocr", "failed", "install Tesseract");
    assert_says(&checks, "disk", "failed", "another --data");

    assert_says(&doctor("chat_ur = 'x'", &[], 1).await, "settings", "failed", "chat_ur");
    let with_a_path = doctor("cors_origins = ['https://Wiki.example/']", &[], 1).await;
    assert_says(&with_a_path, "settings", "failed", "write it as https://wiki.example");
    assert_says(&doctor("cors_origins = ['*']", &[], 1).await, "settings", "failed", "API_KEY");
}
