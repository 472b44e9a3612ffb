//! The command line.

mod add;
mod ask;
mod backup;
mod check;
mod client;
mod doctor;
mod documents;
mod eval;
mod exit;
mod extract;
mod logging;
mod mcp;
mod options;
mod output;
mod parser;
mod search;
mod serve;
mod source;
mod status;
mod sync;
mod user;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use lorebase_common::config::Settings;
use lorebase_common::{cpu, process};
use lorebase_models::Models;

use client::Client;
use exit::Exit;

const EXAMPLES: &str =
    "Commands call the service that holds the data folder, or work on that folder if none runs.

Examples:
  lorebase add ~/Documents/manuals
  lorebase ask \"How often should the filter be replaced?\"
  lorebase serve";

/// A self-hosted knowledge base that answers with citations, in Chinese and English.
#[derive(Parser)]
#[command(name = "lorebase", version, after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
struct Arguments {
    #[command(flatten)]
    place: Place,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command", next_display_order = 100)]
struct Place {
    /// The settings file [default: lorebase.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE", env = "LOREBASE_CONFIG")]
    config: Option<PathBuf>,
    /// The data folder [default: lorebase-data]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Call the service at this address, with the key in LOREBASE_API_KEY
    #[arg(long, global = true, conflicts_with = "data", value_parser = service_address)]
    url: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the service
    #[command(
        after_help = "Example:\n  LOREBASE_API_KEY=secret lorebase serve --listen 0.0.0.0:8080"
    )]
    Serve {
        /// The address to listen on [default: 127.0.0.1:8080]
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
    },
    /// Add files and folders, and wait until they are read
    Add(add::Arguments),
    /// Find the passages that best match a query
    Search(search::Arguments),
    /// Answer a question, with citations
    Ask(ask::AskArguments),
    /// Answer questions that follow on from each other
    Chat(ask::ChatArguments),
    /// List a base's documents
    List(documents::ListArguments),
    /// Delete documents
    Remove(documents::RemoveArguments),
    /// Show the service and its bases
    Status(status::Arguments),
    /// Check the settings, models, chat endpoint, OCR and disk
    Doctor(doctor::Arguments),
    /// Serve MCP over standard input and output
    #[command(after_help = r#"Example, for an MCP client's settings:
  {"mcpServers": {"lorebase": {"command": "lorebase", "args": ["mcp", "--data", "/path/to/lorebase-data"]}}}"#)]
    Mcp,
    /// Show what Lorebase reads in a file
    Extract(extract::Arguments),
    /// Measure search on a base's labelled questions
    Eval(eval::Arguments),
    /// Add, test, list and remove the places that a base follows
    #[command(subcommand)]
    Source(source::Command),
    /// Bring bases in line with their sources, once
    Sync(sync::Arguments),
    /// Compare the indexes with the catalog
    Check(check::Arguments),
    /// Write everything, or one base, to one file
    Backup(backup::BackupArguments),
    /// Check a backup and bring its bases back
    Restore(backup::RestoreArguments),
    /// Add a user, or set a password
    #[command(subcommand)]
    User(user::Command),
    /// Manage model files
    #[command(subcommand)]
    Models(ModelsCommand),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Example:
  lorebase completions bash > ~/.local/share/bash-completion/completions/lorebase")]
    Completions { shell: clap_complete::Shell },
    #[command(name = lorebase_sandbox::SUBCOMMAND, hide = true)]
    Parse { memory_bytes: u64 },
}

#[derive(Subcommand)]
enum ModelsCommand {
    /// Download models ahead of their first use, and print their folders
    Pull {
        /// The profiles whose models to fetch [default: the setting default_profile]
        #[arg(value_name = "PROFILE")]
        profiles: Vec<String>,
    },
}

/// Runs the `lorebase` program with this process's arguments.
///
/// The program starts copies of itself to parse files, so call this first in `main`, and do nothing else there.
pub fn run() -> ExitCode {
    execute(Arguments::parse()).unwrap_or_else(|error| Exit::report(&error).into())
}

