//! `lorebase source`: add, try, list and remove a base's sources.

use std::path::PathBuf;

use anyhow::Context;
use lorebase_common::config::Settings;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::client::{self, Client, base_path};
use super::exit::Exit;
use super::options::{Target, json_object};
use super::output::{self, items, shown};

/// The fields that say where a source lies, for a table.
const PLACES: [&str; 8] = ["path", "bucket", "start", "sitemap", "host", "drive", "folder", "url"];

#[derive(clap::Subcommand)]
#[command(after_help = r#"Examples:
  echo '{"type": "git", "url": "https://example.com/handbook.git"}' | lorebase source add handbook -
  lorebase source preview wiki wiki.json"#)]
pub enum Command {
    /// Test a source, show what it holds, and add or change it
    Add {
        name: String,
        /// Its description in JSON, or - for standard input
        file: PathBuf,
        /// Store it without connecting to it
        #[arg(long)]
        no_test: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Test a source and show what a sync would take, storing nothing
    Preview {
        name: String,
        /// Its description in JSON, or - for standard input [default: the stored one]
        file: Option<PathBuf>,
        #[command(flatten)]
        target: Target,
    },
    /// List a base's sources
    List {
        #[command(flatten)]
        target: Target,
    },
    /// Delete a source and its documents
    Remove {
        name: String,
        /// Leave its documents in the base
        #[arg(long)]
        keep_documents: bool,
        #[command(flatten)]
        target: Target,
    },
}

pub async fn run(settings: Settings, command: Command) -> anyhow::Result<Exit> {
    if matches!(command, Command::List { .. } | Command::Remove { .. }) {
        client::check_there_is_data(&settings)?;
    }
    let client = Client::connect(settings).await?;
    let outcome = carry_out(&client, command).await;
    client.close().await;
    outcome.map(|()| Exit::Done)
}

async fn carry_out(client: &Client, command: Command) -> anyhow::Result<()> {
    match command {
        Command::Add { name, file, no_test, target } => {
            let (spec, path) = (read(file).await?, source_path(&target, &name));
            if !no_test {
                let found = preview(client, &path, &spec).await?;
                if !target.json {
                    print_preview(&found)?;
                }
            }
            let stored = client::json(client.request(Method::PUT, &path).json(&spec)).await?;
            match target.json {
                true => output::line(stored)?,
                false => eprintln!("stored `{name}`; `lorebase sync` takes its documents in"),
            }
        }
        Command::Preview { name, file, target } => {
            let spec = match file {
                Some(file) => read(file).await?,
                None => stored(client, &target, &name).await?,
            };
            match preview(client, &source_path(&target, &name), &spec).await? {
                found if target.json => output::line(found)?,
                found => print_preview(&found)?,
            }
        }
        Command::List { target } => match all(client, &target).await? {
            sources if target.json => output::line(json!({ "sources": sources }))?,
            sources => print_sources(&sources)?,
        },
        Command::Remove { name, keep_documents, target } => {
            let path = format!("{}?keep_documents={keep_documents}", source_path(&target, &name));
            client::send(client.request(Method::DELETE, &path)).await?;
            match target.json {
                true => output::line(json!({ "removed": name }))?,
                false => eprintln!("removed `{name}`"),
            }
        }
    }
    Ok(())
}

/// From a file, since arguments would show its credentials to the machine's other users.
async fn read(file: PathBuf) -> anyhow::Result<Value> {
    let mut bytes = Vec::new();
    match file.as_os_str() == "-" {
        true => tokio::io::stdin().read_to_end(&mut bytes).await.map(drop)?,
        false => bytes = tokio::task::spawn_blocking(|| fs_err::read(file)).await??,
    }
    let text = lorebase_document::decode(&bytes, None);
    json_object(text.trim_start_matches('\u{feff}')).context("the description is no JSON object")
}

async fn all(client: &Client, target: &Target) -> anyhow::Result<Vec<Value>> {
    let reply = client.get(&format!("{}/sources", base_path(&target.base))).await?;
    Ok(items(&reply["sources"]).to_vec())
}

/// As a description.
async fn stored(client: &Client, target: &Target, name: &str) -> anyhow::Result<Value> {
    let source = all(client, target).await?.into_iter().find(|source| source["name"] == name);
    let mut source = source
        .with_context(|| format!("there is no source `{name}`; give the file that describes it"))?;
    if let Some(fields) = source.as_object_mut() {
        fields.retain(|key, _| !matches!(key.as_str(), "name" | "documents" | "credentials_set"));
    }
    Ok(source)
}

async fn preview(client: &Client, path: &str, spec: &Value) -> anyhow::Result<Value> {
    client::json(client.request(Method::POST, &format!("{path}/preview")).json(spec)).await
}

fn source_path(target: &Target, name: &str) -> String {
    format!("{}/sources/{}", base_path(&target.base), utf8_percent_encode(name, NON_ALPHANUMERIC))
}

fn print_preview(found: &Value) -> std::io::Result<()> {
    let row = |item: &Value| {
        let readers = match item["readers"].as_array() {
            None => "all members".into(),
            Some(readers) if readers.is_empty() => "administrators".into(),
            Some(readers) => readers.iter().map(shown).collect::<Vec<_>>().join(", "),
        };
        [shown(&item["id"]), shown(&item["size"]), readers, shown(&item["title"])]
    };
    let rows: Vec<_> = items(&found["items"]).iter().map(row).collect();
    output::table(["ID", "BYTES", "READERS", "TITLE"], &rows)?;
    for entry in items(&found["left_out"]) {
        output::warning(&format!("{}: {}", shown(&entry["id"]), shown(&entry["message"])));
    }
    match found["is_complete"] == true {
        true => eprintln!("a sync would take in these {}", rows.len()),
        false => eprintln!("a sync would take in these {} and more", rows.len()),
    }
    Ok(())
}

fn print_sources(sources: &[Value]) -> std::io::Result<()> {
    let row = |source: &Value| {
        let places = PLACES.iter().map(|field| &source[field]).chain(items(&source["urls"]));
        let place = places.map(shown).find(|place| !place.is_empty()).unwrap_or_default();
        [shown(&source["name"]), shown(&source["type"]), shown(&source["documents"]), place]
    };
    output::table(
        ["NAME", "TYPE", "DOCUMENTS", "PLACE"],
        &sources.iter().map(row).collect::<Vec<_>>(),
    )
}
