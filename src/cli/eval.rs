//! `lorebase eval`: measures search on a base's labelled questions.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use lorebase_search::Evaluation;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use super::client::{self, Client, base_path};
use super::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lorebase eval questions.jsonl --base handbook")]
pub struct Arguments {
    /// Labelled questions to store in the base first: a JSON Lines file, or a folder in BEIR's layout
    questions: Option<PathBuf>,
    /// The base to measure
    #[arg(long, default_value = "default", value_name = "NAME")]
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

pub async fn run(client: &Client, arguments: Arguments) -> anyhow::Result<Exit> {
    let base = base_path(&arguments.base);
    let post = |route: &str| client.request(Method::POST, &format!("{base}/{route}"));
    match &arguments.questions {
        Some(folder) if folder.is_dir() => {
            drop(client::send(post("questions").multipart(beir_form(folder)?)).await?)
        }
        Some(file) => drop(client::send(post("questions").body(fs_err::read(file)?)).await?),
        None => {}
    }
    let request = json!({ "top_k": arguments.top_k, "limit": arguments.limit });
    let reply = client::json(post("evaluate").json(&request)).await?;
    let mut out = std::io::stdout();
    if arguments.json {
        writeln!(out, "{reply}")?;
        return Ok(Exit::Done);
    }
    let Evaluation { questions, left_out, top_k, ways, worst } = serde_json::from_value(reply)?;
    if left_out > 0 {
        super::output::warning(&format!(
            "{left_out} questions were left out, as the base has none of their documents"
        ));
    }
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
    Ok(Exit::Done)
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
