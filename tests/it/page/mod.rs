//! The web page: how it is served, and the tests in `tests/browser`, each against a service of its own.

use std::path::Path;

use reqwest::Method;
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

/// The file starts the service that it needs.
async fn run_in(browser: &str, name: &str) {
    let variable = format!("TEST_{}", browser.to_uppercase());
    let output = tokio::process::Command::new("node")
        .args(["--test-reporter=spec", &format!("tests/browser/{name}.test.js")])
        .current_dir(ROOT)
        .env(&variable, provided(&variable))
        .env("TEST_BROWSER", browser)
        .env("TEST_PROGRAM", env!("CARGO_BIN_EXE_lorebase"))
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
    run_in("chromium", "chat").await;
}

#[tokio::test]
#[ignore = "needs Firefox and Node; .ci/run provides them"]
async fn the_same_journey_works_in_firefox() {
    run_in("firefox", "chat").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn a_user_keeps_documents_searches_and_changes_settings() {
    run_in("chromium", "upkeep").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn markdown_and_streams_are_read_as_they_were_written() {
    run_in("chromium", "markdown").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn answers_show_their_evidence_and_documents_are_chosen_and_kept() {
    run_in("chromium", "evidence").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn the_page_says_what_is_so_asks_first_and_loses_no_work() {
    run_in("chromium", "faults").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn users_sign_in_and_see_what_their_rights_allow() {
    run_in("chromium", "people").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn single_sign_on_works_with_a_real_provider_under_a_path() {
    run_in("chromium", "sign-on").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn questions_and_votes_lead_to_curated_answers_and_corrections() {
    run_in("chromium", "learning").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn the_widget_works_only_on_the_sites_that_its_key_allows() {
    run_in("chromium", "widget").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn axe_finds_nothing_serious_in_any_view() {
    run_in("chromium", "accessibility").await;
}

#[tokio::test]
#[ignore = "needs Chromium and Node; .ci/run provides them"]
async fn sources_of_every_type_are_added_and_a_citation_links_to_the_original() {
    run_in("chromium", "sources").await;
}
