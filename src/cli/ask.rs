//! `lorebase ask` and `lorebase chat`.

use std::io::{IsTerminal, Write};

use anyhow::bail;
use console::style;
use futures::TryStreamExt;
use lorebase_answer::Citation;
use reqwest::{Method, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_util::io::StreamReader;

use super::client::{self, Client, base_path};
use super::exit::{self, Exit};
use super::options::{Narrowing, Target};
use super::output::{self, items, printable, shown};
use crate::service::{cited_source, rest_of_answer};

const REMEMBERED_MESSAGES: usize = 40;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lorebase ask \"How often should the filter be replaced?\"
  lorebase ask --base handbook --json 出差住宿每晚最多报销多少")]
pub struct AskArguments {
    /// The question, as plain text
    #[arg(required = true)]
    question: Vec<String>,
    #[command(flatten)]
    asking: Asking,
}

#[derive(clap::Args)]
#[command(
    after_help = "Each line is a question. /new forgets the earlier ones; /exit or Ctrl-D ends the chat.

Example:
  lorebase chat --base handbook"
)]
pub struct ChatArguments {
    #[command(flatten)]
    asking: Asking,
}

#[derive(clap::Args)]
struct Asking {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    narrowing: Narrowing,
    /// The chat model [default: the base's]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Answer from what was in force on this day
    #[arg(long, value_name = "DATE")]
    as_of: Option<String>,
}

pub async fn ask(client: &Client, arguments: AskArguments) -> anyhow::Result<Exit> {
    // A pipe gets the final answer alone, whose marks have been checked.
    let is_watched = std::io::stdout().is_terminal();
    let question = arguments.question.join(" ");
    let answer = arguments.asking.answer(client, &question, &[], is_watched).await?;
    Ok(if answer["refused"] == true { Exit::NothingFound } else { Exit::Done })
}

pub async fn chat(
    client: &Client,
    ChatArguments { asking }: ChatArguments,
) -> anyhow::Result<Exit> {
    client.get(&base_path(&asking.target.base)).await?;
    let is_typed = std::io::stdin().is_terminal();
    if is_typed {
        eprintln!("Ask a question. /new starts afresh, and /exit or Ctrl-D ends the chat.");
    }
    let (mut lines, mut history) = (BufReader::new(tokio::io::stdin()).split(b'\n'), Vec::new());
    let mut exit = Exit::Done;
    loop {
        if is_typed {
            eprint!("\n{} ", style(">").cyan().bold().for_stderr());
        }
        let Some(line) = lines.next_segment().await? else { return Ok(exit) };
        match String::from_utf8_lossy(&line).trim() {
            "" => {}
            "/exit" | "/quit" => return Ok(exit),
            "/new" => history.clear(),
            question => match asking.answer(client, question, &history, true).await {
                Ok(answer) => {
                    history.push(json!({ "role": "user", "content": question }));
                    history.push(json!({ "role": "assistant", "content": answer["answer"] }));
                    history.drain(..history.len().saturating_sub(REMEMBERED_MESSAGES));
                }
                Err(error) if error.is::<std::io::Error>() => return Err(error),
                Err(error) => {
                    output::error(&exit::explain(&error));
                    exit = Exit::of(&error);
                }
            },
        }
    }
}

impl Asking {
    /// Prints the answer, and returns it.
    async fn answer(
        &self,
        client: &Client,
        question: &str,
        history: &[Value],
        may_stream: bool,
    ) -> anyhow::Result<Value> {
        let stream = may_stream && !self.target.json;
        let request = json!({
            "question": question, "history": history, "stream": stream, "model": self.model,
            "top_k": self.narrowing.top_k, "filter": self.narrowing.filter, "as_of": self.as_of,
        });
        let path = format!("{}/ask", base_path(&self.target.base));
        let response = client::send(client.request(Method::POST, &path).json(&request)).await?;
        let (streamed, answer) =
            if stream { follow(response).await? } else { (String::new(), response.json().await?) };
        if self.target.json {
            output::line(&answer)?;
        } else {
            output::line(rest_of_answer(&streamed, &shown(&answer["answer"])))?;
            let sources = Grounds::deserialize(&answer)?.lines();
            if !sources.is_empty() {
                output::line(style(format!("\n{}", sources.join("\n"))).dim())?;
            }
            for (flag, warning) in [
                ("truncated", "the answer reached the model's length limit"),
                ("filtered", "the provider's content filter ended the answer"),
            ] {
                if answer[flag] == true {
                    output::warning(warning);
                }
            }
            for sentence in items(&answer["unsupported"]) {
                output::warning(&format!("no source supports: {}", shown(sentence)));
            }
        }
        output::warn_of_skipped_stages(&answer);
        Ok(answer)
    }
}

/// Prints a stream's text as it comes. Returns that text and the final answer.
async fn follow(response: Response) -> anyhow::Result<(String, Value)> {
    let mut lines =
        StreamReader::new(response.bytes_stream().map_err(std::io::Error::other)).lines();
    let (mut event, mut streamed, mut out) = (String::new(), String::new(), std::io::stdout());
    while let Ok(Some(line)) = lines.next_line().await {
        if let Some(name) = line.strip_prefix("event: ") {
            event = name.into();
        }
        let Some(data) = line.strip_prefix("data: ") else { continue };
        let data: Value = serde_json::from_str(data)?;
        match event.as_str() {
            "text" => {
                let text = printable(data["text"].as_str().unwrap_or_default());
                out.write_all(text.as_bytes())?;
                out.flush()?;
                streamed.push_str(&text);
            }
            "answer" => return Ok((streamed, data)),
            "error" => bail!("{}", shown(&data["detail"])),
            _ => {}
        }
    }
    bail!("the service broke off its answer; ask again")
}

/// What an answer says of its sources.
#[derive(Deserialize)]
struct Grounds {
    citations: Vec<Citation>,
    sources: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    n: usize,
    title: String,
    document_id: String,
}

impl Grounds {
    fn lines(&self) -> Vec<String> {
        let line = |Source { n, title, document_id }: &Source| {
            cited_source(*n, title, document_id, &self.citations)
        };
        self.sources.iter().filter_map(line).collect()
    }
}
