//! Runs a file's parser in a child process, so that a crash, a hang or a bomb fails one document.

pub mod wire;

use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use lorebase_catalog::DocumentError;
use lorebase_common::config::Limits;
use lorebase_common::error::{Error, Result};
use lorebase_common::process;
use lorebase_document::{Block, Extracted, Failure, FailureCode};
use lorebase_models::Models;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, ChildStderr, Command};

pub use wire::Input;

use wire::Event;

/// The hidden subcommand that runs [`child::run`].
pub const SUBCOMMAND: &str = "internal-parse";

/// Hears what a parser finds on its way.
#[async_trait]
pub trait Listener: Send {
    async fn progress(&mut self, done: u32, total: u32) -> Result<()>;
    /// A long file's blocks come in parts, and only the last part is in the `Extracted`.
    async fn blocks(&mut self, blocks: Vec<Block>) -> Result<()>;
    async fn member(&mut self, path: String, bytes: Vec<u8>) -> Result<()>;
}

/// A parser process. Dropping it kills it, and whatever it started.
struct Parser {
    process: Child,
    socket: UnixStream,
    limits: Limits,
}

enum Stop {
    /// The process ended without a result.
    Died,
    Failed(DocumentError),
}

/// Dropping the future kills the parser.
pub async fn parse(
    file: Vec<u8>,
    input: Input,
    limits: &Limits,
    models: &Models,
    listener: &mut dyn Listener,
) -> Result<Extracted, DocumentError> {
    let mut parser = Parser::start(*limits)
        .map_err(|error| Error::internal(format_args!("cannot start a parser: {error}")))?;
    let ran_out_of_memory = tokio::spawn(reports_no_memory(parser.process.stderr.take()));
    let outcome = parser.converse(file, input, models, listener).await;
    drop(parser);
    match outcome {
        Ok(extracted) => Ok(extracted),
        Err(Stop::Failed(error)) => Err(error),
        Err(Stop::Died) if ran_out_of_memory.await.unwrap_or(false) => {
            let cause = format!("needs more than {} MB of memory", limits.parse_memory_mb);
            Err(too_large(&cause, "limits.parse_memory_mb"))
        }
        Err(Stop::Died) => {
            let message = "the parser crashed on this file, which may be damaged or too large for this \
                machine's memory; save or export it again, or split it";
            Err(Failure::new(FailureCode::Unreadable, message).into())
        }
    }
}

impl Parser {
    fn start(limits: Limits) -> std::io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        // This name still leads to the running program after an upgrade has replaced its file.
        let program = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
        let mut command = Command::new(program.map_or_else(std::env::current_exe, Ok)?);
        command
            .arg0("lorebase")
            .arg(SUBCOMMAND)
            .arg(limits.parse_memory_bytes().to_string())
            .process_group(0);
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::piped());
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("LOREBASE_") || name == "HF_TOKEN")
            {
                command.env_remove(name);
            }
        }
        Ok(Self { process: command.spawn()?, socket: UnixStream::from_std(ours)?, limits })
    }

    async fn converse(
        &mut self,
        file: Vec<u8>,
        input: Input,
        models: &Models,
        listener: &mut dyn Listener,
    ) -> Result<Extracted, Stop> {
        self.send(&input, &file).await?;
        drop(file);
        let patience = Duration::from_secs(self.limits.parse_seconds);
        loop {
            let Ok(frame) = tokio::time::timeout(patience, self.receive()).await else {
                let cause = format!("made no progress for {} seconds", patience.as_secs());
                return Err(Stop::Failed(too_large(&cause, "limits.parse_seconds")));
            };
            let failed = |error: Error| Stop::Failed(error.into());
            match frame? {
                (Event::Done(outcome), _) => {
                    return outcome.map_err(|failure| Stop::Failed(failure.into()));
                }
                (Event::Progress { done, total }, _) => {
                    listener.progress(done, total).await.map_err(failed)?
                }
                (Event::Blocks(blocks), _) => listener.blocks(blocks).await.map_err(failed)?,
                (Event::Member { path }, bytes) => {
                    listener.member(path, bytes).await.map_err(failed)?
                }
                (Event::ReadImage { task }, png) => {
                    let reply = match &models.vision {
                        Some(vision) => vision.read(png.into(), task).await.map_err(model_failed),
                        None => Err(Failure::new(
                            FailureCode::NeedsOcr,
                            "set `vision_url` to read pictures with a model",
                        )),
                    };
                    self.send(&reply, &[]).await?;
                }
                (Event::Transcribe { extension }, audio) => {
                    let remedy = "this is a recording; set `transcription_url` to a speech-to-text server and upload it again";
                    let reply = match &models.transcriber {
                        Some(transcriber) => transcriber
                            .transcribe(audio.into(), &extension)
                            .await
                            .map_err(model_failed),
                        None => Err(Failure::new(FailureCode::NeedsTranscription, remedy)),
                    };
                    self.send(&reply, &[]).await?;
                }
            }
        }
    }

    async fn send(&mut self, message: &impl Serialize, bytes: &[u8]) -> std::io::Result<()> {
        self.socket.write_all(&wire::head(message, bytes)?).await?;
        self.socket.write_all(bytes).await
    }

    async fn receive(&mut self) -> Result<(Event, Vec<u8>), Stop> {
        let mut header = [0; wire::HEADER_BYTES];
        self.socket.read_exact(&mut header).await?;
        let lengths = wire::lengths(header);
        // A sound parser cannot send more than it may hold.
        if lengths.iter().any(|length| *length > self.limits.parse_memory_bytes()) {
            return Err(Stop::Died);
        }
        let [mut json, mut bytes] = lengths.map(|length| vec![0; length as usize]);
        self.socket.read_exact(&mut json).await?;
        self.socket.read_exact(&mut bytes).await?;
        let event = tokio::task::spawn_blocking(move || serde_json::from_slice(&json).ok())
            .await
            .ok()
            .flatten();
        Ok((event.ok_or(Stop::Died)?, bytes))
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // Nothing has waited for the process yet, so its id cannot belong to another.
        if let Some(id) = self.process.id() {
            process::kill_group(id);
        }
    }
}

impl From<std::io::Error> for Stop {
    fn from(_: std::io::Error) -> Self {
        Self::Died
    }
}

/// Reads what the parser prints, which may quote the file and so is never logged.
async fn reports_no_memory(stderr: Option<ChildStderr>) -> bool {
    let Some(stderr) = stderr else { return false };
    let (mut stderr, mut line, mut found) = (BufReader::new(stderr), Vec::new(), false);
    while (&mut stderr).take(4096).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
        found |= line.starts_with(b"memory allocation of");
        line.clear();
    }
    found
}

fn too_large(cause: &str, setting: &str) -> DocumentError {
    Failure::new(
        FailureCode::TooLarge,
        format!("reading this file {cause}; split it, or raise `{setting}`"),
    )
    .into()
}

fn model_failed(error: Error) -> Failure {
    Failure::new(FailureCode::ModelUnavailable, error.detail)
}
