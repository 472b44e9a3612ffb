//! One tool of an MCP server.

use std::collections::HashSet;
use std::sync::Arc;

use rmcp::ServiceError;
use rmcp::model::{self, CallToolRequestParams, ContentBlock, ResourceContents};
use serde_json::{Map, Value};

use super::{Link, State};
use crate::Fault;
use crate::tool::{Action, MAX_NAME_BYTES, Tool, is_name_letter};

const HASH_BYTES: usize = 8;

pub struct Remote {
    link: Arc<Link>,
    /// As its server knows it.
    pub name: String,
}

/// A tool that cannot be used is reported, and spoils no other.
pub(super) fn adopt(link: &Arc<Link>, listed: Vec<model::Tool>) -> State {
    let (mut state, mut names) = (State::default(), HashSet::new());
    for one in listed {
        let name = name_for_models(&link.server, &one.name);
        let read_only = one.annotations.and_then(|hints| hints.read_only_hint) == Some(true);
        let description = one.description.as_deref().or(one.title.as_deref()).unwrap_or_default();
        let remote = Action::Mcp(Remote { link: link.clone(), name: one.name.to_string() });
        let parameters = Value::Object(Map::clone(&one.input_schema));
        let tool = match names.insert(name.clone()) {
            true => Tool::new(&name, description, parameters, read_only, remote),
            false => Err("another tool has this name".into()),
        };
        match tool {
            Ok(tool) => state.tools.push(Arc::new(tool)),
            Err(Fault(fault)) => {
                state.problems.push(format!("the tool `{name}` is skipped: {fault}"))
            }
        }
    }
    state
}

/// `server__tool`, within what chat servers take. Where much of it is lost, a hash keeps it distinct.
fn name_for_models(server: &str, tool: &str) -> String {
    let whole = format!("{server}__{tool}");
    let mut name = whole.replace(|letter| !is_name_letter(letter), "_");
    if name.len() > MAX_NAME_BYTES || !whole.is_ascii() {
        name.truncate(MAX_NAME_BYTES - HASH_BYTES - 1);
        name.extend(["_", &blake3::hash(whole.as_bytes()).to_hex()[..HASH_BYTES]]);
    }
    name
}

impl Remote {
    pub async fn call(&self, arguments: Map<String, Value>) -> Result<String, Fault> {
        let Link { peer, secrets, recheck, .. } = &*self.link;
        let request = CallToolRequestParams::new(self.name.clone()).with_arguments(arguments);
        let result = peer.call_tool(request).await.map_err(|error| {
            recheck.notify_one();
            match error {
                ServiceError::McpError(refusal) => Fault(secrets.hide(refusal.message.into())),
                _ => "the tool's server gave no result; it may be down".into(),
            }
        })?;
        let text = match result.structured_content.filter(|_| result.content.is_empty()) {
            Some(structured) => structured.to_string(),
            None => result.content.into_iter().map(text_of).collect::<Vec<_>>().join("\n"),
        };
        let text = secrets.hide(text);
        if result.is_error == Some(true) { Err(Fault(text)) } else { Ok(text) }
    }
}

fn text_of(block: ContentBlock) -> String {
    const OTHER: &str = "(content that is not text was left out)";
    match block {
        ContentBlock::Text(content) => content.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => OTHER.into(),
        },
        _ => OTHER.into(),
    }
}
