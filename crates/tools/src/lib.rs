//! What a chat model can call: built-in tools, HTTP tools, the tools of MCP servers, and skills.

mod builtin;
mod choose;
mod http;
mod mcp;
mod outside;
mod ranking;
mod skills;
mod tool;

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use lorebase_catalog::{Base, DocumentId, Filter};
use lorebase_common::error::{Code, Error, Result};
use lorebase_search::{Hit, Searcher};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use builtin::{SKILL_TOOLS, column_words, spans_rows, work_out};
pub use choose::{Choice, ChoiceOptions, allowed_tools};
pub use skills::Skill;
pub use tool::{Tool, is_pattern};

use tool::Action;

/// For this long after their start, a question waits for servers that have neither come up nor failed.
const STARTING: Duration = Duration::from_secs(15);

pub struct Tools {
    searcher: Arc<Searcher>,
    /// The built-in tools and the HTTP tools.
    own: Vec<Arc<Tool>>,
    servers: Vec<mcp::Server>,
    skills: skills::Library,
    ranker: ranking::Ranker,
    /// When the servers were started.
    started: OnceLock<Instant>,
    stopping: CancellationToken,
    tasks: TaskTracker,
}

/// What the tools of one question may read, and what they have read.
pub struct Reach {
    /// The question's own base comes first.
    pub bases: Vec<Base>,
    pub filter: Option<Filter>,
    /// How much of a long document or table to return at a time.
    pub page_bytes: usize,
    /// The rows of the documents that a result or an error may tell of.
    pub documents: Mutex<BTreeSet<DocumentId>>,
}

#[derive(Default)]
pub struct Output {
    pub text: String,
    /// They follow the text, once they have their numbers.
    pub passages: Vec<Passage>,
}

/// Something that a tool found in a document, and that an answer can cite.
pub struct Passage {
    pub base: String,
    pub document_row: DocumentId,
    pub hit: Hit,
    /// Whether it was worked out from the document's rows.
    pub is_computed: bool,
}

/// Why a call failed, in words that the model can act on.
#[derive(Debug, PartialEq)]
pub struct Fault(pub String);

impl Tools {
    /// Waits for no server.
    pub fn start(searcher: Arc<Searcher>) -> Result<Arc<Self>> {
        let settings = searcher.settings.clone();
        let bad = |setting: String, Fault(fault)| {
            Code::InvalidRequest.because(format!("in `{setting}`: {fault}"))
        };
        let mut own = builtin::all().map_err(|Fault(fault)| Error::internal(fault))?;
        for (name, spec) in &settings.tools.http {
            let tool = match own.iter().any(|tool| tool.name == *name) {
                true => Err("a built-in tool has this name".into()),
                false => http::tool(name, spec),
            };
            own.push(tool.map_err(|fault| bad(format!("tools.http.{name}"), fault))?);
        }
        let (stopping, tasks) = (CancellationToken::new(), TaskTracker::new());
        let servers = settings.mcp_servers.iter().map(|(name, spec)| {
            mcp::Server::new(name, spec, &tasks, stopping.clone())
                .map_err(|fault| bad(format!("mcpServers.{name}"), fault))
        });
        let tools = Arc::new(Self {
            searcher,
            own: own.into_iter().map(Arc::new).collect(),
            servers: servers.collect::<Result<_>>()?,
            skills: skills::Library::start(&settings.tools, &tasks, stopping.clone()),
            ranker: ranking::Ranker::default(),
            started: OnceLock::new(),
            stopping,
            tasks,
        });
        if !settings.is_brief {
            tools.start_servers();
        }
        Ok(tools)
    }

    /// Does so once, and returns when that was.
    fn start_servers(&self) -> Instant {
        *self.started.get_or_init(|| {
            self.servers.iter().for_each(mcp::Server::start);
            Instant::now()
        })
    }

    /// Shown by `/readyz`.
    pub fn problems(&self) -> Vec<String> {
        self.servers.iter().flat_map(mcp::Server::problems).chain(self.skills.problems()).collect()
    }

    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Every tool that can be called now.
    pub async fn all(&self) -> Vec<Arc<Tool>> {
        let has_skills = !self.skills.all().await.is_empty();
        let mut tools = self.own.clone();
        tools.retain(|tool| has_skills || !tool.is_for_skills());
        for server in &self.servers {
            let listed = timeout_at(self.start_servers() + STARTING, server.tools()).await;
            tools.extend(listed.unwrap_or_default());
        }
        let mut names = HashSet::new();
        tools.retain(|tool| names.insert(tool.name.clone()));
        tools
    }

    /// Dropping the future gives the call up.
    pub async fn call(
        &self,
        tool: &Tool,
        arguments: &Value,
        reach: &Reach,
    ) -> Result<Output, Fault> {
        let seconds = self.searcher.settings.tools.timeout_s;
        let run = async {
            let arguments = tool.checked(arguments)?;
            match &tool.action {
                Action::Builtin(builtin) => builtin.run(arguments.into(), self, reach).await,
                Action::Http(endpoint) => endpoint.call(arguments).await.map(Output::from),
                Action::Mcp(remote) => remote.call(arguments).await.map(Output::from),
            }
        };
        let late = |_| Fault(format!("the tool gave no result within {seconds} s"));
        timeout(Duration::from_secs(seconds), run).await.map_err(late)?
    }
}

impl Reach {
    /// The name by which the tools know a document.
    pub fn label(&self, base: &str, document_id: &str) -> String {
        match self.bases.first().is_some_and(|own| own.name == base) {
            true => document_id.into(),
            false => format!("{base}:{document_id}"),
        }
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, passages: Vec::new() }
    }
}

impl From<&str> for Fault {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(error.detail)
    }
}
