//! `lorebase sync`: one run, for people who use their own cron.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use lorebase_common::config::Settings;
use lorebase_worker::sources::{SyncReport, SyncRequest};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use super::client::{self, Client, base_path};

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 in line, 1 a run failed, 3 some documents failed, 4 needs --force"
)]
pub struct Arguments {
    /// A base to sync; may be repeated [default: every base]
    #[arg(long = "base", value_name = "NAME")]
    bases: Vec<String>,
    /// Go on even if that removes more than half of a source
    #[arg(long, requires = "bases")]
    force: bool,
    /// Take in again the files whose documents were deleted
    #[arg(long, requires = "bases")]
    restore_deleted: bool,
    /// Print each finished job as a line of JSON
    #[arg(long)]
    json: bool,
}

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    InLine,
    DocumentsFailed,
    NeedsForce,
    Failed,
}

pub async fn run(settings: Settings, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let client = Client::connect(settings).await?;
    let ending = sync_all(&client, arguments).await;
    client.close().await;
    // 2 is taken by wrong arguments.
    Ok(ExitCode::from(match ending? {
        Ending::InLine => 0,
        Ending::Failed => 1,
        Ending::DocumentsFailed => 3,
        Ending::NeedsForce => 4,
    }))
}

async fn sync_all(client: &Client, arguments: Arguments) -> anyhow::Result<Ending> {
    let Arguments { mut bases, force, restore_deleted, json } = arguments;
    if bases.is_empty() {
        let list = client::json(client.request(Method::GET, "/api/v1/bases")).await?;
        let all = list["bases"].as_array().into_iter().flatten();
        bases = all.filter_map(|base| base["name"].as_str().map(String::from)).collect();
    }
    let mut worst = Ending::InLine;
    for base in bases {
        let job = sync(client, &base, SyncRequest { force, restore_deleted }).await?;
        let report = Option::<SyncReport>::deserialize(&job["result"])?.unwrap_or_default();
        if json {
            writeln!(std::io::stdout(), "{job}")?;
        } else {
            print(&base, &job, &report)?;
        }
        worst = worst.max(ending(&job, &report));
    }
    Ok(worst)
}

/// Returns the finished job.
async fn sync(client: &Client, base: &str, request: SyncRequest) -> anyhow::Result<Value> {
    let path = format!("{}/sync", base_path(base));
    let mut job = loop {
        let response = client.request(Method::POST, &path).json(&request).send().await?;
        let (status, reply) = (response.status(), response.json::<Value>().await?);
        match reply["code"].as_str() {
            _ if status.is_success() => break reply,
            // That run may have listed its sources before the change that the caller has in mind.
            Some("job_under_way") => tokio::time::sleep(POLL).await,
            _ => bail!("{}", reply["detail"].as_str().unwrap_or(status.as_str())),
        }
    };
    let path = format!("/api/v1/jobs/{}", job["id"].as_str().context("the job has no id")?);
    while job["finished_at"].is_null() {
        tokio::time::sleep(POLL).await;
        job = client::json(client.request(Method::GET, &path)).await?;
    }
    Ok(job)
}

fn ending(job: &Value, report: &SyncReport) -> Ending {
    let is_force_enough = job["error"]["code"] == "needs_force"
        && report.failed_sources.iter().all(|source| source.reason.code == "needs_force");
    match job["status"] == "succeeded" {
        true if report.failed == 0 => Ending::InLine,
        true => Ending::DocumentsFailed,
        false if is_force_enough => Ending::NeedsForce,
        false => Ending::Failed,
    }
}

fn print(base: &str, job: &Value, report: &SyncReport) -> std::io::Result<()> {
    let SyncReport { added, changed, removed, unchanged, skipped, failed, .. } = report;
    let mut out = std::io::stdout();
    writeln!(
        out,
        "{base}: {added} added, {changed} changed, {removed} removed, {unchanged} unchanged, \
         {skipped} skipped, {failed} failed"
    )?;
    for entry in &report.documents {
        if let Some(reason) = &entry.reason {
            // A file's name may hold a terminal's control characters.
            let line = format!("{}: {} ({})", entry.id, reason.message, reason.code);
            writeln!(out, "  {}", line.replace(char::is_control, "\u{fffd}"))?;
        }
    }
    // The job's error is that of the first source that failed.
    if job["status"] != "succeeded" {
        let fault = job["error"]["message"].as_str().unwrap_or("the run was cancelled");
        eprintln!("error: {base}: {fault}");
    }
    for source in report.failed_sources.iter().skip(1) {
        eprintln!("error: {base}: source `{}`: {}", source.name, source.reason.message);
    }
    Ok(())
}
