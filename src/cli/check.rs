//! `lorebase check`: compares the indexes with the catalog, and fails unless all end up sound.

use std::io::Write;
use std::process::ExitCode;

use lorebase_common::config::Settings;
use lorebase_indexes::{Checked, IndexReport, IndexState};
use reqwest::Method;
use serde_json::json;

use super::client::{self, Client, base_path};

#[derive(clap::Args)]
pub struct Arguments {
    /// The base to check [default: all of them]
    #[arg(long)]
    base: Option<String>,
    /// Rebuild what is missing, damaged or different; nothing is embedded again
    #[arg(long)]
    repair: bool,
    /// Print a line of JSON for each base
    #[arg(long)]
    json: bool,
}

pub async fn run(settings: Settings, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let client = Client::connect(settings).await?;
    let are_ok = check(&client, arguments).await;
    client.close().await;
    Ok(if are_ok? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn check(client: &Client, arguments: Arguments) -> anyhow::Result<bool> {
    let bases = match arguments.base {
        Some(base) => vec![base],
        None => {
            let reply = client::json(client.request(Method::GET, "/api/v1/bases")).await?;
            let bases = reply["bases"].as_array().into_iter().flatten();
            bases.filter_map(|base| base["name"].as_str().map(str::to_owned)).collect()
        }
    };
    let mut are_ok = true;
    for base in bases {
        let request = client.request(Method::POST, &format!("{}/check", base_path(&base)));
        let reply = client::json(request.json(&json!({ "repair": arguments.repair }))).await?;
        let checked: Checked = serde_json::from_value(reply.clone())?;
        are_ok &= checked.ok;
        let mut out = std::io::stdout();
        if arguments.json {
            writeln!(out, "{reply}")?;
            continue;
        }
        writeln!(out, "{base}: {} chunks", checked.chunks)?;
        for (name, report) in [("keyword", checked.keyword), ("vector", checked.vector)] {
            if let Some(report) = report {
                writeln!(out, "  {name} index {}", describe(report, arguments.repair))?;
            }
        }
    }
    Ok(are_ok)
}

fn describe(IndexReport { state, detail, repaired }: IndexReport, was_repairing: bool) -> String {
    let detail = detail.unwrap_or_default();
    let fault = match state {
        IndexState::Sound => return "is sound".into(),
        IndexState::Unavailable => return format!("cannot be checked: {detail}"),
        IndexState::Missing => "missing",
        IndexState::Damaged => "damaged",
        IndexState::Differs => "unlike the catalog",
    };
    match (repaired, was_repairing) {
        (true, _) => format!("was {fault} ({detail}), and is repaired"),
        (false, true) => format!("is {fault} ({detail})"),
        (false, false) => format!("is {fault} ({detail}); run `lorebase check --repair`"),
    }
}