fn execute(Arguments { place, command }: Arguments) -> anyhow::Result<ExitCode> {
    match command {
        Command::Parse { memory_bytes } => parser::run(memory_bytes)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "lorebase", &mut script);
            output::line(String::from_utf8(script)?)?;
        }
        command => {
            let settings = place.settings();
            if let Ok(settings) = &settings {
                let logs = matches!(
                    command,
                    Command::Serve { .. } | Command::Extract(_) | Command::Models(_)
                );
                logging::start(settings.log_format, !logs);
            }
            process::limit_heaps(cpu::cores());
            let runtime = tokio::runtime::Runtime::new()?;
            let outcome = runtime.block_on(dispatch(command, settings));
            // A model that is still loading must not hold up the exit.
            runtime.shutdown_background();
            return outcome;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn dispatch(
    command: Command,
    settings: anyhow::Result<Settings>,
) -> anyhow::Result<ExitCode> {
    if let Command::Doctor(arguments) = command {
        return doctor::run(settings, arguments).await.map(ExitCode::from);
    }
    let mut settings = settings?;
    let exit = match command {
        Command::Sync(arguments) => return sync::run(settings, arguments).await,
        Command::Check(arguments) => return check::run(settings, arguments).await,
        Command::Backup(arguments) => return backup::back_up(settings, arguments).await,
        Command::Restore(arguments) => return backup::restore(settings, arguments).await,
        Command::Serve { listen } => {
            settings.listen = listen.unwrap_or(settings.listen);
            serve::run(settings).await.map(|()| Exit::Done)
        }
        Command::Add(arguments) => add::run(settings, arguments).await,
        Command::User(command) => user::run(settings, command).await,
        Command::Source(command) => source::run(settings, command).await,
        Command::Mcp => mcp::run(settings).await,
        Command::Extract(arguments) => {
            extract::run(&settings, arguments).await.map(|()| Exit::Done)
        }
        Command::Models(ModelsCommand::Pull { profiles }) => pull(&settings, &profiles).await,
        command => on_stored_data(command, settings).await,
    };
    exit.map(ExitCode::from)
}

/// The commands that have nothing to do without a data folder or a service.
async fn on_stored_data(command: Command, settings: Settings) -> anyhow::Result<Exit> {
    client::check_there_is_data(&settings)?;
    let client = match command {
        Command::Ask(_) | Command::Chat(_) => Client::connect_with_tools(settings).await?,
        _ => Client::connect(settings).await?,
    };
    let exit = match command {
        Command::Search(arguments) => search::run(&client, arguments).await,
        Command::Ask(arguments) => ask::ask(&client, arguments).await,
        Command::Chat(arguments) => ask::chat(&client, arguments).await,
        Command::List(arguments) => documents::list(&client, arguments).await,
        Command::Remove(arguments) => documents::remove(&client, arguments).await,
        Command::Status(arguments) => status::run(&client, arguments).await,
        Command::Eval(arguments) => eval::run(&client, arguments).await,
        _ => unreachable!("the other commands have been dispatched"),
    };
    client.close().await;
    exit
}

impl Place {
    fn settings(self) -> anyhow::Result<Settings> {
        let mut settings = Settings::load(self.config.as_deref())?;
        // A flag comes before the settings, whichever of the two each names.
        settings.url = self.url.or(settings.url.filter(|_| self.data.is_none()));
        settings.data = self.data.unwrap_or(settings.data);
        Ok(settings)
    }
}

fn service_address(text: &str) -> Result<String, &'static str> {
    let is_web = url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    is_web.then(|| text.into()).ok_or("give an address that starts with http:// or https://")
}

async fn pull(settings: &Settings, profiles: &[String]) -> anyhow::Result<Exit> {
    let models = Models::new(settings);
    for profile in profiles.iter().chain(profiles.is_empty().then_some(&settings.default_profile)) {
        for folder in models.pull(settings.profile(profile)?).await? {
            output::line(folder.display())?;
        }
    }
    Ok(Exit::Done)
}
