//! The settings of the tool loop, of HTTP tools and of MCP servers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use serde::Deserialize;
use serde_json::Value;

use super::{List, Secret};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    /// How many tools are chosen for a question beside the pinned ones, and how many skills.
    pub top_k: usize,
    /// By default the built-in tools.
    pub pinned: Option<List>,
    pub rounds: usize,
    /// For one call.
    pub timeout_s: u64,
    /// No round begins after this.
    pub total_s: u64,
    pub result_bytes: usize,
    /// Folders that hold skills. By default `skills`, if it is there.
    pub skills: Option<List>,
    pub http: BTreeMap<String, HttpToolSpec>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpToolSpec {
    pub description: String,
    /// With `{argument}` and `${VARIABLE}`.
    pub url: Secret,
    pub method: Option<String>,
    /// A JSON Schema.
    pub parameters: Option<Value>,
    #[serde(default)]
    pub headers: BTreeMap<String, Secret>,
    /// By default, true for `GET`.
    pub read_only: Option<bool>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServerSpec {
    /// `command` or `url` tells the same, but other programs' settings have it.
    #[serde(rename = "type")]
    transport: Option<Transport>,
    pub command: Option<String>,
    pub args: Vec<Secret>,
    pub env: BTreeMap<String, Secret>,
    pub cwd: Option<PathBuf>,
    pub url: Option<Secret>,
    pub headers: BTreeMap<String, Secret>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Transport {
    Stdio,
    #[serde(alias = "streamable-http", alias = "streamableHttp")]
    Http,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            top_k: 5,
            pinned: None,
            rounds: 6,
            timeout_s: 30,
            total_s: 180,
            result_bytes: 20_000,
            skills: None,
            http: BTreeMap::new(),
        }
    }
}

impl ToolSettings {
    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!((1..=100).contains(&self.rounds), "`tools.rounds` must be between 1 and 100");
        ensure!(
            [self.timeout_s, self.total_s].iter().all(|seconds| (1..=86_400).contains(seconds)),
            "`tools.timeout_s` and `tools.total_s` must be between 1 and 86400"
        );
        ensure!(
            (200..=1_000_000).contains(&self.result_bytes),
            "`tools.result_bytes` must be between 200 and 1000000"
        );
        Ok(())
    }
}

impl McpServerSpec {
    pub(super) fn check(&self) -> anyhow::Result<()> {
        let is_stdio = self.command.is_some();
        ensure!(is_stdio != self.url.is_some(), "give either `command` or `url`");
        ensure!(
            self.transport.is_none_or(|transport| (transport == Transport::Stdio) == is_stdio),
            "`type` is `stdio` with `command`, and `http` with `url`"
        );
        let has_process = !self.args.is_empty() || !self.env.is_empty() || self.cwd.is_some();
        ensure!(
            if is_stdio { self.headers.is_empty() } else { !has_process },
            "`args`, `env` and `cwd` go with `command`, and `headers` with `url`"
        );
        Ok(())
    }
}
