//! `lorebase status`.

use serde_json::json;

use super::client::Client;
use super::exit::Exit;
use super::output::{self, items, shown};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lorebase status --url https://kb.example.com")]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(client: &Client, arguments: Arguments) -> anyhow::Result<Exit> {
    let bases = client.get("/api/v1/bases").await?["bases"].take();
    let version = client.get("/healthz").await?["version"].take();
    let problems = client.get("/readyz").await?["problems"].take();
    let url = client.running_at();
    if arguments.json {
        output::line(
            json!({ "url": url, "version": version, "problems": problems, "bases": bases }),
        )?;
        return Ok(Exit::Done);
    }
    output::line(match url {
        Some(url) => format!("Lorebase {} is serving at {url}\n", shown(&version)),
        None => "No service is running; `lorebase serve` starts one\n".into(),
    })?;
    let rows = items(&bases).iter().map(|base| {
        let counts = &base["documents"];
        let [queued, processing, ready, failed] =
            ["queued", "processing", "ready", "failed"].map(|status| &counts[status]);
        [
            &base["name"],
            &base["profile"],
            ready,
            failed,
            processing,
            queued,
            &base["keywords_only"],
            &base["chunks"],
        ]
        .map(shown)
    });
    let header =
        ["BASE", "PROFILE", "READY", "FAILED", "PROCESSING", "QUEUED", "KEYWORDS ONLY", "CHUNKS"];
    output::table(header, &rows.collect::<Vec<_>>())?;
    items(&problems).iter().for_each(|problem| output::warning(&shown(problem)));
    Ok(Exit::Done)
}
