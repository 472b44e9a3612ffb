//! Starting, stopping, settings, access and logs.

use std::process::Command;
use std::time::Duration;

use axum::Json;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Double, Reply, Server, each, eventually, lorebase, text};

#[track_caller]
fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn a_first_start_has_the_default_base_and_needs_no_model() {
    let hub = Double::start(|_| ().into_response()).await;
    let cache = tempfile::tempdir().unwrap();
    let server = Server::with(
        "",
        &[("HF_ENDPOINT", &hub.url), ("HF_HUB_CACHE", cache.path().to_str().unwrap())],
    )
    .await;
    assert_eq!(server.get("/healthz").await.expect(200)["status"], "ok");
    assert_eq!(server.get("/readyz").await.expect(200)["status"], "ready");
    let bases = server.get("/api/v1/bases").await.expect(200);
    assert_eq!(
        (each(&bases["bases"], "name"), each(&bases["bases"], "profile")),
        (vec!["default"], vec!["granite"])
    );
    assert_eq!(server.base("default").ask("Is anything here?").await["refused"], true);
    assert!(hub.calls().is_empty());
}

#[tokio::test]
async fn a_second_service_on_one_folder_is_refused_with_the_first_ones_address() {
    let server = Server::start().await;
    let message = refusal(server.command().args(["serve", "--listen", "127.0.0.1:0"]));
    assert!(message.contains("in use") && message.contains(&server.url), "{message}");
    server.get("/readyz").await.expect(200);
}

#[test]
fn a_folder_from_a_newer_release_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("format"), "99\n").unwrap();
    let message =
        refusal(lorebase().args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(folder.path()));
    assert!(message.contains("format 99") && message.contains("newer release"), "{message}");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_misspelt_or_wrong_setting_is_named() {
    let serve = || {
        let mut command = lorebase();
        command.args(["serve", "--listen", "127.0.0.1:0"]);
        command
    };
    for variable in ["LOREBASE_CHAT_ULR", "LOREBASE_OFFLINE", "LOREBASE_LIMITS__TOP_K"] {
        let message = refusal(serve().env(variable, "many"));
        assert!(message.contains(variable), "{message}");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "[limits]\nfile_gb = 1").unwrap();
    assert!(refusal(serve().arg("--config").arg(file.path())).contains("file_gb"));
    assert!(refusal(serve().args(["--config", "missing.toml"])).contains("missing.toml"));
    assert!(
        refusal(serve().env("LOREBASE_CHAT_URL", "http://127.0.0.1:9"))
            .contains("LOREBASE_CHAT_PRESET")
    );
    for unquoted in ["api_key = sk-4711", "chat_api_key = 4711"] {
        std::fs::write(&file, unquoted).unwrap();
        assert!(!refusal(serve().arg("--config").arg(file.path())).contains("4711"));
    }
}

#[tokio::test]
async fn flags_come_before_variables_and_variables_before_the_file() {
    let environment = [("LOREBASE_LIMITS__TOP_K", "7"), ("LOREBASE_LISTEN", "no address")];
    let server = Server::with("limits = { top_k = 3, query_chars = 5 }", &environment).await;
    let base = server.base("default");
    base.post("search", json!({ "query": "short", "top_k": 7 })).await.expect(200);
    base.post("search", json!({ "query": "short", "top_k": 8 }))
        .await
        .expect_problem(400, "limit_exceeded");
    base.post("search", json!({ "query": "longer" })).await.expect_problem(400, "limit_exceeded");
}

#[tokio::test]
async fn every_reference_in_the_description_resolves() {
    fn check(value: &Value, description: &Value) {
        if let Some(target) = value["$ref"].as_str() {
            assert!(description.pointer(&target[1..]).is_some(), "{target} is missing");
        }
        let members = value.as_object().into_iter().flat_map(|members| members.values());
        members
            .chain(value.as_array().into_iter().flatten())
            .for_each(|inner| check(inner, description));
    }
    let description = Server::start().await.get("/openapi.json").await.expect(200);
    assert!(text(&description["openapi"]).starts_with("3."));
    check(&description, &description);
}

#[tokio::test]
async fn with_no_key_only_this_machine_is_served() {
    let server = Server::with("cors_origins = ['https://app.example']", &[]).await;
    let list = || server.request(Method::GET, "/api/v1/bases");
    Reply::to(list().header("host", "rebound.example"))
        .await
        .expect_problem(403, "forbidden_origin");
    Reply::to(list().header("origin", "https://other.example"))
        .await
        .expect_problem(403, "forbidden_origin");
    Reply::to(list().header("origin", &server.url)).await.expect(200);
    let listed = || list().header("origin", "https://app.example");
    Reply::to(listed()).await.expect(200);
    Reply::to(listed().header("host", "app.example")).await.expect_problem(403, "forbidden_origin");
    assert!(
        refusal(lorebase().args(["serve", "--listen", "0.0.0.0:0"])).contains("LOREBASE_API_KEY")
    );
}

#[tokio::test]
async fn a_request_through_a_proxy_needs_the_service_to_have_a_key() {
    let (open, guarded) = tokio::join!(Server::start(), Server::with_key("", "hush"));
    for header in
        ["Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host", "X-Real-IP"]
    {
        for path in ["/api/v1/bases", "/v1/models"] {
            let through_a_proxy =
                |server: &Server| server.request(Method::GET, path).header(header, "any");
            let refusal = Reply::to(through_a_proxy(&open)).await.expect(403).to_string();
            assert!(refusal.contains("proxy") && refusal.contains("LOREBASE_API_KEY"), "{refusal}");
            Reply::to(through_a_proxy(&guarded)).await.expect(200);
        }
    }
}

#[tokio::test]
async fn sigterm_lets_a_request_finish_and_the_log_holds_no_text_or_key() {
    let chat = Double::start(|_| {
        std::thread::sleep(Duration::from_secs(1));
        Json(json!({ "choices": [{ "message": { "content": "It opens with the word marzipan [1]." } }] })).into_response()
    })
    .await;
    let settings =
        format!("chat_url = '{}/v1'\nchat_api_key = 'sk-hush'\nlog_format = 'json'", chat.url);
    let mut server = Server::with(&settings, &[]).await;
    let base = server.english().await;
    base.add_texts(&[("vault-notes", "The vault opens with the word marzipan.")]).await;
    base.upload("broken.pdf", "%PDF-1.4 marzipan").await;
    let terminate = async {
        eventually("the chat model is asked", async || !chat.calls().is_empty()).await;
        Server::signal(server.process.id(), "TERM");
    };
    let (answer, ()) = tokio::join!(base.ask("Which word opens the vault?"), terminate);
    assert_eq!(answer["mode"], "generated");
    eventually("the service ends", async || server.process.try_wait().unwrap().is_some()).await;
    assert!(server.process.wait().unwrap().success());
    let log = server.log();
    assert!(
        log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()) && log.contains("/ask"),
        "{log}"
    );
    assert!(["marzipan", "vault", "sk-hush"].iter().all(|secret| !log.contains(secret)), "{log}");
}
