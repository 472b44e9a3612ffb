//! SCAFFOLD

use std::process::ExitCode;

use crate::config::Settings;

#[derive(clap::Args)]
pub struct Arguments {}

pub async fn run(_: Settings, _: Arguments) -> anyhow::Result<ExitCode> {
    Ok(ExitCode::FAILURE)
}
