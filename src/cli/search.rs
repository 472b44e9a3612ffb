//! `lorebase search`.

use console::style;
use lorebase_search::Place;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::client::{self, Client, base_path};
use super::exit::Exit;
use super::options::{Narrowing, Target};
use super::output::{self, items, shown};
use crate::service::describe_passage;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lorebase search filter replacement
  lorebase search --base handbook -k 3 --json 年假")]
pub struct Arguments {
    /// What to look for, as plain text
    #[arg(required = true)]
    query: Vec<String>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    narrowing: Narrowing,
    /// How to recall passages [default: hybrid]
    #[arg(long, value_parser = ["hybrid", "keyword", "vector"])]
    mode: Option<String>,
}

pub async fn run(client: &Client, arguments: Arguments) -> anyhow::Result<Exit> {
    let Arguments { query, target, narrowing: Narrowing { top_k, filter }, mode } = arguments;
    let request =
        json!({ "query": query.join(" "), "top_k": top_k, "filter": filter, "mode": mode });
    let path = format!("{}/search", base_path(&target.base));
    let reply = client::json(client.request(Method::POST, &path).json(&request)).await?;
    output::warn_of_skipped_stages(&reply);
    let hits = items(&reply["results"]);
    if target.json {
        output::line(&reply)?;
    } else if hits.is_empty() {
        eprintln!("nothing was found");
    } else {
        for (rank, hit) in (1..).zip(hits) {
            let Found { title, document_id, place } = Found::deserialize(hit)?;
            let passage = describe_passage(&title, &document_id, &place);
            let heading = style(format!("{rank}. {passage}")).bold();
            let score = style(format!("{:.2}", hit["score"].as_f64().unwrap_or_default())).dim();
            let text = shown(&hit["text"]).replace("\n\n", "\n").replace('\n', "\n   ");
            output::line(format!("{heading}  {score}\n   {text}\n"))?;
        }
    }
    Ok(if hits.is_empty() { Exit::NothingFound } else { Exit::Done })
}

/// What names a hit.
#[derive(Deserialize)]
struct Found {
    title: String,
    document_id: String,
    #[serde(flatten)]
    place: Place,
}
