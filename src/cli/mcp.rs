//! `lorebase mcp`: the MCP server over standard input and output.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use async_trait::async_trait;
use lorebase_common::config::Settings;
use reqwest::Method;
use reqwest::header::ACCEPT;
use rmcp::ServiceExt;
use rmcp::model::JsonObject;
use rmcp::service::ServerInitializeError;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::client::{self, Client};
use super::exit::{self, Exit};
use super::output::shown;
use crate::mcp::{McpBackend, McpServer};

/// An MCP client keeps this command running for hours, so it holds the data folder only around calls.
const IDLE_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone)]
struct Relay {
    settings: Arc<Settings>,
    connection: Arc<Mutex<Option<Connection>>>,
}

struct Connection {
    client: Arc<Client>,
    last_used: Instant,
}

pub async fn run(settings: Settings) -> anyhow::Result<Exit> {
    let relay = Relay { settings: Arc::new(settings), connection: Arc::default() };
    let server = match McpServer(relay.clone()).serve(rmcp::transport::stdio()).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(Exit::Done),
        server => server?,
    };
    let release_when_idle = async {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            relay.release(IDLE_LIMIT).await;
        }
    };
    tokio::select! {
        ended = server.waiting() => drop(ended?),
        () = release_when_idle => {}
    }
    relay.release(Duration::ZERO).await;
    Ok(Exit::Done)
}

impl Relay {
    async fn client(&self) -> anyhow::Result<Arc<Client>> {
        let mut connection = self.connection.lock().await;
        let client = match connection.take() {
            Some(Connection { client, .. }) if client.running_at().is_none() => client,
            // A service that runs elsewhere may have moved or stopped since.
            _ => {
                client::check_there_is_data(&self.settings)?;
                Arc::new(Client::connect_with_tools((*self.settings).clone()).await?)
            }
        };
        *connection = Some(Connection { client: client.clone(), last_used: Instant::now() });
        Ok(client)
    }

    async fn release(&self, idle_limit: Duration) {
        let Ok(mut connection) = self.connection.try_lock() else { return };
        let idle = connection.take_if(|Connection { client, last_used }| {
            if Arc::strong_count(client) > 1 {
                *last_used = Instant::now();
                return false;
            }
            last_used.elapsed() >= idle_limit
        });
        if let Some(client) = idle.and_then(|idle| Arc::into_inner(idle.client)) {
            client.close().await;
        }
    }

    async fn forward(&self, tool: &str, arguments: JsonObject) -> anyhow::Result<Value> {
        let client = self.client().await?;
        let params = json!({ "name": tool, "arguments": arguments });
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let request = client.request(Method::POST, "/mcp");
        let request = request.header(ACCEPT, "application/json, text/event-stream").json(&call);
        let mut reply = client::json(request).await?;
        let result = reply.get_mut("result").map(Value::take);
        let mut result = result.ok_or_else(|| anyhow!(shown(&reply["error"]["message"])))?;
        ensure!(result["isError"] != true, shown(&result["content"][0]["text"]));
        Ok(result["structuredContent"].take())
    }
}

#[async_trait]
impl McpBackend for Relay {
    async fn call(&self, tool: &str, arguments: JsonObject) -> Result<Value, String> {
        self.forward(tool, arguments).await.map_err(|error| exit::explain(&error))
    }
}
