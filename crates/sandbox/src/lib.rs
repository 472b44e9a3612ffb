//! Runs a file's parser in a child process, so that a crash, a hang or a bomb fails one document.

mod pages;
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
use lorebase_document::{Block, Extracted, Failure, FailureCode, Figure};
use lorebase_models::Models;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, ChildStderr, Command};
use tokio::task::JoinHandle;

pub use pages::draw_page;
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
    /// Returns the figure's number, if it is kept.
    async fn figure(&mut self, _figure: Figure, _picture: Vec<u8>) -> Result<Option<u32>> {
        Ok(None)
    }
}

/// Dropping it kills it, and whatever it started.
struct Process(Child);

struct Parser {
    process: Process,
    socket: UnixStream,
    limits: Limits,
    ran_out_of_memory: JoinHandle<bool>,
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
    let mut parser = Parser::start(*limits)?;
    let outcome = parser.converse(file, input, models, listener).await;
    parser.end(outcome).await
}

impl Parser {
    fn start(limits: Limits) -> Result<Self> {
        Self::spawn(limits)
            .map_err(|error| Error::internal(format_args!("cannot start a parser: {error}")))
    }

    /// Kills the process, and names the cause if it had died.
    async fn end<T>(self, outcome: Result<T, Stop>) -> Result<T, DocumentError> {
        let Self { process, limits, ran_out_of_memory, .. } = self;
        drop(process);
        match outcome {
            Ok(outcome) => Ok(outcome),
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

    fn spawn(limits: Limits) -> std::io::Result<Self> {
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
        let mut process = Process(command.spawn()?);
        let ran_out_of_memory = tokio::spawn(reports_no_memory(process.0.stderr.take()));
        Ok(Self { process, socket: UnixStream::from_std(ours)?, limits, ran_out_of_memory })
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
        loop {
            let failed = |error: Error| Stop::Failed(error.into());
            match self.receive().await? {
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
                (Event::Figure(figure), picture) => {
                    let number = listener.figure(figure, picture).await.map_err(failed)?;
                    self.send(&Ok::<_, Failure>(number), &[]).await?;
                }
                (Event::ReadLayout, png) => {
                    let remedy = "set `ocr_url` to read pictures with a Docling or MinerU server";
                    let reply = match &models.layout {
                        Some(server) => server.read(png.into()).await.map_err(model_failed),
                        None => Err(Failure::new(FailureCode::NeedsOcr, remedy)),
                    };
                    self.send(&reply, &[]).await?;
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

    async fn receive<T: DeserializeOwned + Send + 'static>(
        &mut self,
    ) -> Result<(T, Vec<u8>), Stop> {
        let patience = Duration::from_secs(self.limits.parse_seconds);
        tokio::time::timeout(patience, self.next_frame()).await.unwrap_or_else(|_| {
            let cause = format!("made no progress for {} seconds", patience.as_secs());
            Err(Stop::Failed(too_large(&cause, "limits.parse_seconds")))
        })
    }

    async fn next_frame<T: DeserializeOwned + Send + 'static>(
        &mut self,
    ) -> Result<(T, Vec<u8>), Stop> {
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

impl Drop for Process {
    fn drop(&mut self) {
        // Nothing has waited for the process yet, so its id cannot belong to another.
        if let Some(id) = self.0.id() {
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
