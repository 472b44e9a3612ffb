//! Real MCP servers on the official Python SDK, in two revisions and over both transports.

use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::json;

use super::script::{Script, assert_fails};
use crate::support::{Running, Server, each, eventually, provided};

fn source(name: &str) -> String {
    format!("{}/tests/servers/{name}.py", env!("CARGO_MANIFEST_DIR"))
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn listen(name: &str, port: u16, python_path: &str) -> Running {
    let mut python = Command::new(provided("TEST_PYTHON"));
    python.args([source(name), port.to_string()]).env("PYTHONPATH", python_path);
    Running(python.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

async fn wait_for(server: &Server, tool: &str, is_there: bool) {
    eventually(&format!("the list is right about {tool}"), async || {
        each(&server.get("/api/v1/tools").await.expect(200)["tools"], "name").contains(&tool)
            == is_there
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Python with the MCP SDK; .ci/run provides it"]
async fn servers_are_paged_followed_guarded_and_restarted() {
    let (script, port) = (Script::start().await, free_port());
    let _first = listen("warehouse", port, "");
    let settings = format!(
        "chat_url = '{}/v1'\n\
        [mcpServers.near]\ncommand = '{}'\nargs = ['{}']\nenv.SITE = '${{TOWN}}'\n\
        [mcpServers.far]\ntype = 'http'\nurl = 'http://127.0.0.1:{port}/mcp'\nheaders.x-site = '${{TOWN}}'\n\
        [mcpServers.absent]\ncommand = './no-such-program'",
        script.double.url,
        provided("TEST_PYTHON"),
        source("warehouse"),
    );
    let server =
        Server::with(&settings, &[("TOWN", "Lyon"), ("LOREBASE_CHAT_API_KEY", "sk-1")]).await;
    let base = server.english().await;
    for name in ["near", "far"] {
        let [count, about, open, annex, order, crash] =
            ["stock_count", "about", "open_annex", "annex", "order", "crash"]
                .map(|tool| format!("{name}__{tool}"));
        wait_for(&server, &order, true).await;
        let gasket = json!({ "item": "gasket" });
        let calls = [
            (&*count, gasket.clone()),
            (&about, json!({})),
            (&open, json!({})),
            (&count, json!({ "item": "yacht" })),
            (&order, gasket),
        ];
        base.patch(json!({ "allowed_tools": [format!("{name}__*")] })).await;
        let results = script.outcomes(&base, &calls).await;
        assert_eq!(
            results[..2],
            [Ok("There are 412 gaskets in stock.".into()), Ok("2026-07-28 Lyon None".into())]
        );
        assert_fails(&results[3], "yacht is not sold");
        assert_fails(&results[4], "there is no tool");
        wait_for(&server, &annex, true).await;

        base.patch(json!({ "allowed_tools": ["*", order] })).await;
        assert_eq!(script.outcomes(&base, &calls[4..]).await, [Ok("order done".into())]);
        assert!(script.outcomes(&base, &[(&crash, json!({}))]).await[0].is_err());
        wait_for(&server, &annex, false).await;
        assert_eq!(
            script.outcomes(&base, &[("calc_math", json!({ "expression": "6*7" }))]).await,
            [Ok("42".into())]
        );
        let _again = (name == "far").then(|| listen("warehouse", port, ""));
        wait_for(&server, &count, true).await;
        assert!(script.outcomes(&base, &calls[..1]).await[0].is_ok());
    }
    assert!(
        server.get("/readyz").await.body["problems"]
            .to_string()
            .contains("`absent` could not be started")
    );
}

#[tokio::test]
#[ignore = "needs Python with an older MCP SDK; .ci/run provides it"]
async fn servers_on_an_older_revision_work_too() {
    let (script, port, sdk) = (Script::start().await, free_port(), provided("TEST_OLDER_MCP"));
    let _far = listen("older", port, &sdk);
    let settings = format!(
        "[mcpServers.near]\ncommand = '{}'\nargs = ['{}']\nenv.PYTHONPATH = '{sdk}'\n\
        [mcpServers.far]\nurl = 'http://127.0.0.1:{port}/mcp'",
        provided("TEST_PYTHON"),
        source("older"),
    );
    let server = script.server(&settings).await;
    server.base("english").patch(json!({ "allowed_tools": ["*"] })).await;
    for name in ["near", "far"] {
        let [about, open, annex] =
            ["about", "open_annex", "annex"].map(|tool| format!("{name}__{tool}"));
        wait_for(&server, &about, true).await;
        let results = script
            .outcomes(&server.base("english"), &[(&about, json!({})), (&open, json!({}))])
            .await;
        assert_eq!(results, [Ok("2025-03-26".into()), Ok("done".into())]);
        wait_for(&server, &annex, true).await;
    }
}
