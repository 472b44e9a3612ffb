//! The command line.

mod backup;
mod check;
mod client;
mod eval;
mod extract;
mod logging;
mod serve;
mod sync;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::config::{DEFAULT_PROFILE, Settings};
use crate::indexing::parser;
use crate::models::Models;

/// A self-hosted knowledge base that answers with citations, in Chinese and English.
#[derive(Parser)]
#[command(name = "lorebase", version)]
struct Arguments {
    /// The settings file [default: lorebase.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE", env = "LOREBASE_CONFIG")]
    config: Option<PathBuf>,
    /// The data folder [default: lorebase-data]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the service
    Serve {
        /// The address to listen on [default: 127.0.0.1:8080]
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
    },
    /// Show what Lorebase reads in a file; needs no running service
    Extract(extract::Arguments),
    /// Measure search on a base's labelled questions, through the running service
    Eval(eval::Arguments),
    /// Bring bases in line with their sources, once
    Sync(sync::Arguments),
    /// Compare the indexes with the catalog
    Check(check::Arguments),
    /// Write everything, or one base, to one file
    Backup(backup::BackupArguments),
    /// Check a backup and bring its bases back
    Restore(backup::RestoreArguments),
    /// Manage model files
    #[command(subcommand)]
    Models(ModelsCommand),
    #[command(name = parser::SUBCOMMAND, hide = true)]
    Parse { memory_bytes: u64 },
}

#[derive(Subcommand)]
enum ModelsCommand {
    /// Download models ahead of their first use, and print their folders
    Pull {
        /// The profiles whose models to fetch
        #[arg(default_value = DEFAULT_PROFILE, value_name = "PROFILE")]
        profiles: Vec<String>,
    },
}

/// Runs the `lorebase` program with this process's arguments.
///
/// The program starts copies of itself to parse files, so call this first in `main`, and do nothing else there.
pub fn run() -> ExitCode {
    match execute(Arguments::parse()) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn execute(Arguments { config, data, command }: Arguments) -> anyhow::Result<ExitCode> {
    if let Command::Parse { memory_bytes } = command {
        return parser::child::run(memory_bytes).map(|()| ExitCode::SUCCESS);
    }
    let mut settings = Settings::load(config.as_deref())?;
    settings.data = data.unwrap_or(settings.data);
    logging::start(settings.log_format);
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let done = match command {
            Command::Sync(arguments) => return sync::run(settings, arguments).await,
            Command::Check(arguments) => return check::run(settings, arguments).await,
            Command::Backup(arguments) => return backup::back_up(settings, arguments).await,
            Command::Restore(arguments) => return backup::restore(settings, arguments).await,
            Command::Serve { listen } => {
                settings.listen = listen.unwrap_or(settings.listen);
                serve::run(settings).await
            }
            Command::Extract(arguments) => extract::run(&settings, arguments).await,
            Command::Eval(arguments) => eval::run(&settings, arguments).await,
            Command::Models(ModelsCommand::Pull { profiles }) => pull(&settings, &profiles).await,
            Command::Parse { .. } => Ok(()),
        };
        done.map(|()| ExitCode::SUCCESS)
    });
    // A model that is still loading must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

async fn pull(settings: &Settings, profiles: &[String]) -> anyhow::Result<()> {
    use std::io::Write;
    let models = Models::new(settings);
    for profile in profiles {
        for folder in models.pull(settings.profile(profile)?).await? {
            writeln!(std::io::stdout(), "{}", folder.display())?;
        }
    }
    Ok(())
}

/// `lorebase extract FILE | head` is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}
