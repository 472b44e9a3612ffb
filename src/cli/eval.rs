//! `lorebase eval`: measures search through the service that holds the data folder.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::multipart::{Form, Part};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::catalog::DataFolder;
use crate::config::Settings;
use crate::search::Evaluation;

#[derive(clap::Args)]
pub struct Arguments {
    /// Labelled questions to store in the base first: a JSON Lines file, or a folder in BEIR's layout
    questions: Option<PathBuf>,
    #[arg(long, default_value = "default")]
    base: String,
    /// How many documents of each search count [default: 10]
    #[arg(long)]
    top_k: Option<usize>,
    /// The most questions to ask, evenly spaced [default: 300]
    #[arg(long)]
    limit: Option<usize>,
    /// Print the service's reply as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(settings: &Settings, arguments: Arguments) -> anyhow::Result<()> {
    let service = DataFolder::served_at(&settings.data).with_context(|| {
        format!(
            "no service is running on {}; start `lorebase serve`, or give its --data",
            settings.data.display()
        )
    })?;
    let (client, base) = (
        Client::builder().no_proxy().build()?,
        utf8_percent_encode(&arguments.base, NON_ALPHANUMERIC),
    );
    let post = |route: &str| {
        let request = client.post(format!("{service}/api/v1/bases/{base}/{route}"));
        settings.api_key.iter().fold(request, |request, key| request.bearer_auth(key.expose()))
    };
    match &arguments.questions {
        Some(folder) if folder.is_dir() => {
            drop(send(post("questions").multipart(beir_form(folder)?)).await?)
        }
        Some(file) => drop(send(post("questions").body(fs_err::read(file)?)).await?),
        None => {}
    }
    let reply =
        send(post("evaluate").json(&json!({ "top_k": arguments.top_k, "limit": arguments.limit })))
            .await?;
    let mut out = std::io::stdout();
    if arguments.json {
        return Ok(writeln!(out, "{reply}")?);
    }
    let Evaluation { questions, top_k, ways, worst } = serde_json::from_value(reply)?;
    writeln!(
        out,
        "{questions} questions, first {top_k} documents\n\n{:8} {:>6} {:>6} {:>6}",
        "", "nDCG", "recall", "MRR"
    )?;
    for way in ways {
        writeln!(out, "{:8} {:6.3} {:6.3} {:6.3}", way.name, way.ndcg, way.recall, way.mrr)?;
    }
    if !worst.is_empty() {
        writeln!(out, "\nWorst for the default search:")?;
    }
    for miss in worst {
        let wanted = miss.labelled.relevant.into_keys().collect::<Vec<_>>().join(", ");
        writeln!(out, "{:.3}  {}  (wanted {wanted})", miss.ndcg, miss.labelled.question)?;
    }
    Ok(())
}

fn beir_form(folder: &Path) -> anyhow::Result<Form> {
    let qrels = ["qrels.tsv", "qrels/test.tsv"]
        .map(|name| folder.join(name))
        .into_iter()
        .find(|file| file.exists());
    let qrels = qrels.with_context(|| {
        format!("{} has neither qrels.tsv nor qrels/test.tsv", folder.display())
    })?;
    let queries = Part::bytes(fs_err::read(folder.join("queries.jsonl"))?);
    Ok(Form::new().part("queries", queries).part("qrels", Part::bytes(fs_err::read(qrels)?)))
}

async fn send(request: RequestBuilder) -> anyhow::Result<Value> {
    let response = request.send().await?;
    let (status, reply) = (response.status(), response.json::<Value>().await?);
    if !status.is_success() {
        bail!("{}", reply["detail"].as_str().unwrap_or(status.as_str()));
    }
    Ok(reply)
}
