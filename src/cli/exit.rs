//! The exit statuses. Clap gives 2 for a wrong command line, and `sync` 4 for a run that needs `--force`.

use std::process::ExitCode;

use super::client::Refusal;
use super::output;

pub const HELP: &str = "Exit status:
  0 done                      5 no hit, no answer, or no such base or document
  1 failed                    6 the key was refused
  2 wrong arguments           7 the service could not be reached
  3 some documents failed";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    SomeFailed = 3,
    NothingFound = 5,
    KeyRefused = 6,
    Unreachable = 7,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl Exit {
    pub fn of(error: &anyhow::Error) -> Self {
        if error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_connect) {
            return Self::Unreachable;
        }
        match error.downcast_ref::<Refusal>() {
            Some(refusal) if matches!(refusal.status.as_u16(), 401 | 403) => Self::KeyRefused,
            Some(refusal) if matches!(&*refusal.code, "base_not_found" | "document_not_found") => {
                Self::NothingFound
            }
            _ => Self::Failed,
        }
    }

    pub fn report(error: &anyhow::Error) -> Self {
        // `lorebase extract FILE | head` is no failure.
        let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
        if kind == Some(std::io::ErrorKind::BrokenPipe) {
            return Self::Done;
        }
        output::error(&explain(error));
        Self::of(error)
    }
}

pub fn explain(error: &anyhow::Error) -> String {
    match Exit::of(error) {
        Exit::Unreachable => format!(
            "the service cannot be reached ({}); start it, or check --url",
            error.root_cause()
        ),
        _ => format!("{error:#}"),
    }
}
