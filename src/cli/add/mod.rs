//! `lorebase add`.

mod walk;

use std::path::PathBuf;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use lorebase_common::config::Settings;
use lorebase_models::Models;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::client::{self, Client, base_path, document_path};
use super::exit::{self, Exit};
use super::options::{Target, json_object};
use super::output::{self, items, shown};
use walk::Found;

/// Enough to keep the service's workers busy.
const FILES_AT_ONCE: usize = 12;
const POLL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lorebase add report.pdf notes/
  lorebase add --replace notes/
  lorebase add --base handbook --metadata '{\"team\": \"hr\"}' hr/")]
pub struct Arguments {
    /// Files, and folders with all that is in them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Let a file replace a different one that has its id
    #[arg(long)]
    replace: bool,
    /// Metadata for each of the files
    #[arg(long, value_name = "JSON", value_parser = json_object)]
    metadata: Option<Value>,
    /// The password of encrypted files
    #[arg(long)]
    password: Option<String>,
    /// The profile of the base, if it has to be created [default: the setting default_profile]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

struct Adding<'a> {
    client: &'a Client,
    arguments: &'a Arguments,
    bar: ProgressBar,
}

pub async fn run(settings: Settings, arguments: Arguments) -> anyhow::Result<Exit> {
    let files = walk::files_under(&arguments.paths, &settings.data)?;
    let client = Client::connect(settings.clone()).await?;
    let outcome = add_all(&client, &settings, &arguments, &files).await;
    client.close().await;
    let documents = outcome?;
    let failed = documents.iter().filter(|document| document["status"] == "failed").count();
    if arguments.target.json {
        output::line(json!({ "documents": documents }))?;
    } else {
        let (ready, base) = (documents.len() - failed, &arguments.target.base);
        output::line(format!("{ready} ready in `{base}`, {failed} failed"))?;
    }
    Ok(if failed == 0 { Exit::Done } else { Exit::SomeFailed })
}

async fn add_all(
    client: &Client,
    settings: &Settings,
    arguments: &Arguments,
    files: &[Found],
) -> anyhow::Result<Vec<Value>> {
    let base = open_or_create_base(client, arguments).await?;
    if client.running_at().is_none() {
        // A download has a bar of its own, and if it fails, so would every file.
        Models::new(settings).pull(settings.profile(&shown(&base["profile"]))?).await?;
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let bar = ProgressBar::new(files.len() as u64).with_style(style);
    bar.enable_steady_tick(POLL);
    let adding = Adding { client, arguments, bar };
    let added = stream::iter(files).map(|file| adding.add(file)).buffer_unordered(FILES_AT_ONCE);
    let documents: anyhow::Result<Vec<_>> = added.try_concat().await;
    adding.bar.finish_and_clear();
    let mut documents = documents?;
    documents.sort_by_cached_key(|document| shown(&document["id"]));
    Ok(documents)
}

async fn open_or_create_base(client: &Client, arguments: &Arguments) -> anyhow::Result<Value> {
    let (name, profile) = (&arguments.target.base, &arguments.profile);
    let base = match client.get(&base_path(name)).await {
        Err(error) if client::code_of(&error) == Some("base_not_found") => {
            let new = json!({ "name": name, "profile": profile });
            let base =
                client::json(client.request(Method::POST, "/api/v1/bases").json(&new)).await?;
            eprintln!("created the base `{name}`");
            base
        }
        base => base?,
    };
    anyhow::ensure!(
        profile.as_ref().is_none_or(|profile| base["profile"] == *profile),
        "the base `{name}` has the profile `{}`; give a new --base, or leave out --profile",
        shown(&base["profile"])
    );
    Ok(base)
}

impl Adding<'_> {
    /// The file's document and an archive's members, once they are read. Fails only if every file would.
    async fn add(&self, file: &Found) -> anyhow::Result<Vec<Value>> {
        self.bar.set_message(file.id.clone());
        let documents = match client::patiently(async || self.upload(file).await).await {
            Ok(document) => self.wait_for(document).await?,
            Err(error) if Exit::of(&error) != Exit::Failed => return Err(error),
            Err(error) => {
                let code = client::code_of(&error).unwrap_or("not_sent");
                let message = match code {
                    "document_exists" => {
                        "a different file is stored under this id; --replace replaces it".into()
                    }
                    _ => exit::explain(&error),
                };
                let error = json!({ "code": code, "message": message });
                vec![json!({ "id": file.id, "status": "failed", "error": error })]
            }
        };
        for document in &documents {
            let said =
                |fault: &Value| format!("{}: {}", shown(&document["id"]), shown(&fault["message"]));
            if document["error"].is_object() {
                self.bar.suspend(|| output::error(&said(&document["error"])));
            }
            for warning in items(&document["warnings"]) {
                self.bar.suspend(|| output::warning(&said(warning)));
            }
        }
        self.bar.inc(1);
        Ok(documents)
    }

    async fn upload(&self, file: &Found) -> anyhow::Result<Value> {
        let Arguments { target, replace, metadata, password, .. } = self.arguments;
        let mut form = Form::new().percent_encode_noop();
        for (name, text) in
            [("metadata", metadata.as_ref().map(Value::to_string)), ("password", password.clone())]
        {
            if let Some(text) = text {
                form = form.text(name, text);
            }
        }
        let form = form.part("file", Part::file(&file.path).await?.file_name(file.id.clone()));
        // A short wait, since a proxy would cut a long one off.
        let path = format!(
            "{}/documents?wait=true&timeout_s=2&replace={replace}",
            base_path(&target.base)
        );
        let reply = client::json(self.client.request(Method::POST, &path).multipart(form)).await?;
        Ok(reply["documents"][0].clone())
    }

    async fn wait_for(&self, mut document: Value) -> anyhow::Result<Vec<Value>> {
        let (base, id) = (&self.arguments.target.base, shown(&document["id"]));
        let is_under_way =
            |document: &Value| document["status"] == "queued" || document["status"] == "processing";
        while is_under_way(&document) {
            if document["progress"].is_object() {
                let [step, done, total] =
                    ["step", "done", "total"].map(|field| shown(&document["progress"][field]));
                let stage = if document["keywords_only"] == true { "searchable, " } else { "" };
                self.bar.set_message(format!("{id}: {stage}{step} {done}/{total}"));
            }
            tokio::time::sleep(POLL).await;
            document = self.client.get(&document_path(base, &id)).await?;
        }
        let is_archive = document["status"] == "ready" && document["chunks"] == 0;
        let (mut family, folder) = (vec![document], format!("{id}/"));
        if !is_archive {
            return Ok(family);
        }
        loop {
            let mut members = self.client.documents(base, None).await?;
            members.retain(|each| {
                each["archive"].is_string() && shown(&each["id"]).starts_with(&folder)
            });
            if !members.iter().any(is_under_way) {
                family.extend(members);
                return Ok(family);
            }
            tokio::time::sleep(2 * POLL).await;
        }
    }
}
