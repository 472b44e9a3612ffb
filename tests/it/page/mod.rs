//! The web page: how it is served, and the tests in `tests/browser`, each against a service of its own.

use std::path::Path;

use reqwest::Method;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::support::{Server, provided};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const KEY: &str = "the-administrator's-key";

#[tokio::test]
async fn every_file_of_the_page_is_served_without_a_key_under_a_strict_policy() {
    let (server, mut served) = (Server::with("", &[("LOREBASE_API_KEY", KEY)]).await, 0);
    for entry in WalkDir::new(Path::new(ROOT).join("web")) {
        let file = entry.unwrap().into_path();
        let own_path = format!("/{}", file.strip_prefix(ROOT).unwrap().display());
        let (path, media_type) = match file.extension().and_then(|extension| extension.to_str()) {
            Some("html") => ("/", "text/html"),
            Some("js") => (&*own_path, "text/javascript"),
            Some("css") => (&*own_path, "text/css"),
            Some("svg") => (&*own_path, "image/svg+xml"),
            _ => continue,
        };
        let response = server.request(Method::GET, path).send().await.unwrap();
        assert_eq!(response.status(), 200, "{path}");
        let header = |name: &str| response.headers()[name].to_str().unwrap();
        let policy = header("content-security-policy");
        assert!(header("content-type").starts_with(media_type), "{path}");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!(response.text().await.unwrap(), std::fs::read_to_string(&file).unwrap());
        served += 1;
    }
    assert!(served > 1);
    server.get("/web/tsconfig.json").await.expect_problem(404, "route_not_found");
}

async fn run_in_browser(name: &str) {
    let folder = TempDir::new().unwrap();
    let settings =
        format!("[sources]\nsettle_seconds = 0\nroots = ['{}']", folder.path().display());
    let server = Server::with(&settings, &[("LOREBASE_API_KEY", KEY)]).await;
    let output = tokio::process::Command::new("node")
        .args(["--test-reporter=spec", &format!("tests/browser/{name}.test.js")])
        .current_dir(ROOT)
        .env("TEST_CHROMIUM", provided("TEST_CHROMIUM"))
        .envs([("TEST_SERVICE", &*server.url), ("TEST_KEY", KEY)])
        .env("TEST_FOLDER", folder.path())
        .output()
        .await
        .unwrap();
    let [said, complained] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{said}{complained}");
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn a_user_uploads_asks_and_follows_a_citation_and_no_markup_runs() {
    run_in_browser("chat").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn a_user_keeps_documents_searches_and_changes_settings() {
    run_in_browser("upkeep").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn markdown_and_streams_are_read_as_they_were_written() {
    run_in_browser("markdown").await;
}
