//! `lorebase list` and `lorebase remove`.

use reqwest::Method;
use serde_json::json;

use super::client::{self, Client, document_path};
use super::exit::Exit;
use super::options::Target;
use super::output::{self, items, shown};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lorebase list --status failed")]
pub struct ListArguments {
    #[command(flatten)]
    target: Target,
    /// Only documents with this status
    #[arg(long, value_parser = ["queued", "processing", "ready", "failed"])]
    status: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lorebase remove report.pdf
  lorebase remove --base handbook drafts/")]
pub struct RemoveArguments {
    /// A document's id, as `list` shows it. One that ends in / stands for all that start with it
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    target: Target,
}

pub async fn list(client: &Client, arguments: ListArguments) -> anyhow::Result<Exit> {
    let documents = client.documents(&arguments.target.base, arguments.status.as_deref()).await?;
    if arguments.target.json {
        output::line(json!({ "documents": documents }))?;
        return Ok(Exit::Done);
    }
    let rows = documents.iter().map(|document| {
        let fault = std::iter::once(&document["error"]).chain(items(&document["warnings"]));
        let note = fault.map(|fault| &fault["message"]).find(|message| message.is_string());
        let title = Some(&document["title"]).filter(|title| **title != document["id"]);
        let note = note.or(title).map(shown).unwrap_or_default().replace('\n', " ");
        let status = match document["keywords_only"] == true {
            true => "searchable".into(),
            false => shown(&document["status"]),
        };
        [status, shown(&document["chunks"]), shown(&document["id"]), note]
    });
    output::table(["STATUS", "CHUNKS", "ID", "TITLE OR PROBLEM"], &rows.collect::<Vec<_>>())?;
    Ok(Exit::Done)
}

pub async fn remove(client: &Client, arguments: RemoveArguments) -> anyhow::Result<Exit> {
    let RemoveArguments { ids, target: Target { base, json } } = arguments;
    let (mut removed, mut missing) = (Vec::new(), Vec::new());
    for given in ids {
        let mut ids = vec![given.clone()];
        if given.ends_with('/') {
            ids = client
                .documents(&base, None)
                .await?
                .iter()
                .map(|each| shown(&each["id"]))
                .collect();
        }
        let before = removed.len();
        // No document has these ids, and in a path they would name the base itself.
        ids.retain(|id| id.starts_with(&given) && !matches!(id.as_str(), "" | "." | ".."));
        for id in ids {
            let path = document_path(&base, &id);
            let delete = async || client::send(client.request(Method::DELETE, &path)).await;
            match client::patiently(delete).await {
                Ok(_) if json => removed.push(id),
                Ok(_) => {
                    eprintln!("removed {id}");
                    removed.push(id);
                }
                Err(error) if client::code_of(&error) == Some("document_not_found") => {}
                Err(error) => return Err(error),
            }
        }
        if removed.len() == before {
            output::error(&format!(
                "there is no document `{given}`; `lorebase list` shows the ids"
            ));
            missing.push(given);
        }
    }
    if json {
        output::line(json!({ "removed": removed, "missing": missing }))?;
    }
    Ok(if missing.is_empty() { Exit::Done } else { Exit::NothingFound })
}
