//! Reaches an MCP server over stdio or HTTP, in whichever revision of the protocol it speaks.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use lorebase_common::config::McpServerSpec;
use reqwest::Client;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient};
use tokio::process::Command;
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::Fault;
use crate::outside::{self, Secrets};

/// A launcher such as `npx` may have to download the server first.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);
/// All else stays behind, since Lorebase's own environment holds keys.
const INHERITED: [&str; 8] = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"];

pub enum Address {
    Program { command: String, args: Vec<String>, env: Vec<(String, String)>, cwd: Option<PathBuf> },
    Http(Client, StreamableHttpClientTransportConfig),
}

pub struct Handler {
    recheck: Arc<Notify>,
}

type Running = RunningService<RoleClient, Handler>;

impl Address {
    pub fn new(spec: &McpServerSpec, secrets: &mut Secrets) -> Result<Self, Fault> {
        if let Some(url) = &spec.url {
            let url = outside::address(&secrets.expand(url)?)?;
            let headers = secrets.headers(&spec.headers)?;
            let headers = headers.iter().map(|(name, value)| (name.clone(), value.clone()));
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                .custom_headers(headers.collect());
            return Ok(Self::Http(outside::client_for(&url)?, config));
        }
        let args = spec.args.iter().map(|arg| secrets.expand(arg)).collect::<Result<_, _>>()?;
        let mut env: Vec<_> = INHERITED
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)))
            .collect();
        for (name, value) in &spec.env {
            env.push((name.clone(), secrets.expand(value)?));
        }
        let command = spec.command.clone().unwrap_or_default();
        Ok(Self::Program { command, args, env, cwd: spec.cwd.clone() })
    }

    pub async fn open(&self, recheck: &Arc<Notify>) -> Result<Running, Fault> {
        let newest_first = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: None,
        };
        match self.shake_hands(newest_first, recheck).await {
            Ok(running) => Ok(running),
            // Some older servers do not survive being asked for a newer revision.
            Err(_) => self.shake_hands(ClientLifecycleMode::Initialize, recheck).await,
        }
    }

    async fn shake_hands(
        &self,
        mode: ClientLifecycleMode,
        recheck: &Arc<Notify>,
    ) -> Result<Running, Fault> {
        let handler = Handler { recheck: recheck.clone() };
        let (outcome, remedy) = match self {
            Self::Program { command, args, env, cwd } => {
                let mut program = Command::new(command);
                program.args(args).env_clear().envs(env.clone());
                program.current_dir(cwd.clone().unwrap_or(".".into()));
                // What a server logs may repeat its arguments, and so a document.
                let is_heard = tracing::enabled!(tracing::Level::DEBUG);
                let (child, _) = TokioChildProcess::builder(program)
                    .stderr(if is_heard { Stdio::inherit() } else { Stdio::null() })
                    .spawn()
                    .map_err(|error| Fault(format!("could not be started: {error}")))?;
                let serving = handler.serve_with_lifecycle(child, mode);
                (timeout(HANDSHAKE_TIMEOUT, serving).await, "RUST_LOG=lorebase=debug shows its log")
            }
            Self::Http(client, config) => {
                let http =
                    StreamableHttpClientTransport::with_client(client.clone(), config.clone());
                let serving = handler.serve_with_lifecycle(http, mode);
                (timeout(HANDSHAKE_TIMEOUT, serving).await, "check its `url` and `headers`")
            }
        };
        // The library's own words may name the address, which may hold a key.
        outcome.ok().and_then(Result::ok).ok_or_else(|| Fault(format!("does not answer; {remedy}")))
    }
}

impl ClientHandler for Handler {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.recheck.notify_one();
    }

    fn get_info(&self) -> ClientConfig {
        let lorebase = Implementation::new("lorebase", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), lorebase)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}
