//! The official Python packages, driven by the scripts in `tests/clients/`.

use std::process::Command;

use reqwest::Method;
use serde_json::json;

use crate::cli::run;
use crate::support::{Base, Reply, Server, files, provided, text};

const ADMIN: &str = "right";

async fn python(script: &str, arguments: &[&str]) {
    let mut python = Command::new(provided("TEST_PYTHON"));
    python.current_dir(env!("CARGO_MANIFEST_DIR")).env("no_proxy", "127.0.0.1");
    python.arg(format!("tests/clients/{script}"));
    let outcome = run(python, arguments, "").await;
    assert!(outcome.status == 0, "{}", outcome.errors);
}

#[tokio::test]
#[ignore = "needs Python with openai; .ci/run provides it"]
async fn the_openai_package_uploads_searches_and_chats() {
    let server = Server::with("", &[("LOREBASE_API_KEY", ADMIN)]).await;
    python("use_openai.py", &[&server.url, ADMIN]).await;
}

#[tokio::test]
#[ignore = "needs Python with mcp; .ci/run provides it"]
async fn the_mcp_package_uses_each_tool_under_its_key_over_each_transport() {
    let mut server = Server::with("", &[("LOREBASE_API_KEY", ADMIN)]).await;
    let post = |path| server.request(Method::POST, path).bearer_auth(ADMIN);
    let base = json!({ "name": "manuals", "profile": "english" });
    Reply::to(post("/api/v1/bases").json(&base)).await.expect(201);
    let pdf = Base::form("pump.pdf", files::sample("pump-manual.pdf"));
    Reply::to(post("/api/v1/bases/manuals/documents?wait=true").multipart(pdf)).await.expect(200);
    let rights = json!({ "name": "agent", "level": "read", "bases": ["manuals"] });
    let key = Reply::to(post("/api/v1/keys").json(&rights)).await.expect(201);

    let (key, data) = (text(&key["key"]), server.data());
    let (program, data) = (env!("CARGO_BIN_EXE_lorebase"), data.to_str().unwrap());
    python("use_mcp.py", &[key, program, data, &server.url]).await;
    server.kill();
    python("use_mcp.py", &[key, program, data]).await;
}
