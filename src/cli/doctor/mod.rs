//! `lorebase doctor`: finds what would keep Lorebase from working, and says how to mend it.

mod machine;
mod service;

use console::style;
use lorebase_common::config::Settings;
use serde::Serialize;
use serde_json::json;

use super::exit::Exit;
use super::{output, serve};

#[derive(clap::Args)]
#[command(
    after_help = "It downloads nothing, and asks each chat model for one word. The exit status is 1 if a check failed.

Example:
  lorebase doctor --data /var/lib/lorebase"
)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Verdict,
    /// What was found and, unless it is fine, what to do.
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Ok,
    Warning,
    Failed,
}

impl Verdict {
    fn of(self, name: &'static str, detail: impl Into<String>) -> Check {
        Check { name, status: self, detail: detail.into() }
    }
}

pub async fn run(settings: anyhow::Result<Settings>, arguments: Arguments) -> anyhow::Result<Exit> {
    let checks =
        match settings.and_then(|settings| serve::check_origins(&settings).map(|()| settings)) {
            Ok(settings) => examine(settings).await,
            Err(error) => vec![Verdict::Failed.of("settings", format!("{error:#}"))],
        };
    if arguments.json {
        output::line(json!({ "checks": checks }))?;
    }
    for Check { name, status, detail } in checks.iter().filter(|_| !arguments.json) {
        let verdict = match status {
            Verdict::Ok => style("ok").green(),
            Verdict::Warning => style("warning").yellow(),
            Verdict::Failed => style("failed").red().bold(),
        };
        output::line(format!("{verdict:8} {name:9} {}", output::printable(detail)))?;
    }
    let has_failed = checks.iter().any(|check| check.status == Verdict::Failed);
    Ok(if has_failed { Exit::Failed } else { Exit::Done })
}

async fn examine(settings: Settings) -> Vec<Check> {
    let mut checks = vec![Verdict::Ok.of("settings", "they are valid")];
    let profiles = service::examine(&settings, &mut checks).await;
    // This machine says nothing of a service elsewhere.
    if settings.url.is_none() {
        for profile in profiles {
            checks.push(machine::models(&settings, &profile).await);
        }
        checks.extend([machine::ocr(&settings).await, machine::disk(&settings).await]);
    }
    checks
}
